"""`control_risk`: its thresholds against trying each one, its guarantees, and its inputs."""

import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.stats import binom

import leaveout as lo
from reference import risk as reference
from reference.risk import missed_share
from support import layouts

quiet = pytest.mark.filterwarnings(
    "ignore:no threshold passes", "ignore:the threshold .* flags none"
)
PRECISION = {"metric": "precision", "target": 0.9, "confidence_level": 0.9}
RECALL = {"metric": "recall", "target": 0.9}


def misses(y, flagged):
    return y & ~flagged


def false_alarms(y, flagged):
    return (flagged & ~y).mean(axis=1)


def errors(y, flagged):
    return y != flagged


def draw(seed, *shape, digits=1):
    """Scores that tie, and labels that follow them."""
    random = np.random.default_rng(seed)
    y = random.random(shape) < 0.4
    return (random.normal(size=shape) + 2.5 * y).round(digits), y


@quiet
@pytest.mark.parametrize("level", [None, 0.8])
@pytest.mark.parametrize("labels", [1, 4])
def test_recall_is_the_highest_threshold_that_passes(labels, level):
    for seed in range(12):
        scores, y = draw(seed, 5 + 6 * seed, labels)
        passing = [
            t
            for t in np.unique(scores)
            if reference.passes(missed_share(y, scores >= t)[y.any(1)], 0.2, level, labels == 1)
        ]
        found = lo.control_risk(scores, y, metric="recall", target=0.8, confidence_level=level)
        assert found.threshold == max(passing, default=-np.inf)
        assert found.passed == bool(passing)
        flagged = found.flag(scores)
        assert found.estimate == pytest.approx(1 - missed_share(y, flagged)[y.any(1)].mean())
        assert found.flagged_share == flagged.mean()


@quiet
@pytest.mark.parametrize("grid", [None, [-1, 0.05, 1, 1, 2.5]])
@pytest.mark.parametrize("level", [None, 0.8])
@pytest.mark.parametrize(
    ("loss", "best", "none"), [(missed_share, max, -np.inf), (false_alarms, min, np.inf)]
)
def test_a_monotone_loss_gets_the_boldest_threshold_that_passes(loss, best, none, level, grid):
    for seed in range(6):
        scores, y = draw(seed, 3 + 10 * seed, 3)
        tried = grid or [*np.unique(scores), np.inf]
        passing = [t for t in tried if reference.passes(loss(y, scores >= t), 0.2, level)]
        options = {"target": 0.2, "confidence_level": level, "thresholds": grid}
        monotone = level and {max: "rising", min: "falling"}[best]
        found = lo.control_risk(scores, y, metric=loss, monotone=monotone, **options)
        assert found.threshold == best(passing, default=none)


@quiet
@pytest.mark.parametrize("labels", [1, 3])
def test_fixed_thresholds_for_precision_follow_holm(labels):
    grid, found = np.linspace(0, 3, 7), set()
    for seed in range(15):
        scores, y = draw(seed, 20 + 20 * seed, labels)
        wrong = [missed_share(scores >= t, y)[(scores >= t).any(1)] for t in grid]
        passing = reference.holm([reference.p_value(w, 0.2, labels == 1) for w in wrong], 0.1)
        result = lo.control_risk(scores, y, **PRECISION | {"target": 0.8}, thresholds=grid)
        assert result.threshold == min(grid[passing], default=np.inf)
        found.add(result.threshold)
    assert len(found) > 2


@quiet
@pytest.mark.parametrize(("picks", "grid"), [(22, 0.5), (29, [0.4, 0.5])])
def test_precision_needs_enough_right_picks(picks, grid):
    def passes(right):
        scores = np.arange(40) < right
        return lo.control_risk(scores, scores, **PRECISION, thresholds=grid).passed

    assert [passes(0), passes(picks - 1), passes(picks)] == [False, False, True]


def test_a_mean_loss_on_nine_rows():
    scores, y = np.arange(9.0), np.ones(9, bool)
    found = lo.control_risk(scores, y, metric=misses, target=0.2)
    assert (found.threshold, found.flag(0.9), found.flag(1)) == (1, False, True)
    with pytest.warns(lo.LeaveoutWarning, match="no threshold passes.*everything.*19 rows"):
        result = lo.control_risk(scores, y, metric=misses, target=0.05)
    assert (result.threshold, result.passed) == (-np.inf, False)


