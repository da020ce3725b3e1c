"""P-values against their definitions, and what the selector does with them."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.svm import LinearSVC

from leaveout import ConformalSelector, LeaveoutWarning, StableHuber, StableRidge
from support import (
    assert_interruptible,
    assert_passes_sklearn_checks,
    assert_same_in_threads_and_after_fork,
    layouts,
)

METHODS = ["transductive", "loo", "split"]


class FirstColumn:
    def predict(self, X):
        return np.asarray(X)[:, :1]


def draw(rng, n, kind="normal"):
    X = rng.normal(size=(n, 3))
    if kind == "duplicated":
        X = np.sign(X) * [1, 0.1, 0]
    if kind == "constant":
        return np.full((n, 3), 0.1), rng.integers(1, 6, n) - 3.0
    return X, 2 * X[:, 0] + rng.normal(size=n) + (kind != "duplicated") * X[:, 1] ** 2 - 1


def counted(null_scores, score, n):
    return (1 + np.sum(null_scores >= score - 1e-9)) / (n + 1)


def column(*values):
    return np.array(values, float)[:, None]


def test_ties_count():
    selector = ConformalSelector(FirstColumn()).fit(column(1, 2, 2, 3), np.zeros(4))
    assert selector.p_values(column(2, 9, 0)).tolist() == [0.8, 0.2, 1]


@pytest.mark.parametrize(("n", "m"), [(24, 3), (19, 19), (19, 1), (19, 49), (19, 1001)])
def test_rounding_never_moves_a_threshold(n, m):
    selector = ConformalSelector(FirstColumn()).fit(np.zeros((n, 1)), np.zeros(n))
    assert selector.p_values(np.ones((m, 1))).tolist() == [1 / (n + 1)] * m
    assert selector.select(np.ones((m, 1)), 0.05).all()


@pytest.mark.parametrize("kind", ["normal", "duplicated"])
def test_ridge_p_values_equal_refitting(kind):
    X, y = draw(np.random.default_rng(0), 70, kind)
    X[5] *= 30
    z, padded = y[:50] > 0, np.r_[y[:50] > 0, np.zeros(20)]
    left_out = np.array(
        [
            Ridge(2).fit(np.delete(X, i, 0), np.delete(padded, i)).predict(X[[i]])[0]
            for i in range(70)
        ]
    )
    refits = [
        Ridge(2).fit(X[np.r_[:50, j]], padded[:51]).predict(X[np.r_[:50, j]]) for j in range(50, 70)
    ]
    expected = {
        "transductive": [counted(left_out[:50][~z], s, 50) for s in left_out[50:]],
        "loo": [counted(s[:50][~z], s[50], 50) for s in refits],
    }
    expected["replace_one"] = expected["loo"]
    for method, p_values in expected.items():
        selector = ConformalSelector(StableRidge(2.0), method=method).fit(X[:50], y[:50])
        np.testing.assert_array_equal(selector.p_values(X[50:]), p_values)


def test_bounded_p_values_follow_their_definition_and_exceed_refitting():
    X, y = draw(np.random.default_rng(0), 230)
    model, z = StableHuber(1.0, epsilon=0.3), y[:200] > 0
    bounded, refitted = (
        ConformalSelector(model, method=method).fit(X[:200], y[:200]).p_values(X[200:])
        for method in ("loo", "replace_one")
    )
    scores = model.fit(X[:200], z).predict(X)
    for bound in model.stability_bounds(X[200:]):
        for j, factor, own in zip(bound.rows, bound.test, bound.own, strict=True):
            reach = scores[:200] + bound.train * factor
            assert bounded[j] == counted(reach[~z], scores[200 + j] - own, 200)
    assert np.all(refitted <= bounded) and np.any(refitted < bounded)


@pytest.mark.parametrize("n", [60, 1100])
def test_transductive_fit_cannot_tell_a_null_test_row_from_a_training_null(n):
    """Swapping the two swaps their ranks, so their p-values straddle the other rows' as before."""
    rng = np.random.default_rng(0)
    X, y = draw(rng, n + 30)
    frame = pd.DataFrame(X, columns=list("abc")).assign(kind=rng.choice(list("uvw"), n + 30))
    frame.loc[::7, "b"], frame.loc[n, "kind"] = np.nan, "only here"
    null = np.flatnonzero(y[:n] <= 0)[0]
    order = np.arange(n + 30)
    order[[null, n]] = n, null
    shuffled = np.r_[rng.permutation(n), n : n + 30]
    selector = ConformalSelector(method="transductive")
    first, swapped, reordered = (
        selector.fit(rows[:n], labels[:n]).p_values(rows[n:])
        for rows, labels in [
            (frame, y),
            (frame.iloc[order], y),
            (frame.iloc[shuffled], y[shuffled]),
        ]
    )
    np.testing.assert_array_equal(reordered, first)
    between = (first[1:] - first[0]) * (first[1:] - swapped[0]) <= 2 / (n + 1)
    assert np.all(np.abs(swapped[1:] - first[1:]) <= between / (n + 1) + 1e-12)


