import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats

import leaveout as lo
from reference import certify as slow

quiet = pytest.mark.filterwarnings("ignore::leaveout.LeaveoutWarning")


def autoregression(n, keep, seed=0):
    return signal.lfilter([1], [1, -keep], np.random.default_rng(seed).standard_normal(n))


@quiet
@given(st.integers(2, 5000), st.sampled_from([-0.9, 0, 0.5, 0.99, 1]), st.integers(-290, 290))
def test_integrated_time_matches_direct_sums_at_any_scale(n, keep, power):
    x = autoregression(n, keep)
    assert lo.integrated_time(x * 10.0**power) == pytest.approx(slow.geyer_time(x))
    assert lo.integrated_time(x + 1e9) == pytest.approx(slow.geyer_time(x), rel=1e-4)


@quiet
@pytest.mark.parametrize("keep", [0, 0.5, 0.9, -0.6])
def test_automatic_block_length(keep):
    x = autoregression(3000, keep)
    found = lo.error_interval(x, method="block_bootstrap", n_resamples=50)
    assert found.block_length == slow.politis_white(x)


@quiet
@pytest.mark.parametrize("x", [np.full(100, 0.1), np.zeros(100), np.arange(100) % 2, [0, 1]])
def test_constant_and_alternating_series(x):
    assert lo.integrated_time(x) == (0.5 if len(x) == 100 and np.ptp(x) > 0 else 1)
    assert 1 <= lo.error_interval(x, method="block_bootstrap").block_length <= 34


@quiet
@given(st.integers(2, 40), st.integers(1, 50), st.sampled_from([0.5, 0.95, 0.9999]))
def test_batch_methods_match_their_formulas(batches, length, level):
    n, options = batches * length, {"block_length": length, "confidence_level": level}
    x = autoregression(n, 0.7)
    t = stats.t.isf((1 - level) / 2, batches - 1)
    radius = t * stats.sem(x.reshape(batches, -1).mean(axis=1))
    for scale in (1, 1e-9, 1e300):
        found = lo.error_interval(x * scale, **options)
        ends = np.array([found.lower, found.upper]) / scale
        assert ends == pytest.approx([x.mean() - radius, x.mean() + radius])
    errors = x > np.median(x)
    rate, se = errors.mean(), stats.sem(errors.reshape(batches, -1).mean(axis=1))
    rows = rate * (1 - rate) / max(se, 1e-99) ** 2 * (stats.norm.isf((1 - level) / 2) / t) ** 2
    rows, found = min(n, rows), lo.error_interval(errors, **options)
    assert found.effective_size == pytest.approx(rows)
    assert found.upper == pytest.approx(slow.clopper_pearson(rate * rows, rows, (1 - level) / 2))
    assert found.lower == pytest.approx(
        stats.beta.ppf((1 - level) / 2, rate * rows, (1 - rate) * rows + 1), abs=1e-9
    )


@quiet
@pytest.mark.parametrize(("n", "length"), [(1000, 10), (103, 40), (40_000, 333), (70_001, 900)])
def test_bootstrap_has_the_variance_of_its_blocks(n, length):
    x = autoregression(n, 0.8) + np.linspace(0, 1, n)
    totals = np.cumsum(np.r_[0, x, x])
    whole, rest = (np.var(totals[size : size + n] - totals[:n]) for size in (length, n % length))
    variance = (n // length * whole + rest) / n**2
    found = lo.error_interval(x, method="block_bootstrap", block_length=length, n_resamples=20_000)
    assert x.var() / found.effective_size == pytest.approx(variance, rel=0.04)
    if n > 20 * length:
        ends = stats.norm.interval(0.95, x.mean(), np.sqrt(variance))
        assert (found.lower, found.upper) == pytest.approx(ends, abs=0.1 * np.sqrt(variance))


@quiet
@pytest.mark.parametrize(
    ("method", "rate", "tau"),
    [("auto", 0.3, 25), ("auto", 0.01, 100), ("batch_means", 0.3, 5), ("block_bootstrap", 0.3, 3)],
)
def test_coverage(method, rate, tau):
    rng = np.random.default_rng(0)
    streams = (slow.sticky_errors(rng, 4000, rate, tau) for _ in range(300))
    found = [lo.error_interval(errors, method=method, n_resamples=200) for errors in streams]
    slow.assert_rare([not each.lower <= rate <= each.upper for each in found], 0.06)
    assert found[0].guarantee.kind == "asymptotic"


def test_warnings():
    with pytest.warns(lo.LeaveoutWarning, match="name a dependence model"):
        assert lo.error_interval(np.zeros(4000)).upper == pytest.approx(0.308, abs=1e-3)
    slow_errors = slow.sticky_errors(np.random.default_rng(0), 20_000, 0.3, 500)
    for method in ("batch_means", "block_bootstrap"):
        with pytest.warns(lo.LeaveoutWarning, match="zero width"):
            lo.error_interval(np.zeros(100), method=method)
        with pytest.warns(lo.LeaveoutWarning, match="too narrow"):
            lo.error_interval(slow_errors, method=method)
    with pytest.warns(lo.LeaveoutWarning, match="n_resamples=10 is too few"):
        lo.error_interval(autoregression(1000, 0), method="block_bootstrap", n_resamples=10)
