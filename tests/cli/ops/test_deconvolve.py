"""deconvolve, against scikit-image away from the borders and an explicit matrix up to them."""

import numpy as np
import pytest
import tifffile
from scipy import ndimage, signal, special
from skimage import restoration

from harness import assert_close, noise


def by_matrix(measured, psf, iterations):
    units = np.eye(measured.size).reshape(-1, *measured.shape)
    blur = ndimage.convolve(units, psf[None] / psf.sum()).reshape(measured.size, -1).T
    estimate = np.ones(measured.size)
    for _ in range(iterations):
        estimate *= blur.T @ (measured.ravel() / (blur @ estimate)) / blur.sum(0)
    return estimate.reshape(measured.shape)


def deconvolve(device, data, psf, words):
    return device.compute(np.float32(data), f"deconvolve psf={device.save('psf.npy', psf)} {words}")


def test_a_constant_stays_up_to_the_borders(device):
    result = deconvolve(device, np.full((64, 64), 100), np.ones((5, 5)), "iterations=30")
    np.testing.assert_allclose(result.image, 100, atol=0.01)


@pytest.mark.parametrize(
    ("shape", "psf_shape"),
    [((21, 30), (5, 5)), ((21, 30), (2, 6)), ((26, 27), (25, 26)), ((7, 9, 10), (3, 4, 5))],
)
def test_equals_the_explicit_matrix(device, shape, psf_shape):
    measured, psf = 10 + noise(*shape), 50 + noise(*psf_shape).astype(float)
    result = deconvolve(device, measured, psf, "iterations=10")
    assert_close(result.image, by_matrix(measured, psf, 10), 2e-5)


def test_equals_scikit_image_inside(device):
    measured, psf = 10 + noise(90, 100), 50 + noise(5, 5)
    expected = restoration.richardson_lucy(measured, psf / psf.sum(), 6, clip=False)
    result = deconvolve(device, measured, psf, "iterations=6").image
    assert_close(result[25:-25, 25:-25], expected[25:-25, 25:-25], 2e-5)


@pytest.mark.parametrize(
    "psf",
    [np.ones((6, 6)), np.tril(np.ones((7, 7))), np.array([[0, 0, 0, 0, 5, 4, 3, 2, 1.0]] * 2)],
    ids=["even", "triangle", "comet"],
)
def test_a_point_returns_to_its_place(device, psf):
    point = np.zeros((40, 50))
    point[17, 30] = 1000
    result = deconvolve(device, ndimage.convolve(point, psf / psf.sum()), psf, "iterations=100")
    assert result.image[17, 30] > 900
    assert result.image.sum() == pytest.approx(1000, rel=1e-3)


def test_a_spot_off_the_middle_is_centred(device):
    spot = np.zeros((31, 31))
    spot[10, 22] = 1
    spot, measured = ndimage.gaussian_filter(spot, 1.5), 10 + noise(40, 50)
    result = deconvolve(device, measured, 70 * spot + 3, "iterations=8 psf-background=3")
    assert (result.values["psf_x"], result.values["psf_y"]) == (22, 10)
    preset = device.compute(measured, "deconvolve sigma=1.5 iterations=8")
    assert_close(result.image, preset.image, 1e-4)
    found = deconvolve(device, measured, 70 * spot + 0.1, "iterations=8")
    assert_close(found.image, preset.image, 1e-4)
    noisy = 7000 * spot + np.random.default_rng(0).normal(100, 3, spot.shape)
    assert_close(deconvolve(device, measured, noisy, "iterations=8").image, preset.image, 0.1)


def save_with_size(device, name, array, pixel, spacing):
    metadata = {"axes": "ZYX", "unit": "um", "spacing": spacing}
    resolution = (1 / pixel, 1 / pixel)
    tifffile.imwrite(
        device.place(name), array, imagej=True, resolution=resolution, metadata=metadata
    )
    return name


@pytest.mark.parametrize(("pixel", "spacing"), [(0.05, 0.1), (0.13, 0.5), (0.3, 0.2)])
def test_a_psf_is_resampled_to_the_voxels(device, pixel, spacing):
    def spot(shape, pixel, spacing):
        z, y, x = np.indices(shape) - np.reshape(shape, (3, 1, 1, 1)) // 2
        squares = (z * spacing / 1.2) ** 2 + (y * y + x * x) * (pixel / 0.6) ** 2
        return np.exp(-squares / 2).astype(np.float32)

    def sharpen(pixel, spacing):
        shape = (2 * int(4.8 / spacing), 2 * int(2.4 / pixel), 2 * int(2.4 / pixel) + 1)
        psf = save_with_size(device, "psf.tif", spot(shape, pixel, spacing), pixel, spacing)
        return device.compute(image, f"deconvolve psf={psf} iterations=5").image

    image = save_with_size(device, "image.tif", spot((21, 31, 31), 0.2, 0.5), 0.2, 0.5)
    assert_close(sharpen(pixel, spacing), sharpen(0.2, 0.5), 0.05)


