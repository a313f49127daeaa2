"""The automatic display range does not mislead."""

import numpy as np
import pytest

from harness import noise

CELL = np.hypot(*(np.indices((64, 64)) - 32)) < 12


def draw(cli, array, words):
    cli.save("in.npy", array.astype(np.float32))
    cli.succeed(f"run in.npy {words} --backend {cli.backend} -o figure.png")
    return cli.load_picture("figure.png")[..., 0]


@pytest.mark.parametrize("steps", ["", "gaussian sigma=1"])
def test_a_bleaching_cell_grows_darker(device, steps):
    series = np.stack([CELL * 1000 / 2**t for t in range(4)])
    greys = [draw(device, series, f"--axes TYX {steps} --time {t}")[32, 32] for t in (0, 1, 3)]
    np.testing.assert_allclose(greys, [255, 128, 32], atol=1)


@pytest.mark.parametrize("steps", ["", "gaussian sigma=1 axes=xy"])
def test_an_empty_slice_stays_dark(device, steps):
    stack = noise(9, 64, 64) / 25
    stack[1] += 1000 * CELL
    assert draw(device, stack, f"{steps} --at 7").max() <= 3


@pytest.mark.parametrize("words", ["", "threshold mask=rect:9,9,50,50 --labels outline"])
def test_hot_pixels_leave_the_picture_visible(device, words):
    image = 100 + 50 * CELL + noise(64, 64) / 255
    image[3, 5] = image[60, 7] = 60000
    picture = draw(device, image, words)
    assert picture[32, 32] > 180
    assert picture[12, 12] < 20


def test_small_bright_spots_are_no_hot_pixels(device):
    image = noise(64, 64) / 25
    image[20:23, 30:33] = 1000
    picture = draw(device, image, "")
    assert picture[21, 31] == 255
    assert np.median(picture) <= 2
