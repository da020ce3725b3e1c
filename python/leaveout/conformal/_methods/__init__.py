"""The ways of making intervals."""

from leaveout.conformal._methods._base import Method
from leaveout.conformal._methods._cross import Cross
from leaveout.conformal._methods._exact import Exact
from leaveout.conformal._methods._exact_huber import ExactHuber
from leaveout.conformal._methods._full import Full
from leaveout.conformal._methods._leave_one_out import LeaveOneOut
from leaveout.conformal._methods._local import Local
from leaveout.conformal._methods._multi_split import ExchangeableSplit, MultiSplit
from leaveout.conformal._methods._replace_one import ReplaceOne
from leaveout.conformal._methods._split import Split
from leaveout.conformal._parts._choice import choose
from leaveout.conformal._parts._learner import Learner
from leaveout.conformal._scores import SCORES, Score
from leaveout.conformal._weights import Weights

# "auto" is the first that the model and the score allow.
METHODS: list[type[Method]] = [
    Exact,
    ExactHuber,
    LeaveOneOut,
    ReplaceOne,
    Split,
    Cross,
    MultiSplit,
    ExchangeableSplit,
    Full,
    Local,
]


def choose_method(name: str, learner: Learner, score: Score, weights: Weights) -> type[Method]:
    allowed = weights.proven_among(METHODS, name)
    proven = [method for method in allowed if method.takes(score)]
    for method in allowed:
        if isinstance(name, str) and name == method.name and method not in proven:
            scores = " or ".join(repr(other.name) for other in SCORES if method.takes(other()))
            methods = " or ".join(repr(m.name) for m in proven if m.needs <= learner.offers)
            raise ValueError(
                f"method={name!r} has no proof for conformity_score={score.name!r}; use "
                f"conformity_score={scores}, or method={methods}"
            )
    return choose(name, proven, learner)
