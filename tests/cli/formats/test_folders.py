"""Folders whose names hold angles or positions, and inputs that lie in several files."""

import h5py
import numpy as np
import pytest
import tifffile

from reading import assert_reads, counts


def fill(cli, names):
    stack = counts(len(names), 5, 7)
    for name, plane in zip(names, stack, strict=True):
        cli.save(f"d/{name}.npy", plane)
    return stack


@pytest.mark.parametrize(
    ("names", "warning"),
    [
        ("t_-20 t_-10 t_0 t_+10 t_20", ""),
        ("-1.50 -0.50 0.50 1.50", ""),
        ("t_-59.9 t_-30.1 t_0.0 t_29.8", "skips"),
        ("z0.25 z0.5 z0.75 z1 z1.25", ""),
        ("s_-1 s_-2 s_-3", ""),
        ("s-1 s-2 s-10", "skips"),
        ("v1.8 v1.9 v1.10 v1.11", ""),
        ("w1.9 w1.10 w2.9 w2.10", "more than one number"),
    ],
)
def test_signs_and_decimals_in_names(cli, names, warning):
    assert_reads(cli, "d", fill(cli, names.split()), warning=warning)


def test_a_copy_with_a_suffix_does_not_join_the_series(cli):
    stack = fill(cli, ["s1", "s2", "s3", "s4", "s2.1"])
    assert_reads(cli, "d", stack[:4], warning="left out")


@pytest.mark.parametrize("flag", ["--table", "--report"])
def test_the_recipe_is_not_overwritten(cli, flag):
    cli.write("steps", "slicelens-recipe 2\nradial-profile\n")
    cli.fail(2, f"run sample:shapes --recipe steps {flag} ./steps", "steps", "is the input")


def test_no_part_of_an_input_is_overwritten(cli):
    fill(cli, ["s-000", "s-001", "s-002", "flat"])
    cli.place("link").symlink_to("d")
    for name in "d/s-001.npy", "link/s-002.npy", "d/flat.npy":
        cli.fail(2, f"run d -o {name}", name, "part of the input")
    for _ in range(2):
        cli.succeed("run d -o d/result.npy")

    with h5py.File(cli.place("part.h5"), "w") as file:
        file["data"] = np.ones((5, 7))
    with h5py.File(cli.place("linked.h5"), "w") as file:
        file["data"] = h5py.ExternalLink("part.h5", "data")
    cli.fail(2, "run linked.h5 --dataset data --axes YX -o part.h5", "part of the input")


def write_frames(cli, names, **options):
    for k, name in enumerate(names):
        frame = np.full((4, 6), k, "u1")
        tifffile.imwrite(cli.place(f"f/{name}.tif"), frame, **options)


@pytest.mark.parametrize(
    ("pattern", "order"),
    [
        ("img_t{t}_z{z}_c{c}", "tzc"),
        ("img_channel00{c}_position000_time00{t}_z00{z}", "ctz"),
        ("Series7_T{t}-Z{z}_ch0{c}", "tzc"),
    ],
)
def test_names_give_the_axes(cli, pattern, order):
    lengths = [{"t": 3, "z": 4, "c": 2}[letter] for letter in order]
    places = [dict(zip(order, place, strict=True)) for place in np.ndindex(*lengths)]
    write_frames(cli, [pattern.format(**place) for place in places])
    numbers = np.einsum(f"{order}->tzc", np.arange(24).reshape(lengths))
    expected = np.broadcast_to(numbers[:, :, None, None], (3, 4, 4, 6, 2))
    assert_reads(cli, "f", expected, "--kind intensity")


def test_a_stack_for_each_channel(cli):
    array = counts(5, 6, 7, 2)
    for c in range(2):
        tifffile.imwrite(cli.place(f"f/cell_w{c + 1}.tif"), array[..., c])
    assert_reads(cli, "f", array)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["t0_z0", "t0_z1", "t1_z0"], "2 time points, 2 slices"),
        (["s0_z0", "s0_z1", "s1_z0", "s1_z1"], "stage position"),
    ],
)
def test_names_that_give_no_whole_grid(cli, names, cause):
    write_frames(cli, names)
    cli.fail(1, "info f", cause)


@pytest.mark.parametrize("odd", [1, 2])
def test_files_that_disagree(cli, odd):
    scale = {"imagej": True, "metadata": {"unit": "um"}}
    write_frames(cli, "012", resolution=(2, 2), **scale)
    tifffile.imwrite(cli.place(f"f/{odd}.tif"), np.ones((4, 6), "u1"), resolution=(9, 9), **scale)
    cli.fail(1, "run f -o a.npy", f"{odd}.tif", "pixel size")
    cli.succeed("run f --pixel-size 1um -o a.npy")
    tifffile.imwrite(cli.place(f"f/{odd}.tif"), np.ones((4, 6), "u2"))
    cli.fail(1, "run f -o b.npy", f"{odd}.tif", "uint16")
