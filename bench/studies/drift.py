"""False alarms, power and delays of the test of exchangeability and of the drift alarm."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy.signal import lfilter
from sklearn.linear_model import Ridge

import leaveout as lo
from bench.common import command_line, load, one_hot, print_table
from leaveout._types import Floats

RNG = np.random.default_rng(0)
SIZES = (100, 1000)
REAL = ("bike_hourly", "parkinsons_telemonitoring")
# Each turns independent standard normal noise into a series.
PATTERNS: dict[str, Callable[[Floats], Floats]] = {
    "mean drifts by 0.5": lambda e: e + np.linspace(0, 0.5, len(e)),
    "noise grows by half midway": lambda e: e * np.where(np.arange(len(e)) < len(e) / 2, 1, 1.5),
    "correlation 0.2 at lag 1": lambda e: lfilter([1], [1, -0.2], e),
    "groups of 20 rows, with offsets of spread 0.5": lambda e: (
        e + np.repeat(RNG.normal(0, 0.5, len(e) // 20), 20)
    ),
    "a season of 4 rows, of height 1": lambda e: e + np.resize([1, 0, -1, 0], len(e)),
}
CHANGES: dict[str, Callable[[Floats], Floats]] = {
    "noise doubles": lambda e: 2 * e,
    "noise grows by half": lambda e: 1.5 * e,
    "noise grows by a fifth": lambda e: 1.2 * e,
    "bias of 1": lambda e: e + 1,
    "1% of errors grow tenfold": lambda e: e * np.where(RNG.random(len(e)) < 0.01, 10, 1),
}
# The reference scores, and the quiet steps before the change.
SETTINGS = ((1000, 0), (1000, 10_000), (50, 0))


def rejected(make: Callable[[Floats], Floats], runs: int) -> list[str]:
    def share(n: int) -> float:
        checks = (
            lo.check_exchangeability(make(RNG.normal(size=n)), random_state=run)
            for run in range(runs)
        )
        return float(np.mean([check.p_value <= 0.01 for check in checks]))

    return [f"{share(n):.1%}" for n in SIZES]


def window(series: Floats, like: Floats) -> Floats:
    return series[RNG.integers(len(series) - len(like)) :][: len(like)]


def residuals(folder: Path | None, name: str) -> Floats:
    """Of a ridge fit to a random half, on the other half in file order."""
    frame, target = load(folder, name)
    X, y, fitted = one_hot(frame), target.to_numpy(float), RNG.random(len(target)) < 0.5
    return (y - Ridge().fit(X[fitted], y[fitted]).predict(X))[~fitted]


def power_rows(folder: Path | None) -> Iterator[list[str]]:
    yield ["independent", *rejected(lambda e: e, 5000)]
    yield ["independent, 5% ones", *rejected(lambda e: (e > 1.645).astype(float), 5000)]
    for name, pattern in PATTERNS.items():
        yield [name, *rejected(pattern, 200)]
    for name in REAL if folder else ():
        yield [name, *rejected(partial(window, residuals(folder, name)), 200)]


def alarm_step(scores: Floats, n_reference: int, run: int) -> float:
    alarm = lo.DriftAlarm(scores[:n_reference], random_state=run)
    for block in np.array_split(scores[n_reference:], 20):
        if alarm.update(block):
            break
    return np.inf if alarm.alarm_step is None else alarm.alarm_step


def delay(change: Callable[[Floats], Floats], n_reference: int, quiet: int) -> str:
    """The median over the runs without an early alarm, and the share of them that ever sound."""
    steps = []
    for run in range(200):
        errors = np.r_[RNG.normal(size=n_reference + quiet), change(RNG.normal(size=2000))]
        steps.append(alarm_step(np.abs(errors), n_reference, run) - quiet + 1)
    late = np.array([step for step in steps if step > 0])
    median = np.median(late)
    return f"{median:,.0f}".replace("inf", "none") + f" ({np.isfinite(late).mean():.0%})"


def false_alarm_rows() -> Iterator[list[str]]:
    streams: dict[str, Callable[[int], Floats]] = {
        "independent": lambda n: np.abs(RNG.normal(size=n)),
        "independent, 5% ones": lambda n: (RNG.random(n) < 0.05).astype(float),
        "errors with correlation 0.8 at lag 1": lambda n: np.abs(
            lfilter([1], [1, -0.8], RNG.normal(size=n))
        ),
    }
    for name, draw in streams.items():
        steps = [alarm_step(draw(6000), 1000, run) for run in range(2000)]
        yield [name, f"{np.isfinite(steps).mean():.1%}"]


def main() -> None:
    folder = command_line(__doc__).parse_args().data
    print_table(["scores", *(f"{n:,} rows" for n in SIZES)], power_rows(folder))
    print_table(["unchanged stream", "alarms in 5,000 steps"], false_alarm_rows())
    print_table(
        ["change", *(f"{n:,} reference, after {quiet:,} steps" for n, quiet in SETTINGS)],
        ([name, *(delay(f, *each) for each in SETTINGS)] for name, f in CHANGES.items()),
    )


if __name__ == "__main__":
    main()
