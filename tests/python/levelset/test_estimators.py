"""The estimators as a scikit-learn user meets them."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib import pyplot
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from leaveout import LevelSetClassifier, LevelSetLogistic, LevelSetRegressor, mlsa
from support import assert_passes_sklearn_checks, assert_same_in_threads_and_after_fork, layouts

RANDOM = np.random.default_rng(0)
X = RANDOM.integers(-9, 10, (300, 3)).astype(float)
TARGET = X[:, 0] + X[:, 1] + 3 * RANDOM.normal(size=300)
Y = (TARGET > 0).astype(int)
SELF_CONTAINED = [
    LevelSetClassifier(),
    LevelSetClassifier("intervals"),
    LevelSetClassifier("pairs"),
    LevelSetLogistic(n_draws=2048),
]
self_contained = pytest.mark.parametrize("model", SELF_CONTAINED, ids=repr)


def answers(model, X, y):
    fitted = clone(model).fit(X, y)
    return np.hstack([fitted.loo_predictions_, fitted.loo_error_, fitted.predict(X)])


@self_contained
def test_scikit_learns_checks_pass(model):
    assert_passes_sklearn_checks(model)


@self_contained
def test_containers_labels_threads_and_pickles_change_nothing(model):
    expected = answers(model, X, Y)
    for form in [*layouts(X).values(), X.astype(np.float32), X.astype(np.int8)]:
        assert_array_equal(answers(model, form, Y), expected)
    for n_jobs in (1, 3):
        assert_array_equal(answers(clone(model).set_params(n_jobs=n_jobs), X, Y), expected)
    for labels in map(np.array, [[1, 2], [-1, 1], [False, True], ["$a^$", "<b>x"]]):
        fitted = pickle.loads(pickle.dumps(clone(model).fit(X, labels[Y])))
        assert_array_equal(fitted.loo_predictions_, labels[expected[:300].astype(int)])
        assert_array_equal(fitted.predict(X), labels[expected[301:].astype(int)])
    assert fitted.predict(X[:0]).shape == (0,)
    assert_same_in_threads_and_after_fork(lambda: answers(model, X, Y))


@self_contained
def test_frames_equal_their_encoding_by_hand(model):
    columns = {"a": X[:, 0], "b": np.where(X[:, 1] > 0, "up", "down"), "c": X[:, 2] > 0}
    expected = answers(model, np.column_stack([X[:, 0], X[:, 1] <= 0, X[:, 1] > 0, X[:, 2] > 0]), Y)
    frame = pd.DataFrame(columns, index=RANDOM.permutation(300))
    for form in [frame, frame.astype({"a": "Int64", "b": "category"}), pl.DataFrame(columns)]:
        assert_array_equal(answers(model, form, pd.Series(Y)), expected)
    with pytest.raises(ValueError, match="same order"):
        clone(model).fit(frame, Y).predict(frame[["c", "b", "a"]])
    with pytest.raises(ValueError, match="column 'day' of X holds dates"):
        clone(model).fit(frame.assign(day=pd.Timestamp("2020-01-01")), Y)


@self_contained
def test_bad_data_is_named(model):
    broken = X.copy()
    broken[7, 2] = np.nan
    for data, y, message in [
        (broken, Y, "NaN at row 7, column 2"),
        (X, Y[:-1], "300 rows but y has 299"),
        (X, np.arange(300) % 3, "y has 3 classes"),
        (X, 0 * Y, "y has 1 class"),
    ]:
        with pytest.raises(ValueError, match=message):
            clone(model).fit(data, y)


def test_seeds_decide_the_draws():
    def error(seed):
        return LevelSetLogistic(n_draws=2048, random_state=seed).fit(X, Y).loo_error_

    assert error(1) == error(np.int64(1)) != error(2)


def test_a_regressor_over_models_and_callables_is_mlsa_on_their_predictions():
    ridges = [Ridge(alpha).fit(X[:20], TARGET[:20]) for alpha in (1, 30, 100)]
    models = [
        *ridges,
        FrozenEstimator(ridges[0]),
        lambda X: X[:, :1] + X[:, 1:2],
        lambda X: X[:, 2],
    ]
    matrix = np.column_stack([getattr(model, "predict", model)(X) for model in models])
    expected = mlsa(matrix[20:], TARGET[20:], loss="absolute_error")
    model = clone(LevelSetRegressor(models, loss="absolute_error", n_jobs=2)).fit(
        X[20:], TARGET[20:]
    )
    assert_array_equal(model.loo_predictions_, expected.loo_predictions)
    assert_array_equal(model.predict(X), expected.predict(matrix))
    assert model.oracle_bound_ == expected.oracle_bound
    assert model.predict(X[:0]).shape == (0,)
    assert_array_equal(model.plot().lines[0].get_ydata(), expected.tolerance_errors)
    pyplot.close("all")
    assert cross_val_score(model, X[20:], TARGET[20:], cv=2).min() > 0.7
    saved = pickle.loads(pickle.dumps(model.set_params(hypotheses=ridges).fit(X, TARGET)))
    assert_array_equal(saved.predict(X), model.predict(X))


@pytest.mark.parametrize("dtype", [str, object])
def test_a_classifier_over_models_takes_many_classes_and_skips_the_hopeless(dtype):
    labels = np.array(["low", "middle", "high"], dtype)[np.digitize(TARGET, [-4, 4])]
    calls = []

    def hopeless(X):
        calls.append(len(X))
        return np.full(len(X), "other")

    trees = [DecisionTreeClassifier(max_depth=k).fit(X[:99], labels[:99]) for k in range(1, 7)]
    model = LevelSetClassifier([hopeless, *trees]).fit(X[99:], labels[99:])
    matrix = np.column_stack([np.full(300, "other"), *(tree.predict(X) for tree in trees)])
    expected = mlsa(matrix[99:], labels[99:], loss="zero_one")
    assert_array_equal(model.loo_predictions_, expected.loo_predictions)
    assert_array_equal(model.predict(X), expected.predict(matrix))
    assert model.classes_.tolist() == ["high", "low", "middle", "other"]
    assert calls == [201]
    assert not hasattr(model, "predict_proba")


def test_a_classifier_averages_probabilities_of_pipelines_that_pick_columns_by_name():
    frame = pd.DataFrame({"size": X[:, 0], "side": np.where(X[:, 1] > 0, "up", "down")})
    labels = np.array(["no", "yes"])[Y]
    encode = make_column_transformer((OneHotEncoder(), ["side"]), remainder="passthrough")
    models = [
        make_pipeline(encode, LogisticRegression(C=c)).fit(frame[:40], labels[:40]) for c in (1, 9)
    ]
    one_class = make_pipeline(clone(encode), DecisionTreeClassifier()).fit(frame, ["yes"] * 300)
    hypotheses = [*models, one_class, lambda frame: np.full(len(frame), 0.5)]
    model = LevelSetClassifier(hypotheses, loss="log_loss").fit(frame[40:], labels[40:])
    matrix = np.column_stack(
        [m.predict_proba(frame)[:, 1] for m in models] + [[1] * 300, [0.5] * 300]
    )
    expected = mlsa(matrix[40:], Y[40:], loss="log_loss")
    assert_array_equal(model.loo_probabilities_[:, 1], expected.loo_predictions)
    assert_array_equal(model.candidate_errors_, expected.candidate_errors)
    assert_array_equal(model.predict_proba(frame)[:, 1], expected.predict(matrix))
    assert_array_equal(model.predict(frame) == "yes", expected.predict(matrix) > 0.5)
    with pytest.raises(ValueError, match="the model has the classes"):
        model.fit(frame, Y)


def test_hypotheses_may_read_any_rows():
    texts, lengths = ["a", "bb", "ccc", "dddd"], [1, 2, 3, 4]
    model = LevelSetRegressor([lambda texts: [len(text) for text in texts]]).fit(texts, lengths)
    assert_array_equal(model.predict(["xxxxxxx"]), [7])


@pytest.mark.parametrize("kind", [LevelSetRegressor, LevelSetClassifier])
@pytest.mark.parametrize(
    ("bad", "error", "message"),
    [
        (Ridge(), NotFittedError, "raised by candidate 1"),
        (Ridge, TypeError, "candidate 1 of hypotheses"),
        (3, TypeError, "candidate 1 of hypotheses is 3"),
        (lambda X: X, ValueError, r"candidate 1 has shape \(300, 3\)"),
        (lambda X: X[:5, 0], ValueError, "candidate 1 has 5 rows"),
        (lambda X: X[:, 0] * np.nan, ValueError, "NaN at row 0, candidate 1"),
        (lambda X: ["a"] * len(X), ValueError, "row 0, candidate 1|mixes labels"),
    ],
)
def test_a_bad_hypothesis_is_named(kind, bad, error, message):
    with pytest.raises(error, match=message):
        kind([lambda X: X[:, 0], bad]).fit(X, Y)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (LevelSetClassifier("trees"), "hypotheses='trees' must be one of"),
        (LevelSetClassifier([]), r"hypotheses=\[\] must be a list"),
        (LevelSetClassifier(loss="log_loss"), "stumps give no probabilities"),
        (LevelSetRegressor("stumps"), "hypotheses='stumps' must be a list"),
        (LevelSetRegressor([np.ravel], loss="zero_one"), "loss='zero_one' must be one of"),
    ],
)
def test_bad_options_are_named(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, Y)
