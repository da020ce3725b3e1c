"""Threads, workers and progress bars."""

from numbers import Integral
from typing import Any

import joblib

from leaveout import _core
from leaveout._options import check_count

MOST_JOBS = 10_000


class OutOfMemoryError(ValueError, MemoryError):
    """A failed allocation that no check foresaw. Like the checks' errors, it is a ValueError."""


def cpu_level() -> str:
    """The vector instructions in use: "baseline", "avx2" or "avx512".

    It is the best that the CPU has, capped by the environment variable `LEAVEOUT_CPU_LEVEL`.

    Examples
    --------
    >>> from leaveout import cpu_level
    >>> cpu_level() in ("baseline", "avx2", "avx512")
    True
    """
    return _core.cpu_level()


def check_n_jobs(n_jobs: Any) -> int | None:
    if n_jobs is None or (type(n_jobs) is int and 0 < n_jobs <= MOST_JOBS):
        return n_jobs
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs={n_jobs!r} must be None, a positive count, or -1 for all cores")
    return check_count("n_jobs", n_jobs, -MOST_JOBS, MOST_JOBS)


def thread_count(n_jobs: Any) -> int:
    count = check_n_jobs(n_jobs)
    if count is None:
        return _core.usable_cores()
    # A negative count is explicit, so it means what it does to joblib and ignores OMP_NUM_THREADS.
    return min(count, 256) if count > 0 else max(1, joblib.cpu_count() + 1 + count)


class Progress:
    """One bar for each stage. It shows nothing unless `verbose`."""

    def __init__(self, verbose: bool | int) -> None:
        self._verbose = bool(verbose)
        self._stage = ""
        self._bar: Any = None

    def __call__(self, stage: str, done: int, total: int) -> None:
        if not self._verbose:
            return
        if self._bar is None or stage != self._stage or done < self._bar.n:
            from tqdm.auto import tqdm

            self.__exit__()
            self._stage, self._bar = stage, tqdm(desc=stage, total=total)
        self._bar.total = total
        self._bar.update(done - self._bar.n)

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None


def _explain_memory_error(error: BaseException | None) -> None:
    if isinstance(error, MemoryError) and not isinstance(error, OutOfMemoryError):
        raise OutOfMemoryError(
            "this call reached the process's memory limit; use fewer rows, columns or threads"
        ) from error


class explaining_memory_errors:
    """Turn a failed allocation into an error that gives a remedy.

    This and `engine` are classes, since generators would slow a small fit.
    """

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        _explain_memory_error(error)


class engine:
    """The `Execution` for calls into the engine: threads, Ctrl-C and progress."""

    def __init__(self, n_jobs: int | None = None, verbose: bool | int = False) -> None:
        self._n_jobs, self._progress = n_jobs, Progress(verbose) if verbose else None

    def __enter__(self) -> _core.Execution:
        return _core.Execution(thread_count(self._n_jobs), self._progress)

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self._progress is not None:
            self._progress.__exit__()
        _explain_memory_error(error)
