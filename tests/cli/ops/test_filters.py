"""gaussian and convolve against SciPy."""

import numpy as np
import pytest
from scipy import ndimage, signal

from harness import assert_close, noise

BORDERS = ["reflect", "mirror", "nearest", "wrap", "constant"]

# A float32 sum of n terms errs by about sqrt(n) * 6e-8 of its size.
GAUSSIAN_ERROR = 3e-6  # two or three sums of up to 200 terms
CONVOLVE_ERROR = 1e-5  # up to 4000 terms, or two FFTs


def signed_kernel(*shape):
    return (noise(*shape, seed=1) - 100) / 64


@pytest.mark.parametrize(
    ("shape", "sigma", "border"),
    [
        *[((67, 131), 2.3, border) for border in BORDERS],
        *[((5, 7), 6, border) for border in BORDERS],
        ((1, 1), 1, "mirror"),
        ((1, 40), 1.5, "constant"),
        ((40, 1), 1.5, "reflect"),
        ((33, 35), 0.1, "reflect"),
        ((257, 301), 25, "reflect"),
        ((19, 33, 41), 1.7, "reflect"),
        ((6, 9, 11), 2, "wrap"),
        ((6, 9, 11), 1, "constant"),
    ],
    ids=str,
)
def test_gaussian(device, shape, sigma, border):
    image = noise(*shape)
    result = device.compute(image, f"gaussian sigma={sigma} border={border}").image
    assert result.dtype == np.float32
    expected = ndimage.gaussian_filter(image.astype(float), sigma, mode=border)
    assert_close(result, expected, GAUSSIAN_ERROR)


def test_gaussian_keeps_colours_apart_and_integers_unscaled(device):
    image = noise(31, 45, 3).astype(np.uint8)
    expected = ndimage.gaussian_filter(image.astype(float), (2, 2, 0))
    assert_close(device.compute(image, "gaussian sigma=2").image, expected, GAUSSIAN_ERROR)


@pytest.mark.parametrize("border", ["reflect", "wrap"])
def test_slices_of_a_gaussian_equal_those_of_the_whole(device, border):
    stack = noise(30, 20, 21)
    result = device.compute(stack, f"gaussian sigma=1.5 border={border} --slices 2:5").image
    expected = ndimage.gaussian_filter(stack.astype(float), 1.5, mode=border)[2:5]
    assert_close(result, expected, GAUSSIAN_ERROR)


@pytest.mark.parametrize(
    ("shape", "kernel_shape", "border"),
    [
        *[((45, 70), (4, 5), border) for border in BORDERS],
        *[((90, 101), (41, 38), border) for border in BORDERS],
        *[((6, 5), (15, 14), border) for border in BORDERS],
        ((1, 1), (3, 3), "reflect"),
        ((33, 34), (1, 8), "reflect"),
        ((130, 67), (13, 13), "reflect"),
        ((128, 128), (63, 63), "reflect"),
    ],
    ids=str,
)
def test_convolve(device, shape, kernel_shape, border):
    image, kernel = noise(*shape), signed_kernel(*kernel_shape)
    device.save("kernel.npy", kernel)
    result = device.compute(image, f"convolve kernel=kernel.npy border={border}").image
    assert_close(result, ndimage.convolve(image.astype(float), kernel, mode=border), CONVOLVE_ERROR)


@pytest.mark.parametrize("flaw", [0, 2e-3], ids=["separable", "nearly-separable"])
def test_convolve_with_an_outer_product(device, flaw):
    image = noise(50, 61)
    kernel = np.outer(signed_kernel(6), signed_kernel(9))
    kernel[1, 2] += flaw * np.abs(kernel).max()
    device.save("kernel.npy", kernel)
    result = device.compute(image, "convolve kernel=kernel.npy").image
    assert_close(result, ndimage.convolve(image.astype(float), kernel), CONVOLVE_ERROR)


@pytest.mark.parametrize(
    ("shape", "kernel_shape"), [((20, 31), (4, 3)), ((40, 33), (36, 45)), ((1, 1), (5, 6))], ids=str
)
def test_convolve_to_the_full_extent(device, shape, kernel_shape):
    image, kernel = noise(*shape), signed_kernel(*kernel_shape)
    device.save("kernel.npy", kernel)
    result = device.compute(image, "convolve kernel=kernel.npy extent=full").image
    assert_close(result, signal.convolve(image.astype(float), kernel), CONVOLVE_ERROR)


@pytest.mark.parametrize(("normalize", "divisor"), [("false", 1), ("true", 9.5)])
def test_convolve_with_a_typed_kernel(device, normalize, divisor):
    image = noise(20, 21, 3)
    kernel = np.array([[1, -2, 0.5], [3, 0, 7]]) / divisor
    result = device.compute(image, f"convolve 'kernel=1,-2,0.5;3,0,7' normalize={normalize}").image
    expected = [ndimage.convolve(plane, kernel) for plane in image.astype(float).transpose(2, 0, 1)]
    assert_close(result, np.dstack(expected), CONVOLVE_ERROR)


