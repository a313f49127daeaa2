"""gray, channel, crop, bin, project, transform, spectrum, radial-profile and drawn masks."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import color, measure, transform

from harness import assert_close, noise


def test_gray_and_channel(device):
    image = noise(20, 31, 3)
    assert_close(device.compute(image, "gray").image, color.rgb2gray(image), 1e-6)
    np.testing.assert_array_equal(device.compute(image, "channel index=2").image, image[..., 2])
    stack = noise(5, 2, 20, 31)
    assert_close(device.compute(stack, "gray --axes ZCYX").image, stack.mean(1), 1e-6)
    np.testing.assert_array_equal(
        device.compute(stack, "channel index=1 --axes ZCYX").image, stack[:, 1]
    )


def test_crop(device):
    stack = noise(9, 20, 31)
    result = device.compute(stack, "crop x=3 y=5 width=17 z=2 depth=6 --slices 1:").image
    np.testing.assert_array_equal(result, stack[3:8, 5:, 3:20])


def test_labels_survive_cropping_and_turning(device):
    labels = device.compute(noise(20, 31), "gmm classes=4").image
    result = device.compute(noise(20, 31), "gmm classes=4 crop x=2 transform angle=90 extent=full")
    assert result.image.dtype == np.uint32
    np.testing.assert_array_equal(result.image, np.rot90(labels[:, 2:]))


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ("crop x=31", "x: 31"),
        ("crop y=5 height=16", "height"),
        ("channel index=1", "index"),
        ("bin factor=21", "factor"),
        ("gmm bin", "labels"),
        ("radial-profile mask=small.npy", "mask"),
        ("register", "reference"),
        ("register reference=small.npy", "reference"),
    ],
)
def test_impossible_parameters(cli, steps, cause):
    cli.save("in.npy", noise(20, 31))
    cli.save("small.npy", noise(20, 30))
    cli.fail(1, f"run in.npy {steps} -o out.npy", cause)


@pytest.mark.parametrize(
    ("shape", "words", "block", "method"),
    [
        ((20, 31), "factor=3", (3, 3), np.mean),
        ((20, 31, 3), "method=sum", (2, 2, 1), np.sum),
        ((20, 31), "factor=1", (1, 1), np.mean),
        ((23, 600, 3), "factor=7", (7, 7, 1), np.mean),
        ((300, 600), "factor=256", (256, 256), np.mean),
        ((300, 600), "factor=257", (257, 257), np.mean),
        ((7, 20, 31), "", (2, 2, 2), np.mean),
        ((7, 20, 301), "factor=3", (3, 3, 3), np.mean),
        ((7, 20, 31), "--pixel-size 1,1,5um", (1, 2, 2), np.mean),
    ],
)
def test_bin(device, shape, words, block, method):
    image = noise(*shape)
    whole = image[tuple(slice(n // b * b) for n, b in zip(shape, block, strict=True))]
    expected = measure.block_reduce(whole.astype(float), block, method)
    assert_close(device.compute(image, f"bin {words}").image, expected, 1e-7)


def test_the_pixel_size_follows(cli):
    cli.save("in.npy", noise(8, 20, 30))
    steps = "crop x=2 bin transform scale=4 --pixel-size 0.5um"
    cli.succeed(f"run in.npy {steps} -o out.h5")
    assert cli.json("info out.h5")["pixel_size"] == pytest.approx([0.25, 0.25, 1])


@pytest.mark.parametrize("method", ["max", "mean", "sum", "min"])
@pytest.mark.parametrize("words", ["--memory 1M", "--axes TYX"], ids=["batches", "time"])
def test_project(device, method, words):
    stack = noise(70, 50, 61) - 100
    stack[33, 4, 5] = np.nan
    result = device.compute(stack, f"project method={method} {words}").image
    np.testing.assert_allclose(result, getattr(stack.astype(float), method)(0), rtol=1e-7)


@pytest.mark.parametrize(
    ("words", "reference"),
    [
        ("angle=90 extent=full", np.rot90),
        ("angle=-180", lambda image: image[::-1, ::-1]),
        ("flip=x", np.fliplr),
        ("flip=y angle=270 extent=full", lambda image: np.rot90(np.flipud(image), 3)),
        ("dx=3 dy=-2", lambda image: np.pad(image, ((0, 2), (3, 0)))[2:, :-3]),
        (
            "scale=3 extent=full interpolation=nearest",
            lambda image: image.repeat(3, 0).repeat(3, 1),
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_exact_transforms(device, words, reference):
    image = noise(20, 31)
    image[7, 9] = np.nan
    np.testing.assert_array_equal(
        device.compute(image, f"transform {words}").image, reference(image)
    )


def test_transform_equals_scikit_image_and_scipy(device):
    image = noise(40, 53).astype(float)
    turned = device.compute(image, "transform angle=24").image
    assert_close(turned, transform.rotate(image, 24, clip=False), 1e-6)
    middle = np.array([19.5, 26])
    offset = middle - (middle + np.array([-2.25, 4.5])) / 1.3
    expected = ndimage.affine_transform(
        image, np.eye(2) / 1.3, offset, order=1, mode="grid-constant"
    )
    assert_close(device.compute(image, "transform scale=1.3 dx=4.5 dy=-2.25").image, expected, 1e-6)


@pytest.mark.parametrize("shape", [(32, 48), (37, 53), (1, 9), (6, 1)], ids=str)
def test_spectrum(device, shape):
    image = noise(*shape) - 128
    expected = np.abs(np.fft.fftshift(np.fft.fft2(image.astype(float))))
    assert_close(device.compute(image, "spectrum output=magnitude").image, expected, 1e-6)
    assert_close(device.compute(image, "spectrum").image, np.log1p(expected), 1e-4)
    window = np.outer(*(np.sin(np.pi * (np.arange(n) + 0.5) / n) ** 2 for n in shape))
    power = np.abs(np.fft.fftshift(np.fft.fft2(image * window))) ** 2
    assert_close(device.compute(image, "spectrum output=power window=hann").image, power, 2e-6)


@pytest.mark.parametrize("center", [(26, 19.5), (10.3, 31), (0, 0), (-20.5, 70)], ids=str)
def test_radial_profile(device, center):
    image, mask = noise(40, 53), noise(40, 53, seed=1) > 60
    image[5, 6] = np.nan
    device.save("mask.npy", mask)
    steps = f"radial-profile center={center[0]},{center[1]} mask=mask.npy --pixel-size 2um"
    table = device.compute(image, steps, table=True).table
    rows, columns = np.indices(image.shape)
    counted = mask & np.isfinite(image)
    rings = np.floor(np.hypot(columns - center[0], rows - center[1]) + 0.5).astype(int)[counted]
    radii = np.unique(rings)
    np.testing.assert_array_equal(table["radius"], radii)
    np.testing.assert_array_equal(table["radius_um"], 2 * radii)
    np.testing.assert_array_equal(table["count"], np.bincount(rings)[radii])
    np.testing.assert_allclose(table["mean"], ndimage.mean(image[counted], rings, radii), rtol=1e-9)


def test_the_profile_of_a_spectrum_peaks_at_the_frequency(device):
    stripes = np.tile(np.cos(2 * np.pi * 9 * np.arange(64) / 64), (64, 1))
    table = device.compute(stripes, "spectrum output=power radial-profile", table=True).table
    assert table["count"][0] == 1
    assert list(table["radius"][table["mean"] > 1]) == [9]


CORNERS = np.array([[3.2, 4.1], [45.7, 9.3], [20.1, 15.6], [60.4, 44.9], [-6.3, 30.2]])


@pytest.mark.parametrize(
    ("outline", "contains"),
    [
        ("rect:3,5,10,20", lambda x, y: (x >= 3) & (x < 13) & (y >= 5) & (y < 25)),
        ("ellipse:30,20,25,10", lambda x, y: 4 * (x - 30) ** 2 + 25 * (y - 20) ** 2 <= 2500),
        (
            "polygon:" + ",".join(map(str, CORNERS.ravel())),
            lambda x, y: measure.points_in_poly(np.column_stack([x, y]), CORNERS),
        ),
    ],
    ids=["rect", "ellipse", "polygon"],
)
def test_drawn_masks(device, outline, contains):
    image = noise(40, 53)
    rows, columns = np.indices(image.shape).reshape(2, -1)
    inside = image.ravel()[contains(columns, rows)]
    table = device.compute(image, f"radial-profile mask={outline}", table=True).table
    assert table["count"].sum() == inside.size
    assert table["count"] @ table["mean"] == pytest.approx(inside.sum(dtype=float), rel=1e-9)


@pytest.mark.parametrize("outline", ["rect:1,2,3", "ellipse:1,2,0,4", "polygon:1,2,3,4,5", "rect:"])
def test_a_malformed_outline_is_refused(cli, outline):
    cli.fail(2, f"run sample:shapes gmm mask={outline}", "mask", outline)
