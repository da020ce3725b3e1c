"""Runs clang-tidy on every C++ unit of a build folder, once each and on all cores."""

import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def check(folder: str, source: str) -> bool:
    command = ["clang-tidy", "--quiet", "--experimental-custom-checks", "--extra-arg=-w"]
    done = subprocess.run([*command, "-p", folder, source], capture_output=True, text=True)
    if done.returncode != 0:
        print(done.stdout, done.stderr, flush=True)
    return done.returncode == 0


def main() -> int:
    # A kernel is compiled for each CPU level; the last of its commands is the baseline's.
    entries = json.loads(Path(sys.argv[1], "compile_commands.json").read_text())
    # Without gcc's precompiled headers, this also checks that each unit includes what it needs.
    commands = {
        entry["file"]: entry | {"command": re.sub(r" -include \S+", "", entry["command"])}
        for entry in entries
        if "cmake_pch" not in entry["file"]
    }
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        Path(folder, "compile_commands.json").write_text(json.dumps(list(commands.values())))
        passed = list(pool.map(lambda source: check(folder, source), commands))
    print(f"clang-tidy: {sum(passed)} of {len(passed)} units are clean")
    return 0 if passed and all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
