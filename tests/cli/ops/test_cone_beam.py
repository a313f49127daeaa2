"""Fan and cone beams, on balls whose projections are known in closed form.

The detector's pitch is 1 mm and the magnification 10, so a voxel is 0.01 cm.
"""

import numpy as np
import pytest

from harness import assert_close
from phantoms import BALLS, SOURCE, ball_error, cone_views, radii

CONE = f"--pixel-size 1mm {{}} source-axis={SOURCE / 10} source-detector={SOURCE} "
FDK = CONE.format("reconstruct")
TURN = np.arange(120) * 3.0
GIVEN = "angles=0:360 center=31.5 roll=0 direction=1"


def test_fan(device):
    result = device.compute(cone_views(TURN, 1)[:, 0], FDK)
    assert ball_error(result.image) < 0.02
    assert result.values == {"center": 31.5, "direction": 1}


def test_cone_and_what_it_has_seen(device):
    volume = device.compute(cone_views(TURN, 33), FDK + GIVEN).image
    assert ball_error(volume[16]) < 0.02
    assert ball_error(volume[10], 6) < 0.03
    # At the height 14 of 16.5, a point leaves the detector beyond SOURCE (1 - 14 / 16.5).
    assert np.array_equal(volume[2] != 0, radii(64) <= 15)
    valid = device.compute("input.npy", FDK + GIVEN + " statistics").values
    assert valid["count"] == np.count_nonzero(volume)


@pytest.mark.parametrize("sign", [1, -1])
def test_short_scan_finds_its_centre_and_direction(device, sign):
    views = cone_views(sign * np.arange(112) * 2.0, 5, center=32.8)
    result = device.compute(views, FDK + "angles=0:224")
    assert result.values["direction"] == sign
    assert result.values["center"] == pytest.approx(32.8, abs=0.15)
    assert ball_error(result.image[2]) < 0.025


def test_offset_detector(device):
    result = device.compute(cone_views(TURN, 5, bins=40, center=32.3), FDK)
    assert result.values["center"] == pytest.approx(32.3, abs=0.15)
    assert ball_error(result.image[2]) < 0.03


@pytest.mark.parametrize("roll", [0.9, -4])
def test_roll_is_found_and_undone(device, roll):
    result = device.compute(cone_views(-TURN, 33, center=33.2, roll=roll), FDK)
    assert result.values["roll"] == pytest.approx(roll, abs=0.25)
    assert result.values["center"] == pytest.approx(33.2, abs=0.15)
    assert result.values["direction"] == -1
    assert ball_error(result.image[10], 6) < 0.03


def test_shifted_views(device):
    shifts = np.random.default_rng(0).uniform(-3, 3, (len(TURN), 2))
    device.write("s.csv", "DX;DY\n" + "".join(f"{x};{y}\n" for x, y in shifts))
    views = cone_views(TURN, 21, shifts=shifts)
    result = device.compute(views, FDK + "angles=0:360 shifts=s.csv")
    assert result.values["center"] == pytest.approx(31.5, abs=0.15)
    assert ball_error(result.image[10]) < 0.02
    assert ball_error(device.compute(views, FDK + GIVEN).image[10]) > 0.04


@pytest.mark.parametrize("source", [SOURCE, None])
def test_a_tilted_axis_puts_a_bead_in_its_place(device, source):
    bead = [(12, -7, 5, 3, 1)]
    views = cone_views(TURN, 49, tilt=25, balls=bead, source=source)
    steps = (FDK if source else "reconstruct ") + "angles=0:360 tilt=25 center=31.5 roll=0"
    volume = device.compute(views, steps).image
    inside = np.argwhere(volume > volume.max() / 2)
    assert_close(inside.mean(0), np.array([24 - 5, 31.5 + 7, 31.5 + 12]), 0.01)


def test_crop_and_bin_keep_the_plane_of_the_source(cli):
    views = cone_views(TURN, 41)
    whole = cli.compute(views, FDK + GIVEN).image
    cropped = cli.compute(views, "crop y=3 height=22 " + FDK + GIVEN).image
    assert_close(cropped[11], whole[14], 1e-5)
    binned = cli.compute(views, "--kind projections crop y=3 bin " + FDK + "center=15.5").image
    assert binned[8][radii(32) < 2].mean() == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("before", ["", "remove-stripes "])
def test_slabs_and_parts_change_no_bit(device, before):
    views = np.tile(cone_views(TURN, 40, roll=0.5), (4, 1, 1))
    steps = before + FDK + "angles=0:1440 center=31.5 roll=0.5 direction=1 "
    whole = device.compute(views, steps).image
    part = device.compute(views, steps + "--slices 7:8").image
    assert_close(part.reshape(64, 64), whole[7], 0 if device.backend == "cpu" else 1e-6)
    if device.backend == "cpu":  # the scan takes 4.9 MB, and a GPU's plans more
        assert_close(device.compute(views, steps + "--memory 4M").image, whole, 0)


def test_channels_and_gaps(device):
    views = cone_views(TURN, 5)
    both = np.stack([views, 2 * views], 1)
    both[7, 0, 2, 30] = np.nan
    result = device.compute(both, "--axes ZCYX " + FDK + GIVEN)
    assert "interpolated" in result.stderr
    assert ball_error(result.image[2, ..., 0]) < 0.02
    assert ball_error(result.image[2, ..., 1] / 2) < 0.02


