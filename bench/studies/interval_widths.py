"""Width of the default model against the best of three models under 75/25 split conformal."""

import numpy as np
import pandas as pd
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from bench.common import REGRESSION_SETS, command_line, geometric_mean, load, one_hot, print_table
from leaveout import ConformalRegressor, coverage, mean_width

PEERS = {
    "ridge": make_pipeline(StandardScaler(), RidgeCV(np.geomspace(1e-3, 1e4, 15))),
    "forest": RandomForestRegressor(),
    "boosting": GradientBoostingRegressor(),
}


def one_run(X: pd.DataFrame, y: pd.Series, run: int) -> list[float]:
    """The default model's coverage and width, and then each peer's width."""
    order = np.random.default_rng(run).permutation(len(y))
    size = min(500, int(0.7 * len(y)))
    train, test = order[:size], order[size : size + 1000]
    model = ConformalRegressor(random_state=run).fit(X.iloc[train], y.iloc[train])
    intervals = model.predict_interval(X.iloc[test])
    figures = [coverage(y.iloc[test], intervals), mean_width(intervals)]
    numbers = one_hot(X)
    for peer in PEERS.values():
        split = ConformalRegressor(peer, random_state=run).fit(numbers[train], y.iloc[train])
        figures.append(mean_width(split.predict_interval(numbers[test[:1]])))
    return figures


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--runs", type=int, default=30, help="random splits of each data set")
    options = parser.parse_args()
    rows: list[list[object]] = []
    ratios = []
    for name in REGRESSION_SETS:
        X, y = load(options.data, name)
        means = np.mean([one_run(X, y, run) for run in range(options.runs)], axis=0)
        ratios.append(float(means[1] / means[2:].min()))
        rows.append(
            [
                name,
                f"{means[0]:.3f}",
                *(f"{w:,.6g}" if w >= 1000 else w for w in means[1:].round(2)),
                f"{ratios[-1]:.2f}",
            ]
        )
    print_table(["data", "coverage", "default", *PEERS, "default / best"], rows)
    print(f"\nGeometric mean of the ratios: {geometric_mean(ratios):.3f}")


if __name__ == "__main__":
    main()
