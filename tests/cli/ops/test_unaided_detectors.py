"""With no parameter set, the detectors find what was planted, and nothing else."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import data, draw, feature

from harness import noise


def lines_of(device, image, steps="hough-lines"):
    """Rows of angle and rho, by rising angle from -89° to 91°."""
    table = device.compute(image, steps, table=True).table
    is_turned = table["angle"] < -89
    rows = np.column_stack([table["angle"] + 180 * is_turned, table["rho"] * (1 - 2 * is_turned)])
    return rows[np.lexsort([rows[:, 1], rows[:, 0].round()])]


def band(shape, angle, rho, half_width):
    (y, x), radians = np.indices(shape), np.radians(angle)
    return abs(x * np.cos(radians) + y * np.sin(radians) - rho) < half_width


@pytest.mark.parametrize(("side", "half_width"), [(300, 0.5), (300, 2.5), (2000, 0.5)])
def test_lines_at_any_angle(device, side, half_width):
    lines = [(-61.37, -0.2), (-20.52, 0.3), (0.41, 0.8), (33.48, 0.5), (45, 0.9), (89.66, 0.4)]
    lines = np.array(lines) * [1, side]
    edges = np.any([band((side, side), *line, half_width) for line in lines], 0)
    found = lines_of(device, edges | (noise(side, side) < 2))
    np.testing.assert_allclose(found[:, 0], lines[:, 0], atol=0.1)
    np.testing.assert_allclose(found[:, 1], lines[:, 1], atol=0.5)


def test_short_lines_beside_a_long_one(device):
    edges = np.zeros((400, 600), np.uint8)
    edges[200, 5:595] = edges[212, 300:360] = edges[20:70, 90] = 1
    edges[draw.line(300, 400, 340, 440)] = 1
    expected = [(-45, 100 / np.sqrt(2)), (0, 90), (90, 200), (90, 212)]
    np.testing.assert_allclose(lines_of(device, edges), expected, atol=0.01)


def test_each_line_of_a_close_grid(device):
    edges = np.zeros((240, 240), np.uint8)
    edges[6::12] = edges[:, 6::12] = 1
    expected = [(angle, rho) for angle in (0, 90) for rho in range(6, 240, 12)]
    np.testing.assert_allclose(lines_of(device, edges), expected, atol=0.01)


@pytest.mark.parametrize("share", [0.001, 0.03, 0.3])
def test_no_line_among_scattered_points(device, share):
    assert len(lines_of(device, noise(500, 700) < 255 * share)) == 0
    assert len(lines_of(device, np.pad(noise(500, 200) < 255 * share, ((0, 0), (0, 500))))) == 0


@pytest.mark.parametrize("blur", [0, 1, 3])
def test_no_line_among_the_edges_of_noise(device, blur):
    image = ndimage.gaussian_filter(noise(400, 500), blur)
    assert len(lines_of(device, image, "canny hough-lines")) == 0


@pytest.mark.parametrize("radius", [30, 100, 280])
def test_a_circle_has_no_lines(device, radius):
    y, x = np.indices((600, 600))
    image = np.clip(radius - np.hypot(x - 300.3, y - 299.1), 0, 1).astype(np.float32)
    assert len(lines_of(device, image, "canny hough-lines")) == 0


@pytest.mark.parametrize("step", ["hough-lines", "hough-circles"])
def test_a_photograph_is_not_taken_for_edges(cli, step):
    cli.fail(1, f"run {cli.save('in.npy', data.coins())} {step} -o out.npy", step, "canny")


def test_canny_leaves_out_what_is_missing(device):
    image = data.coins().astype(np.float32)
    has_data = np.hypot(*(np.indices(image.shape) - [[[150]], [[190]]])) < 130
    edges = device.compute(np.where(has_data, image, np.nan), "canny sigma=2 low=20 high=40").image
    expected = feature.canny(image.astype(float), 2, 20, 40, has_data)
    inside = ndimage.binary_erosion(has_data, np.ones((5, 5)))
    assert not edges[~ndimage.binary_erosion(has_data)].any()
    assert (edges != expected)[inside].sum() < 0.002 * expected.sum()


def test_canny_draws_no_rim_about_a_turned_image(device):
    image = 100 + noise(120, 120) / 100
    image[40:80, 40:80] += 30
    edges = device.compute(image, "transform angle=30 canny").image
    assert 130 < edges[25:95, 25:95].sum() == edges.sum()


def spots(shape, places, sigma=1.5):
    volume = np.zeros(shape)
    volume[tuple(np.transpose(places))] = 1
    volume = ndimage.gaussian_filter(volume, sigma)
    return volume / volume.max()


def peaks_of(device, image, steps="peaks"):
    table = device.compute(image.astype(np.float32), steps, table=True).table
    assert list(table["value"]) == sorted(table["value"], reverse=True) or "t" in table
    return sorted(zip(*(table[axis] for axis in "tzyx" if axis in table), strict=True))


@pytest.mark.parametrize("offset", [-1000, -25, 0, 1000])
def test_peaks_above_any_background(device, offset):
    places = [(15, 20), (40, 44), (60, 11)]
    image = offset + 50 * spots((80, 70), places) + np.random.default_rng(0).normal(0, 2, (80, 70))
    assert peaks_of(device, image) == places


def test_only_equal_heights_are_joined(device):
    image = np.zeros((9, 12))
    image[2, 3:6], image[6, 3:6], image[2:5, 9] = [7, 9, 8], 6, 10
    found = peaks_of(device, image, "peaks min-x-distance=0 min-y-distance=0")
    assert found == [(2, 3), (2, 4), (2, 5), (3, 9), (6, 4)]


@pytest.mark.parametrize("words", ["", "--memory 1M"])
def test_peaks_of_a_volume_equal_a_maximum_filter(device, words):
    volume = np.random.default_rng(0).permutation(40 * 50 * 60).reshape(40, 50, 60)
    steps = f"peaks min-x-distance=3 min-y-distance=2 min-z-distance=4 {words}"
    expected = np.argwhere(volume == ndimage.maximum_filter(volume, (9, 5, 7)))
    assert peaks_of(device, volume, steps) == list(map(tuple, expected))


def test_saturated_spots_in_a_series_of_volumes(device):
    places = [[(6, 20, 20), (22, 20, 20)], [(14, 30, 9)]]
    series = np.stack([spots((30, 40, 40), own, 2).clip(0, 0.4) for own in places])
    expected = [(t, *place) for t, own in enumerate(places) for place in own]
    assert peaks_of(device, series, "peaks --axes TZYX") == expected
    assert len(device.compute(series[1], "peaks axes=xy", table=True).table["z"]) > 10


def test_the_distance_in_z_follows_the_voxel_size(device):
    volume = spots((20, 30, 30), [(5, 15, 15)], 1) + 0.9 * spots((20, 30, 30), [(11, 15, 15)], 1)
    assert len(peaks_of(device, volume)) == 1
    assert len(peaks_of(device, volume, "peaks --pixel-size 1,1,3um")) == 2


def ellipsoid(shape, center, long, short, direction):
    offsets = np.indices(shape) - np.reshape(center, (-1,) + (1,) * len(shape))
    along = np.tensordot(direction / np.linalg.norm(direction), offsets, 1)
    return (along / long) ** 2 + ((offsets**2).sum(0) - along**2) / short**2 < 1


@pytest.mark.parametrize(("long", "short"), [(40, 12), (30, 6), (45, 8), (25, 15), (20, 4)])
def test_long_nuclei_stay_whole(device, long, short):
    random = np.random.default_rng(long)
    tiles = [
        ellipsoid((100, 100), 50 + random.random(2), long, short, random.normal(size=2))
        for _ in range(40)
    ]
    assert device.compute(np.hstack(tiles), "watershed").values["count"] == 40


def test_long_nuclei_of_a_volume_stay_whole(device):
    random = np.random.default_rng(0)
    tiles = [
        ellipsoid((60,) * 3, 30 + random.random(3), 26, 8, random.normal(size=3)) for _ in range(8)
    ]
    assert device.compute(np.concatenate(tiles), "watershed").values["count"] == 8


@pytest.mark.parametrize("apart", [1.2, 1.5, 1.9])
def test_overlapping_round_nuclei_are_cut(device, apart):
    turns = np.linspace(0, np.pi, 12)
    steps = 6 * apart * np.column_stack([np.cos(turns), np.sin(turns)])
    tiles = [
        ellipsoid((60, 60), 30.2 + step, 12, 12, step)
        | ellipsoid((60, 60), 30.2 - step, 12, 12, step)
        for step in steps
    ]
    assert device.compute(np.hstack(tiles), "watershed").values["count"] == 24


def test_a_template_matches_nothing_that_holds_no_data(device):
    image = noise(60, 70)
    image[40:50, 30:42] = image[5:15, 6:18]
    image[44, 35] = np.nan
    result = device.compute(image, "match-template template=rect:6,5,12,10")
    assert result.values["count"] == 1
    assert not result.image[35:45, 24:36].any()
    assert np.count_nonzero(result.image) == result.image.size - 120
