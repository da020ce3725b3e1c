"""Two stochastic programs solved with HiGHS: one solve on all 2,048 scenarios against a vote."""

from functools import partial
from itertools import product

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, linprog, milp

from bench.studies.voting_common import parse, print_percentiles, repeat, symmetric_pareto
from leaveout import move, rove
from leaveout._types import Floats

ROWS, TAIL_INDEX = 2048, 1.5
# Ten assets, none above 30% of the portfolio, whose exposure to the market is capped.
MEAN_RETURNS, EXPOSURES = np.linspace(0.2, 2, 10), np.linspace(0.5, 1.5, 10) ** 2
# Eight projects, each taken whole or not at all, that draw on two resources.
MEAN_REWARDS = np.array([3.0, 2.5, 4.0, 1.5, 2.0, 3.5, 1.0, 4.5])
NEEDS = np.array([[2, 3, 4, 1, 3, 2, 2, 5], [3, 1, 2, 2, 3, 4, 1, 3]])
CAPACITIES = np.array([10, 9])


def best_portfolio(returns: Floats) -> Floats:
    solution = linprog(
        -returns.mean(axis=0), [EXPOSURES], [1.2], np.ones((1, 10)), [1], bounds=(0, 0.3)
    )
    return solution.x


def best_allocation(rewards: Floats) -> Floats:
    limits = LinearConstraint(NEEDS, ub=CAPACITIES)
    solution = milp(-rewards.mean(axis=0), constraints=limits, integrality=1, bounds=Bounds(0, 1))
    return solution.x.round()


def gain(decision: Floats, scenarios: Floats) -> Floats:
    return scenarios @ decision


def regrets(decisions: dict[str, Floats], means: Floats, optimum: float) -> dict[str, float]:
    lost = {name: 100 * (1 - float(means @ x) / optimum) for name, x in decisions.items()}
    return {name: round(abs(share), 9) for name, share in lost.items()}


def portfolio(random: np.random.Generator, seed: int) -> dict[str, float]:
    returns = MEAN_RETURNS + symmetric_pareto(random, TAIL_INDEX, ROWS, 10)
    vote = partial(rove, best_portfolio, gain, returns, maximize=True, random_state=seed)
    decisions = {
        "one solve": best_portfolio(returns),
        "ROVE": vote().winner,
        "ROVE, ladder": vote(candidate_size="ladder").winner,
    }
    return regrets(
        decisions, MEAN_RETURNS, float(MEAN_RETURNS @ best_portfolio(MEAN_RETURNS[None]))
    )


def allocation(random: np.random.Generator, seed: int) -> dict[str, float]:
    rewards = MEAN_REWARDS + symmetric_pareto(random, TAIL_INDEX, ROWS, 8)
    decisions = {
        "one solve": best_allocation(rewards),
        "MoVE": move(best_allocation, rewards, n_subsamples=50, random_state=seed).winner,
        "ROVE": rove(
            best_allocation, gain, rewards, discrete=True, maximize=True, random_state=seed
        ).winner,
    }
    feasible = [x for x in product((0, 1), repeat=8) if (NEEDS @ x <= CAPACITIES).all()]
    return regrets(decisions, MEAN_REWARDS, (feasible @ MEAN_REWARDS).max())


def main() -> None:
    runs = parse(__doc__, 50).runs
    for name, trial in (("portfolio", portfolio), ("allocation", allocation)):
        print_percentiles("Expected gain lost, in %", {name: repeat(trial, runs)})


if __name__ == "__main__":
    main()
