"""No edit to a scored row changes a bit of anything that is tuned."""

import warnings
from contextlib import nullcontext
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin

from leaveout import (
    ConformalRegressor,
    ConformalSelector,
    LeaveoutWarning,
    StableBagging,
    StableHuber,
    StableMLP,
    StableRidge,
    StableSGD,
)
from leaveout._options import draw_seed
from leaveout._running import engine
from leaveout.conformal._parts._partition import Partition

ESTIMATORS = [
    StableRidge(kernel="auto"),
    StableRidge(),
    StableRidge(kernel="rbf"),
    StableRidge(kernel="poly"),
    StableHuber(),
    StableHuber(kernel="auto"),
    StableSGD(),
    StableMLP(3),
    StableBagging(n_estimators=5),
]
# The edited row starts as the only one in the category "only".
EDITS = [
    ("kind", "a new first"),
    ("kind", "z new last"),
    ("kind", "b"),
    ("kind", None),
    ("u", 99999999.0),
    ("v", np.nan),
    ("y", 50.0),
]


def sample(seed, rows=60):
    rng = np.random.default_rng(seed)
    kinds = rng.integers(3, size=rows)
    u, v = rng.normal(size=(2, rows))
    y = u + kinds + rng.normal(size=rows)
    return pd.DataFrame({"u": u, "kind": np.array(["b", "m", "t"])[kinds], "v": v, "y": y})


def flattened(learned, names):
    """With values for columns under the columns' names, since an edit may move them."""
    found = {}
    for key, value in learned.items():
        if isinstance(value, dict):
            found |= {(key, inner): v for inner, v in flattened(value, names).items()}
        elif np.ndim(value) == 0:
            found[key] = value
        else:
            columns = list(np.transpose(value))
            labels = [*names, "constant"] if len(columns) - len(names) in (0, 1) else range(10**6)
            found |= {(key, k): v.tobytes() for k, v in zip(labels, columns, strict=False)}
    return found


def all_that_is_tuned(estimator, table, adaptive):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", LeaveoutWarning)
        model = ConformalRegressor(estimator, adaptive=adaptive)
        model.fit(table.drop(columns="y"), table["y"])
    fitted = model.estimator_
    found = flattened(fitted.tuning.learned, fitted.tuning.encoder.output_names)
    found["parameters"] = {
        name: np.asarray(value).tolist()
        for name, value in fitted.get_params(deep=False).items()
        if name not in ("tuning", "estimator")
    }
    if adaptive:
        with engine() as run:
            new = sample(99).drop(columns="y")
            new.loc[:3, "kind"] = ["only", "a new first", "z new last", None]
            found["noise"] = model._method_.fit.inputs.noise_scales(new, run).tobytes()
    return found


def assert_edits_tune_nothing(estimator, table, adaptive, edits):
    row = np.flatnonzero(Partition.with_pilot(len(table), None, draw_seed(0)).scored)[0]
    table.loc[row, "kind"] = "only"
    before = all_that_is_tuned(estimator, table, adaptive)
    for column, value in edits:
        edited = table.copy()
        edited.loc[row, column] = value
        after = all_that_is_tuned(estimator, edited, adaptive)
        changed = [key for key in before if key in after and before[key] != after[key]]
        assert changed == [], (column, value)
        assert all("kind=" in str(key) for key in before.keys() ^ after.keys())


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("seed", range(3))
def test_edits_to_a_scored_row_tune_nothing(estimator, seed):
    assert_edits_tune_nothing(estimator, sample(seed), seed > 0, EDITS)


def test_a_scored_category_moves_no_landmark():
    assert_edits_tune_nothing(StableHuber(kernel="rbf"), sample(0, 1001), False, EDITS[:1])


class RecordsItsForm(RegressorMixin, BaseEstimator):
    forms: ClassVar[list] = []

    def fit(self, X, y):
        self.forms.append(type(X))
        self.fitted_ = True
        return self

    def predict(self, X):
        return np.asarray(X)[:, 0].astype(float)


@pytest.mark.parametrize("cell", ["3", "2024-01-01", "XL", None])
def test_a_scored_cell_may_stop_a_fit_but_never_changes_the_form_of_its_rows(cell):
    table = sample(0, 100)
    table["kind"] = np.resize(["1", "2", "S", "L"], 100)
    RecordsItsForm.forms.clear()
    for row in range(12):
        X = table[["u", "kind"]].copy()
        X.loc[row, "kind"] = cell
        with pytest.raises(ValueError, match="saved as text") if cell == "3" else nullcontext():
            ConformalSelector(RecordsItsForm()).fit(X, table["y"])
    assert RecordsItsForm.forms == [np.ndarray] * (0 if cell == "3" else 12)
