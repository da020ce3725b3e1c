"""Users' `groups` and `shift_weights`: reading them, and what they do to a guarantee."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from leaveout._core import conformal as _engine
from leaveout._data._arrays import as_vector
from leaveout._data._labels import encode_labels
from leaveout._data._rows import require_same_rows
from leaveout._guarantee import Guarantee, guarantee_from
from leaveout._types import Booleans, Floats, Integers

if TYPE_CHECKING:
    from leaveout.conformal._parts._problem import Query

Recipe = TypeVar("Recipe", bound=type[Any])


@dataclass(frozen=True)
class Weights:
    """Of the training rows. At most one of the two is given, and groups are numbered from 0."""

    groups: Integers | None = None
    shift: Floats | None = None

    @classmethod
    def read(cls, groups: ArrayLike | None, shift: ArrayLike | None, rows: int) -> "Weights":
        if groups is not None and shift is not None:
            raise ValueError(
                "groups and shift_weights were both given, but no proof covers the two together; "
                "leave one out"
            )
        if groups is not None:
            codes = encode_labels("groups", groups)[1]
            require_same_rows("groups", len(codes), "X", rows)
            return cls(groups=codes)
        if shift is None:
            return cls()
        values = _read_shift(shift, rows)
        if not values.any():
            raise ValueError("shift_weights are all 0; give some training rows a weight above 0")
        return cls(shift=values.copy())

    @property
    def kind(self) -> str:
        """The engine's `Weighting`."""
        return "groups" if self.groups is not None else "none" if self.shift is None else "shift"

    def of_scored(self, scored: Booleans, pools: Integers | None) -> Floats | None:
        """`pools` numbers all rows by whom they are ranked among."""
        if self.groups is not None:
            return _engine.group_weights(
                self.groups[scored], None if pools is None else pools[scored]
            )
        return None if self.shift is None else self.shift[scored]

    def proven_among(self, methods: Sequence[Recipe], name: Any) -> list[Recipe]:
        """The methods whose proofs allow these weights. The one that the user named must."""
        if self.kind == "none":
            return list(methods)
        proven = [m for m in methods if self.kind in m.weightings]
        lost = {method.name for method in methods} - {method.name for method in proven}
        if isinstance(name, str) and name != "auto" and name in lost:
            given = "groups" if self.kind == "groups" else "shift_weights"
            raise ValueError(f'method={name!r} has no proof with {given}; use "auto" or "split"')
        return proven

    def restate(self, proven: Guarantee) -> Guarantee:
        """`proven` is the engine's guarantee for exchangeable rows."""
        if self.kind == "none":
            return proven
        return guarantee_from(_engine.weighted_guarantee(asdict(proven), self.kind))


def weights_of_test_rows(
    weighting: str, shift: ArrayLike | None, rows: int, call: str
) -> Floats | None:
    """`weighting` is the `kind` of the fit's weights."""
    if (weighting == "shift") != (shift is not None):
        given, missing = ("fit", call) if shift is None else (call, "fit")
        raise ValueError(
            f"shift_weights was passed to {given} but not to {missing}; pass it to both"
        )
    if shift is not None:
        return _read_shift(shift, rows)
    return np.ones(rows) if weighting == "groups" else None


def why_outweighed(
    weighting: str, query: "Query", row: int, needed: int, total: float, place: str
) -> str | None:
    """The reason and the remedy, if scored rows of this `total` weight are too few for the row."""
    if query.weights is None:
        return None
    level, weight = max(query.levels), query.weights[row]
    if total > 0 and total >= needed * weight * (1 - 1e-9):
        return None
    if weighting == "groups":
        return (
            f"confidence_level={level} needs {needed} scored groups, and {place} has "
            f"{round(total)}; add groups or lower the level"
        )
    return (
        f"row {row} has the shift weight {weight:.3g}, and the scored rows of {place} have "
        f"{total:.3g} in all, where confidence_level={level} needs about {needed} times the row's; "
        "add training rows like it, or lower the level"
    )


def _read_shift(shift: ArrayLike, rows: int) -> Floats:
    values = as_vector("shift_weights", shift)
    require_same_rows("shift_weights", len(values), "X", rows)
    _engine.require_weights("shift_weights", values)
    return values
