"""Intervals from 1,000-row windows of real streams, against the error of the whole stream."""

import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.ensemble import RandomForestClassifier

import leaveout as lo
from bench.common import command_line, load, print_table
from bench.studies.certify_intervals import NAIVE, UNKNOWN, Method, score

TRAINING_ROWS, WINDOW, STRIDE = 3000, 1000, 100


def windows(folder: Path | None, name: str, runs: int) -> Iterator[list[object]]:
    X, y = load(folder, name)
    streams = []
    for seed in range(runs):
        forest = RandomForestClassifier(9, random_state=seed)
        forest.fit(X[:TRAINING_ROWS], y[:TRAINING_ROWS])
        streams.append(forest.predict(X[TRAINING_ROWS:]) != y[TRAINING_ROWS:].to_numpy())
    shuffled = list(map(np.random.default_rng(0).permutation, streams))
    methods: list[Method] = [NAIVE, *(partial(lo.error_interval, method=m) for m in UNKNOWN)]
    for order, ordered in (("in order", streams), ("shuffled", shuffled)):
        cut = [(list(sliding_window_view(e, WINDOW)[::STRIDE]), e.mean()) for e in ordered]
        scores = [np.mean([score(method, *each) for each in cut], axis=0) for method in methods]
        time = np.mean([lo.integrated_time(errors) for errors in ordered])
        yield [name, order, np.mean(ordered), time, *(f"{c:.3f} ({w:.3f})" for c, w in scores)]


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--runs", type=int, default=5, help="forests for each stream")
    options = parser.parse_args()
    warnings.simplefilter("ignore", lo.LeaveoutWarning)
    names = ("har_79_features", "occupancy")
    print_table(
        ["stream", "order", "error", "integrated time", "as if independent", *UNKNOWN],
        (row for name in names for row in windows(options.data, name, options.runs)),
    )


if __name__ == "__main__":
    main()
