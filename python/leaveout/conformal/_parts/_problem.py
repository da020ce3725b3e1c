"""The checked arguments of a fit and of a prediction."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from leaveout import _core
from leaveout._running import engine
from leaveout._types import Floats, Integers, Table
from leaveout._user_models import FitParams
from leaveout.conformal._scores import Absolute, Score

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

    def request(self) -> dict[str, Any]:
        """The engine's `SplitRequest`."""
        return {"confidence_levels": self.levels, "side": self.side, "strata": self.strata}

    def set_request(self) -> dict[str, Any]:
        """The engine's `SetRequest`."""
        return {
            "confidence_levels": self.levels,
            "test_strata": self.strata,
            "allow_empty": self.allow_empty,
        }

    def part(self, place: slice, rows: Table) -> "Query":
        """For one of the `row_blocks` of X."""
        return replace(self, X=rows, strata=None if self.strata is None else self.strata[place])
