import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import leaveout as lo
from reference import certify as slow


def walk(size, up, down):
    stay = np.full(size, 1 - up - down)
    stay[[0, -1]] += down, up
    return sparse.diags([np.full(size - 1, down), stay, np.full(size - 1, up)], [-1, 0, 1])


@given(st.integers(3, 12), st.booleans(), st.integers(0, 999), st.integers(1, 200))
def test_dense_chain_matches_linear_algebra(size, reversible, seed, lag):
    rng = np.random.default_rng(seed)
    flows = rng.random((size, size)) ** 6 + seed % 3 * 5 * np.eye(size)
    flows = flows + flows.T if reversible else flows
    P, f = flows / flows.sum(axis=1, keepdims=True), rng.random(size)
    for chain in (lo.MarkovChain(P), lo.MarkovChain(sparse.coo_array(P))):
        assert chain.reversible == reversible
        np.testing.assert_allclose(chain.stationary, slow.stationary(P), rtol=1e-7, atol=1e-12)
        assert chain.beta(lag) == pytest.approx(slow.chain_beta(P, lag), abs=1e-10)
        assert chain.integrated_time(f * 1e200) == pytest.approx(slow.chain_time(P, f))
        assert chain.integrated_time(np.full(size, 0.1)) == 1
    found = lo.certify_error(np.zeros(50_000), dependence=chain)
    if not reversible:
        assert found.block_length == slow.spacing(50_000, chain.beta, 0.05)[0]
        assert chain.relaxation_time is None
        return
    values = np.sort(np.linalg.eigvals(P).real)
    assert chain.spectral_gap == pytest.approx(1 - values[-2])
    assert chain.relaxation_time == pytest.approx(1 / (1 - max(values[-2], -values[0])))
    assert chain.beta(lag) <= lo.ReversibleChain(chain.relaxation_time, size).beta(lag) + 1e-15
    same = lo.ReversibleChain(1 / (1 - max(0, values[-2])))
    assert found.upper == pytest.approx(lo.certify_error(np.zeros(50_000), dependence=same).upper)


@pytest.mark.parametrize(("up", "down"), [(0.25, 0.25), (0.1, 0.8), (0.5, 0.5)])
def test_large_sparse_chain_errs_on_the_slow_side(up, down):
    size = 1500
    chain = lo.MarkovChain(walk(size, up, down))
    gap = up + down - 2 * np.sqrt(up * down) * np.cos(np.pi / size)
    assert gap * (1 - 1e-3) <= chain.spectral_gap <= gap
    assert 1 / gap <= chain.relaxation_time <= 1.001 / gap
    if up == down:
        slowest = np.cos(np.pi * (np.arange(size) + 0.5) / size)
        assert chain.integrated_time(slowest) == pytest.approx(2 / gap - 1)
    assert lo.certify_error([0, 1], dependence=chain).budget["eigensolver"] == 1e-9


def test_large_chain_with_few_distinct_eigenvalues():
    size = 1100
    P = np.kron([[0.05, 0.95], [0.95, 0.05]], 0.7 * np.eye(size // 2) + 0.6 / size)
    chain = lo.MarkovChain(P)
    assert 10 <= chain.relaxation_time <= 10.01 and 0.2999 <= chain.spectral_gap <= 0.3
    assert chain.beta(100) == pytest.approx(np.sqrt(size - 1) / 2 * 0.9**100, rel=0.01)


def test_estimated_chain_is_heuristic():
    rng = np.random.default_rng(0)
    states = rng.choice(["b", "a", "c"], 50_000)[slow.sticky_rows(rng, 50_000, 10)]
    chain = lo.MarkovChain.estimate(states)
    assert chain.states.tolist() == ["a", "b", "c"]
    np.testing.assert_allclose(chain.transitions.toarray(), 0.9 * np.eye(3) + 0.1 / 3, atol=0.01)
    results = [
        lo.certify_error(states == "a", dependence=chain),
        lo.error_interval(states == "a", dependence=chain),
        lo.certify_vote(states[:, None], states, dependence=chain, class_size=1),
        lo.spaced_sample(1000, dependence=chain),
    ]
    assert {result.guarantee.kind for result in results} == {"heuristic"}
    with pytest.raises(ValueError, match="group them"):
        lo.MarkovChain.estimate(rng.random(100))


@pytest.mark.parametrize(
    ("P", "message"),
    [
        (np.eye(2), "reducible: state 0 never leads to state 1"),
        ([[0.5, 0.5], [0, 1]], "reducible: state 1 never leads to state 0"),
        (np.roll(np.eye(3), 1, axis=1), "periodic with period 3"),
        ([[0.5, 0.5], [0.5, 0.6]], "row 1 of P sums to 1.1"),
        ([[1.5, -0.5], [0.5, 0.5]], "-0.5 at row 0, column 1"),
        ([[0.5, 0.5], [np.nan, 0.5]], "NaN at row 1, column 0"),
        ([[1, 1e-300], [1e-300, 1]], "too slowly"),
        (np.ones((2, 3)) / 3, "square"),
        (np.empty((0, 0)), "number of states"),
    ],
)
@pytest.mark.parametrize("container", [np.array, sparse.csc_array])
def test_bad_matrix_says_what_is_wrong(P, message, container):
    with pytest.raises(ValueError, match=message):
        lo.MarkovChain(container(np.array(P)))


def test_large_irreversible_chain_names_the_limit():
    ring = sparse.eye(2000, k=1) + sparse.eye(2000, k=-1999) + sparse.eye(2000)
    with pytest.raises(ValueError, match=r"limit .* 1024"):
        lo.MarkovChain(ring / 2)


@pytest.mark.parametrize("backward", [0, 0.01])
def test_certificates_hold_on_a_slow_ring_with_hidden_states(backward):
    rng, rates = np.random.default_rng(0), np.array([0.0, 0.1, 0.9, 0.2])
    chances = {-1: backward, 0: 0.99 - backward, 1: 0.01}
    chain = lo.MarkovChain(sum(p * np.roll(np.eye(4), step, 1) for step, p in chances.items()))
    assert chain.reversible == (backward > 0)
    steps = rng.choice(list(chances), (200, 10_000), p=list(chances.values()))
    states = (rng.integers(4, size=(200, 1)) + steps.cumsum(axis=1)) % 4
    streams = rng.random(states.shape) < rates[states]
    uppers = np.array([lo.certify_error(errors, dependence=chain).upper for errors in streams])
    slow.assert_rare(uppers < 0.3, 0.05)
    assert np.median(uppers) < 0.7
    naive = [
        lo.certify_error(errors, dependence=lo.Independent(), check_order=False).upper
        for errors in streams
    ]
    assert np.mean(np.less(naive, 0.3)) > 0.25
