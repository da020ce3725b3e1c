"""Models, steps and preprocessors that have learned something before they are passed in."""

import copy
import warnings

import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin, clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import GradientBoostingRegressor, VotingRegressor
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, StandardScaler
from sklearn.tree import DecisionTreeRegressor

from leaveout import (
    ConformalRegressor,
    ConformalSelector,
    LeaveoutWarning,
    LevelSetClassifier,
    LevelSetRegressor,
    ROVEClassifier,
    ROVERegressor,
    StableBagging,
    StableRidge,
)

X = np.random.default_rng(0).normal(size=(120, 3))
y = X.sum(axis=1) + np.random.default_rng(1).normal(size=120)


def bagged(model):
    return StableBagging(model, n_estimators=3, max_samples=20)


WRAPPERS = {
    "split": ConformalRegressor,
    "multi_split": lambda model: ConformalRegressor(model, method="multi_split", n_splits=3),
    "exchangeable": lambda model: ConformalRegressor(
        model, method="exchangeable_split", n_splits=3
    ),
    "full": lambda model: ConformalRegressor(model, method="full"),
    "loo": lambda model: ConformalRegressor(bagged(model)),
    "bagged splits": lambda model: ConformalRegressor(
        bagged(model), method="multi_split", n_splits=2
    ),
    "selector": ConformalSelector,
    "rove": lambda model: ROVERegressor(model, n_candidates=3, n_votes=10),
}
each_wrapper = pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)


def warnings_of(estimator, labels=y):
    with warnings.catch_warnings(record=True, action="always") as caught:
        estimator.fit(X, labels)
    told = [str(each.message) for each in caught if each.category is LeaveoutWarning]
    # With three candidates, ROVE may find its vote close.
    return [message for message in told if "vote" not in message]


def assumes(fitted, words):
    return sum(words in line for line in fitted.guarantee_.assumptions) == 1


class Network:
    """Its fit goes on from its weights."""

    def __init__(self, rate=0.5):
        self.rate, self.weights = rate, None

    def fit(self, X, y):
        start = np.zeros(X.shape[1]) if self.weights is None else self.weights
        self.weights = start + self.rate * X.T @ (y - X @ start) / len(y)
        return self

    def predict(self, X):
        return X @ self.weights

    def transform(self, X):
        return X * self.weights


class Stubborn(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.mean_ = y.mean()
        return self

    def predict(self, X):
        return X[:, 0] + self.mean_

    def __sklearn_clone__(self):
        return self


@each_wrapper
@pytest.mark.parametrize("kind", [Network, Stubborn])
def test_a_trained_model_that_cannot_be_reset_is_doubted_once_and_left_alone(wrap, kind):
    model = kind().fit(X, y)
    before, wrapper = model.predict(X), wrap(model)
    (message,) = warnings_of(wrapper)
    assert "untrained" in message and "cannot be reset" in message
    assert assumes(wrapper, "was untrained")
    np.testing.assert_array_equal(model.predict(X), before)


@each_wrapper
def test_a_plainly_untrained_model_gets_the_assumption_alone(wrap):
    wrapper = wrap(Network())
    assert warnings_of(wrapper) == []
    assert assumes(wrapper, "was untrained")


@each_wrapper
def test_a_clean_model_gets_no_warning_and_no_assumption_about_its_past(wrap):
    wrapper = wrap(make_pipeline(FunctionTransformer(), Normalizer().fit(X), Ridge()))
    assert warnings_of(wrapper) == []
    assert not any("never saw" in line for line in wrapper.guarantee_.assumptions)


@each_wrapper
@pytest.mark.parametrize(
    "model",
    [
        GradientBoostingRegressor(n_estimators=3, warm_start=True).fit(X, y),
        make_pipeline(StandardScaler().fit(X), Ridge()),
    ],
    ids=["warm start", "one step"],
)
def test_a_fitted_model_is_fitted_afresh_with_one_warning(wrap, model):
    wrapper, fresh = wrap(model), wrap(clone(model))
    (message,) = warnings_of(wrapper)
    assert "fitted already" in message
    assert "FrozenEstimator" in message or isinstance(wrapper, ROVERegressor)
    assert warnings_of(fresh) == []
    ask = "p_values" if isinstance(wrapper, ConformalSelector) else "predict"
    np.testing.assert_array_equal(getattr(wrapper, ask)(X), getattr(fresh, ask)(X))


def test_the_other_wrappers_warn_of_a_fitted_model_too():
    voting = ROVEClassifier(LogisticRegression().fit(X, y > 0), n_candidates=3, n_votes=10)
    for wrapper in bagged(Ridge().fit(X, y)), ConformalRegressor(StableRidge().fit(X, y)), voting:
        (message,) = warnings_of(wrapper, y > 0)
        assert "fitted already" in message


def frozen_selection():
    return FrozenEstimator(SelectKBest(f_regression, k=2).fit(X, y))


@each_wrapper
@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(frozen_selection(), Ridge()),
        TransformedTargetRegressor(make_pipeline(frozen_selection(), Ridge())),
        GridSearchCV(
            make_pipeline(StandardScaler(), Ridge()), {"standardscaler": [frozen_selection()]}, cv=2
        ),
        VotingRegressor([("only", LevelSetRegressor([Ridge().fit(X, y)]))]),
    ],
    ids=["step", "nested", "in a grid", "hypothesis"],
)
def test_a_frozen_part_at_any_depth_is_assumed_not_to_have_seen_the_rows(wrap, model):
    wrapper = wrap(model)
    assert warnings_of(wrapper) == []
    assert assumes(wrapper, "frozen parts of the model never saw the rows")


