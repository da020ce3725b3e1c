"""`VennAbersClassifier`: its pairs against isotonic refits, its calibration and its models."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from lightgbm import LGBMClassifier
from matplotlib import pyplot
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import brier_score_loss
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from xgboost import XGBClassifier

import leaveout as lo
from catboost_models import CatBoostClassifier
from leaveout import VennAbersClassifier
from reference.risk import venn_abers_pairs
from support import assert_passes_sklearn_checks

RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame({"a": RANDOM.normal(size=900), "b": RANDOM.choice(["u", "v"], 900)})
MARGINS = 2 * FRAME["a"] + (FRAME["b"] == "u") + RANDOM.logistic(size=900)
TEXT = np.where(MARGINS > 0.5, "yes", "no")
X = FRAME[["a"]].to_numpy()


class Given:
    """A fitted classifier whose probabilities are the columns of X, or of one column the second."""

    def __init__(self, classes=(0, 1)):
        self.classes_ = np.array(classes)

    def predict(self, X):
        raise NotImplementedError

    def predict_proba(self, X):
        return np.asarray(X)


class Margins:
    classes_ = np.array([0, 1])
    predict = Given.predict

    def decision_function(self, X):
        return np.asarray(X)[:, 0]


def calibrated(scores, labels, model=Given):
    return VennAbersClassifier(model()).fit(np.c_[scores], labels)


def test_pairs_and_merged_values_with_ties():
    model = calibrated([0.1, 0.2, 0.2, 0.6, 0.8, 0.9], [0, 0, 1, 0, 1, 1])
    tests = np.c_[[0.05, 0.2, 0.7, 0.95]]
    pairs = [[0, 0.4], [0.25, 0.5], [0.25, 1], [2 / 3, 1]]
    np.testing.assert_array_equal(model.predict_proba_interval(tests), pairs)
    merged = np.array([2 / 7, 0.4, 4 / 7, 0.75])
    np.testing.assert_allclose(model.predict_proba(tests), np.c_[1 - merged, merged])
    assert model.predict(tests).tolist() == [0, 0, 1, 1]
    assert model.guarantee_.kind == "finite_sample"
    assert "nothing is proven of the merged probability" in model.guarantee_.statement


@pytest.mark.parametrize(("model", "scale"), [(Given, 1), (Margins, 1e5)])
@pytest.mark.parametrize("digits", [0, 1, 6])
def test_pairs_equal_isotonic_refits(digits, model, scale):
    for rows in (1, 2, 9, 150):
        scores = RANDOM.random(rows + 10).round(digits)
        labels = (RANDOM.random(rows) < 0.2 + 0.6 * scores[:rows]).astype(int)
        tests = scale * np.r_[0, 1, scores[rows - 1 :]]
        found = calibrated(scale * scores[:rows], labels, model).predict_proba_interval(
            np.c_[tests]
        )
        expected = venn_abers_pairs(scale * scores[:rows], labels, tests)
        np.testing.assert_allclose(found, expected, atol=1e-12)


@pytest.mark.parametrize("digits", [1, 9])
def test_the_picked_member_is_calibrated_with_each_row_as_the_new_one(digits):
    """The model is refitted, and the rows that it is fitted on stay in their places."""
    scores, y = X[:81].round(digits), TEXT[:81] == "yes"
    model = VennAbersClassifier(GaussianNB(), calibration_size=0.5)
    rows = [*np.flatnonzero(model.fit(scores[:80], y[:80])._method_.fit.partition.scored), 80]
    picked = []
    for new in rows:
        order = np.arange(81)
        order[[new, 80]] = order[[80, new]]
        model.fit(scores[order[:80]], y[order[:80]])
        picked.append(model.predict_proba_interval(scores[[new]])[0, int(y[new])])
    assert len(set(picked)) > 2
    for value in set(picked):
        assert y[rows][np.equal(picked, value)].mean() == pytest.approx(value)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_rounding_between_batches_breaks_no_tie(dtype):
    scores = np.repeat([0.25, 0.3, 0.7], 20).astype(dtype)
    model = calibrated(scores, RANDOM.random(60) < scores)
    expected = model.predict_proba_interval(np.c_[scores])
    for direction in (0, 1):
        moved = np.nextafter(scores, dtype(direction))
        np.testing.assert_array_equal(model.predict_proba_interval(np.c_[moved]), expected)


def test_many_classes_are_each_calibrated_against_the_rest_and_heuristic():
    scores = RANDOM.dirichlet([1, 1, 1], 60).round(1)
    y = np.array(["c", "a", "b"])[(scores + 0.6 * RANDOM.random((60, 3))).argmax(axis=1)]
    model = VennAbersClassifier(Given(["c", "a", "b"])).fit(scores[5:], y[5:])
    pairs = model.predict_proba_interval(scores[:5])
    for k, (label, column) in enumerate(zip("abc", [1, 2, 0], strict=True)):
        expected = venn_abers_pairs(scores[5:, column], y[5:] == label, scores[:5, column])
        np.testing.assert_allclose(pairs[:, k], expected)
    merged = pairs[..., 1] / (1 - pairs[..., 0] + pairs[..., 1])
    np.testing.assert_allclose(model.predict_proba(scores[:5]), merged / merged.sum(1)[:, None])
    assert model.guarantee_.kind == "heuristic"
    assert model.predict_proba_interval(scores[:0]).shape == (0, 3, 2)


def test_a_class_that_the_model_does_not_know_gets_its_share_of_the_rows():
    with pytest.warns(lo.LeaveoutWarning, match="does not know"):
        model = calibrated(np.linspace(0, 1, 9), [0, 1, 2, 0, 0, 1, 1, 0, 1])
    np.testing.assert_allclose(model.predict_proba_interval([[0.3]])[0, 2], [0.1, 0.2])


ENCODER = make_column_transformer((OneHotEncoder(), ["b"]), remainder=StandardScaler())
MODELS = {
    "margins": {"estimator": LinearSVC()},
    "pipeline": {"estimator": make_pipeline(ENCODER, LogisticRegression())},
    "preprocessor": {"estimator": GaussianNB(), "preprocessor": ENCODER},
    "lightgbm": {"estimator": LGBMClassifier(n_estimators=9, verbose=-1, n_jobs=1)},
    "xgboost": {"estimator": XGBClassifier(n_estimators=9, max_depth=2, n_jobs=1)},
    "catboost": {"estimator": CatBoostClassifier(9, verbose=0, cat_features=["b"], thread_count=1)},
}


@pytest.mark.parametrize("name", MODELS)
def test_models_take_frames_and_text_labels(name):
    model = VennAbersClassifier(**MODELS[name]).fit(FRAME[:600], TEXT[:600])
    probabilities = model.predict_proba(FRAME[600:])
    assert brier_score_loss(TEXT[600:] == "yes", probabilities[:, 1]) < 0.2
    assert np.mean(model.predict(FRAME[600:]) == TEXT[600:]) > 0.65
    again = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(again.predict_proba(FRAME[600:]), probabilities)


def test_any_container_and_coding_gives_the_same_pairs():
    def pairs(X, y):
        return VennAbersClassifier(LogisticRegression()).fit(X, y).predict_proba_interval(X)

    expected = pairs(FRAME, TEXT)
    for other, y in [
        (pl.from_pandas(FRAME), pl.Series(TEXT)),
        (pa.table(FRAME), TEXT == "yes"),
        (FRAME.astype({"b": "category"}), pd.Series(TEXT, dtype="category")),
        (FRAME, np.where(TEXT == "yes", 1, -1)),
    ]:
        np.testing.assert_array_equal(pairs(other, y), expected)


def test_weights_reach_the_model_and_not_the_calibration():
    weights = {"sample_weight": np.where(TEXT == "yes", 50.0, 1.0)}
    model = VennAbersClassifier(LogisticRegression()).fit(X, TEXT, fit_params=weights)
    assert model.estimator_.predict_proba(X)[:, 1].mean() > 0.85
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(np.mean(TEXT == "yes"), abs=0.06)


def test_a_fitted_model_is_handed_back_to_an_archive(tmp_path):
    fitted = LogisticRegression().fit(X[:300], TEXT[:300])
    model = VennAbersClassifier(FrozenEstimator(fitted)).fit(X[300:], TEXT[300:])
    assert "the fitted model never saw the rows passed to fit" in model.guarantee_.assumptions
    lo.save(model, tmp_path / "model")
    opened = lo.load(tmp_path / "model", estimator=fitted)
    np.testing.assert_array_equal(opened.predict_proba_interval(X), model.predict_proba_interval(X))


def test_a_model_that_knows_the_labels_gets_a_warning():
    with pytest.warns(lo.LeaveoutWarning, match="look like its training rows"):
        calibrated(np.arange(60.0) % 2, np.arange(60) % 2)


def test_the_plot_shows_the_share_that_came_true_in_each_bin():
    scores = np.repeat([0.1, 0.9], 10)
    y = np.where(np.arange(20) % 10 < np.repeat([3, 6], 10), "$b^$", "$a")
    model = VennAbersClassifier(Given(["$a", "$b^$"])).fit(np.c_[scores], y)
    ax = model.plot(np.c_[scores], y)
    ax.figure.canvas.draw()
    _, before, after = ax.get_lines()
    np.testing.assert_allclose(before.get_xydata(), [[0.1, 0.3], [0.9, 0.6]])
    np.testing.assert_allclose(after.get_xydata(), [[4 / 12, 0.3], [7 / 12, 0.6]])
    assert "(the model alone: 0.29)" in ax.get_title()
    with pytest.raises(ValueError, match="y holds 0, which is not among the classes"):
        model.plot([[0.1]], [0])
    pyplot.close("all")


@pytest.mark.parametrize(
    ("estimator", "y", "message"),
    [
        (GaussianNB(), MARGINS, "y is continuous.*ConformalRegressor"),
        (Ridge(), TEXT, "estimator is a regressor"),
        (GaussianNB(), ["yes"] * 900, "only one class"),
    ],
)
def test_bad_input_is_named(estimator, y, message):
    with pytest.raises(ValueError, match=message):
        VennAbersClassifier(estimator).fit(X, y)


def test_a_missing_score_is_named():
    with pytest.raises(ValueError, match=r"(?i)answer of Given contains nan at row 1"):
        calibrated([0.5, np.nan], [0, 1])


def test_scikit_learn_conventions():
    assert_passes_sklearn_checks(VennAbersClassifier(GaussianNB()))
