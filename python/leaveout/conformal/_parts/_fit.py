"""The ways to fit that keep scores exchangeable. Every method starts with one of them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from leaveout import _core
from leaveout._core import conformal as _engine
from leaveout._data._encoded import Encoded, encode
from leaveout._data._frames import has_columns
from leaveout._parallel import run_all
from leaveout._saving import Saved
from leaveout._types import Floats, Table
from leaveout._user_models import (
    may_pick_columns,
    refit_assumptions,
    refuse_pairwise,
)
from leaveout.conformal._assumptions import FIXED_SETTINGS, ROW_BY_ROW_MODEL
from leaveout.conformal._inspection import needs_fitting
from leaveout.conformal._parts._error_noise import ErrorNoise
from leaveout.conformal._parts._frames import fit_as_given, fit_on_frame
from leaveout.conformal._parts._inputs import Inputs
from leaveout.conformal._parts._learner import Learner, Rows
from leaveout.conformal._parts._noise import Noise
from leaveout.conformal._parts._partition import Partition
from leaveout.conformal._parts._problem import Problem, Settings


@dataclass(frozen=True)
class Batch:
    """Rows as the learner reads them, and their noise scales if widths adapt."""

    rows: Rows
    noise_scales: Floats | None


@dataclass(frozen=True, eq=False)
class Fit(Saved):
    partition: Partition
    inputs: Inputs
    # A `Learner` of the class that goes with what its method needs.
    learner: Any

    def for_learner(self, table: Table, run: _core.Execution | None = None) -> Table:
        """Transformed test rows. The user's own have had their columns checked already."""
        is_own = self.inputs.preprocessor is None
        return self.learner.skip_column_check(table, run) if is_own else table

    def rows(self, X: Table) -> Rows:
        return self.learner.read(self.for_learner(self.inputs.transform(X)))

    def batch(self, X: Table, run: _core.Execution) -> Batch:
        table = self.inputs.transform(X)
        rows = self.learner.read(self.for_learner(table, run), run)
        return Batch(rows, self.inputs.noise_scales(table, run))


def fit_on_all_rows(
    problem: Problem, run: _core.Execution, *, weigh_by_noise: bool = False
) -> tuple[Fit, Batch]:
    """Learn on a pilot, if anything is to be learned, and then fit on every row.

    Given the pilot, the fit treats the other rows as it would treat a test row. Also returns the
    training rows, which may share memory with the user's. `weigh_by_noise` needs "exact".
    """
    y, seed = problem.y, problem.settings.seed
    learner: Any = problem.learner.for_all_rows(problem.settings)
    tunes = learner.needs_pilot()
    learns = tunes or needs_fitting(problem.preprocessor) or problem.adaptive
    partition = _pilot_if(learns, problem)
    inputs = _learn_preprocessor(problem, learner, partition)
    table = inputs.transform(problem.X)
    checks_later = not problem.adaptive and learner.fit_checks_many_rows(len(y))
    surveyed = learner.survey(table, check=learns and not checks_later)
    if tunes or learner.narrows(surveyed):
        if not learns:
            partition, surveyed = _pilot_if(True, problem), learner.survey(table, check=True)
        pilot = partition.learning_rows(surveyed, y)
        # Tuning would name a bad row by its place in the pilot.
        if checks_later and not np.isfinite(pilot.X.values).all():
            learner.survey(table, check=True)
        learner = learner.tune(pilot, run)
    if problem.adaptive:
        pilot = partition.learning_rows(surveyed if weigh_by_noise else _encoded(table), y)
        ridge = learner.options(pilot.X) if weigh_by_noise else None
        inputs = inputs.with_noise(Noise.learn(pilot, ridge, seed, run))
    scales = inputs.noise_scales(surveyed if weigh_by_noise else table, run)
    learner, rows = learner.fit_all(table, surveyed, y, run, *([scales] if weigh_by_noise else []))
    return Fit(partition, inputs, learner), Batch(rows, scales)


def split_rows(problem: Problem, least_scores: int) -> Partition:
    """For `fit_on_learning_rows`. A model that is fitted already leaves only the noise to learn."""
    groups, share, seed = problem.weights.groups, problem.calibration_size, problem.settings.seed
    if "refits" in problem.learner.offers:
        if groups is not None:
            return Partition.of_groups(groups, problem.strata, share, seed)
        return Partition.split(len(problem.y), problem.strata, share, least_scores, seed)
    if needs_fitting(problem.preprocessor):
        raise ValueError(
            "the estimator is fitted already but the preprocessor is not, so their columns would "
            "not agree; pass the fitted preprocessor as a FrozenEstimator too"
        )
    if problem.adaptive and groups is not None:
        return Partition.of_groups(groups, problem.strata, 2 / 3, seed)
    if problem.adaptive:
        return Partition.with_error_rows(len(problem.y), problem.strata, seed)
    return Partition.all_scored(len(problem.y), problem.strata)


def fit_on_learning_rows(
    problem: Problem, partition: Partition, run: _core.Execution, *, encode_text: bool = False
) -> tuple[Fit, Table]:
    """Learn everything, the model too, from rows that give no score.

    Also returns the scored rows, transformed. With `encode_text`, a user's model gets a frame's
    text as numbers, unless it reads the frame itself.
    """
    learner = problem.learner
    inputs = _learn_preprocessor(problem, learner, partition)
    table = inputs.transform(problem.X)
    if "refits" in learner.offers:
        is_own_frame = not learner.needs_table and has_columns(table)
        may_encode = encode_text and is_own_frame and not may_pick_columns(learner.model)
        fit = fit_on_frame if may_encode else fit_as_given
        inputs, learner, table = fit(problem, partition, inputs, table)
    return Fit(partition, inputs, learner), partition.scored_rows(table)


