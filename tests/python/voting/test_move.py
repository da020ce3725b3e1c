import collections
import gc
import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from leaveout import LeaveoutWarning, move
from leaveout._core import voting as core
from reference import voting as reference
from support import assert_interruptible, assert_same_in_threads_and_after_fork, layouts

undecided = pytest.mark.filterwarnings("ignore::leaveout.LeaveoutWarning")
COSTS = np.random.default_rng(0).normal(size=(300, 3)) + np.array([0.5, 0, 1])


def cheapest(costs):
    return int(np.mean(costs, axis=0).argmin())


def scripted(answers, **options):
    script = iter(answers)
    return move(lambda _: next(script), np.arange(50), n_subsamples=len(answers), **options)


@undecided
@given(st.lists(st.none() | st.integers(-2, 2), min_size=1, max_size=30).filter(any))
def test_counts_like_a_counter(answers):
    result = scripted(answers)
    winner, shares = reference.move(answers)
    assert (result.winner, list(result.vote_shares)) == (winner, shares)
    assert result.n_abstentions == answers.count(None)


@undecided
def test_one_wild_answer_is_outvoted():
    assert scripted([1, 1, 1, 1e9]).winner == 1


@pytest.mark.parametrize(("n", "size"), [(2, 1), (9, 1), (100, 20), (4096, 30), (20_000, 100)])
def test_default_size(n, size):
    result = move(len, np.zeros(n))
    assert result.winner == result.subsample_size == size
    assert result.guarantee.kind == "finite_sample"


def test_a_share_is_a_size():
    assert move(len, COSTS, subsample_size=0.07).winner == 21


@pytest.mark.parametrize(
    "make",
    [
        lambda v: np.array([v, 2.0]),
        lambda v: np.array([[v], [2]], dtype=object),
        lambda v: [v, [np.array([1])]],
        lambda v: {"a": np.array([v])},
        lambda v: {v, 7},
        lambda v: pd.Series([v, 2]),
        lambda v: pd.Series([1], index=[v]),
        lambda v: pl.DataFrame({"a": [v]}),
        lambda v: sparse.csr_array(np.array([[v, 2]])),
        lambda v: np.float32(v),
    ],
)
def test_answers_are_compared_by_value(make):
    result = scripted([make(1.0), *[make(0.0), make(-0.0)] * 6])
    assert result.winner_index == 1
    assert list(result.vote_shares) == [1 / 13, 12 / 13]


def test_a_key_compares_the_rest():
    answers = [bytearray(b"a")] + [bytearray(b"b") for _ in range(12)]
    with pytest.raises(TypeError, match=r"bytearray cannot be compared.*key"):
        scripted(answers)
    assert scripted(answers, key=bytes).winner == bytearray(b"b")


def test_a_reused_buffer_or_model_cannot_forge_votes():
    buffer, model = np.zeros(1), collections.UserList([0])

    def overwrite(target, costs):
        target[0] = cheapest(costs)
        return target

    shares = move(lambda costs: overwrite(buffer, costs), COSTS).vote_shares
    np.testing.assert_array_equal(shares, move(cheapest, COSTS).vote_shares)
    with pytest.raises(ValueError, match="same UserList object"):
        move(lambda costs: overwrite(model, costs), COSTS, key=tuple)


@pytest.mark.parametrize(
    "wrap",
    [lambda a: (a, 1), lambda a: [a], lambda a: {"x": a}, lambda a: pd.Series(a, copy=False)],
)
def test_an_answer_that_a_later_call_overwrites_cannot_win(wrap):
    buffer, calls = np.zeros(1), iter([1] * 19 + [0])

    def learn(_):
        buffer[0] = next(calls)
        return wrap(buffer)

    with pytest.raises(ValueError, match="subsample 0 changed after learn returned it"):
        move(learn, COSTS, n_subsamples=20)


Pair = collections.namedtuple("Pair", "costs rows")


