"""hough-circles, on drawn rings and on coins."""

import numpy as np
import pytest
from scipy import signal
from skimage import draw

from harness import noise

ROWS, COLUMNS = np.indices((130, 150))


def ring(x, y, radius, thickness=1.0):
    return abs(np.hypot(COLUMNS - x, ROWS - y) - radius) <= thickness / 2


def find(device, edges, words="min-radius=10 max-radius=50"):
    table = device.compute(np.float32(edges), f"hough-circles {words}", table=True).table
    rows = np.column_stack([table[name] for name in ("x", "y", "radius", "score")])
    return rows[np.argsort(rows[:, 2])]


@pytest.mark.parametrize("thickness", [1, 2, 3, 6, 10])
def test_a_ring_is_one_circle_to_a_fraction_of_a_pixel(device, thickness):
    found = find(device, ring(70.3, 61.6, 20.4, thickness))
    np.testing.assert_allclose(found, [[70.3, 61.6, 20.4, 1]], atol=0.1)


def test_a_thin_drawn_circle_scores_one(device):
    edges = np.zeros(ROWS.shape)
    edges[draw.circle_perimeter(60, 75, 33)] = 255
    np.testing.assert_allclose(find(device, edges), [[75, 60, 33, 1]], atol=0.05)


@pytest.mark.parametrize("thickness", [1, 3])
def test_concentric_and_crossing_rings_are_kept(device, thickness):
    truth = [(60, 64, 20), (105, 70, 30), (60, 64, 40)]
    found = find(device, sum(ring(*circle, thickness) for circle in truth))
    np.testing.assert_allclose(found[:, :3], truth, atol=0.2)


def test_close_rings_are_kept_but_not_a_fragment_beside_one(device):
    found = find(device, ring(70, 64, 40) | ring(70, 64, 46))
    np.testing.assert_allclose(found[:, 2], [40, 46], atol=0.1)
    broken = ring(70, 64, 40) & (ROWS < 75) | ring(70, 64, 46)
    np.testing.assert_allclose(find(device, broken)[:, 2], [46], atol=0.1)
    assert len(find(device, broken, "separation=0")) == 2


def test_arcs_score_their_share(device):
    edges = ring(45, 60, 25) & (ROWS < 60) | ring(110, 60, 30) & (ROWS < 60) & (COLUMNS < 110)
    np.testing.assert_allclose(find(device, edges), [[45, 60, 25, 0.5]], atol=0.2)
    found = find(device, edges, "min-radius=20 max-radius=40 threshold=0.22")
    np.testing.assert_allclose(found[:, :3], [[45, 60, 25], [110, 60, 30]], atol=1)
    np.testing.assert_allclose(found[:, 3], [0.5, 0.25], atol=0.03)


def test_noise_and_lines_make_no_circles(device):
    clutter = (noise(*ROWS.shape) > 245) | (ROWS == 20) | (COLUMNS == ROWS)
    assert len(find(device, clutter)) == 0
    np.testing.assert_allclose(
        find(device, clutter | ring(90, 70, 30)), [[90, 70, 30, 1]], atol=0.2
    )


def test_max_peaks_keeps_the_most_complete(device):
    edges = ring(40, 60, 25, 3) & (ROWS < 70) | ring(110, 60, 15)
    np.testing.assert_allclose(find(device, edges, "max-peaks=1"), [[110, 60, 15, 1]], atol=0.1)


@pytest.mark.parametrize(("least", "most"), [(8, 12), (2, 2), (31, 70), (190, 300)])
def test_the_image_holds_the_best_votes(device, least, most):
    edges = noise(*ROWS.shape) > 230
    distances = np.hypot(*np.mgrid[-most : most + 1, -most : most + 1])
    shares = [
        np.rint(signal.fftconvolve(edges, 1.0 * (abs(distances - r) < 1), "same")) / (32**0.5 * r)
        for r in range(least, most + 1)
    ]
    step = f"hough-circles min-radius={least} max-radius={most}"
    result = device.compute(np.float32(edges), step)
    np.testing.assert_allclose(result.image, np.max(shares, axis=0), rtol=1e-6)


def test_a_thick_ring_of_a_great_radius(device):
    rows, columns = np.indices((1300, 1400))
    edges = abs(np.hypot(columns - 700.4, rows - 640.7) - 600.2) <= 5
    found = find(device, edges, "min-radius=598 max-radius=602")
    np.testing.assert_allclose(found, [[700.4, 640.7, 600.2, 1]], atol=0.1)


def test_too_many_edges_are_pointed_out(device):
    edges = noise(700, 800) > 170
    result = device.compute(np.float32(edges), "hough-circles min-radius=8 max-radius=10", True)
    assert "too many edges" in result.stderr


def test_the_radii_must_be_in_order(cli):
    cli.save("input.npy", noise(60, 70) > 250)
    cli.fail(1, "run input.npy hough-circles min-radius=9 max-radius=8 -o out.npy", "min-radius")


@pytest.mark.parametrize("canny", ["canny sigma=3 low=10 high=50", "canny sigma=2"])
def test_coins(device, public_file, canny):
    coins = public_file("images/lines_circles/coins.png")
    table = device.compute(coins, f"{canny} hough-circles min-radius=15 max-radius=40", True).table
    rows = np.digitize(table["y"], [90, 160, 230])
    assert np.bincount(rows).tolist() == [6, 6, 6, 6]
    assert all(np.diff(np.sort(table["x"][rows == row])).min() > 40 for row in range(4))
