"""Intervals from a stable model: leave-one-out from one fit, replace-one from one per test row."""

import numpy as np

from leaveout import _core
from leaveout._core import conformal as _engine
from leaveout._guarantee import warn
from leaveout._running import Progress, engine
from leaveout._types import Floats
from leaveout.conformal._bound import as_blocks
from leaveout.conformal._method import Method, Problem, Query, coverage_guarantee
from leaveout.conformal._stable_fit import StableFit


class LeaveOneOut(Method):
    refits = False

    def __init__(self, problem: Problem) -> None:
        with engine(problem.n_jobs, problem.verbose) as run:
            self.fit = StableFit(problem, run, refits=self.refits)
        self.estimator, self.scored_strata = self.fit.estimator, self.fit.scored_strata
        self.guarantee = self.fit.qualify(coverage_guarantee(problem))

    def predict(self, query: Query) -> Floats:
        with engine(query.n_jobs, query.verbose) as run:
            return self.fit.predict(self.fit.encode(query.X), run)

    def intervals(self, query: Query) -> Floats:
        values = self.fit.encode(query.X)
        with engine(query.n_jobs, query.verbose and not self.refits) as run:
            scales = self.fit.noise_scales(query.X, run)
            ends = self._ends(values, query, scales, run)
        self._warn_if_loose(ends, query, scales)
        return ends

    def _ends(self, values: Floats, query: Query, scales: Floats, run: _core.Execution) -> Floats:
        fit = self.fit
        return _engine.stable_intervals(
            fit.y - fit.training_predictions,
            fit.predict(values, run),
            as_blocks(fit.bounds(values, run)),
            (query.levels, self.scored_strata, query.strata, scales),
            fit.training_scales,
            run,
        )

    def _warn_if_loose(self, ends: Floats, query: Query, scales: Floats) -> None:
        scores = np.abs(self.fit.y - self.fit.training_predictions)
        if len(scales) > 0:
            scores /= self.fit.training_scales
        level = int(np.argmax(query.levels))
        request = ([query.levels[level]], self.scored_strata, query.strata, scales)
        bare = _engine.split_intervals(scores, np.zeros(len(ends)), request)[:, 1]
        half = ends[:, len(query.levels) + level] / 2 - ends[:, level] / 2
        loose = np.flatnonzero(np.isfinite(half) & (half / 2 > bare))
        if len(loose) > 0:
            share = np.median(1 - bare[loose] / half[loose])
            warn(
                f"the stability bound makes up most of the width (typically {share:.0%}) of "
                f"{len(loose)} of {len(ends)} intervals, the first at row {loose[0]}; "
                f'{self.fit.model._remedy}, add training rows, or use method="split"'
            )

    def why_unbounded(self, row: int) -> str:
        return (
            f"the stability bound of row {row} is infinite; {self.fit.model._remedy}, or use "
            'method="split"'
        )


class ReplaceOne(LeaveOneOut):
    """The guessed label of a test row is its prediction."""

    refits = True

    def _ends(self, values: Floats, query: Query, scales: Floats, run: _core.Execution) -> Floats:
        fit = self.fit
        ends = np.empty((len(values), 2 * len(query.levels)))
        with Progress(query.verbose) as progress:
            for done, refit in enumerate(fit.replace_one(values, fit.predict(values, run), run), 1):
                row = slice(refit.row, refit.row + 1)
                ends[row] = _engine.stable_intervals(
                    fit.y - refit.training_predictions,
                    np.array([refit.prediction]),
                    as_blocks([refit.bound]),
                    (query.levels, self.scored_strata, query.strata[row], scales[row]),
                    fit.training_scales,
                    run,
                )
                progress("refitting", done, len(values))
        return ends