@pytest.mark.parametrize(
    "wrap",
    [
        lambda a: pd.DataFrame(a, index=np.random.default_rng(0).permutation(len(a))),
        pl.DataFrame,
        sparse.csr_matrix,
        sparse.csc_array,
        sparse.coo_array,
        *[lambda a, name=name: layouts(a)[name] for name in layouts(COSTS)],
    ],
)
def test_subsamples_keep_their_container_and_pair_by_position(wrap):
    data = Pair(wrap(COSTS), np.arange(len(COSTS)))

    def learn(subsample):
        assert type(subsample.costs) is type(data.costs)
        costs = subsample.costs.toarray() if sparse.issparse(data.costs) else subsample.costs
        np.testing.assert_array_equal(np.asarray(costs), COSTS[subsample.rows])
        return cheapest(np.asarray(costs))

    expected = move(cheapest, COSTS, n_subsamples=20)
    np.testing.assert_array_equal(
        move(learn, data, n_subsamples=20).vote_shares, expected.vote_shares
    )


def test_a_learner_cannot_modify_the_data():
    data = COSTS.copy()
    move(lambda costs: costs.fill(0) or 1, data)
    np.testing.assert_array_equal(data, COSTS)


@pytest.mark.parametrize(
    ("answers", "message"),
    [([0.1, 0.2, 0.3], "no answer came up twice.*rove"), ([0, 1] * 20 + [0], "21 of 41.*20")],
)
def test_an_undecided_vote_warns(answers, message):
    with pytest.warns(LeaveoutWarning, match=message) as caught:
        assert not scripted(answers).decisive
    assert caught[0].filename == __file__


@pytest.mark.parametrize(("data", "size"), [([5], None), ([1, 2, 3], 3)])
def test_whole_pool_means_one_fit(data, size):
    seen = []
    with pytest.warns(LeaveoutWarning, match="nothing to vote on"):
        result = move(lambda rows: seen.append(rows) or 0, data, subsample_size=size)
    assert seen == [data]
    assert result.guarantee.kind == "heuristic"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"learn": 3}, "learn=3"),
        ({"key": "a"}, "key='a'"),
        ({"learn": lambda _: None}, "abstained on all 200"),
        ({"learn": lambda _: np.array([1, np.nan])}, "(?s)NaN.*subsample 0"),
        ({"data": COSTS[:0]}, "data has 0 rows"),
        ({"data": ()}, "empty tuple"),
        ({"data": (COSTS, COSTS[1:])}, r"data\[1\] has 299 rows"),
        ({"data": {"a": COSTS}}, "dict without rows"),
        ({"data": {1, 2}}, "set without ordered rows"),
        ({"subsample_size": 301}, "subsample_size=301.*1 to 300"),
        ({"subsample_size": 30.0}, "subsample_size=30.0"),
        ({"subsample_size": True}, "subsample_size=True"),
        ({"n_subsamples": 0}, "n_subsamples=0"),
        ({"n_subsamples": 10**12}, "n_subsamples=.*from 1 to 1,000,000"),
        ({"random_state": -1}, "random_state=-1"),
        ({"n_jobs": 0}, "n_jobs=0"),
    ],
)
def test_bad_input(changes, message):
    with pytest.raises((ValueError, TypeError), match=message):
        move(**{"learn": cheapest, "data": COSTS, **changes})


def test_seeds():
    def shares(seed):
        return list(move(cheapest, COSTS, random_state=seed).vote_shares)

    assert shares(1) == shares(np.int64(1)) != shares(2)
    assert shares(np.random.default_rng(3)) == shares(np.random.default_rng(3))


def test_threads_fork_and_interrupt():
    assert_same_in_threads_and_after_fork(lambda: move(cheapest, COSTS).vote_shares)
    gc.disable()  # Hypothesis's garbage-collection callback would swallow the interrupt.
    try:
        assert_interruptible(lambda: move(cheapest, COSTS, n_subsamples=10**6), after=0.1)
    finally:
        gc.enable()


