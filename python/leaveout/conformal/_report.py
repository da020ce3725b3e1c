"""How intervals or sets did on labelled rows, overall and by group."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from leaveout._core import conformal as _engine
from leaveout._core import sets as _set_engine
from leaveout._data._arrays import as_vector
from leaveout._data._numpy import to_numpy
from leaveout._guarantee import Guarantee
from leaveout._options import check_count
from leaveout.conformal._given_sets import read_set_labels, read_sets
from leaveout.conformal._groups import Groups
from leaveout.conformal._metrics import Intervals
from leaveout.conformal._report_table import CoverageReport, SetCoverageReport


def coverage_report(
    y: ArrayLike,
    intervals: ArrayLike,
    *,
    by: ArrayLike | str | None = None,
    confidence_level: float | Sequence[float] = 0.9,
    n_bands: int = 4,
    classes: ArrayLike | None = None,
) -> CoverageReport:
    """Coverage and width on labelled rows, overall and by group, with counts and error bars.

    For prediction sets it gives coverage and size, and always by class too.

    Parameters
    ----------
    y : array
        The labels of rows that the model never saw.
    intervals : array of shape (rows, 2) or (rows, 2, levels)
        From any library. Or sets, as booleans of shape (rows, classes) or (rows, classes, levels).
    by : array, "prediction", "width", "size" or None
        One group for each row. Numbers and dates with over 20 distinct values are cut into bands of
        equal size; pass them as text or categories to keep them apart. "prediction" takes the
        middle of each interval. Do not group by y: even perfect intervals miss the extreme labels.
        "size" is for sets, and takes the number of labels in each.
    confidence_level : float or list of floats
        What the intervals or sets were made for.
    n_bands : int
        From 1 to 1,000.
    classes : array or None
        The label of each column of the sets, such as `model.classes_`. None takes the sorted labels
        of y, if there is one for each column. A label without a column counts as missed.

    Examples
    --------
    >>> from leaveout import coverage_report
    >>> coverage_report([1, 2, 3, 9], [[0, 4]] * 4, by=["north", "north", "south", "south"])
    Coverage of 90% intervals
      group  rows  coverage    95% error bar  below  above  mean width
      all       4     75.0%   19.4% to 99.4%      0      1           4
      north     2    100.0%  15.8% to 100.0%      0      0           4
      south     2     50.0%    1.3% to 98.7%      0      1           4
    >>> sets = [[True, False], [True, True], [True, False], [False, True]]
    >>> coverage_report(["cat", "cat", "dog", "dog"], sets, classes=["cat", "dog"])
    Coverage of 90% sets
      class  rows  coverage    95% error bar  empty  single    mean size
      all       4     75.0%   19.4% to 99.4%      0       3  1.25 ± 0.25
      cat       2    100.0%  15.8% to 100.0%      0       1    1.5 ± 0.5
      dog       2     50.0%    1.3% to 98.7%      0       2            1
    """
    n_bands, results = check_count("n_bands", n_bands, 1, 1000), to_numpy("intervals", intervals)
    if classes is not None or results.dtype == bool:
        return _report_sets(y, results, by, confidence_level, n_bands, classes)
    labels = as_vector("y", y)
    lines: list[dict[str, Any]] = []
    firsts, groups = [], None
    for ends, level in Intervals(results).with_levels(confidence_level):
        firsts.append(len(lines))
        found = _engine.summarize_coverage(labels, ends, level, np.zeros(len(labels), np.int64))
        if by is not None:
            # All levels share the groups of the first.
            groups = groups or Groups(by, ends, n_bands)
            found += _engine.summarize_coverage(labels, ends, level, groups.codes)
        lines += _lines(["all", *(groups.names if groups else [])], level, found)
    title = groups.title if groups else None
    return CoverageReport(_table(lines), title, _guarantee("intervals", groups), firsts)


def _report_sets(
    y: ArrayLike, given: NDArray[Any], by: Any, confidence_level: Any, n_bands: int, classes: Any
) -> SetCoverageReport:
    by_level = read_sets(given, confidence_level)
    names, codes, columns = read_set_labels(y, classes, given.shape[1])
    groups = None if by is None else Groups(by, by_level[0][0], n_bands)
    groupings = [("all", ["all"], None), ("class", names, codes)]
    if groups is not None:
        groupings.append((groups.title, groups.names, groups.codes))
    lines: list[dict[str, Any]] = []
    firsts = []
    for sets, level in by_level:
        firsts.append(len(lines))
        for title, own_names, own_codes in groupings:
            found = _set_engine.summarize_sets(columns, sets.view(np.uint8), own_codes)
            lines += [{"grouping": title, **line} for line in _lines(own_names, level, found)]
    by_title = groups.title if groups else None
    return SetCoverageReport(_table(lines), by_title, _guarantee("sets", groups), firsts)


def _lines(names: list[str], level: float, found: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [
        {"group": name, "confidence_level": level, **summary}
        for name, summary in zip(names, found, strict=True)
    ]


def _table(lines: list[dict[str, Any]]) -> dict[str, NDArray[Any]]:
    return {
        column: np.array([line[column] for line in lines], object if type(first) is str else None)
        for column, first in lines[0].items()
    }


def _guarantee(results: str, groups: Groups | None) -> Guarantee:
    return Guarantee(
        # Bands are cut at these rows' own quantiles.
        "asymptotic" if groups and groups.are_bands else "finite_sample",
        f"each error bar, taken alone, holds the coverage that these {results} have in its group "
        "with probability at least 95%",
        ("the rows are drawn independently from one distribution, and the model never saw them",),
    )
