"""ROVE against one fit, bagging and Huber regression, on 2,048 rows of 10 normal columns."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
from sklearn.linear_model import HuberRegressor

from bench.common import print_table
from bench.studies.voting_common import parse, print_percentiles, repeat, symmetric_pareto
from leaveout import ROVERegressor
from leaveout._types import Floats

ROWS, COLUMNS = 2048, 10
# From a generator and the true X: the X that the methods see, and the noise in y.
Problem = Callable[[np.random.Generator, Floats], tuple[Floats, Floats]]


def wild_factors(random: np.random.Generator, factor: float) -> Floats:
    return np.where(random.permutation(ROWS) < 0.02 * ROWS, factor, 1)


PROBLEMS: dict[str, Problem] = {
    "normal": lambda random, X: (X, random.normal(size=ROWS)),
    "Pareto(1.5)": lambda random, X: (X, symmetric_pareto(random, 1.5, ROWS)),
    "2% of the noise × 10,000": lambda random, X: (
        X,
        random.normal(size=ROWS) * wild_factors(random, 1e4),
    ),
    "2% of X's rows × 100": lambda random, X: (
        X * wild_factors(random, 100)[:, None],
        random.normal(size=ROWS),
    ),
}


def least_squares(X: Floats, y: Floats) -> Floats:
    centred = X - X.mean(axis=0)
    return np.linalg.solve(centred.T @ centred, centred.T @ y)


def trial(problem: Problem, random: np.random.Generator, seed: int) -> dict[str, float]:
    true_X = random.normal(size=(ROWS, COLUMNS))
    X, noise = problem(random, true_X)
    y = true_X.sum(axis=1) + noise
    halves = (random.permutation(ROWS)[: ROWS // 2] for _ in range(50))
    voter = partial(ROVERegressor, random_state=seed, n_jobs=1)
    coefficients = {
        "one fit": least_squares(X, y),
        "bagging": np.mean([least_squares(X[rows], y[rows]) for rows in halves], axis=0),
        "Huber": HuberRegressor(max_iter=1000).fit(X, y).coef_,
        "ROVE": voter().fit(X, y).coef_,
        "ROVE, cut=4": voter(cut=4).fit(X, y).coef_,
        "ROVE, no refit": voter(refit=False).fit(X, y).coef_,
        "ROVE, no refit, halves": voter(refit=False, candidate_size="halves").fit(X, y).coef_,
        "ROVEs, no refit": voter(refit=False, split=True).fit(X, y).coef_,
    }
    return {name: float(np.sum((found - 1) ** 2)) for name, found in coefficients.items()}


def print_targets(problems: Mapping[str, Mapping[str, Floats]]) -> None:
    normal = problems["normal"]
    price = np.median(normal["ROVE"]) / np.median(normal["one fit"])
    figures = [("median over one fit's, normal", price, 1.03)]
    for name in problems:
        if name.startswith("2%"):
            figures.append(
                (f"99th percentile, {name}", np.percentile(problems[name]["ROVE"], 99), 0.02)
            )
    print_table(
        ["ROVE's error", "measured", "target", "verdict"],
        (
            [name, f"{value:.4g}", f"{target:g}", "holds" if value <= target else "missed"]
            for name, value, target in figures
        ),
    )


def main() -> None:
    runs = parse(__doc__, 500).runs
    problems = {name: repeat(partial(trial, problem), runs) for name, problem in PROBLEMS.items()}
    print_percentiles("Squared error of the coefficients", problems)
    print_targets(problems)


if __name__ == "__main__":
    main()
