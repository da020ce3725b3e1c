"""SGD, networks and bagging: their fits, their coupling of randomness and their bounds."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from joblib import parallel_config
from scipy.stats import chisquare
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import ExtraTreeRegressor

from leaveout import (
    ConformalRegressor,
    LeaveoutWarning,
    StableBagging,
    StableMLP,
    StableSGD,
    _core,
    coverage,
    mean_width,
)
from reference.stable import dense_bounds, largest_share_of_bound, sample


@settings(max_examples=60)
@given(
    seed=st.integers(0, 10_000),
    rows=st.sampled_from([1, 3, 40]),
    cols=st.integers(1, 6),
    rate=st.sampled_from([1e-4, 0.01, 0.3, 1e6]),
    epochs=st.sampled_from([1, 2, 15]),
    epsilon=st.sampled_from([0.05, 1.0, 50.0]),
    intercept=st.booleans(),
)
def test_no_label_moves_sgd_beyond_its_bound(seed, rows, cols, rate, epochs, epsilon, intercept):
    X, y = sample(seed, rows + 3, cols)
    X[::3] *= 20
    model = StableSGD(learning_rate=rate, epochs=epochs, epsilon=epsilon, fit_intercept=intercept)
    model.set_params(random_state=seed)
    assert largest_share_of_bound(model, X[:rows], y[:rows], X[rows:]) <= 1 + 1e-9


@settings(max_examples=60)
@given(
    seed=st.integers(0, 10_000),
    rows=st.sampled_from([1, 3, 30]),
    layers=st.sampled_from([1, (6,), (3, 2), (2, 2, 2)]),
    activation=st.sampled_from(["tanh", "logistic"]),
    rate=st.sampled_from([1e-5, 1e-3, 0.05, 10.0]),
    epochs=st.sampled_from([1, 4]),
    radius=st.sampled_from([None, 0.3, 4.0]),
)
def test_no_label_moves_a_network_beyond_its_proven_bound(
    seed, rows, layers, activation, rate, epochs, radius
):
    X, y = sample(seed, rows + 2, 3)
    model = StableMLP(
        layers, bound="proven", activation=activation, learning_rate=rate, epsilon=1.0
    )
    model.set_params(epochs=epochs, max_norm=radius, random_state=seed)
    assert largest_share_of_bound(model, X[:rows], y[:rows], X[rows:]) <= 1


@settings(max_examples=20)
@given(
    seed=st.integers(0, 10_000),
    rows=st.sampled_from([3, 8, 30]),
    size=st.integers(1, 3),
    member=st.sampled_from([ExtraTreeRegressor(), LinearRegression()]),
)
def test_no_label_moves_bagging_beyond_its_bound(seed, rows, size, member):
    X, y = sample(seed, rows + 1, 2)
    model = StableBagging(member, n_estimators=8, max_samples=size, prediction_range=(-1, 2))
    model.set_params(random_state=seed)
    labels = (-1e15, 0.0, 1e15)
    assert largest_share_of_bound(model, X[:rows], y[:rows], X[rows:], labels=labels) <= 1


@pytest.mark.parametrize(
    ("model", "least"),
    [
        (StableSGD(learning_rate=1e-4, epsilon=1.0), 0.9),
        (StableSGD(), 0.1),
        (StableMLP(1, bound="proven", learning_rate=1e-5, epsilon=1.0, max_norm=0.1), 0.4),
        (StableMLP(bound="proven"), 1e-3),
        (StableBagging(n_estimators=30, max_samples=10), 0.3),
    ],
    ids=repr,
)
def test_the_bounds_are_approached_and_hold_after_tuning(model, least):
    X, y = sample(0, 62, 2)
    tuned = model.tune(X[:20], y[:20], n_samples=60)
    assert least < largest_share_of_bound(tuned, X[:60], y[:60], X[60:], labels=(-1e9, 1e9)) <= 1


def test_each_epoch_visits_the_rows_in_a_uniform_and_independent_order():
    # With a step of ½ on a constant column, the weight's binary digits spell the order of visits.
    model = StableSGD(learning_rate=0.5, epochs=2, epsilon=1e9, fit_intercept=False)
    X, y = np.ones((3, 1)), np.array([0.0, 1.0, 1000.0])
    counts = Counter(model.set_params(random_state=s).fit(X, y).coef_[0] for s in range(1800))
    assert len(counts) == 36
    assert chisquare(list(counts.values())).pvalue > 0.001


def test_bags_are_uniform_ordered_samples_and_one_more_row_changes_only_its_own():
    run = _core.Execution(1, None)
    options = {"n_bags": 6000, "bag_size": 2, "seed": 5}
    first, second = (_core.conformal.draw_bags(rows, options, run) for rows in (4, 5))
    bags, more = first["rows"].reshape(-1, 2), second["rows"].reshape(-1, 2)
    for drawn, kinds in ((bags, 12), (more, 20)):
        counts = Counter(map(tuple, drawn.tolist()))
        assert len(counts) == kinds
        assert chisquare(list(counts.values())).pvalue > 0.001
    np.testing.assert_array_equal(bags != more, more == 4)
    assert first["moving_share"] == max(np.mean((more == 4).any(axis=1)), 0.4)


def test_sgd_takes_the_textbook_capped_step():
    row = np.array([3.0, -4.0, 1.0])
    for rate in (0.001, 1.0):
        weights = np.zeros(3)
        for _ in range(7):
            weights += min(rate, 2 / 26) * np.clip(2.5 - weights @ row, -2, 2) * row
        model = StableSGD(learning_rate=rate, epochs=7, epsilon=2.0).fit([row[:2]], [2.5])
        np.testing.assert_allclose([*model.coef_, model.intercept_], weights)


@pytest.mark.parametrize("activation", ["tanh", "logistic"])
def test_a_network_steps_along_its_gradient(activation):
    row = np.array([[0.3, -0.5]])
    model = StableMLP((3, 2), activation=activation, learning_rate=0.1, epochs=4, epsilon=0.5)
    fields = model.fit(row, [9.0])._fit_.saved()
    after = model.set_params(epochs=5).fit(row, [9.0])._fit_.saved()["weights"]

    def predict(weights):
        values = row[0]
        for units in (3, 2, 1):
            layer, weights = np.split(weights, [units * (len(values) + 1)])
            sums = layer.reshape(units, -1) @ np.append(values, 1)
            values = np.tanh(sums) if activation == "tanh" else 1 / (1 + np.exp(-sums))
        return sums[0]

    before = fields["weights"]
    gradient = [(predict(before + h) - predict(before - h)) / 2e-6 for h in 1e-6 * np.eye(20)]
    np.testing.assert_allclose(after - before, 0.1 * 0.5 * np.array(gradient), atol=1e-9)
    assert model.predict(row)[0] == pytest.approx(predict(after))


def test_a_start_from_the_pilot_lets_the_proven_network_learn():
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, size=(1500, 1))
    y = np.abs(X[:, 0]) + 0.1 * rng.normal(size=1500)
    model = ConformalRegressor(StableMLP(bound="proven")).fit(X[:500], y[:500])
    intervals = model.predict_interval(X[500:])
    # A straight line needs a width of 1.8.
    assert coverage(y[500:], intervals) > 0.86 and mean_width(intervals) < 1


def test_only_the_proven_network_bound_claims_coverage():
    X, y = sample(1, 200, 3)
    approximate = ConformalRegressor(StableMLP()).fit(X, y)
    assert approximate.guarantee_.kind == "heuristic"
    assert "not proven" in approximate.guarantee_.statement
    proven = ConformalRegressor(StableMLP(bound="proven", learning_rate=0.1, epsilon=1.0)).fit(X, y)
    assert proven.guarantee_.kind == "finite_sample"
    assert "average over random_state" in str(proven.guarantee_)
    with pytest.warns(LeaveoutWarning, match="infinite.*lower learning_rate"):
        assert np.isinf(proven.predict_interval(X[:2])).all()


def test_bagging_is_the_mean_of_clipped_members():
    X, y = sample(2, 80, 2)
    model = StableBagging(
        LinearRegression(), n_estimators=7, max_samples=9, prediction_range=(-1, 2)
    )
    members = [
        LinearRegression().fit(X[bag], y[bag]) for bag in model.fit(X, y).estimators_samples_
    ]
    expected = np.mean([np.clip(member.predict(X), -1, 2) for member in members], axis=0)
    np.testing.assert_allclose(model.predict(X), expected, atol=1e-12)
    assert np.all(dense_bounds(model.stability_bounds(X[:2]), 2) >= 3 / 7)


def test_bagging_gives_the_same_answer_on_two_workers():
    X, y = sample(3, 80, 2)
    model = StableBagging(ExtraTreeRegressor(), n_estimators=6, max_samples=9)
    with parallel_config(backend="threading"):
        together = clone(model).set_params(n_jobs=2).fit(X, y).predict(X)
    np.testing.assert_array_equal(together, model.fit(X, y).predict(X))


def test_a_members_own_error_reaches_the_caller():
    X, y = sample(4, 80, 2)
    with pytest.raises(ValueError, match="n_neighbors"):
        StableBagging(KNeighborsRegressor(-1)).fit(X, y)


@pytest.mark.parametrize("model", [StableSGD(), StableBagging(n_estimators=3)], ids=repr)
def test_either_seed_changes_the_draws(model):
    X, y = sample(5, 15, 2)

    def predictions(outer, inner):
        seeded = clone(model).set_params(random_state=inner)
        if isinstance(model, StableBagging):
            seeded.set_params(prediction_range=(-9, 9))
        return tuple(ConformalRegressor(seeded, random_state=outer).fit(X, y).predict(X))

    assert len({predictions(0, 0), predictions(0, 0), predictions(1, 0), predictions(0, 1)}) == 3


@pytest.mark.parametrize(("model", "travel"), [(StableSGD, 8), (StableMLP, 32)])
def test_tuning_does_not_see_the_orders_of_the_fit(model, travel):
    X, y = sample(0, 30, 3)
    learned = model(epsilon=1.0, random_state=5).tune(X, y, n_samples=90).tuning.learned
    assert learned["seed"] == 5
    run = _core.Execution(1, None)

    def predictions(**changes):
        return _core.conformal.fit_sgd(X, y, learned | changes, run).predict(X, run)

    # The start is 30 epochs on the pilot at one of these rates, but in orders of its own.
    start = predictions(learning_rate=1e-300)
    gaps = [
        np.abs(
            predictions(initial_weights=np.empty(0), epochs=30, learning_rate=rate) - start
        ).max()
        for rate in travel / 30 / len(y) * 2.0 ** np.arange(-30, 31)
    ]
    assert min(gaps) > 1e-9
