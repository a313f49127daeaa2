"""What microscopes, detectors and ImageJ say in a TIFF beside its pixels."""

import struct

import numpy as np
import pytest
import tifffile

from reading import assert_reads, assert_refuses, counts, describe

STACK = counts(6, 8, 10)


def write(cli, array, name="a.tif", **options):
    defaults = {"metadata": None, "photometric": "minisblack"}
    tifffile.imwrite(cli.place(name), array, **defaults | options)
    return name


@pytest.mark.parametrize(("version", "size"), [("1.54f", [0.2, 0.2, 1]), ("1.11a", [0.2, 0.2])])
def test_only_imagej_itself_leaves_out_a_spacing_of_one(cli, version, size):
    text = f"ImageJ={version}\nimages=6\nslices=6\nunit=micron\n"
    write(cli, STACK, description=text, resolution=(5, 5), resolutionunit="NONE")
    assert describe(cli, "a.tif")["pixel_size"] == size


def test_a_resolution_per_centimetre_under_another_unit(cli):
    text = "ImageJ=1.54f\nimages=6\nslices=6\nunit=um\nspacing=2\n"
    write(cli, STACK, description=text, resolution=(2e4, 2e4), resolutionunit="CENTIMETER")
    assert describe(cli, "a.tif")["pixel_size"] == [0.5, 0.5, 2]


@pytest.mark.parametrize(
    ("lines", "function"),
    [
        ("cf=0\nc0=-1024\nc1=0.5", lambda x: -1024 + x / 2),
        ("cf=0\nc0=-50\nc1=1\nzeroclip=true", lambda x: np.maximum(x - 50, 0)),
        ("cf=2\nc0=1\nc1=2\nc2=3\nc3=4", lambda x: np.polyval([4, 3, 2, 1], x)),
        ("cf=4\nc0=2\nc1=0.01", lambda x: 2 * np.exp(x / 100)),
        ("cf=7\nc0=1\nc1=2\nc2=90\nc3=5", lambda x: 5 - 4 / (1 + (x / 90) ** 2)),
        ("cf=21", lambda x: np.log10(255 / x)),
    ],
)
def test_imagej_value_calibration(cli, lines, function):
    levels = np.arange(1, 256, dtype="u1").reshape(15, 17)
    write(cli, levels, description=f"ImageJ=1.54f\n{lines}\nvunit=HU\n")
    read = cli.compute("a.tif", "crop").image
    np.testing.assert_allclose(read, function(levels.astype(float)), rtol=1e-6, atol=1e-7)
    assert describe(cli, "a.tif")["value_unit"] == "HU"


def test_an_unknown_calibration_is_refused(cli):
    assert_refuses(cli, write(cli, STACK[0], description="ImageJ=1.54f\ncf=19\n"), "function 19")


@pytest.mark.parametrize(
    ("shape", "lines"), [((8, 10, 3), ""), ((4, 8, 10, 3), "images=12\nframes=4\n")]
)
def test_imagej_colour_of_48_bits(cli, shape, lines):
    text = f"ImageJ=1.54f\nchannels=3\n{lines}mode=composite\n"
    assert_reads(
        cli, write(cli, counts(*shape), photometric="rgb", description=text), counts(*shape)
    )
    assert describe(cli, "a.tif")["axes"] == "TCYX"[-len(shape) :]


def write_stk(cli, distance, name="a.stk"):
    """The tags' values lie after the planes, since they are longer than their counts."""
    write(cli, STACK[0], name, extratags=[(33628, 4, 4, (0,) * 4), (33629, 5, 6, (1,) * 12)])
    with tifffile.TiffFile(cli.place(name)) as tiff:
        entries = [tiff.pages[0].tags[code].offset for code in (33628, 33629)]
    data = bytearray(cli.place(name).read_bytes() + STACK[1:].tobytes())
    end = len(data)
    data += struct.pack("<8I", 3, 1, 4, end + 32, 5, end + 32, 6, end + 40)
    data += struct.pack("<3I4s", 13, 20, 3, b"um")
    data += b"".join(struct.pack("<6I", distance, 2, 2460000, 250 * k, 0, 0) for k in range(6))
    for entry, offset in zip(entries, (end, end + 48), strict=True):
        struct.pack_into("<I", data, entry + 8, offset)
    cli.place(name).write_bytes(data)
    return name


