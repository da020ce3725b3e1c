import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeRegressor

import leaveout
from leaveout import LeaveoutWarning, ROVERegressor
from reference import voting as reference
from samples import BUILDERS, FOLDER, MIXED, Y, assert_same_answers

AROUND = {"refit": True, "n_candidates": 6}


def clean(rows=400, columns=3, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, columns))
    return X, X.sum(axis=1) + random.normal(size=rows)


@pytest.mark.parametrize(
    ("rows", "columns", "options"),
    [
        (400, 1, {}),
        (3001, 10, {"split": True, "cut": 4}),
        (40_000, 4, {"loss": "absolute_error"}),
        (500, 2, {"loss": lambda truth, guess: np.sqrt(np.abs(truth - guess))}),
        (1100, 70, {"n_candidates": 8, "cut": 6}),
    ],
)
def test_least_squares_equals_the_slow_refit(rows, columns, options):
    X, y = reference.regression(3, rows, columns)
    X[::97] *= 30
    X = np.column_stack([X, X[:, 0] > 0, X[:, 0] <= 0, np.full(rows, 7)])
    model = ROVERegressor(**options).fit(X, y)
    vote = ROVERegressor(**options, refit=False, vote_size=4, candidate_size=model.candidate_sizes_)
    assert_array_equal(vote.fit(X, y).vote_shares_, model.vote_shares_)
    predict, dropped = reference.refit(
        vote.predict, reference.leveraged_fit, X, y, model.cut, X.shape[1] + 1
    )
    assert len(dropped) > 0
    assert_array_equal(model.dropped_rows_, dropped)
    assert_allclose(model.predict(X), predict(X), rtol=1e-7, atol=1e-7)


@pytest.mark.parametrize("learner", [Ridge(), DecisionTreeRegressor(min_samples_leaf=30)], ids=repr)
def test_any_regressor_equals_the_slow_refit(learner):
    X, y = reference.regression(4, 600, 1)
    vote = ROVERegressor(learner, n_candidates=6).fit(X, y)
    model = ROVERegressor(learner, cut=5, **AROUND).fit(X, y)
    predict, dropped = reference.refit(
        vote.predict, lambda X, y: clone(learner).fit(X, y).predict, X, y, 5
    )
    assert len(vote.dropped_rows_) == 0 < len(dropped)
    assert_array_equal(model.vote_shares_, vote.vote_shares_)
    assert_array_equal(model.dropped_rows_, dropped)
    assert_allclose(model.estimator_.predict(X), predict(X))


def test_clean_rows_give_the_ordinary_fit():
    X, y = clean(300, 20)
    model = ROVERegressor().fit(X, y)
    assert model.dropped_rows_.shape == (0,) and model.dropped_rows_.dtype == np.int64
    assert_allclose(model.coef_, LinearRegression().fit(X, y).coef_, rtol=1e-10)


@pytest.mark.parametrize("wild", ["labels", "rows of X"])
def test_two_percent_of_wild_rows_ruin_no_run(wild):
    for seed in range(40):
        X, y = clean(2048, 10, seed)
        if wild == "labels":
            y[:41] *= 1e4
        else:
            X[:41] *= 100
        model = ROVERegressor(random_state=seed, n_jobs=1).fit(X, y)
        assert np.sum((model.coef_ - 1) ** 2) < 0.02
        assert model.dropped_rows_.max() < 41


def test_the_ladder_finds_a_clean_start_among_many_rows():
    X, y = clean(50_000)
    X[::50] *= 1e4
    model = ROVERegressor().fit(X, y)
    assert model.candidate_sizes_.min() == 12
    assert_allclose(model.coef_, 1, atol=0.02)
    assert ROVERegressor(candidate_size="ladder").fit(X, y).candidate_sizes_.min() == 781


@pytest.mark.parametrize("wild", [1e15, -1e300, 1.7e308])
def test_a_dropped_row_leaves_no_trace(wild):
    X, y = clean(300, 20)
    expected = LinearRegression().fit(X[1:], y[1:]).coef_
    y[0] = wild
    model = ROVERegressor().fit(X, y)
    assert_array_equal(model.dropped_rows_, [0])
    assert_allclose(model.coef_, expected, rtol=1e-10)


def test_rounding_errors_drop_no_row():
    X = np.random.default_rng(0).standard_cauchy((2000, 3))
    y = X.sum(axis=1)
    y[5] += 1
    assert_array_equal(ROVERegressor().fit(X, y).dropped_rows_, [5])


@pytest.mark.filterwarnings("ignore:the vote was not decisive")
@pytest.mark.parametrize("shape", [(8, 2), (12, 8), (12, 11), (12, 30)])
def test_a_start_that_overfits_drops_no_row(shape):
    for seed in range(5):
        assert len(ROVERegressor().fit(*clean(*shape, seed)).dropped_rows_) == 0


@pytest.mark.parametrize("sizes", ["halves", "ladder"])
def test_a_learner_that_memorises_keeps_the_rows_that_it_did_not_see(sizes):
    X, y = clean()
    model = ROVERegressor(DecisionTreeRegressor(), candidate_size=sizes, **AROUND).fit(X, y)
    assert_allclose(model.predict(X), y)


@pytest.mark.parametrize("learner", [None, LinearRegression()], ids=repr)
def test_rare_ones_are_not_erased_in_silence(learner):
    X, _ = clean(1000)
    with pytest.warns(LeaveoutWarning, match="20 of 1000 rows, among them all .* y is not 0"):
        model = ROVERegressor(learner, refit=True, n_candidates=9).fit(X, np.arange(1000) % 50 == 0)
    assert_array_equal(model.dropped_rows_, np.arange(0, 1000, 50))


