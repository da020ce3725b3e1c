import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import leaveout as lo
from reference import certify as slow

METHODS = ["pac_bayes", "rademacher", "empirical_rademacher"]


def voters(n, size, accuracy=0.7, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 2, n)
    return y[:, None] ^ (rng.random((n, size)) > accuracy), y


def certify(votes, y, **options):
    defaults = {"dependence": lo.Independent(), "class_size": np.shape(votes)[1]}
    return lo.certify_vote(votes, y, **defaults | options)


@pytest.mark.parametrize(
    ("tau", "n", "a", "pairs", "left", "published"),
    [
        (1, 4000, 1, 2000, 0.050, 1.73),
        (1, 16000, 1, 8000, 0.050, 1.04),
        (1, 64000, 1, 32000, 0.050, 0.69),
        (5, 4000, 40, 50, 0.024, 9.16),
        (5, 16000, 45, 177, 0.019, 5.02),
        (5, 64000, 50, 640, 0.014, 2.81),
    ],
)
def test_table_1(tau, n, a, pairs, left, published):
    votes, y = voters(n, 30)
    model, beta = lo.GeometricMixing(1 - 1 / tau), lambda lag: (1 - 1 / tau) ** lag
    found = certify(votes, y, dependence=model, method="rademacher", block_length=a)
    assert (found.effective_size, round(found.budget["sampling"], 3)) == (pairs, left)
    penalty = found.terms["complexity"] + found.terms["confidence"]
    assert penalty == pytest.approx(slow.theorem_1_penalty(n, a, beta, 30))
    assert 0.335 <= published - penalty <= 0.395
    margins = 2 * (votes == y[:, None]).mean(axis=1)[: 2 * pairs * a] - 1
    assert found.terms["margin_loss"] == pytest.approx(np.clip(1 - margins / 0.2, 0, 1).mean())
    assert certify(votes, y, dependence=model).upper < (0.35 if tau == 1 else 1)


