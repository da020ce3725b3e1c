"""Tests of whether the order of the scores matters."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from leaveout._base import Result
from leaveout._core import checks as core
from leaveout._data._arrays import as_vector
from leaveout._guarantee import Guarantee, guarantee_from
from leaveout._options import draw_seed
from leaveout._running import engine
from leaveout._types import Floats, RandomState
from leaveout.conformal._plots._drift import plot_ranks

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False, eq=False)
class ExchangeabilityCheck(Result):
    """The result of `check_exchangeability`.

    Attributes
    ----------
    p_value : float
        From 0.001 to 1. A small one says that the order of the scores matters. A large one proves
        nothing.
    finding : str
        What was found, in words.
    statistics : dict of str to float
        ``"level_drift"``, ``"spread_drift"``, ``"level_dependence"`` and ``"spread_dependence"``.
        The p-value is that of the largest. On untied shuffled scores it is seldom above 3.5.
    ranks : ndarray of shape (n_samples,)
        Each score's mid-rank as a share, between 0 and 1.
    n_permutations : int
        The random orders that were drawn.
    guarantee : Guarantee
    """

    p_value: float
    finding: str
    statistics: dict[str, float]
    ranks: Floats
    n_permutations: int
    guarantee: Guarantee

    def _summary(self) -> dict[str, object]:
        return {"p_value": self.p_value, "finding": self.finding, "scores": f"{len(self.ranks):,}"}

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the ranks in row order, with their quartiles in blocks of neighbouring rows.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional

        Returns
        -------
        matplotlib.axes.Axes
        """
        return plot_ranks(self, ax)


def check_exchangeability(
    scores: ArrayLike,
    *,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> ExchangeabilityCheck:
    """Test whether scores drift along the rows, or depend on their neighbours.

    Conformal guarantees assume that rows are exchangeable: every order of them is equally likely.
    This permutation test can show that they are not. Passing proves nothing, since shuffling hides
    dependence and does not remove it.

    Parameters
    ----------
    scores : array of shape (n_samples,)
        One for each row, in the order in which the rows were collected, such as the signed
        residuals of held-out rows. From 2 to 10,000,000 of them; ties and infinities are allowed.
    random_state : int, RandomState, Generator or None, default 0
        For the random orders.
    n_jobs : int, optional
        Threads; all cores by default.
    verbose : bool, default False
        Show a progress bar.

    Returns
    -------
    ExchangeabilityCheck

    Examples
    --------
    >>> import numpy as np
    >>> from leaveout import check_exchangeability
    >>> residuals = np.random.default_rng(0).normal(size=500) + np.linspace(0, 2, 500)
    >>> check_exchangeability(residuals).p_value
    0.001
    """
    values, seed = as_vector("scores", scores, finite=False), draw_seed(random_state)
    with engine(n_jobs, verbose) as run:
        fields = core.check_exchangeability(values, seed, run)
    fields["guarantee"] = guarantee_from(fields["guarantee"])
    return ExchangeabilityCheck(**fields)


def looks_ordered(scores: Floats, seed: int) -> bool:
    """Whether scores in row order fail the test of exchangeability at p = 0.001.

    It reads at most 2,048 of them. They may be infinite but not NaN, and there may be none.
    """
    return core.looks_ordered(scores, seed)
