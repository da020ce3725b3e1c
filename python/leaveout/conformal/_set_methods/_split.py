"""Split conformal sets, for any classifier and any score."""

import numpy as np

from leaveout._core import conformal as _engine
from leaveout._data._rows import take_rows
from leaveout.conformal._parts._fit import Fit, split_rows
from leaveout.conformal._parts._set_problem import SetProblem
from leaveout.conformal._set_doubts import doubt_given_model, doubt_single_class
from leaveout.conformal._set_methods._held_out import HeldOutSets, score_fold

_MOST_CHECKED_ROWS = 1000


class SplitSets(HeldOutSets):
    name = "split"
    needs = frozenset({"class_scores"})
    weightings = ("shift", "groups")

    def __init__(self, problem: SetProblem) -> None:
        super().__init__(problem)
        least = _engine.scores_needed(0.9)
        partition = problem.draw_by_group(lambda grouped: split_rows(grouped, least))
        fold = score_fold(problem, partition, self.draws(problem.X))
        self.folds = [fold]
        if "refits" in problem.learner.offers:
            doubt_single_class(problem, [fold.fit])
        else:
            _doubt_on_a_sample(problem, fold.fit)

    def how_to_score_more(self) -> str:
        if not self.fit.partition.has_learning_rows:
            return ""
        return 'A larger calibration_size scores more of the rows, and method="cross" nearly all'


def _doubt_on_a_sample(problem: SetProblem, fit: Fit) -> None:
    """Its rows are evenly spaced, since X may be sorted."""
    count = len(problem.y)
    rows = np.linspace(0, count - 1, min(count, _MOST_CHECKED_ROWS), dtype=np.int64)
    outputs = fit.learner.ask(fit.inputs.transform(take_rows(problem.X, rows)))
    doubt_given_model(problem, fit.learner.known, outputs.values, rows)
