"""Checks of scalar options. Each error names the argument, its value and what is allowed."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from leaveout._types import RandomState

MOST_COUNT = 2**53
# Values of these types hold nothing else, and never change.
PLAIN_TYPES = frozenset({type(None), bool, int, float, str})


def is_auto(value: object) -> bool:
    return isinstance(value, str) and value == "auto"


def is_sequence(value: object) -> bool:
    return (
        type(value) not in PLAIN_TYPES and np.iterable(value) and not isinstance(value, str | bytes)
    )


def _shown(value: object) -> str:
    """Data in an option's place would bury the rest of the message."""
    text = " ".join(repr(value).split()) if is_sequence(value) else repr(value)
    return text if len(text) <= 80 else text[:79] + "…"


def _as_real(value: Any) -> float:
    """The value as a float, or NaN if it is no number."""
    if type(value) is float:
        return value
    if isinstance(value, bool) or not isinstance(value, Real):
        return math.nan
    try:
        return float(value)
    except OverflowError:
        return math.nan


def check_real(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """A finite number with low <= value <= high."""
    number = _as_real(value)
    if not (math.isfinite(number) and low <= number <= high):
        raise ValueError(f"{name}={_shown(value)} must be a finite number from {low:g} to {high:g}")
    return number


def check_positive(name: str, value: Any) -> float:
    number = _as_real(value)
    if not 0 < number < math.inf:
        raise ValueError(f"{name}={_shown(value)} must be a finite number above 0")
    return number


def check_fraction(name: str, value: Any) -> float:
    number = _as_real(value)
    if not 0 < number < 1:
        hint = f"; for {number:g}% pass {number / 100:g}" if 1 < number < 100 else ""
        raise ValueError(f"{name}={_shown(value)} must be a number strictly between 0 and 1{hint}")
    # float32(0.9) widens to 0.89999998, which would lower a rank; its digits say what was meant.
    return float(str(value)) if isinstance(value, np.floating) else number


def check_fractions(name: str, value: Any) -> list[float]:
    """One fraction, or a list of them."""
    fractions = [check_fraction(name, each) for each in (value if is_sequence(value) else [value])]
    if not fractions:
        raise ValueError(f"{name}=[] is empty; give at least one level")
    return fractions


def check_count(name: str, value: Any, low: int = 1, high: int = MOST_COUNT) -> int:
    if type(value) is int and low <= value <= high:
        return value
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise ValueError(f"{name}={_shown(value)} must be a whole number from {low:,} to {high:,}")
    return int(value)


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name}={_shown(value)} must be one of {', '.join(map(repr, choices))}")
    return value


def check_flag(name: str, value: Any) -> bool:
    if not isinstance(value, (bool, np.bool_)):
        raise ValueError(f"{name}={_shown(value)} must be True or False")
    return bool(value)


def draw_seed(random_state: RandomState) -> int:
    """The engine's 64-bit seed for a `random_state`."""
    if type(random_state) is int:
        return check_count("random_state", random_state, 0, 2**64 - 1)
    if random_state is None:
        random_state = np.random.default_rng()
    if isinstance(random_state, np.random.Generator | np.random.RandomState):
        return int.from_bytes(random_state.bytes(8), "little")
    if isinstance(random_state, bool) or not isinstance(random_state, Integral):
        raise ValueError(
            f"random_state={random_state!r} must be a whole number, None, or a NumPy RandomState "
            "or Generator"
        )
    return check_count("random_state", random_state, 0, 2**64 - 1)