@pytest.mark.parametrize(
    ("distance", "expected"),
    [(3, ("ZYX", [0.65, 0.65, 1.5], None)), (0, ("TYX", [0.65, 0.65], 0.25))],
)
def test_metamorph_stack(cli, distance, expected):
    assert_reads(cli, write_stk(cli, distance), STACK)
    found = describe(cli, "a.stk")
    assert (found["axes"], found["pixel_size"], found["time_step"]) == expected


PAGES = counts(24, 8, 10, dtype="i2")
TWO_CHANNELS = "SI.hChannels.channelSave = [1;3]\n"
SCANIMAGE = {
    "version 3": (
        {"description": "state.acq.numberOfChannelsSave=3\rstate.acq.numberOfZSlices=1\r"},
        PAGES.reshape(8, 3, 8, 10),
    ),
    "version 4": (
        {"description": "scanimage.SI4.channelsSave = [1;2]\nscanimage.SI4.stackNumSlices = 1\n"},
        PAGES.reshape(12, 2, 8, 10),
    ),
    "slow stack": (
        {"software": TWO_CHANNELS + "SI.hFastZ.enable = false\nSI.hStackManager.numSlices = 3\n"},
        PAGES.reshape(3, 4, 2, 8, 10).swapaxes(0, 1),
    ),
    "volumes with flyback": (
        {
            "software": TWO_CHANNELS + "SI.hFastZ.enable = true\nSI.hStackManager.numSlices = 3\n"
            "SI.hFastZ.numDiscardFlybackFrames = 1\n"
        },
        PAGES.reshape(3, 4, 2, 8, 10)[:, :3],
    ),
}


@pytest.mark.parametrize("name", SCANIMAGE)
def test_scanimage(cli, name):
    tags, expected = SCANIMAGE[name]
    assert_reads(cli, write(cli, PAGES, **tags), np.moveaxis(expected, -3, -1))
    assert describe(cli, "a.tif")["axes"][0] == "T"


@pytest.mark.parametrize(
    "tag",
    [
        (34682, "s", 0, "[Scan]\r\nPixelWidth=1e-8\r\n[Image]\r\nResolutionY=20\r\n"),
        (50431, "s", 0, "[MAIN]\r\nImageStripSize=4\r\nPixelSizeX=1e-8\r\n"),
    ],
)
def test_a_data_bar_is_not_valid(cli, tag):
    image = np.full((24, 10), 200, "u1")
    image[:2], image[20:] = 20, 0
    write(cli, image, extratags=[tag])
    found = cli.compute("a.tif", "threshold value=100 invert=true fraction")
    assert found.values["fraction"] == pytest.approx(0.1)
    assert describe(cli, "a.tif")["pixel_size"] == [0.01, 0.01]


def jeol(mode):
    return (
        "<TemReporter><EosMode>eosTEM</EosMode><ImageFormingSystem>"
        f"<ModeString>{mode}</ModeString><SelectorValue>50000</SelectorValue>"
    )


@pytest.mark.parametrize(("mode", "size"), [("MAG", [0.002, 0.002]), ("DIFF", None)])
def test_jeol(cli, mode, size):
    options = {"resolution": (100, 100), "resolutionunit": "CENTIMETER"}
    write(cli, STACK[0], description=jeol(mode), **options)
    assert describe(cli, "a.tif")["pixel_size"] == size


def gatan(*units):
    return [(65003 + i, "s", 0, unit) for i, unit in enumerate(units)] + [
        (65009 + i, "d", 1, 2.0 + i) for i in range(3)
    ]


