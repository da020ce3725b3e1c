"""The guarantees of votes, level sets and certificates list what their proofs need, and no more."""

import numpy as np
import pytest
from scipy import sparse

import leaveout as lo

RANDOM = np.random.default_rng(0)
ERRORS = (RANDOM.random(2000) < 0.2).astype(int)
VOTES = RANDOM.integers(2, size=(2000, 3))
PREDICTIONS = RANDOM.random((40, 20))
LABELS = RANDOM.integers(2, size=40)


def assumes(result, words):
    return any(words in line for line in result.guarantee.assumptions)


def vote(method):
    return lo.certify_vote(VOTES, ERRORS, dependence=lo.Independent(), class_size=3, method=method)


def star(size):
    """A lazy walk between state 0 and the others."""
    weights = sparse.lil_array((size, size))
    weights[0, 1:] = 0.5 / (size - 1)
    weights[1:, 0] = 0.5
    weights.setdiag(0.5)
    return lo.MarkovChain(weights)


def test_whatever_draws_random_numbers_says_that_it_averages_over_them():
    words = "average over the seed"
    assert assumes(lo.move(lambda rows: rows.mean() < 0.5, ERRORS), words)
    assert assumes(vote("empirical_rademacher"), words)
    assert assumes(lo.error_interval(ERRORS, method="block_bootstrap"), words)
    for fixed in (vote("rademacher"), vote("pac_bayes"), lo.error_interval(ERRORS)):
        assert not assumes(fixed, "seed")


@pytest.mark.parametrize("size", [5, 1025])
def test_a_chain_lists_what_its_solver_takes_on_trust(size):
    chain = star(size)
    for found in (
        lo.certify_error(ERRORS, dependence=chain),
        lo.error_interval(ERRORS, dependence=chain),
        lo.spaced_sample(2000, dependence=chain),
        lo.certify_vote(VOTES, ERRORS, dependence=chain, class_size=3),
    ):
        assert assumes(found, "not derived")
        assert assumes(found, "exactly reversible")
        assert assumes(found, "afresh given its own state")
        assert assumes(found, "seed is always 0") == (size > 1024)


def test_every_bound_says_what_must_be_fixed_beforehand():
    model = lo.GeometricMixing(0.5)
    for found in (
        lo.certify_error(ERRORS, dependence=model),
        lo.error_interval(ERRORS, dependence=model),
        lo.error_interval(ERRORS),
        lo.spaced_sample(2000, dependence=model),
        vote("pac_bayes"),
    ):
        assert assumes(found, "the number of rows were chosen without looking")
        assert assumes(found, "independently of")


def test_too_few_resamples_reach_the_level_in_no_limit():
    assert (
        lo.error_interval(ERRORS, method="block_bootstrap", n_resamples=39).guarantee.kind
        == "asymptotic"
    )
    with pytest.warns(lo.LeaveoutWarning, match="too few"):
        found = lo.error_interval(ERRORS, method="block_bootstrap", n_resamples=38)
    assert found.guarantee.kind == "heuristic"


@pytest.mark.parametrize("tolerances", ["auto", "theory", [0.5, 1, 2]])
@pytest.mark.parametrize(
    "loss", ["squared_error", "absolute_error", "log_loss", lambda y, p: (y - p) ** 4]
)
def test_a_step_that_reads_the_left_out_row_is_listed(loss, tolerances):
    options = {"loss": loss, "tolerances": tolerances}
    if tolerances == "theory" and loss != "log_loss":
        options["label_range"] = (0, 1)
    # Row 0 has the widest spread of all, or none.
    wide, flat = 0.25 + PREDICTIONS / 2, 0.25 + PREDICTIONS / 2
    wide[0], flat[0] = np.linspace(0.01, 0.99, 20), 0.5
    found = lo.mlsa(wide, LABELS, **options)
    listed = assumes(found, "help to set the step")
    assert listed == (tolerances == "theory")
    assert assumes(found, "label_range") == ("label_range" in options)
    assert assumes(found, "treat these rows and the new one alike")
    if listed:
        assert found.tolerances[0] > lo.mlsa(flat, LABELS, **options).tolerances[0]


def test_theory_steps_that_follow_from_the_sizes_assume_nothing():
    votes = lo.mlsa(PREDICTIONS.round(), LABELS, loss="zero_one", tolerances="theory")
    densities = lo.mlsa_density(np.log(PREDICTIONS), tolerances="theory")
    assert not assumes(votes, "step")
    assert not assumes(densities, "step")
    assert not assumes(densities, "labels")
