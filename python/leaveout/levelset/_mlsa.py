"""MLSA on a matrix of rows by candidates."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from leaveout._core import levelset as native
from leaveout._data._arrays import as_vector
from leaveout._data._columns import column_names
from leaveout._guarantee import guarantee_from
from leaveout._options import check_choice
from leaveout._running import engine
from leaveout._types import Floats, Table
from leaveout.levelset._inputs import (
    Tolerances,
    UserLoss,
    as_candidates,
    as_real_candidates,
    check_label_range,
    check_tolerances,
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


def _result_from(report: dict[str, Any], candidates: Table) -> MLSAResult:
    model = report.pop("model")
    report["guarantee"] = guarantee_from(report["guarantee"])
    return MLSAResult(**report, loss=model["loss"], _model=model, _names=column_names(candidates))


def mlsa(
    predictions: Table,
    y: ArrayLike,
    *,
    loss: str | UserLoss,
    tolerances: Tolerances = "auto",
    label_range: tuple[float, float] | None = None,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> MLSAResult:
    """Combine the near-best of many candidates, and estimate the combination's error honestly.

    For each row and tolerance, the candidates whose loss on the other rows is within the tolerance
    of the best are combined by vote or by mean. The row's prediction is the median over tolerances.

    Parameters
    ----------
    predictions : array-like or frame of shape (n_rows, n_candidates)
        From candidates that were fitted and chosen without these rows' labels. Labels for
        "zero_one", probabilities of the greater label for "log_loss", and numbers otherwise.
    y : array-like of shape (n_rows,)
    loss : {"zero_one", "squared_error", "absolute_error", "log_loss"} or callable
        Ties between labels go to the smallest. Probabilities are kept 1e-12 away from 0 and 1.
        `loss(y, prediction)` gets two flat arrays of one length and returns a loss of at least 0
        for each pair. It must be convex in the prediction and grow with its distance from `y`.
    tolerances : "auto", "theory" or list of float, default="auto"
        In units of total loss. Both names give ⌈12·ln(n_candidates)⌉ even steps. For "auto", a step
        is one nat of the matching likelihood. For "theory", it is the most by which two candidates'
        losses can differ on a row, which is usually too wide to predict well.
    label_range : (float, float), optional
        Limits of a numeric label, known without looking at `y`. "theory" needs them.
    n_jobs : int, optional
        The number of threads. By default, all usable cores.
    verbose : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    MLSAResult
    """
    name = "custom" if callable(loss) else check_choice("loss", loss, _LOSSES)
    grid, limits = check_tolerances(tolerances), check_label_range(label_range)
    if limits is not None and name in ("zero_one", "log_loss"):
        raise ValueError(f"label_range={label_range!r} has no use with loss={name!r}; leave it out")
    with engine(n_jobs, verbose) as execution:
        if name == "zero_one":
            votes = Votes(as_candidates("predictions", predictions))
            report = native.fit_votes(votes.codes, votes.encode(y), grid, execution)
            report["loo_predictions"] = votes.decode(report["loo_predictions"])
        else:
            values = as_real_candidates("predictions", predictions)
            labels = _zeros_and_ones(y) if name == "log_loss" else as_vector("y", y)
            options = {"loss": name, "tolerances": grid, "label_range": limits}
            custom_loss = on_blocks(loss) if callable(loss) else None
            report = native.fit_means(values, labels, options, custom_loss, execution)
    return _result_from(report, predictions)


def mlsa_density(
    log_densities: Table,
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
    log_densities : array-like or frame of shape (n_rows, n_candidates)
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
    """
    values = as_real_candidates("log_densities", log_densities)
    with engine(n_jobs, verbose) as execution:
        report = native.fit_density(values, check_tolerances(tolerances), execution)
    return _result_from(report, log_densities)