@pytest.mark.parametrize(
    ("units", "expected"),
    [
        (("nm", "nm", "nm"), ("ZYX", [0.002, 0.003, 0.004], None)),
        (("nm", "nm", "s"), ("TYX", [0.002, 0.003], 4)),
        (("1/nm", "1/nm", "eV"), ("ZYX", None, None)),
    ],
)
def test_digital_micrograph(cli, units, expected):
    found = describe(cli, write(cli, STACK, extratags=gatan(*units)))
    assert (found["axes"], found["pixel_size"], found["time_step"]) == expected


@pytest.mark.parametrize("is_ome", [True, False])
def test_scenes_of_other_sizes_and_types(cli, is_ome):
    scenes = [STACK, counts(5, 6, 7, dtype="u1"), counts(9, 7, 3, dtype="u1"), STACK[::-1]]
    with tifffile.TiffWriter(cli.place("a.tif"), ome=is_ome) as writer:
        for k, scene in enumerate(scenes):
            metadata = {"axes": "YXS" if k == 2 else "ZYX", "Name": f"well {k}"}
            writer.write(scene, metadata=metadata, photometric="rgb" if k == 2 else "minisblack")
    images = describe(cli, "a.tif")["images"]
    assert [image["shape"] for image in images] == [[6, 8, 10], [5, 6, 7], [3, 9, 7], [6, 8, 10]]
    for k, scene in enumerate(scenes):
        assert_reads(cli, "a.tif", scene, f"--dataset {k}")
    assert_reads(cli, "a.tif", scenes[1], f"--dataset '{'WELL 1' if is_ome else 1}'")
    assert_refuses(cli, "a.tif", "5 x 6 x 7", flags="--dataset 4")


def test_a_page_of_a_plain_stack(cli):
    assert_reads(cli, write(cli, STACK), STACK[4], "--dataset 4")
    assert_reads(cli, "a.tif", STACK, "--dataset all")


def test_the_stage_positions_of_an_lsm(cli):
    record = bytearray(120)
    struct.pack_into("<3I", record, 16, 2, 1, 1)
    struct.pack_into("<3d", record, 40, 1e-6, 1e-6, 2e-6)
    write(cli, STACK, extratags=[(34412, "B", len(record), bytes(record), True)])
    assert_reads(cli, "a.tif", STACK[:2], warning="--dataset")
    assert_reads(cli, "a.tif", STACK[4:], "--dataset 2")


def test_pilatus_flags_are_no_counts(cli):
    frame = np.full((8, 10), 7, "i4")
    frame[2, 3], frame[5, 5] = -2, -1
    write(cli, frame, description="# Pixel_size 172e-6 m x 172e-6 m\r\n")
    assert_reads(cli, "a.tif", np.where(frame < 0, np.nan, frame))
    assert describe(cli, "a.tif")["pixel_size"] == [172, 172]
    assert_reads(cli, write(cli, frame), frame)


@pytest.mark.parametrize(("dtype", "is_gap"), [("i4", True), ("u4", True), ("u2", False)])
def test_gaps_in_a_file_that_names_no_detector(cli, dtype, is_gap):
    frame = counts(20, 30, dtype="u1").astype(dtype)
    frame[:, 10:17] = np.array(-1).astype(dtype)
    expected = frame.astype("f4")
    expected[:, 10:17] *= np.nan if is_gap else 1
    assert_reads(cli, write(cli, frame), expected)
    mean = cli.compute("a.tif", "statistics").values["mean"]
    assert mean == pytest.approx(np.nanmean(expected), rel=1e-5)


@pytest.mark.parametrize("channels", [1, 2])
def test_a_last_axis_of_one_or_two(cli, channels):
    array = counts(8, 10, channels)
    for name in write(cli, array, metadata={}), cli.save("a.npy", array):
        assert describe(cli, name)["shape"] == [2, 8, 10][2 - channels :]
        assert_reads(cli, name, array.squeeze())
