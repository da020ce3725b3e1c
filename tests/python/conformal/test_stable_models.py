"""What every built-in stable model owes its users: coverage, raw frames and clear errors."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from leaveout import (
    ConformalRegressor,
    LeaveoutWarning,
    StableBagging,
    StableHuber,
    StableMLP,
    StableRidge,
    StableSGD,
    coverage,
    mean_width,
)
from reference.stable import sample
from support import (
    assert_interruptible,
    assert_passes_sklearn_checks,
    assert_same_in_threads_and_after_fork,
    layouts,
)

pytestmark = pytest.mark.filterwarnings("ignore:the stability bound makes up most")

MODELS = [
    StableHuber(),
    StableHuber(kernel="auto"),
    StableSGD(),
    StableMLP(),
    StableBagging(n_estimators=10),
]
every_model = pytest.mark.parametrize("model", MODELS, ids=repr)


def intervals_of(model, X, y, X_test, **options):
    return ConformalRegressor(model, **options).fit(X, y).predict_interval(X_test)


@pytest.mark.parametrize("model", [MODELS[0], *MODELS[2:]], ids=repr)
def test_scikit_learns_checks(model):
    assert_passes_sklearn_checks(model)


@pytest.mark.parametrize("labels", ["heavy", "tied"])
@pytest.mark.parametrize(
    "model", [*MODELS[:3], StableMLP(3, bound="proven"), StableBagging(n_estimators=3)], ids=repr
)
def test_coverage_holds_within_each_stratum_with_adaptive_widths(model, labels):
    runs, strata = 50, np.arange(272) % 2
    covered = []
    for run in range(runs):
        X, y = sample(run, 272, 2)
        y *= 1 + 9 * strata
        if labels == "tied":
            X, y = np.sign(X), 1.0 * (y > 0)
        fitted = ConformalRegressor(model, adaptive=run % 2 == 0, random_state=run, n_jobs=1)
        fitted.fit(X[:72], y[:72], strata=strata[:72])
        ends = fitted.predict_interval(X[72:], 0.8, strata=strata[72:])
        assert np.isfinite(ends).all()
        covered.append([coverage(y[72 + k :: 2], ends[k::2]) for k in (0, 1)])
    # Three standard errors.
    assert np.all(np.mean(covered, axis=0) > 0.8 - 3 * np.std(covered, axis=0) / np.sqrt(runs))


@every_model
def test_a_raw_frame_with_missing_values_and_new_categories(model):
    rng = np.random.default_rng(0)
    kind, size = rng.choice(["a", "b", "c"], 900), 1e9 + rng.normal(size=900)
    y = 4 * (kind == "b") + (size - 1e9) + 0.3 * rng.normal(size=900)
    frame = pd.DataFrame({"kind": kind, "size": size, "flag": kind == "c", "constant": 7})
    frame.loc[::40, "size"], frame.loc[899, "kind"] = np.nan, "new"
    fitted = ConformalRegressor(model).fit(frame[:600], y[:600])
    intervals = fitted.predict_interval(frame[600:])
    assert coverage(y[600:], intervals) > 0.85
    assert np.mean(np.abs(fitted.predict(frame[600:]) - y[600:])) < 0.6 * y.std()
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(fitted)).predict_interval(frame[600:]), intervals
    )
    assert not fitted.estimator_._needs_tuning()
    assert fitted.predict_interval(frame[:0]).shape == (0, 2)
    assert sum(len(b.rows) for b in fitted.estimator_.stability_bounds(frame[:0])) == 0
    with pytest.raises(ValueError, match="same order"):
        fitted.estimator_.stability_bounds(frame.iloc[:, ::-1])


@every_model
def test_layouts_and_units_do_not_matter(model):
    X, y = sample(1, 70, 3)
    expected = intervals_of(model, X[:60], y[:60], X[60:])
    for name, rows in layouts(X[:60]).items():
        found = intervals_of(model, rows, layouts(y[:60])[name], layouts(X[60:])[name])
        np.testing.assert_array_equal(found, expected)
    # Trees break ties by rounding, and treat labels within about 1e-8 as equal.
    for unit in (2.0**30,) if isinstance(model, StableBagging) else (1e9, 1e-9):
        found = intervals_of(model, X[:60], unit * y[:60], X[60:])
        np.testing.assert_allclose(found / unit, expected, rtol=1e-3)


@every_model
@pytest.mark.parametrize(
    "case", ["constant_y", "constant_x", "twin_columns", "wide", "wild_y", "9", "20", "25"]
)
def test_awkward_data_gets_finite_intervals(model, case):
    rows = int(case) if case.isdigit() else 45
    X, y = sample(2, rows + 40, 80 if case == "wide" else 3)
    if case == "constant_y":
        y[:] = 0.1
    elif case == "constant_x":
        X[:] = 3
    elif case == "twin_columns":
        X = np.hstack([X, X])
    elif case == "wild_y":
        y[:rows:30] = 1e15
    intervals = intervals_of(model, X[:rows], y[:rows], X[rows:])
    assert np.isfinite(intervals).all()
    assert coverage(y[rows:], intervals) >= 0.7


@pytest.mark.parametrize("model", MODELS[:4], ids=repr)
def test_threads_and_forks_agree(model):
    X, y = sample(3, 20_000 if model is MODELS[0] else 120, 25)
    alone = intervals_of(model, X, y, X[::3], n_jobs=1)
    np.testing.assert_array_equal(intervals_of(model, X, y, X[::3], n_jobs=2), alone)
    fitted = ConformalRegressor(model).fit(X[:100], y[:100])
    assert_same_in_threads_and_after_fork(lambda: fitted.predict_interval(X[:50]))


@pytest.mark.parametrize(
    "model",
    [
        StableMLP(200, learning_rate=1e-3, epsilon=1.0, epochs=10_000),
        StableHuber(0.01, epsilon=0.1, kernel="rbf", length_scale=1.0),
    ],
    ids=repr,
)
def test_ctrl_c_stops_a_long_fit(model):
    X, y = sample(4, 3000, 5)
    assert_interruptible(lambda: model.fit(X, y), after=0.1)


def test_huber_is_far_narrower_than_ridge_under_cauchy_noise():
    widths = []
    for run in range(20):
        rng = np.random.default_rng(run)
        X = rng.normal(size=(350, 10))
        y = 5 * X.sum(axis=1) + rng.standard_cauchy(350)
        pair = [intervals_of(m, X[:300], y[:300], X[300:]) for m in (StableHuber(), StableRidge())]
        widths.append([mean_width(ends) for ends in pair])
    huber, ridge = np.mean(widths, axis=0)
    assert huber < 0.7 * ridge


def test_adaptive_widths_follow_the_noise():
    rng = np.random.default_rng(5)
    X = rng.uniform(-1, 1, size=(900, 1))
    y = X[:, 0] + np.exp(1.5 * X[:, 0]) * rng.normal(size=900)
    quiet, loud = np.diff(intervals_of(StableHuber(), X, y, [[-0.8], [0.8]], adaptive=True))[:, 0]
    assert loud > 3 * quiet


def test_an_unseen_stratum_is_infinite():
    X, y = sample(6, 60, 2)
    fitted = ConformalRegressor(StableHuber()).fit(X, y, strata=["a"] * 60)
    with pytest.warns(LeaveoutWarning, match="stratum 'b' was not seen"):
        intervals = fitted.predict_interval(X[:2], [0.5, 0.9], strata=["a", "b"])
    assert np.isfinite(intervals[0]).all() and np.isinf(intervals[1]).all()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (StableHuber(epsilon=0), "epsilon=0"),
        (StableHuber(alpha=-1), "alpha=-1"),
        (StableHuber(bound="tight"), "bound='tight'"),
        (StableHuber(bound="published"), "fit_intercept=False"),
        (StableHuber(max_iter=0), "max_iter=0"),
        (StableSGD(learning_rate=np.inf), "learning_rate=inf"),
        (StableSGD(epochs=10**9), "epochs=1000000000"),
        (StableSGD(fit_intercept="yes"), "fit_intercept='yes'"),
        (StableSGD(random_state=0.5), "random_state=0.5"),
        (StableMLP(()), "is empty"),
        (StableMLP((3, 0)), "hidden_layer_sizes=0"),
        (StableMLP((10**5, 10**5)), "number of weights"),
        (StableMLP(activation="relu"), "activation='relu'"),
        (StableMLP(max_norm=0), "max_norm=0"),
        (StableBagging("tree"), "estimator='tree'"),
        (StableBagging(n_estimators=0), "n_estimators=0"),
        (StableBagging(max_samples=61), "max_samples=61"),
        (StableBagging(max_samples=0.5), "max_samples=0.5"),
        (StableBagging(prediction_range=3), "prediction_range=3"),
        (StableBagging(prediction_range=(2, 1)), r"prediction_range\[1\]=1"),
    ],
)
def test_bad_settings_are_named(model, message):
    with pytest.raises(ValueError, match=message):
        ConformalRegressor(model).fit(*sample(7, 60, 2))


@pytest.mark.parametrize(
    "model",
    [
        StableHuber(1.0, epsilon=1.0),
        StableHuber(1.0, epsilon=1.0, kernel="rbf", length_scale=1.0),
        StableSGD(learning_rate=0.01, epsilon=1.0),
        StableBagging(n_estimators=2, max_samples=2, prediction_range=(0, 1)),
    ],
    ids=repr,
)
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_without_tuning_a_bad_value_is_named(model, value):
    X, y = sample(8, 60, 2)
    fitted = ConformalRegressor(model).fit(X, y)
    X[41, 1] = value
    with pytest.raises(ValueError, match="row 41, column 1"):
        fitted.predict_interval(X)
    with pytest.raises(ValueError, match="row 41, column 1"):
        clone(fitted).fit(X, y)


def test_an_exact_kernel_on_a_million_rows_is_refused():
    model = StableHuber(1.0, epsilon=1.0, kernel="rbf", length_scale=1.0)
    with pytest.raises(ValueError, match="limit of 5000; let the model tune itself"):
        model.fit(np.zeros((1_000_000, 1)), np.zeros(1_000_000))


@pytest.mark.parametrize("container", [np.array, pd.DataFrame, list])
def test_nan_beside_categories_is_named_by_the_users_column(container):
    frame = pd.DataFrame({"kind": pd.Categorical([1, 2, 3] * 10), "size": np.arange(30.0)})
    model = StableRidge(1.0).fit(frame.set_axis([0, 1], axis=1), frame["size"])
    with pytest.raises(ValueError, match="NaN at row 0, column '1'"):
        model.predict(container([[1, np.nan]]))
