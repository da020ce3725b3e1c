"""Venn-Abers probabilities from given scores, against the venn-abers package."""

from pathlib import Path
from typing import Any

import numpy as np
from venn_abers import VennAbers

from bench.speed.cases import Job, Race, Scaling
from leaveout import VennAbersClassifier, control_risk
from leaveout._types import Booleans, Floats


class Given:
    """A fitted classifier whose probabilities are its rows."""

    classes_ = np.array([False, True])

    def predict(self, X: Floats) -> Booleans:
        return X[:, 1] > 0.5

    def predict_proba(self, X: Floats) -> Floats:
        return X


def scored_rows(rows: int, seed: int) -> tuple[Floats, Booleans]:
    random = np.random.default_rng(seed)
    scores = random.random(rows)
    return np.column_stack([1 - scores, scores]), random.random(rows) < scores**2


def calibration(rows: int) -> Job:
    (X, y), (X_test, _) = scored_rows(rows, 0), scored_rows(rows, 1)

    def ours(n_jobs: int) -> Floats:
        return VennAbersClassifier(Given(), n_jobs=n_jobs).fit(X, y).predict_proba(X_test)

    def peer() -> Any:
        return VennAbers().fit(X, y).predict_proba(X_test)[0]

    return Job([X, y, X_test], ours, {"venn-abers": peer}, lambda p: f"mean {p[:, 1].mean():.6f}")


def race(folder: Path | None) -> Job:
    return calibration(50_000)


def precision(rows: int) -> Job:
    X, y = scored_rows(rows, 0)
    options: dict[str, Any] = {"metric": "precision", "target": 0.8, "confidence_level": 0.9}
    return Job([X, y], lambda n_jobs: control_risk(X[:, 1], y, **options))


CASES = [
    Race("Venn-Abers, 50,000 + 50,000 rows", 0.1, race),
    Scaling("Venn-Abers", calibration),
    Scaling("a threshold for precision", precision),
]
