"""Thresholds by trying each one, and Venn-Abers pairs by refitting."""

import math
from fractions import Fraction

import numpy as np
from scipy.special import rel_entr
from scipy.stats import binom
from sklearn.isotonic import IsotonicRegression


def missed_share(y, flagged):
    """Of each row's true labels, or 0 if it has none."""
    return (y & ~flagged).sum(axis=1) / np.maximum(y.sum(axis=1), 1)


def p_value(losses, limit, is_binary):
    n, total = len(losses), round(float(np.sum(losses)), 9)
    if n == 0 or is_binary:
        return binom.cdf(total, n, limit)
    mean = min(total / n, limit)
    hoeffding = math.exp(-n * (rel_entr(mean, limit) + rel_entr(1 - mean, 1 - limit)))
    return min(hoeffding, math.e * binom.cdf(math.ceil(total), n, limit))


def passes(losses, limit, level, is_binary=False):
    if level is not None:
        return p_value(losses, limit, is_binary) <= 1 - level
    total = sum(Fraction(float(loss)).limit_denominator(100) for loss in losses)
    return total + 1 <= Fraction(limit).limit_denominator(100) * (len(losses) + 1)


def holm(p_values, error_rate):
    """The positions that pass."""
    order = np.argsort(p_values, kind="stable")
    passing = np.asarray(p_values)[order] <= error_rate / np.arange(len(order), 0, -1)
    return order[np.logical_and.accumulate(passing)]


def venn_abers_pairs(scores, labels, tests):
    def refit(test, label):
        fit = IsotonicRegression().fit(np.append(scores, test), np.append(labels, label))
        return fit.predict([test])[0]

    return np.array([[refit(test, 0), refit(test, 1)] for test in tests])
