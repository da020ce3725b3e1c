"""The base of the models that bound their own movement."""

from collections.abc import Iterator
from typing import Self

from sklearn.base import clone

from leaveout import _core
from leaveout._options import draw_seed
from leaveout._running import engine
from leaveout._types import Floats, Table
from leaveout.conformal._assumptions import SEED_AVERAGE
from leaveout.conformal._bound import Block, StabilityBound
from leaveout.conformal._models._base import BuiltInModel


class StableModel(BuiltInModel):
    # What the guarantee rests on beyond exchangeability, and how to shrink a large bound.
    _assumptions: tuple[str, ...] = ()
    _remedy: str

    @property
    def bound_is_proven(self) -> bool:
        """Whether `stability_bounds` is a theorem. If not, intervals are labelled heuristic."""
        return True

    def stability_bounds(self, X_test: Table) -> Iterator[StabilityBound]:
        """Yield blocks that bound how far each of these rows, added alone, could move the fit.

        They refer to a refit with the same settings, tuned ones included.
        """
        values = self._encode_new(X_test)
        with engine(self.n_jobs, self.verbose) as run:
            return iter([StabilityBound(**block) for block in self._bounds(values, run)])

    def _bounds(self, values: Floats, run: _core.Execution) -> list[Block]:
        raise NotImplementedError

    def _half_replace_bounds(self, values: Floats, run: _core.Execution) -> list[Block]:
        """Valid as `_bounds` are; replace-one intervals use twice these."""
        return self._bounds(values, run)


class RandomisedModel(StableModel):
    """Draws shuffles or bags, in such a way that one more row at the end disturbs no other."""

    _assumptions: tuple[str, ...] = (SEED_AVERAGE,)

    def _for_all_rows(self, seed: int, n_jobs: int | None, verbose: bool) -> Self:
        # Both seeds count, so that varying either one averages over the shuffles or bags.
        own = 0 if self.random_state is None else draw_seed(self.random_state)
        return clone(self).set_params(
            random_state=(own + seed * 0x9E3779B97F4A7C15) % 2**64,
            n_jobs=self.n_jobs if n_jobs is None else n_jobs,
            verbose=self.verbose or verbose,
        )
