"""Online intervals: their bound, and that every way of computing them agrees."""

import copy
import pickle
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import leaveout as lo
from leaveout import OnlineConformal, online_intervals
from reference import online as reference


def stream(steps, *series, seed=0, gaps=0.0):
    """Forecasts with drifting, seasonal and heavy-tailed errors."""
    random, shape = np.random.default_rng(seed), (steps, *series)
    t = np.arange(steps).reshape(-1, *[1] * len(series))
    predictions = random.normal(size=shape).cumsum(axis=0)
    y = predictions + np.sin(t / 40) + (1 + (t % 7 == 0)) * random.standard_t(1.5, shape)
    for values in (y, predictions):
        values[random.random(shape) < gaps] = np.nan
    return y, predictions


def stepwise(online, y, predictions, lag):
    """Each outcome comes after `lag` forecasts, its own included."""
    ends = []
    for t in range(len(y) + lag - 1):
        if t < len(y):
            ends.append(online.predict_interval(predictions[t]))
        if t + 1 >= lag:
            online.update(y[t + 1 - lag])
    return np.array(ends)


@pytest.mark.parametrize(("level", "horizon", "period"), [(0.9, 1, None), (0.6, 4, 7)])
def test_against_the_plain_implementation(level, horizon, period):
    y, predictions = stream(600, gaps=0.05)
    found = online_intervals(y, predictions, confidence_level=level, horizon=horizon, period=period)
    expected = reference.intervals(y, predictions, level, horizon, period)
    assert_allclose(found.intervals, expected, rtol=1e-8, atol=1e-8)


# Each sees the interval before it chooses the outcome.
ADVERSARIES = {
    "just above": lambda lower, upper, prediction, random: np.nextafter(upper, np.inf),
    "just below": lambda lower, upper, prediction, random: np.nextafter(lower, -np.inf),
    "far above": lambda lower, upper, prediction, random: upper + (upper - lower) + 1,
    "on an end": lambda lower, upper, prediction, random: upper,
    "middle": lambda lower, upper, prediction, random: lower / 2 + upper / 2,
    "inside": lambda lower, upper, prediction, random: lower + (upper - lower) * random.random(),
    "exact": lambda lower, upper, prediction, random: prediction,
    "constant": lambda lower, upper, prediction, random: 1.0,
    "missing": lambda lower, upper, prediction, random: np.nan if random.random() < 0.7 else upper,
    "wild": lambda lower, upper, prediction, random: (
        random.normal() * 10 ** random.uniform(-320, 149)
    ),
    # It outruns every interval but the widest, which the bound must then rely on.
    "bounded": lambda lower, upper, prediction, random: (
        prediction
        + np.sign(2 * prediction - lower - upper + 1e-9) * min(1, 0.6 * (upper - lower) + 1e-9)
    ),
}


