"""Time and peak memory of a call."""

import ctypes
import gc
import multiprocessing
import re
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path

_MMAP_THRESHOLD = -3


def best_time(call: Callable[[], object], budget: float = 1.0) -> tuple[float, object]:
    """The shortest of up to 500 runs, and the answer. Only a call over 2 s runs just once."""
    times: list[float] = []
    while len(times) < 500 and sum(times) < (2 * budget if len(times) < 3 else budget):
        start = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - start)
    return min(times), answer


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
