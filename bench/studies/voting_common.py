"""Noise, repeated runs and tables of percentiles, shared by the voting studies."""

import argparse
import warnings
from collections.abc import Callable, Mapping

import numpy as np

from bench.common import command_line, print_table
from leaveout import LeaveoutWarning
from leaveout._types import Floats

# One run: from a generator and a seed for the methods, each method's error.
Trial = Callable[[np.random.Generator, int], Mapping[str, float]]


def symmetric_pareto(random: np.random.Generator, index: float, *shape: int) -> Floats:
    return random.pareto(index, shape) - random.pareto(index, shape)


def parse(description: str | None, runs: int) -> argparse.Namespace:
    parser = command_line(description)
    parser.add_argument("--runs", type=int, default=runs, help="data sets for each problem")
    return parser.parse_args()


def repeat(trial: Trial, runs: int) -> dict[str, Floats]:
    """Each method's errors. An undecided vote counts like any other."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", LeaveoutWarning)
        results = [trial(np.random.default_rng(seed), seed) for seed in range(runs)]
    return {name: np.array([result[name] for result in results]) for name in results[0]}


def _number(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def print_percentiles(
    title: str, problems: Mapping[str, Mapping[str, Floats]], levels: tuple[int, ...] = (50, 90, 99)
) -> None:
    """A column for each problem and a row for each method."""
    methods = next(iter(problems.values()))
    runs = len(next(iter(methods.values())))
    print(f"\n{title}: percentiles {' / '.join(map(str, levels))} of {runs} runs")

    def cell(errors: Floats) -> str:
        return " / ".join(map(_number, np.percentile(errors, levels)))

    rows = ([name, *(cell(errors[name]) for errors in problems.values())] for name in methods)
    print_table(["method", *problems], rows)
