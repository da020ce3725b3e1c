"""Saving. Every model and result becomes a record, which a pickle or an archive then holds."""

from leaveout._saving._archive import load, save
from leaveout._saving._records import FORMAT_VERSION, KINDS, is_ours
from leaveout._saving._saved import Attributes, Saved, hold_in_engine, restore

__all__ = [
    "FORMAT_VERSION",
    "KINDS",
    "Attributes",
    "Saved",
    "hold_in_engine",
    "is_ours",
    "load",
    "restore",
    "save",
]
