"""A recipe records how its input was opened, and older recipes keep their results."""

import csv
import re
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from PIL import Image

from harness import noise, quote

STACK = noise(5, 12, 14)
KEPT = Path(__file__).with_name("recipes")
OTHERWISE = "as it describes itself"


def replay(cli, name: str, recipe: str = "a.recipe", flags: str = "") -> tuple[dict, str]:
    """What `info` says of the result, and the warnings."""
    said = cli.succeed(f"run {name} --recipe {recipe} {flags} --backend cpu -o again.h5").stderr
    return cli.json("info again.h5"), said


def write_imagej(cli, name: str, pixel: float, **metadata) -> str:
    metadata = {"axes": "ZYX", "unit": "um", **metadata}
    resolution = (1 / pixel, 1 / pixel)
    tifffile.imwrite(cli.place(name), STACK, imagej=True, resolution=resolution, metadata=metadata)
    return name


@pytest.mark.parametrize("output", ["--save-recipe a.recipe", "-o a.png", "-o a.tif"])
def test_a_replay_opens_the_input_as_before(cli, output):
    with h5py.File(cli.place("in.h5"), "w") as file:
        file["data"], file["my labels"] = STACK[0], STACK // 100
    flags = "--dataset 'my labels' --axes TYX --pixel-size 0.5um --kind classes"
    cli.succeed(f"run in.h5 {flags} crop x=1 {output}")
    found, said = replay(cli, "in.h5", output.split()[1])
    assert (found["axes"], found["pixel_size"], found["kind"]) == ("TYX", [0.5, 0.5], "classes")
    assert said == ""
    found, _ = replay(cli, "in.h5", output.split()[1], "--axes ZYX --pixel-size 2um --kind volume")
    assert (found["axes"], found["pixel_size"], found["kind"]) == ("ZYX", [2, 2, 2], "volume")


def test_a_raw_layout_is_for_files_without_a_header(cli):
    STACK.tofile(cli.place("a.raw"))
    cli.succeed("run a.raw --raw 5x12x14,float32,offset=0 crop --save-recipe a.recipe")
    np.testing.assert_array_equal(cli.compute("a.raw", "--recipe a.recipe").image, STACK)
    result = cli.compute(STACK + 1, "--recipe a.recipe")
    np.testing.assert_array_equal(result.image, STACK + 1)
    assert OTHERWISE in result.stderr


