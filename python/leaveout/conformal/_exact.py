"""Exact full conformal intervals, for `StableRidge`."""

from leaveout import _core
from leaveout._core import conformal as _engine
from leaveout._running import engine
from leaveout._types import Floats
from leaveout.conformal._method import Method, Problem, Query, coverage_guarantee
from leaveout.conformal._model import NO_SCALES
from leaveout.conformal._pilot import FIXED_SETTINGS, Pilot
from leaveout.conformal._preprocessing import preprocess_dense
from leaveout.conformal._ridge import StableRidge


class Exact(Method):
    estimator: StableRidge

    def __init__(self, problem: Problem) -> None:
        with engine(problem.n_jobs, problem.verbose) as run:
            pilot = Pilot(problem, run)
            assert isinstance(pilot.model, StableRidge)
            self.estimator, self.scored_strata = pilot.model, pilot.scored_strata
            self.preprocessor = pilot.preprocessor
            self.noise = None
            if problem.adaptive:
                options, variables = self.estimator._options(pilot.X), pilot.X.encoder.sources
                self.noise = _engine.fit_noise_scale(
                    pilot.X.values, pilot.y, options, variables, run
                )
            scales = self._noise_scales(pilot.training.values, run)
            self.estimator._fit_tuned(pilot.training, problem.y, self.estimator, run, scales)
        self.guarantee = coverage_guarantee(problem, FIXED_SETTINGS)

    def _noise_scales(self, values: Floats, run: _core.Execution) -> Floats:
        return NO_SCALES if self.noise is None else self.noise.predict(values, run)

    def _encode(self, query: Query) -> Floats:
        return self.estimator._encode_new(preprocess_dense(self.preprocessor, query.X))

    def predict(self, query: Query) -> Floats:
        with engine(query.n_jobs, query.verbose) as run:
            return self.estimator._predict(self._encode(query), run)

    def intervals(self, query: Query) -> Floats:
        values = self._encode(query)
        with engine(query.n_jobs, query.verbose) as run:
            scales = self._noise_scales(values, run)
            request = (query.levels, self.scored_strata, query.strata, scales)
            return self.estimator._fit_.predict_interval(values, request, run)
