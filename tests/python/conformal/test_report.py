"""The coverage report, metrics at several levels, and the scorer."""

import datetime
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from scipy.stats import binomtest, sem
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_validate

import leaveout as lo
from given_models import Reads, skewed

X, Y = skewed(0, 400)
LEVELS = [0.9, 0.5]
MODEL = lo.ConformalRegressor(Reads(0)).fit(*skewed(1, 400))
SEVERAL = MODEL.predict_interval(X, LEVELS)
ENDS = SEVERAL[:, :, 0]


def test_every_figure_is_that_of_its_group():
    by = np.array(["b", "a", None, "a"] * 100, object)
    several = SEVERAL * X[:, 1, None, None] / X[:, 0, None, None]
    frame = lo.coverage_report(Y, several, by=by, confidence_level=LEVELS).to_frame()
    assert frame["group"].tolist() == ["all", "a", "b", "(missing)"] * 2
    for line in frame.itertuples():
        rows = {"all": Y > 0, "(missing)": pd.isna(by)}.get(line.group, by == line.group)
        y, ends = Y[rows], several[rows, :, LEVELS.index(line.confidence_level)]
        below, above = np.sum(y < ends[:, 0]), np.sum(y > ends[:, 1])
        test = binomtest(len(y) - below - above, len(y))
        assert (line.n_rows, line.n_below, line.n_above) == (len(y), below, above)
        np.testing.assert_allclose(
            [
                line.coverage,
                line.coverage_low,
                line.coverage_high,
                line.mean_width,
                line.width_error,
            ],
            [
                test.statistic,
                *test.proportion_ci(),
                np.ptp(ends, axis=1).mean(),
                sem(np.ptp(ends, axis=1)),
            ],
        )
        assert line.interval_score == lo.interval_score(y, ends, line.confidence_level)


@pytest.mark.parametrize(
    "by", ["prediction", X[:, 0], pl.Series(X[:, 0]), np.argsort(np.argsort(X[:, 0]))]
)
def test_a_number_is_cut_into_equal_bands(by):
    report = lo.coverage_report(Y, ENDS, by=by)
    quarters = np.argsort(X[:, 0]).reshape(4, -1)
    assert report.table["coverage"][1:].tolist() == [lo.coverage(Y[q], ENDS[q]) for q in quarters]
    assert report.guarantee.kind == "asymptotic"
    assert [line.endswith("short") for line in str(report).splitlines()[2:7]] == [False] * 4 + [
        True
    ]


DAYS = [datetime.date(2020, 1, 1) + datetime.timedelta(k) for k in range(400)]


@pytest.mark.parametrize(
    ("by", "groups", "first"),
    [
        (np.arange(400) % 3 / 2, 3, "0"),
        (np.arange(400) % 2 == 0, 2, "False"),
        (pd.Series(np.arange(400) % 50, dtype="category"), 50, "0"),
        (np.r_[np.zeros(350), np.arange(50) + 1], 2, "0"),
        (1e9 + np.arange(400) / 1000, 4, "1000000000 to 1000000000.099"),
        (DAYS, 4, "2020-01-01 to 2020-04-09"),
        (pd.Series(pd.to_datetime(DAYS)), 4, "2020-01-01 to 2020-04-09"),
        (pd.array([None, 1] * 200, "Int64"), 2, "1"),
        (np.full(400, np.nan), 1, "(missing)"),
        ("width", 1, lo._plotting.plain_number(lo.mean_width(ENDS))),
    ],
)
def test_groups_get_plain_names(by, groups, first):
    table = lo.coverage_report(Y, ENDS, by=by).table
    assert (len(table["group"]), table["group"][1]) == (1 + groups, first)
    assert table["n_rows"][1:].sum() == 400


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_widths_that_differ_by_rounding_are_one_group(dtype):
    middles = np.random.default_rng(0).uniform(0, 1e4, 1000).astype(dtype)
    radii = np.where(np.arange(1000) < 300, 10.1, 30.3).astype(dtype)
    ends = np.column_stack([middles - radii, middles + radii])
    assert lo.coverage_report(middles, ends, by="width").table["n_rows"].tolist() == [
        1000,
        300,
        700,
    ]