def test_nothing_is_claimed_of_precision_if_no_threshold_passes():
    scores, y = draw(0, 200)
    with pytest.warns(lo.LeaveoutWarning, match="flags nothing.*22 flagged rows"):
        result = lo.control_risk(-scores, y, **PRECISION)
    assert result.guarantee.kind == "heuristic"
    assert not result.flag(scores).any()
    assert "none passed" in repr(result)


@quiet
@pytest.mark.parametrize("digits", [0, 9])
@pytest.mark.parametrize("metric", ["recall", missed_share, false_alarms])
def test_the_mean_risk_holds_with_each_row_as_the_new_one(metric, digits):
    loss, target = (missed_share, 0.8) if metric == "recall" else (metric, 0.2)
    for rows in (4, 10, 23, 40):
        scores, y = draw(rows, rows, 3, digits=digits)
        losses = []
        for new in np.flatnonzero(y.any(axis=1) | callable(metric)):
            rest = np.arange(rows) != new
            result = lo.control_risk(scores[rest], y[rest], metric=metric, target=target)
            losses.append(loss(y[[new]], result.flag(scores[[new]]))[0])
        assert np.mean(losses) <= 0.2 + 1e-12
    assert digits == 0 or np.mean(losses) > 0.14


@quiet
def test_the_chance_of_too_low_a_recall_is_within_its_level():
    """The r-th smallest of n scores misses over 10% with probability BinomCDF(r − 1; n, 0.1)."""
    for n in (1, 21, 22, 37, 38, 500, 20_000):
        scores = np.arange(1.0, n + 1)
        rank = max(lo.control_risk(scores, scores > 0, **RECALL, confidence_level=0.9).threshold, 0)
        assert binom.cdf(rank - 1, n, 0.1) <= 0.1 < binom.cdf(rank, n, 0.1)


# The chance of a positive label at each of 60 equally likely scores, from the top down.
CHANCES = {
    "just short everywhere": np.full(60, 0.799),
    "good, then just short": np.r_[np.full(20, 0.95), 0, 0, 0, 0.7, np.full(36, 0.8)],
    "bad at the top": np.r_[np.full(5, 0.2), np.full(35, 1.0), np.full(20, 0.2)],
    "two values": np.r_[np.full(30, 0.95), np.full(30, 0.64)],
}


@quiet
@pytest.mark.parametrize("name", CHANCES)
def test_precision_holds_with_its_confidence_and_finds_thresholds(name):
    chances, random = CHANCES[name], np.random.default_rng(0)
    values = -np.arange(60.0) if name != "two values" else np.repeat([1.0, 0], 30)
    wrong = found = 0
    for _ in range(600):
        kinds = random.integers(60, size=600)
        y = random.random(600) < chances[kinds]
        result = lo.control_risk(values[kinds], y, **PRECISION | {"target": 0.8})
        found += result.passed
        wrong += result.passed and chances[values >= result.threshold].mean() < 0.8
    assert wrong <= binom.isf(1e-3, 600, 0.1)
    assert found > 500 or name == "just short everywhere"


@quiet
@pytest.mark.parametrize(("target", "is_reachable"), [(0.199, False), (0.3, True)])
def test_a_loss_that_is_not_monotone_holds_with_its_confidence(target, is_reachable):
    random, wrong, found = np.random.default_rng(0), 0, 0
    for _ in range(300):
        scores = random.uniform(-1, 1, 600)
        y = (scores > 0) != (random.random(600) < 0.2)
        result = lo.control_risk(scores, y, metric=errors, target=target, confidence_level=0.9)
        found += result.passed
        wrong += result.passed and 0.2 + 0.3 * abs(result.threshold) > target
    assert wrong <= 30
    assert found > 270 or not is_reachable


@quiet
def test_rows_that_happen_to_show_a_direction_prove_none():
    """The risk is 0.051 at every threshold, and few rows are costly on either side."""

    def loss(y, flagged):
        return np.where(flagged, y == -1, y == 1)

    random, passed = np.random.default_rng(0), 0
    for _ in range(600):
        y = random.choice([-1, 0, 1], 45, p=[0.051, 0.898, 0.051])
        options = {"metric": loss, "target": 0.05, "confidence_level": 0.9}
        passed += lo.control_risk(random.random(45), y, **options).passed
    assert passed <= 60


