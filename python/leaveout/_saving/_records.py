"""Objects as records, and back.

An object's record is {"kind", "version", "parameters", "state"}. The kind stands for its class,
wherever that class lives and whatever it is called later. The version counts the changes to the
attributes of that kind.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from leaveout._core import saving as _engine
from leaveout._running import engine
from leaveout._saving._values import Node, Unsupported, count_items, read_value, write_value

FORMAT_VERSION: int = _engine.FORMAT_VERSION
KINDS: dict[str, Any] = {}


def is_ours(value: Any) -> bool:
    return KINDS.get(getattr(type(value), "_record_kind", "")) is type(value)


def _is_held(cls: type) -> bool:
    """Whether it came through `hold_in_engine`, and is no `Saved`."""
    return not hasattr(cls, "_saved_attributes")


class NewerRecord(ValueError):
    """A later release wrote it."""


class Writer:
    """Makes records. `other(value, place)` makes those of values that are not ours.

    `place` is the parameter that holds the value, or empty for what was fitted. `other` also gets
    the values that `outside` lists for each object, and every collection after `room` items.
    """

    def __init__(
        self,
        other: Callable[[Any, str], Node],
        outside: Callable[[Any], list[Any]],
        room: float = math.inf,
    ) -> None:
        self._other, self._list_outside, self._room = other, outside, room
        self._outside: dict[int, Any] = {}
        self._place = ""

    def write(self, value: Any) -> Node:
        if id(value) in self._outside:
            return self._other(value, self._place)
        items = count_items(value)
        self._room -= items
        if items > 0 and self._room < 0:
            return self._other(value, self._place)
        if is_ours(value):
            return self.write_object(value)
        try:
            return write_value(value, self.write)
        except Unsupported:
            return self._other(value, self._place)

    def write_object(self, value: Any) -> Node:
        node = {"kind": value._record_kind, "version": value._record_version}
        if _is_held(type(value)):
            return node | {"state": value.saved()}
        self._outside |= {id(item): item for item in self._list_outside(value)}
        state, outer = value._saved_attributes(), self._place
        node["parameters"] = {}
        for name in value._saved_defaults():
            if name in state:
                self._place = name
                node["parameters"][name] = self.write(state.pop(name))
        self._place = ""
        node["state"] = {name: self.write(item) for name, item in state.items()}
        self._place = outer
        return node


class Reader:
    """Makes objects. `others` has a function for each kind that `Writer`'s `other` may give."""

    def __init__(self, others: dict[str, Callable[[Node], Any]]) -> None:
        self._others = others

    def read(self, node: Node) -> Any:
        kind = node.get("kind") if isinstance(node, dict) else None
        if kind in self._others:
            return self._others[kind](node)
        if kind not in KINDS:
            try:
                return read_value(node, self.read)
            except Unsupported:
                raise NewerRecord(f"holds a {kind}, which this release does not know") from None
        if not _is_held(KINDS[kind]):
            return self.fill(object.__new__(KINDS[kind]), node)
        _require_known_version(KINDS[kind], node)
        with engine() as run:
            return KINDS[kind].restore(node["state"], run)

    def fill(self, blank: Any, node: Node) -> Any:
        _require_known_version(type(blank), node)
        if node["version"] == blank._record_version:
            for name in node["parameters"].keys() - blank._saved_defaults().keys():
                raise NewerRecord(f"gives {blank._record_kind} the unknown parameter {name}")
        entries = node["parameters"] | node["state"]
        blank._open_saved(
            {name: self.read(item) for name, item in entries.items()}, node["version"]
        )
        return blank


def _require_known_version(cls: Any, node: Node) -> None:
    if node["version"] > cls._record_version:
        raise NewerRecord(
            f"holds version {node['version']} of {cls._record_kind}, and this release reads up to "
            f"version {cls._record_version}"
        )
    if node["version"] < 1:
        raise ValueError(f"{cls._record_kind} has no version {node['version']}")


class Refusal(ValueError):
    """An error that says all there is to say."""


@contextmanager
def reading(what: str) -> Iterator[None]:
    """Turns whatever a malformed record trips over into one clear error."""
    try:
        yield
    except Refusal:
        raise
    except NewerRecord as error:
        raise ValueError(f"{what} {error}; upgrade leaveout") from None
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise ValueError(
            f"{what} cannot be opened: {error}. If it is damaged, restore the file or fit again"
        ) from error
