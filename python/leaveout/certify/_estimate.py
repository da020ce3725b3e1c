"""A number that remembers that it was estimated from data."""

from collections.abc import Callable
from typing import Any

from leaveout._core import Execution
from leaveout._saving import hold_in_engine


def _keeping_mark(operation: Callable[..., Any]) -> Any:
    def marked(*operands: Any) -> Any:
        result = operation(*operands)
        return Estimate(result) if type(result) is float else result

    return marked


class Estimate(float):
    """A float that makes a dependence model heuristic.

    Python's arithmetic keeps the mark. Functions of `math` and NumPy, and whole numbers, lose it.
    """

    __slots__ = ()

    __add__, __radd__ = _keeping_mark(float.__add__), _keeping_mark(float.__radd__)
    __sub__, __rsub__ = _keeping_mark(float.__sub__), _keeping_mark(float.__rsub__)
    __mul__, __rmul__ = _keeping_mark(float.__mul__), _keeping_mark(float.__rmul__)
    __pow__, __rpow__ = _keeping_mark(float.__pow__), _keeping_mark(float.__rpow__)
    __truediv__ = _keeping_mark(float.__truediv__)
    __rtruediv__ = _keeping_mark(float.__rtruediv__)
    __floordiv__ = _keeping_mark(float.__floordiv__)
    __rfloordiv__ = _keeping_mark(float.__rfloordiv__)
    __neg__, __pos__ = _keeping_mark(float.__neg__), _keeping_mark(float.__pos__)
    __abs__, __round__ = _keeping_mark(float.__abs__), _keeping_mark(float.__round__)

    def saved(self) -> dict[str, float]:
        return {"value": float(self)}

    @classmethod
    def restore(cls, state: dict[str, float], run: Execution) -> "Estimate":
        return cls(state["value"])


# `Saved` fills an empty object, which a float never is. So it is saved as the engine's objects are.
hold_in_engine(Estimate)
