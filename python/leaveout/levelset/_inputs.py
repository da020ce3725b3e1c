"""Grids, losses and candidates' matrices in the forms that the engine takes."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from leaveout._data._arrays import first_non_number, to_floats
from leaveout._data._columns import column_names
from leaveout._data._numpy import as_column, to_numpy
from leaveout._data._rows import require_same_rows
from leaveout._options import check_choice, check_real
from leaveout._types import Floats, Table

Tolerances: TypeAlias = str | Sequence[float] | Floats
Candidates: TypeAlias = Table | Mapping[Any, ArrayLike]
UserLoss: TypeAlias = Callable[[Floats, Floats], ArrayLike]


def check_tolerances(tolerances: Any) -> dict[str, Any]:
    if isinstance(tolerances, str):
        return {"kind": check_choice("tolerances", tolerances, ("auto", "theory"))}
    values = to_numpy("tolerances", tolerances)
    if values.ndim != 1 or values.dtype.kind not in "iuf":
        raise ValueError(f"tolerances={tolerances!r} must be 'auto', 'theory' or a list of numbers")
    return {"kind": "given", "values": to_floats("tolerances", values)}


def check_label_range(label_range: Any) -> dict[str, float] | None:
    if label_range is None:
        return None
    try:
        low, high = label_range
    except (TypeError, ValueError):
        raise ValueError(f"label_range={label_range!r} must be None or (low, high)") from None
    return {
        "first": check_real("label_range[0]", low),
        "second": check_real("label_range[1]", high),
    }


def check_mixtures(mixtures: Any) -> str:
    if isinstance(mixtures, bool | np.bool_):
        return "always" if mixtures else "never"
    if not isinstance(mixtures, str) or mixtures != "auto":
        raise ValueError(f"mixtures={mixtures!r} must be 'auto', True or False")
    return mixtures


def names_of_candidates(data: Any) -> list[Any] | None:
    return list(data) if isinstance(data, Mapping) else column_names(data)


def side_by_side(columns: list[NDArray[Any]]) -> NDArray[Any]:
    # NumPy would turn the numbers among text into text.
    mixed = len({values.dtype.kind in "biuf" for values in columns}) > 1
    return np.stack(columns, axis=1, dtype=object if mixed else None)


def _from_mapping(name: str, data: Mapping[Any, ArrayLike]) -> NDArray[Any]:
    if not data:
        raise ValueError(f"{name} is an empty dict; it needs at least 1 candidate")
    places = [f"{name}[{key!r}]" for key in data]
    columns = list(map(as_column, places, data.values()))
    for place, column in zip(places, columns, strict=True):
        require_same_rows(place, len(column), places[0], len(columns[0]))
        # Beside numbers, NumPy would turn these into numbers too.
        if column.dtype.kind in "Mm":
            raise ValueError(f"{place} holds dates or durations; convert them to numbers")
    return side_by_side(columns)


def as_candidates(name: str, data: Candidates) -> NDArray[Any]:
    if isinstance(data, Mapping):
        return _from_mapping(name, data)
    array = to_numpy(name, data)
    if array.ndim != 2:
        raise ValueError(
            f"{name} has shape {array.shape}; it must be 2-D, with one column for each candidate, "
            "as numpy.column_stack makes"
        )
    return array


def as_real_candidates(name: str, data: Candidates) -> Floats:
    array = as_candidates(name, data)
    position = first_non_number(array) if array.dtype.kind in "OUS" else None
    if position is not None and isinstance(array[position], str | bytes):
        raise ValueError(
            f"{name} holds {str(array[position])!r} at row {position[0]}, candidate {position[1]}; "
            "this loss needs numbers, and labels need loss='zero_one'"
        )
    return to_floats(name, array)


def on_blocks(loss: UserLoss) -> Callable[[Floats, Floats], Floats]:
    """The user's elementwise loss, for a label per row and many predictions per row."""

    def score(y: Floats, predictions: Floats) -> Floats:
        labels = np.repeat(y, predictions.shape[1])
        losses = to_numpy("the result of loss", loss(labels, predictions.reshape(-1)))
        if losses.shape not in (labels.shape, (len(labels), 1)):
            raise ValueError(
                f"loss returned shape {losses.shape} for {len(labels)} labels and predictions; "
                "it must return one loss for each, not their mean"
            )
        return to_floats("the result of loss", losses)

    return score
