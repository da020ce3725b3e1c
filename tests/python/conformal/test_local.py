"""The local model, which is the default for many rows."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.preprocessing import StandardScaler

import leaveout as lo
from leaveout._core import conformal as _engine
from leaveout._running import engine
from reference.ridge import rank


def draw(kind, n, seed=0):
    rng = np.random.default_rng(seed)
    X, noise = rng.normal(size=(n, 3)), rng.normal(size=n)
    if kind == "twins":
        X = rng.integers(0, 3, (n, 3)).astype(float)
        return X, X[:, 0] * 0.1 + 0.1 * (noise > 1)
    if kind == "far":
        y = X[:, 0] + noise
        X[::40, 1] = np.geomspace(1e2, 1e250, len(X[::40]))
        X[1::9, 2] = np.nan
        return X, y
    return X, {
        "smooth": np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] + 0.2 * noise,
        "uneven": X[:, 0] + np.exp(0.7 * X[:, 1]) * noise,
        "skewed": np.exp(X[:, 0] + noise),
        "zeros": np.maximum(X[:, 0] + noise - 1, 0) ** 2,
        "cauchy": X[:, 0] + rng.standard_cauchy(n),
        "constant": np.full(n, 0.1),
        "offset": 1e9 + 0.1 * np.round(X[:, 0]),
        "no noise": X[:, 0],
    }[kind]


KINDS = ["smooth", "uneven", "skewed", "zeros", "cauchy", "constant", "offset", "no noise"]


def local(**options):
    return lo.ConformalRegressor(method="local", **options)


def covers(ends, y):
    return (ends[..., 0] <= y) & (y <= ends[..., 1])


@pytest.mark.parametrize("target", [None, "identity", "log", "sqrt", "asinh"])
@pytest.mark.parametrize("kind", [*KINDS, "twins", "far"])
def test_each_row_lies_in_the_interval_of_its_own_score(kind, target):
    """That, and a score that is the same in any batch, is all that the split's proof needs."""
    X, y = draw(kind, 350)
    with engine() as run:
        model = _engine.fit_local(X[:200], y[:200], {"tuning": {"target": target}}, run)
        X, y = X[200:], y[200:]
        scores = model.scores(X, y, run)
        alone = [model.scores(X[i : i + 1], y[i : i + 1], run)[0] for i in range(0, 150, 7)]
        ends = model.intervals(X, np.abs(scores)[:, None], run)
    np.testing.assert_array_equal(alone, scores[::7])
    assert covers(ends, y).all()
    # The interval is no wider than it must be.
    gaps = np.abs(ends - y[:, None]).min(axis=1)[np.isfinite(ends).all(axis=1)]
    assert np.all(gaps <= 1e-9 * np.abs(y).max() + 1e-9)


@pytest.mark.filterwarnings("ignore::leaveout.LeaveoutWarning")
@pytest.mark.parametrize(("kind", "stratified"), [("skewed", False), ("twins", True)])
def test_enough_rows_are_covered_when_each_is_the_test_row_in_turn(kind, stratified):
    X, y = draw(kind, 61)
    # Every row has a category of its own.
    X = (
        pd.DataFrame(X)
        .assign(tag=[f"t{i}" if i % 3 else "t" for i in range(61)])
        .rename(columns=str)
    )
    strata = np.arange(61) % 2 if stratified else None
    fitting, asking = ({"strata": strata[:60]}, {"strata": [0]}) if stratified else ({}, {})
    roles = _engine.draw_local_split(60, fitting.get("strata"), 0)
    turns, levels, covered = [*np.flatnonzero(roles == 0), 60], [0.5, 0.8, 0.9], 0
    for row in turns:
        order = np.arange(61)
        order[[row, 60]] = 60, row
        model = local().fit(X.iloc[order[:60]], y[order[:60]], **fitting)
        covered += covers(model.predict_interval(X.iloc[[row]], levels, **asking)[0].T, y[row])
    needed = [rank(len(turns) - 1, level) for level in levels]
    assert np.all(covered >= needed)
    assert kind == "twins" or covered.tolist() == needed


def test_no_scored_row_changes_the_model():
    X, y = draw("uneven", 400)
    first = local().fit(X, y)
    scored = _engine.draw_local_split(400, None, 0) >= 0
    X_other, y_other = np.where(scored[:, None], 99, X), np.where(scored, -1e6, y)
    np.testing.assert_array_equal(local().fit(X_other, y_other).predict(X), first.predict(X))


@pytest.mark.parametrize(
    ("rows", "model", "strata", "method"),
    [
        (2500, None, None, "exact"),
        (2501, None, None, "local"),
        (2501, lo.StableRidge(kernel="auto", target_transform="asinh"), 3, "local"),
        (2501, lo.StableRidge(), None, "exact"),
        (2501, None, 100, "exact"),
    ],
)
def test_auto_chooses_by_the_number_of_rows(rows, model, strata, method):
    X, y = draw("smooth", rows)
    groups = None if strata is None else np.arange(rows) % strata
    fitted = lo.ConformalRegressor(model).fit(X, y, strata=groups)
    assert fitted.method_ == method
    assert fitted.guarantee_.kind == "finite_sample"


