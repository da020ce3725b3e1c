"""Scores around a user's model, and distributions: on real data, and beside MAPIE and crepes."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from crepes import ConformalPredictiveSystem, WrapRegressor
from crepes.extras import MondrianCategorizer
from mapie.regression import (
    ConformalizedQuantileRegressor,
    CrossConformalRegressor,
    SplitConformalRegressor,
)
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, LeaveOneOut

from bench.common import command_line, load, one_hot, print_table
from bench.experts import lightgbm
from leaveout import ConformalRegressor, coverage_report, interval_score, mean_width
from leaveout._types import Floats

Rows = tuple[Floats, Floats]


def three_parts(X: Floats, y: Floats, run: int) -> list[Rows]:
    """Half of the rows to fit on, a quarter to calibrate on and a quarter to test."""
    order = np.random.default_rng(run).permutation(len(y))
    return [(X[rows], y[rows]) for rows in np.split(order, [len(y) // 2, 3 * len(y) // 4])]


def fit_quantiles(rows: Rows, shares: tuple[float, ...] = (0.05, 0.95)) -> list[Any]:
    return [lightgbm(len(rows[1]), objective="quantile", alpha=q).fit(*rows) for q in shares]


def intervals_by_method(fitting: Rows, held: Rows, X: Floats) -> Iterator[tuple[str, Floats]]:
    model = lightgbm(len(fitting[1])).fit(*fitting)
    pair = [FrozenEstimator(each) for each in fit_quantiles(fitting)]
    for score in ("absolute", "relative", "quantile"):
        for adaptive in (False, True):
            frozen = pair if score == "quantile" else FrozenEstimator(model)
            ours = ConformalRegressor(frozen, conformity_score=score, adaptive=adaptive)
            yield score + ", adaptive" * adaptive, ours.fit(*held).predict_interval(X)
    gamma = SplitConformalRegressor(model, conformity_score="gamma", prefit=True)
    yield "MAPIE, gamma score", gamma.conformalize(*held).predict_interval(X)[1][:, :, 0]
    for count in (10, 20, 50):
        bins = MondrianCategorizer()
        bins.fit(held[0], f=model.predict, no_bins=count)
        wrapped = WrapRegressor(model)
        wrapped.calibrate(*held, mc=bins)
        yield f"crepes, {count} bins", wrapped.predict_int(X, confidence=0.9)


def diamonds(folder: Path | None, runs: int) -> None:
    frame, price = load(folder, "diamonds")
    carat = list(frame.columns).index("carat")
    found: dict[str, list[list[Any]]] = {}
    for run in range(runs):
        fitting, held, (X, y) = three_parts(one_hot(frame), price.to_numpy(float), run)
        for name, ends in intervals_by_method(fitting, held, X):
            shares = coverage_report(y, ends, by=X[:, carat]).table["coverage"]
            figures = [*shares, shares.min(), np.mean(ends[:, 0] < 0), mean_width(ends)]
            found.setdefault(name, []).append([*figures, interval_score(y, ends)])

    def line(name: str, figures: Floats) -> list[object]:
        *shares, _, negative, width, score = figures.mean(axis=0)
        quarters = ", ".join(f"{share:.2f}" for share in shares[1:])
        worst = f"{figures[:, -4].min():.3f}"
        return [
            name,
            f"{shares[0]:.3f}",
            quarters,
            worst,
            f"{negative:.0%}",
            f"{width:,.0f}",
            f"{score:,.0f}",
        ]

    header = "score, coverage, by quarter of carat, worst quarter of any run, lower ends below 0"
    lines = (line(name, np.array(figures)) for name, figures in found.items())
    print_table([*header.split(", "), "mean width", "interval score"], lines)


def totals(folder: Path | None, runs: int) -> None:
    X, y = load(folder, "injury_claims")

    def line(size: int) -> list[object]:
        shares = []
        for run in range(runs):
            train, test = np.split(
                np.random.default_rng(run).permutation(len(y))[: size + 5000], [size]
            )
            model = ConformalRegressor().fit(X.iloc[train], y.iloc[train])
            sums = model.predict_distribution(X.iloc[test]).mean(), model.predict(X.iloc[test])
            shares.append(np.sum(sums, axis=1) / y.iloc[test].sum())
        cells = (f"{s.mean():.3f} ({s.min():.2f} to {s.max():.2f})" for s in np.transpose(shares))
        return [f"{size:,}", model.method_, *cells]

    header = ["training rows", "method", "sum of means / total", "sum of predictions / total"]
    print_table(header, map(line, (500, 2000, 17_000)))


def agreement(folder: Path | None, _: int) -> None:
    frame, target = load(folder, "abalone")
    fitting, held, (X, y) = three_parts(one_hot(frame), target.to_numpy(float), 0)
    lines: list[list[object]] = []

    def compare(name: str, ours: Floats, theirs: Floats, unit: float) -> None:
        lines.append([name, f"{np.max(np.abs(ours - theirs)) / unit:.1e}"])

    for name, cv, rows in (("CV+", KFold(5), 2000), ("jackknife+", LeaveOneOut(), 300)):
        data = fitting[0][:rows], fitting[1][:rows]
        ends = ConformalRegressor(Ridge(), method="cross", cv=cv).fit(*data).predict_interval(X)
        peer = CrossConformalRegressor(Ridge(), method="plus", cv=cv).fit_conformalize(*data)
        compare(f"{name}, MAPIE", ends, peer.predict_interval(X)[1][:, :, 0], mean_width(ends))

    models = fit_quantiles(fitting, (0.05, 0.95, 0.5))
    # MAPIE does not swap quantiles that cross, so rows where they do are left out.
    held_rows, rows_kept = (models[0].predict(A) < models[1].predict(A) for A in (held[0], X))
    ordered, X_ordered = (held[0][held_rows], held[1][held_rows]), X[rows_kept]
    ours = ConformalRegressor([FrozenEstimator(each) for each in models[:2]]).fit(*ordered)
    peer = ConformalizedQuantileRegressor(models, prefit=True).conformalize(*ordered)
    sides = [ours.predict_interval(X_ordered, 0.95, side=side) for side in ("lower", "upper")]
    for name, ends, symmetric in (
        ("CQR, MAPIE with symmetric_correction", ours.predict_interval(X_ordered), True),
        ("CQR's two sides at 95%, MAPIE's default", np.c_[sides[0][:, 0], sides[1][:, 1]], False),
    ):
        theirs = peer.predict_interval(X_ordered, symmetric_correction=symmetric)[1][:, :, 0]
        compare(name, ends, theirs, mean_width(ends))

    model = Ridge().fit(*fitting)
    distribution = ConformalRegressor(FrozenEstimator(model)).fit(*held).predict_distribution(X)
    system = ConformalPredictiveSystem().fit(held[1] - model.predict(held[0]))
    centers, ends = model.predict(X), distribution.quantile([0.05, 0.25, 0.75, 0.95])
    theirs = system.predict_percentiles(
        centers, lower_percentiles=[5, 25], higher_percentiles=[75, 95]
    )
    compare("quantiles, crepes", ends, theirs, mean_width(ends[:, [0, 3]]))
    theirs = system.predict_p(centers, y, smoothing=False)
    compare("cdf with u=1, crepes without smoothing", distribution.cdf(y, u=1), theirs, 1)
    theirs = system.evaluate(centers, y, metrics=["CRPS"])["CRPS"]
    compare("mean CRPS, crepes", distribution.crps(y).mean(), theirs, theirs)
    print_table(["answer, peer", "largest difference, relative to its size"], lines)


if __name__ == "__main__":
    tables = {table.__name__: table for table in (diamonds, totals, agreement)}
    parser = command_line(__doc__)
    parser.add_argument("--table", choices=tables, default="diamonds")
    parser.add_argument("--runs", type=int, default=10)
    options = parser.parse_args()
    logging.disable(logging.INFO)
    tables[options.table](options.data, options.runs)
