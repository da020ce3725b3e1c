"""The block bootstrap against arch, and Rademacher sums against a matrix product."""

from pathlib import Path
from typing import Any

import numpy as np

from bench.speed.cases import Job, Race, Scaling
from bench.studies.certify_streams import sticky_errors
from leaveout import GeometricMixing, Independent, certify_vote, error_interval, integrated_time


def bootstrap(_: Path | None) -> Job:
    from arch.bootstrap import CircularBlockBootstrap

    errors = sticky_errors(np.random.default_rng(0), 1_000_000, 0.1, 5).astype(float)

    def ours(n_jobs: int) -> Any:
        found = error_interval(errors, method="block_bootstrap", block_length=100, n_jobs=n_jobs)
        return found.lower, found.upper

    def peer() -> Any:
        resampler = CircularBlockBootstrap(100, errors, seed=0)
        return resampler.conf_int(np.mean, 1000, method="percentile").ravel()

    return Job([errors], ours, {"arch": peer}, lambda ends: f"{ends[0]:.4f} to {ends[1]:.4f}")


def rademacher(_: Path | None) -> Job:
    """Ours is the whole certificate. The peer only sums votes and signs that are made ready."""
    rng = np.random.default_rng(0)
    blocks = 100_000
    votes = 2 * rng.integers(0, 2, (blocks, 1000), dtype=np.int8) - 1
    y = np.ones(blocks, dtype=np.int8)
    right = votes.astype(np.float32)
    signs = (2 * rng.integers(0, 2, (200, blocks), dtype=np.int8) - 1).astype(np.float32)

    options: dict[str, Any] = {"method": "empirical_rademacher", "class_size": 1000}

    def ours(n_jobs: int) -> object:
        return certify_vote(votes, y, dependence=Independent(), n_jobs=n_jobs, **options)

    def peer() -> float:
        return float(np.abs(signs @ right).max(axis=1).mean() / blocks)

    return Job([votes], ours, {"NumPy float32 product": peer})


def vote_and_interval(rows: int) -> Job:
    rng = np.random.default_rng(0)
    votes = (rng.random((rows, 30), dtype=np.float32) < 0.7).astype(np.int8)
    y, weights = np.ones(rows, dtype=np.int8), rng.random(30)
    errors = sticky_errors(rng, rows, 0.1, 5).astype(float)
    model = GeometricMixing(0.8)

    def ours(n_jobs: int) -> object:
        return (
            certify_vote(votes, y, dependence=model, class_size=30, weights=weights, n_jobs=n_jobs),
            error_interval(errors, n_jobs=n_jobs),
            integrated_time(errors),
        )

    return Job([votes, y, errors], ours)


CASES = [
    Race("block bootstrap, 1,000,000 rows, blocks of 100, 1,000 resamples", 1 / 200, bootstrap),
    Race("empirical Rademacher, 100,000 blocks x 1,000 voters", 1 / 4, rademacher),
    Scaling("certify_vote with 30 voters, error_interval and integrated_time", vote_and_interval),
]
