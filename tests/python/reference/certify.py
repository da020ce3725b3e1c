"""The certificates by their definitions, and streams whose true error is known."""

import numpy as np
from scipy import optimize, special, stats


def sticky_rows(rng, n, tau):
    return np.maximum.accumulate(np.where(rng.random(n) < 1 / tau, np.arange(n), 0))


def sticky_errors(rng, n, rate, tau):
    return (rng.random(n) < rate)[sticky_rows(rng, n, tau)]


def assert_rare(failures, delta):
    """A method that fails with probability delta would pass this 999 times in 1,000."""
    assert sum(failures) <= stats.binom.ppf(0.999, len(failures), delta)


def clopper_pearson(errors, rows, delta):
    return 1.0 if errors >= rows else stats.beta.isf(delta, errors + 1, rows - errors)


def spacing(n, beta, delta):
    for step in range(1, n + 1):
        cost = (len(range(0, n, step)) - 1) * beta(step)
        if cost <= delta / 2:
            break
    return step, delta - cost


def spectral(x, n, lam, delta):
    def rate(mu):
        def negated(t):
            tilted = (lam * np.eye(2) + (1 - lam) * np.array([1 - mu, mu])) * [1, np.exp(t)]
            return np.log(np.linalg.eigvals(tilted).real.max()) - t * x

        options = {"xatol": 1e-10}
        return -optimize.minimize_scalar(negated, bounds=(-40, 0), options=options).fun

    return optimize.brentq(lambda mu: n * rate(mu) + np.log(delta), x + 1e-9, 1 - 1e-9)


def pac_bayes(support, divergence, delta):
    sizes = [1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144, 233, 377, 610, 987]
    grid = {(N, N * f // 100) for N in sizes for f in (30, 40, 50, 52, 54, 56, 58, 60, 65, 70)}
    N, k = np.array(sorted(grid | {(1, 0), (2, 0)})).T
    m = len(support)
    q = stats.binom.cdf(k, N, np.minimum(support, 1)[:, None]).mean(axis=0)
    limit = (N * divergence + np.log(2 * np.sqrt(m) * len(N) / delta)) / m
    low, high = q, np.ones_like(q)
    for _ in range(50):
        p = (low + high) / 2
        inside = special.rel_entr(q, p) + special.rel_entr(1 - q, 1 - p) <= limit
        low, high = np.where(inside, p, low), np.where(inside, high, p)
    return (high / stats.binom.cdf(k, N, 0.5)).min()


def theorem_1_penalty(n, a, beta, class_size, theta=0.2, delta=0.05):
    mu = n // (2 * a)
    left = delta - 4 * (mu - 1) * beta(a)
    if left <= 0:
        return np.inf
    complexity = 4 / theta * np.sqrt(2 * np.log(2 * class_size) / mu)
    return complexity + 3 * np.sqrt(np.log(4 / left) / (2 * mu))


def stationary(P):
    return np.linalg.solve((np.eye(len(P)) - P + 1).T, np.ones(len(P)))


def chain_beta(P, lag):
    law = stationary(P)
    return law @ np.abs(np.linalg.matrix_power(P, lag) - law).sum(axis=1) / 2


def chain_time(P, f):
    law = stationary(P)
    f = f - law @ f
    return 2 * (law * f) @ np.linalg.solve(np.eye(len(P)) - P + law, f) / (law @ f**2) - 1


def autocorrelation(x):
    x = x - x.mean()
    return np.correlate(x, x, "full")[len(x) - 1 :] / (x @ x)


def geyer_time(x):
    rho = np.append(autocorrelation(x), [0] * (len(x) % 2))
    pairs = np.minimum.accumulate(rho.reshape(-1, 2).sum(axis=1))
    return max(2 * pairs[pairs > 0].sum() - 1, 1 / np.log10(max(len(x), 10)))


def politis_white(x):
    n, rho = len(x), autocorrelation(x)
    quiet = np.abs(rho) < 2 * np.sqrt(np.log10(n) / n)
    last = next(m for m in range(n) if quiet[m + 1 : m + 6].all())
    window = min(2 * max(last, 1), int(np.ceil(np.sqrt(n))) + 5)
    k = np.arange(-window, window + 1)
    tapered = np.minimum(1, 2 * (1 - abs(k) / window)) * rho[abs(k)]
    best = (2 * (abs(k) @ tapered) ** 2 / (4 / 3 * tapered.sum() ** 2) * n) ** (1 / 3)
    return int(np.ceil(np.clip(best, 1, min(3 * np.sqrt(n), n / 3))))
