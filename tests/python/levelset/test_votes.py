"""Listed candidates under 0-1 loss."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import sem

from leaveout import mlsa
from reference import levelset as reference

GRIDS = st.sampled_from(["auto", "theory", [0], [1, 2], [2.5, 0, 7, 7], [0.5, 1, 3, 1e300]])


@st.composite
def elections(draw):
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    rows, candidates = draw(st.integers(1, 40)), draw(st.integers(1, 30))
    labels = np.arange(draw(st.sampled_from([1, 2, 2, 3, 5, 40]))) + draw(st.sampled_from([0, -3]))
    y = random.choice(labels, rows)
    right = random.random((rows, candidates)) < draw(st.floats(0, 1)) * random.random(candidates)
    return np.where(right, y[:, None], random.choice(labels, right.shape)), y


@settings(max_examples=60)
@given(elections(), GRIDS, st.sampled_from(["i1", "i2", "i4", "i8", "f4"]))
def test_everything_reported_matches_the_definition(election, grid, dtype):
    votes, y = election
    result = mlsa(votes.astype(dtype), y, loss="zero_one", tolerances=grid)
    outcomes = reference.loo_outcomes(votes, y, "zero_one", grid)
    expected = [reference.plurality(row) for row in outcomes]
    assert_array_equal(result.loo_predictions, expected)
    assert result.loo_predictions.dtype == dtype
    assert_allclose(result.loo_error, np.mean(expected != y))
    assert_allclose(result.tolerance_errors, np.mean(outcomes != y[:, None], axis=0))
    losses = 1.0 * (votes != y[:, None])
    assert_allclose(result.candidate_errors, losses.mean(axis=0))
    assert_array_equal(
        result.level_sizes, np.sum(reference.level_sets(losses, result.tolerances), 1)
    )
    sets = np.array(reference.level_sets(losses, result.tolerances))
    assert_allclose(result.level_weights, sets / sets.sum(axis=1, keepdims=True))
    if len(y) > 1:
        assert_allclose(result.loo_standard_error, sem(expected != y))
    bound, growth = reference.oracle(losses, "zero_one", grid)
    assert_allclose(result.oracle_bound, bound)
    assert_allclose(result.growth, growth)
    new = votes[:, ::-1] + 1
    assert_array_equal(result.predict(new), reference.predict(votes, y, new, "zero_one", grid))


@pytest.mark.parametrize("labels", [2, 4, 30])
def test_counts_that_overflow_a_byte_match_the_definition(labels):
    random = np.random.default_rng(0)
    y = random.integers(0, labels, 603)
    votes = np.repeat(np.where(random.random((603, 4)) < 0.9, y[:, None], 0), 300, axis=1)
    votes[:20] = random.integers(0, labels, (20, 1200))
    result = mlsa(votes.astype(np.uint8), y, loss="zero_one", tolerances=[30])
    losses = 1.0 * (votes != y[:, None])
    assert_allclose(result.candidate_errors, losses.mean(axis=0))
    for i in [*range(24), 602]:
        outcome = reference.outcomes(np.delete(losses, i, 0), votes[i], "zero_one", [30])
        assert result.loo_predictions[i] == outcome[0]


@settings(max_examples=100)
@given(
    elections(), GRIDS, st.integers(0, 100), st.integers(-4, 6) | st.integers(-(2**63), 2**63 - 1)
)
def test_a_label_never_moves_its_own_prediction(election, grid, row, label):
    votes, y = election
    row %= len(y)
    before = mlsa(votes.astype(np.int8), y, loss="zero_one", tolerances=grid)
    y[row] = label
    after = mlsa(votes.astype(np.int8), y, loss="zero_one", tolerances=grid)
    assert after.loo_predictions[row] == before.loo_predictions[row]
    assert before.loo_error <= before.oracle_bound
    assert after.loo_error <= after.oracle_bound


def test_a_vote_can_lose_more_than_its_members_do_on_average():
    # Each row is missed by two of three candidates, so the bound needs its factor of 2.
    result = mlsa(1 - np.eye(3, dtype=int), [0, 0, 0], loss="zero_one", tolerances=[9])
    assert result.candidate_errors.max() < result.loo_error == 1 <= result.oracle_bound


def test_coin_flips_get_an_error_of_a_half_though_the_best_looks_good():
    random = np.random.default_rng(0)
    flips = random.integers(0, 2, (200, 100, 1001), dtype=np.int8)
    results = [mlsa(run[:, 1:], run[:, 0], loss="zero_one") for run in flips]
    errors = [result.loo_error for result in results]
    assert abs(np.mean(errors) - 0.5) < 3 * np.std(errors) / np.sqrt(len(errors)) < 0.02
    assert np.mean([result.best_error for result in results]) < 0.36


@pytest.mark.parametrize(
    "labels",
    [
        [1, 2],
        [-1, 1],
        [False, True],
        ["$a^$", "<b>x"],
        [-(2**62), 2**63 - 1],
        [1e300, 2e300],
        np.array(["no", "yes"], dtype=object),
        np.array([5, 2**64 - 1], dtype=np.uint64),
        np.array([5, 65535], dtype=np.uint16),
        np.array([-128, 127], dtype=np.int8),
    ],
    ids=str,
)
def test_labels_in_the_same_order_give_the_same_result(labels):
    labels = np.asarray(labels)
    flips = np.random.default_rng(0).integers(0, 2, (50, 7))
    expected = mlsa(flips[:, 1:], flips[:, 0], loss="zero_one")
    result = mlsa(labels[flips[:, 1:]], labels[flips[:, 0]], loss="zero_one")
    assert_array_equal(result.loo_predictions, labels[expected.loo_predictions])
    assert_array_equal(result.predict(labels[flips[:, 1:]]), labels[expected.predict(flips[:, 1:])])
    assert result.loo_error == expected.loo_error
    assert result.predict(labels[flips[:0, 1:]]).shape == (0,)


@pytest.mark.parametrize(
    ("votes", "y", "message"),
    [
        ([[0, 1], [1, np.nan]], [0, 1], "NaN at row 1, candidate 1"),
        ([["a", None], ["a", "b"]], ["a", "b"], "NaN at row 0, candidate 1"),
        ([[0, 0.73], [1, 1]], [0, 1], "0.73 at row 0, candidate 1.*log_loss"),
        ([[0, 1], [1, 1]], [0, 0.5], "continuous, with 0.5 at row 1"),
        ([[0, 1], [1, 1]], [0, np.nan], "y contains NaN at row 1"),
        ([[0, 1], [1, 1]], ["0", "1"], "y holds text.*predictions holds numbers"),
        ([["0", "1"]], [0], "y holds numbers.*predictions holds text"),
        ([[0, "a"]], [0], "mixes labels"),
        ([[0, 1]], [0, 1], "1 rows but y has 2"),
        (np.zeros((0, 2)), [], "at least 1 row"),
    ],
)
def test_bad_votes_are_named(votes, y, message):
    with pytest.raises(ValueError, match=message):
        mlsa(votes, y, loss="zero_one")
