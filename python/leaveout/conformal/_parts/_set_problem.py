"""The checked arguments of a fit for prediction sets."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leaveout._types import Floats, Integers
from leaveout._user_models import labels_for_models
from leaveout.conformal._parts._partition import Partition
from leaveout.conformal._parts._problem import Problem


@dataclass(frozen=True, kw_only=True)
class SetProblem(Problem):
    """`y` holds each row's position among `classes`, as whole numbers.

    The scored rows help to settle those positions, so nothing may be learned from their values.
    """

    classes: NDArray[Any]
    class_conditional: bool = False
    # "auto", or one of the engine's SCORES.
    set_score: str = "auto"
    raps_penalty: float = 0
    raps_free_ranks: int = 0

    @property
    def codes(self) -> Integers:
        return self.y.astype(np.int64, copy=False)

    def as_given(self, y: Floats) -> NDArray[Any]:
        return labels_for_models(self.classes, y.astype(np.int64))

    def draw_by_group(self, draw: Callable[[Problem], Partition]) -> Partition:
        """Draw rows within the groups that labels are ranked in: strata, and classes if asked.

        To draw by class in any other case would set the scored rows apart from a test row. So
        would any draw but that of whole groups, where the user gave those.
        """
        if not self.class_conditional or self.weights.groups is not None:
            return draw(self)
        scored = draw(replace(self, strata=self.pools)).scored
        return Partition(scored, None if self.strata is None else self.strata[scored])

    @property
    def pools(self) -> Integers | None:
        if not self.class_conditional:
            return self.strata
        return self.codes if self.strata is None else self.strata * len(self.classes) + self.codes
