"""The transfer of a bound for independent rows to a dependent stream."""

from dataclasses import dataclass

from leaveout._base import Result
from leaveout._core import certify as core
from leaveout._guarantee import Guarantee, guarantee_from, warn
from leaveout._options import check_count, check_fraction
from leaveout._running import engine
from leaveout._types import Integers
from leaveout.certify._dependence import Dependence, check_rows, native_model


@dataclass(frozen=True, repr=False, eq=False)
class SpacedSample(Result):
    """Rows of a stream on which a bound for independent rows may be run.

    Attributes
    ----------
    rows : ndarray of int
        Their positions: 0, spacing, 2 · spacing, ….
    spacing : int
    confidence_level : float
        The level at which to run the bound. It is above the one asked for, to pay for the
        dependence that remains.
    guarantee : Guarantee
    """

    rows: Integers
    spacing: int
    confidence_level: float
    guarantee: Guarantee

    def _summary(self) -> dict[str, object]:
        return {
            "rows": f"{len(self.rows):,}, spaced {self.spacing:,} apart",
            "confidence_level": f"{self.confidence_level:.10g}",
        }


def spaced_sample(
    n_samples: int,
    *,
    dependence: Dependence,
    confidence_level: float = 0.95,
    gap: int | None = None,
) -> SpacedSample:
    """Carry any bound for independent rows over to a dependent stream.

    Every a-th row makes m rows that are independent except with probability (m − 1) β(a). The
    spacing is the smallest for which that is at most half of 1 − confidence_level.

    Parameters
    ----------
    n_samples : int
        The length of the stream.
    dependence : Dependence
    confidence_level : float, default 0.95
        The confidence wanted in the end.
    gap : int, optional
        For a model trained on earlier rows of the same stream, the distance from the last
        training row to the first of these. Without it, the guarantee assumes that whatever your
        bound treats as fixed is independent of these rows.

    Returns
    -------
    SpacedSample
        Run your bound on its `rows`, at its `confidence_level`.

    Examples
    --------
    >>> from leaveout import GeometricMixing, spaced_sample
    >>> sample = spaced_sample(1000, dependence=GeometricMixing(0.5))
    >>> len(sample.rows), round(sample.confidence_level, 2)
    (84, 0.97)
    """
    model = native_model(dependence)
    n_samples = check_count("n_samples", n_samples, 1, core.MOST_ROWS)
    options = {
        "confidence_level": check_fraction("confidence_level", confidence_level),
        "gap": check_rows("gap", gap),
    }
    with engine(1) as run:
        fields = core.spaced_sample(n_samples, model, options, run)
    if len(fields["rows"]) == 1 < n_samples:
        warn(f"n_samples={n_samples} is too short for the stream's mixing time: one row is left")
    fields["guarantee"] = guarantee_from(fields["guarantee"])
    return SpacedSample(**fields)
