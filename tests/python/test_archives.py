"""`save` and `load`: what an archive holds, what it refuses, and records that no save wrote."""

import contextlib
import datetime
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

import leaveout as lo
from leaveout._core import saving
from samples import (
    BUILDERS,
    FOLDER,
    LABELS,
    MIXED,
    Column,
    Sigmoid,
    X,
    Y,
    answers,
    assert_same_answers,
)

pytestmark = pytest.mark.filterwarnings("ignore::leaveout.LeaveoutWarning")

GIVEN = {
    "split": Column(0),
    "selector_split": Column(0),
    "split_sets": Sigmoid(0),
    "given_venn_abers": Sigmoid(0),
    "quantile": (Column(0), Column(1)),
    "levelset_regressor": [Column(0), Column(1)],
}
REFUSED = {
    **dict.fromkeys(["bagging", "full", "multi_split", "exchangeable_split"], "Mean"),
    **{
        "split_strata": "Mean",
        "relative": "Mean",
        "cross_sets": "Mean",
        "venn_abers": "Mean",
        "rove_classifier": "Mean",
        "own_model": "OwnMean",
    },
    **{"preprocessed": "Doubler", "subclass": "Subclass", "beta": "halving"},
}
# They hold models of scikit-learn's that the user never named.
DEFAULTS = {
    "trees": lambda: lo.ConformalRegressor(lo.StableBagging(n_estimators=4, max_samples=9)).fit(
        MIXED, Y
    ),
    "logistic_vote": lambda: lo.ROVEClassifier(n_candidates=3).fit(MIXED, LABELS),
    "sparse_vote": lambda: lo.ROVERegressor(n_candidates=3).fit(sparse.csr_array(X), Y),
    "frozen_ridge": lambda: lo.ConformalRegressor(FrozenEstimator(BUILDERS["ridge"]())).fit(
        MIXED, Y
    ),
    "listed_ridge": lambda: lo.LevelSetRegressor([BUILDERS["ridge"]()]).fit(MIXED, Y),
    "generator": lambda: lo.StableSGD(random_state=np.random.default_rng(0)).fit(X, Y),
}
ARCHIVED = {name: build for name, build in (BUILDERS | DEFAULTS).items() if name not in REFUSED}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.leaveout"


@pytest.mark.parametrize("name", ARCHIVED)
def test_an_archive_gives_equal_answers_and_holds_no_pickle(name, path):
    sample = ARCHIVED[name]()
    expected = answers(sample)
    lo.save(sample, path)
    opened = lo.load(path, estimator=GIVEN.get(name))
    assert type(opened) is type(sample)
    assert vars(opened).keys() == vars(sample).keys()
    np.testing.assert_equal(answers(opened), expected)
    first = path.read_bytes()
    lo.save(opened, path)
    np.testing.assert_equal(answers(lo.load(path, estimator=GIVEN.get(name))), expected)
    assert len(path.read_bytes()) == len(first)


@pytest.mark.parametrize("saved", sorted(FOLDER.glob("*/*.leaveout")), ids=lambda path: path.stem)
def test_saved_archives_open(saved):
    _, expected = pickle.loads(saved.with_suffix(".pkl").read_bytes())
    assert_same_answers(lo.load(saved, estimator=GIVEN.get(saved.stem)), expected)


@pytest.mark.parametrize("name", ["trees", "logistic_vote", "sparse_vote"])
def test_default_models_open_under_any_scikit_learn(name):
    """These were saved with scikit-learn 1.9."""
    saved = FOLDER / f"default_models/version_2/{name}.leaveout"
    assert_same_answers(lo.load(saved), pickle.loads(saved.with_suffix(".answers").read_bytes()))


@pytest.mark.parametrize(
    "name", sorted({file.stem for file in FOLDER.glob("version_1/*.pkl")} - REFUSED.keys())
)
def test_a_sample_of_version_1_can_be_archived(name, path):
    sample, expected = pickle.loads((FOLDER / f"version_1/{name}.pkl").read_bytes())
    lo.save(sample, path)
    assert_same_answers(lo.load(path, estimator=GIVEN.get(name)), expected)


