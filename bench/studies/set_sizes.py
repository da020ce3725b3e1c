"""The size of the default classifier's sets against the best peer's, chosen in hindsight."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from bench.common import command_line, geometric_mean, load, one_hot, print_table
from leaveout import ConformalClassifier
from leaveout._types import Floats, Integers

SETS = (
    "vehicle",
    "letter",
    "vowel",
    "german_credit",
    "wine_quality",
    "har_79_features",
    "campus_placement",
    "digits",
    "breast_cancer",
)
LARGE_SETS = ("letter", "wine_quality", "har_79_features", "occupancy")
LEVELS = [0.9, 0.95, 0.99]
PEERS = {
    "logistic": make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
    "forest": RandomForestClassifier(random_state=0),
    "boosting": HistGradientBoostingClassifier(early_stopping=False, random_state=0),
    "SVC 1": make_pipeline(StandardScaler(), SVC(C=1, probability=True, random_state=0)),
    "SVC 10": make_pipeline(StandardScaler(), SVC(C=10, probability=True, random_state=0)),
}
CROSS_PEERS = ("logistic", "forest", "SVC 10")


def draw_rows(total: int, rows: int, seed: int) -> tuple[Integers, Integers]:
    order = np.random.default_rng(seed).permutation(total)
    count = min(rows, int((0.7 if rows <= 500 else 0.8) * total))
    return order[:count], order[count : count + (2000 if rows <= 500 else 4000)]


def peer_sizes(peer: Any, X: Floats, y: Integers, test: Floats, folds: list[Integers]) -> Floats:
    """Mean sizes of LAC sets, with empty ones filled. Each fold is scored by a fit on the rest."""
    reaching = np.zeros((len(test), y.max() + 1))
    for fold in folds:
        rest = np.setdiff1d(np.arange(len(y)), fold)
        model = clone(peer).fit(X[rest], y[rest])
        known = np.zeros((len(fold) + len(test), y.max() + 1))
        known[:, model.classes_] = model.predict_proba(np.vstack([X[fold], test]))
        own = np.sort(known[np.arange(len(fold)), y[fold]])
        reaching += np.searchsorted(own, known[len(fold) :], side="right")
    p_values = (1 + reaching) / (1 + sum(map(len, folds)))
    sizes = [(p_values > 1 - level + 1e-12).sum(axis=1) for level in LEVELS]
    return np.maximum(sizes, 1).mean(axis=1)


def mean_peer_sizes(
    folder: Path | None, name: str, rows: int, splits: int, peer: str, cross: bool
) -> Floats:
    X, y = load(folder, name)
    numbers, sizes = one_hot(X), []
    for seed in range(splits):
        train, test = draw_rows(len(y), rows, seed)
        codes = np.unique(y.iloc[train], return_inverse=True)[1]
        parts = np.array_split(np.arange(len(train)), 5 if cross else 4)
        folds = parts if cross else parts[:1]
        sizes.append(peer_sizes(PEERS[peer], numbers[train], codes, numbers[test], folds))
    return np.mean(sizes, axis=0)


def own_sizes(folder: Path | None, name: str, rows: int, splits: int) -> Floats:
    """The mean size at each level, and then the coverage at each."""
    X, y = load(folder, name)
    found = []
    for seed in range(splits):
        train, test = draw_rows(len(y), rows, seed)
        model = ConformalClassifier(random_state=seed).fit(X.iloc[train], y.iloc[train])
        sets = model.predict_set(X.iloc[test], LEVELS)
        is_true = y.iloc[test].to_numpy()[:, None] == model.classes_
        found.append([sets.sum(axis=1).mean(axis=0), sets[is_true].sum(axis=0) / len(test)])
    return np.mean(found, axis=0)


def few_rows(folder: Path | None) -> Iterator[list[object]]:
    ratios, coverages = {}, []
    for name in SETS:
        sizes, coverage = own_sizes(folder, name, 500, 10)
        best = [
            np.min([mean_peer_sizes(folder, name, 500, 10, peer, cross) for peer in peers], axis=0)
            for peers, cross in ((PEERS, False), (CROSS_PEERS, True))
        ]
        ratios[name] = (sizes / best).ravel()
        coverages.append(coverage)
        yield [name, sizes[1], *ratios[name]]
    for label, left_out in (("geometric mean", None), ("without letter", "letter")):
        kept = np.array([ratio for name, ratio in ratios.items() if name != left_out])
        yield [label, "", *map(geometric_mean, kept.T)]
    yield ["mean coverage", "", *np.mean(coverages, axis=0), "", "", ""]


def many_rows(folder: Path | None) -> Iterator[list[object]]:
    for name in LARGE_SETS:
        sizes, coverage = own_sizes(folder, name, 16_000, 3)
        peers = [mean_peer_sizes(folder, name, 16_000, 3, p, False) for p in ("forest", "boosting")]
        yield [name, *sizes, *peers[0], *peers[1], coverage[-1]]


def main() -> None:
    folder = command_line(__doc__).parse_args().data
    warnings.simplefilter("ignore")
    levels = [f"{level:.0%}" for level in LEVELS]
    ratios = [f"over {peer}, {level}" for peer in ("split", "cross") for level in levels]
    print_table(["500 rows", "size at 95%", *ratios], few_rows(folder))
    sizes = [f"{who}, {level}" for who in ("ours", "forest", "boosting") for level in levels]
    print_table(["up to 16,000 rows", *sizes, "our coverage at 99%"], many_rows(folder))


if __name__ == "__main__":
    main()
