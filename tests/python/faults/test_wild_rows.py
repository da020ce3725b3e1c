"""No single row ruins a tuned model."""

import pickle
import warnings
from functools import cache

import numpy as np
import pytest

from leaveout import (
    ConformalRegressor,
    ConformalSelector,
    LeaveoutWarning,
    LevelSetLogistic,
    StableHuber,
    StableMLP,
    StableRidge,
    StableSGD,
    coverage,
    mean_width,
)

MODELS = {
    "default": ConformalRegressor(),
    "adaptive": ConformalRegressor(adaptive=True),
    "linear": ConformalRegressor(StableRidge()),
    "rbf": ConformalRegressor(StableRidge(kernel="rbf")),
    "poly": ConformalRegressor(StableRidge(kernel="poly", degree=2)),
    "huber": ConformalRegressor(StableHuber()),
    "sgd": ConformalRegressor(StableSGD()),
    "mlp": ConformalRegressor(StableMLP(5)),
}
LINEAR = [StableRidge(), StableHuber(), StableSGD()]


def sample(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 4))
    return X, X[:, :3].sum(axis=1) + rng.normal(size=rows)


def width(name, X, y):
    return mean_width(MODELS[name].fit(X, y).predict_interval(sample(200, seed=1)[0]))


@cache
def clean_width(name):
    return width(name, *sample(200))


@pytest.mark.parametrize("name", MODELS)
def test_a_wild_row_in_any_position_leaves_the_width(name):
    for row in range(12):
        X, y = sample(200)
        X[row] = 99999999
        assert width(name, X, y) == pytest.approx(clean_width(name), rel=0.15), row


@pytest.mark.parametrize("name", ["default", "linear", "huber", "sgd"])
@pytest.mark.parametrize("value", [-999, 1e30, 1e200])
def test_a_wild_cell_of_any_size_leaves_the_width(name, value):
    for row in range(5):
        X, y = sample(200)
        X[row, 1] = value
        assert width(name, X, y) == pytest.approx(clean_width(name), rel=0.15), row


@pytest.mark.parametrize("method", ["transductive", "loo", "split"])
def test_a_wild_cell_leaves_the_selection(method):
    X, y = sample(4000)

    def picks(X):
        selector = ConformalSelector(method=method).fit(X[:2000], y[:2000] > 0)
        return np.count_nonzero(selector.p_values(X[2000:]) <= 0.04)

    clean = picks(X)
    assert clean > 600
    for row in [*range(6), *range(2000, 2006)]:
        wild = X.copy()
        wild[row, 0] = 999
        assert picks(wild) == pytest.approx(clean, rel=0.05), row


def test_a_wild_row_leaves_level_set_logistic():
    X, y = sample(120)
    X_test = sample(100, seed=1)[0]
    clean = LevelSetLogistic(n_draws=1024).fit(X, y > 0).predict_proba(X_test)
    X[np.argmin(y), 0] = 99999999
    model = pickle.loads(pickle.dumps(LevelSetLogistic(n_draws=1024).fit(X, y > 0)))
    assert np.abs(model.predict_proba(X_test) - clean).mean() < 0.06
    assert model.predict_proba([[1e6, 0, 0, 0]])[0, 1] > 0.8


@pytest.mark.parametrize("name", ["default", "adaptive", "linear"])
def test_a_wild_label_is_named(name):
    for row in range(6):
        X, y = sample(200)
        y[row] = 9999
        with pytest.warns(LeaveoutWarning, match=f"9999 at row {row} .*StableHuber"):
            MODELS[name].fit(X, y)


def test_a_rare_group_with_huge_labels_stays_in_the_default_model():
    rng = np.random.default_rng(1)
    X, group = rng.normal(size=(200, 3)), rng.random(200) < 0.025
    X[:, 2] = group
    model = ConformalRegressor().fit(X, X[:, 0] + 1000 * group + rng.normal(size=200))
    np.testing.assert_allclose(model.predict(X[group]), 1000, atol=10)
    assert np.isfinite(model.predict_interval(X, 0.99)).all()


@pytest.mark.parametrize("bound", ["curvature", "published"])
def test_far_training_rows_leave_hubers_intervals_finite_at_a_high_level(bound):
    X, y = sample(300)
    X[:40:8, 0] += 50
    y[:40:8] += 50
    model = ConformalRegressor(StableHuber(bound=bound, fit_intercept=False)).fit(X, y)
    assert len(model.estimator_._fit_.saved()["far_rows"]) > 2
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "the stability bound makes up most")
        assert np.isfinite(model.predict_interval(X[50:60], 0.99)).all()


@pytest.mark.parametrize("estimator", LINEAR)
def test_far_rows_extrapolate_by_the_coefficients(estimator):
    X, y = sample(600)
    X[3] = 99999999
    model = ConformalRegressor(estimator).fit(X, y)
    X_far = 1000 * sample(50, seed=1)[0]
    fitted = model.estimator_
    np.testing.assert_allclose(fitted.coef_, [1, 1, 1, 0], atol=0.2)
    np.testing.assert_allclose(model.predict(X_far), X_far @ fitted.coef_ + fitted.intercept_)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "the stability bound makes up most")
        intervals = model.predict_interval(X_far)
    assert np.isfinite(intervals).all()
    assert coverage(X_far[:, :3].sum(axis=1), intervals) >= 0.9


@pytest.mark.parametrize("ones", [3, 8, 30])
@pytest.mark.parametrize("effect", [10, 10_000])
def test_a_rare_column_is_learned_without_a_warning(ones, effect):
    X, y = sample(600)
    X[:, 3] = np.arange(600) < ones
    model = ConformalRegressor(StableRidge())
    model.fit(X, y + effect * X[:, 3])
    assert model.estimator_.coef_[3] == pytest.approx(effect, rel=0.4)


@pytest.mark.parametrize("tail", ["lognormal", "standard_cauchy"])
@pytest.mark.parametrize("estimator", LINEAR[:2])
def test_long_tailed_columns_are_learned(estimator, tail):
    rng = np.random.default_rng(0)
    X = getattr(rng, tail)(size=(600, 30))
    model = ConformalRegressor(estimator).fit(X, X.sum(axis=1) + rng.normal(size=600))
    np.testing.assert_allclose(model.estimator_.coef_, 1, atol=0.15)


def test_a_model_with_every_parameter_given_takes_a_wild_row_as_it_is():
    X, y = sample(50)
    X[0] = 999
    centered = X - X.mean(axis=0)
    expected = np.linalg.solve(centered.T @ centered + np.eye(4), centered.T @ y)
    np.testing.assert_allclose(StableRidge(1.0).fit(X, y).coef_, expected, rtol=1e-6)
