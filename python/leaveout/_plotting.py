"""What the families' plots share. matplotlib is imported only when a plot is drawn."""

import math
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Told apart with every common kind of colour blindness.
MAIN, ACCENT, MUTED = "#0072b2", "#d55e00", "#8c8c8c"
COLOURS = [MAIN, "#009e73", "#e69f00", "#cc79a7", "#56b4e9", ACCENT, "#000000", MUTED]


def axes(ax: "Axes | None", height: float = 4) -> "Axes":
    """The user's axes, or those of a new figure."""
    if ax is not None:
        if not hasattr(ax, "set_xlabel"):
            raise TypeError(f"ax is a {type(ax).__name__}; pass one matplotlib Axes, or None")
        return ax
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("plots need matplotlib; run: pip install matplotlib") from error
    _, ax = pyplot.subplots(figsize=(7, height), layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def plain_number(value: float, digits: int = 3) -> str:
    """Such as 12,346 or 0.00123. Only a number too long to read that way gets an exponent."""
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if not 1e-9 <= abs(value) < 1e15:
        return f"{value + 0.0:.{digits}g}"
    decimals = max(0, digits - 1 - math.floor(math.log10(abs(value))))
    text = f"{value:,.{decimals}f}"
    return text.rstrip("0").removesuffix(".") if decimals > 0 else text


def use_plain_numbers(*axis: Any) -> None:
    """Ticks with no exponent or offset at the axis's end. Years get no comma."""

    def tick(value: float, _: object) -> str:
        text = plain_number(value, 12)
        return text.replace(",", "") if abs(value) < 10_000 else text

    for each in axis:
        each.set_major_formatter(tick)


def shortened(text: str, width: int = 32) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def as_typed(text: object) -> str:
    """A user's name or label, kept from being read as mathtext."""
    return str(text).replace("$", r"\$")


def require_rows_to_plot(count: int) -> None:
    if count == 0:
        raise ValueError("X has 0 rows; pass at least one to plot")
