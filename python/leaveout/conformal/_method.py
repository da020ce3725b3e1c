"""The contract between `ConformalRegressor` and the methods that it chooses from."""

from dataclasses import dataclass, replace
from typing import Any

from leaveout._core import conformal as _engine
from leaveout._guarantee import Guarantee
from leaveout._saving import Saved
from leaveout._types import Floats, Integers, Table

SEED_AVERAGE = "the probability is also an average over random_state"


@dataclass(frozen=True)
class Problem:
    """Checked arguments of a fit. Strata are numbered from 0, and empty if there are none."""

    estimator: Any
    X: Table
    y: Floats
    strata: Integers
    preprocessor: Any
    adaptive: bool
    calibration_size: float
    seed: int
    n_jobs: int | None
    verbose: bool
    n_splits: int = 1


@dataclass(frozen=True)
class Query:
    """Checked arguments of a prediction. An unseen stratum is −1."""

    X: Table
    levels: list[float]
    strata: Integers
    n_jobs: int | None
    verbose: bool


class Method(Saved):
    """A fitted way of making intervals. Its constructor takes a `Problem`."""

    estimator: Any
    guarantee: Guarantee
    # Each training row's stratum, or −1 if it gives no score.
    scored_strata: Integers

    def predict(self, query: Query) -> Floats:
        raise NotImplementedError

    def intervals(self, query: Query) -> Floats:
        """One row per test row: the lower end at each level, and then the upper ends."""
        raise NotImplementedError

    def why_unbounded(self, row: int) -> str:
        """The reason and the remedy, for an infinite interval that has enough scores."""
        return (
            f"row {row} can pull the fit too far for any bound; check its values, add rows or "
            "raise the model's penalty"
        )

    def scores_needed(self, level: float) -> int:
        """How many scored rows a stratum needs for a finite interval."""
        return _engine.scores_needed(level)


def coverage_guarantee(problem: Problem, *assumptions: str) -> Guarantee:
    """The finite-sample guarantee, with what this fit assumes beyond exchangeability."""
    guarantee = _engine.coverage_guarantee(len(problem.strata) > 0)
    if problem.preprocessor is not None:
        assumptions += ("the fitted preprocessor transforms each row on its own",)
    return replace(guarantee, assumptions=guarantee.assumptions + assumptions)
