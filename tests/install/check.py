"""Installs the last commit as users would, in clean environments outside the checkout.

Needs Linux on x86-64, git and qemu-user. It compiles the engine twice, so CI does not run it.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
# One fit of each family, at whatever level the CPU allows.
ALL_FAMILIES = """
import sys, warnings, leaveout
sys.path.insert(0, "source/tests/python")
from samples import BUILDERS, answers
warnings.simplefilter("ignore", leaveout.LeaveoutWarning)
assert all(answers(build()) for build in BUILDERS.values())
assert leaveout.cpu_level() == "baseline"
"""


def run(*command):
    print("$", *(str(part).strip().splitlines()[0] for part in command), flush=True)
    subprocess.run(command, check=True)


def environment(name, *requirements):
    run(sys.executable, "-m", "venv", name)
    python = Path(name, "bin/python").absolute()
    run(python, "-m", "pip", "install", "--quiet", "--no-compile", *requirements)
    return python


def main():
    if not shutil.which("qemu-x86_64"):
        sys.exit("qemu-x86_64 is missing; install qemu-user")
    run("git", "clone", "--quiet", ROOT, "source")
    main_job = shutil.copy("source/examples/diabetes_intervals.py", ".")

    # Without options, build makes the wheel from the sdist.
    run(sys.executable, "-m", "build", "--outdir", "dist", "source")
    run(sys.executable, "-m", "auditwheel", "repair", *Path("dist").glob("*.whl"))
    (wheel,) = Path("wheelhouse").glob("*manylinux*.whl")
    shipped = set(zipfile.ZipFile(wheel).namelist())
    stubs = {f"leaveout/_core/{path.name}" for path in ROOT.glob("python/leaveout/_core/*.pyi")}
    licences = {f"leaveout/_licenses/{name}.txt" for name in ("pybind11", "nlohmann-json")}
    assert stubs and stubs | licences | {"leaveout/py.typed"} <= shipped

    project = tomllib.loads(Path("source/pyproject.toml").read_text())
    oldest = [need.replace(">=", "~=") + ".0" for need in project["project"]["dependencies"]]
    oldest.append("polars<2")  # The oldest scikit-learn cannot read frames of a later one.
    oldest.append("pyarrow<26")  # Later ones may need NumPy 2, and do not say so to pip.
    groups = project["dependency-groups"]
    tests = [need for need in groups["demo"] + groups["test"] if isinstance(need, str)]
    python = environment("oldest", f"{wheel}[plot]", *oldest, *tests)
    run(python, main_job)
    run(python, "-m", "pytest", "-q", "--numprocesses=auto", "source/tests/python")
    run("qemu-x86_64", "-cpu", "Nehalem", python, "-c", ALL_FAMILIES)

    run(environment("git", "matplotlib", f"git+{Path('source').absolute().as_uri()}"), main_job)
    print("All ways of installing work.")


if __name__ == "__main__":
    os.environ.pop("PYTHONPATH", None)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
