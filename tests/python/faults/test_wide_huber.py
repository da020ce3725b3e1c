"""A Huber fit with over 512 columns and fewer rows, which is solved in the span of its rows."""

import pickle

import numpy as np
import pytest

from leaveout import StableHuber
from reference.stable import dense_bounds, huber_predictions, largest_share_of_bound, sample

FORMS = [("curvature", True), ("curvature", False), ("published", False)]


def wide(kind, rows=53, cols=520):
    X, y = sample(0, rows, cols)
    if kind == "repeated":
        X[1::2] = X[0]
    elif kind == "sparse":
        X = (X > 2).astype(float)
    elif kind == "constant":
        X[:-2] = 3
    elif kind == "uneven":
        X[:, 5] *= 1e3
    return X, y


KINDS = ["plain", "repeated", "sparse", "constant", "uneven"]


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("kind", KINDS)
def test_the_fit_matches_an_independent_solver(kind, fit_intercept):
    X, y = wide(kind)
    model = StableHuber(30.0, epsilon=0.4, fit_intercept=fit_intercept).fit(X, y)
    # The reference cannot reach its tolerance on uneven columns.
    if kind != "uneven":
        expected = huber_predictions(X @ X.T, y, 30.0, 0.4, fit_intercept)
        np.testing.assert_allclose(model.predict(X), expected, atol=2e-5)
    np.testing.assert_allclose(X @ model.coef_ + model.intercept_, model.predict(X), atol=1e-9)
    # At the minimum, the rows' forces balance the penalty in every column.
    forces = np.clip(y - model.predict(X), -0.4, 0.4)
    sizes = np.linalg.norm(X, axis=0) + 1
    np.testing.assert_allclose((X.T @ forces - 30 * model.coef_) / sizes, 0, atol=1e-5)


@pytest.mark.parametrize(("bound", "fit_intercept"), FORMS)
def test_empty_columns_change_neither_the_fit_nor_its_bounds(bound, fit_intercept):
    X, y = sample(1, 70, 40)
    X[:60, 30:] = 0
    padded = np.hstack([np.zeros((70, 480)), X])
    answers = []
    for rows in (X, padded):
        model = StableHuber(20.0, epsilon=1.0, bound=bound, fit_intercept=fit_intercept)
        model.fit(rows[:60], y[:60])
        answers.append([model.predict(rows), dense_bounds(model.stability_bounds(rows[60:]), 10)])
    np.testing.assert_allclose(answers[1][0], answers[0][0], atol=1e-8)
    np.testing.assert_allclose(answers[1][1], answers[0][1], rtol=1e-6)


@pytest.mark.parametrize(("bound", "fit_intercept"), FORMS)
@pytest.mark.parametrize("alpha", [0.01, 300.0])
@pytest.mark.parametrize("kind", KINDS)
def test_no_label_moves_the_fit_beyond_its_bound(kind, alpha, bound, fit_intercept):
    X, y = wide(kind, 15)
    X[-3] = X[2]
    model = StableHuber(alpha, epsilon=0.5, bound=bound, fit_intercept=fit_intercept, n_jobs=1)
    assert largest_share_of_bound(model, X[:12], y[:12], X[12:], labels=(-1e9, 0.3, 1e9)) <= 1


def test_an_enormous_column_does_not_erase_the_others():
    X, y = sample(2, 20, 520)
    predictions = []
    for scale in (1e7, 1e17):
        rows = X * np.where(np.arange(520) == 7, scale, 1)
        model = StableHuber(5.0, epsilon=1.0).fit(rows[:15], y[:15])
        # Such a fit keeps a weight for each column, as wide fits did in format version 1.
        predictions.append(pickle.loads(pickle.dumps(model)).predict(rows))
    np.testing.assert_allclose(*predictions, atol=1e-5)


@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_fit_is_the_size_of_its_rows_and_gives_the_same_answers(kind):
    X, y = wide(kind, 35)
    model = StableHuber(30.0, epsilon=0.4).fit(X[:30], y[:30])
    saved = pickle.dumps(model)
    assert len(saved) < 2 * X.nbytes
    loaded = pickle.loads(saved)
    np.testing.assert_array_equal(loaded.predict(X), model.predict(X))
    alone = [dense_bounds(loaded.stability_bounds(row[None]), 1)[0] for row in X[30:]]
    np.testing.assert_array_equal(dense_bounds(model.stability_bounds(X[30:]), 5), alone)
