import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from matplotlib import pyplot

import leaveout as lo
from reference import certify as slow
from support import assert_interruptible, assert_same_in_threads_and_after_fork, layouts

RNG = np.random.default_rng(0)
ERRORS = slow.sticky_errors(RNG, 3000, 0.2, 3).astype(float)
VOTES = (RNG.random((3000, 9)) < 0.2).astype(np.int8)
CHAIN = lo.MarkovChain([[0.5, 0.4, 0.1], [0.1, 0.5, 0.4], [0.4, 0.1, 0.5]])
MODELS = [
    lo.Independent(),
    lo.GeometricMixing(0.5, 2),
    lo.BetaMixing(np.zeros_like),
    lo.ReversibleChain(3, 10),
    CHAIN,
    lo.MarkovChain.estimate(ERRORS),
]


def vote(votes=VOTES, y=ERRORS, **options):
    return lo.certify_vote(votes, y, **{"dependence": CHAIN, "class_size": 9} | options)


def everything(errors=ERRORS, votes=VOTES, **options):
    return [
        lo.certify_error(errors, dependence=CHAIN).upper,
        lo.integrated_time(errors),
        lo.error_interval(errors).lower,
        lo.error_interval(errors, method="block_bootstrap", **options).lower,
        vote(votes, errors, **options).raw_bound,
        vote(votes, errors, method="empirical_rademacher", block_length=40, **options).raw_bound,
    ]


def test_layouts_and_types_give_one_result():
    expected = everything()
    for name, errors in layouts(ERRORS).items():
        assert everything(errors, layouts(VOTES)[name]) == expected
    for dtype in (bool, np.float32, np.uint64, object):
        assert everything(ERRORS.astype(dtype)[:, None], VOTES.astype(dtype)) == expected


def test_threads_seeds_and_fork():
    assert everything(n_jobs=1, random_state=1) == everything(n_jobs=2, random_state=np.int64(1))
    assert everything(random_state=1) != everything()
    assert_same_in_threads_and_after_fork(everything)


