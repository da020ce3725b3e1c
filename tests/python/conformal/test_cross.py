"""CV+ and jackknife+, against the whole matrix of ends, and the level that they state."""

import re

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneOut,
    LeavePOut,
    RepeatedKFold,
    ShuffleSplit,
    StratifiedKFold,
    TimeSeriesSplit,
)

import leaveout as lo
from given_models import SCORES, SIDES, Reads, Shifts, columns_for, count_covered, skewed
from leaveout import ConformalRegressor, LeaveoutWarning
from leaveout.conformal._methods import _many_splits
from leaveout.conformal._parts._folds import GIVEN_FOLDS, SHUFFLED
from leaveout.conformal._parts._partition import RANDOM_ORDER
from reference import scores as reference


def cross(model, cv=5, **options):
    return ConformalRegressor(model, method="cross", cv=cv, **options)


def proven_level(model):
    return float(re.search(r"\((\S+) for c = 0.9\)", model.guarantee_.statement)[1])


def test_three_folds_of_means():
    X, y = np.zeros((9, 1)), [0, 1, 2, 3, 4, 5, 6, 7, 17]
    model = cross(DummyRegressor(), KFold(3)).fit(X, y)
    np.testing.assert_allclose(model.predict_interval(X[:1], 0.8), [[-2, 14]], atol=1e-5)
    assert model.predict(X[:1]) == pytest.approx([5])
    with pytest.warns(LeaveoutWarning, match="needs 19 scored rows, and the fit has 9"):
        assert np.isinf(model.predict_interval(X[:1], 0.95)).all()


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize(
    ("n", "cv"),
    [(1003, KFold(5)), (40, LeaveOneOut()), (300, ShuffleSplit(30, random_state=0)), (200, None)],
)
def test_the_ends_are_those_of_the_whole_matrix(n, cv, score, tied):
    (X, y), X_test = skewed(0, n), skewed(1, 20)[0]
    if tied:
        X, y = np.ceil(X), np.ceil(y)
    rows = np.arange(n)
    uneven = [(rows[a:][b - a :], rows[a:b]) for a, b in [(0, 1), (1, 150), (150, 153)]]
    folds = uneven if cv is None else list(cv.split(X))
    model = cross(Shifts(columns_for(score)), cv or uneven, conformity_score=score).fit(X, y)
    fits = [Shifts(columns_for(score)).fit(X[train], y[train]) for train, _ in folds]
    for side in SIDES:
        candidates = [
            reference.candidate_ends(score, side, fit.predict(X[t]), y[t], fit.predict(X_test))
            for fit, (_, t) in zip(fits, folds, strict=True)
        ]
        levels = [0.9, 0.97, 0.5, 0.03]
        expected = np.stack([reference.intervals(score, side, c, candidates) for c in levels], -1)
        found = model.predict_interval(X_test, levels, side=side)
        np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-5)


def test_strata_and_noise_scales_follow_their_folds(monkeypatch):
    (X, y), X_test = skewed(2, 303), skewed(3, 30)[0]
    strata, test_strata = np.arange(303) % 3 == 0, np.arange(30) % 2 == 0
    model = cross(Shifts(), KFold(3), adaptive=True).fit(X, y, strata=strata)
    monkeypatch.setattr(_many_splits, "MOST_HELD", 50)
    found = model.predict_interval(X_test, strata=test_strata)
    for stratum in (False, True):
        candidates, asked = [], X_test[test_strata == stratum]
        for split, (_, test) in zip(model._method_.splits, KFold(3).split(X), strict=True):
            own = test[strata[test] == stratum]
            answers = [split.answer(model._query(rows, [], None))[1] for rows in (X[own], asked)]
            (outputs, test_outputs), scales = (
                [a[k] for a in answers] for k in ("predictions", "noise_scales")
            )
            assert np.ptp(scales[0]) > 0
            candidates.append(
                reference.candidate_ends("absolute", "both", outputs, y[own], test_outputs, *scales)
            )
        expected = reference.intervals("absolute", "both", 0.9, candidates)
        np.testing.assert_allclose(found[test_strata == stratum], expected, atol=1e-5)


class Contrary(DummyRegressor):
    """As unstable as a model can be: one row more or less sends it elsewhere."""

    def fit(self, X, y):
        self.seed_ = int(np.sum(np.round(1e6 * y))) % 2**32
        return self

    def predict(self, X):
        return np.random.default_rng(self.seed_).choice([-30.0, 0, 30]) * np.sign(X[:, 0] - 1)


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize("model", [Contrary(), Shifts()])
def test_jackknife_plus_covers_what_is_proven_with_each_row_in_turn(model, side):
    X, y = skewed(4, 20)
    assert (
        12
        <= count_covered(cross(model, LeaveOneOut()), X, y, 0.8, side)
        <= (20 if isinstance(model, Contrary) else 17)
    )


