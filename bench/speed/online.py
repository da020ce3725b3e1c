"""Online intervals against MAPIE's adaptive conformal inference, on the same given forecasts."""

from pathlib import Path

import numpy as np
from mapie.regression import TimeSeriesRegressor
from sklearn.base import BaseEstimator, RegressorMixin

from bench.speed.cases import Job, Race, Scaling
from leaveout import OnlineConformal, coverage, online_intervals
from leaveout._types import Floats

# Few scores, since MAPIE takes their quantile at every step.
PAST = 100


class Given(RegressorMixin, BaseEstimator):
    """A fitted forecaster that costs nothing: its one column is the forecast."""

    def fit(self, X: Floats, y: Floats) -> "Given":
        self.fitted_ = True
        return self

    def predict(self, X: Floats) -> Floats:
        return X[:, 0]


def walk(*shape: int) -> tuple[Floats, Floats]:
    """Random walks, and their last values as forecasts."""
    steps = np.random.default_rng(0).normal(size=shape)
    y = steps.cumsum(axis=0)
    return y, y - steps


def mapie_aci(y: Floats, predictions: Floats) -> Floats:
    """It keeps its first scores: sliding them with `update` would only slow it."""
    X = predictions[:, None]
    model = TimeSeriesRegressor(Given().fit(X, y), method="aci", cv="prefit").fit(
        X[:PAST], y[:PAST]
    )
    ends = np.empty((len(y) - PAST, 2))
    for t in range(PAST, len(y)):
        row = X[t : t + 1]
        found = model.predict(row, confidence_level=0.9, allow_infinite_bounds=True)
        ends[t - PAST] = found[1][0, :, 0]
        model.adapt_conformal_inference(row, y[t : t + 1], gamma=0.005)
    return ends


def against_mapie(live: bool) -> Job:
    y, predictions = walk(PAST + 5000)

    def backtest(n_jobs: int) -> Floats:
        return online_intervals(y, predictions, n_jobs=n_jobs).intervals[PAST:]

    def stepwise(n_jobs: int) -> Floats:
        online = OnlineConformal(n_jobs=n_jobs).warm_start(y[:PAST], predictions[:PAST])
        ends = np.empty((len(y) - PAST, 2))
        for t in range(PAST, len(y)):
            ends[t - PAST] = online.predict_interval(predictions[t])
            online.update(y[t])
        return ends

    return Job(
        [y, predictions],
        stepwise if live else backtest,
        {"MAPIE ACI": lambda: mapie_aci(y, predictions)},
        lambda ends: f"coverage {coverage(y[PAST:], ends):.3f}",
    )


def backtest_race(folder: Path | None) -> Job:
    return against_mapie(live=False)


def live_race(folder: Path | None) -> Job:
    return against_mapie(live=True)


def many_series(rows: int) -> Job:
    y, predictions = walk(500, rows // 500)
    return Job([y, predictions], lambda n_jobs: online_intervals(y, predictions, n_jobs=n_jobs))


CASES = [
    Race("online intervals, backtest of 5,000 steps", 0.001, backtest_race),
    Race("online intervals, 5,000 live steps", 0.05, live_race),
    Scaling("online intervals, series of 500 steps", many_series),
]
