"""polar and log-polar against scikit-image."""

import numpy as np
import pytest
from skimage.transform import warp_polar

import phantoms
from harness import assert_close, noise

# A float32 position near 128 is off by up to 1.5e-5 pixels, on a slope of the whole range a pixel.
WARP_ERROR = 3e-5

SCALINGS = {"polar": "linear", "log-polar": "log"}
pytestmark = pytest.mark.parametrize("operation", SCALINGS)


@pytest.mark.parametrize("shape", [(64, 90), (47, 33, 3)], ids=str)
def test_defaults(device, operation, shape):
    image = noise(*shape)
    channel_axis = 2 if len(shape) == 3 else None
    expected = warp_polar(
        image.astype(float), scaling=SCALINGS[operation], channel_axis=channel_axis
    )
    assert_close(device.compute(image, operation).image, expected, WARP_ERROR)


@pytest.mark.parametrize(("x", "y", "radius"), [(70.25, 30.5, 28.5), (-6, 99, 80)])
def test_given_geometry(device, operation, x, y, radius):
    image = noise(101, 120)
    result = device.compute(image, f"{operation} center={x},{y} radius={radius} angles=97 radii=53")
    expected = warp_polar(
        image.astype(float),
        (y, x),
        radius=radius,
        output_shape=(97, 53),
        scaling=SCALINGS[operation],
    )
    assert_close(result.image, expected, WARP_ERROR)


def test_inverse_returns_to_the_picture(device, operation):
    image = phantoms.blobs(101)[:90] + 1
    steps = f"{operation} center=45,48 radius=40 angles=720 radii=600 {operation} inverse=true"
    result = device.compute(image, steps).image
    assert result.shape == image.shape
    rows, columns = np.indices(image.shape)
    r = np.hypot(columns - 45, rows - 48)
    ring = (r > 1.5) & (r < 39)
    # Each bilinear pass errs by up to a quarter of the curvature, 1/9, times its spacing squared.
    assert_close(result[ring], image[ring], 0.015)
