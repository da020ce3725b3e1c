"""The learners of built-in and stable models, and the choice of a learner for a model."""

from typing import Any, Self

import numpy as np

from leaveout import _core
from leaveout._core import conformal as _engine
from leaveout._core import selection as _selection
from leaveout._data._encoded import Encoded, encode
from leaveout._data._frames import has_columns
from leaveout._saving import is_ours
from leaveout._types import Floats, Integers, Table
from leaveout._user_models import seeded_clone, warn_if_trained
from leaveout.conformal._bound import Block
from leaveout.conformal._inspection import is_built_in, is_pair, members_of, offers_of, require_tune
from leaveout.conformal._models._own import OwnModel
from leaveout.conformal._parts._learner import Learner
from leaveout.conformal._parts._partition import LearningRows
from leaveout.conformal._parts._problem import Settings
from leaveout.conformal._parts._quantile_learner import QuantileLearner
from leaveout.conformal._scores import Score

# From here on, a pass over the training rows is worth sparing.
_MANY_ROWS = 20_000


def learner_for(estimator: Any) -> Learner:
    """Call it once for each `fit`, since it warns of a model that is trained already."""
    offers = offers_of(estimator)
    if not offers:
        raise ValueError(
            f"estimator={estimator!r} must be a regressor object with a predict method"
        )
    warn_if_trained("estimator", estimator)
    if is_built_in(estimator):
        return RidgeLearner(estimator) if "exact" in offers else StableLearner(estimator)
    return OwnStableLearner(estimator) if "bounds" in offers else Learner(estimator)


def learner_for_score(estimator: Any, score: Score) -> Learner:
    """As `learner_for`, but it also takes the models of two quantiles."""
    if "quantiles" not in score.needs and not is_pair(estimator):
        return learner_for(estimator)
    members = members_of(estimator)
    if "quantiles" not in score.needs:
        raise ValueError(
            f"estimator is a {type(estimator).__name__} of models, which "
            f'conformity_score={score.name!r} cannot use; pass one model, or use "quantile"'
        )
    is_sound = len(members) == (2 if is_pair(estimator) else 1) and all(map(offers_of, members))
    if not is_sound or any(map(is_built_in, members)):
        raise ValueError(
            f"estimator={estimator!r} does not give two quantiles, as conformity_score='quantile' "
            "needs; pass a pair of quantile regressors, or one that predicts two columns"
        )
    warn_if_trained("estimator", estimator)
    return QuantileLearner(estimator)


class BuiltInLearner(Learner):
    """Surveys rows as `Encoded`, and reads them as floats."""

    needs_table = True
    may_write = False

    @property
    def estimator(self) -> Any:
        return self.model._shown()

    @property
    def engine_fit(self) -> Any:
        """The fitted model as the engine holds it, or None if it does not."""
        return getattr(self.model, "_fit_", None)

    def survey(self, table: Table, check: bool) -> Encoded:
        rows = self.model._encode(table)
        if check:
            rows.require_usable(self.model._imputes())
        return rows

    def fit_part(
        self, rows: LearningRows, table: Table, settings: Settings, arguments: dict[str, Any]
    ) -> Learner:
        model = seeded_clone(self.model, settings.seed)
        model.set_params(n_jobs=settings.n_jobs, verbose=settings.verbose)
        own = rows.X if model.tuning else rows.X.narrowed()
        return type(self)(model._fit_alone(table, own, rows.y))

    def predictor(self) -> Learner:
        return Learner(self.model._predictor())

    def fit_checks_many_rows(self, n_rows: int) -> bool:
        return (
            n_rows >= _MANY_ROWS and bool(self.offers & {"exact", "walks"}) and is_ours(self.model)
        )

    def predict_training(self, rows: Floats, y: Floats, run: _core.Execution) -> Floats:
        fit = self.engine_fit
        has_residuals = isinstance(fit, _engine.FittedHuber) and len(y) >= _MANY_ROWS
        residuals = fit.residuals_of_all_rows() if has_residuals else None
        return self.predict(rows, run) if residuals is None else y - residuals

    def for_all_rows(self, settings: Settings) -> Learner:
        model = self.model._for_all_rows(settings.seed, settings.n_jobs, settings.verbose)
        return type(self)(model)

    def needs_pilot(self) -> bool:
        return self.model._needs_tuning()

    def narrows(self, surveyed: Encoded) -> bool:
        """Whether a category that only a scored row has must get no column, as a test row's gets
        none.
        """
        model = self.model
        return (
            model._tells_columns_apart and model.tuning is None and surveyed.encoder.has_categories
        )

    def tune(self, pilot: LearningRows, run: _core.Execution) -> Self:
        rows = pilot.X.narrowed() if self.narrows(pilot.X) else pilot.X
        return type(self)(self.model._tune(rows, pilot.y, pilot.n_rows, True, run))

    def fit_all(
        self, table: Table, surveyed: Encoded, y: Floats, run: _core.Execution, *extra: Any
    ) -> tuple[Learner, Floats]:
        model = self.model._unfitted()
        rows = model._encode(surveyed)
        model._adopt_columns(table, rows.encoder)
        model._fit_tuned(rows, y, model, run, *extra)
        return type(self)(model), rows.values

    def skip_column_check(self, table: Table, run: _core.Execution | None) -> Table:
        model = self.model
        # A subclass's own `predict` may expect the frame.
        if not has_columns(table) or not is_ours(model) or model._encoder_.has_categories:
            return table
        return encode(table, model._encoder_, allow_nan=model._imputes(), run=run).values

    def read(self, table: Table, run: _core.Execution | None = None) -> Floats:
        return self.model._encode_new(table, run)

    def predict(self, rows: Floats, run: _core.Execution) -> Floats:
        return self.model._predict(rows, run)

    def join(self, training: Floats, row: Floats) -> Floats:
        return np.vstack([training, row])

    def refit(self, rows: Floats, y: Floats, run: _core.Execution) -> Floats:
        return self.model._refit(Encoded(rows, self.model._encoder_), y, run)


