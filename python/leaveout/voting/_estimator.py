"""What ROVERegressor and ROVEClassifier share."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from scipy import sparse
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from leaveout import _core
from leaveout._base import Estimator
from leaveout._data._columns import check_columns, record_columns
from leaveout._data._encoding import Encoder
from leaveout._guarantee import Guarantee
from leaveout._options import check_choice
from leaveout._types import RandomState, Table
from leaveout._user_models import (
    is_prefitted,
    may_offer,
    refit_assumptions,
    refuse_pairwise,
    tags_of,
    warn_if_trained,
)
from leaveout.voting._plots import plot_candidates
from leaveout.voting._settings import CandidateSize, Epsilon, Size, rove_options

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Loss = str | Callable[[Any, Any], Any]


class VotingEstimator(Estimator):
    estimator: Any
    loss: Loss
    split: bool
    epsilon: Epsilon
    n_candidates: int
    candidate_size: CandidateSize
    n_votes: int
    vote_size: Size
    random_state: RandomState
    n_jobs: int | None
    verbose: bool | int

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the candidates' vote shares on `ax`, or a new figure; return the axes."""
        check_is_fitted(self)
        return plot_candidates(
            self.vote_shares_, self.winner_index_, self.candidate_sizes_, self.epsilon_, ax
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        if (inner := tags_of(self.estimator)) is not None:
            tags.input_tags = inner.input_tags
            tags.target_tags.positive_only = inner.target_tags.positive_only
        return tags

    def _begin(self, X: Table, losses: Collection[str]) -> tuple[Table, int]:
        """Check the settings and record the columns. Return the learner's X and its rows."""
        if not callable(self.loss):
            check_choice("loss", self.loss, losses)
        if self.estimator is not None:
            _require_fittable(self.estimator)
        n_rows = record_columns(self, X, any_shape=self.estimator is not None)
        self._encoder_ = Encoder(X) if self.estimator is None and not sparse.issparse(X) else None
        return X if self._encoder_ is None else self._encoder_.transform(X), n_rows

    def _options(self, X: Table, n_rows: int) -> dict[str, Any]:
        options = rove_options(
            n_rows,
            split=self.split,
            epsilon=self.epsilon,
            n_candidates=self.n_candidates,
            candidate_size=self.candidate_size,
            n_votes=self.n_votes,
            vote_size=self.vote_size,
            random_state=self.random_state,
        )
        n_features = X.shape[1] if self._encoder_ else getattr(self, "n_features_in_", None)
        return options | {"n_features": n_features}

    def _record(self, vote: Mapping[str, Any]) -> None:
        self.winner_index_ = vote["winner_index"]
        self.vote_shares_ = vote["vote_shares"]
        self.median_gaps_ = vote["median_gaps"]
        self.candidate_sizes_ = vote["candidate_sizes"]
        self.epsilon_ = vote["epsilon"]
        self.n_abstentions_ = vote["n_abstentions"]
        self.decisive_ = vote["decisive"]
        self._record_guarantee(vote["guarantee"])

    def _record_guarantee(self, guarantee: Guarantee) -> None:
        of_model = refit_assumptions("model", self.estimator)
        self.guarantee_ = replace(guarantee, assumptions=(*guarantee.assumptions, *of_model))

    def _prepare(self, X: Table, *, check_values: bool = True) -> Table:
        """X as the winner reads it."""
        check_is_fitted(self)
        if self.estimator is None or hasattr(X, "shape"):
            check_columns(self, X)
        if self._encoder_ is None:
            return X
        encoded = self._encoder_.transform(X)
        if check_values:
            _core.require_finite("X", encoded)
        return encoded


def _require_fittable(estimator: Any) -> None:
    name = type(estimator).__name__
    if isinstance(estimator, type):
        raise TypeError(f"estimator is a class; pass an instance, {estimator.__name__}()")
    if is_prefitted(estimator):
        raise TypeError(
            f"estimator is a {name} that cannot be refitted, so there is nothing to vote on; pass "
            "an unfitted estimator"
        )
    if not (hasattr(estimator, "fit") and may_offer(estimator, "predict")):
        raise TypeError(f"estimator is a {name} without fit and predict; for a function, use rove")
    refuse_pairwise("estimator", estimator)
    warn_if_trained("estimator", estimator, can_freeze=False)
