"""Certificates for a vote whose weights were learned on the stream."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from leaveout._core import certify as core
from leaveout._data._arrays import as_vector, require_2d
from leaveout._data._numpy import as_column, to_numpy
from leaveout._data._rows import require_same_rows
from leaveout._options import (
    check_choice,
    check_count,
    check_flag,
    check_fraction,
    check_positive,
    draw_seed,
)
from leaveout._plotting import ACCENT, MAIN, MUTED, axes
from leaveout._running import engine
from leaveout._types import Floats, RandomState, Table
from leaveout.certify._certificate import Certificate, certificate_fields
from leaveout.certify._dependence import Dependence, check_rows, native_model
from leaveout.certify._labels import encode_together, require_same_order

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False, eq=False)
class VoteCertificate(Certificate):
    """A `Certificate` for a weighted vote, in which a tie is an error.

    Attributes
    ----------
    margins : ndarray of shape (n_samples,)
        The weight on each row's label less the weight on all others, from −1 to 1.
    divergence : float
        ln(class_size) less the entropy of the weights: what learning them costs in PAC-Bayes.
    committee : tuple of (int, int) or None
        The pair (N, k) behind a PAC-Bayes bound, which rests on the chance that at most k of N
        voters drawn by weight are right.
    """

    margins: Floats
    divergence: float
    committee: tuple[int, int] | None

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the distribution of the margins, with the observed error and its bound.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional

        Returns
        -------
        matplotlib.axes.Axes
        """
        ax = axes(ax)
        grid = np.linspace(-1, 1, 801)
        shares = np.searchsorted(np.sort(self.margins), grid, side="right") / self.n_samples
        ax.axvline(0, color=MUTED, linewidth=0.8, label="tied vote")
        ax.step(grid, shares, where="post", color=MAIN, label="margins")
        bound = "vacuous" if self.vacuous else f"{self.upper:.3g}"
        ax.axhline(self.upper, color=ACCENT, label=f"certified error: {bound}")
        observed = f"observed error: {self.estimate:.3g}"
        ax.axhline(self.estimate, color=MUTED, linestyle="--", label=observed)
        ax.set(xlabel="margin", ylabel="share of rows at or below", xlim=(-1, 1), ylim=(0, 1.02))
        ax.set_xticks([-1, -0.5, 0, 0.5, 1])
        ax.legend(loc="upper left", bbox_to_anchor=(0, 0.96), framealpha=1, edgecolor="none")
        return ax


def certify_vote(
    votes: Table,
    y: ArrayLike,
    *,
    dependence: Dependence,
    class_size: int,
    weights: ArrayLike | None = None,
    confidence_level: float = 0.95,
    method: str = "pac_bayes",
    margin: float = 0.2,
    block_length: int | None = None,
    check_order: bool = True,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> VoteCertificate:
    """Bound the error rate of a weighted vote, on the same rows that chose its weights.

    The class of voters must have been fixed before the rows. Voters that were themselves fitted
    to them, such as the trees of a forest, get no certificate here: use `certify_classifier` on
    later rows.

    Parameters
    ----------
    votes : array or frame of shape (n_samples, n_voters)
        Each voter's predicted label, with rows in time order. Any number of classes works, and a
        C-ordered int8 array is read without a copy.
    y : array of shape (n_samples,)
        The true labels.
    dependence : Dependence
    class_size : int
        The number of voters that the learner could have picked, not only of those passed.
    weights : array of shape (n_voters,), optional
        At least 0, on any scale. Equal by default.
    confidence_level : float, default 0.95
    method : {"pac_bayes", "rademacher", "empirical_rademacher"}, default "pac_bayes"
        ``"rademacher"`` is Habib and Shihab's margin bound. ``"empirical_rademacher"`` measures
        the complexity of the class, and needs a column for every voter in it. Both are usually far
        looser than ``"pac_bayes"``. Taking the smallest of several voids the guarantee.
    margin : float, default 0.2
        The margin θ in (0, 1] of the Rademacher methods. Choose it without looking at the rows.
    block_length : int, optional
        The length of the blocks, or for ``"pac_bayes"`` the spacing of the rows. By default it
        follows from the dependence model. Choose it without looking at the rows.
    check_order : bool, default True
        As in `certify_error`, on the errors of the vote.
    random_state : int, RandomState, Generator or None, default 0
        For the signs of ``"empirical_rademacher"``.
    n_jobs : int, optional
        Threads; all cores by default.
    verbose : bool, default False
        Show a progress bar.

    Returns
    -------
    VoteCertificate

    Examples
    --------
    >>> import numpy as np
    >>> from leaveout import Independent, certify_vote
    >>> random = np.random.default_rng(0)
    >>> y = random.integers(2, size=2000)
    >>> votes = np.where(random.random((2000, 5)) < 0.1, 1 - y[:, None], y[:, None])
    >>> certificate = certify_vote(votes, y, dependence=Independent(), class_size=5)
    >>> round(certificate.upper, 2)
    0.02
    """
    model = native_model(dependence)
    options = {
        "class_size": check_count("class_size", class_size, 1, core.LARGEST_INDEX),
        "confidence_level": check_fraction("confidence_level", confidence_level),
        "method": check_choice("method", method, core.VOTE_METHODS),
        "margin": check_positive("margin", margin),
        "block_length": check_rows("block_length", block_length),
        "seed": draw_seed(random_state),
        "check_order": check_flag("check_order", check_order),
    }
    table, labels = to_numpy("votes", votes), as_column("y", y)
    require_2d("votes", table.shape)
    require_same_rows("votes", len(table), "y", len(labels))
    require_same_order("weights", weights, "votes", votes)
    shares = np.empty(0) if weights is None else as_vector("weights", weights, finite=False)
    if weights is not None and len(shares) == 0:
        raise ValueError("weights is empty; give one weight for each voter, or None for equal ones")
    codes, truth = encode_together("votes", table, labels)
    certify = core.certify_narrow_vote if codes.dtype == np.int8 else core.certify_wide_vote
    with engine(n_jobs, verbose) as run:
        fields = certificate_fields(certify(codes, truth, shares, model, options, run))
    if (committee := fields["committee"]) is not None:
        fields["committee"] = (committee["size"], committee["most_right"])
    return VoteCertificate(**fields)
