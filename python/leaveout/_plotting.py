"""What the families' plots share. matplotlib is imported only when a plot is drawn."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Told apart with every common kind of colour blindness.
MAIN, ACCENT, MUTED = "#0072b2", "#d55e00", "#8c8c8c"


def axes(ax: "Axes | None") -> "Axes":
    """The user's axes, or those of a new figure."""
    if ax is not None:
        return ax
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("plots need matplotlib; run: pip install matplotlib") from error
    _, ax = pyplot.subplots(figsize=(7, 4), layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def as_typed(text: object) -> str:
    """A user's name or label, kept from being read as mathtext."""
    return str(text).replace("$", r"\$")
