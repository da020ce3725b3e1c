"""The ways of making p-values for selection."""

from leaveout.conformal._p_values._base import PValues
from leaveout.conformal._p_values._by_batch_size import ByBatchSize
from leaveout.conformal._p_values._ridge import RidgeReplaceOne, RidgeUpdate
from leaveout.conformal._p_values._split import SplitPValues
from leaveout.conformal._p_values._stable import Bounded, Refitted
from leaveout.conformal._p_values._transductive import Transductive
from leaveout.conformal._parts._choice import choose
from leaveout.conformal._parts._learner import Learner

# "auto" is the first that the model allows.
P_VALUES: list[type[PValues]] = [
    ByBatchSize,
    SplitPValues,
    Transductive,
    RidgeUpdate,
    RidgeReplaceOne,
    Bounded,
    Refitted,
]


def choose_p_values(name: str, learner: Learner) -> type[PValues]:
    return choose(name, P_VALUES, learner)
