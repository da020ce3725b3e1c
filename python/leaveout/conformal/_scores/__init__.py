"""The conformity scores."""

from leaveout._options import check_choice
from leaveout.conformal._scores._absolute import Absolute
from leaveout.conformal._scores._base import Score

# The first is what "auto" means.
SCORES: list[type[Score]] = [
    Absolute,
]


def choose_score(name: str) -> Score:
    by_name = {"auto": SCORES[0]} | {score.name: score for score in SCORES}
    return by_name[check_choice("conformity_score", name, by_name)]()