class Scaling:
    def transform(self, X):
        return 2 * X


@pytest.mark.parametrize("method", ["exact", "split", "multi_split", "full"])
@pytest.mark.parametrize(
    ("preprocessor", "assumption", "warning"),
    [
        (frozen_selection(), "fitted preprocessor never saw", None),
        (Scaling(), "fitted preprocessor never saw", None),
        (make_pipeline(frozen_selection(), StandardScaler()), "parts of the preprocessor", None),
        (Network().fit(X, y), "preprocessor was untrained", "cannot be reset"),
        (StandardScaler().fit(X), "transforms each row", "FrozenEstimator"),
    ],
)
def test_a_preprocessor_is_judged_as_a_model_is(method, preprocessor, assumption, warning):
    model = ConformalRegressor(StableRidge(), method=method, preprocessor=preprocessor, n_splits=2)
    assert [warning in message for message in warnings_of(model)] == ([True] if warning else [])
    assert assumes(model, assumption)


TREE = DecisionTreeRegressor(random_state=0).fit(X, y)


class Lookup(TransformerMixin, BaseEstimator):
    def fit(self, X, y):
        self.tree_ = copy.deepcopy(TREE)
        return self

    def transform(self, X):
        return self.tree_.predict(X)[:, None]


def memorising():
    halved = FunctionTransformer(lambda X: X / 2)
    after_a_step = make_pipeline(halved, FrozenEstimator(clone(TREE).fit(X / 2, y)))
    blend = VotingRegressor([("tree", FrozenEstimator(TREE)), ("ridge", Ridge())])
    return [
        ConformalRegressor(make_pipeline(FrozenEstimator(TREE))),
        ConformalRegressor(after_a_step, method="multi_split", n_splits=3),
        ConformalRegressor(blend, method="full"),
        ConformalRegressor(Ridge(0.0), preprocessor=FrozenEstimator(Lookup().fit(X, y))),
        WRAPPERS["rove"](blend),
        LevelSetRegressor([Ridge().fit(X, y), TREE, TREE]),
    ]


@pytest.mark.parametrize("wrapper", memorising())
def test_a_frozen_part_that_reproduces_the_labels_is_reported_once(wrapper):
    (message,) = warnings_of(wrapper)
    assert "look like its training rows" in message
    assert warnings_of(wrapper, y + np.random.default_rng(0).uniform(1, 2, len(y))) == []


def test_a_model_of_the_other_kind_is_reported_once():
    labels = (y > 0).astype(int)
    fitted = LogisticRegression().fit(X, labels)
    for wrapper in [
        WRAPPERS["multi_split"](LogisticRegression()),
        ConformalRegressor(FrozenEstimator(LogisticRegression().fit(-X, labels))),
        WRAPPERS["rove"](make_pipeline(StandardScaler(), LogisticRegression())),
        LevelSetRegressor([fitted, fitted]),
    ]:
        (message,) = warnings_of(wrapper, labels)
        assert "is a classifier" in message
    tree = DecisionTreeRegressor()
    for wrapper in [
        ROVEClassifier(tree, loss="zero_one", n_candidates=3, n_votes=10),
        LevelSetClassifier([fitted, clone(tree).fit(-X, labels)]),
    ]:
        (message,) = warnings_of(wrapper, labels)
        assert "is a regressor" in message
