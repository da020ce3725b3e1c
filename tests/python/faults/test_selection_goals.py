"""Which rows the selector wants, thresholds per row, and what it says when it picks nothing."""

import pickle
import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from scipy.stats import false_discovery_control
from sklearn.ensemble import VotingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.tree import DecisionTreeRegressor

import leaveout
from leaveout import ConformalSelector, LeaveoutWarning, StableHuber, StableRidge

random = np.random.default_rng(0)
X = random.normal(size=(600, 3))
SCORE = X[:, 0] + 0.3 * random.normal(size=600)
ACTIVITY = np.where(SCORE > 0, "active", "inactive")
GRADE = np.array(["low", "mid", "high"])[np.digitize(SCORE, [-0.5, 0.5])]


def p_values(y, estimator=None, **options):
    return ConformalSelector(estimator, **options).fit(X[200:400], y[200:400]).p_values(X[400:])


@pytest.mark.parametrize("estimator", [None, LogisticRegression(), Ridge()], ids=repr)
@pytest.mark.parametrize(
    ("y", "label"),
    [
        (ACTIVITY, "active"),
        (GRADE, "high"),
        (pd.Series(GRADE, dtype="category"), "low"),
        (np.digitize(SCORE, [-0.5, 0.5]), 0),
        (SCORE > 0, False),
        ((SCORE > 0).astype(object), True),
    ],
)
def test_pos_label_equals_passing_its_indicator(estimator, y, label):
    expected = p_values(np.asarray(y) == label, estimator)
    np.testing.assert_array_equal(p_values(y, estimator, pos_label=label), expected)


def test_text_labels_without_pos_label_work_as_before_and_warn():
    with pytest.warns(LeaveoutWarning, match="'inactive'.*pos_label"):
        guessed = p_values(ACTIVITY)
    np.testing.assert_array_equal(guessed, p_values(ACTIVITY == "inactive"))


@pytest.mark.skipif(not hasattr(np.dtypes, "StringDType"), reason="needs NumPy 2")
def test_numpys_text_of_any_length():
    labels = ACTIVITY.astype("T")
    np.testing.assert_array_equal(p_values(labels, pos_label="active"), p_values(SCORE > 0))


def test_the_guarantee_and_the_plot_name_what_is_wanted(tmp_path):
    selector = ConformalSelector(pos_label="$a^$").fit(X, np.where(SCORE > 0, "$a^$", "b"))
    leaveout.save(selector, tmp_path / "selector")
    assert leaveout.load(tmp_path / "selector").guarantee_.statement.endswith("y = '$a^$'")
    ax = selector.plot(X[:50])
    ax.figure.canvas.draw()
    assert ax.get_title().endswith(r"y = '\$a^\$'")
    assert ConformalSelector(threshold=0.5).fit(X, SCORE).guarantee_.statement.endswith("y > 0.5")


@pytest.mark.parametrize(("y", "label"), [(ACTIVITY, "active"), (GRADE, "high"), (GRADE, "low")])
def test_pos_label_picks_a_fitted_classifiers_column(y, label):
    fitted = LogisticRegression().fit(X[:200], y[:200])
    scores = fitted.predict_proba(X)[:, list(fitted.classes_).index(label)]
    nulls = scores[200:400][y[200:400] != label]
    expected = [(1 + np.sum(nulls >= score)) / 201 for score in scores[400:]]
    assert p_values(y, FrozenEstimator(fitted), pos_label=label).tolist() == expected


def test_a_fitted_model_that_ranks_backwards_is_pointed_out():
    classifier = LogisticRegression().fit(X[:200], ACTIVITY[:200])
    for model in (classifier, Ridge().fit(X[:200], -SCORE[:200])):
        with pytest.warns(LeaveoutWarning, match=r"below unwanted ones \(AUC 0.0.*pos_label"):
            p_values(SCORE > 0, FrozenEstimator(model))
    p_values(random.random(600) < 0.5, FrozenEstimator(classifier))


def test_a_fitted_model_that_saw_these_rows_is_pointed_out():
    tree = FrozenEstimator(DecisionTreeRegressor().fit(X, SCORE))
    for model in (tree, VotingRegressor([("tree", tree), ("ridge", Ridge())])):
        with pytest.warns(LeaveoutWarning, match="look like its training rows"):
            guarantee = ConformalSelector(model).fit(X, SCORE).guarantee_
        assert sum("never saw the rows" in line for line in guarantee.assumptions) == 1


def priced(seed, n=1500):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(n, 3))
    signal = rows.sum(axis=1)
    return rows, signal + 0.3 * rng.normal(size=n), signal + rng.normal(size=n)


def test_a_threshold_per_row_picks_at_least_200_and_holds_the_rate():
    counts, wrong = [], []
    selector = ConformalSelector(check_order=False)
    for seed in range(60):
        rows, y, cost = priced(seed)
        selector.fit(rows[:1000], y[:1000], threshold=cost[:1000])
        picked = selector.select(rows[1000:], 0.1, threshold=cost[1000:])
        counts.append(picked.sum())
        wrong.append(np.mean(y[1000:][picked] <= cost[1000:][picked]))
    assert min(counts) >= 200
    assert np.mean(wrong) <= 0.1 + 3 * np.std(wrong) / np.sqrt(60) < 0.11
    assert any(
        "threshold is drawn with the row" in line for line in selector.guarantee_.assumptions
    )


