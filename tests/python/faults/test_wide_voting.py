"""ROVE with more columns than rows."""

import warnings

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from leaveout import LeaveoutWarning, ROVERegressor, _core, rove


def sample(rows, cols, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, cols))
    return X, X[:, :3].sum(1) + rng.normal(size=rows)


def least_norm_fit(X, y):
    centred = X - X.mean(0)
    spreads = np.where(np.ptp(X, axis=0) > 0, np.linalg.norm(centred, axis=0), np.inf)
    coefficients = np.linalg.lstsq(centred / spreads, y - y.mean(), rcond=1e-7)[0] / spreads
    return coefficients, y.mean() - X.mean(0) @ coefficients


@pytest.mark.parametrize("kind", ["plain", "repeated", "sparse", "uneven", "low rank"])
@pytest.mark.parametrize("size", [1, 2, 35])
def test_wide_candidates_have_the_least_norm(kind, size):
    X, y = sample(40, 300)
    if kind == "repeated":
        X[20:] = X[:20]
    elif kind == "sparse":
        X = (X > 2).astype(float)
    elif kind == "uneven":
        X = (X + 100) * np.geomspace(1e-9, 1e9, 300)
    elif kind == "low rank":
        X = X[:, :3] @ X[:3]
    options = {"n_candidates": 5, "candidate_sizes": [size]}
    subsamples = _core.voting.RovePlan(40, options).candidates
    fits = _core.voting.fit_least_squares(X, y, subsamples, _core.Execution(2, None))
    for b, fit in enumerate(fits):
        rows = subsamples.rows(b)
        coefficients, intercept = least_norm_fit(X[rows], y[rows])
        units = X.std(0)
        np.testing.assert_allclose(fit["coefficients"] * units, coefficients * units, atol=1e-8)
        assert fit["intercept"] == pytest.approx(intercept, abs=1e-6)


def test_wide_data_is_checked_in_rows_that_no_candidate_holds():
    X, y = sample(40, 60)
    X[17, 3] = np.nan
    subsamples = _core.voting.RovePlan(40, {"n_candidates": 1, "candidate_sizes": [1]}).candidates
    with pytest.raises(ValueError, match="NaN at row 17, column 3"):
        _core.voting.fit_least_squares(X, y, subsamples, _core.Execution(1, None))


@pytest.mark.parametrize("shape", [(31, 65), (31, 30), (12, 200)])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"loss": "absolute_error"},
        {"loss": lambda y, predicted: (y - predicted) ** 4},
        {"candidate_size": 0.95},
        {"epsilon": 0.0},
        {"estimator": LinearRegression(), "candidate_size": "ladder"},
    ],
)
def test_rounding_does_not_choose_the_winner(shape, options):
    X, y = sample(*shape)
    votes = []
    for factor in (1, 3, 1e-9):
        with pytest.warns(LeaveoutWarning, match="reproduce the rows"):
            votes.append(ROVERegressor(**options).fit(X, factor * y))
    for vote in votes:
        assert not vote.decisive_
        assert vote.winner_index_ == votes[0].winner_index_
        np.testing.assert_array_equal(vote.vote_shares_, votes[0].vote_shares_)


def test_a_function_that_reproduces_its_rows_gets_the_same_warning():
    def learn(rows):
        return np.linalg.lstsq(*rows)[0]

    def loss(answer, rows):
        return (rows[0] @ answer - rows[1]) ** 2

    with pytest.warns(LeaveoutWarning, match="reproduce the rows"):
        result = rove(learn, loss, sample(31, 65), candidate_size="ladder")
    assert not result.decisive
    assert result.vote_shares[result.winner_index] == 1


@pytest.mark.parametrize("rows", [12, 20, 40, 200])
@pytest.mark.parametrize("n_wild", [1, 3])
def test_ordinary_losses_beside_wild_ones_are_not_taken_for_rounding(rows, n_wild):
    for seed in range(20):
        X, y = sample(rows, 2, seed)
        y[:n_wild] = 1e15
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            ROVERegressor(random_state=seed).fit(X, y)
        assert not any("reproduce" in str(warning.message) for warning in caught)
