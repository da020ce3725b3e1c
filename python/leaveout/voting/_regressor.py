"""ROVE around a regressor, or native least squares."""

from functools import partial
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.linear_model import LinearRegression
from sklearn.utils.validation import check_is_fitted

from leaveout._base import all_or_nothing
from leaveout._core import voting as core
from leaveout._data._arrays import as_vector, predict_vector
from leaveout._data._rows import count_rows, require_same_rows
from leaveout._guarantee import guarantee_from, warn
from leaveout._options import check_real, is_auto
from leaveout._running import engine
from leaveout._saving import Attributes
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
from leaveout.voting._refit import names_for_warnings, refit_model
from leaveout.voting._run import announce, run_rove
from leaveout.voting._settings import CandidateSize, Epsilon, Size


class ROVERegressor(RegressorMixin, VotingEstimator):
    """A regressor that heavy tails seldom ruin.

    Fits on subsamples are put to a vote. With `refit`, the winner then shows which rows are wild,
    and the model is fitted on all the others. Either way it follows the typical rows. Under skewed
    noise that is not the conditional mean, and its predictions fall short of the true total.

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
        Before a refit, the default ladder falls to 3(d + 1) rows for d columns, however many rows
        there are.
    n_votes : int, default=200
    vote_size : int or float, optional
        The default is n/200 rows, but at least 30 and at most n/5. Before a refit of the default
        least squares it is 4 rows.
    refit : bool or "auto", default="auto"
        Drop the rows far from the winner and fit the rest, until they stay the same, at most 10
        times. "auto" does so for the default least squares on dense X, which also gives less
        weight to rows of high leverage. False returns the winner, as the published method does.
    cut : float, default=20
        The refit drops rows whose residual is above this many spreads, a spread being 1.4826 times
        the median absolute residual. At least 1. Lower values add bias under skewed noise.
    random_state : int, RandomState, Generator or None, default=0
        Seeds the subsamples, and every `random_state` of the estimator that is None.
    n_jobs : int, optional
        Threads for least squares, by default all cores. Otherwise joblib workers, by default one.
    verbose : bool, default=False
        Show progress bars.

    Attributes
    ----------
    estimator_ : regressor
        The last refit, or else the winner. For least squares, a `LinearRegression` on the encoded
        columns.
    coef_, intercept_ : ndarray, float
        Those of `estimator_`, if it has them.
    dropped_rows_ : ndarray of int
        The positions of the rows that the refit left out, in order. Empty without a refit.
    winner_index_, vote_shares_, median_gaps_, candidate_sizes_, epsilon_, n_abstentions_, decisive_
        The vote, as in `ROVEResult`. The losing fits are not kept.
    guarantee_ : Guarantee
        Always heuristic.

    Warns
    -----
    LeaveoutWarning
        If the vote was not decisive, or the dropped rows may be real: y has at most 10 values or
        only one is left, a category lost most of its rows, or over a tenth of all rows went.

    Examples
    --------
    >>> import numpy as np
    >>> from leaveout import ROVERegressor
    >>> random = np.random.default_rng(0)
    >>> X = random.normal(size=(500, 2))
    >>> y = X @ [1, 2] + 0.1 * random.normal(size=500)
    >>> y[[7, 300]] = 9999
    >>> model = ROVERegressor().fit(X, y)
    >>> model.coef_.round(1).tolist(), model.dropped_rows_.tolist()
    ([1.0, 2.0], [7, 300])
    """

    _record_version = 2
    # For users' subclasses that were written without these parameters.
    refit: bool | Literal["auto"] = "auto"
    cut: float = 20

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
        refit: bool | Literal["auto"] = "auto",
        cut: float = 20,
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
        self.refit = refit
        self.cut = cut
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @all_or_nothing
    def fit(self, X: Table, y: Any) -> Self:
        """Fit the candidates, hold the vote and refit. `y` has one number for each row."""
        X, n_rows = self._begin(X, ["squared_error", "absolute_error"])
        y = as_vector("y", y, warn=True)
        require_same_rows("X", n_rows, "y", len(y))
        options = self._options(X, n_rows)
        refits, cut = self._refits(), check_real("cut", self.cut, 1)
        self.dropped_rows_ = np.empty(0, np.int64)
        if self._encoder_ is None:
            self._fit_estimator(X, y, options, cut if refits else None)
            return self
        if refits:
            options = core.options_before_refit(n_rows, X.shape[1], options)
        self._winner_ = self._vote_least_squares(X, y, options)
        if refits:
            refit_options = {"cut": cut, "column_names": names_for_warnings(self._encoder_)}
            with engine(self.n_jobs, self.verbose) as execution:
                self._winner_, report = core.refit_least_squares(
                    X, y, self._winner_, self._winner_size(), refit_options, execution
                )
            self._record_refit(report)
        return self

    def _refits(self) -> bool:
        if is_auto(self.refit):
            return self._encoder_ is not None
        if not isinstance(self.refit, bool | np.bool_):
            raise ValueError(f"refit={self.refit!r} must be True, False or 'auto'")
        return bool(self.refit)

    def _winner_size(self) -> int:
        return int(self.candidate_sizes_[self.winner_index_])

    def _record_refit(self, report: dict[str, Any]) -> None:
        self.dropped_rows_ = report["dropped_rows"]
        self._record_guarantee(guarantee_from(report["guarantee"]))
        for warning in report["warnings"]:
            warn(warning)

    def _fit_estimator(
        self, X: Table, y: Floats, options: dict[str, Any], cut: float | None
    ) -> None:
        """Without a `cut` there is no refit."""
        estimator = LinearRegression() if self.estimator is None else self.estimator
        if is_classifier(estimator):
            warn(
                f"estimator is a classifier, {type(estimator).__name__}, so its labels are taken "
                "for numbers; pass a regressor, or use ROVEClassifier"
            )
        warn_if_a_part_memorised("estimator", estimator, X, y)
        plan = core.RovePlan(len(y), options)
        learn, loss = partial(_learn, estimator, options["seed"]), partial(_losses, self.loss)
        job = Job(Data((X, y)), plan.candidates, learn, loss)
        result = run_rove(job, plan, self.n_jobs, self.verbose)
        self._record(vars(result))
        self._winner_ = result.winner
        if cut is None:
            return
        # One seed for every round, so that the same rows give the same fit.
        relearn = partial(learn, number=len(plan.candidates))
        self._winner_, report = refit_model(
            result.winner, self._winner_size(), relearn, _residuals, X, y, cut, self.verbose
        )
        self._record_refit(report)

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
        """The prediction of `estimator_` for each row."""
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
    def _upgrade_saved(cls, attributes: Attributes, version: int) -> Attributes:
        return _from_before_refits(attributes)

    @classmethod
    def _from_version_1(cls, attributes: Attributes) -> Attributes:
        # A subclass that pickles in its own way never reaches `_upgrade_saved`.
        attributes = _from_before_refits(attributes)
        # Only a least-squares winner was saved as a tuple.
        if type(attributes.get("_winner_")) is not tuple:
            return attributes
        coefficients, intercept = attributes["_winner_"]
        return attributes | {"_winner_": {"coefficients": coefficients, "intercept": intercept}}


def _from_before_refits(attributes: Attributes) -> Attributes:
    """An older model keeps the method that it was saved with, also when it is fitted again."""
    fitted = {"dropped_rows_": np.empty(0, np.int64)} if "_winner_" in attributes else {}
    return {"refit": False} | fitted | attributes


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


def _predict_candidate(model: Any, X: Table) -> Floats:
    if type(model) is dict:
        return _predict(model, X, 1)
    # A candidate that predicts infinity loses the vote; it does not stop it.
    name = f"the prediction of {type(model).__name__}"
    predicted = as_vector(name, model.predict(X), finite=False)
    require_same_rows(name, len(predicted), "X", count_rows("X", X))
    return predicted


def _residuals(model: Any, rows: tuple[Table, Floats]) -> Floats:
    X, y = rows
    predicted = _predict_candidate(model, X)
    with np.errstate(over="ignore"):
        return y - predicted


def _losses(loss: Loss, model: Any, rows: tuple[Table, Floats]) -> Any:
    if callable(loss):
        return loss(rows[1], _predict_candidate(model, rows[0]))
    residuals = _residuals(model, rows)
    with np.errstate(over="ignore"):
        return np.square(residuals) if loss == "squared_error" else np.abs(residuals)
