"""Coverage for a row of a new group, exactly: each scored group is the test group in turn."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GroupKFold, cross_validate
from sklearn.neighbors import KNeighborsRegressor

import leaveout as lo

ignore_warnings = pytest.mark.filterwarnings("ignore::leaveout.LeaveoutWarning")


class Zero:
    def predict(self, X):
        return np.zeros(len(X))


def draw(n_groups, seed=0):
    """The first column tells a row's group, whose effect is most of y. Small groups err most."""
    rng = np.random.default_rng(seed)
    sizes = rng.integers(1, 14, n_groups)
    groups = np.repeat(np.arange(n_groups), sizes)
    X = np.column_stack([rng.normal(size=n_groups)[groups], 0.01 * rng.normal(size=len(groups))])
    y = (5 * rng.normal(size=n_groups) / sizes)[groups] + 0.3 * rng.normal(size=len(groups))
    return X, y, groups


def test_each_group_weighs_one():
    def ends(n_groups, sizes):
        groups = np.repeat(np.arange(n_groups), sizes)
        model = lo.ConformalRegressor(Zero()).fit(groups[:, None], groups + 1, groups=groups)
        return model.predict_interval([[0]], 0.9)[0]

    np.testing.assert_allclose(ends(10, 5), [-10, 10], rtol=1e-6)
    # The level falls exactly on the total, however many roundings it took.
    np.testing.assert_allclose(ends(9, np.arange(9) * 7001 + 3), [-9, 9], rtol=1e-6)
    with pytest.warns(lo.LeaveoutWarning, match="needs 9 scored groups, and the fit has 8"):
        assert np.isinf(ends(8, 5)).all()


@pytest.mark.parametrize(("n_groups", "n_scored"), [(2, 1), (14, 9), (34, 19), (100, 25)])
def test_no_group_is_on_both_sides(n_groups, n_scored):
    X, y, groups = draw(n_groups)
    order = np.random.default_rng(0).permutation(len(y))
    model = lo.ConformalRegressor(LinearRegression()).fit(X[order], y[order], groups=groups[order])
    scored = model._method_.fit.partition.scored
    inside, outside = set(groups[order][scored]), set(groups[order][~scored])
    assert len(inside) == n_scored and not inside & outside


MODELS = {
    "default": lambda: lo.ConformalRegressor(),
    "local": lambda: lo.ConformalRegressor(method="local"),
    "adaptive": lambda: lo.ConformalRegressor(KNeighborsRegressor(1), adaptive=True),
    "fitted and adaptive": lambda: lo.ConformalRegressor(Zero(), adaptive=True),
    "sets": lambda: lo.ConformalClassifier(),
    "sets by class": lambda: lo.ConformalClassifier(LogisticRegression(), class_conditional=True),
}


@ignore_warnings
@pytest.mark.parametrize("stratified", [False, True])
@pytest.mark.parametrize("name", MODELS)
def test_coverage_is_exact_when_each_scored_group_is_the_test_group_in_turn(name, stratified):
    count = 60 if "adaptive" in name else 21
    X, y, groups = draw(count + 1, 1)
    model, is_sets = MODELS[name](), name.startswith("sets")
    y = (y > 0).astype(int) if is_sets else y
    strata = np.random.default_rng(2).integers(0, 1 + stratified, len(y))
    pools = 2 * strata + (y if name == "sets by class" else 0)

    def fit_without(group):
        rows = groups != group
        names = np.where(groups == count, group, groups)[rows]
        return model.fit(X[rows], y[rows], groups=names, strata=strata[rows])

    scored = fit_without(count)._method_.fit.partition.scored
    shares = []
    for group in {*groups[groups != count][scored], count}:
        rows, fitted = np.flatnonzero(groups == group), fit_without(group)
        if is_sets:
            sets = fitted.predict_set(X[rows], 0.7, strata=strata[rows], allow_empty=True)
            holds = sets[np.arange(len(rows)), y[rows]]
        else:
            low, high = fitted.predict_interval(X[rows], 0.7, strata=strata[rows]).T
            holds = (low <= y[rows]) & (y[rows] <= high)
        shares += pd.Series(holds).groupby(pools[rows]).mean().items()
    by_pool = pd.DataFrame(shares, columns=["pool", "share"]).groupby("pool")["share"]
    assert (by_pool.mean() >= 0.7 - 1e-12).all()
    assert (by_pool.mean() < 0.7 + 2 / by_pool.size()).all()


