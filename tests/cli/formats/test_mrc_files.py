"""MRC files, against mrcfile."""

import io

import h5py
import mrcfile
import numpy as np
import pytest

from harness import noise
from reading import assert_reads, counts, describe

STACK = counts(6, 8, 10)
RAMP = np.arange(240, dtype="u1").reshape(2, 10, 12)
IMOD = {38: 1146047817}


def write(cli, array, name="a.mrc", words=None):
    """`words` replace those of the header."""
    mrcfile.write(cli.place(name), array)
    header = np.memmap(cli.place(name), "<i4", "r+", shape=256)
    for index, value in (words or {}).items():
        header[index] = np.float32(value).view("i4") if isinstance(value, float) else value
    header.flush()
    return name


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ({}, RAMP.view("i1")),
        ({19: 0.0, 20: 239.0}, RAMP),
        ({19: 0.0, 20: 0.0, 27: 0}, RAMP),
        (IMOD | {39: 0}, RAMP),
        (IMOD | {39: 1}, RAMP.view("i1") + 128.0),
    ],
    ids=["signed", "by range", "by smoothness", "imod unsigned", "imod shifted"],
)
def test_bytes(cli, words, expected):
    assert_reads(cli, write(cli, RAMP.view("i1"), words=words), expected)


def test_a_stack_of_volumes(cli):
    assert_reads(cli, write(cli, STACK.reshape(2, 3, 8, 10)), STACK.reshape(2, 3, 8, 10))


@pytest.mark.parametrize(
    ("name", "tilts", "kind"),
    [("a.mrc", 6, "projections"), ("a.mrc", 41, "intensity"), ("a.rec", 6, "intensity")],
)
def test_a_tomogram_is_no_tilt_series(cli, name, tilts, kind):
    np.savetxt(cli.place("a.rawtlt"), np.linspace(-60, 60, tilts))
    assert describe(cli, write(cli, STACK, name))["kind"] == kind


@pytest.mark.parametrize(
    ("name", "first"), [("a.st", -60), ("a.ali", -61), ("a_ali.mrc", -61), ("a_preali.mrc", -60)]
)
def test_an_aligned_series_takes_the_refined_angles(cli, name, first):
    np.savetxt(cli.place("a.rawtlt"), np.linspace(-60, 60, 6))
    np.savetxt(cli.place("a.tlt"), np.linspace(-61, 60, 6))
    cli.succeed(f"run {write(cli, STACK, name)} -o b.mrc")
    assert mrcfile.validate(cli.place("b.mrc"), io.StringIO())
    cli.succeed("run b.mrc -o b.h5")
    with h5py.File(cli.place("b.h5")) as file:
        np.testing.assert_allclose(file["exchange/theta"], np.linspace(first, 60, 6), 1e-6)


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [((5, 20, 24), "float32"), ((20, 24), "uint8"), ((2, 3, 20, 24), "uint16")],
)
def test_written(cli, shape, dtype):
    array = np.rint(noise(*shape))
    cli.succeed(f"run {cli.save('a.npy', array)} --pixel-size 1,2,3nm --dtype {dtype} -o a.mrc")
    said = io.StringIO()
    assert mrcfile.validate(cli.place("a.mrc"), said), said.getvalue()
    with mrcfile.open(cli.place("a.mrc")) as file:
        np.testing.assert_array_equal(file.data, array, strict=False)
        assert file.voxel_size.tolist() == (10, 20, 30)
    assert_reads(cli, "a.mrc", array)


def test_labels_stay_labels(cli):
    cli.succeed(f"run {cli.save('a.npy', np.eye(8, dtype='f4'))} threshold label -o a.mrc")
    assert describe(cli, "a.mrc")["kind"] == "labels"


def test_the_loss_of_the_valid_region_is_told(cli):
    done = cli.succeed(f"run {cli.save('a.npy', noise(8, 8))} transform dx=2 -o a.mrc")
    assert "hold no data" in done.stderr
    assert cli.succeed("run a.npy gaussian --backend cpu -o a.mrc").stderr == ""


def test_channels_are_refused(cli):
    cli.fail(2, f"run {cli.save('a.npy', noise(8, 8, 3))} -o a.mrc", "one channel")
