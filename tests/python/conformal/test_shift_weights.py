"""Intervals and sets under a shift of the covariates: against refits, and exactly by swapping."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression, QuantileRegressor

import leaveout as lo
from reference import exact_huber, kernel_sets, ridge
from reference.weights import quantile

LEVELS = [0.8, 0.5]
ignore_warnings = pytest.mark.filterwarnings("ignore::leaveout.LeaveoutWarning")


def draw(n, seed=0, tied=False):
    """Weights are large where the noise is, so that they matter."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 2))
    X = np.round(X) if tied else X
    y = X[:, 1] + np.exp(X[:, 0] / 2) * rng.normal(size=n)
    return X, np.round(y) if tied else y, np.exp(X[:, 0])


class Given:
    def predict(self, X):
        return X[:, 0]


def test_the_threshold_on_a_boundary_and_for_a_heavy_row():
    X, weights = np.zeros((4, 1)), np.array([4, 3, 1, 1])
    for unit in (1, 0.1, 1e-300, 1e300):
        model = lo.ConformalRegressor(Given()).fit(X, [1, -2, 3, 4], shift_weights=unit * weights)
        assert model.effective_size_ == pytest.approx(81 / 27)
        with pytest.warns(lo.LeaveoutWarning, match="1 of 2 .* row 1 has the shift weight"):
            ends = model.predict_interval(X[:2], 0.8, shift_weights=[unit, 3 * unit])
        np.testing.assert_allclose(ends, [[-3, 3], [-np.inf, np.inf]], rtol=1e-6)


def assert_ends_of_refitting(ends, scores_at, weights, test_weight, level):
    """`scores_at` gives the scored rows' scores and then the test row's, for a trial label."""

    def is_kept(label):
        scores = scores_at(label)
        return scores[-1] <= quantile(scores[:-1], weights, test_weight, level)

    low, high = ends
    if np.isinf(high):
        assert np.isinf(low) and is_kept(1e6) and is_kept(-1e6)
        return
    gap = 1e-4 * (high - low)
    assert [is_kept(y) for y in (low - gap, low + gap, high - gap, high + gap)] == [0, 1, 1, 0]


@ignore_warnings
@pytest.mark.parametrize(("kernel", "n"), [("linear", 40), ("linear", 250), ("rbf", 60)])
def test_exact_ridge_is_that_of_refitting(kernel, n):
    X, y, weights = draw(n + 6, 1)
    weights[:n:7] = 0
    # Rows of several bands, up to one that outweighs the rest.
    weights[n:] = [0, 0.3, 1, n / 25, n / 8, 10 * n]
    model = lo.ConformalRegressor(lo.StableRidge(0.5, kernel=kernel, length_scale=1.0))
    model.fit(X[:n], y[:n], shift_weights=weights[:n])
    found = model.predict_interval(X[n:], LEVELS, shift_weights=weights[n:])
    assert np.isfinite(found[:5]).all() and np.isinf(found[5]).all()
    for j, ends in enumerate(found):
        rows, ones = np.vstack([X[:n], X[n + j]]), np.ones(n + 1)
        maker = ridge.kernel_residual_maker(ridge.kernel_matrix(rows, rows, kernel), 0.5, 1, ones)

        def scores_at(label, maker=maker):
            return np.abs(maker @ np.append(y[:n], label)) / np.sqrt(np.diag(maker))

        for level, own in zip(LEVELS, ends.T, strict=True):
            assert_ends_of_refitting(own, scores_at, weights[:n], weights[n + j], level)
        alone = model.predict_interval(X[[n + j]], LEVELS, shift_weights=weights[[n + j]])
        np.testing.assert_allclose(alone[0], ends, rtol=1e-9)


