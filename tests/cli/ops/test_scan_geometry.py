"""The projectors, the angles and the search for the axis."""

import numpy as np
import pytest

import phantoms
from harness import assert_close, noise, relative_error
from phantoms import HALF_TURN, assert_is_disc, disc_sinogram

METHODS = ["direct", "gridding", "log-polar"]
FULL_TURN = np.arange(360.0)
BLOB_ERROR = 0.04  # as in test_tomography, for two interpolations


def with_angles(device, angles):
    return "angles=" + device.write("angles.txt", "\n".join(map(str, angles)))


@pytest.mark.parametrize("method", METHODS)
def test_every_method_and_filter_has_the_same_scale(device, method):
    for name in set(device.choices("reconstruct", "filter")) - {"none"}:
        steps = f"reconstruct method={method} filter={name}"
        assert_is_disc(device.compute(disc_sinogram(), steps).image)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("size", "center"), [(96, 42.3), (97, 55.75)])
def test_methods_agree_in_axis_and_orientation(device, method, size, center):
    sinogram = phantoms.blobs_sinogram(size, HALF_TURN + 720 - 33, center)
    steps = f"reconstruct method={method} center={center} angles=687:867 --pixel-size 1cm"
    assert_close(device.compute(sinogram, steps).image, phantoms.blobs(size), BLOB_ERROR / 2)


@pytest.mark.parametrize("projector", ["gridding", "log-polar"])
@pytest.mark.parametrize("shape", [(96, 96), (81, 97)], ids=str)
def test_fast_projections_are_nearly_exact(device, projector, shape):
    margin = (shape[1] - shape[0]) // 2
    image = phantoms.blobs(shape[1])[margin : margin + shape[0]]
    result = device.compute(image, f"radon count=180 projector={projector}").image
    assert_close(result, phantoms.blobs_sinogram(shape[1]), 5e-4)


def test_a_volume_is_projected_and_rebuilt_channel_by_channel(device):
    gains = np.arange(1, 11, dtype=np.float32).reshape(5, 2, 1, 1)
    volume = phantoms.blobs(81) * gains
    result = device.compute(volume, "radon projector=gridding reconstruct --axes ZCYX").image
    assert_close(np.moveaxis(result, result.shape.index(2), 1), volume, BLOB_ERROR / 2)


@pytest.mark.parametrize("steps", ["reconstruct method", "em projector"])
def test_log_polar_refuses_uneven_angles_and_auto_does_not(cli, steps):
    angles = with_angles(cli, np.sort(noise(180)) * 180 / 255)
    cli.save("disc.npy", disc_sinogram())
    cli.fail(1, f"run disc.npy {steps}=log-polar {angles} -o out.npy", "log-polar", "uneven")
    assert_is_disc(cli.compute("disc.npy", f"{steps}=auto center=64 {angles}").image, share=0.03)


@pytest.mark.parametrize(
    "angles",
    [
        np.linspace(0, 360, 241),
        np.linspace(180, 0, 150, endpoint=False),
        np.linspace(0, 250, 251),
        np.arange(233) * 180 * (5**0.5 - 1) / 2,
        np.concatenate([HALF_TURN, HALF_TURN[:50], [0, 0, 0]]),
        np.linspace(-7200, -6120, 541),
    ],
    ids=["closed-turn", "backwards", "overscan", "golden", "repeats", "three-turns"],
)
def test_any_list_of_angles_gives_the_same_slice_and_axis(device, angles):
    sinogram = phantoms.blobs_sinogram(97, angles, 51.4)
    result = device.compute(sinogram, f"reconstruct {with_angles(device, angles)}")
    assert result.values["center"] == pytest.approx(51.4, abs=0.25)
    assert_close(result.image, phantoms.blobs(97), BLOB_ERROR)


def test_the_ends_of_a_limited_range_weigh_no_more_than_the_rest(device):
    def strength(row):
        sinogram = np.zeros((120, 65), np.float32)
        sinogram[row, 32] = 1
        return device.compute(sinogram, "reconstruct angles=0:120 center=32").image[32, 32]

    assert strength(0) == pytest.approx(strength(60), rel=1e-5)
    assert strength(60) == pytest.approx(np.pi / 120 / 4, rel=1e-3)


def seek_axes(cli, noise_level):
    """The error and the warning for samples of any size about an axis anywhere on the detector."""
    for seed in range(8):
        random = np.random.default_rng(seed)
        size, count = random.integers(150, 600), random.integers(120, 500)
        center = random.uniform(0.12, 0.88) * size
        closed = seed % 2 == 1
        angles = np.linspace(0, 180, count, endpoint=closed)
        clean = phantoms.ellipses_sinogram(size, angles, center, scale=random.uniform(0.4, 1.2))
        flaws = random.normal(0, 1, clean.shape) + random.normal(0, 0.5, size)
        drift = 0.001 * angles[:, None]
        sinogram = (clean / clean.max() + noise_level * flaws + drift).astype(np.float32)
        result = cli.compute(sinogram, f"reconstruct angles=0:180{':closed' * closed}")
        yield abs(result.values["center"] - center), "uncertain" in result.stderr


