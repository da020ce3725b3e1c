"""The one check that what a recipe needs is what the model offers."""

from collections.abc import Sequence
from typing import Any

from leaveout._options import check_choice
from leaveout.conformal._parts._learner import Learner
from leaveout.conformal._parts._problem import Problem
from leaveout.conformal._weights import Recipe


def choose(name: str, recipes: Sequence[Recipe], learner: Learner) -> Recipe:
    """The first recipe of this name that the learner can serve; for "auto", the first of all."""
    offers = learner.offers
    for recipe in recipes:
        if isinstance(name, str) and name in ("auto", recipe.name) and recipe.needs <= offers:
            return recipe
    check_choice("method", name, dict.fromkeys(["auto", *(recipe.name for recipe in recipes)]))
    possible = [recipe for recipe in recipes if recipe.needs <= offers]
    names = dict.fromkeys(recipe.name for recipe in possible if recipe.name != "auto")
    raise ValueError(
        f"method={name!r} does not work with {learner.name}; use " + " or ".join(map(repr, names))
    )


def require_place_for_fit_params(problem: Problem, method: type[Any]) -> None:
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
