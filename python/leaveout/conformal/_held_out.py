"""What a model rests on when it is fitted on some rows and scores the others."""

from leaveout.conformal._assumptions import ROW_BY_ROW_PREPROCESSOR
from leaveout.conformal._parts._fit import assumptions_of, split_assumptions
from leaveout.conformal._parts._partition import Partition
from leaveout.conformal._parts._problem import Problem


def held_out_assumptions(problem: Problem, partition: Partition) -> tuple[str, ...]:
    """Each once, beyond those about how the rows were drawn."""
    assumptions = (
        *split_assumptions(problem.learner),
        *problem.fit_params.assumptions,
        *partition.assumptions,
        *(() if problem.preprocessor is None else (ROW_BY_ROW_PREPROCESSOR,)),
        *assumptions_of(problem),
    )
    return tuple(dict.fromkeys(assumptions))
