"""A small instance of every estimator and result, and what it answers.

`python tests/python/samples.py` saves those that the current format version lacks, as pickles and,
where they hold no Python model, as archives too.
"""

import contextlib
import copy
import pickle
import threading
from pathlib import Path

import numpy as np

import leaveout as lo
from leaveout._saving import FORMAT_VERSION

FOLDER = Path(__file__).parent / "saved"

# RandomState's stream is frozen, so that old samples stay comparable.
_random = np.random.RandomState(0)
X = _random.normal(size=(60, 2))
Y = X[:, 0] + 0.5 * _random.normal(size=60)
LABELS = np.where(Y > 0, "up", "down")
STRATA = np.array(["north", "south"] * 30)
SHIFT = np.exp(X[:, 1] / 4)
MIXED = np.column_stack([X.astype(object), np.array(["a", "b", None] * 20, object)])
ERRORS = _random.rand(400) < 0.1
VOTES = np.where(_random.rand(400, 5) < 0.2, 0, 1)


class Column:
    """A fixed model. Those of scikit-learn would tie the samples to one of its versions."""

    def __init__(self, column):
        self.column = column

    def predict(self, X):
        return np.asarray(X)[:, self.column].astype(float)


class Sigmoid(Column):
    """A fixed classifier."""

    classes_ = np.array(["down", "up"])

    def predict_proba(self, X):
        return 1 / (1 + np.exp(super().predict(X)[:, None] * [1, -1]))


class Mean:
    def fit(self, X, y):
        self.classes_, self.mean_ = np.unique(y), np.mean(y)
        return self

    def predict(self, X):
        return np.full(len(X), self.mean_)

    def predict_proba(self, X):
        return np.tile([1 - self.mean_, self.mean_], (len(X), 1))

    def get_params(self, deep=True):
        return {}


class OwnMean(Mean):
    def tune(self, X_pilot, y_pilot, *, n_samples):
        return OwnMean()

    def fit(self, X, y):
        self.rows_ = len(y)
        return super().fit(X, np.clip(y, -1, 1))

    def stability_bounds(self, X_test):
        shift = np.full(len(X_test), 2 / (self.rows_ + 1))
        yield lo.StabilityBound(np.arange(len(X_test)), np.ones(self.rows_), shift, shift)


class Doubler:
    def fit(self, X, y):
        self.shift_ = np.mean(X)
        return self

    def transform(self, X):
        return 2 * (X - self.shift_)


class Subclass(lo.StableRidge):
    def __init__(self, note="mine"):
        super().__init__(1.0)
        self.note = note


class Locked:
    """Pickles as its bare attributes, less a lock."""

    def __getstate__(self):
        return {name: value for name, value in vars(self).items() if name != "lock"}

    def __setstate__(self, state):
        vars(self).update(state, lock=threading.Lock())


LOCKED = [
    "ConformalRegressor",
    "ConformalSelector",
    "LevelSetClassifier",
    "ROVERegressor",
    "StableRidge",
]
for _name in LOCKED:
    globals()[f"Locked{_name}"] = type(
        f"Locked{_name}", (Locked, getattr(lo, _name)), {"__module__": __name__}
    )


def halving(lag):
    return 0.5**lag


def squared_distance(answer, rows):
    return (rows - answer) ** 2


def regressor(*arguments, **options):
    return lo.ConformalRegressor(*arguments, **options).fit(MIXED, Y)


def online():
    """With a forecast pending."""
    sample = lo.OnlineConformal(horizon=2, period=3).warm_start(Y, X[:, 0])
    sample.predict_interval(0.5)
    return sample


def drift_alarm():
    """It has sounded."""
    sample = lo.DriftAlarm(Y)
    sample.update(np.r_[X[:, 0], Y + 9])
    return sample


