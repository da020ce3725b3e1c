"""The estimator that users call for prediction sets."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin

from leaveout._base import all_or_nothing, explains_memory_errors
from leaveout._core import sets as _engine
from leaveout._data._columns import check_columns, record_columns
from leaveout._data._labels import positions_among
from leaveout._data._numpy import to_numpy
from leaveout._options import (
    check_choice,
    check_count,
    check_flag,
    check_fraction,
    check_fractions,
    check_real,
    draw_seed,
    is_sequence,
)
from leaveout._running import check_n_jobs
from leaveout._types import Booleans, Floats, RandomState, Table
from leaveout._user_models import FitParams, warn_if_trained
from leaveout.conformal._classes import class_learner_for, read_classes, require_classifier
from leaveout.conformal._models._classifier import KernelClassifier
from leaveout.conformal._parts._choice import require_place_for_fit_params
from leaveout.conformal._parts._order import FOR_SETS
from leaveout.conformal._parts._problem import Query, Settings
from leaveout.conformal._parts._set_problem import SetProblem
from leaveout.conformal._set_doubts import explain_full_sets
from leaveout.conformal._set_methods import SetMethod, choose_set_method
from leaveout.conformal._strata import match_strata, read_strata
from leaveout.conformal._weights import Weights, weights_of_test_rows
from leaveout.conformal._wrapper import CoverageWrapper


class ConformalClassifier(ClassifierMixin, CoverageWrapper):
    """Sets of labels that hold the true one with at least the probability asked for.

    Put it outermost. Steps before it in a Pipeline would see the training rows and not the test
    row, which voids the guarantee; pass them as `preprocessor`, or inside `estimator`.

    Parameters
    ----------
    estimator : classifier or None
        None is the default model, a kernel classifier that tunes itself and takes missing values.
        Yours needs `predict_proba` or `decision_function`. One that is fitted already comes as a
        `FrozenEstimator`, or as any object with `predict`, one of those two, and no `fit`.
    method : str
        "auto" is "exact" for the default model, and "local" above 4,000 rows. It is "split" for a
        model of yours, with a `conformity_score`, or with `groups`.

        - "exact": the default model's full conformal sets, from one fit on all rows, at most
          20,000. It tunes on up to half of them, and the others give scores.
        - "local": the default model for many rows, which predicts from each row's neighbours. It
          holds out a fifth of the rows to calibrate on, or 2,000 to 2% of many.
        - "split": fits on some rows and calibrates on the rest, or on all for a fitted model.
        - "cross": cross-conformal, with a fit for each fold of `cv`. Every row gives a score. It
          usually covers as asked, but only about 2c − 1 is proven for the level c.
    conformity_score : {"auto", "lac", "aps", "raps", "top_k"}
        How strange a label is for a row. Under "split" and "cross", "auto" is "lac".

        - "lac": one less its probability. It gives the smallest sets on average.
        - "aps": the probability of all likelier labels, and a share of its own that is drawn from
          the row's values. Sets are larger, and cover hard and easy rows more evenly.
        - "raps": "aps" with a penalty on low ranks, which cuts off long tails of labels.
        - "top_k": its rank, so that under a plain split all sets have one size.
    class_conditional : bool
        Whether coverage holds for each class, and not only on average over the classes.
    preprocessor : transformer or None
        Fitted on rows that give no score, and applied to every row.
    calibration_size : float
        The share of rows that a split calibrates on.
    cv : int, splitter or list of (train, test) positions
        For "cross": the number of equal random folds, at most 20,000, or a scikit-learn splitter.
        One that reads the labels, such as `StratifiedKFold`, makes the guarantee heuristic.
    raps_penalty : float
        What "raps" adds to a label's score for each rank past `raps_free_ranks`.
    raps_free_ranks : int
        Never choose these two by trying them on the rows that calibrate.
    check_order : bool
        Whether `fit` warns if its scores depend on the order of the rows, as those of a time series
        or of grouped rows do. On exchangeable rows it warns once in 1,000 fits at most.
    random_state : int, RandomState, Generator or None
        Draws the rows, seeds the draws of "aps" and "raps", and a model that has no seed.
    n_jobs : int or None
        None means all cores for the engine's work and one for Python models. The result does not
        depend on it.
    verbose : bool
        Whether to show progress bars.

    Attributes
    ----------
    classes_ : ndarray
        The labels of y and any others that a fitted model knows, sorted. Columns follow this order.
    estimator_ : classifier
        The fitted model, or for "cross" the first fold's. It takes the preprocessor's output, and
        knows only the classes of the rows that it was fitted on.
    method_ : str
        The method that was used.
    guarantee_ : Guarantee
        What the sets are worth.
    strata_ : ndarray or None
        The distinct strata seen at fit.
    effective_size_ : float
        Only with `shift_weights`: how many equally weighted rows the scored ones are worth.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from leaveout import ConformalClassifier
    >>> iris = load_iris()
    >>> model = ConformalClassifier(GaussianNB()).fit(iris.data, iris.target_names[iris.target])
    >>> model.labels_in(model.predict_set([[5.0, 3.4, 1.5, 0.2], [6.0, 2.9, 4.9, 1.7]], 0.95))
    [['setosa'], ['versicolor', 'virginica']]
    """

    _method_: SetMethod

    def __init__(
        self,
        estimator: Any = None,
        *,
        method: str = "auto",
        conformity_score: str = "auto",
        class_conditional: bool = False,
        preprocessor: Any = None,
        calibration_size: float = 0.25,
        cv: Any = 5,
        raps_penalty: float = 0.01,
        raps_free_ranks: int = 1,
        check_order: bool = True,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.estimator = estimator
        self.method = method
        self.conformity_score = conformity_score
        self.class_conditional = class_conditional
        self.preprocessor = preprocessor
        self.calibration_size = calibration_size
        self.cv = cv
        self.raps_penalty = raps_penalty
        self.raps_free_ranks = raps_free_ranks
        self.check_order = check_order
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _model(self) -> Any:
        if self.estimator is not None:
            return self.estimator
        return KernelClassifier(n_jobs=self.n_jobs, verbose=self.verbose and self.method != "cross")

    @all_or_nothing
    def fit(
        self,
        X: Table,
        y: ArrayLike,
        *,
        strata: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        shift_weights: ArrayLike | None = None,
        fit_params: Mapping[str, Any] | None = None,
    ) -> Self:
        """Fit and calibrate.

        Parameters
        ----------
        X : array or frame
            Frames may have text, category and boolean columns.
        y : array
            One label per row: whole numbers, booleans or text.
        strata : array or None
            One label per row, such as its region. Coverage then holds within each stratum.
        groups : array or None
            One label per row, such as its patient. Coverage then holds for a row of a new group.
            Whole groups are split, and 90% needs 9 scored ones, so a split needs 14.
        shift_weights : array or None
            For new rows from another population: the density there of each row's X and stratum,
            over that among the training rows, up to one factor. With estimated weights, coverage
            is heuristic.
        fit_params : dict or None
            Further arguments for the `fit` of your model. An array with an entry for each row, such
            as `sample_weight`, follows its rows, and never weighs the scores. An early-stopping set
            goes through the preprocessor, and must hold no row of X.
        """
        problem = self._read_problem(X, y, strata, fit_params)
        problem = replace(problem, weights=Weights.read(groups, shift_weights, len(problem.y)))
        method = choose_set_method(self.method, problem)
        require_place_for_fit_params(problem, method)
        warn_if_trained("preprocessor", self.preprocessor)
        if problem.fit_params:
            problem.fit_params.warn_if_shared(X, problem.classes[problem.codes])
        self._method_ = method(problem)
        self.method_ = self._method_.name
        self.classes_ = problem.classes
        self.estimator_ = self._method_.fit.learner.estimator
        self.guarantee_ = self._method_.guarantee(problem)
        self._record_weights(problem)
        self._doubt_order(problem, FOR_SETS)
        return self

    def _read_problem(
        self, X: Table, y: ArrayLike, strata: ArrayLike | None, fit_params: Mapping[str, Any] | None
    ) -> SetProblem:
        model = self._model()
        require_classifier(model)
        rows = record_columns(
            self, X, any_shape=self.estimator is not None or self.preprocessor is not None
        )
        self.strata_, stratum_codes = read_strata(strata, rows)
        classes, codes = read_classes(y, rows)
        learner = class_learner_for(model, classes, X, self.preprocessor)
        scores, most = ("auto", *_engine.SCORES), _engine.MOST_CLASSES
        return SetProblem(
            learner=learner,
            X=X,
            y=positions_among(classes, learner.labels)[codes],  # type: ignore[arg-type]
            settings=Settings(
                draw_seed(self.random_state), check_n_jobs(self.n_jobs), self.verbose
            ),
            strata=stratum_codes,
            preprocessor=self.preprocessor,
            calibration_size=check_fraction("calibration_size", self.calibration_size),
            cv=self.cv,
            fit_params=FitParams.read(fit_params, rows),
            classes=learner.labels,
            class_conditional=check_flag("class_conditional", self.class_conditional),
            set_score=check_choice("conformity_score", self.conformity_score, scores),
            raps_penalty=check_real("raps_penalty", self.raps_penalty, 0, 1e6),
            raps_free_ranks=check_count("raps_free_ranks", self.raps_free_ranks, 0, most),
        )

    def _query(self, X: Table) -> Query:
        return Query(X, check_n_jobs(self.n_jobs), self.verbose)

    def _ranked_query(
        self, X: Table, rows: int, strata: ArrayLike | None, shift: ArrayLike | None, call: str
    ) -> Query:
        return replace(
            self._query(X),
            strata=match_strata(strata, rows, self.strata_, call),
            weights=weights_of_test_rows(self._weighting_, shift, rows, call),
        )

    @explains_memory_errors
    def predict_set(
        self,
        X: Table,
        confidence_level: float | Sequence[float] = 0.9,
        *,
        strata: ArrayLike | None = None,
        shift_weights: ArrayLike | None = None,
        allow_empty: bool = False,
    ) -> Booleans:
        """The labels that each new row could have.

        Parameters
        ----------
        X : array or frame
            With the columns seen at fit.
        confidence_level : float or list of floats
            Strictly between 0 and 1.
        strata, shift_weights : array or None
            Each is needed if and only if `fit` had it.
        allow_empty : bool
            A model that is right more often than the level leaves some sets empty. False puts the
            predicted label into those, which only adds coverage.

        Returns
        -------
        ndarray of booleans, of shape (rows, classes), or (rows, classes, levels) for a list
            In the order of `classes_`; `labels_in` gives the labels themselves. Where there are too
            few rows to rule a class out, it is in every set and a warning says why.
        """
        self._require_fitted()
        levels = check_fractions("confidence_level", confidence_level)
        allow_empty = check_flag("allow_empty", allow_empty)
        rows, method = check_columns(self, X), self._method_
        query = self._ranked_query(X, rows, strata, shift_weights, "predict_set")
        query = replace(query, levels=levels, allow_empty=allow_empty)
        if rows == 0:
            sets = np.empty((0, len(self.classes_), len(levels)), bool)
        else:
            sets, advice = method.sets(query), method.how_to_score_more()
            explain_full_sets(
                method.counts, advice, query, self.classes_, self.strata_, self._weighting_
            )
        return sets if is_sequence(confidence_level) else sets[:, :, 0]

    def labels_in(self, sets: ArrayLike) -> list[Any]:
        """The result of `predict_set` as a list of labels for each row.

        With several levels, each row gets a list of such lists, one for each level.
        """
        self._require_fitted()
        flags = to_numpy("sets", sets)
        if flags.dtype != bool or flags.ndim not in (2, 3) or flags.shape[1] != len(self.classes_):
            raise ValueError(
                f"sets has shape {flags.shape} and type {flags.dtype}; pass the booleans that "
                f"predict_set gives, with a column for each of the {len(self.classes_)} classes"
            )
        # As Python objects, times in nanoseconds would become whole numbers.
        listed: Any = list if self.classes_.dtype.kind in "Mm" else np.ndarray.tolist
        if flags.ndim == 2:
            return [listed(self.classes_[row]) for row in flags]
        return [[listed(self.classes_[level]) for level in row.T] for row in flags]

    @explains_memory_errors
    def p_values(
        self, X: Table, *, strata: ArrayLike | None = None, shift_weights: ArrayLike | None = None
    ) -> Floats:
        """For each row and class, the share of scored rows that are at least as strange.

        The set at level c holds the classes whose p-value is above 1 − c. `strata` and
        `shift_weights` are each needed if and only if `fit` had them.
        """
        self._require_fitted()
        rows = check_columns(self, X)
        query = self._ranked_query(X, rows, strata, shift_weights, "p_values")
        return self._method_.p_values(query) if rows > 0 else np.empty((0, len(self.classes_)))

    @explains_memory_errors
    def predict_proba(self, X: Table) -> Floats:
        """The model's probabilities, or for "cross" the mean of all. They carry no guarantee.

        A class that the model does not know gets 0. A model with only `decision_function` gives
        shares that keep the order of its margins, and are not calibrated.
        """
        self._require_fitted()
        if check_columns(self, X) == 0:
            return np.empty((0, len(self.classes_)))
        return self._method_.probabilities(self._query(X))

    def predict(self, X: Table) -> NDArray[Any]:
        """The label of each row's largest probability."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]
