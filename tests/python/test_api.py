"""What programs rely on, and the direction of calls between the parts."""

import difflib
import inspect
import re
from pathlib import Path

import pytest
from sklearn.base import BaseEstimator

import leaveout
from declarations import declarations
from pins import PINS, describe, pinned

ROOT = Path(__file__).parents[2]
FAMILIES = ("conformal", "voting", "levelset", "certify")
ESTIMATORS = [
    name
    for name in leaveout.__all__
    if BaseEstimator in getattr(getattr(leaveout, name), "__mro__", ())
]


@pytest.mark.parametrize("name", PINS)
def test_what_programs_rely_on_is_pinned(name):
    changes = list(difflib.unified_diff(pinned(name), PINS[name](), n=0, lineterm=""))[2:]
    assert not changes, "\n".join(
        [
            f"tests/python/{name} differs from the code. Nothing released may go or change its "
            "meaning. To pin additions, run: python tests/python/pins.py",
            *changes,
        ]
    )


def test_every_estimator_has_pinned_attributes():
    assert set(ESTIMATORS) == {re.split(r" \| |\.", line)[1] for line in pinned("attributes.txt")}


@pytest.mark.parametrize("name", ESTIMATORS)
def test_an_estimator_shows_and_asks_for_only_what_it_takes(name):
    kind = getattr(leaveout, name)
    parameters = inspect.signature(kind).parameters
    plain = {line.partition(".")[2] for line in describe(name)[1:] if line[-1] not in ")_"}
    assert {key for key in plain if not isinstance(getattr(kind, key), property)} <= {*parameters}
    assert {"n_jobs", "verbose"} <= {*parameters}
    model = kind(**{key: None for key, p in parameters.items() if p.default is p.empty})
    assert {*model._get_metadata_request().fit.requests} <= {
        *inspect.signature(kind.fit).parameters
    }


def test_a_header_is_reduced_to_its_declarations():
    source = """
        #pragma once
        namespace a::b {
        inline constexpr Index kMost = Index{1} << 20;  // A limit; or {not}.
        enum class Kind { plain, /* gone, */ odd = 2 };
        template <class T = int>
        class Box final : public Base {
          int hidden_;
         public:
          Box(T size,
              Options options = {.name = "//"}) : Base(size), hidden_{1}, more_{2} { grow(); }
          bool operator==(const Box&) const { return true; }
          std::function<void(int)> call = {};
         private:
          struct Part { int x; };
        };
        double last(Kind kind);
        }
    """
    assert declarations(source) == [
        "a::b | inline constexpr Index kMost = Index{1}<<20",
        "a::b | enum class Kind",
        "a::b::Kind | plain",
        "a::b::Kind | odd = 2",
        "a::b | template<class T = int> class Box final : public Base",
        'a::b::Box | Box(T size, Options options = {.name = "//"})',
        "a::b::Box | bool operator==(const Box&) const",
        "a::b::Box | std::function<void(int)> call = {}",
        "a::b | double last(Kind kind)",
    ]


def test_every_module_of_the_engine_has_a_stub():
    # stubtest starts from the stubs, so it would not miss a whole module.
    modules = {name for name, item in vars(leaveout._core).items() if inspect.ismodule(item)}
    stubs = {path.stem for path in ROOT.glob("python/leaveout/_core/*.pyi")}
    assert stubs == {"__init__", *modules}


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


# The second calls none, but lists the modules that old pickles name.
EVERY_FAMILY = ("python/leaveout/__init__.py", "python/leaveout/_saving/_version_1.py")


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
        if path.relative_to(ROOT).as_posix() not in EVERY_FAMILY:
            assert set(reference.findall(text)) <= set(path.relative_to(ROOT).parts), path
        assert "#include <pybind11" not in text, path
        assert "include" not in path.parts[len(ROOT.parts) :] or "#include <Eigen" not in text, path


def test_no_two_types_of_the_engine_share_a_name():
    """The linker would merge their members without a word."""
    places = {}
    for path in [*ROOT.glob("cpp/**/*.hpp"), *ROOT.glob("cpp/**/*.cpp")]:
        source = re.sub(r"(?s)namespace \{.*?\}  // namespace\n", "", path.read_text("utf-8"))
        space = re.findall(r"^namespace (\S+) \{", source, re.MULTILINE)[:1]
        for name in re.findall(r"^(?:struct|class) (\w+)(?: [^;{]*)? \{", source, re.MULTILINE):
            assert places.setdefault((*space, name), path) == path, name
