"""Predictive distributions, against their points and by exact counts."""

import copy
import gc
import pickle

import numpy as np
import pytest

import leaveout as lo
from given_models import SCORES, Reads, Shifts, columns_for, skewed
from leaveout import ConformalRegressor, LeaveoutWarning, StableRidge
from reference import ridge
from reference import scores as reference
from support import assert_same_in_threads_and_after_fork

MODELS = {
    **{s: {"estimator": Reads(columns_for(s)), "conformity_score": s} for s in SCORES},
    **{
        f"adaptive {s}": {
            "estimator": Shifts(columns_for(s)),
            "conformity_score": s,
            "adaptive": True,
        }
        for s in SCORES
    },
    "ridge": {"estimator": StableRidge(1.0)},
    "mapped ridge": {"estimator": StableRidge(target_transform="log"), "adaptive": True},
    "default": {},
    "local": {"method": "local"},
}


def points_of(distribution):
    """The k-th point is the quantile in the middle of its rank."""
    n = distribution.n_scored
    shares = [(k + (0.25 if 2 * k <= n else -0.25)) / (n + 1) for k in range(1, n + 1)]
    if n % 2:
        shares[n // 2] = 0.5
    return distribution.quantile(shares)


def test_five_residuals():
    model = ConformalRegressor(Reads(0)).fit(np.zeros((5, 1)), [-2, -1, 0, 1, 4])
    found = model.predict_distribution([[10]])
    for u in (0, 0.5, 1):
        assert found.cdf(10.5, u=u) == pytest.approx([(3 + u) / 6])
    assert found.cdf(10, u=1) - found.cdf(10, u=0) == pytest.approx([2 / 6])
    with pytest.warns(LeaveoutWarning, match="q=0.9 needs 9 scored rows, and the fit has 5"):
        np.testing.assert_allclose(
            found.quantile([0.5, 0.8, 0.9, 0.2]), [[10, 14, np.inf, 8]], 1e-6
        )
    assert found.crps(10.5) == pytest.approx([0.58])
    assert found.mean() == pytest.approx([10.4])
    assert (found.cdf(-np.inf), found.cdf(np.inf)) == ([0], [1])


@pytest.mark.parametrize("name", MODELS)
def test_the_true_label_takes_each_rank_once(name):
    X, y = skewed(0, 41 if name in ("ridge", "default", "mapped ridge", "local") else 91)
    model = ConformalRegressor(**MODELS[name])
    scored = np.flatnonzero(model.fit(X[:-1], y[:-1])._method_.fit.partition.scored)
    shares = []
    for j in [*scored, len(y) - 1]:
        order = np.arange(len(y))
        order[[j, -1]] = order[[-1, j]]
        model.fit(X[order[:-1]], y[order[:-1]])
        shares += model.predict_distribution(X[j : j + 1]).cdf(y[j]).tolist()
    np.testing.assert_allclose(np.sort(shares), (np.arange(len(shares)) + 0.5) / len(shares))


@pytest.mark.parametrize("name", [*SCORES, "ridge"])
def test_with_ties_the_ranks_are_spread_evenly(name):
    random = np.random.default_rng(1)
    X = np.array([[3.3, 0.7, 2.1], [0.7, 0.1, 0.1]])[random.integers(2, size=30)]
    y, grid, spread = random.choice([0.1, 0.7, 3.3], 30), np.linspace(0, 1, 61), 0
    for j in range(30):
        model = ConformalRegressor(**MODELS[name]).fit(np.delete(X, j, 0), np.delete(y, j))
        found = model.predict_distribution(X[j : j + 1])
        least, most = found.cdf(y[j], u=0), found.cdf(y[j], u=1)
        spread += np.clip((grid - least) / (most - least), 0, 1) / 30
    np.testing.assert_allclose(spread, grid, atol=1e-9)


@pytest.mark.parametrize("limits", [None, (0.05, 9)])
@pytest.mark.parametrize("name", MODELS)
def test_every_answer_follows_from_the_points(name, limits):
    (X, y), (X_test, y_test) = skewed(2, 150), skewed(3, 70)
    model = ConformalRegressor(**MODELS[name], label_range=limits).fit(X, y.clip(0.05, 9))
    found = model.predict_distribution(X_test)
    points, y_test = points_of(found), y_test.clip(0.06, 8.9)
    assert np.all(np.diff(points) >= -1e-5)
    np.testing.assert_allclose(found.mean(), points.mean(axis=1), rtol=1e-5, atol=1e-6)
    for labels in (y_test, y_test - 20, y_test + 20):
        np.testing.assert_allclose(found.crps(labels), reference.crps(points, labels), rtol=1e-5)
    below = np.sum(points < y_test[:, None], axis=1)
    np.testing.assert_allclose(found.cdf(y_test), (below + 0.5) / (found.n_scored + 1))
    if limits:
        assert (points.min(), points.max()) != (0.05, 9) or np.all(found.cdf(0) == 0)
        assert np.all(found.cdf(9.1) == 1)
    if "quantile" not in name:
        lower, upper = (model.predict_interval(X_test, 0.9, side=s) for s in ("lower", "upper"))
        np.testing.assert_array_equal(found.quantile([0.1, 0.9]), np.c_[lower[:, 0], upper[:, 1]])


def test_the_points_of_ridge_are_those_of_the_formula():
    (X, y), X_test = skewed(4, 60), skewed(5, 70)[0]
    found = ConformalRegressor(StableRidge(0.5)).fit(X, y).predict_distribution(X_test)
    expected = np.sort(ridge.points(X, y, X_test, 0.5), axis=1)
    np.testing.assert_allclose(points_of(found), expected, atol=1e-5)


def test_a_wild_score_spoils_no_clipped_sum():
    X, y = skewed(6, 50)
    X[0, 0], X[1, 0] = 1e18, -1e18
    model = ConformalRegressor(Reads(0), label_range=(0, 50)).fit(X, y)
    found = model.predict_distribution(X[2:])
    np.testing.assert_allclose(found.mean(), points_of(found).mean(axis=1), rtol=1e-5)
    np.testing.assert_allclose(
        found.crps(y[2:]), reference.crps(points_of(found), y[2:]), rtol=1e-5
    )


@pytest.mark.parametrize("name", ["absolute", "quantile", "ridge", "local"])
def test_each_stratum_has_its_own_points(name):
    X, y = skewed(7, 200)
    strata = np.arange(200) % 2
    model = ConformalRegressor(**MODELS[name]).fit(X, y * (1 + 9 * strata), strata=strata)
    found = model.predict_distribution(X[[0, 0, 0]], strata=[0, 1, 7])
    assert "within each stratum" in found.guarantee.statement
    with pytest.warns(LeaveoutWarning, match="1 of 3 rows is NaN, the first at row 2"):
        assert found.mean()[1] > found.mean()[0] + 3
    with pytest.warns(LeaveoutWarning, match="their stratum has under 9 scored rows"):
        assert found.quantile(0.9)[2] == np.inf
    with pytest.warns(LeaveoutWarning, match="1 of 3 rows is just u, .* the first at row 2"):
        assert found.cdf(1.0)[2] == 0.5


def test_a_row_that_the_relative_score_cannot_place_gets_warnings():
    X, y = skewed(7, 200)
    model = ConformalRegressor(**MODELS["relative"]).fit(X, y)
    found = model.predict_distribution(np.vstack([X[0], -1e3 * X[0]]))
    with pytest.warns(LeaveoutWarning, match="1 of 2 rows is just u"):
        found.cdf(1.0)
    with pytest.warns(LeaveoutWarning, match="1 of 2 rows have an unbounded quantile"):
        assert found.quantile(0.1)[1] == 0


@pytest.mark.parametrize("name", MODELS)
def test_labels_far_beyond_all_points_get_the_extreme_probabilities(name):
    X, y = skewed(7, 200)
    found = ConformalRegressor(**MODELS[name]).fit(X, y).predict_distribution(X[:3])
    assert np.all(found.cdf(-1.7e308) < 0.02)
    assert np.all(found.cdf(1.7e308) > 0.98)


@pytest.mark.parametrize("name", ["adaptive quantile", "mapped ridge", "local"])
def test_it_stands_alone_and_can_be_saved(name, tmp_path):
    X, y = skewed(8, 150)
    model = ConformalRegressor(**MODELS[name]).fit(X, y)
    assert model.predict_distribution(X[:0]).quantile([0.2, 0.7]).shape == (0, 2)
    rows = X.copy()
    found = model.predict_distribution(rows)
    expected = found.crps(y)
    rows[:] = 0
    del model
    gc.collect()
    lo.save(found, tmp_path / "distribution.leaveout")
    opened = lo.load(tmp_path / "distribution.leaveout")
    for other in (opened, copy.deepcopy(found), pickle.loads(pickle.dumps(found))):
        np.testing.assert_array_equal(other.crps(y), expected)
    assert_same_in_threads_and_after_fork(lambda: found.crps(y))


@pytest.mark.parametrize(
    "options", [{"method": "cross"}, {"method": "multi_split"}, {"estimator": lo.StableHuber()}]
)
def test_a_method_without_one_names_a_method_that_has_one(options):
    X, y = skewed(9, 50)
    model = ConformalRegressor(**{"estimator": Shifts()} | options).fit(X, y)
    with pytest.raises(ValueError, match=r'proves no distribution.*method="split"'):
        model.predict_distribution(X)


def test_bad_arguments_are_named():
    X, y = skewed(10, 50)
    model = ConformalRegressor(StableRidge(1.0)).fit(X, y)
    found = model.predict_distribution(X)
    for call, message in [
        (lambda: found.quantile(90), "q=90 must be"),
        (lambda: found.cdf(y[:3]), "y has 3 rows"),
        (lambda: found.cdf(np.nan), "y .*NaN"),
        (lambda: found.cdf(y, u=2), "u holds 2"),
        (lambda: found.crps(np.inf), "y .*inf"),
        (lambda: found.plot(rows=50), "rows=50 must be"),
        (lambda: model.predict_distribution([[0, np.nan, 0]]), "NaN at row 0"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