def test_airy(device):
    r = np.maximum(np.hypot(*np.mgrid[-10:11, -10:11]), 1e-9) * special.jn_zeros(1, 1) / 3
    psf = (special.j1(r) / r) ** 2 * (r < special.jn_zeros(1, 4)[3])
    measured = 10 + noise(24, 25)
    result = device.compute(measured, "deconvolve psf=airy radius=3 iterations=5")
    assert_close(result.image, by_matrix(measured, psf, 5), 2e-5)


@pytest.mark.parametrize(("words", "sigma_z"), [("", 0.7), ("sigma-z=1.2", 1.2), ("sigma-z=0", 0)])
def test_a_gaussian_in_a_volume(device, words, sigma_z):
    measured, point = 10 + noise(11, 8, 9), np.zeros((11, 7, 7))
    point[5, 3, 3] = 1
    psf = ndimage.gaussian_filter(point, (sigma_z, 0.7, 0.7))
    result = device.compute(measured, f"deconvolve sigma=0.7 iterations=6 {words}")
    assert_close(result.image, by_matrix(measured, psf, 6), 2e-5)


@pytest.mark.parametrize("psf_shape", [(3, 5), (3, 5, 5), (27, 27)])
def test_zeros_negatives_and_gaps_stay_sound(device, psf_shape):
    data = np.zeros((6, 40, 50), np.float32)
    data[1:, 10:30, 10:30] = noise(5, 20, 20) - 50
    data[2, 15, 15], data[3, 0, 0] = np.nan, np.inf
    result = deconvolve(device, data, 50 + noise(*psf_shape), "iterations=40")
    assert "not finite" in result.stderr
    assert "negative" in result.stderr
    assert result.image.min() >= 0
    assert result.image.sum() == pytest.approx(data[np.isfinite(data)].clip(0).sum(), rel=0.02)


@pytest.mark.parametrize(
    ("psf", "cause"),
    [
        (np.zeros((5, 5)), "no weight"),
        (np.full((5, 5), np.nan), "finite"),
        (np.ones((5, 5, 5)), "stack"),
    ],
)
def test_a_bad_psf_is_refused(cli, psf, cause):
    words = f"{cli.save('in.npy', noise(9, 9))} deconvolve psf={cli.save('psf.npy', psf)}"
    cli.fail(1, f"run {words} -o out.npy", "psf", cause)


def test_a_measured_bead_sharpens_its_stack(device, public_file):
    beads = device.compute(
        public_file("images/psf_blur/Bead_Image1_crop.tif"), "median size=1"
    ).image
    z, y, x = np.unravel_index(ndimage.gaussian_filter(beads, 1).argmax(), beads.shape)
    device.save(
        "bead.npy", beads[max(z - 7, 0) : z + 8, max(y - 12, 0) : y + 13, max(x - 12, 0) : x + 13]
    )
    stack = public_file("images/psf_blur/DeconvolutionSampleVerticalGrid1AU-crop.tif")
    before = device.compute(stack, "median size=1").image
    after = device.compute(stack, "deconvolve psf=bead.npy psf-background=1 iterations=15").image
    assert after.mean() == pytest.approx(before.mean(), rel=0.05)
    assert ndimage.gaussian_filter(after, 2).std() > 1.3 * ndimage.gaussian_filter(before, 2).std()


@pytest.mark.parametrize(
    "extent", ["border=reflect", "border=wrap", "border=constant", "extent=full"]
)
def test_convolve_takes_a_stack_as_kernel(device, extent):
    volume, kernel = noise(9, 20, 21), noise(4, 3, 6) / 255 - 0.3
    if extent == "extent=full":
        expected = signal.convolve(volume.astype(float), kernel)
    else:
        expected = ndimage.convolve(volume.astype(float), kernel, mode=extent.split("=")[1])
    step = f"convolve kernel={device.save('kernel.npy', kernel)} {extent}"
    assert_close(device.compute(volume, step).image, expected, 2e-6)
    for start, end in [(0, 2), (4, 6), (len(expected) - 2, len(expected))]:
        part = device.compute(volume, f"{step} --slices {start}:{end}").image
        assert_close(part, expected[start:end], 4e-6)
