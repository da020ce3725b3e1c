import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.linear_model import LinearRegression

from leaveout import LeaveoutWarning, rove
from reference import voting as reference

undecided = pytest.mark.filterwarnings("ignore::leaveout.LeaveoutWarning")
VALUES = reference.symmetric_pareto(np.random.default_rng(0), 1.5, 500)


def squared(centre, values):
    return (values - centre) ** 2


def on_table(losses, **options):
    """Candidate j is the number j, and its losses are column j."""
    script = iter(range(losses.shape[1]))
    return rove(
        lambda _: next(script),
        lambda j, rows: rows[:, j],
        losses,
        n_candidates=losses.shape[1],
        **options,
    )


@undecided
@given(
    rows=st.integers(4, 300),
    count=st.integers(1, 11),
    n_votes=st.integers(1, 40),
    split=st.booleans(),
    maximize=st.booleans(),
    epsilon=st.sampled_from([None, None, 0.0, 0.5]),
    levels=st.sampled_from([2, 1000]),
    seed=st.integers(0, 2**64 - 1),
)
def test_matches_brute_force(rows, count, n_votes, split, maximize, epsilon, levels, seed):
    # Whole numbers add up exactly, so ties must agree too.
    losses = np.random.default_rng(seed).integers(levels, size=(rows, count))
    shared = {"split": split, "n_votes": n_votes}
    result = on_table(
        -losses if maximize else losses,
        maximize=maximize,
        epsilon="auto" if epsilon is None else epsilon,
        random_state=seed,
        **shared,
    )
    plan = reference.plan(rows, epsilon=epsilon, seed=seed, **shared)
    winner, shares, expected_epsilon = reference.rove(losses, plan, epsilon)
    assert (result.winner, result.epsilon) == (winner, expected_epsilon)
    np.testing.assert_array_equal(result.vote_shares, shares)


def test_each_drawn_row_is_scored_once_across_blocks():
    n, seen = 90_000, []
    losses = np.random.default_rng(0).integers(100, size=(n, 3))
    script = iter(range(3))

    def loss(j, rows):
        seen.extend([rows] if j == 1 else [])
        return losses[rows, j]

    result = rove(lambda _: next(script), loss, np.arange(n), n_candidates=3)
    plan = reference.plan(n)
    assert len(seen) == 2
    np.testing.assert_array_equal(
        np.concatenate(seen), np.unique(np.concatenate(reference.rows_of(plan.votes)))
    )
    np.testing.assert_array_equal(result.vote_shares, reference.rove(losses, plan)[1])


def test_split_never_votes_on_rows_that_were_fitted():
    plan = reference.plan(201, split=True)
    fitted, calibrated, voted = (
        set(np.concatenate(reference.rows_of(subsamples)))
        for subsamples in (plan.candidates, plan.calibration, plan.votes)
    )
    assert fitted == calibrated and not fitted & voted
    assert (len(fitted), len(voted)) == (100, 101) and fitted != set(range(100))
    assert (len(plan.candidates.rows(0)), len(plan.votes.rows(0))) == (50, 20)


@undecided
@pytest.mark.parametrize(
    ("options", "sizes"),
    [
        ({}, [3200] * 4),
        ({"candidate_size": "ladder"}, [6400, 5760, 758, 100]),
        ({"candidate_size": [5, 0.5, np.int64(7), 1.0]}, [5, 3200, 7, 6400]),
        ({"candidate_size": np.array([5, 6, 7, 8])}, [5, 6, 7, 8]),
        ({"candidate_size": 0.25, "split": True}, [800] * 4),
        ({"discrete": True}, [32]),
        ({"discrete": True, "candidate_size": "halves"}, [3200]),
    ],
)
def test_candidate_sizes(options, sizes):
    result = rove(len, squared, np.zeros(6400), n_candidates=4, **options)
    assert result.candidates == list(result.candidate_sizes) == sizes


@pytest.mark.parametrize("enormous", [2.0**50, np.inf, -np.inf])
def test_an_enormous_row_does_not_erase_the_others(enormous):
    losses = np.random.default_rng(0).random((40, 5)) * 1e-3
    losses[::2] = 0
    expected = on_table(losses)
    losses[::2] = enormous
    result = on_table(losses)
    np.testing.assert_array_equal(result.vote_shares, expected.vote_shares)
    assert result.epsilon == expected.epsilon > 0


def test_a_candidate_of_infinite_loss_gets_no_votes():
    losses = np.random.default_rng(0).random((100, 3))
    losses[:, 0] = np.inf
    assert on_table(losses).vote_shares[0] == 0


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_winner_does_not_depend_on_units(unit):
    plain, scaled = rove(np.mean, squared, VALUES), rove(np.mean, squared, VALUES * unit)
    assert scaled.winner_index == plain.winner_index
    assert scaled.epsilon == pytest.approx(plain.epsilon * unit**2, rel=1e-9, abs=0)


def test_discrete_answers_merge_and_abstentions_count():
    script = iter([None, [2], (2,), 0.1, None, 0.2])
    result = rove(
        lambda _: next(script),
        lambda answer, values: np.abs(values - np.sum(answer)),
        VALUES,
        discrete=True,
        key=lambda answer: np.round(answer),
        n_candidates=6,
    )
    assert (result.candidates, result.winner, result.n_abstentions) == ([[2], 0.1], 0.1, 2)
    assert result.plot().get_yticklabels()[0].get_text() == "0.1"


