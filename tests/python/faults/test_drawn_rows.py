"""What guarantees say where rows are drawn by position, and where `predict` lies under a vote."""

import numpy as np
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeRegressor

from leaveout import ConformalRegressor, ConformalSelector, StableHuber, StableRidge

random = np.random.default_rng(0)
X = random.normal(size=(700, 2))
Y = X.sum(axis=1) + random.normal(size=700)
FROZEN = FrozenEstimator(Ridge().fit(X[-99:], Y[-99:]))


def mentions_order(model):
    assumptions = model.fit(X[:60], Y[:60]).guarantee_.assumptions
    return any(
        "random order, or else this is an average over random_state" in a for a in assumptions
    )


@pytest.mark.parametrize(
    "model",
    [
        ConformalRegressor(),
        ConformalRegressor(StableRidge(1.0), adaptive=True),
        *(ConformalRegressor(StableHuber(), method=m) for m in ("loo", "replace_one", "full")),
        *(
            ConformalRegressor(Ridge(), method=m)
            for m in ("split", "multi_split", "exchangeable_split")
        ),
        ConformalRegressor(FROZEN, adaptive=True),
        *(ConformalSelector(method=m) for m in ("auto", "split", "loo", "replace_one")),
        *(ConformalSelector(StableHuber(), method=m) for m in ("loo", "replace_one")),
    ],
    ids=repr,
)
def test_a_guarantee_assumes_random_order_wherever_rows_are_drawn(model):
    assert mentions_order(model)


@pytest.mark.parametrize(
    "model",
    [
        ConformalRegressor(StableRidge(1.0)),
        ConformalRegressor(FROZEN),
        ConformalSelector(FROZEN),
        ConformalSelector(method="transductive"),
    ],
    ids=repr,
)
def test_and_nowhere_else(model):
    assert not mentions_order(model)


@pytest.mark.parametrize(("method", "most"), [("multi_split", 0), ("exchangeable_split", 0.1)])
def test_how_often_the_prediction_lies_outside_a_voted_interval(method, most):
    model = ConformalRegressor(DecisionTreeRegressor(), method=method).fit(X[:200], Y[:200])
    (lower, upper), predictions = model.predict_interval(X[200:]).T, model.predict(X[200:])
    assert np.mean((predictions < lower) | (predictions > upper)) <= most
    assert "can lie outside" in ConformalRegressor.__doc__
