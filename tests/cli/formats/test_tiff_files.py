"""TIFF as tifffile, Pillow and microscopes write it, and as other programs read ours."""

import struct

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from reading import assert_reads, assert_refuses, counts, describe

STACK = counts(5, 37, 41)
HYPERSTACK = counts(2, 3, 2, 5, 7)  # TZCYX
CHANNELS_LAST = HYPERSTACK.transpose(0, 1, 3, 4, 2)


def write(cli, array, name="a.tif", **options):
    tifffile.imwrite(cli.place(name), array, **options)
    return name


@pytest.mark.parametrize(
    "dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]
)
def test_types_and_layouts(cli, dtype):
    array = counts(2, 37, 41, dtype=dtype)
    for options in (
        {"byteorder": ">", "rowsperstrip": 5},
        {"byteorder": ">", "bigtiff": True, "compression": "zlib", "tile": (16, 32)},
        {"compression": "lzma", "rowsperstrip": 8},
    ):
        assert_reads(cli, write(cli, array, **options), array)


@pytest.mark.parametrize("compression", ["tiff_lzw", "packbits", "tiff_adobe_deflate", "zstd"])
def test_compressions(cli, compression):
    Image.fromarray(STACK[0]).save(cli.place("a.tif"), compression=compression)
    assert_reads(cli, "a.tif", STACK[0])


@pytest.mark.parametrize("bits", [2, 4, 10, 12, 14, 24, 33, 63])
@pytest.mark.parametrize("is_signed", [False, True])
def test_packed_samples(cli, bits, is_signed):
    top = 2 ** min(bits, 23)
    values = np.random.default_rng(bits).integers(0, top, (3, 5)) - is_signed * top // 2
    rows = ["".join(f"{v % 2**bits:0{bits}b}" for v in row) for row in values.tolist()]
    data = np.packbits([list(map(int, row)) for row in rows], axis=1).tobytes()
    tags = {256: 5, 257: 3, 258: bits, 262: 1, 273: 200, 279: len(data), 339: 1 + is_signed}
    entries = b"".join(struct.pack(">HHIHH", tag, 3, 1, value, 0) for tag, value in tags.items())
    head = b"MM" + struct.pack(">HIH", 42, 8, len(tags)) + entries
    cli.place("a.tif").write_bytes(head.ljust(200, b"\0") + data)
    assert_reads(cli, "a.tif", values)


def test_planar_color(cli):
    planes = counts(3, 37, 41, dtype="u1")
    write(cli, planes, photometric="rgb", planarconfig="separate", tile=(16, 16))
    assert_reads(cli, "a.tif", planes.transpose(1, 2, 0))
    assert_reads(cli, "a.tif", planes, "--axes ZYX")


def test_white_as_zero(cli):
    write(cli, STACK[0], photometric="miniswhite")
    assert_reads(cli, "a.tif", 65535 - STACK[0], warning="65535 minus")


def test_thumbnails_are_left_out(cli):
    with tifffile.TiffWriter(cli.place("a.tif")) as file:
        for plane in STACK:
            file.write(plane[::4, ::4], subfiletype=1, metadata=None)
            file.write(plane, metadata=None)
    assert_reads(cli, "a.tif", STACK)


@pytest.mark.parametrize("is_big", [False, True])
@pytest.mark.parametrize("order", "<>")
def test_predictor_with_a_compression_that_has_none(cli, order, is_big):
    write(cli, STACK[0], compression="zlib", predictor=True, byteorder=order, bigtiff=is_big)
    with tifffile.TiffFile(cli.place("a.tif"), mode="r+") as file:
        file.pages[0].tags["Compression"].overwrite(tifffile.COMPRESSION.PACKBITS)
    assert_refuses(cli, "a.tif", "takes no predictor")