def test_interrupt_and_progress(capsys):
    long, options = np.tile(ERRORS, 30), {"method": "block_bootstrap", "block_length": 20}
    assert_interruptible(lambda: lo.error_interval(long, n_resamples=10**7, **options))
    vote(verbose=True)
    assert "margins" in capsys.readouterr().err


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_models_and_results_survive_pickle(model):
    def results(dependence):
        return [
            lo.certify_error(ERRORS, dependence=dependence, check_order=False),
            lo.error_interval(ERRORS, dependence=dependence, check_order=False),
            lo.spaced_sample(100, dependence=dependence),
            vote(dependence=dependence, check_order=False),
        ]

    copy, saved = pickle.loads(pickle.dumps((model, results(model))))
    assert repr(copy) == repr(model)
    assert repr(saved) == repr(results(copy)) == repr(results(model))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lo.certify_error([0, 0.5], dependence=CHAIN), "0.5 at row 1"),
        (lambda: lo.certify_error([0, np.nan], dependence=CHAIN), "NaN at row 1"),
        (lambda: lo.certify_error([], dependence=CHAIN), "0 rows"),
        (lambda: lo.certify_error([0], dependence=None), "dependence=None"),
        (lambda: lo.certify_error([0], dependence=lo.Independent), "must be a model"),
        (lambda: lo.certify_error([0], dependence=CHAIN, gap=0), "gap=0"),
        (lambda: lo.certify_error([0], dependence=CHAIN, method="spectral"), "reversible"),
        (lambda: lo.certify_error([0], dependence=CHAIN, confidence_level=90), "pass 0.9"),
        (lambda: lo.error_interval([0, 1], confidence_level=1), "confidence_level=1"),
        (lambda: lo.error_interval([0, np.inf]), "inf at row 1"),
        (lambda: lo.error_interval([0, 2], method="effective_size"), "0 or 1"),
        (lambda: lo.error_interval([0, 1], method="spectral"), "needs a dependence"),
        (lambda: lo.error_interval([0, 1], gap=3), "needs a dependence"),
        (lambda: lo.error_interval([0, 1], dependence=CHAIN, block_length=1), "block_length=1"),
        (lambda: lo.error_interval([0, 1], block_length=2), "from 1 to 1"),
        (lambda: lo.error_interval([0, 1], n_resamples=10**9), "limit"),
        (lambda: lo.spaced_sample(10**15, dependence=lo.Independent()), "memory limit"),
        (lambda: lo.plot_autocorrelation([0, 1], max_lag=2), "max_lag=2"),
        (lambda: vote(y=ERRORS[1:]), "3000 rows but y has 2999"),
        (lambda: vote(VOTES[:0], ERRORS[:0]), "0 rows"),
        (lambda: vote(VOTES[:, :0]), "columns"),
        (lambda: vote(margin=1.5), "margin=1.5"),
        (lambda: vote(confidence_level=0), "confidence_level=0"),
        (lambda: vote(dependence=lo.ReversibleChain(5)), "n_states"),
        (lambda: vote(dependence=lo.BetaMixing(lambda a: np.nan)), r"beta\(1\) returned NaN"),
        (lambda: vote(dependence=lo.BetaMixing(lambda a: None)), r"beta\(1\) returned None"),
        (lambda: vote(np.broadcast_to(1.0, (3000, 10**10))), "memory limit"),
        (lambda: lo.GeometricMixing(1), "rate=1"),
        (lambda: lo.ReversibleChain(0.5), "relaxation_time=0.5"),
        (lambda: lo.BetaMixing(0.5), "function"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


@given(
    arrays.arrays(
        st.sampled_from([np.float64, np.float16, np.int64, np.uint8, bool, "U1"]),
        arrays.array_shapes(min_dims=0, max_dims=2, min_side=0, max_side=12),
    ),
    st.sampled_from([*MODELS, lo.ReversibleChain(1e300, 2), lo.BetaMixing(lambda a: 1)]),
    st.sampled_from([1e-300, 0.5, 0.95, 1 - 2**-53]),
)
def test_odd_input_gets_an_answer_or_an_error(data, model, level):
    options = {"dependence": model, "confidence_level": level}
    calls = [
        lambda: lo.certify_error(data, **options).upper,
        lambda: lo.error_interval(data, **options).lower,
        lambda: lo.error_interval(data, confidence_level=level).effective_size,
        lambda: lo.error_interval(data, method="block_bootstrap").effective_size,
        lambda: lo.integrated_time(data),
        lambda: lo.MarkovChain(data).beta(3),
        lambda: lo.MarkovChain.estimate(data).beta(2**50),
        lambda: vote(data, np.atleast_2d(data)[:, -1:], **options).upper,
        lambda: vote(data, np.atleast_2d(data)[:, -1:], method="rademacher", **options).upper,
    ]
    for call in calls:
        with warnings.catch_warnings(action="ignore", category=lo.LeaveoutWarning):
            try:
                answer = call()
            except ValueError as error:
                assert any(
                    name in str(error)
                    for name in ("errors", "x ", "P", "state", "votes", "y ", "chain")
                )
            else:
                assert 0 <= answer < np.inf


def test_plots_draw_the_data():
    line = lo.plot_autocorrelation(ERRORS, max_lag=700).lines[0]
    np.testing.assert_allclose(line.get_ydata(), slow.autocorrelation(ERRORS)[:701], atol=1e-12)
    found = vote()
    margins, shares = found.plot().lines[1].get_data()
    assert shares[np.searchsorted(margins, 0)] == found.estimate
    pyplot.close("all")


@pytest.mark.parametrize("names", [["a", "b"], [0, 1]])
def test_labels_in_another_order_are_not_paired_by_position(names):
    P = pd.DataFrame([[0.99, 0.01], [0.02, 0.98]], index=names, columns=names)
    votes, weights = pd.DataFrame(VOTES[:, :2], columns=names), pd.Series([3, 1], index=names)

    def certify(weights):
        y = np.zeros(len(votes))
        return lo.certify_vote(votes, y, weights=weights, dependence=MODELS[0], class_size=2)

    assert lo.MarkovChain(P).relaxation_time == pytest.approx(1 / 0.03)
    assert certify(weights).upper == certify(pd.Series([3, 1], index=[7, 5])).upper
    with pytest.raises(ValueError, match=r"another order.*P\.loc\[P\.columns\]"):
        lo.MarkovChain(P[names[::-1]])
    with pytest.raises(ValueError, match=r"another order.*weights\.loc\[votes\.columns\]"):
        certify(weights.sort_values())
