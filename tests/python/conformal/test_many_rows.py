"""The paths that only large fits and batches take, against plain formulas and small calls."""

import numpy as np
import pytest

from leaveout import ConformalRegressor, StableHuber, StableRidge
from reference import ridge


def draw(rows, cols, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, cols))
    return X, X[:, 0] + rng.standard_t(3, rows)


# Rows along one line take ρ to its limit, where the middle of a shortlist is not enough.
@pytest.mark.parametrize("spread", [1, 1e-3])
def test_ridge_in_a_large_batch_is_the_closed_form(spread):
    X, y = draw(18_000, 40)
    X[9000:, 1:] *= spread
    X[9000:, 0] *= np.geomspace(0.1, 300, 9000)
    model = ConformalRegressor(StableRidge(1.0)).fit(X[:9000], y[:9000])
    found = [model.set_params(n_jobs=k).predict_interval(X[9000:], [0.9, 0.5]) for k in (1, 2, 5)]
    np.testing.assert_array_equal(found[0], found[1])
    np.testing.assert_array_equal(found[0], found[2])
    for k, level in enumerate([0.9, 0.5]):
        expected = ridge.closed_form(X[:9000], y[:9000], X[9000::45], level, 1.0)
        slack = np.abs(found[0][::45, :, k] - expected) / np.diff(expected)
        np.testing.assert_allclose(slack, 1e-7, rtol=0.05)


def test_the_first_bad_row_is_named_whichever_thread_meets_one():
    X, y = draw(20_000, 2)
    model = ConformalRegressor(StableRidge(1.0), n_jobs=2).fit(X[:99], y[:99])
    X[[4300, 4360, 8200], 1] = np.nan
    with pytest.raises(ValueError, match="NaN at row 4300"):
        model.predict_interval(X)
    with pytest.raises(ValueError, match="NaN at row 4300"):
        model.fit(X, y)


@pytest.mark.parametrize("start_misleads", [False, True])
def test_huber_from_a_thinned_start_reaches_the_minimum(start_misleads):
    X, y = draw(13_000, 3)
    y[::24] += 50 * start_misleads * X[::24, 1]
    model = StableHuber(1.0, epsilon=1.0).fit(X, y)
    forces = np.clip(y - model.predict(X), -1, 1)
    np.testing.assert_allclose([forces.sum(), *(forces @ X - model.coef_)], 0, atol=1e-3)
    saved = model._fit_.saved()["solution"]
    np.testing.assert_allclose(saved["residuals"], y - model.predict(X), atol=1e-12)
