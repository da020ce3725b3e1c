"""leaveout's default models, and the same job done with MAPIE and crepes.

Each contender takes training rows, their labels, test rows and a level. It returns intervals, or
sets whose columns are the classes 0, 1, 2 and so on. Any of them may leave a set empty.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from crepes import WrapClassifier, WrapRegressor
from mapie.classification import SplitConformalClassifier
from mapie.regression import CrossConformalRegressor, SplitConformalRegressor
from numpy.typing import NDArray
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import KFold, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from leaveout import ConformalClassifier, ConformalRegressor

Array = NDArray[Any]
Contender = Callable[[pd.DataFrame, Array, pd.DataFrame, float], Array]


def leaveout_intervals(X: pd.DataFrame, y: Array, X_new: pd.DataFrame, level: float) -> Array:
    return ConformalRegressor(check_order=False).fit(X, y).predict_interval(X_new, level)


def leaveout_sets(X: pd.DataFrame, y: Array, X_new: pd.DataFrame, level: float) -> Array:
    model = ConformalClassifier(check_order=False).fit(X, y)
    return model.predict_set(X_new, level, allow_empty=True)


def as_numbers(X: pd.DataFrame, X_new: pd.DataFrame) -> tuple[Array, Array]:
    """The peers' models take neither text nor gaps."""
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    encoder = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    return encoder.fit_transform(X), encoder.transform(X_new)


def mapie_split(
    wrapper: Any, model: Any, X: pd.DataFrame, y: Array, X_new: pd.DataFrame, level: float
) -> Array:
    old, new = as_numbers(X, X_new)
    X_fit, X_held, y_fit, y_held = train_test_split(old, y, random_state=0)
    fitted = wrapper(model, level, prefit=False).fit(X_fit, y_fit).conformalize(X_held, y_held)
    predict = fitted.predict_set if wrapper is SplitConformalClassifier else fitted.predict_interval
    return predict(new)[1][:, :, 0]


def mapie_cross(X: pd.DataFrame, y: Array, X_new: pd.DataFrame, level: float) -> Array:
    old, new = as_numbers(X, X_new)
    fitted = CrossConformalRegressor(RidgeCV(), level, cv=KFold(5, shuffle=True, random_state=0))
    return fitted.fit_conformalize(old, y).predict_interval(new)[1][:, :, 0]


def crepes_intervals(X: pd.DataFrame, y: Array, X_new: pd.DataFrame, level: float) -> Array:
    old, new = as_numbers(X, X_new)
    fitted = WrapRegressor(RandomForestRegressor(oob_score=True, random_state=0).fit(old, y))
    fitted.calibrate(old, y, oob=True)
    return fitted.predict_int(new, confidence=level)


def crepes_sets(X: pd.DataFrame, y: Array, X_new: pd.DataFrame, level: float) -> Array:
    old, new = as_numbers(X, X_new)
    fitted = WrapClassifier(RandomForestClassifier(oob_score=True, random_state=0).fit(old, y))
    fitted.calibrate(old, y, oob=True, seed=0)
    return np.asarray(fitted.predict_set(new, confidence=level, labels=False), bool)


INTERVALS: dict[str, Contender] = {
    "leaveout, default": leaveout_intervals,
    "MAPIE, split, ridge": partial(mapie_split, SplitConformalRegressor, RidgeCV()),
    "MAPIE, CV+, ridge": mapie_cross,
    "crepes, out-of-bag, forest": crepes_intervals,
}
SETS: dict[str, Contender] = {
    "leaveout, default": leaveout_sets,
    "MAPIE, split, logistic": partial(
        mapie_split, SplitConformalClassifier, LogisticRegression(max_iter=1000)
    ),
    "crepes, out-of-bag, forest": crepes_sets,
}
