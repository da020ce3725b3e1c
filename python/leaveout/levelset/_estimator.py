"""What the estimators over a finite class share."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

from sklearn.utils.validation import check_is_fitted

from leaveout._base import Estimator
from leaveout.levelset._plot import plot_levels
from leaveout.levelset._version_1 import model_from_version_1

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class FiniteClassEstimator(Estimator):
    hypotheses: Any

    def __sklearn_clone__(self) -> Self:
        # Cloning the hypotheses too would discard their fits.
        bare = object.__new__(type(self))
        bare.__dict__ = {**vars(self), "hypotheses": None}
        other = super(FiniteClassEstimator, bare).__sklearn_clone__()
        other.hypotheses = self.hypotheses
        return other

    def _given_models(self) -> list[Any]:
        return list(self.hypotheses) if isinstance(self.hypotheses, list | tuple) else []

    @classmethod
    def _from_version_1(cls, attributes: dict[str, Any]) -> dict[str, Any]:
        if "_model_" not in attributes:
            return attributes
        return attributes | {"_model_": model_from_version_1(attributes["_model_"])}

    def _keep(self, report: Mapping[str, Any], model: dict[str, Any]) -> None:
        self._model_ = model
        for name, value in report.items():
            if not name.startswith("_") and name != "loss":
                setattr(self, f"{name}_", value)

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
        check_is_fitted(self)
        fitted = {name[:-1]: value for name, value in vars(self).items() if name.endswith("_")}
        return plot_levels(fitted, ax)
