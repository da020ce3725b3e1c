"""The weighted conformal threshold by its definition, in exact fractions."""

from fractions import Fraction

import numpy as np


def quantile(scores, weights, test_weight, level):
    needed = Fraction(str(level)) * (sum(map(Fraction, weights)) + Fraction(test_weight))
    total = 0
    for row in np.argsort(scores):
        total += Fraction(weights[row])
        if total >= needed and total > 0:
            return scores[row]
    return np.inf
