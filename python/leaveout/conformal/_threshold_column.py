"""X with each row's threshold as one more column, in the container that the user passed."""

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from leaveout._data._columns import column_names
from leaveout._data._frames import is_frame
from leaveout._data._numpy import to_numpy
from leaveout._types import Floats, Table


def with_threshold_column(X: Table, thresholds: Floats) -> Table:
    """In a frame it is named "threshold", with underscores after it if that name is taken."""
    if sparse.issparse(X):
        return sparse.hstack([X, type(X)(thresholds[:, None])], format=X.format)
    if is_frame(X):
        names = column_names(X) or []
        if not all(isinstance(name, str) for name in names) or len(set(names)) < len(names):
            # Only pandas allows such names, and scikit-learn refuses a mix of text and others.
            table = X.set_axis(range(len(names)), axis=1)
            table[len(names)] = thresholds
            return table
        name = "threshold"
        while name in names:
            name += "_"
        frame = nw.from_native(X, eager_only=True)
        column = nw.new_series(name, thresholds, backend=frame.implementation)
        return frame.with_columns(column).to_native()
    array = to_numpy("X", X)
    if array.ndim != 2:
        raise ValueError(
            f"X has shape {array.shape}, so the threshold cannot join it as a column; pass rows by "
            "columns, or a regressor that is fitted on y"
        )
    return np.column_stack(
        [array if array.dtype.kind in "biuf" else array.astype(object), thresholds]
    )
