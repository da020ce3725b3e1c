"""What the default model adds to kernel ridge: warps, an additive part, maps of y and a shift."""

import numpy as np
import pytest
from sklearn.base import clone

import leaveout as lo
from reference import ridge

MAPS = ["identity", "log", "sqrt", "asinh"]


def draw(n, seed=0):
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.lognormal(sigma=1.2, size=n), rng.normal(size=(n, 2))])
    return X, np.exp(0.5 * np.log(X[:, 0]) + np.sin(2 * X[:, 1])) * rng.gamma(2, size=n)


def tuned(target, pilot=draw):
    model = lo.StableRidge(kernel="auto", target_transform=target)
    return model.tune(*pilot(150, seed=1), n_samples=40)


def mapped(options, y):
    if options["transform"] == "identity":
        return y
    angle = np.arcsinh((y - options["center"]) / options["scale"])
    return 2 * np.sinh(angle / 2) if options["transform"] == "sqrt" else angle


@pytest.mark.parametrize("target", MAPS)
def test_intervals_are_those_of_refitting(target):
    model = tuned(target)
    learned = model.tuning.learned
    scaling, kernel = learned["scaling"], learned["kernel"]
    X, y = draw(35)
    assert scaling["warp"][0] > 0
    warped = np.column_stack([np.arcsinh(X[:, 0] / scaling["warp"][0]), X[:, 1:]])
    scaled = (warped - scaling["center"]) / scaling["scale"]

    def values(rows):
        parts = {"linear": kernel["linear_weight"], "rough": kernel["rough_weight"]}
        joint = ridge.kernel_matrix(rows, rows, "matern", kernel["length_scales"], **parts)
        return joint + np.exp(-np.abs(rows[:, None] - rows) / 2) @ kernel["additive_weights"]

    labels = mapped(learned["target"], y[:30])
    expected = ridge.intervals(
        scaled[:30], labels, scaled[30:], 0.8, model.alpha, kernel=values, shift=learned["shift"]
    )
    ends = lo.ConformalRegressor(model).fit(X[:30], y[:30]).predict_interval(X[30:], 0.8)
    np.testing.assert_allclose(mapped(learned["target"], ends), expected, atol=1e-4)


def awkward(kind):
    X, y = draw(31)
    if kind == "beyond the pilot":
        y[::4] *= np.geomspace(10, 1e6, 8) * np.resize([1, -1], 8)
    if kind == "ties":
        X, y = X[np.arange(31) % 3], np.round(y[np.arange(31) % 2], 1)
    return X, y


@pytest.mark.filterwarnings("ignore::leaveout.LeaveoutWarning")
@pytest.mark.parametrize("kind", ["plain", "beyond the pilot", "ties"])
@pytest.mark.parametrize("target", MAPS)
def test_enough_rows_are_covered_when_each_is_the_test_row_in_turn(target, kind):
    model, (X, y) = lo.ConformalRegressor(tuned(target)), awkward(kind)
    levels, covered = [0.5, 0.8, 0.9], 0
    for row in range(31):
        model.fit(np.delete(X, row, 0), np.delete(y, row))
        lower, upper = model.predict_interval(X[[row]], levels)[0]
        covered += (lower <= y[row]) & (y[row] <= upper)
    needed = [ridge.rank(30, level) for level in levels]
    assert np.all(covered >= needed)
    assert kind != "plain" or covered.tolist() == needed


@pytest.mark.parametrize("offset", [1e10, 1.7e12, 1e15])
@pytest.mark.parametrize("target", MAPS)
def test_tied_labels_far_from_zero_are_kept(target, offset):
    rng = np.random.default_rng(1)
    X = rng.integers(0, 2, (100, 1)).astype(float)
    y = offset + X[:, 0] + rng.poisson(1, 100)
    model = lo.StableRidge(kernel="auto", target_transform=target).tune(
        X[41:], y[41:], n_samples=40
    )
    levels, covered = [0.5, 0.8, 0.9], 0
    for row in range(41):
        fitted = lo.ConformalRegressor(model).fit(np.delete(X[:41], row, 0), np.delete(y[:41], row))
        lower, upper = fitted.predict_interval(X[[row]], levels)[0]
        covered += (lower <= y[row]) & (y[row] <= upper)
    assert np.all(covered >= [ridge.rank(40, level) for level in levels])


