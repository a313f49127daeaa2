"""With no parameter set, gmm gives the true shares."""

import numpy as np
import pytest
from scipy import ndimage

STAINS = np.array([[200.0, 70, 40], [60, 110, 210], [240, 240, 235]])


def paint(classes, channels, deviation, seed=0, blur=0):
    """Levels of 100, 200 and 1000, or three stains; as (y, x) or (c, y, x), with its --axes."""
    levels = np.array([[100.0], [200], [1000]]) if channels == 1 else STAINS
    image = np.moveaxis(levels[classes], -1, 0)
    image = ndimage.gaussian_filter(image, (0,) * (image.ndim - 2) + (blur, blur))
    image += deviation * np.random.default_rng(seed).standard_normal(image.shape, np.float32)
    return image.astype(np.float32)


def shares(labels, count):
    return np.bincount(labels.ravel(), minlength=count) / labels.size


def pores(seed, side=256, count=60):
    """0 in small discs that do not touch, and 1 about them."""
    random, (y, x), discs = np.random.default_rng(seed), np.indices((side, side)), []
    while len(discs) < count:
        a, b, r = *random.uniform(10, side - 10, 2), random.uniform(2, 8)
        if all(np.hypot(a - i, b - j) > r + k + 4 for i, j, k in discs):
            discs.append((a, b, r))
    return 1 - np.any([np.hypot(x - a, y - b) < r for a, b, r in discs], 0)


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("side", [200, 1500])
def test_sixteen_pixels_are_a_class(device, side, channels):
    classes = (np.indices((side, side))[1] > side / 2).astype(int)
    classes[40:44, 70:74] = 2
    labels = device.compute(paint(classes, channels, 5), "gmm --axes CYX").image
    np.testing.assert_array_equal(labels, classes)


def test_a_rare_class_between_two_others(device):
    image = paint((np.indices((1200, 1200))[1] > 500).astype(int), 1, 3)[0]
    image[40:45, 70:75] += 50
    assert (device.compute(image, "gmm").image == 1).sum() == 25


def test_a_hot_pixel_takes_no_class(device):
    classes = (np.indices((200, 200))[1] >= 150).astype(int)
    image = paint(classes, 1, 10)[0]
    image[7, 9] = image[90, 3] = 65535
    table = device.compute(image, "gmm classes=2", table=True).table
    np.testing.assert_allclose(table["weight"], [0.75, 0.25], atol=1e-3)
    np.testing.assert_allclose(table["variance_0"], 100, rtol=0.05)


@pytest.mark.parametrize("channels", [1, 3])
def test_overlapping_classes_converge(device, channels):
    random = np.random.default_rng(channels)
    image = random.normal(100, 15, (channels, 500, 500)).astype(np.float32)
    image[:, :100] += 40 / np.sqrt(channels)
    result = device.compute(image, "gmm classes=2 --axes CYX", table=True)
    np.testing.assert_allclose(result.table["weight"], [0.8, 0.2], atol=0.01)
    assert "converged" not in result.stderr


def test_every_depth_of_every_time_point_counts(device):
    series = paint(np.broadcast_to(np.arange(17)[:, None, None] < 6, (16, 17, 64, 64)) * 1, 1, 5)
    table = device.compute(series[0], "gmm classes=2 samples=20000 --axes TZYX", table=True).table
    np.testing.assert_allclose(table["weight"], [11 / 17, 6 / 17], atol=1e-3)


