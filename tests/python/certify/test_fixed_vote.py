import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.datasets import load_iris
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier

import leaveout as lo
from reference import certify as slow

IID = lo.Independent()
UNCHECKED = {"dependence": IID, "check_order": False}


def first(errors, rows):
    return np.arange(rows) < errors


def test_known_values():
    assert lo.certify_error(first(0, 200), dependence=IID).upper == pytest.approx(0.01487, abs=5e-6)
    assert lo.certify_error(first(7, 200), **UNCHECKED).upper == pytest.approx(0.0647, abs=5e-5)
    for method, deviation in [("auto", 0.0305), ("hoeffding", 0.0581)]:
        found = lo.certify_error(first(240, 4000), dependence=lo.ReversibleChain(5), method=method)
        assert found.terms == pytest.approx({"error": 0.06, "deviation": deviation}, abs=5e-5)


@given(st.integers(1, 10**6), st.floats(0, 1), st.sampled_from([0.6, 0.95, 1 - 1e-12]))
def test_clopper_pearson_is_rounded_up(rows, rate, level):
    errors = int(rate * rows)
    upper = lo.certify_error(first(errors, rows), **UNCHECKED, confidence_level=level).upper
    assert -1e-15 <= upper - slow.clopper_pearson(errors, rows, 1 - level) <= 1e-8


@pytest.mark.parametrize(
    ("errors", "rows", "time"), [(0, 500, 3), (1, 300, 1), (90, 100, 2), (5000, 10**5, 300)]
)
def test_spectral_bound_matches_its_definition(errors, rows, time):
    found = lo.certify_error(first(errors, rows), dependence=lo.ReversibleChain(time))
    assert found.upper == pytest.approx(slow.spectral(errors / rows, rows, 1 - 1 / time, 0.05))


@pytest.mark.parametrize("time", [1, 3, 20, 100])
def test_spectral_bound_holds_under_the_exact_law_of_the_worst_chain(time):
    n, model = 150, lo.ReversibleChain(time)
    uppers = np.array([lo.certify_error(first(k, n), dependence=model).upper for k in range(n + 1)])
    # Failure is likeliest where the true rate is just above one of the bounds.
    for rate in uppers[uppers < 0.999][::4] + 1e-12:
        right, wrong = np.eye(n + 1)[0] * (1 - rate), np.eye(n + 1)[1] * rate
        for _ in range(n - 1):
            fresh, keep = (right + wrong) / time, 1 - 1 / time
            right, wrong = (
                keep * right + fresh * (1 - rate),
                np.roll(keep * wrong + fresh * rate, 1),
            )
        assert (right + wrong)[uppers < rate].sum() <= 0.05


@given(st.integers(1, 3000), st.floats(0, 0.99))
def test_spaced_sample_takes_the_smallest_spacing(n, rate):
    step, left = slow.spacing(n, lambda a: rate**a, 1 - 0.95)
    model = lo.GeometricMixing(rate)
    if step == n > 1:
        with pytest.warns(lo.LeaveoutWarning, match="one row"):
            lo.spaced_sample(n, dependence=model)
        return
    sample = lo.spaced_sample(n, dependence=model)
    assert sample.rows.tolist() == list(range(0, n, step))
    assert sample.confidence_level == pytest.approx(1 - left)
    errors = np.arange(n) % 7 == 0
    expected = slow.clopper_pearson(errors[::step].sum(), len(sample.rows), left)
    found = lo.certify_error(errors, dependence=model)
    assert found.upper == pytest.approx(max(expected, errors.mean()))
    assert sum(found.budget.values()) == pytest.approx(0.05)


@pytest.mark.parametrize("tau", [1, 10, 200])
def test_certificates_hold_on_sticky_streams_where_independence_fails(tau):
    rng = np.random.default_rng(tau)
    streams = [slow.sticky_errors(rng, 4000, 0.2, tau) for _ in range(300)]
    chain, mixing = lo.ReversibleChain(tau), lo.GeometricMixing(1 - 1 / tau)
    for model, method in [(chain, "spectral"), (chain, "hoeffding"), (mixing, "auto")]:
        options = {"dependence": model, "method": method}
        slow.assert_rare([lo.certify_error(e, **options).upper < 0.2 for e in streams], 0.05)
        sides = [lo.error_interval(e, **options) for e in streams]
        slow.assert_rare([not side.lower <= 0.2 <= side.upper for side in sides], 0.05)
    naive = np.mean([lo.certify_error(e, **UNCHECKED).upper < 0.2 for e in streams])
    assert (naive > 0.25) == (tau > 1)


