"""A coverage report as text, as a frame and as a plot."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from leaveout._base import Result
from leaveout._data._frames import frame_from
from leaveout._guarantee import Guarantee
from leaveout._plotting import plain_number
from leaveout.conformal._plots._report import ReportWords, plot_report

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

    # What is reported on, the measure of its extent, and the two counts that are printed.
    _result: ClassVar[str] = "interval"
    _extent: ClassVar[str] = "width"
    _counts: ClassVar[tuple[str, str]] = ("below", "above")

    def to_frame(self, backend: str = "pandas") -> Any:
        """The table as a frame of "pandas", "polars" or "pyarrow"."""
        columns = {name: column.tolist() for name, column in self.table.items()}
        return frame_from(columns, backend).to_native()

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

    def _heading(self) -> str:
        return self.by or ""

    def _name(self, line: int) -> str:
        return self.table["group"][line]

    def _cells(self, line: int) -> list[str]:
        row = {name: column[line] for name, column in self.table.items()}
        mean, error = row[f"mean_{self._extent}"], row[f"{self._extent}_error"]
        return [
            "".join(c if c.isprintable() else repr(c)[1:-1] for c in self._name(line)),
            f"{row['n_rows']:,}",
            f"{row['coverage']:.1%}",
            f"{row['coverage_low']:.1%} to {row['coverage_high']:.1%}",
            *(f"{row[f'n_{count}']:,}" for count in self._counts),
            plain_number(mean) + (f" ± {plain_number(error, 2)}" if error > 1e-6 * mean else ""),
            "short" if row["coverage_high"] < row["confidence_level"] else "",
        ]

    def __repr__(self) -> str:
        header = [self._heading(), "rows", "coverage", "95% error bar", *self._counts]
        header += [f"mean {self._extent}", ""]
        blocks = []
        for lines in self._shown_lines():
            rows = [header, *map(self._cells, lines)]
            widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
            level = self.table["confidence_level"][lines[0]]
            title = f"Coverage of {100 * level:g}% {self._result}s"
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
        by_level = self._shown_lines()
        names = [self._name(line) for lines in by_level for line in lines]
        words = ReportWords(self._result, self._extent, self._heading(), self._note(), names)
        return plot_report(self.table, by_level, words, ax)


class SetCoverageReport(CoverageReport):
    """The result of `coverage_report` for prediction sets.

    Attributes
    ----------
    table : dict of arrays
        For each level, a line for all rows, one for each class of y, and one for each group of
        `by`. Its columns are:

        - `grouping`, which is "all", "class" or `by`, then `group`, `confidence_level`, `n_rows`.
        - `coverage`, and its 95% error bar from `coverage_low` to `coverage_high`.
        - `mean_size` and its standard error `size_error`.
        - `n_empty` and `n_single`: the sets with no label, and with exactly one.
    by : str or None
        What the groups after the classes are groups of.
    guarantee : Guarantee
        What the error bars are worth.
    """

    _result, _extent, _counts = "set", "size", ("empty", "single")

    def _heading(self) -> str:
        return "class" if self.by is None else ""

    def _name(self, line: int) -> str:
        name = super()._name(line)
        is_plain = self.by is None or line in self._firsts
        return name if is_plain else f"{self.table['grouping'][line]} {name}"
