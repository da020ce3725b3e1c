"""Exact full conformal intervals from one fit, for `StableHuber`."""

from dataclasses import replace

from leaveout import _core
from leaveout._core import conformal as _engine
from leaveout._running import engine
from leaveout._types import Floats
from leaveout.conformal._methods._base import Method
from leaveout.conformal._methods._leave_one_out import LeaveOneOut
from leaveout.conformal._methods._split import Split
from leaveout.conformal._parts._fit import fit_on_all_rows
from leaveout.conformal._parts._learners import ExactHuberLearner
from leaveout.conformal._parts._problem import Problem, Query


class ExactHuber(Method):
    name = "exact"
    needs = frozenset({"walks"})
    weightings = ("shift",)

    def __init__(self, problem: Problem) -> None:
        problem = replace(problem, learner=ExactHuberLearner(problem.learner.model))
        with problem.settings.engine() as run:
            self.fit, training = fit_on_all_rows(problem, run)
        self.y, self.noise_scales = problem.y.copy(), training.noise_scales
        if problem.weights.shift is not None:
            self.shift_weights = problem.weights.shift

    @classmethod
    def for_auto(cls, problem: Problem, n_columns: int | None) -> type[Method]:
        known = n_columns if problem.preprocessor is None else None
        learner = ExactHuberLearner(problem.learner.model)
        if not learner.prefers_bound(len(problem.y), known):
            return cls
        return LeaveOneOut if problem.weights.shift is None else Split

    def scores_in_order(self, n_jobs: int | None) -> Floats:
        with engine(n_jobs) as run:
            return self._prepared(run).scores()[self.fit.partition.scored]

    def intervals(self, query: Query) -> Floats:
        with engine(query.n_jobs, query.verbose) as run:
            test = self.fit.batch(query.X, run)
            return self._prepared(run).predict_interval(
                test.rows,
                query.levels,
                query.side,
                query.strata,
                test.noise_scales,
                query.weights,
                run,
            )

    def _prepared(self, run: _core.Execution) -> _engine.PreparedExactHuber:
        huber, partition = self.fit.learner.engine_fit, self.fit.partition

        def prepare() -> _engine.PreparedExactHuber:
            roles = partition.roles()
            return _engine.PreparedExactHuber(
                huber, self.y, roles, self.noise_scales, self.shift_weights, run
            )

        return self._keep("huber", huber, prepare)
