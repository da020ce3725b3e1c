"""The bound on MoVE's chance of a bad answer."""

from leaveout._core import voting as core
from leaveout._options import check_count, check_flag, check_real


def vote_tail_bound(
    p_best: float,
    p_bad: float,
    *,
    n_samples: int,
    subsample_size: int,
    n_subsamples: int,
    log: bool = False,
) -> float:
    """Bound the probability that `move` returns a bad answer, for i.i.d. rows.

    The bound holds at every sample size, ties included, and does not cover `rove`. The two
    probabilities describe the learner on fresh data. Observed vote shares only estimate them, and
    give no guarantee when put in their place.

    Parameters
    ----------
    p_best : float
        The largest probability of any one answer, from `subsample_size` fresh rows.
    p_bad : float
        The total probability of all bad answers.
    n_samples, subsample_size, n_subsamples : int
        The rows in the data, the rows in a subsample, and the number of subsamples.
    log : bool, default=False
        Return the natural logarithm, which does not underflow.

    Returns
    -------
    float
        1 unless ``p_best > p_bad``. A bound below 2.2e-308 is rounded up to that.

    Examples
    --------
    >>> from leaveout import vote_tail_bound
    >>> bound = vote_tail_bound(0.8, 0.2, n_samples=6000, subsample_size=30, n_subsamples=200)
    >>> bound < 1e-9
    True
    """
    p_best, p_bad = check_real("p_best", p_best, 0, 1), check_real("p_bad", p_bad, 0, 1)
    most = core.MOST_TAIL_BOUND_SIZE
    sizes = {
        "n_samples": check_count("n_samples", n_samples, 1, most),
        "subsample_size": check_count("subsample_size", subsample_size, 1, most),
        "n_subsamples": check_count("n_subsamples", n_subsamples, 1, most),
    }
    return core.tail_bound(p_best, p_bad, sizes, check_flag("log", log))