def test_voting_prefers_the_typical_to_the_average():
    costs = np.ones((2000, 2))
    costs[:, 1] = 0
    costs[::100, 1] = 200
    assert on_table(costs).winner == 1 != costs.mean(axis=0).argmin()


@pytest.mark.parametrize("wrap", [np.array, pd.DataFrame, sparse.csr_array, np.ndarray.tolist])
def test_a_loss_cannot_change_what_the_next_candidate_sees(wrap):
    def loss(centre, rows):
        values = (rows.toarray() if sparse.issparse(rows) else np.array(rows))[:, 0]
        if isinstance(rows, np.ndarray):
            assert not rows.flags.writeable
        else:
            rows *= 0
        return squared(centre, values)

    script = iter([5.0, 0.0, 9.0])
    result = rove(lambda _: next(script), loss, wrap(VALUES[:, None] + 9), n_candidates=3)
    assert result.winner == 9


def test_a_loss_may_reuse_its_buffer_and_return_a_column():
    buffer = np.empty((len(VALUES), 1))

    def loss(centre, values):
        buffer[: len(values), 0] = squared(centre, values)
        return buffer[: len(values)]

    expected = rove(np.mean, squared, VALUES).vote_shares
    np.testing.assert_array_equal(rove(np.mean, loss, VALUES).vote_shares, expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epsilon": 1e9}, "every candidate got every vote. Lower epsilon"),
        ({"loss": lambda _, values: values}, "does not tell them apart"),
        ({"epsilon": 0, "loss": lambda c, v: np.sin(1e6 * c * v)}, r"only \d+ of 200"),
        ({"n_candidates": 1}, "only one candidate"),
        ({"candidate_size": 500}, "nothing to vote on"),
        ({"vote_size": 1.0, "split": True}, "one ordinary fit on all 500 rows"),
        ({"data": VALUES[:1], "split": True}, "nothing to vote on"),
    ],
)
def test_an_undecided_vote_warns_and_stays_finite(options, message):
    with pytest.warns(LeaveoutWarning, match=message):
        result = rove(**{"learn": np.mean, "loss": squared, "data": VALUES, **options})
    assert not result.decisive and np.isfinite([result.winner, result.epsilon]).all()


def test_a_close_discrete_vote_warns():
    with pytest.warns(LeaveoutWarning, match="another seed may reverse"):
        on_table(np.tile([[0, 1], [1, 0]], (200, 1)), discrete=True, vote_size=1)


def test_nan_losses_name_the_candidate_and_the_row():
    losses = np.ones((40, 6))
    losses[17, 5] = np.nan
    with pytest.raises(ValueError, match=r"candidate 5.*NaN at row 17"):
        on_table(losses)
    losses[:, 2] = np.nan
    with pytest.raises(ValueError, match="candidate 2, fitted on subsample 2, is NaN"):
        on_table(losses)


def test_one_model_refitted_in_place_is_refused():
    model = LinearRegression()
    with pytest.raises(ValueError, match=r"same LinearRegression object.*clone"):
        rove(lambda rows: model.fit(*rows), squared, reference.regression(), n_candidates=2)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"loss": "squared_error"}, "loss='squared_error'"),
        ({"loss": lambda c, v: np.mean(v)}, r"shape \(\) for \d+ rows.*not their mean"),
        ({"loss": lambda c, v: v[1:]}, "one value for each row"),
        ({"loss": lambda c, v: v.astype(str)}, "must hold numbers"),
        ({"epsilon": -1}, "epsilon=-1"),
        ({"epsilon": "best"}, "epsilon='best'.*'auto'"),
        ({"epsilon": np.nan}, "epsilon=nan"),
        ({"split": "yes"}, "split='yes'"),
        ({"key": str}, "discrete=True"),
        ({"candidate_size": [10, 20]}, "2 sizes but n_candidates=50"),
        ({"candidate_size": "thirds"}, "'halves', 'ladder'"),
        ({"candidate_size": 300, "split": True}, "candidate_size=300.*1 to 250"),
        ({"vote_size": 0}, "vote_size=0"),
        ({"n_candidates": 10**9}, "n_candidates=1000000000 must.*to 10,000"),
        ({"n_votes": 10**9}, "n_votes=1000000000 must.*to 1,000,000"),
        ({"data": np.broadcast_to(0.0, 10**9), "n_votes": 10**6}, "the vote needs.*lower n_votes"),
        ({"data": np.broadcast_to(0.0, 10**10)}, "n_rows=10000000000 is above the limit"),
    ],
)
def test_bad_input(changes, message):
    with pytest.raises((ValueError, TypeError), match=message):
        rove(**{"learn": np.mean, "loss": squared, "data": VALUES, **changes})


def test_result_explains_itself(capsys):
    result = pickle.loads(pickle.dumps(rove(np.mean, squared, VALUES, verbose=True)))
    bars = capsys.readouterr().err
    assert "fitting: 100%" in bars and "voting: 100%" in bars
    assert result.decisive and result.guarantee.kind == "heuristic"
    assert result.epsilon == result.median_gaps.min() and "epsilon" in repr(result)
    heights = [bar.get_height() for bar in result.plot().patches]
    assert heights == [*result.vote_shares, 0.5]
