"""Diffraction rings with a known centre, and the segments of lines."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import draw

from harness import noise

SHAPE = (301, 281)


def pattern(center, height=300, lean=(0, 0), aspect=1, spotty=False, seed=0):
    random = np.random.default_rng(seed)
    v, u = np.indices(SHAPE) - np.reshape(center[::-1], (2, 1, 1))
    radius = np.hypot(u, aspect * v) / (1 + lean[0] * u + lean[1] * v)
    turn = ((np.arctan2(v, u) + np.pi) * 20).astype(int)
    mean = 10 + 80 * np.exp(-radius / 40)
    for ring, share in (45, 0.5), (83, 1), (121, 0.4), (170, 0.5), (232, 0.3):
        grains = random.exponential(1, 126)[turn] ** 2 / 2 if spotty else 1
        mean += height * share * grains * np.exp(-((radius - ring) ** 2) / 3)
    mean[(radius < 14) | ((u > 0) & (abs(v) < 4))] = 0
    counts = random.poisson(mean).astype("f4")
    counts[142:159] = counts[:, 137:144] = 0  # gaps that nothing marks, about the image's middle
    return counts


@pytest.mark.parametrize(
    ("center", "options"),
    [
        ((121.3, 168.6), {}),
        ((121.3, 168.6), {"height": 3}),
        ((160.8, 101.1), {"spotty": True}),
        ((12.4, 270.2), {}),
        ((-30.5, 140.7), {}),
        ((121.3, 168.6), {"lean": (1e-4, -2e-4)}),
    ],
)
def test_the_centre_is_found(cli, center, options):
    values = cli.compute(pattern(center, **options), "radial-profile center=rings").values
    assert (values["center_x"], values["center_y"]) == pytest.approx(center, abs=0.3)
    if not options.get("spotty"):
        assert values["peak_radius"] == pytest.approx(83, abs=0.3)


def halo(seed, height):
    """A broad ring among Bragg spots, and a soft beam stop that lies beside the beam."""
    random = np.random.default_rng(seed)
    center, radius = random.uniform(-20, 20, 2) + np.array([140, 150]), random.uniform(70, 100)
    v, u = np.indices(SHAPE) - center[::-1, None, None]
    distance = np.hypot(u, v)
    mean = np.exp(-distance / 200) + height * np.exp(-((distance - radius) ** 2) / 150)
    spots = (random.random(SHAPE) < 5e-4) * random.exponential(100, SHAPE)
    mean += ndimage.gaussian_filter(spots, 0.9)
    u, v = u - random.choice([-4, 4]), v - random.uniform(-4, 4)
    shadow = (np.hypot(u, v) < random.uniform(12, 24)) | ((u > 0) & (abs(v - u) < 6))
    mean *= 1 - 0.97 * ndimage.gaussian_filter(shadow.astype(float), 1.5)
    return random.poisson(40 * mean).astype("f4"), center, radius


@pytest.mark.parametrize("seed", range(3))
def test_a_halo_decides_and_not_the_beam_stop_or_a_spot(device, seed):
    counts, center, radius = halo(seed, height=0.8)
    steps = "--pixel-size 172um radial-profile center=rings distance=40"
    values = device.compute(counts, steps).values
    assert (values["center_x"], values["center_y"]) == pytest.approx(center, abs=0.7)
    assert values["peak_radius"] == pytest.approx(radius, abs=1.5)
    assert "tilt" not in values


@pytest.mark.parametrize("seed", range(4))
def test_a_beam_stop_and_spots_are_no_rings(cli, seed):
    cli.save("stop.npy", halo(seed, height=0)[0])
    cli.fail(1, "run stop.npy polar center=rings -o out.npy", "no rings")


def test_angles_and_spacings_in_unequal_pixels(device):
    steps = "--pixel-size 100um,125um radial-profile center=rings distance=40 wavelength=1.54"
    result = device.compute(pattern((121.3, 168.6), aspect=1.25), steps, table=True)
    table = {name: cells[1:] for name, cells in result.table.items()}
    theta = np.arctan(table["radius"] * 0.1 / 40) / 2
    np.testing.assert_allclose(table["two_theta"], np.degrees(2 * theta))
    np.testing.assert_allclose(table["d"], 1.54 / (2 * np.sin(theta)))
    np.testing.assert_allclose(table["q"] * table["d"], 2 * np.pi)
    assert result.values["peak_d"] == pytest.approx(
        0.77 / np.sin(np.arctan(8.3 / 40) / 2), rel=2e-3
    )


def test_later_polar_steps_take_the_centre_over(device):
    result = device.compute(pattern((121.3, 168.6)), "radial-profile center=rings polar radius=100")
    assert result.steps[1]["values"]["center_x"] == result.steps[0]["values"]["center_x"]
    columns = result.image[:, 70:].argmax(1) + 70
    assert np.mean(columns == 83) > 0.75


def test_what_cannot_be_known_is_refused(cli):
    cli.save("noise.npy", noise(*SHAPE))
    cli.fail(1, "run noise.npy polar center=rings -o out.npy", "no rings", "X,Y")
    cli.fail(1, "run noise.npy radial-profile distance=100 -o out.npy", "--pixel-size")
    cli.fail(1, "run noise.npy radial-profile wavelength=1 -o out.npy", "distance")


def test_lines_have_ends_and_a_histogram_by_length(device):
    ends = np.array([[20, 150, 180, 58], [60, 20, 110, 107], [30, 185, 170, 185]])
    edges = noise(200, 200) < 1
    for x0, y0, x1, y1 in ends:
        edges[draw.line(y0, x0, y1, x1)] = True
    table = device.compute(edges, "--pixel-size 2um,1um hough-lines", table=True).table
    found = np.c_[table["x0"], table["y0"], table["x1"], table["y1"]]
    np.testing.assert_allclose(found[np.argsort(found[:, 2])], ends[np.argsort(ends[:, 2])], atol=2)
    right, up = 2 * (found[:, 2] - found[:, 0]), found[:, 1] - found[:, 3]
    np.testing.assert_allclose(table["length"], np.hypot(right, up), atol=2.5)
    np.testing.assert_allclose(
        table["direction"], np.degrees(np.arctan2(up, right)) % 180, atol=0.01
    )
    bins = device.compute(
        edges, "--pixel-size 2um,1um hough-lines histogram column=direction", table=True
    ).table
    expected = np.histogram((table["direction"] + 5) % 180, 18, (0, 180), weights=table["length"])[
        0
    ]
    np.testing.assert_allclose(bins["weight"], expected)
