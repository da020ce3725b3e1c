"""Coverage by seeded simulation. The tolerance is three standard errors over the runs."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.tree import DecisionTreeRegressor

from leaveout import ConformalRegressor, StableRidge, mean_width

TEST_ROWS = 100


def draw(rng, n, noise="normal"):
    X = rng.normal(size=(n, 3))
    signal = np.sin(2 * X[:, 0]) + X[:, 1]
    errors = rng.standard_cauchy(n) if noise == "cauchy" else rng.normal(size=n)
    y = signal + errors * (np.exp(X[:, 2]) if noise == "unequal" else 0.5)
    return X, np.round(y / 2) if noise == "tied" else y


def assert_covers(shares, level=0.9):
    error = np.std(shares, ddof=1) / np.sqrt(len(shares))
    assert error < 0.015, "too few runs to notice a loss of coverage"
    assert np.mean(shares) >= level - 3 * error


def covered(intervals, y):
    return (intervals[:, 0] <= y) & (y <= intervals[:, 1])


def simulate(model, make_data, n, runs):
    shares = []
    for run in range(runs):
        X, y = make_data(np.random.default_rng(run), n + max(TEST_ROWS, n))
        model.set_params(n_jobs=1).fit(X[:n], y[:n])
        shares.append(covered(model.predict_interval(X[n:]), y[n:]).mean())
    assert model.guarantee_.kind == "finite_sample"
    return shares


class WithLandmarks(StableRidge):
    """Takes the path of large data on small data."""

    def _tune(self, pilot, y, n_samples, count_bound, run):
        return super()._tune(pilot, y, 10**6, count_bound, run)


class Memoriser(TransformerMixin, BaseEstimator):
    """Gives away the label of every row that it was fitted on."""

    def fit(self, X, y):
        self.labels_ = dict(zip(X[:, 0], y, strict=True))
        return self

    def transform(self, X):
        return np.column_stack([X, [self.labels_.get(key, 0.0) for key in X[:, 0]]])


MODELS = {
    "default": ConformalRegressor(),
    "adaptive": ConformalRegressor(adaptive=True),
    "landmarks": ConformalRegressor(WithLandmarks(kernel="auto")),
    "linear": ConformalRegressor(StableRidge()),
    "memoriser": ConformalRegressor(StableRidge(1e-3), preprocessor=Memoriser()),
}


@pytest.mark.parametrize("noise", ["normal", "cauchy", "unequal", "tied"])
@pytest.mark.parametrize("name", MODELS)
def test_models_under_each_noise(name, noise):
    assert_covers(simulate(MODELS[name], lambda rng, n: draw(rng, n, noise), 73, 80))


@pytest.mark.parametrize(("n", "runs"), [(20, 300), (28, 200), (300, 20), (2000, 3)])
def test_default_at_each_size(n, runs):
    assert_covers(simulate(ConformalRegressor(), draw, n, runs))


@pytest.mark.parametrize("kernel", ["rbf", "matern", "poly"])
def test_tuned_kernels(kernel):
    assert_covers(simulate(ConformalRegressor(StableRidge(kernel=kernel)), draw, 58, 80))


@pytest.mark.parametrize("options", [{}, {"adaptive": True}, {"preprocessor": Memoriser()}])
def test_split(options):
    model = ConformalRegressor(DecisionTreeRegressor(), **options)
    assert_covers(simulate(model, lambda rng, n: draw(rng, n, "unequal"), 76, 80))


def test_large_data_gets_landmarks_and_covers():
    X, y = draw(np.random.default_rng(0), 9000)
    model = ConformalRegressor().fit(X[:4500], y[:4500])
    assert model.estimator_.tuning.learned["kernel"]["landmarks"].shape == (1000, 3)
    intervals = model.predict_interval(X[4500:])
    # Three standard errors, from 3,500 scores and 4,500 test rows.
    assert covered(intervals, y[4500:]).mean() > 0.9 - 0.02
    assert mean_width(intervals) < 1.05 * 2 * 1.645 * 0.5


@pytest.mark.parametrize("estimator", [None, StableRidge(1e-3)], ids=["default", "fixed"])
def test_frames_with_rare_categories_and_missing_values(estimator):
    def make_frame(rng, n):
        X, y = draw(rng, n)
        frame, kinds = pd.DataFrame(X, columns=list("abc")), rng.integers(0, 30, n)
        frame["kind"] = [None if k == 0 else f"k{k}" for k in kinds]
        if estimator is None:
            frame.loc[rng.random(n) < 0.2, "b"] = np.nan
        return frame, y + 3 * rng.normal(size=30)[kinds]

    assert_covers(simulate(ConformalRegressor(estimator), make_frame, 43, 80))


@pytest.mark.parametrize("labels", [[0.3], [0, 1], [1, 2, 3, 4, 5]], ids=len)
@pytest.mark.parametrize("distinct_rows", [1, 3])
@pytest.mark.parametrize(
    "estimator",
    [None, StableRidge(1.0), StableRidge(1e-6, kernel="rbf", length_scale=1.0)],
    ids=["default", "linear", "rbf"],
)
def test_duplicated_rows_with_tied_labels(estimator, distinct_rows, labels):
    def make_ties(rng, n):
        return rng.integers(0, distinct_rows, (n, 1)) * [0.1, 0.7] + 0.3, rng.choice(labels, n)

    assert_covers(simulate(ConformalRegressor(estimator), make_ties, 39, 40))


def test_labels_without_noise():
    def make_exact(rng, n):
        X = rng.integers(0, 3, (n, 3)) / 7
        return X, X @ [1.1, 2.3, -0.7]

    assert_covers(simulate(ConformalRegressor(StableRidge(1e-18)), make_exact, 39, 60))


@pytest.mark.parametrize("options", [{}, {"adaptive": True}, {"method": "split"}])
def test_each_stratum_is_covered(options):
    shares = []
    for run in range(70):
        rng = np.random.default_rng(run)
        X, y = draw(rng, 400)
        noisy = np.arange(400) % 3 == 0
        y = y + 10 * noisy * rng.normal(size=400)
        model = ConformalRegressor(n_jobs=1, **options).fit(X[:120], y[:120], strata=noisy[:120])
        hits = covered(model.predict_interval(X[120:], strata=noisy[120:]), y[120:])
        shares.append([hits[noisy[120:]].mean(), hits[~noisy[120:]].mean()])
    for stratum in np.transpose(shares):
        assert_covers(stratum)


def test_adaptive_widths_follow_the_noise():
    X, y = draw(np.random.default_rng(0), 1500, "unequal")
    plain, adaptive = (
        ConformalRegressor(adaptive=flag).fit(X[:500], y[:500]).predict_interval(X[500:])
        for flag in (False, True)
    )
    assert np.corrcoef(np.log(np.diff(adaptive).ravel()), X[500:, 2])[0, 1] > 0.7
    assert mean_width(adaptive) < mean_width(plain)


def test_tuning_reads_only_the_pilot():
    X, y = draw(np.random.default_rng(0), 90)
    first = ConformalRegressor(adaptive=True).fit(X, y)
    scored = first._method_.fit.partition.scored
    X[scored], y[scored] = 50 * X[scored] + 3, -y[scored]
    second = ConformalRegressor(adaptive=True).fit(X, y)
    assert scored.sum() == 60
    np.testing.assert_equal(first.estimator_.tuning.learned, second.estimator_.tuning.learned)
    np.testing.assert_equal(*(m._method_.fit.inputs.noise.fit.saved() for m in (first, second)))


def test_wild_labels_outside_the_pilot_are_tamed():
    widths = []
    for run in range(20):
        X, y = draw(np.random.default_rng(run), 400, "cauchy")
        widths.append(
            mean_width(ConformalRegressor().fit(X[:300], y[:300]).predict_interval(X[300:]))
        )
    # The noise alone needs 6.3.
    assert max(widths) < 3 * 6.3
