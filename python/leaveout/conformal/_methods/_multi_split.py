"""Many random splits, merged by a vote on each label."""

from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

import numpy as np

from leaveout._core import conformal as _engine
from leaveout._data._rows import count_rows, take_rows
from leaveout._parallel import run_all
from leaveout._running import engine
from leaveout._types import Floats
from leaveout.conformal._assumptions import SEED_AVERAGE
from leaveout.conformal._methods._base import Method
from leaveout.conformal._methods._split import Split
from leaveout.conformal._parts._fit import Fit
from leaveout.conformal._parts._problem import Problem, Query, Settings
from leaveout.conformal._scores import Score

# Ends held at once, over all splits and levels.
MOST_ENDS = 4_000_000


class MultiSplit(Method):
    name = "multi_split"
    needs = frozenset({"refits"})
    vote: ClassVar[str] = "majority"

    def __init__(self, problem: Problem) -> None:
        seed, n_jobs, verbose = (
            problem.settings.seed,
            problem.settings.n_jobs,
            problem.settings.verbose,
        )
        seeds = np.random.SeedSequence(seed).generate_state(problem.n_splits, np.uint64).tolist()
        threads, level = None if n_jobs is None else 1, self.calibrated_level(0.9)
        tasks = (
            (replace(problem, settings=Settings(own, threads, False)), level, k == 0)
            for k, own in enumerate(seeds)
        )
        self.splits = run_all(Split, tasks, len(seeds), "splits", n_jobs, verbose)

    @classmethod
    def takes(cls, score: Score) -> bool:
        return True

    @property
    def fit(self) -> Fit:  # type: ignore[override]
        return self.splits[0].fit

    @property
    def calibration(self) -> _engine.Calibration:
        return self.splits[0].calibration

    def calibrated_level(self, level: float) -> float:
        return _engine.level_per_split(level)

    def assumptions(self, problem: Problem) -> tuple[str, ...]:
        return self.splits[0].assumptions(problem)

    def predict(self, query: Query) -> Floats:
        parts = self._parts(query)
        return np.concatenate(
            [np.median([s.predict(q) for s in self.splits], axis=0) for q in parts]
        )

    def intervals(self, query: Query) -> Floats:
        strict = replace(query, levels=[self.calibrated_level(level) for level in query.levels])
        return np.concatenate([self._merge(part) for part in self._parts(strict)])

    def _parts(self, query: Query) -> Iterator[Query]:
        rows = np.arange(count_rows("X", query.X))
        size = max(1, MOST_ENDS // (len(self.splits) * (2 * len(query.levels) + 1)))
        if len(rows) <= size:
            yield query
            return
        for part in np.split(rows, rows[size::size]):
            strata = None if query.strata is None else query.strata[part]
            yield replace(query, X=take_rows(query.X, part), strata=strata)

    def _merge(self, query: Query) -> Floats:
        answers = [split.predict_with_intervals(query) for split in self.splits]
        median = np.median([center for center, _ in answers], axis=0)
        ends = np.stack([intervals for _, intervals in answers], axis=-1)
        levels = len(query.levels)
        merged = np.empty(ends.shape[:2])
        with engine(query.n_jobs) as run:
            for k in range(levels):
                merged[:, k::levels] = _engine.merge_splits(
                    ends[:, k], ends[:, levels + k], median, self.vote, run
                )
        return merged


class ExchangeableSplit(MultiSplit):
    name = "exchangeable_split"
    vote = "every_prefix"

    def assumptions(self, problem: Problem) -> tuple[str, ...]:
        return (*super().assumptions(problem), SEED_AVERAGE)
