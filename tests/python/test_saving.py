"""Saved models: old samples, other processes and CPU levels, newer versions and damage."""

import copy
import inspect
import pickle
import pickletools
from pathlib import Path

import joblib
import numpy as np
import pytest

import leaveout
from leaveout._saving import FORMAT_VERSION
from samples import BUILDERS, FOLDER, answers, assert_same_answers
from support import run_python

pytestmark = pytest.mark.filterwarnings("ignore::leaveout.LeaveoutWarning")
HERE = str(Path(__file__).parent)


@pytest.fixture(scope="module")
def built():
    return {name: build() for name, build in BUILDERS.items()}


@pytest.mark.parametrize(
    "path", sorted(FOLDER.glob("*/*.pkl")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_samples_of_every_version_open(path):
    assert_same_answers(*pickle.loads(path.read_bytes()))


def test_every_public_class_has_a_saved_sample():
    words = set()
    for name in BUILDERS:
        stream = (FOLDER / f"version_{FORMAT_VERSION}" / f"{name}.pkl").read_bytes()
        words |= {word for _, word, _ in pickletools.genops(stream) if isinstance(word, str)}
    classes = {name for name in leaveout.__all__ if inspect.isclass(getattr(leaveout, name))}
    assert classes - words == {"LeaveoutWarning", "Dependence"}


def test_pickle_and_joblib_reach_a_new_process_at_the_baseline_level(built, tmp_path):
    pairs = [(sample, answers(sample)) for sample in built.values()]
    (tmp_path / "pickled").write_bytes(pickle.dumps(pairs))
    joblib.dump(pairs, tmp_path / "dumped")
    code = """
import sys, pickle, joblib, leaveout
sys.path.insert(0, sys.argv[1])
from samples import assert_same_answers
pickled, dumped = sys.argv[2:]
pairs = pickle.load(open(pickled, "rb")) + joblib.load(dumped) + joblib.load(dumped, mmap_mode="r")
for pair in pairs:
    assert_same_answers(*pair)
print(leaveout.cpu_level(), len(pairs))
"""
    printed = run_python(
        code, HERE, tmp_path / "pickled", tmp_path / "dumped", LEAVEOUT_CPU_LEVEL="baseline"
    )
    assert printed.split() == ["baseline", str(3 * len(pairs))]


@pytest.mark.parametrize("name", BUILDERS)
def test_a_newer_or_damaged_state_is_refused(built, name):
    sample = built[name]
    state = sample.__getstate__()

    def restore(state):
        object.__new__(type(sample)).__setstate__(state)

    restore(copy.deepcopy(state))
    with pytest.raises(ValueError, match=f"format version {FORMAT_VERSION + 1}.*upgrade leaveout"):
        restore(state | {"format_version": FORMAT_VERSION + 1})
    attributes = state["attributes"]
    damaged = [None, {}, state | {"attributes": attributes | {"extra": 1}}]
    for key, value in attributes.items():
        damaged.append(state | {"attributes": {k: v for k, v in attributes.items() if k != key}})
        if isinstance(value, np.ndarray) and value.dtype.kind == "f" and value.size > 0:
            damaged.append(state | {"attributes": attributes | {key: value[:-1]}})
    for state in damaged:
        with pytest.raises(ValueError, match="damaged"):
            restore(state)


def test_a_flipped_bit_inside_the_engines_state_is_found(built):
    stream = bytearray(pickle.dumps(built["ridge"]))
    stream[stream.index(built["ridge"]._fit_.fields()["whitener"].tobytes())] ^= 1
    with pytest.raises(ValueError, match="damaged"):
        pickle.loads(stream)