def test_damaged_strip(cli):
    write(cli, STACK // 9000, compression="zlib")
    with tifffile.TiffFile(cli.place("a.tif")) as file:
        start = file.pages[2].dataoffsets[0]
    content = bytearray(cli.place("a.tif").read_bytes())
    content[start + 20 : start + 60] = bytes(40)
    cli.place("a.tif").write_bytes(content)
    assert_refuses(cli, "a.tif", "invalid")


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("photometric", ["rgb", "ycbcr"])
@pytest.mark.parametrize("layout", [{"tile": (16, 16)}, {"rowsperstrip": 16}])
def test_block_that_was_never_written(cli, layout, photometric, compression):
    picture = counts(64, 16, 3, dtype="u1")
    write(cli, picture, photometric=photometric, compression=compression, **layout)
    with tifffile.TiffFile(cli.place("a.tif"), mode="r+") as file:
        tags = file.pages[0].tags
        for name in "Offsets", "ByteCounts":
            tag = tags[("Tile" if "tile" in layout else "Strip") + name]
            tag.overwrite((*tag.value[:2], 0, tag.value[3]))
    assert_refuses(cli, "a.tif", "tile 2 was never written")


@pytest.mark.parametrize("truncate", [False, True])
def test_imagej_hyperstack(cli, truncate):
    metadata = {"axes": "TZCYX", "unit": "nm", "spacing": 2000}
    scale = (1 / 650, 1 / 500)
    write(cli, HYPERSTACK, imagej=True, metadata=metadata, resolution=scale, truncate=truncate)
    assert_reads(cli, "a.tif", CHANNELS_LAST)
    assert describe(cli, "a.tif")["pixel_size"] == [0.65, 0.5, 2]


def test_imagej_color_table_is_not_data(cli):
    indices = counts(5, 7, dtype="u1")
    assert_reads(cli, write(cli, indices, imagej=True, colormap=counts(3, 256)), indices)


def test_imagej_signed_values(cli):
    write(cli, STACK[0], imagej=True, metadata={"cf": 0, "c0": -32768.0, "c1": 1.0})
    assert_reads(cli, "a.tif", STACK[0] - 32768.0)


@pytest.mark.parametrize("ome", [True, False])
@pytest.mark.parametrize("axes", ["TZCYX", "CZTYX", "ZTCYX"])
def test_order_of_planes(cli, axes, ome):
    stored = HYPERSTACK.transpose(["TZCYX".index(letter) for letter in axes])
    assert_reads(cli, write(cli, stored, ome=ome, metadata={"axes": axes}), CHANNELS_LAST)


def ome_image(files):
    planes = "".join(
        f'<TiffData FirstT="{t}" FirstC="{c}" IFD="0" PlaneCount="3">'
        f'<UUID FileName="{name}">urn:uuid:{name}</UUID></TiffData>'
        for (t, c), name in files.items()
    )
    return (
        '<Image><Pixels DimensionOrder="XYZCT" SizeX="7" SizeY="5" SizeZ="3" SizeC="2" SizeT="2" '
        f'PhysicalSizeX="650" PhysicalSizeXUnit="nm" PhysicalSizeY="0.65">{planes}</Pixels></Image>'
    )


def write_ome_set(cli, companion=False):
    """A file for each time and channel. The XML describes another stage position first."""
    files = {(t, c): f"t{t}_c{c}.ome.tif" for t in range(2) for c in range(2)}
    images = ome_image({key: f"other_{name}" for key, name in files.items()}) + ome_image(files)
    if companion:
        cli.write("set/all.companion.ome", f'<OME UUID="urn:uuid:all">{images}</OME>')
        images = '<BinaryOnly MetadataFile="all.companion.ome" UUID="urn:uuid:all"/>'
    for (t, c), name in files.items():
        xml = f'<?xml version="1.0"?><OME UUID="urn:uuid:{name}">{images}</OME>'
        options = {"description": xml, "metadata": None, "photometric": "minisblack", "ome": False}
        write(cli, HYPERSTACK[t, :, c], f"set/{name}", **options)


@pytest.mark.parametrize("companion", [False, True])
def test_ome_in_several_files(cli, companion):
    write_ome_set(cli, companion)
    for name in "set/t0_c0.ome.tif", "set/t1_c0.ome.tif", "set":
        assert_reads(cli, name, CHANNELS_LAST, warning="one of its images")
    assert describe(cli, "set")["pixel_size"] == [0.65, 0.65]


@pytest.mark.parametrize(
    ("companion", "lost"), [(False, "t1_c1.ome.tif"), (True, "all.companion.ome")]
)
def test_ome_with_a_missing_file(cli, companion, lost):
    write_ome_set(cli, companion)
    cli.place(f"set/{lost}").unlink()
    assert_refuses(cli, "set/t0_c1.ome.tif", lost, "missing")
    assert_reads(cli, "set/t0_c1.ome.tif", HYPERSTACK[0, :, 1], "--axes ZYX")


FEI = "[Scan]\r\nPixelWidth=2.5e-009\r\nPixelHeight=3e-009\r\n[Image]\r\nResolutionY=37\r\n"
ZEISS = b"0\r\nAP_PIXEL_SIZE\r\nPixel Size = 4.1 nm\r\n"
ZEISS_IMAGE = b"AP_IMAGE_PIXEL_SIZE\r\nImage Pixel Size = 1.5 \xb5m\r\n"


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ({"extratags": [(34682, "s", 0, FEI)]}, [0.0025, 0.003]),
        ({"extratags": [(34118, "s", 0, ZEISS + ZEISS_IMAGE)]}, [1.5, 1.5]),
        ({"extratags": [(34118, "B", len(ZEISS), ZEISS)]}, pytest.approx([0.1024, 0.1024])),
        ({"resolution": (1e4 / 0.65, 200), "resolutionunit": "centimeter"}, [0.65, 50]),
        ({"resolution": (200, 200), "resolutionunit": "centimeter"}, [50, 50]),
        ({"resolution": (25400, 25400), "resolutionunit": "inch"}, [1, 1]),
        ({"resolution": (300, 300), "resolutionunit": "inch"}, None),
        ({"resolution": (28.35, 28.35), "resolutionunit": "centimeter"}, None),
        ({}, None),
    ],
)
def test_pixel_size(cli, options, size):
    assert describe(cli, write(cli, STACK[0], **options))["pixel_size"] == size


