"""The learner of the default classifier."""

from typing import Any, Self

import numpy as np

from leaveout import _core
from leaveout._data._encoded import encode
from leaveout._types import Floats, Integers, Table
from leaveout.conformal._parts._class_learner import ClassLearner


class DefaultClassLearner(ClassLearner):
    """Offers "own_sets". Under a split it is like any classifier, but reads frames itself."""

    needs_table = True

    @property
    def engine_fit(self) -> Any:
        return self.model._fit_

    def survey(self, table: Table, check: bool) -> Table:
        if check:
            encode(table, allow_nan=True).require_usable(allow_nan=True)
        return table

    def fit_with_roles(
        self, table: Table, codes: Integers, options: dict[str, Any], roles: dict[str, Any]
    ) -> Self:
        model = type(self.model)(**self.model.get_params())
        model._fit_with_roles(table, self.labels, codes, options, roles)
        return type(self)(model, self.labels, np.arange(len(self.labels)))

    def read(self, table: Table, run: _core.Execution | None = None) -> Floats:
        return self.model._encode_new(table, run)
