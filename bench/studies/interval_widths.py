"""Width of the default model over the best of seven expert models, at a realised coverage of 90%.

Every method is calibrated on the test rows themselves, so that the noise of calibration drops out.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from bench.common import command_line, geometric_mean, load, one_hot, print_table
from bench.experts import widths_at_coverage
from leaveout import ConformalRegressor

LEVEL = 0.9
LEVELS = [level / 1000 for level in range(750, 975, 5)]
LARGE = ("gas_turbine", "injury_claims", "diamonds", "protein", "bike_hourly")
SMALL = ("diabetes", "concrete", "airfoil", "abalone", "superconductivity_1000", "ames_housing")
# For each number of rows: the data sets, and how many random splits of each.
STUDIES = {
    500: ((*SMALL, "wine_quality", *LARGE), 5),
    5000: (("wine_quality", *LARGE), 2),
    30_000: (LARGE, 2),
}


def draw_rows(count: int, rows: int, run: int) -> tuple[np.ndarray, np.ndarray]:
    order = np.random.default_rng(run).permutation(count)
    size = min(rows, int(0.7 * count))
    return order[:size], order[size : size + 2000]


def width_at_level(model: ConformalRegressor, X: pd.DataFrame, y: pd.Series) -> tuple[float, float]:
    """The coverage when 90% is asked for, and the mean width at the level that covers 90%."""
    lower, upper = model.predict_interval(X, LEVELS).transpose(1, 0, 2)
    labels = y.to_numpy()[:, None]
    covered = np.mean((lower <= labels) & (labels <= upper), axis=0)
    width = np.interp(LEVEL, covered, np.mean(upper - lower, axis=0), np.nan, np.nan)
    return covered[LEVELS.index(LEVEL)], float(width)


def own_figures(X: pd.DataFrame, y: pd.Series, rows: int, run: int) -> tuple[float, float]:
    train, test = draw_rows(len(y), rows, run)
    model = ConformalRegressor(random_state=run).fit(X.iloc[train], y.iloc[train])
    return width_at_level(model, X.iloc[test], y.iloc[test])


def peer_widths(X: pd.DataFrame, y: pd.Series, rows: int, run: int) -> dict[str, float]:
    train, test = draw_rows(len(y), rows, run)
    numbers, labels = one_hot(X), y.to_numpy(float)
    return widths_at_coverage(numbers[train], labels[train], numbers[test], labels[test], LEVEL)


def study(folder: Path | None, rows: int) -> None:
    names, runs = STUDIES[rows]
    table, ratios = [], []
    for name in names:
        X, y = load(folder, name)
        covered, width = np.mean([own_figures(X, y, rows, run) for run in range(runs)], axis=0)
        peers = pd.DataFrame([peer_widths(X, y, rows, run) for run in range(runs)]).mean()
        ratios.append(float(width / peers.min()))
        widths = [f"{w:,.0f}" if w >= 1000 else float(w) for w in (width, peers.min())]
        table.append([name, f"{covered:.3f}", *widths, peers.idxmin(), f"{ratios[-1]:.2f}"])
    print_table([f"{rows:,} rows", "coverage", "default", "best peer", "which", "ratio"], table)
    print(f"\nGeometric mean of the ratios: {geometric_mean(ratios):.3f}")


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--rows", type=int, choices=STUDIES, help="one size in place of all")
    options = parser.parse_args()
    for rows in [options.rows] if options.rows else STUDIES:
        study(options.data, rows)


if __name__ == "__main__":
    main()
