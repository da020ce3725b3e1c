"""MLSA over all logistic regressions in a ball."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from leaveout._base import Estimator, all_or_nothing
from leaveout._core import levelset as native
from leaveout._data._columns import check_columns, record_columns
from leaveout._data._encoding import Encoder
from leaveout._guarantee import guarantee_from, warn
from leaveout._options import check_count, check_flag, check_positive, draw_seed
from leaveout._running import engine
from leaveout._types import Floats, RandomState, Table
from leaveout.levelset._inputs import Tolerances, check_tolerances
from leaveout.levelset._labels import two_classes
from leaveout.levelset._older import with_standard_error

_LARGE_ERROR = 0.05


class LevelSetLogistic(ClassifierMixin, Estimator):
    """Logistic regression that averages all near-best coefficients, and reports an honest error.

    The level sets are convex bodies, which Hamiltonian Monte Carlo samples. Columns are
    standardised, constant ones dropped, and text, category and boolean ones encoded. Below, d
    counts the resulting columns and the intercept.

    Parameters
    ----------
    radius : float, default=10.0
        The limit on the norm of the standardised coefficients, intercept included. From 0.001 to
        10,000.
    fit_intercept : bool, default=True
        Without an intercept, columns are scaled but not centred.
    tolerances : "auto", "theory" or list of float, default="auto"
        In nats. "auto" is 32 even steps up to d + 2. "theory" is Δ·{2d + 1, …, 4d + 1} with
        Δ = radius·max‖x‖, which has a finite oracle bound but is usually too wide to predict well.
    n_draws : int, default=8192
        The draws that all rows share, at least 1,024. Four times as many halve their error.
    random_state : int, RandomState, Generator or None, default=0
    n_jobs : int, optional
        The number of threads. By default, all usable cores.
    verbose : bool, default=False
        Whether to show progress bars.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
    loo_predictions_ : ndarray of shape (n_rows,)
        For each row, a label predicted without its own.
    loo_probabilities_ : ndarray of shape (n_rows, 2)
        The same as probabilities of `classes_`.
    loo_error_ : float
        Their mean log loss. This is the figure to report.
    loo_standard_error_ : float
        Its rough standard error over the choice of rows, as in `MLSAResult`.
    loo_monte_carlo_error_ : float
        The standard error that sampling adds to `loo_error_`.
    monte_carlo_errors_ : ndarray of shape (n_rows,)
        The standard error that sampling adds to each row's probabilities.
    effective_sizes_ : ndarray of shape (n_rows,)
        Each row's effective number of draws, at the middle of the grid.
    resampled_rows_ : ndarray of int
        The rows that got draws of their own, because the shared ones left them fewer than 100, or
        than a third of what a new row gets.
    best_error_ : float
        The least mean log loss in the ball, which flatters the coefficients that reach it.
    oracle_bound_ : float
        A limit on `loo_error_` with exact integrals. It is usually infinite for "auto".
    tolerances_ : ndarray
    guarantee_ : Guarantee

    Examples
    --------
    >>> import numpy as np
    >>> from leaveout import LevelSetLogistic
    >>> X = np.random.default_rng(0).normal(size=(200, 2))
    >>> y = X @ [3, -2] + np.random.default_rng(1).normal(size=200)
    >>> model = LevelSetLogistic(n_draws=2048).fit(X, y > 0)
    >>> model.predict([[1, -1], [-1, 1]]).tolist()
    [True, False]
    """

    _record_version = 2

    def __init__(
        self,
        *,
        radius: float = 10.0,
        fit_intercept: bool = True,
        tolerances: Tolerances = "auto",
        n_draws: int = 8192,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.radius = radius
        self.fit_intercept = fit_intercept
        self.tolerances = tolerances
        self.n_draws = n_draws
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @classmethod
    def _from_version_1(cls, attributes: dict[str, Any]) -> dict[str, Any]:
        return cls._upgrade_saved(attributes, 1)

    @classmethod
    def _upgrade_saved(cls, attributes: dict[str, Any], version: int) -> dict[str, Any]:
        return with_standard_error(attributes, "_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    @all_or_nothing
    def fit(self, X: Table, y: ArrayLike) -> Self:
        """Sample the level sets, and predict each row without its label.

        Parameters
        ----------
        X : array-like or frame of shape (n_rows, n_features)
        y : array-like of shape (n_rows,)
            Labels of two classes.

        Returns
        -------
        self
        """
        options = {
            "radius": check_positive("radius", self.radius),
            "fit_intercept": check_flag("fit_intercept", self.fit_intercept),
            "tolerances": check_tolerances(self.tolerances),
            "n_draws": check_count("n_draws", self.n_draws, native.FEWEST_DRAWS, native.MOST_DRAWS),
            "seed": draw_seed(self.random_state),
        }
        record_columns(self, X)
        self._encoder_ = Encoder(X)
        self.classes_, labels = two_classes(y, "LevelSetLogistic")
        with engine(self.n_jobs, self.verbose) as execution:
            encoded = self._encoder_.transform(X)
            report = native.fit_logistic(encoded, labels, options, execution)
        self._model_ = report.pop("model")
        self.tolerances_ = self._model_["tolerances"].copy()
        self.guarantee_ = guarantee_from(report.pop("guarantee"))
        ones = report.pop("loo_predictions")
        self.loo_probabilities_ = np.column_stack([1 - ones, ones])
        self.loo_predictions_ = self.classes_[self.loo_probabilities_.argmax(axis=1)]
        for name, value in report.items():
            setattr(self, f"{name}_", value)
        few = report["effective_sizes"] < native.ENOUGH_DRAWS
        unsure = few | (report["monte_carlo_errors"] > _LARGE_ERROR)
        if unsure.any():
            warn(
                f"{unsure.sum()} of {len(unsure)} rows, first row {unsure.argmax()}, have under "
                f"{native.ENOUGH_DRAWS:g} effective draws or a Monte Carlo error above "
                f"{_LARGE_ERROR}; raise n_draws, lower radius, or use a finer grid"
            )
        return self

    def predict_proba(self, X: Table) -> Floats:
        """Predict the probabilities of `classes_` for new rows.

        Parameters
        ----------
        X : array-like or frame of shape (n_new_rows, n_features)

        Returns
        -------
        ndarray of shape (n_new_rows, 2)
        """
        check_is_fitted(self)
        check_columns(self, X)
        with engine(self.n_jobs, self.verbose) as execution:
            ones = native.predict_logistic(self._model_, self._encoder_.transform(X), execution)
        return np.column_stack([1 - ones, ones])

    def predict(self, X: Table) -> NDArray[Any]:
        """Predict the likelier label of new rows.

        Parameters
        ----------
        X : array-like or frame of shape (n_new_rows, n_features)

        Returns
        -------
        ndarray of shape (n_new_rows,)
        """
        likelier = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likelier]
