"""Scores and p-values of prediction sets, one label at a time and in exact arithmetic."""

from fractions import Fraction

import numpy as np


def score_of(name, probabilities, label, draw, penalty=0.01, free_ranks=1):
    """`probabilities` maps each label that the model knows to its own, in the columns' order."""
    if label not in probabilities:
        return np.inf
    exact = {known: Fraction(value) for known, value in probabilities.items()}
    order = sorted(exact, key=lambda known: -exact[known])
    rank = order.index(label) + 1
    if name in ("lac", "top_k"):
        return 1 - exact[label] if name == "lac" else rank
    mass = sum(exact[known] for known in order[: rank - 1]) + Fraction(draw) * exact[label]
    return mass + (Fraction(penalty) * max(0, rank - free_ranks) if name == "raps" else 0)


def p_values(folds, y, strata, test, classes, score, class_conditional):
    """A fold is a model and its scored rows. `score(model, row, label)` takes a row's position."""
    scored = [(model, i, score(model, i, y[i])) for model, rows in folds for i in rows]
    found = np.empty((len(test), len(classes)))
    for place, j in enumerate(test):
        for k, label in enumerate(classes):
            trial = {id(model): score(model, j, label) for model, _ in folds}
            reach = [
                own >= trial[id(model)] - Fraction(1, 10**13)
                for model, i, own in scored
                if strata[i] == strata[j] and (y[i] == label or not class_conditional)
            ]
            found[place, k] = (1 + sum(reach)) / (1 + len(reach))
    return found
