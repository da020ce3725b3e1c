"""Users' Python models, run through joblib."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import joblib
from sklearn.utils.parallel import Parallel, delayed

from leaveout._running import Progress, check_n_jobs

Answer = TypeVar("Answer")


def run_all(
    work: Callable[..., Answer],
    tasks: Iterable[tuple[Any, ...]],
    count: int,
    stage: str,
    n_jobs: int | None,
    verbose: bool,
    prefer: str | None = None,
) -> list[Answer]:
    """`work(*task)` for each of `count` tasks, in order."""
    answers = []
    workers = _workers(check_n_jobs(n_jobs), prefer)
    with Progress(verbose) as progress:
        for answer in workers(delayed(work)(*task) for task in tasks):
            answers.append(answer)
            progress(stage, len(answers), count)
    return answers


def _workers(n_jobs: int | None, prefer: str | None) -> Parallel:
    backend, configured = joblib.parallel.get_active_backend(prefer=prefer)
    if getattr(backend, "supports_return_generator", False):
        return Parallel(n_jobs=n_jobs, prefer=prefer, return_as="generator")
    if backend.effective_n_jobs(n_jobs or configured or 1) == 1:
        return Parallel(n_jobs=1, backend="sequential", return_as="generator")
    refuse_multiprocessing(backend)
    return Parallel(n_jobs=n_jobs, prefer=prefer)


def refuse_multiprocessing(backend: Any) -> None:
    """For work on more than one worker."""
    if type(backend).__name__ == "MultiprocessingBackend":
        raise ValueError(
            "joblib's backend='multiprocessing' waits for ever if a worker dies; use 'loky', "
            "which is the default, 'threading' or 'dask'"
        )
