"""The kinds of measurement. A family's module lists its own as `CASES`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from numpy.typing import NDArray


@dataclass
class Job:
    """Prepared work. `ours` takes `n_jobs`; the fastest of `peers` is the one compared with."""

    inputs: Sequence[NDArray[Any]]
    ours: Callable[[int], object]
    peers: Mapping[str, Callable[[], object]] = field(default_factory=dict)
    # Describes what a side returned, such as the width of its intervals.
    describe: Callable[[Any], str] | None = None
    # Additions and multiplications that our method cannot avoid, where they have been counted.
    operations: float = 0


@dataclass
class Race:
    """Our time over the fastest peer's must be at most `target`. `prepare` gets the data folder.

    The better of one and two threads counts. With `target_on_one`, `target` is for two.
    """

    name: str
    target: float
    prepare: Callable[[Path | None], Job]
    target_on_one: float | None = None


@dataclass
class Overhead:
    """Time outside the user's functions, over the time inside them, must be at most `target`.

    `prepare` returns a call that does the job once and gives that share.
    """

    name: str
    target: float
    prepare: Callable[[], Callable[[], float]]


@dataclass
class Footprint:
    """Peak memory beyond the inputs, over the size of the inputs, must be at most `target`."""

    name: str
    target: float
    prepare: Callable[[], Job]


@dataclass
class Scaling:
    """Growth of time and memory from `rows` to ten times as many. `prepare` gets the row count."""

    name: str
    prepare: Callable[[int], Job]
    rows: int = 100_000
