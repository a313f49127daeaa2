"""Kind, valid region, channels and raw intensities follow an image through its steps."""

import numpy as np
import pytest
import tifffile
from scipy import ndimage

from harness import noise

ROW, COLUMN = np.indices((60, 80))
LEFT, RIGHT = np.hypot(COLUMN - 22, ROW - 28) < 9, np.hypot(COLUMN - 56, ROW - 30) < 12


def save_channels(cli, *planes):
    array = np.stack(planes).astype(np.float32)
    tifffile.imwrite(cli.place("channels.tif"), array, imagej=True, metadata={"axes": "CYX"})
    return "channels.tif"


@pytest.mark.parametrize(
    "steps",
    [
        "channel index=1 gaussian sigma=0.3 threshold value=350",
        "threshold channel=1 crop x=3 y=2",
        "channel index=1 expression formula=v*v crop x=3 transform dx=4 dy=-3 flip=x threshold",
        "threshold channel=1 transform angle=17",
        "bin channel index=1 expression formula=v*2 threshold value=1399",
    ],
)
def test_objects_are_measured_in_their_raw_channel(device, steps):
    name = save_channels(device, np.full(ROW.shape, 30), 700 * LEFT, 5 * LEFT)
    result = device.compute(name, f"{steps} label measure", table=True)
    for column, value in {"mean": 700, "mean_0": 30, "mean_1": 700, "mean_2": 5}.items():
        np.testing.assert_allclose(result.table[column], [value], rtol=1e-6)
    np.testing.assert_allclose(result.table["total_0"], 30 * result.table["pixels"], rtol=1e-6)
    assert result.values["channel"] == 1


def test_stains_are_not_mixed_unasked(device):
    name = save_channels(device, 100 * LEFT, 900 * RIGHT)
    first = device.compute(name, "threshold")
    np.testing.assert_array_equal(first.image, LEFT)
    assert first.values["channel"] == 0
    mixed = device.compute(name, "threshold channel=mean value=40")
    np.testing.assert_array_equal(mixed.image, LEFT | RIGHT)
    device.fail(1, f"run {name} threshold channel=2 --backend cpu -o no.npy", "channel", "1")
    device.fail(2, f"run {name} threshold channel=red -o no.npy", "channel", "red")


@pytest.mark.parametrize(
    ("steps", "count"),
    [
        ("transform dx=20", 60 * 60),
        ("transform dx=0.5", 60 * 79),
        ("transform dx=20 crop x=10 width=30", 60 * 20),
        ("transform dx=21 bin", 30 * 29),
        ("transform dy=-10 transform dx=20", 50 * 60),
    ],
)
def test_what_a_move_fills_in_is_not_counted(device, steps, count):
    values = device.compute(np.full((3, 60, 80), 7, "f4"), f"{steps} project statistics").values
    assert (values["count"], values["min"], values["max"]) == (count, 7, 7)


def test_what_lies_beyond_a_polar_image_is_not_counted(device):
    values = device.compute(np.full((60, 80), 7, "f4"), "polar statistics").values
    assert values["min"] == pytest.approx(7, rel=1e-3)


def test_the_mask_of_a_threshold_and_nan_stay_outside(device):
    image = np.where(LEFT, 0, 9).astype(np.float32)
    image[:10] = np.nan
    steps = "threshold invert=true mask=rect:0,0,40,60 morphology radius=0 crop x=4 fraction"
    values = device.compute(image, steps).values
    assert (values["counted"], values["total"]) == (LEFT.sum(), 50 * 36)


def test_an_earlier_mask_follows_a_crop(device):
    steps = "threshold as=cell crop from=input x=5 y=7 statistics mask=@cell"
    values = device.compute(40.0 * LEFT, steps).values
    assert (values["count"], values["mean"]) == (LEFT.sum(), 40)


def test_every_class_counts(device):
    classes = 2 * LEFT + RIGHT
    image = 100 * classes + noise(60, 80) / 50
    sizes = np.bincount(classes.ravel())
    values = device.compute(image, "gmm fraction").values
    assert "fraction" not in values
    np.testing.assert_allclose([values[f"fraction_{k}"] for k in range(3)], sizes / image.size)
    table = device.compute(image, "gmm measure", table=True).table
    np.testing.assert_array_equal(table["label"], [0, 1, 2])
    np.testing.assert_array_equal(table["pixels"], sizes)
    assert device.compute(image, "gmm label").values["count"] == 3
    device.fail(1, "run input.npy gmm watershed --backend cpu -o no.npy", "background", "class=")


@pytest.mark.parametrize("step", ["label", "watershed", "measure", "distance", "fraction"])
@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_a_grey_image_has_no_objects(cli, step, dtype):
    cli.save("grey.npy", (noise(60, 80) / 4 + 100 * LEFT).astype(dtype))
    cli.fail(1, f"run grey.npy {step} --backend cpu -o no.npy", step, "threshold")


def test_a_grey_image_has_no_dice_score(cli):
    words = f"{cli.save('grey.npy', noise(60, 80))} dice truth={cli.save('truth.npy', LEFT)}"
    cli.fail(1, f"run {words} --backend cpu -o no.npy", "dice", "threshold")


def test_nan_is_in_no_mean_of_an_object(device):
    image = np.where(COLUMN == 22, np.nan, 8).astype(np.float32)
    steps = f"measure intensity={device.save('values.npy', image)}"
    table = device.compute(LEFT, steps, table=True).table
    assert (table["mean"], table["pixels"]) == ([8], [LEFT.sum()])


def test_plain_values_may_be_a_mask_or_labels(device):
    table = device.compute(0.5 * (LEFT | RIGHT), "measure", table=True).table
    np.testing.assert_array_equal(table["pixels"], [RIGHT.sum(), LEFT.sum()])
    touching = np.where(LEFT, 3 + 4 * (COLUMN > 22), 0).astype(np.float32)
    assert device.compute(touching, "label").values["count"] == 2


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("median", lambda labels: ndimage.median_filter(labels, 3)),
        (
            "morphology action=dilate radius=1",
            lambda labels: ndimage.grey_dilation(
                labels, footprint=ndimage.generate_binary_structure(2, 1)
            ),
        ),
        ("gray", lambda labels: labels),
        ("project", lambda labels: labels),
    ],
)
def test_labels_stay_labels(device, step, expected):
    labels = ndimage.label(LEFT | RIGHT)[0].astype(np.uint32)
    result = device.compute(LEFT | RIGHT, f"label {step}").image
    np.testing.assert_array_equal(result, expected(labels), strict=True)


def test_objects_of_single_slices_have_areas(device):
    steps = "--pixel-size 2,2,5um label axes=xy measure"
    table = device.compute(np.stack([LEFT, LEFT]), steps, table=True).table
    np.testing.assert_allclose(table["size"], [4 * LEFT.sum()] * 2)
    np.testing.assert_allclose(table["diameter"], np.sqrt(16 * LEFT.sum() / np.pi))


@pytest.mark.parametrize("steps", ["label measure", "distance"])
def test_no_slice_spacing_is_assumed(cli, steps):
    stack = np.stack([LEFT] * 3).astype(np.uint8)
    tifffile.imwrite(
        cli.place("v.tif"),
        stack,
        photometric="minisblack",
        resolution=(1e4, 1e4),
        resolutionunit="centimeter",
    )
    cli.fail(1, f"run v.tif {steps} --backend cpu -o no.npy", "between slices", "--pixel-size")
