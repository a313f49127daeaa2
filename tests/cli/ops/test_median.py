"""median, against SciPy."""

import numpy as np
import pytest
import tifffile
from scipy import ndimage

from harness import noise

BORDERS = ["reflect", "mirror", "nearest", "wrap", "constant"]


@pytest.mark.parametrize(
    ("size", "border"), list(zip([1, 2, 3, 4, 5, 7, 9, 12, 31, 3], BORDERS * 2, strict=True))
)
def test_planes_equal_scipy(device, size, border):
    image = noise(67, 131) - 100
    result = device.compute(image, f"median size={size} border={border}").image
    np.testing.assert_array_equal(result, ndimage.median_filter(image, size, mode=border))


@pytest.mark.parametrize(
    ("size", "border"), list(zip([3, 2, 5, 3, 4, 6, 7, 6, 6, 6], BORDERS * 2, strict=True))
)
def test_volumes_equal_scipy_also_slice_by_slice(device, size, border):
    volume, step = noise(11, 20, 37) // 8, f"median size={size} border={border}"
    expected = ndimage.median_filter(volume, size, mode=border)
    np.testing.assert_array_equal(device.compute(volume, step).image, expected)
    np.testing.assert_array_equal(
        device.compute(volume, f"{step} --slices 0:2").image, expected[:2]
    )


def test_channels_and_slices_can_stay_apart(device):
    color, stack = noise(30, 40, 3), noise(5, 30, 40)
    np.testing.assert_array_equal(
        device.compute(color, "median").image, ndimage.median_filter(color, (3, 3, 1))
    )
    np.testing.assert_array_equal(
        device.compute(stack, "median axes=xy").image, ndimage.median_filter(stack, (1, 3, 3))
    )


@pytest.mark.parametrize(
    ("spacing", "words", "slices"), [(2, "", 3), (6, "", 1), (0.7, "", 7), (2, "axes=xyz", 5)]
)
def test_unequal_voxels(cli, spacing, words, slices):
    volume, metadata = noise(9, 20, 21), {"axes": "ZYX", "spacing": spacing, "unit": "um"}
    tifffile.imwrite(cli.place("v.tif"), volume, imagej=True, resolution=(1, 1), metadata=metadata)
    result = cli.compute("v.tif", f"median size=5 {words}").image
    np.testing.assert_array_equal(result, ndimage.median_filter(volume, (slices, 5, 5)))


def test_a_box_wider_than_the_image(device):
    image = noise(2, 5)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(image, 7, "symmetric"), (15, 15))
    result = device.compute(image, "median size=15").image
    np.testing.assert_array_equal(result, np.median(windows, axis=(2, 3)))


@pytest.mark.parametrize("size", [3, 9])
def test_lone_missing_values_go(device, size):
    image = np.full((20, 30), 7, np.float32)
    image[0, 0], image[5, 5], image[9, 29] = np.nan, np.inf, -np.inf
    np.testing.assert_array_equal(device.compute(image, f"median size={size}").image, 7)


@pytest.mark.parametrize("size", [5, 9])
def test_a_small_budget(cli, size):
    volume = noise(10, 20, 21)
    result = cli.compute(volume, f"median size={size} --threads 2 --memory 1M").image
    np.testing.assert_array_equal(result, ndimage.median_filter(volume, size))


def test_a_huge_cube_is_refused(cli):
    cli.fail(1, f"run {cli.save('in.npy', noise(5, 6, 7))} median size=99 -o o.npy", "axes=xy")
