"""P-values of refitting ridge with each test row, which it knows exactly without a refit."""

from leaveout._running import engine
from leaveout._types import Floats
from leaveout.conformal._p_values._base import Outcomes, PValues
from leaveout.conformal._parts._fit import fit_on_all_rows
from leaveout.conformal._parts._problem import Problem, Query


class RidgeUpdate(PValues):
    name = "loo"
    needs = frozenset({"exact"})

    def __init__(self, problem: Problem, outcomes: Outcomes) -> None:
        with problem.settings.engine() as run:
            self.fit, _ = fit_on_all_rows(problem, run)
        self.nulls = self._scored_nulls(problem.y)

    def compute(self, query: Query) -> Floats:
        rows, n_scored = self.fit.rows(query.X), self.fit.partition.n_scored
        with engine(query.n_jobs, query.verbose) as run:
            return self.fit.learner.exact_p_values(rows, self.nulls, n_scored, run)


class RidgeReplaceOne(RidgeUpdate):
    name = "replace_one"
