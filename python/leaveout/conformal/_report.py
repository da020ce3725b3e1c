"""How intervals did on labelled rows, overall and by group."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import ArrayLike, NDArray

from leaveout._base import Result
from leaveout._core import conformal as _engine
from leaveout._data._arrays import as_vector
from leaveout._guarantee import Guarantee
from leaveout._options import check_choice, check_count
from leaveout._plotting import plain_number
from leaveout.conformal._groups import Groups
from leaveout.conformal._metrics import Intervals
from leaveout.conformal._plots._report import plot_report

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Of more groups than this, text and plots show those that fall furthest short.
MOST_SHOWN = 30


@dataclass(frozen=True, repr=False, eq=False)
class CoverageReport(Result):
    """The result of `coverage_report`. Print it, plot it, or take it as a frame.

    Attributes
    ----------
    table : dict of arrays
        For each level, a line for all rows and then one for each group. Its columns are:

        - `group`, `confidence_level` and `n_rows`.
        - `coverage`, and its 95% error bar from `coverage_low` to `coverage_high`.
        - `n_below` and `n_above`: the labels below their interval, and above it.
        - `mean_width`, its standard error `width_error`, and `interval_score`.
    by : str or None
        What the groups are groups of.
    guarantee : Guarantee
        What the error bars are worth.
    """

    table: dict[str, NDArray[Any]]
    by: str | None
    guarantee: Guarantee
    # The line for all rows, at each level.
    _firsts: list[int]

    def to_frame(self, backend: str = "pandas") -> Any:
        """The table as a frame of "pandas", "polars" or "pyarrow"."""
        library: Any = check_choice("backend", backend, ("pandas", "polars", "pyarrow"))
        columns = {name: column.tolist() for name, column in self.table.items()}
        return nw.from_dict(columns, backend=library).to_native()

    def _shown_lines(self) -> list[list[int]]:
        """For each level."""
        shown = []
        for first, end in zip(
            self._firsts, [*self._firsts[1:], len(self.table["group"])], strict=True
        ):
            worst = np.argsort(self.table["coverage_high"][first + 1 : end], kind="stable")
            shown.append([first, *sorted((first + 1 + worst[:MOST_SHOWN]).tolist())])
        return shown

    def _note(self) -> str:
        groups = len(self.table["group"]) // len(self._firsts) - 1
        return f"the {MOST_SHOWN} least covered of {groups:,} groups" if groups > MOST_SHOWN else ""

    def _cells(self, line: int) -> list[str]:
        row = {name: column[line] for name, column in self.table.items()}
        width = plain_number(row["mean_width"])
        if row["width_error"] > 1e-6 * row["mean_width"]:
            width += f" ± {plain_number(row['width_error'], 2)}"
        return [
            "".join(c if c.isprintable() else repr(c)[1:-1] for c in row["group"]),
            f"{row['n_rows']:,}",
            f"{row['coverage']:.1%}",
            f"{row['coverage_low']:.1%} to {row['coverage_high']:.1%}",
            f"{row['n_below']:,}",
            f"{row['n_above']:,}",
            width,
            "short" if row["coverage_high"] < row["confidence_level"] else "",
        ]

    def __repr__(self) -> str:
        header = [
            self.by or "",
            "rows",
            "coverage",
            "95% error bar",
            "below",
            "above",
            "mean width",
            "",
        ]
        blocks = []
        for lines in self._shown_lines():
            rows = [header, *map(self._cells, lines)]
            widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
            title = f"Coverage of {100 * self.table['confidence_level'][lines[0]]:g}% intervals"
            text = [", in ".join(filter(None, [title, self._note()]))]
            for name, *figures in rows:
                cells = [name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]
                text.append(("  " + "  ".join(cells)).rstrip())
            blocks.append("\n".join(text))
        if np.any(self.table["coverage_high"] < self.table["confidence_level"]):
            blocks.append("short: the whole error bar lies below the level")
        return "\n".join(blocks)

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw each group's coverage with its error bar, against the level that was asked for."""
        return plot_report(self.table, self._shown_lines(), self.by, self._note(), ax)


def coverage_report(
    y: ArrayLike,
    intervals: ArrayLike,
    *,
    by: ArrayLike | str | None = None,
    confidence_level: float | Sequence[float] = 0.9,
    n_bands: int = 4,
) -> CoverageReport:
    """Coverage and width on labelled rows, overall and by group, with counts and error bars.

    Parameters
    ----------
    y : array
        The labels of rows that the model never saw.
    intervals : array of shape (rows, 2) or (rows, 2, levels)
        From any library.
    by : array, "prediction", "width" or None
        One group for each row. Numbers and dates with over 20 distinct values are cut into bands of
        equal size; pass them as text or categories to keep them apart. "prediction" takes the
        middle of each interval. Do not group by y: even perfect intervals miss the extreme labels.
    confidence_level : float or list of floats
        What the intervals were made for.
    n_bands : int
        From 1 to 1,000.

    Examples
    --------
    >>> from leaveout import coverage_report
    >>> coverage_report([1, 2, 3, 9], [[0, 4]] * 4, by=["north", "north", "south", "south"])
    Coverage of 90% intervals
      group  rows  coverage    95% error bar  below  above  mean width
      all       4     75.0%   19.4% to 99.4%      0      1           4
      north     2    100.0%  15.8% to 100.0%      0      0           4
      south     2     50.0%    1.3% to 98.7%      0      1           4
    """
    labels, n_bands = as_vector("y", y), check_count("n_bands", n_bands, 1, 1000)
    lines: list[dict[str, Any]] = []
    firsts, groups = [], None
    for ends, level in Intervals(intervals).with_levels(confidence_level):
        firsts.append(len(lines))
        found = _engine.summarize_coverage(labels, ends, level, np.zeros(len(labels), np.int64))
        if by is not None:
            # All levels share the groups of the first.
            groups = groups or Groups(by, ends, n_bands)
            found += _engine.summarize_coverage(labels, ends, level, groups.codes)
        names = ["all", *(groups.names if groups else [])]
        lines += [
            {"group": name, "confidence_level": level, **summary}
            for name, summary in zip(names, found, strict=True)
        ]
    table = {
        column: np.array([line[column] for line in lines], object if column == "group" else None)
        for column in lines[0]
    }
    guarantee = Guarantee(
        # Bands are cut at these rows' own quantiles.
        "asymptotic" if groups and groups.are_bands else "finite_sample",
        "each error bar, taken alone, holds the coverage that these intervals have in its group "
        "with probability at least 95%",
        ("the rows are drawn independently from one distribution, and the model never saw them",),
    )
    return CoverageReport(table, groups.title if groups else None, guarantee, firsts)
