"""The relative and quantile scores, limits on the labels, and the noise of a model's errors."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from xgboost import XGBRegressor

import leaveout as lo
from catboost_models import CatBoostRegressor
from given_models import (
    SCORES,
    SIDES,
    Reads,
    Shifts,
    columns_for,
    count_covered,
    count_covered_by_swaps,
    skewed,
)
from leaveout import ConformalRegressor, LeaveoutWarning
from reference import scores as reference
from reference.ridge import rank


def around(score, model=Reads, **options):
    return ConformalRegressor(model(columns_for(score)), conformity_score=score, **options)


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize("score", SCORES)
def test_the_ends_are_those_of_the_definition(score, side):
    (X, y), X_test = skewed(0, 200), skewed(1, 50)[0]
    model, levels = around(score).fit(X, y), [0.9, 0.2, 0.55]
    found, columns = model.predict_interval(X_test, levels, side=side), columns_for(score)
    ends = reference.candidate_ends(score, side, X[:, columns], y, X_test[:, columns])
    for k, level in enumerate(levels):
        expected = reference.intervals(score, side, level, [ends])
        np.testing.assert_allclose(found[:, :, k], expected, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize("score", SCORES)
def test_exactly_the_promised_number_of_rows_is_covered(score, side):
    X, y = skewed(2, 30)
    assert count_covered(around(score), X, y, 0.8, side) == 24
    assert count_covered(around(score), X, y, 0.8, side, np.arange(30) // 20) == 24


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize("model", [Reads, Shifts])
def test_a_learned_noise_scale_keeps_the_count(model, score, side):
    X, y = skewed(3, 101)
    y = X[:, 0] * (y / X[:, 0]) ** (0.3 + 2 * (X[:, 0] > 1))
    fitted = around(score, model, adaptive=True)
    covered, rows = count_covered_by_swaps(fitted, X, y, 0.8, side)
    assert fitted._method_.error_noise.fit.saved()["ramps"]
    assert covered == rank(rows - 1, 0.8)


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize("size", [1e-9, 1.0, 3e9])
def test_tied_labels_are_covered(score, side, size):
    random = np.random.default_rng(4)
    X = size * np.array([[3.3, 0.7, 2.1], [0.7, 0.1, 1.1]])[random.integers(2, size=30)]
    y = size * random.choice([0.1, 0.7, 3.3], 30)
    for level in (0.3, 0.8):
        assert count_covered(around(score), X, y, level, side) >= rank(29, level)


class RoundsByBatch(Reads):
    """Its answers for one row are 20 rounding errors off those for many."""

    def predict(self, X):
        drift = self.drift * 20 * np.finfo(np.float32).eps * (len(X) == 1)
        return (super().predict(X) * (1 + drift)).astype(np.float32)


@pytest.mark.parametrize("drift", [-1, 1])
@pytest.mark.parametrize("score", SCORES)
def test_rounding_that_moves_the_noise_scale_loses_no_tied_label(score, drift):
    # The two predictions are so close that the noise scale is steep between them.
    X = np.tile(np.array([[1.0], [1.001]]) * [1, 0.9, 1.1], (150, 1))
    y = np.tile([1.5, 90.0], 150)
    model = around(score, RoundsByBatch, adaptive=True)
    model.estimator.drift = drift
    model.set_params(check_order=False).fit(X, y)
    for j, side in np.ndindex(2, 3):
        ((lower, upper),) = model.predict_interval(X[j : j + 1], 0.9, side=SIDES[side])
        assert lower <= y[j] <= upper


def test_quantiles_shrink_and_never_cross():
    X, y = np.tile([0.0, 10.0], (9, 1)), [5, 5, 5, 4, 6, 4, 6, 3, 7]
    model = ConformalRegressor((Reads(0), Reads(1))).fit(X, y)
    found = model.predict_interval([[0, 10], [4, 8], [10, 0]], 0.8)
    np.testing.assert_allclose(found, [[3, 7], [6, 6], [3, 7]], atol=1e-5)
    np.testing.assert_array_equal(model.predict([[4, 8]]), [6])
    np.testing.assert_allclose(model.predict_interval(X[:1], 0.9), [[3, 7]], atol=1e-5)
    with pytest.warns(LeaveoutWarning, match="needs 19 scored rows"):
        assert model.predict_interval(X[:1], 0.95, side="upper")[0, 1] == np.inf


def test_boosted_quantiles_come_as_a_pair_or_as_two_columns():
    X, y = skewed(5, 600)
    both = XGBRegressor(
        objective="reg:quantileerror", quantile_alpha=[0.05, 0.95], n_estimators=20, n_jobs=1
    )
    one = ConformalRegressor(both, conformity_score="quantile").fit(X[:400], y[:400])
    scored = one._method_.fit.partition.scored
    columns = one.estimator_.predict(X)
    pair = ConformalRegressor([Reads(k, np.float32) for k in (0, 1)])
    pair.fit(columns[:400][scored], y[:400][scored])
    np.testing.assert_array_equal(
        one.predict_interval(X[400:]), pair.predict_interval(columns[400:])
    )

    cats = [
        CatBoostRegressor(30, loss_function=f"Quantile:alpha={a}", verbose=0, thread_count=1)
        for a in (0.05, 0.95)
    ]
    intervals = ConformalRegressor(cats).fit(X[:400], y[:400]).predict_interval(X[400:])
    assert 0.8 < lo.coverage(y[400:], intervals) < 0.98
    assert not any(cat.is_fitted() for cat in cats)


def test_a_frozen_pair_is_handed_back_to_its_archive(tmp_path):
    X, y = skewed(6, 60)
    pair = [LinearRegression().fit(X, factor * y) for factor in (0.5, 2)]
    model = ConformalRegressor(tuple(map(FrozenEstimator, pair))).fit(*skewed(7, 60))
    assert any("never saw the rows" in line for line in model.guarantee_.assumptions)
    lo.save(model, path := tmp_path / "pair.leaveout")
    opened = lo.load(path, estimator=pair)
    np.testing.assert_array_equal(opened.predict_interval(X), model.predict_interval(X))
    with pytest.raises(ValueError, match="predicts otherwise"):
        lo.load(path, estimator=pair[::-1])


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (
            None,
            {"method": "exact", "conformity_score": "relative"},
            "conformity_score='absolute', or method='split'",
        ),
        (Ridge(), {"method": "full", "conformity_score": "relative"}, "'full' has no proof"),
        (None, {"conformity_score": "quantile"}, "pass a pair of quantile regressors"),
        ([Ridge()] * 3, {}, "pass a pair of quantile regressors"),
        ([Ridge()] * 2, {"conformity_score": "relative"}, 'pass one model, or use "quantile"'),
        (Ridge(), {"conformity_score": "quantile"}, r"has shape \(10,\).*needs \(10, 2\)"),
        (Reads([1, 2]), {}, 'conformity_score="quantile"'),
        (Reads(0), {"label_range": (1, 1)}, r"label_range=\(1, 1\) must be"),
        (Reads(0), {"label_range": (0.5, None)}, r"y holds 0\.\d+ at row \d+, outside label_range"),
    ],
)
def test_what_cannot_be_proven_is_refused(model, options, message):
    with pytest.raises(ValueError, match=message):
        ConformalRegressor(model, **options).fit(*skewed(0, 40))


def test_the_relative_score_needs_positive_labels_and_warns_of_other_predictions():
    X, y = skewed(8, 40)
    with pytest.raises(ValueError, match="y holds 0 at row 3, but the relative score needs"):
        around("relative").fit(X, np.where(np.arange(40) == 3, 0, y))
    X[:3, 0] = [0, -1, -2]
    model = around("relative").fit(X, y)
    for side in SIDES:
        with pytest.warns(LeaveoutWarning, match="predicts 0 or less for row 1"):
            found = model.predict_interval(X[[5, 1]], 0.8, side=side)
        np.testing.assert_array_equal(found[1], [0, np.inf])
        with pytest.warns(LeaveoutWarning, match="0 or less for too many of the scored rows"):
            model.predict_interval(X[5:], 0.95, side=side)
    with pytest.warns(LeaveoutWarning):
        assert all(count_covered(model, X, y, 0.8, side) >= 32 for side in SIDES)


@pytest.mark.parametrize(
    ("model", "method"),
    [
        *[(None, method) for method in ("exact", "local", "split", "cross", "multi_split")],
        *[(lo.StableHuber(), method) for method in ("exact", "loo", "replace_one", "full")],
    ],
)
@pytest.mark.filterwarnings("ignore:the stability bound makes up")
def test_every_method_clips_to_the_label_range(model, method):
    X, y = skewed(9, 100)
    y, X_test = np.minimum(y, 2), np.vstack([X[np.argsort(y)[[0, -1]]], [[-3, -3, -3]]])
    free = ConformalRegressor(model, method=method, n_splits=3).fit(X, y)
    limited = ConformalRegressor(model, method=method, n_splits=3, label_range=(0, 2)).fit(X, y)
    for side in SIDES:
        ends = free.predict_interval(X_test, side=side)
        assert ends.min() < 0 or ends.max() > 2
        np.testing.assert_array_equal(limited.predict_interval(X_test, side=side), ends.clip(0, 2))
    np.testing.assert_array_equal(limited.predict(X_test), free.predict(X_test).clip(0, 2))
    assert "no label lies outside label_range" in limited.guarantee_.assumptions


def spread_by_quarter(model, X, y, X_test, y_test, key):
    intervals = model.fit(X, y).predict_interval(X_test)
    return lo.coverage_report(y_test, intervals, by=key).table["coverage"][1:]


def as_documents(X):
    return [" ".join(["big"] * int(size)) + " item" for size in X[:, 0]]


CONTAINERS = {
    "documents": (as_documents, make_pipeline(CountVectorizer(), Ridge())),
    "sparse": (sparse.csr_matrix, Ridge()),
    "images": (
        lambda X: X[:, :, None].repeat(2, axis=2),
        make_pipeline(FunctionTransformer(lambda X: X[:, :, 0]), Ridge()),
    ),
    "dates": (
        lambda X: pd.DataFrame({"size": X[:, 0], "day": pd.Timestamp("2020-01-01")}),
        make_pipeline(FunctionTransformer(lambda X: X[["size"]]), Ridge()),
    ),
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_widths_adapt_on_any_x_that_the_model_takes(name):
    convert, model = CONTAINERS[name]
    random = np.random.default_rng(10)
    X = random.integers(1, 41, (14_000, 1)).astype(float)
    y = X[:, 0] * (1 + 0.2 * random.normal(size=14_000))
    data = convert(X[:9000]), y[:9000], convert(X[9000:]), y[9000:], X[9000:, 0]
    assert spread_by_quarter(ConformalRegressor(model), *data).min() < 0.8
    assert spread_by_quarter(ConformalRegressor(model, adaptive=True), *data).min() > 0.85


def noisy_above_zero(seed, n):
    random = np.random.default_rng(seed)
    x = random.uniform(-1, 1, n)
    return x, np.where(x > 0, 5, 0.05) * random.normal(size=n)


ODD_COLUMNS = {
    "dates": lambda n: pd.date_range("2020", periods=n),
    "names": lambda n: [f"row {k}" for k in range(n)],
    "lists": lambda n: [[k] for k in range(n)],
    "one word": lambda n: np.array([*range(n - 1), "none"], object),
    "one list": lambda n: pd.Series([*"ab" * (n // 2 - 1), "a", {"b": []}]),
    "infinity": lambda n: np.r_[np.arange(n - 1), np.inf],
}


@pytest.mark.parametrize("as_step", [False, True])
@pytest.mark.parametrize("name", ODD_COLUMNS)
def test_a_column_that_the_model_drops_spoils_no_noise_scale(name, as_step):
    x, y = noisy_above_zero(12, 6000)
    X = pd.DataFrame({"x": x, "odd": ODD_COLUMNS[name](6000)})
    keep = make_column_transformer(("passthrough", ["x"]))
    options = {"estimator": DummyRegressor(), "preprocessor": keep}
    if as_step:
        options = {"estimator": make_pipeline(keep, DummyRegressor())}
    for rows in (slice(None), slice(-1)):
        model = ConformalRegressor(**options, adaptive=True).fit(X[rows], y[rows])
        ends = model.predict_interval(X)
        assert lo.mean_width(ends[x > 0.5]) > 5 * lo.mean_width(ends[x < -0.5])
        np.testing.assert_array_equal(ends[:-1], model.predict_interval(X[:-1]))


def coerce(frame):
    return pd.DataFrame({"x": pd.to_numeric(np.asarray(frame["x"]), errors="coerce")}).fillna(0)


@pytest.mark.parametrize("library", [pd, pl])
def test_the_noise_reads_numbers_that_a_stray_cell_made_text_of(library):
    x, y = noisy_above_zero(14, 2000)
    lenient = make_pipeline(FunctionTransformer(coerce), DummyRegressor())
    X = library.DataFrame({"x": x})
    model = ConformalRegressor(lenient, adaptive=True).fit(X, y)
    ends = model.predict_interval(library.DataFrame({"x": ["?", *map(repr, x[1:].tolist())]}))
    np.testing.assert_array_equal(ends[1:], model.predict_interval(X)[1:])


@pytest.mark.parametrize(
    ("column", "values", "words"),
    [("x", ["1,5"] * 3, "text, but at fit it held numbers"), ("side", [0, 1, 0], "numbers, but")],
)
def test_the_noise_warns_of_a_column_that_comes_in_another_form(column, values, words):
    x, y = noisy_above_zero(15, 2000)
    X = pd.DataFrame({"x": x, "side": np.where(x > 0, "up", "down")})
    lenient = make_pipeline(FunctionTransformer(coerce), DummyRegressor())
    model = ConformalRegressor(lenient, adaptive=True).fit(X, y)
    with pytest.warns(lo.LeaveoutWarning, match=f"column '{column}' of X holds {words}"):
        model.predict_interval(X[:3].assign(**{column: values}))


@pytest.mark.parametrize("is_sparse", [False, True])
def test_the_noise_reads_what_the_preprocessor_gives(is_sparse):
    x, y = noisy_above_zero(13, 3000)
    X = pd.DataFrame({"side": np.where(x > 0, "up", "down"), "leak": np.abs(y)})
    step = OneHotEncoder(sparse_output=is_sparse), ["side"]
    keep = make_column_transformer(step, sparse_threshold=1)
    model = ConformalRegressor(DummyRegressor(), preprocessor=keep, adaptive=True).fit(X, y)
    ends = model.predict_interval(X)
    assert lo.mean_width(ends[x > 0]) > 5 * lo.mean_width(ends[x < 0])
    np.testing.assert_array_equal(ends, model.predict_interval(X.assign(leak=np.nan)))


@pytest.mark.parametrize("seed", range(4))
def test_widths_do_not_overshoot_where_the_noise_jumps(seed):
    x, y = noisy_above_zero(seed, 12_000)
    model = ConformalRegressor(DummyRegressor(), adaptive=True).fit(x[:, None], y)
    assert np.ptp(model.predict_interval(x[:, None]), axis=1).max() < 2.5 * (2 * 1.645 * 5)


@pytest.mark.parametrize("size", [1e-9, 1e9])
def test_widths_follow_a_column_that_the_prediction_does_not(size):
    random = np.random.default_rng(11)
    X = pd.DataFrame({"a": random.normal(size=6000), "lab": random.choice(["x", "y"], 6000)})
    X.loc[::9, "a"] = np.nan
    y = size * np.where(X["lab"] == "x", 1, 5) * random.normal(size=6000)

    class Zero:
        def predict(self, X):
            return np.zeros(len(X))

    model = ConformalRegressor(Zero(), adaptive=True)
    found = spread_by_quarter(model, X[:3000], y[:3000], X[3000:], y[3000:], X["lab"][3000:])
    np.testing.assert_allclose(found, 0.9, atol=0.03)


def test_the_noise_is_learned_from_rows_that_the_model_has_not_seen():
    # On its own training rows, this model makes no errors at all.
    X, y = skewed(12, 16_000)
    model = ConformalRegressor(KNeighborsRegressor(1), adaptive=True)
    found = spread_by_quarter(model, X[:8000], y[:8000], X[8000:], y[8000:], X[8000:, 0])
    assert found.min() > 0.84
    assert model.estimator_.n_samples_fit_ == 6000


def test_a_model_of_many_rows_is_fitted_only_once():
    X, y = skewed(13, 41_000)
    model = ConformalRegressor(KNeighborsRegressor(1), adaptive=True).fit(X[:, :1], y)
    assert model.estimator_.n_samples_fit_ == 30_750 - 3000
    X, y = skewed(14, 3000)
    assert lo.coverage(y, model.predict_interval(X[:, :1])) == pytest.approx(0.9, abs=0.02)
