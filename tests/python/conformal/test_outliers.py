"""`ConformalOutlierDetector`: its p-values, its false discovery rate and its models."""

import itertools

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.covariance import EllipticEnvelope
from sklearn.ensemble import IsolationForest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KernelDensity, LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM

import leaveout as lo
from leaveout import ConformalOutlierDetector
from support import assert_passes_sklearn_checks, assert_same_in_threads_and_after_fork, layouts

RANDOM = np.random.default_rng(0)
CLEAN = RANDOM.normal(size=(400, 3))
# Sixty inliers and then twenty outliers.
NEW = np.vstack([RANDOM.normal(size=(60, 3)), 9 + RANDOM.normal(size=(20, 3))])
quiet = pytest.mark.filterwarnings("ignore:nothing (is|can be)")


class FirstColumn:
    """A fitted detector, for which a larger first column is stranger."""

    def score_samples(self, X):
        return -np.asarray(X)[:, 0]


def calibrated(scores, **options):
    return ConformalOutlierDetector(FirstColumn(), **options).fit(np.c_[scores])


def test_p_values_count_ties_and_infinite_scores():
    found = calibrated([1, 2, 2, 3]).p_values(np.c_[[2, 2 + 4e-16, 0, 4, np.inf]])
    np.testing.assert_array_equal(found, [0.8, 0.8, 1, 0.2, 0.2])


def test_the_default_is_the_mean_distance_to_five_neighbors():
    X, new = (np.c_[1e3 + part[:, 0], 1e9 * part[:, 1], part[:, 2] > 0] for part in (CLEAN, NEW))
    model = ConformalOutlierDetector().fit(X)
    scored = model._method_.fit.partition.scored

    def scores(rows):
        units = np.maximum(X[~scored].std(axis=0), np.ptp(X[~scored], axis=0) / 3)
        distances = cdist(rows / units, X[~scored] / units)
        return np.sort(distances)[:, :5].mean(axis=1)

    expected = (1 + (scores(X[scored]) >= scores(new)[:, None]).sum(axis=1)) / 201
    np.testing.assert_array_equal(model.p_values(new), expected)


def mixed_frame(rows, seed):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "size": np.where(random.random(rows) < 0.1, np.nan, random.normal(size=rows).round()),
            "kind": random.zipf(1.7, rows).clip(0, 15).astype(str).astype(object) + "k",
            "flag": random.random(rows) < 0.5,
        }
    )


@pytest.mark.filterwarnings("ignore:.*categor")
@pytest.mark.parametrize("estimator", [None, IsolationForest(n_estimators=2)])
def test_p_values_are_valid_with_each_scored_row_as_the_new_one(estimator):
    """Rare categories, missing values and ties must not set a scored row apart from a new one."""
    frame = mixed_frame(41, 0)
    scored = ConformalOutlierDetector(estimator).fit(frame[:40])._method_.fit.partition.scored
    p_values = []
    for new in [*np.flatnonzero(scored), 40]:
        order = np.arange(41)
        order[[new, 40]] = order[[40, new]]
        model = ConformalOutlierDetector(estimator).fit(frame.iloc[order[:40]])
        p_values.append(model.p_values(frame.iloc[[new]])[0])
    # Each is the share of the 21 rows that are at least as strange.
    np.testing.assert_allclose(p_values, [np.mean(np.less_equal(p_values, p)) for p in p_values])
    assert len(set(p_values)) > 4


