"""Ridge and kernel ridge, whose full conformal intervals have a closed form."""

from typing import Any, Self

from numpy.typing import ArrayLike

from leaveout import _core
from leaveout._core import conformal as _engine
from leaveout._data._encoded import Encoded
from leaveout._guarantee import warn
from leaveout._options import check_choice, is_auto
from leaveout._types import Floats, RandomState
from leaveout.conformal._models._base import Tuning, coefficients_and_intercept
from leaveout.conformal._models._kernel import KernelModel

TARGET_TRANSFORMS = ("identity", "log", "sqrt", "asinh")


class StableRidge(KernelModel):
    """Ridge or kernel ridge regression. In a `ConformalRegressor` it gives exact intervals.

    If a parameter that matters is "auto", the model also standardises numeric columns and imputes
    missing values. Otherwise it uses the columns as they are.

    Parameters
    ----------
    alpha : float or "auto"
        The penalty, as in scikit-learn's `Ridge` and `KernelRidge`. It must be above 0.
    kernel : {"linear", "rbf", "matern", "poly", "auto"}
        "matern" has smoothness 5/2, and "poly" is (1 + xᵀx′/length_scale²)^degree. "auto" is the
        default model of `ConformalRegressor`: a Matérn kernel with a linear, a rough and an
        additive part, on columns whose logarithm is taken if they are skewed.
    length_scale : float, array with one value per column, or "auto"
        A value that you give is in the columns' own units. The linear kernel ignores it.
    degree : int
        Of the "poly" kernel, from 1 to 20.
    fit_intercept : bool
        Whether to fit an unpenalised constant.
    target_transform : {"auto", "identity", "log", "sqrt", "asinh"}
        The map of y that is fitted. "log" and "sqrt" are bent near 0, so they take any label, and
        "asinh" tames both tails. "auto" lets `kernel="auto"` choose, and is "identity" for other
        kernels. Under a map, `predict` is near the median of y and not its mean, so the sum of the
        predictions can fall far short of a skewed total. A map's scale is tuned like an "auto".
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
    alpha_ : float
        The penalty that was used.
    target_transform_ : str
        The map of y that was used.
    coef_ : ndarray
        Linear kernel only: one value per encoded column, in the columns' own units. Under a map,
        these predict the mapped y.
    intercept_ : float
        Linear kernel only.
    guarantee_ : Guarantee
        Heuristic: a point prediction carries no promise.

    Examples
    --------
    >>> import numpy as np
    >>> from leaveout import ConformalRegressor, StableRidge
    >>> X = np.random.default_rng(0).normal(size=(200, 2))
    >>> y = X @ [3, -2] + np.random.default_rng(1).normal(size=200)
    >>> model = ConformalRegressor(StableRidge()).fit(X, y)
    >>> model.method_, model.guarantee_.kind
    ('exact', 'finite_sample')
    >>> model.predict_interval(X[:3]).shape
    (3, 2)
    """

    # For subclasses whose own constructor is older than the parameter.
    target_transform = "auto"

    def __init__(
        self,
        alpha: float | str = "auto",
        *,
        kernel: str = "linear",
        length_scale: ArrayLike | str = "auto",
        degree: int = 3,
        fit_intercept: bool = True,
        target_transform: str = "auto",
        tuning: Tuning | None = None,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.alpha = alpha
        self.kernel = kernel
        self.length_scale = length_scale
        self.degree = degree
        self.fit_intercept = fit_intercept
        self.target_transform = target_transform
        self.tuning = tuning
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @property
    def target_transform_(self) -> str:
        self._require_fitted()
        return self._fit_.target_transform

    def _needs_tuning(self) -> bool:
        wanted = check_choice(
            "target_transform", self.target_transform, ("auto", *TARGET_TRANSFORMS)
        )
        if super()._needs_tuning():
            return True
        if not isinstance(self.tuning, Tuning):
            return wanted not in ("auto", "identity")
        if wanted not in ("auto", learned := _transform_in(self.tuning.learned)):
            raise ValueError(
                f"target_transform={wanted!r}, but this model was tuned for {learned!r}; set it "
                "on the model before tuning"
            )
        return False

    def _given(self, pilot: Encoded) -> dict[str, Any]:
        target = None if is_auto(self.target_transform) else str(self.target_transform)
        return super()._given(pilot) | {"target": target}

    def _with_options(self, learned: dict[str, Any], pilot: Encoded) -> Self:
        tuned = super()._with_options(learned, pilot)
        tuned.target_transform = _transform_in(learned)
        if self.target_transform not in ("auto", tuned.target_transform):
            warn(
                f"target_transform={self.target_transform!r} was not applied, since the rows that "
                "tune the model give it no scale; it needs 20 training rows and labels that vary"
            )
        return tuned

    def _fit_local(
        self, rows: Encoded, y: Floats, adaptive: bool, seed: int, run: _core.Execution
    ) -> Self:
        """A fitted copy that predicts as the local model, and has the parameters of its trend."""
        self._needs_tuning()  # This checks the parameters.
        given = {"tuning": self._given(rows), "adaptive": adaptive, "seed": seed}
        fit = _engine.fit_local(rows.values, y, given, run)
        model = self._with_options(fit.trend_options(), rows)
        model._fit_, model.alpha_ = fit, float(model.alpha)
        return model

    def _tune(
        self, pilot: Encoded, y: Floats, n_samples: int, count_bound: bool, run: _core.Execution
    ) -> Self:
        learned = _engine.tune_ridge(pilot.values, y, n_samples, self._given(pilot), run)
        return self._with_options(learned, pilot)

    def _fit_tuned(
        self,
        rows: Encoded,
        y: Floats,
        tuned: Self,
        run: _core.Execution,
        noise_scales: Floats | None = None,
    ) -> None:
        self._fit_ = _engine.fit_ridge(rows.values, y, tuned._options(rows), noise_scales, run)
        self.alpha_ = float(tuned.alpha)
        if tuned.kernel == "linear":
            self.coef_, self.intercept_ = coefficients_and_intercept(self._fit_)
        if tuned.tuning is not None and len(wild := self._fit_.wild_labels(y)) > 0:
            warn(
                f"y holds {y[wild[0]]:g} at row {wild[0]} of the {len(y)} that are fitted, over "
                "100 times as far from the median as the usual labels, which can spoil the fit "
                "and widen every interval; correct or remove it, or use StableHuber"
            )

    def _refit(self, rows: Encoded, y: Floats, run: _core.Execution) -> Floats:
        # A trial label may be wild, which is no cause for a warning.
        fit = _engine.fit_ridge(rows.values, y, self._options(rows), None, run)
        return fit.predict(rows.values, run)

    def _predict(self, values: Floats, run: _core.Execution) -> Floats:
        return self._fit_.predict(values, run)


def _transform_in(options: dict[str, Any]) -> str:
    return _engine.target_transform_of(options["target"])