BUILDERS = {
    "default": lambda: regressor(adaptive=True),
    "local": lambda: regressor(method="local"),
    "mapped": lambda: regressor(lo.StableRidge(kernel="auto", target_transform="sqrt")),
    "ridge": lambda: lo.StableRidge(1.0).fit(MIXED, Y),
    "split": lambda: regressor(Column(0), adaptive=True),
    "huber": lambda: regressor(lo.StableHuber(), method="loo"),
    "exact_huber": lambda: regressor(lo.StableHuber(kernel="rbf"), adaptive=True),
    "replace_one": lambda: regressor(lo.StableHuber(kernel="rbf"), method="replace_one"),
    "sgd": lambda: regressor(lo.StableSGD()),
    "mlp": lambda: regressor(lo.StableMLP((3,))),
    "bagging": lambda: regressor(lo.StableBagging(Mean(), n_estimators=5)),
    "own_model": lambda: regressor(OwnMean()),
    "full": lambda: lo.ConformalRegressor(Mean(), method="full").fit(X, Y),
    "multi_split": lambda: regressor(Mean(), method="multi_split"),
    "exchangeable_split": lambda: regressor(Mean(), method="exchangeable_split"),
    "cross": lambda: regressor(lo.StableRidge(), method="cross", adaptive=True, cv=3),
    "relative": lambda: lo.ConformalRegressor(
        Mean(), conformity_score="relative", label_range=(0, None)
    ).fit(X, np.exp(Y)),
    "quantile": lambda: regressor((Column(0), Column(1)), adaptive=True),
    "distribution": lambda: regressor().predict_distribution(MIXED[:4]),
    "local_distribution": lambda: regressor(method="local").predict_distribution(MIXED[:4]),
    "split_distribution": lambda: regressor(Column(0)).predict_distribution(MIXED[:4]),
    "report": lambda: lo.coverage_report(Y, np.c_[X[:, 0] - 1, X[:, 0] + 1], by=STRATA),
    "full_huber": lambda: regressor(lo.StableHuber(), method="full", adaptive=True),
    "split_ridge": lambda: regressor(lo.StableRidge(), method="split"),
    "strata": lambda: lo.ConformalRegressor(lo.StableRidge()).fit(MIXED, Y, strata=STRATA),
    "groups": lambda: lo.ConformalRegressor().fit(MIXED, Y, groups=np.arange(60) % 23),
    "group_sets": lambda: lo.ConformalClassifier().fit(MIXED, LABELS, groups=np.arange(60) % 23),
    "shift": lambda: lo.ConformalRegressor().fit(MIXED, Y, shift_weights=SHIFT),
    "shift_sets": lambda: lo.ConformalClassifier().fit(MIXED, LABELS, shift_weights=SHIFT),
    "split_strata": lambda: lo.ConformalRegressor(Mean()).fit(X, Y, strata=STRATA),
    "preprocessed": lambda: lo.ConformalRegressor(
        lo.StableSGD(), preprocessor=Doubler(), adaptive=True
    ).fit(X, Y),
    "subclass": lambda: Subclass().fit(X, Y),
    "unfitted": lambda: lo.ConformalRegressor(lo.StableHuber().tune(X, Y, n_samples=60)),
    "selector_split": lambda: lo.ConformalSelector(Column(0)).fit(X, Y),
    "bound": lambda: lo.StabilityBound([0], [1.0, 2.0], [0.5], [0.25]),
    "selector": lambda: lo.ConformalSelector().fit(MIXED, Y),
    "selector_ridge_loo": lambda: lo.ConformalSelector(method="loo").fit(MIXED, Y),
    "selector_loo": lambda: lo.ConformalSelector(lo.StableHuber(), method="loo").fit(MIXED, Y),
    "selector_refits": lambda: lo.ConformalSelector(lo.StableHuber(), method="replace_one").fit(
        MIXED, Y
    ),
    "split_sets": lambda: lo.ConformalClassifier(
        Sigmoid(0), conformity_score="raps", class_conditional=True
    ).fit(MIXED, LABELS),
    "cross_sets": lambda: lo.ConformalClassifier(Mean(), method="cross", cv=3).fit(X, Y > 0),
    "exact_sets": lambda: lo.ConformalClassifier().fit(MIXED, LABELS),
    "local_sets": lambda: lo.ConformalClassifier(method="local").fit(MIXED, LABELS),
    "set_report": lambda: lo.coverage_report(LABELS, X > [0, -1], by=STRATA),
    "venn_abers": lambda: lo.VennAbersClassifier(Mean()).fit(X, Y > 0),
    "given_venn_abers": lambda: lo.VennAbersClassifier(Sigmoid(0)).fit(MIXED, LABELS),
    "outliers": lambda: lo.ConformalOutlierDetector().fit(MIXED),
    "risk": lambda: lo.control_risk(X[:, 0], Y > 0, metric="recall", target=0.8),
    "online_intervals": lambda: lo.online_intervals(Y, X, horizon=[1, 3], times=np.arange(len(Y))),
    "online": online,
    "exchangeability": lambda: lo.check_exchangeability(Y),
    "drift_alarm": drift_alarm,
    "move": lambda: lo.move(lambda rows: bool(rows.mean() > -1), Y),
    "rove": lambda: lo.rove(np.mean, squared_distance, Y, n_candidates=5),
    "rove_regressor": lambda: lo.ROVERegressor(n_candidates=5).fit(MIXED, Y),
    "rove_refit": lambda: lo.ROVERegressor().fit(MIXED, np.where(np.arange(len(Y)) == 4, 1e6, Y)),
    "rove_classifier": lambda: lo.ROVEClassifier(Mean(), n_candidates=5).fit(MIXED, Y > 0),
    "mlsa": lambda: lo.mlsa(X, Y, loss="squared_error"),
    "mlsa_mixtures": lambda: lo.mlsa({"a": X[:, 0], "b": X[:, 1]}, Y, loss="squared_error"),
    "mlsa_density": lambda: lo.mlsa_density(-(X**2)),
    "stumps": lambda: lo.LevelSetClassifier().fit(MIXED, LABELS),
    "levelset_regressor": lambda: lo.LevelSetRegressor([Column(0), Column(1)]).fit(MIXED, Y),
    "logistic": lambda: lo.LevelSetLogistic(n_draws=1024).fit(X, LABELS),
    "certificate": lambda: lo.certify_error(ERRORS, dependence=lo.ReversibleChain(2)),
    "vote": lambda: lo.certify_vote(
        VOTES, np.ones(400, int), dependence=lo.Independent(), class_size=5
    ),
    "error_interval": lambda: lo.error_interval(ERRORS),
    "relaxation_limit": lambda: lo.max_relaxation_time(ERRORS, 0.5),
    "spaced_sample": lambda: lo.spaced_sample(100, dependence=lo.GeometricMixing(0.5)),
    "independent": lo.Independent,
    "geometric": lambda: lo.GeometricMixing(0.5),
    "beta": lambda: lo.BetaMixing(halving),
    "reversible": lambda: lo.ReversibleChain(3, n_states=4),
    "chain": lambda: lo.MarkovChain([[0.9, 0.1], [0.2, 0.8]]),
}


