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
from matplotlib import pyplot
from matplotlib.figure import Figure

import leaveout as lo
from pins import describe
from samples import ERRORS, LABELS, VOTES, Column, Mean, X, Y, halving
from support import run_python


class Margins(Mean):
    def decision_function(self, X):
        return self.predict(X) - 0.5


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
    "plot_autocorrelation": {"x": Y},
    "GeometricMixing": {"rate": 0.5},
    "BetaMixing": {"beta": halving},
    "ReversibleChain": {"relaxation_time": 2, "n_states": 3},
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
    "ROVEClassifier": ({"estimator": Margins(), **SMALL}, Y > 0),
    "LevelSetClassifier": ({}, LABELS),
    "LevelSetRegressor": ({"hypotheses": [lambda X: np.zeros(len(X))]}, Y),
    "LevelSetLogistic": ({"n_draws": 1024}, LABELS),
}
# Each method takes those of these that it has a parameter for.
METHOD_ARGUMENTS = {
    **dict.fromkeys(["X", "X_test", "X_pilot", "predictions"], X),
    **dict.fromkeys(["y", "y_pilot", "new_scores", "scores"], Y),
    "n_samples": 30,
    "lag": 1,
    "q": 0.5,
    "sets": X > 0,
    "states": [0, 1, 1, 0] * 9,
    "values": [0, 1],
}
# The other classes with methods, and a call that gives an instance.
INSTANCES = {
    "PredictiveDistribution": lambda: fitted("ConformalRegressor").predict_distribution(X),
    "CoverageReport": lambda: called("coverage_report"),
    "SetCoverageReport": lambda: lo.coverage_report(LABELS, X > 0),
    "RiskThreshold": lambda: called("control_risk"),
    "OnlineIntervals": lambda: lo.online_intervals(Y, X),
    "ExchangeabilityCheck": lambda: called("check_exchangeability"),
    "DriftAlarm": lambda: called("DriftAlarm"),
    "MoVEResult": lambda: called("move"),
    "ROVEResult": lambda: called("rove"),
    "MLSAResult": lambda: called("mlsa"),
    "VoteCertificate": lambda: called("certify_vote"),
    "RelaxationLimit": lambda: called("max_relaxation_time"),
    "Independent": lo.Independent,
    "GeometricMixing": lambda: called("GeometricMixing"),
    "BetaMixing": lambda: called("BetaMixing"),
    "ReversibleChain": lambda: called("ReversibleChain"),
    "MarkovChain": lambda: called("MarkovChain"),
}
# Each call starts from a new object, since these change it.
ONLINE_CALLS = {
    "predict_interval": {"prediction": 1},
    "update": {"y": 1},
    "warm_start": {"y": Y, "predictions": Y},
}
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def called(name):
    return getattr(lo, name)(**FUNCTIONS[name])


def fitted(name):
    options, y = ESTIMATORS[name]
    return getattr(lo, name)(**options).fit(X, y)


def methods_of(name):
    return [found[1] for line in describe(name) if (found := re.match(r"\w+\.(\w+)\(", line))]


def unclear_failures(function, arguments):
    parameters = inspect.signature(function).parameters
    if "ax" in parameters:
        arguments = arguments | {"ax": Figure().add_subplot()}
    function(**arguments)
    failures = []
    for name in parameters:
        # Any value will do for `verbose`, and an n_jobs of -1 would start worker processes.
        for junk in {"verbose": [], "n_jobs": [j for j in JUNK if repr(j) != "-1"]}.get(name, JUNK):
            try:
                function(**arguments | {name: junk})
            except Exception as error:
                if not is_clear(error, name):
                    failures.append(f"{name}={junk!r:.30}: {type(error).__name__}: {error!s:.90}")
    return failures


def unclear_failures_of_methods(name, build, lacking=(), **own):
    failures = []
    for method in (getattr(build(), each) for each in methods_of(name) if each not in lacking):
        taken = inspect.signature(method).parameters
        arguments = {key: value for key, value in (METHOD_ARGUMENTS | own).items() if key in taken}
        failures += [f"{method.__name__}: {line}" for line in unclear_failures(method, arguments)]
    return failures


def is_clear(error, name):
    """It is of an expected type, and names the argument or gives a remedy."""
    message = str(error)
    helpful = re.search(rf"\b{name.removesuffix('_test')}\b", message) or "; " in message
    return isinstance(error, ValueError | TypeError) and helpful and "incompatible" not in message


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions(name):
    assert unclear_failures(getattr(lo, name), FUNCTIONS[name]) == []


def test_a_report_on_sets():
    report = {"y": LABELS, "intervals": X > 0, "classes": ["down", "up"]}
    assert unclear_failures(lo.coverage_report, report) == []


def test_a_scorer():
    arguments = {"estimator": fitted("ConformalRegressor"), "X": X, "y": Y}
    assert unclear_failures(lo.interval_scorer(), arguments) == []


