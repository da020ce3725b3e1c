"""Fitted models that an archive leaves out, and the check that the same ones are handed back."""

import warnings
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator

from leaveout._saving._records import Refusal
from leaveout._saving._values import Node
from leaveout._types import Floats

_MOST_PROBED_COLUMNS = 100_000


def thawed(model: Any) -> Any:
    return thawed(model.estimator) if type(model) is FrozenEstimator else model


def name_of(value: Any) -> str:
    """That of a function, or else of its class."""
    name = getattr(value, "__name__", None)
    return name if isinstance(name, str) else type(value).__name__


def describe(given: list[Any], number: int, n_columns: int | None) -> Node:
    """Its class and, if it takes plain numbers, what it answers for a few made-up rows."""
    model = given[number]
    node = {"kind": "outside", "number": number, "name": name_of(model), "of": len(given)}
    if n_columns is None:
        return node
    for key, ask in _questions(model).items():
        answers = _probe(ask, n_columns)
        if answers is not None and _agree(answers, _probe(ask, n_columns)):
            node |= {"columns": n_columns, key: answers}
    return node


def hand_back(node: Node, given: list[Any] | None, file: str) -> Any:
    wanted = node["name"] if node["of"] == 1 else f"list of {node['of']} models"
    remedy = f"pass the same fitted {wanted} as load(path, estimator=...)"
    if given is None:
        raise Refusal(f"{file} was saved without your {node['name']}; {remedy}")
    if len(given) != node["of"]:
        raise Refusal(f"estimator holds {len(given)} models but {file} had {node['of']}; {remedy}")
    model = given[node["number"]]
    if name_of(model) != node["name"]:
        raise Refusal(f"estimator has {name_of(model)} where {file} had {node['name']}; {remedy}")
    asked = [(node[key], ask) for key, ask in _questions(model).items() if key in node]
    if not all(_agree(saved, _probe(ask, node["columns"])) for saved, ask in asked):
        raise Refusal(
            f"estimator has a {node['name']} that predicts otherwise than the one in {file} did, "
            f"which would void the guarantee; {remedy}"
        )
    return model


def _questions(model: Any) -> dict[str, Any]:
    """By their key in a record. A detector's predictions say little, so it also gives scores."""
    return {
        "answers": getattr(model, "predict_proba", None) or getattr(model, "predict", model),
        "scores": getattr(model, "score_samples", None),
    }


def _probe(ask: Any, n_columns: int) -> Floats | None:
    """The rows take whole numbers of several sizes, as the scale of real ones is unknown."""
    if ask is None or not 0 < n_columns <= _MOST_PROBED_COLUMNS:
        return None
    pattern = (np.arange(n_columns) * 7 + np.arange(6)[:, None] * 3) % 5 - 1.0
    rows = pattern * np.array([0, 1, 1, 10, 100, 10_000])[:, None]
    try:
        with warnings.catch_warnings(action="ignore"):
            return np.asarray(ask(rows), np.float64).ravel()
    except Exception:  # A model of text or of named columns may refuse these in any way.
        return None


def _agree(saved: Floats, found: Floats | None) -> bool:
    """Up to the rounding of another machine, in single precision."""
    if found is None or found.shape != saved.shape:
        return False
    finite = np.abs(saved[np.isfinite(saved)])
    slack = 1e-4 * np.median(finite) if len(finite) > 0 else 0.0
    return bool(np.allclose(found, saved, rtol=1e-4, atol=slack, equal_nan=True))
