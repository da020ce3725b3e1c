"""Users' Python models, run through joblib."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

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
    workers = Parallel(n_jobs=check_n_jobs(n_jobs), prefer=prefer, return_as="generator")
    with Progress(verbose) as progress:
        for answer in workers(delayed(work)(*task) for task in tasks):
            answers.append(answer)
            progress(stage, len(answers), count)
    return answers
