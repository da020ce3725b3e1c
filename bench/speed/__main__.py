"""Speed and memory against peers. Exits with 1 if a target is missed."""

import importlib
import os
import pkgutil
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import leaveout
from bench.common import command_line, print_table
from bench.speed.cases import Footprint, Job, Overhead, Race, Scaling
from bench.speed.measure import best_time, peak_memory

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


def race(case: Race, folder: Path | None) -> list[object]:
    job = case.prepare(folder)
    one, _ = best_time(partial(job.ours, 1))
    two, answer = best_time(partial(job.ours, 2))
    peers = {name: best_time(call) for name, call in job.peers.items()}
    time.sleep(0.2)  # A peer's BLAS threads spin for a while, and would slow the next case.
    fastest = min(peers, key=lambda name: peers[name][0])
    peer, peer_answer = peers[fastest]
    name = case.name
    if job.describe:
        name += f" ({job.describe(answer)}; peer {job.describe(peer_answer)})"
    read, _ = best_time(partial(read_once, job), 0.1)
    times = [f"{1000 * seconds:,.2f}" for seconds in (read, one, two, peer)]
    holds = verdict(case.name, min(one, two) <= case.target * peer)
    return [name, fastest, *times, one / peer, two / peer, float(case.target), holds]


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
    times, peaks = [], []
    for rows in (case.rows, 10 * case.rows):
        job = case.prepare(rows)
        times.append(best_time(partial(job.ours, 2))[0])
        # Below a megabyte, a peak is the allocator's noise.
        peaks.append(max(peak_memory(partial(job.ours, 2)), 2**20))
    slower, larger = times[1] / times[0], peaks[1] / peaks[0]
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
        "job, fastest peer, read ms, 1 thread ms, 2 threads ms, peer ms, ratio on 1, ratio on 2"
    )
    print_table(
        f"{header}, target, verdict".split(", "),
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
