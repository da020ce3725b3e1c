"""ROVE against one fit, bagging and Huber regression, on 2,048 rows of 10 normal columns."""

from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.linear_model import HuberRegressor

from bench.studies.voting_common import parse, print_percentiles, repeat, symmetric_pareto
from leaveout import ROVERegressor
from leaveout._types import Floats

ROWS, COLUMNS = 2048, 10
Noise = Callable[[np.random.Generator], Floats]
NOISES: dict[str, Noise] = {
    "normal": lambda random: random.normal(size=ROWS),
    "Pareto(1.5)": lambda random: symmetric_pareto(random, 1.5, ROWS),
    "2% of rows × 10,000": lambda random: (
        random.normal(size=ROWS) * np.where(random.permutation(ROWS) < 0.02 * ROWS, 1e4, 1)
    ),
}


def least_squares(X: Floats, y: Floats) -> Floats:
    centred = X - X.mean(axis=0)
    return np.linalg.solve(centred.T @ centred, centred.T @ y)


def trial(noise: Noise, random: np.random.Generator, seed: int) -> dict[str, float]:
    X = random.normal(size=(ROWS, COLUMNS))
    y = X.sum(axis=1) + noise(random)
    halves = (random.permutation(ROWS)[: ROWS // 2] for _ in range(50))
    voter = partial(ROVERegressor, random_state=seed, n_jobs=1)
    coefficients = {
        "one fit": least_squares(X, y),
        "bagging": np.mean([least_squares(X[rows], y[rows]) for rows in halves], axis=0),
        "Huber": HuberRegressor(max_iter=1000).fit(X, y).coef_,
        "ROVE": voter().fit(X, y).coef_,
        "ROVE, halves": voter(candidate_size="halves").fit(X, y).coef_,
        "ROVE, votes of 10 rows": voter(vote_size=10).fit(X, y).coef_,
        "ROVEs": voter(split=True).fit(X, y).coef_,
    }
    return {name: float(np.sum((found - 1) ** 2)) for name, found in coefficients.items()}


def main() -> None:
    runs = parse(__doc__, 500).runs
    problems = {name: repeat(partial(trial, noise), runs) for name, noise in NOISES.items()}
    print_percentiles("Squared error of the coefficients", problems)


if __name__ == "__main__":
    main()
