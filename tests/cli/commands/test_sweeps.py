"""--sweep: contact sheets, stacks and tables."""

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage

from harness import assert_close, noise


def test_table_has_the_numbers_of_every_slice(device):
    stack = noise(3, 20, 30)
    device.save("in.npy", stack)
    device.succeed(
        "run in.npy threshold method=manual fraction --sweep threshold.value=50:200:4 "
        f"--backend {device.backend} -o sheet.png --table t.csv"
    )
    table = device.load_table("t.csv")
    assert table["threshold.value"].tolist() == [50, 100, 150, 200]
    expected = [(stack > value).mean() for value in table["threshold.value"]]
    np.testing.assert_allclose(table["fraction"], expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("sweep", "values"),
    [
        ("soft.sigma=0.1:0.5:5", "0.1 0.2 0.3 0.4 0.5"),
        ("1.sigma=4:0.25:5:log", "4 2 1 0.5 0.25"),
        ("bin.factor=1:3:9", "1 2 3"),
    ],
)
def test_values_are_round_and_printed(cli, sweep, values):
    cli.save("in.npy", noise(20, 30))
    done = cli.succeed(f"run in.npy gaussian as=soft statistics bin statistics --sweep {sweep}")
    header, *rows = (line.split(",") for line in done.stdout.splitlines())
    assert [row[0] for row in rows] == values.split()
    assert {"2.mean", "4.mean"} < set(header)


def test_one_coordinate_of_a_point(cli):
    cli.save("in.npy", noise(20, 30))
    steps = "polar center=9,{} radius=8"
    cli.succeed(f"run in.npy {steps.format(1)} --sweep polar.center.y=8:10:3 -o all.npy")
    np.testing.assert_array_equal(
        cli.load("all.npy")[2], cli.compute("in.npy", steps.format(10)).image
    )
    cli.fail(2, "run in.npy polar --sweep polar.center.y=8:10:3 -o all.npy", "X,Y")


def test_contact_sheet_shows_each_result(cli):
    image = noise(40, 60).astype(np.uint8) // 2
    cli.save("in.npy", image)
    cli.succeed("run in.npy median --sweep median.size=1:9:5 --scale 1 --range 0,255 -o sheet.png")
    sheet = cli.load_picture("sheet.png")[..., 0]
    boxes = ndimage.find_objects(ndimage.label(sheet < 255)[0])
    tiles = [sheet[box] for box in boxes if sheet[box].shape == image.shape]
    np.testing.assert_array_equal(tiles, [ndimage.median_filter(image, n) for n in (1, 3, 5, 7, 9)])


def test_results_as_a_stack_and_as_numbered_files(cli):
    image = noise(20, 30)
    cli.save("in.npy", image)
    command = "run in.npy gaussian --sweep gaussian.sigma=1:3:3"
    cli.succeed(f"{command} -o all.tif")
    expected = np.stack([ndimage.gaussian_filter(image, sigma) for sigma in (1, 2, 3)])
    assert_close(tifffile.imread(cli.place("all.tif")), expected, 1e-5)
    cli.succeed(f"{command} --numbered sweep --range 0,255 -o one.png")
    np.testing.assert_allclose(cli.load_picture("one-002.png")[..., 0], expected[2], atol=0.51)
    with Image.open(cli.place("one-002.png")) as picture:
        assert "sigma=3 " in picture.info["slicelens-recipe"]


@pytest.mark.parametrize(
    ("status", "words", "cause"),
    [
        (2, "gaussian --sweep sigma=1:2:3", "STEP.KEY"),
        (2, "gaussian --sweep median.size=1:2:3", "no step 'median'"),
        (2, "gaussian gaussian --sweep gaussian.sigma=1:2:3", "several"),
        (2, "gaussian --sweep gaussian.border=1:2:3", "not a number"),
        (2, "gaussian --sweep gaussian.sigma=-1:2:3", "below the minimum"),
        (2, "gaussian --sweep gaussian.sigma=1:2:1", "count"),
        (2, "gaussian --sweep gaussian.sigma=0:2:3:log", "above 0"),
        (2, "gaussian bypass=true --sweep 1.sigma=1:2:3", "no effect"),
        (2, "gaussian --sweep 1.sigma=1:2:3 --report r.json", "report"),
        (2, "gaussian --numbered sweep -o a.png", "no sweep"),
        (1, "gaussian --sweep 1.sigma=1:2:3 --table t.csv -o a.png", "number"),
        (1, "bin --sweep bin.factor=1:2:2 -o a.npy", "single stack"),
        (1, "crop --sweep crop.x=0:90:2 --numbered sweep -o a.png", "x = 90"),
    ],
)
def test_refusals(cli, status, words, cause):
    cli.save("in.npy", noise(20, 30))
    cli.fail(status, f"run in.npy {words}", cause)
