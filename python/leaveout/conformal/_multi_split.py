"""Many random splits, merged by a vote on each label."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from leaveout._core import conformal as _engine
from leaveout._data._arrays import count_rows, take_rows
from leaveout._parallel import run_all
from leaveout._running import engine
from leaveout._types import Floats
from leaveout.conformal._method import SEED_AVERAGE, Method, Problem, Query
from leaveout.conformal._split import Split

MOST_SPLITS = 1000
# Ends held at once, over all splits and levels.
MOST_ENDS = 4_000_000


def _stricter(level: float) -> float:
    """Each split may miss half as often as the vote."""
    return min((1 + level) / 2, np.nextafter(1.0, 0.0))


class MultiSplit(Method):
    every_prefix = False

    def __init__(self, problem: Problem) -> None:
        seeds = np.random.SeedSequence(problem.seed).generate_state(problem.n_splits, np.uint64)
        inner = replace(problem, n_jobs=None if problem.n_jobs is None else 1, verbose=False)
        tasks = ((replace(inner, seed=int(seed)), _stricter(0.9)) for seed in seeds)
        self.splits = run_all(Split, tasks, len(seeds), "splits", problem.n_jobs, problem.verbose)
        first = self.splits[0]
        self.estimator, self.scored_strata = first.estimator, first.scored_strata
        extra = (SEED_AVERAGE,) if self.every_prefix else ()
        self.guarantee = replace(first.guarantee, assumptions=first.guarantee.assumptions + extra)

    def predict(self, query: Query) -> Floats:
        parts = self._parts(query)
        return np.concatenate(
            [np.median([s.predict(q) for s in self.splits], axis=0) for q in parts]
        )

    def intervals(self, query: Query) -> Floats:
        strict = replace(query, levels=[_stricter(level) for level in query.levels])
        return np.concatenate([self._vote(part) for part in self._parts(strict)])

    def _parts(self, query: Query) -> Iterator[Query]:
        rows = np.arange(count_rows("X", query.X))
        size = max(1, MOST_ENDS // (len(self.splits) * (2 * len(query.levels) + 1)))
        if len(rows) <= size:
            yield query
            return
        for part in np.split(rows, rows[size::size]):
            strata = query.strata[part] if len(query.strata) > 0 else query.strata
            yield replace(query, X=take_rows(query.X, part), strata=strata)

    def _vote(self, query: Query) -> Floats:
        answers = [split.predict_with_intervals(query) for split in self.splits]
        median = np.median([center for center, _ in answers], axis=0)
        ends = np.stack([intervals for _, intervals in answers], axis=-1)
        levels = len(query.levels)
        merged = np.empty(ends.shape[:2])
        with engine(query.n_jobs) as run:
            for k in range(levels):
                merged[:, k::levels] = _engine.merge_splits(
                    ends[:, k], ends[:, levels + k], median, self.every_prefix, run
                )
        return merged

    def scores_needed(self, level: float) -> int:
        return _engine.scores_needed(_stricter(level))


class ExchangeableSplit(MultiSplit):
    every_prefix = True
