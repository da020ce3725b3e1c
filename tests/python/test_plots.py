"""What every plot owes its reader: named lines, ordinary numbers, and the user's text as typed."""

import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib import pyplot
from matplotlib.dates import date2num

import leaveout as lo
from given_models import Reads, skewed
from leaveout._plotting import plain_number
from samples import BUILDERS, ERRORS

X, Y = (1e6 * part for part in skewed(0, 10_000))
STRATA = np.array(["$a^$", "_b", "<c>"])[np.arange(10_000) % 3]
TIMES = pd.date_range("2024-01-01", periods=10_000, freq="h", tz="Asia/Tokyo")
FRAME = pd.DataFrame(X, columns=["size", "low", "high"])
MODEL = lo.ConformalRegressor(Reads(0)).fit(FRAME[:500], Y[:500])
BY_STRATUM = lo.ConformalRegressor(Reads(0)).fit(X[:500], Y[:500], strata=STRATA[:500])
SELECTOR = lo.ConformalSelector(Reads(0)).fit(X[:3000], Y[:3000] > 4e6)
PLOTS = {
    "one row": lambda: MODEL.plot(FRAME[:1]),
    "few rows": lambda: MODEL.plot(FRAME[:50], pd.Series(Y[:50], name="$a^$")),
    "many rows": lambda: MODEL.plot(FRAME, Y),
    "one side": lambda: MODEL.plot(FRAME, Y, side="lower", x="size"),
    "times": lambda: MODEL.plot(FRAME, Y, x=TIMES),
    "strata": lambda: BY_STRATUM.plot(X, Y, strata=STRATA),
    "strata against x": lambda: BY_STRATUM.plot(X, Y, strata=STRATA, x=X[:, 0]),
    "distribution": lambda: MODEL.predict_distribution(FRAME).plot(Y),
    "report": lambda: lo.coverage_report(Y, MODEL.predict_interval(FRAME), by=STRATA).plot(),
    "set report": lambda: lo.coverage_report(STRATA, X > 2e6, by="size").plot(),
    "selection": lambda: SELECTOR.plot(X[3000:], fdr=0.2),
    "risk": lambda: lo.control_risk(X[:, 0], Y > 4e6, metric="recall", target=0.9).plot(),
    "reliability": lambda: BUILDERS["venn_abers"]().plot(X[:, :2], Y > 4e6),
    "outliers": lambda: lo.ConformalOutlierDetector().fit(X[:500]).plot(2 * X[500:600]),
    **{
        name: lambda name=name: BUILDERS[name]().plot() for name in ("move", "rove", "mlsa", "vote")
    },
    "online": lambda: lo.online_intervals(Y, 0 * Y, times=TIMES).plot(),
    "exchangeability": lambda: lo.check_exchangeability(Y).plot(),
    "two scores": lambda: lo.check_exchangeability(Y[:2]).plot(),
    "alarm": lambda: BUILDERS["drift_alarm"]().plot(),
    "new alarm": lambda: lo.DriftAlarm(Y).plot(),
    "relaxation": lambda: BUILDERS["relaxation_limit"]().plot(),
    "no relaxation": lambda: lo.max_relaxation_time(ERRORS, 0.001).plot(),
    "errors": lambda: lo.plot_autocorrelation(ERRORS),
}


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()] if ax.get_legend() else []


@pytest.mark.parametrize("name", PLOTS)
def test_lines_are_named_and_numbers_are_plain(name):
    ax = PLOTS[name]()
    ax.figure.canvas.draw()
    in_error_bars = {part for bars in ax.containers for part in bars.get_children()}
    for line in [line for each in ax.figure.axes for line in each.get_lines()]:
        assert line in in_error_bars or line.get_label().lstrip("_") in legend_of(ax)
    texts = [ax.get_title(), ax.get_xlabel(), ax.get_ylabel(), *legend_of(ax)]
    texts += [axis.get_offset_text().get_text() for axis in (ax.xaxis, ax.yaxis)]
    assert not any(re.search(r"\de[+-]?\d", text) for text in texts)


