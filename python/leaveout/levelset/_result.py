"""What `mlsa` and `mlsa_density` return."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from leaveout._base import Result
from leaveout._core import levelset as native
from leaveout._data._columns import column_names
from leaveout._guarantee import Guarantee
from leaveout._running import engine
from leaveout._types import Floats, Integers, Table
from leaveout.levelset._inputs import as_candidates, as_real_candidates
from leaveout.levelset._labels import Votes
from leaveout.levelset._plot import plot_levels
from leaveout.levelset._version_1 import model_from_version_1

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def predict_listed(
    model: dict[str, Any], loss: str, predictions: Table, n_jobs: int | None, verbose: bool
) -> NDArray[Any]:
    with engine(n_jobs, verbose) as execution:
        if loss == "zero_one":
            votes = Votes(as_candidates("predictions", predictions))
            return votes.decode(native.predict_votes(model, votes.codes, execution))
        values = as_real_candidates("predictions", predictions)
        return native.predict_means(model, values, execution)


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
    best_error : float
        The error of the best candidate in hindsight, which flatters it.
    oracle_bound : float
        A number that `loo_error` cannot exceed, worked out from the candidates' losses. It does
        not bound the error on new rows.
    candidate_errors : ndarray of shape (n_candidates,)
        Each candidate's error on these rows.
    n_candidates : int
    tolerances : ndarray of shape (n_tolerances,)
        The ascending grid that new rows use, in units of total loss.
    level_sizes : ndarray of shape (n_tolerances,)
        The number of candidates within each tolerance of the best.
    growth : ndarray of shape (n_tolerances,)
        The size of the level set at t + Δ over that at t − Δ, where Δ is the widest spread of the
        losses on a row. The oracle bound is tight when most of these are near 1.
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
    _model: dict[str, Any]
    _names: list[Any] | None

    def predict(
        self, predictions: Table, *, n_jobs: int | None = None, verbose: bool = False
    ) -> NDArray[Any]:
        """Combine the same candidates on new rows.

        Parameters
        ----------
        predictions : array-like or frame of shape (n_new_rows, n_candidates)
            The candidates' predictions, or their log densities, in the order of the fit.
        n_jobs : int, optional
            The number of threads. By default, all usable cores.
        verbose : bool, default=False
            Whether to show a progress bar.

        Returns
        -------
        ndarray of shape (n_new_rows,)
            Of the same kind as `loo_predictions`.
        """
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
        return attributes | {"_model": model_from_version_1(attributes["_model"])}

    def _summary(self) -> dict[str, object]:
        best = int(np.argmin(self.candidate_errors))
        name = best if self._names is None else f"'{self._names[best]}'"
        return {
            "loss": self.loss,
            "rows": len(self.loo_predictions),
            "candidates": self.n_candidates,
            "level-set sizes": f"{self.level_sizes[0]} to {self.level_sizes[-1]}",
            "leave-one-out error": self.loo_error,
            "best in hindsight": f"{self.best_error:.4g} (candidate {name})",
            "oracle bound": self.oracle_bound,
        }
