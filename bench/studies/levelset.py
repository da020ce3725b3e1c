"""MLSA against picking the best, averaging all and greedy selection, over 100 mixed models.

Each run trains the models on 40% of a set (at most 500 rows). The other rows are split 20 times
into a validation set, on which the models are combined, and a test set. The last column is how
often MLSA's test error is within two `loo_standard_error` of its `loo_error`.
"""

from collections.abc import Callable, Iterator
from functools import partial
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


def mixed_models(
    random: np.random.Generator, classify: bool, columns: int, models: int
) -> Iterator[Any]:
    """Equally many of five kinds, with options drawn as a random search would."""

    def between(low: float, high: float) -> float:
        return float(np.exp(random.uniform(np.log(low), np.log(high))))

    def kind(module: Any, stem: str) -> Any:
        return getattr(module, stem + ("Classifier" if classify else "Regressor"))

    for seed in random.integers(2**31, size=models // 5).tolist():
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


def held_out_predictions(
    X: Floats, y: Array, classify: bool, seed: int, count: int
) -> tuple[Array, Array]:
    random = np.random.default_rng(seed)
    train, rest = np.split(random.permutation(len(y))[:MOST_ROWS], [min(500, 2 * len(y) // 5)])
    X = StandardScaler().fit(X[train]).transform(X)
    y = np.unique(y, return_inverse=True)[1] if classify else (y - y[train].mean()) / y[train].std()
    models = mixed_models(random, classify, X.shape[1], count)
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


def compare(predictions: Array, y: Array, loss: str, rows: int) -> tuple[Floats, bool]:
    """Each method's reported and test error, and whether MLSA's two are close.

    The first `rows` rows are for validation. Under squared error, MLSA without mixtures comes last.
    """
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
    fit = partial(mlsa, predictions[:rows], y[:rows], loss=loss, n_jobs=1)
    results = [fit()] if classify else [fit(), fit(mixtures=False)]
    for result in results:
        new = result.predict(predictions[test], n_jobs=1)
        errors.append(
            (result.loo_error, np.mean(new != y[test] if classify else (new - y[test]) ** 2))
        )
    reported, tested = errors[METHODS.index("MLSA")]
    return np.array(errors), abs(reported - tested) <= 2 * results[0].loo_standard_error


def study(
    folder: Path | None, name: str, loss: str, runs: int, rows: int, models: int
) -> list[float]:
    """Test errors over the best's, reported over test errors, and the share that are close."""
    X, y = read(folder, name)
    splits = []
    for run in range(runs):
        predictions, labels = held_out_predictions(X, y, loss == "zero_one", run, models)
        for split in range(SPLITS):
            order = np.random.default_rng([run, split]).permutation(len(labels))
            splits.append(
                compare(predictions[order], labels[order], loss, min(rows, len(order) // 2))
            )
    errors, close = zip(*splits, strict=True)
    reported, test = np.mean(errors, axis=0).T
    return [*(test[1:] / test[0]), *(reported / test)[: len(METHODS)], float(np.mean(close))]


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--runs", type=int, default=5, help="pools of models for each set")
    parser.add_argument("--rows", type=int, default=100, help="the size of the validation set")
    parser.add_argument("--models", type=int, default=100, help="in a pool; a multiple of 5")
    parser.add_argument("--loss", choices=SETS, help="only this table")
    options = parser.parse_args()
    for loss in [options.loss] if options.loss else SETS:
        tested = [*METHODS[1:], *(["no mixtures"] if loss == "squared_error" else [])]
        header = [
            *(f"test: {name}" for name in tested),
            *(f"reported: {name}" for name in METHODS),
            "within 2 s.e.",
        ]
        table = {
            name: study(options.data, name, loss, options.runs, options.rows, options.models)
            for name in SETS[loss]
        }
        table["geometric mean"] = [geometric_mean(c) for c in zip(*table.values(), strict=True)]
        print_table([loss, *header], ([k, *(f"{v:.3f}" for v in row)] for k, row in table.items()))


if __name__ == "__main__":
    main()