@settings(max_examples=50, deadline=None, derandomize=True, database=None)
@given(
    acts=st.lists(
        st.tuples(st.sampled_from([*ADVERSARIES]), st.integers(50, 400)), min_size=1, max_size=3
    ),
    level=st.sampled_from([1e-9, 0.1, 0.5, 0.9, 0.99, 1 - 1e-15]) | st.floats(0.01, 0.99),
    horizon=st.sampled_from([1, 2, 5, 24]),
    period=st.sampled_from([None, 3]),
    centre=st.sampled_from([0, 1, 1e16, -1e150]),
    jitter=st.sampled_from([0, 1e-310, 1]),
    warm=st.integers(0, 50) | st.integers(0, 800),
)
def test_the_bound_holds_against_an_adversary(acts, level, horizon, period, centre, jitter, warm):
    options = {"confidence_level": level, "horizon": horizon, "period": period}
    online, random, rows = OnlineConformal(**options), np.random.default_rng(0), []
    for name in [name for name, steps in acts for _ in range(steps)]:
        prediction = centre + jitter * random.normal()
        ends = online.predict_interval(prediction).tolist()
        seen = ends if np.isfinite(ends[0]) else (prediction - 1, prediction + 1)
        y = min(max(ADVERSARIES[name](*seen, prediction, random), -1e150), 1e150)
        online.update(y)
        rows.append((y, prediction, *ends))
    y, predictions, lower, upper = np.array(rows).T
    warm = min(warm, len(y) // 2)
    counted = np.isfinite(lower) & ~np.isnan(y)
    assert np.all(lower <= upper)
    assert np.all(np.diff(np.isfinite(lower) & np.isfinite(upper), prepend=0) >= 0)
    if not counted[warm:].any():
        return
    result = online_intervals(y, predictions, **options, warm_start_steps=warm)
    assert_array_equal(result.intervals.T, [lower, upper])
    for report, first in ((online, 0), (result, warm)):
        covered = ((lower <= y) & (y <= upper))[first:][counted[first:]]
        assert (report.n_counted, report.coverage) == (len(covered), covered.mean())
        assert abs(covered.mean() - level) <= report.coverage_bound
        bound = reference.bound_of(y, predictions, result.intervals, level, horizon, first)
        assert report.coverage_bound == pytest.approx(bound, abs=1e-10)
        stated = float(re.search(r"within (\S+) of", report.guarantee.statement)[1])
        assert bound - 1e-10 <= stated <= 1.02 * bound


@pytest.mark.parametrize("horizon", [1, 12])
@pytest.mark.parametrize("level", [0.3, 0.9])
def test_the_bound_is_small_on_long_hostile_streams(level, horizon):
    random, t = np.random.default_rng(0), np.arange(50_000)
    noise = random.normal(size=len(t))
    errors = [noise * 1.001**t, noise * 0.999**t, random.standard_cauchy(len(t))]
    errors += [noise * 1000.0 ** (t // 50 % 2), noise.cumsum(), t**2.0]
    y = np.column_stack(errors)
    result = online_intervals(y, 0 * y, confidence_level=level, horizon=horizon)
    assert np.all(abs(result.coverage - level) <= result.coverage_bound)
    assert result.coverage_bound.max() < 0.005 * np.sqrt(horizon)


def test_what_no_interval_can_do_shows_in_the_bound():
    outrunning, zeros = 3.0 ** np.arange(300), np.zeros(300)
    escaped, perfect = online_intervals(outrunning, zeros), online_intervals(zeros, zeros)
    assert (escaped.coverage, perfect.coverage) == (0, 1)
    assert escaped.coverage_bound >= 0.9 and perfect.coverage_bound >= 0.1
    assert_array_equal(perfect.intervals[10:], 0)


def test_repeated_steps_can_only_raise_the_coverage():
    y = np.random.default_rng(0).choice([-1.0, 1.0], 20_000)
    result = online_intervals(y, 0 * y)
    assert 0.89 < result.coverage <= 0.9 + result.coverage_bound


def test_a_constant_stretch_does_not_wind_the_intervals_down():
    y = np.random.default_rng(0).normal(size=6000)
    y[500:5500] = 0.25
    assert lo.coverage(y[5550:], online_intervals(y, 0 * y).intervals[5550:]) > 0.85


@pytest.mark.parametrize("horizon", [1, 5])
def test_no_look_ahead(horizon):
    y, predictions = stream(200)
    before = online_intervals(y, predictions, horizon=horizon).intervals
    assert np.isinf(before[: 9 + horizon]).all() and np.isfinite(before[9 + horizon :]).all()
    y[100:] += 5
    predictions[101 + horizon :] -= 3
    after = online_intervals(y, predictions, horizon=horizon).intervals
    assert_array_equal(after[: 100 + horizon], before[: 100 + horizon])
    assert np.all(after[100 + horizon] != before[100 + horizon])


@pytest.mark.parametrize("lag", [1, 2, 4])
def test_stepwise_equals_batch_however_early_outcomes_come(lag):
    y, predictions = stream(150, 3, gaps=0.1)
    batch, online = (
        online_intervals(y, predictions, horizon=4, period=7),
        OnlineConformal(horizon=4, period=7),
    )
    assert_array_equal(stepwise(online, y, predictions, lag), batch.intervals)
    assert_array_equal(online.coverage, batch.coverage)
    assert online.guarantee == batch.guarantee


def test_a_warm_start_continues_as_the_backtest_does():
    y, predictions = stream(300, gaps=0.05)
    batch = online_intervals(y, predictions, horizon=3, period=7, warm_start_steps=200)
    online = OnlineConformal(horizon=3, period=7).warm_start(y[:90], predictions[:90])
    online.warm_start(y[90:200], predictions[90:200])
    assert online.n_counted == 0 and "nothing is promised" in online.guarantee.statement
    assert_array_equal(stepwise(online, y[200:], predictions[200:], 3), batch.intervals[200:])
    assert (online.coverage, online.coverage_bound) == (batch.coverage, batch.coverage_bound)


def through_a_file(online, path):
    lo.save(online, path)
    return lo.load(path)


@pytest.mark.parametrize(
    "resume",
    [through_a_file, lambda o, _: pickle.loads(pickle.dumps(o)), lambda o, _: copy.copy(o)],
)
def test_resuming_at_any_moment_changes_nothing(resume, tmp_path):
    y, predictions = stream(70, 2, gaps=0.05)
    y[30:, 1] = 3.0 ** np.arange(40)
    options = {"confidence_level": 0.95, "horizon": 2, "period": 7}
    batch = online_intervals(y, predictions, **options, warm_start_steps=15)
    online = resume(OnlineConformal(**options, n_jobs=1), tmp_path / "state")
    online.warm_start(y[:15], predictions[:15]).predict_interval(predictions[15])
    for t in range(16, 70):
        left, online = online, resume(online, tmp_path / "state")
        assert_array_equal(online.predict_interval(predictions[t]), batch.intervals[t])
        online.update(y[t - 1])
        assert left.n_steps == t
    online.update(y[-1])
    assert_array_equal(online.coverage, batch.coverage)
    assert (online.guarantee, online.n_jobs) == (batch.guarantee, 1)


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e100, 0), (-3, 1e4), (1, -1e5)])
def test_intervals_follow_the_units_of_y(scale, shift):
    y, predictions = stream(2000, gaps=0.02)
    y[800:900], predictions[800:900] = 1.5, 1.25
    plain = online_intervals(y, predictions, horizon=2, period=7)
    moved = online_intervals(scale * y + shift, scale * predictions + shift, horizon=2, period=7)
    back = np.sort((moved.intervals - shift) / scale)
    assert_allclose(back, plain.intervals, rtol=1e-6, atol=1e-6)
    assert moved.coverage == plain.coverage


