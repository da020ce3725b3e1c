"""Models that bound their own movement: the built-in ones' base, and an adapter for users' own."""

import copy
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from leaveout import _core
from leaveout._core import conformal as _engine
from leaveout._data._arrays import predict_vector
from leaveout._options import check_flag, draw_seed, seeded_clone
from leaveout._running import engine
from leaveout._types import Floats, Table
from leaveout.conformal._bound import StabilityBound, as_blocks
from leaveout.conformal._method import SEED_AVERAGE, Problem
from leaveout.conformal._model import BuiltInModel, Encoded, Tuning


class StableModel(BuiltInModel):
    # What the guarantee rests on beyond exchangeability, and how to shrink a large bound.
    _assumptions: tuple[str, ...] = ()
    _remedy: str

    @property
    def bound_is_proven(self) -> bool:
        """Whether `stability_bounds` is a theorem. If not, intervals are labelled heuristic."""
        return True

    def stability_bounds(self, X_test: Table) -> Iterator[StabilityBound]:
        """Yield blocks that bound how far each of these rows, added alone, could move the fit.

        They refer to a refit with the same settings, tuned ones included.
        """
        values = self._encode_new(X_test)
        with engine(self.n_jobs, self.verbose) as run:
            return iter(self._bounds(values, run))

    def _bounds(self, values: Floats, run: _core.Execution) -> list[StabilityBound]:
        raise NotImplementedError

    def _half_replace_bounds(self, values: Floats, run: _core.Execution) -> list[StabilityBound]:
        """Valid as `_bounds` are; replace-one intervals use twice these."""
        return self._bounds(values, run)

    def _inside(self, problem: Problem) -> "StableModel":
        """The model to fit inside an estimator with these settings."""
        return self


class RandomisedModel(StableModel):
    """Draws shuffles or bags, in such a way that one more row at the end disturbs no other."""

    _assumptions: tuple[str, ...] = (SEED_AVERAGE,)

    def _inside(self, problem: Problem) -> StableModel:
        # Both seeds count, so that varying either one averages over the shuffles or bags.
        own = 0 if self.random_state is None else draw_seed(self.random_state)
        seed = (own + problem.seed * 0x9E3779B97F4A7C15) % 2**64
        n_jobs = self.n_jobs if problem.n_jobs is None else problem.n_jobs
        verbose = self.verbose or problem.verbose
        return clone(self).set_params(random_state=seed, n_jobs=n_jobs, verbose=verbose)


def fit_imputer(pilot: Encoded) -> dict[str, Any]:
    """A scaling that only fills in missing values, with the pilot's medians."""
    fields = _engine.fit_scaling(pilot.values, pilot.encoder.sources).fields()
    return fields | {"center": np.zeros_like(fields["fill"]), "scale": np.ones_like(fields["fill"])}


def impute(tuning: Tuning | None, values: Floats) -> Floats:
    """A finite copy, which a user's model may write to."""
    if tuning is None:
        _core.require_finite("X", values)
        return values.copy()
    return _engine.Scaling(tuning.learned["scaling"]).apply(values)


class OwnModel(StableModel):
    """Hands a user's stable model plain float matrices, and checks what comes back."""

    _tells_columns_apart = True
    _assumptions = (
        "the model's fit does not depend on the order of its rows, and its stability_bounds hold",
    )
    _remedy = "regularise the model more"

    def __init__(self, estimator: Any, tuning: Tuning | None = None) -> None:
        self.estimator = estimator
        self.tuning = tuning

    @property
    def bound_is_proven(self) -> bool:
        return check_flag("bound_is_proven", getattr(self._fitted_, "bound_is_proven", True))

    def _needs_tuning(self) -> bool:
        return self.tuning is None

    def _tune(self, pilot: Encoded, y: Floats, n_samples: int, run: _core.Execution) -> Self:
        tuning = Tuning(pilot.encoder, {"scaling": fit_imputer(pilot)})
        tuned = self.estimator.tune(impute(tuning, pilot.values), y.copy(), n_samples=n_samples)
        if not is_stable(tuned):
            raise ValueError(
                f"{type(self.estimator).__name__}.tune returned {tuned!r}; it must return an "
                "unfitted copy of the model"
            )
        return type(self)(tuned, tuning)

    def _fit_tuned(self, rows: Encoded, y: Floats, tuned: Self, run: _core.Execution) -> None:
        # A clone would lose whatever tune() kept outside the parameters.
        self._fitted_ = copy.deepcopy(tuned.estimator)
        self._fitted_.fit(impute(self.tuning, rows.values), y.copy())
        self._n_training_ = len(y)

    def _predict(self, values: Floats, run: _core.Execution) -> Floats:
        return predict_vector(self._fitted_, impute(self.tuning, values))

    def _bounds(self, values: Floats, run: _core.Execution) -> list[StabilityBound]:
        given = self._fitted_.stability_bounds(impute(self.tuning, values))
        bounds = list(given) if np.iterable(given) else [given]
        for bound in bounds:
            if not isinstance(bound, StabilityBound):
                raise TypeError(
                    f"{type(self._fitted_).__name__}.stability_bounds gave a "
                    f"{type(bound).__name__}; it must yield leaveout.StabilityBound objects"
                )
        _engine.require_bounds(as_blocks(bounds), self._n_training_, len(values))
        return bounds

    def _shown(self) -> Any:
        return self._fitted_


def is_stable(estimator: Any) -> bool:
    return hasattr(estimator, "stability_bounds")


def as_stable_model(problem: Problem) -> StableModel:
    estimator = problem.estimator
    if isinstance(estimator, StableModel):
        return estimator._inside(problem)
    if not hasattr(estimator, "tune"):
        raise ValueError(
            f"{type(estimator).__name__} has stability_bounds but no tune; add tune(X_pilot, "
            "y_pilot, *, n_samples), which may simply return clone(self)"
        )
    return OwnModel(seeded_clone(estimator, problem.seed))
