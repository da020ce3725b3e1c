"""Models cross between Python and C++. ctest runs this, and names the program of driver.cpp."""

from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from driving import NEW, NEW_STRATA, NUMBERS, STRATA, X, Y, assert_close, cells, draw, drive, listed
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression

import leaveout as lo

pytestmark = pytest.mark.filterwarnings("ignore::leaveout.LeaveoutWarning")

LEVELS = [0.8, 0.5, 0.9]
SPLITS = ["split", "cross", "multi_split", "exchangeable_split"]
STABLE = ["loo", "replace_one", "full", *SPLITS]
MODELS = {
    "default": (None, ["exact", "local", "full", *SPLITS]),
    "ridge": (lo.StableRidge(), ["exact", "full", *SPLITS]),
    "huber": (lo.StableHuber(), ["exact", *STABLE]),
    "kernel_huber": (lo.StableHuber(1.0, kernel="rbf", epsilon=1.0), ["exact", *STABLE]),
    "published_huber": (lo.StableHuber(bound="published", fit_intercept=False), STABLE),
    "sgd": (lo.StableSGD(epochs=3), STABLE),
    "mlp": (lo.StableMLP((3,), epochs=3), STABLE),
}
PAIRS = [(name, method) for name, (_, methods) in MODELS.items() for method in methods]


def serve(model, path, rows, strata=None):
    lo.save(model, path)
    return drive("serve", path, rows=cells(rows), strata=listed(strata), levels=LEVELS)


def assert_served(model, path, rows, strata=None):
    answer = serve(model, path, rows, strata)
    assert answer.get("error") is None
    expected = model.predict_interval(rows, LEVELS, strata=strata)
    assert np.isfinite(expected).any()
    assert_close(answer["intervals"].reshape(expected.shape), expected)
    assert_close(answer["predictions"], model.predict(rows))
    assert answer["method"] == model.method_
    assert answer["strata"] == listed(model.strata_)
    guarantee = model.guarantee_
    assert answer["guarantee"] == asdict(guarantee) | {"assumptions": list(guarantee.assumptions)}
    return answer


def fit(name, method, stratified, adaptive):
    model = lo.ConformalRegressor(MODELS[name][0], method=method, adaptive=adaptive, n_splits=3)
    return model.set_params(calibration_size=0.5).fit(X, Y, strata=STRATA if stratified else None)


@pytest.mark.parametrize("adaptive", [False, True])
@pytest.mark.parametrize("stratified", [False, True])
@pytest.mark.parametrize(("name", "method"), PAIRS)
def test_cpp_gives_the_answers_of_python(name, method, stratified, adaptive, path):
    model = fit(name, method, stratified, adaptive)
    # "full" refits about a hundred times for each row.
    rows = slice(2, 4) if method == "full" else slice(None)
    assert_served(model, path, NEW[rows], NEW_STRATA[rows] if stratified else None)


@pytest.mark.parametrize(
    ("name", "method", "given"),
    [
        *[("default", method, "shift_weights") for method in ("exact", "local", "split")],
        *[("ridge", "multi_split", given) for given in ("shift_weights", "groups")],
        *[("default", method, "groups") for method in ("local", "split")],
        ("huber", "exact", "shift_weights"),
    ],
)
def test_cpp_weighs_the_scores_as_python_does(name, method, given, path):
    weights = np.random.default_rng(0).exponential(size=len(Y))
    training = {"groups": np.arange(len(Y)) % 31, "shift_weights": weights}[given]
    model = lo.ConformalRegressor(MODELS[name][0], method=method, n_splits=3, calibration_size=0.5)
    lo.save(model.fit(X, Y, **{given: training}), path)
    asked = {"rows": cells(NEW), "strata": [], "levels": LEVELS}
    shift = {"shift_weights": np.array([0, 0.5, 1, 3, 100.0])}
    right, wrong = ({}, shift) if given == "groups" else (shift, {})
    expected = model.predict_interval(NEW, LEVELS, **right)
    assert np.isfinite(expected).any()
    answer = drive("serve", path, **asked, **right)
    assert_close(answer["intervals"].reshape(expected.shape), expected)
    assert "shift_weights" in drive("serve", path, **asked, **wrong)["error"]
    assert "distribution" in drive("serve", path, y=[0.0] * 5, **asked, **right)["error"]


