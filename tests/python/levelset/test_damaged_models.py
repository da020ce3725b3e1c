"""A fitted model may come from a file, so the engine checks it before it predicts."""

import contextlib
import copy

import numpy as np
import pytest

import leaveout as lo
from leaveout._core import Execution, levelset
from samples import X, Y

pytestmark = pytest.mark.filterwarnings("ignore::leaveout.LeaveoutWarning")
VOTES = (X > 0).astype(np.int8)
NUMBERS = {"i": [-(2**63), -1, 0, 1, 3, 2**63 - 1], "u": [0, 255], "f": [np.nan, -1, 1e308, np.inf]}


def fitted(kind):
    """The engine's record of a model, and a function that predicts from such a record."""
    rows = VOTES if kind == "votes" else X
    if kind == "votes":
        model, predict = lo.mlsa(VOTES, Y > 0, loss="zero_one")._model, levelset.predict_votes
    elif kind == "means":
        model, predict = lo.mlsa(X, Y, loss="squared_error")._model, levelset.predict_means
    elif kind == "logistic":
        model = lo.LevelSetLogistic(n_draws=1024).fit(X, Y > 0)._model_
        predict = levelset.predict_logistic
    else:
        model, predict = lo.LevelSetClassifier(kind).fit(X, Y > 0)._model_, levelset.predict_rules
    return model, lambda record: predict(record, rows[:9], Execution(1, None))


def with_element(array, place, number):
    changed = array.copy()
    changed.flat[place] = number
    return changed


def damaged(value):
    """Copies that differ in one entry, one length or one element."""
    if isinstance(value, dict):
        for name, entry in value.items():
            yield {key: other for key, other in value.items() if key != name}
            yield from (value | {name: change} for change in damaged(entry))
    elif isinstance(value, np.ndarray) and value.size > 0:
        yield from (value[:0], value[:-1], value[::-1], np.concatenate([value, value]))
        for number in NUMBERS[value.dtype.kind]:
            yield np.full_like(value, number)
            yield from (with_element(value, place, number) for place in (0, value.size // 2, -1))
    else:
        yield from (*NUMBERS["i"], *NUMBERS["f"], False, "pairs", "stumps", "density", None)


@pytest.mark.parametrize("kind", ["votes", "means", "stumps", "intervals", "pairs", "logistic"])
def test_any_damage_is_refused_or_gives_finite_answers(kind):
    model, predict = fitted(kind)
    expected = predict(copy.deepcopy(model))
    for record in damaged(model):
        with contextlib.suppress(ValueError):
            assert np.isfinite(predict(record)).all()
    np.testing.assert_array_equal(predict(model), expected)


@pytest.mark.parametrize(
    ("kind", "name", "change"),
    [
        ("intervals", "cuts", lambda cuts: cuts[::-1]),
        ("stumps", "cuts", lambda cuts: with_element(cuts, 0, np.nan)),
        ("logistic", "weights", np.zeros_like),
        ("logistic", "weights", lambda weights: with_element(weights, 0, -1)),
        ("logistic", "excesses", lambda excesses: with_element(excesses, 0, np.nan)),
        ("logistic", "draws", lambda draws: with_element(draws, 0, 1e308)),
        ("logistic", "draws", lambda _: np.empty((2**59, 0))),
        ("means", "sets", lambda _: {"members": [0, 1, 0], "sizes": [3]}),
        ("means", "shares", lambda shares: shares[:-1]),
        ("means", "shares", lambda shares: with_element(shares, 0, np.nan)),
        ("votes", "sets", lambda _: {"members": [0], "sizes": [1] * 5000}),
    ],
)
def test_what_no_fit_could_give_is_refused(kind, name, change):
    model, predict = fitted(kind)
    with pytest.raises(ValueError, match="damaged"):
        predict(model | {name: change(model[name])})
