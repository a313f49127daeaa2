"""Bayesian reconstruction against the dense closed form, and its error bars against the truth."""

import numpy as np
import pytest

import phantoms
from harness import documented_steps, relative_error

SIZE, NOISE, AMPLITUDE, LENGTH = 20, 0.3, 1.5, 4
ANGLES = np.arange(10) * 12.0
PRIOR = f"noise={NOISE} amplitude={AMPLITUDE} length={LENGTH}"
# Threads would only wait for each other on so small a slice.
SET = f"--threads 1 angles=0:120 center=9.5 signal=linear {PRIOR}"
DISC = phantoms.radii(SIZE) <= SIZE / 2


def projection_matrix():
    """Joseph's method: each pixel casts a tent that is max(|cos|, |sin|) wide on either side."""
    x, y = (axis[DISC] for axis in phantoms.grid(SIZE))
    phi = np.radians(ANGLES)[:, None, None]
    width = np.maximum(abs(np.cos(phi)), abs(np.sin(phi)))
    offsets = np.arange(SIZE)[:, None] - (SIZE - 1) / 2 - x * np.cos(phi) - y * np.sin(phi)
    return (np.maximum(1 - abs(offsets) / width, 0) / width).reshape(-1, DISC.sum())


def spectrum(side, amplitude, length):
    bend = 2 - 2 * np.cos(2 * np.pi * np.fft.fftfreq(side))
    return 2 * np.pi * (amplitude * length) ** 2 / (1 + length**2 * (bend + bend[:, None])) ** 1.5


@pytest.fixture(scope="module")
def dense():
    """Data with a gap, and the mean and the covariance of their posterior."""
    rows, columns = np.nonzero(DISC)
    kernel = np.fft.ifft2(1 / spectrum(256, AMPLITUDE, LENGTH)).real
    precision = kernel[rows[:, None] - rows, columns[:, None] - columns]
    matrix, random = projection_matrix(), np.random.default_rng(0)
    sample = np.cos(rows / 3 + columns / 5) * (phantoms.radii(SIZE)[DISC] < 7)
    data = matrix @ sample + random.normal(0, NOISE, len(matrix))
    data[45:52] = np.nan
    seen = np.isfinite(data)
    covariance = np.linalg.inv(precision + matrix[seen].T @ matrix[seen] / NOISE**2)
    mean = covariance @ matrix[seen].T @ data[seen] / NOISE**2
    return data.reshape(-1, SIZE).astype("f4"), mean, covariance


def test_the_mean_and_the_deviation_are_the_closed_form_s(device, dense):
    data, mean, covariance = dense
    deviation = np.sqrt(np.diag(covariance))
    found = device.compute(data, f"posterior {SET} output=mean").image
    assert np.sqrt(np.mean(((found[DISC] - mean) / deviation) ** 2)) < 0.1
    assert not found[~DISC].any()
    ratio = device.compute(data, f"posterior {SET} samples=300").image[DISC] / deviation
    assert ratio.mean() == pytest.approx(1, abs=0.02)
    assert abs(ratio - 1).max() < 4.5 / np.sqrt(2 * 300)


def test_samples_have_the_posterior_s_covariance(device, dense):
    data, mean, covariance = dense
    scan = np.repeat(data[:, None], 40, axis=1)
    samples = device.compute(scan, f"--kind projections posterior {SET} roll=0 output=sample").image
    white = np.linalg.solve(np.linalg.cholesky(covariance), (samples[:, DISC] - mean).T)
    assert white.std() == pytest.approx(1, abs=0.03)
    assert abs(np.corrcoef(white.T) - np.eye(40)).max() < 0.3


@pytest.mark.parametrize("unit", [1, 1e-20, 1e20])
def test_the_prior_and_the_noise_are_found_in_the_data(cli, unit):
    random = np.random.default_rng(1)
    white = np.fft.fft2(random.normal(size=(256, 256)))
    field = np.fft.ifft2(white * np.sqrt(spectrum(256, 2, 5))).real[:128, :128]
    scan = cli.compute((field * (phantoms.radii(128) < 62)).astype("f4"), "radon count=60").image
    scan = ((scan + random.normal(0, 20, scan.shape)) * unit).astype("f4")
    values = cli.compute(scan, "posterior center=63.5 signal=linear output=mean").values
    assert values["noise"] / unit == pytest.approx(20, rel=0.15)
    assert values["amplitude"] / unit == pytest.approx(2, rel=0.3)
    assert values["length"] == pytest.approx(5, rel=0.4)


@pytest.mark.parametrize(("views", "span", "noise"), [(16, 180, 0.3), (60, 120, 0.3), (90, 180, 0)])
def test_the_bars_cover_a_phantom(device, views, span, noise):
    scan = phantoms.ellipses_sinogram(64, np.arange(views) * span / views)
    scan = (scan + np.random.default_rng(2).normal(0, noise, scan.shape)).astype("f4")
    steps = f"posterior angles=0:{span} center=31.5"
    mean = device.compute(scan, f"{steps} output=mean").image
    deviation = device.compute(scan, f"{steps} samples=12").image
    errors = (abs(mean - phantoms.ellipses(64)) / (deviation + 1e-9))[phantoms.radii(64) < 30]
    assert np.mean(errors < 2) > 0.85
    assert np.mean(errors < 0.25) < 0.7


def test_a_diverging_beam_gives_the_volume(device):
    steps = "flat-field minus-log bin factor=8"
    result = device.compute("sample:cone", f"{steps} posterior output=mean")
    usual = device.compute("sample:cone", f"{steps} reconstruct")
    assert relative_error(result.image, usual.image) < 0.25


def test_an_empty_scan_and_impossible_settings(cli):
    assert not cli.compute(np.zeros((9, 16), "f4"), "posterior center=7.5").image.any()
    cli.save("in.npy", phantoms.disc_sinogram())
    cli.fail(1, "run in.npy posterior noise=1e-20 -o out.npy", "too far apart")
    cli.fail(1, "run in.npy posterior projector=log-polar -o out.npy", "transpose")


def test_the_tutorial_s_porosity(device):
    scan = documented_steps("error-bars.md", "sample:pores")
    device.succeed(f"run sample:pores {scan} --backend {device.backend}")
    steps = documented_steps("error-bars.md", "scan.npy")
    sweep = "--sweep posterior.seed=1:5:5 --table porosity.csv"
    device.succeed(f"run scan.npy {steps} {sweep} --backend {device.backend}")
    fractions = device.load_table("porosity.csv")["fraction"]
    assert fractions.mean() == pytest.approx(0.0477, abs=0.003)
    assert 0.0002 < fractions.std() < 0.003
