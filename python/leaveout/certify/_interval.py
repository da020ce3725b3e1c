"""Two-sided intervals for the error of a fixed model."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from leaveout._base import Result
from leaveout._core import certify as core
from leaveout._data._arrays import as_vector
from leaveout._guarantee import Guarantee, guarantee_from, warn
from leaveout._options import check_choice, check_count, check_flag, check_fraction, draw_seed
from leaveout._running import engine
from leaveout._types import RandomState
from leaveout.certify._dependence import Dependence, check_rows, native_model
from leaveout.certify._fixed import error_options


@dataclass(frozen=True, repr=False, eq=False)
class ErrorInterval(Result):
    """An interval for the mean error under the stream's stationary law.

    Attributes
    ----------
    lower, upper : float
    estimate : float
        The mean error on all the rows.
    effective_size : float
        The number of independent rows that the interval treats the stream as worth.
    method : str
    confidence_level : float
    n_samples : int
    block_length : int
        The length of a batch or block, or the spacing of the rows used.
    guarantee : Guarantee
    """

    lower: float
    upper: float
    estimate: float
    effective_size: float
    method: str
    confidence_level: float
    n_samples: int
    block_length: int
    guarantee: Guarantee

    def _summary(self) -> dict[str, object]:
        return {
            "interval": f"[{self.lower:.4g}, {self.upper:.4g}]",
            "estimate": self.estimate,
            "method": self.method,
            "rows": f"{self.n_samples:,}, effective size {self.effective_size:,.0f}",
        }


def error_interval(
    errors: ArrayLike,
    *,
    confidence_level: float = 0.95,
    method: str = "auto",
    dependence: Dependence | None = None,
    gap: int | None = None,
    block_length: int | None = None,
    n_resamples: int = 1000,
    check_order: bool = True,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> ErrorInterval:
    """An interval for the error of a model that was fixed before these rows.

    Without `dependence` it measures the dependence from the errors, and is asymptotic. With it,
    it is `certify_error` on each side, and holds at any sample size.

    Parameters
    ----------
    errors : array of shape (n_samples,)
        0 or 1 for each row, in time order. Batch means and the bootstrap take any finite loss.
    confidence_level : float, default 0.95
    method : str, default "auto"
        Without `dependence`: ``"batch_means"``, Student's interval on the means of ten batches;
        ``"effective_size"``, Clopper-Pearson on the number of rows that those batches are worth,
        which keeps its coverage when errors are rare; or ``"block_bootstrap"``, the circular
        percentile interval. ``"auto"`` is ``"effective_size"`` for errors of 0 or 1 and otherwise
        ``"batch_means"``. With `dependence`: a method of `certify_error`.
    dependence : Dependence, optional
    gap : int, optional
        As in `certify_error`. It needs `dependence`.
    block_length : int, optional
        Rows in a batch or block, up to half the stream. By default a batch is a tenth of the
        stream, and the bootstrap follows Politis and White's rule.
    n_resamples : int, default 1000
        For the bootstrap.
    check_order : bool, default True
        As in `certify_error`.
    random_state : int, RandomState, Generator or None, default 0
        For the bootstrap.
    n_jobs : int, optional
        Threads; all cores by default.
    verbose : bool, default False
        Show a progress bar.

    Returns
    -------
    ErrorInterval

    Warns
    -----
    LeaveoutWarning
        If the blocks or the stream are short beside the dependence, the errors are constant, or
        they contradict ``Independent()``.

    Examples
    --------
    >>> import numpy as np
    >>> from leaveout import error_interval
    >>> errors = np.random.default_rng(0).permutation(4000) < 240
    >>> interval = error_interval(errors)
    >>> round(interval.lower, 2), round(interval.upper, 2), interval.guarantee.kind
    (0.05, 0.07, 'asymptotic')
    """
    method = check_choice("method", method, core.INTERVAL_METHODS + core.ERROR_METHODS[1:])
    length, seed = check_rows("block_length", block_length), draw_seed(random_state)
    n_resamples = check_count("n_resamples", n_resamples, core.FEWEST_RESAMPLES)
    check_order = check_flag("check_order", check_order)
    values = as_vector("errors", errors, finite=False)
    with engine(n_jobs, verbose) as run:
        if dependence is None:
            if method not in core.INTERVAL_METHODS or gap is not None:
                given = f"method={method!r}" if gap is None else f"gap={gap!r}"
                raise ValueError(f"{given} needs a dependence model; pass dependence too")
            options = {
                "confidence_level": check_fraction("confidence_level", confidence_level),
                "method": method,
                "block_length": length,
                "n_resamples": n_resamples,
                "seed": seed,
            }
            fields = core.error_interval(values, options, run)
        else:
            if method not in core.ERROR_METHODS or length is not None:
                given = f"method={method!r}" if length is None else f"block_length={length}"
                raise ValueError(f"{given} is for unknown dependence; leave it or dependence out")
            sided = error_options(confidence_level, method, gap, check_order)
            fields = core.certified_interval(values, native_model(dependence), sided, run)
    for message in fields.pop("warnings"):
        warn(message)
    fields["guarantee"] = guarantee_from(fields["guarantee"])
    return ErrorInterval(**fields)
