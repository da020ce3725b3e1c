"""Runs tasks on joblib's active back end, and sends what they share to each worker once."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import joblib

from leaveout._parallel import refuse_multiprocessing
from leaveout._running import check_n_jobs
from leaveout.voting._dask import on_dask
from leaveout.voting._parcel import Parcel

Task = Callable[..., Any]
Arguments = Sequence[tuple[Any, ...]]


@dataclass
class Workers:
    count: int
    # run(task, arguments) yields task(shared, *each), in order.
    run: Callable[[Task, Arguments], Iterator[Any]]
    # Tasks run one after another in the calling thread.
    in_caller: bool = False


@contextmanager
def workers(shared: Any, n_jobs: int | None) -> Iterator[Workers]:
    backend, configured = joblib.parallel.get_active_backend()
    n_jobs = check_n_jobs(n_jobs) or configured
    name = type(backend).__name__
    if name == "DaskDistributedBackend" and n_jobs != 1:
        count = backend.effective_n_jobs(-1)
        with on_dask(backend, shared, count) as run_on_dask:
            yield Workers(count, run_on_dask)
        return
    count = 1 if n_jobs == 1 else joblib.effective_n_jobs(n_jobs)
    if count == 1:
        yield Workers(1, lambda task, arguments: (task(shared, *each) for each in arguments), True)
        return
    refuse_multiprocessing(backend)
    parcel = Parcel(shared)
    streaming = getattr(backend, "supports_return_generator", False)
    with joblib.Parallel(n_jobs, return_as="generator" if streaming else "list") as parallel:

        def run(task: Task, arguments: Arguments) -> Iterator[Any]:
            return iter(parallel(joblib.delayed(_open)(parcel, task, *each) for each in arguments))

        yield Workers(count, run)


def _open(parcel: Parcel, task: Task, *arguments: Any) -> Any:
    return task(parcel.contents, *arguments)
