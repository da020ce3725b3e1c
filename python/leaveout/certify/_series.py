"""How strongly one series depends on its own past."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from leaveout._core import certify as core
from leaveout._data._arrays import as_vector
from leaveout._guarantee import warn
from leaveout._options import check_count
from leaveout._plotting import MAIN, MUTED, axes
from leaveout._running import engine
from leaveout.certify._estimate import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def integrated_time(x: ArrayLike) -> float:
    """Estimate τ_int = 1 + 2 Σ ρₖ, the factor by which dependence widens the variance of a mean.

    The sum is Geyer's initial monotone sequence. **The result is no relaxation time**: it misses
    slow modes that these rows happen not to show, so a `ReversibleChain` that is given it
    certifies nothing. With no model at hand, use `error_interval`.

    The result is a float marked as an estimate, as is arithmetic on it such as ``1 - 1 / tau``. A
    dependence model that is given one warns, and its certificates are heuristic. `float`, whole
    numbers and the functions of `math` and NumPy lose the mark: the certificate then says
    ``finite_sample``, and is no truer.

    Parameters
    ----------
    x : array of shape (n_samples,)
        In time order.

    Returns
    -------
    float
        1 for a constant series, and never below 1/log₁₀(max(n_samples, 10)).

    Warns
    -----
    LeaveoutWarning
        If the series is under 25 such times long and its neighbouring rows are clearly correlated.
        The estimate can then be many times too small.

    Examples
    --------
    >>> import numpy as np
    >>> from leaveout import integrated_time
    >>> each_five_times = np.random.default_rng(0).normal(size=4000).repeat(5)
    >>> round(integrated_time(each_five_times))
    5
    """
    with engine(1) as run:
        fields = core.integrated_time(as_vector("x", x), run)
    for message in fields["warnings"]:
        warn(message)
    return Estimate(fields["time"])


def plot_autocorrelation(
    x: ArrayLike, *, max_lag: int | None = None, ax: "Axes | None" = None
) -> "Axes":
    """Draw the autocorrelation of a series, and the band in which independent rows would stay.

    Parameters
    ----------
    x : array of shape (n_samples,)
        In time order; a classifier's errors, say.
    max_lag : int, optional
        By default three integrated times, and at least 20.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import numpy as np
    >>> from leaveout import plot_autocorrelation
    >>> each_five_times = np.random.default_rng(0).normal(size=400).repeat(5)
    >>> ax = plot_autocorrelation(each_five_times, max_lag=20)
    """
    values = as_vector("x", x)
    time = integrated_time(values)
    if max_lag is None:
        max_lag = min(len(values) - 1, max(20, round(3 * time)))
    with engine(1) as run:
        rho = core.autocorrelation(values, check_count("max_lag", max_lag, 0), run)
    ax = axes(ax)
    noise = 1.96 / np.sqrt(len(values))
    ax.axhspan(-noise, noise, color=MUTED, alpha=0.3, linewidth=0, label="95% if independent")
    marker = "." if len(rho) <= 60 else ""
    ax.plot(rho, color=MAIN, marker=marker, label=f"integrated time {time:.3g}")
    ax.set(xlabel="lag in rows", ylabel="autocorrelation")
    ax.locator_params(axis="x", integer=True)
    ax.legend(frameon=False, loc="upper right")
    return ax
