"""Exact kernel Huber against its other methods and kernel ridge, as labels turn wild."""

import warnings
from collections.abc import Iterator

import numpy as np

from bench.common import command_line, print_table
from bench.studies.stable_methods import measure, samples
from leaveout import LeaveoutWarning, StableHuber, StableRidge
from leaveout._types import Floats

DATA = ("concrete", "airfoil")
NOISES = ("clean", "wild", "Cauchy")


def spoiled(y: Floats, noise: str, rng: np.random.Generator) -> Floats:
    """Training and test labels alike."""
    if noise == "wild":
        return y + 10 * y.std() * rng.normal(size=len(y)) * (rng.random(len(y)) < 0.05)
    return y + 0.1 * y.std() * rng.standard_cauchy(len(y)) if noise == "Cauchy" else y


def rows(kernel: str, data: list[list[tuple[Floats, Floats]]]) -> Iterator[list[str]]:
    huber = StableHuber(kernel=kernel)
    entries = {
        "kernel Huber, exact": (huber, "exact"),
        "kernel Huber, loo": (huber, "loo"),
        "kernel Huber, split": (huber, "split"),
        "kernel ridge, exact": (StableRidge(kernel=kernel), "exact"),
    }
    for name, (model, method) in entries.items():
        figures = np.array([measure(model, method, runs).mean(axis=0) for runs in data])
        cells = [f"{width:.2f} ({covered:.3f})" for covered, width, _ in figures]
        yield [name, *cells, f"{1000 * figures[:, 2].mean():,.0f}"]


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--runs", type=int, default=50, help="samples of each data set")
    parser.add_argument("--rows", type=int, default=300, help="training rows")
    parser.add_argument("--kernel", default="auto", help="of every model")
    options = parser.parse_args()
    warnings.simplefilter("ignore", LeaveoutWarning)
    data = []
    for name in DATA:
        runs = samples(name, options.data, options.rows, options.runs)
        for noise in NOISES:
            rng = np.random.default_rng(12_345)
            data.append([(X, spoiled(y, noise, rng)) for X, y in runs])
    header = [f"{name}, {noise}" for name in DATA for noise in NOISES]
    print_table(["width (coverage)", *header, "ms"], rows(options.kernel, data))


if __name__ == "__main__":
    main()
