"""The default model for many rows, which learns from most of them and calibrates on the rest."""

from leaveout._core import conformal as _engine
from leaveout._running import engine
from leaveout._types import Floats
from leaveout.conformal._methods._base import Method
from leaveout.conformal._parts._fit import fit_locally
from leaveout.conformal._parts._problem import Problem, Query
from leaveout.conformal._points import LocalPoints, Points


class Local(Method):
    name = "local"
    needs = frozenset({"neighbors"})
    has_distribution = True
    weightings = ("shift", "groups")
    # Scored rows lie far apart in the file, and each is predicted from the rows around it.
    scores_hide_order = True

    def __init__(self, problem: Problem) -> None:
        with problem.settings.engine() as run:
            self.fit, rows = fit_locally(problem, run)
            partition = self.fit.partition
            scores = self.fit.learner.engine_fit.scores(rows, problem.y[partition.scored], run)
        self.scores = partition.calibrate(scores, problem.scored_weights(partition.scored))

    @property
    def calibration(self) -> _engine.Calibration:
        return self.scores

    def scores_in_order(self, n_jobs: int | None) -> Floats:
        return self.scores.scores()

    def intervals(self, query: Query) -> Floats:
        rows = self.fit.rows(query.X)
        request = {
            "confidence_levels": query.levels,
            "test_strata": query.strata,
            "side": query.side,
            "test_weights": query.weights,
        }
        with engine(query.n_jobs, query.verbose) as run:
            return self.fit.learner.engine_fit.predict_interval(rows, self.scores, request, run)

    def points(self, query: Query) -> Points:
        rows = {"rows": self.fit.rows(query.X)}
        return LocalPoints(rows, query.strata, self.fit.learner.engine_fit, self.scores)

    def how_to_score_more(self) -> str:
        return 'method="local" scores only the rows that it holds out, and "exact" scores most'

    def why_unbounded(self, row: int, by_scores: bool = False) -> str:
        return f"row {row} lies too far from the training rows to predict; check its values"
