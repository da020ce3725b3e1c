"""How often `control_risk` misses its target, and the outlier detector's rate and power."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit
from scipy.stats import norm
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_digits
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from bench.common import command_line, load, print_table
from leaveout import ConformalOutlierDetector, LeaveoutWarning, control_risk

# Rows, the share of positives, their mean score, and the precision wanted. Scores are normal.
SETTINGS = [(200, 0.5, 3, 0.9), (1000, 0.3, 2, 0.8), (1000, 0.05, 3, 0.8), (10_000, 0.3, 2, 0.9)]
# Otherwise they are rows with a typo: one number is ten times too large.
OUTLIERS_ARE_A_CLASS = {
    "digits": True,
    "letter": True,
    "occupancy": True,
    "abalone": False,
    "concrete": False,
}


def precision_rows(runs: int) -> Iterator[list[object]]:
    for rows, share, shift, target in SETTINGS:
        # The scores at which the true probability is 0.005, 0.015, and so on.
        grid = (logit(np.linspace(0.005, 0.995, 100)) - logit(share)) / shift + shift / 2
        found = np.empty((runs, 2))
        for seed in range(runs):
            random = np.random.default_rng(seed)
            y = random.random(rows) < share
            scores = random.normal(size=rows) + shift * y
            found[seed] = [
                control_risk(
                    scores, y, metric="precision", target=target, confidence_level=0.9, thresholds=t
                ).threshold
                for t in (None, grid)
            ]
        tried = np.linspace(-4, 8, 100_000)
        right, wrong = share * norm.sf(tried - shift), (1 - share) * norm.sf(tried)
        best = tried[np.argmax(right >= target * (right + wrong))]
        shares = [(found[:, 0] < best).mean(), np.isinf(found[:, 0]).mean()]
        recalls = [*norm.sf(found - shift).mean(axis=0), norm.sf(best - shift)]
        yield [f"{rows:,}", f"{share:.0%}", target, *(f"{v:.2f}" for v in shares + recalls)]


def detectors() -> dict[str, Any]:
    scaled = make_pipeline(
        make_column_transformer(
            (OneHotEncoder(), make_column_selector(dtype_exclude="number")),
            remainder=StandardScaler(),
        ),
        LocalOutlierFactor(),
    )
    return {"default": None, "IsolationForest": IsolationForest(), "scaled LOF": scaled}


def draw_rows(X: pd.DataFrame, y: pd.Series, by_class: bool, seed: int) -> tuple[Any, Any]:
    """Up to 2,000 clean rows, and a batch of 80 inliers and then 20 outliers."""
    random = np.random.default_rng(seed)
    if by_class:
        is_odd = (y == random.choice(np.unique(y))).to_numpy()
    else:
        is_odd = random.permutation(len(y)) < 20
    inliers = X.iloc[random.permutation(np.flatnonzero(~is_odd))[:2080]]
    outliers = X.iloc[random.choice(np.flatnonzero(is_odd), 20, replace=False)].copy()
    if not by_class:
        numbers = outliers.select_dtypes("number").columns
        for row in outliers.index:
            outliers.loc[row, random.choice(numbers)] *= 10
    return inliers[80:], pd.concat([inliers[:80], outliers])


def outlier_rows(folder: Path | None, runs: int) -> Iterator[list[object]]:
    for name, by_class in OUTLIERS_ARE_A_CLASS.items():
        is_digits = name == "digits"
        X, y = load_digits(return_X_y=True, as_frame=True) if is_digits else load(folder, name)
        results = np.empty((runs, len(detectors()), 2))
        for seed in range(runs):
            clean, new = draw_rows(X, y, by_class, seed)
            for k, detector in enumerate(detectors().values()):
                picked = ConformalOutlierDetector(detector).fit(clean).select(new, fdr=0.1)
                results[seed, k] = picked[:80].sum() / max(picked.sum(), 1), picked[80:].mean()
        cells = [f"{fdr:.3f} / {power:.2f}" for fdr, power in results.mean(axis=0)]
        error = results[:, :, 0].std(axis=0).max() / np.sqrt(runs)
        yield [f"{name}, {'a class' if by_class else 'a typo'}", *cells, f"{error:.3f}"]


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--runs", type=int, default=100)
    options = parser.parse_args()
    warnings.simplefilter("ignore", LeaveoutWarning)
    header = ["rows", "positive", "target", "too low", "none passes", "recall", "on a grid", "best"]
    print_table(header, precision_rows(10 * options.runs))
    header = ["FDR / power", *detectors(), "standard error of FDR"]
    print_table(header, outlier_rows(options.data, options.runs))


if __name__ == "__main__":
    main()