def test_commoner_ones_are_kept_though_the_winner_missed_them():
    X, _ = clean(1000)
    y = np.arange(1000) % 12 == 0
    model = ROVERegressor(candidate_size=10).fit(X, y)
    assert not ROVERegressor(candidate_size=10, vote_size=4, refit=False).fit(X, y).coef_.any()
    assert model.predict(X).mean() == pytest.approx(y.mean(), abs=0.005)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda y: np.where(y > 5, 500, np.round(y) % 3), {}, "y takes only 4 values"),
        (lambda y: np.where(y > 3.5, y, 0), {}, "all those where y is not 0"),
        (lambda y: y, {"cut": 1}, "over a tenth"),
    ],
)
def test_other_signs_of_real_outcomes(change, options, message):
    X, y = clean(1000)
    with pytest.warns(LeaveoutWarning, match=message):
        ROVERegressor(**options).fit(X, change(y))


@pytest.mark.parametrize("kind", ["pandas", "polars", "pipeline", "amounts", "sparse"])
def test_a_lost_category_is_named(kind):
    X, y = clean()
    city = np.where(np.arange(400) < 3, "$a^$", np.where(X[:, 1] > 0, "north", "south"))
    y[:3] += 1000
    columns, learner = {"size": X[:, 0], "city": city}, None
    rows, name = (pl if kind == "polars" else pd).DataFrame(columns), r"'city=\$a\^\$' is 1"
    if kind == "pipeline":
        encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["city"]))
        learner = make_pipeline(encoder, Ridge(100))
    elif kind in ("amounts", "sparse"):
        rows, name = np.column_stack([X, np.where(city == "$a^$", y, 0)]), "'3' is"
        if kind == "sparse":
            rows, learner = sparse.coo_matrix(rows), Ridge(1e9)
    model = ROVERegressor(learner, refit=True, n_candidates=3, candidate_size=20)
    with pytest.warns(LeaveoutWarning, match=f"where column {name}.*rare category"):
        assert_array_equal(model.fit(rows, y).dropped_rows_, [0, 1, 2])


@pytest.mark.parametrize("size", [10, 15])
def test_a_wild_row_that_outlasts_the_good_rows_of_a_rare_column_is_warned_of(size):
    ruined = 0
    for seed in range(60):
        rng = np.random.default_rng(seed)
        X = np.c_[rng.normal(size=(2000, 3)), np.pad(np.linspace(1, 2, size), (0, 2000 - size))]
        y = np.r_[9999, X[1:, :3].sum(axis=1) + rng.normal(size=1999)]
        with warnings.catch_warnings(record=True, action="always") as caught:
            is_ruined = abs(ROVERegressor(n_jobs=1).fit(X, y).coef_[-1]) > 5
        assert is_ruined == any(
            "most rows where column '3' is not 0" in str(w.message) for w in caught
        )
        ruined += is_ruined
    assert 0 < ruined < 10


def test_wild_rows_among_common_categories_or_documents_raise_no_warning():
    X, y = clean()
    words = np.where(X[:, 0] > 0, "good film", "bad film")
    y[[3, 9]] = 1e6
    frame = pd.DataFrame({"x": X[:, 1], "words": words}, index=np.arange(400)[::-1])
    assert_array_equal(ROVERegressor().fit(frame, y).dropped_rows_, [3, 9])
    reader = ROVERegressor(make_pipeline(CountVectorizer(), Ridge()), candidate_size=40, **AROUND)
    assert_array_equal(reader.fit(list(words), y).dropped_rows_, [3, 9])


def test_a_column_name_that_is_not_valid_unicode():
    X, y = clean(columns=1)
    y[3] = 1e6
    frame = pd.DataFrame(X, columns=pd.Index(["caf\udce9"], dtype=object))
    assert_array_equal(ROVERegressor().fit(frame, y).dropped_rows_, [3])


def test_the_guarantee_describes_the_refit():
    X, y = clean()
    y[:2] = 1e6
    guarantee = ROVERegressor(cut=9).fit(X, y).guarantee_
    assert guarantee.kind == "heuristic"
    assert "398 of 400 rows within 9 spreads" in guarantee.statement
    assert "not a candidate" in guarantee.statement and "skewed" in str(guarantee)
    assert "on 30 rows" in ROVERegressor(refit=False).fit(X, y).guarantee_.statement


class Fussy(Ridge):
    def fit(self, X, y):
        if len(y) > 300:
            raise KeyError("too many rows")
        return super().fit(X, y)


def test_a_learner_that_raises_in_the_refit():
    with pytest.raises(KeyError, match=r"(?s)too many rows.*while refitting"):
        ROVERegressor(Fussy(), **AROUND).fit(*clean())


@pytest.mark.parametrize(
    ("options", "message"),
    [({"refit": "yes"}, "refit='yes' must be True, False or 'auto'"), ({"cut": 0.5}, "cut=0.5")],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        ROVERegressor(**options).fit(*clean())


@pytest.mark.parametrize("version", [1, 2])
def test_models_saved_earlier_keep_the_published_method(version):
    old, answers = pickle.loads((FOLDER / f"version_{version}/rove_regressor.pkl").read_bytes())
    assert old.refit is False and old.dropped_rows_.shape == (0,)
    assert_same_answers(clone(old).fit(MIXED, Y), answers)


def test_a_refit_is_saved(tmp_path):
    model = BUILDERS["rove_refit"]()
    leaveout.save(model, tmp_path / "model")
    opened = leaveout.load(tmp_path / "model")
    assert opened.refit == "auto"
    assert_array_equal(opened.dropped_rows_, [4])
    assert_array_equal(opened.predict(MIXED), model.predict(MIXED))
