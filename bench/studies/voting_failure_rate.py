"""How often MoVE picks the dearer of two options, against n, beside one fit and the bound.

The options' mean costs are 1 apart, and each has noise Pareto(1.1) − Pareto(1.1).
"""

from functools import partial
from pathlib import Path

import numpy as np
from matplotlib import pyplot
from scipy.stats import beta

from bench.common import print_table
from bench.studies.voting_common import parse, repeat, symmetric_pareto
from leaveout import move, vote_tail_bound
from leaveout._plotting import ACCENT, MAIN, MUTED, axes
from leaveout._types import Floats

SIZES = (256, 1024, 4096, 16384)
SUBSAMPLE_SIZE, SUBSAMPLES, FRESH_DRAWS = 30, 200, 200_000
# The second problem has the lighter tails at which the bound says something.
TAIL_INDICES = (1.1, 1.5)
PICTURE = Path(__file__).parents[2] / "docs/img/voting_failure_rate.png"


def extra_cost(random: np.random.Generator, index: float, *shape: int) -> Floats:
    return 1 + symmetric_pareto(random, index, *shape) - symmetric_pareto(random, index, *shape)


def picks_dearer(extra_costs: Floats) -> bool:
    return bool(extra_costs.sum() < 0)


def trial(index: float, n: int, random: np.random.Generator, seed: int) -> dict[str, float]:
    costs = extra_cost(random, index, n)
    vote = move(picks_dearer, costs, subsample_size=SUBSAMPLE_SIZE, random_state=seed)
    return {"one fit": picks_dearer(costs), "MoVE": vote.winner}


def chance_of_bad_subsample(index: float) -> float:
    """An upper 99.9% confidence limit, from fresh rows."""
    fresh = extra_cost(np.random.default_rng(2**32), index, FRESH_DRAWS, SUBSAMPLE_SIZE)
    bad = np.sum(fresh.sum(axis=1) < 0)
    return float(beta.ppf(0.999, bad + 1, FRESH_DRAWS - bad))


def main() -> None:
    runs = parse(__doc__, 1000).runs
    ax, rows = axes(None), []
    for index, style in zip(TAIL_INDICES, ("o-", "s--"), strict=True):
        p_bad = chance_of_bad_subsample(index)
        bound = partial(vote_tail_bound, 1 - p_bad, p_bad, subsample_size=SUBSAMPLE_SIZE)
        rates = [
            [picks.mean() for picks in repeat(partial(trial, index, n), runs).values()]
            + [bound(n_samples=n, n_subsamples=SUBSAMPLES)]
            for n in SIZES
        ]
        rows += [[index, p_bad, n, *rate] for n, rate in zip(SIZES, rates, strict=True)]
        curves = np.ma.masked_equal(rates, 0).T
        names = ("one fit", "MoVE", "bound")
        for curve, name, colour in zip(curves, names, (MUTED, MAIN, ACCENT), strict=True):
            ax.loglog(SIZES, curve, style, color=colour, label=f"{name}, Pareto({index})")
    print(f"Share of wrong picks in {runs} runs")
    print_table(["tail index", "p_bad", "n", "one fit", "MoVE", "bound"], rows)
    ax.set(xlabel="rows", ylabel="chance of the wrong pick", ylim=(0.1 / runs, 1.5))
    ax.set_xticks(SIZES, [f"{n:,}" for n in SIZES])
    ax.minorticks_off()
    ax.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    pyplot.savefig(PICTURE, dpi=100)


if __name__ == "__main__":
    main()
