"""Each argument of each public call, replaced in turn by values that make no sense for it.

The call must answer, or raise an error that a user can act on. The families' own tests check that
the answers are right.
"""

import inspect
import re
import sys
from pathlib import Path

import numpy as np
import pytest

import leaveout as lo
from samples import ERRORS, LABELS, VOTES, Column, Mean, X, Y, halving
from support import run_python

X, Y, LABELS = X[:30], Y[:30], LABELS[:30]
SCALARS = [None, "x", True, -1, 0, 0.5, np.nan, np.inf, 1e300, 10**30, 1j, object()]
SHAPES = [[], {}, [[]], [[1], [1, 2]], np.zeros((2, 2, 2)), np.array(1.0), np.array(["a", "b"])]
JUNK = [*SCALARS, *SHAPES, np.full(30, np.nan), np.full((30, 2), 1e308)]
SMALL = {"n_candidates": 3, "n_votes": 5}
INDEPENDENT = {"dependence": lo.Independent()}
INTERVALS = np.column_stack([Y - 1, Y + 1])
FUNCTIONS = {
    "conformal_quantile": {"scores": Y},
    "control_risk": {"scores": Y, "y": Y > 0, "metric": "recall", "target": 0.8},
    "coverage": {"y": Y, "intervals": INTERVALS},
    "coverage_report": {"y": Y, "intervals": INTERVALS, "by": LABELS},
    "interval_scorer": {},
    "interval_score": {"y": Y, "intervals": INTERVALS},
    "mean_width": {"intervals": INTERVALS},
    "online_intervals": {"y": Y, "predictions": X[:, 0]},
    "OnlineConformal": {},
    "check_exchangeability": {"scores": Y},
    "DriftAlarm": {"scores": Y},
    "StabilityBound": {"rows": [0], "train": Y**2, "test": [1], "own": [1]},
    "move": {"learn": len, "data": Y, "n_subsamples": 5},
    "rove": {"learn": len, "loss": lambda answer, rows: np.ones(len(rows)), "data": Y, **SMALL},
    "vote_tail_bound": {
        "p_best": 0.7,
        "p_bad": 0.2,
        "n_samples": 90,
        "subsample_size": 9,
        "n_subsamples": 9,
    },
    "mlsa": {"predictions": X, "y": Y, "loss": "squared_error"},
    "mlsa_density": {"log_densities": X},
    "certify_error": {"errors": ERRORS, **INDEPENDENT},
    "certify_classifier": {"estimator": Column(0), "X": VOTES, "y": VOTES[:, 1], **INDEPENDENT},
    "certify_vote": {"votes": VOTES[:30], "y": VOTES[:30, 0], "class_size": 9, **INDEPENDENT},
    "error_interval": {"errors": ERRORS, "method": "block_bootstrap", "n_resamples": 100},
    "spaced_sample": {"n_samples": 50, **INDEPENDENT},
    "max_relaxation_time": {"errors": ERRORS, "target": 0.5},
    "integrated_time": {"x": Y},
    "GeometricMixing": {"rate": 0.5},
    "BetaMixing": {"beta": halving},
    "ReversibleChain": {"relaxation_time": 2},
    "MarkovChain": {"P": [[0.5, 0.5], [0.5, 0.5]]},
}
ESTIMATORS = {
    "ConformalRegressor": ({}, Y),
    "ConformalClassifier": ({"estimator": Mean(), "conformity_score": "raps"}, Y > 0),
    "ConformalSelector": ({}, Y),
    "ConformalOutlierDetector": ({}, None),
    "VennAbersClassifier": ({"estimator": Mean()}, Y > 0),
    "StableRidge": ({"kernel": "poly"}, Y),
    "StableHuber": ({}, Y),
    "StableSGD": ({}, Y),
    "StableMLP": ({"hidden_layer_sizes": (2,)}, Y),
    "StableBagging": ({"estimator": Mean(), "n_estimators": 3}, Y),
    "ROVERegressor": (SMALL, Y),
    "ROVEClassifier": ({"estimator": Mean(), **SMALL}, Y > 0),
    "LevelSetClassifier": ({}, LABELS),
    "LevelSetRegressor": ({"hypotheses": [lambda X: np.zeros(len(X))]}, Y),
    "LevelSetLogistic": ({"n_draws": 1024}, LABELS),
}
QUERIES = (
    "predict",
    "predict_interval",
    "predict_distribution",
    "predict_proba",
    "predict_set",
    "p_values",
    "select",
    "stability_bounds",
)
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def unclear_failures(function, arguments):
    function(**arguments)
    failures = []
    for name in inspect.signature(function).parameters:
        # Any value will do for `verbose`, and an n_jobs of -1 would start worker processes.
        for junk in {"verbose": [], "n_jobs": [j for j in JUNK if repr(j) != "-1"]}.get(name, JUNK):
            try:
                function(**arguments | {name: junk})
            except Exception as error:
                if not is_clear(error, name):
                    failures.append(f"{name}={junk!r:.30}: {type(error).__name__}: {error!s:.90}")
    return failures


def is_clear(error, name):
    """It is of an expected type, and names the argument or gives a remedy."""
    message = str(error)
    helpful = re.search(rf"\b{name.removesuffix('_test')}\b", message) or "; " in message
    return isinstance(error, ValueError | TypeError) and helpful and "incompatible" not in message


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions(name):
    assert unclear_failures(getattr(lo, name), FUNCTIONS[name]) == []


