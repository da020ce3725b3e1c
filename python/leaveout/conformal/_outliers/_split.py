"""Outlier p-values from a detector that is fitted on some clean rows, or fitted already."""

from dataclasses import replace

import numpy as np

from leaveout import _core
from leaveout._core import risk as _engine
from leaveout._guarantee import Guarantee, guarantee_from
from leaveout._saving import Saved
from leaveout._types import Floats, Table
from leaveout.conformal._held_out import held_out_assumptions
from leaveout.conformal._parts._fit import fit_on_learning_rows, split_rows
from leaveout.conformal._parts._problem import Problem


class OutlierSplit(Saved):
    """A detector, and its scores on the rows that it was not fitted on."""

    fits_once_for_all = False

    def __init__(self, problem: Problem) -> None:
        partition = split_rows(problem, least_scores=0)
        if partition.n_scored == 0:
            raise ValueError("X has 1 sample, which leaves none to calibrate on; add rows")
        with problem.settings.engine() as run:
            self.fit, table = fit_on_learning_rows(problem, partition, run, encode_text=True)
            # The engine sorts them for each batch, which is quick if they are sorted already.
            self.scores = np.sort(self.fit.learner.strangeness(table, run).values)

    def guarantee(self, problem: Problem) -> Guarantee:
        proven = guarantee_from(_engine.outlier_guarantee())
        assumptions = (*proven.assumptions, *held_out_assumptions(problem, self.fit.partition))
        return replace(proven, assumptions=assumptions)

    def p_values(self, X: Table, run: _core.Execution) -> Floats:
        test = self.fit.learner.strangeness(self.fit.inputs.transform(X), run)
        return _engine.outlier_p_values(self.scores, test.values, test.epsilon, run)