@quiet
def test_a_rising_loss_that_is_not_declared_holds_with_its_confidence():
    random, thresholds = np.random.default_rng(0), []
    for _ in range(400):
        options = {"metric": misses, "target": 0.2, "confidence_level": 0.9}
        found = lo.control_risk(random.random(400), np.ones(400, bool), **options)
        thresholds.append(found.threshold if found.passed else 0)
    # The risk of a threshold is the threshold itself.
    assert np.mean(np.array(thresholds) > 0.2) <= 0.1 and np.median(thresholds) > 0.15


@quiet
def test_the_direction_of_a_loss_is_checked_and_never_guessed():
    scores, y = np.linspace(0, 1, 100)[:, None], np.ones((100, 1), bool)
    flat = {"metric": lambda y, flagged: flagged & ~y, "target": 0.001}
    with pytest.raises(ValueError, match="safe end is unknown"):
        lo.control_risk(scores, y, **flat)
    assert lo.control_risk(scores, y, **flat, monotone="falling").threshold == np.inf
    with pytest.raises(ValueError, match="falling, but some row's rises"):
        lo.control_risk(scores, y, metric=misses, target=0.1, monotone="falling")
    with pytest.raises(ValueError, match="leave it out for recall"):
        lo.control_risk(scores, y, **RECALL, monotone="rising")


def test_of_the_thresholds_that_pass_a_loss_gets_the_most_useful():
    scores, y = draw(0, 3000, digits=3)
    found = lo.control_risk(scores, y, metric=errors, target=0.7, confidence_level=0.9)
    assert found.estimate == pytest.approx(found.curve_estimates.min(), abs=0.005)
    rising = lo.control_risk(scores, y, metric=misses, target=0.1, confidence_level=0.9)
    assert 0.06 < rising.estimate < 0.1


@quiet
def test_a_lone_label_is_not_silently_positive():
    scores, y = np.arange(100), np.ones(100, int)
    with pytest.warns(lo.LeaveoutWarning, match="only 1.*set pos_label"):
        lo.control_risk(scores, y, **PRECISION)
    assert not lo.control_risk(scores, y, **PRECISION, pos_label=2).passed


@quiet
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_a_given_threshold_is_tested_as_numpy_would_apply_it(dtype):
    for low in (0.1, 0.3, 0.7):
        scores = np.repeat([low, 0.9], 50).astype(dtype)
        assert not lo.control_risk(scores, scores > 0.8, **PRECISION, thresholds=low).passed


def test_the_pilot_is_never_tested():
    """Of 24 rows, all right, 21 are left to test, and it takes 22."""
    with pytest.warns(lo.LeaveoutWarning, match="no threshold passes"):
        lo.control_risk(np.ones(24), np.ones(24, bool), **PRECISION)
    assert lo.control_risk(np.ones(25), np.ones(25, bool), **PRECISION).passed


@pytest.mark.parametrize("options", [RECALL, PRECISION])
def test_the_scale_of_the_scores_does_not_matter(options):
    scores, y = draw(0, 800, digits=3)
    expected = lo.control_risk(scores, y, **options).flag(scores)
    assert 0 < expected.mean() < 1
    for other in (1e-9 * scores, 1e9 + scores, np.exp(20 * scores), scores.astype(np.float32)):
        result = lo.control_risk(other, y, **options)
        np.testing.assert_array_equal(result.flag(other), expected)
        np.testing.assert_array_equal(other >= result.threshold, expected)


def test_any_coding_and_container_gives_the_same_threshold():
    scores, y = draw(0, 300)
    expected = lo.control_risk(scores, y, **RECALL).threshold
    text = np.where(y, "fraud", "ok")
    shuffled = np.random.default_rng(0).permutation(300)
    for labels in (y + 1, 2 * y - 1, 1.0 * y, y[:, None], pd.Series(y, shuffled, "boolean")):
        assert lo.control_risk(scores, labels, **RECALL).threshold == expected
    three = np.where(y | (scores > 0), text, "late")
    for labels in (three, pd.Series(text, dtype="category"), pl.Series(text), pa.array(text)):
        assert lo.control_risk(scores, labels, **RECALL, pos_label="fraud").threshold == expected
    for other in (*layouts(scores).values(), pl.Series(scores), pd.DataFrame(scores)):
        assert lo.control_risk(other, y, **RECALL).threshold == expected
    with pytest.warns(lo.LeaveoutWarning, match="'yes' is taken for the positive label"):
        assert lo.control_risk(scores, np.where(y, "yes", "no"), **RECALL).threshold == expected
    by_name = lo.control_risk(scores, text, metric=misses, target=0.1, pos_label="fraud")
    assert by_name.threshold == lo.control_risk(scores, y, metric=misses, target=0.1).threshold