def test_many_rows_get_a_band_of_medians_and_keep_their_own_verdicts():
    ax = PLOTS["many rows"]()
    (line,), (covered, missed, _) = ax.get_lines(), ax.collections
    assert len(line.get_xdata()) == 120
    assert np.all(np.diff(line.get_ydata()) > 0)
    share = lo.coverage(Y, MODEL.predict_interval(FRAME))
    assert (len(covered.get_offsets()), len(missed.get_offsets())) == (
        round(1e4 * share),
        round(1e4 - 1e4 * share),
    )
    assert re.fullmatch(
        r"10,000 rows, coverage \d\d\.\d%, mean width \d,\d{3},\d{3}", ax.get_title()
    )


@pytest.mark.parametrize("container", [pd.Series, pd.Index, list, lambda t: pl.Series(list(t))])
def test_times_are_drawn_in_their_own_zone(container):
    (line,) = MODEL.plot(FRAME[:9], x=container(TIMES[:9][::-1])).get_lines()
    np.testing.assert_array_equal(line.get_xdata(orig=False), date2num(TIMES[:9].tz_localize(None)))
    np.testing.assert_array_equal(line.get_ydata(), X[:9, 0][::-1])


def test_each_stratum_shows_its_coverage():
    intervals = BY_STRATUM.predict_interval(X, strata=STRATA)
    shares = [f"{c:.1%}" for c in lo.coverage_report(Y, intervals, by=STRATA).table["coverage"][1:]]
    ticks = [tick.get_text() for tick in PLOTS["strata"]().get_xticklabels()]
    assert ticks == [
        f"{name}\n{c}" for name, c in zip([r"\$a^\$", "<c>", "_b"], shares, strict=True)
    ]
    assert [text.split()[-1] for text in legend_of(PLOTS["strata against x"]())[-3:]] == shares


@pytest.mark.parametrize("sizes", [(3, 9, 88), (88, 9, 3), (48, 2, 2, 48)])
def test_the_names_of_narrow_strata_do_not_overlap(sizes):
    strata = np.resize(np.repeat(np.arange(len(sizes)), sizes), 1000)
    model = lo.ConformalRegressor(Reads(0)).fit(X[:1000], Y[:1000], strata=strata)
    ax = model.plot(X[:1000], Y[:1000], strata=strata)
    ax.figure.canvas.draw()
    boxes = [tick.get_window_extent() for tick in ax.get_xticklabels()]
    assert len(boxes) == len(sizes)
    assert boxes[0].count_overlaps(boxes[1:]) == boxes[-1].count_overlaps(boxes[:-1]) == 0


def test_the_selection_plot_zooms_on_its_picks():
    picks = SELECTOR.select(X[3000:], fdr=0.2).sum()
    ax = PLOTS["selection"]()
    assert 30 < picks < 1000
    assert ax.get_xlim()[1] == pytest.approx(2 * picks, abs=1)
    assert ax.get_ylim()[1] < 0.2


def test_a_subclass_that_knows_no_side_still_plots():
    class Older(lo.ConformalRegressor):
        def predict_interval(self, X, confidence_level=0.9, *, strata=None):
            return super().predict_interval(X, confidence_level, strata=strata)

    assert Older(Reads(0)).fit(X[:50], Y[:50]).plot(X[:5]).get_title().startswith("5 rows")


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ("age", "x='age' is no column"),
        ([1, 2], "x has 2 rows"),
        (["a", "b", "c"], "x must hold numbers"),
        (pd.to_datetime(["2020-01-01", None, None]), "x has no date at row 1"),
    ],
)
def test_a_bad_x_is_named(x, message):
    with pytest.raises(ValueError, match=message):
        MODEL.plot(FRAME[:3], x=x)


def test_plain_numbers():
    values = [0, -0.0, 12345.6, 999.7, 100, 0.001234, -2.5, 1e-12, np.inf, np.nan]
    expected = ["0", "0", "12,346", "1,000", "100", "0.00123", "-2.5", "1e-12", "∞", "nan"]
    assert list(map(plain_number, values)) == expected
