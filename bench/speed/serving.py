"""One row at a time from a model that is fitted already, as a server asks for it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from numpy.typing import NDArray

from bench.common import load
from bench.speed.cases import Job, Race
from bench.speed.frames import LIBRARIES
from leaveout import ConformalRegressor, StableHuber, StableRidge

# The data set, its training rows and the library of our frame. LightGBM always gets pandas.
FRAMES = [
    *(("gas_turbine", rows, "pandas") for rows in (500, 2500, 4000, 30_000)),
    ("diamonds", 2500, "pandas"),
    ("diamonds", 30_000, "pandas"),
    *(("ames_housing", 2000, library) for library in LIBRARIES),
]
LINEAR_MODELS = {
    "ridge": lambda: ConformalRegressor(StableRidge()),
    "Huber": lambda: ConformalRegressor(StableHuber()),
    'Huber, method="exact"': lambda: ConformalRegressor(StableHuber(), method="exact"),
    'Huber, method="loo"': lambda: ConformalRegressor(StableHuber(), method="loo"),
}


def intervals(model: ConformalRegressor, row: Any, n_jobs: int) -> NDArray[Any]:
    # `set_params` would take as long as the prediction.
    model.n_jobs = n_jobs
    return model.predict_interval(row)


def lightgbm(rows: int) -> LGBMRegressor:
    if rows < 1000:
        return LGBMRegressor(
            n_estimators=250, learning_rate=0.05, num_leaves=10, min_child_samples=8, verbose=-1
        )
    return LGBMRegressor(n_estimators=600, learning_rate=0.07, num_leaves=63, verbose=-1)


def from_a_frame(name: str, rows: int, library: str, folder: Path | None) -> Job:
    X, y = load(folder, name)
    order = np.random.default_rng(0).permutation(len(X))[: rows + 1]
    X, labels = X.iloc[order], y.to_numpy(float)[order[:rows]]
    text = [column for column in X if not pd.api.types.is_numeric_dtype(X[column])]
    ours = LIBRARIES[library](X)
    theirs = X.astype(dict.fromkeys(text, "category"))
    model = ConformalRegressor().fit(ours[:rows], labels)
    peer = lightgbm(rows).fit(theirs[:rows], labels)
    peers = {
        "LightGBM": partial(peer.predict, theirs[rows:]),
        "LightGBM on one thread": partial(peer.predict, theirs[rows:], num_threads=1),
    }
    return Job([], partial(intervals, model, ours[rows:]), peers)


def from_an_array(make: Callable[[], ConformalRegressor], _: Path | None) -> Job:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100_001, 50))
    y = X @ rng.normal(size=50) + rng.normal(size=len(X))
    large, small = (make().fit(X[:rows], y[:rows]) for rows in (100_000, 2000))
    peers = {"the same, fitted on 2,000 rows": partial(intervals, small, X[-1:], 1)}
    return Job([], partial(intervals, large, X[-1:]), peers)


CASES = [
    *(
        Race(f"one row, linear {name}, 100,000 × 50", 2, partial(from_an_array, make))
        for name, make in LINEAR_MODELS.items()
    ),
    *(
        Race(
            f"one row from {library}, default model, {name}, {rows:,} rows",
            3,
            partial(from_a_frame, name, rows, library),
        )
        for name, rows, library in FRAMES
    ),
]
