"""MLSA straight from its definition: one row, one tolerance and one candidate at a time."""

import itertools
import math
from collections import Counter

import numpy as np
from scipy.special import expit, logsumexp

FLOOR = 1e-12
LOSSES = {
    "zero_one": lambda y, p: 1.0 * (y != p),
    "squared_error": lambda y, p: (y - p) ** 2,
    "absolute_error": lambda y, p: np.abs(y - p),
    "log_loss": lambda y, p: -np.log(np.where(y == 1, p, 1 - p)),
}


def plurality(labels):
    counts = Counter(np.asarray(labels).tolist())
    return min(counts, key=lambda label: (-counts[label], label))


def lower_median(values):
    return sorted(values)[(len(values) - 1) // 2]


def units(candidates, length=12):
    return np.arange(1, max(1, math.ceil(length * math.log(candidates))) + 1)


def grid_for(losses, loss, tolerances):
    """The tolerances that go with the losses of the rows in use."""
    if callable(tolerances):
        return tolerances(losses)
    if not isinstance(tolerances, str):
        return np.sort(tolerances)
    if loss == "zero_one":
        return units(losses.shape[1], 12 if tolerances == "theory" else 1.5)
    if loss in ("log_loss", "density"):
        return units(losses.shape[1])
    mean = losses.sum(axis=0).min() / max(1, len(losses))
    return units(losses.shape[1]) * mean * (2 if loss == "squared_error" else 1)


def mixture_weights(candidates):
    """Candidates by members of the class: each candidate, and then three mixtures of each pair."""
    alone = np.eye(candidates)
    pairs = itertools.combinations(alone, 2)
    return np.column_stack(
        [*alone, *(w * a + (1 - w) * b for a, b in pairs for w in (0.25, 0.5, 0.75))]
    )


def mixture_grid(candidates):
    """The default tolerances with mixtures, as a function of the losses of the rows in use."""
    return lambda losses: units(candidates, 3) * 2 * (losses.sum(0).min() / max(1, len(losses)))


def level_sets(losses, grid):
    totals = losses.sum(axis=0)
    return [totals - totals.min() <= tolerance for tolerance in grid]


def prepare(predictions, y, loss):
    if loss == "log_loss":
        predictions = np.clip(predictions, FLOOR, 1 - FLOOR)
    return predictions, LOSSES.get(loss, loss)(y[:, None], predictions)


def outcomes(losses, values, loss, tolerances):
    """One row's vote or mean at each tolerance."""
    combine = plurality if loss == "zero_one" else np.mean
    return [combine(values[s]) for s in level_sets(losses, grid_for(losses, loss, tolerances))]


def middle(values, loss):
    return plurality(values) if loss == "zero_one" else lower_median(values)


def loo_outcomes(predictions, y, loss, tolerances="auto"):
    values, losses = prepare(predictions, y, loss)
    rows = range(len(y))
    return np.array([outcomes(np.delete(losses, i, 0), values[i], loss, tolerances) for i in rows])


def loo(predictions, y, loss, tolerances="auto"):
    return np.array([middle(row, loss) for row in loo_outcomes(predictions, y, loss, tolerances)])


def predict(predictions, y, new, loss, tolerances="auto"):
    losses = prepare(predictions, y, loss)[1]
    new = np.clip(new, FLOOR, 1 - FLOOR) if loss == "log_loss" else new
    return np.array([middle(outcomes(losses, row, loss, tolerances), loss) for row in new])


def oracle(losses, loss, tolerances="auto"):
    """The oracle bound and the growth ratios."""
    grids = np.array(
        [grid_for(np.delete(losses, i, 0), loss, tolerances) for i in range(len(losses))]
    )
    spread = 1 if loss == "zero_one" else np.ptp(losses, axis=1).max()
    outer = np.array(level_sets(losses, grids.max(axis=0) + spread))
    inner = np.maximum(1, np.sum(level_sets(losses, grids.min(axis=0) - spread), axis=1))
    bounds = np.sort((2 if loss == "zero_one" else 1) * outer @ losses.sum(axis=0) / inner)
    half = len(bounds) // 2
    total = min(bounds[:g].sum() / (g - half) for g in range(half + 1, len(bounds) + 1))
    return total / len(losses), outer.sum(axis=1) / inner


def smooth(log_densities, rows):
    mean = logsumexp(log_densities, axis=1, keepdims=True) - np.log(log_densities.shape[1])
    with np.errstate(divide="ignore"):
        return np.logaddexp(np.log1p(-1 / rows) + log_densities, mean - np.log(rows))


def mixture_median(others, row, tolerances="auto"):
    """From smoothed log densities: the prediction for `row`, given the other rows."""
    sets = level_sets(-others, grid_for(others, "density", tolerances))
    return lower_median([logsumexp(row[s]) - np.log(s.sum()) for s in sets])


def cuts_of(column, most):
    values = np.unique(column)
    cuts = (values[1:] + values[:-1]) / 2
    cuts = np.where(cuts < values[1:], cuts, values[:-1])
    if most is None or len(cuts) <= most:
        return cuts
    shares = np.array([np.sum(column <= cut) for cut in cuts]) * (most + 1)
    picks = np.searchsorted(shares, np.arange(1, most + 1) * len(column))
    return cuts[np.unique(np.minimum(picks, len(cuts) - 1))]


def list_rules(X, rows, name):
    """Every rule of the class that X defines, as its votes on `rows`."""
    most = None if name == "stumps" else 256
    above = [rows[:, [j]] > cuts_of(X[:, j], most) for j in range(X.shape[1])]
    regions = [np.ones((len(rows), 1), bool), *above]
    if name != "stumps":
        for steps in above:
            low, high = np.triu_indices(steps.shape[1], 1)
            regions.append(steps[:, low] & ~steps[:, high])
    if name == "pairs":
        for first, second in itertools.combinations(above, 2):
            for u, v in itertools.product([first, ~first], [second, ~second]):
                regions.append((u[:, :, None] & v[:, None, :]).reshape(len(rows), -1))
    inside = np.hstack(regions)
    return np.hstack([inside, ~inside]).astype(np.int8)


def logistic_by_quadrature(Z, y, new, radius, grid, points):
    """Leave-one-out and new rows' probabilities, from an even lattice on the ball."""
    axis = np.linspace(-radius, radius, points)
    thetas = np.stack(np.meshgrid(*[axis] * Z.shape[1]), axis=-1).reshape(-1, Z.shape[1])
    thetas = thetas[np.linalg.norm(thetas, axis=1) <= radius]
    losses = np.logaddexp(0, -(2 * y[:, None] - 1) * (Z @ thetas.T))
    totals = losses.sum(axis=0)

    def median(kept, row):
        near = kept - kept.min() <= grid[-1]
        excess, probabilities = kept[near] - kept.min(), expit(thetas[near] @ row)
        return lower_median([probabilities[excess <= t].mean() for t in grid])

    left_out = [median(totals - losses[i], Z[i]) for i in range(len(y))]
    return np.array(left_out), np.array([median(totals, row) for row in new]), totals.min()
