"""A dense network fitted by stochastic gradient descent."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from leaveout._options import check_choice, check_count, check_positive
from leaveout._types import RandomState
from leaveout.conformal._models._base import Tuning
from leaveout.conformal._models._descent import DescentModel

ACTIVATIONS = ("tanh", "logistic")
BOUNDS = ("approximate", "proven")


class StableMLP(DescentModel):
    """A dense network fitted by stochastic gradient descent on the Huber loss.

    If a parameter is "auto", the model also standardises numeric columns and y, and imputes missing
    values; inside a `ConformalRegressor`, so does a frame with categories. It starts from random
    weights or, where `tune` chooses the learning rate, from a fit to the pilot.

    Parameters
    ----------
    hidden_layer_sizes : int or sequence of int
        The units of each hidden layer.
    bound : {"approximate", "proven"}
        "approximate" borrows the formula of `StableSGD`, which is no theorem for a network, so its
        intervals are labelled heuristic. "proven" grows exponentially with the number of steps, and
        is small only if they hardly move the network.
    activation : {"tanh", "logistic"}
        Of the hidden units.
    learning_rate : float or "auto"
        A row's step is capped at 2/‖x‖².
    epochs : int
        Passes over the rows, each in a new random order.
    epsilon : float or "auto"
        The residual, in the units of y, beyond which the loss grows only linearly.
    max_norm : float or None
        Each step projects all weights on a ball of this radius. None means no limit with the
        approximate bound, and the root of the number of units with the proven one.
    tuning : object or None
        Set by `tune`, to carry what it learned. Leave it as None.
    random_state : int, RandomState, Generator or None
        Draws the first weights and the orders, together with that of an estimator that holds this
        model.
    n_jobs : int or None
        Threads for scaling and prediction when the model is used alone; None means all cores.
    verbose : bool
        Whether to show progress bars when the model is used alone.

    Attributes
    ----------
    learning_rate_, epsilon_ : float
        The values that were used.
    guarantee_ : Guarantee
        Heuristic: a point prediction carries no promise.

    Examples
    --------
    >>> import numpy as np
    >>> from leaveout import ConformalRegressor, StableMLP
    >>> X = np.random.default_rng(0).normal(size=(200, 2))
    >>> y = X @ [3, -2] + np.random.default_rng(1).normal(size=200)
    >>> model = ConformalRegressor(StableMLP(hidden_layer_sizes=(5,))).fit(X, y)
    >>> model.method_, model.guarantee_.kind
    ('loo', 'heuristic')
    >>> model.predict_interval(X[:3]).shape
    (3, 2)
    """

    _tells_columns_apart = True

    def __init__(
        self,
        hidden_layer_sizes: int | Sequence[int] = (20,),
        *,
        bound: str = "approximate",
        activation: str = "tanh",
        learning_rate: float | str = "auto",
        epochs: int = 15,
        epsilon: float | str = "auto",
        max_norm: float | None = None,
        tuning: Tuning | None = None,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.bound = bound
        self.activation = activation
        self.learning_rate = learning_rate
        self.epochs = epochs
        self.epsilon = epsilon
        self.max_norm = max_norm
        self.tuning = tuning
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @property
    def bound_is_proven(self) -> bool:
        """Whether `bound` is "proven". If not, intervals are labelled heuristic."""
        return self.bound == "proven"

    def _architecture(self) -> dict[str, Any]:
        given: Any = self.hidden_layer_sizes
        layers = given if np.iterable(given) and not isinstance(given, str) else [given]
        sizes = [check_count("hidden_layer_sizes", size, 1, 1_000_000) for size in layers]
        if not sizes:
            raise ValueError(
                f"hidden_layer_sizes={given!r} is empty; give a size, or use StableSGD"
            )
        bound = check_choice("bound", self.bound, BOUNDS)
        radius = math.sqrt(sum(sizes) + 1) if bound == "proven" else math.inf
        if self.max_norm is not None:
            radius = check_positive("max_norm", self.max_norm)
        return {
            "hidden_layers": np.array(sizes, np.int64),
            "activation": check_choice("activation", self.activation, ACTIVATIONS),
            "bound": bound,
            "max_norm": radius,
        }
