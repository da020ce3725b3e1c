"""Outlier p-values from a detector that is fitted on some clean rows, or fitted already."""

from dataclasses import replace

import numpy as np

from leaveout import _core
from leaveout._core import risk as _engine
from leaveout._data._rows import take_rows
from leaveout._guarantee import Guarantee, guarantee_from, warn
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
            scores = self.fit.learner.strangeness(table, run).values
            self.is_row_by_row = self._scores_alike_alone(table, scores, run)
        # The engine sorts them for each batch, which is quick if they are sorted already.
        self.scores = np.sort(scores)
        if not self.is_row_by_row:
            warn(
                f"{self.fit.learner.name} scores a row differently from call to call, as ECOD and "
                "COPOD do with the rest of its batch, so nothing is proven; use another detector"
            )

    def _scores_alike_alone(self, table: Table, scores: Floats, run: _core.Execution) -> bool:
        """A spot check, which only a gross difference fails."""
        rows = np.flatnonzero(np.isfinite(scores))[:5]
        if len(rows) == 0 or self.fit.learner.needs_table:
            return True
        again = self.fit.learner.strangeness(take_rows(table, rows), run).values
        return np.allclose(again, scores[rows], rtol=0, atol=1e-4 * np.abs(scores[rows]).max())

    def guarantee(self, problem: Problem) -> Guarantee:
        proven = guarantee_from(_engine.outlier_guarantee())
        assumptions = (*proven.assumptions, *held_out_assumptions(problem, self.fit.partition))
        kind = proven.kind if self.is_row_by_row else "heuristic"
        return replace(proven, kind=kind, assumptions=assumptions)

    def p_values(self, X: Table, run: _core.Execution) -> Floats:
        test = self.fit.learner.strangeness(self.fit.inputs.transform(X), run)
        return _engine.outlier_p_values(self.scores, test.values, test.epsilon, run)
