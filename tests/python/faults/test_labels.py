"""Labels of any type and container give the same results, in every family."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import leaveout as lo

pytestmark = pytest.mark.filterwarnings("ignore:.*(decisive|level sets hold|pos_label)")

rng = np.random.default_rng(0)
X = rng.normal(size=(100, 2))
Y = (X[:, 0] + rng.normal(size=100) > 0).astype(int)
VOTES = (X > 0).astype(int)


def text(codes):
    return np.array(["no", "yes"])[codes]


def variable_width(codes):
    if not hasattr(np.dtypes, "StringDType"):
        pytest.skip("needs NumPy 2")
    return text(codes).astype(np.dtypes.StringDType())


FORMS = {
    "StringDType": variable_width,
    "object booleans": lambda codes: codes.astype(bool).astype(object),
    "object integers": lambda codes: codes.astype(object),
    "nullable booleans": lambda codes: pd.Series(codes, dtype="boolean"),
    "polars categories": lambda codes: pl.Series(text(codes), dtype=pl.Categorical),
    "arrow text": lambda codes: pa.array(text(codes)),
    "arrow dictionary": lambda codes: pa.chunked_array([text(codes)]).dictionary_encode(),
}


def results(form):
    y = form(Y)
    votes = np.column_stack([np.asarray(form(column)) for column in VOTES.T])
    positive = np.asarray(y)[Y.argmax()]
    rove = lo.ROVEClassifier(n_candidates=2, n_votes=5).fit(X, y)
    listed = lo.LevelSetClassifier([lambda rows: form((rows[:, 0] > 0).astype(int))]).fit(X, y)
    grouped = lo.ConformalRegressor(lo.StableRidge(1.0)).fit(X, X[:, 1], strata=y)
    return [
        lo.mlsa(votes, y, loss="zero_one").loo_predictions == positive,
        lo.mlsa(0.2 + 0.6 * VOTES, y, loss="log_loss").loo_error,
        lo.certify_vote(votes, y, dependence=lo.Independent(), class_size=2).upper,
        lo.ConformalSelector(lo.StableRidge(1.0)).fit(X, y).p_values(X),
        rove.predict(X) == positive,
        rove.predict_proba(X),
        listed.predict(X) == positive,
        lo.LevelSetClassifier().fit(X, y).predict(X) == positive,
        grouped.predict_interval(X, strata=y),
    ]


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_results_of_zeros_and_ones(form):
    for found, expected in zip(results(form), results(np.asarray), strict=True):
        assert_array_equal(found, expected)


def with_missing():
    labels = ["a", "b", None] + ["a", "b"] * 48 + ["a"]
    yield pa.array(labels).dictionary_encode()
    yield pa.chunked_array([labels]).dictionary_encode()
    yield pl.Series(labels, dtype=pl.Categorical)
    yield pa.array([None if label is None else label == "a" for label in labels])
    if hasattr(np.dtypes, "StringDType"):
        yield np.array(labels, np.dtypes.StringDType(na_object=None))


@pytest.mark.parametrize("y", list(with_missing()))
def test_a_missing_label_is_named(y):
    for estimator in (lo.ROVEClassifier(), lo.LevelSetClassifier(), lo.ConformalSelector()):
        with pytest.raises(ValueError, match="NaN at row 2"):
            estimator.fit(X, y)


def test_two_codings_of_the_same_classes_warn():
    signs = 2 * Y[:, None] - 1
    for call in (
        lambda: lo.mlsa(signs, Y, loss="zero_one"),
        lambda: lo.mlsa(text(Y)[:, None], np.char.upper(text(Y)), loss="zero_one"),
        lambda: lo.LevelSetClassifier([lambda rows: signs]).fit(X, Y),
        lambda: lo.certify_vote(signs, Y, dependence=lo.Independent(), class_size=1),
    ):
        with pytest.warns(lo.LeaveoutWarning, match="coded alike"):
            call()


def test_a_class_that_no_candidate_predicts_does_not_warn():
    assert lo.mlsa(np.zeros((100, 2), int), Y, loss="zero_one").loo_error == pytest.approx(Y.mean())
