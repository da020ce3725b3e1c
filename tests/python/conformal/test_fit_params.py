"""Arguments for the wrapped model's fit."""

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from xgboost import XGBRegressor

from catboost_models import CatBoostRegressor
from given_models import Shifts, skewed
from leaveout import ConformalRegressor, LeaveoutWarning, StableRidge
from leaveout._user_models._fit_params import OWN_ROW

X, Y = skewed(0, 200)
X_APART, Y_APART = skewed(1, 200)
HELD_APART = "nothing in fit_params"


class Checks(Shifts):
    def fit(self, X, y, sample_weight=None, **others):
        np.testing.assert_array_equal(np.asarray(sample_weight), 2 * y)
        self.others_ = others
        return super().fit(X, y)


@pytest.mark.parametrize("adaptive", [False, True])
@pytest.mark.parametrize("method", ["split", "cross", "multi_split"])
@pytest.mark.parametrize(
    "container", [np.array, list, pl.Series, lambda w: pd.Series(w, index=np.arange(200)[::-1])]
)
def test_weights_follow_their_rows_and_never_weigh_the_scores(container, method, adaptive):
    options = {"method": method, "adaptive": adaptive, "n_splits": 3}
    model = ConformalRegressor(Checks(), **options)
    model.fit(X, Y, fit_params={"sample_weight": container(2 * Y)})
    plain = ConformalRegressor(Shifts(), **options).fit(X, Y)
    np.testing.assert_array_equal(model.predict_interval(X), plain.predict_interval(X))
    assert set(model.guarantee_.assumptions) - set(plain.guarantee_.assumptions) == {OWN_ROW}


def test_both_models_of_a_pair_and_a_pipelines_step_get_them():
    pair = [make_pipeline(FunctionTransformer(), Checks(k)) for k in (1, 2)]
    model = ConformalRegressor(pair).fit(X, Y, fit_params={"checks__sample_weight": 2 * Y})
    assert [member[-1].others_ for member in model.estimator_] == [{}, {}]


def test_a_set_apart_passes_whole_even_if_it_has_as_many_rows():
    given = {"sample_weight": 2 * Y, "X_val": X_APART, "y_val": Y_APART, "offset": Y, "verbose": 3}
    given["eval_set"] = [(X_APART, Y_APART)]
    model = ConformalRegressor(Checks(), preprocessor=FunctionTransformer(np.sqrt))
    others = model.fit(X, Y, fit_params=given).estimator_.others_
    for found in (others["X_val"], others["eval_set"][0][0]):
        np.testing.assert_array_equal(found, np.sqrt(X_APART))
    assert (others["y_val"] is Y_APART, len(others["offset"]), others["verbose"]) == (True, 150, 3)
    assert given["eval_set"][0][0] is X_APART
    assert HELD_APART in str(model.guarantee_)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names", "ignore:.*eval_set")
@pytest.mark.parametrize("method", ["split", "cross"])
def test_boosted_models_stop_early(method):
    apart = [(X_APART, Y_APART)]
    stop = [lightgbm.early_stopping(3, verbose=False)]
    for model, arguments, best in [
        (lightgbm.LGBMRegressor(verbose=-1, n_jobs=1), {"callbacks": stop}, "best_iteration_"),
        (XGBRegressor(early_stopping_rounds=3, n_jobs=1), {"verbose": False}, "best_iteration"),
        (
            CatBoostRegressor(200, 0.5, verbose=0, thread_count=1),
            {"early_stopping_rounds": 3},
            "best_iteration_",
        ),
    ]:
        fitted = ConformalRegressor(model, method=method, cv=2, preprocessor=StandardScaler())
        fitted.fit(X, Y, fit_params={"eval_set": apart, **arguments})
        assert 0 < getattr(fitted.estimator_, best) < 90


@pytest.mark.parametrize("container", [np.array, pd.DataFrame])
@pytest.mark.parametrize("name", ["eval_set", "X_val"])
def test_a_set_that_was_cut_from_x_gets_a_warning(container, name):
    def fit(X, y, rows, labels):
        apart = {"eval_set": (container(rows), labels)}
        if name == "X_val":
            apart = {"X_val": container(rows), "y_val": labels}
        ConformalRegressor(Checks()).fit(
            container(X), y, fit_params={"sample_weight": 2 * y, **apart}
        )

    with pytest.warns(LeaveoutWarning, match="holds rows that are also in X"):
        fit(X, Y, X[::-3], Y[::-3])
    # Rows of a few kinds repeat by chance.
    fit(np.sign(X - 1) + 2, np.ceil(Y), np.sign(X_APART - 1) + 2, np.ceil(Y_APART))


@pytest.mark.parametrize(
    ("model", "method", "given", "message"),
    [
        (Ridge(), "auto", {"sample_weight": Y[:5]}, r"fit_params\['sample_weight'\] has 5 rows"),
        (Ridge(), "auto", [Y], "fit_params is a list"),
        (Ridge(), "full", {"sample_weight": Y}, 'use "split" or "cross"'),
        (StableRidge(), "split", {"sample_weight": Y}, "StableRidge takes none"),
        (FrozenEstimator(Ridge().fit(X_APART, Y_APART)), "auto", {"a": 1}, "is fitted already"),
    ],
)
def test_arguments_that_would_be_lost_are_refused(model, method, given, message):
    with pytest.raises(ValueError, match=message):
        ConformalRegressor(model, method=method).fit(X, Y, fit_params=given)
