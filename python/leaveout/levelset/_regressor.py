"""MLSA over fitted regressors."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted

from leaveout._base import all_or_nothing
from leaveout._data._arrays import as_vector
from leaveout._data._columns import check_columns, record_columns
from leaveout._data._rows import require_same_rows
from leaveout._options import check_choice
from leaveout._types import Floats, Table
from leaveout.levelset._estimator import FiniteClassEstimator
from leaveout.levelset._hypotheses import (
    ask_prediction,
    check_hypotheses,
    predict_all,
    warn_of_memorised_labels,
    warn_of_other_kinds,
)
from leaveout.levelset._inputs import Tolerances, UserLoss
from leaveout.levelset._mlsa import mlsa
from leaveout.levelset._older import with_no_mixtures
from leaveout.levelset._result import predict_listed


class LevelSetRegressor(RegressorMixin, FiniteClassEstimator):
    """Combines the near-best of many fitted regressors, and reports an honest error.

    Fit it on rows whose labels the hypotheses never saw. They are never refitted, and `clone`
    keeps them as they are.

    Parameters
    ----------
    hypotheses : list of fitted models or callables, or a dict of them by name
        Each gets `X` just as it was passed, and returns one number per row.
    loss : {"squared_error", "absolute_error"} or callable, default="squared_error"
    tolerances : "auto", "theory" or list of float, default="auto"
    label_range : (float, float), optional
    mixtures : "auto" or bool, default="auto"
        These four are as in `mlsa`.
    n_jobs : int, optional
        The number of threads. By default, one for the hypotheses and all cores for the rest.
    verbose : bool, default=False
        Whether to show progress bars.

    Attributes
    ----------
    loo_predictions_ : ndarray of shape (n_rows,)
        For each row, a prediction made without its label.
    loo_error_ : float
        Their mean loss. This is the figure to report.
    loo_standard_error_, n_mixtures_, mixed_level_sizes_ : as in `MLSAResult`
    best_error_, oracle_bound_, candidate_errors_, n_candidates_ : as in `MLSAResult`
    tolerances_, level_sizes_, growth_, tolerance_errors_ : as in `MLSAResult`
    guarantee_ : Guarantee

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.linear_model import Ridge
    >>> from leaveout import LevelSetRegressor
    >>> X = np.random.default_rng(0).normal(size=(200, 2))
    >>> y = X @ [3, -2] + np.random.default_rng(1).normal(size=200)
    >>> fitted = [Ridge(alpha).fit(X[:100], y[:100]) for alpha in (1, 100, 10_000)]
    >>> model = LevelSetRegressor(fitted).fit(X[100:], y[100:])
    >>> int(model.weights_.argmax()), model.predict(X[:3]).shape
    (0, (3,))
    """

    # For a user's subclass that does not set it.
    mixtures: bool | str = "auto"

    def __init__(
        self,
        hypotheses: Sequence[Any] | Mapping[Any, Any],
        *,
        loss: str | UserLoss = "squared_error",
        tolerances: Tolerances = "auto",
        label_range: tuple[float, float] | None = None,
        mixtures: bool | str = "auto",
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.hypotheses = hypotheses
        self.loss = loss
        self.tolerances = tolerances
        self.label_range = label_range
        self.mixtures = mixtures
        self.n_jobs = n_jobs
        self.verbose = verbose

    @classmethod
    def _upgrade_saved(cls, attributes: dict[str, Any], version: int) -> dict[str, Any]:
        return with_no_mixtures(super()._upgrade_saved(attributes, version), "_")

    @all_or_nothing
    def fit(self, X: Table, y: ArrayLike) -> Self:
        """Find the level sets, and predict each row without its label.

        Parameters
        ----------
        X : anything that the hypotheses take, with n_rows rows
        y : array-like of shape (n_rows,)

        Returns
        -------
        self
        """
        if not callable(self.loss):
            check_choice("loss", self.loss, ("squared_error", "absolute_error"))
        self._hypotheses_ = check_hypotheses(self.hypotheses, "predict")
        labels = as_vector("y", y, warn=True)
        require_same_rows("X", record_columns(self, X, any_shape=True), "y", len(labels))
        predictions = predict_all(self._hypotheses_, ask_prediction, X, self.n_jobs, self.verbose)
        result = mlsa(
            predictions,
            labels,
            loss=self.loss,
            tolerances=self.tolerances,
            label_range=self.label_range,
            mixtures=self.mixtures,
            n_jobs=self.n_jobs,
            verbose=self.verbose,
        )
        warn_of_other_kinds(self._hypotheses_, classifying=False)
        warn_of_memorised_labels(self._hypotheses_, predictions, labels)
        self._loss_ = result.loss
        self._keep(vars(result), result._model)
        return self

    def predict(self, X: Table) -> Floats:
        """Predict new rows. Only the hypotheses in some level set are asked.

        Parameters
        ----------
        X : as in `fit`, with n_new_rows rows

        Returns
        -------
        ndarray of shape (n_new_rows,)
        """
        check_is_fitted(self)
        check_columns(self, X)
        members = self._model_["sets"]["members"]
        predictions = predict_all(
            self._hypotheses_, ask_prediction, X, self.n_jobs, self.verbose, members
        )
        return predict_listed(self._model_, self._loss_, predictions, self.n_jobs, self.verbose)
