"""The contract of a score."""

from typing import ClassVar

from leaveout._saving import Saved
from leaveout._types import Floats
from leaveout.conformal._inspection import Offer


class Score(Saved):
    """Turns predictions and labels into scores, and a threshold on their size back into labels.

    Methods divide scores by the noise scale and multiply thresholds by it, so a score need not.
    """

    name: ClassVar[str]
    needs: ClassVar[frozenset[Offer]] = frozenset({"predictions"})

    def scores(self, predictions: Floats, y: Floats) -> Floats:
        """One for each row: positive where the label is too high, negative where too low."""
        raise NotImplementedError

    def intervals(self, predictions: Floats, thresholds: Floats) -> Floats:
        """The labels whose score is at most the threshold in size.

        `thresholds` is rows by levels, and may be infinite. A row of the result holds the lower end
        at each level, and then the upper ends.
        """
        raise NotImplementedError
