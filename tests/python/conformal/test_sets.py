"""`ConformalClassifier` around users' models: worked examples, labels, warnings and errors."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from lightgbm import LGBMClassifier
from sklearn.ensemble import HistGradientBoostingClassifier, VotingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import leaveout as lo
from catboost_models import CatBoostClassifier
from leaveout import ConformalClassifier, LeaveoutWarning
from leaveout._core import Execution
from leaveout._core import sets as engine
from support import assert_passes_sklearn_checks, assert_same_in_threads_and_after_fork, layouts

pytestmark = pytest.mark.filterwarnings("error::leaveout.LeaveoutWarning")

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(400, 3))
CODES = np.argmax(3 * X + RANDOM.gumbel(size=X.shape), axis=1)
Y = np.array(["ant", "cat", "emu"])[CODES]
# Two more classes, of one row each.
RARE = np.concatenate([["bee", "dog"], Y[2:]])


class Given:
    """Its rows are its probabilities."""

    predict = None

    def __init__(self, classes=None):
        if classes is not None:
            self.classes_ = np.array(classes)

    def predict_proba(self, X):
        return np.asarray(X)


def given(rows, y, classes=None, **options):
    return ConformalClassifier(Given(classes), check_order=False, **options).fit(rows, y)


def test_an_empty_set_is_filled_and_a_tie_is_kept():
    own = np.array([0.9, 0.9, 0.9, 0.8, 0.8, 0.8, 0.7, 0.7, 0.6])
    model = given(np.c_[own, 1 - own, 0 * own], np.zeros(9, int))
    test = [[0.5, 0.3, 0.2], [0.7, 0.2, 0.1], [0.65, 0.25, 0.1]]
    assert model.labels_in(model.predict_set(test, 0.8, allow_empty=True)) == [[], [0], []]
    assert model.labels_in(model.predict_set(test, 0.8)) == [[0], [0], [0]]
    both = model.predict_set(test, [0.8, 0.9], allow_empty=True)
    assert model.labels_in(both) == [[[], []], [[0], [0]], [[], [0]]]


@pytest.mark.parametrize("score", ["lac", "aps"])
@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_a_tie_survives_rounding_in_the_models_type(kind, score):
    rows = np.tile(kind([0.7, 0.3]), (9, 1))
    model = given(rows, np.ones(9, int), conformity_score=score)
    for nudge, p_value in [(4 * np.finfo(kind).eps, 1), (1e-4, 0.1)]:
        model.estimator_.predict_proba = lambda X, nudge=nudge: X + kind([nudge, -nudge])
        assert model.p_values(rows[:1])[0, 1] == p_value


@pytest.mark.parametrize("seed", range(5))
def test_adaptive_sets_with_probabilities_of_zero(seed):
    rows, y = np.tile([1.0, 0, 0], (19, 1)), np.zeros(19, int)
    fit = partial(given, rows, conformity_score="aps", random_state=seed)
    assert fit(y).predict_set(rows[:1], allow_empty=True).tolist() == [[True, False, False]]
    y[:2] = 1, 2
    assert fit(y).predict_set(rows[:1]).all()


def test_the_draw_decides_the_last_label():
    options = {"score": "aps", "n_classes": 4}
    scores = engine.SetCalibration(np.full(9, 0.85), np.zeros(9, int), options, None, None)
    answer = np.tile([0.6, 0.3, 0.1, 0], (4, 1)), np.array([0, 5 / 6, 0.834, 0.999]), 0.0
    sets = engine.cross_sets([scores], [answer], {"allow_empty": True}, Execution(1, None))
    assert sets[:, :, 0].tolist() == [[1, 1, 0, 0]] * 2 + [[1, 0, 0, 0]] * 2


def test_a_class_that_calibration_lacks():
    own = np.linspace(0.95, 0.57, 20)
    y = np.repeat(["a", "b"], 10)
    rows = np.c_[np.where(y == "a", own, 1 - own), np.where(y == "b", own, 1 - own), 0 * own]
    pooled = given(rows, y, list("abc"))
    assert pooled.classes_.tolist() == list("abc")
    test = [[0.59, 0.41, 0], [0.58, 0.42, 0]]
    assert pooled.labels_in(pooled.predict_set(test, allow_empty=True)) == [["a"], []]
    model = given(rows, y, list("abc"), class_conditional=True)
    with pytest.warns(LeaveoutWarning, match="holds the class 'c'.* needs 9 .* 'c' has 0"):
        sets = model.predict_set([[0.77, 0.23, 0], [0.76, 0.24, 0], [0.43, 0.57, 0]])
    assert model.labels_in(sets) == [["a", "c"], ["c"], ["b", "c"]]


def test_a_label_that_the_model_does_not_know_scores_worst():
    rows, y = np.tile([0.9, 0.1], (19, 1)), ["a"] * 18 + ["b"]
    with pytest.warns(LeaveoutWarning, match="class 'b', which the fitted model does not know"):
        model = given(rows, y, ["a", "c"])
    assert model.classes_.tolist() == list("abc")
    np.testing.assert_array_equal(model.p_values(rows[:1]), [[1, 0.1, 0.1]])
    np.testing.assert_array_equal(model.predict_proba(rows[:1]), [[0.9, 0, 0.1]])
    assert model.labels_in(model.predict_set(rows[:1], 0.9)) == [["a"]]
    with pytest.warns(LeaveoutWarning, match="any label, new ones too: 1 of its 19 scored rows"):
        assert model.predict_set(rows[:1], 0.95).all()
    with pytest.warns(LeaveoutWarning, match="new ones too: .* needs 99 scored rows, .* has 19"):
        assert model.predict_set(rows[:1], 0.99).all()
    with pytest.warns(LeaveoutWarning, match="in 7 of 19 rows"):
        model = given(rows, list("abc" * 6 + "b"), ["a", "c"], class_conditional=True)
    with pytest.warns(LeaveoutWarning, match="holds the class 'b', which the model does not know"):
        assert model.labels_in(model.predict_set([[0.0, 1.0]], 0.5)) == [["b", "c"]]


@pytest.mark.parametrize("classes", [[1, 2, 4], ["x", "y", "z"], [4, 2, 1], ["$a^$", "<b>", " "]])
def test_columns_are_found_through_classes(classes):
    model = given(np.tile([0.1, 0.2, 0.7], (9, 1)), [classes[-1]] * 9, classes)
    assert model._method_.scores[0].saved()["scores"] == pytest.approx([0.3] * 9)
    assert model.classes_.tolist() == sorted(classes)
    assert model.labels_in(model.predict_set([[0.1, 0.2, 0.7], [0.8, 0.1, 0.1]])) == [
        classes[-1:],
        classes[:1],
    ]


def test_a_rare_class_of_two_is_always_in():
    positive = np.arange(1, 101) / 128
    model = given(positive[:, None], np.arange(100) >= 95, class_conditional=True)
    with pytest.warns(LeaveoutWarning, match="needs 9 scored rows of each class.*'True' has 5"):
        sets = model.predict_set(positive[86:88, None])
    assert sets.tolist() == [[True, True], [False, True]]


def test_strata_have_their_own_scores_and_warnings():
    own = np.r_[[0.9] * 9, [0.2] * 9, 0.5]
    strata = np.repeat(["easy", "hard", "few"], [9, 9, 1])
    model = ConformalClassifier(Given()).fit(np.c_[own, 1 - own], [0] * 19, strata=strata)
    test = [[0.7, 0.3]] * 2
    assert model.labels_in(model.predict_set(test, strata=["easy", "hard"])) == [[0], [0, 1]]
    for name, message in [("few", "stratum 'few' is full"), ("new", "row 1 was not seen")]:
        with pytest.warns(LeaveoutWarning, match=message):
            assert model.predict_set(test, strata=["easy", name])[1].all()
    with pytest.raises(ValueError, match="passed to fit but not to p_values"):
        model.p_values(test)


def p_values(y=Y, rows=X, model=None, **options):
    fitted = ConformalClassifier(model or GaussianNB(), conformity_score="aps", **options)
    return fitted.fit(rows, y).p_values(rows[:20])


def test_labels_and_rows_in_any_form_give_the_same():
    expected = p_values()
    labels = [CODES, 2 * CODES - 1, 1.0 * CODES, Y.tolist(), pl.Series(Y), pa.array(Y)]
    labels += [pd.Series(Y, index=RANDOM.permutation(400), dtype="category")]
    for y in [*labels, np.datetime64("2024-01-01") + CODES.astype("timedelta64[D]")]:
        np.testing.assert_array_equal(p_values(y), expected)
    for rows in layouts(X).values():
        np.testing.assert_array_equal(p_values(rows=rows), expected)
    np.testing.assert_array_equal(p_values(CODES > 0), p_values(np.sign(CODES)))


WEIGHTS = {"ant": 1, "bee": 1, "cat": 50, "dog": 1, "emu": 1}
WEIGHTED = {
    "linear": lambda weights: make_pipeline(
        StandardScaler(), LogisticRegression(class_weight=weights)
    ),
    "histogram": lambda weights: HistGradientBoostingClassifier(max_iter=5, class_weight=weights),
    "LightGBM": lambda weights: LGBMClassifier(
        n_estimators=5, n_jobs=1, verbose=-1, class_weight=weights
    ),
    "CatBoost": lambda weights: CatBoostClassifier(
        5, depth=2, thread_count=1, verbose=0, class_weights=weights
    ),
}


@pytest.mark.parametrize("name", WEIGHTED)
def test_class_weights_go_by_the_users_labels_though_folds_lack_classes(name):
    def share_of_cats(weights):
        model = ConformalClassifier(WEIGHTED[name](weights), method="cross", cv=2).fit(X, RARE)
        return model.predict_proba(X)[:, 2].mean()

    weights = dict(WEIGHTS)
    assert share_of_cats(weights) > share_of_cats(None) + 0.1
    assert weights == WEIGHTS


def test_odd_keys_of_class_weights():
    digits = LogisticRegression(class_weight={"1": 1, "3": 50, "5": 1})
    expected = p_values(model=LogisticRegression(class_weight={"cat": 50}))
    np.testing.assert_array_equal(p_values((2 * CODES + 1).astype(str), model=digits), expected)
    # A vote numbers the classes for its members.
    vote = VotingClassifier([("only", LogisticRegression(class_weight={1: 50}))], voting="soft")
    np.testing.assert_array_equal(p_values(model=vote), expected)
    with pytest.raises(ValueError, match="class_weight has the key 'cta'"):
        p_values(model=LogisticRegression(class_weight={"cta": 50}))


def test_xgboost_takes_text_labels_with_gaps_and_stops_early():
    booster = XGBClassifier(n_estimators=9, n_jobs=1, early_stopping_rounds=2)
    model = ConformalClassifier(booster, method="cross", cv=2)
    model.fit(X[:300], RARE[:300], fit_params={"eval_set": [(X[300:], Y[300:])], "verbose": False})
    assert np.mean(model.predict(X[300:]) == Y[300:]) > 0.65
    with pytest.raises(ValueError, match="early-stopping set in fit_params holds the label 'fox'"):
        model.fit(X, Y, fit_params={"eval_set": [(X[:1] + 1, ["fox"])]})
    with pytest.warns(LeaveoutWarning, match="holds rows that are also in X"):
        model.fit(X, Y, fit_params={"eval_set": [(X[:99], Y[:99])], "verbose": False})


@pytest.mark.parametrize(
    "model",
    [GaussianNB(), LGBMClassifier(n_estimators=5, n_jobs=1, verbose=-1)],
    ids=["one-hot", "native"],
)
def test_frames_with_categories(model):
    frame = pd.DataFrame({"a": X[:, 0], "b": pd.Categorical(np.where(X[:, 1] > 0, "up", "down"))})
    expected = p_values(rows=frame, model=model)
    np.testing.assert_array_equal(p_values(rows=pl.from_pandas(frame), model=model), expected)
    assert not np.array_equal(p_values(rows=frame[["a"]], model=model), expected)
    with pytest.raises(ValueError, match="same order"):
        ConformalClassifier(model).fit(frame, Y).predict_set(frame[["b", "a"]])


def test_documents_and_row_weights():
    documents = [f"{label} number{k}" for k, label in enumerate(Y)]
    model = ConformalClassifier(
        MultinomialNB(), preprocessor=CountVectorizer(), conformity_score="raps"
    )
    model.fit(documents, Y, fit_params={"sample_weight": 1 + (Y == "cat")})
    assert model.labels_in(model.predict_set(["an emu"], 0.5)) == [["emu"]]
    learning = Y[~model._method_.fit.partition.scored]
    assert model.estimator_.class_count_[1] == 2 * np.sum(learning == "cat")


@pytest.mark.parametrize("y", [Y, CODES > 0], ids=["three", "two"])
@pytest.mark.parametrize("scale", [1, 1e4])
def test_margins_rank_the_labels(y, scale):
    ridge = RidgeClassifier().fit(X[:100], y[:100])
    ridge.coef_, ridge.intercept_ = scale * ridge.coef_, scale * ridge.intercept_
    model = ConformalClassifier(FrozenEstimator(ridge)).fit(X[100:250], y[100:250])
    np.testing.assert_array_equal(model.predict(X), ridge.predict(X))
    np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    report = lo.coverage_report(y[250:], model.predict_set(X[250:]))
    assert report.table["coverage"][0] > 0.83 and report.table["mean_size"][0] < 1.6


def test_a_model_that_has_seen_the_rows_is_doubted():
    tree = FrozenEstimator(DecisionTreeClassifier().fit(X[:200], Y[:200]))
    ConformalClassifier(tree).fit(X[200:], Y[200:])
    with pytest.warns(LeaveoutWarning, match="look like its training rows"):
        model = ConformalClassifier(tree).fit(X[:60], Y[:60])
    assert "the fitted model never saw the rows passed to fit" in model.guarantee_.assumptions
    with pytest.warns(LeaveoutWarning, match="is fitted already, but a copy"):
        ConformalClassifier(tree.estimator).fit(X, Y)


def test_a_single_class_and_no_test_rows():
    with pytest.warns(LeaveoutWarning, match="only the class 'ant', so a constant stands in"):
        model = ConformalClassifier(LogisticRegression()).fit(X[:40], ["ant"] * 40)
    assert model.labels_in(model.predict_set(X[:1])) == [["ant"]]
    assert model.predict_set(X[:0], [0.5, 0.9]).shape == (0, 1, 2)
    assert model.p_values(X[:0]).shape == model.predict_proba(X[:0]).shape == (0, 1)


ROWS = np.tile([0.5, 0.5], (400, 1))


@pytest.mark.parametrize(
    ("model", "options", "rows", "y", "message"),
    [
        (GaussianNB(), {}, X, X[:, 0], "y is continuous, .* use ConformalRegressor"),
        (GaussianNB(), {}, X, [*Y[:-1], None], "y contains NaN at row 399"),
        (GaussianNB(), {}, X, Y[1:], "y has 399 rows but X has 400"),
        (GaussianNB(), {"conformity_score": "x"}, X, Y, "one of 'auto', 'lac', 'aps'"),
        (GaussianNB(), {"raps_penalty": -1}, X, Y, "raps_penalty=-1"),
        (GaussianNB(), {"method": "exact"}, X, Y, "use 'split' or 'cross'"),
        (Ridge(), {}, X, Y, "is a regressor, Ridge"),
        (SVC(decision_function_shape="ovo"), {}, X, Y, "for each pair of classes"),
        (VotingClassifier([("a", GaussianNB())]), {}, X, Y, "neither predict_proba nor"),
        (Given([0, 1]), {"method": "cross"}, ROWS, CODES > 0, "use 'split'"),
        (Given([0, 1]), {}, ROWS, Y, "code them alike"),
        (Given([0, 0]), {}, ROWS, CODES, "repeat a label"),
        (Given(), {}, ROWS, CODES, "no classes_, .* but y holds 2"),
        (Given([0, 1, 2]), {}, ROWS, CODES, r"has shape \(400, 2\)"),
        (Given(), {}, 9 * ROWS, CODES > 0, "hold 4.5 at row 0"),
        (Given(), {}, np.r_[ROWS[1:], [[0, np.nan]]], CODES > 0, "(?i)hold nan at row 399"),
    ],
)
def test_bad_input_is_named(model, options, rows, y, message):
    with pytest.raises(ValueError, match=message):
        ConformalClassifier(model, **options).fit(rows, y)


def test_a_frozen_model_is_handed_back_at_load(tmp_path):
    bayes, path = GaussianNB().fit(X[:100], Y[:100]), tmp_path / "sets.leaveout"
    model = ConformalClassifier(FrozenEstimator(bayes), conformity_score="raps")
    lo.save(model.fit(X[100:], Y[100:]), path)
    for opened in (lo.load(path, estimator=bayes), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(opened.p_values(X), model.p_values(X))
    with pytest.raises(ValueError, match="predicts otherwise"):
        lo.load(path, estimator=GaussianNB().fit(X, Y))


def test_threads_and_forks():
    model = ConformalClassifier(GaussianNB(), method="cross", conformity_score="aps").fit(X, Y)
    assert_same_in_threads_and_after_fork(lambda: model.predict_set(X))


def test_sklearn_checks():
    assert_passes_sklearn_checks(ConformalClassifier(GaussianNB(), conformity_score="aps"))
