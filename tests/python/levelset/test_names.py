"""Candidates by name, their weights, and what older saves say of them."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import sem
from sklearn.base import clone

import leaveout as lo
from samples import FOLDER, Column, X, Y

pytestmark = pytest.mark.filterwarnings("ignore::leaveout.LeaveoutWarning")
NAMED = {"$a^$": X[:, 0], "<b>x": X[:, 1]}


@pytest.mark.parametrize("container", [dict, pd.DataFrame, pl.DataFrame])
def test_names_come_from_a_dict_or_a_frame_and_a_dict_is_matched_by_name(container):
    result = lo.mlsa(container(NAMED), Y, loss="squared_error")
    plain = lo.mlsa(X, Y, loss="squared_error")
    assert (result.candidate_names, plain.candidate_names) == (list(NAMED), [0, 1])
    assert_array_equal(result.loo_predictions, plain.loo_predictions)
    assert_array_equal(result.predict(dict(reversed(NAMED.items()))), plain.predict(X))
    assert "on '$a^$'" in repr(result)
    with pytest.raises(ValueError, match=r"differ in the candidates \['<b>x', 'c'\]"):
        result.predict({"$a^$": Y, "c": Y})


def test_a_dict_holds_labels_or_densities_and_its_series_pair_by_position():
    votes = {"a": ["no", "yes", "yes"], "b": pd.Series(["no", "no", "yes"], index=[2, 1, 0])}
    result = lo.mlsa(votes, ["no", "no", "yes"], loss="zero_one", tolerances=[0])
    assert_array_equal(result.weights, [0, 1])
    assert result.predict(votes).tolist() == ["no", "no", "yes"]
    assert lo.mlsa_density(NAMED).loo_error == lo.mlsa_density(X).loo_error


@pytest.mark.parametrize(
    ("predictions", "message"),
    [
        ({}, "empty dict"),
        ({"a": [1, 2], "b": np.array([1, 2], "M8[ns]")}, r"predictions\['b'\] holds dates"),
        ({"a": [1, 2], "b": [1]}, r"predictions\['b'\] has 1 rows but predictions\['a'\] has 2"),
        ({"a": [[1, 2], [3, 4]]}, r"predictions\['a'\] has shape \(2, 2\)"),
        ({"a": [1, 2], "b": ["x", "y"]}, "'x' at row 0, candidate 1"),
    ],
)
def test_a_bad_dict_is_named(predictions, message):
    with pytest.raises(ValueError, match=message):
        lo.mlsa(predictions, [1, 2], loss="squared_error")


def test_hypotheses_in_a_dict_are_cloned_saved_and_handed_back(tmp_path):
    models = {"kind": Column(0), "other": Column(1)}
    model = clone(lo.LevelSetRegressor(models)).fit(X, Y)
    expected = lo.LevelSetRegressor(list(models.values())).fit(X, Y).predict(X)
    lo.save(model, tmp_path / "model")
    for opened in (
        pickle.loads(pickle.dumps(model)),
        lo.load(tmp_path / "model", estimator=models),
    ):
        assert opened.candidate_names_ == list(models)
        assert_array_equal(opened.predict(X), expected)
    with pytest.raises(ValueError, match="same dict, in the same order"):
        lo.load(tmp_path / "model", estimator={"other": Column(0), "kind": Column(1)})


def test_a_classifier_has_names_and_weights_unless_its_class_is_rules():
    voters = {"right": lambda X: X[:, 0] > 0, "wrong": lambda X: X[:, 0] <= 0}
    model = lo.LevelSetClassifier(voters).fit(X, X[:, 0] > 0)
    assert (model.candidate_names_, model.weights_.tolist()) == (list(voters), [1, 0])
    assert not hasattr(lo.LevelSetClassifier().fit(X, Y > 0), "weights_")
    assert not hasattr(lo.LevelSetClassifier(voters), "candidate_names_")


def test_logistic_regression_has_a_standard_error_too():
    model = lo.LevelSetLogistic(n_draws=1024).fit(X, Y > 0)
    losses = -np.log(model.loo_probabilities_[np.arange(len(Y)), 1 * (Y > 0)])
    assert_allclose(model.loo_standard_error_, sem(losses))


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_save_has_weights_but_no_standard_error(version):
    result, _ = pickle.loads((FOLDER / f"version_{version}/mlsa.pkl").read_bytes())
    unmixed = lo.mlsa(X, Y, loss="squared_error", mixtures=False)
    assert_array_equal(result.weights, unmixed.weights)
    assert_array_equal(result.mixed_level_sizes, unmixed.level_sizes)
    assert np.isnan(result.loo_standard_error)
    assert "unknown" in repr(result)