def test_saving_and_loading(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # The one piece of junk that is a path, so that `load` finds it.
    assert unclear_failures(lo.save, {"model": lo.Independent(), "path": "x"}) == []
    lo.save(lo.ConformalRegressor(given := Column(0)).fit(X, Y), "x")
    assert unclear_failures(lo.load, {"path": "x", "estimator": given}) == []


@pytest.mark.parametrize("name", ESTIMATORS)
def test_estimators(name):
    options, y = ESTIMATORS[name]
    kind = getattr(lo, name)

    def fit(**options):
        return kind(**options).fit(X, y)

    fit.__signature__ = inspect.signature(kind)
    failures = unclear_failures(fit, options)
    lacking = ["predict_proba"] if name == "LevelSetClassifier" else []
    failures += unclear_failures_of_methods(name, lambda: fitted(name), lacking, y=y)
    assert failures == []


def test_the_probabilities_that_only_log_loss_gives():
    model = lo.LevelSetClassifier([Mean().fit(X, Y > 0)], loss="log_loss").fit(X, Y > 0)
    assert unclear_failures(model.predict_proba, {"X": X}) == []


@pytest.mark.parametrize("name", INSTANCES)
def test_methods(name):
    assert unclear_failures_of_methods(name, INSTANCES[name]) == []


@pytest.mark.parametrize("name", ["ConformalRegressor", "ConformalClassifier"])
@pytest.mark.parametrize("keyword", ["strata", "shift_weights"])
def test_what_a_fit_makes_necessary(name, keyword):
    (options, y), given = ESTIMATORS[name], {keyword: np.arange(30) % 2 + 1}
    model = getattr(lo, name)(**options).fit(X, y, **given)
    ask = model.predict_interval if name == "ConformalRegressor" else model.predict_set
    assert unclear_failures(ask, {"X": X, **given}) == []


@pytest.mark.parametrize("kind", [lo.ConformalRegressor, lo.ConformalClassifier])
def test_folds(kind):
    assert (
        unclear_failures(lambda cv: kind(Mean(), method="cross", cv=cv).fit(X, Y > 0), {"cv": 3})
        == []
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lo.coverage(Y > 0, X > 0), "booleans.*coverage_report"),
        (lambda: lo.mean_width(X > 0), "booleans.*coverage_report"),
        (lambda: lo.interval_score(LABELS, X > 0), "booleans.*coverage_report"),
        (lambda: lo.interval_scorer()(fitted("ConformalClassifier"), X, Y), "coverage_report"),
        (lambda: lo.DriftAlarm(Y).update(None), "new_scores is None; pass one score"),
        (lambda: lo.DriftAlarm(None), "^scores is None"),
        (lambda: lo.max_relaxation_time(0.5, ERRORS), "^target=.{80} must be a number"),
        (lambda: fitted("ConformalSelector").plot(X[:0]), "X has 0 rows"),
        (lambda: lo.StableRidge().target_transform_, "not fitted"),
    ],
)
def test_likely_slips_are_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("name", ONLINE_CALLS)
def test_online_calls(name):
    def call(**arguments):
        online = lo.OnlineConformal()
        if name == "update":
            online.predict_interval(1.0)
        return getattr(online, name)(**arguments)

    call.__signature__ = inspect.signature(getattr(lo.OnlineConformal(), name))
    assert unclear_failures(call, ONLINE_CALLS[name]) == []


def test_no_public_call_is_left_out():
    # Results are never constructed, and nor are the first three. The last two take no argument.
    others = {"Guarantee", "LeaveoutWarning", "Dependence", "cpu_level", "Independent"}
    results = {
        name for name in lo.__all__ if lo._base.Result in getattr(getattr(lo, name), "__mro__", ())
    }
    assert set(lo.__all__) == {*FUNCTIONS, *ESTIMATORS, *results, *others, "save", "load"}
    with_methods = set(filter(methods_of, lo.__all__)) - {"Dependence"}
    assert with_methods == {*ESTIMATORS, *INSTANCES, "OnlineConformal"}
    assert methods_of("OnlineConformal") == list(ONLINE_CALLS)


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
    lambda: lo.DriftAlarm(huge(10**10)),
    lambda: lo.OnlineConformal().warm_start(huge(10**10), huge(10**10)),
    lambda: lo.coverage_report(huge(10**10), huge(10**10, 2)),
    lambda: lo.control_risk(Y, Y > 0, metric="recall", target=0.8).flag(huge(10**10)),
    lambda: lo.ConformalRegressor().fit(X, Y).predict_distribution(huge(10**10, 2)),
    lambda: lo.ConformalOutlierDetector().fit(X).select(huge(10**10, 2)),
    lambda: lo.max_relaxation_time(huge(10**11), 0.5),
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
