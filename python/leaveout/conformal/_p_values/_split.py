"""P-values from a model that is fitted on one half of the rows, or fitted already."""

from dataclasses import replace

import numpy as np
from sklearn.metrics import roc_auc_score

from leaveout._core import conformal as _engine
from leaveout._running import engine
from leaveout._types import Floats, Table
from leaveout.conformal._p_values._base import Outcomes, PValues
from leaveout.conformal._parts._fit import Fit, fit_on_learning_rows, split_assumptions, split_rows
from leaveout.conformal._parts._partition import Partition
from leaveout.conformal._parts._problem import Problem, Query


class SplitPValues(PValues):
    name = "split"
    needs = frozenset({"predictions"})

    def __init__(self, problem: Problem, outcomes: Outcomes) -> None:
        partition = split_rows(problem, least_scores=0)
        if "refits" in problem.learner.offers:
            self.fit, table, unit = _fit_on_best_target(problem, outcomes, partition)
        else:
            (self.fit, table), unit = _fit_on(problem.y, problem, partition), 0.0
        self.tolerance = _engine.TIE_TOLERANCE * unit
        scores = self.fit.learner.ask_class_score(table).values
        # A wanted row counts among the scored ones, and never outranks a test row.
        is_null = problem.y[partition.scored] == 0
        self.scores = partition.calibrate(np.where(is_null, scores, -np.inf))

    @property
    def validity(self) -> str:
        return "shared_scores"

    @property
    def assumptions(self) -> tuple[str, ...]:
        return split_assumptions(self.fit.learner)

    def compute(self, query: Query) -> Floats:
        test = self.fit.learner.ask_class_score(self.fit.inputs.transform(query.X))
        with engine(query.n_jobs) as run:
            return self.scores.p_values(
                test.values, "upper", None, None, self.tolerance, test.epsilon, run
            )


def _fit_on(target: Floats, problem: Problem, partition: Partition) -> tuple[Fit, Table]:
    with problem.settings.engine() as run:
        return fit_on_learning_rows(replace(problem, y=target), partition, run, encode_text=True)


def _fit_on_best_target(
    problem: Problem, outcomes: Outcomes, partition: Partition
) -> tuple[Fit, Table, float]:
    """On the 0/1 labels or on the outcomes. Also returns the scored rows and the scores' unit."""
    offers, fit_on = problem.learner.offers, outcomes.fit_on
    if "class_scores" in offers and fit_on == "y":
        raise ValueError(f"fit_on='y' needs a regressor, not {problem.learner.name}; use 'auto'")
    learning = partition.learning_rows(outcomes.values, problem.y)
    values, labels = learning.X, learning.y
    if "class_scores" in offers or fit_on == "indicator" or len(np.unique(values)) <= 2:
        return *_fit_on(problem.y, problem, partition), 1.0
    fit, table = _fit_on(outcomes.values, problem, partition)
    if fit_on == "auto" and "exact" in offers and labels.min() < labels.max():
        rival, _ = _fit_on(problem.y, problem, partition)
        on_labels = roc_auc_score(labels, rival.learner.leave_one_out_predictions(labels))
        if on_labels >= roc_auc_score(labels, fit.learner.leave_one_out_predictions(values)):
            return rival, table, 1.0
    return fit, table, _engine.typical_size(values - np.median(values))
