from collections.abc import Callable
from typing import Any, Never, TypeAlias

import numpy as np
from numpy.typing import NDArray

from leaveout._core import Execution, _Bound
from leaveout._types import Floats, Integers

_Record: TypeAlias = dict[str, Any]

FEWEST_RESAMPLES: int
LARGEST_INDEX: int
MOST_ROWS: int
ERROR_METHODS: tuple[str, ...]
INTERVAL_METHODS: tuple[str, ...]
VOTE_METHODS: tuple[str, ...]

class Dependence(metaclass=_Bound):
    # It has no constructor.
    def __init__(self, *args: Never, **kwargs: Never) -> None: ...
    def beta(self, lag: int, run: Execution, /) -> float: ...

class Independent(Dependence):
    def __init__(self) -> None: ...

class GeometricMixing(Dependence):
    def __init__(self, rate: float, scale: float, /) -> None: ...

class BetaMixing(Dependence):
    def __init__(self, beta: Callable[[int], float], /) -> None: ...

class ReversibleChain(Dependence):
    def __init__(self, relaxation_time: float, n_states: int | None, /) -> None: ...

class MarkovChain(Dependence):
    # It has no constructor.
    def __init__(self, *args: Never, **kwargs: Never) -> None: ...
    def transitions(self) -> tuple[Floats, Integers, Integers]: ...
    def stationary(self) -> Floats: ...
    def spectral_gap(self) -> float | None: ...
    def relaxation_time(self) -> float | None: ...
    def integrated_time(self, values: Floats, run: Execution, /) -> float: ...

def dense_chain(P: Floats, run: Execution, /) -> MarkovChain: ...
def sparse_chain(
    values: Floats, columns: Integers, starts: Integers, estimated: bool, run: Execution, /
) -> MarkovChain: ...
def estimate_chain(states: Integers, run: Execution, /) -> MarkovChain: ...
def spaced_sample(
    n_samples: int, model: Dependence, options: _Record, run: Execution, /
) -> _Record: ...
def certify_error(
    errors: Floats, model: Dependence, options: _Record, run: Execution, /
) -> _Record: ...
def certified_interval(
    errors: Floats, model: Dependence, options: _Record, run: Execution, /
) -> _Record: ...
def error_interval(errors: Floats, options: _Record, run: Execution, /) -> _Record: ...
def certify_narrow_vote(
    votes: NDArray[np.int8],
    y: NDArray[np.int8],
    weights: Floats,
    model: Dependence,
    options: _Record,
    run: Execution,
    /,
) -> _Record: ...
def certify_wide_vote(
    votes: NDArray[np.int32],
    y: NDArray[np.int32],
    weights: Floats,
    model: Dependence,
    options: _Record,
    run: Execution,
    /,
) -> _Record: ...
def rademacher_complexity(
    votes: NDArray[np.int8], y: NDArray[np.int8], run: Execution, /
) -> float: ...
def integrated_time(x: Floats, run: Execution, /) -> float: ...
def autocorrelation(x: Floats, max_lag: int, run: Execution, /) -> Floats: ...
