"""Containers, bad input, threads and saving, for the calls that take a matrix."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from matplotlib import pyplot
from numpy.testing import assert_array_equal

from leaveout import mlsa, mlsa_density
from support import assert_interruptible, assert_same_in_threads_and_after_fork, layouts

RANDOM = np.random.default_rng(0)
P, Y = RANDOM.integers(0, 2, (700, 9)), RANDOM.integers(0, 2, 700)
CALLS = {
    **{loss: partial(mlsa, loss=loss) for loss in ["zero_one", "squared_error", "log_loss"]},
    "custom": partial(mlsa, loss=lambda y, p: np.abs(y - p) ** 1.5),
    "density": lambda values, _, **options: mlsa_density(values, **options),
}
every_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


@every_call
def test_containers_and_types_change_nothing(call):
    expected = call(P.astype(float), Y.astype(float))
    shuffled = RANDOM.permutation(700)
    forms = [(form, layouts(Y)[name]) for name, form in layouts(P).items()]
    forms += [(P.astype(dtype), Y[:, None].astype(dtype)) for dtype in ["?", "u1", "f4", object]]
    forms += [(pd.DataFrame(P, index=shuffled, dtype="Int64"), pd.Series(Y, dtype="category"))]
    forms += [(pl.DataFrame(P), pl.Series(Y))]
    for predictions, y in forms:
        before = np.array(predictions), np.array(y)
        result = call(predictions, y)
        assert_array_equal(result.loo_predictions, expected.loo_predictions)
        assert_array_equal(result.predict(predictions[:9]), expected.predict(P[:9]))
        assert_array_equal(predictions, before[0])
        assert_array_equal(y, before[1])
    assert expected.predict(P[:0]).shape == (0,)


@every_call
def test_threads_forks_and_pickles_change_nothing(call):
    def everything(result):
        return np.hstack([result.loo_predictions, result.tolerance_errors, result.predict(P)])

    result = call(P, Y, n_jobs=1)
    assert_array_equal(everything(call(P, Y, n_jobs=3)), everything(result))
    restored = pickle.loads(pickle.dumps(result))
    assert_array_equal(everything(restored), everything(result))
    assert restored.guarantee.kind == "finite_sample"
    assert_same_in_threads_and_after_fork(lambda: everything(call(P, Y)))


@settings(max_examples=150)
@given(
    st.sampled_from(list(CALLS)),
    arrays.arrays(
        st.sampled_from(["?", "i1", "u2", ">i4", "i8", "u8", "f2", "f8", "c8", "U1", "M8[D]"]),
        arrays.array_shapes(min_dims=2, max_dims=2, min_side=0, max_side=9)
        | arrays.array_shapes(min_dims=0, max_dims=3, max_side=2),
    ),
    st.sampled_from(["auto", "theory"]) | st.lists(st.floats(), max_size=3),
)
def test_any_array_gets_a_sound_answer_or_a_clear_error(name, table, grid):
    y = table[:, 0] if table.ndim == 2 and table.shape[1] else table
    try:
        result = CALLS[name](table, y, tolerances=grid)
    except ValueError as error:
        assert any(
            word in str(error) for word in ["predictions", "y ", "log_dens", "toler", "cand"]
        )
        return
    assert np.isfinite(result.loo_error)
    assert result.best_error <= result.oracle_bound >= result.loo_error
    assert result.predict(table).shape == (len(table),)


@every_call
def test_a_missing_prediction_is_named_by_row_and_candidate(call):
    predictions = P.astype(float)
    predictions[650, 4] = np.nan
    with pytest.raises(ValueError, match="NaN at row 650, candidate 4"):
        call(predictions, Y)
    with pytest.raises(ValueError, match="NaN at row 650, candidate 4"):
        call(P, Y).predict(predictions)
    predictions[:, 2] = np.nan
    with pytest.raises(ValueError, match="NaN at row 0, candidate 2"):
        call(predictions, Y)


@every_call
def test_new_rows_need_the_same_candidates(call):
    frame = pd.DataFrame(P, columns=list("abcdefghi"))
    result = call(frame, Y)
    with pytest.raises(ValueError, match="8 candidates but the fit had 9"):
        result.predict(P[:, :8])
    with pytest.raises(ValueError, match="candidate 0 is 'i' but was 'a'"):
        result.predict(frame.iloc[:, ::-1])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"loss": "hinge"}, "loss='hinge' must be one of"),
        ({"tolerances": "wide"}, "tolerances='wide'"),
        ({"tolerances": 3}, "tolerances=3 must be"),
        ({"tolerances": []}, "tolerances=0 must be at least 1"),
        ({"tolerances": [-1]}, "tolerances contains -1"),
        ({"tolerances": range(5000)}, "limit of 4096"),
        ({"tolerances": "theory"}, "needs label_range"),
        ({"label_range": (0, 0.5)}, "y is 1 at row 1.*widen label_range"),
        ({"label_range": (1, 0)}, r"label_range=\(1, 0\)"),
        ({"label_range": 1}, "label_range=1"),
        ({"label_range": (0, 1), "loss": "zero_one"}, "has no use"),
        ({"predictions": [0, 1]}, "one column for each candidate"),
        ({"predictions": [[0, 1], [1e200, 1]]}, "1e\\+200 at row 1, candidate 0"),
        ({"predictions": [[0, 1], [0, "a"]]}, "'a' at row 1, candidate 1"),
        ({"predictions": [[0, 1], [0, 2]], "loss": "log_loss"}, "2 at row 1, candidate 1"),
        ({"y": [0, np.nan]}, "y contains NaN at row 1"),
        ({"y": [0, 1, 2]}, "2 rows but y has 3"),
        ({"y": [0, 1, 2], "loss": "log_loss"}, "mlsa_density"),
        ({"loss": lambda y, p: np.mean(y - p)}, "one loss for each"),
        ({"loss": lambda y, p: y - p}, "-1 at row 0, candidate 1"),
        ({"loss": lambda y, p: np.where(p == 1, np.nan, 0)}, "NaN at row 0, candidate 1"),
        ({"loss": lambda y, p: 1.0 * (p % 1 != 0), "tolerances": [9]}, "not convex"),
        ({"n_jobs": 0}, "n_jobs=0"),
    ],
)
def test_bad_arguments_are_named(changes, message):
    arguments = {"predictions": [[0, 1], [0, 1]], "y": [0, 1], "loss": "squared_error"}
    with pytest.raises(ValueError, match=message):
        mlsa(**arguments | changes)


def test_bad_densities_are_named():
    with pytest.raises(ValueError, match="inf at row 0, candidate 1"):
        mlsa_density([[0, np.inf]])
    with pytest.raises(ValueError, match="at row 1 for every candidate"):
        mlsa_density([[0, 0], [-np.inf, -np.inf]])


def test_a_matrix_that_cannot_fit_is_refused_at_once():
    vast = np.broadcast_to(np.float32(0), (10**6, 10**6))
    for call in CALLS.values():
        with pytest.raises(ValueError, match="memory limit"):
            call(vast, np.zeros(10**6))


def test_a_long_call_can_be_interrupted():
    values = RANDOM.normal(size=(1_000_000, 2))
    assert_interruptible(lambda: mlsa_density(values, tolerances=np.arange(4096)), after=0.2)


def test_summary_plot_and_progress(capsys):
    frame = pd.DataFrame({"$a^$ <b>x": Y, "other": P[:, 0]})
    result = mlsa(frame, Y, loss="squared_error", verbose=True)
    assert "averaging" in capsys.readouterr().err
    assert "candidate '$a^$ <b>x'" in repr(result)
    assert "&lt;b&gt;x" in result._repr_html_()
    errors, sizes = result.plot().figure.axes
    assert_array_equal(errors.lines[0].get_ydata(), result.tolerance_errors)
    assert_array_equal(sizes.lines[0].get_ydata(), result.level_sizes)
    pyplot.close("all")
