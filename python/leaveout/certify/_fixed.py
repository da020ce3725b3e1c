"""Certificates for a classifier that was fixed before the rows."""

from typing import Any

from numpy.typing import ArrayLike

from leaveout._core import certify as core
from leaveout._data._arrays import as_vector
from leaveout._data._numpy import as_column
from leaveout._data._rows import count_rows, require_same_rows, writable_copy
from leaveout._options import check_choice, check_flag, check_fraction
from leaveout._running import engine
from leaveout._types import Table
from leaveout.certify._certificate import Certificate, certificate_fields
from leaveout.certify._dependence import Dependence, check_rows, native_model
from leaveout.certify._labels import encode_together


def error_options(
    confidence_level: float, method: str, gap: int | None, check_order: bool
) -> dict[str, Any]:
    return {
        "confidence_level": check_fraction("confidence_level", confidence_level),
        "method": check_choice("method", method, core.ERROR_METHODS),
        "gap": check_rows("gap", gap),
        "check_order": check_flag("check_order", check_order),
    }


def certify_error(
    errors: ArrayLike,
    *,
    dependence: Dependence,
    confidence_level: float = 0.95,
    method: str = "auto",
    gap: int | None = None,
    check_order: bool = True,
) -> Certificate:
    """Bound the error rate of a classifier that was fixed before these rows.

    Parameters
    ----------
    errors : array of shape (n_samples,)
        1 where the classifier errs and 0 where it is right, in time order.
    dependence : Dependence
        How the rows depend on each other. If you do not know, use `error_interval`.
    confidence_level : float, default 0.95
    method : {"auto", "clopper_pearson", "spectral", "hoeffding"}, default "auto"
        ``"clopper_pearson"`` is the exact binomial bound on a `spaced_sample`. ``"spectral"`` is
        León and Perron's sharp bound for a reversible chain, which uses every row, and
        ``"hoeffding"`` its looser closed form. ``"auto"`` is ``"spectral"`` for a reversible chain
        and otherwise ``"clopper_pearson"``. Taking the smallest of several voids the guarantee.
    gap : int, optional
        If the classifier was trained on earlier rows of the same stream, the distance from the
        last training row to the first of these. Without it, the guarantee assumes that training
        was independent of these rows.
    check_order : bool, default True
        Under ``Independent()``, warn if the errors fail `check_exchangeability` at p = 0.001. It
        reads at most 16,384 rows, and never changes the bound.

    Returns
    -------
    Certificate

    See Also
    --------
    error_interval : Both sides, with or without a dependence model.

    Examples
    --------
    >>> import numpy as np
    >>> from leaveout import GeometricMixing, certify_error
    >>> errors = np.random.default_rng(0).permutation(4000) < 240
    >>> certificate = certify_error(errors, dependence=GeometricMixing(0.5))
    >>> round(certificate.estimate, 2), round(certificate.upper, 2)
    (0.06, 0.12)
    """
    model = native_model(dependence)
    options = error_options(confidence_level, method, gap, check_order)
    with engine(1) as run:
        record = core.certify_error(as_vector("errors", errors), model, options, run)
    return Certificate(**certificate_fields(record))


def certify_classifier(
    estimator: Any,
    X: Table,
    y: ArrayLike,
    *,
    dependence: Dependence,
    confidence_level: float = 0.95,
    method: str = "auto",
    gap: int | None = None,
    check_order: bool = True,
) -> Certificate:
    """Bound the error rate of a fitted classifier, from rows that it never saw.

    Parameters
    ----------
    estimator : object
        Anything whose ``predict(X)`` gives one label for each row, from that row alone. It is
        not refitted.
    X : array, frame or other input of the estimator
        The rows in time order.
    y : array of shape (n_samples,)
        Their labels.
    dependence, confidence_level, method, gap, check_order
        As in `certify_error`.

    Returns
    -------
    Certificate

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from leaveout import Independent, certify_classifier
    >>> random = np.random.default_rng(0)
    >>> X = random.normal(size=(1200, 1))
    >>> y = X[:, 0] + 0.3 * random.normal(size=1200) > 0
    >>> model = GaussianNB().fit(X[:200], y[:200])
    >>> certificate = certify_classifier(model, X[200:], y[200:], dependence=Independent())
    >>> round(certificate.estimate, 2), round(certificate.upper, 2)
    (0.09, 0.11)
    """
    model = native_model(dependence)
    options = error_options(confidence_level, method, gap, check_order)
    if not callable(getattr(estimator, "predict", None)):
        raise TypeError(
            f"estimator is a {type(estimator).__name__} without predict; pass a fitted classifier"
        )
    labels = as_column("y", y)
    require_same_rows("X", count_rows("X", X), "y", len(labels))
    if len(labels) == 0:
        raise ValueError("X has 0 rows; at least 1 is required")
    name = f"the prediction of {type(estimator).__name__}"
    predicted = as_column(name, estimator.predict(writable_copy(X)))
    require_same_rows(name, len(predicted), "y", len(labels))
    codes, truth = encode_together(name, predicted[:, None], labels)
    errors = as_vector("errors", codes[:, 0] != truth)
    with engine(1) as run:
        record = core.certify_error(errors, model, options, run)
    return Certificate(**certificate_fields(record))
