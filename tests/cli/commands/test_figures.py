"""Figures, 16-bit PNGs and numbered pictures."""

import base64
import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from harness import noise


def bar_length(picture):
    """The width of the widest white shape, if it is a solid rectangle."""
    shapes, _ = ndimage.label((picture == 255).all(axis=2))
    box = max(ndimage.find_objects(shapes), key=lambda box: box[1].stop - box[1].start)
    assert shapes[box].all()
    return box[1].stop - box[1].start


@pytest.mark.parametrize(
    ("flags", "length"),
    [
        ("--scale-bar 10um", 20),
        ("--scale-bar 10um --scale 4", 80),
        ("--scale-bar 0.01mm --size 600", 60),
        ("--scale-bar 10um --region 10,10,50,50 --size 500", 200),
        ("bin factor=2 --scale-bar 10um --scale 4", 40),
        ("--scale-bar 30px --scale 2", 60),
        ("--scale-bar auto", 40),
    ],
)
def test_scale_bar_follows_the_size(device, flags, length):
    device.save("dark.npy", np.zeros((120, 200), np.float32))
    device.succeed(f"run dark.npy {flags} --pixel-size 0.5um --backend {device.backend} -o f.png")
    assert bar_length(device.load_picture("f.png")) == length


def test_scale_bar_never_guesses(cli):
    cli.save("dark.npy", np.zeros((120, 200), np.float32))
    cli.fail(1, "run dark.npy --scale-bar 10um -o f.png", "pixel size")
    cli.fail(1, "run dark.npy --scale-bar 1mm --pixel-size 1um -o f.png", "1 mm", "wider")
    cli.fail(2, "run dark.npy --scale-bar 10 -o f.png", "--scale-bar")
    assert "in pixels" in cli.succeed("run dark.npy --scale-bar auto -o f.png").stderr


def test_enlarged_region_repeats_its_samples(cli):
    image = noise(20, 30).astype(np.uint8)
    cli.save("in.npy", image)
    cli.succeed("run in.npy --region 5,2,11,7 --scale 3 -o f.png")
    expected = np.kron(image[2:9, 5:16], np.ones((3, 3)))
    np.testing.assert_array_equal(cli.load_picture("f.png")[..., 0], expected)
    cli.fail(1, "run in.npy --region 20,2,11,7 -o f.png", "region", "30 x 20")


@pytest.mark.parametrize("shape", [(37, 101), (101, 37), (1, 500), (640, 480)])
def test_any_size_is_met_and_filled(cli, shape):
    cli.save("in.npy", np.full(shape, 90, np.uint8))
    for size, axis, pixels in ("333", 1, 333), ("x41", 0, 41):
        cli.succeed(f"run in.npy --size {size} -o f.png")
        picture = cli.load_picture("f.png")
        assert picture.shape[axis] == pixels
        assert picture.shape[1 - axis] == pytest.approx(
            pixels * shape[1 - axis] / shape[axis], abs=1
        )
        assert (picture == 90).all()
    cli.succeed("run in.npy --size 400x300 --color-bar -o f.png")
    assert cli.load_picture("f.png").shape == (300, 400, 3)


def test_impossible_sizes(cli):
    cli.save("in.npy", noise(20, 30))
    cli.fail(1, "run in.npy --scale 1e9 -o f.png", "too large")
    cli.fail(1, "run in.npy --size 20 --color-bar -o f.png", "at least")
    for flags in "--size x", "--size 0x5", "--size 5x5x5", "--scale 0", "--scale 2 --size 9":
        cli.fail(2, f"run in.npy {flags} -o f.png", flags.split()[0])


def test_colour_bar_has_the_colours_of_the_picture(cli):
    cli.save("ramp.npy", np.linspace(7, -3, 280)[:, None] * np.ones(280))
    cli.succeed("run ramp.npy --colormap viridis --color-bar -o f.png")
    picture = cli.load_picture("f.png")
    strip = picture[:, 290]
    strip = strip[np.ptp(strip, axis=1) > 30]
    assert len(strip) > 250
    beside = picture[np.linspace(0, 279, len(strip)).round().astype(int), 0]
    np.testing.assert_allclose(strip, beside, atol=6)


