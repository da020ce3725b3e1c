"""The drift alarm against crepes' conformal test martingale, on the same scores."""

from functools import partial
from pathlib import Path

import numpy as np
from crepes.martingales import SimpleJumper, semi_online_p_values

from bench.speed.cases import Job, Race
from leaveout import DriftAlarm

REFERENCE = 1000


def alarm_race(folder: Path | None) -> Job:
    scores = np.abs(np.random.default_rng(0).normal(size=REFERENCE + 20_000))

    def jumper(optimized: bool) -> object:
        p_values = semi_online_p_values(scores, seed=0, optimized=optimized)
        return SimpleJumper().apply(p_values[REFERENCE:])

    return Job(
        [scores],
        lambda n_jobs: DriftAlarm(scores[:REFERENCE]).update(scores[REFERENCE:]),
        {"crepes": partial(jumper, False), "crepes, optimized": partial(jumper, True)},
    )


CASES = [Race("drift alarm, 20,000 new scores", 0.2, alarm_race)]
