"""Whole jobs on real files."""

import numpy as np
import pytest
from PIL import Image
from skimage import feature, transform
from sklearn.mixture import GaussianMixture

from harness import assert_close, quote


def test_tooth_splits_into_air_dentine_and_enamel(device, public_file):
    steps = "flat-field minus-log em center=296 iterations=5 subsets=10 gmm classes=3"
    tooth = quote(public_file("tomo/tooth.h5"))
    device.succeed(f"run {tooth} {steps} --backend {device.backend} -o t.png --table t.csv")
    np.testing.assert_allclose(device.load_table("t.csv")["mean_0"], [0, 0.0046, 0.0077], atol=4e-4)
    picture = device.load_picture("t.png")
    assert picture.shape == (640, 640, 3)
    _, areas = np.unique(picture.reshape(-1, 3), axis=0, return_counts=True)
    assert (areas > 10_000).sum() == 3


def test_centre_of_the_tooth(device, public_file):
    result = device.compute(public_file("tomo/tooth.h5"), "flat-field minus-log reconstruct")
    assert result.image.shape == (2, 640, 640)
    assert result.values["center"] == pytest.approx(296, abs=1)


def test_centre_of_a_tiff_series(device, public_file):
    scan = public_file("tomo/savu_tiff_series")
    flat, dark, angles = (
        quote(scan / name) for name in ("flat_00001.tiff", "dark_00001.tiff", "angles_91.txt")
    )
    steps = f"flat-field flat={flat} dark={dark} minus-log reconstruct angles={angles}"
    result = device.compute(scan / "tiffs", f"{steps} --slices 70:71")
    assert result.values["center"] == pytest.approx(86, abs=1)


@pytest.mark.parametrize("name", ["savu_tiff_series", "savu_rows68-79_nxtomo.nxs"])
def test_centre_of_a_scan_that_brings_its_own_fields(device, public_file, name):
    first = 70 if name.endswith("series") else 2
    steps = f"flat-field minus-log remove-stripes reconstruct --slices {first}:{first + 1}"
    result = device.compute(public_file(f"tomo/{name}"), steps)
    assert result.values["center"] == pytest.approx(86, abs=1)
    assert "uncertain" not in result.stderr


def test_centre_of_a_full_turn_of_neutrons(device, public_file):
    path = public_file("tomo/sinogram_360_neutron_image.tif")
    result = device.compute(path, "flat-field air=0:30 minus-log reconstruct angles=0:360:closed")
    assert "uncertain" not in result.stderr
    assert np.isfinite(result.image).all()
    assert result.values["center"] == pytest.approx(245, abs=1)


def test_stains_are_told_apart(device, public_file):
    path = public_file("images/microscopy/ihc.png")
    result = device.compute(path, "gmm classes=3 covariance=full", table=True)
    brownness = result.table["mean_0"] - result.table["mean_2"]
    assert brownness[0] > 30
    assert brownness.min() < 5
    assert result.table["weight"].min() > 0.1
    pixels = np.asarray(Image.open(path)).reshape(-1, 3).astype(float)
    peer = GaussianMixture(3, random_state=0).fit(pixels[::13])
    assert result.values["log_likelihood"] > peer.score(pixels) - 0.02


def test_mortar_lines_of_a_brick_wall(device, public_file):
    path = public_file("images/lines_circles/brick.png")
    steps = "canny sigma=2 low=20 high=40 hough-lines angles=180 threshold=0.5"
    table = device.compute(path, steps, table=True).table
    edges = feature.canny(np.asarray(Image.open(path), float), 2, 20, 40)
    _, angles, rhos = transform.hough_line_peaks(*transform.hough_line(edges))
    assert len(rhos) >= 10
    expected = set(zip(np.degrees(angles).round(), rhos, strict=True))
    assert set(zip(table["angle"].round(), table["rho"], strict=True)) == expected


def test_retina_unwraps(device, public_file):
    photograph = Image.open(public_file("images/microscopy/retina.jpg"))
    photograph.save(device.place("retina.png"), compress_level=1)
    result = device.compute("retina.png", "log-polar radius=700").image
    pixels = np.asarray(photograph, float)
    expected = transform.warp_polar(pixels, radius=700, scaling="log", channel_axis=2)
    # Positions near 1400 are off by 1e-4 pixels, on slopes of up to half the range a pixel.
    assert_close(result, expected, 5e-5)
