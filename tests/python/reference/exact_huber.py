"""Full conformal prediction with Huber's score, by refitting with the test row's label."""

import numpy as np
from sklearn.base import clone

from leaveout import _core
from reference.stable import quantile


def distance_scales(options, X):
    """Above 1 for the far rows, which are in neither fit."""
    scaling = options.get("scaling", {})
    if len(scaling.get("reach", ())) == 0:
        return np.ones(len(X))
    reaches = np.max(np.abs(X - scaling["fill"]) / scaling["reach"], axis=1, initial=1)
    return reaches * np.minimum(reaches, 1000)


def stretches(options, X):
    """Each row's p, from its leverage in a ridge fit on all of X."""
    shared = ("alpha", "fit_intercept", "kernel", "scaling")
    ridge = {name: options[name] for name in shared if name in options}
    near = distance_scales(options, X) == 1
    run = _core.Execution(1, None)
    fit = _core.conformal.fit_ridge(X[near], np.zeros(near.sum()), ridge, None, run)
    variances = np.ones(len(X))
    variances[near] = fit.saved()["residual_variances"]
    return 1 / np.sqrt(np.maximum(variances, 1e-8))


class FullConformal:
    """For one test row, the last of X. `model` has no "auto" left, and X is numeric."""

    def __init__(self, model, X, y, scored=None, noise_scales=1.0):
        self.model, self.X, self.y = clone(model).set_params(max_iter=200, n_jobs=1), X, y
        options = model._options(model._encode(X))
        self.stretches = stretches(options, X)
        self.scales = noise_scales * distance_scales(options, X)
        self.scored = np.ones(len(y), bool) if scored is None else scored

    def scores(self, label, sign=0):
        """With a sign, a residual of the other sign scores 0."""
        labels = np.append(self.y, label)
        residuals = labels - self.model.fit(self.X, labels).predict(self.X)
        sizes = np.maximum(sign * residuals, 0) if sign else np.abs(residuals)
        inside = np.minimum(sizes, self.model.epsilon)
        return (self.stretches * inside + (sizes - inside) / self.stretches) / self.scales

    def keeps(self, label, level, sign=0):
        scores = self.scores(label, sign)
        return scores[-1] <= quantile(scores[:-1][self.scored], level)
