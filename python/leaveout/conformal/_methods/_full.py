"""Full conformal prediction by brute force: a refit for each trial label of each test row."""

from typing import Any

import numpy as np

from leaveout._core import conformal as _engine
from leaveout._data._rows import take_rows
from leaveout._parallel import run_all
from leaveout._running import engine
from leaveout._types import Floats
from leaveout.conformal._assumptions import FIXED_SETTINGS, ROW_ORDER_IGNORED
from leaveout.conformal._methods._base import Method, over_scales
from leaveout.conformal._parts._fit import fit_on_all_rows
from leaveout.conformal._parts._learner import Rows, copy_of
from leaveout.conformal._parts._problem import Problem, Query


class Full(Method):
    """Stable models and ridge are tuned once, on a pilot. Any other is refitted as it is."""

    name = "full"
    needs = frozenset({"refits"})

    def __init__(self, problem: Problem) -> None:
        with problem.settings.engine() as run:
            self.fit, training = fit_on_all_rows(problem, run)
            self.rows, self.noise_scales = copy_of(training.rows), training.noise_scales
            residuals = problem.y - self.fit.learner.predict(self.rows, run)
        self.y = problem.y.copy()
        # They give the search its first guess.
        self.score_sizes = np.abs(over_scales(residuals, self.noise_scales))

    def scores_in_order(self, n_jobs: int | None) -> Floats:
        return self.score_sizes[self.fit.partition.scored]

    def intervals(self, query: Query) -> Floats:
        with engine(query.n_jobs) as run:
            test = self.fit.batch(query.X, run)
            predictions = self.fit.learner.predict(test.rows, run)
        threads = None if query.n_jobs is None else 1

        def task(j: int) -> tuple[Any, ...]:
            strata = None if query.strata is None else query.strata[j : j + 1]
            scales = None if test.noise_scales is None else test.noise_scales[j : j + 1]
            request = self.fit.partition.request(query.levels, strata, scales, query.side)
            return take_rows(test.rows, np.array([j])), predictions[j], request, threads

        count = len(predictions)
        tasks = map(task, range(count))
        return np.array(
            run_all(self._search, tasks, count, "refitting", query.n_jobs, query.verbose)
        )

    def _search(
        self, row: Rows, prediction: float, request: dict[str, Any], n_jobs: int | None
    ) -> Floats:
        learner = self.fit.learner
        rows = learner.join(self.rows, row)
        with engine(n_jobs) as run:

            def refit(label: float) -> Floats:
                return learner.refit(rows, np.append(self.y, label), run)

            return _engine.full_interval(
                refit, self.y, self.score_sizes, prediction, request, self.noise_scales, run
            )

    def assumptions(self, problem: Problem) -> tuple[str, ...]:
        return (FIXED_SETTINGS, ROW_ORDER_IGNORED)

    def gap(self) -> str:
        return "only some labels are tried; if none that belongs is missed"

    def why_unbounded(self, row: int, by_scores: bool = False) -> str:
        return (
            f"the model fits row {row} well whatever its label; regularise it more, or use "
            'method="split"'
        )