def test_the_axis_is_found_anywhere(cli):
    errors, warnings = zip(*seek_axes(cli, 0), strict=True)
    assert max(errors) < 0.1
    assert not any(warnings)


def test_under_noise_and_stripes_the_axis_is_right_or_comes_with_a_warning(cli):
    errors, warnings = np.transpose(list(seek_axes(cli, 0.01)))
    assert errors.max() < 0.5
    assert errors[warnings == 0].max() <= 0.25
    assert warnings.sum() <= 2


def test_the_axis_is_sought_in_rows_that_hold_the_sample(cli):
    projections = noise(180, 40, 97) / 1000
    projections[:, :6] += phantoms.blobs_sinogram(97, center=44.5)[:, None]
    result = cli.compute(projections, "reconstruct --slices 20:21")
    assert result.values["center"] == pytest.approx(44.5, abs=0.25)


@pytest.mark.parametrize(
    ("sinogram", "span"),
    [
        (noise(180, 200), "0:180"),
        (noise(180, 200), "0:360"),
        (np.zeros((90, 64), np.float32), "0:180"),
        (phantoms.blobs_sinogram(97, np.arange(120.0)), "0:120"),
    ],
    ids=["noise", "noise-360", "blank", "limited"],
)
def test_a_doubtful_axis_comes_with_a_warning(cli, sinogram, span):
    assert "uncertain" in cli.compute(sinogram, f"reconstruct angles={span}").stderr


@pytest.mark.parametrize("steps", [*(f"reconstruct method={m}" for m in METHODS), "em subsets=12"])
@pytest.mark.parametrize("center", [10.3, 52.5], ids=["left", "right"])
def test_a_full_turn_with_the_axis_near_an_edge_doubles_the_width(device, steps, center):
    sinogram = phantoms.blobs_sinogram(64, FULL_TURN, center)
    found = device.compute(sinogram, f"{steps} angles=0:360")
    assert found.values["center"] == pytest.approx(center, abs=0.25)
    assert_close(found.image, phantoms.blobs(128), BLOB_ERROR)
    typed = device.compute(sinogram, f"{steps} angles=0:360 center={found.values['center']}")
    np.testing.assert_array_equal(found.image, typed.image)


def test_edge_padding_spares_a_wide_sample_its_bright_rim(device):
    chords = 2 * np.sqrt(80**2 - (np.arange(129) - 64) ** 2)
    sinogram = np.tile(chords, (180, 1)).astype(np.float32)
    inside = phantoms.radii(129) < 62

    def error(padding):
        image = device.compute(sinogram, f"reconstruct center=64 padding={padding}").image
        return relative_error(image[inside], np.ones(inside.sum()))

    assert error("edge") < 0.2 < error("zero")


def test_the_circular_mask_can_be_lifted(device):
    masked, whole = (
        device.compute(noise(90, 64), f"reconstruct center=31.5 circle={circle}").image
        for circle in ("true", "false")
    )
    inside = phantoms.radii(64) <= 32
    assert not masked[~inside].any()
    assert whole[~inside].all()
    assert_close(masked[inside], whole[inside], 1e-5)


@pytest.mark.parametrize("steps", ["reconstruct", "em projector=gridding"])
def test_a_missing_value_is_pointed_out_and_spoils_nothing_else(device, steps):
    sinogram = disc_sinogram()
    sinogram[40, 3], sinogram[90, 120] = np.nan, np.inf
    result = device.compute(sinogram, steps)
    assert "not finite" in result.stderr
    assert_is_disc(result.image, share=0.03)


@pytest.mark.parametrize("shape", [(50, 40), (7, 5, 40)], ids=["sinogram", "projections"])
def test_air_columns_stand_in_for_a_flat_field(device, shape):
    transmission = np.where(np.arange(40) < 30, 0.2 + noise(*shape) / 400, 1)
    beam, dark = 1000 + noise(*shape[:-1], 1), noise(*shape[-2:], seed=1)
    device.save("dark.npy", dark)
    counts = (dark + beam * transmission).astype(np.float32)
    result = device.compute(counts, "flat-field air=31:40 dark=dark.npy")
    assert_close(result.image, transmission, 1e-6)


def test_a_sinogram_takes_a_flat_field_of_one_row(device):
    flat = 500 + noise(1, 40)
    device.save("flat.npy", flat)
    result = device.compute(noise(50, 40), "flat-field flat=flat.npy")
    assert_close(result.image, noise(50, 40) / flat, 1e-6)
