"""Objects as records, and records in pickles.

An object's record is {"kind", "version", "parameters", "state"}. The kind stands for its class,
wherever that class lives and whatever it is called later. The version counts the changes to the
attributes of that kind.
"""

import copy
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Self

from leaveout._core import saving as _engine
from leaveout._running import engine
from leaveout._saving._values import Node, Unsupported, count_items, read_value, write_value
from leaveout._saving._version_1 import checked_attributes

FORMAT_VERSION: int = _engine.FORMAT_VERSION
KINDS: dict[str, Any] = {}
Attributes = dict[str, Any]
# A record holds only so many values outside arrays. Pickle takes a user's longer lists itself.
_ROOM_IN_PICKLES = 500_000


class Saved:
    """Gives a class its record. List it before scikit-learn's base classes.

    A class that is renamed passes its old name as `kind=`. One whose attributes change raises
    `_record_version`, and converts the older ones in `_upgrade_saved`.
    """

    _record_kind: ClassVar[str]
    _record_version: ClassVar[int] = 1

    def __init_subclass__(cls, kind: str | None = None, **options: Any) -> None:
        super().__init_subclass__(**options)
        # A user's subclass keeps the kind of the class that it extends.
        if cls.__module__.startswith("leaveout."):
            cls._record_kind = kind or cls.__name__
            KINDS[cls._record_kind] = cls

    @classmethod
    def _saved_defaults(cls) -> Attributes:
        """The parameters, each with the value that it gets if a record lacks it."""
        return {}

    @classmethod
    def _upgrade_saved(cls, attributes: Attributes, version: int) -> Attributes:
        """The attributes of the next version, given those of this one."""
        return attributes

    @classmethod
    def _from_version_1(cls, attributes: Attributes) -> Attributes:
        """The attributes of this kind's first record, given those of a pickle in format 1."""
        return attributes

    def _saved_attributes(self) -> Attributes:
        """What to save."""
        return dict(vars(self))

    def _restore_saved(self, attributes: Attributes) -> None:
        """The reverse of `_saved_attributes`, on an empty object."""
        vars(self).update(attributes)

    def _given_models(self) -> list[Any]:
        """The fitted models that the user passed in, which are used as they are."""
        return []

    def _open_saved(self, attributes: Attributes, version: int) -> None:
        for older in range(version, self._record_version):
            attributes = self._upgrade_saved(attributes, older)
        self._restore_saved(self._saved_defaults() | attributes)

    def __reduce_ex__(self, protocol: Any) -> Any:
        if is_ours(self):
            return restore, _freeze(self)
        # The pickle must name a user's subclass, so it takes the usual way through the state.
        return super().__reduce_ex__(2)

    def __getstate__(self) -> Any:
        return _freeze(self)

    def __setstate__(self, state: Any) -> None:
        if isinstance(state, tuple):
            with reading(f"this saved {type(self).__name__}"):
                _pickle_reader(state[1]).fill(self, _engine.unpack(state[0]))
        else:
            self._open_saved(
                self._from_version_1(checked_attributes(state, type(self).__name__)), 1
            )

    def __copy__(self) -> Self:
        other = object.__new__(type(self))
        vars(other).update(vars(self))
        return other

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        other = memo[id(self)] = object.__new__(type(self))
        other._restore_saved(copy.deepcopy(self._saved_attributes(), memo))
        return other


def hold_in_engine(*classes: Any) -> None:
    """Give a record to classes of the engine, which have `saved` and `restore` and never change."""
    for held in classes:
        held._record_kind, held._record_version = held.__name__, 1
        held.__deepcopy__ = lambda self, memo: self
        held.__reduce_ex__ = lambda self, protocol: (restore, _freeze(self))
        KINDS[held._record_kind] = held


def is_ours(value: Any) -> bool:
    return KINDS.get(getattr(type(value), "_record_kind", "")) is type(value)


class NewerRecord(ValueError):
    """A later release wrote it."""


class Writer:
    """Makes records. `other(value, is_parameter)` makes those of values that are not ours.

    It also gets those in `outside`, and every collection after the first `room` items.
    """

    def __init__(
        self, other: Callable[[Any, bool], Node], outside: list[Any], room: float = math.inf
    ) -> None:
        self._other, self._is_parameter, self._room = other, False, room
        self._outside = {id(value) for value in outside}

    def write(self, value: Any) -> Node:
        items = count_items(value)
        self._room -= items
        if id(value) in self._outside or (items > 0 and self._room < 0):
            return self._other(value, self._is_parameter)
        if is_ours(value):
            return self.write_object(value)
        try:
            return write_value(value, self.write)
        except Unsupported:
            return self._other(value, self._is_parameter)

    def write_object(self, value: Any) -> Node:
        node = {"kind": value._record_kind, "version": value._record_version}
        if not isinstance(value, Saved):
            return node | {"state": value.saved()}
        state = value._saved_attributes()
        outer, self._is_parameter = self._is_parameter, True
        names = [name for name in value._saved_defaults() if name in state]
        node["parameters"] = {name: self.write(state.pop(name)) for name in names}
        self._is_parameter = False
        node["state"] = {name: self.write(item) for name, item in state.items()}
        self._is_parameter = outer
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
        if issubclass(KINDS[kind], Saved):
            return self.fill(object.__new__(KINDS[kind]), node)
        _require_known_version(KINDS[kind], node)
        with engine() as run:
            return KINDS[kind].restore(node["state"], run)

    def fill(self, blank: Saved, node: Node) -> Saved:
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


def _freeze(value: Any) -> tuple[bytes, list[Any]]:
    """The packed record, and the user's objects in it, which pickle saves by their own rules."""
    outside: list[Any] = []

    def leave_to_pickle(item: Any, is_parameter: bool) -> Node:
        outside.append(item)
        return {"kind": "outside", "number": len(outside) - 1}

    given = value._given_models() if isinstance(value, Saved) else []
    return _engine.pack(
        Writer(leave_to_pickle, given, _ROOM_IN_PICKLES).write_object(value)
    ), outside


def _pickle_reader(outside: list[Any]) -> Reader:
    return Reader({"outside": lambda node: outside[node["number"]]})


def restore(packed: bytes, outside: list[Any]) -> Any:
    """The one function that pickles name."""
    record = _engine.unpack(packed)
    with reading("this saved model"):
        return _pickle_reader(outside).read(record)


restore.__module__ = "leaveout._saving"
