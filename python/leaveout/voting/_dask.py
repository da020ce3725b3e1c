"""Tasks for joblib's Dask back end.

They go straight to its client. joblib itself would send the data again in every stage, and never
returns once Dask gives up on a task that kills its workers.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from typing import Any

from leaveout.voting._parcel import Parcel


@contextmanager
def on_dask(backend: Any, shared: Any, count: int) -> Iterator[Callable[..., Iterator[Any]]]:
    client = backend.client
    [scattered] = client.scatter([Parcel(shared)], broadcast=True, hash=False)
    # Between stages, Dask would drop all copies that no task waits for. These wait until the end,
    # behind a task that no worker can run.
    gate = client.submit(_hold, resources={"leaveout-gate": 1}, pure=False)
    holders = [client.submit(_hold, scattered, gate, pure=False) for _ in range(count)]
    try:
        yield partial(_run, backend, scattered)
    finally:
        client.cancel([*holders, gate, scattered])


def _run(
    backend: Any, scattered: Any, task: Callable[..., Any], arguments: Sequence[tuple[Any, ...]]
) -> Iterator[Any]:
    from distributed import as_completed

    client, options = backend.client, {**backend.submit_kwargs, "pure": False}
    try:
        # Inside a parcel, answers are safe from Dask's search of containers for tasks.
        futures = [client.submit(_vote, scattered, task, Parcel(a), **options) for a in arguments]
        finished, following = set(), 0
        with backend.retrieval_context():
            for future in as_completed(futures, loop=client.loop):
                if future.status != "finished":
                    future.result()  # Raises now, without waiting for earlier tasks.
                finished.add(future.key)
                while following < len(futures) and futures[following].key in finished:
                    yield futures[following].result()
                    following += 1
    except CancelledError as error:
        raise RuntimeError(
            "the vote was abandoned: Dask cancelled a task, as it does when every worker that "
            "held the data has died. See the workers' logs"
        ) from error


def _vote(shared: Parcel, task: Callable[..., Any], arguments: Parcel) -> Any:
    return task(shared.contents, *arguments.contents)


def _hold(*_: Any) -> None:
    """Never runs."""