def test_zeiss_lsm(cli):
    record = struct.pack("<10i3d", 0x0400494C, 64, 7, 5, 3, 1, 2, 2, 0, 0, 1e-7, 1e-7, 2e-6)
    tags = [(34412, "B", len(record), record, True)]
    write(cli, HYPERSTACK[:, :, 0], photometric="minisblack", metadata=None, extratags=tags)
    assert_reads(cli, "a.tif", HYPERSTACK[:, :, 0])
    assert describe(cli, "a.tif")["pixel_size"] == [0.1, 0.1, 2]


def test_our_tiff_is_an_imagej_hyperstack(cli):
    metadata = {"axes": "TZCYX", "PhysicalSizeX": 0.65, "PhysicalSizeZ": 2}
    write(cli, HYPERSTACK, ome=True, metadata=metadata)
    cli.succeed("run a.tif --backend cpu -o out.tif")
    with tifffile.TiffFile(cli.place("out.tif")) as file:
        assert file.series[0].axes == "TZCYX"
        assert file.series[0].dataoffset is not None  # the planes lie back to back
        np.testing.assert_array_equal(file.asarray(), HYPERSTACK)
        assert (file.imagej_metadata["unit"], file.imagej_metadata["spacing"]) == ("micron", 2)
        assert file.pages[0].resolution == pytest.approx((1 / 0.65, 1 / 0.65))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_the_orientation_is_applied(cli, orientation):
    stored = counts(5, 8, 3, dtype="u1")
    picture = Image.fromarray(stored)
    picture.getexif()[274] = orientation
    upright = np.asarray(ImageOps.exif_transpose(picture))
    tifffile.imwrite(cli.place("a.tif"), stored, extratags=[(274, "H", 1, orientation, True)])
    assert_reads(cli, "a.tif", upright)
    assert_reads(cli, "a.tif", upright[1:3], "crop y=1 height=2")
