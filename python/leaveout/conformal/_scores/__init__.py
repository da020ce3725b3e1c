"""The conformity scores."""

from typing import Any

from leaveout._options import check_choice
from leaveout.conformal._inspection import is_pair
from leaveout.conformal._scores._absolute import Absolute
from leaveout.conformal._scores._base import Score
from leaveout.conformal._scores._quantile import Quantile
from leaveout.conformal._scores._relative import Relative

SCORES: list[type[Score]] = [
    Absolute,
    Relative,
    Quantile,
]


def choose_score(name: str, model: Any) -> Score:
    by_name: dict[str, type[Score]] = {"auto": Quantile if is_pair(model) else Absolute}
    by_name |= {score.name: score for score in SCORES}
    return by_name[check_choice("conformity_score", name, by_name)]()
