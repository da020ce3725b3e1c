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
from leaveout.conformal._parts._problem import Problem
from leaveout.conformal._scores import SCORES, Score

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


def choose_method(name: str, learner: Learner, score: Score) -> type[Method]:
    proven = [method for method in METHODS if method.takes(score)]
    for method in METHODS:
        if isinstance(name, str) and name == method.name and method not in proven:
            scores = " or ".join(repr(other.name) for other in SCORES if method.takes(other()))
            methods = " or ".join(repr(m.name) for m in proven if m.needs <= learner.offers)
            raise ValueError(
                f"method={name!r} has no proof for conformity_score={score.name!r}; use "
                f"conformity_score={scores}, or method={methods}"
            )
    return choose(name, proven, learner)


def require_place_for_fit_params(problem: Problem, method: type[Method]) -> None:
    if not problem.fit_params:
        return
    learner = problem.learner
    if "refits" not in learner.offers:
        reason = f"the {learner.name} is fitted already; pass them to its own fit, before freezing"
    elif learner.needs_table:
        reason = f"{learner.name} takes none; leave them out, or wrap a model that does"
    elif method.fits_once_for_all:
        reason = f'method={method.name!r} must treat all rows alike; use "split" or "cross"'
    else:
        return
    raise ValueError(f"fit_params were given, but {reason}")
