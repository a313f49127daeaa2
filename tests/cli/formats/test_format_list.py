"""What is made from the list of formats."""

import pytest

from harness import ROOT
from reading import assert_reads, counts

DESKTOP = "resources/desktop/org.slicelens.Slicelens"


@pytest.mark.parametrize(
    ("flag", "path"),
    [("--markdown", "docs/reference/format-table.md"), ("--mime-info", f"{DESKTOP}-formats.xml")],
)
def test_the_generated_files_are_current(cli, flag, path):
    kept = (ROOT / path).read_text(encoding="utf-8")
    assert cli.succeed(f"formats {flag}").stdout == kept, "run ./dev docs"


def test_the_desktop_file_has_every_type(cli):
    types = cli.succeed("formats --mime-types").stdout.strip()
    assert f"MimeType={types}" in (ROOT / f"{DESKTOP}.desktop.in").read_text(), "run ./dev docs"


def test_a_batch_writes_each_listed_format(cli):
    array = counts(6, 7)
    cli.succeed(f"run {cli.save('a.npy', array)} crop --save-recipe steps")
    rows = [line.split() for line in cli.succeed("formats").stdout.splitlines()[1:]]
    extensions = [row[-1][1:] for row in rows if "-" not in row]
    assert {"hdf5", "mrc", "nii.gz", "zarr"} <= set(extensions)
    for extension in extensions:
        cli.succeed(f"batch a.npy --recipe steps --out-dir out --dtype uint16 --format {extension}")
        assert_reads(cli, f"out/a.{extension}", array)
