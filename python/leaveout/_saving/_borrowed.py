"""Archive records for other libraries' objects that our own defaults and options hold.

These are NumPy's random generators, and the few scikit-learn models that an estimator fits when it
is given none. Only the classes named here are ever built from a file.
"""

import functools
from typing import Any

import numpy as np
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor
from sklearn.tree._tree import NODE_DTYPE

from leaveout._saving._values import Convert, Node, Unsupported

_MODELS = {
    model.__name__: model
    for model in (DecisionTreeRegressor, LinearRegression, LogisticRegression, StandardScaler)
}
# Later versions of scikit-learn add columns for categories, which our trees never split on.
_NODE_COLUMNS = (
    "left_child",
    "right_child",
    "feature",
    "threshold",
    "impurity",
    "n_node_samples",
    "weighted_n_node_samples",
    "missing_go_to_left",
)
_MOST_TREE_FEATURES = 10_000_000
_GENERATORS = {
    name: getattr(np.random, name) for name in ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")
}


def write_generator(value: Any, write: Convert) -> Node:
    if type(value) is np.random.RandomState:
        state: Any = value.get_state(legacy=False)
    elif type(value) is np.random.Generator:
        state = value.bit_generator.state
    else:
        raise Unsupported
    if state["bit_generator"] not in _GENERATORS:
        raise Unsupported
    return {"kind": "generator", "class": type(value).__name__, "state": write(state)}


def read_generator(node: Node, read: Convert) -> Any:
    state = read(node["state"])
    # NumPy trusts these places in its buffers.
    if not (0 <= state["state"].get("pos", 0) <= 624 and 0 <= state.get("buffer_pos", 0) <= 4):
        raise ValueError("a random generator points outside its buffer")
    bits = _GENERATORS[state["bit_generator"]](0)
    if node["class"] == "Generator":
        bits.state = state
        return np.random.Generator(bits)
    generator = np.random.RandomState(bits)
    generator.set_state(state)
    return generator


def write_default_model(value: Any, write: Convert) -> Node:
    """Any that differs from the defaults' in a parameter is a user's, and is unsupported."""
    if type(value) is Pipeline:
        _require_same_parameters(value, Pipeline(value.steps))
        return {"kind": "default_model", "class": "Pipeline", "steps": write(value.steps)}
    if _MODELS.get(type(value).__name__) is not type(value):
        raise Unsupported
    # Only these two are saved, since scikit-learn may come to spell its defaults otherwise.
    own = {
        name: getattr(value, name) for name in ("random_state", "with_mean") if name in vars(value)
    }
    _require_same_parameters(value, type(value)(**own))
    if getattr(value, "n_outputs_", 1) != 1:
        raise Unsupported
    fitted = {name: item for name, item in vars(value).items() if name.endswith("_")}
    node: Node = {"kind": "default_model", "class": type(value).__name__}
    if (tree := fitted.pop("tree_", None)) is not None:
        state = tree.__getstate__()
        columns = {name: state["nodes"][name] for name in _NODE_COLUMNS}
        node["tree"] = {"nodes": columns, "values": state["values"], "depth": state["max_depth"]}
    return node | {"parameters": write(own), "fitted": write(fitted)}


def _require_same_parameters(model: Any, rebuilt: Any) -> None:
    expected = rebuilt.get_params(deep=False)
    for name, value in model.get_params(deep=False).items():
        is_plain = np.isscalar(value) or type(value) is type(expected[name]) is tuple
        if not (value is expected[name] or (is_plain and value == expected[name])):
            raise Unsupported


def read_default_model(node: Node, read: Convert) -> Any:
    if node["class"] == "Pipeline":
        return Pipeline(read(node["steps"]))
    model = _MODELS[node["class"]](**read(node["parameters"]))
    fitted = read(node["fitted"])
    if "tree" in node:
        stump = _state_of_a_stump(fitted["n_features_in_"])
        vars(model).update(stump | vars(model))
        make_tree, arguments, _ = stump["tree_"].__reduce__()
        model.tree_ = make_tree(*arguments)
        model.tree_.__setstate__(_read_tree(node["tree"], fitted["n_features_in_"]))
    vars(model).update(fitted)
    return model


@functools.lru_cache(1)
def _state_of_a_stump(n_features: int) -> dict[str, Any]:
    """A fit shows the private attributes and the tree's arguments, which change with versions."""
    if not 0 < n_features <= _MOST_TREE_FEATURES:
        raise ValueError(f"a tree has {n_features} columns")
    return vars(DecisionTreeRegressor().fit(np.zeros((1, n_features), np.float32), [0]))


def _read_tree(saved: Node, n_features: int) -> dict[str, Any]:
    values = np.ascontiguousarray(saved["values"], np.float64)
    count = values.size
    nodes = np.zeros(count, NODE_DTYPE)
    for name in _NODE_COLUMNS:
        nodes[name] = saved["nodes"][name]
    # scikit-learn follows these numbers without checking them. A child comes after its parent.
    inner = np.flatnonzero(nodes["left_child"] != -1)
    children = np.stack([nodes["left_child"][inner], nodes["right_child"][inner]])
    features = nodes["feature"][inner]
    if not (
        count > 0
        and 0 <= saved["depth"] < count
        and np.all((children > inner) & (children < count))
        and np.all((features >= 0) & (features < n_features))
    ):
        raise ValueError("a tree points outside its nodes or columns")
    return {"max_depth": saved["depth"], "node_count": count, "nodes": nodes, "values": values}
