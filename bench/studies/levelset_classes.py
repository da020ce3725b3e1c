"""The classes that are never listed, against their scikit-learn counterparts.

Each run fits on a random half of a set, at most 2,000 rows, and tests on as many others.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from bench.common import command_line, print_table
from bench.studies.levelset import read
from leaveout import LevelSetClassifier, LevelSetLogistic

SETS = ("breast_cancer", "campus_placement", "occupancy")
MODELS: dict[str, dict[str, Any]] = {
    "0-1 loss": {
        "depth-1 tree": DecisionTreeClassifier(max_depth=1, random_state=0),
        "stumps": LevelSetClassifier("stumps"),
        "intervals": LevelSetClassifier("intervals"),
        "depth-2 tree": DecisionTreeClassifier(max_depth=2, random_state=0),
        "pairs": LevelSetClassifier("pairs"),
    },
    "log loss": {
        "LogisticRegression": make_pipeline(StandardScaler(), LogisticRegression()),
        "LevelSetLogistic": LevelSetLogistic(),
    },
}


def errors(folder: Path | None, model: Any, loss: str, runs: int) -> Iterator[str]:
    """For each set, the mean test error, and the mean leave-one-out error if there is one."""
    # Log loss has a long tail, so its mean needs more splits.
    runs *= 5 if loss == "log loss" else 1
    for name in SETS:
        X, y = read(folder, name)
        tested, reported = [], []
        for run in range(runs):
            train, test = np.array_split(np.random.default_rng(run).permutation(len(y))[:4000], 2)
            model.fit(X[train], y[train])
            if loss == "log loss":
                tested.append(log_loss(y[test], model.predict_proba(X[test])))
            else:
                tested.append(1 - model.score(X[test], y[test]))
            reported += [model.loo_error_] if hasattr(model, "loo_error_") else []
        yield f"{np.mean(tested):.3f}" + (f" ({np.mean(reported):.3f})" if reported else "")


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--runs", type=int, default=10, help="splits of each set under 0-1 loss")
    options = parser.parse_args()
    for loss, models in MODELS.items():
        rows = (
            [k, *errors(options.data, model, loss, options.runs)] for k, model in models.items()
        )
        print_table([f"{loss}: test (reported)", *SETS], rows)


if __name__ == "__main__":
    main()
