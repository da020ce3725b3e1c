"""The logarithm of label over prediction, which gives intervals that grow with the prediction."""

from leaveout.conformal._scores._base import Score


class Relative(Score):
    name = "relative"
    rule = "relative"
    least_label = 0.0
    assumptions = ("every label is above 0",)

    def why_unbounded(self, row: int | None) -> str:
        rows = "too many of the scored rows" if row is None else f"row {row}"
        return (
            f'the model predicts 0 or less for {rows}, which conformity_score="relative" cannot '
            'scale; fit it with a log link, or use "absolute" with adaptive=True'
        )
