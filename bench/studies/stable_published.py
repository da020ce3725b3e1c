"""The table of Lee and Zhang (2025), and the two Huber bounds as the penalty falls."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from bench.common import command_line, load, one_hot, print_table
from leaveout import (
    ConformalRegressor,
    LeaveoutWarning,
    StableHuber,
    StableSGD,
    coverage,
    mean_width,
)
from leaveout._types import Floats

TEST_ROWS = 100
# Coverage and width, for leave-one-out and then replace-one.
PUBLISHED = {
    ("diabetes", "Huber"): ("0.900 / 2.887", "0.900 / 2.888"),
    ("diabetes", "SGD"): ("0.906 / 2.457", "0.914 / 2.512"),
    ("boston_housing", "Huber"): ("0.905 / 2.873", "0.905 / 2.874"),
    ("boston_housing", "SGD"): ("0.906 / 1.833", "0.910 / 1.892"),
}


def standardised(X: Floats, y: Floats) -> tuple[Floats, Floats]:
    return (X - X.mean(axis=0)) / X.std(axis=0) / np.sqrt(X.shape[1]), (y - y.mean()) / y.std()


def huber(penalty: float, rows: float, bound: str) -> StableHuber:
    return StableHuber(penalty * rows, epsilon=1.0, bound=bound, fit_intercept=False)


def measure(X: Floats, y: Floats, runs: int, model: Any, **options: Any) -> str:
    figures = []
    for run in range(runs):
        test, train = np.split(np.random.default_rng(run).permutation(len(y)), [TEST_ROWS])
        fitted = ConformalRegressor(model, random_state=run, **options).fit(X[train], y[train])
        intervals = fitted.predict_interval(X[test])
        figures.append((coverage(y[test], intervals), mean_width(intervals)))
    return "{:.3f} / {:.3f}".format(*np.mean(figures, axis=0))


def published_rows(data: Callable[[str], tuple[Floats, Floats]], runs: int) -> Iterator[list[str]]:
    for (name, kind), theirs in PUBLISHED.items():
        X, y = data(name)
        sgd = StableSGD(learning_rate=0.001, epochs=15, epsilon=1.0, fit_intercept=False)
        model = huber(2, len(y) - TEST_ROWS, "published") if kind == "Huber" else sgd
        loo, replace = (measure(X, y, runs, model, method=m) for m in ("loo", "replace_one"))
        yield [name, kind, loo, theirs[0], replace, theirs[1]]


def penalty_rows(X: Floats, y: Floats, runs: int) -> Iterator[list[object]]:
    rows = len(y) - TEST_ROWS
    for penalty in (2, 0.2, 0.02, 0.002):
        bounded = [huber(penalty, rows, bound) for bound in ("published", "curvature")]
        cells = [measure(X, y, runs, model, method="loo") for model in bounded]
        split = huber(penalty, 0.7 * rows, "curvature")
        yield [penalty, *cells, measure(X, y, runs, split, method="split", calibration_size=0.3)]


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--runs", type=int, default=100, help="random splits of each data set")
    options = parser.parse_args()
    warnings.simplefilter("ignore", LeaveoutWarning)

    def data(name: str) -> tuple[Floats, Floats]:
        X, y = load(options.data, name)
        return standardised(one_hot(X), y.to_numpy())

    header = ["data", "model", "leave-one-out", "published", "replace-one", "published"]
    print_table(header, published_rows(data, options.runs))
    header = ["λ", "published bound", "curvature bound", "70/30 split"]
    print_table(header, penalty_rows(*data("diabetes"), options.runs))


if __name__ == "__main__":
    main()
