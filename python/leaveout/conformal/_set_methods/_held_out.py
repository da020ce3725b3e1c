"""What split and cross-conformal sets share: models that are scored on rows they never saw."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from leaveout import _core
from leaveout._core import sets as _engine
from leaveout._data._row_numbers import row_numbers
from leaveout._data._rows import count_rows, row_blocks
from leaveout._running import engine
from leaveout._saving import Saved, hold_in_engine
from leaveout._types import Booleans, Floats, Table
from leaveout.conformal._assumptions import SAME_RANKS
from leaveout.conformal._methods._many_splits import MOST_HELD
from leaveout.conformal._parts._fit import Fit, fit_on_learning_rows, split_assumptions
from leaveout.conformal._parts._partition import Partition
from leaveout.conformal._parts._problem import Query
from leaveout.conformal._parts._set_problem import SetProblem
from leaveout.conformal._set_methods._base import SetMethod

hold_in_engine(_engine.SetCalibration)

# A block of rows is large enough that a call of the model is worth its overhead.
_BLOCK_VALUES, _LEAST_BLOCK_ROWS = 250_000, 2000


@dataclass(frozen=True, eq=False)
class ScoredFold(Saved):
    """A model, and its scores on the rows that it was not fitted on."""

    fit: Fit
    scores: _engine.SetCalibration


def score_fold(problem: SetProblem, partition: Partition, draws: Floats | None) -> ScoredFold:
    """`draws` are those of all rows."""
    labels = problem.codes[partition.scored]
    own_draws = None if draws is None else draws[partition.scored]
    with problem.settings.engine() as run:
        fit, table = fit_on_learning_rows(problem, partition, run, encode_text=True)
        options = {
            "score": "lac" if problem.set_score == "auto" else problem.set_score,
            "class_conditional": problem.class_conditional,
            "raps_penalty": problem.raps_penalty,
            "raps_free_ranks": problem.raps_free_ranks,
            "n_classes": len(problem.classes),
            "model_classes": fit.learner.known,
        }

        def score(place: slice, rows: Table) -> Floats:
            outputs = fit.learner.ask(rows)
            block_draws = None if own_draws is None else own_draws[place]
            answer = outputs.values, block_draws, outputs.epsilon
            return _engine.label_scores(answer, labels[place], options, run)

        scores = _by_blocks(score, table, len(problem.classes))
    weights = problem.scored_weights(partition.scored)
    return ScoredFold(
        fit, _engine.SetCalibration(scores, labels, options, partition.strata, weights)
    )


def _by_blocks(
    compute: Callable[[slice, Table], Any], X: Table, n_classes: int, n_models: int = 1
) -> Any:
    """The probabilities of all rows are never held at once, and those of a block stay in cache."""
    size = max(_LEAST_BLOCK_ROWS, _BLOCK_VALUES // n_classes)
    size = max(1, min(size, MOST_HELD // (n_classes * n_models)))
    count, joined = count_rows("X", X), None
    for place, rows in row_blocks(X, size):
        try:
            found = compute(place, rows)
        except ValueError as error:
            if place.start > 0:
                error.add_note(f"Rows are counted from row {place.start:,}, where a block began.")
            raise
        if len(found) == count:
            return found
        if joined is None:
            _core.require_memory(found[0].nbytes * count, "the result", "use fewer rows or levels")
            joined = np.empty((count, *found.shape[1:]), found.dtype)
        joined[place] = found
    return joined


class HeldOutSets(SetMethod):
    """A split is the case of one fold."""

    fits_once_for_all = False
    folds: list[ScoredFold]

    def __init__(self, problem: SetProblem) -> None:
        self.n_classes = len(problem.classes)
        # That of the rows' draws, if the score has any.
        self.seed = problem.settings.seed if problem.set_score in ("aps", "raps") else None

    @classmethod
    def takes(cls, score: str) -> bool:
        return True

    @property
    def fit(self) -> Fit:  # type: ignore[override]
        return self.folds[0].fit

    @property
    def scores(self) -> list[_engine.SetCalibration]:
        return [fold.scores for fold in self.folds]

    def draws(self, X: Table) -> Floats | None:
        """From the rows as the user gave them, since a preprocessor may round by batch."""
        if self.seed is None:
            return None
        rows = row_numbers(X)
        if isinstance(rows, np.ndarray):
            return _engine.row_draws(rows, self.seed)
        return _engine.sparse_row_draws(rows.indptr, rows.indices, rows.data, self.seed)

    def _answers(self, X: Table) -> list[tuple[Floats, Floats | None, float]]:
        asked = [fold.fit.learner.ask(fold.fit.inputs.transform(X)) for fold in self.folds]
        draws = self.draws(X)
        return [(outputs.values, draws, outputs.epsilon) for outputs in asked]

    def _in_parts(self, query: Query, compute: Callable[..., Any]) -> Any:
        """`compute` takes some of the rows, the models' answers for them and an execution."""
        with engine(query.n_jobs) as run:
            return _by_blocks(
                lambda place, rows: compute(query.part(place, rows), self._answers(rows), run),
                query.X,
                self.n_classes,
                len(self.folds),
            )

    def sets(self, query: Query) -> Booleans:
        return self._in_parts(
            query,
            lambda part, found, run: _engine.cross_sets(
                self.scores, found, part.set_request(), run
            ),
        )

    def p_values(self, query: Query) -> Floats:
        return self._in_parts(
            query,
            lambda part, found, run: _engine.cross_p_values(
                self.scores, found, part.strata, part.weights, run
            ),
        )

    def probabilities(self, query: Query) -> Floats:
        return self._in_parts(
            query, lambda part, found, run: _engine.mean_probabilities(self.scores, found)
        )

    def scores_in_order(self, n_jobs: int | None) -> Floats:
        return self.folds[0].scores.scores()

    def counts(self, level: float, stratum: int, weight: float = 1) -> dict[str, Any]:
        return _engine.cross_counts(self.scores, level, stratum, weight)

    def assumptions(self, problem: SetProblem) -> tuple[str, ...]:
        of_ranks = () if problem.set_score in ("auto", "lac") else (SAME_RANKS,)
        return (*split_assumptions(problem.learner), *of_ranks, *problem.fit_params.assumptions)
