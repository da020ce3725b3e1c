"""Exact full conformal intervals from one fit, for `StableRidge`."""

from leaveout._core import conformal as _engine
from leaveout._running import engine
from leaveout._types import Floats
from leaveout.conformal._methods._base import Method
from leaveout.conformal._methods._local import Local
from leaveout.conformal._parts._fit import fit_on_all_rows
from leaveout.conformal._parts._problem import Problem, Query
from leaveout.conformal._points import Points, RidgePoints


class Exact(Method):
    name = "exact"
    needs = frozenset({"exact"})
    has_distribution = True
    weightings = ("shift",)

    def __init__(self, problem: Problem) -> None:
        with problem.settings.engine() as run:
            self.fit, _ = fit_on_all_rows(problem, run, weigh_by_noise=True)
        if problem.weights.shift is not None:
            self.shift_weights = problem.weights.shift

    @classmethod
    def for_auto(cls, problem: Problem, n_columns: int | None) -> type[Method]:
        can = Local.needs <= problem.learner.offers
        return Local if can and _engine.prefers_local(len(problem.y), problem.strata) else cls

    def scores_in_order(self, n_jobs: int | None) -> Floats:
        return self.fit.partition.of_scored(self.fit.learner.scores())

    def intervals(self, query: Query) -> Floats:
        with engine(query.n_jobs, query.verbose) as run:
            test = self.fit.batch(query.X, run)
            return self._prepared().predict_interval(
                test.rows,
                query.levels,
                query.side,
                query.strata,
                test.noise_scales,
                query.weights,
                run,
            )

    def points(self, query: Query) -> Points:
        with engine(query.n_jobs, query.verbose) as run:
            test = self.fit.batch(query.X, run)
        rows = {"rows": test.rows, "noise_scales": test.noise_scales}
        return RidgePoints(
            rows, query.strata, self.fit.learner.engine_fit, self.fit.partition.roles()
        )

    def _prepared(self) -> _engine.PreparedRidge:
        ridge, partition = self.fit.learner.engine_fit, self.fit.partition
        return self._keep(
            "ridge",
            ridge,
            lambda: _engine.PreparedRidge(ridge, partition.roles(), self.shift_weights),
        )
