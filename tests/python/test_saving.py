"""Pickles: samples of every version, other processes and CPU levels, newer versions and damage."""

import copy
import functools
import inspect
import pickle
import pickletools
from pathlib import Path

import joblib
import numpy as np
import pytest
import sklearn
from sklearn.base import clone

import leaveout
from leaveout._core import saving
from leaveout._saving import FORMAT_VERSION, KINDS, restore
from samples import (
    BUILDERS,
    FOLDER,
    LOCKED,
    Subclass,
    X,
    Y,
    answers,
    assert_same_answers,
    is_estimator,
    rows_for,
)
from support import run_python

pytestmark = pytest.mark.filterwarnings("ignore::leaveout.LeaveoutWarning")
HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def built():
    return {name: build() for name, build in BUILDERS.items()}


def record_of(sample):
    return saving.unpack(sample.__getstate__()["record"])


def opened(record, sample):
    blank = restore(record["kind"])
    blank.__setstate__(sample.__getstate__() | {"record": saving.pack(record)})
    return blank


def objects_in(node):
    if isinstance(node, dict) and "version" in node and "kind" in node:
        yield node
    for child in (
        node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    ):
        yield from objects_in(child)


@pytest.mark.parametrize(
    "path", sorted(FOLDER.glob("*/*.pkl")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_samples_of_every_version_open_whole(path):
    sample, expected = pickle.loads(path.read_bytes())
    assert_same_answers(sample, expected)
    assert type(sample).__name__.removesuffix("Report").removeprefix("Set") in repr(sample)
    assert_same_answers(pickle.loads(pickle.dumps(sample)), expected)
    if is_estimator(sample):
        assert sample.get_params().keys() == BUILDERS[path.stem]().get_params().keys()
        rows = rows_for(sample)
        y = sample.classes_[1 * (Y > 0)] if hasattr(sample, "classes_") else np.exp(Y)
        refitted = clone(sample).fit(rows, y)
        assert refitted.n_features_in_ == rows.shape[1]


@pytest.mark.parametrize("name", BUILDERS)
def test_a_migrated_sample_has_the_attributes_of_a_new_fit(built, name):
    # Version 1 did not count categories, so such a model never warns of unseen ones.
    optional = {"_category_counts_"}

    def layout(sample):
        answers(sample)
        return [
            (node["kind"], set(node["state"]) - optional) for node in objects_in(record_of(sample))
        ]

    for path in FOLDER.glob(f"*/{name}.pkl"):
        old, new = layout(pickle.loads(path.read_bytes())[0]), layout(built[name])
        # The outcomes serve only to fit a split, which a selector of version 1 has fitted already.
        # An adaptive split of version 1 keeps its own kind of noise scale, and so its answers.
        gone, added = (
            ({"Noise", "FittedNoise"}, {"ErrorNoise", "ErrorScale"})
            if name == "split"
            else (set(), set())
        )
        assert {part[0] for part in old if part not in new} <= gone
        assert {part[0] for part in new if part not in old} <= {"Outcomes", *added}


def test_every_public_class_has_a_saved_sample():
    kinds = set()
    for name in BUILDERS:
        sample, _ = pickle.loads((FOLDER / f"version_{FORMAT_VERSION}/{name}.pkl").read_bytes())
        kinds |= {node["kind"] for node in objects_in(record_of(sample))}
    classes = {name for name in leaveout.__all__ if inspect.isclass(getattr(leaveout, name))}
    assert classes - kinds == {"LeaveoutWarning", "Dependence"}


@pytest.mark.parametrize("name", sorted(BUILDERS.keys() - {"subclass"}))
def test_a_pickle_names_one_function_of_the_package(built, name):
    words = [word for _, word, _ in pickletools.genops(pickle.dumps(built[name], protocol=3))]
    named = {word for word in words if isinstance(word, str) and word.startswith("leaveout")}
    assert named == {"leaveout._saving restore"}


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_every_protocol_works(built, protocol):
    for name in ("default", "huber", "chain", "subclass"):
        assert_same_answers(pickle.loads(pickle.dumps(built[name], protocol)), answers(built[name]))


def test_pickle_and_joblib_reach_a_new_process_at_the_baseline_level(built, tmp_path):
    pairs = [(sample, answers(sample)) for sample in built.values()]
    (tmp_path / "pickled").write_bytes(pickle.dumps(pairs))
    joblib.dump(pairs, tmp_path / "dumped")
    code = """
import sys, pickle, joblib
sys.path.insert(0, sys.argv[1])
pickle.load(open(sys.argv[1] + "/saved/version_1/huber.pkl", "rb"))  # Before leaveout is imported.
import leaveout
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
def test_a_flipped_bit_anywhere_in_the_record_is_found(built, name):
    state = built[name].__getstate__()
    packed = state["record"]
    for place in np.random.default_rng(0).integers(len(packed), size=40):
        damaged = bytearray(packed)
        damaged[place] ^= 1
        with pytest.raises(ValueError, match=r"damaged|truncated|not a|upgrade"):
            restore(built[name]._record_kind).__setstate__(state | {"record": bytes(damaged)})


def test_damage_to_a_sample_of_version_1_is_found():
    stream = (FOLDER / "version_1/ridge.pkl").read_bytes()
    coefficients = pickle.loads(stream)[0]._fit_.saved()["coefficients"]
    damaged = bytearray(stream)
    damaged[stream.index(coefficients.tobytes())] ^= 1
    with pytest.raises(ValueError, match="damaged"):
        pickle.loads(damaged)


def test_a_record_of_a_later_release_is_refused(built):
    def refused(change, message):
        record = record_of(built["default"])
        change(record)
        with pytest.raises(ValueError, match=f"{message}.*upgrade leaveout"):
            opened(record, built["default"])

    for k, node in enumerate(objects_in(record_of(built["default"]))):
        refused(lambda record, k=k: list(objects_in(record))[k].update(version=9), node["kind"])
    refused(lambda record: record["state"]["_method_"].update(kind="Novel"), "Novel")
    refused(lambda record: record["parameters"].update(novel=1), "novel")


def test_parameters_that_a_record_lacks_get_their_defaults(built):
    record = record_of(built["default"])
    record["parameters"] = {"adaptive": True}
    assert opened(record, built["default"]).get_params() == built["default"].get_params()


def test_an_older_version_of_a_kind_is_upgraded_step_by_step(monkeypatch):
    stream = pickle.dumps(leaveout.GeometricMixing(0.5))
    kind = KINDS["GeometricMixing"]
    monkeypatch.setattr(kind, "_record_version", 3)
    monkeypatch.setattr(kind, "_upgrade_saved", staticmethod(lambda old, v: old | {f"from_{v}": v}))
    assert vars(pickle.loads(stream)) == {"rate": 0.5, "scale": 1.0, "from_1": 1, "from_2": 2}


def test_a_subclass_and_the_users_own_attributes_survive():
    model = Subclass("hello").fit(X, Y)
    model.tags = {"owner": Path("me"), 3: (np.float32(1.5), b"x")}
    for other in (pickle.loads(pickle.dumps(model)), copy.deepcopy(model), copy.copy(model)):
        assert (type(other), other.note, other.tags) == (Subclass, "hello", model.tags)
        np.testing.assert_array_equal(other.predict(X), model.predict(X))


def test_requests_for_metadata_survive(tmp_path):
    with sklearn.config_context(enable_metadata_routing=True):
        model = leaveout.ConformalRegressor().set_fit_request(strata="region")
        leaveout.save(model, tmp_path / "model")
        for other in (pickle.loads(pickle.dumps(model)), leaveout.load(tmp_path / "model")):
            assert other.get_metadata_routing().fit.requests["strata"] == "region"


def test_the_fitted_model_is_saved_once(built):
    kinds = [node["kind"] for node in objects_in(record_of(built["default"]))]
    assert kinds.count("StableRidge") == 1
    again = pickle.loads(pickle.dumps(built["default"]))
    assert again.estimator_ is again._method_.fit.learner.model


def test_a_pickle_takes_more_values_than_a_record_does():
    model = leaveout.StableRidge(1.0).fit(X, Y)
    model.names_ = list(range(600_000))
    assert pickle.loads(pickle.dumps(model)).names_ == model.names_
    assert len(model.__getstate__()["record"]) < 20_000


def test_users_values_keep_their_cycles_and_their_sharing():
    inner = leaveout.StableRidge(1.0)
    model = leaveout.ConformalRegressor(inner).fit(X, Y)
    model.helper, model.notes = functools.partial(model.predict, X), {"self": model}
    first, second = pickle.loads(pickle.dumps([inner, model]))
    assert second.estimator is first and second.notes["self"] is second
    np.testing.assert_array_equal(second.helper(), model.predict(X))
    shared, deep = np.zeros(100_000), functools.reduce(lambda inner, _: (inner,), range(80), ())
    result = leaveout.rove(
        lambda rows: (shared, deep, rows.mean()), lambda c, r: (r - c[2]) ** 2, Y
    )
    assert len(pickle.dumps(result)) < 2 * shared.nbytes
    assert pickle.loads(pickle.dumps(result)).winner[1] == deep


@pytest.mark.parametrize("name", LOCKED)
def test_a_subclass_that_pickles_in_its_own_way_opens_and_copies(name):
    sample, expected = pickle.loads((FOLDER / f"own_hooks/version_1/{name}.pkl").read_bytes())
    for other in (pickle.loads(pickle.dumps(sample)), copy.deepcopy(sample), copy.copy(sample)):
        assert other.lock is not sample.lock
        assert_same_answers(other, expected)


def test_a_subclass_may_add_to_the_state_or_leave_out_a_newer_parameter():
    class Older(leaveout.ConformalSelector):
        def __init__(self):
            vars(self).update(leaveout.ConformalSelector().get_params())
            del self.pos_label

        def __getstate__(self):
            return super().__getstate__() | {"application": 3}

    class OlderRegressor(leaveout.ConformalRegressor):
        def __init__(self):
            vars(self).update(leaveout.ConformalRegressor().get_params())
            del self.conformity_score

    selector = Older().fit(X, Y)
    selector.method_ = "mine"
    np.testing.assert_array_equal(copy.deepcopy(selector).p_values(X), selector.p_values(X))
    assert OlderRegressor().fit(X, Y).method_ == "exact"
