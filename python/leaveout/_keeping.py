"""Values that are worked out once, with no lock that a forked process could inherit."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Keeper:
    """Keeps values between calls, outside `vars`, so that they are never saved or copied.

    Threads that ask at the same moment may each work a value out.
    """

    __slots__ = ("_kept",)
    _kept: dict[str, tuple[object, Any]]

    def _keep(self, name: str, source: object, make: Callable[[], T]) -> T:
        """What `make` returned for this name, unless it was made from another `source` object."""
        try:
            kept = self._kept
        except AttributeError:
            kept = {}
            object.__setattr__(self, "_kept", kept)  # The object may be frozen.
        entry = kept.get(name)
        if entry is None or entry[0] is not source:
            entry = kept[name] = (source, make())
        return entry[1]


class cached_property(Generic[T]):
    """As that of `functools`, which in Python 3.11 holds one lock for all objects of a class."""

    def __init__(self, method: Callable[[Any], T]) -> None:
        self._method, self.__doc__ = method, method.__doc__

    def __get__(self, owner: Any, kind: type | None = None) -> T:
        if owner is None:
            return self  # type: ignore[return-value]
        value = vars(owner)[self._method.__name__] = self._method(owner)
        return value
