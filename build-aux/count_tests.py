"""Counts the test cases that ./dev test ran in some build folders, and prints one closing line.

A case counts once: as failed if it failed in any build, else as passed if it passed in any.
"""

import argparse
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

TAP_CASE = re.compile(r"^(not )?ok\b ?\d* ?([^#\n]*)(.*)$", re.MULTILINE)
TAP_DIRECTIVE = re.compile(r"#\s*(SKIP|TODO)", re.IGNORECASE)
MESON_OUTCOMES = {"OK": "passed", "SKIP": "skipped", "EXPECTEDFAIL": "skipped"}
RANKS = ["skipped", "passed", "failed"]

Case = tuple[str, str]  # its name and its outcome


def program_cases(result: str, output: str) -> list[Case]:
    """The TAP cases of one program; one that speaks no TAP is a single case."""
    cases = [
        (name.strip(), "skipped" if TAP_DIRECTIVE.match(note) else "failed" if no else "passed")
        for no, name, note in TAP_CASE.findall(output)
    ]
    whole = MESON_OUTCOMES.get(result, "failed")
    broke_off = whole == "failed" and not has_failure(cases)
    return [*cases, ("", whole)] if broke_off or not cases else cases


def has_failure(cases: list[Case]) -> bool:
    return any(outcome == "failed" for _, outcome in cases)


def meson_cases(log: Path) -> Iterator[Case]:
    for line in log.read_text(encoding="utf-8", errors="replace").splitlines():
        program = json.loads(line)
        for name, outcome in program_cases(program["result"], program.get("stdout") or ""):
            yield f"{program['name'].split()[-1]} {name}", outcome


def pytest_cases(log: Path) -> Iterator[Case]:
    for case in ElementTree.parse(log).iter("testcase"):
        tags = {child.tag for child in case}
        has_failed = tags & {"failure", "error"}
        outcome = "failed" if has_failed else "skipped" if "skipped" in tags else "passed"
        yield f"{case.get('classname')} {case.get('name')}", outcome


RUNNERS = {
    "meson": (meson_cases, "meson-logs/testlog.json"),
    "pytest": (pytest_cases, "pytest.xml"),
}


def build_cases(build: Path) -> Iterator[Case]:
    """A build or a runner that failed counts as a failure even if none of its cases did."""
    if not (build / "test-statuses").exists():
        yield str(build), "failed"
        return
    for runner, status in map(str.split, (build / "test-statuses").read_text().splitlines()):
        read, log = RUNNERS[runner]
        cases = list(read(build / log)) if (build / log).exists() else []
        yield from cases
        if not cases or (status != "0" and not has_failure(cases)):
            yield f"{build} {runner}", "failed"


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", type=Path, nargs="+")
    parser.add_argument("--other-failures", type=int, default=0)
    given = parser.parse_args(arguments)
    outcomes: dict[str, str] = {}
    for build in given.builds:
        for name, outcome in build_cases(build):
            outcomes[name] = max(outcome, outcomes.get(name, outcome), key=RANKS.index)
    counts = Counter(outcomes.values()) + Counter(failed=given.other_failures)
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
