"""The estimator that users call for calibrated probabilities."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from leaveout import _core
from leaveout._base import all_or_nothing, explains_memory_errors
from leaveout._core import risk as _engine
from leaveout._data._columns import check_columns, record_columns
from leaveout._data._labels import positions_among
from leaveout._guarantee import Guarantee, guarantee_from
from leaveout._options import check_count, check_fraction, draw_seed
from leaveout._plotting import require_rows_to_plot
from leaveout._running import check_n_jobs, engine
from leaveout._saving import Saved
from leaveout._types import Floats, RandomState, Table
from leaveout._user_models import FitParams, class_score_method, warn_if_trained
from leaveout.conformal._assumptions import ROW_BY_ROW_MODEL
from leaveout.conformal._classes import class_learner_for, read_classes, require_classifier
from leaveout.conformal._held_out import held_out_assumptions
from leaveout.conformal._parts._choice import require_place_for_fit_params
from leaveout.conformal._parts._fit import fit_on_learning_rows, split_rows
from leaveout.conformal._parts._problem import Settings
from leaveout.conformal._parts._set_problem import SetProblem
from leaveout.conformal._plots._reliability import plot_reliability
from leaveout.conformal._set_doubts import doubt_given_model
from leaveout.conformal._wrapper import Wrapper

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SAME_IN_ANY_BATCH = (
    "the model scores a row the same in any batch, once the last third of the digits is rounded off"
)
KNOWN_CLASSES = "a new row's label is one of classes_"


class VennAbersSplit(Saved):
    """A model, and the engine's `VennAbersFit` to the rows that it was not fitted on."""

    fits_once_for_all = False

    def __init__(self, problem: SetProblem) -> None:
        partition, self.n_classes = split_rows(problem, least_scores=0), len(problem.classes)
        with problem.settings.engine() as run:
            self.fit, table = fit_on_learning_rows(problem, partition, run, encode_text=True)
            # Were the scored rows to supply the second class, they would be unlike a test row.
            if len(self.fit.learner.known) < 2:
                raise ValueError(
                    "y has only one class in the rows that the model is fitted on; add rows of "
                    "another class, or lower calibration_size"
                )
            outputs = self.fit.learner.ask(table)
            scores, labels = self._scores(outputs.values), problem.codes[partition.scored]
            self.steps = _engine.fit_venn_abers(scores, labels, outputs.epsilon, run)
        if "refits" not in problem.learner.offers:
            doubt_given_model(problem, self.fit.learner.known, outputs.values)

    def guarantee(self, problem: SetProblem) -> Guarantee:
        proven = guarantee_from(_engine.venn_abers_guarantee(self.steps))
        shared = held_out_assumptions(problem, self.fit.partition)
        own = (SAME_IN_ANY_BATCH if line == ROW_BY_ROW_MODEL else line for line in shared)
        return replace(proven, assumptions=(*proven.assumptions, KNOWN_CLASSES, *own))

    def ask(self, X: Table) -> Floats:
        """The model's own probabilities, rows by the classes that it knows."""
        return self.fit.learner.ask(self.fit.inputs.transform(X)).values

    def calibrate(self, answer: Callable[..., Floats], own: Floats, run: _core.Execution) -> Floats:
        """`answer` is the engine's function for pairs or for probabilities."""
        return answer(self.steps, self._scores(own), run)

    def by_class(self, own: Floats) -> Floats:
        """A class that the model does not know gets 0."""
        probabilities = np.zeros((len(own), self.n_classes))
        probabilities[:, self.fit.learner.known] = own
        return probabilities

    def _scores(self, own: Floats) -> Floats:
        _core.require_finite(f"the answer of {self.fit.learner.name}", own)
        probabilities = self.by_class(own)
        if self.n_classes > 2:
            return probabilities
        # Odds keep apart the rows that rounding would join near a probability of 1.
        with np.errstate(over="ignore"):
            return probabilities[:, 1:] / np.maximum(probabilities[:, :1], 1e-300)


