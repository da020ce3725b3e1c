"""Data for the tests of this folder, and calls to the program of driver.cpp."""

import os
import subprocess

import numpy as np
import pandas as pd

from leaveout._core import saving


def draw(n, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "size": rng.normal(size=n),
            "town": rng.choice(np.array(["Zürich", "Oslo", "agra", None]), n),
            "new": rng.random(n) < 0.5,
            "code": pd.Categorical(rng.choice([3, 10, 0.5, np.nan], n)),
            "count": rng.integers(0, 5, n),
        }
    )
    y = np.sin(frame["size"]) + 2 * (frame["town"] == "Oslo") + (frame["code"] == 3)
    y += (0.2 + frame["count"] / 5) * rng.normal(size=n)
    frame.loc[::7, "size"] = np.nan
    return frame, y.to_numpy(), rng.choice(["north", "south"], n)


X, Y, STRATA = draw(90, 0)
# Few fits learn from this category, so the splits differ in their columns.
X.loc[5, "town"] = "rare"
NEW = draw(5, 1)[0].assign(
    town=["Oslo", None, "unseen", "Zürich", "rare"], code=pd.Categorical([3, 7, None, 0.5, 10])
)
NEW_STRATA = ["south", "north", "north", "unseen", "south"]
NUMBERS = X[["size", "count"]].fillna(0).to_numpy()


def cells(table):
    if isinstance(table, np.ndarray):
        return table
    return table.astype(object).where(table.notna(), None).to_numpy().tolist()


def listed(strata):
    return [] if strata is None else np.asarray(strata).tolist()


def drive(task, path, **arguments):
    request, answer = os.fsencode(f"{path}.request"), os.fsencode(f"{path}.answer")
    saving.write({"task": task, "path": path, **arguments}, request)
    subprocess.run([os.environ["SERVING_DRIVER"], request, answer], check=True)
    return saving.read(answer)


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-9, equal_nan=False)
