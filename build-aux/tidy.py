#!/usr/bin/env python3
"""Runs clang-tidy on the sources that have not passed as they are: tidy.py BUILD_DIR FILE...

A pass is remembered in the user's cache folder, by a hash of the files that the compiler read for
the source, the compiler's flags, the checks and clang-tidy's version. The build must be up to date.
"""

import functools
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "slicelens-tidy"
# The build's flags are gcc's. Without carets clang does not count the warnings that it hides.
TIDY = ["clang-tidy", "--quiet", "--extra-arg=-Wno-error", "--extra-arg=-fno-caret-diagnostics"]


@functools.cache
def file_digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def files_read(build: Path) -> dict[str, list[str]]:
    """For each object that is built, its source and headers as ninja recorded them."""
    listing = subprocess.check_output(["ninja", "-t", "deps"], cwd=build, encoding="utf-8")
    records = [record.splitlines() for record in listing.strip().split("\n\n")]
    return {
        title.split(": ")[0]: [name.strip() for name in names]
        for title, *names in records
        if title.endswith("(VALID)")
    }


def main(build: Path, sources: list[str]) -> int:
    entries = json.loads((build / "compile_commands.json").read_text(encoding="utf-8"))
    commands = {(build / entry["file"]).resolve(): entry for entry in entries}
    reads = files_read(build)
    settings = subprocess.check_output([*TIDY, "--version"]) + Path(".clang-tidy").read_bytes()
    CACHE.mkdir(parents=True, exist_ok=True)

    def mark_of(source: str) -> Path | None:
        entry = commands.get(Path(source).resolve())
        if not entry or entry["output"] not in reads:
            return None
        contents = [name.encode() + file_digest(build / name) for name in reads[entry["output"]]]
        key = b"".join([settings, entry["command"].encode(), *contents])
        return CACHE / hashlib.sha256(key).hexdigest()

    def passes(source: str) -> bool:
        mark = mark_of(source)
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
