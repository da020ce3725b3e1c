"""Bagging, which makes any regressor stable."""

import copy
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.tree import DecisionTreeRegressor

from leaveout import _core
from leaveout._base import all_or_nothing
from leaveout._core import conformal as _engine
from leaveout._data._arrays import predict_vector
from leaveout._data._encoded import Encoded
from leaveout._options import check_count, check_real, draw_seed, is_auto
from leaveout._parallel import run_all
from leaveout._types import Floats, RandomState, Table
from leaveout._user_models import (
    may_pick_columns,
    refuse_pairwise,
    require_predict,
    seeded_clone,
    settings_by_column,
    warn_if_columns_moved,
    warn_if_trained,
)
from leaveout.conformal._bound import Block
from leaveout.conformal._inspection import offers_of
from leaveout.conformal._models._base import Tuning
from leaveout.conformal._models._imputing import impute, learn_to_impute
from leaveout.conformal._models._stable import RandomisedModel

MEMBERS_GET_NUMBERS = (
    "StableBagging gives its members floats without column names, with categories one-hot encoded; "
    "pass steps that need the frame as the preprocessor of a ConformalRegressor."
)


class StableBagging(RandomisedModel):
    """The mean of a regressor's clipped predictions over many small samples, with a proven bound.

    The bound adds about 4·(width of `prediction_range`)·`max_samples`/n to an interval's width, so
    bags must be small. Members get float matrices, with categories one-hot encoded. If a parameter
    is "auto", missing values are imputed too.

    Parameters
    ----------
    estimator : regressor or None
        None is a decision tree.
    n_estimators : int
        The number of bags.
    max_samples : int or "auto"
        Rows in each bag, drawn without replacement. "auto" is a fiftieth of them, and at least 2.
    prediction_range : pair of floats or "auto"
        Each member's prediction is clipped to it. "auto" spans the middle 98% of the pilot's y.
    tuning : object or None
        Set by `tune`, to carry what it learned. Leave it as None.
    random_state : int, RandomState, Generator or None
        Draws the bags and seeds the members, together with that of an estimator that holds this
        model.
    n_jobs : int or None
        joblib workers that fit the members; None means one.
    verbose : bool
        Whether to show progress bars.

    Attributes
    ----------
    estimators_ : list of regressors
        The fitted members.
    estimators_samples_ : ndarray of shape (n_estimators, max_samples_)
        The rows of each.
    max_samples_ : int
    prediction_range_ : tuple of two floats
        The values that were used.
    guarantee_ : Guarantee
        Heuristic: a point prediction carries no promise.

    Examples
    --------
    >>> import numpy as np
    >>> from leaveout import ConformalRegressor, StableBagging
    >>> X = np.random.default_rng(0).normal(size=(200, 2))
    >>> y = X @ [3, -2] + np.random.default_rng(1).normal(size=200)
    >>> model = ConformalRegressor(StableBagging(n_estimators=20)).fit(X, y)
    >>> model.method_, model.guarantee_.kind
    ('loo', 'finite_sample')
    >>> model.predict_interval(X[:3]).shape
    (3, 2)
    """

    _tells_columns_apart = True
    _assumptions = (*RandomisedModel._assumptions, "each member predicts each row on its own")
    _remedy = "lower max_samples or narrow prediction_range"

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int = 200,
        max_samples: int | str = "auto",
        prediction_range: Sequence[float] | str = "auto",
        tuning: Tuning | None = None,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.max_samples = max_samples
        self.prediction_range = prediction_range
        self.tuning = tuning
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @all_or_nothing
    def fit(self, X: Table, y: ArrayLike) -> Self:
        """Fit as an ordinary regressor, tuning on at most 1,000 of these rows.

        For intervals, put the model in a `ConformalRegressor`, which tunes it on a pilot.
        """
        warn_if_trained("estimator", self.estimator, can_freeze=False)
        super().fit(X, y)
        warn_if_columns_moved(self, X)
        return self

    def _member(self) -> Any:
        member = DecisionTreeRegressor() if self.estimator is None else self.estimator
        if "refits" not in offers_of(member):
            raise ValueError(f"estimator={member!r} must be an unfitted regressor object")
        refuse_pairwise("estimator", member)
        return member

    def _range(self) -> tuple[float, float]:
        given = self.prediction_range
        is_listed = isinstance(given, list | tuple | np.ndarray)
        if not is_listed or np.asarray(given, object).shape != (2,):
            raise ValueError(f'prediction_range={given!r} must be "auto" or a pair (low, high)')
        low = check_real("prediction_range[0]", given[0])
        return low, check_real("prediction_range[1]", given[1], low)

    def _needs_tuning(self) -> bool:
        self._member()
        check_count("n_estimators", self.n_estimators, 1, _engine.MOST_BAGS)
        if not is_auto(self.max_samples):
            check_count("max_samples", self.max_samples)
        if not is_auto(self.prediction_range):
            self._range()
        return is_auto(self.max_samples) or is_auto(self.prediction_range)

    def _tune(
        self, pilot: Encoded, y: Floats, n_samples: int, count_bound: bool, run: _core.Execution
    ) -> Self:
        tuned = clone(self).set_params(tuning=learn_to_impute(pilot))
        chosen = _engine.tune_bagging(y, n_samples)
        if is_auto(self.max_samples):
            tuned.max_samples = chosen["bag_size"]
        if is_auto(self.prediction_range):
            tuned.prediction_range = (chosen["low"], chosen["high"])
        return tuned

    def _fit_tuned(self, rows: Encoded, y: Floats, tuned: Self, run: _core.Execution) -> None:
        self._tuning_, self._seed_ = tuned.tuning, draw_seed(self.random_state)
        self.max_samples_ = check_count("max_samples", tuned.max_samples, 1, len(y))
        self.prediction_range_ = tuned._range()
        self._fit_members(rows, y, [None] * self.n_estimators, run)

    def _fit_members(
        self, rows: Encoded, y: Floats, known: list[Any], run: _core.Execution
    ) -> None:
        """`known` holds members fitted without the last row, or None."""
        values, member, seed = impute(self._tuning_, rows.values), self._member(), self._seed_
        options = {"n_bags": len(known), "bag_size": self.max_samples_, "seed": seed}
        drawn = _engine.draw_bags(len(y), options, run)
        bags, self._moving_share_ = drawn["rows"].reshape(len(known), -1), drawn["moving_share"]
        stale = [b for b, bag in enumerate(bags) if known[b] is None or len(y) - 1 in bag]
        tasks = ((member, seed + 1000 * b, values[bags[b]], y[bags[b]]) for b in stale)
        fitted = run_all(_fit_member, tasks, len(stale), "bagging", self.n_jobs, self.verbose)
        fresh = dict(zip(stale, fitted, strict=True))
        self.estimators_ = [fresh.get(b, old) for b, old in enumerate(known)]
        self.estimators_samples_, self._n_training_ = bags, len(y)

    def _refit(self, rows: Encoded, y: Floats, run: _core.Execution) -> Floats:
        other = copy.copy(self)
        other.n_jobs, other.verbose = 1, False
        other._fit_members(rows, y, self.estimators_, run)
        return other._predict(rows.values, run)

    def _predict(self, values: Floats, run: _core.Execution) -> Floats:
        values = impute(self._tuning_, values)

        def ask(bag: int) -> Floats:
            return predict_vector(self.estimators_[bag], values)

        return _engine.bagged_mean(ask, len(self.estimators_), len(values), *self.prediction_range_)

    def _bounds(self, values: Floats, run: _core.Execution) -> list[Block]:
        share, (low, high) = self._moving_share_, self.prediction_range_
        return [_engine.bagging_bound(share, low, high, self._n_training_, len(values))]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # On a few hundred rows, a bag holds a handful.
        return tags


def _fit_member(member: Any, seed: int, X: Floats, y: Floats) -> Any:
    fitted = seeded_clone(member, seed)
    try:
        fitted.fit(X, y)
    except Exception as error:
        note = f"Each member is fitted on only {len(y)} rows; max_samples sets how many."
        if settings := settings_by_column(member):
            raise ValueError(
                f"estimator is a {type(member).__name__} that refers to columns in {settings[0]}, "
                f"and its fit failed: {str(error).rstrip('.')}. {MEMBERS_GET_NUMBERS} {note}"
            ) from error
        error.add_note(note)
        if may_pick_columns(member):
            error.add_note(MEMBERS_GET_NUMBERS)
        raise
    require_predict(fitted)
    return fitted
