"""Base classes of estimators and results."""

import functools
import html
from collections.abc import Callable
from typing import Any, TypeVar, cast

from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator

from leaveout._guarantee import Guarantee
from leaveout._saving import Saved

Method = TypeVar("Method", bound=Callable[..., Any])


class Estimator(Saved, BaseEstimator):
    """A scikit-learn estimator with the saved form."""


def all_or_nothing(fit: Method) -> Method:
    """Make a `fit` that fails or is interrupted leave the estimator as it was."""

    @functools.wraps(fit)
    def guarded(self: Any, *args: Any, **kwargs: Any) -> Any:
        draft = object.__new__(type(self))
        vars(draft).update({k: v for k, v in vars(self).items() if not k.endswith("_")})
        fit(draft, *args, **kwargs)
        self.__dict__ = vars(draft)
        return self

    return cast(Method, guarded)


class Result(Saved):
    """Prints as a short summary. Subclasses are `dataclass(frozen=True, repr=False, eq=False)`."""

    guarantee: Guarantee

    def _summary(self) -> dict[str, object]:
        """The labelled values to print."""
        raise NotImplementedError

    def __repr__(self) -> str:
        rows = {**self._summary(), "guarantee": self.guarantee}
        width = max(map(len, rows))
        lines = [type(self).__name__]
        for label, value in rows.items():
            text = f"{value:.4g}" if isinstance(value, float) else str(value)
            lines.append(f"  {label:<{width}}  " + text.replace("\n", "\n" + " " * (width + 2)))
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return f'<pre class="tex2jax_ignore mathjax_ignore">{html.escape(repr(self))}</pre>'


def is_prefitted(estimator: Any) -> bool:
    """Whether a user's model is to be used as it is, and never refitted."""
    return isinstance(estimator, FrozenEstimator) or (
        hasattr(estimator, "predict") and not hasattr(estimator, "fit")
    )
