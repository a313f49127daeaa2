import numpy as np
import pytest
from scipy import ndimage

from harness import assert_close, noise

VOLUME = noise(9, 14, 17)


def view_axes(azimuth: float, elevation: float) -> np.ndarray:
    """Rows for forward, down and right, each as z, y, x."""
    a, e = np.radians([azimuth, elevation])
    forward = np.array([-np.sin(a) * np.cos(e), -np.cos(a) * np.cos(e), np.sin(e)])
    right = np.array([np.cos(a), -np.sin(a), 0])
    return np.array([forward, np.cross(forward, right), right])[:, ::-1]


@pytest.mark.parametrize(
    ("angles", "expected"),
    [
        ("", VOLUME),
        ("elevation=0", VOLUME.transpose(1, 0, 2)[::-1]),
        ("azimuth=-90 elevation=0", VOLUME.transpose(2, 0, 1)),
    ],
)
def test_right_angles_copy_values(device, angles, expected):
    np.testing.assert_array_equal(device.compute(VOLUME, f"reslice {angles}").image, expected)


@pytest.mark.parametrize("memory", ["", "--memory 40K"])
def test_an_oblique_cut_of_unequal_voxels_equals_scipy(device, memory):
    steps = f"reslice azimuth=35 elevation=20 --pixel-size 1,1,2.5um {memory}"
    got = device.compute(VOLUME, steps).image
    offsets = np.indices(got.shape).reshape(3, -1).T - (np.array(got.shape) - 1) / 2
    at = offsets @ view_axes(35, 20) / [2.5, 1, 1] + (np.array(VOLUME.shape) - 1) / 2
    is_inside = np.all((at >= -0.5) & (at < np.array(VOLUME.shape) - 0.5), axis=1)
    expected = ndimage.map_coordinates(VOLUME, at.T, order=1, mode="nearest") * is_inside
    assert is_inside.sum() == pytest.approx(2.5 * VOLUME.size, rel=0.02)
    assert_close(got, expected.reshape(got.shape), 1e-5)


def test_what_is_filled_in_is_not_measured(device):
    steps = "reslice azimuth=35 elevation=20 statistics"
    values = device.compute(np.full((12, 20, 20), 7, "f4"), steps).values
    assert values["mean"] == pytest.approx(7)


def test_labels_keep_their_numbers_and_intensities(device):
    volume = np.zeros((20, 30, 30), "f4")
    volume[2:10, 4:14, 4:14], volume[12:18, 16:28, 16:28] = 5, 9
    steps = "threshold value=1 label reslice azimuth=-50 elevation=33 measure"
    table = device.compute(volume, steps, table=True).table
    np.testing.assert_array_equal(table["mean"], [5, 9])
    np.testing.assert_allclose(table["size"], [800, 864], rtol=0.02)


def test_refusals(cli):
    cli.fail(1, "run sample:scan reslice -o a.npy", "reconstruct it first")
