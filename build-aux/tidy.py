#!/usr/bin/env python3
"""Runs clang-tidy on the sources that have not passed as they are: tidy.py BUILD_DIR FILE...

A pass is remembered in the user's cache folder, by a hash of the preprocessed source with its
comments and macros, the compiler's flags, the checks and clang-tidy's version.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "slicelens-tidy"
# The build's flags are gcc's. Without carets clang does not count the warnings that it hides.
TIDY = ["clang-tidy", "--quiet", "--extra-arg=-Wno-error", "--extra-arg=-fno-caret-diagnostics"]


def digest(build: Path, command: str, settings: bytes) -> str:
    words = shlex.split(re.sub(r"^\S*ccache | -MD| -(MQ|MF|o) \S+", "", command))
    text = subprocess.run(
        [*words, "-E", "-C", "-dD", "-g0"], cwd=build, capture_output=True, check=False
    )
    return hashlib.sha256(
        settings + shlex.join(words).encode() + text.stdout + text.stderr
    ).hexdigest()


def main(build: Path, sources: list[str]) -> int:
    entries = json.loads((build / "compile_commands.json").read_text(encoding="utf-8"))
    commands = {(build / entry["file"]).resolve(): entry["command"] for entry in entries}
    settings = subprocess.check_output([*TIDY, "--version"]) + Path(".clang-tidy").read_bytes()
    CACHE.mkdir(parents=True, exist_ok=True)

    def passes(source: str) -> bool:
        command = commands.get(Path(source).resolve())
        mark = CACHE / digest(build, command, settings) if command else None
        if mark and mark.exists():
            return True
        is_clean = subprocess.run([*TIDY, "-p", build, source], check=False).returncode == 0
        if mark and is_clean:
            mark.touch()
        return is_clean

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        outcomes = list(pool.map(passes, sources))
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
