"""ROVE around a classifier."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets

from leaveout import _core
from leaveout._base import all_or_nothing
from leaveout._core import voting as core
from leaveout._data._arrays import as_matrix
from leaveout._data._labels import encode_labels
from leaveout._data._numpy import as_column
from leaveout._data._rows import count_rows, require_same_rows, writable_copy
from leaveout._guarantee import warn
from leaveout._types import Floats, Integers, RandomState, Table
from leaveout._user_models import is_regressor, may_offer, require_predict, seeded_clone, tags_of
from leaveout.voting._data import Data
from leaveout.voting._estimator import Loss, VotingEstimator
from leaveout.voting._job import Job
from leaveout.voting._run import run_rove
from leaveout.voting._settings import CandidateSize, Epsilon, Size

_LEAST_PROBABILITY = 1e-15


def _winner_has(method: str) -> Callable[[Any], bool]:
    def check(self: Any) -> bool:
        model = getattr(self, "estimator_", self.estimator)
        return model is None or hasattr(model, method)

    return check


class ROVEClassifier(ClassifierMixin, VotingEstimator):
    """The winner of a vote among a classifier's fits on subsamples.

    A subsample that lacks a class abstains, so the winner knows every class. Most votes see no row
    of a rare class, though, and favour fits that neglect it: raise `vote_size` if it matters.

    Parameters
    ----------
    estimator : classifier or Pipeline, optional
        It gets subsamples of X in X's own type. The default is logistic regression on standardised
        columns, with text columns one-hot encoded.
    loss : {"log_loss", "zero_one"} or callable, default="log_loss"
        What the votes compare. Log loss needs `predict_proba`, and clips probabilities at 1e-15.
        ``loss(y_true, y_pred)`` takes labels and returns one value for each row.
    split : bool, default=False
        Fit on one random half of the rows and vote on the other.
    epsilon : float or "auto", default="auto"
        How far above the best mean loss a candidate still gets a subsample's vote.
    n_candidates : int, default=50
    candidate_size : int, float, sequence, "halves" or "ladder", optional
        As in `rove`. The default is "halves".
    n_votes : int, default=200
    vote_size : int or float, optional
        The default is n/200 rows, but at least 30 and at most n/5.
    random_state : int, RandomState, Generator or None, default=0
        Seeds the subsamples, and every `random_state` of the estimator that is None.
    n_jobs : int, optional
        joblib workers. The default is one, or what `joblib.parallel_config` sets.
    verbose : bool, default=False
        Show progress bars.

    Attributes
    ----------
    estimator_ : classifier
        The winner. The default one reads the encoded columns.
    classes_ : ndarray
    winner_index_, vote_shares_, median_gaps_, candidate_sizes_, epsilon_, n_abstentions_, decisive_
        The vote, as in `ROVEResult`. The losing fits are not kept.
    guarantee_ : Guarantee

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from leaveout import ROVEClassifier
    >>> X = np.random.default_rng(0).normal(size=(200, 2))
    >>> y = X @ [3, -2] + np.random.default_rng(1).normal(size=200)
    >>> model = ROVEClassifier(GaussianNB(), n_candidates=10).fit(X, y > 0)
    >>> model.predict([[1, -1], [-1, 1]]).tolist()
    [True, False]
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        loss: Loss = "log_loss",
        split: bool = False,
        epsilon: Epsilon = "auto",
        n_candidates: int = 50,
        candidate_size: CandidateSize = None,
        n_votes: int = 200,
        vote_size: Size = None,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        verbose: bool | int = False,
    ) -> None:
        self.estimator = estimator
        self.loss = loss
        self.split = split
        self.epsilon = epsilon
        self.n_candidates = n_candidates
        self.candidate_size = candidate_size
        self.n_votes = n_votes
        self.vote_size = vote_size
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @all_or_nothing
    def fit(self, X: Table, y: Any) -> Self:
        """Fit the candidates and hold the vote. `y` has one label for each row."""
        X, n_rows = self._begin(X, ["log_loss", "zero_one"])
        self.classes_, codes = encode_labels("y", y, warn=True)
        if self.classes_.dtype.kind == "f":
            _core.require_finite("y", self.classes_[codes])
        check_classification_targets(self.classes_[codes])
        require_same_rows("X", n_rows, "y", len(codes))
        estimator = self.estimator
        if estimator is None:
            dense = self._encoder_ is not None
            if dense:
                _core.require_finite("X", X)
            estimator = make_pipeline(StandardScaler(with_mean=dense), LogisticRegression())
        if self.loss == "log_loss" and not may_offer(estimator, "predict_proba"):
            raise _no_probabilities(estimator)
        if is_regressor(estimator):
            warn(
                f"estimator is a regressor, {type(estimator).__name__}, whose predictions are "
                "seldom labels; pass a classifier, or use ROVERegressor"
            )
        options = self._options(X, n_rows)
        plan = core.RovePlan(n_rows, options)
        _require_a_complete_subsample(plan.candidates, codes, self.classes_)
        learn = partial(_learn, estimator, options["seed"], self.classes_)
        loss = partial(_losses, self.loss, self.classes_)
        job = Job(Data((X, codes)), plan.candidates, learn, loss)
        result = run_rove(job, plan, self.n_jobs, self.verbose)
        self._record(vars(result))
        self.estimator_ = result.winner
        return self

    def predict(self, X: Table) -> NDArray[Any]:
        """The winner's label for each row."""
        X = self._prepare(X)
        if count_rows("X", X) == 0:
            return self.classes_[:0]
        return _labels(self.estimator_, writable_copy(X))

    @available_if(_winner_has("predict_proba"))
    def predict_proba(self, X: Table) -> Floats:
        """The winner's probabilities, with a column for each of `classes_`."""
        X = self._prepare(X)
        return _probabilities(self.estimator_, writable_copy(X), self.classes_)

    @available_if(_winner_has("decision_function"))
    def decision_function(self, X: Table) -> Floats:
        """The winner's scores."""
        X = self._prepare(X)
        if count_rows("X", X) == 0:
            return np.empty((0, len(self.classes_)) if len(self.classes_) > 2 else 0)
        return self.estimator_.decision_function(writable_copy(X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if (own := tags_of(self.estimator)) is not None:
            inner = own.classifier_tags
            tags.classifier_tags.multi_class = inner is None or inner.multi_class
        return tags


def _no_probabilities(model: Any) -> ValueError:
    return ValueError(
        f"loss='log_loss' needs predict_proba, which {type(model).__name__} lacks; pass "
        "loss='zero_one'"
    )


def _has_every_class(codes: Integers, classes: NDArray[Any]) -> bool:
    return bool(np.bincount(codes, minlength=len(classes)).all())


def _require_a_complete_subsample(
    subsamples: core.Subsamples, codes: Integers, classes: NDArray[Any]
) -> None:
    if any(_has_every_class(codes[subsamples.rows(b)], classes) for b in range(len(subsamples))):
        return
    counts = np.bincount(codes)
    raise ValueError(
        f"all {len(subsamples)} subsamples lack a class, and abstained; the rarest, "
        f"'{classes[counts.argmin()]}', has {counts.min()} of {len(codes)} rows. Raise "
        "candidate_size, leave split off, or merge rare classes"
    )


def _learn(
    estimator: Any, seed: int, classes: NDArray[Any], subsample: tuple[Table, Integers], number: int
) -> Any:
    X, codes = subsample
    if not _has_every_class(codes, classes):
        return None
    model = seeded_clone(estimator, seed + number)
    model.fit(X, classes[codes])
    require_predict(model)
    return model


def _labels(model: Any, X: Table) -> NDArray[Any]:
    name = f"the prediction of {type(model).__name__}"
    labels = as_column(name, model.predict(X))
    require_same_rows(name, len(labels), "X", count_rows("X", X))
    return labels


def _probabilities(model: Any, X: Table, classes: NDArray[Any]) -> Floats:
    shape = (count_rows("X", X), len(classes))
    if shape[0] == 0:
        return np.empty(shape)
    name = f"predict_proba of {type(model).__name__}"
    probabilities = as_matrix(name, model.predict_proba(X))
    if probabilities.shape != shape:
        raise ValueError(f"{name} has shape {probabilities.shape}; it must be {shape}")
    # A model of the user's own may keep its classes in another order.
    order = np.argsort(getattr(model, "classes_", classes))
    return probabilities[:, order]


def _losses(loss: Loss, classes: NDArray[Any], model: Any, rows: tuple[Table, Integers]) -> Any:
    X, codes = rows
    if callable(loss):
        return loss(classes[codes], _labels(model, X))
    if loss == "zero_one":
        return _labels(model, X) != classes[codes]
    # Some models show only after their fit whether they have it.
    if not hasattr(model, "predict_proba"):
        raise _no_probabilities(model)
    of_truth = _probabilities(model, X, classes)[np.arange(len(codes)), codes]
    return -np.log(np.maximum(of_truth, _LEAST_PROBABILITY))
