"""CV+ and jackknife+: a split for each fold, whose ends are ranked together."""

from dataclasses import replace
from typing import Any

import numpy as np

from leaveout._core import conformal as _engine
from leaveout._guarantee import Guarantee, guarantee_from
from leaveout._running import engine
from leaveout._types import Floats
from leaveout.conformal._methods._many_splits import ManySplits
from leaveout.conformal._methods._split import Split
from leaveout.conformal._parts._folds import READ_THE_DATA, Folds, assume_of_folds
from leaveout.conformal._parts._partition import Partition
from leaveout.conformal._parts._problem import Problem, Query


class Cross(ManySplits):
    name = "cross"

    def __init__(self, problem: Problem) -> None:
        folds = Folds(problem)
        # The proof needs every fold to be fitted in the same way, and so with the same seed.
        tasks = ((problem.settings.seed, fold, k == 0) for k, fold in enumerate(folds))
        self.run_splits(problem, _fit_fold, tasks, folds.count)
        self.is_partition, self.folds_read_the_data = folds.is_partition, folds.reads_the_data
        self.fold_assumptions = folds.assumptions

    @property
    def _scores(self) -> list[_engine.SplitCalibration]:
        return [split.scores for split in self.splits]

    def proven(self, problem: Problem) -> Guarantee:
        return guarantee_from(_engine.cross_guarantee(self._scores, self.is_partition))

    def guarantee(self, problem: Problem) -> Guarantee:
        found = super().guarantee(problem)
        return assume_of_folds(found, self.fold_assumptions, self.folds_read_the_data)

    def gap(self) -> str | None:
        return READ_THE_DATA if self.folds_read_the_data else None

    def why_infinite(self, level: float, stratum: int, side: str) -> dict[str, Any]:
        return _engine.why_infinite(self._scores, level, stratum, side)

    def how_to_score_more(self) -> str:
        return "Rows that are left over from equal folds give no score"

    def predict(self, query: Query) -> Floats:
        shares = (split.predict(query) / len(self.splits) for split in self.splits)
        return sum(shares, np.zeros(1))

    def intervals(self, query: Query) -> Floats:
        return np.concatenate([self._rank(part) for part in self.parts(query, 2)])

    def _rank(self, query: Query) -> Floats:
        outputs = [split.answer(query)[1] for split in self.splits]
        with engine(query.n_jobs) as run:
            return _engine.cross_intervals(self._scores, outputs, query.request(), run)


def _fit_fold(problem: Problem, fold: Partition, is_shown: bool) -> Split:
    split = Split(problem, is_shown=is_shown, partition=fold)
    split.fit = replace(split.fit, partition=fold.as_kept(is_shown))
    return split