@pytest.mark.parametrize(
    ("name", "method", "score"),
    [
        *[("default", method, "absolute") for method in ("exact", "local", "full")],
        *[("huber", method, "absolute") for method in ("exact", "loo", "replace_one")],
        *[("ridge", method, "relative") for method in SPLITS],
    ],
)
def test_cpp_gives_one_side_and_distributions_within_the_label_range(name, method, score, path):
    model = lo.ConformalRegressor(MODELS[name][0], method=method, conformity_score=score)
    model.set_params(label_range=(8, 12), adaptive=True, n_splits=3, calibration_size=0.5)
    lo.save(model.fit(X, np.clip(Y + 10, 8, 12), strata=STRATA), path)
    rows, strata, y = NEW[:3], NEW_STRATA[:3], [9.0, 10.0, 11.0]
    asked = {"rows": cells(rows), "strata": strata, "levels": LEVELS}
    for side in ("lower", "upper"):
        expected = model.predict_interval(rows, LEVELS, strata=strata, side=side)
        answer = drive("serve", path, side=side, **asked)
        assert_close(answer["intervals"].reshape(expected.shape), expected)
    answer = drive("serve", path, y=y, **asked)
    if not model._method_.has_distribution:
        assert "gives no distribution" in answer["error"]
        return
    distribution = model.predict_distribution(rows, strata=strata)
    assert_close(answer["quantiles"], distribution.quantile(LEVELS))
    assert_close(answer["crps"], distribution.crps(y))


def test_many_rows_are_ranked_among_folds_in_parts(path):
    model = lo.ConformalRegressor(lo.StableRidge(1.0), method="cross", cv=90).fit(NUMBERS, Y)
    assert_served(model, path, np.random.default_rng(0).normal(size=(15_000, 2)))


def test_many_rows_are_voted_on_in_parts(path):
    model = lo.ConformalRegressor(lo.StableRidge(1.0), method="multi_split", n_splits=100)
    model.set_params(calibration_size=0.5).fit(NUMBERS, Y, strata=STRATA)
    rng = np.random.default_rng(0)
    rows, strata = rng.normal(size=(6000, 2)), rng.choice(STRATA, 6000)
    assert_served(model, path, rows, strata)
    rows[-1, 0] = np.nan
    assert "row 5999" in serve(model, path, rows, strata)["error"]


@pytest.mark.parametrize("adaptive", [False, True])
@pytest.mark.parametrize("name", list(MODELS)[1:])
def test_a_frozen_model_is_served(name, adaptive, path):
    frozen = FrozenEstimator(clone(MODELS[name][0]).fit(*draw(60, 2)[:2]))
    model = lo.ConformalRegressor(frozen, adaptive=adaptive).fit(X, Y, strata=STRATA)
    assert_served(model, path, NEW, NEW_STRATA)


@pytest.mark.parametrize("method", ["auto", "full", *SPLITS])
@pytest.mark.parametrize("estimator", [lo.StableRidge(1.0), lo.StableHuber(1.0, epsilon=1.0)])
def test_a_numeric_model_takes_a_matrix(estimator, method, path):
    model = lo.ConformalRegressor(estimator, method=method, n_splits=4).fit(NUMBERS, Y)
    assert assert_served(model, path, NUMBERS[:3] + 0.1)["columns"] == {"0": None, "1": None}
    assert serve(model, path, NUMBERS[:0])["intervals"].shape == (0, 6)
    assert "NaN at row 1" in serve(model, path, np.array([[0, 0], [np.nan, 0]]))["error"]
    assert "3 columns" in serve(model, path, np.zeros((1, 3)))["error"]


