"""How methods use a model. `Learner` itself serves any model with scikit-learn's methods."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from leaveout import _core
from leaveout._data._arrays import as_vector, epsilon_of, predict_vector, predict_with_epsilon
from leaveout._data._rows import append_row, count_rows, require_same_rows, take_rows, writable_copy
from leaveout._saving import Saved
from leaveout._types import Floats, Table
from leaveout._user_models import (
    class_scores,
    classes_of,
    refit_assumptions,
    require_predict,
    seeded_clone,
)
from leaveout.conformal._inspection import Offer, offers_of
from leaveout.conformal._parts._outputs import Outputs
from leaveout.conformal._parts._partition import LearningRows
from leaveout.conformal._parts._problem import Settings

# Rows as a learner's `read` gives them.
Rows = Any


class Learner(Saved):
    """Holds a model, and never changes it: each step of fitting returns a new learner."""

    # Whether the model takes only dense rows by columns. A user's may take documents, say.
    needs_table: ClassVar[bool] = False
    # Whether it might write to the rows that it predicts, and so needs a copy of them.
    may_write: ClassVar[bool] = True

    def __init__(self, model: Any, unfitted: Any = None) -> None:
        self.model = model
        # What refits start from, where `model` was fitted on all rows.
        self.unfitted = unfitted

    @property
    def offers(self) -> frozenset[Offer]:
        return offers_of(self.model)

    @property
    def name(self) -> str:
        return type(self.estimator).__name__

    @property
    def estimator(self) -> Any:
        """The model as the user knows it."""
        return self.model

    @property
    def classes(self) -> NDArray[Any] | None:
        """A fitted classifier's labels."""
        return classes_of(self.model)

    def fit_assumptions(self) -> tuple[str, ...]:
        """What a guarantee assumes of all that the model knew before its fit."""
        return refit_assumptions("model", self.model)

    def survey(self, table: Table, check: bool) -> Table:
        """The training rows in the form that fitting takes. It learns nothing from their values.

        With `check`, a bad value is named by its row now, before some rows are taken out.
        """
        return table

    # A fit on the learning rows alone.

    def fit_part(
        self, rows: LearningRows, table: Table, settings: Settings, arguments: dict[str, Any]
    ) -> "Learner":
        """`table` only gives the names of the columns. `arguments` go to the model's `fit`."""
        model = seeded_clone(self.model, settings.seed)
        model.fit(rows.X, rows.y, **arguments)
        require_predict(model)
        return Learner(model)

    def predictor(self) -> "Learner":
        """One that answers `ask` alike, and may hold less."""
        return self

    def skip_column_check(self, table: Table, run: _core.Execution | None) -> Table:
        """Rows with the right columns, in a form whose names the model does not compare again."""
        return table

    def ask(self, table: Table) -> Outputs:
        try:
            return Outputs(*predict_with_epsilon(self.model, table, self.may_write))
        except ValueError as error:
            if str(error).endswith(", 2); it must hold one value per row"):
                error.add_note(
                    'For two quantiles, ConformalRegressor has conformity_score="quantile".'
                )
            raise

    def ask_class_score(self, table: Table, wanted: Any = None) -> Outputs:
        """How strongly a classifier favours the label `wanted`; a regressor's predictions.

        None stands for the last of two classes.
        """
        rows = count_rows("X", table)
        if rows == 0 or (wanted is None and "class_scores" not in self.offers):
            return self.ask(table)
        method, scores = class_scores(self.model, writable_copy(table), wanted)
        name = f"the {method} of {self.name}"
        values = as_vector(name, scores)
        require_same_rows(name, len(values), "X", rows)
        return Outputs(values, epsilon_of(scores))

    # A fit on all rows, which treats them alike.

    def fit_checks_many_rows(self, n_rows: int) -> bool:
        """Whether `fit_all` names a bad value by its row, and an earlier check would be costly."""
        return False

    def predict_training(self, rows: Rows, y: Floats, run: _core.Execution) -> Floats:
        """For the rows and labels that `fit_all` took. Each may be off by its label's rounding."""
        return self.predict(rows, run)

    def for_all_rows(self, settings: Settings) -> "Learner":
        return Learner(seeded_clone(self.model, settings.seed))

    def needs_pilot(self) -> bool:
        """Whether `tune` learns anything on any rows."""
        return False

    def narrows(self, surveyed: Table) -> bool:
        """Whether `tune` must choose the columns, given that these are the rows."""
        return False

    def tune(self, pilot: LearningRows, run: _core.Execution) -> "Learner":
        return self

    def fit_all(
        self, table: Table, surveyed: Table, y: Floats, run: _core.Execution
    ) -> tuple["Learner", Rows]:
        """Also returns the training rows, as `read` would."""
        return Learner(_fit_copy(self.model, table, y), self.model), table

    def read(self, table: Table, run: _core.Execution | None = None) -> Rows:
        return table

    def predict(self, rows: Rows, run: _core.Execution) -> Floats:
        return predict_vector(self.model, rows)

    def join(self, training: Rows, row: Rows) -> Rows:
        """The training rows and one more, for `refit`."""
        return append_row(training, row)

    def refit(self, rows: Rows, y: Floats, run: _core.Execution) -> Floats:
        """The predictions for `rows` of a fit on them, with the same settings and seed."""
        return predict_vector(_fit_copy(self.unfitted, rows, y), rows)


def copy_of(rows: Rows) -> Rows:
    return take_rows(rows, np.arange(count_rows("X", rows)))


def _fit_copy(unfitted: Any, table: Table, y: Floats) -> Any:
    model = seeded_clone(unfitted, 0)
    # Some models work in place.
    model.fit(copy_of(table), y.copy())
    require_predict(model)
    return model
