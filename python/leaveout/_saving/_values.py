"""Python's and NumPy's values as the plain ones that a record holds.

None, flags, numbers, text, lists, dicts and arrays of numbers stand for themselves. Anything else
is a dict with a "kind".
"""

import datetime
from collections.abc import Callable
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Node: TypeAlias = Any
Convert: TypeAlias = Callable[[Any], Any]

_COLLECTIONS: dict[str, Any] = {"tuple": tuple, "set": set, "frozenset": frozenset}
# The class, and how to turn a value into text and back.
_WRITTEN_OUT: dict[str, tuple[type, Convert, Convert]] = {
    "integer": (int, hex, lambda text: int(text, 16)),
    "complex": (complex, repr, complex),
    "decimal": (Decimal, str, Decimal),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "date": (datetime.date, datetime.date.isoformat, datetime.date.fromisoformat),
    "datetime": (datetime.datetime, datetime.datetime.isoformat, datetime.datetime.fromisoformat),
}
# Arrays of text are listed item by item, where other programs can read them, up to these sizes.
_MOST_LISTED_ITEMS, _MOST_LISTED_BYTES = 100_000, 1024


class Unsupported(Exception):
    """The value, or the kind, is none of those here."""


def write_value(value: Any, write: Convert) -> Node:
    """`write` makes the records of its items. Subclasses are unsupported, as they may hold more."""
    cls = type(value)
    if value is None or cls in (bool, float) or (cls is int and -(2**63) <= value < 2**64):
        return value
    if cls is str:
        if _is_unicode(value):
            return value
        return {"kind": "broken_text", "bytes": write(value.encode(errors="surrogatepass"))}
    if cls is list:
        return [write(item) for item in value]
    if cls is dict:
        if all(type(key) is str and key != "kind" and _is_unicode(key) for key in value):
            return {key: write(item) for key, item in value.items()}
        return {"kind": "dict", "items": [[write(key), write(item)] for key, item in value.items()]}
    if cls in _COLLECTIONS.values():
        return {"kind": cls.__name__, "items": [write(item) for item in value]}
    if cls is range:
        return {"kind": "range", "items": write([value.start, value.stop, value.step])}
    if cls in (np.ndarray, np.memmap):
        return _write_array(np.asarray(value), write)
    if isinstance(value, np.generic):
        return {"kind": "scalar", "array": _write_array(np.asarray(value), write)}
    for kind, (known, to_text, _) in _WRITTEN_OUT.items():
        # Text would keep a time zone's offset and lose its rules.
        if cls is known and getattr(value, "tzinfo", None) is None:
            return {"kind": kind, "text": to_text(value)}
    raise Unsupported


def count_items(value: Any) -> int:
    """How many records `write_value` may make for the value's own items."""
    if type(value) in (list, dict, *_COLLECTIONS.values()):
        return len(value)
    return value.size if type(value) is np.ndarray and value.dtype.kind in "OT" else 0


def read_value(node: Node, read: Convert) -> Any:
    if isinstance(node, list):
        return [read(item) for item in node]
    if not isinstance(node, dict):
        return node
    match kind := node.get("kind"):
        case None:
            return {key: read(item) for key, item in node.items()}
        case "dict":
            return dict(read(node["items"]))
        case "range":
            return range(*read(node["items"]))
        case "broken_text":
            return read(node["bytes"]).decode(errors="surrogatepass")
        case "scalar":
            return read(node["array"])[()]
        case "array":
            return _read_listed_array(node, read)
        case "repeats":
            return read(node["distinct"])[node["positions"]]
        case "raw_array":
            # NumPy refuses to view bytes as objects.
            return node["bytes"].view(np.dtype(node["dtype"])).reshape(node["shape"])
    if kind in _COLLECTIONS:
        return _COLLECTIONS[kind](read(node["items"]))
    if kind in _WRITTEN_OUT:
        return _WRITTEN_OUT[kind][2](node["text"])
    raise Unsupported


def _is_unicode(text: str) -> bool:
    """File names that were not decoded cleanly hold lone surrogates, which UTF-8 lacks."""
    return text.isascii() or not any("\ud800" <= letter <= "\udfff" for letter in text)


def _write_array(array: NDArray[Any], write: Convert) -> Node:
    kind, shape = array.dtype.kind, list(array.shape)
    if kind in "biuf" and array.dtype.itemsize <= 8:
        return array
    if kind in "OT" and array.size > _MOST_LISTED_ITEMS and (node := _write_repeats(array, write)):
        return node
    is_short = array.size <= _MOST_LISTED_ITEMS and array.dtype.itemsize <= _MOST_LISTED_BYTES
    if kind == "O" or array.dtype == _string_type(kind) or (kind == "U" and is_short):
        name = array.dtype.str if kind == "U" else kind
        items = [write(item) for item in array.ravel().tolist()]
        return {"kind": "array", "dtype": name, "shape": shape, "items": items}
    if kind in "USMmc":
        raw = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        return {"kind": "raw_array", "dtype": array.dtype.str, "shape": shape, "bytes": raw}
    raise Unsupported


def _string_type(kind: str) -> Any:
    """NumPy 2's text of any length, without a missing value; NumPy 1 has no such kind."""
    return np.dtype("T") if kind == "T" else np.dtype("O")


def _write_repeats(array: NDArray[Any], write: Convert) -> Node | None:
    """A label for each of many rows is stored as its position among the distinct labels."""
    items = array.ravel().tolist()
    if not all(type(item) is str for item in items):
        return None
    place = {item: k for k, item in enumerate(dict.fromkeys(items))}
    if len(place) > _MOST_LISTED_ITEMS:
        return None
    positions = np.array([place[item] for item in items], np.int32).reshape(array.shape)
    distinct = write(np.array(list(place), array.dtype))
    return {"kind": "repeats", "distinct": distinct, "positions": positions}


def _read_listed_array(node: Node, read: Convert) -> NDArray[Any]:
    dtype, items = np.dtype(node["dtype"]), node["items"]
    if dtype.kind not in "OTU" or dtype.itemsize > _MOST_LISTED_BYTES:
        raise ValueError(f"an array of {dtype} is never listed")
    array = np.empty(len(items), dtype)
    for k, item in enumerate(items):
        array[k] = read(item)
    return array.reshape(node["shape"])
