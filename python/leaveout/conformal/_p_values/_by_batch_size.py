"""What "auto" means for ridge: transductive p-values for a small batch, and a split for a large."""

import copy

from leaveout._data._arrays import count_rows
from leaveout._types import Floats
from leaveout.conformal._p_values._base import Outcomes, PValues
from leaveout.conformal._p_values._split import SplitPValues
from leaveout.conformal._p_values._transductive import Transductive
from leaveout.conformal._parts._partition import RANDOM_ORDER
from leaveout.conformal._parts._problem import Problem, Query, Settings


class ByBatchSize(PValues):
    """More test rows than training rows, all labelled as nulls, would cost power.

    The split is fitted when the first such batch comes, from the rows that are kept anyway. Two
    threads may both fit it, and get the same.
    """

    # An instance has the name of the method that it ran last.
    name = "auto"
    needs = frozenset({"exact"})

    def __init__(self, problem: Problem, outcomes: Outcomes) -> None:
        self.transductive, self.name = Transductive(problem, outcomes), Transductive.name
        self.split: SplitPValues | None = None
        self.outcomes = copy.deepcopy(outcomes)

    @property
    def validity(self) -> str:
        return "shared_scores"

    @property
    def assumptions(self) -> tuple[str, ...]:
        split = f"{RANDOM_ORDER} (for batches above {len(self.transductive.labels):,} rows)"
        return (*self.transductive.assumptions, split)

    def n_scored(self, n_test: int) -> int:
        return self._method_for(n_test, None, False).n_scored(n_test)

    def compute(self, query: Query) -> Floats:
        method = self._method_for(count_rows("X", query.X), query.n_jobs, query.verbose)
        p_values, self.name = method.compute(query), method.name
        return p_values

    def _method_for(self, n_test: int, n_jobs: int | None, verbose: bool) -> PValues:
        kept = self.transductive
        if n_test <= len(kept.labels):
            return kept
        if self.split is None:
            settings = Settings(kept.seed, n_jobs, verbose)
            problem = Problem(kept.learner, kept.rows, kept.labels, settings)
            self.split = SplitPValues(problem, self.outcomes)
        return self.split
