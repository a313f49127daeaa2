"""What is found in a scan's data: counts, the turn, the axis, slipped views and stripes."""

import h5py
import numpy as np
import pytest
import tifffile

import phantoms
from harness import assert_close, noise, relative_error
from phantoms import HALF_TURN, discs_sinogram, level

SAMPLE = [(0, 0, 40, 0.01), (14, -8, 9, 0.02), (-18, 12, 6, 0.03), (4, 26, 4, 0.04)]
RECONSTRUCTIONS = ["reconstruct", "em", "tv-reconstruct"]


def balls_series(balls, angles, shape, roll=0.0, shifts=None):
    """Projections of balls (x, y, z, radius) of value 1, about the detector's middle."""
    rows, columns = np.indices(shape) - (np.array(shape)[:, None, None] - 1) / 2
    cosine, sine = np.cos(np.radians(roll)), np.sin(np.radians(roll))
    views = []
    for index, phi in enumerate(np.radians(angles)):
        dx, dy = (0, 0) if shifts is None else shifts[index]
        u = cosine * (columns - dx) + sine * (rows - dy)
        v = sine * (columns - dx) - cosine * (rows - dy)
        squares = (
            r**2 - (u - x * np.cos(phi) - y * np.sin(phi)) ** 2 - (v - z) ** 2
            for x, y, z, r in balls
        )
        views.append(sum(2 * np.sqrt(np.maximum(square, 0)) for square in squares))
    return np.array(views, "f4")


@pytest.mark.parametrize("steps", [*RECONSTRUCTIONS, "remove-stripes", "flat-field air=0:4"])
def test_a_volume_is_refused(cli, steps):
    cli.save("scan.npy", discs_sinogram(SAMPLE, 96))
    cli.fail(1, f"run scan.npy reconstruct gaussian {steps}", "volume")


@pytest.mark.parametrize("steps", RECONSTRUCTIONS)
def test_counts_are_refused_unless_overruled(cli, steps):
    cli.save("counts.npy", 3000 * np.exp(-discs_sinogram(SAMPLE, 128)))
    cli.fail(1, f"run counts.npy {steps}", "minus-log", "signal=linear")
    cli.fail(1, f"run sample:scan {steps}", "flat-field")
    assert cli.compute("counts.npy", f"{steps} signal=linear").image.shape == (128, 128)


def test_a_tube_wider_than_the_view_is_not_taken_for_counts(cli):
    tube = discs_sinogram([(0, 0, 90, 0.01), (0, 0, 80, -0.01)], 128)
    assert cli.compute(tube, "reconstruct center=63.5").image.shape == (128, 128)


@pytest.mark.parametrize(
    ("angles", "words"),
    [
        (np.arange(240) * 1.5, "to 358.5° (found in the data)"),
        (np.linspace(0, 360, 241), "to 360° (found in the data)"),
        (np.arange(240) * 0.75, "to 179.25° (assumed)"),
    ],
    ids=["full", "closed", "half"],
)
def test_a_full_turn_is_told_from_a_half_turn(cli, angles, words):
    data = discs_sinogram(SAMPLE, 128, angles, 65.2)
    result = cli.compute(data + noise(*data.shape) / 20000, "reconstruct")
    assert words in result.stderr
    assert level(result.image, -18, 12, 4) == pytest.approx(0.04, rel=0.02)


def test_symmetric_views_are_no_evidence_of_a_full_turn(cli):
    cross = [(x, y, 6, 1) for x, y in ((30, 0), (0, 30), (-30, 0), (0, -30))]
    assert "(assumed)" in cli.compute(discs_sinogram(cross, 128), "reconstruct").stderr


def test_angles_of_another_number_are_not_replaced_by_a_guess(cli):
    with h5py.File(cli.folder / "scan.h5", "w") as file:
        file["exchange/data"] = discs_sinogram(SAMPLE, 96, np.arange(90) * 4)[:, None]
        file["exchange/theta"] = np.linspace(0, 360, 91)
    cli.fail(1, "run scan.h5 remove-stripes reconstruct", "91 angles for 90 projections")
    image = cli.compute("scan.h5", "reconstruct angles=0:360").image.squeeze()
    assert level(image, 14, -8, 6) == pytest.approx(0.03, rel=0.02)


@pytest.mark.parametrize("layout", ["nxtomo", "exchange"])
def test_flat_fields_before_and_after_are_interpolated(device, layout):
    pattern = 1 + noise(3, 16) / 1000
    beam = np.linspace(1000, 700, 42)[:, None, None] * pattern
    with h5py.File(device.folder / "scan.h5", "w") as file:
        if layout == "nxtomo":
            file["entry/instrument/detector/data"] = beam
            file["entry/instrument/detector/image_key"] = [1] + [0] * 40 + [1]
            file["entry/sample/rotation_angle"] = np.linspace(0, 180, 42)
        else:
            file["exchange/data"], file["exchange/theta"] = beam, np.linspace(0, 180, 42)
            file["exchange/data_white"] = beam[[0, 0, -1]]
            file["exchange/theta_white"] = [0, 0, 180]
    for steps in "flat-field", "crop z=25 flat-field", "flat-field --slices 30:33":
        np.testing.assert_allclose(device.compute("scan.h5", steps).image, 1, atol=1e-5)