@pytest.mark.parametrize("method", METHODS)
def test_constant_labels(method):
    X, selector = np.full((40, 2), 0.1), ConformalSelector(method=method)
    assert np.all(selector.fit(X, np.zeros(40)).p_values(X) == 1)
    with pytest.warns(LeaveoutWarning, match="every training y exceeds threshold=0"):
        selector.fit(X, np.ones(40))


def test_guarantees_say_what_is_proven():
    X, y = draw(np.random.default_rng(0), 50)
    for estimator in (None, StableHuber()):
        for method in ("loo", "replace_one"):
            guarantee = ConformalSelector(estimator, method=method).fit(X, y).guarantee_
            assert guarantee.kind == "heuristic" and "no proof is known" in guarantee.statement
            proven = ConformalSelector(estimator, method=method, correction="by").fit(X, y)
            assert proven.guarantee_.kind == "finite_sample"


@pytest.mark.parametrize("method", METHODS)
def test_containers_labels_and_scales(method):
    X, y = draw(np.random.default_rng(0), 80)

    def p_values(X, y, **options):
        selector = ConformalSelector(method=method, **options).fit(X, y)
        return pickle.loads(pickle.dumps(selector)).p_values(X)

    expected, wanted = p_values(X, y), y > 0
    for other in [*layouts(X).values(), pd.DataFrame(X), pl.DataFrame(X)]:
        np.testing.assert_array_equal(p_values(other, y, n_jobs=1), expected)
    for factor in (1e-9, 1e9):
        np.testing.assert_array_equal(p_values(X, factor * y), expected)
    expected = p_values(X, wanted)
    for labels, options in [
        (wanted + 1, {"threshold": 1}),
        (2 * wanted - 1, {}),
        (np.where(wanted, "b", "a"), {"pos_label": "b"}),
    ]:
        np.testing.assert_array_equal(p_values(X, labels, **options), expected)
    assert ConformalSelector(method=method).fit(X, y).select(X[:0]).shape == (0,)


@pytest.mark.parametrize("estimator", [RandomForestClassifier(10), LinearSVC(), Ridge()], ids=repr)
def test_any_estimator_gets_encoded_frames(estimator):
    kinds = np.random.default_rng(0).choice(["good", "poor"], 200)
    frame = pd.DataFrame({"kind": kinds})
    picked = (
        ConformalSelector(estimator).fit(frame[:100], kinds[:100] == "good").select(frame[100:])
    )
    np.testing.assert_array_equal(picked, kinds[100:] == "good")


def test_a_fitted_classifier_scores_every_row():
    X, y = draw(np.random.default_rng(0), 150)
    fitted = LogisticRegression().fit(X[:50], y[:50] > 0)
    scores = fitted.predict_proba(X)[:, 1]
    p_values = (
        ConformalSelector(FrozenEstimator(fitted)).fit(X[50:100], y[50:100]).p_values(X[100:])
    )
    assert p_values.tolist() == [
        counted(scores[50:100][y[50:100] <= 0], s, 50) for s in scores[100:]
    ]


