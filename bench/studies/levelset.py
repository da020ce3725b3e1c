"""MLSA against picking the best, averaging all and greedy selection, over 100 mixed models.

Each run trains the models on 40% of a set (at most 500 rows). The other rows are split 20 times
into a validation set, on which the models are combined, and a test set.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import datasets, ensemble, linear_model, neighbors, svm, tree
from sklearn.preprocessing import StandardScaler

from bench.common import REGRESSION_SETS, command_line, geometric_mean, load, one_hot, print_table
from leaveout import mlsa
from leaveout._types import Floats

Array = NDArray[Any]
METHODS = ("best", "average", "greedy", "MLSA")
BUNDLED = {"breast_cancer": datasets.load_breast_cancer, "digits": datasets.load_digits}
SETS = {
    "squared_error": [name for name in REGRESSION_SETS if name != "boston_housing"],
    "zero_one": [*BUNDLED, "campus_placement", "har_79_features", "occupancy"],
}
SPLITS, GREEDY_STEPS, MOST_ROWS = 20, 25, 2500


def mixed_models(random: np.random.Generator, classify: bool, columns: int) -> Iterator[Any]:
    """Twenty each of five kinds, with options drawn as a random search would."""

    def between(low: float, high: float) -> float:
        return float(np.exp(random.uniform(np.log(low), np.log(high))))

    def kind(module: Any, stem: str) -> Any:
        return getattr(module, stem + ("Classifier" if classify else "Regressor"))

    for seed in random.integers(2**31, size=20).tolist():
        penalty = between(1e-2, 1e3)
        yield linear_model.RidgeClassifier(penalty) if classify else linear_model.Ridge(penalty)
        yield kind(neighbors, "KNeighbors")(int(between(1, 40)), weights="distance")
        yield (svm.SVC if classify else svm.SVR)(
            C=between(0.1, 30), gamma=between(0.05, 5) / columns
        )
        trees = {
            "max_depth": int(between(2, 16)),
            "max_features": between(0.2, 1),
            "random_state": seed,
        }
        yield kind(tree, "DecisionTree")(**trees)
        yield kind(ensemble, "ExtraTrees")(int(between(5, 30)), **trees)


def read(folder: Path | None, name: str) -> tuple[Floats, Array]:
    if name in BUNDLED:
        return BUNDLED[name](return_X_y=True)
    frame, target = load(folder, name)
    return one_hot(frame), np.asarray(target)


def held_out_predictions(X: Floats, y: Array, classify: bool, seed: int) -> tuple[Array, Array]:
    random = np.random.default_rng(seed)
    train, rest = np.split(random.permutation(len(y))[:MOST_ROWS], [min(500, 2 * len(y) // 5)])
    X = StandardScaler().fit(X[train]).transform(X)
    y = np.unique(y, return_inverse=True)[1] if classify else (y - y[train].mean()) / y[train].std()
    models = mixed_models(random, classify, X.shape[1])
    return np.column_stack([m.fit(X[train], y[train]).predict(X[rest]) for m in models]), y[rest]


def greedy_weights(outputs: Floats, error: Callable[[Floats], Floats]) -> Floats:
    """Forward selection with replacement, stopped at its best step. Ties go to the better model."""
    alone = error(outputs)
    counts, total = np.zeros(len(outputs)), np.zeros_like(outputs[0])
    least, weights = np.inf, counts
    for step in range(1, GREEDY_STEPS + 1):
        errors = error((total + outputs) / step)
        pick = np.lexsort((alone, errors))[0]
        counts[pick] += 1
        total += outputs[pick]
        if errors[pick] <= least:
            least, weights = errors[pick], counts / step
    return weights


def compare(predictions: Array, y: Array, loss: str, rows: int) -> list[tuple[float, float]]:
    """Each method's reported and test error, with the first `rows` rows for validation."""
    classify = loss == "zero_one"
    # Candidates by rows by outputs, where a vote is a row of the identity matrix.
    labels = int(max(y.max(), predictions.max())) + 1
    outputs = np.eye(labels)[predictions.T] if classify else predictions.T[:, :, None]

    def error(combined: Floats, part: slice = slice(rows)) -> Floats:
        losses = combined.argmax(-1) != y[part] if classify else (combined[..., 0] - y[part]) ** 2
        return losses.mean(-1)

    seen, test = outputs[:, :rows], slice(rows, None)
    best = np.eye(len(seen))[error(seen).argmin()]
    errors = []
    for weights in (best, np.full(len(seen), 1 / len(seen)), greedy_weights(seen, error)):
        combined = np.tensordot(weights, outputs, 1)
        errors.append((float(error(combined[:rows])), float(error(combined[test], test))))
    result = mlsa(predictions[:rows], y[:rows], loss=loss, n_jobs=1)
    new = result.predict(predictions[test], n_jobs=1)
    return [
        *errors,
        (result.loo_error, np.mean(new != y[test] if classify else (new - y[test]) ** 2)),
    ]


def study(folder: Path | None, name: str, loss: str, runs: int, rows: int) -> list[float]:
    """Test errors over that of the best candidate, and then reported errors over test errors."""
    X, y = read(folder, name)
    errors = []
    for run in range(runs):
        predictions, labels = held_out_predictions(X, y, loss == "zero_one", run)
        for split in range(SPLITS):
            order = np.random.default_rng([run, split]).permutation(len(labels))
            errors.append(
                compare(predictions[order], labels[order], loss, min(rows, len(order) // 2))
            )
    reported, test = np.mean(errors, axis=0).T
    return [*(test[1:] / test[0]), *(reported / test)]


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--runs", type=int, default=5, help="pools of models for each set")
    parser.add_argument("--rows", type=int, default=100, help="the size of the validation set")
    options = parser.parse_args()
    header = [f"test: {name}" for name in METHODS[1:]] + [f"reported: {name}" for name in METHODS]
    for loss, names in SETS.items():
        table = {
            name: study(options.data, name, loss, options.runs, options.rows) for name in names
        }
        table["geometric mean"] = [geometric_mean(c) for c in zip(*table.values(), strict=True)]
        print_table([loss, *header], ([k, *(f"{v:.2f}" for v in row)] for k, row in table.items()))


if __name__ == "__main__":
    main()
