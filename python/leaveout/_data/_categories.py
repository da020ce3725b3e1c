"""The distinct values of a column, and the keys by which saved models know them."""

from typing import Any, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from leaveout._data._frames import is_arrow, is_category, is_pandas
from leaveout._data._numpy import is_missing, to_numpy

# None stands for a missing value.
Key: TypeAlias = str | None
MOST_CATEGORIES = 500


def category_keys(values: NDArray[Any]) -> list[Key]:
    def key(value: Any) -> Key:
        if isinstance(value, str):
            return str(value)
        if is_missing(value):
            return None
        # Integer categories turn into floats in a batch that has a missing one.
        whole = isinstance(value, float | np.floating) and float(value).is_integer()
        return str(int(value) if whole else value)

    # A category keeps its key whatever the unit or the width of the type that holds it.
    if values.dtype.kind in "Mm":
        values = values.astype(f"{values.dtype.kind}8[us]")
    elif values.dtype == np.float32:
        values = np.where(values == np.floor(values), values, values.astype(str).astype(float))
    return [key(value) for value in values.tolist()]


def distinct_in_array(values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Values, and each row's position among them."""
    if values.dtype.kind in "biufMm":
        return np.unique(values, return_inverse=True)
    items = values.tolist()
    if not set(map(type, items)) <= {str, type(None)}:
        # Other objects may be unhashable, or be equal and have different keys, as 1 and True do.
        items = category_keys(values)
    position = {item: k for k, item in enumerate(dict.fromkeys(items))}
    codes = np.fromiter(map(position.__getitem__, items), np.intp, len(items))
    return np.array(list(position), dtype=object), codes


def distinct_in_series(series: nw.Series[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The same for text or categories, by the library's own hashing. A missing value gets −1."""
    native = series.to_native()
    # pandas and Arrow have codes to hand, which narwhals would work out anew.
    if is_pandas(native):
        if hasattr(native, "cat") and len(native.cat.categories) <= MOST_CATEGORIES:
            return to_numpy("X", native.cat.categories), np.asarray(native.cat.codes)
        codes, distinct = native.factorize()
        return to_numpy("X", distinct), codes
    if is_arrow(native):
        coded = native.dictionary_encode().combine_chunks()
        codes = coded.indices.cast("int64").fill_null(-1) if coded.null_count else coded.indices
        return to_numpy("X", coded.dictionary), np.asarray(codes)
    if series.implementation.is_polars() and is_category(series.dtype):
        return _distinct_polars_categories(native)
    texts = series.unique().drop_nulls().to_list()
    if not texts:
        return np.empty(0, dtype=object), np.full(len(series), -1)
    numbered = series.replace_strict(texts, range(len(texts)), return_dtype=nw.Int32)
    return np.array(texts, dtype=object), numbered.fill_null(-1).to_numpy()


def _distinct_polars_categories(series: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    """polars has codes too, but shares them between columns, so they are numbered again."""
    physical = series.to_physical()
    if physical.has_nulls():
        physical = physical.cast(int).fill_null(-1)
    codes = physical.to_numpy()
    # The first rows often hold every code from the least to the greatest.
    used, first_rows = np.unique(codes[: 2 * MOST_CATEGORIES], return_index=True)
    if len(codes) > 0 and len(used) <= int(codes.max()) - int(codes.min()):
        first_rows = physical.arg_unique().to_numpy()
        used = codes[first_rows]
    texts = np.array(series.gather(first_rows).to_list(), dtype=object)
    if len(used) > 0 and used.min() >= 0 and used.max() <= MOST_CATEGORIES:
        # Small codes serve as they are. Those in no row repeat the first row's category.
        by_code = np.full(used.max() + 1, texts[0], dtype=object)
        by_code[used] = texts
        return by_code, codes
    # The last place is for the code −1.
    positions = np.empty(int(used.max(initial=0)) + 2, np.intp)
    positions[used] = np.arange(len(used))
    positions[-1] = -1
    return texts, positions.take(codes)
