"""Full conformal prediction by brute force: a refit for each trial label of each test row."""

import functools
import sys
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from leaveout._core import conformal as _engine
from leaveout._data._arrays import count_rows, library_of, predict_vector, take_rows
from leaveout._guarantee import Guarantee
from leaveout._options import seeded_clone
from leaveout._parallel import run_all
from leaveout._running import engine
from leaveout._types import Floats, Table
from leaveout.conformal._label_search import search_labels
from leaveout.conformal._method import Method, Problem, Query, coverage_guarantee
from leaveout.conformal._model import BuiltInModel
from leaveout.conformal._noise import NoiseScale
from leaveout.conformal._pilot import FIXED_SETTINGS, Pilot, draw_pilot
from leaveout.conformal._preprocessing import fit_preprocessor, preprocess, preprocess_dense
from leaveout.conformal._stable_model import as_stable_model, is_stable


class Full(Method):
    """Stable models and ridge are tuned once, on a pilot. Any other is refitted as it is."""

    def __init__(self, problem: Problem) -> None:
        self.y, self.model = problem.y.copy(), None
        if is_stable(problem.estimator):
            problem = replace(problem, estimator=as_stable_model(problem))
        self.needs_dense = problem.adaptive or isinstance(problem.estimator, BuiltInModel)
        with engine(problem.n_jobs, problem.verbose) as run:
            if isinstance(problem.estimator, BuiltInModel):
                pilot = Pilot(problem, run)
                self.scored_strata, self.preprocessor = pilot.scored_strata, pilot.preprocessor
                table, self.training = pilot.table, pilot.training.take(np.arange(len(self.y)))
                self.model = pilot.model
                self.model._fit_tuned(self.training, self.y, self.model, run)
                self.estimator = self.model._shown()
            else:
                table = self._fit_any(problem)
            self.noise, self.scales = None, np.ones(len(self.y))
            if problem.adaptive:
                rows = np.flatnonzero(self.scored_strata < 0)
                self.noise = NoiseScale(table, self.y, rows, problem.seed, run)
                self.scales = self.noise.predict(table, run)
        self.scores = np.abs(self.y - self._predict(table, problem.n_jobs)) / self.scales
        exact = coverage_guarantee(problem, FIXED_SETTINGS, "the fit ignores the order of its rows")
        statement = f"only some labels are tried; if none that belongs is missed, {exact.statement}"
        self.guarantee = Guarantee("heuristic", statement, exact.assumptions)

    def _fit_any(self, problem: Problem) -> Table:
        self.scored_strata = draw_pilot(problem, tunes=False)
        self.preprocessor = fit_preprocessor(problem, np.flatnonzero(self.scored_strata < 0))
        rows = np.arange(len(self.y))
        self.table = take_rows(self._prepare(problem.X), rows)
        self.unfitted = seeded_clone(problem.estimator, problem.seed)
        self.estimator = self._fit_copy(self.table, self.y)
        return self.table

    def _fit_copy(self, table: Table, y: Floats) -> Any:
        model = seeded_clone(self.unfitted, 0)
        # Some models work in place.
        model.fit(take_rows(table, np.arange(len(y))), y.copy())
        return model

    def _prepare(self, X: Table) -> Table:
        return (preprocess_dense if self.needs_dense else preprocess)(self.preprocessor, X)

    def _predict(self, table: Table, n_jobs: int | None) -> Floats:
        if self.model is None:
            return predict_vector(self.estimator, table)
        with engine(n_jobs) as run:
            return self.model._predict(self.model._encode_new(table), run)

    def predict(self, query: Query) -> Floats:
        return self._predict(self._prepare(query.X), query.n_jobs)

    def intervals(self, query: Query) -> Floats:
        table = self._prepare(query.X)
        centers = self._predict(table, query.n_jobs)
        count = count_rows("X", table)
        with engine(query.n_jobs) as run:
            scales = np.ones(count) if self.noise is None else self.noise.predict(table, run)
        strata = query.strata if len(query.strata) > 0 else np.zeros(count, np.int64)
        threads = None if query.n_jobs is None else 1
        tasks = (
            (
                take_rows(table, np.array([j])),
                centers[j],
                scales[j],
                strata[j],
                query.levels,
                threads,
            )
            for j in range(count)
        )
        return np.array(
            run_all(self._one_row, tasks, count, "refitting", query.n_jobs, query.verbose)
        )

    def _one_row(
        self,
        row: Table,
        center: float,
        scale: float,
        stratum: int,
        levels: list[float],
        n_jobs: int | None,
    ) -> list[float]:
        scored = np.arange(len(self.y))
        if len(self.scored_strata) > 0:
            scored = np.flatnonzero((self.scored_strata == stratum) & (stratum >= 0))
        scales = np.append(self.scales, scale)
        if self.model is None:
            rows = _append_row(self.table, row)
        else:
            rows = self.training.with_row(self.model._encode_new(row)[0])

        @functools.cache
        def kept_at(label: float) -> list[bool]:
            labels = np.append(self.y, label)
            if self.model is None:
                predictions = predict_vector(self._fit_copy(rows, labels), rows)
            else:
                with engine(n_jobs) as run:
                    predictions = self.model._refit(rows, labels, run)
            scores = np.abs(labels - predictions) / scales
            ranked = (_engine.conformal_quantile(scores[scored], level) for level in levels)
            # Rounding must lose no tie.
            slack = 1e-12 * abs(label) / scale
            return [scores[-1] <= radius * (1 + 1e-7) + slack for radius in ranked]

        # A model that interpolates has no residuals to take a first guess from.
        least = 1e-3 * float(np.ptp(self.y)) or 1e-9 * abs(center) or 1e-9
        guesses = (_engine.conformal_quantile(self.scores[scored], level) for level in levels)
        radii = [radius * scale if radius > 1e-6 * least else least for radius in guesses]
        return search_labels(kept_at, float(center), radii)

    def why_unbounded(self, row: int) -> str:
        return (
            f"the model fits row {row} well whatever its label; regularise it more, or use "
            'method="split"'
        )


def _append_row(table: Table, row: Table) -> Table:
    """In a container of the table's type."""
    library = library_of(table)
    if library:
        module = sys.modules[library]
        if library_of(row) != library:
            raise ValueError(f'method="full" was fitted on {library} data; pass X as that too')
        options = {"ignore_index": True} if library == "pandas" else {"how": "vertical_relaxed"}
        return module.concat([table, row], **options)
    if sparse.issparse(table):
        return sparse.vstack([table, sparse.csr_matrix(row)], format=table.format)
    if isinstance(table, list):
        return [*table, *(row if isinstance(row, list) else np.asarray(row).tolist())]
    return np.concatenate([table, np.asarray(row)])