@quiet
@pytest.mark.parametrize("scores", [np.arange(12.0), np.arange(12.0) // 2])
def test_the_false_discovery_rate_over_every_choice_of_new_inliers(scores):
    shares = []
    for new in map(list, itertools.combinations(range(12), 3)):
        picked = calibrated(np.delete(scores, new)).select(np.c_[[*scores[new], 99, 8.5]], fdr=0.5)
        shares.append(picked[:3].sum() / max(picked.sum(), 1))
    assert 0.15 < np.mean(shares) <= 0.5 * 3 / 5 + 1e-12


DETECTORS = {
    "default": None,
    "forest": IsolationForest(n_estimators=20),
    "svm": OneClassSVM(),
    "local factor": LocalOutlierFactor(),
    "envelope": EllipticEnvelope(),
    "mixture": GaussianMixture(),
    "density with zeros": KernelDensity(kernel="tophat", bandwidth=3.0),
    "pipeline": make_pipeline(StandardScaler(), LocalOutlierFactor()),
}


@pytest.mark.parametrize("name", DETECTORS)
def test_detectors_find_plain_outliers_fitted_already_or_not(name):
    given = DETECTORS[name]
    before = repr(given)
    model = ConformalOutlierDetector(given).fit(CLEAN[:300])
    assert repr(given) == before
    models = [model]
    if given is not None:
        models.append(ConformalOutlierDetector(FrozenEstimator(model.estimator_)).fit(CLEAN[300:]))
        assert models[1].n_calibration_ == 100
        assert any("never saw" in line for line in models[1].guarantee_.assumptions)
    for each in models:
        picked = each.select(NEW, fdr=0.2)
        assert picked[60:].all()
        assert picked[:60].mean() < 0.25
        assert each.guarantee_.kind == "finite_sample"
        np.testing.assert_array_equal(picked, each.q_values(NEW) <= 0.2)
        np.testing.assert_array_equal(each.predict(NEW) == -1, each.p_values(NEW) <= 0.05)


def test_scores_of_pyod_are_read_the_other_way_round():
    class Detector:
        __module__ = "pyod.models.base"

        def decision_function(self, X):
            return X[:, 0]

    found = ConformalOutlierDetector(Detector()).fit(CLEAN).p_values(NEW)
    np.testing.assert_array_equal(found, calibrated(CLEAN).p_values(NEW))


def test_a_detector_that_reads_the_rest_of_its_batch_proves_nothing():
    class Ranks:
        def score_samples(self, X):
            return X[:, 0].argsort().argsort() / len(X)

    with pytest.warns(lo.LeaveoutWarning, match="differently from call to call"):
        assert ConformalOutlierDetector(Ranks()).fit(CLEAN).guarantee_.kind == "heuristic"


def test_documents_go_through_a_preprocessor_and_weights_follow_their_rows():
    texts = [" ".join(RANDOM.choice(["red", "green", "blue"], 6)) for _ in range(80)]
    model = ConformalOutlierDetector(OneClassSVM(), preprocessor=TfidfVectorizer())
    model.fit(texts, fit_params={"sample_weight": np.linspace(1, 2, 80)})
    assert model.predict(["red green blue", "other words"]).tolist() == [1, -1]


@pytest.mark.parametrize("estimator", [None, IsolationForest(n_estimators=5)])
def test_any_container_gives_the_same_p_values(estimator):
    def p_values(X):
        return ConformalOutlierDetector(estimator).fit(X).p_values(X)

    frame = mixed_frame(100, 1)
    expected = p_values(frame)
    others = [pl.from_pandas(frame), pa.table(frame), frame.astype({"kind": "category"})]
    for other in others:
        np.testing.assert_array_equal(p_values(other), expected)
    for other in layouts(CLEAN[:50]).values():
        np.testing.assert_array_equal(p_values(other), p_values(CLEAN[:50]))


def test_the_default_sees_new_categories_and_huge_values_but_not_its_batch():
    frame = pd.DataFrame({"a": CLEAN[:, 0], "b": ["x", "y"] * 200, "constant": 1.0})
    new = pd.DataFrame({"a": [0, 0, 1e308, np.nan], "b": ["x", "z", "x", "y"], "constant": 1.0})
    model = ConformalOutlierDetector().fit(frame)
    with pytest.warns(lo.LeaveoutWarning, match="'z'"):
        model.p_values(pd.concat([new] * 20))
    p_values = model.p_values(new)
    assert (p_values < 0.01).tolist() == [False, True, True, False]
    assert [model.p_values(new[k : k + 1])[0] for k in range(4)] == p_values.tolist()
    assert model.select(new[:0]).shape == (0,)
    assert_same_in_threads_and_after_fork(lambda: model.p_values(frame))


def test_an_archive_takes_back_only_the_same_fit(tmp_path):
    fitted, other = (KernelDensity().fit(rows) for rows in (CLEAN[:50], CLEAN[50:100]))
    model = ConformalOutlierDetector(FrozenEstimator(fitted)).fit(CLEAN[100:])
    lo.save(model, tmp_path / "model")
    opened = lo.load(tmp_path / "model", estimator=fitted)
    np.testing.assert_array_equal(opened.p_values(NEW), model.p_values(NEW))
    with pytest.raises(ValueError, match="predicts otherwise"):
        lo.load(tmp_path / "model", estimator=other)


def test_too_few_calibration_rows_get_a_warning():
    with pytest.warns(lo.LeaveoutWarning, match="fdr=0.1 needs 9 calibration rows.* has 8"):
        assert not calibrated(np.arange(8)).select([[99]]).any()
    assert calibrated(np.arange(9)).select([[99]]).all()
    with pytest.warns(lo.LeaveoutWarning, match="false_alarm_rate=0.05 needs 19 calibration rows"):
        assert calibrated(np.arange(18)).predict([[99]]) == 1
    assert calibrated(np.arange(19)).predict([[99]]) == -1
    batch = np.c_[[999, 999, *[0] * 18]]
    with pytest.warns(lo.LeaveoutWarning, match="2 of these 20 rows.*takes 99 calibration rows"):
        calibrated(np.arange(98)).select(batch)
    assert calibrated(np.arange(99)).select(batch).sum() == 2
    assert not calibrated(np.arange(98)).select(batch[2:]).any()


@pytest.mark.parametrize(
    ("estimator", "X", "message"),
    [
        (LogisticRegression(), CLEAN, "learns from labels.*ConformalSelector"),
        (KMeans(), CLEAN, "neither score_samples nor decision_function"),
        (FrozenEstimator(LocalOutlierFactor().fit(CLEAN)), CLEAN, "novelty=True"),
        (FirstColumn(), [[0], [np.nan]], "score_samples of FirstColumn holds NaN, first at row 1"),
        (OneClassSVM(kernel="precomputed"), CLEAN, "precomputed"),
        (None, [[0], [1], [np.inf]], "inf at row 2"),
        (None, [[0]], "1 sample"),
    ],
)
def test_bad_input_is_named(estimator, X, message):
    with pytest.raises(ValueError, match=message):
        ConformalOutlierDetector(estimator).fit(X)


@pytest.mark.parametrize("estimator", [None, KernelDensity()])
def test_scikit_learn_conventions(estimator):
    assert_passes_sklearn_checks(ConformalOutlierDetector(estimator))
