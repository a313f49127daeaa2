"""Figures of whole volumes, of shapes whose pictures are known."""

import numpy as np
import pytest
import tifffile
from scipy import ndimage

from harness import noise

PLAIN = "--range 0,1 --size 200x200"


def draw(cli, source: str, words: str) -> np.ndarray:
    cli.succeed(f"run {source} {words} --backend {cli.backend} -o a.png")
    return cli.load_picture("a.png")


def centroid(is_set: np.ndarray) -> np.ndarray:
    """As x and y, from the picture's middle."""
    return (np.argwhere(is_set).mean(0) - (np.array(is_set.shape) - 1) / 2)[::-1]


@pytest.fixture
def ball(device):
    """Of radius 20 µm, in a box of 60 µm whose voxels are 1 x 1 x 3."""
    z, y, x = np.indices((20, 60, 60))
    depth = 20 - np.sqrt((3 * (z - 9.5)) ** 2 + (y - 29.5) ** 2 + (x - 29.5) ** 2)
    device.save("ball.npy", np.clip(0.5 + depth / 6, 0, 1).astype("f4"))
    return "ball.npy --pixel-size 1,1,3um"


@pytest.mark.parametrize(
    "view",
    ["max", "surface", "volume --opacity " + "0," * 16 + "1," * 15 + "1"],
    ids=lambda view: view.split()[0],
)
def test_a_ball_is_round_and_true_to_scale(device, ball, view):
    picture = draw(device, ball, f"--view {view} --azimuth 70 --elevation -10 {PLAIN}")
    is_ball = picture[..., 0] > (127 if view == "max" else 15)
    radius = 20 * 200 / (60 * np.sqrt(3))
    np.testing.assert_allclose(np.argwhere(is_ball).std(0), radius / 2, rtol=0.02)
    np.testing.assert_allclose(centroid(is_ball), 0, atol=0.3)
    assert not picture[:20].any()


def test_the_view_from_above_is_the_maximum_projection(device):
    volume = noise(12, 15, 16)  # whose diagonal is 25
    device.save("a.npy", volume)
    words = "--view max --azimuth 0 --elevation 90 --range 0,255 --size 400x400"
    picture = draw(device, "a.npy", words)[80:320, 72:328, 0]
    at = (np.indices(picture.shape) + 0.5) / 16 - 0.5
    slices = [ndimage.map_coordinates(plane, at, order=1, mode="nearest") for plane in volume]
    np.testing.assert_allclose(picture, np.max(slices, 0), atol=4)


def test_a_turntable_goes_round_the_z_axis(device):
    volume = np.zeros((30, 30, 30), "f4")
    volume[3:7, 13:17, 23:27] = 1  # 10 to the right of the middle, and 10 above it
    device.save("a.npy", volume)
    words = f"--view max --azimuth 0 --elevation 0 {PLAIN} --backend {device.backend}"
    device.succeed(f"run a.npy {words} --turntable 4 -o turn.png")
    frames = sorted(device.folder.glob("turn-*.png"))
    places = [centroid(device.load_picture(frame.name)[..., 0] > 127) for frame in frames]
    expected = np.array([[10, -10], [0, -10], [-10, -10], [0, -10]]) * 200 / (30 * np.sqrt(3))
    np.testing.assert_allclose(places, expected, atol=0.6)


def test_clipping_uncovers_the_inside(device, ball):
    words = f"--view surface --level 0.5 --azimuth 0 --elevation 0 {PLAIN}"
    for share, radius in (0.5, 20), (0.7, 16), (0.9, 0):
        picture = draw(device, ball, f"{words} --clip {share}")
        found = np.sqrt(np.sum(picture[..., 0] > 15) / np.pi) * 60 * np.sqrt(3) / 200
        assert found == pytest.approx(radius, abs=0.4)


def test_labels_have_their_colours_and_can_be_hidden(device):
    volume = np.zeros((20, 40, 20), "u2")
    volume[5:15, 25:35, 5:15], volume[5:15, 5:15, 5:15] = 1, 2  # the first is in front
    device.save("a.npy", volume)
    camera = "--kind labels --azimuth 0 --elevation 0 --size 100x100"
    words = f"{camera} --view surface"
    blue, yellow = (draw(device, "a.npy", f"{words} {more}")[50, 50] for more in ("", "--hide 1"))
    assert blue[2] > blue[1] > blue[0]
    assert yellow[0] > yellow[1] > yellow[2]
    assert not draw(device, "a.npy", f"{words} --hide 2,1").any()
    both = draw(device, "a.npy", f"{camera} --view volume --opacity 0.3")[50, 50]
    assert both[0] > 0.3 * blue[0] + 20
    assert both[2] > 0.3 * blue[2]


def test_a_hot_voxel_does_not_darken_the_rest(device, ball):
    volume = device.load("ball.npy")
    volume[2, 3, 4] = 1e4
    device.save("ball.npy", volume)
    assert draw(device, ball, "--view max --size 100x100")[50, 50, 0] > 150