@pytest.mark.parametrize(
    ("n", "cv", "shortfall"),
    [
        (100, 5, 2 * 4 / 105),
        (103, 5, 2 * 4 / 105),
        (100, 50, 0.5 / 51),
        (100, KFold(50), 0.5 / 51),
        (30, LeaveOneOut(), 0),
        # Unequal folds, folds that overlap, and models that leave out more than their fold.
        (101, KFold(50), 2 * 49 / 151),
        (100, RepeatedKFold(n_splits=10, n_repeats=2), 2 * 19 / 220),
        (100, TimeSeriesSplit(19), 2 * 18 / 114),
        (100, ShuffleSplit(1), 0),
    ],
)
def test_the_guarantee_states_the_proven_level(n, cv, shortfall):
    model = cross(Shifts(), cv).fit(*skewed(5, n))
    assert model.guarantee_.kind == "finite_sample"
    assert 0.8 - shortfall - 1e-4 <= proven_level(model) <= 0.8 - shortfall + 1e-12
    named = model.guarantee_.assumptions
    # Only folds that the seed draws make up for sorted rows.
    assert isinstance(cv, int) == (RANDOM_ORDER in named)
    assert isinstance(cv, int) != (GIVEN_FOLDS in named) == (SHUFFLED in named)


def test_the_smallest_stratum_sets_the_stated_level():
    X, y = skewed(6, 100)
    strata = np.arange(100) % 5 == 0
    assert proven_level(cross(Shifts(), KFold(5)).fit(X, y, strata=strata)) == pytest.approx(
        0.48, abs=2e-4
    )
    assert proven_level(cross(Shifts(), LeaveOneOut()).fit(X, y, strata=strata)) == 0.8


def test_folds_that_are_chosen_by_the_labels_prove_nothing():
    X, y = skewed(7, 100)
    model = cross(Shifts(), StratifiedKFold(3)).fit(X, 1.0 + (y > 1))
    assert model.guarantee_.kind == "heuristic"
    assert model.guarantee_.statement.startswith("cv reads X or y")


def test_rows_left_over_join_every_fit():
    class Counts(Shifts):
        def fit(self, X, y):
            self.labels_ = set(y)
            return super().fit(X, y)

    X, y = skewed(8, 23)
    model = cross(Counts()).fit(X, y)
    seen = [split.fit.learner.model.labels_ for split in model._method_.splits]
    assert [len(labels) for labels in seen] == [19] * 5
    assert len(set.intersection(*seen)) == 3


ROWS = np.arange(40)


@pytest.mark.parametrize(
    ("cv", "message"),
    [
        *[(cv, "must be a number of folds") for cv in (1, -1, True, 2.5, "loo", None, KFold)],
        (41, "cv=41 is more folds than X has rows"),
        ([], "cv gives 0 folds"),
        (LeavePOut(5), "cv gives 658,008 folds"),
        (GroupKFold(), "cv=list"),
        ([1, 2], "entry 0 of cv is no"),
        ([(ROWS[:30], ROWS[29:])], "has row 29 on both sides"),
        ([(ROWS[:30], ROWS[30:] + 1)], "test rows of fold 0 of cv must be"),
        ([(ROWS[:0], ROWS)], "train rows of fold 0 of cv must be"),
    ],
)
def test_bad_folds_are_refused(cv, message):
    with pytest.raises(ValueError, match=message):
        cross(Ridge(), cv).fit(*skewed(9, 40))


def test_a_fitted_model_has_no_folds():
    with pytest.raises(ValueError, match="method='cross' does not work with Reads; use 'split'"):
        cross(Reads(0)).fit(*skewed(9, 40))


def test_workers_and_a_dask_cluster_give_the_same_intervals():
    X, y = skewed(10, 200)
    model = cross(ExtraTreesRegressor(3, n_jobs=1), KFold(4, shuffle=True), adaptive=True)

    def run(n_jobs):
        model.set_params(n_jobs=n_jobs).fit(X, y, fit_params={"sample_weight": X[:, 0]})
        return model.predict_interval(X)

    expected = run(None)
    assert lo.mean_width(expected) > 0
    with joblib.parallel_config(backend="threading"):
        np.testing.assert_array_equal(run(2), expected)
    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **settings) as cluster, Client(cluster) as client:
        with joblib.parallel_config(backend="dask"):
            np.testing.assert_array_equal(run(2), expected)
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 0
