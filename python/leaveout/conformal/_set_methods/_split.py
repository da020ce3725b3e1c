"""Split conformal sets, for any classifier and any score."""

from leaveout._core import conformal as _engine
from leaveout.conformal._parts._fit import split_rows
from leaveout.conformal._parts._set_problem import SetProblem
from leaveout.conformal._set_doubts import doubt_given_model, doubt_single_class
from leaveout.conformal._set_methods._held_out import HeldOutSets, score_fold


class SplitSets(HeldOutSets):
    name = "split"
    needs = frozenset({"class_scores"})

    def __init__(self, problem: SetProblem) -> None:
        super().__init__(problem)
        least = _engine.scores_needed(0.9)
        partition = problem.draw_by_group(lambda grouped: split_rows(grouped, least))
        fold = score_fold(problem, partition, self.draws(problem.X))
        self.folds = [fold]
        if "refits" in problem.learner.offers:
            doubt_single_class(problem, [fold.fit])
        else:
            doubt_given_model(problem, fold.fit)

    def how_to_score_more(self) -> str:
        if not self.fit.partition.has_learning_rows:
            return ""
        return 'A larger calibration_size scores more of the rows, and method="cross" nearly all'
