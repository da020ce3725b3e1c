"""Online intervals from data as people keep it, their refusals, and what they show."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from matplotlib import pyplot
from matplotlib.dates import date2num
from numpy.testing import assert_allclose, assert_array_equal

import leaveout as lo
from leaveout import LeaveoutWarning, OnlineConformal, online_intervals

Y, FORECASTS = np.random.default_rng(0).integers(0, 50, (2, 80, 2)).astype(float)
Y[30, 0] = np.nan
CLEAN = online_intervals(Y, FORECASTS)
# The clocks go back within these hours.
HOURS = pd.date_range("2024-10-26", periods=80, freq="h", tz="Europe/Berlin", name="$hour^$")
NAMES = ["$a^$", "b"]
PAST, PLANNED = (pd.DataFrame(values, HOURS, NAMES) for values in (Y, FORECASTS))


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.mark.parametrize(
    "container",
    [
        list,
        lambda a: a[:, None].astype(np.float32),
        lambda a: pd.Series(a, np.arange(80)[::-1]).astype("Int64"),
        lambda a: pl.Series(a, nan_to_null=True),
        lambda a: pa.array(a, from_pandas=True),
        np.ma.masked_invalid,
    ],
)
def test_a_series_in_any_container(container):
    found = online_intervals(container(Y[:, 0]), FORECASTS[:, 0])
    assert_array_equal(found.intervals, CLEAN.intervals[:, 0])
    assert (found.coverage, found.n_counted) == (CLEAN.coverage[0], 69)
    assert online_intervals(Y[:, 1], container(FORECASTS[:, 1])).coverage == CLEAN.coverage[1]


@pytest.mark.parametrize(
    "container",
    [
        lambda frame: frame,
        lambda frame: frame.reset_index(),
        lambda frame: pl.from_pandas(frame.reset_index()),
        lambda frame: pa.Table.from_pandas(frame),
    ],
)
def test_frames_keep_their_names_and_times(container, tmp_path):
    lo.save(online_intervals(container(PAST), container(PLANNED)), tmp_path / "result")
    found = lo.load(tmp_path / "result")
    assert_array_equal(found.intervals, CLEAN.intervals)
    for backend in ("pandas", "polars", "pyarrow"):
        table = found.to_frame(backend)
        table = table if backend == "pandas" else table.to_pandas()
        second = table[table["series"] == "b"]
        assert list(second["time"]) == list(HOURS) and str(second["time"].dt.tz) == "Europe/Berlin"
        expected = np.column_stack([Y[:, 1], FORECASTS[:, 1], CLEAN.intervals[:, 1]])
        assert_array_equal(second[["y", "prediction", "lower", "upper"]], expected)

    online = OnlineConformal().warm_start(container(PAST[:60]), container(PLANNED[:60]))
    assert_array_equal(online.predict_interval(container(PLANNED[60:61])), CLEAN.intervals[60])
    online.update(PAST.iloc[60])
    assert_array_equal(online.predict_interval(PLANNED.iloc[61]), CLEAN.intervals[61])


@pytest.mark.parametrize(
    ("index", "first"),
    [
        (pd.period_range("2020-01", periods=80, freq="M"), np.datetime64("2020-01")),
        (pd.date_range("2020-01-01", periods=80).date, np.datetime64("2020-01-01")),
        (pd.date_range("2020", periods=80, tz="+02:00"), np.datetime64("2019-12-31T22")),
        (pd.RangeIndex(1900, 1980), 1900),
        ([f"$week^{k}$" for k in range(80)], "$week^0$"),
        (pd.MultiIndex.from_product([range(20), range(4)]), 0),
    ],
)
def test_other_indexes(index, first):
    found = online_intervals(Y[:, 1], pd.Series(FORECASTS[:, 1], index))
    assert found.times[0] == first and len(found.to_frame("polars")) == 80
    found.plot().figure.canvas.draw()


def test_the_plot_shows_the_band_and_its_rolling_coverage_in_local_time():
    result = online_intervals(PAST, PLANNED, confidence_level=0.7)
    ax = result.plot("b", last=50, window=20)
    (outcomes, misses), (rolling, target) = (each.get_lines() for each in ax.figure.axes)
    lower, upper = result.intervals[:, 1].T
    covered = (lower <= Y[:, 1]) & (Y[:, 1] <= upper)
    assert_array_equal(outcomes.get_xdata(orig=False), date2num(HOURS[30:].tz_localize(None)))
    assert_array_equal(misses.get_ydata(), Y[30:, 1][~covered[30:]])
    assert_allclose(rolling.get_ydata(), pd.Series(covered).rolling(20).mean()[30:])
    assert set(ax.collections[0].get_paths()[0].vertices[:, 1]) == {*lower[30:], *upper[30:]}
    assert target.get_ydata()[0] == 0.7
    own = result.plot(ax=pyplot.figure().add_axes((0.1, 0.1, 0.8, 0.7)))
    own.figure.canvas.draw()
    assert own.get_ylabel() == r"\$a^\$"
    with pytest.raises(ValueError, match="series='c' must be one of"):
        result.plot("c")


def test_the_result_does_not_follow_later_changes_to_the_inputs():
    y, times = Y.copy(), np.arange(80)
    result = online_intervals(y, y, times=times)
    y[:], times[:] = 0, 0
    assert_array_equal([result.y, result.predictions], [Y, Y])
    assert result.times[-1] == 79


def test_newest_first_gets_a_warning():
    for call in (online_intervals, OnlineConformal().warm_start):
        with pytest.warns(LeaveoutWarning, match="do not rise at row 1"):
            call(PAST[::-1], PLANNED[::-1])


def test_forecasts_with_other_times_get_a_warning():
    for call in (online_intervals, OnlineConformal().warm_start):
        for planned in (PAST.shift(1, freq="h"), PLANNED[::-1]):
            with pytest.warns(LeaveoutWarning, match="at row 0, y is for.*reindex"):
                call(PAST, planned)


def test_a_bound_that_says_nothing_says_so():
    result = online_intervals(3.0 ** np.arange(200), np.zeros(200))
    assert result.coverage == 0 and "which says nothing" in result.guarantee.statement
    assert (
        "says nothing"
        not in online_intervals(*np.sin(np.arange(1000)).reshape(2, -1)).guarantee.statement
    )


def test_too_few_steps():
    assert online_intervals([], []).intervals.shape == (0, 2)
    with pytest.warns(LeaveoutWarning, match="no counted step"):
        result = online_intervals(Y[:10, 0], FORECASTS[:10, 0])
    assert np.isnan(result.coverage) and result.coverage_bound == 1 and "none" in repr(result)
    assert "no step" in result.plot().get_title()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": Y[:79]}, "80.*79"),
        ({"y": np.c_[Y, Y]}, "y has 4 series but predictions has 2"),
        ({"y": np.where(np.isnan(Y), np.inf, Y)}, "y holds inf at row 30 in series 0"),
        ({"predictions": PLANNED[NAMES[::-1]]}, "put them in the order"),
        ({"predictions": PLANNED.astype(str)}, "predictions must hold numbers"),
        ({"horizon": [1, 2, 3]}, "horizon has 3 values"),
        ({"horizon": 0}, "horizon=0"),
        ({"confidence_level": 90}, "pass 0.9"),
        ({"warm_start_steps": 81}, "warm_start_steps=81"),
        ({"times": HOURS[1:]}, "times"),
    ],
)
def test_a_backtest_refuses(change, message):
    with pytest.raises(ValueError, match=message):
        online_intervals(**{"y": PAST, "predictions": PLANNED} | change)


def test_a_refused_call_leaves_the_state_as_it_was():
    online = OnlineConformal()

    def refuses(message, call, *arguments):
        before = pickle.dumps(online)
        with pytest.raises(ValueError, match=message):
            call(*arguments)
        assert pickle.dumps(online) == before

    refuses("call predict_interval before", online.update, 1.0)
    refuses("prediction holds inf in series 2", online.predict_interval, [1, 2, np.inf])
    refuses("0 series", online.predict_interval, [])
    online.warm_start(PAST[:50], PLANNED[:50])
    refuses("at row 1", online.warm_start, [[1, 2], [3, 1e200]], FORECASTS[:2])
    refuses("there are 2 series", online.warm_start, Y[:, 0], FORECASTS[:, 0])
    refuses("there are 2 series", online.predict_interval, 1.0)
    refuses("one step at a time", online.predict_interval, FORECASTS)
    refuses("in the order", online.predict_interval, PLANNED.iloc[50][::-1])
    online.predict_interval(FORECASTS[50])
    refuses("call update first", online.predict_interval, FORECASTS[51])
    refuses("call update for", online.warm_start, Y, FORECASTS)
    refuses("y holds -inf in series 1", online.update, [1, -np.inf])
    refuses("y must hold numbers", online.update, [1, "2"])
    refuses("in the order", online.update, PAST.iloc[50][::-1])
    online.update(Y[50])
    refuses("call predict_interval before", online.update, Y[50])
    assert_array_equal(online.predict_interval(FORECASTS[51]), CLEAN.intervals[51])


def test_a_state_that_cannot_fit_is_refused():
    with pytest.raises(ValueError, match="shorter horizon or period"):
        OnlineConformal(period=10**6).predict_interval(np.zeros(10**6))


@pytest.mark.parametrize(
    "damage",
    [
        {"horizon": 3},
        {"n_pending": 2},
        {"n_steps": -1},
        {"series": np.zeros((0, 0))},
        {"series": OnlineConformal()._streams.saved()["series"] * np.nan},
    ],
)
def test_a_damaged_state_is_refused(damage, tmp_path):
    lo.save(OnlineConformal().warm_start(Y, FORECASTS), path := tmp_path / "state")
    record = lo._core.saving.read(bytes(path))
    record["state"]["_streams"] |= damage
    lo._core.saving.write(record, bytes(path))
    with pytest.raises(ValueError, match="cannot be opened"):
        lo.load(path)
