"""The one fit of a stable model that intervals and selection both rest on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from leaveout import _core
from leaveout._guarantee import Guarantee
from leaveout._saving import Saved
from leaveout._types import Floats, Table
from leaveout.conformal._bound import StabilityBound, training_movement
from leaveout.conformal._method import Problem
from leaveout.conformal._model import NO_SCALES
from leaveout.conformal._noise import NoiseScale
from leaveout.conformal._pilot import FIXED_SETTINGS, Pilot
from leaveout.conformal._preprocessing import preprocess_dense
from leaveout.conformal._stable_model import StableModel, as_stable_model


@dataclass(frozen=True)
class Refit:
    """A fit with test row `row` added under a guessed label.

    Under any other label, the training predictions would differ by at most `bound.train *
    bound.test[0]`, and the row's own by at most `bound.own[0]`. `bound.rows` is [0].
    """

    row: int
    training_predictions: Floats
    prediction: float
    bound: StabilityBound


class StableFit(Saved):
    """Draws the pilot, tunes and fits. Methods take test rows as `encode` returns them.

    The training rows are kept only with `refits`, which `refit` and `replace_one` need.
    """

    def __init__(self, problem: Problem, run: _core.Execution, *, refits: bool = False) -> None:
        model = as_stable_model(problem)
        pilot = Pilot(replace(problem, estimator=model), run)
        assert isinstance(pilot.model, StableModel)
        self.model, self.preprocessor = pilot.model, pilot.preprocessor
        # Each training row's stratum, or −1 in the pilot; empty if all rows score in one stratum.
        self.scored_strata = pilot.scored_strata
        self.model._fit_tuned(pilot.training, problem.y, self.model, run)
        self.y = problem.y.copy()
        self.training_predictions = self.predict(pilot.training.values, run)
        self.training = pilot.training.take(np.arange(len(self.y))) if refits else None
        self.noise = None
        if problem.adaptive:
            self.noise = NoiseScale(pilot.table, problem.y, pilot.rows, problem.seed, run)
        self.training_scales = (
            NO_SCALES if self.noise is None else self.noise.predict(pilot.table, run)
        )

    @property
    def estimator(self) -> Any:
        """The fitted model to show as `estimator_`."""
        return self.model._shown()

    @property
    def proven(self) -> bool:
        return self.model.bound_is_proven

    def qualify(self, guarantee: Guarantee) -> Guarantee:
        """Add this model's assumptions, and drop to heuristic if its bound is not proven."""
        assumptions = (*guarantee.assumptions, FIXED_SETTINGS, *self.model._assumptions)
        if self.proven:
            return replace(guarantee, assumptions=assumptions)
        statement = f"the stability bound is not proven; if it holds, {guarantee.statement}"
        return Guarantee("heuristic", statement, assumptions)

    def encode(self, X: Table) -> Floats:
        return self.model._encode_new(preprocess_dense(self.preprocessor, X))

    def noise_scales(self, X: Table, run: _core.Execution) -> Floats:
        """σ for rows that are not yet encoded; empty unless adaptive."""
        if self.noise is None:
            return NO_SCALES
        return self.noise.predict(preprocess_dense(self.preprocessor, X), run)

    def predict(self, values: Floats, run: _core.Execution) -> Floats:
        return self.model._predict(values, run)

    def bounds(self, values: Floats, run: _core.Execution) -> list[StabilityBound]:
        """Checked blocks that hold each test row once."""
        return self.model._bounds(values, run)

    def refit(self, row: Floats, label: float, run: _core.Execution) -> Floats:
        """The n + 1 predictions of a fit with this row last, and the same shuffles or bags."""
        assert self.training is not None
        return self.model._refit(self.training.with_row(row), np.append(self.y, label), run)

    def replace_one(self, values: Floats, guesses: Floats, run: _core.Execution) -> Iterator[Refit]:
        """One refit for each test row, in no particular order."""
        predictions = self.predict(values, run)
        for bound in self.model._half_replace_bounds(values, run):
            for k, j in enumerate(bound.rows.tolist()):
                before = np.append(self.training_predictions, predictions[j])
                room = np.append(training_movement(bound, k), bound.own[k])
                # An exact refit lies in this range. Clipping keeps twice the bound valid even if
                # the refit's solver stopped short.
                after = np.clip(
                    self.refit(values[j], guesses[j], run), before - room, before + room
                )
                test, own = 2 * float(bound.test[k]), 2 * float(bound.own[k])
                yield Refit(
                    j, after[:-1], after[-1], StabilityBound([0], bound.train, [test], [own])
                )
