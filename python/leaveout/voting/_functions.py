"""MoVE and ROVE for plain functions."""

from collections.abc import Callable
from functools import partial
from typing import Any

from leaveout._core import voting as core
from leaveout._options import check_count, check_flag, draw_seed
from leaveout._types import RandomState
from leaveout.voting._data import Data
from leaveout.voting._job import Job
from leaveout.voting._results import MoVEResult, ROVEResult
from leaveout.voting._run import run_move, run_rove
from leaveout.voting._settings import (
    CandidateSize,
    Epsilon,
    Size,
    check_function,
    check_size,
    rove_options,
)


def move(
    learn: Callable[[Any], Any],
    data: Any,
    *,
    n_subsamples: int = 200,
    subsample_size: Size = None,
    key: Callable[[Any], Any] | None = None,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
    verbose: bool | int = False,
) -> MoVEResult:
    """Return the answer that a learner gives most often on random subsamples.

    For discrete answers: a choice, a set of features, the solution of an integer program. It finds
    what is typically best on `subsample_size` rows, which may not be what is best on average.

    Parameters
    ----------
    learn : callable
        ``learn(subsample)`` returns an answer, or None to abstain. What it raises reaches the
        caller, with a note of the subsample's number.
    data : array, frame, sparse matrix or list, or a tuple of them
        Subsamples have the same types, and keep the order of the rows.
    n_subsamples : int, default=200
        At most 1,000,000.
    subsample_size : int or float, optional
        A number of rows, or a share of them. The default is n/200, but at least 30 and at most n/5.
    key : callable, optional
        Answers count as the same if ``key(answer)`` is. Numbers, text, arrays, series and
        containers of them are compared by value without one.
    random_state : int, RandomState, Generator or None, default=0
        Seeds the subsamples.
    n_jobs : int, optional
        joblib workers. The default is one, or what `joblib.parallel_config` sets.
    verbose : bool, default=False
        Show a progress bar.

    Returns
    -------
    MoVEResult
        The first answer seen wins a tie.

    Warns
    -----
    LeaveoutWarning
        If no answer repeats, or the winner's lead is within two standard errors of a tie.

    See Also
    --------
    rove : For continuous answers.
    vote_tail_bound : How unlikely a bad winner is.

    Examples
    --------
    >>> import numpy as np
    >>> from leaveout import move
    >>> costs = np.random.default_rng(0).normal(loc=[2, 1, 3], size=(500, 3))
    >>> costs[0, 1] = 1e6  # One wild row makes the cheapest option look the dearest.
    >>> move(lambda rows: int(rows.mean(axis=0).argmin()), costs).winner
    1
    """
    check_function("learn", learn)
    if key is not None:
        check_function("key", key)
    rows = Data(data, arrow_as_numpy=True)
    if subsample_size is not None:
        subsample_size = check_size("subsample_size", subsample_size, rows.n_rows)
    options = {
        "n_subsamples": check_count("n_subsamples", n_subsamples, 1, core.MOST_SUBSAMPLES),
        "subsample_size": subsample_size,
        "seed": draw_seed(random_state),
    }
    subsamples = core.plan_move(rows.n_rows, options)
    job = Job(rows, subsamples, partial(_without_number, learn), discrete=True, key=key)
    return run_move(job, n_jobs, verbose)


def rove(
    learn: Callable[[Any], Any],
    loss: Callable[[Any, Any], Any],
    data: Any,
    *,
    split: bool = False,
    discrete: bool = False,
    maximize: bool = False,
    epsilon: Epsilon = "auto",
    n_candidates: int = 50,
    candidate_size: CandidateSize = None,
    n_votes: int = 200,
    vote_size: Size = None,
    key: Callable[[Any], Any] | None = None,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
    verbose: bool | int = False,
) -> ROVEResult:
    """Fit candidates on subsamples, and return the one that small subsamples most often approve.

    A subsample votes for every candidate whose mean loss on it is within `epsilon` of the best.
    This finds what is typically best on `vote_size` rows, which may not be what is best on average.

    Parameters
    ----------
    learn : callable
        ``learn(subsample)`` returns an answer of any type, or None to abstain. What it raises
        reaches the caller, with a note of the subsample's number.
    loss : callable
        ``loss(answer, rows)`` returns one value for each row, which may be infinite but not NaN.
        A row's value must not depend on the other rows. Arrays arrive read-only.
    data : array, frame, sparse matrix or list, or a tuple of them
        Subsamples have the same types, and keep the order of the rows.
    split : bool, default=False
        ROVEs: fit on one random half of the rows and vote on the other. Sizes then refer to a half.
    discrete : bool, default=False
        Merge equal answers, and fit on subsamples as small as the votes' by default.
    maximize : bool, default=False
        Read `loss` as a gain.
    epsilon : float or "auto", default="auto"
        "auto" is the smallest at which some candidate gets half of the votes.
    n_candidates : int, default=50
        At most 10,000.
    candidate_size : int, float, sequence, "halves" or "ladder", optional
        A number or share of the rows, for all candidates or for each. "halves" is the default for
        continuous answers. "ladder" falls from all rows to 1/64 of them, so that some candidates
        miss every wild row even when there are dozens.
    n_votes : int, default=200
        At most 1,000,000.
    vote_size : int or float, optional
        A number of rows, or a share of them. The default is n/200, but at least 30 and at most n/5.
    key : callable, optional
        With `discrete`, answers count as the same if ``key(answer)`` is.
    random_state : int, RandomState, Generator or None, default=0
        Seeds the subsamples.
    n_jobs : int, optional
        joblib workers. The default is one, or what `joblib.parallel_config` sets.
    verbose : bool, default=False
        Show progress bars.

    Returns
    -------
    ROVEResult
        Ties go to the smaller median gap, then to the earlier candidate.

    Warns
    -----
    LeaveoutWarning
        If the vote was not decisive: see `ROVEResult.decisive`.

    Examples
    --------
    >>> import numpy as np
    >>> from leaveout import rove
    >>> sample = np.random.default_rng(0).normal(loc=5, size=1000)
    >>> sample[0] = 1e6
    >>> result = rove(np.mean, lambda mean, rows: (rows - mean) ** 2, sample)
    >>> round(result.winner)
    5
    """
    check_function("learn", learn)
    check_function("loss", loss)
    discrete = check_flag("discrete", discrete)
    if key is not None:
        check_function("key", key)
        if not discrete:
            raise ValueError("key merges equal answers, which needs discrete=True")
    rows = Data(data, arrow_as_numpy=True)
    options = rove_options(
        rows.n_rows,
        split=split,
        epsilon=epsilon,
        n_candidates=n_candidates,
        candidate_size=candidate_size,
        n_votes=n_votes,
        vote_size=vote_size,
        random_state=random_state,
    )
    options |= {"discrete": discrete, "maximize": check_flag("maximize", maximize)}
    plan = core.RovePlan(rows.n_rows, options)
    job = Job(rows, plan.candidates, partial(_without_number, learn), loss, discrete, key)
    return run_rove(job, plan, n_jobs, verbose)


def _without_number(learn: Callable[[Any], Any], subsample: Any, _: int) -> Any:
    return learn(subsample)
