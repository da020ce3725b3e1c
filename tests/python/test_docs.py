"""Runs every Python example of the README and the docs, a page at a time and in order."""

import re
import runpy
import sys
from pathlib import Path

import pytest
from matplotlib import pyplot

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text(encoding="utf-8")
    for page in [ROOT / "README.md", *sorted(DOCS.glob("**/*.md"))]
}
GALLERY = runpy.run_path(str(DOCS / "make_gallery.py"))
WORDS_IN_FIVE_MINUTES = 1100


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    pyplot.close("all")


@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if BLOCK.search(text)])
def test_page_runs(page):
    names = {"__name__": "__main__"}
    for block in BLOCK.findall(PAGES[page]):
        exec(compile(block, page, "exec"), names)


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_example_reports_and_saves_its_picture(script, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [str(script)])
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out
    assert Path(GALLERY["describe"](script)[2]).exists()


def test_the_gallery_shows_every_example():
    assert PAGES["docs/gallery.md"] == GALLERY["page"](), "run `make gallery`"


def test_each_page_but_the_studies_can_be_read_in_five_minutes():
    """Code and tables count as words."""
    lengths = {
        page: len(re.findall(r"\S*\w\S*", text))
        for page, text in PAGES.items()
        if not page.startswith(("docs/studies/", "docs/benchmarks.md"))
    }
    assert not {page: words for page, words in lengths.items() if words > WORDS_IN_FIVE_MINUTES}
