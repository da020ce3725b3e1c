"""A model that overwrites its rows gives what one that copies them gives, and spares the user's."""

import numpy as np
import pandas as pd
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, QuantileRegressor, Ridge
from sklearn.neighbors import KernelDensity
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import leaveout as lo

RANDOM = np.random.default_rng(0)
ROWS = RANDOM.normal(size=(600, 2))
LABELS = ROWS[:, 0] + np.exp(ROWS[:, 1]) * RANDOM.normal(size=600)
ROWS = 10 * ROWS + 100
Y, OTHER_Y = LABELS[:400], LABELS[400:]


def trained(model, X, y=OTHER_Y):
    return model.fit(X[400:].copy(), y)


def intervals(model, X, rows=20, **options):
    fitted = lo.ConformalRegressor(model, random_state=0, **options).fit(X[:400], Y)
    return fitted.predict_interval(X[:rows]), fitted.predict(X[:rows])


def quantiles(scaled, X):
    pair = tuple(scaled(QuantileRegressor(quantile=q, alpha=0)) for q in (0.05, 0.95))
    return intervals(pair, X, conformity_score="quantile")


def selection(model, X, method):
    fitted = lo.ConformalSelector(model, method=method, random_state=0).fit(X[:400], Y > 0)
    return [fitted.p_values(X[:3])]


def sets(scaled, X, method):
    model = lo.ConformalClassifier(
        scaled(LogisticRegression()), method=method, conformity_score="aps", cv=2
    )
    return model.fit(X[:400], Y > 0).p_values(X), model.predict_proba(X)


def probabilities(scaled, X):
    fitted = lo.VennAbersClassifier(scaled(LogisticRegression())).fit(X[:400], Y > 0)
    return fitted.predict_proba_interval(X), fitted.predict_proba(X)


def outliers(scaled, X):
    return [lo.ConformalOutlierDetector(scaled(KernelDensity())).fit(X[:400]).p_values(X)]


def vote_on_classes(scaled, X):
    fitted = lo.ROVEClassifier(scaled(LogisticRegression()), n_candidates=3, n_votes=5)
    fitted.fit(X[:400], Y > 0)
    return fitted.predict(X), fitted.predict_proba(X), fitted.decision_function(X)


def level_sets(scaled, X):
    candidates = [trained(scaled(Ridge(alpha)), X) for alpha in (1e4, 100, 1)]
    return [lo.LevelSetRegressor(candidates).fit(X[:400], np.clip(Y, -5, 5)).predict(X)]


def certificate(scaled, X):
    model = trained(scaled(LogisticRegression()), X, OTHER_Y > 0)
    return [lo.certify_classifier(model, X[:400], Y > 0, dependence=lo.Independent()).raw_bound]


CALLS = {
    **{
        method: lambda scaled, X, method=method: intervals(scaled(Ridge()), X, method=method)
        for method in ("split", "cross", "multi_split", "exchangeable_split")
    },
    "full": lambda scaled, X: intervals(scaled(Ridge()), X, rows=1, method="full"),
    "adaptive": lambda scaled, X: intervals(scaled(Ridge()), X, adaptive=True),
    "frozen": lambda scaled, X: intervals(
        FrozenEstimator(trained(scaled(Ridge()), X)), X, adaptive=True
    ),
    "quantiles": quantiles,
    "selection": lambda scaled, X: selection(scaled(LogisticRegression()), X, "split"),
    "split sets": lambda scaled, X: sets(scaled, X, "split"),
    "cross sets": lambda scaled, X: sets(scaled, X, "cross"),
    "probabilities": probabilities,
    "outliers": outliers,
    "vote": lambda scaled, X: [
        lo.ROVERegressor(scaled(Ridge()), n_candidates=3, n_votes=5).fit(X[:400], Y).predict(X)
    ],
    "vote and refit": lambda scaled, X: [
        lo.ROVERegressor(scaled(Ridge()), n_candidates=3, n_votes=5, refit=True)
        .fit(X[:400], Y)
        .predict(X)
    ],
    "vote on classes": vote_on_classes,
    "level sets": level_sets,
    "certificate": certificate,
}


@pytest.mark.parametrize("container", [np.array, pd.DataFrame])
@pytest.mark.parametrize("name", CALLS)
def test_working_in_place_changes_nothing(name, container):
    X = container(ROWS.copy())

    def answers(copy):
        return CALLS[name](lambda last: make_pipeline(StandardScaler(copy=copy), last), X)

    for expected, found in zip(answers(True), answers(False), strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-9)
    np.testing.assert_array_equal(X, ROWS)


def halve(rows):
    rows /= 2
    return rows


def test_a_preprocessor_may_write_to_rows_that_came_read_only():
    X = ROWS.copy()
    X.flags.writeable = False
    found, _ = intervals(Ridge(), X, preprocessor=FunctionTransformer(halve))
    np.testing.assert_allclose(found, intervals(Ridge(), ROWS / 2)[0])
