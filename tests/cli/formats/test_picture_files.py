"""PNG, JPEG and palettes, against Pillow."""

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from reading import assert_reads, assert_refuses, counts, describe

COLORS = counts(16, 24, 3, dtype="u1")


@pytest.mark.parametrize("orientation", range(1, 9))
def test_jpeg_orientation(cli, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(COLORS).save(cli.place("a.jpg"), exif=exif)
    with Image.open(cli.place("a.jpg")) as picture:
        assert_reads(cli, "a.jpg", np.asarray(ImageOps.exif_transpose(picture)))


@pytest.mark.parametrize(("mode", "shown"), [("L", "L"), ("RGB", "RGB"), ("CMYK", "RGB")])
def test_progressive_jpeg(cli, mode, shown):
    Image.fromarray(COLORS).convert(mode).save(cli.place("a.jpg"), progressive=True)
    with Image.open(cli.place("a.jpg")) as picture:
        assert_reads(cli, "a.jpg", np.asarray(picture.convert(shown)))
    cli.place("a.jpg").write_bytes(cli.place("a.jpg").read_bytes()[:-40])
    assert_refuses(cli, "a.jpg", "truncated")


def without_equal_channels(colors):
    return colors[..., 0] if (colors == colors[..., :1]).all() else colors


def test_png_palettes(cli, public_file):
    paths = sorted(public_file("formats/pngsuite").glob("????3p??.png"))
    assert paths
    for path in paths:
        with Image.open(path) as picture:
            palette = np.reshape(picture.getpalette(), (-1, 3))
            colors = without_equal_channels(palette)[np.asarray(picture)]
        assert_reads(cli, path, colors, "--kind intensity")


def test_transparent_color_adds_no_channel(cli, public_file):
    path = public_file("formats/pngsuite/tbbn2c16.png")
    cli.succeed(f"run {path} --backend cpu -o a.npy")
    with Image.open(path) as picture:  # which keeps the high bytes
        np.testing.assert_array_equal(cli.load("a.npy") // 256, np.asarray(picture))


@pytest.mark.parametrize(
    "name", ["palette-1c-4b.tiff", "palette-1c-8b.tiff", "jello.tif", "shapes_lzw_palette.tif"]
)
def test_tiff_palettes(cli, public_file, name):
    path = public_file(f"formats/tiff/{name}")
    with Image.open(path) as picture, tifffile.TiffFile(path) as file:
        palette = file.pages[0].colormap.T
        palette = palette >> 8 if palette.max() > 255 else palette
        assert_reads(cli, path, without_equal_channels(palette)[np.asarray(picture)])


@pytest.mark.parametrize(("dpi", "size"), [(25400, [1, 1]), (96, None), (2400, None)])
def test_png_density(cli, dpi, size):
    Image.new("L", (8, 8)).save(cli.place("a.png"), dpi=(dpi, dpi))
    assert describe(cli, "a.png")["pixel_size"] == size


@pytest.mark.parametrize(
    ("flags", "size", "dpi"), [("--dtype uint16", 200, 127), ("--scale 4", 50, None)]
)
def test_a_written_png_keeps_its_pixel_size(cli, flags, size, dpi):
    cli.succeed(f"run {cli.save('a.npy', counts(8, 8))} --pixel-size 0.2mm {flags} -o a.png")
    assert describe(cli, "a.png")["pixel_size"] == [size, size]
    with Image.open(cli.place("a.png")) as picture:
        assert picture.info.get("dpi", [None])[0] == pytest.approx(dpi)