@pytest.mark.parametrize("method", ["exact", "multi_split"])
def test_cpp_reads_the_columns_and_categories(method, path):
    model = lo.ConformalRegressor(lo.StableRidge(), method=method).fit(X, Y)
    assert list(serve(model, path, NEW)["columns"].items()) == [
        ("size", None),
        ("town", ["Oslo", "Zürich", "agra", "rare", None]),
        ("new", None),
        ("code", ["0.5", "10", "3", None]),
        ("count", None),
    ]


@pytest.mark.parametrize(
    "categories",
    [
        [1e-5, 1e-4, 0.1 + 0.2, -2.5e-300, 1e15 + 0.5, 123456.789],
        [-0.0, 1e16, 1e23, -1.7e308, np.inf, -np.inf],
        [2**53, 2**53 + 1, -(2**63), 0],
        [True, False],
        ["", " ", "é", "\U0001f600", "z", "nan"],
    ],
)
def test_every_value_finds_its_category(categories, path):
    frame = pd.DataFrame({"c": pd.Categorical(categories * 20)})
    y = np.tile(np.arange(len(categories)), 20) + np.linspace(0, 0.1, len(frame))
    model = lo.ConformalRegressor(lo.StableRidge(0.1)).fit(frame, y)
    assert_served(model, path, frame[: len(categories)])


def test_a_category_in_single_precision_is_found(path):
    frame = pd.DataFrame({"c": pd.Categorical(np.array([0.1, 0.2, 0.7] * 20, np.float32))})
    y = np.tile(np.arange(3), 20) + np.linspace(0, 0.1, 60)
    assert_served(lo.ConformalRegressor(lo.StableRidge(0.1)).fit(frame, y), path, frame[:3])


@pytest.mark.parametrize(
    ("names", "asked"),
    [
        (np.array([7, -3]), [7.0, -3.0, 0.5]),
        (np.array([7, 200], np.uint8), [200, 7, 8]),
        (np.array([0.5, 2], np.float32), [2, 0.5, 1]),
        (np.array([2**53, 2**53 + 1]), [2**53 + 1, 2**53, 2**53 + 2]),
        (np.array([True, False]), [1, 0, 2]),
        (np.array(["1", "b"], object), ["b", "1", "c"]),
    ],
)
def test_strata_are_matched_as_in_python(names, asked, path):
    strata = names[(STRATA == "north").astype(int)]
    model = lo.ConformalRegressor(lo.StableRidge(1.0)).fit(NUMBERS, Y, strata=strata)
    assert_served(model, path, NUMBERS[:3], asked)


def test_rows_that_do_not_suit_the_model_are_refused(path):
    model = fit("ridge", "exact", stratified=True, adaptive=False)
    for rows, strata, message in [
        (NEW, None, "was fitted with strata"),
        (NEW, NEW_STRATA[:2], "strata has 2 rows but X has 5"),
        (NEW, [None] * 5, "label at row 0 is missing"),
        (NEW.drop(columns="new"), NEW_STRATA, "4 cells but there are 5 columns"),
        (NEW.assign(size="big"), NEW_STRATA, "column 'size' must hold numbers"),
        (NEW.assign(size=np.inf), NEW_STRATA, "inf at row 0, column 'size'"),
        (NEW.assign(town=1), NEW_STRATA, "column 'town' holds a number"),
        (np.zeros((5, 5)), NEW_STRATA, "column 'town' is categorical"),
    ]:
        assert message in serve(model, path, rows, strata)["error"]


class Both:
    """`save` refuses a preprocessor, unless it is also the fitted model that it leaves out."""

    def transform(self, rows):
        return rows

    def predict(self, rows):
        return rows[:, 0]


