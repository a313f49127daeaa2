"""What -o writes, read back by other programs."""

import h5py
import numpy as np
import pytest
import tifffile
from PIL import Image

from harness import noise


def test_values_survive_every_format(cli):
    stack = noise(5, 12, 17) - 100
    cli.save("stack.npy", stack)
    for name in ("out.npy", "out.tif", "out.h5"):
        cli.succeed(f"run stack.npy -o {name}")
    np.testing.assert_array_equal(cli.load("out.npy"), stack)
    np.testing.assert_array_equal(tifffile.imread(cli.place("out.tif")), stack)
    with h5py.File(cli.place("out.h5")) as file:
        names = []
        file.visit(names.append)
        [stored] = [file[name] for name in names if getattr(file[name], "ndim", 0) == 3]
        np.testing.assert_array_equal(stored, stack)


@pytest.mark.parametrize(
    ("span", "part"), [("1:3", np.s_[1:3]), (":2", np.s_[:2]), ("3:", np.s_[3:]), ("4:5", 4)]
)
def test_slices(cli, span, part):
    cli.save("stack.npy", noise(5, 12, 17))
    cli.succeed(f"run stack.npy --slices {span} -o out.npy")
    np.testing.assert_array_equal(cli.load("out.npy"), noise(5, 12, 17)[part])


def test_integers_are_scaled_only_when_asked(cli):
    cli.save("row.npy", np.array([[-20, -10, 0.1, 10, 30]], np.float32))
    cli.fail(1, "run row.npy --dtype uint8 -o out.npy", "uint8")
    cli.succeed("run row.npy --dtype uint8 --range -10,10 -o out.npy")
    assert cli.load("out.npy").dtype == np.uint8
    assert cli.load("out.npy").tolist() == [[0, 0, 129, 255, 255]]


def test_png_shows_the_middle_slice_in_the_given_range(device):
    stack = noise(5, 33, 47) - 100
    device.save("stack.npy", stack)
    device.succeed(f"run stack.npy --range -50,50 --backend {device.backend} -o out.png")
    expected = np.clip((stack[2] + 50) * 2.55, 0, 255)
    np.testing.assert_allclose(device.load_picture("out.png"), np.dstack([expected] * 3), atol=1)


def test_png_of_a_colour_png_is_unchanged(device):
    colours = noise(33, 47, 3).astype(np.uint8) // 2 + 20
    Image.fromarray(colours).save(device.place("in.png"))
    device.succeed(f"run in.png --backend {device.backend} -o out.png")
    np.testing.assert_array_equal(device.load_picture("out.png"), colours)


def test_png_of_a_channel_and_time_point(cli):
    series = noise(3, 2, 12, 17)
    cli.save("series.npy", series)
    cli.succeed("run series.npy --axes TCYX --time 2 --channel 1 --range 0,255 -o out.png")
    np.testing.assert_allclose(cli.load_picture("out.png")[..., 0], series[2, 1], atol=1)


def test_colour_map(cli):
    cli.save("ends.npy", np.array([[0, 1]], np.float32))
    cli.succeed("run ends.npy --colormap viridis -o out.png")
    np.testing.assert_allclose(cli.load_picture("out.png"), [[[68, 1, 84], [253, 231, 37]]], atol=6)


def test_lines_are_drawn_on_the_picture_they_came_from(device):
    image = np.zeros((80, 120), np.float32)
    image[:, 50] = 1
    device.save("line.npy", image)
    command = f"run line.npy hough-lines angles=180 --backend {device.backend} -o out.png"

    device.succeed(f"{command} --overlays")
    is_coloured = np.ptp(device.load_picture("out.png"), axis=2) > 30
    assert is_coloured.shape == image.shape
    assert is_coloured.any(axis=1).all()
    assert np.nonzero(is_coloured)[1].mean() == pytest.approx(50, abs=0.1)

    device.succeed(f"{command} --overlays --show result")
    assert device.load_picture("out.png").shape == (2 * 145 + 1, 180, 3)

    device.succeed(f"{command} --show picture")
    np.testing.assert_array_equal(device.load_picture("out.png")[..., 0], 255 * image)
