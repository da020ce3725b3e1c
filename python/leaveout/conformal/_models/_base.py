"""What the built-in models share: frames, tuning and scikit-learn's conventions."""

import contextlib
import copy
from dataclasses import dataclass
from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin, clone

from leaveout import _core
from leaveout._base import Estimator, all_or_nothing
from leaveout._core import conformal as _engine
from leaveout._data._arrays import as_vector
from leaveout._data._columns import check_columns, record_columns
from leaveout._data._encoded import Encoded, encode
from leaveout._data._encoding import Encoder
from leaveout._data._rows import count_rows, require_same_rows
from leaveout._guarantee import Guarantee
from leaveout._options import PLAIN_TYPES, check_count, draw_seed
from leaveout._running import engine
from leaveout._saving import Attributes, Saved, hold_in_engine
from leaveout._types import Floats, Integers, RandomState, Table
from leaveout.conformal._models._version_1 import engine_fit, with_named_choices

hold_in_engine(_engine.FittedRidge, _engine.FittedLocal, _engine.FittedHuber, _engine.FittedSgd)


@dataclass(frozen=True, repr=False, eq=False)
class Tuning(Saved):
    """What `tune` learned that no other parameter holds: scales, imputed values, landmarks."""

    encoder: Encoder | None
    learned: dict[str, Any]

    def __repr__(self) -> str:
        return "Tuning(...)"

    @classmethod
    def _from_version_1(cls, attributes: Attributes) -> Attributes:
        return attributes | {"learned": with_named_choices(attributes["learned"])}


def read_labels(y: ArrayLike, rows: int) -> Floats:
    labels = as_vector("y", y, warn=True)
    require_same_rows("y", len(labels), "X", rows)
    return labels


def rows_to_tune_on(count: int, seed: int) -> Integers:
    """Tuning is cubic in its rows, so it takes a sample of many."""
    return _core.draw_subset(count, min(count, _engine.MOST_TUNING_ROWS), seed)


class BuiltInModel(RegressorMixin, Estimator):
    """Subclasses supply the four methods that raise NotImplementedError, on encoded rows."""

    tuning: Tuning | None
    random_state: RandomState
    n_jobs: int | None
    verbose: bool
    # Whether the fit depends on the order or number of its columns, and not only on inner products
    # and distances. Its one-hot columns must then come from the pilot.
    _tells_columns_apart = False

    def _needs_tuning(self) -> bool:
        """Check the parameters, and say whether an "auto" that matters is left."""
        raise NotImplementedError

    def _tune(
        self, pilot: Encoded, y: Floats, n_samples: int, count_bound: bool, run: _core.Execution
    ) -> Self:
        """An unfitted copy with no "auto" left. Without `count_bound`, only accuracy counts."""
        raise NotImplementedError

    def _fit_tuned(self, rows: Encoded, y: Floats, tuned: Self, run: _core.Execution) -> None:
        """Set this model's fitted attributes, taking the parameters from `tuned`."""
        raise NotImplementedError

    def _predict(self, values: Floats, run: _core.Execution) -> Floats:
        raise NotImplementedError

    def _refit(self, rows: Encoded, y: Floats, run: _core.Execution) -> Floats:
        """Predictions for `rows`, the training rows and one more, of a fit on all of them.

        This model is fitted, has no "auto" left, and stays as it is.
        """
        other = copy.copy(self)
        other._fit_tuned(rows, y, self, run)
        return other._predict(rows.values, run)

    def _for_all_rows(self, seed: int, n_jobs: int | None, verbose: bool) -> Self:
        """The model to fit on all rows, inside an estimator with these settings."""
        return self

    def _predictor(self) -> Self:
        """This fitted model, less what only intervals and bounds need."""
        return self

    def _unfitted(self) -> Self:
        """As `clone`, whose look at the signature takes as long as a small fit."""
        other = object.__new__(type(self))
        given = {name: value for name, value in vars(self).items() if name[-1] != "_"}
        is_plain = PLAIN_TYPES.issuperset(map(type, given.values()))
        other.__dict__ = given if is_plain else copy.deepcopy(given)
        return other

    def _shown(self) -> Any:
        """The fitted model as the user knows it."""
        return self

    def _imputes(self) -> bool:
        return self.tuning is not None or self._needs_tuning()

    def _encode(self, X: Table) -> Encoded:
        """Encode rows to fit on; a tuned model keeps the columns that it was tuned for."""
        if self.tuning is not None and not isinstance(self.tuning, Tuning):
            raise ValueError(f"tuning={self.tuning!r} is set by tune(); leave it as None")
        encoder = self.tuning.encoder if self.tuning else None
        return encode(X, encoder, allow_nan=isinstance(X, Encoded) or self._imputes())

    def tune(self, X_pilot: Table, y_pilot: ArrayLike, *, n_samples: int) -> Self:
        """Return an unfitted copy with no "auto" left, for fitting on `n_samples` rows.

        An empty pilot gives fixed defaults.
        """
        rows, labels = count_rows("X_pilot", X_pilot), as_vector("y_pilot", y_pilot, warn=True)
        require_same_rows("y_pilot", len(labels), "X_pilot", rows)
        n_samples = check_count("n_samples", n_samples)
        if not self._needs_tuning():
            return clone(self)
        with engine(self.n_jobs, self.verbose) as run:
            return self._tune(self._encode(X_pilot), labels, n_samples, True, run)

    @all_or_nothing
    def fit(self, X: Table, y: ArrayLike) -> Self:
        """Fit as an ordinary regressor, tuning on at most 1,000 of these rows.

        For intervals, put the model in a `ConformalRegressor`, which tunes it on a pilot.
        """
        labels = read_labels(y, record_columns(self, X))
        return self._fit_alone(X, self._encode(X), labels)

    def _fit_alone(self, X: Table, rows: Encoded, labels: Floats) -> Self:
        self._adopt_columns(X, rows.encoder)
        tuned = self
        with engine(self.n_jobs, self.verbose) as run:
            if self._needs_tuning():
                rows.require_usable(allow_nan=True)
                some = rows_to_tune_on(len(labels), draw_seed(self.random_state))
                tuned = self._tune(rows.take(some), labels[some], len(labels), False, run)
            self._fit_tuned(rows, labels, tuned, run)
        return self

    def _adopt_columns(self, X: Table, encoder: Encoder) -> None:
        """The part of fitting that comes before `_fit_tuned`."""
        record_columns(self, X)
        self._encoder_ = encoder
        self.guarantee_ = Guarantee(
            "heuristic", "point predictions promise nothing; ConformalRegressor gives intervals"
        )

    def _encode_new(self, X: Table, run: _core.Execution | None = None) -> Floats:
        self._require_fitted()
        check_columns(self, X)
        return encode(X, self._encoder_, allow_nan=self._imputes(), run=run).values

    def predict(self, X: Table) -> Floats:
        """One prediction for each row."""
        with engine(self.n_jobs, self.verbose) as run:
            return self._predict_table(X, run)

    def _predict_table(self, X: Table, run: _core.Execution) -> Floats:
        return self._predict(self._encode_new(X, run), run)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        with contextlib.suppress(ValueError, TypeError):  # Bad parameters are for fit to report.
            tags.input_tags.allow_nan = self._imputes()
        return tags

    @classmethod
    def _from_version_1(cls, attributes: Attributes) -> Attributes:
        fit = attributes.get("_fit_")
        return attributes if fit is None else attributes | {"_fit_": engine_fit(fit)}


def coefficients_and_intercept(fit: Any) -> tuple[Floats, float]:
    model = fit.linear_model()
    return model["coefficients"], model["intercept"]
