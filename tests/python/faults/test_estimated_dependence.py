"""An estimate of dependence says that it is one, and says when the series is too short for it."""

import copy
import json
import math
import pickle
import warnings
from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter

import leaveout as lo


def autoregressive(seed, n, rho):
    noise = np.random.default_rng(seed).normal(size=n)
    noise[0] /= np.sqrt(1 - rho**2)
    return lfilter([1], [1, -rho], noise)


def warns(function, *arguments, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        function(*arguments, **options)
    return any(issubclass(item.category, lo.LeaveoutWarning) for item in caught)


ERRORS = (autoregressive(0, 4000, 0.8) > 2).astype(int)
VOTES = np.column_stack([ERRORS, np.zeros_like(ERRORS)])
ESTIMATES = {
    "series": lambda: lo.integrated_time(ERRORS),
    "relaxation": lambda: lo.MarkovChain.estimate(ERRORS).relaxation_time,
    "gap": lambda: 1 / lo.MarkovChain.estimate(ERRORS).spectral_gap,
    "chain": lambda: lo.MarkovChain.estimate(ERRORS).integrated_time([0, 1]),
    "beta": lambda: 1 / lo.MarkovChain.estimate(ERRORS).beta(1),
}
MODELS = {
    "reversible": lambda tau: lo.ReversibleChain(tau, n_states=2),
    "rate": lambda tau: lo.GeometricMixing(1 - 1 / tau),
    "scale": lambda tau: lo.GeometricMixing(0.5, scale=tau),
}
BOUNDS = [
    lambda model: lo.certify_error(ERRORS, dependence=model),
    lambda model: lo.error_interval(ERRORS, dependence=model),
    lambda model: lo.spaced_sample(4000, dependence=model),
    lambda model: lo.certify_vote(VOTES, VOTES[:, 1], dependence=model, class_size=2),
]


@pytest.mark.parametrize("make", MODELS.values(), ids=MODELS)
@pytest.mark.parametrize("estimate", ESTIMATES.values(), ids=ESTIMATES)
def test_a_model_from_an_estimate_gives_the_same_bounds_as_heuristic(estimate, make):
    tau = estimate()
    with pytest.warns(lo.LeaveoutWarning, match="comes from an estimate"):
        model = make(tau)
    for bound in BOUNDS:
        doubted, known = bound(model).guarantee, bound(make(float(tau))).guarantee
        assert (doubted.kind, known.kind) == ("heuristic", "finite_sample")
        assert doubted.statement == known.statement
        assert "though it was estimated" in str(doubted)
        assert "known and not estimated" in str(known)


def test_a_function_of_an_estimate_is_heuristic():
    rate = 1 - 1 / lo.integrated_time(ERRORS)
    with pytest.warns(lo.LeaveoutWarning, match=r"beta\(1\)=.* comes from an estimate"):
        found = lo.certify_error(ERRORS, dependence=lo.BetaMixing(lambda lag: rate**lag))
    assert found.guarantee.kind == "heuristic"


def test_the_numbers_of_a_known_chain_are_no_estimates():
    chain = lo.MarkovChain([[0.9, 0.1], [0.3, 0.7]])
    found = lo.certify_error(ERRORS, dependence=lo.ReversibleChain(chain.relaxation_time))
    assert found.guarantee.kind == "finite_sample"


@pytest.mark.parametrize(
    "change",
    [
        lambda tau: 2 * tau * 1.5,
        lambda tau: 1 + (tau + 1) / 2,
        lambda tau: 1 / (1 - (1 - 1 / tau)),
        lambda tau: 2 ** (tau - 1) ** 0.5,
        lambda tau: abs(-tau) // 1,
        lambda tau: 100 // +tau,
        lambda tau: max(1, round(tau, 1)),
        lambda tau: sum([tau, tau]),
        lambda tau: pickle.loads(pickle.dumps(tau)),
        copy.copy,
        copy.deepcopy,
    ],
)
def test_the_mark_survives_and_changes_no_value(change):
    tau = lo.integrated_time(ERRORS)
    assert change(tau) == change(float(tau))
    assert warns(lo.ReversibleChain, change(tau))


@pytest.mark.parametrize("change", [float, round, math.ceil, np.sqrt, np.float64(2).__mul__])
def test_the_manual_lists_what_loses_the_mark(change):
    assert not warns(lo.ReversibleChain, change(lo.integrated_time(ERRORS)))


def test_an_estimate_serves_as_a_float():
    tau = lo.integrated_time(ERRORS)
    plain = float(tau)
    assert isinstance(tau, float)
    for use in (repr, str, hash, json.dumps, "{:.2f}".format, int, lambda value: value * 1j):
        assert use(tau) == use(plain)
    assert (tau * np.arange(3)).tolist() == [0, plain, 2 * plain]
    assert np.array([tau]).dtype == np.float64
    with pytest.raises(TypeError):
        tau + "1"


@pytest.mark.parametrize("make", MODELS.values(), ids=MODELS)
def test_a_copied_or_saved_model_stays_heuristic(make, tmp_path):
    with pytest.warns(lo.LeaveoutWarning):
        model = replace(make(lo.integrated_time(ERRORS)))
    lo.save(model, tmp_path / "model")
    pickled = pickle.loads(pickle.dumps(model))
    for other in (lo.load(tmp_path / "model"), pickled, copy.deepcopy(model)):
        assert other == model
        assert lo.certify_error(ERRORS, dependence=other).guarantee.kind == "heuristic"


def test_a_series_that_is_a_few_times_long_warns():
    with pytest.warns(lo.LeaveoutWarning, match="x has 100 rows, only about"):
        lo.integrated_time(autoregressive(0, 100, 0.99))
    for n, rho in [(100, 0.99), (1000, 0.999), (10_000, 0.9999)]:
        assert all(warns(lo.integrated_time, autoregressive(seed, n, rho)) for seed in range(30))


@pytest.mark.parametrize("length", [None, 50])
@pytest.mark.parametrize("method", ["batch_means", "block_bootstrap"])
def test_no_block_length_hides_a_short_series(method, length):
    options = {"method": method, "block_length": length, "n_resamples": 50}
    for seed in range(30):
        assert warns(lo.error_interval, autoregressive(seed, 100, 0.99), **options)


@pytest.mark.parametrize(
    ("n", "rho"), [(1, 0), (5, 0), (20, 0), (50, 0), (100, 0), (500, 0.5), (5000, 0.9), (50, -0.9)]
)
def test_long_or_independent_series_do_not_warn(n, rho):
    for seed in range(100):
        x = autoregressive(seed, n, rho)
        assert not warns(lo.integrated_time, x)
        assert not warns(lo.integrated_time, x > 1)