@pytest.mark.parametrize("view", ["surface", "volume"])
@pytest.mark.parametrize(("radius", "speck"), [(1.8, 0), (14, 10)])
def test_the_automatic_level_finds_the_sample(cli, view, radius, speck):
    """A bead that hardly shows in the histogram, and a faint body with a speck of metal."""
    distance = np.linalg.norm(np.indices((64, 64, 64)) - 31.5, axis=0)
    volume = (distance < radius) + np.random.default_rng(0).normal(0, 0.08, distance.shape)
    volume[31:33, 31:33, 31:33] += speck
    cli.save("a.npy", volume.astype("f4"))
    is_seen = draw(cli, "a.npy", f"--view {view} --size 111x111")[..., 0] > 3
    assert np.sqrt(is_seen.sum() / np.pi) == pytest.approx(radius, abs=0.7)


def test_orthogonal_slices_meet_at_the_crosshair(device):
    z, y, x = np.indices((10, 10, 10))
    device.save("a.npy", (x + 10 * y + 3 * z).astype("f4"))
    picture = draw(device, "a.npy", "--view ortho --crosshair 1,2,7 --range 0,255 --size 202x202")
    places = np.round(50 + (np.arange(10) - 4.5) * 9.4).astype(int)
    rows, columns = np.indices((10, 10))
    for top, left, expected in (
        (0, 0, columns + 10 * rows + 21),
        (0, 102, 1 + 10 * rows + 3 * columns),
        (102, 0, columns + 20 + 3 * rows),
    ):
        np.testing.assert_array_equal(picture[top:, left:, 0][np.ix_(places, places)], expected)


def test_channels_add_their_colours(device):
    volume = np.zeros((10, 2, 20, 20), "f4")
    volume[:, 0, :, :8] = volume[:, 1, :, 12:] = 1
    tifffile.imwrite(device.place("a.tif"), volume, imagej=True, metadata={"axes": "ZCYX"})
    words = "--composite --view max --azimuth 0 --elevation 90 --size 90x90"
    picture = draw(device, "a.tif", words)
    assert picture[45, 25].tolist() == [0, 255, 0]
    assert picture[45, 65].tolist() == [255, 0, 255]


def test_a_volume_that_does_not_fit_is_drawn_from_a_smaller_copy(device, ball):
    words = f"--view surface --level 0.5 {PLAIN}"
    full = draw(device, ball, words)
    words += f" --backend {device.backend}"
    said = device.succeed(f"run {ball} {words} --memory 1M -o small.png").stderr
    assert "1/2 resolution" in said
    assert np.abs(device.load_picture("small.png") - full).mean() < 1


@pytest.mark.parametrize("steps", ["", "threshold value=128", "threshold value=133 label"])
def test_cuda_equals_the_cpu(gpu, steps):
    gpu.save("a.npy", ndimage.gaussian_filter(noise(27, 45, 67), 2))
    for turn, view in enumerate(["ortho", "max", "surface --clip 0.4", "volume"]):
        words = f"a.npy {steps} --pixel-size 1,1,2um --view {view} --size 150x110"
        words += f" --azimuth {47 * turn + 11} --elevation {70 - 37 * turn}"
        gpu.succeed(f"run {words} --backend cpu -o cpu.png")
        expected, found = gpu.load_picture("cpu.png"), draw(gpu, words, "")
        assert np.mean(expected > 60) > 0.01
        assert np.mean(np.abs(found - expected) > 4) < 0.005, view


def test_what_reslicing_fills_in_is_not_drawn(device):
    device.save("a.npy", np.full((20, 20, 20), -1000, "f4"))
    words = "reslice azimuth=45 --view surface --level -500 --size 60x60"
    assert not draw(device, "a.npy", words).any()


def test_labels_tint_the_orthogonal_slices(device, ball):
    words = "threshold value=0.5 label --view ortho --size 202x202 --labels"
    filled, tinted = (draw(device, ball, f"{words} {style}") for style in ("fill", "tint"))
    for middle in (50, 50), (50, 152), (152, 50), (152, 152):
        np.testing.assert_allclose(tinted[middle], 0.6 * 255 + 0.4 * filled[middle], atol=1)
    assert not tinted[8, 8].any()


def test_the_scale_bar_has_its_true_length(cli):
    cli.save("a.npy", np.zeros((12, 15, 16), "f4"))
    picture = draw(cli, "a.npy", "--view max --pixel-size 2,2,2um --scale-bar 20um --size 500x400")
    assert picture.shape == (400, 500, 3)
    assert (picture[..., 0] == 255).sum(1).max() == 20 * 400 / 50


@pytest.mark.parametrize(
    ("status", "words", "cause"),
    [
        (1, "sample:shapes --view max", "only one slice"),
        (1, "sample:scan --view max", "reconstruct it first"),
        (2, "sample:pores --azimuth 10", "--view"),
        (2, "sample:pores --view max --level 3", "--view surface|volume"),
        (2, "sample:pores --view max --elevation 100", "-90 to 90"),
        (2, "sample:pores --view volume --opacity 0,2", "from 0 to 1"),
        (2, "sample:pores --view surface --hide 1.5", "1.5"),
        (2, "sample:pores --view max --numbered slices", "not numbered by slice"),
        (2, "sample:pores --view max --slices 3:9", "crop"),
        (2, "sample:pores --view max --region 0,0,5,5", "zoom"),
    ],
)
def test_refusals(cli, status, words, cause):
    cli.fail(status, f"run {words} -o a.png", cause)
