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


def best_time(call: Callable[[], object], budget: float) -> tuple[float, object]:
    """The shortest of the runs that start within the budget, and the answer."""
    times: list[float] = []
    while sum(times) < budget:
        start = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - start)
    return min(times), answer


def _round(calls: Sequence[Callable[[], object]], budget: float) -> list[tuple[float, object]]:
    time.sleep(0.12)  # A peer's BLAS threads spin for a while, and would slow the next call.
    return [best_time(call, budget) for call in calls]


def in_rounds(
    calls: Sequence[Callable[[], object]], meets_target: Callable[[Floats], Booleans]
) -> tuple[Floats, list[object]]:
    """Rounds by calls: each round times every call in turn, so that all meet the same noise.

    It takes 7 rounds, or 3 or 5 after 8 s, or one that took over 6 s. If only some of them meet the
    target, 5 longer rounds take their place, whichever way those fall. Also returns the answers.
    """
    rounds: list[list[float]] = []
    start = time.perf_counter()
    while len(rounds) < 7:
        timed = _round(calls, 0.15)
        rounds.append([seconds for seconds, _ in timed])
        if len(rounds) % 2 == 1 and time.perf_counter() - start > (6 if len(rounds) == 1 else 8):
            break
    if 0 < meets_target(np.array(rounds)).sum() < len(rounds):
        rounds = [[seconds for seconds, _ in _round(calls, 1)] for _ in range(5)]
    return np.array(rounds), [answer for _, answer in timed]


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
