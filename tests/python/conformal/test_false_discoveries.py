"""The false discovery rate: exactly over all ways to choose the test rows, and by simulation."""

import itertools

import numpy as np
import pytest

from leaveout import ConformalSelector, StableHuber, StableRidge

pytestmark = pytest.mark.filterwarnings("ignore:nothing")


class FirstColumn:
    def predict(self, X):
        return X[:, 0]


def draw(rng, n, kind="normal"):
    X = rng.normal(size=(n, 3))
    if kind == "duplicated":
        X = np.sign(X) * [1, 0.1, 0]
    if kind == "constant":
        return np.full((n, 3), 0.1), rng.integers(1, 6, n) - 3.0
    return X, 2 * X[:, 0] + rng.normal(size=n) + (kind != "duplicated") * X[:, 1] ** 2 - 1


def wrong_share(picked, wanted):
    return np.sum(picked & ~wanted) / max(1, picked.sum())


def exact_rates(selector, X, y, n_test, levels, thresholds=None):
    """Each choice of the test rows among the scored ones is equally likely."""
    n = len(y) - n_test
    wanted = y > (0 if thresholds is None else thresholds)

    def part(rows):
        return {} if thresholds is None else {"threshold": thresholds[rows]}

    fit = getattr(
        selector.set_params(n_jobs=1).fit(X[:n], y[:n], **part(np.arange(n)))._method_, "fit", None
    )
    scored = np.ones(n, bool) if fit is None else fit.partition.scored
    free = np.flatnonzero(np.append(scored, [True] * n_test))
    shares = []
    for test in map(list, itertools.combinations(free, n_test)):
        order = np.arange(len(y))
        order[free] = [*np.setdiff1d(free, test), *test]
        selector.fit(X[order[:n]], y[order[:n]], **part(order[:n]))
        picks = (selector.select(X[test], level, **part(test)) for level in levels)
        shares.append([wrong_share(picked, wanted[test]) for picked in picks])
    return np.mean(shares, axis=0)


PROVEN = {
    "fitted": (ConformalSelector(FirstColumn()), 16),
    "default": (ConformalSelector(), 16),
    "split": (ConformalSelector(method="split"), 30),
}


@pytest.mark.parametrize("kind", ["normal", "duplicated", "per_row"])
@pytest.mark.parametrize("name", PROVEN)
def test_the_rate_holds_exactly_and_a_higher_level_breaks_it(name, kind):
    selector, rows = PROVEN[name]
    random = np.random.default_rng(1)
    X, y = draw(random, rows, kind)
    thresholds = random.normal(size=rows) if kind == "per_row" else None
    at_level, above = exact_rates(selector, X, y, 2, [0.2, 0.3], thresholds)
    assert selector.guarantee_.kind == "finite_sample"
    assert at_level <= 0.2
    assert kind != "normal" or above > 0.2


def test_a_tuned_kernel_holds_the_rate_exactly():
    X, y = draw(np.random.default_rng(1), 12)
    assert exact_rates(ConformalSelector(StableRidge(kernel="auto")), X, y, 2, [0.2]) <= 0.2


@pytest.mark.parametrize("kind", ["normal", "duplicated", "constant"])
@pytest.mark.parametrize("method", ["loo", "replace_one"])
@pytest.mark.parametrize("model", [StableRidge(), StableHuber(1.0, epsilon=0.5)], ids=repr)
def test_each_p_value_is_valid_exactly(model, method, kind):
    # With one test row, the rate is the chance that it is null and has p at most the level.
    X, y = draw(np.random.default_rng(1), 40, kind)
    levels = np.array([0.1, 0.2, 0.5, 0.9])
    assert np.all(exact_rates(ConformalSelector(model, method=method), X, y, 1, levels) <= levels)


@pytest.mark.parametrize(("method", "m"), [("auto", 200), ("auto", 1000), ("loo", 200)])
def test_simulated_rate_in_large_batches(method, m):
    """The limit is three standard errors above the level, and the same picks at 0.3 exceed it."""
    shares, runs = [], 100
    for run in range(runs):
        X, y = draw(np.random.default_rng(run), 200 + m)
        selector = ConformalSelector(method=method, n_jobs=1).fit(X[:200], y[:200])
        shares.append([wrong_share(selector.select(X[200:], q), y[200:] > 0) for q in (0.2, 0.3)])
    at_level, above = np.mean(shares, axis=0)
    assert 0.15 < at_level <= 0.2 + 3 * np.std(shares, axis=0)[0] / np.sqrt(runs) < above
