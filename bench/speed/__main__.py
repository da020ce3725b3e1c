"""Speed and memory against peers. Exits with 1 if a target is missed."""

import importlib
import os
import pkgutil
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import leaveout
from bench.common import command_line, print_table
from bench.speed.cases import Footprint, Job, Overhead, Race, Scaling
from bench.speed.measure import best_time, in_rounds, operations_per_second, peak_memory
from leaveout._types import Booleans, Floats

MOST_TIME_GROWTH, MOST_MEMORY_GROWTH = 14, 11
missed: list[str] = []


def verdict(name: str, holds: bool) -> str:
    if not holds:
        missed.append(name)
    return "holds" if holds else "MISSED"


def read_once(job: Job) -> None:
    for array in job.inputs:
        raw = array.reshape(-1).view(np.uint8)
        np.bitwise_or.reduce(raw[: raw.size // 8 * 8].view(np.uint64))


def limit(job: Job) -> str:
    """What one thread needs at least, to read the inputs or to do the arithmetic."""
    reading = best_time(partial(read_once, job), 0.1)[0]
    computing = job.operations / operations_per_second()
    return f"{1000 * max(reading, computing):,.2f} {'read' if reading > computing else 'sums'}"


def fastest_peer(times: Floats) -> int:
    return 2 + int(np.argmin(np.median(times[:, 2:], axis=0)))


def ratios_of(times: Floats) -> Floats:
    """Our time over the fastest peer's in each round, on one thread and on two."""
    return times[:, :2] / times[:, [fastest_peer(times)]]


def meets(case: Race, ratios: Floats) -> Booleans:
    one, two = ratios.T
    if case.target_on_one is None:
        return np.minimum(one, two) <= case.target
    return (one <= case.target_on_one) & (two <= case.target)


def race(case: Race, folder: Path | None) -> list[object]:
    job = case.prepare(folder)
    ours = [partial(job.ours, threads) for threads in (1, 2)]
    times, answers = in_rounds(
        [*ours, *job.peers.values()], lambda rounds: meets(case, ratios_of(rounds))
    )
    medians, fastest, ratios = np.median(times, axis=0), fastest_peer(times), ratios_of(times)
    one, two = map(float, np.median(ratios, axis=0))
    holds = bool(meets(case, np.median(ratios, axis=0)))
    target = " and ".join(f"{bound:.3g}" for bound in (case.target_on_one, case.target) if bound)
    name = case.name
    if job.describe:
        name += f" ({job.describe(answers[1])}; peer {job.describe(answers[fastest])})"
    shown = [f"{1000 * seconds:,.2f}" for seconds in medians[[0, 1, fastest]]]
    peer = list(job.peers)[fastest - 2]
    spread = f"{ratios[:, 1].min():.2g} to {ratios[:, 1].max():.2g}" if len(ratios) > 1 else ""
    return [name, peer, limit(job), *shown, one, two, spread, target, verdict(case.name, holds)]


def overhead(case: Overhead) -> list[object]:
    run = case.prepare()
    shares = [run() for _ in range(15)]
    median = float(np.median(shares))
    figures = [f"{share:.1%}" for share in (median, max(shares), case.target)]
    return [case.name, *figures, verdict(case.name, median <= case.target)]


def footprint(case: Footprint) -> list[object]:
    job = case.prepare()
    size = sum(array.nbytes for array in job.inputs)
    peak = peak_memory(partial(job.ours, 2))
    holds = verdict(case.name, peak <= case.target * size)
    return [case.name, round(size / 1e6), round(peak / 1e6), peak / size, float(case.target), holds]


def scaling(case: Scaling) -> list[object]:
    calls = [partial(case.prepare(rows).ours, 2) for rows in (case.rows, 10 * case.rows)]
    rounds = in_rounds(calls, lambda times: times[:, 1] <= MOST_TIME_GROWTH * times[:, 0])[0]
    times = np.median(rounds, axis=0)
    # Below a megabyte, a peak is the allocator's noise.
    peaks = [max(peak_memory(call), 2**20) for call in calls]
    slower, larger = float(np.median(rounds[:, 1] / rounds[:, 0])), peaks[1] / peaks[0]
    holds = verdict(case.name, slower <= MOST_TIME_GROWTH and larger <= MOST_MEMORY_GROWTH)
    return [case.name, f"{1000 * times[1]:,.1f}", slower, round(peaks[1] / 1e6), larger, holds]


def find_cases(wanted: str) -> Iterator[object]:
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if module.name != "__main__":
            for case in getattr(importlib.import_module(f"bench.speed.{module.name}"), "CASES", []):
                if wanted in f"{module.name} {type(case).__name__} {case.name}":
                    yield case


def main() -> int:
    parser = command_line(__doc__)
    parser.add_argument("--only", default="", help="keep cases whose 'module Kind name' has this")
    options = parser.parse_args()
    cases = list(find_cases(options.only))
    if not cases:
        parser.error(f"no case matches --only {options.only!r}")
    print(f"CPU level: {leaveout.cpu_level()}")
    header = (
        "job, fastest peer, limit ms, 1 thread ms, 2 threads ms, peer ms, ratio on 1, ratio on 2"
    )
    print_table(
        f"{header}, its range, target, verdict".split(", "),
        (race(case, options.data) for case in cases if isinstance(case, Race)),
    )
    print_table(
        ["job", "median overhead", "worst of 15", "target", "verdict"],
        (overhead(case) for case in cases if isinstance(case, Overhead)),
    )
    print_table(
        ["job", "inputs MB", "peak MB beyond them", "ratio", "target", "verdict"],
        (footprint(case) for case in cases if isinstance(case, Footprint)),
    )
    print_table(
        ["job", "ms at the larger size", "time growth", "peak MB", "memory growth", "verdict"],
        (scaling(case) for case in cases if isinstance(case, Scaling)),
    )
    failed = bool(missed)
    if leaveout.cpu_level() == "avx512":
        again = [sys.executable, "-m", "bench.speed", *sys.argv[1:]]
        failed |= subprocess.call(again, env=os.environ | {"LEAVEOUT_CPU_LEVEL": "avx2"}) != 0
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
