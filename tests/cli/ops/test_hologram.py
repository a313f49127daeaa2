"""Holograms, whose far fields are taken with NumPy's FFT."""

import numpy as np
import pytest
from PIL import Image

from harness import assert_close

BLANK = np.zeros((90, 121), "f4")


def far_field(phase, z=0):
    v, u = np.indices(phase.shape) - np.array(phase.shape)[:, None, None] // 2
    lens = 2 * np.pi * z * (u * u + v * v) / (min(phase.shape) / 2) ** 2
    return abs(np.fft.fftshift(np.fft.fft2(np.exp(1j * (phase - lens))) / phase.size)) ** 2


def scattered(count):
    target = BLANK.copy()
    target.flat[np.random.default_rng(count).choice(target.size, count, replace=False)] = 1
    return target


def lattice():
    target = BLANK.copy()
    target[20:70:10, 30:90:10] = 200
    return target + 10


@pytest.mark.parametrize("target", [*map(scattered, (1, 2, 3, 20, 300)), lattice()])
def test_the_traps_are_bright_and_even(device, target):
    result = device.compute(target, "hologram", table=True)
    light = far_field(result.image)[target > target.mean()]
    assert light.sum() > 0.75
    assert light.min() / light.max() > 0.95
    np.testing.assert_allclose(result.table["power"], light, rtol=1e-3)
    assert result.values["efficiency"] == pytest.approx(light.sum(), abs=1e-4)
    uniformity = 1 - np.ptp(light) / (light.max() + light.min())
    assert result.values["uniformity"] == pytest.approx(uniformity, abs=1e-3)


def test_iterations_even_out_a_lattice(cli):
    assert cli.compute(lattice(), "hologram iterations=0").values["uniformity"] < 0.7


def test_a_trap_is_sharp_in_its_own_plane_and_as_bright_as_asked(device):
    device.write("traps.csv", "X;Y;Z;Intensity\n20;30;0;1\n100;15;2,5;2\n70;80;-2;1\n")
    phase = device.compute(BLANK, "hologram traps=traps.csv").image
    powers = far_field(phase)[30, 20], far_field(phase, 2.5)[15, 100], far_field(phase, -2)[80, 70]
    np.testing.assert_allclose(np.array(powers) / sum(powers), [0.25, 0.5, 0.25], atol=0.005)
    assert far_field(phase)[15, 100] < 0.02 * powers[1]
    steps = "hologram traps=20,30;100,15,2.5,2;70,80,-2 output=far-field focus=2.5"
    assert_close(device.compute(BLANK, steps).image, far_field(phase, 2.5), 1e-4)


def test_one_trap_is_a_grating_a_lens_and_a_vortex(device):
    phase = device.compute(BLANK, "hologram traps=45.25,20,1.5,1,3 width=64 height=48").image
    v, u = np.indices((48, 64)) - np.array([24, 32])[:, None, None]
    turns = 13.25 * u / 64 - 4 * v / 48 + 1.5 * (u * u + v * v) / 24**2
    rest = np.exp(1j * (phase - 2 * np.pi * turns - 3 * np.arctan2(v, u)))
    assert abs(rest - rest[0, 0]).max() < 1e-4


def test_the_png_has_one_byte_for_each_pixel_of_the_modulator(cli):
    target = scattered(20)
    phase = cli.compute(target, "hologram").image
    cli.succeed("run input.npy hologram --backend cpu -o slm.png")
    with Image.open(cli.folder / "slm.png") as picture:
        assert picture.mode == "L"
        levels = np.asarray(picture)
    assert abs(levels - (phase + np.pi) / (2 * np.pi) * 255).max() <= 1
    assert far_field(levels / 255 * 2 * np.pi)[target > 0].sum() > 0.75


def test_the_sample_is_a_sum_of_five_waves(cli):
    v, u = np.indices((512, 512)) / 512 - 0.5
    traps = (60, 0, 0, 0), (20, -85, 0, 0), (130, 70, 0, 0), (35, 140, 0, 8), (150, -90, 12, 0)
    field = sum(
        np.exp(2j * np.pi * (u * x + v * y + lens * (u * u + v * v)))
        * np.exp(1j * (charge * np.arctan2(v, u) + k * k))
        for k, (x, y, lens, charge) in enumerate(traps)
    )
    phase = cli.compute("sample:hologram", "crop").image
    assert abs(abs(field) * np.exp(1j * phase) - field).max() < 1e-5


def test_impossible_traps_are_named(cli):
    cli.save("blank.npy", BLANK)
    cli.fail(1, "run blank.npy hologram -o out.npy", "no bright pixels")
    cli.fail(1, "run blank.npy hologram traps=-5,3 -o out.npy", "outside the far field", "60,45")
    cli.fail(2, "run blank.npy hologram traps=5,x -o out.npy", "row 1", "'x'")
    assert "overlap" in cli.compute("blank.npy", "hologram traps=5,5;5.5,5").stderr
