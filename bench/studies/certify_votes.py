"""Certificates for a learned vote: the published table, block lengths, and failures."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from bench.common import command_line, print_table
from bench.studies.certify_streams import adaboost, sticky_rows, stump_votes
from leaveout import GeometricMixing, certify_vote

METHODS = ("rademacher", "empirical_rademacher", "pac_bayes")
# Habib and Shihab's Table 1: tau, rows, block length and bound.
TABLE_1 = (
    (1, 4_000, 1, 1.73),
    (1, 16_000, 1, 1.04),
    (1, 64_000, 1, 0.69),
    (5, 4_000, 40, 9.16),
    (5, 16_000, 45, 5.02),
    (5, 64_000, 50, 2.81),
)


def boosted(rng: np.random.Generator, n: int, tau: int) -> partial:
    votes, y = stump_votes(rng, n, tau)
    model, weights = GeometricMixing(1 - 1 / tau), adaboost(votes, y)
    return partial(certify_vote, votes, y, dependence=model, class_size=30, weights=weights)


def table_1(rng: np.random.Generator, runs: int) -> Iterator[list[object]]:
    for tau, n, length, published in TABLE_1:
        streams = [boosted(rng, n, tau) for _ in range(runs)]
        fixed = streams[0](method="rademacher", block_length=length)
        penalty = fixed.terms["complexity"] + fixed.terms["confidence"]
        bounds = np.array([[each(method=m).raw_bound for m in METHODS] for each in streams])
        yield [
            *(tau, f"{n:,}", length, f"{fixed.effective_size:,.0f}"),
            *(f"{fixed.budget['sampling']:.3f}", penalty, published),
            *bounds.mean(axis=0),
            bounds[:, -1].max(),
        ]


def block_lengths(rng: np.random.Generator) -> Iterator[list[object]]:
    certify = boosted(rng, 64_000, 5)
    for length in (30, 45, 50, 60, 100, 400, None):
        found = [certify(method=method, block_length=length) for method in METHODS]
        label = length or f"default: {found[0].block_length} and {found[2].block_length}"
        yield [label, *(each.raw_bound for each in found)]


def overfitted(rng: np.random.Generator, runs: int) -> Iterator[list[object]]:
    """Weights fitted to 100 coin-flip voters, whose every vote errs half the time."""
    for tau, n in ((1, 1000), (20, 10_000), (200, 10_000)):
        outcomes = []
        for _ in range(runs):
            rows = sticky_rows(rng, n, tau)
            votes = rng.integers(0, 2, (n, 100), dtype=np.int8)[rows]
            weights = np.maximum(votes.mean(axis=0) - 0.5, 0)
            certify = partial(certify_vote, votes, np.ones(n), class_size=100, weights=weights)
            found = [certify(dependence=GeometricMixing(1 - 1 / tau), method=m) for m in METHODS]
            naive = certify(dependence=GeometricMixing(0))
            outcomes.append([naive.estimate, *(each.upper < 0.5 for each in (*found, naive))])
        yield [tau, f"{n:,}", *np.mean(outcomes, axis=0)]


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument(
        "--runs", type=int, default=10, help="streams a cell; 10 times for failures"
    )
    runs, rng = parser.parse_args().runs, np.random.default_rng(0)
    cell = ["tau", "rows", "a", "pairs", "delta'", "complexity + confidence", "published bound"]
    print_table([*cell, *METHODS, "largest pac_bayes"], table_1(rng, runs))
    print_table(["block length at tau 5, 64,000 rows", *METHODS], block_lengths(rng))
    failures = [f"{method} fails" for method in (*METHODS, "pac_bayes as if independent")]
    print_table(["tau", "rows", "training error", *failures], overfitted(rng, 10 * runs))


if __name__ == "__main__":
    main()
