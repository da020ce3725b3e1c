"""Coverage, checked exactly.

Hold the pilot, or a split's fitting rows, in place. If each of the other n + 1 rows is the test row
in turn, a valid interval covers at least ⌈c·(n + 1)⌉ of them, and without ties no more.
"""

import math
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.frozen import FrozenEstimator
from sklearn.tree import DecisionTreeRegressor

from leaveout import ConformalRegressor, StableHuber, StableRidge, mean_width

LEVELS = [0.5, 0.8, 0.9]


def draw(rng, n, noise="normal"):
    X = rng.normal(size=(n, 3))
    signal = np.sin(2 * X[:, 0]) + X[:, 1]
    errors = rng.standard_cauchy(n) if noise == "cauchy" else rng.normal(size=n)
    y = signal + errors * (np.exp(X[:, 2]) if noise == "unequal" else 0.5)
    return X, np.round(y / 2) if noise == "tied" else y


def covered(intervals, y):
    return (intervals[:, 0] <= y) & (y <= intervals[:, 1])


def count_covered(model, X, y, strata=None):
    """The rows covered at each level, and the rows in all. The last row's stratum takes turns."""

    def fit(order):
        table = X.iloc[order] if hasattr(X, "iloc") else X[order]
        model.fit(table[:-1], y[order[:-1]], strata=None if strata is None else strata[:-1])
        return table[-1:]

    last = len(y) - 1
    model.set_params(n_jobs=1)
    fit(np.arange(len(y)))
    assert model.guarantee_.kind == "finite_sample"
    takes_turn = np.append(model._method_.fit.partition.scored, True)
    turns = np.flatnonzero(takes_turn if strata is None else takes_turn & (strata == strata[-1]))
    hits = 0
    for row in turns:
        order = np.arange(len(y))
        order[[row, last]] = last, row
        test = fit(order)
        ends = model.predict_interval(test, LEVELS, strata=None if strata is None else strata[-1:])
        hits += (ends[0, 0] <= y[row]) & (y[row] <= ends[0, 1])
    return hits, len(turns)


def assert_covers(model, X, y, strata=None, *, tight=False):
    """`tight` is for scores without ties, under a method that needs no bound."""
    hits, rows = count_covered(model, X, y, strata)
    ranks = np.array([math.ceil(round(level * rows, 9)) for level in LEVELS])
    assert np.all(hits == ranks if tight else hits >= ranks), (hits, ranks)


def sample(make_data, n, *arguments):
    return make_data(np.random.default_rng(n), n + 1, *arguments)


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
    assert_covers(MODELS[name], *sample(draw, 73, noise), tight=noise != "tied")


@pytest.mark.parametrize("n", [9, 20, 28, 150])
def test_default_at_each_size(n):
    assert_covers(ConformalRegressor(), *sample(draw, n), tight=True)


@pytest.mark.parametrize("kernel", ["rbf", "matern", "poly"])
def test_tuned_kernels(kernel):
    assert_covers(ConformalRegressor(StableRidge(kernel=kernel)), *sample(draw, 58), tight=True)


@pytest.mark.parametrize("options", [{}, {"adaptive": True}, {"preprocessor": Memoriser()}])
def test_split(options):
    model = ConformalRegressor(DecisionTreeRegressor(), **options)
    assert_covers(model, *sample(draw, 76, "unequal"), tight=True)


@pytest.mark.filterwarnings("ignore:the stability bound makes up")
@pytest.mark.parametrize("noise", ["cauchy", "tied"])
@pytest.mark.parametrize("method", ["exact", "loo", "replace_one"])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_huber(kernel, method, noise):
    model = ConformalRegressor(
        StableHuber(kernel=kernel), method=method, adaptive=kernel == "linear"
    )
    assert_covers(model, *sample(draw, 43, noise))


def test_the_check_fails_if_scored_rows_leak_or_the_level_is_a_rank_too_low():
    X, y = sample(draw, 43)

    class Leaky(ConformalRegressor):
        def fit(self, X, y, strata=None):
            self.preprocessor = FrozenEstimator(Memoriser().fit(X, y))
            return super().fit(X, y)

    class Lax(ConformalRegressor):
        def predict_interval(self, X, levels, strata=None):
            return super().predict_interval(X, [level - 0.03 for level in levels])

    for broken in (Leaky(StableRidge(1e-3)), Lax(StableRidge(1.0))):
        with pytest.raises(AssertionError, match="array"), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            assert_covers(broken, X, y)


def test_large_data_gets_landmarks_and_covers():
    X, y = draw(np.random.default_rng(0), 9000)
    model = ConformalRegressor(method="exact").fit(X[:4500], y[:4500])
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

    assert_covers(ConformalRegressor(estimator), *sample(make_frame, 43), tight=True)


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

    assert_covers(ConformalRegressor(estimator), *sample(make_ties, 39))


def test_labels_without_noise():
    def make_exact(rng, n):
        X = rng.integers(0, 3, (n, 3)) / 7
        return X, X @ [1.1, 2.3, -0.7]

    assert_covers(ConformalRegressor(StableRidge(1e-18)), *sample(make_exact, 39))


@pytest.mark.parametrize("options", [{}, {"adaptive": True}, {"method": "split"}])
def test_each_stratum_is_covered(options):
    for n in (120, 121):
        X, y = sample(draw, n)
        noisy = np.arange(n + 1) % 3 == 0
        y += 10 * noisy * np.random.default_rng(0).normal(size=n + 1)
        assert_covers(ConformalRegressor(**options), X, y, noisy, tight=True)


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
