"""Opens pickles in format version 1, which name each object's module and class.

A class that still exists is found through `MOVED`, and converts its own attributes in
`_from_version_1`. One that is gone opens as a `Retired` holder, which its owner converts.
"""

import importlib
import sys
import types
import zlib
from typing import Any

import numpy as np

# Modules are named from below `leaveout`. The classes of an old module, and where they are now.
MOVED = {
    "_encoding": ("Encoder", "_data._encoding"),
    "conformal._bagging": ("StableBagging", "conformal._models._bagging"),
    "conformal._huber": ("StableHuber", "conformal._models._huber"),
    "conformal._mlp": ("StableMLP", "conformal._models._mlp"),
    "conformal._model": ("Tuning", "conformal._models._base"),
    "conformal._ridge": ("StableRidge", "conformal._models._ridge"),
    "conformal._sgd": ("StableSGD", "conformal._models._sgd"),
    "conformal._stable_model": ("OwnModel", "conformal._models._own"),
}
RETIRED = {
    "_core.conformal": "HuberFit NoiseScale RidgeFit SgdFit",
    "conformal._exact": "Exact",
    "conformal._full": "Full",
    "conformal._leave_one_out": "LeaveOneOut ReplaceOne",
    "conformal._model": "Encoded",
    "conformal._multi_split": "ExchangeableSplit MultiSplit",
    "conformal._noise": "NoiseScale",
    "conformal._p_values": "Bounded Refitted RidgeUpdate Transductive",
    "conformal._split": "Split",
    "conformal._split_p_values": "SplitPValues",
    "conformal._stable_fit": "StableFit",
}


class Retired:
    """Holds the attributes of a class that is gone, and does nothing."""

    def __setstate__(self, state: Any) -> None:
        name = type(self).__name__
        # Encoded alone had no checksum.
        vars(self).update(state if name == "Encoded" else checked_attributes(state, name))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        raise _damaged(type(self).__name__)


def install_old_modules() -> None:
    """Call it once the package is imported."""

    def module(name: str) -> types.ModuleType:
        return sys.modules.setdefault(f"leaveout.{name}", types.ModuleType(f"leaveout.{name}"))

    for old, (name, new) in MOVED.items():
        setattr(module(old), name, getattr(importlib.import_module(f"leaveout.{new}"), name))
    for old, names in RETIRED.items():
        for name in names.split():
            setattr(module(old), name, type(name, (Retired,), {}))


def checked_attributes(state: Any, name: str) -> dict[str, Any]:
    if (
        not isinstance(state, dict)
        or state.get("format_version") != 1
        or not isinstance(state.get("attributes"), dict)
        or state.get("checksum") != _checksum(state["attributes"])
    ):
        raise _damaged(name)
    return state["attributes"]


def _damaged(name: str) -> ValueError:
    return ValueError(f"this saved {name} is damaged; restore the file or fit again")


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
