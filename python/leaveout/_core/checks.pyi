from leaveout._core import Execution
from leaveout._core.conformal import _Fields
from leaveout._types import Floats

# It gives the members of ExchangeabilityCheck.
def check_exchangeability(scores: Floats, seed: int, run: Execution, /) -> _Fields: ...
def looks_ordered(scores: Floats, seed: int, /) -> bool: ...
