"""What the conformal estimators do alike with the model that they wrap."""

import contextlib
from typing import Any, ClassVar

from sklearn.utils import get_tags, metadata_routing

from leaveout._base import Estimator
from leaveout._core import conformal as _engine
from leaveout._options import check_flag
from leaveout._saving import Attributes
from leaveout.conformal._inspection import is_given_fitted, members_of
from leaveout.conformal._parts._order import warn_if_labels_are_ordered, warn_if_ordered
from leaveout.conformal._parts._problem import Problem


class Wrapper(Estimator):
    """`estimator_` is the model of the fitted `_method_`, and is saved only as a part of that."""

    estimator: Any
    preprocessor: Any
    _method_: Any

    def _model(self) -> Any:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        reader = self._model() if self.preprocessor is None else self.preprocessor
        with contextlib.suppress(AttributeError, TypeError):  # A user's object may have no tags.
            tags.input_tags = get_tags(reader).input_tags
        return tags

    def _given_models(self) -> list[Any]:
        return [model for model in members_of(self.estimator) if is_given_fitted(model)]

    def _saved_attributes(self) -> Attributes:
        attributes = super()._saved_attributes()
        if "_method_" in attributes and self.estimator_ is self._method_.fit.learner.estimator:
            del attributes["estimator_"]
        return attributes

    def _restore_saved(self, attributes: Attributes) -> None:
        super()._restore_saved(attributes)
        if "_method_" in attributes and "estimator_" not in attributes:
            self.estimator_: Any = self._method_.fit.learner.estimator


class CoverageWrapper(Wrapper):
    """What the regressor and the classifier share: groups, shift weights and the order check."""

    check_order: bool
    # With routing on, groups that are meant for a splitter alone would otherwise be an error.
    __metadata_request__fit: ClassVar = {"groups": metadata_routing.WARN}
    # The `kind` of the fit's weights. A fit has its own only if it was given any.
    _weighting_ = "none"

    def _record_weights(self, problem: Problem) -> None:
        if problem.weights.kind != "none":
            self._weighting_ = problem.weights.kind
        if (shift := problem.weights.shift) is not None:
            self.effective_size_ = _engine.effective_size(shift[self._method_.fit.partition.scored])

    def _doubt_order(self, problem: Problem, remedies: str) -> None:
        """Rows of one group may lie together, so a fit with groups is not checked."""
        is_wanted = check_flag("check_order", self.check_order)
        if not is_wanted or problem.weights.groups is not None or self._method_.folds_read_the_data:
            return
        method, seed = self._method_, problem.settings.seed
        pools = None if problem.pools is None else problem.pools[method.fit.partition.scored]
        scores = method.scores_in_order(problem.settings.n_jobs)
        has_warned = warn_if_ordered("scores", scores, pools, seed, remedies)
        if method.scores_hide_order and not has_warned:
            warn_if_labels_are_ordered("labels", problem.y, problem.pools, seed, remedies)
