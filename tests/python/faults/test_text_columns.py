"""Text that is not the category it seems: misspelt, a quantity, or a number gone astray."""

import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import leaveout as lo

pytestmark = pytest.mark.filterwarnings("ignore:.*(decisive|level sets hold)")

rng = np.random.default_rng(0)
REGIONS = rng.choice(["North", "South"], 200)
Y = 3.0 * (REGIONS == "North") - 1 + rng.normal(size=200)
PIPELINE = make_pipeline(OneHotEncoder(handle_unknown="ignore"), Ridge())
FRAMES = [pd.DataFrame, pl.DataFrame, pa.table]


def ridge():
    return lo.StableRidge(1.0, kernel="linear")


def regions(values, frame=pd.DataFrame):
    return frame({"region": list(values)})


def warnings_of(call, *arguments):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        call(*arguments)
    return [str(warning.message) for warning in caught]


@pytest.mark.parametrize(
    ("estimator", "y", "method"),
    [
        (ridge(), Y, "predict"),
        (lo.ConformalRegressor(adaptive=True), Y, "predict_interval"),
        (lo.ConformalRegressor(ridge(), method="split"), Y, "predict_interval"),
        (lo.ConformalRegressor(ridge(), method="multi_split", n_splits=3), Y, "predict_interval"),
        (lo.ConformalRegressor(PIPELINE), Y, "predict_interval"),
        (lo.ConformalSelector(ridge(), method="transductive"), Y, "p_values"),
        (lo.ConformalSelector(ridge(), method="split"), Y, "p_values"),
        (lo.ROVERegressor(n_candidates=3), Y, "predict"),
        (lo.ROVERegressor(ridge(), n_candidates=3, n_votes=5), Y, "predict"),
        (lo.LevelSetClassifier(), Y > 0, "predict"),
    ],
)
def test_misspelt_categories_warn_once_even_after_saving(estimator, y, method):
    ask = getattr(pickle.loads(pickle.dumps(estimator.fit(regions(REGIONS), y))), method)
    assert warnings_of(ask, regions(REGIONS)) == []
    (message,) = warnings_of(ask, regions(["North ", "South"] * 20))
    assert all(part in message for part in ("column 'region'", "50%", "'North '"))


@pytest.mark.parametrize("frame", [*FRAMES, lambda columns: np.array([columns["region"]]).T])
def test_misspelt_categories_warn_in_any_container_and_stay_apart(frame):
    model = ridge().fit(regions(REGIONS, frame), Y)
    with pytest.warns(lo.LeaveoutWarning, match="100%.*'NORTH'"):
        shouted = model.predict(regions(["NORTH"] * 3000, frame))
    assert shouted[0] == pytest.approx(model.predict(regions(["East"], frame))[0])


def test_rare_categories_and_small_batches_do_not_warn():
    names = np.char.add("shop_", np.arange(400).astype(str))
    warned = []
    for power in (1.2, 2, 3):
        for rows in (10, 40, 200):
            for _ in range(5):
                drawn = pd.Categorical(names[rng.zipf(power, rows + 1000) % 400])
                X = pd.DataFrame({"shop": drawn})
                model = ridge().fit(X[:rows], Y[:rows])
                for size in (1, 5, 1000):
                    warned += warnings_of(model.predict, X[rows : rows + size])
    assert warned == []


def test_a_model_inside_another_leaves_the_warning_to_it():
    def learn(rows):
        return lo.StableRidge(1.0).fit(regions(["North"] * 100), Y[:100]).predict(rows).size

    assert warnings_of(lo.move, learn, regions(REGIONS)) == []


def test_a_model_without_counts_gives_the_same_answers_in_silence():
    model, X = lo.StableRidge(1.0).fit(regions(REGIONS), Y), regions(["NORTH"] * 50)
    with pytest.warns(lo.LeaveoutWarning):
        expected = model.predict(X)
    del model._category_counts_
    assert_array_equal(model.predict(X), expected)


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("form", ["{} kg", "Jan {:02}, 2024", "USD {}.50", "{}h30"])
def test_quantities_in_text_warn(frame, form):
    X = regions([form.format(k % 50) for k in range(200)], frame)
    for estimator in (ridge(), lo.ConformalSelector(ridge()), lo.ROVERegressor(n_candidates=2)):
        with pytest.warns(lo.LeaveoutWarning, match="column 'region' of X has 50 distinct texts"):
            estimator.fit(X, Y)


@pytest.mark.parametrize(
    "column",
    [
        [f"shop_{k % 50}" for k in range(200)],
        [f"{k % 5} stars" for k in range(200)],
        pd.Categorical([f"{k % 50} kg" for k in range(200)]),
    ],
)
def test_names_few_values_and_declared_categories_do_not_warn(column):
    assert warnings_of(ridge().fit, pd.DataFrame({"a": column}), Y) == []


@pytest.mark.parametrize("frame", FRAMES)
def test_the_stray_cell_among_numbers_is_named(frame):
    cells = [f"{value:.3f}" for value in Y]
    cells[137] = "?"
    bad, good = frame({"a": cells}), frame({"a": Y})
    for call in (
        lambda: ridge().fit(bad, Y),
        lambda: ridge().fit(good, Y).predict(bad),
        lambda: ridge().fit(good, bad["a"]),
        lambda: lo.mlsa(bad, Y, loss="squared_error"),
        lambda: lo.integrated_time(bad["a"]),
    ):
        with pytest.raises(ValueError, match=r"row 137 holds '\?'|'\?' at row 137"):
            call()