@pytest.mark.parametrize("unit", [1e-25, 1, 1e25])
def test_the_centre_holds_in_noise_at_any_unit(cli, unit):
    data = discs_sinogram([(0, 0, 110, 0.005), *SAMPLE[1:]], 256, center=124.3)
    data += np.random.default_rng(0).normal(0, 0.1, data.shape)
    result = cli.compute(data * np.float32(unit), "reconstruct")
    assert result.values["center"] == pytest.approx(124.3, abs=0.4)


@pytest.mark.parametrize(
    ("discs", "angles"),
    [([(0, 0, 150, 0.002), *SAMPLE], HALF_TURN), (SAMPLE, np.arange(15) * 12.0)],
    ids=["wide", "few"],
)
def test_the_centre_holds_with_stripes(cli, discs, angles):
    stripes = np.random.default_rng(1).normal(0, 0.01, 128)
    data = (discs_sinogram(discs, 128, angles, 58.6) + stripes).astype("f4")
    assert cli.compute(data, "reconstruct").values["center"] == pytest.approx(58.6, abs=0.4)


def test_the_centre_of_a_film_with_a_missing_wedge(cli):
    angles = np.arange(-60, 61, 2.0)
    film = 0.3 / np.cos(np.radians(angles))[:, None]
    data = (discs_sinogram(SAMPLE[1:], 128, angles, 60.4) + film).astype("f4")
    result = cli.compute(data, "reconstruct angles=-60:60:closed")
    assert result.values["center"] == pytest.approx(60.4, abs=0.25)


@pytest.mark.parametrize("roll", [-2.5, 0, 1.2])
def test_a_leaning_axis_is_found_and_undone(device, roll):
    random = np.random.default_rng(2)
    balls = [(*random.uniform(-22, 22, 2), z, 7) for z in range(-33, 34, 3)]
    angles, shape = np.arange(90) * 2.0, (64, 96)
    found = device.compute(balls_series(balls, angles, shape, roll), "reconstruct")
    assert found.values["roll"] == pytest.approx(roll, abs=0.15 * (roll != 0))
    typed = f"reconstruct center={found.values['center']} roll={found.values['roll']} --slices 5:7"
    assert_close(device.compute("input.npy", typed).image, found.image[5:7], 1e-5)
    upright = device.compute(balls_series(balls, angles, shape), "reconstruct roll=0").image
    assert relative_error(found.image[4:-4], upright[4:-4]) < 0.15


@pytest.mark.parametrize("steps", RECONSTRUCTIONS)
def test_a_slightly_offset_full_turn_shows_all_that_was_measured(device, steps):
    data = discs_sinogram([(0, 0, 60, 1), (10, 8, 9, 1)], 96, np.arange(180) * 2.0, 32)
    image = device.compute(data, f"{steps} angles=0:360").image
    radii = phantoms.radii(len(image))
    np.testing.assert_allclose(image[(radii > 28) & (radii < 56)], 1, atol=0.06)


@pytest.mark.parametrize("film", [0, 20], ids=["isolated", "film"])
def test_slipped_views_are_steadied(device, film):
    random, angles = np.random.default_rng(3), np.arange(-60, 61, 3.0)
    width = 70 if film else 20
    balls = [(*random.uniform([-width, -8, -22], [width, 8, 22]), 3) for _ in range(width)]
    shifts = random.normal(0, 2.5, (41, 2))
    phi = np.radians(angles)
    rigid = np.stack([np.cos(phi), np.sin(phi), np.ones(41)], 1)
    shifts[:, 0] -= rigid @ np.linalg.lstsq(rigid, shifts[:, 0], rcond=None)[0]
    shifts[:, 1] -= shifts[:, 1].mean()
    data = balls_series(balls, angles, (64, 80), shifts=shifts) + film / np.cos(phi)[:, None, None]
    data[7, 30, 40] = np.nan
    result = device.compute(data.astype("f4"), "align-projections angles=-60:60:closed", table=True)
    found = np.stack([result.table["dx"], result.table["dy"]], 1)
    assert np.sqrt(np.mean((found - shifts) ** 2)) < (0.4 if film else 0.15)
    assert 0 < np.isnan(result.image).sum() <= 8
    steady = balls_series(balls, angles, (64, 80)) + film / np.cos(phi)[:, None, None]
    assert np.nanmean(abs(result.image - steady)) < 0.3 * np.nanmean(abs(data - steady))


@pytest.mark.parametrize(
    "discs",
    [
        [(0, 0, 50, 1), (0, 0, 49, -1)],
        [(0, 0, 50, 1), (0, 0, 46, -1)],
        [(0, 0, 2, 5), (8, 12, 40, 0.1)],
        [(-9, 5, 8, 1)],
    ],
    ids=["thin-tube", "tube", "wire", "pin"],
)
def test_stripe_removal_spares_the_sample(device, discs):
    data = discs_sinogram(discs, 128)
    assert_close(device.compute(data, "remove-stripes").image, data, 0.01)


