"""Intervals from one fit of a stable model, widened by its stability bound."""

from typing import ClassVar

import numpy as np

from leaveout import _core
from leaveout._core import conformal as _engine
from leaveout._guarantee import warn
from leaveout._running import engine
from leaveout._types import Floats
from leaveout.conformal._assumptions import FIXED_SETTINGS
from leaveout.conformal._methods._base import Method, over_scales
from leaveout.conformal._parts._fit import Batch, fit_on_all_rows
from leaveout.conformal._parts._problem import Problem, Query

# For how many confidence levels the radii without a bound are kept.
_MOST_KEPT_LEVELS = 32


class LeaveOneOut(Method):
    name = "loo"
    needs = frozenset({"bounds"})
    keeps_rows: ClassVar[bool] = False

    def __init__(self, problem: Problem) -> None:
        with problem.settings.engine() as run:
            self.fit, training = fit_on_all_rows(problem, run)
            self.predictions = self.fit.learner.predict_training(training.rows, problem.y, run)
        self.y, self.noise_scales = problem.y.copy(), training.noise_scales
        if self.keeps_rows:
            self.rows = training.rows.copy()

    def scores_in_order(self, n_jobs: int | None) -> Floats:
        return self.fit.partition.of_scored(self._scores())

    def _scores(self) -> Floats:
        return over_scales(self.y - self.predictions, self.noise_scales)

    def intervals(self, query: Query) -> Floats:
        with engine(query.n_jobs, query.verbose) as run:
            test = self.fit.batch(query.X, run)
            ends = self._ends(test, query, run)
        if query.side == "both":
            self._warn_if_loose(ends, query, test.noise_scales)
        return ends

    def _ends(self, test: Batch, query: Query, run: _core.Execution) -> Floats:
        learner, rows = self.fit.learner, test.rows
        if isinstance(huber := learner.engine_fit, _engine.FittedHuber):
            prepared = self._keep("huber", huber, lambda: self._prepare(huber))
            return prepared.predict_interval(
                rows, query.levels, query.side, query.strata, test.noise_scales, None, run
            )
        request = self.fit.partition.request(
            query.levels, query.strata, test.noise_scales, query.side
        )
        predictions, bounds = learner.predict(rows, run), learner.bounds(rows, run)
        residuals = self.y - self.predictions
        return _engine.stable_intervals(
            residuals, predictions, bounds, request, self.noise_scales, run
        )

    def _prepare(self, huber: _engine.FittedHuber) -> _engine.PreparedLeaveOneOut:
        residuals, roles = self.y - self.predictions, self.fit.partition.roles()
        return _engine.PreparedLeaveOneOut(huber, residuals, roles, self.noise_scales)

    def _bare_radii(self, level: float) -> Floats:
        """Each stratum's radius if the bound were 0. The last, for an unseen one, is infinite."""
        known: dict[float, Floats] = self._keep("bare radii", self.predictions, dict)
        radii = known.get(level)
        if radii is None:
            partition = self.fit.partition
            count = 1 if partition.strata is None else int(partition.strata.max(initial=0)) + 1
            request = partition.request([level], np.arange(count + 1), None, "both")
            scores = np.abs(self._scores())
            radii = _engine.split_intervals(scores, np.zeros(count + 1), request)[:, 1]
            if len(known) < _MOST_KEPT_LEVELS:
                known[level] = radii
        return radii

    def _warn_if_loose(self, ends: Floats, query: Query, noise_scales: Floats | None) -> None:
        levels = query.levels
        level = levels.index(max(levels))
        # The radii are kept, and so for a few rows cheaper than this pass over the scores.
        is_plain = query.strata is None and noise_scales is None and 64 * len(ends) >= len(self.y)
        if is_plain and _engine.are_tight(ends, level, levels[level], self.scores_in_order(None)):
            return
        radii = self._bare_radii(levels[level])
        strata = np.zeros(len(ends), np.int64) if query.strata is None else query.strata
        bare = radii[np.minimum(strata, len(radii) - 1)]
        if noise_scales is not None:
            bare *= noise_scales
        half = ends[:, len(levels) + level] / 2 - ends[:, level] / 2
        loose = np.flatnonzero(np.isfinite(half) & (half / 2 > bare))
        if len(loose) > 0:
            share = np.median(1 - bare[loose] / half[loose])
            warn(
                f"the stability bound makes up most of the width (typically {share:.0%}) of "
                f"{len(loose)} of {len(ends)} intervals, the first at row {loose[0]}; "
                f'{self.fit.learner.remedy}, add training rows, or use method="split"'
            )

    def assumptions(self, problem: Problem) -> tuple[str, ...]:
        return (FIXED_SETTINGS, *self.fit.learner.assumptions)

    def gap(self) -> str | None:
        proven = self.fit.learner.bound_is_proven
        return None if proven else "the stability bound is not proven; if it holds"

    def why_unbounded(self, row: int, by_scores: bool = False) -> str:
        return (
            f"the stability bound of row {row} is infinite; {self.fit.learner.remedy}, or use "
            'method="split"'
        )
