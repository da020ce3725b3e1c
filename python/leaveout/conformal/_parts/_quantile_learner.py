"""The learner of two quantiles: a pair of models, or one that predicts two columns."""

from typing import Any

import numpy as np

from leaveout._data._arrays import as_vector, epsilon_of, predict_with_epsilon
from leaveout._data._numpy import to_numpy
from leaveout._data._rows import count_rows, writable_copy
from leaveout._types import Table
from leaveout.conformal._inspection import Offer, is_pair, members_of, offers_of
from leaveout.conformal._parts._learner import Learner
from leaveout.conformal._parts._outputs import Outputs
from leaveout.conformal._parts._partition import LearningRows
from leaveout.conformal._parts._problem import Settings


class QuantileLearner(Learner):
    """Offers "quantiles". Of a pair, a model that is fitted already stays as it is."""

    @property
    def offers(self) -> frozenset[Offer]:
        offers: set[Offer] = {"predictions", "quantiles"}
        if any("refits" in offers_of(member) for member in members_of(self.model)):
            offers.add("refits")
        return frozenset(offers)

    @property
    def name(self) -> str:
        return " and ".join(dict.fromkeys(type(each).__name__ for each in members_of(self.model)))

    def fit_part(
        self, rows: LearningRows, table: Table, settings: Settings, arguments: dict[str, Any]
    ) -> Learner:
        fitted = tuple(
            Learner(member).fit_part(rows.copy(), table, settings, arguments).model
            if "refits" in offers_of(member)
            else member
            for member in members_of(self.model)
        )
        return QuantileLearner(fitted if is_pair(self.model) else fitted[0])

    def ask(self, table: Table) -> Outputs:
        if is_pair(self.model):
            (low, first), (high, second) = (predict_with_epsilon(m, table) for m in self.model)
            return Outputs(low, max(first, second), high)
        name, rows = f"the prediction of {self.name}", count_rows("X", table)
        answer = np.empty((0, 2))
        if rows > 0:
            answer = to_numpy(name, self.model.predict(writable_copy(table)))
        if answer.shape != (rows, 2):
            raise ValueError(
                f'{name} has shape {answer.shape}, but conformity_score="quantile" needs '
                f"({rows}, 2); make it predict a low and a high quantile, or pass a pair of models"
            )
        low, high = (as_vector(name, column) for column in answer.T)
        return Outputs(low, epsilon_of(answer), high)
