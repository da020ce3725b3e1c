"""A linear model fitted by stochastic gradient descent."""

from typing import Any, Self

from leaveout import _core
from leaveout._data._encoded import Encoded
from leaveout._options import check_flag
from leaveout._types import Floats, RandomState
from leaveout.conformal._models._base import Tuning, coefficients_and_intercept
from leaveout.conformal._models._descent import DescentModel


class StableSGD(DescentModel):
    """Linear regression by stochastic gradient descent on the Huber loss, with a proven bound.

    It has no penalty: stopping after a fixed number of steps is what makes it stable. If a
    parameter is "auto", the model also standardises numeric columns and y, and imputes missing
    values. It starts from zero or, where `tune` chooses the learning rate, from a fit to the pilot.

    Parameters
    ----------
    learning_rate : float or "auto"
        A row's step is capped at 2/‖x‖², so that the bound holds however large this is.
    epochs : int
        Passes over the rows, each in a new random order.
    epsilon : float or "auto"
        The residual, in the units of y, beyond which the loss grows only linearly.
    fit_intercept : bool
        Whether to fit a constant.
    tuning : object or None
        Set by `tune`, to carry what it learned. Leave it as None.
    random_state : int, RandomState, Generator or None
        Draws the orders, together with that of an estimator that holds this model.
    n_jobs : int or None
        Threads for scaling and prediction when the model is used alone; None means all cores.
    verbose : bool
        Whether to show progress bars when the model is used alone.

    Attributes
    ----------
    learning_rate_, epsilon_ : float
        The values that were used.
    coef_ : ndarray
        One value per encoded column, in the columns' own units.
    intercept_ : float
        The constant.
    guarantee_ : Guarantee
        Heuristic: a point prediction carries no promise.

    Examples
    --------
    >>> import numpy as np
    >>> from leaveout import ConformalRegressor, StableSGD
    >>> X = np.random.default_rng(0).normal(size=(200, 2))
    >>> y = X @ [3, -2] + np.random.default_rng(1).normal(size=200)
    >>> model = ConformalRegressor(StableSGD()).fit(X, y)
    >>> model.method_, model.guarantee_.kind
    ('loo', 'finite_sample')
    >>> model.predict_interval(X[:3]).shape
    (3, 2)
    """

    def __init__(
        self,
        *,
        learning_rate: float | str = "auto",
        epochs: int = 15,
        epsilon: float | str = "auto",
        fit_intercept: bool = True,
        tuning: Tuning | None = None,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.learning_rate = learning_rate
        self.epochs = epochs
        self.epsilon = epsilon
        self.fit_intercept = fit_intercept
        self.tuning = tuning
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _architecture(self) -> dict[str, Any]:
        return {"fit_intercept": check_flag("fit_intercept", self.fit_intercept)}

    def _fit_tuned(self, rows: Encoded, y: Floats, tuned: Self, run: _core.Execution) -> None:
        super()._fit_tuned(rows, y, tuned, run)
        self.coef_, self.intercept_ = coefficients_and_intercept(self._fit_)