@pytest.mark.parametrize(
    ("estimator", "options"),
    [
        (None, {}),
        (None, {"method": "split", "fit_on": "y"}),
        (StableRidge(), {"method": "loo"}),
        (StableHuber(), {"method": "loo"}),
        (Ridge(), {}),
        (Ridge(), {"fit_on": "indicator"}),
        (LogisticRegression(), {}),
        (FrozenEstimator(Ridge().fit(*priced(9)[:2])), {}),
    ],
    ids=str,
)
def test_every_kind_of_model_gets_to_use_the_threshold(estimator, options):
    rows, y, cost = priced(0, 900)
    selector = ConformalSelector(estimator, **options).fit(
        rows[:400], y[:400], threshold=cost[:400]
    )
    picked = pickle.loads(pickle.dumps(selector)).select(rows[400:], threshold=cost[400:])
    assert picked.sum() > 150
    assert np.mean(y[400:][picked] <= cost[400:][picked]) < 0.2


@pytest.mark.parametrize(
    "contain",
    [
        np.ndarray.tolist,
        sparse.csr_array,
        pd.DataFrame,
        lambda rows: pd.DataFrame(rows, np.arange(len(rows))[::-1], ["a", "b", "threshold"]),
        pl.DataFrame,
        lambda rows: pa.table(dict(zip("abc", rows.T, strict=True))),
    ],
)
def test_the_threshold_joins_any_container_by_position(contain):
    rows, y, cost = priced(0, 300)

    def found(contain):
        selector = ConformalSelector(LogisticRegression())
        selector.fit(contain(rows[:200]), y[:200], threshold=pd.Series(cost[:200]))
        return selector.p_values(contain(rows[200:]), threshold=cost[200:])

    np.testing.assert_array_equal(found(contain), found(np.asarray))


def test_equal_rows_tie_when_a_threshold_hides_the_size_of_a_rounded_prediction():
    class RoundsByBatch:
        def predict(self, X):
            return np.full(len(X), 1e6 + 0.5 * (len(X) == 1), np.float32)

    rows, cost = np.zeros((39, 1)), np.full(39, 1e6)
    selector = ConformalSelector(RoundsByBatch()).fit(rows, cost - 1, threshold=cost)
    assert selector.p_values(rows[:1], threshold=cost[:1]) == [1]


def test_one_threshold_for_all_may_be_passed_to_fit():
    selector = ConformalSelector().fit(X[200:400], SCORE[200:400], threshold=0.5)
    expected = p_values(SCORE, threshold=0.5)
    np.testing.assert_array_equal(selector.p_values(X[400:]), expected)
    np.testing.assert_array_equal(selector.p_values(X[400:], threshold=0.5), expected)


@pytest.mark.parametrize(
    ("options", "y", "at_fit", "at_select", "message"),
    [
        (
            {"pos_label": "actve"},
            ACTIVITY,
            None,
            None,
            "'actve' is not among.*'active', 'inactive'",
        ),
        ({"pos_label": [1, 2]}, SCORE > 0, None, None, "not among"),
        ({}, GRADE, None, None, "3 classes.*pos_label="),
        ({"pos_label": "high", "threshold": 1}, GRADE, None, None, "with a threshold"),
        ({"threshold": SCORE}, SCORE, None, None, "pass those to fit"),
        ({"threshold": 1}, SCORE, X[:, 1], X[:, 1], "give one"),
        ({}, SCORE, X[:, 1], None, "fit had one per row"),
        ({}, SCORE, X[:, 1], 0.5, "fit had one per row"),
        ({}, SCORE, None, X[:, 1], "differs from what the selector was fitted for"),
        ({}, SCORE, None, 0.5, "differs from what the selector was fitted for"),
        ({}, SCORE, X[:9, 1], None, "threshold has 9 rows"),
        ({}, SCORE, X[:, 1], np.full(600, np.nan), "threshold contains NaN at row 0"),
    ],
)
def test_conflicting_goals_are_refused(options, y, at_fit, at_select, message):
    with pytest.raises(ValueError, match=message):
        ConformalSelector(**options).fit(X, y, threshold=at_fit).select(X, threshold=at_select)


@pytest.mark.filterwarnings("ignore:nothing")
@pytest.mark.parametrize("correction", ["bh", "by"])
def test_a_q_value_is_the_smallest_level_that_picks_its_row(correction):
    selector = ConformalSelector(correction=correction).fit(X[:300], SCORE[:300])
    q = selector.q_values(X[500:])
    np.testing.assert_allclose(
        q, false_discovery_control(selector.p_values(X[500:]), method=correction)
    )
    for level in np.unique(q[q < 1]):
        np.testing.assert_array_equal(selector.select(X[500:], level), q <= level * (1 + 1e-15))
        assert not selector.select(X[500:], level * (1 - 1e-12))[q == level].any()
    assert selector.q_values(X[:0]).shape == (0,)


def test_an_empty_selection_gives_the_smallest_level_that_picks():
    selector = ConformalSelector(threshold=1.8).fit(X[:150], SCORE[:150])
    with pytest.warns(LeaveoutWarning, match="voids the guarantee") as caught:
        assert not selector.select(X[500:], 0.02).any()
    level = float(re.search(r"picks a row is fdr=([\d.]+)", str(caught[0].message))[1])
    assert selector.select(X[500:], level).any()
    assert level < 1.01 * selector.q_values(X[500:]).min()
    with pytest.warns(LeaveoutWarning, match="No level would pick"):
        ConformalSelector().fit(np.zeros((40, 1)), np.zeros(40)).select(np.zeros((5, 1)))


def test_numbers_saved_as_text_are_named_as_such():
    X = np.random.default_rng(0).normal(size=(60, 2))
    with pytest.raises(ValueError, match=r"y holds numbers saved as text.*convert it"):
        ConformalSelector(threshold=1).fit(X, X[:, 0].round(2).astype(str))
