"""Recipe files: saved, moved, edited by hand and replayed."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

from harness import assert_close, noise, parse_json

BLUR = "slicelens-recipe 2\ngaussian sigma=1.5\n"


@pytest.fixture(autouse=True)
def _input(cli):
    cli.save("in.npy", noise(40, 50))


def blurred():
    return ndimage.gaussian_filter(noise(40, 50).astype(float), 1.5)


def test_a_saved_recipe_replays_exactly(device):
    steps = "gaussian sigma=0.7000000000000001 as=soft convolve 'kernel=1, 2;3, 4' gmm seed=5"
    first = device.compute("in.npy", f"{steps} output=score --save-recipe a.recipe")
    replay = "--recipe a.recipe --save-recipe b.recipe"
    device.succeed(f"run in.npy {replay} --backend {device.backend} -o b.npy", HOME="/nonexistent")
    np.testing.assert_array_equal(device.load("b.npy"), first.image)
    assert device.read("a.recipe") == device.read("b.recipe")
    assert "sigma=0.7000000000000001" in device.read("a.recipe")


def test_a_saved_recipe_spells_out_every_parameter(cli):
    operations = cli.json("ops")
    steps = " ".join(f"{operation['name']} bypass=true" for operation in operations)
    cli.succeed(f"run in.npy {steps} --save-recipe all.recipe")
    header, *lines = cli.read("all.recipe").splitlines()
    assert header == "slicelens-recipe 2"
    saved = [words for line in lines if (words := shlex.split(line, comments=True))]
    for operation, (name, *settings) in zip(operations, saved, strict=True):
        assert name == operation["name"]
        keys = {setting.partition("=")[0] for setting in settings}
        assert keys >= {parameter["name"] for parameter in operation["parameters"]}
    cli.succeed("run in.npy --recipe all.recipe")


@pytest.mark.parametrize("name", ["soft", "@soft", "@@soft", "' @ @soft '"])
def test_a_name_is_saved_as_it_is_read_back(cli, name):
    cli.succeed(f"run sample:shapes gaussian as={name} median from=soft --save-recipe a.recipe")
    assert " as=soft\n" in cli.read("a.recipe")


def test_steps_follow_a_recipe(cli):
    cli.write("blur.recipe", BLUR)
    result = cli.compute("in.npy", "convolve kernel=0,2,0 --recipe blur.recipe")
    assert [step["op"] for step in result.steps] == ["gaussian", "convolve"]
    assert_close(result.image, 2 * blurred(), 1e-6)


def test_paths_are_relative_to_the_recipe_and_move_with_it(cli):
    cli.save("job/psf files/it's #1.npy", noise(3, 5))
    cli.place("job/recipes/a.recipe")
    steps = """convolve "kernel=job/psf files/it's #1.npy" --save-recipe job/recipes/a.recipe"""
    first = cli.compute("in.npy", steps)
    cli.place("job").rename(cli.place("moved"))
    second = cli.compute("in.npy", "--recipe moved/recipes/a.recipe")
    np.testing.assert_array_equal(first.image, second.image)


@pytest.mark.parametrize(
    "content",
    [
        BLUR.replace("\n", "\r\n").encode("utf-8-sig"),
        f"# Größe\n{BLUR}".encode("cp1252"),
        BLUR.rstrip().encode(),
        b"# it's a blur\n\nslicelens-recipe 2  \n\n\tgaussian   sigma='1.5'  # don't change\n",
    ],
    ids=["crlf-bom", "stray-bytes", "no-last-newline", "comments"],
)
def test_a_recipe_as_editors_save_it(cli, content):
    cli.place("blur.recipe").write_bytes(content)
    assert_close(cli.compute("in.npy", "--recipe blur.recipe").image, blurred(), 1e-6)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("gausian", "gausian"),
        ("gaussian sgima=1", "sgima"),
        ("gaussian sigma=1,5", "sigma"),
        ("gaussian sigma=1 sigma=2", "sigma"),
        ("gaussian sigma 2", "sigma"),
        ("convolve kernel='1,2", "quot"),
        ("gaussian from=nowhere", "nowhere"),
    ],
)
def test_a_fault_is_reported_with_its_line(cli, line, cause):
    cli.write("bad.recipe", f"{BLUR}\n# a comment\n{line}\ngaussian\n")
    done = cli.attempt("run in.npy --recipe bad.recipe -o out.npy")
    assert done.returncode in (1, 2)
    assert re.fullmatch(rf".*bad\.recipe\D+5\b.*{cause}.*\n", done.stderr)
    assert not cli.place("out.npy").exists()


@pytest.mark.parametrize("text", ["", "gaussian sigma=1\n", "slicelens-recipe 3\ngaussian\n"])
def test_a_missing_or_newer_version_is_refused(cli, text):
    cli.write("bad.recipe", text)
    done = cli.attempt("run in.npy --recipe bad.recipe -o out.npy")
    assert done.returncode in (1, 2)
    assert "bad.recipe" in done.stderr


@pytest.fixture
def decimal_comma(tmp_path_factory):
    """The environment of a German desktop."""
    folder = tmp_path_factory.mktemp("locale")
    if not shutil.which("localedef") or not Path("/usr/share/i18n/locales/de_DE").exists():
        pytest.skip("the locale sources are not installed")
    subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", folder / "de_DE.UTF-8"], check=True)
    environment = {"LOCPATH": str(folder), "LC_ALL": "de_DE.UTF-8"}
    assert subprocess.check_output(["locale", "decimal_point"], env=environment) == b",\n"
    return environment


def test_numbers_are_the_same_in_every_locale(cli, decimal_comma):
    cli.write("blur.recipe", BLUR)
    steps = "--recipe blur.recipe convolve kernel=0.25,0.5 gmm tolerance=0.002 --backend cpu"
    outputs = "--table out.csv --save-recipe out.recipe --report out.json"

    def texts(**environment):
        printed = cli.succeed(f"run in.npy {steps} {outputs}", **environment).stdout
        values = parse_json(cli.read("out.json"))["steps"][-1]["values"]
        info = cli.json("info in.npy --pixel-size 0.65um", **environment)
        return printed, values, info, cli.read("out.csv"), cli.read("out.recipe")

    assert texts(**decimal_comma) == texts()


def test_a_recipe_of_format_1_opens_whole(cli):
    stored = Path(__file__).with_name("recipes") / "version-1.recipe"
    words = f"--recipe {shlex.quote(str(stored))} --slices 4:5 --save-recipe again.recipe"
    result = cli.compute("sample:scan", words)
    assert set(np.unique(result.image)) == {0, 1}
    for old, new in zip(
        stored.read_text().splitlines()[1:], cli.read("again.recipe").splitlines()[1:], strict=True
    ):
        assert set(shlex.split(old)) <= set(shlex.split(new))
