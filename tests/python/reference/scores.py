"""Split and cross-conformal intervals, from the whole matrix of scored rows by test rows."""

import numpy as np

from reference.ridge import rank


def bands(score, outputs):
    """(low, high) on the scale where the score takes differences."""
    if score == "quantile":
        return np.sort(outputs, axis=1).T
    values = np.log(outputs) if score == "relative" else outputs
    return values, values


def candidate_ends(score, side, outputs, y, test_outputs, scales=1.0, test_scales=1.0):
    """The lower and the upper end that each scored row gives to each test row."""
    (low, high), (test_low, test_high) = bands(score, outputs), bands(score, test_outputs)
    labels = np.log(y) if score == "relative" else y
    below, above = (low - labels) / scales, (labels - high) / scales
    if side == "both":
        below = above = np.maximum(below, above)
    return test_low - below[:, None] * test_scales, test_high + above[:, None] * test_scales


def intervals(score, side, level, candidates):
    """`candidates` has one answer of `candidate_ends` for each fold."""
    lowers, uppers = (np.vstack(part) for part in zip(*candidates, strict=True))
    k, padding = rank(len(lowers), level), np.full((1, lowers.shape[1]), np.inf)
    lower = -np.sort(np.vstack([-lowers, padding]), axis=0)[-1 if side == "upper" else k - 1]
    upper = np.sort(np.vstack([uppers, padding]), axis=0)[-1 if side == "lower" else k - 1]
    ends = np.column_stack([lower, upper])
    ends[lower > upper] = ends[lower > upper].mean(axis=1, keepdims=True)
    return np.exp(ends) if score == "relative" else ends


def crps(points, y):
    """`points` is test rows by points."""
    spread = np.abs(points[:, :, None] - points[:, None, :]).mean(axis=(1, 2))
    return np.abs(points - y[:, None]).mean(axis=1) - spread / 2
