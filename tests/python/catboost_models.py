"""CatBoost's models or, on a Python that it has no build for, stand-ins that skip the test."""

import sys
from importlib.util import find_spec

import pytest

if sys.version_info < (3, 15) or find_spec("catboost"):
    from catboost import CatBoostClassifier, CatBoostRegressor
else:

    class _Missing:
        def __init__(self, *arguments, **options):
            pass

        def get_params(self, *arguments, **options):
            pytest.skip("CatBoost has no build for this Python")

        fit = predict = predict_proba = get_params

    CatBoostClassifier = CatBoostRegressor = _Missing

__all__ = ["CatBoostClassifier", "CatBoostRegressor"]
