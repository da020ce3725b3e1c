"""What `move` and `rove` return."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from leaveout._base import Result
from leaveout._guarantee import Guarantee
from leaveout._types import Floats, Integers
from leaveout.voting._plots import describe, plot_answers, plot_candidates

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False, eq=False)
class _Vote(Result):
    candidates: list[Any]
    winner_index: int
    vote_shares: Floats
    n_abstentions: int
    decisive: bool
    guarantee: Guarantee

    @property
    def winner(self) -> Any:
        """The winning answer."""
        return self.candidates[self.winner_index]

    def _users_values(self) -> list[Any]:
        return [self.candidates]

    def _summary(self) -> dict[str, object]:
        others = np.delete(self.vote_shares, self.winner_index)
        runner_up = f" (runner-up {others.max():.1%})" if others.size else ""
        return {
            "winner": describe(self.winner),
            "vote share": f"{self.vote_shares[self.winner_index]:.1%}{runner_up}",
            "decisive": "yes" if self.decisive else "no",
            "candidates": len(self.candidates),
            "abstentions": self.n_abstentions,
        }


@dataclass(frozen=True, repr=False, eq=False)
class MoVEResult(_Vote):
    """The outcome of `move`.

    Attributes
    ----------
    winner : object
        The most frequent answer, ``candidates[winner_index]``.
    candidates : list
        The distinct answers, in the order in which they were first seen.
    winner_index : int
    vote_shares : ndarray
        For each candidate, the share of all subsamples, abstentions included, that gave it.
    n_abstentions : int
        The subsamples on which the learner returned None.
    n_subsamples, subsample_size : int
    decisive : bool
        False if no answer repeated, the winner's lead is within two standard errors of a tie, or
        there was nothing to vote on. It concerns the draw of the subsamples, not that of the data.
    guarantee : Guarantee
    """

    n_subsamples: int
    subsample_size: int

    def _summary(self) -> dict[str, object]:
        sizes = f"{self.n_subsamples:,} of {self.subsample_size:,} rows"
        return {**super()._summary(), "subsamples": sizes}

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the vote shares of the leading answers on `ax`, or a new figure; return the axes."""
        return plot_answers(self.vote_shares, self.winner_index, self.candidates, ax)


@dataclass(frozen=True, repr=False, eq=False)
class ROVEResult(_Vote):
    """The outcome of `rove`.

    Attributes
    ----------
    winner : object
        The answer with most votes, ``candidates[winner_index]``.
    candidates : list
        The answers in the order of fitting, without abstentions and, if `discrete`, repeats.
    winner_index : int
    vote_shares : ndarray
        One for each candidate. A subsample may vote for several, so they need not sum to 1.
    median_gaps : ndarray
        How far each candidate's mean loss typically lies above the best on a voting subsample.
    candidate_sizes : ndarray
        The rows that each candidate was fitted on.
    epsilon : float
        The largest gap that earned a vote.
    n_abstentions : int
        The subsamples on which the learner returned None.
    discrete : bool
    decisive : bool
        False if every candidate got every vote, the winner got under a quarter, a discrete rival
        came within two standard errors, or there was nothing to vote on. Continuous candidates are
        alike by design, so a near tie among them does not count.
    guarantee : Guarantee
        Always heuristic.
    """

    median_gaps: Floats
    candidate_sizes: Integers
    epsilon: float
    discrete: bool

    def _summary(self) -> dict[str, object]:
        return {**super()._summary(), "epsilon": self.epsilon}

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the candidates' vote shares on `ax`, or a new figure; return the axes."""
        shares, winner = self.vote_shares, self.winner_index
        if self.discrete:
            return plot_answers(shares, winner, self.candidates, ax)
        return plot_candidates(shares, winner, self.candidate_sizes, self.epsilon, ax)