@pytest.mark.parametrize("side", ["lower", "upper"])
def test_pruning_loses_no_row_that_decides_a_bound(side):
    X, y, weights = draw(3040, 2)
    X[:1000], y[:1000] = X[0], y[0]
    weights[3000:] *= np.geomspace(0.01, 30, 40)
    model = lo.ConformalRegressor(lo.StableRidge(1.0), check_order=False)
    model.fit(X[:3000], y[:3000], shift_weights=weights[:3000])
    found = model.predict_interval(X[3000:], 0.8, shift_weights=weights[3000:], side=side)
    sign = 1 if side == "upper" else -1
    points = sign * ridge.points(X[:3000], y[:3000], X[3000:], 1.0)
    for j in range(0, 40, 4):
        expected = sign * quantile(points[j], weights[:3000], weights[3000 + j], 0.8)
        assert found[j, (sign + 1) // 2] == pytest.approx(expected, abs=1e-5)


@ignore_warnings
@pytest.mark.parametrize(("kernel", "n"), [("linear", 400), ("rbf", 40)])
def test_exact_huber_is_that_of_refitting(kernel, n):
    X, y, weights = draw(n + 4, 3)
    X[:4], y[:4], weights[4] = X[0], y[0], 0
    weights[n:] = [0, 1, n / 8, 10 * n]
    huber = lo.StableHuber(1.0, epsilon=0.7, kernel=kernel, length_scale=2.0)
    model = lo.ConformalRegressor(huber).fit(X[:n], y[:n], shift_weights=weights[:n])
    found = model.predict_interval(X[n:], LEVELS, shift_weights=weights[n:])
    for j, ends in enumerate(found):
        full = exact_huber.FullConformal(model.estimator_, np.vstack([X[:n], X[n + j]]), y[:n])
        for level, own in zip(LEVELS, ends.T, strict=True):
            assert_ends_of_refitting(own, full.scores, weights[:n], weights[n + j], level)


@ignore_warnings
def test_hubers_fallback_holds_the_same_set():
    X, y, weights = draw(205, 4)

    def ends(max_iter):
        huber = lo.StableHuber(1.0, epsilon=0.5, max_iter=max_iter)
        model = lo.ConformalRegressor(huber).fit(X[:200], y[:200], shift_weights=weights[:200])
        return model.predict_interval(X[200:], LEVELS, shift_weights=weights[200:])

    exact, bounded = ends(100), ends(2)
    assert (bounded[:, 0] < exact[:, 0]).all() and (exact[:, 1] < bounded[:, 1]).all()
    assert np.isfinite(bounded).all()


@ignore_warnings
@pytest.mark.parametrize("by_class", [False, True])
@pytest.mark.parametrize("tied", [False, True])
def test_the_default_classifiers_p_values_are_those_of_refitting(by_class, tied):
    X, y, weights = draw(66, 5, tied)
    y, strata, n = np.digitize(y, [-0.4, 0.6]), np.arange(66) % 2, 60
    model = lo.ConformalClassifier(class_conditional=by_class)
    model.fit(X[:n], y[:n], strata=strata[:n], shift_weights=weights[:n])
    kernel = model.estimator_._fit_.saved()["exact"]["kernel"]
    roles = np.where(model._method_.fit.partition.scored, strata[:n], -1)
    expected = np.array(
        [
            kernel_sets.p_values(
                kernel, X[:n], y[:n], roles, X[j], strata[j], by_class, weights[[*range(n), j]]
            )
            for j in range(n, 66)
        ]
    )
    asked = {"strata": strata[n:], "shift_weights": weights[n:]}
    np.testing.assert_allclose(model.p_values(X[n:], **asked), expected, rtol=1e-12)
    sets = model.predict_set(X[n:], LEVELS, allow_empty=True, **asked)
    np.testing.assert_array_equal(sets, expected[:, :, None] > 1 - np.array(LEVELS) + 1e-12)


QUANTILES = (QuantileRegressor(quantile=0.2, alpha=0), QuantileRegressor(quantile=0.8, alpha=0))
MODELS = {
    "exact": lambda: lo.ConformalRegressor(adaptive=True),
    "huber": lambda: lo.ConformalRegressor(lo.StableHuber()),
    "local": lambda: lo.ConformalRegressor(method="local"),
    "split": lambda: lo.ConformalRegressor(LinearRegression(), calibration_size=0.5),
    "quantile": lambda: lo.ConformalRegressor(QUANTILES, calibration_size=0.4),
    "exact sets": lambda: lo.ConformalClassifier(),
    "local sets": lambda: lo.ConformalClassifier(method="local"),
    "split sets": lambda: lo.ConformalClassifier(
        LogisticRegression(), conformity_score="aps", calibration_size=0.4
    ),
}


def labels_for(name, y):
    return np.digitize(y, [-0.4, 0.6]) if name.endswith("sets") else y


def answers(model, X, level=0.6, **options):
    if isinstance(model, lo.ConformalClassifier):
        return model.predict_set(X, level, allow_empty=True, **options)
    return model.predict_interval(X, level, **options)


@ignore_warnings
@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("name", MODELS)
def test_the_covered_share_of_the_weight_is_exact_when_each_row_is_the_test_row_in_turn(name, tied):
    n = 36
    X, y, weights = draw(n + 1, 6, tied)
    y, model = labels_for(name, y), MODELS[name]()
    rows = [*np.flatnonzero(model.fit(X[:n], y[:n])._method_.fit.partition.scored), n]
    sides = [{}] if name.endswith("sets") else [{"side": s} for s in ("both", "lower", "upper")]
    covered = np.zeros(len(sides))
    for row in rows:
        order = np.where(np.arange(n) == row, n, np.arange(n))
        model.fit(X[order], y[order], shift_weights=weights[order])
        for k, side in enumerate(sides):
            found = answers(model, X[[row]], shift_weights=weights[[row]], **side)[0]
            holds = found[y[row]] if found.dtype == bool else found[0] <= y[row] <= found[1]
            covered[k] += weights[row] * holds
    total = weights[rows].sum()
    assert (covered >= 0.6 * total).all()
    assert tied or covered[0] < 0.6 * total + weights[rows].max()


@ignore_warnings
@pytest.mark.parametrize("name", MODELS)
def test_equal_weights_change_nothing_and_unequal_ones_are_saved(name, tmp_path):
    X, y, weights = draw(80, 7)
    y, model = labels_for(name, y), MODELS[name]()
    plain = answers(model.fit(X[:59], y[:59]), X[59:], [0.5, 0.8, 0.9])
    model.fit(X[:59], y[:59], shift_weights=np.full(59, 0.1))
    equal = answers(model, X[59:], [0.5, 0.8, 0.9], shift_weights=np.full(21, 0.1))
    np.testing.assert_array_equal(equal, plain)

    given = weights[:59].copy()
    model.fit(X[:59], y[:59], shift_weights=given)
    given[:] = 1
    expected = answers(model, X[59:], shift_weights=weights[59:])
    assert "estimated weights make this heuristic" in str(model.guarantee_)
    assert "exchangeable" not in str(model.guarantee_)
    copies = [pickle.loads(pickle.dumps(model))]
    if name not in ("split", "quantile", "split sets"):
        lo.save(model, tmp_path / "model")
        copies.append(lo.load(tmp_path / "model"))
    for copy in copies:
        np.testing.assert_array_equal(answers(copy, X[59:], shift_weights=weights[59:]), expected)
    model.fit(X[:59], y[:59], shift_weights=pd.Series(weights[:59]))
    from_series = answers(model, X[59:], shift_weights=pl.Series(weights[59:]))
    np.testing.assert_array_equal(from_series, expected)
    assert not hasattr(model.fit(X[:59], y[:59]), "effective_size_")


@ignore_warnings
@pytest.mark.parametrize("method", ["exact", "split", "multi_split"])
def test_coverage_holds_under_a_known_shift_where_it_fails_without_weights(method):
    rng, shares = np.random.default_rng(8), []
    model = lo.ConformalRegressor(lo.StableRidge(1.0), method=method, n_splits=3)
    for _ in range(40):
        X = rng.normal(size=(500, 1)) + (np.arange(500) >= 400)[:, None]
        y, weights = np.exp(X[:, 0]) * rng.normal(size=500), np.exp(X[:, 0])
        plain = model.fit(X[:400], y[:400]).predict_interval(X[400:], 0.8)
        model.fit(X[:400], y[:400], shift_weights=weights[:400])
        weighted = model.predict_interval(X[400:], 0.8, shift_weights=weights[400:])
        shares.append([lo.coverage(y[400:], ends) for ends in (plain, weighted)])
    plain, weighted = np.mean(shares, axis=0)
    assert plain < 0.77 and weighted >= 0.785


def test_a_set_that_a_heavy_row_fills_is_explained():
    X, y, weights = draw(200, 9)
    for by_class in (False, True):
        model = lo.ConformalClassifier(class_conditional=by_class)
        model.fit(X, y > 0, shift_weights=weights)
        with pytest.warns(lo.LeaveoutWarning, match="set of row 1 holds .* shift weight 500"):
            assert model.predict_set(X[:2], shift_weights=[0.1, 500])[1].all()


@pytest.mark.parametrize("model", [lo.ConformalRegressor(), lo.ConformalClassifier()])
def test_bad_weights_are_refused_by_name(model):
    X, y, weights = draw(60)
    y = y > 0
    for bad, message in [
        (-weights, "shift_weights holds -.* at row 0"),
        (np.r_[weights[:-1], np.nan], "shift_weights .* row 59"),
        (weights[:5], "shift_weights has 5 rows"),
        (0 * weights, "shift_weights are all 0"),
        (["heavy"] * 60, "shift_weights must hold numbers"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.fit(X, y, shift_weights=bad)
    with pytest.raises(ValueError, match=r"to predict_.* but not to fit"):
        answers(model.fit(X, y), X, shift_weights=weights)
    with pytest.raises(ValueError, match="to fit but not to predict_"):
        answers(model.fit(X, y, shift_weights=weights), X)
    with pytest.raises(ValueError, match="shift_weights holds -1"):
        answers(model, X[:1], shift_weights=[-1])
    with pytest.raises(ValueError, match="'cross' has no proof with shift_weights"):
        type(model)(method="cross").fit(X, y, shift_weights=weights)
    assert len(answers(model, X[:0], shift_weights=[])) == 0


def test_auto_takes_a_method_that_has_a_proof():
    X, y, weights = draw(100)
    model = lo.ConformalRegressor(lo.StableSGD(epochs=2)).fit(X, y, shift_weights=weights)
    assert model.method_ == "split"
    with pytest.raises(ValueError, match="gives no distribution"):
        model.predict_distribution(X)
    with pytest.raises(ValueError, match="'loo' has no proof with shift_weights"):
        model.set_params(method="loo").fit(X, y, shift_weights=weights)
