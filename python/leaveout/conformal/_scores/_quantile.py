"""The distance beyond two predicted quantiles, as in conformalised quantile regression."""

from leaveout.conformal._scores._base import Score


class Quantile(Score):
    name = "quantile"
    rule = "quantile"
    needs = frozenset({"quantiles"})
