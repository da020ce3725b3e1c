"""The local model against the exact one, and what maps of y and flattened widths cost."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bench.common import command_line, load, print_table
from bench.studies.interval_widths import LARGE, draw_rows, width_at_level
from leaveout import ConformalRegressor, StableRidge, save


def figures(X: Any, y: Any, rows: int, **options: Any) -> tuple[float, float]:
    """The width at a realised coverage of 90%, and the megabytes of the file."""
    train, test = draw_rows(len(y), rows, 0)
    model = ConformalRegressor(**options).fit(X.iloc[train], y.iloc[train])
    with tempfile.TemporaryDirectory() as folder:
        save(model, path := Path(folder) / "model")
        size = path.stat().st_size / 1e6
    return width_at_level(model, X.iloc[test], y.iloc[test])[1], size


def at_the_switch(folder: Path | None) -> Iterator[list[object]]:
    for name in ("wine_quality", *LARGE):
        exact, local = (figures(*load(folder, name), rows) for rows in (2500, 2501))
        yield [name, local[0] / exact[0], exact[1], local[1]]


def on_smooth_truths() -> Iterator[list[object]]:
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(45_000, 50)))
    noise, weights = rng.normal(size=len(X)), rng.normal(size=(50, 4)) / np.sqrt(50)
    truths = {
        "linear, 50 columns": (X, X @ rng.normal(size=50), {"estimator": StableRidge()}),
        "sines of four directions, 50 columns": (X, 3 * np.sin(X @ weights).sum(axis=1), {}),
        "products, 6 columns": (X.iloc[:, :6], X[0] * X[1] + X[2] * X[3] + X[4] * X[5], {}),
    }
    for name, (table, truth, other) in truths.items():
        local = figures(table, truth + noise, 30_000)[0]
        exact = figures(table, truth + noise, 30_000, method="exact", **other)[0]
        yield [name, "StableRidge()" if other else "the default, exact", f"{local / exact:.3f}"]


def evenness(folder: Path | None) -> Iterator[list[object]]:
    """Rows are sorted into fifths by their adaptive widths."""
    for name in LARGE:
        X, y = load(folder, name)
        train, test = draw_rows(len(y), 5000, 0)
        labels = y.to_numpy()[test]
        models = [
            ConformalRegressor(adaptive=adaptive).fit(X.iloc[train], y.iloc[train])
            for adaptive in (False, True)
        ]
        ends = [model.predict_interval(X.iloc[test]) for model in models]
        fifths = np.array_split(np.argsort(np.diff(ends[1]).ravel()), 5)
        covered = [(end[:, 0] <= labels) & (labels <= end[:, 1]) for end in ends]
        rates = [f"{hit[fifths[0]].mean():.2f}, {hit[fifths[-1]].mean():.2f}" for hit in covered]
        ratio = np.diff(ends[1]).mean() / np.diff(ends[0]).mean()
        total = models[0].predict(X.iloc[test]).sum() / labels.sum()
        chosen = models[0].estimator_.target_transform_
        yield [name, *rates, f"{ratio:.2f}", chosen, f"{total:.2f}"]


def main() -> None:
    folder = command_line(__doc__).parse_args().data
    header = ["2,501 against 2,500 rows", "local width / exact", "exact MB", "local MB"]
    print_table(header, at_the_switch(folder))
    print_table(["30,000 rows", "against", "local width / that"], on_smooth_truths())
    header = ["5,000 rows", "default", "adaptive", "adaptive width / default", "map", "sum / total"]
    print_table(header, evenness(folder))


if __name__ == "__main__":
    main()
