"""The model that a classifier's `estimator=None` stands for."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from leaveout import _core
from leaveout._base import Estimator, all_or_nothing
from leaveout._core import classifier as _engine
from leaveout._data._columns import check_columns, record_columns
from leaveout._data._encoded import encode
from leaveout._data._labels import encode_labels
from leaveout._data._rows import require_same_rows
from leaveout._options import draw_seed
from leaveout._running import engine
from leaveout._saving import hold_in_engine
from leaveout._types import Floats, Integers, RandomState, Table

hold_in_engine(_engine.FittedClassifier)


class KernelClassifier(ClassifierMixin, Estimator):
    """Kernel ridge on one-hot labels, or for many rows the local model. It tunes itself."""

    def __init__(
        self, *, random_state: RandomState = None, n_jobs: int | None = None, verbose: bool = False
    ) -> None:
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @all_or_nothing
    def fit(self, X: Table, y: ArrayLike) -> Self:
        """Fit as an ordinary classifier, in which no row gives a score."""
        classes, codes = encode_labels("y", y, warn=True)
        require_same_rows("y", len(codes), "X", record_columns(self, X))
        options = {"seed": draw_seed(self.random_state)}
        roles = {"method": "auto", "strata": np.full(len(codes), -1)}
        return self._fit_with_roles(X, classes, codes, options, roles)

    def _fit_with_roles(
        self,
        X: Table,
        classes: NDArray[Any],
        codes: Integers,
        options: dict[str, Any],
        roles: dict[str, Any],
    ) -> Self:
        """The last two are the engine's `ClassifierOptions` and `ClassifierRoles`."""
        record_columns(self, X)
        with engine(self.n_jobs, self.verbose) as run:
            rows = encode(X, allow_nan=True, run=run)
            options = options | {"variables": rows.encoder.sources}
            self._fit_ = _engine.fit(rows.values, codes, options, roles, run)
        self.classes_, self._encoder_ = classes, rows.encoder
        return self

    def _encode_new(self, X: Table, run: _core.Execution) -> Floats:
        check_is_fitted(self)
        check_columns(self, X)
        return encode(X, self._encoder_, allow_nan=True, run=run).values

    def predict_proba(self, X: Table) -> Floats:
        """A probability for each row and class, with no guarantee."""
        with engine(self.n_jobs, self.verbose) as run:
            values = self._encode_new(X, run)
            return self._fit_.probabilities(values, run)

    def predict(self, X: Table) -> NDArray[Any]:
        """The label of each row's largest probability."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.allow_nan = True
        return tags
