"""The folds of CV+, and what can be proven of them."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from leaveout._core import conformal as _engine
from leaveout._guarantee import Guarantee
from leaveout._options import is_sequence
from leaveout._types import Integers
from leaveout._user_models import seeded_clone
from leaveout.conformal._parts._partition import RANDOM_ORDER, Partition
from leaveout.conformal._parts._problem import Problem

GIVEN_FOLDS = "the folds were chosen without looking at X or y"
SHUFFLED = "rows are in random order, so neither sorted nor a time series"
READ_THE_DATA = "cv reads X or y to choose its folds; if it did not"
_FORMS = "a number of folds from 2 on, a splitter such as LeaveOneOut(), or (train, test) pairs"


class Folds:
    """Gives one `Partition` for each fold. The flags are settled once all have been taken.

    Jackknife+ has as many folds as rows, so their rows are never all held at once.
    """

    def __init__(self, problem: Problem) -> None:
        self._problem, cv = problem, problem.cv
        self.assumptions = () if isinstance(cv, Integral) else (GIVEN_FOLDS, SHUFFLED)
        # No row is in two folds, and each model is fitted on all rows but its fold's.
        self.is_partition = True
        self.reads_the_data = False
        self._blind: Iterator[Any] | None = None
        n_rows, seed = len(problem.y), problem.settings.seed
        if isinstance(cv, Integral) and not isinstance(cv, bool) and 2 <= int(cv) < 2**63:
            self.count, self._pairs = int(cv), Partition.draw_folds(n_rows, int(cv), seed)
        elif hasattr(cv, "get_n_splits") and not isinstance(cv, type):
            self._open_splitter(cv, n_rows, seed)
        elif is_sequence(cv):
            pairs = list(itertools.islice(cv, _engine.MOST_FOLDS + 1))
            self.count, self._pairs = len(pairs), iter(pairs)
        else:
            raise ValueError(f"cv={cv!r} must be {_FORMS}")
        if not 1 <= self.count <= _engine.MOST_FOLDS:
            raise ValueError(
                f"cv gives {self.count:,} folds; it must give from 1 to {_engine.MOST_FOLDS:,}"
            )

    def _open_splitter(self, cv: Any, n_rows: int, seed: int) -> None:
        X, y = self._problem.X, self._problem.y
        try:
            self.count = seeded_clone(cv, seed).get_n_splits(X, y)
            pairs = iter(seeded_clone(cv, seed).split(X, y))
            self._pairs = itertools.chain(list(itertools.islice(pairs, 1)), pairs)
        except ValueError as error:
            error.add_note("If the splitter needs groups, pass cv=list(cv.split(X, y, groups)).")
            raise
        self._blind = _split_blindly(seeded_clone(cv, seed), n_rows)

    def __iter__(self) -> Iterator[Partition]:
        n_rows = len(self._problem.y)
        was_scored = np.zeros(n_rows, bool)
        for number, pair in enumerate(self._pairs):
            train, test = _read_pair(pair, number, n_rows)
            if self._blind is not None and not self.reads_the_data:
                other = next(self._blind, None)
                self.reads_the_data = other is None or not all(map(np.array_equal, pair, other))
            fold = Partition.of_fold(n_rows, train, test, self._problem.strata)
            if fold.scored[train].any():
                raise ValueError(
                    f"fold {number} of cv has row {train[np.argmax(fold.scored[train])]} on both "
                    "sides, so its model would be scored on a row that it has seen; keep them apart"
                )
            is_rest = np.array_equal(np.bincount(train, minlength=n_rows), ~fold.scored)
            self.is_partition &= is_rest and not was_scored[test].any()
            was_scored[test] = True
            yield fold


def assume_of_folds(found: Guarantee, assumptions: tuple[str, ...], read_data: bool) -> Guarantee:
    """Adds the `assumptions` of some `Folds`, and drops those that do not hold for them."""
    if not assumptions:
        return found
    # No seed draws a user's folds, so no average over seeds makes up for sorted rows.
    void = (RANDOM_ORDER, GIVEN_FOLDS) if read_data else (RANDOM_ORDER,)
    named = (*found.assumptions, *assumptions)
    return replace(found, assumptions=tuple(text for text in named if text not in void))


def _split_blindly(splitter: Any, n_rows: int) -> Iterator[Any]:
    """The folds that it gives without the data. One that needs the data may fail in any way."""
    try:
        yield from splitter.split(np.zeros((n_rows, 1)), None)
    except Exception:
        return


def _read_pair(pair: Any, number: int, n_rows: int) -> tuple[Integers, Integers]:
    if not is_sequence(pair) or len(pair) != 2:
        raise ValueError(f"entry {number} of cv is no (train, test) pair; cv must be {_FORMS}")
    sides = []
    for name, given in zip(("train", "test"), pair, strict=True):
        rows = np.asarray(given)
        if rows.dtype == bool and rows.shape == (n_rows,):
            rows = np.flatnonzero(rows)
        is_list = rows.ndim == 1 and len(rows) > 0 and rows.dtype.kind in "iu"
        if not (is_list and 0 <= rows.min() <= rows.max() < n_rows):
            raise ValueError(
                f"the {name} rows of fold {number} of cv must be one or more positions from 0 to "
                f"{n_rows - 1}"
            )
        sides.append(rows.astype(np.int64, copy=False))
    return sides[0], sides[1]
