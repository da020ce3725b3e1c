"""The contract between `ConformalSelector` and the ways of making p-values."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from leaveout._saving import Saved
from leaveout._types import Floats, Integers
from leaveout.conformal._assumptions import FIXED_SETTINGS
from leaveout.conformal._inspection import Offer
from leaveout.conformal._parts._fit import Fit
from leaveout.conformal._parts._learner import Learner
from leaveout.conformal._parts._problem import Problem, Query


@dataclass(frozen=True, eq=False)
class Outcomes(Saved):
    """What the 0/1 labels were cut from. Only a split has a use for it."""

    values: Floats
    # The user's choice of what a split is fitted on.
    fit_on: str
    # Where each row has its own.
    thresholds: Floats | None = None
    # The wanted class, where the user named it.
    pos_label: Any = None


class PValues(Saved):
    """A fitted way of making p-values. Its problem's labels are 1 if wanted and 0 for a *null*."""

    name: ClassVar[str]
    needs: ClassVar[frozenset[Offer]]
    fit: Fit

    def __init__(self, problem: Problem, outcomes: Outcomes) -> None:
        raise NotImplementedError

    @classmethod
    def wants_threshold_column(cls, learner: Learner, fit_on: str) -> bool:
        """Whether a threshold per row must reach the model as one more column of X."""
        return True

    def compute(self, query: Query) -> Floats:
        raise NotImplementedError

    @property
    def validity(self) -> str:
        """The engine's `PValueKind`."""
        return "valid"

    @property
    def assumptions(self) -> tuple[str, ...]:
        return (FIXED_SETTINGS, *self.fit.partition.assumptions)

    def for_batch(self, n_test: int, n_jobs: int | None = None, verbose: bool = False) -> "PValues":
        """What computes the p-values of so many test rows."""
        return self

    @property
    def n_scored(self) -> int:
        """The training rows that a test row is compared with."""
        return self.fit.partition.n_scored

    def _scored_nulls(self, labels: Floats) -> Integers:
        return np.flatnonzero(self.fit.partition.scored & (labels == 0))
