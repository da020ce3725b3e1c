"""The contract between `ConformalSelector` and the ways of making p-values."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from leaveout._saving import Saved
from leaveout._types import Floats, Integers
from leaveout.conformal._assumptions import FIXED_SETTINGS
from leaveout.conformal._inspection import Offer
from leaveout.conformal._parts._fit import Fit
from leaveout.conformal._parts._problem import Problem, Query


@dataclass(frozen=True, eq=False)
class Outcomes(Saved):
    """What the 0/1 labels were cut from, and the user's choice of which a split is fitted on."""

    values: Floats
    fit_on: str


class PValues(Saved):
    """A fitted way of making p-values. Its problem's labels are 1 if wanted and 0 for a *null*."""

    name: str
    needs: ClassVar[frozenset[Offer]]
    fit: Fit

    def __init__(self, problem: Problem, outcomes: Outcomes) -> None:
        raise NotImplementedError

    def compute(self, query: Query) -> Floats:
        raise NotImplementedError

    @property
    def validity(self) -> str:
        """The engine's `PValueKind`."""
        return "valid"

    @property
    def assumptions(self) -> tuple[str, ...]:
        return (FIXED_SETTINGS,)

    def n_scored(self, n_test: int) -> int:
        """The training rows that each of so many test rows is compared with."""
        return self.fit.partition.n_scored

    def _scored_nulls(self, labels: Floats) -> Integers:
        return np.flatnonzero(self.fit.partition.scored & (labels == 0))
