"""What other programs' files mean: labels, palettes, alpha, channels, and values beyond float32."""

import h5py
import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage
from test_array_files import fits_unit

from harness import noise
from reading import assert_reads, assert_refuses, counts, describe

ROWS, COLUMNS = np.indices((48, 60))
RADIUS = np.hypot(ROWS - 24, COLUMNS - 30)
SPOTS = ndimage.label(np.hypot(ROWS % 12 - 6, COLUMNS % 12 - 6) < 4.5)[0]
PALETTE = [68, 1, 84, 128, 0, 0, 0, 128, 0, 128, 128, 0]


def write(cli, form: str, array: np.ndarray) -> str:
    if form == "npy":
        return cli.save("a.npy", array)
    if form == "folder":
        for number in 0, 1:
            tifffile.imwrite(cli.place(f"folder/{number}.tif"), array)
        return "folder"
    path = cli.place(f"a.{form}")
    if form == "tif":
        tifffile.imwrite(path, array, compression="zlib")
    elif form == "fits":
        path.write_bytes(fits_unit(array.astype("f8" if array.dtype.kind == "f" else "i8")))
    else:
        with h5py.File(path, "w") as file:
            file["data"] = array
    return path.name


def read(cli, name: str, flags: str = "") -> np.ndarray:
    return cli.compute(name, f"{flags} crop").image


@pytest.mark.parametrize("form", ["npy", "tif", "h5", "fits", "folder"])
@pytest.mark.parametrize("dtype", ["u4", "i8"])
def test_labels_are_exact_to_the_end_of_32_bits(device, form, dtype):
    labels = np.where(SPOTS > 0, 2**32 - SPOTS.astype("i8"), 0).astype(dtype)
    result = read(device, write(device, form, labels))
    assert result.dtype == np.uint32
    np.testing.assert_array_equal(result, np.broadcast_to(labels, result.shape))


def test_large_labels_under_other_axes(cli):
    labels = (2**31 + np.arange(48 * 60, dtype="u4")).reshape(48, 60)
    result = read(cli, write(cli, "tif", labels), "--kind labels --axes XY")
    np.testing.assert_array_equal(result, labels.T)


