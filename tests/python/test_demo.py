"""The demo, on the penguins and on files as users save them."""

import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

from leaveout import LeaveoutWarning

DEMO = Path(__file__).parents[2] / "examples/demo/demo.py"
_random = np.random.default_rng(0)
FLATS = pd.DataFrame(
    {"area": _random.uniform(20, 90, 120).round(1), "district": _random.choice(["é", "b"], 120)}
)
FLATS["rent"] = (FLATS["area"] * np.where(FLATS["district"] == "b", 9, 14)).round(1)
FLATS["rent"] += _random.integers(40, size=120)
FLATS.loc[3, "area"] = np.nan


@pytest.fixture
def demo(tmp_path, monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", [str(DEMO), *arguments, "--splits", "1"])
        runpy.run_path(str(DEMO), run_name="__main__")
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(DEMO.parent)
    yield run
    pyplot.close("all")


def coverages(output):
    lines = re.findall(r"^  (?:leaveout|MAPIE|crepes),.* ([01]\.\d{3}) ", output, re.MULTILINE)
    return np.array(lines, float)


def test_penguins(demo):
    found = coverages(demo())
    assert len(found) == 7 and found.min() > 0.8
    assert Path("demo.png").exists()


def test_a_file_gives_intervals_or_sets_as_its_target_suggests(demo):
    FLATS.assign(rent=FLATS["rent"].mask(FLATS.index < 2)).to_csv("flats.csv", index=False)
    output = demo("flats.csv", "rent")
    assert "90% intervals for rent" in output and "2 rows without" in output
    assert len(coverages(output)) == 4
    output = demo("flats.csv", "district", "--level", "0.8")
    assert "80% sets for district" in output and len(coverages(output)) == 3


def test_a_spreadsheets_file_gives_the_same_or_an_error(demo):
    FLATS.to_csv("plain.csv", index=False)
    FLATS.to_csv("sheet.csv", index=False, sep=";", decimal=",", encoding="cp1252")
    options = ["--encoding", "cp1252", "--sep", ";", "--decimal", ","]
    assert demo("sheet.csv", "rent", *options) == demo("plain.csv", "rent")
    for given in (0, 2, 4):
        with pytest.raises(SystemExit, match=r"(?s)sheet\.csv: .*--help"):
            demo("sheet.csv", "rent", *options[:given])


def test_a_file_whose_order_matters_gets_a_warning(demo):
    FLATS.assign(rent=FLATS["rent"] + 20 * FLATS.index).to_csv("rising.csv", index=False)
    with pytest.warns(LeaveoutWarning, match="order of the rows"):
        demo("rising.csv", "rent")
