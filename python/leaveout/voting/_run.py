"""The two stages of a vote with Python functions: the engine directs, and workers compute."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from leaveout import _core
from leaveout._core import voting as core
from leaveout._guarantee import warn
from leaveout._running import Progress
from leaveout._types import Floats, Integers
from leaveout.voting._answers import nominate, require_unchanged
from leaveout.voting._job import Job, fit, fit_each, score
from leaveout.voting._results import MoVEResult, ROVEResult
from leaveout.voting._workers import Workers, workers


def run_move(job: Job, n_jobs: int | None, verbose: bool | int) -> MoVEResult:
    with workers(job, n_jobs) as pool, Progress(verbose) as progress:
        answers, nominations = _retrieve(job, pool, progress)
    fields = announce(core.count_move(job.subsamples, nominations))
    return MoVEResult(candidates=[answers[b] for b in nominations.subsamples], **fields)


def run_rove(
    job: Job,
    plan: core.RovePlan,
    n_jobs: int | None,
    verbose: bool | int,
    answers: Sequence[Any] | None = None,
) -> ROVEResult:
    """`answers`, one for each subsample, stand in for the job's learner."""
    with workers(job, n_jobs) as pool, Progress(verbose) as progress:
        if answers is None:
            answers, nominations = _retrieve(job, pool, progress)
        else:
            nominations = nominate(answers)
        candidates = [answers[b] for b in nominations.subsamples]
        # Each task takes the rows anew, so one worker gets all candidates at once.
        step = -(-len(candidates) // (1 if pool.count == 1 else 2 * pool.count))

        def losses(rows: Integers) -> Floats:
            tasks = [(rows, j, candidates[j : j + step]) for j in range(0, len(candidates), step)]
            parts = list(pool.run(score, tasks))
            return parts[0] if len(parts) == 1 else np.concatenate(parts)

        execution = _core.Execution(1, progress if verbose else None)
        fields = core.count_rove(plan, nominations, losses, execution)
    return ROVEResult(candidates=candidates, discrete=job.discrete, **announce(fields))


def announce(fields: dict[str, Any]) -> dict[str, Any]:
    """Issue the engine's warnings, and put `decisive` in their place."""
    warnings = fields.pop("warnings")
    for warning in warnings:
        warn(warning)
    return {**fields, "decisive": not warnings}


def _retrieve(job: Job, pool: Workers, progress: Progress) -> tuple[list[Any], core.Nominations]:
    total = len(job.subsamples)
    answers, fingerprints = [], []
    progress("fitting", 0, total)
    fits = fit_each(job) if pool.in_caller else pool.run(fit, [(b,) for b in range(total)])
    for answer, fingerprint in fits:
        answers.append(answer)
        fingerprints.append(fingerprint)
        progress("fitting", len(answers), total)
    if not job.discrete:
        return answers, nominate(answers)
    nominations = nominate(answers, fingerprints)
    for b in nominations.subsamples:
        require_unchanged(answers[b], job.key, fingerprints[b], b)
    return answers, nominations