def test_what_does_not_fit_another_input_is_passed_over(cli):
    cli.save("a.npy", STACK // 100)
    cli.succeed("run a.npy --axes TYX --pixel-size 3um --kind classes crop --save-recipe a.recipe")
    Image.fromarray(noise(12, 14, 3).astype("u1")).save(cli.place("colour.png"))
    found, said = replay(cli, "colour.png")
    assert (found["axes"], found["kind"], found["pixel_size"]) == ("CYX", "intensity", [3, 3])
    assert "--axes TYX --kind classes" in said
    found, said = replay(cli, write_imagej(cli, "depth.tif", 0.25, spacing=2))
    assert (found["axes"], found["kind"]) == ("ZYX", "intensity")
    assert found["pixel_size"] == [0.25, 0.25, 2]
    assert "--pixel-size 3um" in said


def test_a_correction_holds_for_files_with_the_same_fault(cli):
    cli.succeed(f"run {write_imagej(cli, 'a.tif', 1)} --pixel-size 3um --save-recipe a.recipe")
    assert replay(cli, write_imagej(cli, "b.tif", 1))[0]["pixel_size"] == [3, 3, 3]
    assert replay(cli, write_imagej(cli, "c.tif", 0.5))[0]["pixel_size"] == [0.5, 0.5]


def test_a_missing_data_set_is_replaced_only_by_the_only_one(cli):
    cli.write("a.recipe", "slicelens-recipe 2\ninput dataset=/wanted\ncrop\n")
    with h5py.File(cli.place("in.h5"), "w") as file:
        file["data"] = STACK
    assert OTHERWISE in replay(cli, "in.h5")[1]
    with h5py.File(cli.place("in.h5"), "a") as file:
        file["other"] = STACK
    cli.fail(1, "run in.h5 --recipe a.recipe", "/wanted", "/other")


def test_a_batch_follows_the_record_and_notices_its_change(cli):
    cli.save("stack.npy", STACK)
    cli.save("plane.npy", STACK[0])
    batch = "batch --recipe a.recipe --out-dir out stack.npy plane.npy"
    for axes in "TYX", "CYX":
        cli.succeed(f"run stack.npy --axes {axes} gaussian --save-recipe a.recipe")
        assert "2 done" in cli.succeed(batch).stdout
        assert cli.json("info out/stack.tif")["axes"] == axes
    assert "2 skipped" in cli.succeed(batch).stdout


def test_a_checkpoint_of_version_1_does_not_vouch_for_alpha(cli):
    Image.fromarray(noise(12, 14, 4).astype("u1")).save(cli.place("a.png"))
    cli.save("b.npy", STACK)
    cli.write("a.recipe", "slicelens-recipe 1\ngaussian\n")
    batch = "batch --recipe a.recipe --out-dir out a.png b.npy"
    cli.succeed(batch)
    for path in cli.folder.glob("out/.slicelens/receipts/*"):
        text = re.sub(r"(?m)^(work|inherited[-\w]*)=.*\n", "", path.read_text())
        path.write_text(text.replace("version=2", "version=1"))
    assert "1 done, 1 skipped" in cli.succeed(batch).stdout


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("input axes=QYX", "TZCYX"),
        ("input size=3", "size"),
        ("input kind=cells", "cells"),
        ("input pixel-size=3", "unit"),
        ("input TYX", "key=value"),
        ("crop\ninput axes=TYX", "before the steps"),
    ],
)
def test_a_faulty_record_is_reported_with_its_line(cli, lines, cause):
    cli.write("a.recipe", f"slicelens-recipe 2\n{lines}\n")
    done = cli.attempt("run sample:shapes --recipe a.recipe")
    assert done.returncode in (1, 2)
    assert re.search(rf"a\.recipe, line \d.*{cause}", done.stderr)


def test_version_1_keeps_its_results(cli):
    image = noise(2, 12, 14)
    for version, line, expected in [
        (1, "threshold value=128", image.mean(0)),
        (1, "threshold value=128 channel=1", image[1]),
        (2, "threshold value=128", image[0]),
    ]:
        cli.write("a.recipe", f"slicelens-recipe {version}\n{line}\n")
        result = cli.compute(image, "--axes CYX --recipe a.recipe --save-recipe b.recipe")
        np.testing.assert_array_equal(result.image, expected > 128)
        np.testing.assert_array_equal(cli.compute(image, "--recipe b.recipe").image, result.image)


def test_the_stored_recipe_of_version_2_is_read(cli):
    found, said = replay(cli, cli.save("a.npy", STACK), quote(KEPT / "version-2.recipe"))
    assert (found["axes"], found["pixel_size"], said) == ("TYX", [1, 1], "")


def test_a_recipe_and_a_summary_do_not_name_the_user(cli):
    home = {"HOME": str(cli.place("alice"))}
    image, mask = (cli.place(cli.save(f"alice/{name}.npy", STACK)) for name in ("image", "mask"))
    cli.succeed(
        f"run {image} statistics mask={mask} --save-recipe {cli.place('lab/a.recipe')}", **home
    )
    assert "mask='~/mask.npy'" in cli.read("lab/a.recipe")
    cli.succeed(f"batch --recipe lab/a.recipe --out-dir lab {image}", **home)
    (row,) = csv.DictReader(cli.read("lab/summary.csv").splitlines())
    assert (row["input"], row["status"]) == ("~/image.npy", "done")


def test_a_folder_called_tilde_is_not_the_home(cli):
    cli.save("~/mask.npy", STACK)
    cli.succeed("run ./~/mask.npy statistics mask=./~/mask.npy --save-recipe a.recipe -o a.tif")
    for recipe in "a.recipe", "a.tif":
        cli.succeed(f"run ./~/mask.npy --recipe {recipe}")
