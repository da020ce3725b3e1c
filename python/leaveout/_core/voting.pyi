from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from leaveout._core import Execution
from leaveout._types import Floats, Integers

ABSTAINED: int

class Subsamples:
    def __len__(self) -> int: ...
    def size(self, subsample: int, /) -> int: ...
    def rows(self, subsample: int, /) -> Integers: ...

class Sampler:
    def __init__(self, subsamples: Subsamples, arrays: list[Any], /) -> None: ...
    def take(self, first: int, count: int, /) -> list[list[Any]]: ...

class Nominations:
    def __init__(self, labels: Sequence[int], /) -> None: ...
    @property
    def subsamples(self) -> list[int]: ...

class SizeRule:
    automatic: ClassVar[SizeRule]
    halves: ClassVar[SizeRule]
    ladder: ClassVar[SizeRule]

class RoveOptions:
    split: bool
    discrete: bool
    maximize: bool
    epsilon: float | None
    n_candidates: int
    candidate_sizes: list[int]
    size_rule: SizeRule
    n_features: int | None
    n_votes: int
    vote_size: int | None
    seed: int

class RovePlan:
    def __init__(self, n_rows: int, options: RoveOptions, /) -> None: ...
    @property
    def candidates(self) -> Subsamples: ...
    @property
    def votes(self) -> Subsamples: ...
    @property
    def calibration(self) -> Subsamples: ...

def plan_move(n_rows: int, count: int, size: int | None, seed: int, /) -> Subsamples: ...
def count_move(subsamples: Subsamples, nominations: Nominations, /) -> dict[str, Any]: ...
def count_rove(
    plan: RovePlan,
    nominations: Nominations,
    losses: Callable[[Integers], Floats],
    execution: Execution,
    /,
) -> dict[str, Any]: ...
def rove_least_squares(
    X: Floats, y: Floats, squared: bool, options: RoveOptions, execution: Execution, /
) -> tuple[tuple[Floats, float], dict[str, Any]]: ...
def fit_least_squares(
    X: Floats, y: Floats, subsamples: Subsamples, execution: Execution, /
) -> list[tuple[Floats, float] | None]: ...
def predict(
    coefficients: Floats, intercept: float, X: Floats, execution: Execution, /
) -> Floats: ...
def tail_bound(
    p_best: float, p_bad: float, n_samples: int, size: int, count: int, logarithm: bool, /
) -> float: ...