def test_text_stays_text_and_many_groups_show_the_worst():
    by = np.where(X[:, 0] > 3, "<b>$a^$\nb", np.arange(400).astype(str))
    report = lo.coverage_report(Y, ENDS, by=by)
    assert "the 30 least covered of" in str(report)
    assert "<b>$a^$\\nb" in str(report)
    assert "&lt;b&gt;" in report._repr_html_()
    assert len(report.to_frame("polars")) == len(set(by)) + 1


def test_one_sided_intervals_and_saving(tmp_path):
    report = lo.coverage_report(Y, MODEL.predict_interval(X, side="lower"), by="prediction")
    assert (report.table["n_above"].max(), len(report.table["group"])) == (0, 5)
    assert "∞" in str(report)
    lo.save(report, tmp_path / "report.leaveout")
    for other in (lo.load(tmp_path / "report.leaveout"), pickle.loads(pickle.dumps(report))):
        pd.testing.assert_frame_equal(other.to_frame(), report.to_frame())


def test_metrics_take_several_levels():
    by_level = list(zip(np.moveaxis(SEVERAL, 2, 0), LEVELS, strict=True))
    assert lo.coverage(Y, SEVERAL).tolist() == [lo.coverage(Y, ends) for ends, _ in by_level]
    assert lo.mean_width(SEVERAL).tolist() == [lo.mean_width(ends) for ends, _ in by_level]
    expected = [lo.interval_score(Y, *pair) for pair in by_level]
    assert lo.interval_score(Y, SEVERAL, LEVELS).tolist() == expected
    for function in (lo.interval_score, lo.coverage_report):
        with pytest.raises(ValueError, match=r"confidence_level=0\.9 does not match intervals"):
            function(Y, SEVERAL)


def test_the_scorer_serves_cross_validate():
    names = ("coverage", "neg_mean_width", "neg_interval_score")
    scoring = {name: lo.interval_scorer(name, confidence_level=0.8) for name in names}
    model = lo.ConformalRegressor(Ridge())
    found = cross_validate(model, X, Y, cv=KFold(2), scoring=pickle.loads(pickle.dumps(scoring)))
    y, ends = Y[:200], model.fit(X[200:], Y[200:]).predict_interval(X[:200], 0.8)
    expected = [lo.coverage(y, ends), -lo.mean_width(ends), -lo.interval_score(y, ends, 0.8)]
    assert [found[f"test_{name}"][0] for name in names] == expected
    with pytest.raises(ValueError, match="put ConformalRegressor outermost"):
        scoring["coverage"](Ridge(), X, Y)


def test_the_scorer_gets_the_strata_of_each_fold():
    strata, scorer = np.arange(len(Y)) % 2, lo.interval_scorer("neg_mean_width")
    y = Y * (1 + 9 * strata)
    with sklearn.config_context(enable_metadata_routing=True):
        model = lo.ConformalRegressor(Ridge()).set_fit_request(strata=True)
        for scoring in (scorer, {"score": scorer}):
            found = cross_validate(
                model, X, y, cv=KFold(2), scoring=scoring, params={"strata": strata}
            )
            model.fit(X[200:], y[200:], strata=strata[200:])
            ends = model.predict_interval(X[:200], strata=strata[:200])
            assert found["test_score"][0] == -lo.mean_width(ends)
    with pytest.raises(ValueError, match=r"the scorer got none.*enable_metadata_routing"):
        scorer(model, X, y)


def test_the_scorer_says_how_to_score_under_a_shift():
    weights, scorer = 1.0 + (X[:, 0] > 0), lo.interval_scorer("neg_mean_width")
    model = lo.ConformalRegressor(Ridge()).fit(X, Y, shift_weights=weights)
    with pytest.raises(ValueError, match=r"new population.*scorer\(model, X, y, shift_weights="):
        scorer(model, X, Y)
    ends = model.predict_interval(X, shift_weights=weights)
    assert scorer(model, X, Y, shift_weights=weights) == -lo.mean_width(ends)
