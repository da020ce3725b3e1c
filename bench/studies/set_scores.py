"""The scores and methods of prediction sets around one model, and their agreement with MAPIE."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from mapie.classification import SplitConformalClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from bench.common import command_line, load, one_hot, print_table
from leaveout import ConformalClassifier, LeaveoutWarning
from leaveout._types import Floats, Integers

TRAINING_ROWS = 4000
MODEL = LogisticRegression(max_iter=300)
SETTINGS: list[dict[str, Any]] = [
    *({"conformity_score": score} for score in ("lac", "aps", "raps", "top_k")),
    {"class_conditional": True},
    {"method": "cross"},
    {"method": "cross", "class_conditional": True},
]


def figures(options: dict[str, Any], X: Floats, y: Integers, seed: int) -> list[float]:
    train, test = np.split(np.random.default_rng(seed).permutation(len(y)), [TRAINING_ROWS])
    model = ConformalClassifier(MODEL, **options).fit(X[train], y[train])
    sets = model.predict_set(X[test])
    covered = sets[np.arange(len(test)), y[test]]
    by_class = np.bincount(y[test], covered) / np.bincount(y[test])
    least_sure = np.argsort(model.predict_proba(X[test]).max(axis=1))[: len(test) // 4]
    return [covered.mean(), covered[least_sure].mean(), sets.sum(axis=1).mean(), *by_class]


def comparison(X: Floats, y: Integers, runs: int) -> Iterator[list[object]]:
    for options in SETTINGS:
        means = np.mean([figures(options, X, y, seed) for seed in range(runs)], axis=0)
        name = ", ".join(f"{key}={value!r}" for key, value in options.items())
        yield [name, means[0], means[3:].min(), means[1], means[2]]


def agreement(X: Floats, y: Integers) -> Iterator[list[object]]:
    train, held, test = np.split(np.random.default_rng(0).permutation(len(y)), [3000, 4000])
    fitted = MODEL.fit(X[train], y[train])
    for score in ("lac", "top_k"):
        ours = ConformalClassifier(FrozenEstimator(fitted), conformity_score=score)
        sets = ours.fit(X[held], y[held]).predict_set(X[test], allow_empty=True)
        peer = SplitConformalClassifier(fitted, conformity_score=score, prefit=True)
        theirs = peer.conformalize(X[held], y[held]).predict_set(X[test])[1][:, :, 0]
        differing = (sets != theirs).any(axis=1).sum()
        yield [score, f"{differing} of {len(test)}", sets.sum(1).mean(), theirs.sum(1).mean()]


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--runs", type=int, default=10)
    options = parser.parse_args()
    warnings.simplefilter("ignore", LeaveoutWarning)
    frame, labels = load(options.data, "letter")
    X, y = scale(one_hot(frame)), np.unique(labels, return_inverse=True)[1]
    header = ["options", "coverage", "worst class", "least sure quarter", "mean size"]
    print_table(header, comparison(X, y, options.runs))
    print_table(["score", "sets that differ", "our mean size", "MAPIE's"], agreement(X, y))


if __name__ == "__main__":
    main()
