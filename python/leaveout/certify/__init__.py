"""Bounds on a classifier's error that stay true when the rows depend on each other."""

from leaveout.certify._certificate import Certificate
from leaveout.certify._dependence import (
    BetaMixing,
    Dependence,
    GeometricMixing,
    Independent,
    ReversibleChain,
)
from leaveout.certify._fixed import certify_classifier, certify_error
from leaveout.certify._interval import ErrorInterval, error_interval
from leaveout.certify._learned import VoteCertificate, certify_vote
from leaveout.certify._markov import MarkovChain
from leaveout.certify._relaxation import RelaxationLimit, max_relaxation_time
from leaveout.certify._series import integrated_time, plot_autocorrelation
from leaveout.certify._spacing import SpacedSample, spaced_sample

__all__ = [
    "BetaMixing",
    "Certificate",
    "Dependence",
    "ErrorInterval",
    "GeometricMixing",
    "Independent",
    "MarkovChain",
    "RelaxationLimit",
    "ReversibleChain",
    "SpacedSample",
    "VoteCertificate",
    "certify_classifier",
    "certify_error",
    "certify_vote",
    "error_interval",
    "integrated_time",
    "max_relaxation_time",
    "plot_autocorrelation",
    "spaced_sample",
]
