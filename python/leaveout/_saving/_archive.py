"""Records in files of their own, with no pickle in them."""

import contextlib
import functools
import os
from collections.abc import Mapping
from typing import Any

from sklearn.frozen import FrozenEstimator

from leaveout._core import saving as _engine
from leaveout._saving._borrowed import (
    read_default_model,
    read_generator,
    write_default_model,
    write_generator,
)
from leaveout._saving._given import describe, hand_back, name_of, thawed
from leaveout._saving._pandas import read_pandas, write_pandas
from leaveout._saving._records import Reader, Writer, is_ours, reading
from leaveout._saving._saved import Saved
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
    given = [thawed(item) for item in model._given_models()]

    @functools.cache
    def leave_out(number: int) -> Node:
        return describe(given, number, getattr(model, "n_features_in_", None))

    def write_other(value: Any, place: str) -> Node:
        if type(value) is FrozenEstimator:
            return {"kind": "FrozenEstimator", "estimator": writer.write(value.estimator)}
        for number, item in enumerate(given):
            if item is value:
                return leave_out(number)
        # A model among the parameters is the user's, whatever its class.
        for write in (write_generator, write_pandas, *([] if place else [write_default_model])):
            with contextlib.suppress(Unsupported):
                return write(value, writer.write)
        raise TypeError(
            f"this {type(model).__name__} cannot be archived, since {name_of(value)}"
            + (f", in its {place}," if place else "")
            + " is a Python object that an archive cannot hold; save it with joblib.dump or pickle"
        )

    writer = Writer(write_other, lambda owner: [item for item in given if not is_ours(item)])
    _engine.write(writer.write(model), _encoded(path))


def load(path: Path, *, estimator: Any = None) -> Any:
    """Open an archive that `save` or a C++ program wrote. No code from the file is run.

    Parameters
    ----------
    path : str or path
        A damaged, truncated or newer file raises a `ValueError` that says so.
    estimator : fitted model, list or dict of them, or None
        The model that `save` left out, or a level-set estimator's hypotheses, in order. It must
        be the very same fit, or the guarantee is void. Its class is checked and, if it takes plain
        numbers, so are its predictions for a few made-up rows.

    Returns
    -------
    estimator or result

    Examples
    --------
    >>> import leaveout, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     leaveout.save(leaveout.StableRidge(alpha=2.0), f"{folder}/model.leaveout")
    ...     model = leaveout.load(f"{folder}/model.leaveout")
    >>> model.alpha
    2.0
    """
    record = _engine.read(_encoded(path))
    name = f"'{os.fsdecode(path)}'"
    models = list(estimator.values()) if isinstance(estimator, Mapping) else estimator
    listed = models if isinstance(models, list | tuple) else [models]
    given = None if estimator is None else [thawed(item) for item in listed]
    taken: dict[str, Any] = {}

    def take(node: Node) -> Any:
        # A model stands in several places, and is checked once.
        if (key := repr(node)) not in taken:
            taken[key] = hand_back(node, given, name)
        return taken[key]

    reader: Reader = Reader(
        {
            "outside": take,
            "pandas": lambda node: read_pandas(node, reader.read),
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
    if isinstance(estimator, Mapping):
        _require_same_names(list(estimator), getattr(opened, "hypotheses", None), name)
    return opened


def _require_same_names(given: list[Any], saved: Any, file: str) -> None:
    """Models are handed back by position, and not all can be told apart by their answers."""
    if isinstance(saved, Mapping) and given != list(saved):
        raise ValueError(
            f"estimator has the names {given} but {file} had {list(saved)}; pass the same dict, "
            "in the same order"
        )


def _encoded(path: Path) -> bytes:
    if not isinstance(path, str | bytes | os.PathLike):
        raise TypeError(f"path is a {type(path).__name__}; pass the name of a file")
    return os.fsencode(path)
