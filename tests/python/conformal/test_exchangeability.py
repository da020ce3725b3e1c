"""The test of exchangeability, and its cheap form for `fit`."""

import itertools

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.signal import lfilter

import leaveout as lo
from leaveout.conformal._exchangeability import looks_ordered
from reference.drift import order_statistics

NOISE = np.random.default_rng(0).normal(size=100_000)
KINDS = {
    "untied": NOISE,
    "ratings": NOISE.round(),
    "rare errors": 1.0 * (NOISE > 1.5),
    "infinite": np.where(abs(NOISE) > 1, NOISE * np.inf, NOISE),
    "constant": 0 * NOISE,
}


def ordered(n):
    """Series that each break exchangeability in one way, and the words for it."""
    noise, ramp = NOISE[:n], np.linspace(0, 1, n)
    return {
        "drift in level": noise + ramp,
        "drift in spread": noise * (1 + 2 * ramp),
        "related in level": lfilter([1], [1, 0.4], noise),
        "related in spread": noise * np.where(np.arange(n) % 2, 1, 4),
    }


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n", [2, 3, 17, 200])
def test_statistics_follow_their_definition(kind, n):
    scores = KINDS[kind][:n]
    assert lo.check_exchangeability(scores).statistics == pytest.approx(order_statistics(scores))


def test_p_values_are_valid_over_all_orders_of_tied_scores():
    orders = itertools.permutations([-np.inf, 0, 0, 1, 2, np.inf])
    p = np.array(
        [lo.check_exchangeability(x, random_state=i).p_value for i, x in enumerate(orders)]
    )
    for level in (0.05, 0.2, 0.5):
        assert np.mean(p <= level) <= level + 2 * np.sqrt(level * (1 - level) / 720)
    assert np.mean(p <= 0.5) > 0.3


def test_p_values_are_uniform_on_untied_scores():
    p = np.array([lo.check_exchangeability(x).p_value for x in NOISE.reshape(2000, 50)])
    for level in (0.01, 0.1, 0.5):
        assert abs(np.mean(p <= level) - level) < 3 * np.sqrt(level * (1 - level) / 2000)


@pytest.mark.parametrize("words", ordered(2))
def test_each_pattern_is_found_and_named(words):
    check = lo.check_exchangeability(ordered(600)[words])
    assert (check.p_value, check.n_permutations) == (0.001, 999)
    assert words in repr(check)
    assert looks_ordered(ordered(600)[words], 0)
    assert looks_ordered(ordered(100_000)[words], 0)


def test_passing_says_that_it_proves_nothing():
    check = lo.check_exchangeability(KINDS["constant"][:50])
    assert check.p_value == 1
    assert "proves nothing" in repr(check)


def test_the_cheap_form_reads_both_ends_of_a_long_file():
    for rows in (slice(8000), slice(-8000, None)):
        scores = NOISE.copy()
        scores[rows] += 2
        assert looks_ordered(scores, 0)


@pytest.mark.parametrize("kind", KINDS)
def test_the_cheap_form_is_quiet_on_shuffled_scores(kind):
    scores = KINDS[kind]
    assert not any(looks_ordered(scores[:n], 0) for n in (0, 1, 2, 2048, 2049, 100_000))
    rows = np.random.default_rng(1).permuted(np.tile(scores[:100], (10_000, 1)), axis=1)
    assert sum(looks_ordered(row, 0) for row in rows) <= 18  # At most 10 are expected.


def test_threads_change_nothing():
    one, two = (lo.check_exchangeability(NOISE[:30_000], n_jobs=n_jobs) for n_jobs in (1, 2))
    assert (one.p_value, one.n_permutations) == (two.p_value, two.n_permutations)


@pytest.mark.parametrize(
    "container", [list, pd.Series, pl.Series, pa.array, lambda x: x[:, None], lambda x: x + 1e9]
)
def test_containers_and_offsets_change_nothing(container):
    scores = KINDS["ratings"][:99]
    found = lo.check_exchangeability(container(scores))
    assert found.statistics == lo.check_exchangeability(scores).statistics


@pytest.mark.parametrize(
    ("scores", "message"),
    [([1, np.nan], "NaN at row 1"), ([1], "at least 2"), (np.zeros(10**7 + 1), "limit")],
)
def test_bad_scores_are_refused(scores, message):
    with pytest.raises(ValueError, match=message):
        lo.check_exchangeability(scores)
