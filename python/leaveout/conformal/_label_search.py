"""The hull of the labels that full conformal prediction keeps, found by trying labels."""

import functools
import math
from collections.abc import Callable

import numpy as np

GRID = np.linspace(-2, 2, 9)
DOUBLINGS = 20
BISECTIONS = 10


def search_labels(
    kept_at: Callable[[float], list[bool]], center: float, radii: list[float]
) -> list[float]:
    """The lower end at each level, and then the upper ends.

    `kept_at(label)` says whether each level keeps the label. `radii` are guesses, above 0, of the
    half widths. Kept labels that lie apart from the rest, between two trials, are missed.
    """

    def keeps(level: int, label: float) -> bool:
        return kept_at(label)[level]

    ends = [_hull(functools.partial(keeps, k), center, r) for k, r in enumerate(radii)]
    return [lower for lower, _ in ends] + [upper for _, upper in ends]


def _hull(keeps: Callable[[float], bool], center: float, radius: float) -> tuple[float, float]:
    if math.isinf(radius):
        return -math.inf, math.inf
    kept = [step for step in GRID.tolist() if keeps(center + radius * step)]
    if not kept:
        return center, center
    spacing = radius * float(GRID[1] - GRID[0])
    lower, upper = center + radius * kept[0], center + radius * kept[-1]
    return _edge(keeps, lower, -spacing), _edge(keeps, upper, spacing)


def _edge(keeps: Callable[[float], bool], inside: float, step: float) -> float:
    """A rejected label just beyond the kept ones, from `inside` in the direction of `step`."""
    for _ in range(DOUBLINGS):
        if not math.isfinite(inside + step) or not keeps(inside + step):
            break
        inside, step = inside + step, 2 * step
    else:
        return math.copysign(math.inf, step)
    outside = inside + step
    for _ in range(BISECTIONS if math.isfinite(outside) else 0):
        middle = inside / 2 + outside / 2
        inside, outside = (middle, outside) if keeps(middle) else (inside, middle)
    return outside
