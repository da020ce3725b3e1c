"""Time and peak memory of a call."""

import ctypes
import functools
import gc
import multiprocessing
import re
import time
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from leaveout._types import Booleans, Floats

_MMAP_THRESHOLD = -3


def best_time(call: Callable[[], object], budget: float = 0.15) -> tuple[float, object]:
    """The shortest of the runs that start within the budget, and the answer."""
    times: list[float] = []
    while budget > 0:
        start = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - start)
        budget -= times[-1]
    return min(times), answer


def in_rounds(
    calls: Sequence[Callable[[], object]], meets_target: Callable[[Floats], Booleans]
) -> tuple[Floats, list[object]]:
    """Rounds by calls: each round times every call in turn, so that all meet the same noise.

    It takes 7 rounds, or 3 or 5 after 8 s, or one that took over 6 s. If only some of them meet the
    target, it takes three times as many. Also returns the answers.
    """
    rounds: list[list[float]] = []

    def add_round() -> list[object]:
        time.sleep(0.12)  # A peer's BLAS threads spin for a while, and would slow the next call.
        timed = [best_time(call) for call in calls]
        rounds.append([seconds for seconds, _ in timed])
        return [answer for _, answer in timed]

    start = time.perf_counter()
    while len(rounds) < 7:
        answers = add_round()
        if len(rounds) % 2 == 1 and time.perf_counter() - start > (6 if len(rounds) == 1 else 8):
            break
    if 0 < meets_target(np.array(rounds)).sum() < len(rounds):
        for _ in range(2 * len(rounds)):
            add_round()
    return np.array(rounds), answers


@functools.cache
def operations_per_second() -> float:
    """Of one thread, in a large matrix product."""
    size = 1500
    matrix = np.ones((size, size))
    with threadpool_limits(1):
        return 2 * size**3 / best_time(lambda: matrix @ matrix, 1)[0]


def _status_bytes(key: str) -> int:
    return 1024 * int(re.findall(rf"{key}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def _report_peak(call: Callable[[], object], pipe: Connection) -> None:
    libc = ctypes.CDLL("libc.so.6")
    # Memory that was freed but kept by the allocator would be reused unseen.
    libc.mallopt(_MMAP_THRESHOLD, 2**16)
    gc.collect()
    libc.malloc_trim(0)
    call()  # Maps the code that a forked process has yet to touch.
    libc.malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = _status_bytes("VmRSS")
    call()
    pipe.send(_status_bytes("VmHWM") - before)


def peak_memory(call: Callable[[], object]) -> int:
    """Bytes by which the resident set grows at its peak, in a child. Needs Linux with glibc."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_report_peak, args=(call, sender))
    child.start()
    sender.close()
    peak: int = receiver.recv()
    child.join()
    return peak
