"""An object on its way to other processes."""

import pickle
import threading
import time
import uuid
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

try:
    from joblib.externals import cloudpickle
except ImportError:  # Newer releases of joblib depend on it instead.
    import cloudpickle  # type: ignore[import-untyped]

# joblib puts arrays above this size into memory that its worker processes share.
_SHARED_BYTES = 2**20
_LEAST_SECONDS_KEPT = 2.0

_unpacked: "WeakValueDictionary[str, Parcel]" = WeakValueDictionary()


class Parcel:
    """Pickles its contents once, as arrays of bytes, which joblib shares and does not resend."""

    def __init__(self, contents: Any) -> None:
        self.contents = contents
        self._token = uuid.uuid4().hex
        self._arrays: list[NDArray[np.uint8]] = []

    def __reduce__(self) -> tuple[Any, ...]:
        if not self._arrays:
            large: list[NDArray[np.uint8]] = []

            def stays_in_stream(buffer: pickle.PickleBuffer) -> bool:
                if buffer.raw().nbytes <= _SHARED_BYTES:
                    return True
                large.append(np.frombuffer(buffer.raw(), np.uint8))
                return False

            stream = cloudpickle.dumps(self.contents, protocol=5, buffer_callback=stays_in_stream)
            self._arrays = [np.frombuffer(stream, np.uint8), *large]
        return _unpack, (self._token, *self._arrays)


def _unpack(token: str, stream: NDArray[np.uint8], *buffers: NDArray[np.uint8]) -> Parcel:
    """Text and lists are slow to rebuild for every task, so a worker keeps them for a while.

    Nothing tells a worker that a vote is over. The time kept holds rebuilding to 5% of its work.
    """
    if parcel := _unpacked.get(token):
        return parcel
    start = time.perf_counter()
    parcel = Parcel(pickle.loads(stream.data, buffers=[buffer.data for buffer in buffers]))
    if stream.nbytes > _SHARED_BYTES:
        _unpacked[token] = parcel
        seconds = max(_LEAST_SECONDS_KEPT, 20 * (time.perf_counter() - start))
        keeper = threading.Timer(seconds, id, [parcel])
        keeper.daemon = True
        keeper.start()
    return parcel


def copy_by_pickle(value: Any) -> Any:
    """The value as another process would receive it."""
    return pickle.loads(cloudpickle.dumps(value))
