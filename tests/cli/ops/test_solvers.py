"""em and tv-reconstruct with their defaults, against discs and ellipses in closed form."""

import numpy as np
import pytest

import phantoms
from harness import relative_error
from phantoms import HALF_TURN, discs_sinogram, level

SOLVERS = ["em", "tv-reconstruct"]
BODY = [(0, 0, 40, 1), (15, 10, 6, 2), (-10, -20, 7, -1)]


def truth_of(discs, size):
    x, y = np.array(phantoms.grid(4 * size)) / 4
    fine = sum(value * (np.hypot(x - a, y - b) < radius) for a, b, radius, value in discs)
    return fine.reshape(size, 4, size, 4).mean((1, 3))


def noisy_ellipses(views, share, size=128):
    clean = phantoms.ellipses_sinogram(size, np.arange(views) * 180 / views)
    return clean + np.random.default_rng(0).normal(0, share * clean.max(), clean.shape).astype("f4")


@pytest.mark.parametrize("steps", SOLVERS)
@pytest.mark.parametrize("size", [96, 300], ids=["direct", "gridding"])
def test_clean_data_converge(device, steps, size):
    image = device.compute(discs_sinogram(BODY, size), steps).image
    assert relative_error(image, truth_of(BODY, size)) < 0.05
    assert level(image, 15, 10, 4) == pytest.approx(3, rel=0.02)


@pytest.mark.parametrize(("steps", "gain"), [("em", 1.7), ("tv-reconstruct", 2)])
@pytest.mark.parametrize(("views", "share"), [(24, 0.003), (120, 0.03)], ids=["few", "noisy"])
def test_they_beat_the_best_filter(device, steps, gain, views, share):
    def error(words):
        image = device.compute(noisy_ellipses(views, share), f"{words} center=63.5").image
        return relative_error(image, phantoms.ellipses(128))

    assert gain * error(steps) < min(error("reconstruct"), error("reconstruct filter=hann"))


@pytest.mark.parametrize("steps", SOLVERS)
def test_a_long_run_does_not_fit_the_noise(device, steps):
    counts = np.random.default_rng(1).poisson(discs_sinogram(BODY, 96) / 6).astype("f4") * 6
    short, long = (
        relative_error(device.compute(counts, f"{steps} {more}").image, truth_of(BODY, 96))
        for more in ("center=47.5", "center=47.5 iterations=200")
    )
    assert long < min(1.1 * short, 0.25)


@pytest.mark.parametrize("steps", SOLVERS)
@pytest.mark.parametrize("unit", [1e-20, 1e20])
def test_the_unit_changes_nothing(device, steps, unit):
    data = noisy_ellipses(40, 0.02, 64)
    usual, scaled = device.compute(data, steps), device.compute(data * np.float32(unit), steps)
    assert scaled.values == usual.values
    assert relative_error(scaled.image / np.float32(unit), usual.image) < 1e-3


@pytest.mark.parametrize("steps", SOLVERS)
def test_a_sample_wider_than_the_view_has_no_bright_rim(device, steps):
    image = device.compute(discs_sinogram([(0, 0, 80, 1), (10, 5, 9, -1)], 96), steps).image
    radii = phantoms.radii(96)
    np.testing.assert_allclose(image[(radii > 25) & (radii < 48)], 1, atol=0.06)
    assert abs(level(image, 10, 5, 6)) < 0.05
    assert not image[radii > 48].any()


def test_em_is_not_lifted_by_noise_below_zero(device):
    data = discs_sinogram([(0, 0, 25, 1)], 128) + np.random.default_rng(2).normal(0, 50, (180, 128))
    image = device.compute(data.astype("f4"), "em center=63.5").image
    assert level(image, 0, 0, 20) == pytest.approx(1, abs=0.08)
    assert image.sum() == pytest.approx(np.pi * 25**2, rel=0.15)


def test_em_beside_a_hot_source_is_right_and_not_negative(device):
    data = discs_sinogram([(0, 0, 40, 1), (-5, -22, 5, 1000), (15, 15, 6, 3)], 96)
    image = device.compute(data, "em").image
    assert level(image, 15, 15, 4) == pytest.approx(4, abs=0.25)
    assert image.min() >= 0


def test_more_strength_leaves_less_variation(device):
    def variation(strength):
        steps = f"tv-reconstruct center=31.5 strength={strength}"
        return np.hypot(
            *np.gradient(device.compute(noisy_ellipses(60, 0.03, 64), steps).image)
        ).sum()

    assert variation(0) > 1.2 * variation(1) > 1.4 * variation(20)


def test_bounds_and_a_support_bridge_a_missing_wedge(device):
    discs = [(0, 0, 28, 1), (10, 6, 7, -1), (-9, -10, 6, -1)]
    data = discs_sinogram(discs, 64, np.arange(90.0))
    device.save("support.npy", phantoms.radii(64) < 29)

    def compute(words):
        return device.compute(data, f"tv-reconstruct angles=0:90 center=31.5 {words}").image

    bounded = compute("max=1 mask=support.npy")
    assert 0 <= bounded.min() < bounded.max() <= 1
    assert not bounded[phantoms.radii(64) >= 29].any()
    assert relative_error(bounded, truth_of(discs, 64)) < 0.15
    np.testing.assert_allclose(compute("max=1 mask=ellipse:31.5,31.5,29,29"), bounded, atol=1e-4)


def test_bounds_are_in_the_unit_of_the_slice(device):
    steps = "tv-reconstruct min=-500 max=1500 --pixel-size 10um"
    image = device.compute(discs_sinogram([*BODY, (-10, -20, 7, -1)], 96), steps).image
    assert (image.min(), image.max()) == pytest.approx((-500, 1500), rel=1e-5)


def test_impossible_bounds_and_supports_are_refused(cli):
    cli.save("scan.npy", discs_sinogram(BODY, 96))
    cli.save("small.npy", np.ones((50, 50), bool))
    cli.fail(1, "run scan.npy tv-reconstruct min=2 max=1", "min")
    cli.fail(1, "run scan.npy tv-reconstruct mask=small.npy", "50 x 50", "96 x 96")


@pytest.mark.parametrize("steps", ["reconstruct", *SOLVERS])
def test_a_dead_column_inside_the_sample_draws_no_ring(device, steps):
    data = discs_sinogram(BODY, 96, HALF_TURN)
    whole = device.compute(data, f"{steps} center=47.5").image
    data[:, 60] = np.nan
    assert relative_error(device.compute(data, f"{steps} center=47.5").image, whole) < 0.03


@pytest.mark.parametrize("seed", range(8))
def test_total_variation_is_stable_in_any_geometry(cli, seed):
    random = np.random.default_rng(seed)
    span, views = random.choice([70, 180, 360]), random.integers(8, 150)
    angles = random.uniform(0, span, views) if seed % 2 else np.arange(views) * span / views
    center = random.uniform(12, 36)
    data = discs_sinogram([(2, 1, random.uniform(10, 40), 1), (5, -3, 4, 1)], 48, angles, center)
    data[:, random.integers(0, 48, seed % 3 * 2)] = np.nan
    cli.write("angles.txt", "\n".join(map(str, angles)))
    steps = f"tv-reconstruct angles=angles.txt center={center} min=auto iterations=150"
    misfit = cli.compute(data, steps, table=True).table["squared_misfit"]
    assert misfit[-1] < 1e-3 * np.nansum(data**2)
