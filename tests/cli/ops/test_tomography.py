"""flat-field, minus-log, radon, reconstruct and em against known answers and scikit-image."""

import numpy as np
import pytest
from skimage.transform import iradon

import phantoms
from harness import assert_close, noise, relative_error
from phantoms import HALF_TURN, assert_is_disc, disc_sinogram

# Linear interpolation widens a blob of sigma 3 by a variance of 1/6, which lowers it by 2%.
BLOB_ERROR = 0.02


def test_flat_field_and_minus_log(device):
    flats, darks = 3000 + noise(5, 6, 33), noise(7, 6, 33)
    counts = 500 + 8 * noise(11, 6, 33)
    device.save("flats.npy", flats)
    device.save("darks.npy", darks)
    result = device.compute(counts, "flat-field flat=flats.npy dark=darks.npy minus-log")
    flat, dark = flats.mean(0, dtype=float), darks.mean(0, dtype=float)
    assert_close(result.image, -np.log((counts - dark) / (flat - dark)), 1e-6)
    assert result.values["bad_pixels"] == 0


@pytest.mark.parametrize("shape", [(1, 7), (211, 237)])
def test_minus_log_over_its_whole_range(device, shape):
    image = np.exp(noise(*shape) * 20 / 255 - 15)
    image[0, :7] = 1, 0, -1, np.nan, np.inf, -np.inf, np.finfo(np.float32).tiny
    expected = -np.log(np.maximum(image.astype(float), 1e-6))
    result = device.compute(image, "minus-log").image
    np.testing.assert_allclose(result, expected, rtol=0, atol=2e-6)


def test_bad_pixels_stay_local_and_are_counted(device):
    counts, flat, dark = (np.full((16, 20), level, np.float32) for level in (600, 1100, 100))
    counts[3, 4], flat[9, 12] = 50, 100
    device.save("flat.npy", flat)
    device.save("dark.npy", dark)
    result = device.compute(counts, "flat-field flat=flat.npy dark=dark.npy minus-log")
    assert np.isfinite(result.image).all()
    np.testing.assert_allclose(result.image[(counts == 600) & (flat == 1100)], 0.693147, atol=1e-6)
    assert result.values["bad_pixels"] == 2


def test_a_lone_sample_of_no_counts_is_repaired_and_an_opaque_shadow_kept(device):
    counts = np.full((6, 20), 500, np.float32)
    counts[:, 1:4], counts[:, 14:17] = 1000, 0
    expected = counts / 1000
    counts[2:5, 9] = counts[0, 19] = 0
    result = device.compute(counts, "flat-field air=1:4")
    assert_close(result.image, expected, 1e-6)
    assert result.values["bad_pixels"] == 4


@pytest.mark.parametrize(
    ("size", "words", "angles"),
    [
        (97, "count=180", HALF_TURN),
        (96, "count=50 angles=-30:330", np.linspace(-30, 330, 50, endpoint=False)),
        (96, "count=5 angles=0:180:closed", np.linspace(0, 180, 5)),
    ],
    ids=["odd", "full-turn", "closed"],
)
def test_radon_of_blobs(device, size, words, angles):
    result = device.compute(phantoms.blobs(size), f"radon {words}").image
    assert_close(result, phantoms.blobs_sinogram(size, angles), BLOB_ERROR)
    np.testing.assert_allclose(result.sum(1), phantoms.blobs(size).sum(), rtol=2e-3)


def test_radon_of_ellipses(device):
    result = device.compute(phantoms.ellipses(256), "radon count=180").image
    assert relative_error(result, phantoms.ellipses_sinogram(256)) < 0.01


@pytest.mark.parametrize(
    ("size", "count", "name"),
    [(65, 50, "ramp"), (257, 181, "ramp"), (129, 90, "shepp-logan"), (129, 90, "cosine")],
)
def test_reconstruct_equals_iradon(device, size, count, name):
    angles = np.linspace(0, 180, count, endpoint=False)
    sinogram = phantoms.ellipses_sinogram(size, angles)
    steps = f"reconstruct method=direct filter={name} center={size // 2}"
    result = device.compute(sinogram, steps).image
    expected = iradon(sinogram.T.astype(float), angles, filter_name=name)
    inside = phantoms.radii(size) <= size // 2 - 1
    # The ramp takes differences of values about 100 times the result, each rounded to 6e-8.
    assert_close(result[inside], expected[inside], 3e-5)


def test_every_filter_has_the_same_scale(device):
    for name in set(device.choices("reconstruct", "filter")) - {"none"}:
        assert_is_disc(device.compute(disc_sinogram(), f"reconstruct filter={name}").image)


@pytest.mark.parametrize(
    ("count", "span"), [(37, "0:180"), (720, "0:180"), (200, "0:360"), (31, "0:180:closed")]
)
def test_scale_ignores_the_angles(device, count, span):
    sinogram = disc_sinogram(angles=np.zeros(count))
    assert_is_disc(device.compute(sinogram, f"reconstruct angles={span}").image)


