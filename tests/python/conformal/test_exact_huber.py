"""Exact Huber intervals against refits, and their coverage with each row held out in turn."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.base import clone

import leaveout
from leaveout import ConformalRegressor, LeaveoutWarning, StableHuber, StableRidge, mean_width
from reference.exact_huber import FullConformal
from reference.stable import rank, sample

LEVELS = [0.8, 0.5]


def exact(model, **options):
    return ConformalRegressor(model, method="exact", n_jobs=1, **options)


def share_of_ends_reached(fitted, X, y, X_test, strata=None, test_strata=None):
    """Asserts that refits keep no label outside. Returns how often they keep one just inside."""
    fit, reached = fitted._method_.fit, []
    intervals = fitted.predict_interval(X_test, LEVELS, strata=test_strata)
    assert np.isfinite(intervals).all()
    for j, ends in enumerate(intervals):
        rows = np.vstack([X, X_test[j]])
        scales = fit.inputs.noise_scales(rows, leaveout._core.Execution(1, None))
        scored = fit.partition.scored & (True if strata is None else strata == test_strata[j])
        full = FullConformal(fitted.estimator_, rows, y, scored, 1.0 if scales is None else scales)
        for level, (low, high) in zip(LEVELS, ends.T, strict=True):
            for end, outward in ((low, low - high), (high, high - low)):
                for gap in (1e-4, 0.05, 1e3):
                    assert not full.keeps(end + gap * outward, level)
                reached.append(full.keeps(end - 1e-4 * outward, level))
    return np.mean(reached)


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
@pytest.mark.parametrize(("alpha", "epsilon"), [(0.05, 0.3), (2.0, 1.5)])
def test_the_ends_are_those_of_refitting(kernel, fit_intercept, alpha, epsilon):
    X, y = sample(0, 43, 3)
    X[-1] *= 4
    model = StableHuber(alpha, epsilon=epsilon, kernel=kernel, length_scale=2.0, degree=2)
    fitted = exact(model.set_params(fit_intercept=fit_intercept)).fit(X[:40], y[:40])
    # The last row pulls a polynomial so hard that some scores cross its own more than once.
    assert share_of_ends_reached(fitted, X[:40], y[:40], X[40:]) >= (0.9 if kernel == "poly" else 1)


@pytest.mark.parametrize(("epsilon", "adaptive"), [(0.05, False), (1.0, True), (1e4, True)])
def test_no_row_that_is_skipped_could_move_an_end(epsilon, adaptive):
    X, y = sample(1, 1503, 4)
    X[::50] *= 5
    y = X[:, 0] + np.clip(y - X[:, 0], -20, 20) * np.exp(X[:, 1].clip(-2, 2))
    fitted = exact(StableHuber(1.0, epsilon=epsilon), adaptive=adaptive).fit(X[:1500], y[:1500])
    assert share_of_ends_reached(fitted, X[:1500], y[:1500], X[1500:]) == 1


@pytest.mark.parametrize(
    ("kernel", "n_samples"), [("linear", 80), ("auto", 80), ("auto", 5000), ("poly", 80)]
)
def test_tuned_models_with_strata_noise_scales_and_far_rows(kernel, n_samples):
    X, y = sample(2, 124, 2)
    X[:, 1] = np.exp(X[:, 1])
    model = StableHuber(kernel=kernel, degree=2).tune(X[84:], y[84:], n_samples=n_samples)
    assert (len(model.tuning.learned["kernel"]["landmarks"]) > 0) == (n_samples > 1000)
    fitted = exact(model, adaptive=True)
    strata = np.arange(84) % 2
    scored = np.flatnonzero(
        fitted.fit(X[:80], y[:80], strata=strata[:80])._method_.fit.partition.scored
    )
    X[[*scored[:4], 83], 0] = [25, -30, 1e3, 26, 27]
    fitted.fit(X[:80], y[:80], strata=strata[:80])
    assert share_of_ends_reached(fitted, X[:80], y[:80], X[80:84], strata[:80], strata[80:]) == 1


@pytest.mark.parametrize("cols", [40, 600])
def test_more_columns_than_rows(cols):
    X, y = sample(3, 27, cols)
    fitted = exact(StableHuber(0.5 * cols, epsilon=0.5)).fit(X[:25], y[:25])
    assert share_of_ends_reached(fitted, X[:25], y[:25], X[25:]) == 1


def test_a_solver_that_stops_early_gives_wider_intervals_around_the_same_set():
    X, y = sample(4, 203, 3)
    with pytest.warns(LeaveoutWarning, match="did not converge"):
        fitted = exact(StableHuber(1.0, epsilon=0.5, max_iter=2)).fit(X[:200], y[:200])
    assert share_of_ends_reached(fitted, X[:200], y[:200], X[200:]) == 0


@pytest.mark.parametrize("kernel", ["linear", "matern"])
def test_a_huge_epsilon_gives_the_intervals_of_ridge(kernel):
    X, y = sample(5, 330, 3)
    options = {"alpha": 0.5, "kernel": kernel, "length_scale": 2.0}
    huber, ridge = (
        exact(model).fit(X[:300], y[:300]).predict_interval(X[300:], LEVELS)
        for model in (StableHuber(epsilon=1e9, **options), StableRidge(**options))
    )
    np.testing.assert_allclose(huber, ridge, atol=1e-5)


def covered_in_turn(model, X, y, level, rows):
    covered, last = 0, len(y) - 1
    for row in rows:
        order = np.arange(len(y))
        order[[row, last]] = last, row
        low, high = model.fit(X[order[:-1]], y[order[:-1]]).predict_interval(X[[row]], level)[0]
        covered += low <= y[row] <= high
    return covered


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("epsilon", [1e-3, 0.5, 1.0])
@pytest.mark.parametrize("labels", ["continuous", "whole", "binary", "constant"])
def test_enough_rows_are_covered_with_ties_and_fits_that_are_not_unique(labels, epsilon, kernel):
    X, y = sample(6, 20, 2)
    if labels != "continuous":
        X, y = (
            np.round(X / 2),
            {"whole": np.round(y), "binary": y > 0, "constant": 0 * y + 3}[labels],
        )
    model = exact(StableHuber(0.3, epsilon=epsilon, kernel=kernel, length_scale=1.0))
    covered = covered_in_turn(model, X, y.astype(float), 0.7, range(20))
    assert covered >= rank(19, 0.7)
    if labels == "continuous" and epsilon >= 0.5:
        assert covered == rank(19, 0.7)


@pytest.mark.parametrize(("kernel", "adaptive"), [("linear", True), ("auto", False)])
def test_enough_rows_are_covered_after_tuning(kernel, adaptive):
    X, y = sample(7, 46, 2)
    model = exact(StableHuber(kernel=kernel), adaptive=adaptive).fit(X[:45], y[:45])
    scored = np.append(np.flatnonzero(model._method_.fit.partition.scored), 45)
    X[scored[:2], 0] = [40, -1e5]
    assert covered_in_turn(model, X, y, 0.8, scored) == rank(len(scored) - 1, 0.8)


@pytest.mark.parametrize("kernel", ["linear", "matern"])
def test_an_interval_depends_on_its_own_row_and_level_alone(kernel):
    X, y = sample(8, 900, 3)
    X[300:] *= np.geomspace(0.1, 100, 600)[:, None]
    model = exact(StableHuber(0.5, epsilon=0.5, kernel=kernel, length_scale=2.0))
    fresh = copy.deepcopy(model.fit(X[:300], y[:300]))
    together = model.set_params(n_jobs=2).predict_interval(X[300:], LEVELS)
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda row: fresh.predict_interval([row], 0.5)[0], X[300::10]))
    np.testing.assert_array_equal(alone, together[::10, :, 1])


def test_saved_models_give_the_same_intervals(tmp_path):
    X, y = sample(9, 130, 3)
    strata = np.arange(130) % 2
    model = exact(StableHuber(kernel="auto"), adaptive=True).fit(
        X[:120], y[:120], strata=strata[:120]
    )
    expected = model.predict_interval(X[120:], strata=strata[120:])
    y[:] = 0
    leaveout.save(model, tmp_path / "model")
    for other in (pickle.loads(pickle.dumps(model)), leaveout.load(tmp_path / "model")):
        np.testing.assert_array_equal(
            other.predict_interval(X[120:], strata=strata[120:]), expected
        )


@pytest.mark.parametrize(
    ("model", "shape", "method"),
    [
        (StableHuber(), (49_999, 1), "exact"),
        (StableHuber(), (50_000, 1), "loo"),
        (StableHuber(), (50_000, 51), "exact"),
        (StableHuber(epsilon=1.0), (50_000, 1), "exact"),
        (StableHuber(kernel="rbf"), (50, 1), "exact"),
        (StableHuber(bound="published", fit_intercept=False), (50, 1), "loo"),
    ],
)
def test_what_auto_takes(model, shape, method):
    assert ConformalRegressor(model).fit(*sample(0, *shape)).method_ == method


def test_too_few_scores_are_explained():
    X, y = sample(10, 30, 2)
    model = exact(StableHuber(1.0, epsilon=1.0)).fit(X, y, strata=["a"] * 25 + ["b"] * 5)
    with pytest.warns(LeaveoutWarning, match="needs 9 scored rows, and stratum 'b' has 5"):
        intervals = model.predict_interval(X[:3], strata=["a", "b", "c"])
    assert np.isfinite(intervals).all(axis=1).tolist() == [True, False, False]


@pytest.mark.filterwarnings("ignore:the stability bound makes up most")
def test_wild_labels_do_not_spoil_the_tuning():
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, size=(400, 2))
    y = np.sin(2 * X[:, 0]) * X[:, 1] + 0.1 * rng.normal(size=400)
    wild = y + 30 * rng.normal(size=400) * (np.arange(400) % 25 == 0)
    model = StableHuber(kernel="matern")

    def width(model, labels, method):
        fitted = ConformalRegressor(clone(model), method=method).fit(X[:300], labels[:300])
        return mean_width(fitted.predict_interval(X[300:], 0.8))

    assert width(model, wild, "exact") < 1.3 * width(StableRidge(kernel="matern"), y, "exact")
    assert width(model, wild, "exact") < 0.8 * width(model, wild, "loo")
