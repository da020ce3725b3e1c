"""The sets of the default classifier, which the engine tunes, fits and calibrates as a whole."""

from typing import Any

from leaveout._core import classifier as _engine
from leaveout._running import engine
from leaveout._types import Booleans, Floats
from leaveout.conformal._parts._fit import fit_default_classifier
from leaveout.conformal._parts._problem import Query
from leaveout.conformal._parts._set_problem import SetProblem
from leaveout.conformal._set_methods._base import SetMethod


class DefaultSets(SetMethod):
    """Exact or local, as suits the number of rows. A fit's `name` says which."""

    name = "auto"
    needs = frozenset({"own_sets"})
    weightings = ("shift",)

    def __init__(self, problem: SetProblem) -> None:
        options = {
            "method": self.name,
            "class_conditional": problem.class_conditional,
            "seed": problem.settings.seed,
            "shift_weights": problem.weights.shift,
        }
        self.fit, self.name = fit_default_classifier(problem, options)

    @property
    def _fitted(self) -> _engine.FittedClassifier:
        return self.fit.learner.engine_fit

    def sets(self, query: Query) -> Booleans:
        with engine(query.n_jobs, query.verbose) as run:
            return self._fitted.sets(self.fit.batch(query.X, run).rows, query.set_request(), run)

    def p_values(self, query: Query) -> Floats:
        with engine(query.n_jobs, query.verbose) as run:
            rows = self.fit.batch(query.X, run).rows
            return self._fitted.p_values(rows, query.strata, query.weights, run)

    def probabilities(self, query: Query) -> Floats:
        with engine(query.n_jobs, query.verbose) as run:
            return self._fitted.probabilities(self.fit.batch(query.X, run).rows, run)

    def scores_in_order(self, n_jobs: int | None) -> Floats:
        return self._fitted.scores()

    def counts(self, level: float, stratum: int, weight: float = 1) -> dict[str, Any]:
        return self._fitted.counts(level, stratum, weight)

    def how_to_score_more(self) -> str:
        has_pilot = self.fit.partition.has_learning_rows
        return 'Some rows tune the model; method="cross" scores nearly all' if has_pilot else ""


class ExactSets(DefaultSets):
    name = "exact"


class LocalSets(DefaultSets):
    name = "local"
