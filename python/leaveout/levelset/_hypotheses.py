"""The predictions of users' fitted models and callables, as a matrix of rows by candidates."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leaveout._data._numpy import as_column, is_missing, to_numpy
from leaveout._data._rows import count_rows, require_same_rows, writable_copy
from leaveout._guarantee import warn
from leaveout._parallel import run_all
from leaveout._types import Floats, Integers, Table
from leaveout._user_models import is_classifier, is_regressor, warn_if_memorised
from leaveout.levelset._inputs import side_by_side

Ask = Callable[[Any, Table], Any]


def listed(hypotheses: Any) -> list[Any]:
    """The models of a list or a dict, and none for anything else."""
    if isinstance(hypotheses, Mapping):
        return list(hypotheses.values())
    return list(hypotheses) if isinstance(hypotheses, list | tuple) else []


def check_hypotheses(hypotheses: Any, method: str) -> list[Any]:
    if not (models := listed(hypotheses)):
        raise ValueError(
            f"hypotheses={hypotheses!r} must be a list of one or more fitted models or callables, "
            "or a dict of them by name"
        )
    for index, hypothesis in enumerate(models):
        if isinstance(hypothesis, type) or not (
            hasattr(hypothesis, method) or callable(hypothesis)
        ):
            raise TypeError(
                f"candidate {index} of hypotheses is {hypothesis!r}; pass a fitted model that has "
                f"{method}, or a callable"
            )
    return models


def warn_of_other_kinds(hypotheses: list[Any], *, classifying: bool) -> None:
    is_other = is_regressor if classifying else is_classifier
    other, own = ("regressor", "classifier") if classifying else ("classifier", "regressor")
    if others := [index for index, hypothesis in enumerate(hypotheses) if is_other(hypothesis)]:
        warn(
            f"candidate {others[0]} of hypotheses is a {other}, so labels and numbers are mixed "
            f"up; pass {own}s, or use LevelSet{other.title()}"
        )


def warn_of_memorised_labels(hypotheses: list[Any], predictions: NDArray[Any], y: Floats) -> None:
    """A formula or a classifier may well be right on every row, so only regressors count."""
    for index, hypothesis in enumerate(hypotheses):
        if is_regressor(hypothesis):
            column = predictions[:, index].astype(float)
            if warn_if_memorised(f"candidate {index} of hypotheses", column, y):
                return


def ask_prediction(hypothesis: Any, X: Table) -> Any:
    return hypothesis.predict(X) if hasattr(hypothesis, "predict") else hypothesis(X)


def ask_probability(classes: NDArray[Any]) -> Ask:
    """Asks for the probability of the second of two classes."""

    def ask(hypothesis: Any, X: Table) -> Any:
        answer = to_numpy("the prediction", getattr(hypothesis, "predict_proba", hypothesis)(X))
        own = np.asarray(getattr(hypothesis, "classes_", classes)).tolist()
        if not set(own) <= set(classes.tolist()):
            raise ValueError(
                f"the model has the classes {own} but y has {classes.tolist()}; they must match"
            )
        if answer.ndim != 2 or answer.shape[1] != len(own):
            return answer
        return answer[:, own.index(classes[1])] if classes[1] in own else np.zeros(len(answer))

    return ask


def predict_all(
    hypotheses: list[Any],
    ask: Ask,
    X: Table,
    n_jobs: int | None,
    verbose: bool,
    members: Integers | None = None,
) -> NDArray[Any]:
    """With `members`, only those are asked; the other columns hold a harmless filler."""
    rows = count_rows("X", X)
    if rows == 0:
        return np.empty((0, len(hypotheses)))

    # A function may read one column of many, so a copy for each would cost far more than it does.
    for_functions = writable_copy(X) if any(map(callable, hypotheses)) else None

    def column(index: int) -> NDArray[Any]:
        hypothesis = hypotheses[index]
        try:
            answer = ask(hypothesis, for_functions if callable(hypothesis) else writable_copy(X))
        except Exception as error:
            error.add_note(f"raised by candidate {index} of hypotheses")
            raise
        name = f"the prediction of candidate {index}"
        values = as_column(name, answer)
        require_same_rows(name, len(values), "X", rows)
        return values

    asked = list(range(len(hypotheses))) if members is None else sorted(members.tolist())
    answers = run_all(column, zip(asked), len(asked), "predicting", n_jobs, verbose, "threads")
    columns = dict(zip(asked, answers, strict=True))
    filler = np.zeros_like(columns[asked[0]])
    if filler.dtype == object:
        filler[:] = next((value for value in columns[asked[0]] if not is_missing(value)), 0)
    return side_by_side([columns.get(index, filler) for index in range(len(hypotheses))])
