"""What a fitted model keeps between calls changes no answer, and is never saved."""

import copy
import gc
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from leaveout import ConformalRegressor, StableHuber, StableRidge
from leaveout._core import conformal as _engine
from leaveout._running import engine
from support import assert_same_in_threads_and_after_fork

pytestmark = pytest.mark.filterwarnings("ignore::leaveout.LeaveoutWarning")

MODELS = {
    "default": lambda: ConformalRegressor(),
    "ridge": lambda: ConformalRegressor(StableRidge(), adaptive=True),
    "huber": lambda: ConformalRegressor(StableHuber(), method="loo", adaptive=True),
    "kernel huber": lambda: ConformalRegressor(StableHuber(kernel="rbf"), method="loo"),
}


def make_data(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 3))
    return X, np.sin(X[:, 0]) + rng.normal(size=rows), rng.integers(2, size=rows)


@pytest.mark.parametrize("name", MODELS)
def test_no_answer_depends_on_earlier_or_simultaneous_calls(name):
    X, y, strata = make_data(260)
    X[200:] *= np.geomspace(0.1, 30, 60)[:, None]
    model = MODELS[name]().fit(X[:200], y[:200], strata=strata[:200])
    unused = pickle.dumps(model)
    calls = [(slice(j, j + 1 + j % 7), [0.5, 0.8, 0.9][j % 3]) for j in range(200, 254, 3)]

    def ask(asked, rows, level):
        return asked.predict_interval(X[rows], level, strata=strata[rows])

    expected = np.vstack([ask(pickle.loads(unused), *call) for call in calls])
    assert np.isfinite(expected).mean() > 0.8
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda call: ask(model, *call), calls * 2))
    np.testing.assert_array_equal(np.vstack(answers), np.vstack([expected, expected]))
    assert_same_in_threads_and_after_fork(lambda: ask(model, *calls[0]))
    assert pickle.dumps(model) == unused
    np.testing.assert_array_equal(ask(copy.deepcopy(model), *calls[0]), ask(model, *calls[0]))


@pytest.mark.parametrize("name", MODELS)
def test_a_new_fit_keeps_nothing_of_the_old_one(name):
    X, y, _ = make_data(100)
    model = MODELS[name]().fit(*make_data(120, seed=1)[:2])
    model.predict_interval(X[:1])
    expected = MODELS[name]().fit(X, y).predict_interval(X[:1])
    np.testing.assert_array_equal(model.fit(X, y).predict_interval(X[:1]), expected)


@pytest.mark.parametrize("bound", ["curvature", "published"])
@pytest.mark.parametrize("n_test", [1, 50, 3000])
@pytest.mark.parametrize("ties", [False, True])
def test_huber_against_its_bounds_worked_out_afresh(bound, n_test, ties):
    X, y, _ = make_data(400 + n_test)
    X, y = (np.round(X), np.round(y)) if ties else (X, y)
    levels = [0.1, 0.9, 0.9999]
    huber = StableHuber(1.0, epsilon=1.0, fit_intercept=bound == "curvature", bound=bound)
    model = ConformalRegressor(huber, method="loo").fit(X[:400], y[:400])
    method = model._method_
    with engine() as run:
        bounds = model.estimator_._bounds(X[400:], run)
        request = method.fit.partition.request(levels, None, None, "both")
        expected = _engine.stable_intervals(
            method.y - method.predictions, model.predict(X[400:]), bounds, request, None, run
        )
    for _ in range(2):
        actual = model.predict_interval(X[400:], levels)
        np.testing.assert_array_equal(actual.reshape(n_test, -1), expected)


def test_a_prepared_object_keeps_its_fit_alive_and_refuses_to_be_pickled():
    X, y, _ = make_data(100)
    with engine() as run:
        expected = _engine.fit_ridge(X, y, {}, None, run).predict_interval(X, {}, run)
        prepared = _engine.PreparedRidge(_engine.fit_ridge(X, y, {}, None, run), None, None)
        gc.collect()
        _engine.fit_ridge(X, -y, {}, None, run)
        np.testing.assert_array_equal(
            prepared.predict_interval(X, [0.9], "both", None, None, None, run), expected
        )
        distribution = prepared.distribution(X, None, None).within(-np.inf, np.inf)
        means = distribution.mean(run)
        with pytest.raises(TypeError, match="incompatible function arguments"):
            prepared.distribution(X, "north", None)
    with pytest.raises(TypeError, match="cannot pickle"):
        pickle.dumps(prepared, protocol=0)
    del prepared
    gc.collect()
    with engine() as run:
        _engine.fit_ridge(X, -y, {}, None, run)
        np.testing.assert_array_equal(distribution.mean(run), means)
