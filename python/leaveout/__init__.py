"""Learn something by leaving data out, and say exactly what the result is worth."""

from leaveout import certify, conformal, levelset, voting
from leaveout._guarantee import Guarantee, LeaveoutWarning
from leaveout._running import cpu_level
from leaveout._saving import _version_1, load, save
from leaveout.certify import *  # noqa: F403
from leaveout.conformal import *  # noqa: F403
from leaveout.levelset import *  # noqa: F403
from leaveout.voting import *  # noqa: F403

__version__ = "0.1.0"

__all__ = ["Guarantee", "LeaveoutWarning", "cpu_level", "load", "save"]
__all__ += certify.__all__
__all__ += conformal.__all__
__all__ += levelset.__all__
__all__ += voting.__all__

_version_1.install_old_modules()
