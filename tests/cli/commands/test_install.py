"""The tree of `meson install`, after it has been moved."""

import os
import subprocess
from pathlib import Path

import pytest

from harness import command_prefix

APP = "org.slicelens.Slicelens"


def output(*command: str | Path, **environment: str) -> str:
    return subprocess.check_output(
        command, text=True, stderr=subprocess.STDOUT, env={**os.environ, **environment}
    )


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    build = Path(command_prefix()[-1]).resolve().parents[2]
    if not (build / "build.ninja").exists():
        pytest.skip("the program under test lies in no build folder")
    staged = tmp_path_factory.mktemp("install")
    output("meson", "install", "-C", build, "--no-rebuild", "--destdir", staged)
    return next(staged.rglob("bin")).parent.rename(staged / "moved here")


@pytest.fixture
def desktop(tree):
    if not (tree / "bin/slicelens").exists():
        pytest.skip("built without the window")
    return tree / "share"


def test_it_runs_and_finds_its_translations_where_it_lies(tree, tmp_path):
    catalogue = tree / "share/locale/xx/LC_MESSAGES/slicelens.mo"
    catalogue.parent.mkdir(parents=True)
    (tmp_path / "xx.po").write_text('msgid "Print JSON"\nmsgstr "Found it"\n')
    output("msgfmt", tmp_path / "xx.po", "-o", catalogue)
    output("localedef", "-i", "en_US", "-f", "UTF-8", tmp_path / "en_US.UTF-8")
    language = {"LOCPATH": str(tmp_path), "LC_ALL": "en_US.UTF-8", "LANGUAGE": "xx"}
    assert "Found it" in output(tree / "bin/slicelens-cli", "devices", "--help", **language)


def test_the_manual_has_every_command_and_operation(tree, cli):
    pages = {
        page.name: output("groff", "-ww", "-man", "-Tutf8", "-P-cbou", "-rHY=0", page)
        for page in tree.glob("share/man/man1/*")
    }
    assert set(pages) == {f"{program.name}.1" for program in tree.glob("bin/*")}
    assert not any("warning:" in page for page in pages.values())
    names = [operation["name"] for operation in cli.json("ops")]
    assert {*names, "--out-dir", "--shard", "--markdown"} <= set(pages["slicelens-cli.1"].split())


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("b", "batch bench"),
        ("batch --out", "--out-dir"),
        ("run a.tif --backend c", "cpu cuda"),
        ("run a.tif -o ", ""),
        ("run ga", ""),
        ("run a.tif hough", "hough-lines hough-circles"),
        ("run a.tif gaussian label min", "minus-log min-size="),
        ("run a.tif threshold method=o", "otsu"),
        ("ops water", "watershed"),
    ],
)
def test_completion(tree, line, expected):
    script = '. "$0"; COMP_LINE=$1 COMP_POINT=${#1}; _slicelens; echo "${COMPREPLY[@]}"'
    completion = tree / "share/bash-completion/completions/slicelens-cli"
    path = f"{tree / 'bin'}:{os.environ['PATH']}"
    found = output("bash", "-c", script, completion, f"slicelens-cli {line}", PATH=path)
    assert found.split() == expected.split()


def test_the_desktop_files_are_valid(desktop, cli):
    assert output("desktop-file-validate", desktop / f"applications/{APP}.desktop") == ""
    metainfo = desktop / f"metainfo/{APP}.metainfo.xml"
    output("appstreamcli", "validate", "--no-net", metainfo)
    assert f'version="{cli.succeed("--version").stdout.split()[1]}"' in metainfo.read_text()
    assert (desktop / f"icons/hicolor/scalable/apps/{APP}.svg").exists()


def test_an_instrument_s_file_is_offered_to_the_window(desktop, cli):
    output("update-mime-database", desktop / "mime")
    for name, kind in ("a.czi", "czi"), ("a.nii.gz", "nifti"):
        cli.write(name, "\0\1")
        found = output("gio", "info", cli.place(name), XDG_DATA_HOME=str(desktop))
        assert f"content-type: application/x-slicelens-{kind}" in found


def test_a_recipe_is_known_by_its_content(desktop, cli):
    output("update-mime-database", desktop / "mime")
    cli.succeed("run sample:shapes gaussian --save-recipe steps")
    found = output("gio", "info", cli.place("steps"), XDG_DATA_HOME=str(desktop))
    assert "content-type: application/x-slicelens-recipe" in found
