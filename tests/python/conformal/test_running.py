"""Seeds, threads, Ctrl-C, memory, plots and scikit-learn's conventions."""

import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import Ridge

from leaveout import ConformalRegressor, StableRidge
from support import (
    assert_interruptible,
    assert_passes_sklearn_checks,
    assert_same_in_threads_and_after_fork,
    run_python,
)


def make_data(n, d=3):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, d))
    return X, np.sin(X[:, 0]) + rng.normal(size=n)


@pytest.mark.parametrize(("estimator", "n"), [(None, 1000), (StableRidge(1.0), 30_000)])
def test_results_repeat_bit_for_bit(estimator, n):
    X, y = make_data(n)
    one, two = (
        ConformalRegressor(estimator, random_state=seed, n_jobs=jobs).fit(X, y).predict_interval(X)
        for seed, jobs in [(1, 1), (np.int64(1), 2)]
    )
    np.testing.assert_array_equal(one, two)


def test_every_kind_of_random_state_draws_the_pilot():
    X, y = make_data(90)
    states = [0, 1, None, np.random.RandomState(0), np.random.default_rng(0)]
    assert len({ConformalRegressor(random_state=s).fit(X, y).estimator_.alpha for s in states}) == 5


def test_threads_and_fork():
    X, y = make_data(9000)
    model = ConformalRegressor(StableRidge(), n_jobs=2).fit(X, y)
    assert_same_in_threads_and_after_fork(lambda: model.predict_interval(X))
    assert_same_in_threads_and_after_fork(lambda: clone(model).fit(X, y).predict(X))


def test_ctrl_c_leaves_the_model_as_it_was():
    X, y = make_data(200_000)
    model = ConformalRegressor().fit(X[:900], y[:900])
    before = model.predict_interval(X[:5])
    assert_interruptible(lambda: model.fit(X, y))
    assert_interruptible(lambda: model.predict_interval(X))
    np.testing.assert_array_equal(model.predict_interval(X[:5]), before)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    ("columns", "labels"),
    [
        ("rng.normal", "rng.normal(size=n)"),
        ("rng.normal", "np.ones(n)"),
        ("constant", "rng.integers(0, 2, n)"),
    ],
    ids=["untied", "constant y", "binary y"],
)
def test_no_training_by_test_matrix_is_built(columns, labels):
    """Under a cap on address space. Unpruned ties would also take 10¹⁰ steps here."""
    code = f"""
import resource, numpy as np, leaveout
rng, n, constant = np.random.default_rng(0), 100_000, lambda size: np.ones(size)
X, y = {columns}(size=(n, 5)), {labels}
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 500 * 10**6,) * 2)
model = leaveout.ConformalRegressor(leaveout.StableRidge(1.0), n_jobs=2).fit(X, y)
print(leaveout.coverage(y, model.predict_interval(X)))
"""
    assert float(run_python(code)) > 0.895


def test_progress_is_shown_only_when_asked(capsys):
    X, y = make_data(100)
    ConformalRegressor().fit(X, y)
    assert capsys.readouterr().err == ""
    ConformalRegressor(verbose=True).fit(X, y).predict_interval(X)
    shown = capsys.readouterr().err
    assert all(f"{stage}: 100%" in shown for stage in ("tuning", "fitting", "intervals"))


def test_plot_shows_names_as_typed_and_marks_misses():
    X, y = make_data(100)
    model = ConformalRegressor().fit(X[:50], y[:50])
    ax = model.plot(X[50:], pd.Series(y[50:], name="$a^$"))
    ax.figure.canvas.draw()
    assert ax.get_ylabel() == r"\$a^\$"
    lower, upper = model.predict_interval(X[50:]).T
    (missed,) = (marks for marks in ax.collections if marks.get_label() == "missed")
    assert len(missed.get_offsets()) == np.sum((y[50:] < lower) | (y[50:] > upper))


@pytest.mark.parametrize("kernel", ["linear", "matern", "poly", "auto"])
@pytest.mark.parametrize("pilot", [0, 1, 40])
def test_tune_returns_a_model_that_needs_no_pilot(kernel, pilot):
    X, y = make_data(100)
    frame = pd.DataFrame(X, columns=list("abc")).assign(kind=["u", "v"] * 50)
    tuned = StableRidge(kernel=kernel).tune(frame[:pilot], y[:pilot], n_samples=60)
    assert not any(
        isinstance(value, str) and value == "auto" for value in tuned.get_params().values()
    )
    model = ConformalRegressor(clone(tuned)).fit(frame[40:49], y[40:49])
    assert np.isfinite(model.predict_interval(frame)).all()


@pytest.mark.parametrize(
    "estimator",
    [
        ConformalRegressor(),
        ConformalRegressor(StableRidge(1.0)),
        ConformalRegressor(Ridge(), calibration_size=0.1),
        StableRidge(),
    ],
    ids=repr,
)
def test_scikit_learn_checks(estimator):
    assert_passes_sklearn_checks(estimator)