def fit_with_errors(
    problem: Problem, partition: Partition, run: _core.Execution
) -> tuple[Fit, Table, ErrorNoise | None]:
    """As `fit_on_learning_rows`. If widths adapt, it also learns the size of the model's errors.

    Those are errors on learning rows that the model has not seen. Where they are more than a tenth
    of the learning rows, the model is then fitted again, on all of them.
    """
    plain, refits = replace(problem, adaptive=False), "refits" in problem.learner.offers
    trial, errors = (
        partition.hold_back_errors(problem.settings.seed)
        if refits and problem.adaptive
        else (partition, partition)
    )
    if not problem.adaptive or errors.n_learning < _engine.LEAST_ERROR_ROWS:
        return *fit_on_learning_rows(plain, partition, run), None
    fit, table = fit_on_learning_rows(plain, trial, run)
    rows = errors.learning_rows(problem.X, problem.y)
    outputs = fit.learner.ask(table if refits else fit.inputs.transform(rows.X))
    described = problem.score.describe(outputs, {})
    noise = ErrorNoise.learn(problem.score.rule, rows, described, fit.inputs.preprocessor)
    if refits and 10 * errors.n_learning > partition.n_learning:
        fit, table = fit_on_learning_rows(plain, partition, run)
    elif refits:
        table = partition.scored_rows(fit.inputs.transform(problem.X))
    return replace(fit, partition=partition), table, noise


def fit_locally(problem: Problem, run: _core.Execution) -> tuple[Fit, Floats]:
    """As `fit_on_learning_rows`, for the local model, which learns its own noise scale.

    Also returns the scored rows, as the learner reads them.
    """
    learner: Any = problem.learner
    seed = problem.settings.seed
    if problem.weights.groups is None:
        partition = Partition.for_local_model(len(problem.y), problem.strata, seed)
    else:
        partition = split_rows(problem, 0)
    inputs = _learn_preprocessor(problem, learner, partition)
    table = inputs.transform(problem.X)
    surveyed = learner.survey(table, check=True)
    rows = partition.learning_rows(surveyed, problem.y)
    learner = learner.fit_local(rows, table, problem.adaptive, seed, run)
    return Fit(partition, inputs, learner), surveyed.values[partition.scored]


def fit_default_classifier(problem: Problem, options: dict[str, Any]) -> tuple[Fit, str]:
    """The engine learns only from the rows that give no score. Also returns its method."""
    learner: Any = problem.learner
    codes = problem.y.astype("int64", copy=False)
    partition, roles = Partition.for_default_classifier(codes, problem.strata, options)
    inputs = _learn_preprocessor(problem, learner, partition)
    learner = learner.fit_with_roles(inputs.transform(problem.X), codes, options, roles)
    return Fit(partition, inputs, learner), roles["method"]


def fit_each(
    problem: Problem, work: Callable[..., Any], tasks: Iterable[tuple[Any, ...]], count: int
) -> list[Any]:
    """For many splits. A task is a seed, and then the arguments of `work` after its problem."""
    n_jobs, verbose = problem.settings.n_jobs, problem.settings.verbose
    threads = None if n_jobs is None else 1
    calls = (
        (replace(problem, settings=Settings(seed, threads, False), cv=None), *rest)
        for seed, *rest in tasks
    )
    return run_all(work, calls, count, "splits", n_jobs, verbose)


def split_assumptions(learner: Learner) -> tuple[str, ...]:
    """What `fit_on_learning_rows` rests on."""
    settings = (FIXED_SETTINGS,) if "refits" in learner.offers else ()
    return (*settings, *learner.fit_assumptions(), ROW_BY_ROW_MODEL)


def assumptions_of(problem: Problem) -> tuple[str, ...]:
    """What any method assumes of the model's and the preprocessor's past.

    `split_assumptions` holds the model's too, so drop repeats when you join them.
    """
    of_preprocessor = refit_assumptions("preprocessor", problem.preprocessor)
    return (*problem.learner.fit_assumptions(), *of_preprocessor)


def _pilot_if(needed: bool, problem: Problem) -> Partition:
    if needed:
        return Partition.with_pilot(len(problem.y), problem.strata, problem.settings.seed)
    return Partition.all_scored(len(problem.y), problem.strata)


def _learn_preprocessor(problem: Problem, learner: Learner, partition: Partition) -> Inputs:
    # A preprocessor may make the kernel that the model takes.
    if problem.preprocessor is not None:
        refuse_pairwise("preprocessor", problem.preprocessor)
    elif not learner.needs_table:
        refuse_pairwise("estimator", learner.model)
    inputs = Inputs(problem.preprocessor, dense=problem.adaptive or learner.needs_table)
    if not needs_fitting(problem.preprocessor):
        return inputs
    rows = partition.learning_rows(problem.X, problem.y)
    rows = replace(rows, y=problem.as_given(rows.y))
    return inputs.with_preprocessor(problem.preprocessor, rows, problem.settings.seed)


def _encoded(table: Table) -> Encoded:
    rows = encode(table, allow_nan=True)
    rows.require_usable(allow_nan=True)
    return rows
