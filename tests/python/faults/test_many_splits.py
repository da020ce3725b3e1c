"""Many splits hold their scores and what predictions need, and not a whole fit each."""

import pickle

import numpy as np
import pytest

from leaveout import ConformalRegressor, StableHuber, StableRidge
from leaveout.conformal._models._kernel import KernelModel

random = np.random.default_rng(0)
X = random.normal(size=(2000, 40))
Y = np.sin(X[:, 0]) + X[:, 1] + random.normal(size=2000)


@pytest.mark.parametrize("model", [StableRidge(), StableHuber()], ids=repr)
def test_another_split_costs_about_its_scores(model):
    few, many = (
        len(pickle.dumps(ConformalRegressor(model, method="multi_split", n_splits=count).fit(X, Y)))
        for count in (1, 5)
    )
    assert (many - few) / 4 < 0.03 * X.nbytes


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("kind", [StableRidge, StableHuber])
@pytest.mark.parametrize(
    ("kernel", "shape", "tuned_for"),
    [
        ("linear", (60, 3), 60),
        ("linear", (20, 600), 20),
        ("auto", (60, 3), 60),
        ("poly", (60, 3), 60),
        ("auto", (60, 3), 10**6),
    ],
)
def test_the_smaller_form_predicts_the_same(kind, kernel, shape, tuned_for, fit_intercept):
    rows, y = random.normal(size=shape), Y[: shape[0]]
    model = kind(kernel=kernel, fit_intercept=fit_intercept)
    model = model.tune(rows[:15], y[:15], n_samples=tuned_for).fit(rows, y)
    smaller = pickle.loads(pickle.dumps(model._predictor()))
    assert smaller._fit_.saved()["residuals"].size == 0
    np.testing.assert_allclose(smaller.predict(rows + 0.5), model.predict(rows + 0.5), atol=1e-9)


def test_intervals_are_those_of_whole_fits_and_the_model_shown_is_whole(monkeypatch):
    model = ConformalRegressor(StableHuber(kernel="rbf"), method="multi_split", n_splits=3)
    smaller = model.fit(X[:90, :2], Y[:90]).predict_interval(X[:9, :2])
    assert next(model.estimator_.stability_bounds(X[:1, :2])).rows == [0]
    monkeypatch.setattr(KernelModel, "_predictor", lambda self: self)
    np.testing.assert_allclose(model.fit(X[:90, :2], Y[:90]).predict_interval(X[:9, :2]), smaller)
