"""Records in files of their own, with no pickle in them."""

import contextlib
import os
from typing import Any

from sklearn.frozen import FrozenEstimator

from leaveout._core import saving as _engine
from leaveout._saving._borrowed import (
    read_default_model,
    read_generator,
    write_default_model,
    write_generator,
)
from leaveout._saving._records import Reader, Refusal, Saved, Writer, is_ours, reading
from leaveout._saving._values import Node, Unsupported

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]


def save(model: Any, path: Path) -> None:
    """Save an estimator or a result as an archive: a file of plain arrays, with no pickle in it.

    A failed save leaves an existing file as it was.

    Parameters
    ----------
    model : estimator or result of leaveout
        An archive holds no Python code. A model of yours that you passed in already fitted is left
        out: keep it, and hand it back to `load`. Any other model or function of yours is refused,
        and needs `pickle` or `joblib`.
    path : str or path
        The file to write.

    Examples
    --------
    >>> import leaveout, tempfile
    >>> model = leaveout.StableRidge(1.0).fit([[0], [1], [2]], [0, 3, 6])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     leaveout.save(model, f"{folder}/ridge.leaveout")
    ...     leaveout.load(f"{folder}/ridge.leaveout").predict([[2]]).round(6)
    array([5.])
    """
    if not isinstance(model, Saved):
        raise TypeError(
            f"model is a {type(model).__name__}; pass an estimator or a result of leaveout, and "
            "then the path"
        )
    given = [_thawed(item) for item in model._given_models()]

    def write_other(value: Any, is_parameter: bool) -> Node:
        if type(value) is FrozenEstimator:
            return {"kind": "FrozenEstimator", "estimator": writer.write(value.estimator)}
        for number, item in enumerate(given):
            if item is value:
                return {"kind": "outside", "number": number, "name": _name(value), "of": len(given)}
        with contextlib.suppress(Unsupported):
            return write_generator(value, writer.write)
        # A user's model shows among the parameters, so one that is only in the state is ours.
        with contextlib.suppress(Unsupported):
            if not is_parameter:
                return write_default_model(value, writer.write)
        raise TypeError(
            f"this {type(model).__name__} cannot be archived, since {_name(value)} is a Python "
            "object that is not leaveout's. Save it with joblib.dump or pickle instead; or, if it "
            "is a model, fit it first and pass it as a FrozenEstimator; or, if it is a label, "
            "convert it to text"
        )

    writer = Writer(write_other, [item for item in given if not is_ours(item)])
    _engine.write(writer.write(model), _encoded(path))


def load(path: Path, *, estimator: Any = None) -> Any:
    """Open an archive that `save` or a C++ program wrote. No code from the file is run.

    Parameters
    ----------
    path : str or path
        A damaged, truncated or newer file raises a `ValueError` that says so.
    estimator : fitted model, list of them, or None
        The model that `save` left out, or the list of a level-set estimator's hypotheses. It must
        be the very same fit: the archive can check only its class, and with another fit the
        guarantee is void.

    Returns
    -------
    estimator or result
    """
    record = _engine.read(_encoded(path))
    name = f"'{os.fsdecode(path)}'"
    listed = estimator if isinstance(estimator, list | tuple) else [estimator]
    given, taken = [_thawed(item) for item in listed], []

    def hand_back(node: Node) -> Any:
        wanted = node["name"] if node["of"] == 1 else f"list of {node['of']} models"
        remedy = f"pass the same fitted {wanted} as load(path, estimator=...)"
        if estimator is None:
            raise Refusal(f"{name} was saved without your {node['name']}; {remedy}")
        if len(given) != node["of"]:
            raise Refusal(
                f"estimator holds {len(given)} models but {name} had {node['of']}; {remedy}"
            )
        if _name(model := given[node["number"]]) != node["name"]:
            raise Refusal(f"estimator has {_name(model)} where {name} had {node['name']}; {remedy}")
        taken.append(model)
        return model

    reader: Reader = Reader(
        {
            "outside": hand_back,
            "FrozenEstimator": lambda node: FrozenEstimator(reader.read(node["estimator"])),
            "generator": lambda node: read_generator(node, reader.read),
            "default_model": lambda node: read_default_model(node, reader.read),
        }
    )
    with reading(name):
        opened = reader.read(record)
        if not isinstance(opened, Saved):
            raise ValueError("it holds no estimator or result")
    if estimator is not None and not taken:
        raise ValueError(f"estimator was passed, but {name} holds its whole model; leave it out")
    return opened


def _encoded(path: Path) -> bytes:
    if not isinstance(path, str | bytes | os.PathLike):
        raise TypeError(f"path is a {type(path).__name__}; pass the name of a file")
    return os.fsencode(path)


def _thawed(model: Any) -> Any:
    return _thawed(model.estimator) if type(model) is FrozenEstimator else model


def _name(value: Any) -> str:
    """That of a function, or else of its class."""
    return (
        value.__name__ if isinstance(getattr(value, "__name__", 0), str) else type(value).__name__
    )
