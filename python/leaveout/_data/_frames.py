"""Frames and series of any library, through narwhals, which imports none of them."""

from itertools import groupby
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.stable.v2 import dependencies as libraries

from leaveout._keeping import cached_property
from leaveout._options import check_choice

# These are ruled out first, since asking narwhals takes as long as a small prediction.
_PLAIN = (np.ndarray, list, tuple, int, float, str, np.generic, dict, set, frozenset, type(None))


def _native(data: Any) -> Any:
    """The data itself, or the Arrow table or chunked array that narwhals reads in its place."""
    arrow = libraries.get_pyarrow()
    if arrow is not None and isinstance(data, arrow.RecordBatch):
        return arrow.Table.from_batches([data])
    if arrow is not None and isinstance(data, arrow.Array):
        return arrow.chunked_array([data])
    return data.to_native() if isinstance(data, nw.DataFrame | nw.Series) else data


def is_frame(data: Any) -> bool:
    """Whether narwhals reads it as a frame."""
    arrow = libraries.get_pyarrow()
    return has_columns(data) and not (arrow is not None and isinstance(data, arrow.RecordBatch))


def has_columns(data: Any) -> bool:
    """Whether `Frame` reads it: a frame, or an Arrow record batch."""
    if isinstance(data, _PLAIN):
        return False
    if _is_common_frame(data):
        return True
    native = _native(data)
    return not _is_common_series(native) and libraries.is_into_dataframe(native)


def _is_common_frame(native: Any) -> bool:
    """These tests are quicker than narwhals' general one, and a prediction makes many."""
    return is_pandas_frame(native) or is_polars_frame(native) or is_arrow_frame(native)


def _is_common_series(native: Any) -> bool:
    return (
        libraries.is_pyarrow_chunked_array(native)
        or libraries.is_pandas_series(native)
        or libraries.is_polars_series(native)
    )


def is_pandas_frame(data: Any) -> bool:
    pandas = libraries.get_pandas()
    return pandas is not None and isinstance(data, pandas.DataFrame)


def is_polars_frame(data: Any) -> bool:
    polars = libraries.get_polars()
    return polars is not None and isinstance(data, polars.DataFrame)


def is_arrow_frame(data: Any) -> bool:
    arrow = libraries.get_pyarrow()
    return arrow is not None and isinstance(data, (arrow.Table, arrow.RecordBatch))


def is_series(data: Any) -> bool:
    return not isinstance(data, _PLAIN) and libraries.is_into_series(_native(data))


def is_pandas(data: Any) -> bool:
    """Whether it has pandas' methods. Its indexes and arrays do, and narwhals reads neither."""
    pandas = libraries.get_pandas()
    if pandas is None or isinstance(data, (*_PLAIN, nw.DataFrame, nw.Series)):
        return False
    return (
        isinstance(data, pandas.Index | pandas.api.extensions.ExtensionArray)
        or libraries.is_pandas_like_dataframe(data)
        or libraries.is_pandas_like_series(data)
    )


def is_arrow(data: Any) -> bool:
    native = _native(data)
    return libraries.is_pyarrow_table(native) or libraries.is_pyarrow_chunked_array(native)


def refuse_lazy(name: str, data: Any) -> None:
    if isinstance(data, _PLAIN) or has_columns(data):
        return
    if isinstance(nw.from_native(data, pass_through=True), nw.LazyFrame):
        raise ValueError(
            f"{name} is a lazy frame ({type(data).__name__}), whose rows are not computed yet; "
            f"collect it first, as with {name}.collect() in polars or {name}.compute() in Dask"
        )


class _ArrowNames:
    """Keeps the names of the last schema, since listing many takes longer than a prediction.

    Slices, a stream's batches and tables that are built to one schema share it, and then compare as
    equal at once.
    """

    _last: tuple[Any, list[str]] | None = None

    def of(self, schema: Any) -> list[str]:
        last = self._last
        if last is None or not schema.equals(last[0]):
            last = self._last = (schema, schema.names)
        return last[1].copy()


_arrow_names = _ArrowNames()


