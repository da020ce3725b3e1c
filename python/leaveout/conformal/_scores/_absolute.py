"""The residual, whose size gives every row an interval of the same width."""

from leaveout.conformal._scores._base import Score


class Absolute(Score):
    name = "absolute"
    rule = "absolute"
