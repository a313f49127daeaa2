"""NIfTI, NRRD and MetaImage."""

import bz2
import gzip
import zlib
from codecs import BOM_UTF8

import nibabel
import numpy as np
import pytest

from reading import assert_reads, assert_refuses, counts, describe, write

VOLUME = counts(4, 5, 6, dtype="i2")
SERIES = counts(3, 4, 5, 6, 2, dtype="f4")  # t, z, y, x, c
RGB = np.dtype([("R", "u1"), ("G", "u1"), ("B", "u1")])


def nifti(cli, name, array, kind=nibabel.Nifti1Image, zooms=None, units=None, order="<"):
    """`array` is (x, y, z, t, c)."""
    image = kind(array, None, kind.header_class(endianness=order), dtype=array.dtype)
    if zooms:
        image.header.set_zooms(zooms)
    if units:
        image.header.set_xyzt_units(*units)
    image.to_filename(cli.place(name))
    return name


@pytest.mark.parametrize(
    ("name", "kind", "order"),
    [
        ("a.nii", nibabel.Nifti1Image, ">"),
        ("a.nii.gz", nibabel.Nifti2Image, "<"),
        ("a.nii", nibabel.Nifti2Image, ">"),
        ("a.hdr", nibabel.Nifti1Pair, "<"),
        ("a.hdr.gz", nibabel.Nifti2Pair, "<"),
        ("a.hdr", nibabel.AnalyzeImage, ">"),
    ],
)
def test_nifti_volume(cli, name, kind, order):
    assert_reads(cli, nifti(cli, name, VOLUME.T, kind, (0.1, 0.2, 3), order=order), VOLUME)
    assert describe(cli, name)["pixel_size"] == [100, 200, 3000]


def test_analyze_names_its_unit(cli):
    image = nibabel.AnalyzeImage(VOLUME.T, np.diag([2, 3, 4, 1]))
    image.header["vox_units"] = "um."
    image.to_filename(cli.place("a.hdr"))
    assert describe(cli, "a.hdr")["pixel_size"] == [2, 3, 4]


def test_nifti_times_and_vectors(cli):
    nifti(
        cli,
        "a.nii",
        SERIES.transpose(3, 2, 1, 0, 4),
        zooms=(1, 2, 3, 40, 1),
        units=("micron", "msec"),
    )
    assert_reads(cli, "a.nii", SERIES)
    found = describe(cli, "a.nii")
    assert (found["pixel_size"], found["time_step"]) == ([1, 2, 3], 0.04)


def test_nifti_scale(cli):
    image = nibabel.Nifti1Image(VOLUME.T, None)
    image.header.set_slope_inter(0.5, -1024)
    assert_reads(cli, write(cli, "a", image.to_bytes()), VOLUME * 0.5 - 1024)
    assert describe(cli, "a")["pixel_size"] is None


def test_nifti_colors(cli):
    rgb = counts(4, 5, 6, 3, dtype="u1")
    assert_reads(cli, nifti(cli, "a.nii", rgb.view(RGB)[..., 0].T), rgb)
    cli.succeed("run a.nii --dtype uint8 -o b.nii")
    np.testing.assert_array_equal(nibabel.load(cli.place("b.nii")).dataobj, rgb.view(RGB)[..., 0].T)


def test_nifti_refusals(cli):
    assert_refuses(cli, nifti(cli, "a.nii", np.zeros((2, 2), "c8")), "COMPLEX64")
    assert_refuses(cli, nifti(cli, "b.nii", np.zeros((2,) * 6, "u1")), "more axes")
    nifti(cli, "c.hdr", VOLUME, nibabel.Nifti1Pair)
    cli.place("c.img").unlink()
    assert_refuses(cli, "c.hdr", "c.img")


@pytest.mark.parametrize("name", ["b.nii", "b.NII.GZ"])
def test_written_nifti_opens_in_nibabel(cli, name):
    nifti(
        cli,
        "a.nii",
        SERIES.transpose(3, 2, 1, 0, 4),
        zooms=(1, 2, 3, 40, 1),
        units=("micron", "msec"),
    )
    cli.succeed(f"run a.nii -o {name}")
    image = nibabel.load(cli.place(name))
    np.testing.assert_array_equal(image.dataobj, SERIES.transpose(3, 2, 1, 0, 4))
    assert image.header.get_xyzt_units() == ("mm", "sec")
    assert image.header.get_zooms()[:4] == pytest.approx((0.001, 0.002, 0.003, 0.04))
    assert describe(cli, name) == describe(cli, "a.nii")


@pytest.mark.parametrize("shape", [(5, 6), (2, 40000)])
def test_written_nifti_of_one_slice(cli, shape):
    pixels = counts(*shape)
    cli.succeed(f"run {cli.save('a.npy', pixels)} --dtype uint16 -o b.nii")
    np.testing.assert_array_equal(nibabel.load(cli.place("b.nii")).dataobj, pixels.T, strict=True)
    assert_reads(cli, "b.nii", pixels)
    assert describe(cli, "b.nii")["pixel_size"] is None


