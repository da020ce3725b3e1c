"""Coverage on new groups and shifted rows, and how often `fit` warns of the rows' order."""

import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import leaveout as lo
from bench.common import command_line, load, one_hot, print_table
from leaveout._types import Floats

Row = list[object]
PARKINSONS = "parkinsons_telemonitoring"


def parkinsons(folder: Path) -> tuple[Floats, Floats, Floats]:
    X, y = load(folder, PARKINSONS)
    return (
        one_hot(X.drop(columns=["subject", "motor_UPDRS"])),
        y.to_numpy(),
        X["subject"].to_numpy(),
    )


def mean_and_error(values: list[float]) -> str:
    return f"{np.mean(values):.4f} ± {np.std(values, ddof=1) / np.sqrt(len(values)):.3f}"


def new_subjects(folder: Path, n_splits: int) -> Iterator[Row]:
    """34 subjects to train on and 8 new ones, whose coverages count equally."""
    X, y, subjects = parkinsons(folder)
    models = {"default": None, "boosted trees": HistGradientBoostingRegressor()}
    for name, model in models.items():
        for has_groups in (False, True):
            shares, widths, worst = [], [], []
            for seed in range(n_splits if has_groups else n_splits // 6):
                old = np.isin(subjects, np.random.default_rng(seed).permutation(42)[:34] + 1)
                fitted = lo.ConformalRegressor(model, random_state=seed, check_order=False)
                fitted.fit(X[old], y[old], groups=subjects[old] if has_groups else None)
                low, high = fitted.predict_interval(X[~old], 0.9).T
                holds = pd.Series((low <= y[~old]) & (y[~old] <= high))
                by_subject = holds.groupby(subjects[~old]).mean()
                shares.append(by_subject.mean())
                worst += list(by_subject < 0.5)
                widths.append(np.mean(high - low))
            given = "yes" if has_groups else "no"
            yield [name, given, mean_and_error(shares), np.median(widths), np.mean(worst)]


def shifted_airfoil(folder: Path, n_splits: int) -> Iterator[Row]:
    """Test rows are drawn with a chance that rises with the frequency and falls with thickness."""
    frame, target = load(folder, "airfoil")
    X, y = one_hot(frame), target.to_numpy()
    X[:, [0, 4]] = np.log(X[:, [0, 4]])
    true = np.exp(0.6 * (X[:, 0] - X[:, 4]))
    models = {"default": None, "ridge": lo.StableRidge(), "Ridge, split": Ridge()}
    for name, model in models.items():
        found: dict[str, list[Floats]] = {"none": [], "true": [], "estimated": []}
        for seed in range(n_splits):
            rng = np.random.default_rng(seed)
            train, rest = np.split(rng.permutation(len(y)), [600])
            test = rng.choice(rest, 400, p=true[rest] / true[rest].sum())
            # The classifier sees other rows of both populations.
            others = np.r_[
                rng.choice(rest, 300), rng.choice(rest, 300, p=true[rest] / true[rest].sum())
            ]
            judge = make_pipeline(StandardScaler(), LogisticRegression())
            odds = np.exp(judge.fit(X[others], np.arange(600) >= 300).decision_function(X))
            for kind, weights in (("none", None), ("true", true), ("estimated", odds)):
                old, new = (None, None) if weights is None else (weights[train], weights[test])
                fitted = lo.ConformalRegressor(model, random_state=seed)
                ends = fitted.fit(X[train], y[train], shift_weights=old).predict_interval(
                    X[test], 0.9, shift_weights=new
                )
                found[kind].append(
                    np.c_[(ends[:, 0] <= y[test]) & (y[test] <= ends[:, 1]), np.diff(ends)]
                )
        for kind, runs in found.items():
            widths = np.concatenate(runs)[:, 1]
            covered = mean_and_error([run[:, 0].mean() for run in runs])
            yield [name, kind, covered, np.median(widths), np.isinf(widths).mean()]


def warns(model: Any, X: Floats, y: Floats) -> bool:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.fit(X, y)
    return any("order of the rows" in str(warning.message) for warning in caught)


def order_warnings(folder: Path, n_ordered: int, n_shuffled: int) -> Iterator[Row]:
    """All rows in file order, with a new seed each time; and random samples of 300 rows."""
    bike = load(folder, "bike_hourly")
    data = {
        "bike": (one_hot(bike[0]), bike[1].to_numpy(float)),
        "Parkinson's": parkinsons(folder)[:2],
    }
    as_is: Callable[[Floats], Any] = np.asarray
    cases: dict[str, tuple[Any, Callable[[Floats], Any], int]] = {
        "default regressor": (lo.ConformalRegressor(), as_is, 20),
        "local regressor": (lo.ConformalRegressor(method="local"), as_is, 2),
        "ridge": (lo.ConformalRegressor(lo.StableRidge()), as_is, 1),
        "Ridge, split": (lo.ConformalRegressor(Ridge()), as_is, 1),
        "default classifier": (lo.ConformalClassifier(), lambda y: y > np.median(y), 20),
        "selector": (lo.ConformalSelector(), lambda y: y - np.median(y), 1),
    }
    for name, (model, label, cost) in cases.items():
        row: Row = [name]
        alarms, count = 0, n_shuffled // cost
        for X, y in data.values():
            seeded = (clone(model).set_params(random_state=seed) for seed in range(n_ordered))
            row.append(f"{sum(warns(own, X, label(y)) for own in seeded)} of {n_ordered}")
            for seed in range(count):
                rows = np.random.default_rng(seed).choice(len(y), 300, replace=False)
                alarms += warns(model.set_params(random_state=seed), X[rows], label(y)[rows])
        yield [*row, f"{alarms} of {2 * count:,}"]


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--only", choices=["groups", "shift", "order"])
    options = parser.parse_args()
    warnings.simplefilter("ignore", lo.LeaveoutWarning)
    if options.only in (None, "groups"):
        header = ["model", "groups", "coverage", "median width", "subjects under 0.5"]
        print_table(header, new_subjects(options.data, 60))
    if options.only in (None, "shift"):
        header = ["model", "weights", "coverage", "median width", "infinite"]
        print_table(header, shifted_airfoil(options.data, 100))
    if options.only in (None, "order"):
        header = ["estimator", "bike", "Parkinson's", "shuffled"]
        print_table(header, order_warnings(options.data, 10, 3000))


if __name__ == "__main__":
    main()
