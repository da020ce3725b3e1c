"""What a result is worth, and the warning for when it is worth less than it looks."""

import sys
import warnings
from dataclasses import dataclass
from pathlib import Path
from types import FrameType
from typing import Any, Literal

from leaveout._saving import Saved


@dataclass(frozen=True)
class Guarantee(Saved):
    """What is known about a result, and under which assumptions.

    Attributes
    ----------
    kind : {"finite_sample", "asymptotic", "heuristic"}
        Proven at this sample size, true in the limit of many rows, or not proven. A result takes
        the kind of its weakest link.
    statement : str
        The claim, in one line.
    assumptions : tuple of str
        What the claim rests on. The library cannot check these.

    Examples
    --------
    >>> from leaveout import ConformalRegressor, StableRidge
    >>> X, y = [[0]] * 9, [3, 1, 4, 1, 5, 9, 2, 6, 5]
    >>> ConformalRegressor(StableRidge(1.0)).fit(X, y).guarantee_.kind
    'finite_sample'
    """

    kind: Literal["finite_sample", "asymptotic", "heuristic"]
    statement: str
    assumptions: tuple[str, ...] = ()

    def __str__(self) -> str:
        lines = [f"{self.kind}: {self.statement}"]
        return "\n".join(lines + [f"  assumes: {line}" for line in self.assumptions])


def guarantee_from(fields: dict[str, Any]) -> Guarantee:
    """The `Guarantee` that the engine's record of one describes."""
    return Guarantee(fields["kind"], fields["statement"], tuple(fields["assumptions"]))


class LeaveoutWarning(UserWarning):
    """A result is less useful than it may look. The message says why, and what to do."""


def warn(message: str) -> None:
    """Issue a `LeaveoutWarning` that points at the first caller outside the package."""
    package = Path(__file__).parent
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and Path(frame.f_code.co_filename).is_relative_to(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, LeaveoutWarning, stacklevel=level)
