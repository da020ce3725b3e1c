"""An upper bound on the error rate, with its explanation."""

from dataclasses import dataclass
from typing import Any

from leaveout._base import Result
from leaveout._guarantee import Guarantee, guarantee_from, warn


def certificate_fields(record: dict[str, Any]) -> dict[str, Any]:
    """The fields of a `Certificate`, from the engine's record of one. It issues the warnings."""
    for message in record.pop("warnings"):
        warn(message)
    return record | {
        "terms": {term["name"]: term["value"] for term in record["terms"]},
        "budget": {term["name"]: term["value"] for term in record["budget"]},
        "guarantee": guarantee_from(record["guarantee"]),
    }


def _added(parts: dict[str, float]) -> str:
    return " + ".join(f"{value:.4g} {name}" for name, value in parts.items())


@dataclass(frozen=True, repr=False, eq=False)
class Certificate(Result):
    """An upper bound on a classifier's error rate under the stream's stationary law.

    Attributes
    ----------
    upper : float
        The bound, at most 1.
    raw_bound : float
        The bound before it was capped at 1.
    estimate : float
        The error rate on all the rows.
    vacuous : bool
        Whether the bound is 1, and so says nothing.
    reason : str
        Why it is vacuous; otherwise empty.
    rows_needed : int or None
        For a vacuous bound, about how many rows like these would bring it below 1. None if it is
        not vacuous, or if more rows would not help.
    terms : dict of str to float
        They add up to `raw_bound`. A fixed classifier has ``"error"``, on the rows used, and
        ``"deviation"``. PAC-Bayes has ``"committee_loss"`` and ``"complexity"``. The Rademacher
        methods have ``"margin_loss"``, ``"complexity"`` and ``"confidence"``.
    budget : dict of str to float
        What 1 − confidence_level was spent on: ``"sampling"``, and where they cost anything
        ``"mixing"``, ``"gap"``, ``"monte_carlo"`` and ``"eigensolver"``.
    method : str
    confidence_level : float
    n_samples : int
    block_length : int
        The spacing of the rows used, or the length of a block.
    effective_size : float
        The number of independent rows that the bound treats the stream as worth.
    guarantee : Guarantee
    """

    upper: float
    raw_bound: float
    estimate: float
    vacuous: bool
    reason: str
    rows_needed: int | None
    terms: dict[str, float]
    budget: dict[str, float]
    method: str
    confidence_level: float
    n_samples: int
    block_length: int
    effective_size: float
    guarantee: Guarantee

    def _summary(self) -> dict[str, object]:
        rows: dict[str, object] = {"upper": self.upper, "estimate": self.estimate}
        if self.vacuous:
            rows["vacuous"] = self.reason
        if self.rows_needed is not None:
            rows["rows_needed"] = f"about {self.rows_needed:,} for a bound below 1"
        return rows | {
            "method": self.method,
            "rows": f"{self.n_samples:,}, effective size {self.effective_size:,.0f}",
            "terms": _added(self.terms),
            "budget": _added(self.budget),
        }
