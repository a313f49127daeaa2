"""Zeiss Xradia, CBF and BMP, whose libraries run in a process of their own."""

import io
import struct

import numpy as np
import pytest
from instrument_files import cbf, compound_file, xradia
from PIL import Image

from reading import assert_reads, assert_refuses, counts, describe, write

SCAN = counts(102, 4, 6)
ANGLES = [1.5 * z - 70 for z in range(102)]
PILATUS = """# Detector: PILATUS 100K
# Pixel_size 172e-6 m x 75e-6 m
# Wavelength 1.0332 A
# Detector_distance 0.25 m"""


def test_xradia_scan(cli):
    flat = counts(4, 6, dtype="f4")
    others = {"ReferenceData/Image": flat, "ReferenceData/DataType": 10}
    distances = {"XrayGeometry": 1, "StoRADistance": [-20.0], "DtoRADistance": [30.0]}
    assert_reads(cli, write(cli, "a", xradia(SCAN, others, Angles=ANGLES, **distances)), SCAN)
    found = describe(cli, "a")
    assert (found["kind"], found["flats"], found["pixel_size"]) == ("projections", 1, [3.75, 3.75])
    meaning = cli.place("read.npy").read_bytes()
    assert b"\nsource-axis-mm=20\nsource-detector-mm=50\n" in meaning
    assert b"\ndistance-mm=30\n" in meaning
    assert b"\nangles=-70;-68.5;" in meaning


def test_xradia_flats_and_rows_of_large_streams(cli):
    scan, flats = counts(3, 40, 60) // 2 + 1.0, counts(2, 40, 60) + 1.0
    others = {f"MultiReferenceData/Image{i + 1}": flat.astype("f4") for i, flat in enumerate(flats)}
    others |= {"MultiReferenceData/TotalRefImages": 2, "MultiReferenceData/DataType": 10}
    write(cli, "a.txrm", xradia(scan.astype("u2"), others, Angles=ANGLES[:3]))
    result = cli.compute("a.txrm", "flat-field crop y=7 height=2").image
    np.testing.assert_allclose(result, (scan / flats.mean(0))[:, 7:9], rtol=1e-5)


def test_xradia_frame_volume_and_stopped_scan(cli):
    assert_reads(cli, write(cli, "a.xrm", xradia(SCAN[:1].astype("f4"), Angles=[3.0])), SCAN[0])
    found = describe(cli, write(cli, "a.txm", xradia(SCAN[:3].astype("u1"))))
    assert (found["kind"], found["pixel_size"]) == ("volume", [1.5] * 3)
    write(cli, "a.txrm", xradia(SCAN[:3], NoOfImages=102, ImagesTaken=3, Angles=ANGLES))
    assert_reads(cli, "a.txrm", SCAN[:3])


def test_xradia_refusals(cli):
    assert_refuses(cli, write(cli, "a", xradia(SCAN[:2], DataType=12)), "DataType 12")
    assert_refuses(cli, write(cli, "b", xradia(SCAN[:2], NoOfImages=3)), "ImageData1/Image3")
    assert_refuses(cli, write(cli, "Thumbs.db", compound_file({"a/b": b"c"})), "not in a format")


def test_cbf_gaps_are_invalid(cli):
    frame = abs(counts(6, 7, dtype="i4")) >> np.arange(0, 21, 3, dtype="i4")
    frame[:, 2:5], frame[1, 1] = -1, -2
    assert_reads(cli, write(cli, "a", cbf(frame, PILATUS)), np.where(frame < 0, np.nan, frame))
    assert describe(cli, "a")["pixel_size"] == [172, 75]
    assert b"\nenergy-kev=12.0000" in cli.place("read.npy").read_bytes()
    assert_reads(cli, write(cli, "b", cbf(frame.T)), np.where(frame < 0, np.nan, frame).T)


@pytest.mark.parametrize("dtype", ["i4", "u2", "f4"])
def test_cbf_of_other_detectors_keeps_its_values(cli, dtype):
    frame = counts(6, 7, dtype=dtype)
    assert_reads(cli, write(cli, "a", cbf(frame, packed=False)), frame)