def is_estimator(sample):
    return hasattr(sample, "get_params")


def rows_for(sample):
    return MIXED if getattr(sample, "n_features_in_", 2) == 3 else X


def keywords_for(sample, method):
    if method == "predict_interval" and sample.strata_ is not None:
        return {"strata": STRATA[:4]}
    is_ranked = method in ("predict_interval", "predict_set", "p_values")
    return {"shift_weights": SHIFT[:4]} if is_ranked and hasattr(sample, "effective_size_") else {}


def answers(sample):
    """Its public data, and what its methods return."""
    found = {
        name: value
        for name, value in vars(sample).items()
        if not name.startswith("_")
        and isinstance(value, np.ndarray | float | int | str | lo.Guarantee)
    }
    if isinstance(sample, lo.OnlineConformal):
        resumed, ends = copy.copy(sample), []
        for y, prediction in zip(Y[:5], X[:5, 1], strict=True):
            ends.append(resumed.predict_interval(prediction))
            resumed.update(y)
        return {"intervals": np.array(ends), "coverage": resumed.coverage}
    if isinstance(sample, lo.DriftAlarm):
        resumed = copy.copy(sample)
        resumed.update(Y[:5])
        return {"evidence": resumed.evidence_history, "alarm_step": resumed.alarm_step}
    rows = rows_for(sample)
    for method in ("predict", "predict_interval", "predict_proba", "predict_set", "p_values"):
        if hasattr(sample, method) and not (is_estimator(sample) and "guarantee_" not in found):
            found[method] = getattr(sample, method)(rows[:4], **keywords_for(sample, method))
    if isinstance(sample, lo.ConformalSelector) and sample.method == "auto":
        found.pop("method_", None)  # It follows the latest batch.
        found["p_values of a large batch"] = sample.p_values(np.concatenate([rows, rows[:9]]))
    if isinstance(sample, lo.VennAbersClassifier):
        found["predict_proba_interval"] = sample.predict_proba_interval(rows[:4])
    if isinstance(sample, lo.PredictiveDistribution):
        found |= {"quantile": sample.quantile([0.2, 0.9]), "crps": sample.crps(Y[:4])}
    if isinstance(sample, lo.CoverageReport):
        found |= sample.table
    if isinstance(sample, lo.Dependence):
        found["beta"] = sample.beta(3)
    return {
        name: str(value) if isinstance(value, lo.Guarantee) else value
        for name, value in found.items()
    }


def assert_same_answers(sample, expected):
    """Later releases may add answers, and other CPU levels round differently."""
    actual = answers(sample)
    assert expected
    for name, value in expected.items():
        if np.asarray(value).dtype.kind == "f":
            np.testing.assert_allclose(actual[name], value, rtol=1e-7, atol=1e-9, err_msg=name)
        else:
            np.testing.assert_array_equal(actual[name], value, err_msg=name)


def save_missing():
    folder = FOLDER / f"version_{FORMAT_VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    for name, build in BUILDERS.items():
        if not (path := folder / f"{name}.pkl").exists():
            sample = build()
            path.write_bytes(pickle.dumps((sample, answers(sample)), protocol=4))
            with contextlib.suppress(TypeError):
                lo.save(sample, path.with_suffix(".leaveout"))


if __name__ == "__main__":
    # Imported by name, so that pickles do not refer to __main__.
    import samples

    samples.save_missing()
