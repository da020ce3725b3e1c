"""Exact ridge intervals for the score |s − δ|, against refits and by swapping rows."""

import numpy as np
import pytest

from leaveout import ConformalRegressor, StableRidge, load, save
from leaveout._core import conformal as _engine
from leaveout._running import engine
from reference import ridge as reference

MATERN = {"type": "matern", "length_scales": [2.0]}
KERNELS = {"linear": {}, "matern": MATERN}


def intervals(X, y, X_test, options, levels=(0.9,), scales=None, **request):
    with engine() as run:
        fit = _engine.fit_ridge(X, y, options, scales, run)
        return fit.predict_interval(X_test, {"confidence_levels": list(levels), **request}, run)


def assert_same_ends(actual, expected):
    expected = np.asarray(expected)
    width = expected[:, 1:] - expected[:, :1]
    np.testing.assert_array_less(np.abs(actual - expected) / width, 1e-6)


def make_data(kind, rows, d=3, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, {"wide": 60, "very_wide": 600}.get(kind, d)))
    y = X[:, 0] + rng.exponential(size=rows)
    if kind == "ties":
        X, y = np.round(X / 2), np.round(y / 2)
    elif kind == "constant":
        y = np.full(rows, 3.0)
    elif kind == "heavy":
        X = rng.standard_cauchy(X.shape) ** 3
    elif kind == "wild_cell":
        X[[3, -1], 1] = 1e9, 3e9
    return X, y


@pytest.mark.parametrize("shift", [-0.5, 0.2, 4.0])
@pytest.mark.parametrize("n_test", [2, 6])
@pytest.mark.parametrize(
    ("kernel", "kind"),
    [
        *(("linear", k) for k in ["plain", "ties", "constant", "heavy", "wide", "very_wide"]),
        *(("matern", k) for k in ["plain", "ties", "constant"]),
    ],
)
def test_against_refits(kernel, kind, n_test, shift):
    X, y = make_data(kind, 40 + n_test)
    data, intercept = (X[:40], y[:40], X[40:]), n_test == 2 or kind == "constant"
    options = {"alpha": 0.3, "fit_intercept": intercept, "kernel": KERNELS[kernel], "shift": shift}
    expected = reference.intervals(
        *data, 0.8, 0.3, intercept, kernel, shift=shift, length_scale=2.0
    )
    assert_same_ends(intervals(*data, options, [0.8]), expected)


@pytest.mark.parametrize("level", [0.2, 0.9])
@pytest.mark.parametrize("shift", [-1.0, 0.3])
def test_the_interval_is_the_whole_set_and_no_more(shift, level):
    X, y = make_data("plain", 13, d=8)
    X[-1] *= 5
    ((lower, upper),) = intervals(X[:-1], y[:-1], X[-1:], {"shift": shift}, [level])
    scales = np.ones(13)
    maker = reference.linear_residual_maker(X, 1.0, True, scales)
    labels = lower + (upper - lower) * np.linspace(-10.0003, 11, 2000)
    kept = [reference.keeps(maker, y[:-1], label, level, scales, shift=shift) for label in labels]
    np.testing.assert_array_equal(kept, (lower <= labels) & (labels <= upper))


@pytest.mark.parametrize("n_test", [3, 6])
@pytest.mark.parametrize("kernel", KERNELS)
def test_noise_scales_strata_and_far_rows(kernel, n_test):
    X, y = make_data("plain", 60 + n_test)
    X[[7, 61], 0] = 9, -12
    rng = np.random.default_rng(1)
    scales, strata = rng.uniform(0.3, 3, len(y)), rng.integers(-1, 2, len(y))
    strata[7], strata[60:] = 1, np.arange(n_test) % 2
    scaling = {"center": np.zeros(3), "scale": np.ones(3), "fill": np.zeros(3), "reach": [6.0] * 3}
    options = {"alpha": 0.3, "kernel": KERNELS[kernel], "scaling": scaling, "shift": -0.4}
    request = {"training_strata": strata[:60], "test_strata": strata[60:]}
    actual = intervals(
        X[:60],
        y[:60],
        X[60:],
        options,
        [0.8],
        scales[:60],
        test_noise_scales=scales[60:],
        **request,
    )
    scales *= np.maximum(np.abs(X).max(axis=1) / 6, 1) ** 2
    for j in range(60, len(y)):
        sigma, scored = scales[[*range(60), j]], np.flatnonzero(strata[:60] == strata[j])
        expected = reference.intervals(
            X[:60], y[:60], X[[j]], 0.8, 0.3, True, kernel, sigma, scored, -0.4, length_scale=2.0
        )
        assert_same_ends(actual[[j - 60]], expected)


@pytest.mark.parametrize("shift", [-0.5, 3.0])
@pytest.mark.parametrize("kind", ["plain", "ties", "constant"])
@pytest.mark.parametrize("d", [1, 20])
def test_pruning_changes_nothing(kind, d, shift):
    X, y = make_data(kind, 1600, d)
    data = X[:1500], y[:1500], X[1500:] * np.geomspace(0.01, 1000, 100)[:, None]
    levels = [0.1, 0.5, 0.9, 0.999]
    actual = intervals(*data, {"shift": shift}, levels)
    for k, level in enumerate(levels):
        assert_same_ends(actual[:, k::4], reference.closed_form(*data, level, 1.0, shift))


@pytest.mark.parametrize("shift", [-0.6, 0.3, 50.0])
@pytest.mark.parametrize("copies", [1, 5])
@pytest.mark.parametrize("kind", ["plain", "ties", "constant", "heavy", "wild_cell"])
@pytest.mark.parametrize("kernel", KERNELS)
def test_coverage_when_each_row_is_the_test_row_in_turn(kernel, kind, copies, shift):
    X, y = make_data(kind, 30)
    options, levels = {"alpha": 0.3, "kernel": KERNELS[kernel], "shift": shift}, [0.1, 0.5, 0.9]
    covered = np.zeros(3, int)
    for j in range(30):
        rest = np.arange(30) != j
        # Five rows go through a panel, and one does not.
        ends = intervals(X[rest], y[rest], X[[j] * copies], options, levels)[0]
        covered += (ends[:3] <= y[j]) & (y[j] <= ends[3:])
    assert np.all(covered >= [3, 15, 27])
    if kind == "plain":
        assert covered.tolist() == [3, 15, 27]


def test_only_intervals_depend_on_the_shift_and_it_is_saved(tmp_path):
    X, y = make_data("plain", 120)
    models = []
    for shift in (0.0, -0.3):
        tuned = StableRidge().tune(X[:30], y[:30], n_samples=80)
        tuned.tuning.learned["shift"] = shift
        models.append(ConformalRegressor(tuned).fit(X[30:110], y[30:110]))
    plain, shifted = models
    np.testing.assert_array_equal(shifted.predict(X), plain.predict(X))
    np.testing.assert_array_equal(
        shifted.estimator_._fit_.scores(), plain.estimator_._fit_.scores()
    )
    assert np.all(shifted.predict_interval(X[110:]) != plain.predict_interval(X[110:]))
    save(shifted, tmp_path / "model")
    np.testing.assert_array_equal(
        load(tmp_path / "model").predict_interval(X), shifted.predict_interval(X)
    )


@pytest.mark.parametrize("shift", [np.nan, np.inf])
def test_the_shift_must_be_finite(shift):
    X, y = make_data("plain", 20)
    with pytest.raises(ValueError, match=r"shift=.* must be finite"):
        intervals(X, y, X, {"shift": shift})
