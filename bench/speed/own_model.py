"""CV+ against MAPIE, and split distributions against crepes."""

from pathlib import Path

import numpy as np
from crepes import ConformalPredictiveSystem
from mapie.regression import CrossConformalRegressor
from sklearn.linear_model import Ridge

from bench.speed.cases import Footprint, Job, Race
from bench.speed.intervals import linear_data
from leaveout import ConformalRegressor, mean_width
from leaveout._types import Floats

PERCENTILES = [5, 25, 50, 75, 95]


def cross_job(_: Path | None = None) -> Job:
    X, y, X_test = linear_data(20_000, 10)

    def ours(n_jobs: int) -> Floats:
        # Five fits of a millisecond are not worth a second process.
        model = ConformalRegressor(Ridge(), method="cross", cv=5).fit(X, y)
        return model.set_params(n_jobs=n_jobs).predict_interval(X_test)

    def mapie() -> Floats:
        model = CrossConformalRegressor(Ridge(), method="plus", cv=5).fit_conformalize(X, y)
        return model.predict_interval(X_test)[1][:, :, 0]

    return Job((X, y, X_test), ours, {"MAPIE": mapie}, lambda ends: f"width {mean_width(ends):.3f}")


class Given:
    """A model whose predictions are its one column, as crepes takes them."""

    def predict(self, X: Floats) -> Floats:
        return X[:, 0]


def quantile_job(_: Path | None) -> Job:
    X, y, X_test = linear_data(100_000, 1)

    def ours(n_jobs: int) -> Floats:
        model = ConformalRegressor(Given(), n_jobs=n_jobs).fit(X, y)
        return model.predict_distribution(X_test).quantile([p / 100 for p in PERCENTILES])

    def crepes() -> Floats:
        system = ConformalPredictiveSystem().fit(y - X[:, 0])
        return system.predict_percentiles(
            X_test[:, 0], lower_percentiles=PERCENTILES[:2], higher_percentiles=PERCENTILES[2:]
        )

    return Job((X, y, X_test), ours, {"crepes": crepes}, lambda found: f"mean {np.mean(found):.4f}")


CASES = [
    Race("CV+ around Ridge, 5 folds, 20,000 × 10", 0.01, cross_job),
    Race("5 quantiles of a split distribution, 100,000 rows", 1 / 3, quantile_job),
    # That is 100 MB, for inputs of 3.36 MB.
    Footprint("CV+ around Ridge, 5 folds, 20,000 × 10", 29.7, cross_job),
]