def names_of(frame: Any) -> list[Any]:
    """The names of the columns, which may repeat, and in pandas may be of any type."""
    if is_polars_frame(frame):
        return frame.columns
    if is_arrow_frame(frame):
        return _arrow_names.of(frame.schema)
    if is_pandas_frame(frame) or is_pandas(frame):
        return frame.columns.tolist()
    return nw.from_native(frame).columns


def as_series(data: Any) -> nw.Series[Any]:
    native = _native(data)
    return nw.from_native(without_views(native) if is_arrow(native) else native, series_only=True)


def without_views(data: Any) -> Any:
    """An Arrow table or column with plain text for the "string_view" that polars exports.

    Arrow can neither take rows of that type nor decode it.
    """
    arrow = libraries.get_pyarrow()

    def plain(kind: Any) -> Any:
        if arrow.types.is_dictionary(kind):
            return arrow.dictionary(kind.index_type, plain(kind.value_type), kind.ordered)
        return arrow.large_string() if str(kind) == "string_view" else kind

    if not is_arrow_frame(data):
        return data.cast(plain(data.type))
    fields = [field.with_type(plain(field.type)) for field in data.schema]
    schema = arrow.schema(fields, data.schema.metadata)
    return data if schema == data.schema else data.cast(schema)


class Frame:
    """A frame whose columns go by position.

    pandas and Arrow allow names that repeat, which narwhals refuses, so it gets single columns.
    """

    def __init__(self, data: Any) -> None:
        self.native = _native(data)
        self._series: dict[int, nw.Series[Any]] = {}

    def _view(self) -> nw.DataFrame[Any]:
        return nw.from_native(self.native, eager_only=True)

    def series(self, position: int) -> nw.Series[Any]:
        if position not in self._series:
            self._series[position] = self._read_series(position)
        return self._series[position]

    def _read_series(self, position: int) -> nw.Series[Any]:
        if is_pandas(self.native):
            return as_series(self.native.iloc[:, position])
        if is_arrow(self.native):
            return as_series(self.native.column(position))
        return self._view()[:, position]

    @cached_property
    def number_groups(self) -> list[list[int]]:
        """The positions of the columns whose type allows only numbers, in one list for each type.

        Only one column of each type is shown to narwhals, whose schema is slow on a wide frame.
        """
        types = list(self.native.schema.types if is_arrow(self.native) else self.native.dtypes)
        groups: dict[Any, list[int]] = {}
        for own, run in groupby(range(len(types)), types.__getitem__):
            # To hash a category type would be to hash all of its categories.
            if not hasattr(own, "categories"):
                groups.setdefault(own, []).extend(run)
        return [group for own, group in groups.items() if self._holds_numbers(own, group[0])]

    def _holds_numbers(self, own_type: Any, position: int) -> bool:
        if isinstance(own_type, np.dtype):
            return own_type.kind in "biuf"
        dtype = self.series(position).dtype
        fits = dtype.is_integer() and not is_too_wide(dtype)
        return fits or dtype.is_float() or dtype == nw.Boolean

    def block(self, positions: list[int]) -> np.ndarray:
        """Columns from one of the `number_groups`, as one array."""
        if len(positions) == self.native.shape[1]:
            return np.asarray(self.native)
        if is_pandas(self.native):
            return np.asarray(self.native.take(positions, axis=1))
        if is_arrow(self.native):
            return np.asarray(self.native.select(positions))
        return self._view()[:, positions].to_numpy()


def is_too_wide(dtype: nw.dtypes.DType) -> bool:
    """NumPy has no 128-bit integers."""
    return dtype in (nw.Int128, nw.UInt128)


def is_category(dtype: nw.dtypes.DType) -> bool:
    return isinstance(dtype, nw.Categorical | nw.Enum)


def frame_from(columns: dict[str, Any], backend: Any) -> nw.DataFrame[Any]:
    """For a result's `to_frame`."""
    check_choice("backend", backend, ("pandas", "polars", "pyarrow"))
    return nw.from_dict(columns, backend=backend)