def test_result_survives_pickle_and_shows_answers_as_typed():
    result = pickle.loads(pickle.dumps(scripted(["<b>x"] + ["$a^$"] * 12)))
    assert "$a^$" in repr(result) and "92.3% (runner-up 7.7%)" in repr(result)
    assert "&lt;b&gt;x" in scripted(["<b>x"] * 9)._repr_html_()
    ax = result.plot()
    ax.figure.canvas.draw()
    assert [label.get_text() for label in ax.get_yticklabels()] == [r"\$a^\$", "<b>x"]
    assert [bar.get_width() for bar in ax.patches] == [12 / 13, 1 / 13]


@given(st.integers(2, 3000), st.floats(0, 1), st.integers(0, 2**64 - 1))
def test_subsamples_have_distinct_rows_and_survive_pickle(n, share, seed):
    size = max(1, int(share * n))
    subsamples = core.plan_move(n, {"n_subsamples": 2, "subsample_size": size, "seed": seed})
    rows = subsamples.rows(0)
    assert len(rows) == size and rows[0] >= 0 and rows[-1] < n and (np.diff(rows) > 0).all()
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(subsamples)).rows(0), rows)


@undecided
def test_picks_the_wrong_option_far_less_often_than_one_fit():
    random = np.random.default_rng(1)
    single = voted = 0
    for seed in range(150):
        costs = reference.symmetric_pareto(random, 1.1, (4096, 2)) + np.array([0, 1])
        single += cheapest(costs)
        voted += move(
            lambda rows: int(rows.sum() < 0), costs[:, 1] - costs[:, 0], random_state=seed
        ).winner
    # The rates are about 0.38 and 0.05; each limit is three standard errors away.
    assert single >= 39 and voted <= 16


@given(
    st.sampled_from([bool, np.int8, ">i4", np.float32, float, complex, "U3", object]),
    st.lists(st.integers(0, 9), max_size=2),
)
def test_rows_of_any_type_and_width_are_copied_exactly(dtype, shape):
    data = np.random.default_rng(0).integers(100, size=(40, *shape)).astype(dtype)

    def learn(subsample):
        return subsample[0].dtype == data.dtype and np.array_equal(subsample[0], data[subsample[1]])

    assert move(learn, (data, np.arange(40)), n_subsamples=23).candidates == [True]


@pytest.mark.parametrize(
    ("dtype", "columns"), [(float, 4), (float, 5), (np.float32, 9), (np.float32, 10), (np.int8, 48)]
)
def test_copies_too_large_for_the_cache_are_exact(dtype, columns):
    data = np.random.default_rng(0).integers(100, size=(110_001, columns)).astype(dtype)

    def learn(subsample):
        return np.array_equal(subsample[0], data[subsample[1]])

    vote = move(learn, (data, np.arange(len(data))), n_subsamples=12, subsample_size=55_000)
    assert vote.candidates == [True]


@pytest.mark.parametrize("count", [1, 2, 7, 25])
@pytest.mark.parametrize(
    "keep",
    [
        lambda part: part,
        lambda part: part[::-1][::-1],
        lambda part: part.data,
        lambda part: pd.DataFrame(part, copy=False),
    ],
)
def test_a_subsample_that_the_learner_keeps_is_never_written_again(keep, count):
    data = (COSTS, np.arange(len(COSTS), dtype=np.int16))
    kept = []

    def learn(subsample):
        costs, rows = subsample
        np.testing.assert_array_equal(costs, COSTS[rows])
        if rows[0] % 3:
            kept.append((keep(costs), rows.copy()))
        rows[:] = 0
        rows.flags.writeable = False
        return 0

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for seed in range(4):
            move(learn, data, n_subsamples=count, random_state=seed)
    assert kept
    for costs, rows in kept:
        np.testing.assert_array_equal(np.asarray(costs), COSTS[rows])