def test_a_loss_may_read_amounts_and_write_to_its_arguments():
    scores, y = draw(0, 300)
    amounts = y * np.linspace(0, 50, 300)

    def lost(amounts, flagged):
        amounts[flagged] = 0
        flagged[:] = False
        return amounts / 50

    result = lo.control_risk(scores, amounts, metric=lost, target=0.05)
    assert result.estimate == pytest.approx((amounts * (scores < result.threshold)).mean() / 50)
    assert 0.03 < result.estimate < 0.05


def test_columns_of_frames_must_keep_their_order():
    scores, y = (pd.DataFrame(part, columns=["a", "b"]) for part in draw(0, 100, 2))
    with pytest.raises(ValueError, match=r"y has the columns \['b', 'a'\]"):
        lo.control_risk(scores, y[["b", "a"]], **RECALL)
    result = lo.control_risk(scores, y, **RECALL)
    assert result.flag(scores[:0]).shape == (0, 2)
    for other, message in [(scores[["b", "a"]], "order"), (scores["a"], "1 columns")]:
        with pytest.raises(ValueError, match=message):
            result.flag(other)
    with pytest.raises(ValueError, match="at row 0"):
        result.flag([[np.nan, 0]])


SCORES, Y = draw(0, 50)
BAD = {
    "precision may both rise.*give a confidence_level": {"metric": "precision"},
    "both rises and falls.*give a confidence_level": {"metric": errors},
    "is 0.5 even with everything flagged": {"metric": lambda y, f: 1 - f / 2, "target": 0.4},
    "the loss is 2 at row 0": {"metric": lambda y, f: 2.0 * ~f},
    "(?i)the loss is nan at row 0": {"metric": lambda y, f: np.where(f, 0, np.nan)},
    "one loss for each row": {"metric": lambda y, f: misses(y, f).mean()},
    "the loss has 3 rows": {"metric": lambda y, f: [0, 0, 0]},
    "depends on the flags of other rows": {"metric": lambda y, f: ~f * (1 - f.mean())},
    "metric='f1' must be": {"metric": "f1"},
    "for 90% pass 0.9": {"target": 90},
    "y is continuous.*ConformalRegressor": {"y": SCORES},
    "name the positive one as pos_label": {"y": np.arange(50) % 3},
    "pos_label='x' is not in y": {"pos_label": "x"},
    "y contains NaN at row 49": {"y": [*Y[:49], None]},
    "(?i)scores contains nan at row 49": {"scores": [*SCORES[:49], np.nan]},
    r"predict_proba\(X\)\[:, 1\]": {"scores": np.c_[-SCORES, SCORES]},
    "y has 49 rows but scores has 50": {"y": Y[1:]},
    "thresholds is empty": {"thresholds": []},
    "limit of rows × labels²": {"scores": np.zeros((1, 150_000)), "y": [1], "metric": errors},
}


@pytest.mark.parametrize("message", BAD)
def test_bad_input_is_named(message):
    with pytest.raises(ValueError, match=message):
        lo.control_risk(**{"scores": SCORES, "y": Y, **RECALL} | BAD[message])


def test_the_exception_of_a_loss_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        lo.control_risk(SCORES, Y, metric=lambda y, flagged: 1 // 0, target=0.1)


def test_the_guarantee_of_a_loss_names_what_the_rows_cannot_prove():
    scores, y = draw(0, 50, 2)
    for loss, words in [(missed_share, "loss falls.*everything"), (false_alarms, "rises.*nothing")]:
        guarantee = lo.control_risk(scores, y, metric=loss, target=0.2).guarantee
        assert guarantee.kind == "finite_sample"
        assert re.search(words, " ".join(guarantee.assumptions))