@pytest.mark.parametrize("step", ["em", "tv-reconstruct iterations=20"])
@pytest.mark.parametrize("rows", [1, 9])
def test_solvers_beat_fdk_on_few_views(device, step, rows):
    views = cone_views(np.arange(15) * 24.0, rows)
    views = views[:, 0] if rows == 1 else views
    errors = [
        ball_error(
            device.compute(views, CONE.format(name) + GIVEN).image.reshape(-1, 64, 64)[rows // 2]
        )
        for name in (step, "reconstruct")
    ]
    assert errors[0] < 0.5 * errors[1]


@pytest.mark.parametrize("pose", [{}, {"roll": 5}, {"tilt": -30}])
def test_radon_gives_the_chords(device, pose):
    z, y, x = np.indices((49, 64, 64)) - np.array([24, 31.5, 31.5])[:, None, None, None]
    volume = sum(
        100
        * value
        * np.clip(radius + 0.5 - np.sqrt((x - a) ** 2 + (y + b) ** 2 + (z + c) ** 2), 0, 1)
        for a, b, c, radius, value in BALLS
    )
    steps = CONE.format("radon").replace("1mm", "0.1mm,0.1mm,0.1mm") + "count=7 "
    steps += " ".join(f"{key}={value}" for key, value in pose.items())
    views = device.compute(volume.astype("f4"), steps).image
    assert np.abs(views - cone_views(np.arange(7) * 360 / 7, 49, **pose)).mean() < 0.003


def test_radon_s_geometry_survives_saving(cli):
    cli.succeed("run sample:cone --recipe auto -o volume.h5 --slices 44:52")
    cli.succeed("run volume.h5 radon source-axis=25 source-detector=80 count=240 -o scan.h5")
    first, again = (
        cli.compute(*run).image[4] for run in [("volume.h5", "crop"), ("scan.h5", "reconstruct")]
    )
    assert np.abs(again - first)[radii(160) < 70].mean() < 0.03


def test_the_sample_needs_no_numbers(device):
    """The tutorial gives these numbers."""
    result = device.compute("sample:cone", "--recipe auto --slices 47:48")
    assert result.values["center"] == pytest.approx(82.25, abs=0.1)
    assert result.values["roll"] == pytest.approx(0.8, abs=0.1)
    assert result.values["direction"] == -1
    assert np.median(result.image[radii(160) < 45]) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ("reconstruct source-axis=10 source-detector=100", "--pixel-size"),
        ("--pixel-size 1mm reconstruct source-axis=10", "source-detector"),
        ("--pixel-size 1mm reconstruct source-detector=10", "source-axis"),
        (
            "--pixel-size 1mm reconstruct source-axis=100 source-detector=60",
            "less than source-axis",
        ),
        ("--pixel-size 1mm reconstruct source-axis=0.01 source-detector=0.1", "central ray"),
        (FDK + "method=gridding", "only direct"),
        ("crop depth=70 " + FDK, "no full turn"),
        ("crop height=1 " + FDK, "center-row=0"),
        (FDK + "shifts=s.csv", "2 rows for 120"),
        (CONE.format("tv-reconstruct") + "--memory 3M", "whole volume"),
    ],
)
def test_refusals(cli, steps, cause):
    cli.save("a.npy", cone_views(TURN, 9))
    cli.write("s.csv", "dx,dy\n1,2\n3,4\n")
    cli.fail(1, f"run a.npy {steps} -o b.npy --backend cpu", cause)


def harden(paths):
    return (-np.log(0.6 * np.exp(-4 * paths) + 0.4 * np.exp(-paths))).astype("f4")


def test_beam_hardening_takes_the_geometry_that_follows(device):
    views = harden(cone_views(TURN, 1, balls=[(3, -2, 0, 25, 0.01), (10, 6, 0, 5, -0.01)])[:, 0])

    def cupping(image):
        distance = np.hypot(*(np.indices((64, 64)) - np.array([33.5, 34.5])[:, None, None]))
        return image[abs(distance - 21.5) < 1].mean() / image[distance < 3].mean()

    assert cupping(device.compute(views, FDK).image) > 1.08
    result = device.compute(views, "beam-hardening " + FDK)
    assert cupping(result.image) == pytest.approx(1, abs=0.01)
    typed = ",".join(str(result.values[f"coefficient_{k}"]) for k in (1, 2, 3))
    assert_close(
        device.compute(views, f"beam-hardening coefficients={typed} " + FDK).image, result.image, 0
    )


def test_beam_hardening_leaves_linear_data(cli):
    views = cone_views(TURN, 1, balls=[(3, -2, 0, 25, 0.01)])[:, 0]
    assert_close(
        cli.compute(views, "beam-hardening " + FDK).image, cli.compute(views, FDK).image, 0.01
    )


@pytest.mark.parametrize(
    ("balls", "cause"),
    [
        ([(0, 0, 0, 27, 0.01), (5, 0, 0, 13, 0.004)], "more than one"),
        ([(0, 0, 0, 50, 0.01)], "air"),
    ],
)
def test_beam_hardening_refuses_what_it_cannot_fit(cli, balls, cause):
    cli.save("a.npy", cone_views(TURN, 1, balls=balls)[:, 0])
    cli.fail(
        1,
        f"run a.npy beam-hardening {FDK} angles=0:360 signal=linear -o b.npy --backend cpu",
        "coefficients",
        cause,
    )


def test_typed_polynomial(device):
    values = np.linspace(-1, 2, 40, dtype="f4").reshape(5, 8)
    expected = np.where(values > 0, np.polyval([0.01, 0, 0.3, 2, 0], values), 2 * values)
    assert_close(
        device.compute(values, "beam-hardening coefficients=2,0.3,0,0.01").image, expected, 1e-6
    )
