"""Listed candidates under convex losses, and densities."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, huber
from scipy.stats import sem

from leaveout import mlsa, mlsa_density
from reference import levelset as reference


def robust(y, prediction):
    return huber(1.0, y - prediction)


LOSSES = st.sampled_from(["squared_error", "absolute_error", "log_loss", robust])
GRIDS = st.sampled_from(["auto", "auto", [0], [0.5, 1, 1.5, 2], [7, 0.1, 0.3, 1e9]])
SEEDS = st.integers(0, 10**6)


def problem(seed, loss, rows=None):
    random = np.random.default_rng(seed)
    rows, candidates = rows or random.choice([1, 2, 3, 31, 33, 70]), random.integers(1, 14)
    truth = random.normal(size=rows)
    predictions = truth[:, None] + random.normal(size=(rows, candidates)) * random.random(
        candidates
    )
    y = truth + random.normal(size=rows)
    return (expit(2 * predictions), 1.0 * (y > 0)) if loss == "log_loss" else (predictions, y)


@settings(max_examples=40)
@given(SEEDS, LOSSES, GRIDS)
def test_everything_reported_matches_the_definition(seed, loss, grid):
    predictions, y = problem(seed, loss)
    result = mlsa(predictions, y, loss=loss, tolerances=grid, mixtures=False)
    score = reference.LOSSES.get(loss, loss)
    outcomes = reference.loo_outcomes(predictions, y, loss, grid)
    expected = np.array([reference.lower_median(row) for row in outcomes])
    assert_allclose(result.loo_predictions, expected, atol=1e-12)
    assert_allclose(result.loo_error, score(y, expected).mean())
    assert_allclose(result.tolerance_errors, score(y[:, None], outcomes).mean(axis=0))
    losses = score(y[:, None], predictions)
    assert_allclose(result.candidate_errors, losses.mean(axis=0))
    assert_allclose(result.best_error, losses.mean(axis=0).min())
    new = predictions[:5, ::-1]
    assert_allclose(result.predict(new), reference.predict(predictions, y, new, loss, grid))
    # With one row, the worst candidate lies on the very edge of a set, where rounding decides.
    if len(y) > 1:
        assert_allclose(result.loo_standard_error, sem(score(y, expected)))
        bound, growth = reference.oracle(losses, loss, grid)
        assert_allclose(result.oracle_bound, bound)
        assert_allclose(result.growth, growth)


@settings(max_examples=200)
@given(
    SEEDS,
    LOSSES,
    GRIDS | st.just("theory"),
    st.floats(-1e100, 1e100) | st.just(1e15),
    st.booleans(),
)
def test_a_label_never_moves_its_own_prediction_by_a_bit(seed, loss, grid, label, tied):
    predictions, y = problem(seed, loss)
    if tied:
        predictions, y = predictions.round(1), y.round(1)
    options = {"loss": loss, "tolerances": grid, "mixtures": False}
    if grid == "theory" and loss != "log_loss":
        options["label_range"], label = (-9, 9), np.clip(label, -9, 9)
    row = seed % len(y)
    before = mlsa(predictions, y, **options)
    y[row] = 1 - y[row] if loss == "log_loss" else label
    after = mlsa(predictions, y, **options)
    assert after.loo_predictions[row] == before.loo_predictions[row]
    assert before.loo_error <= before.oracle_bound
    assert after.loo_error <= after.oracle_bound


@given(SEEDS, LOSSES)
def test_the_theory_grid_covers_any_label_and_meets_its_constant(seed, loss):
    predictions, y = problem(seed, loss, rows=50)
    binary = loss == "log_loss"
    result = mlsa(
        predictions, y, loss=loss, tolerances="theory", label_range=None if binary else (-8, 8)
    )
    step = result.tolerances[0]
    score = reference.LOSSES.get(loss, loss)
    labels = [0, 1] if binary else np.linspace(-8, 8, 33)
    widest = max(np.ptp(score(label, predictions), axis=1).max() for label in labels)
    assert step >= widest * (1 - 1e-12)
    assert callable(loss) or step <= widest * (1 + 1e-12)
    assert np.mean(result.growth > 2) <= 0.25
    assert result.oracle_bound <= 6 * (result.best_error + (result.tolerances[-1] + step) / 50)


@pytest.mark.parametrize("loss", ["squared_error", robust])
def test_rows_of_later_batches_match_a_fit_without_them(loss):
    predictions, y = problem(3, loss, rows=40_000)
    result = mlsa(predictions, y, loss=loss)
    assert_allclose(
        result.loo_error, reference.LOSSES.get(loss, loss)(y, result.loo_predictions).mean()
    )
    without = mlsa(predictions[:-1], y[:-1], loss=loss)
    assert_allclose(without.predict(predictions[-1:]), result.loo_predictions[-1:])


def test_the_reported_error_is_unbiased_and_the_best_candidates_is_not():
    random = np.random.default_rng(0)
    gaps = []
    for _ in range(600):
        data = random.normal(size=(220, 31))
        result = mlsa(data[:20, 1:], data[:20, 0], loss="squared_error")
        fresh = mlsa(data[:19, 1:], data[:19, 0], loss="squared_error").predict(data[20:, 1:])
        gaps.append(
            [result.loo_error - np.mean((fresh - data[20:, 0]) ** 2), result.best_error - 2]
        )
    (honest, best), error = np.mean(gaps, axis=0), np.std(gaps, axis=0)[0] / np.sqrt(len(gaps))
    assert abs(honest) < 3 * error < 0.06
    assert best < -0.5


@pytest.mark.parametrize("loss", ["squared_error", "absolute_error"])
@pytest.mark.parametrize(("factor", "offset"), [(1e9, 0), (1e-9, 0), (1, 1e9)])
def test_results_follow_the_units(loss, factor, offset):
    predictions, y = problem(1, loss, rows=60)
    expected = mlsa(predictions, y, loss=loss)
    result = mlsa(predictions * factor + offset, y * factor + offset, loss=loss)
    assert_allclose((result.loo_predictions - offset) / factor, expected.loo_predictions, atol=1e-6)
    assert_array_equal(result.level_sizes, expected.level_sizes)


def test_degenerate_inputs_get_finite_answers():
    certain = mlsa([[0, 1], [1, 0], [0, 0]], [1, 1, 1], loss="log_loss")
    assert np.isfinite([certain.loo_error, certain.oracle_bound]).all()
    assert mlsa([[1, 2, 6]], [100], loss="squared_error").loo_predictions == [3]
    assert_array_equal(mlsa([[1], [2]], [0, 0], loss="absolute_error").loo_predictions, [1, 2])
    perfect = mlsa(np.full((9, 3), 0.1), np.full(9, 0.1), loss="squared_error")
    assert perfect.loo_error == perfect.oracle_bound == 0


def test_the_bound_allows_for_means_that_round_against_it():
    # Candidates differ in their last bit, and one set holds them all, so the bound is tight.
    random = np.random.default_rng(0)
    for _ in range(40):
        bits, y = random.integers(0, 2, (3, 3)), 2.0**52 + random.integers(0, 30, 3)
        for result in [
            mlsa(2.0**52 + bits, y, loss="squared_error", tolerances=[1e9]),
            mlsa(2.0**52 + bits, y, loss="squared_error", tolerances=[1e9], mixtures=False),
            mlsa(2.0**52 + bits, y, loss="absolute_error", tolerances=[1e9]),
            mlsa(1 - 1e-11 + 2.0**-53 * bits, y % 2, loss="log_loss", tolerances=[1e9]),
            mlsa_density(1e-12 * random.normal(size=(3, 3)), tolerances=[1e9]),
        ]:
            assert result.loo_error <= result.oracle_bound


def test_a_candidate_listed_twice_counts_twice():
    assert mlsa([[0, 3, 3]], [0], loss="squared_error").loo_predictions == [2]


@pytest.mark.parametrize("labels", [[1, 2], [-1, 1], [False, True], ["a", "b"]], ids=str)
def test_log_loss_takes_any_two_labels(labels):
    predictions, y = problem(0, "log_loss", rows=30)
    result = mlsa(predictions, np.array(labels)[y.astype(int)], loss="log_loss")
    assert result.loo_error == mlsa(predictions, y, loss="log_loss").loo_error


def test_a_users_loss_may_change_its_arguments_or_raise():
    def careless(y, prediction):
        prediction -= y
        return np.abs(prediction)[:, None]

    predictions, y = problem(0, careless, rows=30)
    expected = mlsa(predictions, y, loss="absolute_error").loo_predictions
    assert_array_equal(mlsa(predictions, y, loss=careless).loo_predictions, expected)
    with pytest.raises(ZeroDivisionError):
        mlsa(predictions, y, loss=lambda y, prediction: 1 / 0)


def log_densities(seed):
    random = np.random.default_rng(seed)
    shape = random.choice([1, 2, 20, 45]), random.integers(1, 12)
    values = random.normal(size=shape) * random.choice([0.3, 3, 1000])
    values[:, 1:][random.random(shape)[:, 1:] < 0.05] = -np.inf
    return values + random.choice([0, -1e4, 50])


@given(SEEDS, st.sampled_from(["auto", "theory", [0.3, 1, 4, 9]]))
def test_densities_match_the_definition(seed, grid):
    values = log_densities(seed)
    rows, candidates = values.shape
    result = mlsa_density(values, tolerances=grid)
    if grid == "theory":
        grid = reference.units(candidates) * np.log(rows * candidates)
    smoothed = reference.smooth(values, rows)
    expected = [
        reference.mixture_median(np.delete(smoothed, i, 0), smoothed[i], grid) for i in range(rows)
    ]
    assert_allclose(result.loo_predictions, expected)
    assert_allclose(result.loo_error, -np.mean(expected))
    if rows > 1:
        assert_allclose(result.loo_standard_error, sem(expected), atol=1e-9)
    assert_allclose(result.candidate_errors, -smoothed.mean(axis=0))
    assert result.loo_error <= result.oracle_bound
    assert_allclose(
        result.predict(values[:1]), reference.mixture_median(smoothed, smoothed[0], grid)
    )


@given(SEEDS, st.floats(0, 1e4))
def test_a_row_never_shapes_the_density_that_scores_it(seed, size):
    values = log_densities(seed)
    others = reference.smooth(values[1:], len(values))
    values[0] = size * np.random.default_rng(seed).normal(size=values.shape[1])
    expected = reference.mixture_median(others, reference.smooth(values[:1], len(values))[0])
    result = mlsa_density(values)
    assert_allclose(result.loo_predictions[0], expected, atol=1e-9)
    assert result.loo_error <= result.oracle_bound


def test_a_new_row_that_no_density_covers_has_density_zero():
    assert mlsa_density([[0, -1], [-2, 0]]).predict([[-np.inf, -np.inf]]) == [-np.inf]
