"""Online intervals on five real streams, against a rolling quantile, split conformal and ACI.

Each stream is forecast at two horizons by a seasonal naive rule, ridge and boosting, which makes
30 cases. Models are fitted on the first 30% of the steps, and the last 60% are scored.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from bench.common import command_line, geometric_mean, load, print_table
from leaveout import interval_score, online_intervals
from leaveout._types import Floats

LEVEL, WINDOW, PAST = 0.9, 200, 500
# The period, and the longer horizon.
STREAMS = {
    "bike_hourly": (24, 24),
    "elec2": (48, 48),
    "nyse_returns": (5, 5),
    "melbourne_temperature": (365, 7),
    "gas_turbine": (24, 24),
}
# Before this row, the target of elec2 is a constant filler.
FIRST_ROW = {"elec2": 17_424}


@dataclass
class Case:
    """The steps after the training rows. Those from `start` on are scored."""

    stream: str
    forecaster: str
    horizon: int
    period: int
    y: Floats
    predictions: Floats
    start: int


def forecasts(y: Floats, horizon: int, period: int, fitted: int) -> dict[str, Floats]:
    """Of the steps from `fitted` on, each from values at least `horizon` steps old."""
    season = period * -(-horizon // period)
    lags = sorted({*range(horizon, horizon + 6), season, season + period})
    steps = np.arange(lags[-1], len(y))
    angle = 2 * np.pi * steps / period
    X = np.column_stack([*(y[steps - lag] for lag in lags), np.sin(angle), np.cos(angle)])
    past = steps < fitted
    models = {
        "ridge": make_pipeline(StandardScaler(), Ridge()),
        "boosting": HistGradientBoostingRegressor(early_stopping=False, random_state=0),
    }
    return {"naive": y[steps[~past] - season]} | {
        name: model.fit(X[past], y[steps[past]]).predict(X[~past]) for name, model in models.items()
    }


def cases(folder: Path | None) -> Iterator[Case]:
    for stream, (period, longer) in STREAMS.items():
        y = load(folder, stream)[1].to_numpy(float)[FIRST_ROW.get(stream, 0) :]
        fitted, scored = int(0.3 * len(y)), int(0.4 * len(y))
        for horizon in (1, longer):
            for name, predictions in forecasts(y, horizon, period, fitted).items():
                yield Case(stream, name, horizon, period, y[fitted:], predictions, scored - fitted)


def rolling(case: Case) -> Floats:
    """The 5% and 95% quantiles of the last 500 known errors."""
    errors = pd.Series(case.y - case.predictions).shift(case.horizon).rolling(PAST, min_periods=1)
    tails = [errors.quantile(share) for share in ((1 - LEVEL) / 2, (1 + LEVEL) / 2)]
    return case.predictions[:, None] + np.column_stack(tails)


def split(case: Case) -> Floats:
    sizes = np.abs(case.y - case.predictions)[: case.start - case.horizon + 1]
    return case.predictions[:, None] + np.quantile(sizes, LEVEL, method="higher") * np.array(
        [-1, 1]
    )


def aci(case: Case, rate: float = 0.005) -> Floats:
    """Gibbs and Candès (2021) on the last 500 errors. The largest stands in for infinity."""
    sizes, h = np.abs(case.y - case.predictions), case.horizon
    radii, level = np.zeros(len(sizes)), LEVEL
    for t in range(h, len(sizes)):
        if t >= 2 * h:
            level += rate * ((sizes[t - h] > radii[t - h]) - (1 - LEVEL))
        known = sizes[max(0, t - h + 1 - PAST) : t - h + 1]
        rank = min(max(int(level * (len(known) + 1)), 0), len(known) - 1)
        radii[t] = np.partition(known, rank)[rank]
    return case.predictions[:, None] + radii[:, None] * [-1, 1]


def ours(case: Case, period: int | None = None) -> Floats:
    return online_intervals(case.y, case.predictions, horizon=case.horizon, period=period).intervals


METHODS: dict[str, Callable[[Case], Floats]] = {
    "rolling quantile": rolling,
    "split conformal": split,
    "ACI": aci,
    "`online_intervals`": ours,
    "with `period`": lambda case: ours(case, case.period),
}


def figures(case: Case) -> Iterator[dict[str, object]]:
    y, baseline = case.y[case.start :], None
    for method, run in METHODS.items():
        ends = run(case)[case.start :]
        score = interval_score(y, ends, LEVEL)
        baseline = baseline or score
        covered = (ends[:, 0] <= y) & (y <= ends[:, 1])
        windows = np.convolve(covered, np.ones(WINDOW) / WINDOW, "valid")
        yield vars(case) | {
            "method": method,
            "score": score / baseline,
            "coverage": covered.mean(),
            "window_error": np.abs(windows - LEVEL).mean(),
            "worst_window": windows.min(),
        }


def main() -> None:
    folder = command_line(__doc__).parse_args().data
    table = pd.DataFrame([row for case in cases(folder) for row in figures(case)])
    print_table(
        ["method", "score", "without naive", "coverage", "window error", "worst window"],
        (
            [
                method,
                f"{geometric_mean(rows.score):.3f}",
                f"{geometric_mean(rows.score[rows.forecaster != 'naive']):.3f}",
                f"{rows.coverage.min():.3f} to {rows.coverage.max():.3f}",
                f"{rows.window_error.mean():.3f}",
                f"{rows.worst_window.min():.2f}",
            ]
            for method, rows in table.groupby("method", sort=False)
        ),
    )
    default = table[table.method == "`online_intervals`"]
    print_table(
        ["stream", "horizon", "naive", "ridge", "boosting"],
        (
            [*key, *(f"{score:.2f}" for score in rows.score)]
            for key, rows in default.groupby(["stream", "horizon"], sort=False)
        ),
    )
    random = np.random.default_rng(0)
    noise = random.normal(size=20_000)
    made_up: dict[str, Floats] = {
        "independent noise": noise,
        "counts of mean 0.5": random.poisson(0.5, 20_000).astype(np.float64) - 0.5,
    }
    for share in (0.85, 0.95):
        made_up[f"{share:.0%} zeros"] = noise * (random.random(20_000) > share)
    print_table(
        ["errors", "score", "coverage"],
        (
            [name, f"{row['score']:.2f}", f"{row['coverage']:.3f}"]
            for name, y in made_up.items()
            for row in figures(Case(name, "zero", 1, 1, y, np.zeros(len(y)), 2000))
            if row["method"] == "`online_intervals`"
        ),
    )


if __name__ == "__main__":
    main()