@pytest.mark.parametrize(
    ("steps", "share"), [("reconstruct", 0.01), ("em iterations=50", 0.03)], ids=["fbp", "em"]
)
def test_values_are_per_centimetre_once_the_pixel_size_is_known(device, steps, share):
    result = device.compute(disc_sinogram(), f"{steps} --pixel-size 10um")
    assert_is_disc(result.image, 1000, share)


def test_projecting_and_rebuilding_keeps_the_unit(device):
    result = device.compute(phantoms.blobs(97), "radon count=180 reconstruct --pixel-size 10um")
    assert_close(result.image, phantoms.blobs(97), 3 * BLOB_ERROR)


def squares():
    image = np.zeros((128, 128), np.float32)
    image[30:46, 70:86], image[80:96, 40:56] = 1000, -400
    return image


def test_orientation(device):
    result = device.compute(squares(), "radon count=360 reconstruct center=63.5").image
    np.testing.assert_allclose(result[34:42, 74:82], 1000, atol=14)
    np.testing.assert_allclose(result[84:92, 44:52], -400, atol=14)


def test_back_ends_rebuild_the_same_slice(cli, gpu):
    steps = "radon count=360 reconstruct"
    difference = cli.compute(squares(), steps).image - gpu.compute(squares(), steps).image
    assert np.sqrt(np.mean(difference**2)) < 1e-3 * 1400


@pytest.mark.parametrize("size", [128, 129])
def test_axis_is_in_the_middle(device, size):
    result = device.compute(disc_sinogram(size), "reconstruct")
    assert result.values["center"] == pytest.approx((size - 1) / 2, abs=0.05)
    mass = result.image * (phantoms.radii(size) < 40)
    for position in phantoms.grid(size):
        assert abs((mass * position).sum() / mass.sum()) < 0.05


@pytest.mark.parametrize("steps", ["reconstruct", "em iterations=3"])
def test_the_centre_reported_is_the_one_used(device, steps):
    sinogram = phantoms.ellipses_sinogram(128, center=70.25, scale=0.8)
    found = device.compute(sinogram, steps)
    assert found.values["center"] == pytest.approx(70.25, abs=0.25)
    typed = device.compute(sinogram, f"{steps} center={found.values['center']!r}")
    np.testing.assert_array_equal(found.image, typed.image)


@pytest.mark.parametrize("steps", ["reconstruct", "em iterations=12 subsets=8"])
def test_an_offset_axis_and_unordered_angles_from_a_file(device, steps):
    angles = np.random.default_rng(0).permutation(HALF_TURN) - 88.2
    device.write("angles.txt", "\n".join(map(str, angles)))
    sinogram = phantoms.blobs_sinogram(96, angles, center=42.3)
    result = device.compute(sinogram, f"{steps} center=42.3 angles=angles.txt")
    assert_close(result.image, phantoms.blobs(96), 2 * BLOB_ERROR)


def test_unevenly_spaced_angles_are_weighted(device):
    angles = np.concatenate([np.arange(0, 60, 0.25), np.arange(60, 180, 1.5)])
    device.write("angles.txt", "\n".join(map(str, angles)))
    sinogram = phantoms.blobs_sinogram(97, angles)
    result = device.compute(sinogram, "reconstruct center=48 angles=angles.txt")
    assert_close(result.image, phantoms.blobs(97), 2 * BLOB_ERROR)


def test_each_detector_row_becomes_a_slice(device):
    gains = np.arange(1, 8, dtype=np.float32)[:, None]
    projections = phantoms.blobs_sinogram(97)[:, None, :] * gains
    result = device.compute(projections, "reconstruct --slices 1:6").image
    assert_close(result / gains[1:6, None], np.stack([phantoms.blobs(97)] * 5), 2 * BLOB_ERROR)


@pytest.mark.parametrize("subsets", [1, 3, 7, 16])
def test_subsets(device, subsets):
    steps = f"em strength=0 subsets={subsets} iterations={-(-50 // subsets)}"
    image = device.compute(disc_sinogram(), steps).image
    assert np.isfinite(image).all()
    assert image.min() >= 0
    assert_is_disc(image, share=0.03)


def test_em_of_nothing_is_nothing(device):
    result = device.compute(np.zeros((180, 129), np.float32), "em iterations=5 subsets=3", True)
    assert not result.image.any()
    assert np.isfinite(result.table["log_likelihood"]).all()


def test_em_stays_sound_and_its_likelihood_rises(device):
    clean = phantoms.ellipses_sinogram(128, np.linspace(0, 180, 192, endpoint=False))
    noisy = clean + np.random.default_rng(0).normal(0, 0.01 * clean.max(), clean.shape)
    for projector in set(device.choices("em", "projector")) - {"auto"}:
        steps = f"em strength=0 iterations=300 center=63.5 projector={projector}"
        result = device.compute(noisy.astype(np.float32), steps, table=True)
        assert relative_error(result.image, phantoms.ellipses(128)) < 0.25
        assert len(result.table["iteration"]) == 300
        assert (np.diff(result.table["log_likelihood"][:50]) > 0).all()
