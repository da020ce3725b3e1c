"""The selector's "loo" counts most nulls without looking at them, whatever the tails of X."""

import numpy as np
import pytest

from leaveout import ConformalSelector, StableRidge


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("power", [1, 1.5])
def test_p_values_are_those_of_refitting(power, fit_intercept):
    rng = np.random.default_rng(0)
    X = rng.standard_cauchy((3200, 3))
    X = np.sign(X) * np.abs(X) ** power
    X[1000:1100] = X[0]
    wanted = X[:3000].sum(1) + rng.normal(size=3000) > 1
    ridge = StableRidge(1.0, kernel="linear", fit_intercept=fit_intercept)
    selector = ConformalSelector(ridge, method="loo", check_order=False)
    p_values = selector.fit(X[:3000], wanted).p_values(X[3000:])

    design = np.hstack([X, np.ones((3200, int(fit_intercept)))])
    penalty = np.eye(3, design.shape[1])
    labels = np.append(wanted, np.zeros(4))
    for row, p_value in zip(design[3000:], p_values, strict=True):
        rows = np.vstack([design[:3000], row])
        scores = rows @ np.linalg.lstsq(np.vstack([rows, penalty]), labels)[0]
        leads = scores[:-1][~wanted] - scores[-1]
        assert np.sum(leads >= 0) <= round(p_value * 3001) - 1 <= np.sum(leads >= -1e-8)
