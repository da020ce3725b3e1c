"""Cross-conformal sets: a model for each fold, whose ranks are added up."""

from dataclasses import replace

from leaveout._core import sets as _engine
from leaveout._guarantee import Guarantee, guarantee_from
from leaveout._types import Floats
from leaveout.conformal._parts._fit import fit_each
from leaveout.conformal._parts._folds import READ_THE_DATA, Folds, assume_of_folds
from leaveout.conformal._parts._partition import Partition
from leaveout.conformal._parts._set_problem import SetProblem
from leaveout.conformal._set_doubts import doubt_single_class
from leaveout.conformal._set_methods._held_out import HeldOutSets, ScoredFold, score_fold


class CrossSets(HeldOutSets):
    name = "cross"
    needs = frozenset({"class_scores", "refits"})

    def __init__(self, problem: SetProblem) -> None:
        super().__init__(problem)
        folds, draws = Folds(problem), self.draws(problem.X)
        # The proof needs every fold to be fitted in the same way, and so with the same seed.
        tasks = ((problem.settings.seed, fold, draws, k == 0) for k, fold in enumerate(folds))
        self.folds = fit_each(problem, _fit_fold, tasks, folds.count)
        self.is_partition, self.folds_read_the_data = folds.is_partition, folds.reads_the_data
        self.fold_assumptions = folds.assumptions
        doubt_single_class(problem, [fold.fit for fold in self.folds])

    def proven(self, problem: SetProblem) -> Guarantee:
        return guarantee_from(_engine.cross_set_guarantee(self.scores, self.is_partition))

    def guarantee(self, problem: SetProblem) -> Guarantee:
        found = super().guarantee(problem)
        found = assume_of_folds(found, self.fold_assumptions, self.folds_read_the_data)
        if not self.folds_read_the_data:
            return found
        return replace(found, kind="heuristic", statement=f"{READ_THE_DATA}, {found.statement}")


def _fit_fold(
    problem: SetProblem, partition: Partition, draws: Floats | None, is_shown: bool
) -> ScoredFold:
    fold = score_fold(problem, partition, draws)
    return replace(fold, fit=replace(fold.fit, partition=partition.as_kept(is_shown)))
