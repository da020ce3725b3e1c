"""The default classifier: exact sets from one fit, and the local model for many rows."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.preprocessing import StandardScaler

import leaveout as lo
from reference import kernel_sets as reference
from support import (
    assert_interruptible,
    assert_passes_sklearn_checks,
    assert_same_in_threads_and_after_fork,
)

pytestmark = pytest.mark.filterwarnings("ignore::leaveout.LeaveoutWarning")

LEVELS = [0.3, 0.5, 0.7, 0.8, 0.9]
METHODS = ["exact", "local"]


def draw(kind, n, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 3, n)
    X = rng.normal(size=(n, 3)) + 1.5 * np.eye(3)[y]
    if kind == "duplicates":
        X = (X > 0.7) * 1.0
    elif kind == "constant":
        X[:] = 1e9
    elif kind == "separable":
        X = 1e-3 * X + np.eye(3)[y]
    elif kind == "wild":
        X = np.exp(X) * np.where(rng.random((n, 1)) < 0.1, 1e7, 1)
        X[rng.random(X.shape) < 0.1] = np.nan
    elif kind == "wide":
        X = np.hstack([X, rng.normal(size=(n, 70))])
    elif kind == "rare":
        y = np.unique(rng.zipf(1.7, n), return_inverse=True)[1]
    elif kind == "categories":
        X = pd.DataFrame({"a": rng.zipf(1.6, n) + y, "b": X[:, 0] > 0.5}).astype("category")
    return X, y


KINDS = ["plain", "duplicates", "constant", "separable", "wild", "wide", "rare", "categories"]


def rows_of(X, positions):
    return X.iloc[positions] if isinstance(X, pd.DataFrame) else X[positions]


def engine_form(model):
    return model.estimator_._fit_.saved()


@pytest.mark.parametrize(("by_class", "stratified"), [(0, 0), (1, 0), (0, 1), (1, 1)])
@pytest.mark.parametrize("kind", KINDS)
def test_p_values_and_sets_are_those_of_refitting(kind, by_class, stratified):
    X, y = draw(kind, 72)
    strata = np.arange(72) % 2 * stratified
    # Two of the test rows are training rows too.
    train, test = np.arange(66), np.arange(64, 72)
    given, asked = (strata[train], strata[test]) if stratified else (None, None)
    model = lo.ConformalClassifier(class_conditional=bool(by_class))
    model.fit(rows_of(X, train), y[train], strata=given)
    values = model.estimator_._encoder_.transform(X, allow_nan=True)
    roles = np.where(model._method_.fit.partition.scored, strata[train], -1)
    known = (
        engine_form(model)["exact"]["kernel"],
        values[train],
        np.searchsorted(model.classes_, y[train]),
        roles,
    )
    expected = np.array([reference.p_values(*known, values[j], strata[j], by_class) for j in test])
    np.testing.assert_array_equal(model.p_values(rows_of(X, test), strata=asked), expected)
    sets = model.predict_set(rows_of(X, test), LEVELS, strata=asked, allow_empty=True)
    np.testing.assert_array_equal(sets, expected[:, :, None] > 1 - np.array(LEVELS) + 1e-12)


def true_p_value(model, X, y, order, strata):
    """The last row of `order` is the test row. A new class is covered when a set means any."""
    train, test = order[:-1], order[-1:]
    given, asked = (None, None) if strata is None else (strata[train], strata[test])
    model.fit(rows_of(X, train), y[train], strata=given)
    if y[test[0]] in model.classes_:
        return model.p_values(rows_of(X, test), strata=asked)[0, model.classes_ == y[test[0]]][0]
    counts = model._method_.counts(0.5, 0 if asked is None else asked[0])
    return (1 + counts["n_unknown"]) / (1 + counts["n_scores"][0])


@pytest.mark.parametrize("grouping", ["none", "class", "stratum"])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("method", METHODS)
def test_coverage_is_exact_when_each_scored_row_is_the_test_row_in_turn(method, kind, grouping):
    n = 45 if grouping == "none" else 90
    X, y = draw(kind, n + 1, seed=1)
    if grouping == "class":
        y[n] = 0
    strata = np.arange(n + 1) % 2 if grouping == "stratum" else None
    groups = {"none": np.zeros(n + 1), "class": y, "stratum": strata}[grouping]
    model = lo.ConformalClassifier(method=method, class_conditional=grouping == "class", n_jobs=1)
    p_values = [true_p_value(model, X, y, np.arange(n + 1), strata)]
    for row in np.flatnonzero(model._method_.fit.partition.scored & (groups[:n] == groups[n])):
        order = np.arange(n + 1)
        order[[row, n]] = n, row
        p_values.append(true_p_value(model, X, y, order, strata))
    least = np.arange(1, len(p_values) + 1) / len(p_values)
    assert np.all(np.sort(p_values) >= least - 1e-12)
    if kind in ("plain", "wide"):
        np.testing.assert_allclose(np.sort(p_values), least)


@pytest.mark.parametrize("method", METHODS)
def test_scored_rows_change_nothing_that_is_learned(method):
    X, y = draw("plain", 150)
    frame = pd.DataFrame(X).assign(town=np.where(X[:, 0] > 0, "m", "n"))
    model = lo.ConformalClassifier(method=method).fit(frame, y)
    scored = np.flatnonzero(model._method_.fit.partition.scored)
    other, labels = frame.copy(), y.copy()
    other.iloc[scored[:9], :3], labels[scored[:5]] = 1e6, -1
    other.iloc[scored[3], 3] = "a"
    changed = lo.ConformalClassifier(method=method).fit(other, labels)
    first, second = (engine_form(each)[method]["kernel"] for each in (model, changed))
    assert first["sharpness"] == second["sharpness"] != 2
    np.testing.assert_array_equal(first["map"]["whitener"], second["map"]["whitener"])
    if method == "local":
        new = frame.assign(town="a")
        np.testing.assert_array_equal(changed.predict_proba(new)[:, 1:], model.predict_proba(new))


def test_the_local_model_votes_as_kernel_ridge_on_the_neighbours_does():
    X, y = draw("plain", 110)
    X[:30] = X[30:60]
    model = lo.ConformalClassifier(method="local").fit(X, y)
    fitted = ~model._method_.fit.partition.scored
    saved = engine_form(model)
    # With only this clue, the probabilities are a function of the vote.
    saved["local"]["blend"][:] = np.eye(7)[0]
    with lo._running.engine() as run:
        found = type(model.estimator_._fit_).restore(saved, run).probabilities(X[:40], run)
    kernel = saved["local"]["kernel"]
    kernel["covariance"]["kernel"]["linear_weight"] = 0
    kernel["covariance"]["kernel"]["additive_weights"][:] = 0
    matrix = reference.covariances(kernel, np.vstack([X[:40], X[fitted]]))
    votes = matrix[:40, 40:] @ np.linalg.solve(matrix[40:, 40:], np.eye(3)[y[fitted]])
    weights = np.exp(np.arcsinh(votes / 0.2))
    np.testing.assert_allclose(found, weights / weights.sum(axis=1, keepdims=True), atol=1e-5)


@pytest.mark.parametrize("method", [*METHODS, "split", "cross"])
def test_sets_of_digits_cover_and_are_small(method):
    X, y = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(y))
    train, test = order[:500], order[500:]
    model = lo.ConformalClassifier(method=method).fit(X[train], y[train])
    sets = model.predict_set(X[test], 0.95)
    assert sets[np.arange(len(test)), y[test]].mean() > 0.93
    assert sets.sum(axis=1).mean() < 1.1
    assert model.score(X[test], y[test]) > 0.93
    assert (model.method_, model.guarantee_.kind) == (method, "finite_sample")


def test_a_direction_hidden_among_correlated_columns_is_found():
    rng = np.random.default_rng(0)
    y, size = rng.integers(0, 4, 900), 30 * rng.normal(size=(900, 1))
    X = size + 0.2 * rng.normal(size=(900, 4)) + np.eye(4)[y]
    assert lo.ConformalClassifier().fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.97


@pytest.mark.parametrize("grouping", ["class", "stratum"])
def test_many_small_groups_still_give_a_pilot_to_scale_by(grouping):
    rng, y = np.random.default_rng(0), np.arange(760) % 20
    X = 1000 + 50 * (3 * rng.normal(size=(20, 5))[y] + rng.normal(size=(760, 5)))
    strata = np.arange(380) // 19 if grouping == "stratum" else None
    model = lo.ConformalClassifier(class_conditional=grouping == "class")
    assert model.fit(X[:380], y[:380], strata=strata).score(X[380:], y[380:]) > 0.9


@pytest.mark.parametrize(
    ("size", "level"), [(9, 0.9), (12, 0.9), (19, 0.9), (20, 0.95), (23, 0.95)]
)
def test_a_pilot_leaves_small_classes_their_scores(size, level):
    y = np.repeat([0, 1], size)
    model = lo.ConformalClassifier(class_conditional=True).fit(y[:, None] + 0.0, y)
    assert model.predict_set([[0.0], [1.0]], level).tolist() == [[True, False], [False, True]]


def test_without_a_pilot_large_values_stay_apart():
    y = np.arange(18) % 2
    X = 1000.0 + 30_000 * y[:, None]
    assert lo.ConformalClassifier().fit(X, y).score(X, y) == 1


def test_the_local_model_learns_a_rare_class_when_sets_are_by_class():
    y = np.r_[np.arange(600) % 2, [2] * 15]
    X = np.random.default_rng(0).normal(size=(615, 2)) + 8 * y[:, None]
    model = lo.ConformalClassifier(method="local", class_conditional=True).fit(X, y)
    assert model.score(X, y) == 1
    assert model.predict_set(X).sum(axis=1).mean() < 1.05


@pytest.mark.parametrize("method", METHODS)
def test_repeated_rows_still_tie_after_a_rounding_error(method):
    X, y = draw("duplicates", 200)
    model = lo.ConformalClassifier(method=method).fit(X, y)
    for error in (1e-9, -1e-9):
        np.testing.assert_array_equal(model.p_values(X + error), model.p_values(X))


def test_times_as_labels_come_back_as_times():
    X, y = draw("separable", 90)
    days = np.array(["2021-01-01", "2021-06-01", "2022-01-01"], "datetime64[ns]")
    model = lo.ConformalClassifier().fit(X, days[y])
    assert model.labels_in(model.predict_set(X[:1], 0.5)) == [[days[y[0]]]]


def test_auto_takes_the_local_model_for_many_rows_and_a_split_for_a_score():
    X, y = draw("plain", 4001)
    assert lo.ConformalClassifier().fit(X, y).method_ == "local"
    assert lo.ConformalClassifier(conformity_score="aps").fit(X[:99], y[:99]).method_ == "split"
    for n, strata, method in [(4000, None, "exact"), (4001, np.arange(4001) % 80, "exact")]:
        assert lo._core.classifier.draw_roles(y[:n], {}, strata)["method"] == method
    with pytest.raises(ValueError, match="limit of 20000; use the local method"):
        lo.ConformalClassifier(method="exact").fit(np.zeros((10**6, 1)), np.arange(10**6) % 2)


@pytest.mark.parametrize("method", METHODS)
def test_answers_do_not_depend_on_threads_batches_or_saving(method, tmp_path):
    X, y = draw("wild", 900)
    model = lo.ConformalClassifier(method=method, n_jobs=2).fit(X[:800], y[:800])
    serial = lo.ConformalClassifier(method=method, n_jobs=1).fit(X[:800], y[:800])
    lo.save(model, tmp_path / "model")
    for other in (serial, lo.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(other.predict_proba(X), model.predict_proba(X))
        np.testing.assert_array_equal(other.p_values(X[800:]), model.p_values(X[800:]))
    for ask in (model.predict_proba, model.p_values):
        np.testing.assert_array_equal([ask(X[[j]])[0] for j in range(800, 840)], ask(X[800:840]))
    assert_same_in_threads_and_after_fork(lambda: model.predict_set(X[800:]))


@pytest.mark.parametrize("method", METHODS)
def test_the_preprocessor_sees_only_rows_that_give_no_score(method):
    X, y = draw("plain", 200)
    model = lo.ConformalClassifier(method=method, preprocessor=StandardScaler()).fit(X, y)
    fit = model._method_.fit
    np.testing.assert_allclose(fit.inputs.preprocessor.mean_, X[~fit.partition.scored].mean(axis=0))
    assert model.score(X, y) > 0.7


@pytest.mark.parametrize("method", [*METHODS, "split"])
def test_bad_input_is_named(method):
    X, y = draw("plain", 60)
    model = lo.ConformalClassifier(method=method)
    with pytest.raises(ValueError, match="takes none"):
        model.fit(X, y, fit_params={"sample_weight": np.ones(60)})
    X[47, 1] = np.inf
    with pytest.raises(ValueError, match="inf at row 47, column 1"):
        model.fit(X, y)
    with pytest.raises(ValueError, match="inf at row 47, column 1"):
        model.fit(X[:40], y[:40]).predict_set(X)


@pytest.mark.parametrize("n", [1, 2, 9, 20, 21])
def test_few_rows_and_a_single_class_give_sets(n):
    X, y = draw("plain", n)
    for labels in (y, np.zeros(n, int)):
        model = lo.ConformalClassifier().fit(X, labels)
        assert model.predict_set(X).any(axis=1).all()
        np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)


def test_a_long_prediction_can_be_interrupted():
    X, y = draw("plain", 1500)
    model = lo.ConformalClassifier().fit(X, y)
    assert_interruptible(lambda: model.p_values(np.tile(X, (300, 1))))


def test_the_default_passes_the_checks_of_scikit_learn():
    assert_passes_sklearn_checks(lo.ConformalClassifier())
