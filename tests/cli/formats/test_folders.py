"""Folders whose names hold angles or positions, and inputs that lie in several files."""

import h5py
import numpy as np
import pytest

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
