"""scikit-learn's meta-estimators and the boosting libraries, in every wrapper."""

import pickle

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import (
    HistGradientBoostingRegressor,
    RandomForestRegressor,
    StackingClassifier,
    StackingRegressor,
    VotingClassifier,
    VotingRegressor,
)
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV, KFold, ShuffleSplit
from sklearn.neighbors import KNeighborsRegressor, KNeighborsTransformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder
from sklearn.svm import SVR
from sklearn.tree import ExtraTreeRegressor
from xgboost import XGBClassifier, XGBRegressor

from catboost_models import CatBoostClassifier, CatBoostRegressor
from leaveout import (
    ConformalRegressor,
    ConformalSelector,
    LeaveoutWarning,
    LevelSetClassifier,
    LevelSetRegressor,
    ROVEClassifier,
    ROVERegressor,
    StableBagging,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*vote:leaveout.LeaveoutWarning")

random = np.random.default_rng(0)
X = random.integers(0, 6, size=(160, 2)).astype(float)
y = X.sum(axis=1) - 5 + 0.5 * random.normal(size=160)
kinds = random.choice(["a", "b", "c"], 160)
frame = pd.DataFrame({"k": kinds, "x": X[:, 0]})
outcome = X[:, 0] - 4 + 4 * (kinds == "b") + 0.5 * random.normal(size=160)

LIGHT = {"n_estimators": 5, "min_child_samples": 3, "n_jobs": 1, "verbose": -1}
XG = {"n_estimators": 5, "n_jobs": 1}
CAT = {"iterations": 5, "depth": 2, "thread_count": 1, "verbose": 0}
STACK = StackingRegressor([("ridge", Ridge())], cv=2)


def rove(kind, model, **options):
    return kind(model, n_candidates=2, n_votes=10, **options)


def bagged(model):
    return StableBagging(model, n_estimators=2, max_samples=60)


WRAPPERS = {
    "split": ConformalRegressor,
    "multi_split": lambda model: ConformalRegressor(model, method="multi_split", n_splits=2),
    "full": lambda model: ConformalRegressor(model, method="full"),
    "bagging": lambda model: ConformalRegressor(bagged(model)),
    "selector": ConformalSelector,
    "rove": lambda model: rove(ROVERegressor, model),
}
MODELS = {
    "stack": STACK,
    "stack in a pipeline": make_pipeline(StandardScaler(), STACK),
    "search over a stack": GridSearchCV(STACK, {"passthrough": [True]}, cv=2),
    "shuffled folds": StackingRegressor([("ridge", Ridge())], cv=KFold(2, shuffle=True)),
    "model in a grid": GridSearchCV(
        TransformedTargetRegressor(),
        {"regressor": [ExtraTreeRegressor(max_depth=3)]},
        cv=ShuffleSplit(1),
    ),
    "target encoder": make_pipeline(TargetEncoder(target_type="continuous"), Ridge()),
    "lightgbm": LGBMRegressor(subsample=0.7, subsample_freq=1, **LIGHT),
    "xgboost": XGBRegressor(subsample=0.7, **XG),
    "catboost": make_pipeline(StandardScaler(), CatBoostRegressor(ignored_features=[9], **CAT)),
}


def scores(fitted, rows):
    """Higher for a greater label."""
    is_selector = isinstance(fitted, ConformalSelector)
    return -fitted.p_values(rows) if is_selector else fitted.predict(rows)


@pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)
@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_it_learns_repeats_and_leaves_no_trace(wrap, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before, wrapper = joblib.hash(model), wrap(model)
    first = scores(wrapper.fit(X, y), X)
    assert np.corrcoef(first, y)[0, 1] > 0.5
    np.testing.assert_array_equal(first, scores(clone(wrapper).fit(X, y), X))
    assert joblib.hash(model) == before
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "model",
    [
        LGBMRegressor(**LIGHT),
        XGBRegressor(**XG),
        CatBoostRegressor(allow_writing_files=False, **CAT),
    ],
)
def test_a_fitted_booster_is_recognised(model):
    fitted = clone(model).fit(X[:80], y[:80])
    with pytest.warns(LeaveoutWarning, match="fitted already.*FrozenEstimator"):
        ConformalRegressor(fitted).fit(X[80:], y[80:])
    for wrapper in ConformalRegressor(FrozenEstimator(fitted)), LevelSetRegressor([fitted]):
        np.testing.assert_allclose(wrapper.fit(X[80:], y[80:]).predict(X), fitted.predict(X))


@pytest.mark.parametrize(("kind", "options"), [(LGBMRegressor, LIGHT), (XGBRegressor, XG)])
def test_a_seed_under_another_name_is_not_overruled(kind, options):
    assert ConformalRegressor(kind(**options)).fit(X, y).estimator_.random_state is not None
    assert ConformalRegressor(kind(seed=3, **options)).fit(X, y).estimator_.random_state is None


