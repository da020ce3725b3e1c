import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR, LinearSVC
from sklearn.tree import DecisionTreeClassifier, ExtraTreeRegressor

from leaveout import ROVEClassifier, ROVERegressor
from reference import voting as reference
from support import assert_passes_sklearn_checks

X, y = reference.regression()
LABELS = (y > 2).astype(int)
FEW = {"n_candidates": 6}


@pytest.mark.parametrize(
    "estimator",
    [
        ROVERegressor(n_candidates=4),
        ROVERegressor(Ridge(), n_candidates=3, refit=True),
        ROVEClassifier(n_candidates=3, candidate_size=0.9),
    ],
    ids=repr,
)
def test_scikit_learn_conventions(estimator):
    assert_passes_sklearn_checks(estimator)


def test_grid_search_reaches_both_levels():
    model = ROVERegressor(make_pipeline(StandardScaler(), Ridge()), n_candidates=3)
    grid = {"estimator__ridge__alpha": [1e6, 1], "candidate_size": [0.3, 0.6]}
    search = GridSearchCV(model, grid, cv=2, error_score="raise").fit(X, y)
    assert search.best_estimator_.estimator_[-1].alpha == 1


@pytest.mark.parametrize("library", [pd, pl])
def test_a_pipeline_picks_columns_by_name(library):
    frame = library.DataFrame({"note": ["text"] * len(y), "a": X[:, 0], "b": X[:, 1]})
    pipeline = make_pipeline(make_column_transformer(("passthrough", ["a", "b"])), Ridge())
    expected = ROVERegressor(Ridge(), **FEW).fit(X[:, :2], y).predict(X[:, :2])
    assert_allclose(ROVERegressor(pipeline, **FEW).fit(frame, y).predict(frame), expected)


def test_sparse_rows_and_documents():
    expected = ROVERegressor(LinearRegression(), **FEW).fit(X, y).predict(X)
    rows = sparse.csc_array(X)
    assert_allclose(ROVERegressor(**FEW).fit(rows, y).predict(rows), expected, atol=1e-4)
    documents = [f"{'good' if label else 'bad'} film{k % 7}" for k, label in enumerate(LABELS)]
    model = ROVEClassifier(make_pipeline(CountVectorizer(), MultinomialNB()), **FEW)
    assert_array_equal(model.fit(documents, LABELS).predict(["bad", "good"]), [0, 1])


class ColumnMean:
    def fit(self, X, y):
        self.mean = np.mean(y)

    def predict(self, X):
        return np.full((len(X), 1), self.mean)


def test_a_plain_model_that_predicts_a_column():
    model = ROVERegressor(ColumnMean()).fit(X, y)
    native = ROVERegressor(candidate_size="halves", refit=False).fit(0 * X, y)
    assert_allclose(model.predict(X), native.predict(X))


def test_a_pipeline_that_scales_in_place_does_no_harm():
    def shares(copy):
        pipeline = make_pipeline(StandardScaler(copy=copy), Ridge())
        return ROVERegressor(pipeline, **FEW).fit(X + 5, y).vote_shares_

    assert_array_equal(shares(False), shares(True))


def test_random_learners_repeat_and_get_their_own_seeds():
    first, second = (ROVERegressor(ExtraTreeRegressor(), **FEW).fit(X, y) for _ in range(2))
    assert_array_equal(first.median_gaps_, second.median_gaps_)
    assert first.estimator_.random_state == first.winner_index_
    assert first.estimator.random_state is None


@pytest.mark.parametrize("names", [(1, 2), (-1, 1), (False, True), ("$a^$", "<b>x")])
def test_the_names_of_the_labels_do_not_matter(names):
    expected = ROVEClassifier(GaussianNB(), **FEW).fit(X, LABELS)
    model = ROVEClassifier(GaussianNB(), **FEW).fit(X, np.array(names)[LABELS])
    assert_array_equal(model.predict_proba(X), expected.predict_proba(X))
    assert_array_equal(model.predict(X), np.array(names)[expected.predict(X)])


