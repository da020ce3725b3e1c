"""Everything that a one-fit method learns before its fit, all of it on the pilot."""

import numpy as np
from sklearn.base import clone

from leaveout import _core
from leaveout._core import conformal as _engine
from leaveout._types import Integers
from leaveout.conformal._method import Problem
from leaveout.conformal._model import BuiltInModel
from leaveout.conformal._preprocessing import fit_preprocessor, needs_fitting, preprocess_dense

FIXED_SETTINGS = "the settings that you gave were not chosen by looking at these rows"


class Pilot:
    """Draws the pilot if anything needs one, and tunes the preprocessor and a built-in model."""

    def __init__(self, problem: Problem, run: _core.Execution) -> None:
        model: BuiltInModel = problem.estimator
        tunes = model._needs_tuning()
        n_rows = len(problem.y)
        self.scored_strata: Integers = problem.strata
        if needs_fitting(problem.preprocessor) or tunes or problem.adaptive:
            self.scored_strata = _engine.draw_pilot(n_rows, problem.strata, problem.seed)
        self.rows: Integers = np.flatnonzero(self.scored_strata < 0)
        self.preprocessor = fit_preprocessor(problem, self.rows)

        table = preprocess_dense(self.preprocessor, problem.X)
        self.training = model._encode(table)
        if len(self.rows) > 0:
            self.training.require_usable(model._imputes())
        self.X, self.y = self.training.take(self.rows), problem.y[self.rows]
        # Unfitted, with no "auto" left.
        self.model = model._tune(self.X, self.y, n_rows, run) if tunes else clone(model)
        self.model._adopt_columns(table, self.training)
