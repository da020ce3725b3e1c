"""The models that an expert would try for intervals, with settings for small and for large data."""

from collections.abc import Callable
from typing import Any

import numpy as np
from catboost import CatBoostRegressor
from lightgbm import LGBMRegressor
from sklearn.ensemble import ExtraTreesRegressor

from leaveout._types import Floats

SMALL = 1000


def lightgbm(rows: int, **options: Any) -> LGBMRegressor:
    if rows < SMALL:
        options |= {"n_estimators": 250, "learning_rate": 0.05, "num_leaves": 10}
        options |= {"min_child_samples": 8}
    else:
        options |= {"n_estimators": 600, "learning_rate": 0.07, "num_leaves": 63}
    return LGBMRegressor(verbose=-1, random_state=0, **options)


def catboost(rows: int) -> CatBoostRegressor:
    trees, rate, depth = (400, 0.06, 6) if rows < SMALL else (800, 0.12, 7)
    return CatBoostRegressor(
        iterations=trees,
        learning_rate=rate,
        depth=depth,
        border_count=64,
        verbose=False,
        allow_writing_files=False,
    )


def extra_trees(rows: int) -> ExtraTreesRegressor:
    return ExtraTreesRegressor(60, max_features=0.5, random_state=0, n_jobs=-1)


# Each with the share of the rows that it is fitted on. Out-of-bag scores would let trees have all.
MODELS: dict[str, tuple[Callable[[int], Any], float]] = {
    "LightGBM": (lightgbm, 0.8),
    "CatBoost": (catboost, 0.8),
    "extra trees": (extra_trees, 1.0),
}


def widths_at_coverage(
    X: Floats, y: Floats, X_test: Floats, y_test: Floats, level: float
) -> dict[str, float]:
    """Each peer's mean width, when it is calibrated on the test rows themselves."""
    rows, widths = len(y), {}
    for name, (make, share) in MODELS.items():
        fitted = slice(int(share * rows))
        centers = make(rows).fit(X[fitted], y[fitted]).predict(X_test)
        widths[name] = 2 * np.quantile(abs(y_test - centers), level)
        centers = make(rows).fit(X[fitted], np.log1p(y[fitted])).predict(X_test)
        radius = np.quantile(abs(np.log1p(y_test) - centers), level)
        widths[f"{name}, log"] = np.mean(np.exp(centers + radius) - np.exp(centers - radius))
    fitted = slice(int(0.8 * rows))
    low, high = (
        lightgbm(rows, objective="quantile", alpha=share).fit(X[fitted], y[fitted]).predict(X_test)
        for share in ((1 - level) / 2, (1 + level) / 2)
    )
    radius = np.quantile(np.maximum(low - y_test, y_test - high), level)
    widths["CQR"] = np.mean(np.maximum(high - low + 2 * radius, 0))
    return {name: float(width) for name, width in widths.items()}
