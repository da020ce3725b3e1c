"""P-values from one ridge fit on the training and test rows together."""

import numpy as np
from sklearn.base import clone

from leaveout._core import selection as _engine
from leaveout._data._encoded import Encoded
from leaveout._running import engine
from leaveout._types import Floats
from leaveout.conformal._assumptions import FIXED_SETTINGS
from leaveout.conformal._p_values._base import Outcomes, PValues
from leaveout.conformal._parts._learners import RidgeLearner
from leaveout.conformal._parts._partition import symmetric_sample
from leaveout.conformal._parts._problem import Problem, Query


class Transductive(PValues):
    """Test rows count as nulls. All rows are treated alike, so none needs to be set aside."""

    name = "transductive"
    needs = frozenset({"exact"})

    def __init__(self, problem: Problem, outcomes: Outcomes) -> None:
        self.learner = RidgeLearner(clone(problem.learner.model))
        rows = self.learner.survey(problem.X, check=True)
        self.rows = Encoded(rows.values.copy(), rows.encoder)
        self.labels, self.seed = problem.y, problem.settings.seed

    @property
    def validity(self) -> str:
        return "shared_scores"

    @property
    def assumptions(self) -> tuple[str, ...]:
        return (FIXED_SETTINGS,)

    @property
    def n_scored(self) -> int:
        return len(self.labels)

    def compute(self, query: Query) -> Floats:
        learner = self.learner
        rows = learner.survey_together(self.rows, query.X)
        with engine(query.n_jobs, query.verbose) as run:
            if learner.needs_pilot():
                labels = np.pad(self.labels, (0, len(rows.values) - len(self.labels)))
                learner = learner.tune(symmetric_sample(rows, labels, self.seed), run)
            return _engine.transductive_p_values(
                rows.values, self.labels, learner.options(rows), run
            )
