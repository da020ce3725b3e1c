"""One-sided bounds of the methods that fit on all rows, against refits and by exact counts."""

import numpy as np
import pytest

import leaveout as lo
from given_models import Shifts, count_covered, count_covered_by_swaps, skewed
from leaveout import ConformalRegressor, LeaveoutWarning, StableHuber, StableRidge
from reference import ridge
from reference.exact_huber import FullConformal
from reference.ridge import rank
from reference.stable import quantile, sample

SIGNS = {"lower": -1, "upper": 1}
pytestmark = pytest.mark.parametrize("side", SIGNS)


def bounds(model, X, level, side, **options):
    ends = model.predict_interval(X, level, side=side, **options)
    assert np.all(ends[:, int(side == "lower")] == -SIGNS[side] * np.inf)
    return ends[:, int(side == "upper")]


@pytest.mark.parametrize("n_test", [3, 40])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_ridge_bounds_are_where_a_refit_changes_its_mind(side, kernel, n_test):
    X, y = sample(0, 50 + n_test, 3)
    X[::7] *= 4
    model = ConformalRegressor(StableRidge(0.3, kernel=kernel, length_scale=2.0)).fit(
        X[:50], y[:50]
    )
    for level in (0.9, 0.5, 0.2):
        for row, bound in zip(X[50:], bounds(model, X[50:], level, side), strict=True):
            rows = np.vstack([X[:50], row])
            K = ridge.kernel_matrix(rows, rows, kernel, 2.0)
            maker = ridge.kernel_residual_maker(K, 0.3, True, np.ones(51))
            for step, is_kept in ((-1e-4, True), (1e-4, False)):
                labels = np.append(y[:50], bound + SIGNS[side] * step * (1 + abs(bound)))
                scores = SIGNS[side] * (maker @ labels) / np.sqrt(np.diag(maker))
                assert (scores[-1] <= quantile(scores[:-1], level)) == is_kept


@pytest.mark.parametrize("tied", [False, True])
def test_the_shortlist_skips_no_row_that_could_be_the_bound(side, tied):
    X, y = sample(1, 3300, 4)
    X[::40] *= 20
    if tied:
        X, y = np.sign(X), np.sign(y)
    model = ConformalRegressor(StableRidge(1.0)).fit(X[:3000], y[:3000])
    points = SIGNS[side] * ridge.points(X[:3000], y[:3000], X[3000:], 1.0)
    model.predict_interval(X[3000:], 0.95)  # What this keeps must not serve one side.
    for level in (0.95, 0.3):
        expected = SIGNS[side] * np.sort(points, axis=1)[:, rank(3000, level) - 1]
        np.testing.assert_allclose(bounds(model, X[3000:], level, side), expected, atol=1e-4)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"adaptive": True},
        {"method": "local"},
        {"estimator": StableRidge(target_transform="log")},
        {"estimator": StableHuber(), "method": "exact", "adaptive": True},
        {"estimator": StableHuber(kernel="auto")},
    ],
    ids=str,
)
def test_exact_methods_cover_exactly_the_promised_number(side, options):
    X, y = skewed(2, 46)
    covered, rows = count_covered_by_swaps(ConformalRegressor(**options), X, y, 0.8, side)
    assert covered == rank(rows - 1, 0.8)


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("level", [0.2, 0.8])
@pytest.mark.parametrize(
    ("model", "method"),
    [
        (StableRidge(1.0), "exact"),
        (StableRidge(1.0), "full"),
        *[(StableHuber(5.0, epsilon=0.5), method) for method in ("exact", "loo", "replace_one")],
    ],
)
def test_each_row_in_turn_is_covered_often_enough(side, model, method, level, tied):
    X, y = sample(3, 25, 2)
    if tied:
        X, y = np.sign(X), 1e6 + np.sign(y)
    covered = count_covered(ConformalRegressor(model, method=method), X, y, level, side)
    assert covered >= rank(24, level)
    assert tied or covered < 25


@pytest.mark.parametrize("model", [StableHuber(3.0, epsilon=1.0), lo.StableSGD(epochs=3)])
def test_a_stable_bound_adds_its_movement_to_signed_residuals(side, model):
    X, y = sample(4, 230, 3)
    fitted = ConformalRegressor(model, method="loo").fit(X[:200], y[:200])
    model, scored = fitted.estimator_, fitted._method_.fit.partition.scored
    residuals, expected = SIGNS[side] * (y[:200] - model.predict(X[:200])), np.empty((30, 2))
    for block in model.stability_bounds(X[200:]):
        for j, factor, own in zip(block.rows, block.test, block.own, strict=True):
            raised = (residuals + block.train * factor)[scored]
            expected[j] = [quantile(raised, level) + own for level in (0.9, 0.2)]
    expected = model.predict(X[200:])[:, None] + SIGNS[side] * expected
    fitted.predict_interval(X[200:], [0.9, 0.2], side="lower" if side == "upper" else "upper")
    np.testing.assert_allclose(bounds(fitted, X[200:], [0.9, 0.2], side), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("n", "options"),
    [
        (40, {"alpha": 0.05, "epsilon": 0.3}),
        (40, {"alpha": 0.5, "epsilon": 0.3, "kernel": "rbf", "length_scale": 2.0}),
        (1200, {"alpha": 1.0, "epsilon": 0.05}),
        (1200, {"alpha": 1.0, "epsilon": 1e4}),
        (200, {"alpha": 1.0, "epsilon": 0.5, "max_iter": 2}),
    ],
    ids=str,
)
@pytest.mark.filterwarnings("ignore:.*did not converge")
def test_exact_huber_bounds_are_those_of_refitting(side, n, options):
    X, y = sample(5, n + 3, 3)
    X[::20] *= 4
    fitted = ConformalRegressor(StableHuber(**options), method="exact").fit(X[:n], y[:n])
    fitted.predict_interval(X[n:], 0.8)
    for row, bound in zip(X[n:], bounds(fitted, X[n:], 0.8, side), strict=True):
        full = FullConformal(fitted.estimator_, np.vstack([X[:n], row]), y[:n])
        for gap in (1e-3, 0.1, 1e3):
            assert not full.keeps(bound + SIGNS[side] * gap, 0.8, SIGNS[side])
        # A solver that stops early gets a wider bound.
        assert "max_iter" in options or full.keeps(bound - SIGNS[side] * 1e-3, 0.8, SIGNS[side])


@pytest.mark.parametrize("method", ["multi_split", "exchangeable_split"])
def test_splits_vote_on_one_side(side, method):
    (X, y), (X_test, y_test) = skewed(6, 400), skewed(7, 2000)
    model = ConformalRegressor(Shifts(), method=method, n_splits=5).fit(X, y)
    assert np.isfinite(bounds(model, X_test, 0.8, side)).all()
    assert 0.8 < lo.coverage(y_test, model.predict_interval(X_test, 0.8, side=side)) < 0.95


def test_only_an_infinite_bound_gets_a_warning(side):
    X, y = sample(8, 12, 2)
    model = ConformalRegressor(StableRidge(1.0)).fit(X, y, strata=[0] * 12)
    assert np.isfinite(bounds(model, X[:2], 0.9, side, strata=[0, 0])).all()
    with pytest.warns(LeaveoutWarning, match="2 of 2 .* needs 19 scored rows"):
        bounds(model, X[:2], 0.95, side, strata=[0, 0])
    with pytest.warns(LeaveoutWarning, match="1 of 2 .* not seen"):
        bounds(model, X[:2], 0.9, side, strata=[0, 1])
    assert model.predict_interval(X[:0], side=side, strata=[]).shape == (0, 2)