def test_levels_horizons_and_series_keep_their_own_state():
    y, predictions = stream(120)
    asked = [(0.8, 1), (0.8, 3), (0.5, 1), (0.5, 3)]
    live = [OnlineConformal(confidence_level=c, horizon=h) for c, h in asked]
    ends = [
        [stepwise(o, y[t : t + 1], predictions[t : t + 1], 1)[0] for o in live] for t in range(120)
    ]
    both = np.column_stack([predictions, predictions])
    batches = [online_intervals(y, both, confidence_level=c, horizon=[1, 3]) for c in (0.8, 0.5)]
    assert_array_equal(ends, np.concatenate([batch.intervals for batch in batches], axis=1))


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_thousands_of_series(n_jobs):
    y, predictions = stream(25, 2051, gaps=0.02)
    batch = online_intervals(y, predictions, n_jobs=n_jobs)
    online = OnlineConformal(n_jobs=n_jobs).warm_start(y[:20], predictions[:20])
    assert_array_equal(stepwise(online, y[20:], predictions[20:], 1), batch.intervals[20:])
    for j in (0, 1024, 2050):
        assert_array_equal(
            batch.intervals[:, j], online_intervals(y[:, j], predictions[:, j]).intervals
        )


def test_a_step_with_a_missing_value_is_as_if_it_never_was():
    y, predictions = stream(300, gaps=0.2)
    whole = ~np.isnan(y + predictions)
    gappy, closed = online_intervals(y, predictions), online_intervals(y[whole], predictions[whole])
    assert_array_equal(gappy.intervals[whole], closed.intervals)
    assert_array_equal(np.isnan(gappy.intervals).T, [np.isnan(predictions)] * 2)
    assert gappy.guarantee == closed.guarantee


def test_seasons_narrow_the_intervals():
    t = np.arange(4000)
    y = np.random.default_rng(0).normal(size=4000) * np.where(t % 24 == 8, 20, 1)
    plain, seasonal = (online_intervals(y, 0 * y, period=p).intervals[1000:] for p in (None, 24))
    assert lo.interval_score(y[1000:], seasonal) < 0.6 * lo.interval_score(y[1000:], plain)
