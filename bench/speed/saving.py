"""Opening an archive, against the factorisation that it must run again."""

import tempfile
from pathlib import Path

import numpy as np
from sklearn.base import clone

import leaveout
from bench.speed.cases import Job, Race


def load_job(_: Path | None) -> Job:
    X = np.random.default_rng(0).normal(size=(4000, 10))
    y = np.sin(X).sum(axis=1)
    model = leaveout.ConformalRegressor(method="exact").fit(X, y)
    folder = tempfile.TemporaryDirectory()

    def path() -> Path:
        return Path(folder.name, "model.leaveout")

    leaveout.save(model, path())
    # A tuned model's fit is its kernel matrix, the factor and that factor's inverse.
    peers = {"leaveout, factorising": lambda: clone(model.estimator_).fit(X, y)}
    return Job([X, y], lambda _: leaveout.load(path()), peers, operations=2 * 4000**3 / 3)


CASES = [Race("loading the default model, exact, 4,000 × 10", 2.0, load_job)]
