"""Slow, obvious voting. Only the rows of the subsamples come from the engine."""

import math
from collections import Counter

import numpy as np
from scipy import optimize, special, stats

from leaveout._core import voting as core


def rows_of(subsamples):
    return [subsamples.rows(b) for b in range(len(subsamples))]


def plan(n_rows, **settings):
    return core.RovePlan(n_rows, settings)


def move(answers):
    """The winner and the shares, in order of first sight."""
    counts = Counter(answer for answer in answers if answer is not None)
    return max(counts, key=counts.get), [count / len(answers) for count in counts.values()]


def gaps(losses, subsamples):
    """Votes by candidates, from the whole table of losses, rows by candidates."""
    totals = np.array([losses[rows].sum(axis=0) for rows in subsamples])
    return (totals - totals.min(axis=1, keepdims=True)) / len(subsamples[0])


def rove(losses, plan, epsilon=None):
    """The winner, the shares and ε, which is found by trying every gap in increasing order."""
    voted = gaps(losses, rows_of(plan.votes))
    if epsilon is None:
        trial = gaps(losses, rows_of(plan.calibration)) if len(plan.calibration) else voted
        epsilon = next(e for e in np.unique(trial) if (trial <= e).mean(axis=0).max() >= 0.5)
    shares = (voted <= epsilon).mean(axis=0)
    medians = np.sort(voted, axis=0)[math.ceil(len(voted) / 2) - 1]
    return min(range(len(shares)), key=lambda j: (-shares[j], medians[j], j)), shares, epsilon


def log_share_tail(p, share, blocks, votes):
    successes = np.arange(blocks + 1)
    log_mass = stats.binom.logpmf(successes, blocks, p)

    def exponent(t):
        moments = votes * np.log1p(successes / blocks * np.expm1(t))
        return special.logsumexp(log_mass + moments) - t * votes * share

    return min(0, optimize.minimize_scalar(exponent, bounds=(0, 100), options={"xatol": 1e-9}).fun)


def log_tail_bound(p_best, p_bad, blocks, votes):
    def bound_at(share):
        return np.logaddexp(
            log_share_tail(p_bad, share, blocks, votes),
            log_share_tail(1 - p_best, 1 - share, blocks, votes),
        )

    return min(0, optimize.minimize_scalar(bound_at, bounds=(p_bad, p_best)).fun)


def chance_of_a_bad_majority(p_one, n_rows, size, votes):
    """Exactly, for 0/1 rows and a learner that is bad if most of its odd number of rows are 1.

    Returns the chance that the bad answer ties or wins, and its probability on fresh rows.
    """
    ones = np.arange(n_rows + 1)
    bad_share = stats.hypergeom.sf(size // 2, n_rows, ones, size)
    losing = stats.binom.sf(math.ceil(votes / 2) - 1, votes, np.clip(bad_share, 0, 1))
    return stats.binom.pmf(ones, n_rows, p_one) @ losing, stats.binom.sf(size // 2, size, p_one)


def symmetric_pareto(random, tail_index, size):
    return random.pareto(tail_index, size) - random.pareto(tail_index, size)


def regression(seed=0, rows=400, columns=3):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, columns))
    return X, X @ np.arange(1.0, columns + 1) + 2 + symmetric_pareto(random, 2, rows)


def leveraged_fit(X, y):
    """Least squares, again with less weight on rows of high leverage. Returns its predictor."""
    design = np.column_stack([X, np.ones(len(y))])
    leverages = np.einsum("ij,ji->i", design, np.linalg.pinv(design, rcond=1e-10))
    odds = leverages / np.maximum(1 - leverages, 1e-6)
    roots = np.sqrt(np.minimum(1, 5 * np.sort(odds)[(len(y) - 1) // 2] / odds))
    solution = np.linalg.lstsq(design * roots[:, None], y * roots, rcond=1e-10)[0]
    return lambda rows: rows @ solution[:-1] + solution[-1]


def refit(predict, fit, X, y, cut=20, n_parameters=0):
    """The last predictor and the rows it dropped, for noisy y and a learner that smooths."""
    kept = None
    for _ in range(10):
        sizes = np.abs(y - predict(X))
        counted = np.sort(sizes)[n_parameters:]
        within = sizes <= cut * 1.4826 * counted[(len(counted) - 1) // 2]
        if np.array_equal(within, kept):
            break
        kept, predict = within, fit(X[within], y[within])
    return predict, np.flatnonzero(~kept)
