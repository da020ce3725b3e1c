"""The slowest mixing under which a target is still certified."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from leaveout._base import Result
from leaveout._core import certify as core
from leaveout._data._arrays import as_vector
from leaveout._guarantee import Guarantee, guarantee_from, warn
from leaveout._options import check_fraction
from leaveout._plotting import ACCENT, MAIN, MUTED, axes, plain_number, use_plain_numbers
from leaveout._running import engine
from leaveout._types import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False, eq=False)
class RelaxationLimit(Result):
    """The result of `max_relaxation_time`.

    Attributes
    ----------
    relaxation_time : float or None
        The largest at which a `ReversibleChain` certifies the target. None if even 1 does not.
    apparent_time : float
        An estimate, from the errors' autocorrelation, of a lower bound on the true relaxation
        time. It can speak against the limit, but never for it.
    target : float
    estimate : float
        The error rate on all the rows.
    confidence_level : float
    n_samples : int
    curve_times, curve_bounds : ndarray
        A range of relaxation times, and the error rate that each certifies.
    guarantee : Guarantee
    """

    relaxation_time: float | None
    apparent_time: float
    target: float
    estimate: float
    confidence_level: float
    n_samples: int
    curve_times: Floats
    curve_bounds: Floats
    guarantee: Guarantee

    def _summary(self) -> dict[str, object]:
        none = f"none, since even a time of 1 certifies only {self.curve_bounds[0]:.4g}"
        return {
            "relaxation_time": self.relaxation_time or none,
            "apparent_time": self.apparent_time,
            "target": self.target,
            "estimate": self.estimate,
            "rows": f"{self.n_samples:,}",
        }

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the certified error rate against the relaxation time that is assumed.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional

        Returns
        -------
        matplotlib.axes.Axes
        """
        ax, target = axes(ax), plain_number(self.target, 6)
        ax.plot(self.curve_times, self.curve_bounds, color=MAIN, label="certified error")
        ax.axhline(self.target, color=MUTED, linestyle="--", label="target")
        ax.axhline(self.estimate, color=MUTED, linestyle=":", label="observed error")
        ax.axvspan(1, self.apparent_time, color=MUTED, alpha=0.2, label="too fast for the errors")
        title = f"no relaxation time certifies an error of {target}"
        if self.relaxation_time is not None:
            ax.axvline(self.relaxation_time, color=ACCENT, label="limit")
            time = f"{math.floor(100 * self.relaxation_time) / 100:,.2f}"  # Never above the limit.
            title = f"an error of {target} is certified up to a relaxation time of {time}"
        ax.set(xlabel="relaxation time, in rows", ylabel="error rate", xscale="log", title=title)
        ax.set(xlim=(1, self.curve_times[-1]), ylim=(0, None))
        use_plain_numbers(ax.xaxis, ax.yaxis)
        ax.tick_params(which="minor", labelbottom=False)
        ax.legend(loc="upper left", framealpha=1, edgecolor="none")
        return ax


def max_relaxation_time(
    errors: ArrayLike, target: float, *, confidence_level: float = 0.95
) -> RelaxationLimit:
    """Find how slowly the stream may mix with its error rate still certified at `target`.

    It is for when you do not know the relaxation time that `ReversibleChain` asks for. The result
    states an assumption for you to judge, and does not test it.

    Parameters
    ----------
    errors : array of shape (n_samples,)
        1 where the classifier errs and 0 where it is right, in time order. The classifier must
        have been chosen independently of these rows.
    target : float
        The error rate to certify, strictly between 0 and 1. You may try several.
    confidence_level : float, default 0.95

    Returns
    -------
    RelaxationLimit

    Warns
    -----
    LeaveoutWarning
        If the errors themselves look slower than the limit allows.

    Examples
    --------
    >>> import numpy as np
    >>> from leaveout import max_relaxation_time
    >>> errors = np.random.default_rng(0).permutation(4000) < 240
    >>> round(max_relaxation_time(errors, 0.1).relaxation_time, 2)
    7.85
    """
    target = check_fraction("target", target)
    level = check_fraction("confidence_level", confidence_level)
    with engine(1) as run:
        fields = core.max_relaxation_time(as_vector("errors", errors), target, level, run)
    for message in fields.pop("warnings"):
        warn(message)
    fields["guarantee"] = guarantee_from(fields["guarantee"])
    return RelaxationLimit(**fields)
