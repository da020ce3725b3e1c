import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leaveout import move, vote_tail_bound
from reference import voting as reference


def bound(p_best, p_bad, blocks, votes, **options):
    return vote_tail_bound(
        p_best, p_bad, n_samples=7 * blocks + 6, subsample_size=7, n_subsamples=votes, **options
    )


@pytest.mark.parametrize(
    "case",
    [(0.8, 0.2, 200, 200), (0.5, 0.1, 5, 1000), (0.9, 0.01, 3000, 20), (0.99, 1e-6, 400, 400)],
)
def test_matches_the_formula(case):
    assert bound(*case, log=True) == pytest.approx(reference.log_tail_bound(*case), abs=1e-3)


def test_is_never_below_the_exact_probability():
    for p_one, n, size, votes in itertools.product(
        [0.02, 0.3, 0.45], [10, 60, 400], [1, 5, 9], [1, 2, 25, 2000]
    ):
        exact, p_bad = reference.chance_of_a_bad_majority(p_one, n, size, votes)
        sizes = {"n_samples": n, "subsample_size": size, "n_subsamples": votes}
        assert 0 < exact <= vote_tail_bound(1 - p_bad, p_bad, **sizes)


@pytest.mark.filterwarnings("ignore::leaveout.LeaveoutWarning")
def test_move_fails_as_often_as_the_theory_says():
    random, runs = np.random.default_rng(0), 1500
    sizes = {"subsample_size": 3, "n_subsamples": 15}
    failures = sum(
        move(
            lambda ones: sum(ones) > 1, list(random.random(45) < 0.35), random_state=seed, **sizes
        ).winner
        for seed in range(runs)
    )
    exact, p_bad = reference.chance_of_a_bad_majority(0.35, 45, 3, 15)
    assert abs(failures - runs * exact) < 4 * math.sqrt(runs * exact)  # Four standard errors.
    assert failures / runs < vote_tail_bound(1 - p_bad, p_bad, n_samples=45, **sizes) < 1


def test_tends_to_the_divergence_rate_with_many_votes():
    divergence = -0.5 * math.log(4 * 0.2 * 0.8)
    expected = math.log(2) - 5000 * divergence
    assert bound(0.8, 0.2, 5000, 10**10, log=True) == pytest.approx(expected, rel=1e-5)


def test_tiny_bounds_are_accurate_and_never_zero():
    assert 1e-300 < bound(0.99, 1e-6, 400, 400) < 1e-100
    assert bound(0.99, 1e-6, 400, 400) == math.exp(bound(0.99, 1e-6, 400, 400, log=True))
    assert bound(0.8, 0.2, 10**12, 10**6) == np.finfo(float).tiny
    assert (bound(1, 0, 5, 5), bound(1, 0, 5, 5, log=True)) == (0, -math.inf)
    assert bound(0.3, 0.3, 1000, 1000) == bound(0.6, 0.9, 1000, 1000) == 1


@given(
    st.floats(0, 1) | st.sampled_from([5e-324, 1e-300, 1e-17]),
    st.floats(0, 1),
    st.integers(1, 2000),
    st.integers(1, 2**53),
)
def test_extreme_arguments_give_a_probability(p_bad, rest, blocks, votes):
    value = bound((1 - p_bad) * rest, p_bad, blocks, votes)
    # If subsamples are single rows, this is the chance that every row, and so every vote, is bad.
    assert p_bad**blocks <= value <= 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"p_best": 80}, "p_best=80"),
        ({"p_bad": math.nan}, "p_bad=nan"),
        ({"p_bad": 0.3}, "sum to at most 1"),
        ({"subsample_size": 101}, "subsample_size=101 must be from 1 to n_samples=100"),
        ({"n_subsamples": 0}, "n_subsamples=0"),
    ],
)
def test_bad_input(changes, message):
    good = {"p_best": 0.8, "p_bad": 0.1, "n_samples": 100, "subsample_size": 5, "n_subsamples": 9}
    with pytest.raises(ValueError, match=message):
        vote_tail_bound(**good | changes)
