"""The warning in `fit` for rows whose order matters."""

import warnings

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import KFold, StratifiedKFold

import leaveout as lo

METHODS = ["loo", "replace_one", "full", "cross", "multi_split", "exact"]
MODELS = {
    **{f"huber {name}": lo.ConformalRegressor(lo.StableHuber(), method=name) for name in METHODS},
    "default": lo.ConformalRegressor(),
    "local": lo.ConformalRegressor(method="local"),
    "split": lo.ConformalRegressor(LinearRegression()),
    "sets": lo.ConformalClassifier(),
    "local sets": lo.ConformalClassifier(method="local"),
    "split sets": lo.ConformalClassifier(LogisticRegression()),
    "cross sets": lo.ConformalClassifier(LogisticRegression(), method="cross"),
    "selector": lo.ConformalSelector(),
}


def order_warnings(model, X, y, **given):
    if isinstance(model, lo.ConformalClassifier):
        y = y > 0.5
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.fit(X, y, **given)
    return [str(w.message) for w in caught if "order of the rows" in str(w.message)]


def drifting(n=400):
    rng = np.random.default_rng(0)
    return rng.normal(size=(n, 2)), np.linspace(-3, 2, n) + 0.5 * rng.normal(size=n)


@pytest.mark.parametrize("name", MODELS)
def test_drifting_rows_warn_once_unless_shuffled_or_turned_off(name):
    (X, y), model = drifting(), clone(MODELS[name])
    (message,) = order_warnings(model, X, y)
    assert all(word in message for word in ("shuffle", "groups", "time series", "check_order"))
    assert not order_warnings(model, X, np.random.default_rng(1).permutation(y))
    assert not order_warnings(model.set_params(check_order=False), X, y)
    with pytest.raises(ValueError, match="check_order='no'"):
        model.set_params(check_order="no").fit(X, y > 0)


@pytest.mark.parametrize("offset", [0, 1e8])
def test_the_local_model_warns_though_neighbours_in_time_explain_each_row(offset):
    rng = np.random.default_rng(0)
    hours = np.arange(600.0)[:, None]
    y = offset + np.sin(hours[:, 0] / 40) + 0.2 * rng.normal(size=600)
    model = lo.ConformalRegressor(method="local")
    (message,) = order_warnings(model, hours, y)
    assert message.startswith("the labels")
    order = rng.permutation(600)
    assert not order_warnings(model, hours[order], y[order])
    assert order_warnings(lo.ConformalSelector(), hours, y)


def test_rows_may_be_sorted_by_what_coverage_is_conditional_on():
    X, y = drifting()
    regions = np.arange(400) // 200
    stepped = np.random.default_rng(1).normal(size=400) + 3 * regions
    model = lo.ConformalRegressor(lo.StableRidge())
    assert order_warnings(model, X, stepped)
    assert not order_warnings(model, X, stepped, strata=regions)
    assert order_warnings(model, X, y, strata=regions)
    assert not order_warnings(model, X, y, groups=np.arange(400) // 10)
    sets, by_class = lo.ConformalClassifier(LogisticRegression()), np.arange(400) >= 300
    assert order_warnings(sets, X, by_class)
    assert not order_warnings(sets.set_params(class_conditional=True), X, by_class)


def test_folds_that_read_the_labels_are_not_checked():
    model = lo.ConformalClassifier(LogisticRegression(), method="cross", cv=StratifiedKFold(2))
    assert not order_warnings(model, *drifting())


def test_shuffled_rows_hardly_ever_warn():
    rng = np.random.default_rng(2)
    ridge = lo.ConformalRegressor(lo.StableRidge(1.0), n_jobs=1)
    # Neighbouring rows share a fold, whose model's error is in all of their scores.
    folds = clone(ridge).set_params(method="cross", cv=KFold(2))
    fits = [ridge] * 1000 + [folds] * 100
    draws = ((model, rng.normal(size=(100, 2)), rng.standard_t(2, 100)) for model in fits)
    assert sum(len(order_warnings(*draw)) for draw in draws) <= 2


@pytest.mark.parametrize(
    "model",
    [
        lo.ConformalRegressor(lo.StableRidge(1e-3, kernel="rbf", length_scale=1.0)),
        lo.ConformalRegressor(lo.StableHuber(0.1, kernel="rbf", epsilon=1.0, length_scale=1.0)),
        lo.ConformalClassifier(),
    ],
)
def test_rounding_does_not_put_tied_scores_in_order(model):
    for seed in range(5):
        X = np.random.default_rng(seed).integers(0, 2, (150, 2)) * 1.0
        assert not order_warnings(model, 0 * X, X[:, 0])
        assert not order_warnings(model, X, X @ [1, 2])
