"""What the models fitted by stochastic gradient descent share."""

from typing import Any, Self

from sklearn.base import clone

from leaveout import _core
from leaveout._core import conformal as _engine
from leaveout._data._encoded import Encoded
from leaveout._options import check_count, check_positive, draw_seed, is_auto
from leaveout._types import Floats
from leaveout.conformal._bound import Block
from leaveout.conformal._models._base import Tuning
from leaveout.conformal._models._stable import RandomisedModel


class DescentModel(RandomisedModel):
    learning_rate: float | str
    epochs: int
    epsilon: float | str

    _remedy = "lower learning_rate or epochs"

    def _architecture(self) -> dict[str, Any]:
        """Check the subclass's own parameters, and return them as the engine's options."""
        raise NotImplementedError

    def _given(self) -> dict[str, float | None]:
        values = {"learning_rate": self.learning_rate, "epsilon": self.epsilon}
        return {name: None if is_auto(v) else check_positive(name, v) for name, v in values.items()}

    def _needs_tuning(self) -> bool:
        self._architecture()
        check_count("epochs", self.epochs, 1, _engine.MOST_EPOCHS)
        return None in self._given().values()

    def _options(self) -> dict[str, Any]:
        fields = dict(self.tuning.learned) if self.tuning else {}
        fields |= {name: value for name, value in self._given().items() if value is not None}
        fields |= {"epochs": int(self.epochs), "seed": draw_seed(self.random_state)}
        return fields | self._architecture()

    def _tune(
        self, pilot: Encoded, y: Floats, n_samples: int, count_bound: bool, run: _core.Execution
    ) -> Self:
        given = {
            **self._given(),
            "model": self._options(),
            "variables": pilot.encoder.sources,
            "count_bound": count_bound,
        }
        learned = _engine.tune_sgd(pilot.values, y, n_samples, given, run)
        return clone(self).set_params(
            learning_rate=learned["learning_rate"],
            epsilon=learned["epsilon"],
            tuning=Tuning(pilot.encoder, learned),
        )

    def _fit_tuned(self, rows: Encoded, y: Floats, tuned: Self, run: _core.Execution) -> None:
        self._fit_ = _engine.fit_sgd(rows.values, y, tuned._options(), run)
        self.learning_rate_, self.epsilon_ = float(tuned.learning_rate), float(tuned.epsilon)

    def _predict(self, values: Floats, run: _core.Execution) -> Floats:
        return self._fit_.predict(values, run)

    def _bounds(self, values: Floats, run: _core.Execution) -> list[Block]:
        return self._fit_.stability_bounds(values, run)