def test_written_nifti_keeps_labels_and_the_valid_region(cli):
    steps = "threshold value=0 mask=rect:0,0,3,5"
    cli.succeed(f"run {cli.save('a.npy', VOLUME)} {steps} label -o b.nii.gz")
    assert describe(cli, "b.nii.gz")["kind"] == "labels"
    assert nibabel.load(cli.place("b.nii.gz")).header.get_intent()[0] == "label"
    assert cli.compute("b.nii.gz", "fraction").values["fraction"] == pytest.approx(
        (VOLUME[..., :3] > 0).mean()
    )


def nrrd(data=b"", **fields):
    usual = {"type": "short", "sizes": "6 5 4", "endian": "little", "encoding": "raw"}
    fields = {"dimension": len((usual | fields)["sizes"].split())} | usual | fields
    lines = [f"{name.replace('_', ' ')}: {value}\n" for name, value in fields.items()]
    return f"NRRD0004\n# a: comment\nkey:=value\n{''.join(lines)}\n".encode() + data


NRRD_CODINGS = {
    "raw": VOLUME.tobytes(),
    "gzip": gzip.compress(VOLUME[:2].tobytes()) + gzip.compress(VOLUME[2:].tobytes()),
    "bzip2": bz2.compress(VOLUME.tobytes()),
    "ascii": "\n".join(" ".join(map(str, row)) for row in VOLUME.reshape(-1, 6)).encode(),
    "hex": VOLUME.tobytes().hex("\n", 20).encode(),
}


@pytest.mark.parametrize("coding", NRRD_CODINGS)
def test_nrrd_codings(cli, coding):
    content = nrrd(NRRD_CODINGS[coding], encoding=coding)
    assert_reads(cli, write(cli, "a", content), VOLUME)
    assert_refuses(cli, write(cli, "b", content[:-20]), "truncated")


def test_text_with_decimal_commas(cli):
    content = nrrd(b"1,5 2,5\n3,5 4,5\n", sizes="2 2", type="float", encoding="text")
    assert_refuses(cli, write(cli, "a", content), "decimal points")


def test_nrrd_header_from_windows(cli):
    header = nrrd(endian="big", type="signed short int").replace(b"\n", b"\r\n")
    assert_reads(cli, write(cli, "a", BOM_UTF8 + header + VOLUME.byteswap().tobytes()), VOLUME)


@pytest.mark.parametrize(
    ("fields", "size"),
    [
        ({}, None),
        ({"spacings": "0.5 -2 nan"}, [500, 2000]),
        ({"spacings": "1 2 3", "units": '"nm" "um" "mm"'}, [0.001, 2, 3000]),
        ({"space_directions": "(0,-3,4) ( 2, 0, 0 ) (0,0,1)"}, [5000, 2000, 1000]),
        (
            {"space_directions": "(1,0,0) (0,2,0) (0,0,3)", "space_units": '"microns" ' * 3},
            [1, 2, 3],
        ),
    ],
)
def test_nrrd_pixel_size(cli, fields, size):
    assert describe(cli, write(cli, "a", nrrd(VOLUME.tobytes(), **fields)))["pixel_size"] == size


@pytest.mark.parametrize(
    ("fields", "axes", "shape"),
    [
        ({"sizes": "2 3 4 5", "kinds": "list domain domain domain"}, "ZCYX", [5, 2, 4, 3]),
        ({"sizes": "2 3 4 5", "kinds": "space space space list"}, "TZYX", [5, 4, 3, 2]),
        ({"sizes": "2 3 4 5", "space_directions": "(1,0) (0,1) none none"}, "TCYX", [5, 4, 3, 2]),
        ({"sizes": "6 5 4", "kinds": "domain domain time"}, "TYX", [4, 5, 6]),
        ({"sizes": "3 8 5", "kinds": "domain domain domain"}, "ZYX", [5, 8, 3]),
        ({"sizes": "3 8 5"}, "CYX", [3, 5, 8]),
    ],
)
def test_nrrd_axes(cli, fields, axes, shape):
    found = describe(cli, write(cli, "a", nrrd(VOLUME.tobytes(), **fields)))
    assert (found["axes"], found["shape"]) == (axes, shape)


@pytest.mark.parametrize(
    ("fields", "content"),
    [
        ({"line_skip": 2, "byte_skip": 3}, b"a\nb\nccc" + VOLUME.tobytes()),
        ({"byte_skip": -1}, b"anything" + VOLUME.tobytes()),
        (
            {"encoding": "gz", "line_skip": 1, "byte_skip": 2},
            b"\n" + gzip.compress(b"ab" + VOLUME.tobytes()),
        ),
        ({"encoding": "gz", "byte_skip": -1}, gzip.compress(b"ab" + VOLUME.tobytes())),
    ],
    ids=range(4),
)
def test_nrrd_data_file(cli, fields, content):
    write(cli, "f/my data", content)
    assert_reads(cli, write(cli, "f/a.nhdr", nrrd(**fields, data_file="./my data")), VOLUME)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"type": "block"}, "type: block"),
        ({"encoding": "zrl"}, "encoding: zrl"),
        ({"endian": ""}, "endian"),
        ({"byte_skip": "1,024"}, "byte skip"),
        ({"line_skip": "two"}, "line skip"),
        ({"spacings": "0,5 0,5 1"}, "spacings"),
        ({"space": "RAS", "space_directions": "(0,5,0,0) (0,0,5,0) (0,0,1)"}, "space directions"),
        ({"kinds": "complex domain domain"}, "complex"),
        ({"sizes": "2 2 2 2 2 2"}, "more axes"),
        ({"sizes": "4000000 4000000 4000000"}, "too large"),
        ({"data_file": "absent.raw"}, "absent.raw"),
    ],
)
def test_nrrd_refusals(cli, fields, cause):
    assert_refuses(cli, write(cli, "a", nrrd(VOLUME.tobytes(), **fields)), cause)


