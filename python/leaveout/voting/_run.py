"""The two stages of a vote with Python functions: the engine directs, and workers compute."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from leaveout import _core
from leaveout._core import voting as core
from leaveout._guarantee import guarantee_from, warn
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
    return MoVEResult(
        candidates=[answers[b] for b in nominations["subsamples"].tolist()],
        n_subsamples=len(job.subsamples),
        subsample_size=job.subsamples.size(0),
        **fields,
    )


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
        candidates = [answers[b] for b in nominations["subsamples"].tolist()]
        # Each task takes the rows anew, so one worker gets all candidates at once.
        step = -(-len(candidates) // (1 if pool.count == 1 else 2 * pool.count))

        def losses(rows: Integers) -> Floats:
            tasks = [(rows, j, candidates[j : j + step]) for j in range(0, len(candidates), step)]
            parts = list(pool.run(score, tasks))
            return parts[0] if len(parts) == 1 else np.concatenate(parts)

        execution = _core.Execution(1, progress if verbose else None)
        vote = core.count_rove(plan, nominations, losses, execution)
    return ROVEResult(candidates=candidates, discrete=job.discrete, **announce(vote))


def announce(vote: dict[str, Any]) -> dict[str, Any]:
    """Issue the warnings in the engine's record of a vote, and return the fields of its result."""
    warnings, nominations = vote.pop("warnings"), vote.pop("nominations")
    for warning in warnings:
        warn(warning)
    return vote | {
        "decisive": not warnings,
        "n_abstentions": nominations["n_abstentions"],
        "guarantee": guarantee_from(vote["guarantee"]),
    }


def _retrieve(job: Job, pool: Workers, progress: Progress) -> tuple[list[Any], dict[str, Any]]:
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
    for b in nominations["subsamples"].tolist():
        require_unchanged(answers[b], job.key, fingerprints[b], b)
    return answers, nominations
