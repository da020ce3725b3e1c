"""How many wild rows ROVE with its refit survives, and how rare a real outcome it erases."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np

from bench.common import print_table
from bench.studies.voting_common import parse, repeat
from leaveout import ROVERegressor
from leaveout._types import Floats

SHARES = (0.02, 0.03, 0.05, 0.1, 0.2)
# From the clean X and y of the rows that are to be spoiled, their recorded X and y.
Fault = Callable[[Floats, Floats], tuple[Floats, Floats]]
FAULTS: dict[str, Fault] = {
    "y × 10,000": lambda X, y: (X, 1e4 * y),
    "y = 9,999": lambda X, y: (X, np.full(len(y), 9999.0)),
    "X × 100": lambda X, y: (100 * X, y),
    "X × 10": lambda X, y: (10 * X, y),
}


def trial(rows: int, share: float, random: np.random.Generator, seed: int) -> dict[str, float]:
    X = random.normal(size=(rows, 10))
    y = X.sum(axis=1) + random.normal(size=rows)
    count = round(share * rows)
    model = ROVERegressor(random_state=seed, n_jobs=1)
    failures = {}
    for name, fault in FAULTS.items():
        wild_X, wild_y = fault(X[:count], y[:count])
        model.fit(np.vstack([wild_X, X[count:]]), np.concatenate([wild_y, y[count:]]))
        failures[f"{name}: ruined"] = float(np.sum((model.coef_ - 1) ** 2) > 0.1)
    with warnings.catch_warnings(record=True, action="always") as caught:
        is_erased = not model.fit(X, np.arange(rows) < count).predict(X).any()
    is_silent = not any("the refit dropped" in str(warning.message) for warning in caught)
    return failures | {
        "0/1 labels: ones erased": float(is_erased),
        "0/1 labels: erased with no warning": float(is_erased and is_silent),
    }


def main() -> None:
    runs = parse(__doc__, 40).runs
    for rows in (2048, 20_000):
        print(f"\nShare of {runs} runs on {rows:,} rows, by the share of wild rows or of ones")
        columns = [repeat(partial(trial, rows, share), runs) for share in SHARES]
        print_table(
            ["outcome", *(f"{share:.0%}" for share in SHARES)],
            ([name, *(f"{column[name].mean():.0%}" for column in columns)] for name in columns[0]),
        )


if __name__ == "__main__":
    main()
