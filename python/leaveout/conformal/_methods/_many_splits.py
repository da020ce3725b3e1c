"""What the methods that are made of many splits share."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from leaveout._data._rows import count_rows, take_rows
from leaveout._parallel import run_all
from leaveout.conformal._methods._base import Method
from leaveout.conformal._methods._split import Split
from leaveout.conformal._parts._fit import Fit
from leaveout.conformal._parts._problem import Problem, Query, Settings
from leaveout.conformal._scores import Score

# Values held at once, over all splits.
MOST_HELD = 4_000_000


class ManySplits(Method):
    needs = frozenset({"refits"})
    fits_once_for_all = False
    splits: list[Split]

    def run_splits(
        self, problem: Problem, work: Any, tasks: Iterable[tuple[Any, ...]], count: int
    ) -> None:
        """Each task is a seed, and then the arguments of `work` that follow its problem."""
        n_jobs, verbose = problem.settings.n_jobs, problem.settings.verbose
        threads = None if n_jobs is None else 1
        calls = (
            (replace(problem, settings=Settings(seed, threads, False), cv=None), *rest)
            for seed, *rest in tasks
        )
        self.splits = run_all(work, calls, count, "splits", n_jobs, verbose)

    @classmethod
    def takes(cls, score: Score) -> bool:
        return True

    @property
    def fit(self) -> Fit:  # type: ignore[override]
        return self.splits[0].fit

    @property
    def least_label(self) -> float:
        return self.splits[0].least_label

    def why_unbounded(self, row: int, by_scores: bool = False) -> str:
        return self.splits[0].why_unbounded(row, by_scores)

    def assumptions(self, problem: Problem) -> tuple[str, ...]:
        return self.splits[0].assumptions(problem)

    def parts(self, query: Query, held_per_row: int) -> Iterator[Query]:
        """Few enough rows at a time that each split can hold this many values for each."""
        rows = np.arange(count_rows("X", query.X))
        size = max(1, MOST_HELD // (len(self.splits) * held_per_row))
        if len(rows) <= size:
            yield query
            return
        for part in np.split(rows, rows[size::size]):
            strata = None if query.strata is None else query.strata[part]
            yield replace(query, X=take_rows(query.X, part), strata=strata)
