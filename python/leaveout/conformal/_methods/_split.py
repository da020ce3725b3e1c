"""Split conformal intervals, for any regressor and any score."""

from dataclasses import replace
from typing import Any, ClassVar

from leaveout._core import conformal as _engine
from leaveout._running import engine
from leaveout._saving import hold_in_engine
from leaveout._types import Floats, Table
from leaveout._user_models import warn_if_memorised
from leaveout.conformal._methods._base import Method
from leaveout.conformal._parts._error_noise import ErrorNoise
from leaveout.conformal._parts._fit import fit_with_errors, split_assumptions, split_rows
from leaveout.conformal._parts._outputs import Outputs
from leaveout.conformal._parts._partition import Partition
from leaveout.conformal._parts._problem import Problem, Query
from leaveout.conformal._points import Points, SplitPoints
from leaveout.conformal._scores import Score

hold_in_engine(_engine.SplitCalibration)


class Split(Method):
    """`level` is the confidence level that even a small sample should give finite intervals at.

    Unless the user gets to see the model, as `is_shown` says, it keeps only what predictions need.
    """

    name = "split"
    needs = frozenset({"predictions"})
    fits_once_for_all = False
    has_distribution = True
    weightings: ClassVar[tuple[str, ...]] = ("shift", "groups")
    error_noise: ErrorNoise | None

    def __init__(
        self,
        problem: Problem,
        level: float = 0.9,
        is_shown: bool = True,
        partition: Partition | None = None,
    ) -> None:
        partition = partition or split_rows(problem, _engine.scores_needed(level))
        y, self.score = problem.y[partition.scored], problem.score
        with problem.settings.engine() as run:
            self.fit, table, self.error_noise = fit_with_errors(problem, partition, run)
        if not is_shown:
            self.fit = replace(self.fit, learner=self.fit.learner.predictor())
        outputs = self.fit.learner.ask(table)
        if "refits" not in problem.learner.offers:
            warn_if_memorised("the fitted model", outputs.predictions, y)
        described = self.score.describe(outputs, {})
        if self.error_noise is not None and len(y) > 0:
            noise = self.error_noise.predict(described, partition.scored_rows(problem.X))
            described = self.score.describe(outputs, noise)
        weights = problem.scored_weights(partition.scored)
        self.scores = _engine.SplitCalibration(
            self.score.rule, described, y, partition.strata, weights
        )

    @classmethod
    def takes(cls, score: Score) -> bool:
        return True

    @property
    def least_label(self) -> float:
        return self.score.least_label

    def scores_in_order(self, n_jobs: int | None) -> Floats:
        return self.scores.signed_scores()

    def ask(self, X: Table) -> Outputs:
        return self.fit.learner.ask(self.fit.for_learner(self.fit.inputs.transform(X)))

    def answer(self, query: Query) -> tuple[Outputs, dict[str, Any]]:
        """The model's outputs, and the engine's description of them with their noise scales."""
        table = self.fit.inputs.transform(query.X)
        outputs, noise = self.fit.learner.ask(self.fit.for_learner(table)), {}
        if self.error_noise is not None:
            noise = self.error_noise.predict(self.score.describe(outputs, {}), query.X)
        elif (of_rows := self.fit.inputs.noise) is not None:  # A split of the first saved format.
            with engine(query.n_jobs) as run:
                noise = {"noise_scales": of_rows.predict(table, run)}
        return outputs, self.score.describe(outputs, noise)

    def predict(self, query: Query) -> Floats:
        return self.ask(query.X).predictions

    def intervals(self, query: Query) -> Floats:
        return self.scores.predict_interval(self.answer(query)[1], query.request())

    def points(self, query: Query) -> Points:
        return SplitPoints(self.answer(query)[1], query.strata, self.scores)

    def why_infinite(self, level: float, stratum: int, side: str) -> dict[str, Any]:
        return _engine.why_infinite([self.scores], level, stratum, side)

    def why_unbounded(self, row: int, by_scores: bool = False) -> str:
        return self.score.why_unbounded(None if by_scores else row)

    def assumptions(self, problem: Problem) -> tuple[str, ...]:
        return (*split_assumptions(problem.learner), *problem.fit_params.assumptions)
