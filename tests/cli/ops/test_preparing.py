"""Automatic and local thresholds, backgrounds and stains."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import color, data, filters

from harness import assert_close, noise


def spots(*shape, radius=5, count=14):
    random = np.random.default_rng(shape)
    seeds = np.ones(shape, bool)
    seeds[tuple(random.integers(0, shape, (count, len(shape))).T)] = False
    return ndimage.distance_transform_edt(seeds) <= radius


def shading(*shape):
    axes = np.indices(shape) / np.reshape(shape, (-1,) + (1,) * len(shape))
    return (
        400
        + 200 * axes[-1]
        - 300 * ((axes - 0.4) ** 2).sum(0)
        + 10 * np.sin(axes[-2] * shape[-2] / 40)
    )


@pytest.mark.parametrize("method", ["li", "triangle", "yen", "isodata"])
def test_thresholds_equal_scikit_image(device, method):
    expect = getattr(filters, f"threshold_{method}")
    coins = data.coins()
    for image in (
        coins,
        255 - coins // 2,
        (coins + noise(*coins.shape) / 255).astype("f4") / 100 - 3,
    ):
        result = device.compute(image, f"threshold method={method}")
        assert result.values["value"] == pytest.approx(
            expect(image), abs=1e-4 * float(np.ptp(image))
        )
        np.testing.assert_array_equal(result.image, image > result.values["value"])
    scaled = device.compute(coins.astype("u2") * 257, f"threshold method={method}")
    assert scaled.values["value"] == pytest.approx(257 * float(expect(coins)))


@pytest.mark.parametrize("shape", [(60, 70), (12, 30, 34)])
def test_the_local_threshold_equals_scikit_image(device, shape):
    image = noise(*shape)
    result = device.compute(image, "threshold method=local radius=7 value=0").image
    assert np.mean(result != (image > filters.threshold_local(image, 15))) < 1e-3


def test_the_local_threshold_finds_spots_under_uneven_light(device):
    truth = spots(200, 240, count=30)
    image = (shading(200, 240) + 80 * truth + noise(200, 240) / 10).astype("f4")
    image[:, 100:104] = np.nan
    found = device.compute(image, "threshold method=local").image
    assert np.mean(found != truth & np.isfinite(image)) < 0.002
    assert not device.compute(np.full((40, 50), 0.3, "f4"), "threshold method=local").image.any()


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("shape", [(200, 240), (30, 70, 80)])
def test_the_background_goes_and_the_objects_keep_their_height(device, shape, sign):
    objects = sign * 100.0 * spots(*shape)
    objects += np.random.default_rng(0).normal(0, 8, shape)
    image = (shading(*shape) + objects).astype("f4")
    image[..., 20:23, :] = np.nan
    error = device.compute(image, "subtract-background radius=20").image - objects
    np.testing.assert_array_equal(np.isnan(error), np.isnan(image))
    assert abs(np.nanmean(error)) < 0.7
    assert np.nanstd(error) < 2.5


@pytest.mark.parametrize(
    ("stains", "matrix"), [("hdab", color.hdx_from_rgb), ("hed", color.hed_from_rgb)]
)
def test_stains_equal_scikit_image_up_to_a_scale(device, stains, matrix):
    image = data.immunohistochemistry()[:90, :120]
    result = device.compute(image, f"unmix stains={stains}").image
    expected = (
        6 * color.separate_stains(image, matrix) * np.linalg.norm(np.linalg.inv(matrix), axis=1)
    )
    assert_close(result, expected[..., : result.shape[2]], 1e-5)


@pytest.mark.parametrize("stains", ["he", "hdab"])
def test_the_stains_are_recognised(device, stains):
    image = data.immunohistochemistry()[:90, :120]
    if stains == "he":
        amounts = np.stack([0.9 * spots(60, 70), np.full((60, 70), 0.25)], axis=2)
        image = (255 * 10 ** -(amounts @ color.rgb_from_hed[:2])).astype("u1")
    expected = device.compute(image, f"unmix stains={stains}").image
    np.testing.assert_array_equal(device.compute(image, "unmix").image, expected)


@pytest.mark.parametrize("white", [1, 255])
def test_typed_stains_are_recovered_and_measured(device, white):
    vectors = np.array([[0.6, 0.8, 0], [0, 0.6, 0.8]])
    amounts = np.stack([0.9 * spots(60, 70), np.full((60, 70), 0.25)], axis=2)
    image = (white * 10 ** -(amounts @ vectors)).astype("f4")
    steps = "unmix 'stains=3,4,0; 0,3,4' threshold measure"
    table = device.compute(image, steps, table=True).table
    assert table["mean_0"] == pytest.approx(0.9, abs=1e-5)
    assert table["mean_1"] == pytest.approx(0.25, abs=1e-5)


def test_stains_that_cannot_be_unmixed_are_refused(cli):
    cli.fail(1, "run sample:shapes unmix -o out.npy", "colour image")
    cli.fail(2, "run sample:mixture unmix stains=1,2,3,2,4,6 -o out.npy", "too alike")
    cli.fail(2, "run sample:mixture unmix stains=1,2,3,4 -o out.npy", "R,G,B")
