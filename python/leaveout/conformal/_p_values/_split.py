"""P-values from a model that is fitted on one half of the rows, or fitted already."""

from dataclasses import replace

import numpy as np
from scipy.stats import mannwhitneyu
from sklearn.metrics import roc_auc_score

from leaveout._core import conformal as _engine
from leaveout._guarantee import warn
from leaveout._running import engine
from leaveout._types import Booleans, Floats, Table
from leaveout._user_models import warn_if_memorised
from leaveout.conformal._p_values._base import Outcomes, PValues
from leaveout.conformal._parts._fit import Fit, fit_on_learning_rows, split_assumptions, split_rows
from leaveout.conformal._parts._learner import Learner
from leaveout.conformal._parts._outputs import Outputs
from leaveout.conformal._parts._partition import Partition
from leaveout.conformal._parts._problem import Problem, Query


class SplitPValues(PValues):
    """A row's score is the model's answer, less the row's own threshold if the model predicts y."""

    name = "split"
    needs = frozenset({"predictions"})

    def __init__(self, problem: Problem, outcomes: Outcomes) -> None:
        partition, offers = split_rows(problem, least_scores=0), problem.learner.offers
        if "refits" in offers:
            self.fit, table, predicts_y = _fit_on_best_target(problem, outcomes, partition)
            values = partition.learning_rows(outcomes.values, problem.y).X
            unit = _engine.typical_size(values - np.median(values)) if predicts_y else 1.0
            self.tolerance, self.pos_label = _engine.TIE_TOLERANCE * unit, None
        else:
            self.fit, table = _fit_on(problem.y, problem, partition)
            predicts_y = "class_scores" not in offers
            self.tolerance, self.pos_label = 0.0, None if predicts_y else outcomes.pos_label
        scores = self._ask(table).values
        # A good model may well get labels of two values all right.
        if predicts_y and "refits" not in offers and len(np.unique(outcomes.values)) > 2:
            warn_if_memorised("the fitted model", scores, outcomes.values)
        # Set only where thresholds are subtracted, which hides the size of the model's answers.
        self.typical_prediction: float | None = None
        if predicts_y and outcomes.thresholds is not None:
            self.typical_prediction = _engine.typical_size(scores)
            scores = scores - outcomes.thresholds[partition.scored]
        is_null = problem.y[partition.scored] == 0
        if "refits" not in offers:
            _warn_if_backwards(scores, is_null, problem.learner.name)
        # A wanted row counts among the scored ones, and never outranks a test row.
        self.scores = partition.calibrate(np.where(is_null, scores, -np.inf))

    @classmethod
    def wants_threshold_column(cls, learner: Learner, fit_on: str) -> bool:
        on_indicator = "class_scores" in learner.offers or fit_on == "indicator"
        return "refits" in learner.offers and (learner.needs_table or on_indicator)

    @property
    def validity(self) -> str:
        return "shared_scores"

    @property
    def assumptions(self) -> tuple[str, ...]:
        return (*split_assumptions(self.fit.learner), *self.fit.partition.assumptions)

    def _ask(self, table: Table) -> Outputs:
        return self.fit.learner.ask_class_score(table, self.pos_label)

    def compute(self, query: Query) -> Floats:
        test = self._ask(self.fit.inputs.transform(query.X))
        scores = test.values
        if self.typical_prediction is not None and query.thresholds is not None:
            ends = np.column_stack([scores, scores])
            ends = _engine.allow_for_rounding(ends, scores, test.epsilon, self.typical_prediction)
            scores = ends[:, 0] - query.thresholds
        with engine(query.n_jobs) as run:
            return self.scores.p_values(
                scores, "upper", None, None, self.tolerance, test.epsilon, run
            )


def _fit_on(target: Floats, problem: Problem, partition: Partition) -> tuple[Fit, Table]:
    with problem.settings.engine() as run:
        return fit_on_learning_rows(replace(problem, y=target), partition, run, encode_text=True)


def _fit_on_best_target(
    problem: Problem, outcomes: Outcomes, partition: Partition
) -> tuple[Fit, Table, bool]:
    """Also returns the scored rows, and whether the target is y rather than the 0/1 labels."""
    offers, fit_on, thresholds = problem.learner.offers, outcomes.fit_on, outcomes.thresholds
    if "class_scores" in offers and fit_on == "y":
        raise ValueError(f"fit_on='y' needs a regressor, not {problem.learner.name}; use 'auto'")
    learning = partition.learning_rows(outcomes.values, problem.y)
    values, labels = learning.X, learning.y
    is_binary = thresholds is None and len(np.unique(values)) <= 2
    if "class_scores" in offers or fit_on == "indicator" or is_binary:
        return *_fit_on(problem.y, problem, partition), False
    fit, table = _fit_on(outcomes.values, problem, partition)
    if fit_on == "auto" and "exact" in offers and labels.min() < labels.max():
        rival, _ = _fit_on(problem.y, problem, partition)
        margins = fit.learner.leave_one_out_predictions(values)
        if thresholds is not None:
            margins -= partition.learning_rows(thresholds, problem.y).X
        on_labels = roc_auc_score(labels, rival.learner.leave_one_out_predictions(labels))
        if on_labels >= roc_auc_score(labels, margins):
            return rival, table, False
    return fit, table, True


def _warn_if_backwards(scores: Floats, is_null: Booleans, name: str) -> None:
    wanted, nulls = scores[~is_null], scores[is_null]
    if len(wanted) == 0 or len(nulls) == 0 or np.ptp(scores) == 0:
        return
    test = mannwhitneyu(wanted, nulls, alternative="less", method="asymptotic")
    if test.pvalue < 1e-3:
        auc = test.statistic / len(wanted) / len(nulls)
        warn(
            f"{name} ranks wanted rows below unwanted ones (AUC {auc:.2f}, where chance is 0.5), "
            "so little will be selected; set pos_label to the class that you want, or negate the "
            "model's scores"
        )