def test_big_endian_cbf(cli):
    content = cbf(SCAN[0].astype(">i4"), packed=False).replace(b"LITTLE_ENDIAN", b"BIG_ENDIAN")
    assert_refuses(cli, write(cli, "a", content), "BIG_ENDIAN")


def test_cbf_with_a_wrong_checksum(cli):
    content = bytearray(cbf(SCAN[0].astype("i4")))
    content[-50] ^= 1
    assert_refuses(cli, write(cli, "a", content), "CBF data is damaged")


def bmp(picture, **options):
    buffer = io.BytesIO()
    picture.save(buffer, "BMP", **options)
    return buffer.getvalue()


def raw_bmp(height, bits, compression, table, pixels, gap=0):
    start = 14 + 40 + len(table) + gap
    header = struct.pack(
        "<IiiHHII8xI4x", 40, 4, height, 1, bits, compression, len(pixels), len(table) // 4
    )
    head = b"BM" + struct.pack("<I4xI", start + len(pixels), start) + header + table
    return head.ljust(start, b"\1") + pixels


RUNS = raw_bmp(2, 8, 1, bytes([9, 9, 9, 0, 70, 70, 70, 0]), bytes([4, 1, 0, 0, 1, 1, 3, 0, 0, 1]))


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "RGBA"])
def test_bmp(cli, mode):
    picture = Image.fromarray(counts(5, 7, 3, dtype="u1")).convert(mode)
    expected = np.asarray(picture if mode in "1L" else picture.convert("RGB"))
    assert_reads(cli, write(cli, "a", bmp(picture)), expected)


def test_bmp_with_a_gap_or_a_short_palette(cli):
    palette = counts(256, 4, dtype="u1")
    pixels = counts(3, 4, dtype="u1")
    write(cli, "a", raw_bmp(-3, 8, 0, palette.tobytes(), pixels.tobytes(), gap=50))
    assert_reads(cli, "a", palette[pixels][..., 2::-1])
    short = bytearray(raw_bmp(-3, 8, 0, palette[:4].tobytes(), (pixels % 4).tobytes()))
    short[46] = 0  # the count of colours
    assert_reads(cli, write(cli, "short", short), palette[pixels % 4][..., 2::-1])
    masks = struct.pack("<3I", 0xFF, 0xFF00, 0xFF0000)
    write(cli, "b", raw_bmp(-3, 32, 3, masks, palette[:12].tobytes(), gap=6))
    assert_reads(cli, "b", palette[:12, :3].reshape(3, 4, 3))


def test_bmp_with_deep_colors(cli):
    masks = struct.pack("<3I", 0x3FF << 20, 0x3FF << 10, 0x3FF)
    assert_refuses(cli, write(cli, "a", raw_bmp(1, 32, 3, masks, bytes(16))), "more than 8 bits")


def test_bmp_runs_and_rows_from_the_top(cli):
    assert_reads(cli, write(cli, "a", RUNS), np.array([[70, 9, 9, 9], [70] * 4]))
    pixels = counts(3, 4, 4, dtype="u1") & np.uint8([255, 255, 255, 0])
    assert_reads(
        cli, write(cli, "b", raw_bmp(-3, 32, 0, b"", pixels.tobytes())), pixels[..., 2::-1]
    )
    assert describe(cli, write(cli, "d", bmp(Image.new("L", (2, 2)), dpi=(12700, 12700))))[
        "pixel_size"
    ] == pytest.approx([2, 2], 1e-4)
    assert_refuses(cli, write(cli, "c", raw_bmp(3, 0, 4, b"", b"")), "JPEG")


@pytest.mark.parametrize(
    "content", [xradia(SCAN[:2]), cbf(SCAN[0].astype("i4")), RUNS], ids=range(3)
)
def test_truncated(cli, content):
    assert_refuses(cli, write(cli, "a.xrm", content[: len(content) * 7 // 8]), "truncated")


def test_a_missing_library_is_named_as_such(cli):
    cli.fail(
        1,
        f"info {write(cli, 'a', RUNS)}",
        "libraries is missing",
        **cli.without_library("libgsf-1.so.114"),
    )
