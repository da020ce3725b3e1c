"""The contract between `ConformalClassifier` and the methods that it chooses from."""

from dataclasses import replace
from typing import Any, ClassVar

from leaveout._core import sets as _engine
from leaveout._guarantee import Guarantee, guarantee_from
from leaveout._saving import Saved
from leaveout._types import Booleans, Floats
from leaveout.conformal._assumptions import FIXED_SETTINGS, ROW_BY_ROW_PREPROCESSOR
from leaveout.conformal._inspection import Offer
from leaveout.conformal._parts._fit import Fit, assumptions_of
from leaveout.conformal._parts._problem import Query
from leaveout.conformal._parts._set_problem import SetProblem


class SetMethod(Saved):
    """A fitted way of making prediction sets. A query has at least one row."""

    name: str
    needs: ClassVar[frozenset[Offer]]
    # Whether the model is fitted on all rows alike, which leaves no place for `fit_params`.
    fits_once_for_all: ClassVar[bool] = True
    # Which of "shift" and "groups" its proof allows.
    weightings: ClassVar[tuple[str, ...]] = ()
    # Such folds put even exchangeable rows' scores in an order.
    folds_read_the_data = False
    scores_hide_order = False
    fit: Fit

    def __init__(self, problem: SetProblem) -> None:
        raise NotImplementedError

    @classmethod
    def takes(cls, score: str) -> bool:
        """Whether it works with this `conformity_score`."""
        return score == "auto"

    def sets(self, query: Query) -> Booleans:
        """Rows by classes by levels."""
        raise NotImplementedError

    def p_values(self, query: Query) -> Floats:
        """Rows by classes."""
        raise NotImplementedError

    def probabilities(self, query: Query) -> Floats:
        """Rows by classes. The first of a row's largest is the class that fills an empty set."""
        raise NotImplementedError

    def scores_in_order(self, n_jobs: int | None) -> Floats:
        """Those of the scored rows of `fit`."""
        raise NotImplementedError

    def counts(self, level: float, stratum: int, weight: float = 1) -> dict[str, Any]:
        """The engine's `SetCounts`."""
        raise NotImplementedError

    def how_to_score_more(self) -> str:
        """A sentence for a fit that has too few scores, or nothing."""
        return ""

    def assumptions(self, problem: SetProblem) -> tuple[str, ...]:
        """Beyond exchangeable rows."""
        return (FIXED_SETTINGS,)

    def proven(self, problem: SetProblem) -> Guarantee:
        per_stratum = problem.strata is not None
        return guarantee_from(_engine.set_guarantee(per_stratum, problem.class_conditional))

    def guarantee(self, problem: SetProblem) -> Guarantee:
        proven = problem.weights.restate(self.proven(problem))
        assumptions = (
            *proven.assumptions,
            *self.assumptions(problem),
            *self.fit.partition.assumptions_with(problem.weights.groups),
            *(() if problem.preprocessor is None else (ROW_BY_ROW_PREPROCESSOR,)),
            *assumptions_of(problem),
        )
        return replace(proven, assumptions=tuple(dict.fromkeys(assumptions)))
