"""The statistics of the test of exchangeability and the drift alarm, from their definitions."""

import numpy as np
from scipy.stats import rankdata


def order_statistics(scores):
    n, found = len(scores), {}
    level = rankdata(np.unique(scores, return_inverse=True)[1]) - (n + 1) / 2
    for name, ranks in {"level": level, "spread": rankdata(abs(level)) - (n + 1) / 2}.items():
        u = ranks / (ranks.std() or 1)
        found[f"{name}_drift"] = 1.6 * abs(u.cumsum()).max() / np.sqrt(n)
        found[f"{name}_dependence"] = max(
            abs(sum(u[t] * u[max(t - lags, 0) : t].sum() for t in range(n))) / np.sqrt(n * lags)
            for lags in (1, 16)
        )
    return found


def evidence_range(reference, new):
    """The least and the most evidence after each score, over all ways of breaking ties."""
    kappa = np.array([[0.5], [0.75], [0.9]])
    seen, wealth, found = list(reference), np.zeros((2, 3, 2)), []
    for t, score in enumerate(new, 1):
        seen.append(score)
        others = np.array(seen)
        beyond = np.array([(others > score).sum(), (others < score).sum()])
        p = np.array([beyond + (others == score).sum(), beyond + 1e-17]) / len(seen)
        wealth = (wealth + 1000 / ((t + 999) * (t + 1000))) * kappa * p[:, None] ** (kappa - 1)
        found.append(wealth.mean(axis=(1, 2)) + 1000 / (t + 1000))
    return np.transpose(found)