@pytest.mark.parametrize("name", REFUSED)
def test_python_code_is_refused_by_name_and_the_old_file_stays(name, path):
    path.write_bytes(b"precious")
    with pytest.raises(TypeError, match=rf"since {REFUSED[name]}\b.*joblib"):
        lo.save(BUILDERS[name](), path)
    assert path.read_bytes() == b"precious"
    assert list(path.parent.iterdir()) == [path]


def test_a_users_model_is_refused_even_if_a_default_would_be_of_its_class(path):
    for model in (
        lo.ConformalRegressor(LinearRegression()),
        lo.ConformalRegressor(preprocessor=FrozenEstimator(StandardScaler().fit(X))),
    ):
        with pytest.raises(TypeError, match=r"LinearRegression|StandardScaler"):
            lo.save(model.fit(X, Y), path)


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (LinearRegression(fit_intercept=False), Y),
        (DecisionTreeRegressor(max_depth=2), Y),
        (DecisionTreeRegressor(), X),
        (make_pipeline(StandardScaler(with_std=False), LinearRegression()), Y),
    ],
)
def test_a_users_model_inside_a_result_is_refused_unless_it_can_be_saved_whole(model, y, path):
    result = lo.rove(
        lambda rows: clone(model).fit(X, y), lambda fit, rows: rows**2, Y, n_candidates=2
    )
    with pytest.raises(TypeError, match="cannot be archived"):
        lo.save(result, path)


def test_strata_from_qcut_and_a_series_as_an_option_are_saved(path):
    frame = pd.DataFrame(X, columns=["a", "b"])
    strata, ridge = (
        pd.qcut(frame["a"], 2),
        lo.StableRidge(1.0, kernel="rbf", length_scale=frame.std()),
    )
    model = lo.ConformalRegressor(ridge).fit(frame, Y, strata=strata)
    lo.save(model, path)
    opened = lo.load(path)
    pd.testing.assert_series_equal(opened.estimator.length_scale, frame.std())
    ends = [each.predict_interval(frame, strata=strata) for each in (opened, model)]
    assert np.isfinite(ends).all() and np.array_equal(*ends)


def test_a_frozen_model_is_handed_back(path):
    ridge = Ridge().fit(X[:20], Y[:20])
    model = lo.ConformalRegressor(FrozenEstimator(ridge), adaptive=True).fit(X[20:], Y[20:])
    lo.save(model, path)
    for given in (ridge, FrozenEstimator(ridge)):
        opened = lo.load(path, estimator=given)
        assert opened.estimator_.estimator is ridge
        np.testing.assert_array_equal(opened.predict_interval(X), model.predict_interval(X))
    for given, message in [
        (None, "without your Ridge"),
        (LinearRegression(), "has LinearRegression where .* had Ridge"),
        ([ridge, ridge], "2 models"),
        (Ridge().fit(X[:21], Y[:21]), "predicts otherwise"),
        (Ridge(), "predicts otherwise"),
    ]:
        with pytest.raises(ValueError, match=message):
            lo.load(path, estimator=given)
    lo.save(BUILDERS["ridge"](), path)
    with pytest.raises(ValueError, match="whole model"):
        lo.load(path, estimator=ridge)


VALUES = [
    [None, True, -(2**63), 2**64 - 1, 2**70, -0.0, float("inf"), 1j, Decimal("1.10"), b"\xff"],
    ["", "é\0", "\udc80", {"kind": "tuple"}, {1: 2, (3,): None}, {"\udc80": 1}, range(1, 9, 2)],
    [(), {1, 2}, frozenset("a"), datetime.date(2024, 2, 29), datetime.datetime(2024, 1, 1, 3)],
    [np.float32(0.1), np.bool_(True), np.str_("a"), np.datetime64("2024-01-05"), np.uint8(7)],
    [np.array(["a", "bc"], "U9"), np.array([b"x"]), np.array(["2024"], "M8[Y]"), np.zeros((0, 3))],
    [np.array([["a", None], [1.5, (1, 2)]], object), np.arange(6).reshape(2, 3).T, np.array(2j)],
    [np.array(["up", "down"] * 60_000, dtype) for dtype in (object, str)],
    [np.array(["x" * 300])],
    [pd.Interval(0.5, 2.0), pd.Period("2024-03"), pd.Timedelta("3h"), pd.Timestamp("2024-03-01")],
    [pd.Timestamp("2024-07-01 08:00", tz=zone) for zone in ("UTC", "Europe/Oslo", "+02:00")],
]