@ignore_warnings
@pytest.mark.parametrize("method", ["split", "multi_split"])
def test_new_groups_are_covered_only_if_groups_are_given(method):
    model = lo.ConformalRegressor(KNeighborsRegressor(1), method=method, n_splits=3)
    shares = []
    for seed in range(15):
        X, y, groups = draw(80, seed)
        old, new = groups < 40, np.unique(groups, return_index=True)[1][40:]
        shares.append(
            [
                lo.coverage(
                    y[new], model.fit(X[old], y[old], **given).predict_interval(X[new], 0.8)
                )
                for given in ({}, {"groups": groups[old]})
            ]
        )
    plain, grouped = np.mean(shares, axis=0)
    assert plain < 0.7 and grouped >= 0.78


@pytest.mark.parametrize("model", [lo.ConformalRegressor(), lo.ConformalClassifier()])
def test_groups_as_users_give_them_and_their_guarantee(model, tmp_path):
    X, y, groups = draw(30)
    y, ask = y > 0, "predict_set" if hasattr(model, "predict_set") else "predict_interval"
    expected = getattr(model.fit(X, y, groups=groups), ask)(X)
    assert (model.method_, model.guarantee_.kind) == ("split", "finite_sample")
    assert "new group" in model.guarantee_.statement
    assert "training rows and the test row are exchangeable" not in str(model.guarantee_)
    assert "rows are in random order" not in str(model.guarantee_)
    names = pd.Series([f"patient {group:02}" for group in groups])
    for given in (names, names.astype("category"), list(names), groups + 0.5):
        np.testing.assert_array_equal(getattr(model.fit(X, y, groups=given), ask)(X), expected)
    lo.save(model, tmp_path / "model")
    for copy in (lo.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(getattr(copy, ask)(X), expected)

    for given, message in [
        ({"groups": groups[:5]}, "groups has 5 rows"),
        ({"groups": 0 * groups}, "only one group"),
        ({"groups": names.where(groups > 0)}, "groups .* row 0"),
        ({"groups": groups, "shift_weights": groups}, "no proof covers the two"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.fit(X, y, **given)
    for method in ("exact", "cross"):
        with pytest.raises(ValueError, match=f"'{method}' has no proof with groups"):
            type(model)(method=method).fit(X, y, groups=groups)


def test_the_draw_of_groups_is_assumed_after_a_partition_has_travelled():
    X, y, groups = draw(30)
    model = lo.ConformalRegressor(LinearRegression(), method="multi_split", n_splits=2, n_jobs=2)
    assert "the groups' names say nothing" in str(model.fit(X, y, groups=groups).guarantee_)


@pytest.mark.parametrize(
    "model", [lo.ConformalRegressor(lo.StableRidge()), lo.ConformalClassifier()]
)
def test_routed_groups_reach_fit_only_on_request(model):
    X, y, groups = draw(30)

    def method():
        options = {"cv": GroupKFold(2), "params": {"groups": groups}, "return_estimator": True}
        return cross_validate(model, X, y > 0, **options)["estimator"][0].method_

    with config_context(enable_metadata_routing=True):
        model.set_params(check_order=False)
        with pytest.warns(UserWarning, match="groups"):
            assert method() == "exact"
        model.set_fit_request(groups=True)
        assert method() == "split"


def test_too_few_groups_fill_the_sets_with_a_warning():
    X, y, groups = draw(10)
    model = lo.ConformalClassifier().fit(X, y > 0, groups=groups)
    with pytest.warns(lo.LeaveoutWarning, match="needs 9 scored groups, and the fit has 6"):
        assert model.predict_set(X).all()
