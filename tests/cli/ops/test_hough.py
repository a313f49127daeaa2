"""canny, hough-lines and peaks against scikit-image."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import data, draw, feature, measure, transform

from harness import noise

# Rounding can decide a tie between two neighbouring gradients either way.
CANNY_FLIPPED_SHARE = 5e-5
AS_SCIKIT_IMAGE = "hough-lines angles=180 threshold=0.5"


def scattered_points(shape, share, seed=0):
    return (noise(*shape, seed=seed) < 255 * share).astype(np.float32)


def hough_line(edges, angles=180):
    return transform.hough_line(edges, np.linspace(-np.pi / 2, np.pi / 2, angles, endpoint=False))


def assert_same_lines(table, edges, **options):
    votes, angles, rhos = transform.hough_line_peaks(*hough_line(edges), **options)
    np.testing.assert_array_equal(table["votes"], votes)
    np.testing.assert_array_equal(table["rho"], rhos)
    np.testing.assert_allclose(table["angle"], np.degrees(angles), atol=1e-9)


@pytest.mark.parametrize(
    ("photograph", "sigma", "low", "high"),
    [("camera", 1, 25, 50), ("camera", 2.5, 10, 30), ("coins", 3, 10, 50), ("text", 1.4, 20, 20)],
)
def test_canny_on_a_photograph(device, photograph, sigma, low, high):
    image = getattr(data, photograph)()
    edges = device.compute(image, f"canny sigma={sigma} low={low} high={high}").image
    expected = feature.canny(image.astype(float), sigma, low, high)
    assert expected.sum() > 1000
    assert (edges != expected).mean() <= CANNY_FLIPPED_SHARE


@pytest.mark.parametrize("shape", [(2, 9), (3, 3), (37, 65)], ids=str)
def test_canny_on_a_small_image(device, shape):
    image = noise(*shape)
    edges = device.compute(image, "canny sigma=1 low=30 high=120").image
    np.testing.assert_array_equal(edges, feature.canny(image.astype(float), 1, 30, 120))


def test_canny_follows_a_faint_edge_across_the_image(device):
    rows, columns = np.indices((300, 700))
    height = 150 + 100 * np.sin(columns / 25)
    image = np.tanh((height - rows) / 2) * (10 + 90 * np.exp(-((columns / 40) ** 2)))
    edges = device.compute(image.astype(np.float32), "canny sigma=1 low=10 high=120").image
    expected = feature.canny(image, 1, 10, 120)
    assert not feature.canny(image, 1, 120, 120)[:, 100:].any()
    assert expected[:, 690].any()
    assert (edges != expected).mean() <= CANNY_FLIPPED_SHARE


def test_automatic_canny_thresholds_ignore_the_unit(device):
    image = data.coins().astype(np.float32)
    edges = device.compute(image, "canny sigma=2 low=auto high=auto").image
    rescaled = device.compute(image / 2**16, "canny sigma=2 low=auto high=auto").image
    assert 0.01 < edges.mean() < 0.2
    np.testing.assert_array_equal(edges, rescaled)


def test_a_constant_image_has_no_edges_and_no_lines(device):
    result = device.compute(np.full((40, 50), 77.7, np.float32), "canny hough-lines", table=True)
    assert not result.image.any()
    assert len(result.table["votes"]) == 0


@pytest.mark.parametrize(
    ("shape", "share", "angles"),
    [
        ((1, 1), 1, 180),
        ((30, 40), 1, 180),
        ((97, 131), 0.2, 7),
        ((97, 131), 0.2, 720),
        ((3000, 4100), 0.004, 180),
    ],
    ids=str,
)
def test_accumulator_is_exact(device, shape, share, angles):
    edges = scattered_points(shape, share)
    result = device.compute(edges.astype(np.uint8), f"hough-lines angles={angles}")
    np.testing.assert_array_equal(result.image, hough_line(edges, angles)[0])


@pytest.mark.parametrize(
    ("seed", "distance", "angle"), [(0, 9, 10), (1, 9, 10), (2, 1, 1), (3, 3, 25), (4, 2, 5)]
)
def test_lines_among_many_tied_votes(device, seed, distance, angle):
    edges = scattered_points((41, 53), 0.02, seed)
    steps = f"{AS_SCIKIT_IMAGE} min-distance={distance} min-angle={angle} max-peaks=10000"
    table = device.compute(edges, steps, table=True).table
    assert len(table["votes"]) > 2 * len(set(table["votes"]))
    assert_same_lines(table, edges, min_distance=distance, min_angle=angle)


def test_threshold_and_limit_of_lines(device):
    edges = np.zeros((120, 150), np.float32)
    for ends in [(5, 5, 110, 140), (100, 10, 10, 100), (60, 20, 64, 90), (10, 130, 55, 128)]:
        edges[draw.line(*ends)] = 1
    table = device.compute(
        edges, "hough-lines angles=180 threshold=0.2 max-peaks=3", table=True
    ).table
    assert len(table["votes"]) == 3
    assert_same_lines(table, edges, threshold=0.2 * hough_line(edges)[0].max(), num_peaks=3)


@pytest.mark.parametrize(("line", "angle"), [(np.s_[30, :], 90), (np.s_[:, 30], 0)], ids=["y", "x"])
@pytest.mark.parametrize("steps", ["hough-lines", "hough-lines threshold=0.5", AS_SCIKIT_IMAGE])
def test_a_line_at_the_angle_seam_is_found_once(device, line, angle, steps):
    edges = np.zeros((100, 100), np.float32)
    edges[line] = 1
    table = device.compute(edges, steps, table=True).table
    assert list(table["votes"]) == [100]
    assert list(abs(table["rho"])) == [30]
    assert list(abs(table["angle"])) == [angle]


@pytest.mark.parametrize(("levels", "dx", "dy"), [(None, 4, 7), (6, 1, 1), (40, 5, 2)])
def test_peaks(device, levels, dx, dy):
    image = noise(60, 75)
    if levels:
        image = np.floor(image * levels / 255)
    image = np.pad(image, 8)  # the reference wraps round at the sides, as an accumulator does
    steps = f"peaks min-x-distance={dx} min-y-distance={dy} max-peaks=10000"
    table = device.compute(image, steps, table=True).table
    rows, columns = (np.arange(length) for length in image.shape)
    expected = transform.hough_line_peaks(image, columns, rows, min_distance=dy, min_angle=dx)
    assert len(expected[0]) > 20
    np.testing.assert_array_equal([table["value"].astype("f4"), table["x"], table["y"]], expected)


@pytest.mark.parametrize(("dx", "dy", "sigma"), [(2, 1, 1.5), (3, 3, 1.2), (0, 2, 2)])
def test_peaks_of_a_picture_with_thousands_of_plateaus(device, dx, dy, sigma):
    image = np.pad(np.round(ndimage.gaussian_filter(noise(330, 360), sigma) / 2), 8)
    steps = f"peaks min-x-distance={dx} min-y-distance={dy}"
    table = device.compute(image, steps, table=True).table
    highest = image == ndimage.maximum_filter(image, (2 * dy + 1, 2 * dx + 1))
    expected, kept = [], np.zeros(image.shape, bool)
    plateaus = measure.regionprops(measure.label(np.where(highest, image, 0).astype(int)))
    for plateau in sorted(plateaus, key=lambda p: (image[*p.coords[0]], *p.coords[0]))[::-1]:
        y, x = np.round(plateau.coords.mean(0)).astype(int)
        near = np.s_[y - dy : y + dy + 1, x - dx : x + dx + 1]
        if not kept[near].any():
            kept[y, x] = True
            expected.append((image[near].max(), x, y))
    assert len(expected) > 1100
    found = list(zip(table["value"], table["x"], table["y"], strict=True))
    assert found == sorted(expected, key=lambda peak: -peak[0])


def test_peaks_at_opposite_sides_do_not_suppress_each_other(device):
    image = np.zeros((21, 30), np.float32)
    image[10, 0], image[10, 29], image[0, 15] = 9, 8, 7
    table = device.compute(image, "peaks min-x-distance=3 min-y-distance=3", table=True).table
    assert list(zip(table["x"], table["y"], strict=True)) == [(0, 10), (29, 10), (15, 0)]


@pytest.mark.parametrize("seed", range(4))
def test_peaks_where_bent_plateaus_lie_among_unequal_maxima(device, seed):
    generator = np.random.default_rng(seed)
    image = np.pad(noise(150, 160, seed=seed), 16)
    for y, x in generator.integers(24, 150, (25, 2)):
        ring = draw.circle_perimeter(y, x, int(generator.integers(1, 8)))
        image[ring] = generator.choice([240, 250, 254, 260])
    steps = "peaks min-x-distance=2 min-y-distance=1"
    table = device.compute(image, steps, table=True).table
    rows, columns = (np.arange(length) for length in image.shape)
    values, x, y = transform.hough_line_peaks(image, columns, rows, min_distance=1, min_angle=2)
    strongest_first = np.argsort(-values, kind="stable")
    assert len(values) > 1100
    np.testing.assert_array_equal(
        [table["value"].astype("f4"), table["x"], table["y"]],
        np.array([values, x, y])[:, strongest_first],
    )
