"""The drift alarm."""

import copy
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import leaveout as lo
from reference.drift import evidence_range

ERRORS = np.abs(np.random.default_rng(0).normal(size=3000))
REFERENCE, NEW = ERRORS[:500], np.r_[ERRORS[500:700], 2 * ERRORS[700:900]]


def updated(new=NEW, reference=REFERENCE, **options):
    alarm = lo.DriftAlarm(reference, **options)
    alarm.update(new)
    return alarm


def test_evidence_follows_its_definition():
    # With many reference scores, the draw that breaks ties hardly matters.
    reference, new = np.linspace(-1, 9, 50_000), 3 + ERRORS[:60]
    least, most = evidence_range(reference, new)
    found = updated(new, reference).evidence_history
    assert np.all((least <= found) & (found <= most))
    np.testing.assert_allclose(least, most, rtol=1e-3)


@pytest.mark.parametrize("kind", ["untied", "binary", "infinite"])
def test_false_alarms_keep_to_the_level_and_evidence_is_fair(kind):
    scores = np.random.default_rng(1).normal(size=(600, 410))
    scores = {"binary": scores > 1, "infinite": np.where(scores > 0, np.inf, scores)}.get(
        kind, scores
    )
    alarms = [
        updated(x[10:], x[:10], confidence_level=0.7, random_state=i) for i, x in enumerate(scores)
    ]
    assert 0 < np.mean([alarm.alarmed for alarm in alarms]) <= 0.3
    early = np.array([alarm.evidence_history[9] for alarm in alarms])
    assert early.mean() == pytest.approx(1, abs=0.002)


def test_constant_scores_raise_no_alarm_with_the_default_seed():
    assert not updated(np.zeros(100_000), [0]).alarmed


@pytest.mark.parametrize(("factor", "direction"), [(2, "up"), (0.3, "down")])
def test_a_change_is_caught_soon_after_it_and_the_alarm_stays_on(factor, direction):
    alarm = updated(ERRORS[500:1500])
    assert (alarm.alarmed, alarm.alarm_step, alarm.direction) == (False, None, None)
    assert alarm.update(factor * ERRORS[1500:1600])
    assert alarm.update(ERRORS[1600:])
    assert alarm.evidence < alarm.threshold
    assert alarm.alarm_step == np.argmax(alarm.evidence_history >= 100) > 1000
    assert f"went {direction}" in repr(alarm)


def test_scores_that_only_rise_keep_the_tree_shallow_and_the_evidence_finite():
    assert 1e99 < updated(np.arange(200_000)).evidence <= 1e100


def test_steps_batches_and_resuming_agree(tmp_path):
    def through_a_file(alarm):
        lo.save(alarm, tmp_path / "alarm")
        return lo.load(tmp_path / "alarm")

    whole = updated(NEW.round(1), random_state=2**64 - 1)
    for resume in (through_a_file, copy.copy, lambda alarm: pickle.loads(pickle.dumps(alarm))):
        alarm = lo.DriftAlarm(REFERENCE[::-1], random_state=2**64 - 1)
        for block in np.split(NEW.round(1), 4):
            alarm, old = resume(alarm), alarm
            old.update(block)
            for score, container in zip(
                block[:4], (float, np.array, np.float64, float), strict=True
            ):
                alarm.update(container(score))
            alarm.update([])
            alarm.update(pd.Series(block[4:50]))
            alarm.update(pl.Series(block[50:]))
        np.testing.assert_array_equal(alarm.evidence_history, whole.evidence_history)
        assert repr(resume(alarm)) == repr(whole)


@pytest.mark.parametrize("bad", [[9, 9, np.nan], [9, None], None, "x", np.ones((3, 2)), {}])
def test_bad_scores_leave_the_state_as_it_was(bad):
    alarm = updated(NEW[:100])
    with pytest.raises((ValueError, TypeError), match="new_scores"):
        alarm.update(bad)
    alarm.update(NEW[100:])
    np.testing.assert_array_equal(alarm.evidence_history, updated().evidence_history)


@pytest.mark.parametrize(("scores", "message"), [([], "0 rows"), ([1, np.nan], "NaN at row 1")])
def test_a_bad_reference_is_refused(scores, message):
    with pytest.raises(ValueError, match=message):
        lo.DriftAlarm(scores)
