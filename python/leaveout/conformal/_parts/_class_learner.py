"""How methods of prediction sets use a classifier."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.dummy import DummyClassifier

from leaveout._core import sets as _engine
from leaveout._data._arrays import epsilon_of, to_floats
from leaveout._data._labels import positions_among
from leaveout._data._rows import count_rows, writable_copy
from leaveout._types import Integers, Table
from leaveout._user_models import all_class_scores, classes_of, fit_classifier, seeded_clone
from leaveout.conformal._parts._learner import Learner
from leaveout.conformal._parts._outputs import Outputs
from leaveout.conformal._parts._partition import LearningRows
from leaveout.conformal._parts._problem import Settings


class ClassLearner(Learner):
    """`labels` are all the classes, and a class's *code* is its position among them.

    Once the model is fitted, `known` holds the code of each column that `ask` gives.
    """

    def __init__(
        self,
        model: Any,
        labels: NDArray[Any],
        known: Integers | None = None,
        columns: Integers | None = None,
    ) -> None:
        super().__init__(model)
        self.labels, self.known = labels, known
        # Those of the model's own columns that are used, unless it is all of them.
        self.columns = columns

    def fit_part(
        self, rows: LearningRows, table: Table, settings: Settings, arguments: dict[str, Any]
    ) -> Self:
        codes = rows.y.astype(np.int64)
        present = np.unique(codes)
        if len(present) == 1:  # Most models refuse a single class.
            model, arguments = DummyClassifier(), {}
        else:
            model = seeded_clone(self.model, settings.seed)
        given = fit_classifier(model, rows.X, self.labels, codes, arguments)
        return type(self)(model, self.labels, present, _columns_of(model, given))

    def ask(self, table: Table) -> Outputs:
        """Probabilities, rows by known classes."""
        assert self.known is not None
        rows, count = count_rows("X", table), len(self.known)
        if rows == 0:
            return Outputs(np.empty((0, count)), 0.0)
        method, answer = all_class_scores(self.model, writable_copy(table))
        name = f"the {method} of {self.name}"
        values = to_floats(name, answer)
        if values.ndim == 2 and method != "predict_proba":
            values = _engine.shares_from_margins(values)
        elif values.shape == (rows, 1) and count == 2:
            values = np.hstack([1 - values, values])
        if values.ndim == 2 and self.columns is not None and self.columns.max() < values.shape[1]:
            values = values.take(self.columns, axis=1)
        if values.shape != (rows, count):
            raise ValueError(
                f"{name} has shape {answer.shape}; it must have a row for each of the {rows} rows "
                f"of X, and a column for each of the model's {count} classes"
            )
        return Outputs(values, epsilon_of(answer))


def _columns_of(model: Any, given: NDArray[Any]) -> Integers | None:
    """The columns of the labels that the model was fitted on.

    It may have more, but whether those are classes at all would depend on the scored rows.
    """
    if (own := classes_of(model)) is None:
        return None
    columns = positions_among(given, own)
    if np.any(columns < 0):
        # CatBoost gives some labels back as text.
        columns = positions_among(given.astype(str), own.astype(str))
    if np.any(columns < 0):
        raise ValueError(
            f"{type(model).__name__} was fitted on the labels {given[:5].tolist()} but has the "
            f"classes_ {own[:5].tolist()}; make it list the labels of its columns"
        )
    return None if np.array_equal(columns, np.arange(len(own))) else columns
