from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from leaveout._core import Execution
from leaveout._types import Floats, Integers

_Bytes: TypeAlias = NDArray[np.uint8]
_Fields: TypeAlias = dict[str, Any]
# What is reported, and the fitted model.
_Fit: TypeAlias = tuple[_Fields, _Fields]

ENOUGH_DRAWS: float
MOST_LABELS: int

def fit_means(
    predictions: Floats,
    y: Floats,
    loss: str | Callable[[Floats, Floats], Floats],
    grid: str | Floats,
    label_range: tuple[float, float] | None,
    execution: Execution,
    /,
) -> _Fit: ...
def fit_density(log_densities: Floats, grid: str | Floats, execution: Execution, /) -> _Fit: ...
def fit_votes(
    votes: NDArray[Any], y: Integers, grid: str | Floats, execution: Execution, /
) -> _Fit: ...
def fit_rules(
    x: Floats, y: _Bytes, rule_class: str, grid: str | Floats, execution: Execution, /
) -> _Fit: ...
def fit_logistic(
    x: Floats,
    y: _Bytes,
    radius: float,
    fit_intercept: bool,
    grid: str | Floats,
    n_draws: int,
    seed: int,
    execution: Execution,
    /,
) -> _Fit: ...
def predict_means(model: _Fields, predictions: Floats, execution: Execution, /) -> Floats: ...
def predict_votes(model: _Fields, votes: NDArray[Any], execution: Execution, /) -> Integers: ...
def predict_rules(model: _Fields, x: Floats, execution: Execution, /) -> _Bytes: ...
def predict_logistic(model: _Fields, x: Floats, execution: Execution, /) -> Floats: ...
