"""What programs may rely on, as lines of text: signatures, fitted attributes and C++ headers.

`python tests/python/pins.py` rewrites the pin files, and prints the lines that they lose.
"""

import dataclasses
import inspect
import re
import warnings
from pathlib import Path

from sklearn.base import BaseEstimator

import leaveout
from declarations import declarations
from samples import BUILDERS

FOLDER = Path(__file__).parent
HEADERS = FOLDER.parents[1] / "cpp/include/leaveout"


def signature(function):
    found = inspect.signature(function)
    bare = [p.replace(annotation=p.empty) for p in found.parameters.values() if p.name != "self"]
    return str(found.replace(parameters=bare, return_annotation=found.empty))


def describe(name):
    item = getattr(leaveout, name)
    if inspect.isfunction(item):
        return [name + signature(item)]
    if not inspect.isclass(item) or issubclass(item, Warning):
        return [name]
    # Results are read, never constructed, so their fields are pinned and their order is not.
    lines = [name if issubclass(item, leaveout._base.Result) else name + signature(item)]
    members = (
        {field.name: "" for field in dataclasses.fields(item)}
        if dataclasses.is_dataclass(item)
        else {}
    )
    for base in item.__mro__[::-1]:
        for key in vars(base) if base.__module__.startswith("leaveout") else ():
            value = getattr(item, key, None)
            if not re.fullmatch(r"set_\w+_request", key):
                members[key] = (
                    signature(value) if inspect.isroutine(value) and key[0] != "_" else ""
                )
    return lines + [f"{name}.{key}{members[key]}" for key in sorted(members) if key[0] != "_"]


def signatures():
    return [line for name in sorted(leaveout.__all__) for line in describe(name)]


def fitted_attributes(model):
    """Those that can be read, properties included, and those of our estimators among them."""
    if not (isinstance(model, BaseEstimator) and type(model).__name__ in leaveout.__all__):
        return
    for name in dir(model):
        if name.endswith("_") and not name.startswith("_") and hasattr(model, name):
            yield f"{type(model).__name__}.{name}"
            yield from fitted_attributes(getattr(model, name))


def attributes():
    """Each line names its sample, since what a fit sets depends on its options."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", leaveout.LeaveoutWarning)
        return [
            f"{name} | {line}"
            for name in sorted(BUILDERS)
            for line in sorted(set(fitted_attributes(BUILDERS[name]())))
        ]


def headers():
    lines = []
    for name in sorted(path.relative_to(HEADERS).as_posix() for path in HEADERS.rglob("*.hpp")):
        source = (HEADERS / name).read_text(encoding="utf-8")
        lines += [name, *(f"{name} | {line}" for line in declarations(source))]
    return lines


PINS = {"api.txt": signatures, "attributes.txt": attributes, "headers.txt": headers}


def pinned(name):
    return (FOLDER / name).read_text(encoding="utf-8").splitlines()


def rewrite():
    for name, find in PINS.items():
        lines = find()
        for line in pinned(name):
            if line not in lines:
                print(f"{name} loses: {line}")
        (FOLDER / name).write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    rewrite()
