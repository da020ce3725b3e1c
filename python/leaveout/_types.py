"""Type aliases shared by the families."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
Booleans: TypeAlias = NDArray[np.bool_]
RandomState: TypeAlias = int | np.integer | np.random.RandomState | np.random.Generator | None
# An array, a list of rows, or a pandas or polars frame.
Table: TypeAlias = Any