class StableLearner(BuiltInLearner):
    """Offers "bounds"."""

    @property
    def bound_is_proven(self) -> bool:
        return self.model.bound_is_proven

    @property
    def assumptions(self) -> tuple[str, ...]:
        return self.model._assumptions

    @property
    def remedy(self) -> str:
        """How to shrink a large bound."""
        return self.model._remedy

    def bounds(self, rows: Floats, run: _core.Execution) -> list[Block]:
        """Checked blocks that hold each test row once."""
        return self.model._bounds(rows, run)

    def half_replace_bounds(self, rows: Floats, run: _core.Execution) -> list[Block]:
        return self.model._half_replace_bounds(rows, run)


class ExactHuberLearner(BuiltInLearner):
    """Tunes for intervals that pay for no bound."""

    def prefers_bound(self, n_rows: int, n_columns: int | None) -> bool:
        return self.model._prefers_bound(n_rows, n_columns)

    def tune(self, pilot: LearningRows, run: _core.Execution) -> Self:
        return type(self)(self.model._tune_exact(pilot.X, pilot.y, pilot.n_rows, run))


class RidgeLearner(BuiltInLearner):
    """Offers "exact". Its `fit_all` also takes the rows' noise scales, and weighs by them."""

    def options(self, rows: Encoded) -> dict[str, Any]:
        """The engine's, once no "auto" is left."""
        return self.model._options(rows)

    def fit_local(
        self, rows: LearningRows, table: Table, adaptive: bool, seed: int, run: _core.Execution
    ) -> Learner:
        """Needs "neighbors". `table` only gives the names of the columns."""
        model = self.model._fit_local(rows.X, rows.y, adaptive, seed, run)
        model._adopt_columns(table, rows.X.encoder)
        return type(self)(model)

    def exact_p_values(
        self, rows: Floats, nulls: Integers, n_scored: int, run: _core.Execution
    ) -> Floats:
        return _selection.ridge_p_values(self.model._fit_, nulls, n_scored, rows, run)

    def scores(self) -> Floats:
        """Of the training rows, each against the fit without it."""
        return self.model._fit_.scores()

    def leave_one_out_predictions(self, y: Floats) -> Floats:
        return _selection.leave_one_out_predictions(self.model._fit_, y)

    def survey_together(self, training: Encoded, X: Table) -> Encoded:
        """The training rows and then those of X, with the categories of both."""
        encoder = training.encoder if self.model.tuning else training.encoder.widened_by(X)
        test = encode(X, encoder, allow_nan=self.model._imputes())
        test.require_usable(self.model._imputes())
        return Encoded(np.vstack([training.recoded(encoder).values, test.values]), encoder)


class OwnStableLearner(Learner):
    """A user's model with bounds. Under a split it is a model like any other."""

    def for_all_rows(self, settings: Settings) -> Learner:
        require_tune(self.model)
        return StableLearner(OwnModel(seeded_clone(self.model, settings.seed)))
