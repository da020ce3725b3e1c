"""The saved form of every model and result: its attributes, a format version and a checksum."""

import zlib
from typing import Any

import numpy as np

FORMAT_VERSION = 1


def _checksum(value: Any, running: int = 0) -> int:
    """Fold the plain data inside `value` into a CRC. Other objects look after themselves."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        little_endian = np.ascontiguousarray(value, dtype=value.dtype.newbyteorder("<"))
        shaped = zlib.crc32(repr(value.shape).encode(), running)
        return zlib.crc32(little_endian.reshape(-1).view(np.uint8).data, shaped)
    if type(value) is dict:
        value = list(value.items())
    if type(value) in (list, tuple):
        for item in value:
            running = _checksum(item, running)
    elif value is None or type(value) in (bool, int, float, str):
        running = zlib.crc32(ascii(value).encode(), running)
    return running


def pack(attributes: dict[str, Any]) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "checksum": _checksum(attributes),
        "attributes": attributes,
    }


def unpack(state: Any, name: str) -> dict[str, Any]:
    """Return the attributes in `state`, or say why this release cannot open it."""
    version = state.get("format_version") if isinstance(state, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ValueError(
            f"this {name} was saved in format version {version}, and this release reads up to "
            f"version {FORMAT_VERSION}; upgrade leaveout"
        )
    if (
        version != FORMAT_VERSION
        or not isinstance(state.get("attributes"), dict)
        or state.get("checksum") != _checksum(state["attributes"])
    ):
        raise ValueError(f"this saved {name} is damaged; restore the file or fit again")
    return state["attributes"]


class Saved:
    """Gives a class the saved form. List it before scikit-learn's base classes."""

    def __getstate__(self) -> dict[str, Any]:
        return pack(dict(vars(self)))

    def __setstate__(self, state: Any) -> None:
        vars(self).update(self._from_version_1(unpack(state, type(self).__name__)))

    @classmethod
    def _from_version_1(cls, attributes: dict[str, Any]) -> dict[str, Any]:
        """The attributes of today, given those that format version 1 saved."""
        return attributes