@pytest.mark.parametrize("values", VALUES)
def test_values_come_back_with_their_types(values, path):
    model = lo.StableRidge()
    model.notes = values
    lo.save(model, path)
    for opened, value in zip(lo.load(path).notes, values, strict=True):
        assert type(opened) is type(value)
        assert repr(opened) == repr(value)
        np.testing.assert_equal(opened, value)


@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState])
def test_a_generator_goes_on_where_it_was(make, path):
    model = lo.StableRidge(random_state=make(5))
    model.random_state.normal()
    lo.save(model, path)
    assert lo.load(path).random_state.normal() == model.random_state.normal()


def test_the_default_model_on_4000_rows_takes_under_2_mb(path):
    rows = np.random.default_rng(0).normal(size=(4000, 10))
    model = lo.ConformalRegressor().fit(rows, np.sin(rows).sum(axis=1))
    lo.save(model, path)
    assert path.stat().st_size <= 2e6
    np.testing.assert_array_equal(
        lo.load(path).predict_interval(rows[:9] + 1), model.predict_interval(rows[:9] + 1)
    )


def test_a_frames_columns_are_still_checked(path):
    frame = pd.DataFrame({"size": X[:, 0], "kind": LABELS})
    lo.save(lo.ConformalRegressor().fit(frame, Y), path)
    with pytest.raises(ValueError, match="same order"):
        lo.load(path).predict(frame[["kind", "size"]])


def test_bad_arguments_are_named(path):
    with pytest.raises(TypeError, match=r"model is a .*Path.*then the path"):
        lo.save(path, lo.StableRidge())
    with pytest.raises(TypeError, match="path is a int"):
        lo.save(lo.StableRidge(), 1)
    with pytest.raises(FileNotFoundError):
        lo.load(path)
    saving.write([1, 2], bytes(path))
    with pytest.raises(ValueError, match="no estimator or result"):
        lo.load(path)


def places_in(node):
    entries = (
        node.items()
        if isinstance(node, dict)
        else enumerate(node)
        if isinstance(node, list)
        else ()
    )
    for key, child in entries:
        yield node, key
        yield from places_in(child)


def spoil(value, random):
    if isinstance(value, np.ndarray) and value.ndim > 0 and value.size > 0:
        changes = [value[:-1], value[None], np.concatenate([value, value]), value.astype(np.int8)]
        changes += [np.full_like(value, extreme) for extreme in (0, 127)]
        changes += [np.full(value.shape, extreme) for extreme in (-(2**62), 2**62, np.nan)]
    else:
        changes = [None, -1, 0, 2**62, np.nan, "x", [], {}, True, np.zeros(3)]
    return changes[random.integers(len(changes))]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", sorted(ARCHIVED.keys() - {"full_huber", "selector_refits"}))
def test_a_malformed_record_with_a_right_checksum_never_crashes(name, path):
    lo.save(ARCHIVED[name](), path)
    whole, random, refusals = path.read_bytes(), np.random.default_rng(0), 0
    for _ in range(40):
        record = saving.unpack(whole)
        places = list(places_in(record))
        node, key = places[random.integers(len(places))]
        node[key] = spoil(node[key], random)
        path.write_bytes(saving.pack(record))
        try:
            opened = lo.load(path, estimator=GIVEN.get(name))
        except ValueError as error:
            assert path.name in str(error)
            refusals += 1
        else:
            # Such a file is made on purpose, so any error will do once it is open.
            with contextlib.suppress(Exception):
                answers(opened)
    assert refusals > 0