@pytest.mark.parametrize("method", ["exact", "local", "split"])
@pytest.mark.parametrize("truth", ["linear", "of one discrete column"])
def test_labels_without_noise_get_narrow_intervals(truth, method):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(0, 5, 600), rng.normal(size=(600, 9))])
    y = X @ rng.normal(size=10) if truth == "linear" else np.sin(3 * X[:, 0])
    ends = lo.ConformalRegressor(method=method).fit(X[:500], y[:500]).predict_interval(X[500:])
    assert lo.mean_width(ends) < 0.01 * y.std()


def test_the_whole_pipeline_covers_on_average():
    rates = []
    for seed in range(60):
        X, y = draw(400, seed)
        ends = lo.ConformalRegressor(check_order=False, random_state=seed).fit(X[:150], y[:150])
        rates.append(lo.coverage(y[150:], ends.predict_interval(X[150:])))
    assert 0.885 < np.mean(rates) < 0.915


@pytest.mark.parametrize(
    ("expected", "label"),
    [
        ("identity", lambda signal, noise: 10 * signal + noise),
        ("log", lambda signal, noise: np.exp(0.5 * signal + 0.05 * noise)),
        ("sqrt", lambda signal, noise: (6 + 2 * signal + 0.3 * noise) ** 2),
        ("asinh", lambda signal, noise: np.sinh(1.5 * signal + 0.5 * noise)),
    ],
)
def test_the_map_that_makes_the_noise_even_is_chosen(expected, label):
    X = np.random.default_rng(0).normal(size=(900, 3))
    model = lo.ConformalRegressor().fit(X[:, :2], label(np.clip(X[:, 0], -2.5, 2.5), X[:, 2]))
    assert model.estimator_.target_transform_ == model.estimator_.target_transform == expected


def test_skewed_noise_shifts_the_interval():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(900, 2))
    model = lo.ConformalRegressor(lo.StableRidge(kernel="auto", target_transform="identity"))
    model.fit(X, X[:, 0] - rng.gamma(0.5, size=900))
    assert model.estimator_.tuning.learned["shift"] < 0
    assert np.all(model.predict_interval(X[:50]).mean(axis=1) < model.predict(X[:50]))


@pytest.mark.parametrize("target", MAPS)
@pytest.mark.parametrize(
    "model", [lo.StableRidge(), lo.StableRidge(1.0), lo.StableRidge(kernel="rbf")]
)
def test_any_kernel_takes_a_map(model, target):
    X, y = draw(100)
    model = clone(model).set_params(target_transform=target)
    assert clone(model).fit(X, y).target_transform_ == target
    assert lo.ConformalRegressor(model).fit(X, y).estimator_.target_transform_ == target


def test_a_named_kernel_has_no_map_unless_asked():
    assert lo.StableRidge(kernel="matern").fit(*draw(100)).target_transform_ == "identity"
    assert not hasattr(lo.StableRidge(), "target_transform_")


def test_a_map_that_cannot_be_used_is_named():
    X, y = draw(100)
    with pytest.raises(ValueError, match="target_transform='ln' must be one of"):
        lo.StableRidge(target_transform="ln").fit(X, y)
    with pytest.raises(ValueError, match="was tuned for 'log'"):
        tuned("log").set_params(target_transform="sqrt").fit(X, y)
    with pytest.warns(lo.LeaveoutWarning, match="target_transform='log' was not applied"):
        model = lo.ConformalRegressor(lo.StableRidge(target_transform="log")).fit(X[:15], y[:15])
    assert model.estimator_.target_transform_ == "identity"