def test_rows_repeated_twenty_times():
    rng, model = np.random.default_rng(0), lo.BetaMixing(lambda a: a < 20)
    failures = []
    for _ in range(300):
        errors = np.repeat(rng.random(101) < 0.5, 20)[rng.integers(20) :][:2000]
        found = lo.certify_error(errors, dependence=model)
        failures.append(found.upper < 0.5)
    assert found.block_length == 20
    slow.assert_rare(failures, 0.05)


def test_two_sided_is_both_sides_at_half_the_level():
    errors, model = first(300, 2000), lo.ReversibleChain(4)
    both = lo.error_interval(errors, dependence=model, confidence_level=0.9)
    assert both.upper == pytest.approx(lo.certify_error(errors, dependence=model).upper)
    assert both.lower == pytest.approx(1 - lo.certify_error(~errors, dependence=model).upper)
    assert both.guarantee.kind == "finite_sample"


def test_gap_is_paid_from_the_budget():
    errors, model = first(100, 2000), lo.ReversibleChain(5, n_states=101)
    found, cost = lo.certify_error(errors, dependence=model, gap=30), 5 * 0.8**30
    assert found.budget == pytest.approx({"sampling": 0.05 - cost, "gap": cost})
    assert found.upper == pytest.approx(slow.spectral(0.05, 2000, 0.8, 0.05 - cost))
    assert "at least 30 before" in found.guarantee.assumptions[1]
    short = lo.certify_error(errors, dependence=model, gap=2)
    assert short.vacuous and "longer gap" in short.reason and short.rows_needed is None
    with pytest.raises(ValueError, match="longer gap"):
        lo.spaced_sample(2000, dependence=model, gap=2)
    with pytest.raises(ValueError, match="n_states"):
        lo.certify_error(errors, dependence=lo.ReversibleChain(5), gap=30)


@pytest.mark.parametrize("model", [lo.GeometricMixing(0.999), lo.ReversibleChain(1000)])
def test_short_stream_is_vacuous_and_says_what_would_do(model):
    found = lo.certify_error(np.zeros(100), dependence=model)
    assert found.vacuous and found.upper == 1 and "too short" in repr(found)
    assert not lo.certify_error(np.zeros(found.rows_needed), dependence=model).vacuous
    assert lo.certify_error(np.zeros(found.rows_needed * 4 // 5), dependence=model).vacuous
    with pytest.warns(lo.LeaveoutWarning, match="too short"):
        lo.error_interval(np.zeros(100), dependence=model)


@pytest.mark.parametrize(
    "estimator",
    [
        RandomForestClassifier(4, random_state=0),
        BaggingClassifier(n_estimators=4, max_features=1, random_state=0),
        AdaBoostClassifier(DecisionTreeClassifier(), random_state=0),  # It stops after one round.
    ],
)
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_an_ensembles_own_predictions_are_certified(estimator, frame):
    X, y = load_iris(return_X_y=True)
    y = np.array(["z", "<b>x", "$a^$"])[y]
    train, test = (frame({"a": X[part::2, 0], "b": X[part::2, 1]}) for part in (0, 1))
    errors = estimator.fit(train, y[::2]).predict(test) != y[1::2]
    labels = pd.Series(y[1::2], index=np.arange(75)[::-1], dtype="category")
    found = lo.certify_classifier(estimator, test, labels, dependence=IID)
    assert found.upper == pytest.approx(stats.beta.isf(0.05, errors.sum() + 1, (~errors).sum()))


def test_classifier_with_column_output_or_other_labels():
    class Column:
        def predict(self, X):
            return np.asarray(X)[:, :1] > 0

    X, y = np.array([[1.0], [-1], [2], [3]]), np.array([1, 0, 0, 1])
    assert lo.certify_classifier(Column(), X, y, dependence=IID).estimate == 0.25
    with pytest.raises(ValueError, match="one type"):
        lo.certify_classifier(Column(), X, y.astype(str), dependence=IID)
    with pytest.raises(ValueError, match="class labels"):
        lo.certify_classifier(LinearRegression().fit(X, y), X, y, dependence=IID)
    with pytest.raises(TypeError, match="without predict"):
        lo.certify_classifier(None, X, y, dependence=IID)
