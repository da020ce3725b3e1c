"""Conformal p-values that score every training row, or all but a pilot. Labels are 0 or 1."""

import numpy as np
from sklearn.base import clone

from leaveout._core import selection as _engine
from leaveout._running import Progress, engine
from leaveout._saving import Saved
from leaveout._types import Floats, Integers
from leaveout.conformal._exact import Exact
from leaveout.conformal._method import Problem, Query
from leaveout.conformal._model import Encoded
from leaveout.conformal._pilot import FIXED_SETTINGS
from leaveout.conformal._ridge import StableRidge
from leaveout.conformal._stable_fit import StableFit

TIE_TOLERANCE = 1e-9


class PValues(Saved):
    """A fitted way of making p-values."""

    n_scored: int
    # Whether one model scores all rows, and if not, whether each comparison is proven.
    shared_scores = False
    proven = True
    assumptions: tuple[str, ...] = (FIXED_SETTINGS,)

    def compute(self, query: Query) -> Floats:
        raise NotImplementedError

    def _find_nulls(self, labels: Floats, scored_strata: Integers) -> Integers:
        scored = scored_strata >= 0 if len(scored_strata) > 0 else np.ones(len(labels), bool)
        self.n_scored = int(scored.sum())
        return np.flatnonzero(scored & (labels == 0))


class Transductive(PValues):
    """Encodes, tunes and fits on the training and test rows together."""

    shared_scores = True

    def __init__(self, problem: Problem) -> None:
        self.model: StableRidge = clone(problem.estimator)
        rows = self.model._encode(problem.X)
        rows.require_usable(self.model._imputes())
        self.values, self.encoder = rows.values.copy(), rows.encoder
        self.labels, self.seed, self.n_scored = problem.y, problem.seed, len(problem.y)

    def compute(self, query: Query) -> Floats:
        model, n = self.model, self.n_scored
        encoder = self.encoder if model.tuning else self.encoder.seen_in(query.X, keep=True)
        test = Encoded(encoder.transform(query.X, allow_nan=model._imputes()), encoder)
        test.require_usable(model._imputes())
        rows = Encoded(np.zeros((n + len(test.values), test.values.shape[1])), encoder)
        rows.values[:n, encoder.positions_of(self.encoder)] = self.values
        rows.values[n:] = test.values
        with engine(query.n_jobs, query.verbose) as run:
            if model._needs_tuning():
                labels = np.pad(self.labels, (0, len(test.values)))
                sample = _engine.symmetric_sample(rows.values, labels, self.seed)
                model = model._tune(rows.take(sample), labels[sample], len(labels), run)
            return _engine.transductive_p_values(
                rows.values, self.labels, model._options(rows), run
            )


class RidgeUpdate(PValues):
    """Ridge knows its refit with each test row exactly, so it needs neither bound nor refit."""

    def __init__(self, problem: Problem) -> None:
        exact = Exact(problem)
        self.model = exact.estimator
        self.nulls = self._find_nulls(problem.y, exact.scored_strata)

    def compute(self, query: Query) -> Floats:
        values = self.model._encode_new(query.X)
        with engine(query.n_jobs, query.verbose) as run:
            return _engine.ridge_p_values(self.model._fit_, self.nulls, self.n_scored, values, run)


class Bounded(PValues):
    """One fit; a null counts if the stability bound lets it reach the test row."""

    refits = False

    def __init__(self, problem: Problem) -> None:
        with engine(problem.n_jobs, problem.verbose) as run:
            self.fit = StableFit(problem, run, refits=self.refits)
        self.nulls = self._find_nulls(problem.y, self.fit.scored_strata)
        self.proven = self.refits or self.fit.proven
        self.assumptions = (FIXED_SETTINGS, *self.fit.model._assumptions)

    def compute(self, query: Query) -> Floats:
        values = self.fit.encode(query.X)
        nulls = self.fit.training_predictions[self.nulls]
        p_values = np.empty(len(values))
        with engine(query.n_jobs, query.verbose) as run:
            scores = self.fit.predict(values, run)
            # Bounds take memory, and each call for them costs a pass over the training rows.
            batch = max(2**16, len(self.fit.y))
            for first in range(0, len(values), batch):
                for bound in self.fit.bounds(values[first : first + batch], run):
                    rows, factors = first + bound.rows, bound.train[self.nulls]
                    p_values[rows] = _engine.stable_p_values(
                        nulls, factors, scores[rows], bound.test, bound.own, self.n_scored, run
                    )
        return p_values


class Refitted(Bounded):
    """One refit for each test row, with the label 0 that it has if it is null."""

    refits = True

    def compute(self, query: Query) -> Floats:
        values = self.fit.encode(query.X)
        p_values = np.empty(len(values))
        with engine(query.n_jobs) as run, Progress(query.verbose) as progress:
            self.fit.predict(values, run)  # A bad value is named by its row here.
            for j, row in enumerate(values):
                scores = self.fit.refit(row, 0.0, run)
                p_values[j : j + 1] = _engine.conformal_p_values(
                    scores[self.nulls], self.n_scored, scores[-1:], TIE_TOLERANCE, run
                )
                progress("refitting", j + 1, len(values))
        return p_values