@pytest.mark.parametrize(
    ("image", "kind"),
    [
        (SPOTS.astype("u2"), "labels"),
        (np.where(SPOTS < 4, SPOTS, 0).astype("u1"), "labels"),
        (SPOTS.astype("f4"), "intensity"),
        ((255 * (SPOTS > 0)).astype("u1"), "intensity"),
        ((50 * (SPOTS % 5)).astype("u1"), "intensity"),
        ((5 - RADIUS // 5).clip(0).astype("u1"), "intensity"),
        (ROWS.astype("u2"), "intensity"),
        (np.random.default_rng(0).poisson(0.2, (48, 60)).astype("u2"), "intensity"),
        (np.where(ROWS % 16 < 2, 2**32 - 1, noise(48, 60) // 200).astype("u4"), "intensity"),
    ],
    ids=[
        "spots",
        "three",
        "floats",
        "binary",
        "phantom",
        "nested",
        "ramp",
        "photons",
        "detector-gaps",
    ],
)
def test_only_evident_labels_are_recognised(cli, image, kind):
    assert describe(cli, cli.save("a.npy", image))["kind"] == kind


def test_the_kind_can_be_given(cli):
    cli.save("spots.npy", SPOTS.astype("u2"))
    assert_reads(cli, "spots.npy", SPOTS, "--kind intensity")
    assert_reads(cli, "spots.npy", SPOTS > 0, "--kind Mask")
    for kind in "classes", "projections", "volume":
        assert describe(cli, "spots.npy", f"--kind {kind}")["kind"] == kind
    scan = describe(cli, "sample:scan", "--kind volume")
    assert (scan["angles"], scan["flats"]) == (0, 0)
    cli.fail(2, "info spots.npy --kind objects", "objects", "labels")
    cli.fail(1, "info sample:mixture --kind labels", "colour")


@pytest.mark.parametrize("value", [-1, 0.5, 2**32, np.inf])
def test_what_is_no_label_is_refused(cli, value):
    cli.save("a.npy", np.where(SPOTS == 3, value, SPOTS.astype("f8")))
    assert_refuses(cli, "a.npy", "no label", flags="--kind labels")


def write_palette(cli, name: str, indices: np.ndarray, **options) -> str:
    picture = Image.fromarray(indices.astype("u1"))
    picture.putpalette(PALETTE)
    picture.save(cli.place(name), **options)
    return name


@pytest.mark.parametrize("extension", ["png", "tif"])
def test_a_palette_holds_classes_only_in_a_mask(cli, extension):
    colors = np.reshape(PALETTE, (4, 3))
    mask = write_palette(cli, f"mask/0.{extension}", SPOTS % 4)
    write_palette(cli, f"mask/1.{extension}", SPOTS % 3)
    assert describe(cli, mask)["kind"] == "classes"
    np.testing.assert_array_equal(read(cli, "mask"), [SPOTS % 4, SPOTS % 3])
    assert_reads(cli, mask, colors[SPOTS % 4], "--kind intensity")
    dithered = counts(48, 60) % 4
    picture = write_palette(cli, f"picture.{extension}", dithered)
    assert_reads(cli, picture, colors[dithered])
    np.testing.assert_array_equal(read(cli, picture, "--kind classes"), dithered)


def test_the_transparent_class_of_a_mask_is_counted(cli):
    name = write_palette(cli, "a.png", SPOTS % 4, transparency=0)
    assert cli.compute(name, "statistics").values["count"] == SPOTS.size


@pytest.mark.parametrize(
    ("name", "channels"),
    [("a.png", 1), ("a.png", 3), ("a.tif", 1), ("a.tif", 3), ("a.npy", 3), ("folder/0.png", 3)],
)
def test_alpha_becomes_the_valid_region(cli, name, channels):
    color = counts(48, 60, channels, dtype="u1")
    alpha = np.select([RADIUS < 15, RADIUS < 16], [255, 40], 0).astype("u1")
    if name == "a.npy":
        cli.save(name, np.dstack([color, alpha]))
    else:
        Image.fromarray(np.dstack([color, alpha])).save(cli.place(name))
    name = name.partition("/")[0]
    assert_reads(cli, name, color.squeeze())
    values = cli.compute(name, "channel index=0 statistics").values
    assert values["mean"] == pytest.approx(color[alpha > 0, 0].mean())
    assert describe(cli, name)["channels"] == (["red", "green", "blue"] if channels == 3 else None)


def test_a_transparent_colour_is_invalid(cli):
    grey = counts(48, 60, dtype="u1") % 7
    Image.fromarray(grey).save(cli.place("a.png"), transparency=3)
    assert cli.compute("a.png", "statistics").values["count"] == (grey != 3).sum()


def test_a_fourth_stain_is_no_alpha(cli):
    stains = counts(48, 60, 4)
    tifffile.imwrite(cli.place("a.tif"), stains, photometric="rgb")
    assert_reads(cli, "a.tif", stains)
    assert_reads(cli, cli.save("a.npy", stains), stains)


@pytest.mark.parametrize(
    "timing",
    [
        {"TimeIncrement": 1500, "TimeIncrementUnit": "ms"},
        {"Plane": {"DeltaT": [1, 1.1, 2.4, 2.5, 4, 4.1]}},
    ],
)
def test_ome_names_its_channels_and_time_step(cli, timing):
    metadata = {"axes": "TCYX", "Channel": {"Name": ["DAPI", "GFP"], "Color": [65535, -1]}}
    tifffile.imwrite(cli.place("a.ome.tif"), counts(3, 2, 5, 6), metadata=metadata | timing)
    found = describe(cli, "a.ome.tif")
    assert (found["channels"], found["time_step"]) == (["DAPI", "GFP"], 1.5)
    assert "DAPI, GFP" in cli.succeed("info a.ome.tif").stdout


@pytest.mark.parametrize("order", "<>")
def test_imagej_labels_name_channels_only_if_they_repeat(cli, order):
    for labels, names in (["a\nheader", "b"] * 2, ["a", "b"]), (["1", "2", "3", "4"], None):
        metadata = {"axes": "TCYX", "Info": "i", "Labels": labels, "finterval": 2, "tunit": "min"}
        image = counts(2, 2, 5, 6)
        tifffile.imwrite(cli.place("a.tif"), image, imagej=True, byteorder=order, metadata=metadata)
        found = describe(cli, "a.tif")
        assert (found["channels"], found["time_step"]) == (names, 120)


def test_one_length_keeps_the_slice_spacing(cli):
    metadata = {"axes": "ZYX", "unit": "um", "spacing": 3}
    tifffile.imwrite(cli.place("a.tif"), counts(2, 5, 6), imagej=True, metadata=metadata)
    cli.save("a.npy", counts(2, 5, 6))
    assert describe(cli, "a.tif", "--pixel-size 2um")["pixel_size"] == [2, 2, 3]
    assert describe(cli, "a.tif", "--pixel-size 2,2,2um")["pixel_size"] == [2, 2, 2]
    assert describe(cli, "a.npy", "--pixel-size 2um")["pixel_size"] == [2, 2, 2]


@pytest.mark.parametrize("form", ["npy", "tif", "h5", "fits", "folder"])
@pytest.mark.parametrize(
    "image",
    [
        1.7e9 + 30.0 * (RADIUS < 9),
        1 + 1e-9 * noise(48, 60).astype("f8"),
        2**30 + counts(48, 60).astype("i4") % 50,
        np.where(RADIUS < 20, 1.7e9 + noise(48, 60).astype("f8") / 9, 0),
        1e60 * SPOTS,
        1e-60 * SPOTS,
    ],
    ids=["offset", "small-signal", "integers", "padded", "huge", "tiny"],
)
def test_what_float32_would_lose_is_refused(cli, form, image):
    assert_refuses(cli, write(cli, form, image), "float32")


@pytest.mark.parametrize(
    "image",
    [
        np.full((48, 60), 0.1),
        1 + 2e-16 * (SPOTS % 2),
        1000 + np.exp(-(RADIUS**2)),
        np.exp(-(RADIUS**2)),
        np.where(SPOTS == 1, np.inf, 0.1),
        counts(48, 60).astype("i8") * 30001,
    ],
    ids=["constant", "round-off", "baseline", "tails", "infinite", "wide"],
)
def test_harmless_rounding_is_neither_refused_nor_mentioned(cli, image):
    assert_reads(cli, cli.save("a.npy", image), image)
