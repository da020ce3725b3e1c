"""What a worker does with the user's functions and data."""

import copy
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn import config_context, get_config

from leaveout._core import voting as core
from leaveout._data._arrays import as_vector
from leaveout._types import Floats, Integers
from leaveout.voting._answers import fingerprint, require_portable
from leaveout.voting._data import Data


@dataclass
class Job:
    """All that the tasks of one vote share. It travels to each worker once."""

    data: Data
    subsamples: core.Subsamples
    # Takes the subsample and its number.
    learn: Callable[[Any, int], Any] | None
    loss: Callable[[Any, Any], Any] | None = None
    discrete: bool = False
    key: Callable[[Any], Any] | None = None
    sklearn_config: dict[str, Any] = field(default_factory=get_config)
    is_copy: bool = field(default=False, init=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, is_copy=True)


def fit(job: Job, number: int) -> tuple[Any, Hashable]:
    """The answer on one subsample, and its fingerprint if answers are discrete."""
    return _fit_on(job, job.data.take(job.subsamples, number), number)


def fit_each(job: Job) -> Iterator[tuple[Any, Hashable]]:
    """`fit` on every subsample in turn."""
    subsamples = job.data.take_each(job.subsamples)
    return (_fit_on(job, next(subsamples), number) for number in range(len(job.subsamples)))


def _fit_on(job: Job, subsample: Any, number: int) -> tuple[Any, Hashable]:
    assert job.learn is not None
    with _configured(job):
        try:
            answer = job.learn(subsample, number)
            if type(answer) in (np.ndarray, list, dict, set):
                answer = copy.copy(answer)  # A learner may reuse its buffer.
            if not job.discrete or answer is None:
                return answer, None
            value = fingerprint(answer, job.key)
            if job.is_copy:
                require_portable(value, answer)
            return answer, value
        except Exception as error:
            size = job.subsamples.size(number)
            error.add_note(f"while fitting subsample {number}, of {size} rows")
            raise


def score(job: Job, rows: Integers, first: int, answers: Sequence[Any]) -> Floats:
    """The losses, candidates by rows, of the candidates numbered from `first` on."""
    assert job.loss is not None
    loan = job.data.lend(rows)
    losses = np.empty((len(answers), len(rows)))
    with _configured(job):
        for j, answer in enumerate(answers):
            try:
                losses[j] = _one_per_row(job.loss(answer, loan()), len(rows))
            except Exception as error:
                error.add_note(f"while computing the loss of candidate {first + j}")
                raise
    return losses


def _one_per_row(losses: Any, n_rows: int) -> Floats:
    shape = np.shape(losses)
    if shape not in ((n_rows,), (n_rows, 1)):
        raise ValueError(
            f"loss returned shape {shape} for {n_rows} rows; it must return one value for each "
            "row, not their mean"
        )
    return as_vector("the result of loss", losses, finite=False)


@contextmanager
def _configured(job: Job) -> Iterator[None]:
    """scikit-learn's settings belong to a thread, so a worker needs the caller's."""
    if get_config() == job.sklearn_config:
        yield
    else:
        with config_context(**job.sklearn_config):
            yield
