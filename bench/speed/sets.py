"""Prediction sets from given probabilities, against MAPIE."""

from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
from mapie.classification import SplitConformalClassifier
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.frozen import FrozenEstimator

from bench.speed.cases import Job, Race
from leaveout import ConformalClassifier
from leaveout._types import Booleans, Floats, Integers

ROWS, CLASSES = 50_000, 100


class GivenProbabilities(ClassifierMixin, BaseEstimator):
    """A model whose probabilities are its rows."""

    def fit(self, X: Floats, y: Integers) -> Self:
        self.classes_, self.n_features_in_ = np.arange(X.shape[1]), X.shape[1]
        return self

    def predict_proba(self, X: Floats) -> Floats:
        return X

    def predict(self, X: Floats) -> Integers:
        return X.argmax(axis=1)


def sets_job(score: str, _: Path | None) -> Job:
    random = np.random.default_rng(0)
    logits = 4 * random.normal(size=(2 * ROWS, CLASSES))
    y = np.argmax(logits + random.gumbel(size=logits.shape), axis=1)[:ROWS]
    X, X_test = np.split(softmax(logits, axis=1), 2)
    given = GivenProbabilities().fit(X, y)

    def ours(n_jobs: int) -> Booleans:
        model = ConformalClassifier(FrozenEstimator(given), conformity_score=score, n_jobs=n_jobs)
        return model.fit(X, y).predict_set(X_test, allow_empty=True)

    def mapie(**options: object) -> Booleans:
        model = SplitConformalClassifier(given, conformity_score=score, prefit=True, random_state=0)
        found = model.conformalize(X, y).predict_set(X_test, conformity_score_params=options)
        return found[1][:, :, 0]

    peers = {"MAPIE": partial(mapie)}
    if score == "aps":
        peers["MAPIE, randomised"] = partial(mapie, include_last_label="randomized")
    return Job((X, y, X_test), ours, peers, lambda sets: f"size {sets.sum(axis=1).mean():.2f}")


CASES = [
    Race("LAC sets, 50,000 + 50,000 rows × 100 classes", 1 / 2, partial(sets_job, "lac")),
    Race("APS sets, 50,000 + 50,000 rows × 100 classes", 1 / 5, partial(sets_job, "aps")),
]
