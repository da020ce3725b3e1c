"""Streams with known dependence, for the studies of certificates."""

import numpy as np
from numpy.typing import NDArray

from leaveout._types import Booleans, Floats, Integers

CUTS = np.array([-0.5, 0.0, 0.5])


def sticky_rows(rng: np.random.Generator, n: int, tau: float) -> Integers:
    """Sticky refresh: each position repeats the row before it with probability 1 − 1/tau."""
    return np.maximum.accumulate(np.where(rng.random(n) < 1 / tau, np.arange(n), 0))


def sticky_errors(rng: np.random.Generator, n: int, rate: float, tau: float) -> Booleans:
    return (rng.random(n) < rate)[sticky_rows(rng, n, tau)]


def stump_votes(
    rng: np.random.Generator, n: int, tau: float
) -> tuple[NDArray[np.int8], NDArray[np.int8]]:
    """Labels ±1, and the votes of 30 stumps on ten columns of N(0.45 y, 1)."""
    y = rng.choice(np.array([-1, 1], dtype=np.int8), n)
    X = 0.45 * y[:, None] + rng.standard_normal((n, 10))
    votes = 2 * (X[:, :, None] > CUTS).reshape(n, -1).astype(np.int8) - 1
    rows = sticky_rows(rng, n, tau)
    return votes[rows], y[rows]


def adaboost(votes: NDArray[np.int8], y: NDArray[np.int8], rounds: int = 60) -> Floats:
    agreement = (votes * y[:, None]).astype(float)
    weights, emphasis = np.zeros(votes.shape[1]), np.ones(len(y))
    for _ in range(rounds):
        edges = emphasis @ agreement / emphasis.sum()
        best = edges.argmax()
        step = np.arctanh(np.clip(edges[best], 0, 0.999))
        weights[best] += step
        emphasis *= np.exp(-step * agreement[:, best])
    return weights
