from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leaveout._core import Execution
from leaveout._types import Floats, Integers

class Dependence:
    def beta(self, lag: int, run: Execution, /) -> float: ...

class Independent(Dependence): ...

class GeometricMixing(Dependence):
    def __init__(self, rate: float, scale: float, /) -> None: ...

class BetaMixing(Dependence):
    def __init__(self, beta: Callable[[int], float], /) -> None: ...

class ReversibleChain(Dependence):
    def __init__(self, relaxation_time: float, n_states: int | None, /) -> None: ...

class MarkovChain(Dependence):
    def transitions(self) -> tuple[Floats, Integers, Integers]: ...
    def stationary(self) -> Floats: ...
    def spectral_gap(self) -> float | None: ...
    def relaxation_time(self) -> float | None: ...
    def integrated_time(self, values: Floats, run: Execution, /) -> float: ...

class ErrorOptions:
    def __init__(self, level: float, method: int, gap: int | None, /) -> None: ...

class VoteOptions:
    def __init__(
        self,
        class_size: int,
        level: float,
        method: int,
        margin: float,
        block_length: int | None,
        seed: int,
        /,
    ) -> None: ...

class IntervalOptions:
    def __init__(
        self, level: float, method: int, block_length: int | None, n_resamples: int, seed: int, /
    ) -> None: ...

def dense_chain(P: Floats, run: Execution, /) -> MarkovChain: ...
def sparse_chain(
    values: Floats, columns: Integers, starts: Integers, estimated: bool, run: Execution, /
) -> MarkovChain: ...
def estimate_chain(states: Integers, run: Execution, /) -> MarkovChain: ...
def spaced_sample(
    n_samples: int, model: Dependence, level: float, gap: int | None, run: Execution, /
) -> dict[str, Any]: ...
def certify_error(
    errors: Floats, model: Dependence, options: ErrorOptions, run: Execution, /
) -> dict[str, Any]: ...
def certified_interval(
    errors: Floats, model: Dependence, options: ErrorOptions, run: Execution, /
) -> dict[str, Any]: ...
def error_interval(
    errors: Floats, options: IntervalOptions, run: Execution, /
) -> dict[str, Any]: ...
def certify_narrow_vote(
    votes: NDArray[np.int8],
    y: NDArray[np.int8],
    weights: Floats,
    model: Dependence,
    options: VoteOptions,
    run: Execution,
    /,
) -> dict[str, Any]: ...
def certify_wide_vote(
    votes: NDArray[np.int32],
    y: NDArray[np.int32],
    weights: Floats,
    model: Dependence,
    options: VoteOptions,
    run: Execution,
    /,
) -> dict[str, Any]: ...
def rademacher_complexity(
    votes: NDArray[np.int8], y: NDArray[np.int8], run: Execution, /
) -> float: ...
def integrated_time(x: Floats, run: Execution, /) -> float: ...
def autocorrelation(x: Floats, max_lag: int, run: Execution, /) -> Floats: ...