@pytest.mark.parametrize(
    ("border", "mode"),
    [
        ("reflect", "symmetric"),
        ("mirror", "reflect"),
        ("nearest", "edge"),
        ("wrap", "wrap"),
        ("constant", "constant"),
    ],
)
def test_convolve_with_a_kernel_far_longer_than_the_image(device, border, mode):
    image, column, row = noise(7, 10), noise(301, seed=1).round(), noise(201, seed=2).round()
    device.save("k.npy", np.outer(column, row))
    padded = np.pad(image.astype(float), [(150, 150), (100, 100)], mode)
    expected = signal.fftconvolve(padded, np.outer(column, row).astype(float), "valid")
    result = device.compute(image, f"convolve kernel=k.npy normalize=false border={border}")
    assert_close(result.image, expected, 1e-6)


def test_convolve_with_an_earlier_result(device):
    image = noise(9, 12)
    result = device.compute(image, "gaussian sigma=1 as=soft convolve from=input kernel=@soft")
    kernel = ndimage.gaussian_filter(image.astype(float), 1)
    assert_close(result.image, ndimage.convolve(image.astype(float), kernel), CONVOLVE_ERROR)


@pytest.mark.parametrize("side", [3, 41])
def test_a_missing_value_spoils_only_its_neighbourhood(device, side):
    image, kernel = noise(120, 130), signed_kernel(side, side)
    image[60, 70] = np.nan
    device.save("kernel.npy", kernel)
    result = device.compute(image, "convolve kernel=kernel.npy").image
    expected = ndimage.convolve(image.astype(float), kernel)
    is_known = np.isfinite(expected)
    np.testing.assert_array_equal(np.isfinite(result), is_known)
    assert_close(result[is_known], expected[is_known], CONVOLVE_ERROR)


def impulse_response(device, words):
    impulse = np.zeros((41, 41), np.float32)
    impulse[20, 20] = 1
    return device.compute(impulse, f"convolve {words}").image


@pytest.mark.parametrize(
    ("words", "reference"),
    [
        ("kernel=box size=5", lambda image: ndimage.uniform_filter(image, 5)),
        ("kernel=laplacian", ndimage.laplace),
        ("kernel=sharpen", lambda image: image - ndimage.laplace(image)),
        ("kernel=sobel", lambda image: ndimage.sobel(image, 1)),
        ("kernel=Sobel angle=90", lambda image: -ndimage.sobel(image, 0)),
        ("kernel=emboss angle=180", lambda image: image - ndimage.sobel(image, 1) / 2),
        ("kernel=motion size=7 angle=90", lambda image: ndimage.uniform_filter1d(image, 7, 0)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_presets(device, words, reference):
    image = noise(30, 37)
    result = device.compute(image, f"convolve {words}").image
    assert_close(result, reference(image.astype(float)), CONVOLVE_ERROR)


def test_disc_and_slanted_motion(device):
    rows, columns = np.indices((41, 41)) - 20
    disc = impulse_response(device, "kernel=disc size=20")
    assert disc.sum() == pytest.approx(1)
    np.testing.assert_allclose(disc[np.hypot(rows, columns) < 9], 1 / (np.pi * 100), rtol=2e-3)
    motion = impulse_response(device, "kernel=motion size=30 angle=30")
    assert (motion * columns**2).sum() == pytest.approx(0.75 * 30**2 / 12, rel=0.02)
    assert (motion * columns * -rows).sum() == pytest.approx(3**0.5 / 4 * 30**2 / 12, rel=0.02)


def test_gabor_passes_only_its_own_stripes(device):
    rows, columns = np.indices((80, 80))
    own, across = (np.cos(2 * np.pi * (columns + sign * rows) / 2**0.5 / 6) for sign in (-1, 1))
    image = (100 + own + across).astype(np.float32)
    result = device.compute(image, "convolve kernel=gabor wavelength=6 angle=45").image
    assert_close(result[12:-12, 12:-12], own[12:-12, 12:-12], 2e-3)


@pytest.mark.parametrize(
    "text",
    ["[1 -2 .5; 3 0 7]", "[[1, -2, 1/2], [3, 0, 7]]", " 1,\u22122,5e-1 ; 3,0,+7; ", "k.CSV"],
    ids=["matlab", "python", "loose", "file"],
)
def test_a_kernel_however_it_is_typed(cli, text):
    cli.write("k.CSV", "\ufeff1;-2;0,5\r\n3;0;7\r\n")
    response = impulse_response(cli, f"'kernel={text}'")
    np.testing.assert_array_equal(response[19:21, 19:22], [[1, -2, 0.5], [3, 0, 7]])


@pytest.mark.parametrize("text", ["0,5 0,5", "1,,2", "1/0", "1,2;3,4,5", "1..2"])
def test_a_doubtful_kernel_is_refused(cli, text):
    cli.fail(2, f"run sample:shapes convolve 'kernel={text}'", "kernel")


def test_gaussian_minds_the_voxel_size(device):
    stack = noise(15, 20, 21)
    result = device.compute(stack, "gaussian sigma=3 --pixel-size 1,1,4um").image
    assert_close(result, ndimage.gaussian_filter(stack.astype(float), (0.75, 3, 3)), GAUSSIAN_ERROR)