def test_documents_keep_every_sample_and_draw_lines_as_vectors(cli):
    image = np.zeros((64, 128), np.uint8)
    image[:, 50] = 200
    cli.save("in.npy", image)
    for name in "f.svg", "f.pdf":
        cli.succeed(f"run in.npy hough-lines --overlays --size 32 -o {name}")
    assert re.search(
        rb"^%PDF.*/MediaBox \[ 0 0 32 16 \].*%%EOF", cli.place("f.pdf").read_bytes(), re.S
    )
    root = ElementTree.parse(cli.place("f.svg")).getroot()
    assert root.get("viewBox") == "0 0 32 16"
    [data] = re.findall('base64,([^"]+)', cli.read("f.svg"))
    embedded = np.asarray(Image.open(io.BytesIO(base64.b64decode(data))).convert("L"))
    np.testing.assert_array_equal(embedded, np.kron(image, np.ones((8, 8))))
    edge, line = root.iterfind(".//{*}path")
    assert edge.get("d") == line.get("d")
    assert float(line.get("d").split()[1]) == pytest.approx(50.5 / 4, abs=0.01)


def test_png_of_sixteen_bits_holds_the_values(device):
    stack = (noise(3, 12, 17) * 257).round()
    device.save("in.npy", stack)
    command = f"run in.npy --dtype uint16 --backend {device.backend} -o v.png"
    device.succeed(command)
    np.testing.assert_array_equal(Image.open(device.place("v.png")), stack[1])
    device.save("in.npy", np.array([[-1, 0, 0.5, 2]], np.float32))
    device.fail(1, command, "-1", "uint16")
    device.succeed(f"{command} --range 0,1")
    with Image.open(device.place("v.png")) as picture:
        assert np.asarray(picture).tolist() == [[0, 0, 32768, 65535]]
        assert "# range: 0,1\n" in picture.info["slicelens-recipe"]


def test_colour_values_in_a_png(cli):
    colours = (noise(12, 17, 3) * 257).round()
    cli.save("in.npy", colours)
    cli.succeed("run in.npy --dtype uint16 -o v.png")
    np.testing.assert_array_equal(cli.load_picture("v.png"), colours // 256)
    np.testing.assert_array_equal(cli.compute("v.png", "crop").image, colours)


def test_numbered_slices_share_one_range(device):
    stack = noise(5, 12, 17) * np.arange(1, 6)[:, None, None]
    device.save("in.npy", stack)
    device.succeed(f"run in.npy --numbered slices --slices 1:4 --backend {device.backend} -o s.png")
    names = sorted(path.name for path in device.folder.glob("*.png"))
    assert names == ["s-001.png", "s-002.png", "s-003.png"]
    part = stack[1:4]
    pictures = [device.load_picture(name)[..., 0] for name in names]
    np.testing.assert_allclose(pictures, 255 * (part - stack.min()) / np.ptp(stack), atol=0.51)


def test_numbered_times(cli):
    cli.save("in.npy", noise(2, 12, 17).astype(np.uint8))
    cli.succeed("run in.npy --axes TYX --numbered times -o t.png")
    np.testing.assert_array_equal(cli.load_picture("t-001.png")[..., 0], cli.load("in.npy")[1])


def test_numbered_files_appear_together_or_not_at_all(cli):
    stack = np.zeros((1100, 2, 2), np.float32)  # more than a process may hold open
    cli.save("in.npy", stack)
    cli.succeed("run in.npy --numbered slices --dtype uint16 -o s.png")
    assert len(list(cli.folder.glob("s-????.png"))) == 1100
    stack[-1] = -1
    cli.save("in.npy", stack)
    cli.fail(1, "run in.npy --numbered slices --dtype uint16 -o t.png", "t-1099.png")


def test_a_cut_has_the_proportions_of_the_sample(cli):
    stack = noise(5, 12, 17).astype(np.uint8)
    cli.save("in.npy", stack)
    cli.succeed("run in.npy --plane xz --at 9 --pixel-size 1,1,3um --gamma 2 -o f.png")
    expected = 255 * (np.repeat(stack[:, 9], 3, axis=0) / 255) ** 2
    np.testing.assert_allclose(cli.load_picture("f.png")[..., 0], expected, atol=1)
    cli.fail(1, "run in.npy --plane xz --at 12 -o f.png", "slice", "11")


def test_numbered_composites_share_each_range(cli):
    series = np.zeros((2, 2, 4, 4), np.float32)
    series[:, :, 0, 0] = [[10, 1000], [20, 250]]
    cli.save("in.npy", series)
    cli.succeed("run in.npy --axes TCYX --composite --numbered times -o t.png")
    first, second = (cli.load_picture(f"t-00{t}.png")[0, 0] for t in (0, 1))
    assert {128, 255} <= set(first)
    assert {255, 64} <= set(second)
