"""The ways of making prediction sets."""

from leaveout.conformal._parts._choice import choose
from leaveout.conformal._parts._set_problem import SetProblem
from leaveout.conformal._set_methods._base import SetMethod
from leaveout.conformal._set_methods._cross import CrossSets
from leaveout.conformal._set_methods._default import DefaultSets, ExactSets, LocalSets
from leaveout.conformal._set_methods._split import SplitSets

# "auto" is the first that the model and the score allow.
SET_METHODS: list[type[SetMethod]] = [
    DefaultSets,
    ExactSets,
    LocalSets,
    SplitSets,
    CrossSets,
]


def choose_set_method(name: str, problem: SetProblem) -> type[SetMethod]:
    score, allowed = problem.set_score, problem.weights.proven_among(SET_METHODS, name)
    for method in allowed:
        if isinstance(name, str) and name == method.name != "auto" and not method.takes(score):
            raise ValueError(
                f"method={name!r} has a score of its own; leave out conformity_score={score!r}, or "
                'use method="split" or "cross"'
            )
    return choose(name, [method for method in allowed if method.takes(score)], problem.learner)
