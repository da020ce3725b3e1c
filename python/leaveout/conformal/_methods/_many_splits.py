"""What the methods that are made of many splits share."""

from collections.abc import Iterable, Iterator
from typing import Any

from leaveout._data._rows import row_blocks
from leaveout._types import Floats
from leaveout.conformal._methods._base import Method
from leaveout.conformal._methods._split import Split
from leaveout.conformal._parts._fit import Fit, fit_each
from leaveout.conformal._parts._problem import Problem, Query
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
        self.splits = fit_each(problem, work, tasks, count)

    @classmethod
    def takes(cls, score: Score) -> bool:
        return True

    @property
    def fit(self) -> Fit:  # type: ignore[override]
        return self.splits[0].fit

    @property
    def least_label(self) -> float:
        return self.splits[0].least_label

    def scores_in_order(self, n_jobs: int | None) -> Floats:
        return self.splits[0].scores_in_order(n_jobs)

    def why_unbounded(self, row: int, by_scores: bool = False) -> str:
        return self.splits[0].why_unbounded(row, by_scores)

    def assumptions(self, problem: Problem) -> tuple[str, ...]:
        return self.splits[0].assumptions(problem)

    def parts(self, query: Query, held_per_row: int) -> Iterator[Query]:
        """Few enough rows at a time that each split can hold this many values for each."""
        size = max(1, MOST_HELD // (len(self.splits) * held_per_row))
        return (query.part(*block) for block in row_blocks(query.X, size))
