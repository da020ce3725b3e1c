"""ROVE over trees against forests and boosting: y = 10·sin(2πx) + noise, x uniform on [0, 2]."""

from functools import partial

import numpy as np
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from bench.studies.voting_common import parse, print_percentiles, repeat, symmetric_pareto
from leaveout import ROVERegressor

ROWS, LEAF = 2048, 20
GRID = np.linspace(0, 2, 2000)[:, None]


def trial(index: float, random: np.random.Generator, seed: int) -> dict[str, float]:
    X = random.uniform(0, 2, (ROWS, 1))
    y = 10 * np.sin(2 * np.pi * X[:, 0]) + symmetric_pareto(random, index, ROWS)
    shared = {"min_samples_leaf": LEAF, "random_state": seed}
    tree = DecisionTreeRegressor(**shared)
    models = {
        "one tree": tree,
        "random forest": RandomForestRegressor(50, **shared),
        "gradient boosting": GradientBoostingRegressor(**shared),
        "ROVE": ROVERegressor(tree, random_state=seed),
        "ROVE, refit": ROVERegressor(tree, refit=True, random_state=seed),
        "ROVE, ladder": ROVERegressor(tree, candidate_size="ladder", random_state=seed),
    }
    truth = 10 * np.sin(2 * np.pi * GRID[:, 0])
    return {
        name: float(np.mean((model.fit(X, y).predict(GRID) - truth) ** 2))
        for name, model in models.items()
    }


def main() -> None:
    runs = parse(__doc__, 60).runs
    problems = {f"Pareto({a})": repeat(partial(trial, a), runs) for a in (1.5, 2, 2.5)}
    print_percentiles("Mean squared distance from the true curve", problems, (50, 90, 100))


if __name__ == "__main__":
    main()