@pytest.mark.parametrize("name", ["split", "multi_split", "full", "selector", "rove"])
def test_catboost_with_category_columns(name):
    wrapper = clone(WRAPPERS[name](CatBoostRegressor(cat_features=["k"], **CAT)))
    assert np.corrcoef(scores(wrapper.fit(frame, outcome), frame), kinds == "b")[0, 1] > 0.3


def test_a_model_that_alters_its_parameters_is_not_rebuilt_with_other_ones():
    class Doubling(Ridge):
        def __init__(self, alpha=1.0):
            super().__init__(2 * alpha)

    with pytest.raises(RuntimeError, match=r"turns alpha=2\.0 into 4\.0"):
        ConformalRegressor(Doubling()).fit(X, y)


@pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)
def test_what_never_predicts_is_refused(wrap):
    for model in make_pipeline(StandardScaler()), GridSearchCV(StandardScaler(), {}, scoring=zero):
        with pytest.raises((ValueError, TypeError), match=r"predict|regressor"):
            wrap(model).fit(X, y)


def zero(*_):
    return 0.0


HARD = VotingClassifier([("one", LogisticRegression()), ("other", RidgeClassifier())])
CLASSIFIERS = [
    StackingClassifier([("only", LogisticRegression())], cv=2),
    LGBMClassifier(**LIGHT),
    XGBClassifier(**XG),
    CatBoostClassifier(ignored_features=[9], **CAT),
]


@pytest.mark.parametrize("model", [*CLASSIFIERS, HARD, RidgeClassifier()])
def test_the_selector_fits_any_classifier_on_the_indicator(model):
    picked = ConformalSelector(model).fit(X, y).select(X, 0.3)
    assert picked.sum() > 40 and np.mean(y[picked] > 0) > 0.6


@pytest.mark.parametrize("model", CLASSIFIERS)
def test_rove_takes_probabilities_that_appear_only_after_fit(model):
    fitted = rove(ROVEClassifier, model).fit(X, (y > 0).astype(int))
    assert np.mean((fitted.predict_proba(X)[:, 1] > 0.5) == (y > 0)) > 0.75


def test_rove_names_the_loss_for_a_classifier_without_probabilities():
    with pytest.raises(ValueError, match=r"needs predict_proba.*loss='zero_one'"):
        rove(ROVEClassifier, HARD).fit(X, y > 0)


def frames(kinds, x):
    return {
        "pandas": pd.DataFrame({"k": pd.Categorical(kinds), "x": x}),
        "pandas text": pd.DataFrame({"k": kinds, "x": x}),
        "polars": pl.DataFrame({"k": kinds, "x": x}).cast({"k": pl.Categorical}),
        "batch": pa.record_batch({"k": kinds, "x": x}),
        "arrow": pa.table({"k": pa.array(kinds).dictionary_encode(), "x": x}),
    }


@pytest.mark.parametrize("container", frames(kinds, X[:, 0]))
@pytest.mark.parametrize(
    "model",
    [
        HistGradientBoostingRegressor(max_iter=5, min_samples_leaf=3, categorical_features=["k"]),
        HistGradientBoostingRegressor(max_iter=5, min_samples_leaf=3),
        CatBoostRegressor(cat_features=["k"], **CAT),
        LGBMRegressor(min_data_per_group=3, **LIGHT),
        XGBRegressor(enable_categorical=True, **XG),
        RandomForestRegressor(3),
    ],
)
def test_the_selector_uses_categories_and_bears_new_ones(model, container):
    if container == "arrow" and getattr(model, "categorical_features", None) == ["k"]:
        pytest.importorskip("sklearn", "1.7", reason="it cannot read the names of an Arrow table")
    selector = ConformalSelector(model).fit(frames(kinds, X[:, 0])[container], outcome)
    p_values = selector.p_values(frames(kinds, X[:, 0])[container])
    assert p_values[kinds == "b"].mean() < p_values[kinds != "b"].mean() / 2
    renamed = frames(np.where(kinds == "a", "z", kinds), X[:, 0])[container]
    with pytest.warns(LeaveoutWarning, match="that training did not"):
        again = pickle.loads(pickle.dumps(selector)).p_values(renamed)
    np.testing.assert_array_equal(again[kinds != "a"], p_values[kinds != "a"])


@pytest.mark.parametrize("container", frames(kinds, X[:, 0]))
@pytest.mark.parametrize(
    "model",
    [
        XGBRegressor(enable_categorical=True, monotone_constraints=(0, -1), **XG),
        XGBRegressor(enable_categorical=True, monotone_constraints={"x": -1}, **XG),
        LGBMRegressor(monotone_constraints=[0, -1], **LIGHT),
    ],
)
def test_a_constraint_holds_on_the_column_that_it_names(model, container):
    # The outcome rises with x, so only the constraint keeps the scores from doing so.
    selector = ConformalSelector(model).fit(frames(kinds, X[:, 0])[container], outcome)
    p_values = selector.p_values(frames(np.full(6, "b"), np.arange(6.0))[container])
    assert np.all(np.diff(p_values) >= 0)


