"""Split conformal intervals, for any regressor and any score."""

from dataclasses import replace

from leaveout._core import conformal as _engine
from leaveout._running import engine
from leaveout._types import Floats
from leaveout._user_models import warn_if_memorised
from leaveout.conformal._methods._base import Method, over_scales, times_scales
from leaveout.conformal._parts._fit import fit_on_learning_rows, split_assumptions, split_rows
from leaveout.conformal._parts._problem import Problem, Query
from leaveout.conformal._scores import Score


class Split(Method):
    """`level` is the confidence level that even a small sample should give finite intervals at.

    Unless the user gets to see the model, as `is_shown` says, it keeps only what predictions need.
    """

    name = "split"
    needs = frozenset({"predictions"})

    def __init__(self, problem: Problem, level: float = 0.9, is_shown: bool = True) -> None:
        partition = split_rows(problem, _engine.scores_needed(level))
        y, self.score, scales = problem.y[partition.scored], problem.score, None
        with problem.settings.engine() as run:
            self.fit, table = fit_on_learning_rows(problem, partition, run)
            if not is_shown:
                self.fit = replace(self.fit, learner=self.fit.learner.predictor())
            predictions = self.fit.learner.ask(table).values
            if len(y) > 0:
                scales = self.fit.inputs.noise_scales(table, run)
        if "refits" not in problem.learner.offers:
            warn_if_memorised("the fitted model", predictions, y)
        self.scores = partition.calibrate(over_scales(self.score.scores(predictions, y), scales))
        self.typical_size = _engine.typical_size(problem.y)

    @classmethod
    def takes(cls, score: Score) -> bool:
        return True

    @property
    def calibration(self) -> _engine.Calibration:
        return self.scores

    def predict(self, query: Query) -> Floats:
        return self.fit.learner.ask(self.fit.inputs.transform(query.X)).values

    def intervals(self, query: Query) -> Floats:
        return self.predict_with_intervals(query)[1]

    def predict_with_intervals(self, query: Query) -> tuple[Floats, Floats]:
        table = self.fit.inputs.transform(query.X)
        with engine(query.n_jobs) as run:
            scales = self.fit.inputs.noise_scales(table, run)
        outputs = self.fit.learner.ask(table)
        centers = outputs.values
        ends, size = self.ends(centers, scales, query), self.typical_size
        return centers, _engine.allow_for_rounding(ends, centers, outputs.epsilon, size)

    def ends(self, predictions: Floats, scales: Floats | None, query: Query) -> Floats:
        radii = self.scores.thresholds(query.levels, "both", len(predictions), query.strata, None)
        return self.score.intervals(predictions, times_scales(radii, scales))

    def assumptions(self, problem: Problem) -> tuple[str, ...]:
        return split_assumptions(problem.learner)
