"""The archive as a container: exact round trips, the layout, bad archives and files on disk."""

import errno
import json
import os
import pickle
import re
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from leaveout._core import saving
from reference.xxh64 import xxh64

DTYPES = ["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]
SAMPLE = {"name": "é", "folds": [{"scores": np.arange(6.0).reshape(2, 3)}], "kept": np.ones(3, "?")}
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")

keys = st.text(max_size=4) | st.sampled_from(
    ["$array", "$float", "$$array", "$", "__metadata__", "/", "~1", "0", "a/0", "a", "\0"]
)
arrays = hnp.arrays(st.sampled_from(DTYPES), hnp.array_shapes(min_dims=0, min_side=0, max_side=3))
leaves = st.none() | st.booleans() | st.integers(-(2**63), 2**64 - 1) | st.floats() | keys | arrays
records = st.recursive(
    leaves, lambda inner: st.lists(inner) | st.dictionaries(keys, inner), max_leaves=12
)


def exactly(value):
    """A form in which two records are equal only if their types, signs and orders are."""
    if isinstance(value, dict):
        return dict, [(key, exactly(entry)) for key, entry in value.items()]
    if isinstance(value, list):
        return list, [exactly(item) for item in value]
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    return type(value), repr(value), isinstance(value, float) and np.signbit(value)


def nested(depth, leaf=None):
    for _ in range(depth):
        leaf = [leaf]
    return leaf


def forge(tree, arrays=None, data=b"", version="2"):
    """An archive written from docs/archive.md alone, with a correct checksum."""
    text = tree if isinstance(tree, str) else json.dumps(tree)
    metadata = {"format": "leaveout", "checksum": "0" * 16, "version": version, "record": text}
    header = json.dumps({"__metadata__": metadata, **(arrays or {})}, separators=(",", ":"))
    whole = struct.pack("<Q", len(header)) + header.encode() + data
    return whole[:57] + b"%016x" % xxh64(whole) + whole[73:]


def tensor(shape, begin, end, dtype="U8"):
    return {"dtype": dtype, "shape": shape, "data_offsets": [begin, end]}


@settings(max_examples=60)
@given(records)
def test_round_trip_is_exact_and_the_bytes_are_safetensors(record):
    archive = saving.pack(record)
    restored = saving.unpack(archive)
    assert exactly(restored) == exactly(record)
    assert saving.pack(restored) == archive
    assert int(archive[57:73], 16) == xxh64(archive[:57] + b"0" * 16 + archive[73:])
    for pointer, array in safetensors.numpy.load(archive).items():
        found = record
        for step in pointer.split("/")[1:]:
            key = step.replace("~1", "/").replace("~0", "~")
            found = found[int(key) if isinstance(found, list) else key]
        assert exactly(array) == exactly(found)


def test_awkward_values_are_kept():
    random_floats = np.frombuffer(np.random.default_rng(0).bytes(80_000))
    record = {
        "floats": [0.0, -0.0, 1.0, 1e22, 2.0**63, 5e-324, np.inf, -np.inf, np.nan, -np.nan],
        "random": random_floats[np.isfinite(random_floats)].tolist(),
        "integers": [0, 1, True, -(2**63), 2**63 - 1, 2**63, 2**64 - 1],
        "markers": [{"$array": "/a"}, {"$float": "nan"}, {"$$float": np.nan}, {}, []],
        "text": ["a\0b", '"\\', "\ufeff", "😀"],
        "a": [np.zeros(1)],
        "a/0": np.ones(1),
        "a~10": np.empty((2**24, 0)),
        "deep": nested(99, np.array(np.nan)),
    }
    assert exactly(saving.unpack(saving.pack(record))) == exactly(record)


def test_many_keys_and_arrays_are_kept():
    record = {str(-k): np.array(k) for k in range(30_000)}
    assert exactly(saving.unpack(saving.pack(record))) == exactly(record)


def test_arrays_are_stored_by_value_and_read_into_their_own_memory():
    values = np.arange(12.0).reshape(3, 4)
    unaligned = np.frombuffer(b"\0" + values.tobytes(), offset=1).reshape(3, 4)
    forms = [values, np.asfortranarray(values), values.astype(">f8"), unaligned]
    assert len({saving.pack(form) for form in forms}) == 1

    flags = np.array([0, 1, 2, 255], "u1").view("?")
    archive = saving.pack([flags, values, values])
    flags, first, second = saving.unpack(archive)
    assert flags.view("u1").tolist() == [0, 1, 1, 1]
    assert first.flags.aligned and first.flags.c_contiguous
    first[:] = -1
    assert (second == values).all() and (saving.unpack(archive)[1] == values).all()


def test_safetensors_opens_a_file(tmp_path):
    path = tmp_path / "model"
    saving.write(SAMPLE, bytes(path))
    assert path.read_bytes() == saving.pack(SAMPLE)
    with safetensors.safe_open(path, "numpy") as file:
        metadata = file.metadata()
        assert (file.get_tensor("/folds/0/scores") == SAMPLE["folds"][0]["scores"]).all()
    assert (metadata["format"], metadata["version"]) == ("leaveout", str(saving.FORMAT_VERSION))
    assert json.loads(metadata["record"])["kept"] == {"$array": "/kept"}


def test_an_archive_written_from_the_description_opens():
    archive = forge({"$$a": [{"$array": "x"}]}, {"x": tensor([2], 0, 2)}, b"\3\4")
    assert exactly(saving.unpack(archive)) == exactly({"$a": [np.array([3, 4], "u1")]})


def cyclic(container):
    if isinstance(container, list):
        container += [container, container]
    else:
        container["self"] = container
    return container


BAD_RECORDS = {
    "deep": (lambda: nested(101), "nested more than 100"),
    "very deep": (lambda: nested(100_000), "nested more than 100"),
    "cyclic list": (lambda: cyclic([]), "contains itself"),
    "cyclic dict": (lambda: cyclic({}), "contains itself"),
    "large": (lambda: 2**64, "64 bits"),
    "small": (lambda: -(2**63) - 1, "64 bits"),
    "surrogate": (lambda: "\ud800", "surrogates"),
    "surrogate key": (lambda: {"\ud800": 1}, "surrogates"),
    "number as key": (lambda: {1: 1}, "keys must be text"),
    "bytes as key": (lambda: {b"a": 1}, "keys must be text"),
    "set": (lambda: {1}, "cannot hold <class 'set'>"),
    "complex": (lambda: np.zeros(1, complex), "array of complex128"),
    "objects": (lambda: np.zeros(1, object), "array of object"),
    "giant empty": (lambda: np.empty((2**40, 0)), "too large"),
    "long names": (lambda: {"k" * 10**6: [np.zeros(0)] * 10**4}, "header takes more"),
}


@pytest.mark.parametrize("case", BAD_RECORDS)
def test_bad_record_is_refused_and_the_old_file_stays(case, tmp_path):
    build, cause = BAD_RECORDS[case]
    path = tmp_path / "model"
    path.write_bytes(b"old")
    with pytest.raises(ValueError, match=cause):
        saving.write(build(), bytes(path))
    assert path.read_bytes() == b"old" and os.listdir(tmp_path) == ["model"]


A, B = {"$array": "a"}, {"$array": "b"}
GOOD = saving.pack(SAMPLE)
BAD_ARCHIVES = {
    "empty": (b"", "is empty"),
    "text": (b"x,y\n1,2\n3,4\n", "not a leaveout archive"),
    "pickle": (pickle.dumps(SAMPLE), "looks like a pickle"),
    "safetensors": (safetensors.numpy.save({"w": np.ones(9)}), "not a leaveout archive"),
    "cut header": (GOOD[:100], "is truncated"),
    "cut array": (GOOD[:-1], f"truncated: it has {len(GOOD) - 1} bytes"),
    "extended": (GOOD + b"\0\0", "2 bytes follow"),
    "flipped": (GOOD[:-9] + b"\1" + GOOD[-8:], "checksum does not match"),
    "giant header": (b"\xff" * 8 + GOOD[8:], "header takes more"),
    "no header": (bytes(8) + GOOD[8:], "header is too short"),
    "newer": (forge(None, {"a": "anything"}, version="3"), "version 3.*upgrade leaveout"),
    "no version": (forge(None, version="2x"), "version '2x' is unknown"),
    "deep tree": (forge("[" * 10**5), "nested more than"),
    "just too deep": (forge(nested(100, [])), "nested more than"),
    "deep header": (forge(None, {"a": nested(200)}), "nested more than"),
    "two values": (forge("1 2"), "JSON is not valid"),
    "hidden text": (forge("1\0002"), "zero byte"),
    "surrogate": (forge('"\\ud800"'), "JSON is not valid"),
    "same key": (forge('{"a":1,"a":2}'), "'a' occurs twice"),
    "marker": (forge({"$set": []}), r"marker '\$set'"),
    "number": (forge({"$float": "1"}), "number '1' is unknown"),
    "missing": (forge(A), "'a' is missing"),
    "long name": (forge({"$array": "\0" + "é" * 1000}), r"'\?é{50}\.\.\.' is missing"),
    "used twice": (forge([A, A], {"a": tensor([1], 0, 1)}, b"x"), "used twice"),
    "unused": (forge(None, {"a": tensor([1], 0, 1)}, b"x"), "never used"),
    "overlap": (forge([A, B], {"a": tensor([2], 0, 2), "b": tensor([1], 1, 2)}, b"xy"), "overlaps"),
    "gap": (forge(A, {"a": tensor([1], 1, 2)}, b"xy"), "leaves a gap"),
    "short": (forge(A, {"a": tensor([9], 0, 1)}, b"x"), "does not fit its shape"),
    "terabyte": (forge(A, {"a": tensor([2**40], 0, 2**40)}), "is truncated"),
    "overflow": (forge(A, {"a": tensor([2**32, 2**32], 0, 0)}), "impossible shape"),
    "negative": (forge(A, {"a": tensor([-1, -1], 0, 1)}, b"x"), "impossible shape"),
    "empty overflow": (forge(A, {"a": tensor([0, 2**62, 4], 0, 0)}), "impossible shape"),
    "giant empty": (forge(A, {"a": tensor([2**31, 0], 0, 0)}), "too large"),
    "dimensions": (forge(A, {"a": tensor([1] * 33, 0, 1)}, b"x"), "more than 32 dimensions"),
    "type": (forge(A, {"a": tensor([1], 0, 2, "BF16")}, b"xy"), "type 'BF16' is unknown"),
    "flag": (forge(A, {"a": tensor([1], 0, 1, "BOOL")}, b"\2"), "neither 0 nor 1"),
}


@pytest.mark.parametrize("case", BAD_ARCHIVES)
def test_bad_archive_is_refused_with_the_file_and_the_cause(case, tmp_path):
    archive, cause = BAD_ARCHIVES[case]
    with pytest.raises(ValueError, match=cause):
        saving.unpack(archive)
    path = tmp_path / "model"
    path.write_bytes(archive)
    with pytest.raises(ValueError, match=f"^'{re.escape(str(path))}' .*{cause}"):
        saving.read(bytes(path))


@pytest.mark.parametrize("use", [saving.read, lambda path: saving.write(SAMPLE, path)])
def test_bad_path_raises_as_open_does(use, tmp_path):
    missing = tmp_path / "absent" / "model"
    with pytest.raises(FileNotFoundError) as raised:
        use(bytes(missing))
    assert (raised.value.errno, raised.value.filename) == (errno.ENOENT, str(missing))
    with pytest.raises(FileNotFoundError):
        use(b"")
    with pytest.raises(IsADirectoryError):
        use(bytes(tmp_path))
    with pytest.raises(ValueError, match="zero byte"):
        use(bytes(tmp_path / "a") + b"\0b")
    assert os.listdir(tmp_path) == []


@posix_only
@pytest.mark.parametrize("use", [saving.read, lambda path: saving.write(SAMPLE, path)])
def test_pipe_and_loop_of_links_are_refused(use, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ValueError, match="not a regular file"):
        use(bytes(tmp_path / "pipe"))
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(OSError) as raised:
        use(bytes(tmp_path / "loop"))
    assert raised.value.errno == errno.ELOOP


@pytest.mark.skipif(sys.platform != "linux", reason="needs names that are not UTF-8")
def test_any_name_serves(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = b"\xff" + "é".encode() * 127
    saving.write(1, name)
    assert saving.read(name) == 1
    os.truncate(name, 0)
    with pytest.raises(ValueError, match=r"^'\\xffé+' is empty"):
        saving.read(name)


@posix_only
def test_save_follows_links_and_keeps_permissions(tmp_path):
    (tmp_path / "real").mkdir()
    link, target, plain = tmp_path / "link", tmp_path / "real/model", tmp_path / "plain"
    link.symlink_to("real/model")
    plain.touch()
    saving.write(1, bytes(link))
    assert target.stat().st_mode == plain.stat().st_mode

    target.chmod(0o640)
    owner = (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(target, *owner)
    saving.write(2, bytes(link))
    assert link.is_symlink() and saving.read(bytes(target)) == 2
    facts = target.stat()
    assert (facts.st_mode & 0o777, facts.st_uid, facts.st_gid) == (0o640, *owner)
    assert os.listdir(target.parent) == ["model"]


# The limit on the size of files stands in for a full disk. The superuser may write to any file, so
# the process then becomes an ordinary user.
FAILING_SAVES = """
import errno, os, resource, numpy
from leaveout._core import saving

def attempt(size):
    try:
        saving.write(numpy.zeros(size), b"model")
    except OSError as error:
        print(errno.errorcode[error.errno])

resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
attempt(200)  # This much waits in a buffer, and fails only when it is flushed.
attempt(200_000)
os.chmod("model", 0o444)
os.chmod(".", 0o777)
if os.geteuid() == 0:
    os.seteuid(1234)
attempt(1)
"""


@posix_only
def test_failed_save_leaves_the_old_file_and_no_litter(tmp_path):
    saving.write(SAMPLE, bytes(tmp_path / "model"))
    command = [sys.executable, "-B", "-c", FAILING_SAVES]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["EFBIG", "EFBIG", "EACCES"]
    assert (tmp_path / "model").read_bytes() == GOOD and os.listdir(tmp_path) == ["model"]


@posix_only
def test_readers_see_whole_files_while_others_save(tmp_path):
    path = bytes(tmp_path / "model")

    def save_and_read(size):
        saving.write(np.full(size, size), path)
        found = saving.read(path)
        return (found == len(found)).all()

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(save_and_read, range(1000, 41_000, 1000)))
    assert os.listdir(tmp_path) == ["model"]
