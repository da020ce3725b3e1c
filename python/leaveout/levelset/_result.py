"""What `mlsa` and `mlsa_density` return."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from leaveout._base import Result
from leaveout._core import levelset as native
from leaveout._data._columns import column_names
from leaveout._guarantee import Guarantee
from leaveout._running import engine
from leaveout._types import Floats, Integers
from leaveout.levelset._inputs import Candidates, as_candidates, as_real_candidates
from leaveout.levelset._labels import Votes
from leaveout.levelset._older import with_no_mixtures, with_standard_error
from leaveout.levelset._plot import plot_levels
from leaveout.levelset._version_1 import model_from_version_1

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def predict_listed(
    model: dict[str, Any], loss: str, predictions: Candidates, n_jobs: int | None, verbose: bool
) -> NDArray[Any]:
    with engine(n_jobs, verbose) as execution:
        if loss == "zero_one":
            votes = Votes(as_candidates("predictions", predictions))
            return votes.decode(native.predict_votes(model, votes.codes, execution))
        values = as_real_candidates("predictions", predictions)
        return native.predict_means(model, values, execution)


def _in_fitted_order(columns: Mapping[Any, Any], names: list[Any]) -> dict[Any, Any]:
    # A frame may repeat a name, and a dict could not say which column it means.
    if len(columns) != len(names) or set(columns) != set(names):
        odd = sorted(set(columns) ^ set(names), key=str)[:10] or "repeated names"
        raise ValueError(
            f"predictions and the fit differ in the candidates {odd}; pass the same candidates"
        )
    return {name: columns[name] for name in names}


@dataclass(frozen=True, repr=False, eq=False)
class MLSAResult(Result):
    """The combination of listed candidates, and its honest error. Errors are mean losses per row.

    Attributes
    ----------
    loo_predictions : ndarray of shape (n_rows,)
        For each row, a prediction made without its label: a label, a number, the probability of
        the greater label, or a log density.
    loo_error : float
        Their error. This is the figure to report.
    loo_standard_error : float
        The standard deviation of the rows' losses over √n_rows. It treats them as independent,
        which they are not, so it is a rough guide and no part of the guarantee. Infinite for one
        row, and NaN in a result saved by a release that lacked it.
    best_error : float
        The error of the best candidate in hindsight, which flatters it.
    oracle_bound : float
        A number that `loo_error` cannot exceed, worked out from the losses of the candidates and
        mixtures. It does not bound the error on new rows.
    candidate_errors : ndarray of shape (n_candidates,)
        Each candidate's error on these rows.
    n_candidates : int
    n_mixtures : int
        The number of mixtures of two candidates that competed beside them, or 0.
    tolerances : ndarray of shape (n_tolerances,)
        The ascending grid that new rows use, in units of total loss.
    level_sizes : ndarray of shape (n_tolerances,)
        The number of candidates within each tolerance of the best candidate.
    mixed_level_sizes : ndarray of shape (n_tolerances,)
        The same for candidates and mixtures together: the sizes of the sets that are averaged.
    growth : ndarray of shape (n_tolerances,)
        The size of the level set, mixtures included, at t + Δ over that at t − Δ, where Δ is the
        widest spread of the losses on a row. The oracle bound is tight when most are near 1.
    tolerance_errors : ndarray of shape (n_tolerances,)
        The leave-one-out error of each tolerance alone. Their minimum is not honest.
    loss : str
        The name of the loss, "custom" for the user's own, or "density".
    guarantee : Guarantee
    """

    loo_predictions: NDArray[Any]
    loo_error: float
    best_error: float
    oracle_bound: float
    candidate_errors: Floats
    n_candidates: int
    tolerances: Floats
    level_sizes: Integers
    growth: Floats
    tolerance_errors: Floats
    loss: str
    guarantee: Guarantee
    loo_standard_error: float
    n_mixtures: int
    mixed_level_sizes: Integers
    _model: dict[str, Any]
    _names: list[Any] | None

    _record_version = 2

    @property
    def candidate_names(self) -> list[Any]:
        """The keys of a dict or the columns of a frame, and otherwise the positions."""
        return list(self._names or range(self.n_candidates))

    @property
    def level_weights(self) -> Floats:
        """Each candidate's weight in each level set's mean or vote, as tolerances by candidates.

        Each row sums to 1. A new row's prediction is the median of what these weights give.
        """
        return native.level_weights(self._model)

    @property
    def weights(self) -> Floats:
        """Each candidate's weight in the prediction: the mean of `level_weights` over tolerances.

        They sum to 1, and a candidate of weight 0 plays no part. The median may fall on another
        tolerance for each row, so their weighted mean is only close to `predict`.
        """
        return native.mean_weights(self._model)

    def predict(
        self, predictions: Candidates, *, n_jobs: int | None = None, verbose: bool = False
    ) -> NDArray[Any]:
        """Combine the same candidates on new rows.

        Parameters
        ----------
        predictions : array-like or frame of shape (n_new_rows, n_candidates), or dict
            The candidates' predictions, or their log densities, in the order of the fit. A dict is
            matched by name if the fit had names.
        n_jobs : int, optional
            The number of threads. By default, all usable cores.
        verbose : bool, default=False
            Whether to show a progress bar.

        Returns
        -------
        ndarray of shape (n_new_rows,)
            Of the same kind as `loo_predictions`.
        """
        if isinstance(predictions, Mapping) and self._names is not None:
            predictions = _in_fitted_order(predictions, self._names)
        pairs = zip(column_names(predictions) or [], self._names or [], strict=False)
        for position, (given, fitted) in enumerate(pairs):
            if given != fitted:
                raise ValueError(
                    f"candidate {position} is '{given}' but was '{fitted}' at the fit; pass the "
                    "same columns in the same order"
                )
        return predict_listed(self._model, self.loss, predictions, n_jobs, verbose)

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Plot the size of the level set and its leave-one-out error against the tolerance.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            By default, those of a new figure.

        Returns
        -------
        matplotlib Axes
            Those of the errors. The sizes are on twin axes.
        """
        return plot_levels(vars(self), ax)

    @classmethod
    def _from_version_1(cls, attributes: dict[str, Any]) -> dict[str, Any]:
        model = model_from_version_1(attributes["_model"])
        return cls._upgrade_saved(attributes | {"_model": model}, 1)

    @classmethod
    def _upgrade_saved(cls, attributes: dict[str, Any], version: int) -> dict[str, Any]:
        return with_no_mixtures(with_standard_error(attributes, ""), "")

    def _name(self, position: int) -> str:
        return str(position) if self._names is None else f"'{self._names[position]}'"

    def _summary(self) -> dict[str, object]:
        best = int(np.argmin(self.candidate_errors))
        weights = self.weights
        heaviest = [h for h in np.argsort(-weights, kind="stable")[:3].tolist() if weights[h] > 0]
        mixtures = f", and {self.n_mixtures:,} mixtures of two" if self.n_mixtures else ""
        spread = f"{self.loo_standard_error:.2g} (rough: takes the rows' losses as independent)"
        return {
            "loss": self.loss,
            "rows": len(self.loo_predictions),
            "candidates": f"{self.n_candidates}{mixtures}",
            "level-set sizes": f"{self.mixed_level_sizes[0]} to {self.mixed_level_sizes[-1]}",
            "largest weights": ", ".join(f"{weights[h]:.2g} on {self._name(h)}" for h in heaviest),
            "leave-one-out error": self.loo_error,
            "its standard error": spread if math.isfinite(self.loo_standard_error) else "unknown",
            "best in hindsight": f"{self.best_error:.4g} (candidate {self._name(best)})",
            "oracle bound": self.oracle_bound,
        }
