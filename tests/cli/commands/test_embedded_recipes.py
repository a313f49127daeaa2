"""The recipe inside exported PNGs and TIFFs."""

import os
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, PngImagePlugin

from harness import noise


def stamp_png(cli, name, recipe):
    texts = PngImagePlugin.PngInfo()
    texts.add_text("slicelens-recipe", f"slicelens-recipe 2\n{recipe}\n")
    Image.new("L", (2, 2)).save(cli.place(name), pnginfo=texts)


@pytest.mark.parametrize("output", ["f.png", "f.tif", "f.png --dtype uint16 --range 0,1e6"])
def test_exports_replay_and_name_no_folder(cli, output):
    source = cli.place(cli.save("patient 7/größe.npy", noise(20, 30)))
    cli.save("patient 7/other.npy", noise(20, 30, seed=1))
    cli.save("kernels/k.npy", noise(3, 5))
    steps = "expression formula=v+w other='patient 7/other.npy' poisson seed=7 "
    steps += "convolve kernel=kernels/k.npy"
    cli.succeed(f"run '{source}' {steps} -o {output}")
    name = output.split()[0]
    stored = cli.place(name).read_bytes()
    assert "# input: größe.npy\n".encode() in stored
    assert b"patient" not in stored
    assert cli.folder.name.encode() not in stored
    replayed = cli.compute(source, f"--recipe {name}").image
    np.testing.assert_array_equal(replayed, cli.compute(source, steps).image)


def test_a_file_of_the_same_name_is_not_taken_for_the_one_used(cli):
    cli.save("in.npy", noise(20, 30))
    cli.save("true/k.npy", noise(3, 5))
    cli.save("out/k.npy", noise(3, 5, seed=1))
    cli.succeed("run in.npy convolve kernel=true/k.npy -o out/f.tif")
    replayed = cli.compute("in.npy", "--recipe out/f.tif").image
    np.testing.assert_array_equal(replayed, tifffile.imread(cli.place("out/f.tif")))


@pytest.mark.parametrize(
    "name", ["version-1.png", "version-1.tif", "version-2.png", "version-2.tif"]
)
def test_stamps_of_every_version_still_load(cli, name):
    kept = Path(__file__).with_name("recipes") / name
    expected = cli.compute(noise(20, 30), "gaussian sigma=1.5 bin factor=2").image
    np.testing.assert_array_equal(cli.compute("input.npy", f"--recipe '{kept}'").image, expected)


def test_an_image_without_a_recipe_says_so(cli):
    Image.new("L", (2, 2)).save(cli.place("a.png"))
    Image.new("L", (2, 2)).save(cli.place("a.tif"))
    for name in "a.png", "a.tif":
        cli.fail(1, f"run a.png --recipe {name}", name, "no recipe")


@pytest.mark.parametrize(
    "recipe",
    [
        "gaussian -o made.npy",
        "gaussian --table=made.csv",
        "gaussian sigma=$(touch made)",
        "convolve kernel='|touch made'",
        "convolve kernel='in.npy(made.fits)'",
        "convolve kernel=pipe",
        "expression formula='system(1)'",
        "expression formula='v; } int f() { return 1'",
    ],
)
def test_a_recipe_from_elsewhere_writes_and_runs_nothing(cli, recipe):
    cli.save("in.npy", noise(20, 30))
    os.mkfifo(cli.place("pipe"))
    stamp_png(cli, "gift.png", recipe)
    before = cli.files()
    done = cli.attempt("run in.npy --recipe gift.png -o out.npy")
    assert done.returncode in (1, 2)
    assert len(done.stderr.splitlines()) == 1
    assert cli.files() == before


def test_what_a_step_reads_is_not_overwritten(cli):
    cli.save("in.npy", noise(20, 30))
    cli.save("k.npy", noise(3, 5))
    cli.fail(2, "run in.npy convolve kernel=k.npy -o ./k.npy", "k.npy", "kernel")