def test_it_covers_and_is_about_as_narrow_as_the_noise_allows():
    X, y = draw("smooth", 8000)
    ends = lo.ConformalRegressor().fit(X[:5000], y[:5000]).predict_interval(X[5000:])
    assert 0.87 < covers(ends, y[5000:]).mean() < 0.93
    assert lo.mean_width(ends) < 1.15 * 2 * 1.645 * 0.2


def test_adaptive_widths_cover_noisy_rows_too():
    X, y = draw("uneven", 9000)
    noisy = X[4000:, 1] > 1
    rates, widths = [], []
    for adaptive in (False, True):
        model = lo.ConformalRegressor(adaptive=adaptive).fit(X[:4000], y[:4000])
        ends = model.predict_interval(X[4000:])
        rates.append(covers(ends, y[4000:])[noisy].mean())
        widths.append(lo.mean_width(ends))
    assert rates[0] < rates[1]
    assert rates[1] > 0.85
    assert widths[0] < widths[1]


def test_results_do_not_depend_on_threads_or_on_saving(tmp_path):
    X, y = draw("skewed", 700)
    model = local(n_jobs=1).fit(X[:500], y[:500])
    expected = model.predict_interval(X[500:], [0.5, 0.9])
    lo.save(model, tmp_path / "model")
    copies = [pickle.loads(pickle.dumps(model)), lo.load(tmp_path / "model")]
    for other in [local(n_jobs=2).fit(X[:500], y[:500]), *copies]:
        np.testing.assert_array_equal(other.predict_interval(X[500:], [0.5, 0.9]), expected)
        assert other.estimator_.target_transform_ == model.estimator_.target_transform_


@pytest.mark.parametrize("factor", [2.0**-500, 2.0**500])
def test_intervals_scale_with_y(factor):
    X, y = draw("uneven", 400)
    expected = local().fit(X, y).predict_interval(X[:20] + 0.1)
    ends = local().fit(X, factor * y).predict_interval(X[:20] + 0.1)
    np.testing.assert_allclose(ends / factor, expected, atol=1e-3)


def test_a_wild_label_or_cell_among_the_fitted_rows_does_little_harm():
    X, y = draw("smooth", 1500)
    clean = lo.mean_width(local().fit(X[:1000], y[:1000]).predict_interval(X[1000:]))
    first, second = np.flatnonzero(_engine.draw_local_split(1000, None, 0) < 0)[:2]
    y[first], X[second, 0] = 1e15, 1e12
    assert lo.mean_width(local().fit(X[:1000], y[:1000]).predict_interval(X[1000:])) < 1.5 * clean


@pytest.mark.parametrize("size", [100, 1e6])
def test_a_rare_group_with_huge_labels_is_learned(size):
    X, y = draw("no noise", 3000)
    X[:, 2] = np.arange(3000) % 70 == 0
    model = local().fit(X, y + X[:, 1] ** 2 + size * X[:, 2])
    assert model.predict([[0, 0, 1]])[0] == pytest.approx(size, rel=0.1)


@pytest.mark.parametrize("values", [1, 3, 8, 15, 30])
def test_repeated_rows_are_as_narrow_as_their_noise(values):
    rng = np.random.default_rng(0)
    X = rng.integers(0, values, (3000, 2)).astype(float)
    model = local().fit(X, X.sum(axis=1) + rng.normal(size=3000))
    assert lo.mean_width(model.predict_interval(X[:500])) < 1.1 * 2 * 1.645


def test_the_fitted_model_works_as_any_other():
    X, y = draw("smooth", 400)
    model = local(preprocessor=StandardScaler()).fit(X, y)
    assert model.score(X, y) > 0.8
    ridge = local().fit(X, y).estimator_
    np.testing.assert_array_equal(ridge.predict(X), local().fit(X, y).predict(X))
    assert clone(ridge).fit(X, y).score(X, y) > 0.8
    assert (
        lo.ConformalRegressor(FrozenEstimator(ridge)).fit(*draw("smooth", 50, 1)).method_ == "split"
    )


@pytest.mark.parametrize("shape", [(20, 1), (21, 3), (40, 1200)])
def test_the_least_and_the_widest_data_get_finite_intervals(shape):
    X = np.random.default_rng(0).normal(size=shape)
    assert np.isfinite(local().fit(X, X[:, 0]).predict_interval(X + 0.5)).all()


def test_what_it_cannot_do_is_named():
    X, y = draw("smooth", 150)
    with pytest.raises(ValueError, match="19 rows, which leaves none to fit"):
        local().fit(X[:19], y[:19])
    for model in (lo.StableRidge(), lo.StableRidge(1.0, kernel="auto"), lo.StableHuber()):
        with pytest.raises(ValueError, match="method='local' does not work with"):
            local(estimator=model).fit(X, y)
    model = local().fit(X, y)
    with pytest.warns(lo.LeaveoutWarning, match='needs 999 scored rows.*"exact" scores most'):
        assert np.isinf(model.predict_interval(X[:1], 0.999)).all()
    with pytest.warns(lo.LeaveoutWarning, match="too far from the training rows"):
        assert np.isinf(model.predict_interval([[1e300, 0, 0]])).all()
