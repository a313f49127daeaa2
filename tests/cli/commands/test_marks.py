"""Marks in recipes: what they measure, and how figures show them."""

import csv
import re
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage
from skimage import draw, measure

from harness import noise, quote

KEPT = Path(__file__).with_name("recipes")


def measurements(cli, words):
    cli.succeed(f"run {words} --backend {cli.backend} --measurements m.csv")
    return list(csv.DictReader(cli.read("m.csv").splitlines()))


@pytest.mark.parametrize("seed", range(3))
def test_measurements_in_real_units(device, seed):
    image, size = noise(50, 60, seed=seed), np.array([0.5, 2])
    image[20, 20] = np.nan
    random = np.random.default_rng(seed)
    points = (random.uniform(0, 18, (3, 2)) + np.array([[0, 30], [40, 30], [10, 0]])).round(3)
    a, b, c = points * size
    numbers = [",".join(map(str, points[:count].ravel())) for count in (2, 3)]
    ruler, angle, region = measurements(
        device,
        f"{device.save('a.npy', image)} --pixel-size 0.5,2um mark shape=ruler:{numbers[0]} "
        f"mark shape=angle:{numbers[1]} mark shape=polygon:{numbers[1]} 'text==SUM(1)'",
    )
    assert float(ruler["length_um"]) == pytest.approx(np.linalg.norm(b - a))
    assert float(ruler["angle"]) == pytest.approx(-np.angle(complex(*(b - a)), deg=True))
    profile = measure.profile_line(image, points[0, ::-1], points[1, ::-1], order=1)
    assert float(ruler["mean"]) == pytest.approx(profile.mean(), rel=1e-5)
    turn = np.angle(complex(*(a - b)) / complex(*(c - b)), deg=True)
    assert float(angle["angle"]) == pytest.approx(abs(turn))
    inside = image[draw.polygon(points[:, 1], points[:, 0])]
    assert float(region["area_um2"]) == np.isfinite(inside).sum()
    assert float(region["mean"]) == pytest.approx(np.nanmean(inside), rel=1e-5)
    assert float(region["length_um"]) == pytest.approx(
        np.linalg.norm([a - b, b - c, c - a], axis=1).sum()
    )
    assert region["name"].endswith("=SUM(1)")


def test_on_labels_the_mean_is_of_their_picture(device):
    image = noise(20, 30)
    (row,) = measurements(
        device, f"{device.save('a.npy', image)} gmm classes=2 mark shape=rect:2,3,10,8"
    )
    assert float(row["mean"]) == pytest.approx(image[3:11, 2:12].mean(), rel=1e-5)


def test_a_ruler_beyond_the_image_takes_the_mean_inside(cli):
    image = noise(20, 30)
    (row,) = measurements(cli, f"{cli.save('a.npy', image)} mark shape=ruler:-9e7,7,9e7,7")
    assert float(row["mean"]) == pytest.approx(image[7].mean(), rel=1e-5)


def test_a_mark_keeps_to_its_picture(cli):
    cli.save("a.npy", np.arange(5, dtype="f4")[:, None, None] * np.ones((5, 20, 30), "f4"))
    region = "mark shape=rect:2,2,4,4 width=30 height=20"
    (row,) = measurements(cli, f"a.npy {region} --at 3")
    assert (row["z"], row["mean"], row["area_px"]) == ("3", "3", "16")
    cli.fail(1, f"run a.npy bin factor=2 {region} --measurements n.csv", "no ruler")
    for z, is_drawn in (1, True), (2, False):
        cli.succeed(f"run a.npy mark shape=arrow:2,9,25,9 z=1 --at {z} --range 0,99 -o a.png")
        assert (cli.load_picture("a.png").max() > 200) == is_drawn


def test_annotations_are_vectors(cli):
    cli.save("a.npy", np.zeros((60, 80), "f4"))
    marks = "mark shape=arrow:10,30,70,30 mark shape=text:10,10 'text=<a> & b'"
    for words, name in ("", "plain.svg"), (marks, "marked.svg"), (marks, "marked.pdf"):
        cli.succeed(f"run a.npy {words} --size 800 -o {name}")
    plain, marked = (re.findall("<image .*?>", cli.read(f"{n}.svg")) for n in ("plain", "marked"))
    assert plain == marked
    assert cli.read("marked.svg").count("<path") > cli.read("plain.svg").count("<path") + 3
    assert b"/Font" in cli.place("marked.pdf").read_bytes()

    cli.succeed(f"run a.npy {marks} --size 800 -o a.png")
    bright = cli.load_picture("a.png").min(axis=2) > 127
    assert bright[305, 110:690].all()
    assert bright[80:130, 100:250].any()
    cli.succeed("run a.npy --recipe a.png --size 800 -o b.png")
    np.testing.assert_array_equal(cli.load_picture("a.png"), cli.load_picture("b.png"))


def test_text_at_the_edge_stays_whole(cli):
    cli.save("a.npy", np.zeros((60, 80), "f4"))
    inks = set()
    for place in "20,30", "79,0", "0,59":
        cli.succeed(f"run a.npy mark shape=text:{place} text=Edge --size 800 -o a.png")
        inks.add(cli.load_picture("a.png").sum())
    assert len(inks) == 1
    assert inks.pop() > 0


def test_numbers_lie_on_their_objects(device):
    labels = np.zeros((100, 200), "u1")
    labels[20:60, 20:60], labels[50:90, 120:160] = 1, 28
    command = f"run {device.save('a.npy', labels)} --kind labels --backend {device.backend}"
    device.succeed(f"{command} -o plain.png")
    device.succeed(f"{command} --numbers -o a.png")
    ink = (device.load_picture("a.png") != device.load_picture("plain.png")).any(axis=2)
    for label in 1, 28:
        np.testing.assert_allclose(
            ndimage.center_of_mass(ink & (labels == label)),
            ndimage.center_of_mass(labels == label),
            atol=2.5,
        )
    assert ink[labels == 28].sum() > 1.5 * ink[labels == 1].sum()
    assert not ink[labels == 0].any()


@pytest.mark.parametrize("level", range(0, 256, 51))
def test_outlines_and_centroids_show_on_any_grey(cli, level):
    image = np.full((40, 40), level, "f4")
    image[10:30, 10:30] += 0.5
    command = f"run {cli.save('a.npy', image)} threshold label --range 0,255 -o a.png"
    for words, where in (
        ("--labels outline", np.s_[20, 9:13]),
        ("measure --overlays --show picture", np.s_[16:24, 16:24]),
    ):
        cli.succeed(f"{command} {words}")
        luminance = cli.load_picture("a.png") @ [0.2, 0.7, 0.1]
        assert np.abs(luminance[where] - level).max() > 50


def test_the_stored_recipe_with_marks_is_read(cli):
    cli.save("a.npy", np.repeat([[10.0, 200.0]], 16, axis=1).repeat(24, axis=0).astype("f4"))
    words = f"a.npy --recipe {quote(KEPT / 'version-2-by-hand.recipe')} -o b.npy"
    assert [(row["name"], row["length_px"]) for row in measurements(cli, words)] == [
        ("Ruler 1", "5"),
        ("left", "12"),
    ]
    assert cli.load("b.npy")[12, [3, 28]].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("mark shape=ruler:1,2,3", "ruler:X,Y,X,Y"),
        ("mark shape=text:1,2 as=a", "as"),
        ("acquisition time-step=0", "time-step"),
        ("acquisition channels=a#red", "#RRGGBB"),
    ],
)
def test_refusals(cli, words, cause):
    cli.fail(2, f"run sample:shapes {words} -o a.png", cause)
