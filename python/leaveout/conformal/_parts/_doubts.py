"""Warnings about a regressor's model and preprocessor, given once however many fits it takes."""

from leaveout._guarantee import warn
from leaveout._user_models import (
    frozen_parts,
    is_classifier,
    warn_if_a_part_memorised,
    warn_if_columns_moved,
    warn_if_memorised,
    warn_if_trained,
)
from leaveout.conformal._parts._fit import Fit
from leaveout.conformal._parts._problem import Problem


def warn_before_fit(problem: Problem) -> None:
    if "class_scores" in problem.learner.offers and is_classifier(problem.learner.model):
        warn(
            f"estimator is a classifier, {problem.learner.name}, so its labels are taken for "
            "numbers and the intervals may be needlessly wide; pass a regressor"
        )
    warn_if_trained("preprocessor", problem.preprocessor)
    problem.fit_params.warn_if_shared(problem.X, problem.y)


def warn_after_fit(problem: Problem, fit: Fit) -> None:
    if problem.learner.needs_table and problem.preprocessor is None:
        warn_if_columns_moved(problem.learner.model, problem.X)
    # A model that is frozen as a whole is checked where its scores are made.
    has_frozen_parts = frozen_parts(problem.learner.model) or frozen_parts(problem.preprocessor)
    if has_frozen_parts and "refits" in problem.learner.offers:
        _warn_if_leaked(problem, fit)


def _warn_if_leaked(problem: Problem, fit: Fit) -> None:
    """Whether a frozen part knows these labels."""
    if warn_if_a_part_memorised("estimator", problem.learner.model, problem.X, problem.y):
        return
    # A model that was fitted on all rows, and so keeps an unfitted copy, may well reproduce them.
    if fit.learner.unfitted is None and fit.partition.has_learning_rows:
        table = fit.partition.scored_rows(fit.inputs.transform(problem.X))
        predictions, y = fit.learner.ask(table).values, problem.y[fit.partition.scored]
        warn_if_memorised("the model, with its frozen parts,", predictions, y)
