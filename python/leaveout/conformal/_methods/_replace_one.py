"""Intervals from a refit of a stable model for each test row, widened by twice its bound."""

import numpy as np

from leaveout import _core
from leaveout._core import conformal as _engine
from leaveout._running import engine
from leaveout._types import Floats
from leaveout.conformal._methods._leave_one_out import LeaveOneOut
from leaveout.conformal._parts._fit import Batch
from leaveout.conformal._parts._problem import Query


class ReplaceOne(LeaveOneOut):
    name = "replace_one"
    keeps_rows = True

    def _ends(self, test: Batch, query: Query, run: _core.Execution) -> Floats:
        learner, rows = self.fit.learner, test.rows
        request = self.fit.partition.request(
            query.levels, query.strata, test.noise_scales, query.side
        )
        predictions, bounds = learner.predict(rows, run), learner.half_replace_bounds(rows, run)
        # The refits' own stages would break up the bar that counts them.
        with engine(query.n_jobs) as quiet:

            def refit(row: int, label: float) -> Floats:
                joined = learner.join(self.rows, rows[row])
                return learner.refit(joined, np.append(self.y, label), quiet)

            return _engine.replace_one_intervals(
                refit,
                self.y,
                self.predictions,
                predictions,
                bounds,
                request,
                self.noise_scales,
                run,
            )
