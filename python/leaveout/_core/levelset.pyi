from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from leaveout._core import Execution
from leaveout._types import Floats, Integers

_Bytes: TypeAlias = NDArray[np.uint8]
_Record: TypeAlias = dict[str, Any]

ENOUGH_DRAWS: float
FEWEST_DRAWS: int
MOST_DRAWS: int
MOST_LABELS: int
RULE_CLASSES: tuple[str, ...]

def fit_means(
    predictions: Floats,
    y: Floats,
    options: _Record,
    custom_loss: Callable[[Floats, Floats], Floats] | None,
    execution: Execution,
    /,
) -> _Record: ...
def fit_density(log_densities: Floats, tolerances: _Record, execution: Execution, /) -> _Record: ...
def fit_votes(
    votes: NDArray[Any], y: Integers, tolerances: _Record, execution: Execution, /
) -> _Record: ...
def fit_rules(x: Floats, y: _Bytes, options: _Record, execution: Execution, /) -> _Record: ...
def fit_logistic(x: Floats, y: _Bytes, options: _Record, execution: Execution, /) -> _Record: ...
def level_weights(model: _Record, /) -> Floats: ...
def mean_weights(model: _Record, /) -> Floats: ...
def predict_means(model: _Record, predictions: Floats, execution: Execution, /) -> Floats: ...
def predict_votes(model: _Record, votes: NDArray[Any], execution: Execution, /) -> Integers: ...
def predict_rules(model: _Record, x: Floats, execution: Execution, /) -> _Bytes: ...
def predict_logistic(model: _Record, x: Floats, execution: Execution, /) -> Floats: ...
