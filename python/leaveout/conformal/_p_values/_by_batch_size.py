"""What "auto" means for ridge: transductive p-values for a small batch, and a split for a large."""

import copy

from leaveout.conformal._inspection import is_users_subclass
from leaveout.conformal._p_values._base import Outcomes, PValues
from leaveout.conformal._p_values._split import SplitPValues
from leaveout.conformal._p_values._transductive import Transductive
from leaveout.conformal._parts._partition import RANDOM_ORDER
from leaveout.conformal._parts._problem import Problem, Settings


class ByBatchSize(PValues):
    """More test rows than training rows, all labelled as nulls, would cost power.

    The split is fitted when the first such batch comes, from the rows that are kept anyway. Two
    threads may both fit it, and get the same.
    """

    name = "auto"
    needs = frozenset({"exact"})

    def __init__(self, problem: Problem, outcomes: Outcomes) -> None:
        self.transductive = Transductive(problem, outcomes)
        self.split: SplitPValues | None = None
        self.outcomes = copy.deepcopy(outcomes)
        if is_users_subclass(problem.learner.model):
            # Its own `predict` may need the rows in the form that the user passed.
            self.split = SplitPValues(problem, outcomes)

    @property
    def validity(self) -> str:
        return "shared_scores"

    @property
    def assumptions(self) -> tuple[str, ...]:
        split = f"{RANDOM_ORDER} (for batches above {len(self.transductive.labels):,} rows)"
        return (*self.transductive.assumptions, split)

    def for_batch(self, n_test: int, n_jobs: int | None = None, verbose: bool = False) -> PValues:
        kept = self.transductive
        if n_test <= len(kept.labels):
            return kept
        if self.split is None:
            settings = Settings(kept.seed, n_jobs, verbose)
            problem = Problem(kept.learner, kept.rows, kept.labels, settings)
            self.split = SplitPValues(problem, self.outcomes)
        return self.split
