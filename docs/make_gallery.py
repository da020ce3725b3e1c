"""Runs every example, and writes its description and its picture into the gallery."""

import ast
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

DOCS = Path(__file__).resolve().parent
ROOT = DOCS.parent
EXAMPLES = [ROOT / "examples/demo/demo.py", *sorted(ROOT.glob("examples/*.py"))]
HEAD = """\
# Gallery

Each picture is made by a script in `examples/`, on data that it generates or that a package ships.
The scripts need the packages that `make demo` installs, and `make gallery` writes this page.
"""


def describe(script: Path) -> tuple[str, str, str]:
    """The first line of the script's docstring, the rest, and the picture that it names."""
    docstring = ast.get_docstring(ast.parse(script.read_text(encoding="utf-8"))) or ""
    title, text = docstring.split("\n\n", 1)
    (picture,) = (word for word in text.replace(". ", " ").split() if ".png" in word)
    return title.rstrip("."), text, picture.rstrip(".")


def page() -> str:
    parts = [HEAD]
    for script in EXAMPLES:
        title, text, picture = describe(script)
        command = f"python {script.relative_to(ROOT).as_posix()}"
        parts.append(f"## {title}\n\n`{command}`\n\n{text}\n\n![{title}](img/{picture})\n")
    return "\n".join(parts)


def main() -> None:
    for script in EXAMPLES:
        with tempfile.TemporaryDirectory() as folder:
            environment = os.environ | {"MPLBACKEND": "Agg"}
            subprocess.run([sys.executable, script], cwd=folder, env=environment, check=True)
            shutil.copy(Path(folder, describe(script)[2]), DOCS / "img")
    (DOCS / "gallery.md").write_text(page(), encoding="utf-8")


if __name__ == "__main__":
    main()
