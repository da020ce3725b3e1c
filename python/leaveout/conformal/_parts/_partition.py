"""Each training row's role. This is the only place that chooses the rows to learn from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from leaveout._core import classifier as _classifier
from leaveout._core import conformal as _engine
from leaveout._core import selection as _selection
from leaveout._data._encoded import Encoded, take
from leaveout._data._rows import writable_copy
from leaveout._saving import Attributes, Saved, hold_in_engine
from leaveout._types import Booleans, Floats, Integers, Table

hold_in_engine(_engine.Calibration)

RANDOM_ORDER = "rows are in random order, or else this is an average over random_state"
RANDOM_GROUPS = (
    "the groups' names say nothing of them, or else this is an average over random_state"
)


@dataclass(frozen=True)
class LearningRows:
    """Rows that give no score, so anything may be learned from them. Only this module makes it."""

    X: Table
    y: Floats
    # Of the whole training set.
    n_rows: int
    positions: Integers

    def copy(self) -> "LearningRows":
        return LearningRows(writable_copy(self.X), self.y.copy(), self.n_rows, self.positions)


@dataclass(frozen=True, eq=False)
class Partition(Saved):
    """A row either gives a score or is learned from.

    A model that is fitted on all rows is tuned on the learning rows, which are then its *pilot*.
    """

    scored: Booleans
    # The stratum of each scored row, in order.
    strata: Integers | None
    # The learning rows, where they are not simply all the others. Only a fit needs them.
    learning: Integers | None = None
    # Each row's group, where whole groups were drawn. Only a fit needs them.
    groups: Integers | None = None

    @classmethod
    def all_scored(cls, n_rows: int, strata: Integers | None) -> "Partition":
        return cls(np.ones(n_rows, bool), strata)

    @classmethod
    def with_pilot(cls, n_rows: int, strata: Integers | None, seed: int) -> "Partition":
        return cls.from_engine(_engine.draw_pilot(n_rows, strata, seed), strata is not None)

    @classmethod
    def split(
        cls, n_rows: int, strata: Integers | None, share: float, least: int, seed: int
    ) -> "Partition":
        """Each stratum scores `share` of its rows, or `least` if that leaves half to learn from."""
        drawn = _engine.draw_split(n_rows, share, least, strata, seed)
        return cls.from_engine(drawn, strata is not None)

    @classmethod
    def of_groups(
        cls, groups: Integers, strata: Integers | None, share: float, seed: int
    ) -> "Partition":
        """Scores `share` of the groups, or up to two thirds to reach the 19 that 95% needs."""
        if groups.max(initial=0) == 0:
            raise ValueError(
                "groups holds only one group, and a split needs one to learn from and others to "
                "score; add groups"
            )
        drawn = _engine.draw_group_split(groups, share, _engine.scores_needed(0.95), strata, seed)
        return replace(cls.from_engine(drawn, strata is not None), groups=groups)

    @classmethod
    def with_error_rows(cls, n_rows: int, strata: Integers | None, seed: int) -> "Partition":
        """For a model that is fitted already. Its errors on the learning rows teach the noise."""
        return cls.from_engine(_engine.draw_error_rows(n_rows, strata, seed), strata is not None)

    def hold_back_errors(self, seed: int) -> tuple["Partition", "Partition"]:
        """Part the learning rows: the first result learns a model, and the second its errors.

        The rows that the first would score are those that the second learns from.
        """
        rows = self._learning_positions()
        distinct = np.unique(rows)
        held = np.zeros(len(self.scored), bool)
        if self.groups is None:
            held[distinct[_engine.draw_error_rows(len(distinct), None, seed) < 0]] = True
        else:  # Errors within a group that the model has seen would be too small.
            drawn = _engine.draw_group_split(self.groups[distinct], 1 / 3, 0, None, seed)
            held[distinct[drawn >= 0]] = True
        return Partition(held, None, rows[~held[rows]]), Partition(~held, None)

    @staticmethod
    def draw_folds(n_rows: int, count: int, seed: int) -> Iterator[tuple[Integers, Integers]]:
        """The learning rows and the scored rows of equal folds."""
        folds = _engine.draw_folds(n_rows, count, seed)
        return ((np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in range(count))

    @classmethod
    def of_fold(
        cls, n_rows: int, learning: Integers, scored: Integers, strata: Integers | None
    ) -> "Partition":
        flags = np.zeros(n_rows, bool)
        flags[scored] = True
        return cls(flags, None if strata is None else strata[flags], learning)

    @classmethod
    def for_local_model(cls, n_rows: int, strata: Integers | None, seed: int) -> "Partition":
        return cls.from_engine(_engine.draw_local_split(n_rows, strata, seed), strata is not None)

    @classmethod
    def for_default_classifier(
        cls, codes: Integers, strata: Integers | None, options: dict[str, Any]
    ) -> tuple["Partition", dict[str, Any]]:
        """Also returns the engine's `ClassifierRoles`, which say what method they are for."""
        roles = _classifier.draw_roles(codes, options, strata)
        return cls.from_engine(roles["strata"], strata is not None), roles

    @classmethod
    def from_engine(cls, roles: Integers, stratified: bool) -> "Partition":
        """The engine gives each row's stratum, or −1 if the row gives no score."""
        scored = roles >= 0
        return cls(scored, roles[scored] if stratified else None)

    def as_kept(self, is_shown: bool) -> "Partition":
        """Of a fold. A flag for every row in every fold would be too many for jackknife+."""
        if is_shown:
            return Partition(self.scored, self.strata)
        return Partition.all_scored(self.n_scored, self.strata)

    def roles(self) -> Integers | None:
        """The reverse of `from_engine`. None if all rows give scores in one stratum."""
        if self.strata is None and not self.has_learning_rows:
            return None
        roles = np.full(len(self.scored), -1, np.int64)
        roles[self.scored] = 0 if self.strata is None else self.strata
        return roles

    def request(
        self, levels: list[float], strata: Integers | None, noise_scales: Floats | None, side: str
    ) -> dict[str, Any]:
        """The engine's request for the intervals of test rows with these strata and scales."""
        return {
            "confidence_levels": levels,
            "training_strata": self.roles(),
            "test_strata": strata,
            "test_noise_scales": noise_scales,
            "side": side,
        }

    def of_scored(self, values: Floats) -> Floats:
        """The scored rows' entries, which may be `values` itself."""
        return values[self.scored] if self.has_learning_rows else values

    @property
    def n_scored(self) -> int:
        return int(np.count_nonzero(self.scored))

    @property
    def has_learning_rows(self) -> bool:
        return self.n_scored < len(self.scored)

    @property
    def assumptions(self) -> tuple[str, ...]:
        """Rows are drawn by their position, so in a sorted file one seed may draw unusual ones."""
        return (RANDOM_ORDER,) if self.has_learning_rows else ()

    def assumptions_with(self, groups: Integers | None) -> tuple[str, ...]:
        """Groups are drawn by the order of their names. A worker's partition forgets them."""
        return self.assumptions if groups is None else (RANDOM_GROUPS,) * self.has_learning_rows

    @property
    def n_learning(self) -> int:
        return len(self._learning_positions())

    def _learning_positions(self) -> Integers:
        return np.flatnonzero(~self.scored) if self.learning is None else self.learning

    def learning_rows(self, X: Table, y: Floats) -> LearningRows:
        rows = self._learning_positions()
        return LearningRows(take(X, rows), y[rows], len(y), rows)

    def scored_rows(self, X: Table) -> Table:
        return take(X, np.flatnonzero(self.scored)) if self.has_learning_rows else X

    def calibrate(self, scores: Floats, weights: Floats | None = None) -> _engine.Calibration:
        """From a signed score, and perhaps a weight, for each scored row."""
        return _engine.Calibration(scores, self.strata, weights)

    def _saved_attributes(self) -> Attributes:
        return {"scored": self.scored, "strata": self.strata}


def symmetric_sample(rows: Encoded, y: Floats, seed: int) -> LearningRows:
    """Rows chosen by their contents and never by position, among training and test rows alike.

    What is learned from them treats all of these rows alike, so they may give scores as well.
    """
    sample = _selection.symmetric_sample(rows.values, y, seed)
    return LearningRows(rows.take(sample), y[sample], len(y), sample)
