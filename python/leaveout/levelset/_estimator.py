"""What the estimators over a finite class share."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

from sklearn.utils.validation import check_is_fitted

from leaveout._base import Estimator
from leaveout._core import levelset as native
from leaveout._types import Floats
from leaveout.levelset._hypotheses import listed
from leaveout.levelset._older import with_standard_error
from leaveout.levelset._plot import plot_levels
from leaveout.levelset._version_1 import model_from_version_1

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class FiniteClassEstimator(Estimator):
    hypotheses: Any

    _record_version = 2
    # The parts of a report that do not become attributes.
    _unreported: tuple[str, ...] = ("loss",)

    def __sklearn_clone__(self) -> Self:
        # Cloning the hypotheses too would discard their fits.
        bare = object.__new__(type(self))
        bare.__dict__ = {**vars(self), "hypotheses": None}
        other = super(FiniteClassEstimator, bare).__sklearn_clone__()
        other.hypotheses = self.hypotheses
        return other

    def _given_models(self) -> list[Any]:
        return listed(self.hypotheses)

    @classmethod
    def _from_version_1(cls, attributes: dict[str, Any]) -> dict[str, Any]:
        if "_model_" not in attributes:
            return attributes
        model = model_from_version_1(attributes["_model_"])
        return cls._upgrade_saved(attributes | {"_model_": model}, 1)

    @classmethod
    def _upgrade_saved(cls, attributes: dict[str, Any], version: int) -> dict[str, Any]:
        return with_standard_error(attributes, "_")

    def _keep(self, report: Mapping[str, Any], model: dict[str, Any]) -> None:
        self._model_ = model
        for name, value in report.items():
            if not name.startswith("_") and name not in self._unreported:
                setattr(self, f"{name}_", value)
        if isinstance(self.hypotheses, Mapping):
            self._names_ = list(self.hypotheses)

    def _listed_model(self) -> dict[str, Any]:
        check_is_fitted(self)
        if "sets" not in self._model_:
            raise AttributeError("rules are never listed, so they have no names or weights")
        return self._model_

    @property
    def candidate_names_(self) -> list[Any]:
        """The keys of a dict of hypotheses, or the positions in a list."""
        positions = range(self._listed_model()["n_candidates"])
        return list(getattr(self, "_names_", positions))

    @property
    def level_weights_(self) -> Floats:
        """As in `MLSAResult`, for listed hypotheses."""
        return native.level_weights(self._listed_model())

    @property
    def weights_(self) -> Floats:
        """Each listed hypothesis's weight in the prediction, as in `MLSAResult`."""
        return native.mean_weights(self._listed_model())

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
