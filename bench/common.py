"""Data sets, the command line and tables, shared by the benchmarks."""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits

from leaveout._types import Floats

REGRESSION_SETS = (
    "diabetes",
    "concrete",
    "airfoil",
    "boston_housing",
    "abalone",
    "gas_turbine",
    "superconductivity_1000",
    "injury_claims",
)
SHIPPED = {"diabetes": load_diabetes, "digits": load_digits, "breast_cancer": load_breast_cancer}
# Identifiers, dates, and columns that give the target away.
DROPPED = {
    "injury_claims": ["AccDate", "ReportDate", "FinDate", "FinMth", "OpTime"],
    "campus_placement": ["sl_no", "salary"],
    "har_79_features": ["subject"],
    "vowel": ["speaker"],
    "occupancy": ["date"],
    "bike_hourly": ["timestamp"],
}


def load(folder: Path | None, name: str) -> tuple[pd.DataFrame, pd.Series]:
    """Features and target, from `name.csv` or `name.csv.gz` with the target last."""
    if name in SHIPPED:
        return SHIPPED[name](return_X_y=True, as_frame=True)
    files = sorted(folder.glob(f"{name}.csv*")) if folder else []
    if not files:
        raise FileNotFoundError(f"{name}.csv is not in --data {folder}; see docs/studies/data.md")
    frame = pd.read_csv(files[0]).drop(columns=DROPPED.get(name, []))
    return frame.iloc[:, :-1], frame.iloc[:, -1]


def one_hot(frame: pd.DataFrame) -> Floats:
    """A frame as numbers, for peers that take nothing else."""
    return np.ascontiguousarray(pd.get_dummies(frame), dtype=np.float64)


def command_line(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, help="the folder of data sets")
    return parser


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is ready."""
    print("\n| " + " | ".join(header) + " |\n|" + " --- |" * len(header))
    for row in rows:
        cells = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)


def geometric_mean(values: Sequence[float]) -> float:
    return float(np.exp(np.mean(np.log(values))))
