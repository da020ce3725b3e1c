"""Many random splits, merged by a vote on each label."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from leaveout._core import conformal as _engine
from leaveout._running import engine
from leaveout._types import Floats
from leaveout.conformal._assumptions import SEED_AVERAGE
from leaveout.conformal._methods._many_splits import ManySplits
from leaveout.conformal._methods._split import Split
from leaveout.conformal._parts._problem import Problem, Query


class MultiSplit(ManySplits):
    name = "multi_split"
    vote: ClassVar[str] = "majority"
    weightings = Split.weightings

    def __init__(self, problem: Problem) -> None:
        sequence = np.random.SeedSequence(problem.settings.seed)
        seeds = sequence.generate_state(problem.n_splits, np.uint64).tolist()
        level = _engine.level_per_split(0.9)
        tasks = ((seed, level, k == 0) for k, seed in enumerate(seeds))
        self.run_splits(problem, Split, tasks, len(seeds))

    def why_infinite(self, level: float, stratum: int, side: str) -> dict[str, Any]:
        return self.splits[0].why_infinite(_engine.level_per_split(level), stratum, side)

    def predict(self, query: Query) -> Floats:
        parts = self.parts(query, 1)
        return np.concatenate(
            [np.median([s.predict(q) for s in self.splits], axis=0) for q in parts]
        )

    def intervals(self, query: Query) -> Floats:
        strict = replace(query, levels=[_engine.level_per_split(level) for level in query.levels])
        parts = self.parts(strict, 2 * len(query.levels) + 1)
        return np.concatenate([self._merge(part) for part in parts])

    def _merge(self, query: Query) -> Floats:
        predictions, intervals = [], []
        for split in self.splits:
            outputs, described = split.answer(query)
            predictions.append(outputs.predictions)
            intervals.append(split.scores.predict_interval(described, query.request()))
        median, ends = np.median(predictions, axis=0), np.stack(intervals, axis=-1)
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
