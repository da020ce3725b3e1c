"""Linear fits on real data: train on a random half of the rows, at most 4,096; test on the rest."""

from functools import partial

import numpy as np
from sklearn.linear_model import HuberRegressor, LinearRegression
from sklearn.preprocessing import scale

from bench.common import load, one_hot
from bench.studies.voting_common import parse, print_percentiles, repeat
from leaveout import ROVERegressor
from leaveout._types import Floats

SETS = ("gas_turbine", "superconductivity_1000", "injury_claims")


def trial(X: Floats, y: Floats, random: np.random.Generator, seed: int) -> dict[str, float]:
    train, test = np.split(random.permutation(len(y)), [min(len(y) // 2, 4096)])
    voter = partial(ROVERegressor, random_state=seed, n_jobs=1)
    models = {
        "one fit": LinearRegression(),
        "Huber": HuberRegressor(max_iter=5000, tol=1e-3),
        "ROVE": voter(),
        "ROVE, cut=4": voter(cut=4),
        "ROVE, no refit": voter(refit=False),
        "ROVE, no refit, halves": voter(refit=False, candidate_size="halves"),
    }
    figures = {}
    for name, model in models.items():
        predicted = model.fit(X[train], y[train]).predict(X[test])
        figures[f"error {name}"] = float(100 * np.mean((predicted - y[test]) ** 2) / y[test].var())
        figures[f"bias {name}"] = float(100 * (predicted.sum() / y[test].sum() - 1))
    return figures


def main() -> None:
    options = parse(__doc__, 30)
    results = {}
    for name in SETS:
        frame, target = load(options.data, name)
        X, y = scale(one_hot(frame)), target.to_numpy(float)
        results[name] = repeat(partial(trial, X, y / y.std()), options.runs)
    for prefix, title, levels in (
        ("error ", "Squared test error, in % of the variance", (50, 90, 100)),
        ("bias ", "Error of the predicted total, in %", (10, 50, 90)),
    ):
        problems = {
            name: {k.removeprefix(prefix): v for k, v in figures.items() if k.startswith(prefix)}
            for name, figures in results.items()
        }
        print_percentiles(title, problems, levels)


if __name__ == "__main__":
    main()
