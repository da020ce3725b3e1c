"""MLSA over fitted classifiers, or over a class of rules that is never listed."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from leaveout._base import all_or_nothing
from leaveout._core import levelset as native
from leaveout._data._columns import check_columns, record_columns
from leaveout._data._encoding import Encoder
from leaveout._data._rows import require_same_rows
from leaveout._guarantee import guarantee_from, warn
from leaveout._options import check_choice
from leaveout._running import engine
from leaveout._types import Floats, Integers, Table
from leaveout.levelset._estimator import FiniteClassEstimator
from leaveout.levelset._hypotheses import (
    ask_prediction,
    ask_probability,
    check_hypotheses,
    predict_all,
    warn_of_other_kinds,
)
from leaveout.levelset._inputs import Tolerances, check_tolerances
from leaveout.levelset._labels import class_labels, two_classes
from leaveout.levelset._mlsa import mlsa
from leaveout.levelset._result import predict_listed


class LevelSetClassifier(ClassifierMixin, FiniteClassEstimator):
    """Combines the near-best of many classifiers, and reports an honest error.

    Parameters
    ----------
    hypotheses : {"stumps", "intervals", "pairs"}, list or dict, default="stumps"
        A name stands for a class of rules for two labels. "stumps" is every cut of every column.
        "intervals" adds the stretch between two cuts of a column, and "pairs" adds the conjunction
        of stumps on two columns; these two use at most 256 cuts a column. Text, category and
        boolean columns are encoded.

        A list holds fitted models or callables that never saw these rows' labels. Each gets `X`
        just as it was passed. They are never refitted, and `clone` keeps them as they are. A dict
        holds them by name.
    loss : {"zero_one", "log_loss"}, default="zero_one"
        "log_loss" averages the `predict_proba` of listed models for two labels. A callable then
        returns the probability of the greater label.
    tolerances : "auto", "theory" or list of float, default="auto"
        As in `mlsa`.
    n_jobs : int, optional
        The number of threads. By default, one for listed hypotheses and all cores for the rest.
    verbose : bool, default=False
        Whether to show progress bars.

    Attributes
    ----------
    classes_ : ndarray
        The sorted labels of `y` and of the hypotheses' predictions. Ties go to the first.
    loo_predictions_ : ndarray of shape (n_rows,)
        For each row, a label predicted without its own.
    loo_probabilities_ : ndarray of shape (n_rows, 2)
        The same as probabilities, for "log_loss" only.
    loo_error_ : float
        Their mean loss. This is the figure to report.
    loo_standard_error_, best_error_, oracle_bound_, n_candidates_ : as in `MLSAResult`
    tolerances_, level_sizes_, growth_, tolerance_errors_ : as in `MLSAResult`
    candidate_errors_ : ndarray of shape (n_candidates,)
        For listed hypotheses only.
    guarantee_ : Guarantee

    Examples
    --------
    >>> from leaveout import LevelSetClassifier
    >>> X, y = [[k] for k in range(100)], ["no"] * 50 + ["yes"] * 50
    >>> model = LevelSetClassifier().fit(X, y)
    >>> model.predict([[10], [90]]).tolist()
    ['no', 'yes']
    >>> model.best_error_
    0.0
    """

    loo_predictions_: NDArray[Any]

    _unreported = ("loss", "n_mixtures", "mixed_level_sizes")

    def __init__(
        self,
        hypotheses: str | Sequence[Any] | Mapping[Any, Any] = "stumps",
        *,
        loss: str = "zero_one",
        tolerances: Tolerances = "auto",
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.hypotheses = hypotheses
        self.loss = loss
        self.tolerances = tolerances
        self.n_jobs = n_jobs
        self.verbose = verbose

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        listed = not isinstance(self.hypotheses, str)
        tags.classifier_tags.multi_class = listed and self.loss == "zero_one"
        return tags

    @all_or_nothing
    def fit(self, X: Table, y: ArrayLike) -> Self:
        """Find the level sets, and predict each row without its label.

        Parameters
        ----------
        X : array-like or frame of shape (n_rows, n_features), or what listed hypotheses take
        y : array-like of shape (n_rows,)

        Returns
        -------
        self
        """
        self._loss_ = check_choice("loss", self.loss, ("zero_one", "log_loss"))
        if isinstance(self.hypotheses, str):
            self._fit_rules(X, y)
        else:
            self._fit_listed(X, y)
        return self

    def _fit_rules(self, X: Table, y: ArrayLike) -> None:
        name = check_choice("hypotheses", self.hypotheses, native.RULE_CLASSES)
        if self._loss_ != "zero_one":
            raise ValueError(f"{name} give no probabilities; pass loss='zero_one'")
        options = {"rule_class": name, "tolerances": check_tolerances(self.tolerances)}
        rows = record_columns(self, X)
        self._encoder_ = Encoder(X)
        self.classes_, labels = two_classes(y, name)
        with engine(self.n_jobs, self.verbose) as execution:
            encoded = self._encoder_.transform(X)
            report = native.fit_rules(encoded, labels, options, execution)
        model = report.pop("model")
        report["guarantee"] = guarantee_from(report["guarantee"])
        self._keep(report, model)
        self.loo_predictions_ = self.classes_[self.loo_predictions_]
        # A rule and its opposite cancel, and these sets hold both of every pair.
        if 2 * np.mean(report["level_sizes"] == report["n_candidates"]) >= 1:
            warn(
                f"with {rows} rows, at least half the level sets hold every rule, so votes tie "
                "and go to the first label; pass more rows, or smaller tolerances such as [0, 1, 2]"
            )

    def _fit_listed(self, X: Table, y: ArrayLike) -> None:
        by_vote = self._loss_ == "zero_one"
        method = "predict" if by_vote else "predict_proba"
        self._hypotheses_ = check_hypotheses(self.hypotheses, method)
        self.classes_, codes = class_labels(y, warn=True) if by_vote else two_classes(y, "log_loss")
        require_same_rows("X", record_columns(self, X, any_shape=True), "y", len(codes))
        predictions = self._ask(X, None)
        result = mlsa(
            predictions,
            self.classes_[codes],
            loss=self._loss_,
            tolerances=self.tolerances,
            n_jobs=self.n_jobs,
            verbose=self.verbose,
        )
        warn_of_other_kinds(self._hypotheses_, classifying=True)
        self._keep(vars(result), result._model)
        if by_vote:
            others = predictions[~np.isin(predictions, self.classes_)]
            self.classes_ = np.union1d(self.classes_, others) if others.size else self.classes_
        else:
            ones = result.loo_predictions
            self.loo_probabilities_ = np.column_stack([1 - ones, ones])
            self.loo_predictions_ = self.classes_[self.loo_probabilities_.argmax(axis=1)]

    def _ask(self, X: Table, members: Integers | None) -> NDArray[Any]:
        ask = ask_prediction if self._loss_ == "zero_one" else ask_probability(self.classes_)
        return predict_all(self._hypotheses_, ask, X, self.n_jobs, self.verbose, members)

    def _combine(self, X: Table) -> NDArray[Any]:
        predictions = self._ask(X, self._model_["sets"]["members"])
        return predict_listed(self._model_, self._loss_, predictions, self.n_jobs, self.verbose)

    def predict(self, X: Table) -> NDArray[Any]:
        """Predict the labels of new rows. Only the hypotheses in some level set are asked.

        Parameters
        ----------
        X : as in `fit`, with n_new_rows rows

        Returns
        -------
        ndarray of shape (n_new_rows,)
        """
        check_is_fitted(self)
        if check_columns(self, X) == 0:
            return self.classes_[:0].copy()
        if hasattr(self, "_encoder_"):
            with engine(self.n_jobs, self.verbose) as execution:
                codes = native.predict_rules(self._model_, self._encoder_.transform(X), execution)
            return self.classes_[codes]
        combined = self._combine(X)
        return (
            combined if self._loss_ == "zero_one" else self.classes_[(combined > 0.5).astype(int)]
        )

    @available_if(lambda self: getattr(self, "_loss_", self.loss) == "log_loss")
    def predict_proba(self, X: Table) -> Floats:
        """Predict the probabilities of `classes_`, for "log_loss" only.

        Parameters
        ----------
        X : as in `fit`, with n_new_rows rows

        Returns
        -------
        ndarray of shape (n_new_rows, 2)
        """
        check_is_fitted(self)
        check_columns(self, X)
        ones = self._combine(X)
        return np.column_stack([1 - ones, ones])