def test_one_slice_of_a_volume_too_large_to_read_whole(device):
    volume = np.empty((300, 512, 512), np.uint8)
    volume[:] = paint(np.indices((512, 512))[1] // 256, 1, 3)[0] / 2
    volume[123] = volume[123] // 10 + 230
    table = device.compute(volume, "gmm --slices 0:1", table=True).table
    assert table["mean_0"][2] == pytest.approx(237, abs=1)
    assert table["weight"][2] == pytest.approx(1 / 300, rel=0.05)


def test_a_thin_layer_between_the_slices_that_are_reconstructed(device):
    """Only a quarter of the slices fit in what a fit reads."""
    chords = 2 * np.sqrt(np.maximum(115**2 - (np.arange(256) - 127.5) ** 2, 0))
    density = np.ones(4100, np.float32)
    density[2000] = 40
    scan = np.broadcast_to((density[:, None] * chords).astype(np.float32), (4, 4100, 256))
    slices = "--kind projections --slices 0:1 reconstruct center=127.5 roll=0 angles=0:180"
    steps = f"{slices} gmm classes=2 mask=ellipse:127,127,50,50"
    np.testing.assert_allclose(
        device.compute(scan, steps, table=True).table["mean_0"], [1, 40], rtol=0.05
    )


def test_otsu_sees_one_slice_of_a_volume_too_large_to_read_whole(device):
    volume = np.empty((1030, 512, 512), np.uint8)
    volume[:] = np.random.default_rng(0).integers(10, 20, (512, 512))
    volume[500] += 200
    assert 19 <= device.compute(volume, "threshold --slices 0:1").values["value"] < 210


@pytest.mark.parametrize("slices", [5, 16, 40])
def test_sampled_slices_do_not_alias_with_time(device, slices):
    series = np.zeros((16, 17, 8, 8), np.float32)
    series[:, 8:] = 100
    series[8:] += 10
    steps = f"threshold fit-slices={slices} --axes TZYX"
    assert 10 <= device.compute(series, steps).values["value"] < 100


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(("blur", "deviation"), [(0.7, 0), (1, 3), (1.5, 1), (1, 10)])
def test_blurred_edges_are_shared(device, channels, blur, deviation):
    classes = pores(channels)
    image = paint(classes, channels, deviation, blur=blur)
    result = device.compute(image, "gmm classes=2 --axes CYX", table=True)
    np.testing.assert_allclose(shares(result.image, 2), shares(classes, 2), atol=0.005)
    np.testing.assert_allclose(result.table["weight"], shares(classes, 2), atol=0.005)
    unshared = device.compute(image, "gmm classes=2 partial-volume=false --axes CYX").image
    assert shares(unshared, 2)[0] > shares(classes, 2)[0] + 0.005


@pytest.mark.parametrize("shape", [(400, 400), (48, 96, 96)])
@pytest.mark.parametrize(("porosity", "size"), [(0.05, 2), (0.12, 3), (0.3, 2)])
@pytest.mark.parametrize(("blur", "deviation"), [(0.7, 0), (1, 4), (1, 15)])
def test_a_fine_blurred_structure(device, shape, porosity, size, blur, deviation):
    random = np.random.default_rng(0)
    field = ndimage.gaussian_filter(random.normal(size=shape), size)
    solid = 100.0 * (field > np.quantile(field, porosity))
    image = ndimage.gaussian_filter(solid, blur) + random.normal(0, deviation, shape)
    labels = device.compute(image.astype(np.float32), "gmm classes=2").image
    assert shares(labels, 2)[0] == pytest.approx(porosity, abs=0.015)


def test_slabs_do_not_change_the_steepness(device):
    volume = ndimage.gaussian_filter(1.0 * np.stack([pores(z // 4) for z in range(24)]), 1)
    whole = device.compute(volume, "gmm classes=2", table=True).table
    assert "bias" in whole
    np.testing.assert_equal(
        device.compute(volume, "gmm classes=2 --memory 16M", table=True).table, whole
    )


def test_three_blurred_stains(device):
    classes = np.hstack([2 * pores(1), 1 + pores(2)])
    labels = device.compute(paint(classes, 3, 3, blur=1), "gmm --axes CYX").image
    np.testing.assert_allclose(shares(labels, 3), shares(classes, 3), atol=0.004)


def test_speckle_is_no_blurred_edge(device):
    random = np.random.default_rng(0)
    image = random.gamma(8, np.where(np.indices((300, 300))[0] < 60, 50, 10)).astype(np.float32)
    result = device.compute(image, "gmm classes=2", table=True)
    assert "bias" not in result.table
    assert result.image.mean() == pytest.approx(0.2, abs=0.015)


def test_a_saved_table_classifies_blurred_edges_alike(device):
    image = paint(pores(0), 1, 3, blur=1)[0]
    first = device.compute(image, "gmm classes=2", table=True)
    assert "bias" in first.table
    device.write("start.csv", device.read("table.csv"))
    again = device.compute(image, "gmm init=start.csv iterations=0").image
    np.testing.assert_array_equal(again, first.image)
