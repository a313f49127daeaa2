"""equalize, clahe, poisson and balance."""

import numpy as np
import pytest
from scipy import ndimage, stats
from skimage import data, exposure

from harness import assert_close, noise


@pytest.mark.parametrize(
    ("image", "bins"),
    [(data.camera(), 256), (noise(6, 30, 41) ** 2 - 900, 17), (noise(40, 50, 3), 5000)],
    ids=["photograph", "stack", "colour"],
)
def test_equalize(device, image, bins):
    result = device.compute(image, f"equalize bins={bins}", table=True)
    levels, centres = exposure.cumulative_distribution(image.astype(float).ravel(), bins)
    # A value within float32 rounding of an edge may fall on either side: one sample in the count.
    np.testing.assert_allclose(result.table["cumulative"], levels, atol=1.01 / image.size)
    assert_close(result.table["value"], centres, 1e-7)
    expected = exposure.equalize_hist(image.astype(float).ravel(), bins).reshape(image.shape)
    assert_close(result.image, expected, 1e-6 + 1 / image.size)


@pytest.mark.parametrize("steps", ["equalize", "clahe"])
def test_a_constant_and_a_missing_value(device, steps):
    image = np.full((40, 50), 1e9, np.float32)
    image[3, 4] = np.nan
    result = device.compute(image, steps).image
    np.testing.assert_array_equal(np.isnan(result), np.isnan(image))
    assert 0 <= np.nanmin(result) <= np.nanmax(result) <= 1


@pytest.mark.parametrize(("size", "clip"), [(64, 0.01), (100, 1), (500, 0.02)])
def test_clahe(device, size, clip):
    image = data.camera()[:300, :411]
    image[0, :2] = 0, 255
    bins = np.minimum(image.astype(int) * 256 // 255, 255)
    down, across = (-(-n // max(round(n / size), 1)) for n in image.shape)
    curves = np.zeros((-(-300 // down), -(-411 // across), 256))
    for i, j in np.ndindex(curves.shape[:2]):
        tile = bins[i * down : (i + 1) * down, j * across : (j + 1) * across]
        shares = np.minimum(np.bincount(tile.ravel(), minlength=256) / tile.size, clip)
        curves[i, j] = np.cumsum(shares + (1 - shares.sum()) / 256)
    rows, columns = np.indices(image.shape) + 0.5
    places = [rows / down - 0.5, columns / across - 0.5, bins]
    expected = ndimage.map_coordinates(curves, places, order=1, mode="nearest")
    assert_close(device.compute(image, f"clahe size={size} clip={clip}").image, expected, 1e-6)


@pytest.mark.parametrize("mean", [0.1, 3, 9.99, 10, 37.5, 1e6])
def test_poisson_counts_have_their_distribution(device, mean):
    counts = device.compute(np.full((700, 700), 2, np.float32), f"poisson factor={mean / 2}").image
    counts = counts.astype(float)
    assert (counts == counts.round()).all()
    assert counts.mean() == pytest.approx(mean, abs=4 * (mean / counts.size) ** 0.5)
    assert counts.var() / counts.mean() == pytest.approx(
        1, abs=4 * ((2 + 1 / mean) / counts.size) ** 0.5
    )
    edges = np.unique(stats.poisson.ppf(np.linspace(0.0005, 0.9995, 60), mean))
    expected = np.diff([0, *stats.poisson.cdf(edges, mean), 1]) * counts.size
    seen = np.bincount(np.searchsorted(edges, counts.ravel()), minlength=len(expected))
    assert stats.chisquare(seen, expected).pvalue > 1e-4
    for neighbours in ((counts[1:], counts[:-1]), (counts[:, 1:], counts[:, :-1])):
        assert abs(np.corrcoef(*map(np.ravel, neighbours))[0, 1]) < 4 / 700


def test_a_seed_gives_one_image_however_the_work_is_split(device):
    stack = noise(20, 90, 100)
    whole = device.compute(stack, "poisson seed=5 --threads 1").image
    part = device.compute(stack, "poisson seed=5 --threads 3 --memory 1M --slices 3:").image
    np.testing.assert_array_equal(part, whole[3:])
    assert (device.compute(stack, "poisson seed=6").image != whole).mean() > 0.9


def test_negative_means_are_counted_in_the_whole_stack(device):
    stack = noise(5, 20, 21)
    stack[0, 1, 2] = stack[4, 5, 6] = stack[4, 7, 8] = -1
    device.save("in.npy", stack)
    command = f"run in.npy poisson --slices 0:1 --backend {device.backend} -o out.npy"
    device.fail(1, command, "3 means are negative")


@pytest.mark.parametrize("iterations", [0, 1, 2, 17, 600])
def test_balance(device, iterations):
    image = noise(7, 300) ** 3
    image[3], image[:, 100], image[1, 1] = 0, 0, np.nan
    expected = image.astype(float)
    for turn in range(iterations):
        sums = np.nansum(expected, axis=1 - turn % 2, keepdims=True)
        expected /= np.where(sums > 0, sums, 1)
    result = device.compute(image, f"balance iterations={iterations}").image
    np.testing.assert_allclose(result, expected, rtol=2e-6)


def test_balance_of_a_single_row_of_extremes_stays_finite(device):
    image = np.full((1, 4095), 1e-38, np.float32)
    image[0, 0] = 3e38
    result = device.compute(image, "balance iterations=1001").image
    np.testing.assert_allclose(result, 1 / 4095, rtol=1e-6)


def test_a_balanced_contact_map_is_symmetric_and_even(device):
    result = device.compute("sample:contact-map", "balance").image
    assert_close(result, result.T, 1e-3)
    assert set(result.sum(1).round(2)) == {0, 1}


def test_the_spectrum_of_the_hologram_shows_its_traps(device):
    steps = "expression formula=cos(v) spectrum output=power peaks threshold=0.3"
    table = device.compute("sample:hologram", steps, table=True).table
    right = {(x - 256, y - 256) for x, y in zip(table["x"], table["y"], strict=True) if x > 256}
    assert right == {(60, 0), (20, -85), (130, 70)}
