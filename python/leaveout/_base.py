"""Base classes of estimators and results."""

import functools
import html
import inspect
from collections.abc import Callable
from typing import Any, Self, TypeVar, cast

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from leaveout._guarantee import Guarantee
from leaveout._running import explaining_memory_errors
from leaveout._saving import KINDS, Attributes, Saved
from leaveout._user_models import rebuilt

Method = TypeVar("Method", bound=Callable[..., Any])


class Estimator(Saved, BaseEstimator):
    """A scikit-learn estimator with a record."""

    def __sklearn_clone__(self) -> Self:
        try:
            return super().__sklearn_clone__()
        except RuntimeError:  # It holds a model that `clone` rejects.
            return rebuilt(self)

    @classmethod
    @functools.cache
    def _get_param_names(cls) -> Any:
        """scikit-learn reads the signature each time, which takes as long as a small fit."""
        return tuple(super()._get_param_names())

    def _require_fitted(self) -> None:
        """scikit-learn's check builds the tags, which takes as long as predicting a row."""
        if "guarantee_" not in vars(self):
            check_is_fitted(self)

    @classmethod
    def _saved_defaults(cls) -> Attributes:
        return _parameter_defaults(KINDS[cls._record_kind])

    def _users_values(self) -> list[Any]:
        """The parameters, and any attribute that the user added."""
        own = {name: value for name, value in vars(self).items() if not name.endswith("_")}
        return [*self._given_models(), *own.values()]

    def _saved_attributes(self) -> Attributes:
        attributes = super()._saved_attributes()
        # What `set_fit_request` and its like keep is an object of scikit-learn's.
        if (routing := attributes.get("_metadata_request")) is not None:
            asked = {name: getattr(part, "requests", None) for name, part in vars(routing).items()}
            attributes["_metadata_request"] = {name: part for name, part in asked.items() if part}
        return attributes

    def _restore_saved(self, attributes: Attributes) -> None:
        super()._restore_saved(attributes)
        if isinstance(asked := attributes.get("_metadata_request"), dict):
            del self._metadata_request
            routing = self._get_metadata_request()
            for method, requests in asked.items():
                getattr(routing, method).requests.update(requests)
            self._metadata_request: Any = routing


@functools.cache
def _parameter_defaults(cls: type) -> Attributes:
    parameters = inspect.signature(cls).parameters.items()
    return {name: None if p.default is p.empty else p.default for name, p in parameters}


def all_or_nothing(fit: Method) -> Method:
    """Make a `fit` that fails or is interrupted leave the estimator as it was."""

    @functools.wraps(fit)
    def guarded(self: Any, *args: Any, **kwargs: Any) -> Any:
        draft = object.__new__(type(self))
        vars(draft).update({k: v for k, v in vars(self).items() if k[-1:] != "_"})
        with explaining_memory_errors():
            fit(draft, *args, **kwargs)
        self.__dict__ = vars(draft)
        return self

    return cast(Method, guarded)


def explains_memory_errors(method: Method) -> Method:
    """As a decorator, the context manager would become the place that warnings point at."""

    @functools.wraps(method)
    def guarded(self: Any, *args: Any, **kwargs: Any) -> Any:
        with explaining_memory_errors():
            return method(self, *args, **kwargs)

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
