"""The default classifier's fit and 1,000 sets, against MAPIE around a default forest."""

from functools import partial
from pathlib import Path

import numpy as np
from mapie.classification import SplitConformalClassifier
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier

from bench.common import load, one_hot
from bench.speed.cases import Job, Race, Scaling
from leaveout import ConformalClassifier
from leaveout._types import Booleans, Floats, Integers

TEST_ROWS = 1000


def job_for(X: Floats, y: Integers) -> Job:
    """The last rows are the test rows. The peer fits on 75% of the others."""
    X, X_test, y = X[:-TEST_ROWS], X[-TEST_ROWS:], y[:-TEST_ROWS]
    fitted = int(0.75 * len(y))

    def ours(n_jobs: int) -> Booleans:
        return ConformalClassifier(n_jobs=n_jobs).fit(X, y).predict_set(X_test, allow_empty=True)

    def peer(n_jobs: int) -> Booleans:
        forest = RandomForestClassifier(n_jobs=n_jobs, random_state=0).fit(X[:fitted], y[:fitted])
        model = SplitConformalClassifier(forest, prefit=True)
        return model.conformalize(X[fitted:], y[fitted:]).predict_set(X_test)[1][:, :, 0]

    peers = {f"MAPIE, forest on {k}": partial(peer, k) for k in (1, 2)}
    return Job((X, y, X_test), ours, peers, lambda sets: f"size {sets.sum(axis=1).mean():.2f}")


def real_job(name: str, folder: Path | None) -> Job:
    frame, labels = load(folder, name)
    some = np.random.default_rng(0).permutation(len(labels))[: 500 + TEST_ROWS]
    return job_for(one_hot(frame)[some], np.unique(labels.iloc[some], return_inverse=True)[1])


def generated_job(rows: int) -> Job:
    X, y = make_classification(rows + TEST_ROWS, 16, n_informative=8, n_classes=10, random_state=0)
    return job_for(X, y)


CASES = [
    *(
        Race(f"default classifier, 500 rows of {name}", 1.0, partial(real_job, name))
        for name in ("letter", "digits", "har_79_features", "occupancy")
    ),
    Scaling("default classifier, 16 columns, 10 classes, from 30,000 rows", generated_job, 30_000),
]
