"""The default classifier's full conformal p-values, by a refit for every row and label."""

import numpy as np


def points_of(point_map, X):
    """The points, and how far each row's noise is scaled up."""
    scaling, variables = point_map["scaling"], point_map["variables"]
    X = np.where(np.isnan(X), scaling["fill"], X)
    reaches = np.maximum(1, (np.abs(X - scaling["fill"]) / scaling["reach"]).max(axis=1))
    for column in np.flatnonzero(scaling["warp"]):
        X[:, column] = np.arcsinh(X[:, column] / scaling["warp"][column])
    scaled = np.clip((X - scaling["center"]) / scaling["scale"], -100, 100)
    if point_map["whitener"].size > 0:
        numeric = np.bincount(variables)[variables] == 1
        scaled = np.hstack([scaled, scaled[:, numeric] @ point_map["whitener"].T])
    return scaled, np.minimum(reaches * np.minimum(reaches, 1000), 1e6)


def covariances(kernel, X):
    """Between the rows, with their noise."""
    points, noise_scales = points_of(kernel["map"], X)
    parts = kernel["covariance"]["kernel"]
    differences = np.abs(points[:, None] - points)
    r = np.linalg.norm(differences / parts["length_scales"], axis=2)
    return (
        kernel["covariance"]["constant"]
        + (1 + 5**0.5 * r + 5 * r**2 / 3) * np.exp(-(5**0.5) * r)
        + parts["rough_weight"] * np.exp(-4 * r)
        + parts["linear_weight"] * points @ points.T
        + np.exp(-differences / 2) @ parts["additive_weights"]
        + np.diag(kernel["covariance"]["alpha"] * noise_scales**2)
    )


def p_values(kernel, X, y, strata, x_new, stratum, class_conditional, shift=None):
    """For one test row. `strata` is −1 for the rows that give no score.

    `shift` has a weight for each training row, and then the test row's.
    """
    n, n_classes = len(y), y.max() + 1
    shift = np.ones(n + 1) if shift is None else shift
    matrix = covariances(kernel, np.vstack([X, x_new]))
    weights = np.zeros((n + 1, n + 1))
    for row in range(n + 1):
        rest = np.arange(n + 1) != row
        weights[row, rest] = np.linalg.solve(matrix[np.ix_(rest, rest)], matrix[rest, row])
    found = []
    for label in range(n_classes):
        one_hot = np.eye(n_classes)[np.r_[y, label]]
        q = np.exp(kernel["sharpness"] * np.arcsinh(weights @ one_hot / 0.2))
        scores = np.log((q * (1 - one_hot)).sum(axis=1) / (q * one_hot).sum(axis=1))
        others = np.where(np.bincount(y)[y] == 1, np.inf, scores[:n])
        own = shift[:n] * ((strata == stratum) & ((y == label) | (not class_conditional)))
        found.append((shift[n] + own @ (others >= scores[n] - 1e-5)) / (shift[n] + own.sum()))
    return found
