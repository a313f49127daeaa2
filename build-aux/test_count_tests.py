"""The closing line must never hide a failure."""

import json

import pytest

from count_tests import main, program_cases

PYTEST_XML = """<testsuites><testsuite><testcase name="a"/><testcase name="b"><skipped/></testcase>
{}</testsuite></testsuites>"""


@pytest.mark.parametrize(
    ("result", "output", "expected"),
    [
        ("OK", "1..2\nok 1 /a\nok 2 /b # SKIP no GPU\n", ["passed", "skipped"]),
        ("FAIL", "1..2\nok 1 /a\nnot ok 2 /b\n", ["passed", "failed"]),
        ("ERROR", "1..3\nok 1 /a\nBail out! assertion\n", ["passed", "failed"]),
        ("TIMEOUT", "1..2\nok 1 /a\n", ["passed", "failed"]),
        ("SKIP", "1..0 # SKIP no GPU\n", ["skipped"]),
        ("OK", "okay\n", ["passed"]),
    ],
)
def test_cases_of_a_program(result, output, expected):
    assert [outcome for _, outcome in program_cases(result, output)] == expected


def write_build(folder, tap, case="", status="0"):
    (folder / "meson-logs").mkdir(parents=True)
    program = {"name": "suite / program", "result": "OK", "stdout": tap}
    (folder / "meson-logs/testlog.json").write_text(json.dumps(program))
    (folder / "test-statuses").write_text(f"meson 0\npytest {status}\n")
    if case is not None:
        (folder / "pytest.xml").write_text(PYTEST_XML.format(case))
    return str(folder)


@pytest.mark.parametrize(
    ("case", "status", "line"),
    [
        ("", "0", "2 passed, 0 failed, 1 skipped\n"),
        ("<testcase><error/></testcase>", "1", "2 passed, 1 failed, 1 skipped\n"),
        ("", "3", "2 passed, 1 failed, 1 skipped\n"),
        (None, "0", "1 passed, 1 failed, 0 skipped\n"),
    ],
)
def test_closing_line(tmp_path, capsys, case, status, line):
    exit_status = main([write_build(tmp_path, "ok 1\n", case, status)])
    assert capsys.readouterr().out == line
    assert exit_status == (0 if " 0 failed" in line else 1)


def test_a_case_of_several_builds_counts_once(tmp_path, capsys):
    first = write_build(tmp_path / "a", "ok 1 /x\nok 2 /y\nok 3 /z # SKIP\n")
    second = write_build(tmp_path / "b", "not ok 1 /y\nok 2 /z\nok 3 /x # SKIP\n")
    assert main([first, second]) == 1
    assert capsys.readouterr().out == "3 passed, 1 failed, 1 skipped\n"


def test_failures_outside_the_tests_count(tmp_path, capsys):
    built = write_build(tmp_path / "a", "ok 1 /x\n")
    assert main([built, str(tmp_path / "never-built"), "--other-failures=2"]) == 1
    assert capsys.readouterr().out == "2 passed, 3 failed, 1 skipped\n"
