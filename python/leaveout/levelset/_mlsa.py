"""MLSA on a matrix of rows by candidates."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from leaveout._core import levelset as native
from leaveout._data._arrays import as_vector
from leaveout._guarantee import guarantee_from
from leaveout._options import check_choice
from leaveout._running import engine
from leaveout._types import Floats
from leaveout.levelset._inputs import (
    Candidates,
    Tolerances,
    UserLoss,
    as_candidates,
    as_real_candidates,
    check_label_range,
    check_mixtures,
    check_tolerances,
    names_of_candidates,
    on_blocks,
)
from leaveout.levelset._labels import Votes, class_labels
from leaveout.levelset._result import MLSAResult

_LOSSES = ("zero_one", "squared_error", "absolute_error", "log_loss")


def _zeros_and_ones(y: ArrayLike) -> Floats:
    classes, positions = class_labels(y)
    if set(classes.tolist()) <= {0, 1}:
        return classes.astype(np.float64)[positions]
    if len(classes) != 2:
        raise ValueError(
            f"log_loss needs labels 0 and 1, or rows of exactly 2 classes, but y has "
            f"{len(classes)}; for more, give mlsa_density the log probability of each label"
        )
    return positions.astype(np.float64)


def _result_from(report: dict[str, Any], candidates: Candidates) -> MLSAResult:
    model = report.pop("model")
    report["guarantee"] = guarantee_from(report["guarantee"])
    return MLSAResult(
        **report, loss=model["loss"], _model=model, _names=names_of_candidates(candidates)
    )


def mlsa(
    predictions: Candidates,
    y: ArrayLike,
    *,
    loss: str | UserLoss,
    tolerances: Tolerances = "auto",
    label_range: tuple[float, float] | None = None,
    mixtures: bool | str = "auto",
    n_jobs: int | None = None,
    verbose: bool = False,
) -> MLSAResult:
    """Combine the near-best of many candidates, and estimate the combination's error honestly.

    For each row and tolerance, the candidates whose loss on the other rows is within the tolerance
    of the best are combined by vote or by mean. The row's prediction is the median over tolerances.

    Parameters
    ----------
    predictions : array-like or frame of shape (n_rows, n_candidates), or dict of columns by name
        From candidates that were fitted and chosen without these rows' labels. Labels for
        "zero_one", probabilities of the greater label for "log_loss", and numbers otherwise.
    y : array-like of shape (n_rows,)
    loss : {"zero_one", "squared_error", "absolute_error", "log_loss"} or callable
        Ties between labels go to the smallest. Probabilities are kept 1e-12 away from 0 and 1.
        `loss(y, prediction)` gets two flat arrays of one length and returns a loss of at least 0
        for each pair. It must be convex in the prediction and grow with its distance from `y`.
    tolerances : "auto", "theory" or list of float, default="auto"
        In units of total loss. "auto" gives ⌈c·ln(n_candidates)⌉ steps of one nat of the matching
        likelihood, where c is 1.5 for "zero_one", 3 with mixtures and otherwise 12. For "theory", c
        is 12 and a step is the most by which two candidates' losses can differ on a row, which is
        usually too wide to predict well.
    label_range : (float, float), optional
        Limits of a numeric label, known without looking at `y`. "theory" needs them.
    mixtures : "auto" or bool, default="auto"
        For "squared_error": whether level sets may also hold each pair of candidates, mixed 1:3,
        1:1 and 3:1. Beyond 100 candidates, a fixed random choice of 5,000 pairs is used. "auto"
        mixes while rows times mixtures is at most 100 million, except on the "theory" grid.
    n_jobs : int, optional
        The number of threads. By default, all usable cores.
    verbose : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    MLSAResult

    Examples
    --------
    >>> from leaveout import mlsa
    >>> forecasts = {"low": [0, 1, 2, 3], "high": [2, 3, 4, 5], "flat": [9, 9, 9, 9]}
    >>> result = mlsa(forecasts, [1, 2, 3, 4], loss="squared_error")
    >>> result.best_error, result.loo_error
    (1.0, 0.0)
    >>> dict(zip(result.candidate_names, result.weights.tolist()))
    {'low': 0.5, 'high': 0.5, 'flat': 0.0}
    """
    name = "custom" if callable(loss) else check_choice("loss", loss, _LOSSES)
    grid, limits = check_tolerances(tolerances), check_label_range(label_range)
    if limits is not None and name in ("zero_one", "log_loss"):
        raise ValueError(f"label_range={label_range!r} has no use with loss={name!r}; leave it out")
    mixing = check_mixtures(mixtures)
    if mixing == "always" and name != "squared_error":
        raise ValueError(f"mixtures=True needs loss='squared_error', not {name!r}; leave it out")
    with engine(n_jobs, verbose) as execution:
        if name == "zero_one":
            votes = Votes(as_candidates("predictions", predictions))
            report = native.fit_votes(votes.codes, votes.encode(y), grid, execution)
            report["loo_predictions"] = votes.decode(report["loo_predictions"])
        else:
            values = as_real_candidates("predictions", predictions)
            labels = _zeros_and_ones(y) if name == "log_loss" else as_vector("y", y)
            options = {"loss": name, "tolerances": grid, "label_range": limits, "mixtures": mixing}
            custom_loss = on_blocks(loss) if callable(loss) else None
            report = native.fit_means(values, labels, options, custom_loss, execution)
    return _result_from(report, predictions)


def mlsa_density(
    log_densities: Candidates,
    *,
    tolerances: Tolerances = "auto",
    n_jobs: int | None = None,
    verbose: bool = False,
) -> MLSAResult:
    """Combine the near-best of many densities, with an honest estimate of the log loss.

    Each density is first mixed with a share 1/n_rows of the candidates' mean, so that one row
    cannot rule it out; all errors refer to these smoothed candidates. The result is a pointwise
    median of mixtures, which need not integrate to 1.

    Parameters
    ----------
    log_densities : array-like or frame of shape (n_rows, n_candidates), or dict of columns by name
        From candidates that were fitted and chosen without these rows. -inf is allowed, unless it
        fills a row. Conditional densities serve too, such as the log probability of each row's
        label under classifiers with any number of classes.
    tolerances : "auto", "theory" or list of float, default="auto"
        In nats. Both names give ⌈12·ln(n_candidates)⌉ even steps: of 1 for "auto", and of
        ln(n_rows·n_candidates) for "theory".
    n_jobs : int, optional
        The number of threads. By default, all usable cores.
    verbose : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    MLSAResult
        Its predictions are log densities, and its errors are their negated means.

    Examples
    --------
    >>> import numpy as np
    >>> from scipy.stats import norm
    >>> from leaveout import mlsa_density
    >>> sample = np.random.default_rng(0).normal(size=(200, 1))
    >>> result = mlsa_density(norm.logpdf(sample, loc=[-2, 0, 2]))
    >>> int(result.candidate_errors.argmin()), round(result.loo_error, 1)
    (1, 1.4)
    """
    values = as_real_candidates("log_densities", log_densities)
    with engine(n_jobs, verbose) as execution:
        report = native.fit_density(values, check_tolerances(tolerances), execution)
    return _result_from(report, log_densities)
