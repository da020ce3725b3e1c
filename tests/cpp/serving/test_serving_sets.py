"""Classifiers cross between Python and C++."""

from dataclasses import asdict

import numpy as np
import pytest
from driving import NEW, NEW_STRATA, NUMBERS, STRATA, X, Y, assert_close, cells, drive, listed
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

import leaveout as lo

pytestmark = pytest.mark.filterwarnings("ignore::leaveout.LeaveoutWarning")

LEVELS = [0.8, 0.5]
CODES = np.digitize(Y, [0.3, 1.5])
CODES[7] = 3
LABELS = {
    "text": np.array(["low", "mid", "höch", "lone"], object)[CODES],
    "numbers": 10 * CODES - 5,
    "flags": Y > 0.7,
}


def assert_classified(model, path, strata):
    answer = drive("classify", path, rows=cells(NEW), strata=listed(strata), levels=LEVELS)
    assert answer.get("error") is None
    sets = model.predict_set(NEW, LEVELS, strata=strata)
    assert not sets.all()
    np.testing.assert_array_equal(answer["sets"].reshape(sets.shape), sets)
    assert_close(answer["p_values"], model.p_values(NEW, strata=strata))
    assert_close(answer["probabilities"], model.predict_proba(NEW))
    assert answer["classes"] == model.classes_.tolist()
    assert list(answer["columns"]) == list(X)
    guarantee = model.guarantee_
    assert answer["guarantee"] == asdict(guarantee) | {"assumptions": list(guarantee.assumptions)}


@pytest.mark.parametrize(
    ("kind", "by_class", "stratified"),
    [
        ("text", False, False),
        ("numbers", False, True),
        ("flags", True, False),
        ("flags", True, True),
    ],
)
@pytest.mark.parametrize("method", ["exact", "local"])
def test_either_language_fits_and_the_other_answers_alike(method, kind, by_class, stratified, path):
    strata, asked = (STRATA, NEW_STRATA) if stratified else (None, None)
    model = lo.ConformalClassifier(method=method, class_conditional=by_class)
    lo.save(model.fit(X, LABELS[kind], strata=strata), path)
    assert_classified(model, path, asked)

    drive(
        "fit_classes",
        path,
        columns={name: name in ("town", "code") for name in X},
        training_rows=cells(X),
        training_strata=listed(strata),
        y=listed(LABELS[kind]),
        class_conditional=by_class,
        local=method == "local",
    )
    opened = lo.load(path)
    assert_classified(opened, path, asked)
    assert_close(opened.p_values(NEW, strata=asked), model.p_values(NEW, strata=asked))
    assert opened.score(X, LABELS[kind]) == model.score(X, LABELS[kind])
    assert (opened.method_, clone(opened).class_conditional) == (method, by_class)
    assert set(opened.guarantee_.assumptions) <= set(model.guarantee_.assumptions)


def test_what_needs_python_is_refused_by_name(path):
    fitted = lo.ConformalClassifier(method="split").fit(NUMBERS, CODES)
    for model, reason in [
        (fitted, 'holds the method "split", which needs Python'),
        (lo.ConformalClassifier(FrozenEstimator(fitted)).fit(NUMBERS, CODES), "needs Python"),
        (lo.ConformalClassifier(), "is not fitted"),
        (lo.ConformalRegressor().fit(NUMBERS, Y), "opens only a ConformalClassifier"),
    ]:
        lo.save(model, path)
        assert reason in drive("classify", path, rows=[], strata=[], levels=LEVELS)["error"]


@pytest.mark.parametrize("method", ["exact", "local"])
def test_cpp_weighs_the_scores_as_python_does(method, path):
    weights = np.random.default_rng(0).exponential(size=len(Y))
    model = lo.ConformalClassifier(method=method).fit(X, LABELS["text"], shift_weights=weights)
    lo.save(model, path)
    asked = {"rows": cells(NEW), "strata": [], "levels": LEVELS}
    shift = {"shift_weights": np.array([0, 0.5, 1, 3, 100.0])}
    answer, sets = (
        drive("classify", path, **asked, **shift),
        model.predict_set(NEW, LEVELS, **shift),
    )
    np.testing.assert_array_equal(answer["sets"].reshape(sets.shape), sets)
    assert_close(answer["p_values"], model.p_values(NEW, **shift))
    assert "the test rows have none" in drive("classify", path, **asked)["error"]
