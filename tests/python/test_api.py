"""The public names and signatures, and the direction of calls between the parts."""

import dataclasses
import inspect
import re
from pathlib import Path

import pytest

import leaveout

ROOT = Path(__file__).parents[2]
FAMILIES = ("conformal", "voting", "levelset", "certify")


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


def test_names_and_signatures_are_pinned():
    lines = [line for name in sorted(leaveout.__all__) for line in describe(name)]
    assert lines == (ROOT / "tests/python/api.txt").read_text().splitlines()


def test_everything_else_is_private():
    public = {name for name in vars(leaveout) if not name.startswith("_")}
    assert public == {*leaveout.__all__, *FAMILIES}
    assert [path for path in ROOT.glob("python/**/*.py") if not path.name.startswith("_")] == []


@pytest.mark.parametrize("name", leaveout.__all__)
def test_documented_with_the_shared_options_alike(name):
    assert getattr(leaveout, name).__doc__
    assert f"::: leaveout.{name}\n" in (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    shared = ["random_state=0", "n_jobs=None", "verbose=False"]
    line = describe(name)[0]
    present = [option for option in shared if option.partition("=")[0] + "=" in line]
    assert not present or line.endswith(", ".join(present) + ")")


def test_calls_go_one_way():
    lead_in = r'#include "(?:leaveout/)?|from leaveout\.|_core\.|_core import '
    reference = re.compile(rf"(?:{lead_in})({'|'.join(FAMILIES)})\b")
    sources = [
        *ROOT.glob("python/**/*.py"),
        *ROOT.glob("cpp/src/**/*pp"),
        *ROOT.glob("cpp/include/**/*pp"),
    ]
    assert len(sources) > 100
    for path in sources:
        text = path.read_text(encoding="utf-8")
        if path != ROOT / "python/leaveout/__init__.py":
            assert set(reference.findall(text)) <= set(path.relative_to(ROOT).parts), path
        assert "#include <pybind11" not in text, path
        assert "include" not in path.parts[len(ROOT.parts) :] or "#include <Eigen" not in text, path
