"""The base class of all that is saved, and how it pickles and copies."""

import copy
import functools
from typing import Any, ClassVar, Self

from leaveout._core import saving as _engine
from leaveout._saving._records import FORMAT_VERSION, KINDS, Reader, Writer, is_ours, reading
from leaveout._saving._values import Node
from leaveout._saving._version_1 import checked_attributes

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
        else:
            _respect_own_hooks(cls)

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
        """The attributes of this kind's first record, given those of a pickle in format 1.

        Attributes that need no converting, or are converted already, must stay as they are.
        """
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

    def _users_values(self) -> list[Any]:
        """What the user put here, which may be any object and be shared with any other."""
        return self._given_models()

    def _open_saved(self, attributes: Attributes, version: int) -> None:
        for older in range(version, self._record_version):
            attributes = self._upgrade_saved(attributes, older)
        self._restore_saved(self._saved_defaults() | attributes)

    def __reduce_ex__(self, protocol: Any) -> Any:
        if is_ours(self):
            # The state comes after the empty object, so that a user's value may refer back to it.
            return restore, (self._record_kind,), self.__getstate__()
        # The pickle must name a user's subclass, so it takes the usual way.
        return super().__reduce_ex__(2)

    def __getstate__(self) -> dict[str, Any]:
        return _state_of(self)

    def __setstate__(self, state: Any) -> None:
        name = type(self).__name__
        if isinstance(state, dict) and "record" in state:
            record = _engine.unpack(state["record"])
            with reading(f"this saved {name}"):
                _reader(state).fill(self, record)
        else:
            self._open_saved(self._from_version_1(checked_attributes(state, name)), 1)

    def __copy__(self) -> Self:
        other = object.__new__(type(self))
        vars(other).update(vars(self))
        return other

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        other = memo[id(self)] = object.__new__(type(self))
        other._restore_saved(copy.deepcopy(self._saved_attributes(), memo))
        return other


def _respect_own_hooks(cls: Any) -> None:
    """For a user's subclass that pickles in its own way."""
    hooks = ("__getstate__", "__setstate__", "__reduce__", "__reduce_ex__")
    own = [name for name in hooks if getattr(cls, name) is not getattr(Saved, name)]
    for name in ("__copy__", "__deepcopy__") if own else ():
        if getattr(cls, name) is getattr(Saved, name):
            setattr(cls, name, None)  # Copying then goes through the hooks.
    if "__setstate__" not in own:
        return
    set_state = cls.__setstate__

    # Its state may be the bare attributes of an older release.
    @functools.wraps(set_state)
    def set_and_convert(self: Saved, state: Any) -> None:
        set_state(self, state)
        self.__dict__ = self._saved_defaults() | self._from_version_1(vars(self))

    cls.__setstate__ = set_and_convert


def hold_in_engine(*classes: Any) -> None:
    """Give a record to classes that have `saved` and `restore`, and whose objects never change."""
    for held in classes:
        held._record_kind, held._record_version = held.__name__, 1
        held.__deepcopy__ = lambda self, memo: self
        held.__reduce_ex__ = lambda self, protocol: (restore, (self._record_kind, _state_of(self)))
        KINDS[held._record_kind] = held


def restore(kind: str, state: dict[str, Any] | None = None) -> Any:
    """The one function that pickles name. Without a state, it gives an object that awaits one."""
    if kind not in KINDS:
        raise ValueError(f"this release does not know a saved {kind}; upgrade leaveout")
    if state is None:
        return object.__new__(KINDS[kind])
    record = _engine.unpack(state["record"])
    with reading(f"this saved {kind}"):
        return _reader(state).read(record)


restore.__module__ = "leaveout._saving"


def _state_of(value: Any) -> dict[str, Any]:
    """The packed record, and the user's objects in it, which pickle saves by their own rules."""
    outside: list[Any] = []

    def leave_to_pickle(item: Any, place: str) -> Node:
        outside.append(item)
        return {"kind": "outside", "number": len(outside) - 1}

    def users_objects(owner: Saved) -> list[Any]:
        return [item for item in owner._users_values() if not _is_flat(item)]

    record = Writer(leave_to_pickle, users_objects, _ROOM_IN_PICKLES).write_object(value)
    return {"format_version": FORMAT_VERSION, "record": _engine.pack(record), "outside": outside}


def _is_flat(value: Any) -> bool:
    """Whether it is a few plain values, which can refer to nothing."""
    items = value if type(value) in (list, tuple) else [value]
    return len(items) <= 1000 and all(
        item is None or type(item) in (bool, int, float) or (type(item) is str and len(item) < 1000)
        for item in items
    )


def _reader(state: dict[str, Any]) -> Reader:
    return Reader({"outside": lambda node: state["outside"][node["number"]]})
