"""The rules that keep the family's parts apart, and the manual's walk through adding to it."""

import re
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin

from leaveout import ConformalRegressor, ConformalSelector, StableHuber, StableRidge
from leaveout.conformal._p_values._split import SplitPValues
from support import run_python

ROOT = Path(__file__).parents[3]
FAMILY = ROOT / "python/leaveout/conformal"


def files_with(pattern):
    found = (path for path in FAMILY.rglob("*.py") if re.search(pattern, path.read_text("utf-8")))
    return {path.relative_to(FAMILY).as_posix() for path in found}


def test_one_file_inspects_models():
    inspects = r"(isinstance|hasattr)\((self\.|problem\.|learner\.)*(model|estimator|member|tuned)"
    assert files_with(inspects + "|is_prefitted|FrozenEstimator\\)") == {"_inspection.py"}


def test_one_file_chooses_the_rows_that_are_learned_from():
    draws = r"draw_(pilot|split|group_split|error_rows|roles)|_engine\.draw_folds"
    chooses = draws + r"|\.symmetric_sample|LearningRows\("
    assert files_with(chooses) == {"_parts/_partition.py"}


def test_only_learners_use_a_models_private_members():
    users = {name for name in files_with(r"model\._[a-z]") if not name.startswith("_models/")}
    assert users == {"_parts/_learners.py", "_parts/_default_class_learner.py"}


def test_the_manuals_new_score_and_new_method_work():
    page = (ROOT / "docs/architecture.md").read_text("utf-8")
    blocks = re.findall(r"^```py\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    assert len(blocks) == 2
    # Each of n + 1 rows is the test row in turn, so exactly ⌈0.8·20⌉ are covered.
    check = """
import numpy as np, pytest
from leaveout import ConformalRegressor, StableRidge

class Fixed:
    def predict(self, X):
        return np.exp(X[:, 0])

random = np.random.default_rng(0)
X = random.normal(size=(20, 1))
y = np.exp(X[:, 0] + 0.3 * random.normal(size=20))
for options in ({"conformity_score": "counts"}, {"method": "equal_tails"}):
    covered = 0
    for j in range(20):
        model = ConformalRegressor(Fixed(), **options).fit(np.delete(X, j, 0), np.delete(y, j))
        (lower, upper), = model.predict_interval(X[j : j + 1], 0.8)
        covered += lower <= y[j] <= upper
    print(covered, model.method_)
print(ConformalRegressor(StableRidge(), conformity_score="counts").fit(X, y + 9).method_)
with pytest.raises(ValueError, match="'exact' has no proof for conformity_score='counts'"):
    ConformalRegressor(method="exact", conformity_score="counts").fit(X, y)
"""
    printed = run_python("\n".join([*blocks, check])).split()
    assert printed == ["16", "split", "16", "equal_tails", "split"]


@pytest.fixture
def data():
    random = np.random.default_rng(0)
    X = random.normal(size=(200, 3))
    return X, X[:, 0] + 0.3 * random.normal(size=200)


def test_the_selector_fits_only_the_method_that_it_runs_and_says_which(data, monkeypatch):
    X, y = data
    fits, fit = [], SplitPValues.__init__
    monkeypatch.setattr(SplitPValues, "__init__", lambda *given: fits.append(fit(*given)))
    selector = ConformalSelector().fit(X[:60], y[:60])
    assert selector.method_ == "transductive"
    for rows, method, n_fits in [(60, "transductive", 0), (61, "split", 1), (140, "split", 1)]:
        p_values = selector.p_values(X[-rows:])
        assert (selector.method_, len(fits)) == (method, n_fits)
        named = ConformalSelector(method=method).fit(X[:60], y[:60])
        del fits[n_fits:]
        np.testing.assert_array_equal(p_values, named.p_values(X[-rows:]))
    selector.select(X[-5:])
    assert selector.method_ == "transductive"


@pytest.mark.parametrize("model", [StableRidge(), StableHuber()])
@pytest.mark.parametrize("method", ["loo", "replace_one", "split"])
def test_the_selector_names_the_method_that_it_was_given(data, model, method):
    assert ConformalSelector(model, method=method).fit(*data).method_ == method


def test_a_subclass_of_ridge_gets_the_users_rows_in_a_large_batch(data):
    class Own(StableRidge):
        def predict(self, X):
            return super().predict(np.asarray(X, float))

    X, y = data
    found = [ConformalSelector(m).fit(X[:40], y[:40]).p_values(X) for m in (Own(), StableRidge())]
    np.testing.assert_array_equal(*found)


class Spy(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.seen_ = set(y)
        return self

    def transform(self, X):
        return X

    def predict(self, X):
        return np.zeros(len(X))


@pytest.mark.parametrize("method", ["exact", "full", "split"])
def test_a_preprocessor_sees_exactly_the_rows_that_give_no_score(data, method):
    X, y = data
    fit = (
        ConformalRegressor(StableRidge(), method=method, preprocessor=Spy()).fit(X, y)._method_.fit
    )
    assert fit.inputs.preprocessor.seen_ == set(y[~fit.partition.scored])
    assert 0 < fit.partition.n_scored < len(y)
