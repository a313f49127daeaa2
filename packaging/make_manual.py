#!/usr/bin/env python3
"""make_manual.py PROGRAM: prints its manual page, made from its --help."""

import os
import re
import subprocess
import sys
from pathlib import Path

SUMMARIES = {
    "slicelens": "explore images and tomography scans with live sliders",
    "slicelens-cli": "filter, segment and reconstruct scientific images",
}
EXIT_STATUS = "  0  Done.\n  1  The data or the run failed.\n  2  Wrong usage."
# A term, then two or more spaces and what it means.
ROW = re.compile(r"  (\S.*?)  +(\S.*)")


def ask(program: str, *words: str) -> str:
    environment = {**os.environ, "LC_ALL": "C.UTF-8", "LANGUAGE": ""}
    return subprocess.check_output([program, *words], encoding="utf-8", env=environment)


def escape(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    return r"\&" + re.sub(r"[^\0-~]", lambda found: f"\\[u{ord(found[0]):04X}]", text)


def typeset(text: str) -> str:
    lines = []
    for line in text.strip("\n").splitlines():
        if row := ROW.fullmatch(line):
            lines += [".TP", f"\\fB{escape(row[1])}\\fR", escape(row[2])]
        elif line.startswith("  "):
            lines += [".IP", f"\\fB{escape(line.strip())}\\fR"]
        else:
            lines.append(escape(line) if line else ".PP")
    return re.sub(r"\.PP\n(?=\.[IT]P)", "", "\n".join(lines))


def split_usage(text: str) -> tuple[str, str]:
    usage, rest = text.split("\n\n", 1)
    return escape(usage.removeprefix("Usage:").strip()), rest


def main(program: str) -> None:
    name = Path(program).name
    usage, overview = split_usage(ask(program, "--help"))
    print(f'.TH {name.upper()} 1 "" "{ask(program, "--version").strip()}"')
    print(f".SH NAME\n{name} \\- {SUMMARIES[name]}\n.SH SYNOPSIS\n{usage}")
    print(f".SH DESCRIPTION\n{typeset(overview)}")
    if name == "slicelens-cli":
        print(".SH COMMANDS")
        for command, _ in ROW.findall(overview):
            usage, details = split_usage(ask(program, command, "--help"))
            print(f".SS {usage}\n{typeset(details)}")
        print(f".SH OPERATIONS\n{typeset(ask(program, 'ops'))}")
    print(f".SH EXIT STATUS\n{typeset(EXIT_STATUS)}\n.SH SEE ALSO")
    print("".join(f".BR {other} (1)," for other in SUMMARIES if other != name))
    print("and the manual in\n.IR share/doc/slicelens .")


if __name__ == "__main__":
    main(sys.argv[1])
