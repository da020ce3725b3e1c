"""P-values from a stable model that is fitted on all rows."""

import numpy as np

from leaveout._core import conformal as _conformal
from leaveout._core import selection as _engine
from leaveout._running import Progress, engine
from leaveout._types import Floats
from leaveout.conformal._p_values._base import Outcomes, PValues
from leaveout.conformal._parts._fit import fit_on_all_rows
from leaveout.conformal._parts._problem import Problem, Query


class StablePValues(PValues):
    needs = frozenset({"bounds"})

    @property
    def assumptions(self) -> tuple[str, ...]:
        return (*super().assumptions, *self.fit.learner.assumptions)


class Bounded(StablePValues):
    """One fit; a null counts if the stability bound lets it reach the test row."""

    name = "loo"

    def __init__(self, problem: Problem, outcomes: Outcomes) -> None:
        with problem.settings.engine() as run:
            self.fit, training = fit_on_all_rows(problem, run)
            self.nulls = self._scored_nulls(problem.y)
            self.null_scores = self.fit.learner.predict(training.rows, run)[self.nulls]

    @property
    def validity(self) -> str:
        return "valid" if self.fit.learner.bound_is_proven else "approximate"

    def compute(self, query: Query) -> Floats:
        learner, partition = self.fit.learner, self.fit.partition
        test = self.fit.rows(query.X)
        p_values = np.empty(len(test))
        with engine(query.n_jobs, query.verbose) as run:
            predictions = learner.predict(test, run)
            # Bounds take memory, and each call for them costs a pass over the training rows.
            batch = max(2**16, len(partition.scored))
            for first in range(0, len(test), batch):
                for bound in learner.bounds(test[first : first + batch], run):
                    rows = first + bound["rows"]
                    scores = {
                        "null_scores": self.null_scores,
                        "null_bounds": bound["train"][self.nulls],
                        "test_scores": predictions[rows],
                        "test_bounds": bound["test"],
                        "own_bounds": bound["own"],
                    }
                    p_values[rows] = _engine.stable_p_values(scores, partition.n_scored, run)
        return p_values


class Refitted(StablePValues):
    """One refit for each test row, with the label 0 that it has if it is null."""

    name = "replace_one"

    def __init__(self, problem: Problem, outcomes: Outcomes) -> None:
        with problem.settings.engine() as run:
            self.fit, training = fit_on_all_rows(problem, run)
        self.rows, self.labels = training.rows.copy(), problem.y

    def compute(self, query: Query) -> Floats:
        learner, n_scored = self.fit.learner, self.fit.partition.n_scored
        test, nulls = self.fit.rows(query.X), self._scored_nulls(self.labels)
        labels, p_values = np.append(self.labels, 0.0), np.empty(len(test))
        with engine(query.n_jobs) as run, Progress(query.verbose) as progress:
            learner.predict(test, run)  # A bad value is named by its row here.
            for j, row in enumerate(test):
                scores = learner.refit(learner.join(self.rows, row), labels, run)
                p_values[j : j + 1] = _engine.conformal_p_values(
                    scores[nulls], n_scored, scores[-1:], _conformal.TIE_TOLERANCE, run
                )
                progress("refitting", j + 1, len(test))
        return p_values
