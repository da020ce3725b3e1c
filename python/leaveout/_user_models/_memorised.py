"""The sign that a fitted model has seen the rows that are meant to test it."""

import contextlib
import copy
import warnings
from typing import Any

import numpy as np

from leaveout._data._arrays import predict_vector
from leaveout._guarantee import warn
from leaveout._types import Floats, Table
from leaveout._user_models._offers import is_classifier
from leaveout._user_models._training import frozen_parts


def warn_if_memorised(subject: str, predictions: Floats, y: Floats) -> bool:
    """Returns whether it warned."""
    if len(y) == 0 or np.min(y) == np.max(y):
        return False
    exact = np.mean(np.abs(y - predictions) <= 1e-12 * np.abs(y))
    if exact >= 0.9:
        warn(
            f"{subject} reproduces {exact:.0%} of these labels exactly, so these look like its "
            "training rows and the guarantee is void; pass rows that it never saw"
        )
    return bool(exact >= 0.9)


def warn_if_a_part_memorised(name: str, model: Any, X: Table, y: Floats) -> bool:
    """Ask each frozen regressor inside the model. Returns whether it warned."""
    for part in frozen_parts(model):
        if part is model or not hasattr(part, "predict") or is_classifier(part):
            continue
        predictions = None
        # A part that takes the output of an earlier step may refuse X in any way.
        with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
            predictions = predict_vector(part, copy.deepcopy(X))
        if predictions is not None and warn_if_memorised(
            f"a frozen part of {name}", predictions, y
        ):
            return True
    return False
