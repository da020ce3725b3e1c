"""Linear and kernel Huber regression."""

from typing import Any, Self

from numpy.typing import ArrayLike

from leaveout import _core
from leaveout._core import conformal as _engine
from leaveout._data._encoded import Encoded
from leaveout._guarantee import warn
from leaveout._options import check_choice, check_count, check_positive, is_auto
from leaveout._types import Floats, RandomState
from leaveout.conformal._bound import Block
from leaveout.conformal._models._base import Tuning, coefficients_and_intercept
from leaveout.conformal._models._kernel import KernelModel
from leaveout.conformal._models._stable import StableModel

BOUNDS = ("curvature", "published")
# From here on a tuned linear model's bound adds about 0.1% to the width, and its intervals take a
# tenth of the time of exact ones.
_MANY_ROWS = 50_000
_MANY_ROWS_PER_COLUMN = 1000


class StableHuber(KernelModel, StableModel):
    """Linear or kernel regression that wild labels cannot drag far.

    It minimises the sum of Huber losses plus `alpha`/2 times the squared norm. If a parameter that
    matters is "auto", the model also standardises numeric columns and imputes missing values.
    Otherwise it uses the columns as they are.

    In a `ConformalRegressor` it gives exact intervals. `method="auto"` takes "loo" instead if
    `bound` is "published", or for the linear kernel with `epsilon="auto"` and no preprocessor, from
    50,000 rows and 1,000 for each column. There "loo" is about as narrow, and much faster.

    Parameters
    ----------
    alpha : float or "auto"
        The penalty, on the scale of `StableRidge`'s. It must be above 0.
    epsilon : float or "auto"
        The residual, in the units of y, beyond which the loss grows only linearly.
    bound : {"curvature", "published"}
        The stability bound, for "loo" and "replace_one". Both are proven. "curvature" counts the
        curvature of the data as well as the penalty's. "published" is that of Lee and Zhang (2025);
        it needs `fit_intercept=False`, and is small only under a heavy penalty.
    kernel : {"linear", "rbf", "matern", "poly", "auto"}
        As for `StableRidge`, except that "auto" never transforms y.
    length_scale : float, array with one value per column, or "auto"
        A value that you give is in the columns' own units. The linear kernel ignores it.
    degree : int
        Of the "poly" kernel, from 1 to 20.
    fit_intercept : bool
        Whether to fit an unpenalised constant.
    max_iter : int
        The most Newton steps. If they do not suffice, intervals stay valid and grow wider.
    tuning : object or None
        Set by `tune`, to carry what it learned. Leave it as None.
    random_state : int, RandomState, Generator or None
        Picks the rows to tune on when the model is fitted alone on more than 1,000.
    n_jobs : int or None
        Threads when the model is used alone; None means all cores.
    verbose : bool
        Whether to show progress bars when the model is used alone.

    Attributes
    ----------
    alpha_, epsilon_ : float
        The values that were used.
    coef_ : ndarray
        Linear kernel only: one value per encoded column, in the columns' own units.
    intercept_ : float
        Linear kernel only.
    n_iter_ : int
        The Newton steps taken.
    guarantee_ : Guarantee
        Heuristic: a point prediction carries no promise.

    Examples
    --------
    >>> import numpy as np
    >>> from leaveout import StableHuber
    >>> X = np.random.default_rng(0).normal(size=(200, 2))
    >>> y = X @ [3, -2] + np.random.default_rng(1).normal(size=200)
    >>> y[0] = 1e6
    >>> StableHuber().fit(X, y).coef_.round().tolist()
    [3.0, -2.0]
    """

    def __init__(
        self,
        alpha: float | str = "auto",
        *,
        epsilon: float | str = "auto",
        bound: str = "curvature",
        kernel: str = "linear",
        length_scale: ArrayLike | str = "auto",
        degree: int = 3,
        fit_intercept: bool = True,
        max_iter: int = 200,
        tuning: Tuning | None = None,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.alpha = alpha
        self.epsilon = epsilon
        self.bound = bound
        self.kernel = kernel
        self.length_scale = length_scale
        self.degree = degree
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter
        self.tuning = tuning
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @property
    def _remedy(self) -> str:  # type: ignore[override]
        return 'use bound="curvature"' if self.bound == "published" else "raise alpha"

    def _needs_tuning(self) -> bool:
        tunes = super()._needs_tuning()
        check_count("max_iter", self.max_iter, 1, _engine.MOST_HUBER_ITERATIONS)
        if check_choice("bound", self.bound, BOUNDS) == "published" and self.fit_intercept:
            raise ValueError(
                'bound="published" needs every coefficient penalised; set fit_intercept=False, or '
                'use bound="curvature"'
            )
        if not is_auto(self.epsilon):
            check_positive("epsilon", self.epsilon)
        return tunes or is_auto(self.epsilon)

    def _prefers_bound(self, n_rows: int, n_columns: int | None) -> bool:
        """Whether "auto" means "loo". It may not depend on the values of any row."""
        self._needs_tuning()  # This checks the parameters.
        if self.bound == "published":
            return True
        # An epsilon that is given may be far above the noise, and the bound grows with it.
        if self.kernel != "linear" or not is_auto(self.epsilon) or n_columns is None:
            return False
        return n_rows >= max(_MANY_ROWS, _MANY_ROWS_PER_COLUMN * n_columns)

    def _tune(
        self, pilot: Encoded, y: Floats, n_samples: int, count_bound: bool, run: _core.Execution
    ) -> Self:
        given = self._given_with_epsilon(pilot) | {"count_bound": count_bound}
        return self._with_options(_engine.tune_huber(pilot.values, y, n_samples, given, run), pilot)

    def _tune_exact(self, pilot: Encoded, y: Floats, n_samples: int, run: _core.Execution) -> Self:
        """As `_tune`, for exact intervals."""
        given = self._given_with_epsilon(pilot)
        learned = _engine.tune_exact_huber(pilot.values, y, n_samples, given, run)
        return self._with_options(learned, pilot)

    def _given_with_epsilon(self, pilot: Encoded) -> dict[str, Any]:
        return {
            "model": self._given(pilot),
            "epsilon": None if is_auto(self.epsilon) else float(self.epsilon),
            "bound": str(self.bound),
        }

    def _with_options(self, learned: dict[str, Any], pilot: Encoded) -> Self:
        return super()._with_options(learned, pilot).set_params(epsilon=learned["epsilon"])

    def _options(self, rows: Encoded) -> dict[str, Any]:
        return super()._options(rows) | {
            "epsilon": float(self.epsilon),
            "bound": str(self.bound),
            "max_iterations": int(self.max_iter),
        }

    def _fit_tuned(self, rows: Encoded, y: Floats, tuned: Self, run: _core.Execution) -> None:
        self._fit_ = _engine.fit_huber(rows.values, y, tuned._options(rows), run)
        self.alpha_, self.epsilon_ = float(tuned.alpha), float(tuned.epsilon)
        self.n_iter_ = self._fit_.iterations
        if tuned.kernel == "linear":
            self.coef_, self.intercept_ = coefficients_and_intercept(self._fit_)
        if not self._fit_.converged:
            warn(
                f"the Huber solver did not converge in max_iter={self.max_iter} steps. The bound "
                "counts its error, so intervals stay valid but are wider; raise max_iter, alpha or "
                "epsilon"
            )

    def _refit(self, rows: Encoded, y: Floats, run: _core.Execution) -> Floats:
        # No bound counts a refit's solver error, so it must not depend on which row came last.
        fit = _engine.fit_huber_in_any_order(rows.values, y, self._options(rows), run)
        return fit.predict(rows.values, run)

    def _predict(self, values: Floats, run: _core.Execution) -> Floats:
        return self._fit_.predict(values, run)

    def _bounds(self, values: Floats, run: _core.Execution) -> list[Block]:
        return self._fit_.stability_bounds(values, self.bound, run)

    def _half_replace_bounds(self, values: Floats, run: _core.Execution) -> list[Block]:
        bound = "half_replace_one" if self.bound == "published" else self.bound
        return self._fit_.stability_bounds(values, bound, run)
