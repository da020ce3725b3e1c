"""Split and cross-conformal sets: against a slow reference, and their coverage by swapping rows."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.model_selection import LeaveOneOut, StratifiedKFold

from leaveout import ConformalClassifier
from leaveout.conformal._set_methods import _held_out
from reference import sets as reference

pytestmark = pytest.mark.filterwarnings("ignore::leaveout.LeaveoutWarning")

SCORES = ["lac", "aps", "raps", "top_k"]


class Votes(ClassifierMixin, BaseEstimator):
    """The shares of the rows within reach. It is quick, overfits, and its answers often tie."""

    def fit(self, X, y):
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.rows_, self.labels_, self.votes_ = X, y, np.eye(len(self.classes_))[codes]
        return self

    def predict_proba(self, X):
        votes = (np.abs(X[:, None] - self.rows_).sum(axis=2) <= 1) @ self.votes_
        return votes / np.maximum(votes.sum(axis=1, keepdims=True), 1)

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class XGBModel(Votes):
    """Its name makes it get numbered labels."""


def tied_rows(seed, n):
    """Many rows repeat, and some classes are rare or occur once."""
    random = np.random.default_rng(seed)
    X = random.integers(0, 4, (n, 2)).astype(float)
    y = np.array(list("mnop"))[(X[:, 0].astype(int) + (random.random(n) < 0.3)) % 4]
    y[random.choice(n, 6, replace=False)] = list("aabcyz")
    return X, y, random.integers(0, 2, n)


@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize("method", ["split", "cross"])
@pytest.mark.parametrize("by_class", [False, True])
@pytest.mark.parametrize("by_stratum", [False, True])
def test_p_values_and_sets_equal_the_reference(score, method, by_class, by_stratum):
    X, y, strata = tied_rows(1, 100)
    strata *= by_stratum
    train, test = np.arange(88), np.arange(88, 100)
    fold_of = train % 7 % 3
    cv = [(train[fold_of != k], train[fold_of == k]) for k in range(3)]
    options = {"raps_penalty": 0.125, "raps_free_ranks": 2, "class_conditional": by_class}
    model = ConformalClassifier(Votes(), method=method, conformity_score=score, cv=cv, **options)
    model.fit(X[train], y[train], strata=strata[train] if by_stratum else None)
    if method == "split":
        scored = model._method_.fit.partition.scored
        cv = [(train[~scored], train[scored])]
    folds = [(Votes().fit(X[learning], y[learning]), rows) for learning, rows in cv]
    draws = model._method_.draws(X) if "aps" in score else np.zeros(100)

    def score_of(fold, row, label):
        probabilities = dict(zip(fold.classes_, fold.predict_proba(X[[row]])[0], strict=True))
        return reference.score_of(score, probabilities, label, draws[row], 0.125, 2)

    expected = reference.p_values(folds, y, strata, test, model.classes_, score_of, by_class)
    where = {"strata": strata[test] if by_stratum else None}
    np.testing.assert_array_equal(model.p_values(X[test], **where), expected)
    levels = np.array([0.1, 0.5, 0.75, 0.9])
    bare = model.predict_set(X[test], levels, allow_empty=True, **where)
    np.testing.assert_array_equal(bare, expected[:, :, None] > 1 - levels + 1e-12)
    predicted = model.predict(X[test])[:, None, None] == model.classes_[:, None]
    filled = np.where(bare.any(axis=1, keepdims=True), bare, predicted)
    np.testing.assert_array_equal(model.predict_set(X[test], levels, **where), filled)


@pytest.mark.parametrize("score", SCORES)
def test_thresholds_agree_with_p_values_on_many_classes(score):
    """Here most labels are ruled out without being ranked."""
    random = np.random.default_rng(0)
    X = random.dirichlet(np.full(40, 0.1), 700).round(3)
    y = np.argmax(np.log(X + 1e-4) + random.gumbel(size=X.shape), axis=1)
    given = type("Given", (), {"predict": None, "predict_proba": staticmethod(lambda X: X)})()
    model = ConformalClassifier(given, conformity_score=score).fit(X[:499], y[:499])
    for level in (0.3, 0.9, 0.99):
        expected = model.p_values(X[499:]) > 1 - level + 1e-12
        np.testing.assert_array_equal(model.predict_set(X[499:], level, allow_empty=True), expected)


def p_value_of_last(model, X, y, strata=None):
    """Of its true label. A class that the fit never saw is given that of any unknown class."""
    model.fit(X[:-1], y[:-1], strata=None if strata is None else strata[:-1])
    if y[-1] in model.classes_:
        p_values = model.p_values(X[-1:], strata=None if strata is None else strata[-1:])
        return p_values[0, model.classes_ == y[-1]].item()
    counts = model._method_.counts(0.5, 0 if strata is None else strata[-1])
    return (1 + counts["n_unknown"]) / (1 + counts["n_scores"][0])


@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize("by_class", [False, True])
@pytest.mark.parametrize("by_stratum", [False, True])
def test_a_split_covers_whichever_scored_row_is_the_test_row(score, by_class, by_stratum):
    X, y, strata = tied_rows(2, 121 if by_class else 61)
    model = ConformalClassifier(
        XGBModel(), conformity_score=score, class_conditional=by_class, calibration_size=0.5
    )
    for label in "mpa" if by_class else "m":
        y[-1], given = label, strata if by_stratum else None
        p_value_of_last(model, X, y, given)
        alike = np.append(model._method_.fit.partition.scored, True)
        alike &= ((y == label) | (not by_class)) & ((strata == strata[-1]) | (not by_stratum))
        p_values = []
        for row in np.flatnonzero(alike):
            order = np.arange(len(y))
            order[[row, -1]] = order[[-1, row]]
            p_values.append(p_value_of_last(model, X[order], y[order], given))
        # So k of the n + 1 rows are covered at every level.
        assert np.all(np.sort(p_values) >= np.arange(1, len(p_values) + 1) / len(p_values) - 1e-12)
        assert label == "a" or score == "top_k" or min(p_values) < 0.6


@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize("by_class", [False, True])
def test_leaving_each_row_out_covers_as_is_proven(score, by_class):
    X, y, _ = tied_rows(3, 12)
    y = np.where(np.isin(y, ["m", "n", "a", "b"]), "m", np.where(y == "z", y, "p"))
    model = ConformalClassifier(
        Votes(),
        method="cross",
        cv=LeaveOneOut(),
        conformity_score=score,
        class_conditional=by_class,
    )
    rows = np.flatnonzero((y != "z") | (not by_class))
    orders = [np.append(np.delete(np.arange(12), row), row) for row in rows]
    p_values = np.array([p_value_of_last(model, X[order], y[order]) for order in orders])
    for group in [y[rows] == "m", y[rows] == "p"] if by_class else [slice(None)]:
        for alpha in np.unique(p_values):
            assert np.mean(p_values[group] <= alpha) <= 2 * alpha


@pytest.mark.parametrize("score", SCORES)
def test_equal_folds_cover_as_is_proven_whichever_fold_is_tested(score):
    X, y, _ = tied_rows(4, 120)
    rows, folds = np.arange(100), np.arange(120) // 20
    cv = [(rows[rows // 20 != k], rows[rows // 20 == k]) for k in range(5)]
    model = ConformalClassifier(Votes(), method="cross", cv=cv, conformity_score=score)
    covered = 0
    for k in range(6):
        sets = model.fit(X[folds != k], y[folds != k]).predict_set(X[folds == k], allow_empty=True)
        covered += np.sum(sets & (model.classes_ == y[folds == k, None]))
    assert "2c − 1 − 2(V − 1)/(n + V)" in model.guarantee_.statement
    assert "(0.7238 for c = 0.9)" in model.guarantee_.statement
    assert covered >= 0.7238 * 120


def test_cross_states_only_what_is_proven():
    X, y, _ = tied_rows(0, 40)

    def guarantee(**options):
        return ConformalClassifier(Votes(), method="cross", **options).fit(X, y).guarantee_

    alike = guarantee(cv=20)
    assert "(1 − V/n)/(V + 1)" in alike.statement and "(0.7761 for" in alike.statement
    assert "the rows are drawn independently from one distribution" in alike.assumptions
    assert "(0.8 for c = 0.9)" in guarantee(cv=LeaveOneOut()).statement
    assert "2(V − 1)/(n + V)" in guarantee(cv=20, class_conditional=True).statement
    assert guarantee(cv=list(StratifiedKFold(2).split(X, y > "n"))).kind == "finite_sample"
    y = y > "n"
    assert guarantee(cv=StratifiedKFold(2)).kind == "heuristic"


class Notes(TransformerMixin, BaseEstimator):
    def fit(self, X, y):
        self.labels_ = y
        return self

    def transform(self, X):
        return X


@pytest.mark.parametrize("kind", [Votes, XGBModel])
@pytest.mark.parametrize(
    "label_of", [int, lambda k: np.datetime64("2024-01-01") + np.timedelta64(k, "D")]
)
def test_the_labels_of_scored_rows_never_reach_the_model(kind, label_of):
    X, _, _ = tied_rows(0, 60)
    model = ConformalClassifier(kind(), preprocessor=Notes())
    codes = 2 + 2 * X[:, 0].astype(int)
    seen = []
    for _ in range(2):
        model.fit(X, np.array([label_of(code) for code in codes]))
        seen.append([model.estimator_.labels_, model._method_.fit.inputs.preprocessor.labels_])
        # New classes, before and between the others.
        codes[model._method_.fit.partition.scored] = np.resize([0, 3, 5], 15)
    assert len(model.classes_) == 7
    np.testing.assert_array_equal(*seen)


def test_rows_are_drawn_by_class_only_for_class_conditional_sets():
    X, y, _ = tied_rows(0, 200)

    def scored(y, **options):
        return ConformalClassifier(Votes(), **options).fit(X, y)._method_.fit.partition.scored

    np.testing.assert_array_equal(scored(y), scored(y[::-1]))
    by_class = scored(y, class_conditional=True)
    for label, count in zip(*np.unique(y, return_counts=True), strict=True):
        assert by_class[y == label].sum() == (np.ceil(count / 4) if count > 1 else 0)


class Flat:
    classes_, predict = np.arange(2), None

    def predict_proba(self, X):
        return np.full((X.shape[0] if hasattr(X, "shape") else len(X), 2), 0.5)


def draws(X, random_state=0):
    model = ConformalClassifier(Flat(), conformity_score="aps", random_state=random_state)
    return model.fit([[0]], [0])._method_.draws(X)


def test_draws_are_uniform_and_follow_the_seed_and_every_cell():
    grid = np.indices((16, 16, 16)).reshape(3, -1).T
    found = draws(grid)
    assert len(set(found)) == len(grid)
    assert np.abs(np.sort(found) - np.linspace(0, 1, len(grid))).max() < 0.03
    assert abs(np.corrcoef(found, draws(grid, 1))[0, 1]) < 0.05


def test_a_row_has_one_draw_in_any_container_and_batch():
    X = np.array([[0.1, 0, np.nan], [-0.0, 3, 1e300], [0, 0, 0]])
    repeats = sparse.coo_array(([0.05, 0.05], ([0, 0], [0, 0])), shape=(1, 3))
    assert draws(repeats) == draws([[0.1, 0, 0]])
    with np.errstate(over="ignore"):
        for form in (np.float32, np.ndarray.tolist, sparse.csc_array, pd.DataFrame, pl.DataFrame):
            np.testing.assert_array_equal(draws(form(X)), draws(X))
    frame = pd.DataFrame(
        {
            "text": ["a", None, "b"],
            "category": pd.Categorical([1, None, 3]),
            "count": pd.array([None, 2, 3], "Int64"),
            "flag": pd.array([True, False, None]),
            "time": pd.to_datetime(["2024-01-01", None, "2024-03-01"]).tz_localize("Asia/Tokyo"),
            "day": [datetime.date(2024, 1, 1)] * 3,
            "wait": pd.to_timedelta([1, 2, None], unit="D"),
            "price": [Decimal("1.5")] * 3,
        }
    )
    for form in (pd.DataFrame, pl.from_pandas, pa.Table.from_pandas, pd.DataFrame.to_numpy):
        np.testing.assert_array_equal(draws(form(frame)), draws(frame))
        for row in range(3):
            assert draws(form(frame)[row : row + 1]) == draws(frame)[row]
    words = pl.DataFrame({"words": [["a", "b"], ["c"]]})
    for rows in (["a b", "c"], words, [{"a": 1}, {"a": 2}], np.eye(2)[:, :, None]):
        assert draws(rows[:1]) == draws(rows)[0] != draws(rows)[1]


@pytest.mark.parametrize("method", ["split", "cross"])
def test_blocks_and_threads_change_nothing(method, monkeypatch):
    X, y, strata = tied_rows(0, 200)

    # Enough rows for several tasks of the engine.
    copies = 7 if method == "cross" else 30

    def answers(n_jobs):
        model = ConformalClassifier(Votes(), method=method, conformity_score="aps")
        model.fit(X, y, strata=strata).set_params(n_jobs=n_jobs)
        many, where = np.tile(X, (copies, 1)), {"strata": np.tile(strata, copies)}
        sets = model.predict_set(many, [0.5, 0.8], **where)
        return sets, model.p_values(many, **where), model.predict_proba(many)

    expected = answers(2)
    monkeypatch.setattr(_held_out, "_BLOCK_VALUES", 0)
    monkeypatch.setattr(_held_out, "_LEAST_BLOCK_ROWS", 37)
    np.testing.assert_equal(answers(1), expected)
