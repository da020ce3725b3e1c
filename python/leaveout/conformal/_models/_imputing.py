"""Missing values, filled in for the Python models that a built-in one holds."""

from leaveout import _core
from leaveout._core import conformal as _engine
from leaveout._data._encoded import Encoded
from leaveout._types import Floats
from leaveout.conformal._models._base import Tuning


def learn_to_impute(pilot: Encoded) -> Tuning:
    scaling = _engine.fit_imputer(pilot.values, pilot.encoder.sources)
    return Tuning(pilot.encoder, {"scaling": scaling})


def impute(tuning: Tuning | None, values: Floats) -> Floats:
    """A finite copy, which a user's model may write to."""
    if tuning is None:
        _core.require_finite("X", values)
        return values.copy()
    return _engine.apply_scaling(tuning.learned["scaling"], values)
