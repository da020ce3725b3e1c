"""How far one more row can move a model's predictions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from leaveout._data._arrays import as_vector
from leaveout._data._numpy import as_column
from leaveout._saving import Saved
from leaveout._types import Floats, Integers

# A `StabilityBound` as the engine takes and gives it.
Block = dict[str, Any]


@dataclass(frozen=True, init=False, eq=False)
class StabilityBound(Saved):
    """How far a fit can move when one test row joins its training rows, whatever its label.

    If the test row at position `rows[k]` joins them, the prediction for training row i moves by at
    most `train[i] * test[k]`, and the test row's own by at most `own[k]`. Values are at least 0.
    An infinite factor means that there is no bound, even against 0.

    Attributes
    ----------
    rows : ndarray of int
        Positions among the test rows. A model's blocks hold each test row exactly once.
    train : ndarray
        One factor for each training row, in the order of the fit.
    test : ndarray
        One factor for each of `rows`.
    own : ndarray
        One bound for each of `rows`, in the units of y.

    Examples
    --------
    >>> from leaveout import StabilityBound
    >>> bound = StabilityBound(rows=[0], train=[1.0, 2.0], test=[0.25], own=[0.5])
    >>> (bound.train * bound.test[0]).tolist()
    [0.25, 0.5]
    """

    rows: Integers
    train: Floats
    test: Floats
    own: Floats

    def __init__(self, rows: ArrayLike, train: ArrayLike, test: ArrayLike, own: ArrayLike) -> None:
        positions = as_column("StabilityBound.rows", rows)
        if positions.dtype.kind not in "iu" and len(positions) > 0:
            raise ValueError(
                f"StabilityBound.rows holds {positions.dtype} values; give whole-number positions"
            )
        vars(self)["rows"] = positions.astype(np.int64, copy=False)
        for name, values in (("train", train), ("test", test), ("own", own)):
            vars(self)[name] = as_vector(f"StabilityBound.{name}", values, finite=False)


def as_block(bound: StabilityBound) -> Block:
    return {"rows": bound.rows, "train": bound.train, "test": bound.test, "own": bound.own}