def metaimage(data=b"", place="LOCAL", **fields):
    usual = {"ObjectType": "Image", "NDims": 3, "DimSize": "6 5 4", "ElementType": "MET_SHORT"}
    fields = usual | fields | {"ElementDataFile": place}
    return "".join(f"{name} = {value}\n" for name, value in fields.items()).encode() + data


@pytest.mark.parametrize(
    ("fields", "data"),
    [
        ({}, VOLUME.tobytes()),
        ({"ElementByteOrderMSB": True}, VOLUME.byteswap().tobytes()),
        ({"CompressedData": True}, zlib.compress(VOLUME.tobytes())),
        ({"BinaryData": False}, NRRD_CODINGS["ascii"]),
        ({"ElementType": "MET_LONG"}, VOLUME.astype("i4").tobytes()),
        ({"HeaderSize": -1}, b"abc" + VOLUME.tobytes()),
    ],
    ids=range(6),
)
def test_metaimage(cli, fields, data):
    assert_reads(cli, write(cli, "a", metaimage(data, ElementSpacing="0.5 1 2", **fields)), VOLUME)
    assert describe(cli, "a")["pixel_size"] == [500, 1000, 2000]


def test_metaimage_times_and_channels(cli):
    fields = {"NDims": 4, "DimSize": "6 5 4 3", "ElementNumberOfChannels": 2}
    assert_reads(
        cli, write(cli, "a", metaimage(SERIES.tobytes(), ElementType="MET_FLOAT", **fields)), SERIES
    )


def test_metaimage_refusals(cli):
    assert_refuses(cli, write(cli, "a", metaimage(ObjectType="Tube")), "Tube")
    assert_refuses(cli, write(cli, "b", metaimage(ElementType="MET_STRING")), "MET_STRING")
    assert_refuses(cli, write(cli, "c", metaimage(b"1 2 x", BinaryData=False)), "value 3")


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("ElementSpacing", "0,5 0,5 1"),
        ("ElementSpacing", "0.5"),
        ("HeaderSize", "1,024"),
        ("ElementNumberOfChannels", "RGB"),
    ],
)
def test_metaimage_with_a_mistyped_field(cli, key, value):
    assert_refuses(cli, write(cli, "a", metaimage(VOLUME.tobytes(), **{key: value})), key)


@pytest.mark.parametrize(
    "header",
    [
        nrrd(data_file="50%dose.raw") + b" \nSpacings: 1 2 3\n",
        metaimage(place="50%dose.raw", ElementSpacing="1 2 3").lower(),
    ],
    ids=["nrrd", "metaimage"],
)
def test_typed_header(cli, header):
    write(cli, "50%dose.raw", VOLUME.tobytes())
    assert_reads(cli, write(cli, "a", header), VOLUME)
    assert describe(cli, "a")["pixel_size"] == [1000, 2000, 3000]
    write(cli, "50%dose.raw", VOLUME.tobytes() * 2)
    assert_reads(cli, "a", VOLUME, warning="last 240 bytes")


NAMES = "\n".join(f"s{8 - 2 * z:02}.npy" for z in range(4))


@pytest.mark.parametrize(
    "header",
    [
        nrrd(byte_skip=3, data_file="s%02d.npy 8 2 -2"),
        nrrd(byte_skip=3, data_file=f"LIST 2\n{NAMES}"),
        metaimage(place="s%02d.npy 8 2 -2", HeaderSize=3),
        metaimage(place=f"LIST 2D\n{NAMES}", HeaderSize=3),
    ],
    ids=range(4),
)
def test_a_file_for_each_slice(cli, header):
    for name, plane in zip(NAMES.split(), VOLUME, strict=True):
        write(cli, name, b"abc" + plane.tobytes())
    assert_reads(cli, write(cli, "a", header), VOLUME)
    cli.fail(2, "run a -o s04.npy", "s04.npy")
    cli.place("s04.npy").unlink()
    assert_refuses(cli, "a", "s04.npy")


def test_no_output_replaces_a_data_file(cli):
    write(cli, "data.npy", VOLUME.tobytes())
    cli.fail(2, f"run {write(cli, 'a.mhd', metaimage(place='data.npy'))} -o data.npy", "data.npy")
    cli.place("link.npy").symlink_to("b.img")
    cli.fail(2, f"run {nifti(cli, 'b.hdr', VOLUME, nibabel.Nifti1Pair)} -o link.npy", "link.npy")
