"""Learn AdaBoost weights over a fixed class of stumps, and certify them on the same stream.

Prints three certificates, and saves the vote's margins and the autocorrelation of its errors as
certify.png.
"""

import numpy as np
from matplotlib import pyplot
from numpy.typing import NDArray

import leaveout as lo

rng = np.random.default_rng(0)


def read_sensor(n: int) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Ten noisy readings of a state ±1. Four times in five, the sensor repeats its last row."""
    y = rng.choice([-1, 1], n)
    X = rng.normal(0.45 * y[:, None], size=(n, 10))
    fresh = np.where(rng.random(n) < 0.2, np.arange(n), 0)
    rows = np.maximum.accumulate(fresh)
    return X[rows], y[rows]


def stumps(X: NDArray[np.float64]) -> NDArray[np.int64]:
    """The class of voters: three cuts on each column, chosen before any row is seen."""
    return np.hstack([np.where(cut < X, 1, -1) for cut in (-0.5, 0, 0.5)])


X, y = read_sensor(64_000)
votes = stumps(X)
agreement = votes * y[:, None].astype(float)
weights = np.zeros(30)
for _ in range(60):
    emphasis = np.exp(agreement @ -weights)
    edges = emphasis @ agreement / emphasis.sum()
    weights[edges.argmax()] += np.arctanh(edges.max())

sensor = lo.GeometricMixing(0.8)
certificate = lo.certify_vote(votes, y, dependence=sensor, class_size=30, weights=weights)
print(certificate)
print(
    lo.certify_vote(
        votes, y, dependence=sensor, class_size=30, weights=weights, method="rademacher"
    )
)

# Later rows certify the same vote far more tightly, since nothing was learned from them.
X_later, y_later = read_sensor(16_000)
errors = stumps(X_later) @ weights * y_later <= 0
print(lo.certify_error(errors, dependence=lo.ReversibleChain(5)))

figure, (left, right) = pyplot.subplots(1, 2, figsize=(9, 3.4), layout="constrained")
certificate.plot(ax=left)
lo.plot_autocorrelation(errors, ax=right)
figure.savefig("certify.png", dpi=90)
