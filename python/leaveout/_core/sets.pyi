from typing import Any, TypeAlias

from numpy.typing import NDArray

from leaveout._core import Execution
from leaveout._core.conformal import _Fields, _Held
from leaveout._types import Booleans, Floats, Integers

# The members of ClassOutputs, in order.
_Answer: TypeAlias = tuple[Floats, Floats | None, float]

MOST_CLASSES: int
SCORES: tuple[str, ...]

# options: the members of SetOptions.
class SetCalibration(_Held):
    def __init__(
        self,
        scores: Floats,
        labels: Integers,
        options: _Fields,
        strata: Integers | None,
        weights: Floats | None,
        /,
    ) -> None: ...
    def scores(self) -> Floats: ...

def label_scores(
    answer: _Answer, labels: Integers, options: _Fields, run: Execution, /
) -> Floats: ...

# request: the members of SetRequest. The result is rows by classes by levels.
def cross_sets(
    folds: list[SetCalibration], answers: list[_Answer], request: _Fields, run: Execution, /
) -> Booleans: ...
def cross_p_values(
    folds: list[SetCalibration],
    answers: list[_Answer],
    strata: Integers | None,
    weights: Floats | None,
    run: Execution,
    /,
) -> Floats: ...
def mean_probabilities(folds: list[SetCalibration], answers: list[_Answer], /) -> Floats: ...
def cross_counts(
    folds: list[SetCalibration], level: float, stratum: int, weight: float, /
) -> _Fields: ...
def cross_set_guarantee(folds: list[SetCalibration], is_partition: bool, /) -> _Fields: ...
def set_guarantee(per_stratum: bool, class_conditional: bool, /) -> _Fields: ...
def row_draws(x: Floats, seed: int, /) -> Floats: ...
def sparse_row_draws(
    row_starts: Integers, columns: Integers, values: Floats, seed: int, /
) -> Floats: ...
def shares_from_margins(margins: Floats, /) -> Floats: ...
def summarize_sets(
    labels: Integers, sets: NDArray[Any], groups: Integers | None, /
) -> list[_Fields]: ...
