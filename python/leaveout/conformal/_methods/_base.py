"""The contract between `ConformalRegressor` and the methods that it chooses from."""

from typing import Any, ClassVar

from leaveout._core import conformal as _engine
from leaveout._guarantee import Guarantee, guarantee_from
from leaveout._keeping import Keeper
from leaveout._running import engine
from leaveout._saving import Saved
from leaveout._types import Floats
from leaveout.conformal._assumptions import FIXED_SETTINGS, ROW_BY_ROW_PREPROCESSOR
from leaveout.conformal._inspection import Offer
from leaveout.conformal._parts._fit import Fit
from leaveout.conformal._parts._problem import Problem, Query
from leaveout.conformal._points import Points
from leaveout.conformal._scores import Absolute, Score


class Method(Saved, Keeper):
    """A fitted way of making intervals."""

    name: ClassVar[str]
    needs: ClassVar[frozenset[Offer]]
    # Whether the model is fitted on all rows alike, which leaves no place for `fit_params`.
    fits_once_for_all: ClassVar[bool] = True
    # Whether it has `points`.
    has_distribution: ClassVar[bool] = False
    # Which of "shift" and "groups" its proof allows.
    weightings: ClassVar[tuple[str, ...]] = ()
    # Such folds put even exchangeable rows' scores in an order.
    folds_read_the_data = False
    # Whether the check of the rows' order should read the labels too.
    scores_hide_order: ClassVar[bool] = False
    fit: Fit
    # Of all training rows, for a method that is fitted on all. Only a fit that had them keeps any.
    shift_weights: Floats | None = None

    def __init__(self, problem: Problem) -> None:
        raise NotImplementedError

    @classmethod
    def takes(cls, score: Score) -> bool:
        """Whether the method's proof covers this score."""
        return score.name == Absolute.name

    @classmethod
    def for_auto(cls, problem: Problem, n_columns: int | None) -> "type[Method]":
        """What "auto" takes for these rows, where this is the first method that it could take."""
        return cls

    @property
    def calibration(self) -> _engine.Calibration:
        partition, weights = self.fit.partition, self.shift_weights
        scored = None if weights is None else weights[partition.scored]
        return partition.calibrate(self.scores_in_order(1), scored)

    def scores_in_order(self, n_jobs: int | None) -> Floats:
        """Those of the scored rows of `fit`, with their signs if they have any."""
        raise NotImplementedError

    def intervals(self, query: Query) -> Floats:
        """One row per test row: the lower end at each level, and then the upper ends."""
        raise NotImplementedError

    @property
    def least_label(self) -> float:
        """The lower end of an interval that says nothing."""
        return Absolute.least_label

    def points(self, query: Query) -> Points:
        """What the distributions of these rows are made from."""
        raise NotImplementedError

    def predict(self, query: Query) -> Floats:
        with engine(query.n_jobs, query.verbose) as run:
            return self.fit.learner.predict(self.fit.rows(query.X), run)

    def assumptions(self, problem: Problem) -> tuple[str, ...]:
        """Beyond exchangeable rows."""
        return (FIXED_SETTINGS,)

    def gap(self) -> str | None:
        """What keeps the coverage from being proven, as the start of a sentence."""
        return None

    def proven(self, problem: Problem) -> Guarantee:
        return guarantee_from(_engine.coverage_guarantee(problem.strata is not None))

    def guarantee(self, problem: Problem) -> Guarantee:
        proven = problem.weights.restate(self.proven(problem))
        preprocessed = () if problem.preprocessor is None else (ROW_BY_ROW_PREPROCESSOR,)
        assumptions = (
            *proven.assumptions,
            *self.assumptions(problem),
            *self.fit.partition.assumptions_with(problem.weights.groups),
            *preprocessed,
            *problem.score.assumptions,
        )
        if (gap := self.gap()) is None:
            return Guarantee(proven.kind, proven.statement, assumptions)
        return Guarantee("heuristic", f"{gap}, {proven.statement}", assumptions)

    def why_infinite(self, level: float, stratum: int, side: str) -> dict[str, Any]:
        """The engine's `WhyInfinite`, for the threshold that intervals at this level rest on."""
        return self.calibration.why_infinite(level, stratum, 1.0)

    def how_to_score_more(self) -> str:
        """A sentence for a fit that learned from some rows, and so has too few scores."""
        return "A StableRidge with every parameter given scores all of its rows"

    def why_unbounded(self, row: int, by_scores: bool = False) -> str:
        """The reason and the remedy, for an infinite interval that has enough scores.

        `by_scores` says that too many of them are infinite.
        """
        return (
            f"row {row} can pull the fit too far for any bound; check its values, add rows or "
            "raise the model's penalty"
        )


def over_scales(values: Floats, noise_scales: Floats | None) -> Floats:
    return values if noise_scales is None else values / noise_scales
