"""Learn something by leaving data out, and say exactly what the result is worth."""

import sys as _sys

from leaveout import certify, conformal, levelset, voting
from leaveout._data import _encoding
from leaveout._guarantee import Guarantee, LeaveoutWarning
from leaveout._running import cpu_level
from leaveout.certify import *  # noqa: F403
from leaveout.conformal import *  # noqa: F403
from leaveout.levelset import *  # noqa: F403
from leaveout.voting import *  # noqa: F403

# Saved models name this module.
_sys.modules["leaveout._encoding"] = _encoding

__version__ = "0.1.0"

__all__ = ["Guarantee", "LeaveoutWarning", "cpu_level"]
__all__ += certify.__all__
__all__ += conformal.__all__
__all__ += levelset.__all__
__all__ += voting.__all__