@pytest.mark.parametrize("beta", [lambda a: 0.8**a, lambda a: 0.995**a, lambda a: a**-2.0])
@pytest.mark.parametrize("n", [2, 51, 9001])
def test_default_block_length_is_the_best(beta, n):
    found = certify(*voters(n, 3), dependence=lo.BetaMixing(beta), method="rademacher")
    best = min(slow.theorem_1_penalty(n, a, beta, 3) for a in range(1, n // 2 + 1))
    assert found.raw_bound - found.terms["margin_loss"] == pytest.approx(best, rel=1e-5)


@given(st.integers(30, 400), st.integers(1, 70), st.integers(2, 300), st.integers(0, 99))
def test_pac_bayes_matches_its_definition(n, size, classes, seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, classes, n)
    noise = rng.integers(0, classes, (n, size))
    votes = np.where(rng.random((n, size)) < 0.4 + 0.6 * rng.random((n, 1)), y[:, None], noise)
    votes = votes[:, rng.integers(0, size, size)]
    weights = rng.integers(1, 4, size)
    found = certify(votes, y, weights=weights, dependence=lo.GeometricMixing(0.01))
    totals = np.array([np.bincount(row, weights, classes) for row in votes])
    support = totals[np.arange(n), y]
    assert found.estimate == np.mean((totals >= support[:, None]).sum(axis=1) > 1)
    np.testing.assert_allclose(found.margins, 2 * support / weights.sum() - 1, atol=1e-14)
    merged = np.bincount(np.unique(votes, axis=1, return_inverse=True)[1].ravel(), weights)
    divergence = np.log(size) - stats.entropy(merged)
    step, left = slow.spacing(n, lambda a: 0.01**a, 0.05)
    expected = slow.pac_bayes(support[::step] / weights.sum(), divergence, left)
    assert found.divergence == pytest.approx(divergence)
    assert expected - 1e-12 <= found.raw_bound <= expected + 2e-4


def test_empirical_rademacher_matches_a_matrix_product():
    votes, y = voters(6000, 40, accuracy=0.9)
    found = certify(votes, y, method="empirical_rademacher", block_length=2)
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (2000, 1500))
    draws = np.abs(signs @ np.where(votes == y[:, None], 1.0, -1.0)[::4]).max(axis=1) / 1500
    measured = found.terms["complexity"] / 20 - np.sqrt(2 * np.log(1 / 0.005) / (200 * 1500))
    assert measured == pytest.approx(draws.mean(), abs=4 * draws.std() / np.sqrt(200))
    assert found.budget == pytest.approx({"sampling": 0.045, "monte_carlo": 0.005})
    assert found.terms["confidence"] == pytest.approx(3 * np.sqrt(np.log(4 / 0.045) / 3000))


@pytest.mark.parametrize("tau", [1, 8])
@pytest.mark.parametrize("method", METHODS)
def test_overfitted_weights_are_not_certified(method, tau):
    rng, n = np.random.default_rng(tau), 1000 * tau
    options = {"dependence": lo.GeometricMixing(1 - 1 / tau), "method": method, "margin": 1}
    found = []
    for _ in range(25):
        votes = rng.integers(0, 2, (n, 200), dtype=np.int8)[slow.sticky_rows(rng, n, tau)]
        weights = np.maximum(votes.mean(axis=0) - 0.5, 0) ** 2
        found.append(certify(votes, np.ones(n), weights=weights, **options))
    assert np.mean([each.estimate for each in found]) < 0.42
    slow.assert_rare([each.upper < 0.5 for each in found], 0.05)


def test_slow_stream_fools_only_a_claim_of_independence():
    rng, y, failures = np.random.default_rng(0), np.ones(20_000), []
    for _ in range(20):
        votes = rng.integers(0, 2, (len(y), 50), dtype=np.int8)[slow.sticky_rows(rng, len(y), 1000)]
        weights = np.maximum(votes.mean(axis=0) - 0.5, 0)
        honest = {"weights": weights, "dependence": lo.GeometricMixing(0.999)}
        failures.append(any(certify(votes, y, method=m, **honest).upper < 0.5 for m in METHODS))
        assert certify(votes, y, weights=weights, check_order=False).upper < 0.5
    slow.assert_rare(failures, 0.05)


def test_best_of_a_thousand_coins():
    votes, y = voters(500, 1000, accuracy=0.5)
    best = votes[:, [(votes == y[:, None]).sum(axis=0).argmax()]]
    copies = np.repeat(best, 1000, axis=1)
    for method in METHODS[:2]:
        alone = certify(best, y, class_size=1000, method=method)
        assert alone.estimate < 0.45 and alone.upper >= 0.5
        assert certify(copies, y, method=method).raw_bound == pytest.approx(alone.raw_bound)
    # Copies do not pass for a class of low complexity.
    repeated = certify(copies, y, method="empirical_rademacher")
    assert repeated.terms["complexity"] == pytest.approx(alone.terms["complexity"])
    with pytest.raises(ValueError, match="whole class"):
        certify(best, y, class_size=1000, method="empirical_rademacher")


def test_weights_and_class_size():
    votes, y = voters(300, 3)
    expected = certify(votes, y, weights=np.array([1, 2, 4]) / 7).upper
    for scale in (1, 1e-310, 4e307):
        found = certify(votes, y, weights=scale * np.array([1, 2, 4]))
        assert found.upper == pytest.approx(expected)
    for weights in ([1, -1, 1], [0, 0, 0], [1, np.nan, 1], [1, 1], []):
        with pytest.raises(ValueError, match="weights"):
            certify(votes, y, weights=weights)
    with pytest.raises(ValueError, match="class_size=2 is below the 3 distinct"):
        certify(votes, y, class_size=2)
    assert certify([[1, 0, 0]], [1], weights=[0.1 + 0.2, 0.15, 0.15]).estimate == 1


@pytest.mark.parametrize("method", METHODS)
def test_rows_needed_is_about_right(method):
    options = {"dependence": lo.GeometricMixing(0.5), "method": method, "margin": 0.5}
    votes, y = voters(60_000, 8, accuracy=0.9)
    rows = 10 if method == "pac_bayes" else 2000
    short = certify(votes[:rows], y[:rows], class_size=8, **options)
    assert short.vacuous and short.upper == 1 <= short.raw_bound and "too short" in short.reason
    enough, few = 2 * short.rows_needed, short.rows_needed // 4
    assert not certify(votes[:enough], y[:enough], **options).vacuous
    assert certify(votes[:few], y[:few], **options).vacuous
    hopeless = certify(np.tile(1 - y[:500, None], 8), y[:500], **options)
    assert hopeless.vacuous and hopeless.reason and hopeless.rows_needed is None
    crowded = certify(votes, y, block_length=2, **options)
    assert crowded.vacuous and "longer block_length" in crowded.reason


@pytest.mark.parametrize("method", METHODS)
def test_labels_of_any_type_give_one_result(method):
    votes, y = voters(301, 37)
    expected = certify(votes, y, method=method).raw_bound
    codings = [[1, 2], [-1.0, 1.0], [False, True], ["a", "b"], [0, 256], [5, 2**32 + 5]]
    for labels in map(np.array, codings):
        for container in (np.asarray, pd.DataFrame, lambda v: pl.DataFrame(v, orient="row")):
            assert certify(container(labels[votes]), labels[y], method=method).raw_bound == expected
    frame = pd.DataFrame(votes, index=np.arange(301)[::-1]).astype({0: "Int64", 1: "category"})
    assert certify(frame, y[:, None], method=method).raw_bound == expected


def test_labels_that_are_missing_or_coded_differently():
    votes, y = voters(50, 3)
    with pytest.warns(lo.LeaveoutWarning, match="coded alike"):
        certify(2 * votes - 1, y)
    with pytest.raises(ValueError, match="one type"):
        certify(votes.astype(str), y)
    for bad, dtype in [(np.nan, float), (None, object), (np.inf, float), (0.5, np.float32)]:
        broken = votes.astype(dtype)
        broken[7, 2] = bad
        with pytest.raises(ValueError, match=r"votes contains .* at row 7, column 2"):
            certify(broken, y)
        with pytest.raises(ValueError, match=r"y contains .* at row 7"):
            certify(votes, broken[:, 2])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("time", [2000, 20_000])
def test_a_vacuous_bound_asks_for_few_lags(method, time):
    """Each new lag costs a MarkovChain several matrix products."""
    lags = set()

    def beta(lag):
        value = (1 - 1 / time) ** lag
        if value > 1e-60:
            lags.add(lag)
        return value

    votes, y = voters(2000, 8, accuracy=0.9)
    found = certify(votes, y, dependence=lo.BetaMixing(beta), method=method)
    assert found.vacuous and found.rows_needed > 2000
    assert len(lags) < 100
