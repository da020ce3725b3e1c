"""Coverage, width and time of every interval method and stable model, at the 90% level."""

import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from bench.common import command_line, load, one_hot, print_table
from leaveout import (
    ConformalRegressor,
    LeaveoutWarning,
    StableBagging,
    StableHuber,
    StableMLP,
    StableRidge,
    StableSGD,
    coverage,
    mean_width,
)
from leaveout._types import Floats

TEST_ROWS = 100
DATA = ("linear", "non-linear", "Cauchy", "diabetes", "concrete", "airfoil")
METHODS = ("exact", "loo", "replace_one", "full", "split", "multi_split", "exchangeable_split")
MODELS = {
    "ridge": StableRidge(),
    "kernel ridge": StableRidge(kernel="auto"),
    "Huber": StableHuber(),
    "kernel Huber": StableHuber(kernel="auto"),
    "SGD": StableSGD(),
    "network": StableMLP(),
    "network, proven": StableMLP(bound="proven"),
    "bagged trees": StableBagging(),
}


def synthetic(
    kind: str, rows: int, rng: np.random.Generator, cols: int = 20
) -> tuple[Floats, Floats]:
    """AR(1) columns with ρ = 0.5, and weights that fall as (1 − j/d)⁵ with squared norm d."""
    lags = np.abs(np.subtract.outer(np.arange(cols), np.arange(cols)))
    X = rng.normal(size=(rows, cols)) @ np.linalg.cholesky(0.5**lags).T
    weights = (1 - np.arange(1, cols + 1) / cols) ** 5
    weights *= np.sqrt(cols) / np.linalg.norm(weights)
    noise = rng.standard_cauchy(rows) if kind == "Cauchy" else rng.normal(size=rows)
    return X, (np.sin(1.5 * X) if kind == "non-linear" else X) @ weights + noise


def samples(name: str, folder: Path | None, rows: int, runs: int) -> list[tuple[Floats, Floats]]:
    """For each run, the test rows and then the training rows."""
    generators = [np.random.default_rng(run) for run in range(runs)]
    if name in DATA[:3]:
        return [synthetic(name, TEST_ROWS + rows, rng) for rng in generators]
    frame, target = load(folder, name)
    X, y = one_hot(frame), target.to_numpy()
    picks = [rng.permutation(len(y))[: TEST_ROWS + rows] for rng in generators]
    return [(X[pick], y[pick]) for pick in picks]


def measure(model: Any, method: str, runs: list[tuple[Floats, Floats]]) -> Floats:
    """For each run: coverage, mean width, and processor seconds on one thread."""
    figures = []
    for run, (X, y) in enumerate(runs):
        start = time.process_time()
        fitted = ConformalRegressor(model, method=method, random_state=run, n_jobs=1)
        intervals = fitted.fit(X[TEST_ROWS:], y[TEST_ROWS:]).predict_interval(X[:TEST_ROWS])
        seconds = time.process_time() - start
        figures.append((coverage(y[:TEST_ROWS], intervals), mean_width(intervals), seconds))
    return np.array(figures)


def row(label: str, model: Any, method: str, data: list[list[tuple[Floats, Floats]]]) -> list[str]:
    figures = np.array([measure(model, method, runs).mean(axis=0) for runs in data])
    cells = [f"{width:.3g} ({covered:.3f})" for covered, width, _ in figures]
    return [label, *cells, f"{1000 * figures[:, 2].mean():,.1f}"]


def model_rows(data: list[list[tuple[Floats, Floats]]]) -> Iterator[list[str]]:
    for name, model in MODELS.items():
        yield row(f"{name}, one fit", model, "auto", data)
        yield row(f"{name}, split", model, "split", data)


def cauchy_rows(runs: list[tuple[Floats, Floats]]) -> Iterator[list[object]]:
    for name in ("Huber", "ridge"):
        covered, widths, _ = measure(MODELS[name], "auto", runs).T
        yield [name, covered.mean(), widths.mean(), np.median(widths)]


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--runs", type=int, default=30, help="samples of each data set")
    parser.add_argument("--rows", type=int, default=300, help="training rows")
    parser.add_argument("--table", choices=("methods", "models", "cauchy"), default="methods")
    options = parser.parse_args()
    warnings.simplefilter("ignore", LeaveoutWarning)
    if options.table == "cauchy":
        runs = samples("Cauchy", None, options.rows, options.runs)
        print_table(["model", "coverage", "mean width", "median width"], cauchy_rows(runs))
        return
    data = [samples(name, options.data, options.rows, options.runs) for name in DATA]
    methods = (row(method, StableHuber(), method, data) for method in METHODS)
    rows = methods if options.table == "methods" else model_rows(data)
    print_table(["width (coverage)", *DATA, "ms"], rows)


if __name__ == "__main__":
    main()
