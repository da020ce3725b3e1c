"""Models of how the rows of a stationary stream depend on each other."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real

import numpy as np

from leaveout._core import certify as core
from leaveout._guarantee import warn
from leaveout._options import check_count, check_positive, check_real
from leaveout._running import engine
from leaveout._saving import Saved
from leaveout.certify._estimate import Estimate


class Dependence(Saved):
    """The base of the dependence models. For one of your own, use `BetaMixing`."""

    def _native(self) -> core.Dependence:
        raise TypeError(
            f"{type(self).__name__} is no dependence model; use BetaMixing for your own"
        )

    def beta(self, lag: int) -> float:
        """The model's bound on the mixing coefficient β(lag).

        It is the total variation distance from independence of the stream's whole past and its
        whole future from `lag` rows on.

        Parameters
        ----------
        lag : int
            At least 1.

        Returns
        -------
        float
        """
        with engine(1) as run:
            model = self._native()
            value = model.beta(check_count("lag", lag, 1, core.MOST_ROWS), run)
        return Estimate(value) if model.estimated() else value


def native_model(dependence: object) -> core.Dependence:
    if not isinstance(dependence, Dependence):
        raise TypeError(
            f"dependence={dependence!r} must be a model such as ReversibleChain(20), "
            "GeometricMixing(0.95) or Independent(); if you know of none, use error_interval"
        )
    return dependence._native()


def check_rows(name: str, value: int | None) -> int | None:
    """An optional distance in rows."""
    return None if value is None else check_count(name, value, 1, core.MOST_ROWS)


def _warn_of_estimate(name: str, value: float) -> None:
    warn(
        f"{name}={value:.4g} comes from an estimate, which misses slow modes that the rows do not "
        "show, so whatever rests on it is heuristic; pass a bound that you know, or use "
        "error_interval without dependence"
    )


def _keep_estimates(model: Dependence, **checked: float) -> None:
    """Store the checked parameters, with the mark of any that was given as an estimate."""
    for name, value in checked.items():
        if isinstance(getattr(model, name), Estimate):
            _warn_of_estimate(name, value)
            vars(model)[name] = Estimate(value)
        else:
            vars(model)[name] = value


def _any_estimate(*values: object) -> bool:
    return any(isinstance(value, Estimate) for value in values)


@dataclass(frozen=True)
class Independent(Dependence):
    """The rows are independent and identically distributed: β(a) = 0.

    Examples
    --------
    >>> from leaveout import Independent
    >>> Independent().beta(1)
    0.0
    """

    def _native(self) -> core.Dependence:
        return core.Independent()


@dataclass(frozen=True)
class GeometricMixing(Dependence):
    """A stationary stream with β(a) ≤ scale · rateᵃ.

    Parameters
    ----------
    rate : float
        At least 0 and below 1. A stream that starts afresh at each row with probability 1/τ has
        rate 1 − 1/τ. One computed from `integrated_time` makes certificates heuristic; see there.
    scale : float, default 1
        Above 0.

    Examples
    --------
    >>> from leaveout import GeometricMixing
    >>> round(GeometricMixing(rate=0.5).beta(3), 3)
    0.125
    """

    rate: float
    scale: float = 1.0

    def __post_init__(self) -> None:
        _keep_estimates(
            self, rate=check_real("rate", self.rate), scale=check_positive("scale", self.scale)
        )
        self._native()

    def _native(self) -> core.Dependence:
        model = core.GeometricMixing(self.rate, self.scale)
        return core.Estimated(model) if _any_estimate(self.rate, self.scale) else model


class BetaMixing(Dependence):
    """A stationary stream whose mixing coefficients are at most those of your function.

    Parameters
    ----------
    beta : callable
        Takes any whole lag from 1 on, also past the end of the stream, and returns a bound on
        β(lag). Rows that are independent once they are 20 apart have ``lambda a: a < 20``. The
        model can be pickled if the function can. If ``beta(1)`` is computed from `integrated_time`,
        certificates are heuristic; see there.

    Examples
    --------
    >>> from leaveout import BetaMixing
    >>> round(BetaMixing(lambda lag: 1 / lag**2).beta(10), 3)
    0.01
    """

    def __init__(self, beta: Callable[[int], float]) -> None:
        if not callable(beta):
            raise TypeError(f"beta={beta!r} must be a function of the lag, such as lambda a: a**-3")
        self._bound = beta

    def __repr__(self) -> str:
        return f"BetaMixing({getattr(self._bound, '__name__', self._bound)})"

    def _checked(self, lag: int) -> float:
        value = self._bound(lag)
        if isinstance(value, np.ndarray) and value.ndim == 0:
            value = value.item()
        if not isinstance(value, Real | np.bool_):
            raise TypeError(f"beta({lag}) returned {value!r}; it must return one number")
        return float(value)

    def _native(self) -> core.Dependence:
        model, first = core.BetaMixing(self._checked), self._bound(1)
        if not isinstance(first, Estimate):
            return model
        _warn_of_estimate("beta(1)", first)
        return core.Estimated(model)


@dataclass(frozen=True)
class ReversibleChain(Dependence):
    """The rows are independent given the states of a stationary, reversible Markov chain.

    Each row's law must depend on its own state alone, so rolling windows belong to the state.

    Parameters
    ----------
    relaxation_time : float
        A bound of at least 1 on 1/(1 − λ), where λ is the largest size of an eigenvalue other
        than 1. **Do not pass an estimate from** `integrated_time`: that describes one series, and
        misses slow modes that the observed rows happen not to show. It makes certificates
        heuristic, with a warning, where the library can tell.
    n_states : int, optional
        The number of hidden states; for a stream that repeats rows, of distinct rows. It gives
        β(a) ≤ ½ √(n_states − 1) λᵃ, which `certify_vote`, `spaced_sample` and `gap` need.

    Examples
    --------
    >>> import numpy as np
    >>> from leaveout import ReversibleChain, certify_error
    >>> errors = np.random.default_rng(0).permutation(4000) < 240
    >>> round(certify_error(errors, dependence=ReversibleChain(relaxation_time=5)).upper, 2)
    0.09
    """

    relaxation_time: float
    n_states: int | None = None

    def __post_init__(self) -> None:
        _keep_estimates(
            self, relaxation_time=check_real("relaxation_time", self.relaxation_time, 1)
        )
        if self.n_states is not None:
            vars(self)["n_states"] = check_count("n_states", self.n_states, 1, core.LARGEST_INDEX)

    def _native(self) -> core.Dependence:
        model = core.ReversibleChain(self.relaxation_time, self.n_states)
        return core.Estimated(model) if _any_estimate(self.relaxation_time) else model
