"""Everything that a one-fit method learns before its fit, all of it on the pilot."""

import numpy as np

from leaveout import _core
from leaveout._core import conformal as _engine
from leaveout._data._arrays import take_rows
from leaveout._types import Integers
from leaveout.conformal._method import Problem
from leaveout.conformal._model import BuiltInModel, Encoded
from leaveout.conformal._preprocessing import fit_preprocessor, needs_fitting, preprocess_dense

FIXED_SETTINGS = "the settings that you gave were not chosen by looking at these rows"


def draw_pilot(problem: Problem, tunes: bool) -> Integers:
    """Each row's stratum, or −1 in the pilot, which is drawn only if something needs it."""
    if needs_fitting(problem.preprocessor) or tunes or problem.adaptive:
        return _engine.draw_pilot(len(problem.y), problem.strata, problem.seed)
    return problem.strata


class Pilot:
    """Draws the pilot if anything needs one, and tunes the preprocessor and a built-in model."""

    training: Encoded

    def __init__(self, problem: Problem, run: _core.Execution) -> None:
        model: BuiltInModel = problem.estimator
        tunes = model._needs_tuning()
        self._prepare(problem, tunes)
        found = self.training.encoder.categories
        if (
            model._tells_columns_apart
            and model.tuning is None
            and any(c is not None for c in found)
        ):
            # A category that only a scored row has would get a column, and a test row's would not.
            if not tunes:
                tunes = True
                self._prepare(problem, tunes)
            encoder = self.training.encoder.seen_in(take_rows(self.table, self.rows))
            self.training = Encoded(encoder.transform(self.table, allow_nan=True), encoder)
        self.X, self.y = self.training.take(self.rows), problem.y[self.rows]
        # Unfitted, with no "auto" left.
        self.model = (
            model._tune(self.X, self.y, len(problem.y), run) if tunes else model._unfitted()
        )
        self.model._adopt_columns(self.table, self.training)

    def _prepare(self, problem: Problem, tunes: bool) -> None:
        self.scored_strata = draw_pilot(problem, tunes)
        self.rows: Integers = np.flatnonzero(self.scored_strata < 0)
        self.preprocessor = fit_preprocessor(problem, self.rows)
        self.table = preprocess_dense(self.preprocessor, problem.X)
        self.training = problem.estimator._encode(self.table)
        if len(self.rows) > 0:
            self.training.require_usable(problem.estimator._imputes())
