"""Users' options for a vote, checked and put in the engine's terms."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, Literal, TypeAlias

import numpy as np

from leaveout._core import voting as core
from leaveout._options import check_choice, check_count, check_flag, check_real, draw_seed, is_auto
from leaveout._types import RandomState

Size: TypeAlias = int | float | None
CandidateSize: TypeAlias = Size | Sequence[int | float] | Literal["halves", "ladder"]
Epsilon: TypeAlias = float | Literal["auto"]


def check_size(name: str, value: Any, pool_size: int) -> int:
    """A number of rows, from a count or from a share of the pool."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        if 1 <= int(value) <= pool_size:
            return int(value)
    elif isinstance(value, Real) and not isinstance(value, bool) and 0 < float(value) <= 1:
        return max(1, round(float(value) * pool_size))
    raise ValueError(
        f"{name}={value!r} must be a whole number from 1 to {pool_size:,}, the number of rows to "
        "draw from, or a share of them above 0 and up to 1.0"
    )


def check_function(name: str, value: Any) -> None:
    if not callable(value):
        raise TypeError(f"{name}={value!r} must be a function")


def rove_options(
    n_rows: int,
    *,
    split: bool,
    epsilon: Epsilon,
    n_candidates: int,
    candidate_size: CandidateSize,
    n_votes: int,
    vote_size: Size,
    random_state: RandomState,
) -> dict[str, Any]:
    """The record of the engine's `RoveOptions`. Those left out keep their defaults."""
    options: dict[str, Any] = {"split": check_flag("split", split)}
    pool_size = max(1, n_rows // 2) if split else n_rows
    if isinstance(epsilon, str):
        check_choice("epsilon", epsilon, ["auto"])
    if not is_auto(epsilon):
        options["epsilon"] = check_real("epsilon", epsilon, 0)
    options["n_candidates"] = check_count("n_candidates", n_candidates, 1, core.MOST_CANDIDATES)
    if isinstance(candidate_size, str):
        options["size_rule"] = check_choice("candidate_size", candidate_size, ["halves", "ladder"])
    elif candidate_size is not None:
        sizes: Any = candidate_size
        if not (isinstance(sizes, Sequence) or np.ndim(sizes) == 1):
            sizes = [sizes]
        elif len(sizes) != n_candidates:
            raise ValueError(
                f"candidate_size has {len(sizes)} sizes but n_candidates={n_candidates}; give one "
                "size, or one for each candidate"
            )
        options["candidate_sizes"] = [check_size("candidate_size", s, pool_size) for s in sizes]
    options["n_votes"] = check_count("n_votes", n_votes, 1, core.MOST_SUBSAMPLES)
    if vote_size is not None:
        options["vote_size"] = check_size("vote_size", vote_size, pool_size)
    options["seed"] = draw_seed(random_state)
    return options
