"""The contract of a score."""

import math
from typing import Any, ClassVar

from leaveout._saving import Saved
from leaveout._types import Floats
from leaveout.conformal._inspection import Offer
from leaveout.conformal._parts._outputs import Outputs


class Score(Saved):
    """Says how the engine is to compare a label with a model's outputs.

    The engine's `rule` does the arithmetic, for intervals, one-sided bounds, distributions and CV+.
    """

    name: ClassVar[str]
    rule: ClassVar[str]
    needs: ClassVar[frozenset[Offer]] = frozenset({"predictions"})
    # The lower end of an interval that says nothing.
    least_label: ClassVar[float] = -math.inf
    assumptions: ClassVar[tuple[str, ...]] = ()

    def describe(self, outputs: Outputs, noise: dict[str, Floats]) -> dict[str, Any]:
        """The engine's `ModelOutputs`. `noise` holds those of its members that were learned."""
        return {
            "predictions": outputs.values,
            "upper_predictions": outputs.upper,
            "epsilon": outputs.epsilon,
            **noise,
        }

    def why_unbounded(self, row: int | None) -> str:
        """The reason and the remedy, for one test row or, if None, for infinite scores."""
        rows = "the scored rows" if row is None else f"row {row}"
        return f"the interval overflows; check the labels and the predictions of {rows}"
