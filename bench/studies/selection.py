"""False discovery rate and power of each kind of p-value, at a level of 0.1."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bench.common import command_line, load, print_table
from leaveout import ConformalSelector, LeaveoutWarning, StableHuber
from leaveout._data._rows import take_rows

SELECTORS = {
    "default": ConformalSelector(),
    "split on 0/1": ConformalSelector(method="split", fit_on="indicator"),
    "split": ConformalSelector(method="split"),
    "loo": ConformalSelector(method="loo"),
    "loo, BY": ConformalSelector(method="loo", correction="by"),
    "Huber loo": ConformalSelector(StableHuber(), method="loo"),
}
# Training X and y, then test X and y. A row is wanted where y > 0.
Draw = Callable[[np.random.Generator], tuple[Any, Any, Any, Any]]


def real(folder: Path | None, name: str, threshold: float, many: bool) -> Draw:
    """70/30 splits; with `many`, draws with replacement, and 100 test rows per training row."""
    X, labels = load(folder, name)
    y = (labels == "Placed" if name == "campus_placement" else labels).to_numpy(float) - threshold
    n = int(0.7 * len(y))

    def draw(rng: np.random.Generator) -> tuple[Any, Any, Any, Any]:
        rows = rng.integers(0, len(y), 101 * n) if many else rng.permutation(len(y))
        return take_rows(X, rows[:n]), y[rows[:n]], take_rows(X, rows[n:]), y[rows[n:]]

    return draw


def simulated(m: int, rng: np.random.Generator) -> tuple[Any, Any, Any, Any]:
    X = rng.normal(size=(200 + m, 10))
    y = X[:, :5].sum(axis=1) + X[:, 0] * X[:, 1] + 1.5 * rng.normal(size=200 + m)
    return X[:200], y[:200], X[200:], y[200:]


def settings(folder: Path | None) -> Iterator[tuple[str, Draw]]:
    for many, suffix in ((False, ""), (True, ", 100 × test rows")):
        yield f"campus placement{suffix}", real(folder, "campus_placement", 0, many)
        yield f"diabetes above 140{suffix}", real(folder, "diabetes", 140, many)
        yield f"simulated{suffix}", partial(simulated, 20_000 if many else 100)


def study(name: str, draw: Draw, runs: int) -> list[object]:
    figures = np.zeros((runs, len(SELECTORS), 2))
    for run in range(runs):
        X, y, X_test, y_test = draw(np.random.default_rng(run))
        for k, selector in enumerate(SELECTORS.values()):
            picked = selector.set_params(random_state=run).fit(X, y).select(X_test, 0.1)
            right = np.sum(y_test[picked] > 0)
            figures[run, k] = (
                (picked.sum() - right) / max(1, picked.sum()),
                right / np.sum(y_test > 0),
            )
    cells = [f"{fdr:.3f} / {power:.3f}" for fdr, power in figures.mean(axis=0)]
    return [name, *cells, f"{figures[:, :, 0].std(axis=0).max() / np.sqrt(runs):.3f}"]


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--runs", type=int, default=300)
    options = parser.parse_args()
    warnings.simplefilter("ignore", LeaveoutWarning)
    rows = (study(name, draw, options.runs) for name, draw in settings(options.data))
    print_table(["FDR / power", *SELECTORS, "standard error of FDR"], rows)


if __name__ == "__main__":
    main()