def test_the_selector_encodes_a_frame_whose_names_repeat():
    selector, repeated = ConformalSelector(RandomForestRegressor(3)), frame.set_axis([0, 0], axis=1)
    expected = selector.fit(frame, outcome).p_values(frame)
    np.testing.assert_array_equal(selector.fit(repeated, outcome).p_values(repeated), expected)


def test_a_constraint_that_encoding_may_move_is_reported():
    with pytest.warns(LeaveoutWarning, match="monotone_constraints may now point at other"):
        model = XGBRegressor(monotone_constraints=(0, 1), enable_categorical=False, **XG)
        ConformalSelector(model).fit(frame, outcome)


def test_bagging_reports_a_constraint_that_its_encoding_may_move():
    model = bagged(XGBRegressor(monotone_constraints=(0, 1), **XG))
    for wrapper in clone(model), WRAPPERS["multi_split"](model):
        with pytest.warns(LeaveoutWarning, match="monotone_constraints may point") as caught:
            wrapper.fit(frame, outcome)
        assert len(caught) == 1


class ByName(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.means_ = {kind: y[(X["k"] == kind).to_numpy()].mean() for kind in set(X["k"])}
        return self

    def predict(self, X):
        return np.array([self.means_[kind] for kind in X["k"]])


@pytest.mark.parametrize(
    "model",
    [ByName(), VotingRegressor([("frozen", FrozenEstimator(ByName().fit(frame, outcome)))])],
)
def test_the_selector_gives_the_frame_to_a_model_that_needs_it_without_saying_so(model):
    p_values = ConformalSelector(model).fit(frame, outcome).p_values(frame)
    assert p_values[kinds == "b"].max() < p_values[kinds != "b"].min()


def test_bagging_says_why_a_member_cannot_name_columns():
    named = make_pipeline(make_column_transformer((StandardScaler(), ["x"])), Ridge())
    for model in named, CatBoostRegressor(cat_features=["k"], **CAT):
        with pytest.raises(ValueError, match="floats without column names"):
            bagged(model).fit(frame, outcome)


@pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)
def test_a_precomputed_kernel_is_refused(wrap):
    svr = SVR(kernel="precomputed")
    for model in svr, make_pipeline(svr), TransformedTargetRegressor(svr):
        with pytest.raises(ValueError, match=r"precomputed kernel.*give it the features"):
            wrap(model).fit(X @ X.T, y)


def test_a_kernel_may_be_precomputed_by_a_step_or_for_a_frozen_model():
    step, last = KNeighborsTransformer(n_neighbors=6), KNeighborsRegressor(metric="precomputed")
    inside = ConformalRegressor(make_pipeline(step, last)).fit(X, y)
    before = ConformalRegressor(last, preprocessor=step).fit(X, y)
    np.testing.assert_array_equal(inside.predict_interval(X), before.predict_interval(X))
    svr, kernel = SVR(kernel="precomputed").fit(X[:80] @ X[:80].T, y[:80]), X[80:] @ X[:80].T
    frozen = ConformalRegressor(FrozenEstimator(svr)).fit(kernel, y[80:])
    np.testing.assert_array_equal(frozen.predict(kernel), svr.predict(kernel))


@pytest.mark.parametrize("n_jobs", [None, 1])
def test_one_job_runs_under_the_multiprocessing_back_end(n_jobs):
    for wrapper in [
        WRAPPERS["multi_split"](Ridge()),
        bagged(Ridge()),
        LevelSetRegressor([Ridge().fit(X, -y), lambda rows: rows.sum(axis=1) - 5]),
        rove(ROVERegressor, Ridge()),
    ]:
        expected = wrapper.set_params(n_jobs=n_jobs).fit(X, y).predict(X)
        with joblib.parallel_config(backend="multiprocessing"):
            np.testing.assert_array_equal(wrapper.fit(X, y).predict(X), expected)
            with pytest.raises(ValueError, match="use 'loky'"):
                wrapper.set_params(n_jobs=2).fit(X, y)


@pytest.mark.parametrize(
    "wrapper",
    [
        LevelSetRegressor([Ridge().fit(X, y)]),
        LevelSetClassifier(),
        ConformalRegressor(CatBoostRegressor(cat_features=["k"])),
    ],
)
def test_a_clone_keeps_metadata_requests(wrapper):
    with sklearn.config_context(enable_metadata_routing=True):
        other = clone(wrapper.set_score_request(sample_weight="weights"))
        assert other.get_metadata_routing().score.requests == {"sample_weight": "weights"}
        other.set_score_request(sample_weight=False)
        assert wrapper.get_metadata_routing().score.requests == {"sample_weight": "weights"}
    assert getattr(other, "hypotheses", None) is getattr(wrapper, "hypotheses", None)
