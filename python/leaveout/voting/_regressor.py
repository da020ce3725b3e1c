"""ROVE around a regressor, or native least squares."""

from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.linear_model import LinearRegression
from sklearn.utils.validation import check_is_fitted

from leaveout._base import all_or_nothing
from leaveout._core import voting as core
from leaveout._data._arrays import as_vector, predict_vector
from leaveout._data._rows import count_rows, require_same_rows
from leaveout._guarantee import warn
from leaveout._running import engine
from leaveout._types import Floats, RandomState, Table
from leaveout._user_models import (
    is_classifier,
    require_predict,
    seeded_clone,
    warn_if_a_part_memorised,
)
from leaveout.voting._data import Data
from leaveout.voting._estimator import Loss, VotingEstimator
from leaveout.voting._job import Job
from leaveout.voting._run import announce, run_rove
from leaveout.voting._settings import CandidateSize, Epsilon, Size


class ROVERegressor(RegressorMixin, VotingEstimator):
    """A regressor that heavy tails seldom ruin: the winner of a vote among fits on subsamples.

    It finds the fit that is typically best on a few rows. Under skewed noise that is not the
    conditional mean, and its predictions fall short of the true total.

    Parameters
    ----------
    estimator : regressor or Pipeline, optional
        It gets subsamples of X in X's own type. The default is least squares with an intercept,
        with all candidates fitted in one pass and text columns one-hot encoded, for up to 2,000
        columns; for sparse X it is `LinearRegression`.
    loss : {"squared_error", "absolute_error"} or callable, default="squared_error"
        What the votes compare. ``loss(y_true, y_pred)`` returns one value for each row.
    split : bool, default=False
        Fit on one random half of the rows and vote on the other.
    epsilon : float or "auto", default="auto"
        How far above the best mean loss a candidate still gets a subsample's vote.
    n_candidates : int, default=50
    candidate_size : int, float, sequence, "halves" or "ladder", optional
        As in `rove`. The default is "ladder" for least squares and "halves" for an estimator.
    n_votes : int, default=200
    vote_size : int or float, optional
        The default is n/200 rows, but at least 30 and at most n/5.
    random_state : int, RandomState, Generator or None, default=0
        Seeds the subsamples, and every `random_state` of the estimator that is None.
    n_jobs : int, optional
        Threads for least squares, by default all cores. Otherwise joblib workers, by default one.
    verbose : bool, default=False
        Show progress bars.

    Attributes
    ----------
    estimator_ : regressor
        The winner. For least squares, a `LinearRegression` on the encoded columns.
    coef_, intercept_ : ndarray, float
        The winner's, if it has them.
    winner_index_, vote_shares_, median_gaps_, candidate_sizes_, epsilon_, n_abstentions_, decisive_
        The vote, as in `ROVEResult`. The losing fits are not kept.
    guarantee_ : Guarantee
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        loss: Loss = "squared_error",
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
        """Fit the candidates and hold the vote. `y` has one number for each row."""
        X, n_rows = self._begin(X, ["squared_error", "absolute_error"])
        y = as_vector("y", y, warn=True)
        require_same_rows("X", n_rows, "y", len(y))
        options = self._options(X, n_rows)
        if self._encoder_ is not None:
            self._winner_ = self._vote_least_squares(X, y, options)
            return self
        estimator = LinearRegression() if self.estimator is None else self.estimator
        if is_classifier(estimator):
            warn(
                f"estimator is a classifier, {type(estimator).__name__}, so its labels are taken "
                "for numbers; pass a regressor, or use ROVEClassifier"
            )
        warn_if_a_part_memorised("estimator", estimator, X, y)
        plan = core.RovePlan(n_rows, options)
        learn, loss = partial(_learn, estimator, options["seed"]), partial(_losses, self.loss)
        job = Job(Data((X, y)), plan.candidates, learn, loss)
        result = run_rove(job, plan, self.n_jobs, self.verbose)
        self._record(vars(result))
        self._winner_ = result.winner
        return self

    def _vote_least_squares(self, X: Floats, y: Floats, options: dict[str, Any]) -> Any:
        if self.candidate_size is None:
            options["size_rule"] = "ladder"
        with engine(self.n_jobs, self.verbose) as execution:
            if not callable(self.loss):
                winner, vote = core.rove_least_squares(X, y, self.loss, options, execution)
                self._record(announce(vote))
                return winner
            plan = core.RovePlan(len(y), options)
            fits = core.fit_least_squares(X, y, plan.candidates, execution)
        job = Job(Data((X, y)), plan.candidates, None, partial(_losses, self.loss))
        result = run_rove(job, plan, 1, self.verbose, fits)
        self._record(vars(result))
        return result.winner

    def predict(self, X: Table) -> Floats:
        """The winner's prediction for each row."""
        X = self._prepare(X, check_values=False)
        return _predict(self._winner_, X, self.n_jobs)

    @property
    def estimator_(self) -> Any:
        check_is_fitted(self)
        if self._encoder_ is None:
            return self._winner_
        model = LinearRegression()
        model.coef_, model.intercept_ = self._winner_["coefficients"], self._winner_["intercept"]
        model.n_features_in_ = len(model.coef_)
        if hasattr(self, "feature_names_in_"):
            model.feature_names_in_ = np.array(self._encoder_.output_names, dtype=object)
        return model

    @property
    def coef_(self) -> Floats:
        return self.estimator_.coef_

    @property
    def intercept_(self) -> float:
        return self.estimator_.intercept_

    @classmethod
    def _from_version_1(cls, attributes: dict[str, Any]) -> dict[str, Any]:
        # Only a least-squares winner was saved as a tuple.
        if type(attributes.get("_winner_")) is not tuple:
            return attributes
        coefficients, intercept = attributes["_winner_"]
        return attributes | {"_winner_": {"coefficients": coefficients, "intercept": intercept}}


def _learn(estimator: Any, seed: int, subsample: tuple[Table, Floats], number: int) -> Any:
    model = seeded_clone(estimator, seed + number)
    model.fit(*subsample)
    require_predict(model)
    return model


def _predict(model: Any, X: Table, n_jobs: int | None) -> Floats:
    """`model` is an estimator, or the engine's record of a least-squares fit."""
    if type(model) is not dict:
        return predict_vector(model, X)
    with engine(n_jobs) as execution:
        return core.predict(model, X, execution)


def _losses(loss: Loss, model: Any, rows: tuple[Table, Floats]) -> Any:
    X, y = rows
    if type(model) is dict:
        predicted = _predict(model, X, 1)
    else:
        # A candidate that predicts infinity loses the vote; it does not stop it.
        name = f"the prediction of {type(model).__name__}"
        predicted = as_vector(name, model.predict(X), finite=False)
        require_same_rows(name, len(predicted), "X", count_rows("X", X))
    if callable(loss):
        return loss(y, predicted)
    with np.errstate(over="ignore"):
        return np.square(y - predicted) if loss == "squared_error" else np.abs(y - predicted)
