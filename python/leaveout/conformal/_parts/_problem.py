"""The checked arguments of a fit and of a prediction."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from leaveout import _core
from leaveout._running import engine
from leaveout._types import Booleans, Floats, Integers, Table
from leaveout._user_models import FitParams
from leaveout.conformal._scores import Absolute, Score
from leaveout.conformal._weights import Weights

if TYPE_CHECKING:
    from leaveout.conformal._parts._learner import Learner


@dataclass(frozen=True)
class Settings:
    seed: int
    n_jobs: int | None
    verbose: bool

    def engine(self) -> AbstractContextManager[_core.Execution]:
        return engine(self.n_jobs, self.verbose)


@dataclass(frozen=True)
class Problem:
    """Strata are numbered from 0."""

    learner: "Learner"
    X: Table
    y: Floats
    settings: Settings
    strata: Integers | None = None
    score: Score = field(default_factory=Absolute)
    preprocessor: Any = None
    adaptive: bool = False
    calibration_size: float = 0.5
    n_splits: int = 1
    # As the user gave it.
    cv: Any = None
    fit_params: FitParams = field(default_factory=FitParams)
    weights: Weights = field(default_factory=Weights)

    @property
    def pools(self) -> Integers | None:
        """Rows with one number here are ranked among each other."""
        return self.strata

    def scored_weights(self, scored: Booleans) -> Floats | None:
        return self.weights.of_scored(scored, self.pools)

    def as_given(self, y: Floats) -> NDArray[Any]:
        """Some of `y`, in the form that a user's preprocessor expects."""
        return y


@dataclass(frozen=True)
class Query:
    """A stratum that the fit never saw has a negative number."""

    X: Table
    n_jobs: int | None
    verbose: bool
    levels: list[float] = field(default_factory=list)
    strata: Integers | None = None
    # Of selection, where each row has its own.
    thresholds: Floats | None = None
    side: str = "both"
    allow_empty: bool = False
    weights: Floats | None = None

    def request(self) -> dict[str, Any]:
        """The engine's `SplitRequest`."""
        return {
            "confidence_levels": self.levels,
            "side": self.side,
            "strata": self.strata,
            "weights": self.weights,
        }

    def set_request(self) -> dict[str, Any]:
        """The engine's `SetRequest`."""
        return {
            "confidence_levels": self.levels,
            "test_strata": self.strata,
            "allow_empty": self.allow_empty,
            "test_weights": self.weights,
        }

    def part(self, place: slice, rows: Table) -> "Query":
        """For one of the `row_blocks` of X."""
        strata, weights = (None if a is None else a[place] for a in (self.strata, self.weights))
        return replace(self, X=rows, strata=strata, weights=weights)  # type: ignore[arg-type]
