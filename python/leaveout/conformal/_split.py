"""Split conformal intervals, for any regressor."""

import numpy as np

from leaveout._base import is_prefitted
from leaveout._core import conformal as _engine
from leaveout._data._arrays import predict_vector, predict_with_rounding, take_rows
from leaveout._guarantee import warn
from leaveout._options import seeded_clone
from leaveout._running import engine
from leaveout._types import Floats, Integers, Table
from leaveout.conformal._method import Method, Problem, Query, coverage_guarantee
from leaveout.conformal._model import NO_SCALES, BuiltInModel
from leaveout.conformal._noise import NoiseScale
from leaveout.conformal._pilot import FIXED_SETTINGS
from leaveout.conformal._preprocessing import (
    fit_preprocessor,
    needs_fitting,
    preprocess,
    preprocess_dense,
)


class Split(Method):
    """`level` is the confidence level that even a small sample should give finite intervals at."""

    def __init__(self, problem: Problem, level: float = 0.9) -> None:
        prefitted = is_prefitted(problem.estimator)
        self.scored_strata = _choose_rows(problem, prefitted, level)
        learning = np.flatnonzero(self.scored_strata < 0)
        scored = np.flatnonzero(self.scored_strata >= 0)
        self.preprocessor = fit_preprocessor(problem, learning)
        self.estimator = problem.estimator
        self.needs_dense = problem.adaptive or isinstance(self.estimator, BuiltInModel)
        table = self._prepare(problem.X)
        if not prefitted:
            self._fit_estimator(problem, table, learning)

        self.noise = None
        if problem.adaptive:
            with engine(problem.n_jobs, problem.verbose) as run:
                self.noise = NoiseScale(table, problem.y, learning, problem.seed, run)
        self.scores = np.zeros(len(problem.y))
        self.typical_size = float(np.median(np.abs(problem.y)))
        if len(scored) > 0:
            calibration = take_rows(table, scored) if len(learning) > 0 else table
            errors = np.abs(problem.y[scored] - predict_vector(self.estimator, calibration))
            if prefitted:
                _warn_if_memorised(errors, problem.y[scored])
            scales = self._noise_scales(calibration, problem.n_jobs)
            self.scores[scored] = errors / scales if problem.adaptive else errors
        self.guarantee = coverage_guarantee(problem, *split_assumptions(prefitted))

    def _fit_estimator(self, problem: Problem, table: Table, rows: Integers) -> None:
        self.estimator = seeded_clone(self.estimator, problem.seed)
        if isinstance(self.estimator, BuiltInModel):
            self.estimator.set_params(n_jobs=problem.n_jobs, verbose=problem.verbose)
            self.estimator._fit_part(table, problem.y, rows)
        else:
            self.estimator.fit(take_rows(table, rows), problem.y[rows])

    def _prepare(self, X: Table) -> Table:
        return (preprocess_dense if self.needs_dense else preprocess)(self.preprocessor, X)

    def _noise_scales(self, table: Table, n_jobs: int | None) -> Floats:
        with engine(n_jobs) as run:
            return NO_SCALES if self.noise is None else self.noise.predict(table, run)

    def predict(self, query: Query) -> Floats:
        return predict_vector(self.estimator, self._prepare(query.X))

    def intervals(self, query: Query) -> Floats:
        return self.predict_with_intervals(query)[1]

    def predict_with_intervals(self, query: Query) -> tuple[Floats, Floats]:
        table = self._prepare(query.X)
        scales = self._noise_scales(table, query.n_jobs)
        request = (query.levels, self.scored_strata, query.strata, scales)
        centers, rounding = predict_with_rounding(self.estimator, table)
        ends = _engine.split_intervals(self.scores, centers, request)
        # A model may round a row differently in this batch than in the one that was scored.
        slack = rounding * np.maximum(np.abs(centers), self.typical_size)[:, None]
        return centers, ends + slack * np.repeat([-1, 1], len(query.levels))


def split_assumptions(prefitted: bool) -> tuple[str, ...]:
    return (
        "the fitted model never saw the rows passed to fit" if prefitted else FIXED_SETTINGS,
        "the model predicts each row on its own, to within 32 rounding errors",
    )


def _choose_rows(problem: Problem, prefitted: bool, level: float) -> Integers:
    n_rows = len(problem.y)
    if not prefitted:
        least = _engine.scores_needed(level)
        return _engine.draw_split(
            n_rows, problem.calibration_size, least, problem.strata, problem.seed
        )
    if needs_fitting(problem.preprocessor):
        raise ValueError(
            "the estimator is fitted already but the preprocessor is not, so their columns would "
            "not agree; pass the fitted preprocessor as a FrozenEstimator too"
        )
    if problem.adaptive:
        return _engine.draw_pilot(n_rows, problem.strata, problem.seed)
    return problem.strata if len(problem.strata) > 0 else np.zeros(n_rows, np.int64)


def _warn_if_memorised(errors: Floats, y: Floats) -> None:
    exact = np.mean(errors <= 1e-12 * np.abs(y))
    if exact >= 0.9 and np.min(y) < np.max(y):
        warn(
            f"the fitted model reproduces {exact:.0%} of these labels exactly, so these look like "
            "its training rows and the intervals will be far too narrow; calibrate on new rows"
        )