def test_what_needs_python_is_refused_by_name(path):
    both = Both()
    line = FrozenEstimator(LinearRegression().fit(NUMBERS, Y))
    days = np.array(["2020-01-01", "2020-01-02"] * 45, "M8[D]")
    for model, message in [
        (lo.ConformalRegressor(line).fit(NUMBERS, Y), "LinearRegression"),
        (lo.ConformalRegressor(both, preprocessor=both).fit(NUMBERS, Y), "preprocessor Both"),
        (lo.ConformalRegressor(lo.StableBagging(n_estimators=3)).fit(NUMBERS, Y), "StableBagging"),
        (lo.ConformalRegressor().fit(NUMBERS, Y, strata=days), "strata"),
        (lo.StableRidge().fit(NUMBERS, Y), "StableRidge"),
        (lo.ConformalRegressor(), "not fitted"),
    ]:
        assert message in serve(model, path, NUMBERS)["error"]


def fit_in_cpp(path, table, new, *, strata=None, new_strata=None, named=True, **options):
    return drive(
        "fit_and_save",
        path,
        columns={str(name): name in ("town", "code") for name in table},
        training_rows=cells(table),
        training_strata=listed(strata),
        y=Y,
        rows=cells(new),
        strata=listed(new_strata),
        named=named,
        **options,
    )["intervals"]


@pytest.mark.parametrize("seed", [0, 2**63 + 5])
@pytest.mark.parametrize("adaptive", [False, True])
@pytest.mark.parametrize("stratified", [False, True])
@pytest.mark.parametrize("method", ["exact", "local"])
def test_a_fit_in_cpp_is_that_of_python_and_opens_in_both(method, stratified, adaptive, seed, path):
    strata, asked = (STRATA, NEW_STRATA) if stratified else (None, None)
    options = {"adaptive": adaptive, "seed": seed, method: True}
    intervals = fit_in_cpp(path, X, NEW, strata=strata, new_strata=asked, **options)
    twin = lo.ConformalRegressor(method=method, adaptive=adaptive, random_state=seed)
    twin.fit(X, Y, strata=strata)
    assert_close(intervals, twin.predict_interval(NEW, strata=asked))

    served = drive("serve", path, rows=cells(NEW), strata=listed(asked), levels=[0.9])
    np.testing.assert_array_equal(served["intervals"], intervals)

    opened = lo.load(path)
    np.testing.assert_array_equal(opened.predict_interval(NEW, strata=asked), intervals)
    # C++ does not count categories, so its model never warns of unseen ones.
    assert vars(opened).keys() == vars(twin).keys() - {"_category_counts_"}
    assert vars(opened.estimator_).keys() == vars(twin.estimator_).keys()
    assert opened.guarantee_ == twin.guarantee_
    assert repr(opened) == repr(clone(twin).set_params(method="auto", random_state=0))
    assert repr(opened.estimator_) == repr(twin.estimator_)
    assert list(opened.feature_names_in_) == list(X)
    assert_close(
        clone(opened.estimator_).fit(X, Y).predict(NEW),
        clone(twin.estimator_).fit(X, Y).predict(NEW),
    )
    assert_served(opened, path, NEW, asked)


def test_a_fit_in_cpp_needs_no_names(path):
    table, strata = pd.DataFrame(NUMBERS), (STRATA == "north").astype(int)
    options = {"named": False, "adaptive": False, "seed": 0}
    intervals = fit_in_cpp(path, table, table, strata=strata, new_strata=strata, **options)
    opened = lo.load(path)
    np.testing.assert_array_equal(opened.predict_interval(NUMBERS, strata=strata), intervals)
    assert opened.n_features_in_ == 2
    assert not hasattr(opened, "feature_names_in_")


@pytest.mark.parametrize(
    ("name", "method"),
    [
        ("default", "exact"),
        ("default", "local"),
        ("ridge", "full"),
        ("huber", "exact"),
        ("kernel_huber", "exact"),
        ("kernel_huber", "loo"),
        ("huber", "replace_one"),
        ("mlp", "replace_one"),
        ("sgd", "split"),
        ("ridge", "multi_split"),
    ],
)
def test_a_damaged_record_gets_an_error_or_an_answer(name, method, path):
    lo.save(fit(name, method, stratified=True, adaptive=True), path)
    assert 50 < drive("damage", path, count=500)["refusals"] < 500