@pytest.mark.parametrize("kind", ["narrow", "wide", "partial", "dead"])
def test_stripe_removal_removes_stripes(device, kind):
    clean = discs_sinogram([(10, -6, 70, 0.005), (30, 20, 12, 0.01)], 192)
    stripes = np.zeros_like(clean)
    if kind == "wide":
        stripes[:, 50:62], stripes[:, 110:118] = 0.05, -0.04
    elif kind == "dead":
        stripes[20:35, 70] = 13
    else:
        rows = slice(0, 90 if kind == "partial" else None)
        stripes[rows, [41, 77, 78, 120, 163]] = 0.05, -0.04, -0.06, 0.08, -0.05
    result = device.compute(clean + stripes, "remove-stripes").image
    assert np.std(result - clean) < 0.35 * np.std(stripes)


@pytest.mark.parametrize(("angles", "center"), [(HALF_TURN, 95.5), (np.arange(360.0), 91.2)])
def test_wide_stripes_with_soft_edges_are_removed(device, angles, center):
    clean = discs_sinogram([(10, -6, 70, 0.005), (30, 20, 12, 0.01)], 192, angles, center)
    columns = np.arange(192)
    stripes = 0.05 * np.exp(-(((columns - 52) / 5) ** 2)) - 0.04 * np.exp(
        -(((columns - 112) / 4) ** 2)
    )
    result = device.compute((clean + stripes).astype("f4"), "remove-stripes").image
    assert np.std(result - clean) < 0.35 * np.std(stripes)


def test_two_stripes_that_mirror_each_other_are_no_tube(cli):
    discs = [(0, 0, 50, 0.004), (18, -9, 12, 0.01), (-22, 14, 7, 0.016), (5, 30, 4, 0.02)]
    clean, columns = discs_sinogram(discs, 160, np.arange(360) / 2), np.arange(160)
    for column in range(44, 76, 2):
        pair = (columns == column) | (columns == 159 - column)
        left = cli.compute((clean - 0.1 * pair).astype("f4"), "remove-stripes").image - clean
        assert abs(left.mean(0)).max() < 0.05, column


def test_a_sample_that_drifts_or_fades_gets_no_wide_stripes(device):
    discs = [(0, 0, 70, 0.005), (30, 20, 12, 0.01)]
    early, late = (
        discs_sinogram(discs, 192),
        0.9 * discs_sinogram([(1.5, 0, 70, 0.005), discs[1]], 192),
    )
    share = np.linspace(0, 1, len(early), dtype="f4")[:, None]
    data = early + share * (late - early)
    assert_close(device.compute(data, "remove-stripes").image, data, 0.01)


@pytest.mark.parametrize(
    ("convert", "steps"),
    [
        (lambda p: 5000 * np.exp(-p), "flat-field minus-log remove-stripes reconstruct"),
        (lambda p: np.exp(-p), "minus-log remove-stripes reconstruct"),
        (lambda p: p, "remove-stripes reconstruct"),
        (lambda p: p + 3, "expression remove-stripes reconstruct"),
    ],
    ids=["counts", "transmission", "attenuation", "dark-field"],
)
def test_the_proposed_steps_suit_the_data(cli, convert, steps):
    result = cli.compute(convert(discs_sinogram(SAMPLE, 128)), "--kind projections --recipe auto")
    assert [step["op"] for step in result.steps] == steps.split()
    assert level(result.image, 14, -8, 6) == pytest.approx(0.03, rel=0.02)


def test_no_steps_are_proposed_for_a_picture(cli):
    cli.fail(1, "run sample:shapes --recipe auto", "--kind projections")


def test_a_folder_with_two_sets_of_flat_fields_and_other_angles(cli):
    (cli.folder / "scan").mkdir()
    frames = {f"view_{i}": 1000 - 10 * i for i in range(11)}
    for name, value in (frames | {"flat_before_1": 1000, "flat_after_1": 900}).items():
        tifffile.imwrite(cli.folder / f"scan/{name}.tif", np.full((2, 8), value, np.uint16))
    cli.write("scan/angles.txt", "\n".join(map(str, range(0, 180, 15))))
    np.testing.assert_allclose(cli.compute("scan", "flat-field").image, 1, atol=1e-6)
    cli.fail(1, "run scan flat-field minus-log reconstruct", "12 angles for 11 projections")


def test_the_rows_of_a_sinogram_are_steadied(device):
    shifts = np.random.default_rng(4).normal(0, 1.5, 180)
    rows = [discs_sinogram(SAMPLE, 128, [phi], 63.5 + dx) for phi, dx in enumerate(shifts)]
    result = device.compute(np.concatenate(rows), "align-projections", table=True)
    assert np.std(result.table["dx"] - shifts) < 0.4
    assert not result.table["dy"].any()
