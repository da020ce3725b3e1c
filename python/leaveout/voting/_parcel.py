"""An object on its way to other processes."""

import pickle
from typing import Any

import numpy as np
from numpy.typing import NDArray

try:
    from joblib.externals import cloudpickle
except ImportError:  # Newer releases of joblib depend on it instead.
    import cloudpickle  # type: ignore[import-untyped]

# joblib puts arrays above this size into memory that its worker processes share.
_SHARED_BYTES = 2**20


class Parcel:
    """Pickles its contents once, as arrays of bytes, which joblib shares and does not resend."""

    def __init__(self, contents: Any) -> None:
        self.contents = contents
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
        return _unpack, tuple(self._arrays)


def _unpack(stream: NDArray[np.uint8], *buffers: NDArray[np.uint8]) -> Parcel:
    return Parcel(pickle.loads(stream.data, buffers=[buffer.data for buffer in buffers]))


def copy_by_pickle(value: Any) -> Any:
    """The value as another process would receive it."""
    return pickle.loads(cloudpickle.dumps(value))
