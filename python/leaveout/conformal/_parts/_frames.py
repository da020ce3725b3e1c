"""Fits a user's model on a frame with categories, in the form that the model takes them."""

from dataclasses import replace

from leaveout._data._encoded import encode
from leaveout._data._encoding import Encoder
from leaveout._guarantee import warn
from leaveout._types import Table
from leaveout._user_models import (
    CategoryTypes,
    has_only_numbers,
    is_foreign,
    needs_category_types,
    needs_pandas,
    reads_frames,
    settings_by_column,
)
from leaveout.conformal._parts._inputs import Inputs
from leaveout.conformal._parts._learner import Learner
from leaveout.conformal._parts._partition import Partition
from leaveout.conformal._parts._problem import Problem

# The inputs that the model turned out to need, the fitted model, and all rows as it takes them.
Fitted = tuple[Inputs, Learner, Table]


def fit_as_given(problem: Problem, partition: Partition, inputs: Inputs, table: Table) -> Fitted:
    rows = partition.learning_rows(problem.learner.survey(table, check=True), problem.y)
    arguments = problem.fit_params.for_rows(rows.positions, inputs.transform)
    return inputs, problem.learner.fit_part(rows, table, problem.settings, arguments), table


def fit_on_frame(problem: Problem, partition: Partition, inputs: Inputs, frame: Table) -> Fitted:
    """A model that reads the frame gets it. Any other gets categories one-hot encoded.

    Only a fit shows whether a model takes all of these columns, so the likelier form goes first.
    """
    model, arguments = problem.learner.model, (problem, partition, inputs, frame)
    if has_only_numbers(frame) or not (reads_frames(model) or is_foreign(model)):
        return fit_as_given(problem, partition, *_as_numbers(*arguments))
    forms = (_as_categories, _as_numbers)
    first, second = forms if reads_frames(model) else forms[::-1]
    # This reads scored rows too, so it may stop the fit but must never change the form.
    likelier = first(*arguments)
    try:
        return fit_as_given(problem, partition, *likelier)
    except Exception as refusal:
        try:
            inputs, learner, table = fit_as_given(problem, partition, *second(*arguments))
        except Exception:
            raise refusal from None
        if inputs.encoder is not None and (settings := settings_by_column(model)):
            warn(
                f"{learner.name} refused the frame, so its categories were one-hot encoded and "
                f"{settings[0]} may now point at other columns; encode them yourself, or make the "
                f"model take them. It said: {refusal}"
            )
        return inputs, learner, table


def _as_categories(
    problem: Problem, partition: Partition, inputs: Inputs, frame: Table
) -> tuple[Inputs, Table]:
    model, learning = problem.learner.model, partition.learning_rows(frame, problem.y).X
    if needs_category_types(model):
        types = CategoryTypes.learn(learning, with_text=bool(settings_by_column(model)))
    elif needs_pandas(model, frame):
        types = CategoryTypes.unchanged(learning)
    else:
        return inputs, frame
    return replace(inputs, category_types=types), types.apply(frame)


def _as_numbers(
    problem: Problem, partition: Partition, inputs: Inputs, table: Table
) -> tuple[Inputs, Table]:
    encoder = Encoder(table)
    if not encoder.has_categories:
        return inputs, table
    text = encode(table, encoder, allow_nan=True)
    inputs = inputs.with_encoder(partition.learning_rows(text, problem.y))
    return inputs, encode(text, inputs.encoder, allow_nan=True).values