@pytest.mark.parametrize(
    ("loss", "by_hand"),
    [
        ("log_loss", lambda m: -np.log(m.predict_proba(X)[np.arange(len(y)), LABELS])),
        ("zero_one", lambda m: m.predict(X) != LABELS),
        (lambda truth, guess: 5 * (truth > guess), lambda m: 5 * (m.predict(X) < LABELS)),
    ],
)
def test_the_classifier_matches_brute_force(loss, by_hand):
    plan = reference.plan(len(y), **FEW)
    fits = [GaussianNB().fit(X[rows], LABELS[rows]) for rows in reference.rows_of(plan.candidates)]
    winner, shares, _ = reference.rove(np.column_stack([by_hand(fit) for fit in fits]), plan)
    model = ROVEClassifier(GaussianNB(), loss=loss, **FEW).fit(X, LABELS)
    assert_array_equal(model.vote_shares_, shares)
    assert_array_equal(model.predict_proba(X), fits[winner].predict_proba(X))


def test_a_rare_class_keeps_its_column():
    labels = np.where(np.arange(len(y)) == 7, -1, LABELS)
    model = ROVEClassifier(n_candidates=12).fit(X, labels)
    assert 0 < model.n_abstentions_ == 12 - len(model.vote_shares_)
    assert model.predict_proba(X).shape == (len(y), 3)
    assert model.predict_proba(X[:0]).shape == model.decision_function(X[:0]).shape == (0, 3)
    assert model.predict(X[:0]).shape == (0,)
    labels[:30] = -np.arange(1, 31)
    with pytest.raises(ValueError, match=r"all 50 subsamples lack a class.*'-30', has 1 of 400"):
        ROVEClassifier().fit(X, labels)


def test_probabilities_of_zero_give_a_finite_vote():
    model = ROVEClassifier(DecisionTreeClassifier(), **FEW).fit(X, LABELS)
    assert set(model.predict_proba(X).ravel()) == {0, 1}
    assert np.isfinite(model.median_gaps_).all() and model.median_gaps_.max() > 0


def test_the_default_classifier_reads_text_columns():
    frame = pd.DataFrame({"x": X[:, 0], "kind": np.where(LABELS, "up", "down")})
    assert ROVEClassifier(**FEW).fit(frame, LABELS).score(frame, LABELS) == 1


def test_methods_follow_the_estimator():
    model = ROVEClassifier(LinearSVC(), loss="zero_one", **FEW).fit(X, LABELS)
    assert not hasattr(model, "predict_proba") and model.decision_function(X).shape == y.shape
    assert not hasattr(ROVEClassifier(GaussianNB()), "decision_function")
    assert not hasattr(ROVERegressor(ColumnMean()).fit(X, y), "coef_")


@pytest.mark.parametrize("model", [ROVERegressor(), ROVEClassifier(**FEW)], ids=repr)
def test_pickle_and_plot(model):
    copy = pickle.loads(pickle.dumps(model.fit(X, LABELS)))
    assert_array_equal(copy.predict(X), model.predict(X))
    assert copy.guarantee_ == model.guarantee_ and copy.guarantee_.kind == "heuristic"
    assert [bar.get_height() for bar in copy.plot().patches[:-1]] == list(model.vote_shares_)


@pytest.mark.parametrize(
    ("model", "target", "message"),
    [
        (ROVERegressor(loss="huber"), y, "loss='huber'.*'squared_error'"),
        (ROVERegressor(Ridge), y, r"pass an instance, Ridge\(\)"),
        (ROVERegressor(np.mean), y, "for a function, use rove"),
        (ROVERegressor(FrozenEstimator(Ridge().fit(X, y))), y, "cannot be refitted"),
        (ROVERegressor(SVR(kernel="precomputed")), y, "precomputed"),
        (ROVERegressor(Ridge()), y[1:], "X has 400 rows but y has 399"),
        (ROVERegressor(Ridge(alpha=-1)), y, "(?s)alpha.*subsample 0, of 200 rows"),
        (ROVEClassifier(LinearSVC()), LABELS, "LinearSVC lacks; pass loss='zero_one'"),
        (ROVEClassifier(), np.where(LABELS, 1, np.nan), r"y contains NaN at row \d"),
        (ROVEClassifier(), y, "continuous"),
    ],
)
def test_bad_input(model, target, message):
    with pytest.raises((ValueError, TypeError), match=message):
        model.fit(X, target)
    assert not hasattr(model, "vote_shares_")
