"""Time and peak memory of a call."""

import ctypes
import gc
import re
import time
from collections.abc import Callable
from pathlib import Path


def best_time(call: Callable[[], object], budget: float = 1.0) -> tuple[float, object]:
    """The shortest of up to 25 runs, and the answer. Only a call slower than 2 s runs just once."""
    times: list[float] = []
    while len(times) < 25 and sum(times) < (2 * budget if len(times) < 3 else budget):
        start = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - start)
    return min(times), answer


def _status_bytes(key: str) -> int:
    return 1024 * int(re.findall(rf"{key}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def peak_memory(call: Callable[[], object]) -> int:
    """Bytes by which the resident set grows at its peak. Needs Linux with glibc."""
    gc.collect()
    # Memory that was freed but kept by the allocator would be reused unseen.
    ctypes.CDLL("libc.so.6").malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = _status_bytes("VmRSS")
    call()
    return _status_bytes("VmHWM") - before
