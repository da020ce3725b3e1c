"""`coverage_report` for prediction sets."""

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from scipy.stats import binomtest

from leaveout import coverage_report

RANDOM = np.random.default_rng(0)
CLASSES = np.array(["z", "$a^$", "m"])
Y = RANDOM.choice([*CLASSES, "new"], 300)
SETS = RANDOM.random((300, 3, 1)) < [0.5, 0.9]
REGION = pd.Series(RANDOM.choice(["north", "south"], 300), name="region")


def test_every_line_equals_a_direct_count():
    report = coverage_report(Y, SETS, classes=CLASSES, by=REGION, confidence_level=[0.5, 0.9])
    frame = report.to_frame()
    assert frame["group"].tolist() == ["all", "$a^$", "m", "new", "z", "north", "south"] * 2
    for line in frame.itertuples():
        rows = {"all": Y == Y, "class": line.group == Y, "region": line.group == REGION}
        own, labels = (part[rows[line.grouping]] for part in (SETS, Y))
        own = own[:, :, int(line.confidence_level == 0.9)]
        sizes, covered = own.sum(axis=1), np.sum(own & (labels[:, None] == CLASSES))
        bar = binomtest(covered, len(own)).proportion_ci()
        expected = [len(own), covered / len(own), bar.low, bar.high, sizes.mean()]
        expected += [sizes.std(ddof=1) / len(own) ** 0.5, np.sum(sizes == 0), np.sum(sizes == 1)]
        np.testing.assert_allclose(line[4:], expected, atol=1e-9)
    assert "region north" in repr(report) and "class new" in repr(report)
    ax = report.plot()
    assert [tick.get_text() for tick in ax.get_yticklabels()][:2] == ["all", r"class \$a^\$"]
    assert ax.get_title() == "Coverage of 50%, 90% sets"
    pyplot.close(ax.figure)


def test_columns_default_to_the_sorted_labels_and_sizes_make_groups():
    y, sets = Y[Y != "new"], SETS[Y != "new", :, 0]
    expected = coverage_report(y, 1 * sets, classes=CLASSES, by="size").table
    assert expected["mean_size"][-4:].tolist() == [0, 1, 2, 3]
    np.testing.assert_equal(coverage_report(y, sets[:, [1, 2, 0]], by="size").table, expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classes": None}, "3 columns but y has 4 distinct labels; pass classes"),
        ({"classes": ["m", "m", "z"]}, "2 of them distinct"),
        ({"classes": [0, 1, 2]}, "code them alike"),
        ({"y": RANDOM.random(300)}, "y is continuous"),
        ({"y": Y[1:]}, "300 rows but y has 299"),
        ({"y": Y[:0], "intervals": SETS[:0, :, 0]}, "y has 0 rows"),
        ({"intervals": SETS}, "have 2 level"),
        ({"intervals": SETS[:, 0, 0]}, r"shape \(300,\)"),
        ({"intervals": SETS[:, :, 0] / 2}, "other values than True and False"),
        ({"by": "width"}, "one of 'size'"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        coverage_report(**{"y": Y, "intervals": SETS[:, :, 0], "classes": CLASSES} | options)