class VennAbersClassifier(ClassifierMixin, Wrapper):
    """Calibrates the probabilities of any classifier, and says how sure each of them is.

    Parameters
    ----------
    estimator : classifier
        Any with `predict_proba` or `decision_function`, or a Pipeline that ends in one. If it is
        fitted already, pass it in a `FrozenEstimator`.
    preprocessor : transformer or None
        Fitted on the rows that the classifier is fitted on.
    calibration_size : float
        The share of the rows that calibrate; the classifier is fitted on the others. With one that
        is fitted already, all rows calibrate.
    random_state : int, RandomState, Generator or None
        Draws the split, and seeds a model that has no seed of its own.
    n_jobs : int or None
        None means all cores for the engine's work. The result does not depend on it.
    verbose : bool
        Whether to show progress bars.

    Attributes
    ----------
    classes_ : ndarray
        The labels in sorted order, with any others that a fitted model knows.
    estimator_ : classifier
        Your classifier, fitted.
    guarantee_ : Guarantee
        With two classes, it is about `predict_proba_interval` alone. With more, it is heuristic.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from leaveout import VennAbersClassifier
    >>> X, y = [[k] for k in range(400)], ["no"] * 200 + ["yes"] * 200
    >>> model = VennAbersClassifier(GaussianNB()).fit(X, y)
    >>> model.predict([[20], [380]]).tolist()
    ['no', 'yes']
    >>> model.predict_proba_interval([[20], [380]]).round(1)
    array([[0., 0.],
           [1., 1.]])
    """

    def __init__(
        self,
        estimator: Any,
        *,
        preprocessor: Any = None,
        calibration_size: float = 0.25,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.estimator = estimator
        self.preprocessor = preprocessor
        self.calibration_size = calibration_size
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _model(self) -> Any:
        return self.estimator

    @all_or_nothing
    def fit(self, X: Table, y: ArrayLike, *, fit_params: Mapping[str, Any] | None = None) -> Self:
        """Fit and calibrate.

        Parameters
        ----------
        X : array or frame
            Frames may have text, category and boolean columns.
        y : array
            One label per row: whole numbers, booleans or text.
        fit_params : dict or None
            Further arguments for the `fit` of your model, as in `ConformalClassifier.fit`. Weights
            never reach the calibration.
        """
        require_classifier(self.estimator)
        rows = record_columns(self, X, any_shape=True)
        classes, codes = read_classes(y, rows)
        learner = class_learner_for(self.estimator, classes, X, self.preprocessor)
        problem = SetProblem(
            learner,
            X,
            positions_among(classes, learner.labels)[codes],  # type: ignore[arg-type]
            Settings(draw_seed(self.random_state), check_n_jobs(self.n_jobs), self.verbose),
            preprocessor=self.preprocessor,
            calibration_size=check_fraction("calibration_size", self.calibration_size),
            fit_params=FitParams.read(fit_params, rows),
            classes=learner.labels,
        )
        require_place_for_fit_params(problem, VennAbersSplit)
        warn_if_trained("preprocessor", self.preprocessor)
        if problem.fit_params:
            problem.fit_params.warn_if_shared(X, classes[codes])
        self._method_ = VennAbersSplit(problem)
        self.classes_, self.estimator_ = problem.classes, self._method_.fit.learner.estimator
        self.guarantee_ = self._method_.guarantee(problem)
        return self

    def _ask(self, X: Table) -> Floats:
        check_is_fitted(self)
        if check_columns(self, X) == 0:
            return np.empty((0, len(self._method_.fit.learner.known)))
        return self._method_.ask(X)

    def _calibrate(self, answer: Callable[..., Floats], own: Floats) -> Floats:
        with engine(self.n_jobs, self.verbose) as run:
            return self._method_.calibrate(answer, own, run)

    @explains_memory_errors
    def predict_proba_interval(self, X: Table) -> Floats:
        """For each row, the calibrated probability if its label proves to be negative or positive.

        The one that the true label picks is calibrated. The gap between the two shows how few
        calibration rows have such a score; it is not a confidence interval.

        Returns
        -------
        ndarray of shape (rows, 2), or (rows, classes, 2) for more than two classes
            The pair (p0, p1) of `classes_[1]`, or of each class against the rest.
        """
        pairs = self._calibrate(_engine.venn_abers_pairs, self._ask(X))
        return pairs if len(self.classes_) == 2 else pairs.reshape(-1, len(self.classes_), 2)

    @explains_memory_errors
    def predict_proba(self, X: Table) -> Floats:
        """Each pair merged into p1 / (1 − p0 + p1), with a column for each of `classes_`.

        These are never 0 or 1, and are usually close to calibrated, but nothing is proven of them.
        """
        return self._calibrate(_engine.venn_abers_probabilities, self._ask(X))

    def predict(self, X: Table) -> NDArray[Any]:
        """The label of each row's largest calibrated probability."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def plot(self, X: Table, y: ArrayLike, *, n_bins: int = 10, ax: "Axes | None" = None) -> "Axes":
        """Draw how often labels come true against their probability, before and after calibration.

        Give rows that `fit` never saw. They are sorted into `n_bins` bins of equal size. With more
        than two classes, the probability is that of the predicted label.
        """
        bins, own = check_count("n_bins", n_bins, 1, 1000), self._ask(X)
        require_rows_to_plot(len(own))
        classes, codes = read_classes(y, len(own))
        if np.any((positions := positions_among(classes, self.classes_)) < 0):
            raise ValueError(
                f"y holds {classes[positions < 0].tolist()[0]!r}, which is not among the classes "
                f"{self.classes_[:10].tolist()}; code the labels as at fit"
            )
        merged = self._calibrate(_engine.venn_abers_probabilities, own)
        # Margins are no probabilities, so they have no place on these axes.
        before = (
            self._method_.by_class(own)
            if class_score_method(self.estimator_) == "predict_proba"
            else None
        )
        return plot_reliability(merged, before, positions[codes], self.classes_, bins, ax)