def test_too_few_rows_are_explained():
    X, y = draw(np.random.default_rng(0), 12)
    with pytest.warns(LeaveoutWarning, match="needs 19 scored rows, and the fit has 12"):
        assert not ConformalSelector().fit(X, y).select(X, 0.05).any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "loo", "estimator": Ridge()}, "does not work with Ridge; use 'split'"),
        ({"method": "transductive", "estimator": StableHuber()}, "use 'split' or 'loo'"),
        ({"correction": "storey"}, "correction='storey'"),
        ({"threshold": [1, 2]}, "threshold="),
        ({"fit_on": "y", "estimator": LinearSVC()}, "needs a regressor"),
        ({}, "fdr=10 .* pass 0.1"),
    ],
)
def test_bad_arguments(options, message):
    X, y = draw(np.random.default_rng(0), 30)
    with pytest.raises(ValueError, match=message):
        ConformalSelector(**options).fit(X, y).select(X, 10)


@pytest.mark.parametrize("method", METHODS)
def test_bad_values_name_their_row(method):
    X, y = draw(np.random.default_rng(0), 30)
    bad, selector = X.copy(), ConformalSelector(method=method)
    bad[27, 2] = np.inf
    with pytest.raises(ValueError, match="row 27, column 2"):
        selector.fit(bad, y)
    with pytest.raises(ValueError, match="row 27, column 2"):
        selector.fit(X, y).p_values(bad)


def test_threads_fork_and_ctrl_c():
    X, y = draw(np.random.default_rng(0), 100_000)
    selector = ConformalSelector().fit(X[:5000], y[:5000])
    assert_same_in_threads_and_after_fork(lambda: selector.p_values(X[5000:9000]))
    selector = ConformalSelector(StableRidge(kernel="rbf"), method="transductive").fit(X, y)
    assert_interruptible(lambda: selector.p_values(X))


def test_plot_marks_the_selection():
    X, y = draw(np.random.default_rng(0), 200)
    selector = ConformalSelector().fit(X[:120], y[:120])
    assert len(selector.plot(X[120:]).lines[0].get_xdata()) == selector.select(X[120:]).sum() > 0


def test_scikit_learn_checks():
    assert_passes_sklearn_checks(ConformalSelector())


class RoundsByBatch:
    """Scores a row a few units in the last place higher alone than in a batch, as BLAS may."""

    def __init__(self, dtype):
        self.dtype = dtype

    def predict(self, X):
        return (X[:, 0] + (len(X) == 1) * 8 * np.finfo(self.dtype).eps).astype(self.dtype)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("top", [1.0, 0.0])
def test_equal_rows_tie_whatever_the_precision_of_the_model(dtype, top):
    X = np.repeat([top, top - 1], [10, 29])[:, None]
    selector = ConformalSelector(RoundsByBatch(dtype)).fit(X, np.zeros(39))
    assert selector.p_values(X[:1]) == [11 / 40]
    assert selector.p_values(X[:1] + 0.25) == [1 / 40]


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_an_outcome_on_the_threshold_is_not_wanted_in_any_precision(dtype):
    X = np.arange(40.0)[:, None]
    y = np.repeat([0.1, 0.3, 0.5], [10, 20, 10]).astype(dtype)
    selector = ConformalSelector(check_order=False)
    expected = selector.fit(X, y > 0.3).p_values(X)
    assert np.array_equal(selector.set_params(threshold=0.3).fit(X, y).p_values(X), expected)


def test_bounded_p_values_do_not_depend_on_the_batch():
    X, y = draw(np.random.default_rng(0), 70_000)
    selector = ConformalSelector(StableHuber(), method="loo").fit(X[:200], y[:200])
    np.testing.assert_array_equal(selector.p_values(X)[-50:], selector.p_values(X[-50:]))
