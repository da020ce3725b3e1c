"""A model's answers for some rows."""

from dataclasses import dataclass

from leaveout._types import Floats


@dataclass(frozen=True)
class Outputs:
    """`epsilon` is the rounding error of the type that the model gave them in."""

    values: Floats
    epsilon: float
    # Of a model of two quantiles, whose first is in `values`.
    upper: Floats | None = None

    @property
    def predictions(self) -> Floats:
        return self.values if self.upper is None else self.values / 2 + self.upper / 2