def test_reading_sets():
    model = lo.ConformalClassifier(Mean()).fit(X, Y > 0)
    report = {"y": LABELS, "intervals": X > 0, "classes": ["down", "up"]}
    assert unclear_failures(lo.coverage_report, report) == []
    assert unclear_failures(model.labels_in, {"sets": X > 0}) == []


@pytest.mark.parametrize("name", ESTIMATORS)
def test_estimators(name):
    options, y = ESTIMATORS[name]
    kind = getattr(lo, name)

    def fit(**options):
        return kind(**options).fit(X, y)

    fit.__signature__ = inspect.signature(kind)
    failures = unclear_failures(fit, options) + unclear_failures(
        kind(**options).fit, {"X": X, "y": y}
    )
    model = fit(**options)
    for query in (getattr(model, method) for method in QUERIES if hasattr(model, method)):
        failures += unclear_failures(query, {next(iter(inspect.signature(query).parameters)): X})
    assert failures == []


def test_online_calls():
    def pending():
        online = lo.OnlineConformal()
        online.predict_interval(1.0)
        return online

    calls = [
        (lambda prediction: lo.OnlineConformal().predict_interval(prediction), {"prediction": 1}),
        (lambda y: pending().update(y), {"y": 1}),
        (lo.DriftAlarm(Y).update, {"new_scores": 1}),
        (
            lambda y, predictions: lo.OnlineConformal().warm_start(y, predictions),
            {"y": Y, "predictions": Y},
        ),
    ]
    assert [failure for call in calls for failure in unclear_failures(*call)] == []


def test_no_public_call_is_left_out():
    results = {
        name for name in lo.__all__ if lo._base.Result in getattr(getattr(lo, name), "__mro__", ())
    }
    others = {
        "Guarantee",
        "LeaveoutWarning",
        "cpu_level",
        "Dependence",
        "Independent",
        "plot_autocorrelation",
        # These two have tests of their own, in test_archives.py.
        "load",
        "save",
    }
    assert set(lo.__all__) == {*FUNCTIONS, *ESTIMATORS, *results, *others}


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_oversized_requests_are_refused_before_allocating():
    """With 400 MB to spare. `huge` arrays repeat one value, and take no memory themselves."""
    code = """
import re, resource, sys, numpy as np, leaveout as lo
sys.path.insert(0, sys.argv[1])
from samples import ERRORS, LABELS, Mean, X, Y, squared_distance
huge = lambda *shape: np.broadcast_to(1.0, shape)
tall, wide = np.random.default_rng(0).normal(size=(15_000, 1)), np.eye(2, 100_000)
kernel = dict(alpha=1.0, kernel="rbf", length_scale=1.0)
iid = dict(dependence=lo.Independent())
calls = [
    lambda: lo.ConformalRegressor(lo.StableRidge(**kernel)).fit(tall, tall[:, 0]),
    lambda: lo.ConformalRegressor(lo.StableHuber(**kernel, epsilon=1.0)).fit(tall, tall[:, 0]),
    lambda: lo.ConformalRegressor().fit(huge(10**6, 10**4), huge(10**6)),
    lambda: lo.ConformalRegressor().fit(X, Y).predict_interval(huge(10**6, 2), [0.5] * 1000),
    lambda: lo.ConformalClassifier(Mean()).fit(X, Y > 0).predict_set(huge(10**6, 2), [0.5] * 1000),
    lambda: lo.ConformalSelector().fit(X, Y).select(huge(10**10, 2)),
    lambda: lo.conformal_quantile(huge(10**10)),
    lambda: lo.control_risk(huge(10**10), huge(10**10), metric="recall", target=0.9),
    lambda: lo.ConformalOutlierDetector().fit(huge(10**6, 10**4)),
    lambda: lo.online_intervals(huge(10**6, 10**5), huge(10**6, 10**5)),
    lambda: lo.OnlineConformal(horizon=10**4).predict_interval(huge(10**4)),
    lambda: lo.check_exchangeability(huge(10**10)),
    lambda: lo.DriftAlarm(Y).update(huge(10**10)),
    lambda: lo.move(len, Y, n_subsamples=10**12),
    lambda: lo.rove(np.mean, squared_distance, Y, n_candidates=10**6, n_votes=10**6),
    lambda: lo.ROVERegressor().fit(np.tile(wide, (10, 1)), Y[:20]),
    lambda: lo.mlsa(huge(10**5, 10**5), huge(10**5), loss="squared_error"),
    lambda: lo.mlsa(huge(10**5, 10**5), huge(10**5), loss="zero_one"),
    lambda: lo.LevelSetLogistic().fit(wide, [0, 1]),
    lambda: lo.LevelSetLogistic(n_draws=10**12).fit(X, LABELS),
    lambda: lo.certify_error(huge(10**11), **iid),
    lambda: lo.certify_vote(huge(10**6, 10**5), huge(10**6), **iid, class_size=10**5),
    lambda: lo.error_interval(ERRORS, method="block_bootstrap", n_resamples=10**12),
    lambda: lo.spaced_sample(10**12, **iid),
    lambda: lo.integrated_time(huge(10**10)),
    lambda: lo.MarkovChain(huge(10**5, 10**5)),
]
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 400 * 10**6,) * 2)
for number, call in enumerate(calls):
    try:
        call()
        print(number, "was not refused")
    except Exception as error:
        if not isinstance(error, ValueError) or not re.search("limit|from 1", str(error)):
            print(number, repr(error))
print("done")
"""
    assert run_python(code, Path(__file__).parent) == "done\n"
