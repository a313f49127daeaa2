"""Every operation follows the rule for NaN and infinity that it declares."""

import numpy as np
import pytest
from scipy import ndimage

from harness import ROOT, list_operations, noise

OPERATIONS = list_operations()
RULES = {name: operation["not_finite"] for name, operation in OPERATIONS.items()}
# A step runs as in its example, unless that would hide the bad sample or take an easier path.
STEPS = {name: operation["example"] for name, operation in OPERATIONS.items()} | {
    "convolve": "convolve kernel=large.npy",  # which goes through the FFT
    "dice": "expression formula=ceil(v/300) dice truth=truth.npy",
    "tv-reconstruct": "tv-reconstruct center=32 iterations=3",
    "em": "em center=32 iterations=3",
    "flat-field": "flat-field flat=flat.npy",
    "measure": "expression formula=x<40 label measure intensity=@input",
    "gmm": "expression formula=v+900*(x>40) gmm classes=2",  # the image alone has one mode
    "match-template": "match-template template=rect:2,3,7,6 threshold=0.99",
    "paganin": "paganin energy=20 distance=30 --pixel-size 1um",
    "posterior": "posterior center=32 output=mean",
    "reconstruct": "reconstruct center=32",
    "register": "register reference=flat.npy",
    "roc": "roc truth=truth.npy",
    "roi-pool": "roi-pool boxes=boxes.csv",
    **{name: name for name, rule in RULES.items() if rule == "background"},
    "photons": "photons voxel-size=0.1 count=200",
}
SPOT = (20, 21)
IMAGE = (ndimage.gaussian_filter(noise(48, 64), 2) * 8 - 660 + noise(48, 64) / 50).astype("f4")
SPARSE = (np.percentile(IMAGE, 80) < IMAGE).astype("f4")
BAD = [np.nan, np.inf, -np.inf]


def named(*rules):
    return [operation for operation, rule in RULES.items() if rule in rules]


@pytest.fixture
def run(device):
    device.save("truth.npy", ndimage.gaussian_filter(IMAGE, 2) > IMAGE.mean())
    device.save("flat.npy", IMAGE + 400)
    device.save("large.npy", noise(21, 21))
    device.write("boxes.csv", "x,y,width,height\n18,14,12,12\n40,5,10,10\n")

    def run(operation, value, image=IMAGE, more="", table=False):
        image = np.dstack([image, image / 2, image / 3]) if operation == "unmix" else image.copy()
        image[SPOT] = value
        return device.compute(image, f"{STEPS[operation]} {more}", table)

    return run


def test_the_page_is_current(cli):
    page = (ROOT / "docs/reference/not-finite.md").read_text(encoding="utf-8")
    assert cli.succeed("ops --not-finite").stdout == page, "run ./dev docs"


# One pixel moves the shifts of align-projections a little. Its test is in test_scan_survey.
@pytest.mark.parametrize("operation", sorted(set(named("spreads")) - {"align-projections"}))
def test_only_what_depends_on_the_pixel_is_lost(run, operation):
    table = operation == "measure"

    def outcome(value):
        result = run(operation, value, table=table)
        return np.stack(list(result.table.values())) if table else result.image

    clean = outcome(IMAGE[SPOT])
    for value in np.nan, np.inf:
        result = outcome(value)
        is_lost = ~np.isfinite(result)
        assert 0 < is_lost.mean() < 0.3
        np.testing.assert_allclose(result[~is_lost], clean[~is_lost], atol=1e-5 * abs(clean).max())


@pytest.mark.parametrize("operation", named("stays"))
def test_nan_stays_in_its_place(run, operation):
    clean, result = run(operation, IMAGE[SPOT]).image, run(operation, np.nan).image
    assert np.argwhere(~np.isfinite(result)).tolist() == [list(SPOT)]
    if operation != "poisson":
        assert np.nanpercentile(abs(result - clean), 99) < 0.02 * abs(clean).max()
    assert np.isfinite(run(operation, np.inf).image).sum() >= IMAGE.size - 9


@pytest.mark.parametrize("value", BAD)
def test_the_median_ranks_nan_highest(run, value):
    assert named("ranks highest") == ["median"]
    stand_in = -1e9 if value < 0 else 1e9
    np.testing.assert_array_equal(run("median", value).image, run("median", stand_in).image)


@pytest.mark.parametrize("operation", named("background"))
def test_nan_is_background(run, operation):
    for value, stand_in in (np.nan, 0), (np.inf, 1):
        result, expected = run(operation, value, SPARSE), run(operation, stand_in, SPARSE)
        np.testing.assert_array_equal(result.image, expected.image)
        assert result.values == expected.values


@pytest.mark.parametrize("operation", named("left out", "compared"))
def test_numbers_are_those_of_the_other_pixels(run, operation):
    clean = run(operation, IMAGE[SPOT])
    for value in BAD if RULES[operation] == "left out" else [np.nan]:
        result = run(operation, value)
        assert result.values == pytest.approx(clean.values, rel=0.03)
        assert np.mean(result.image != clean.image) < 0.02


def test_infinity_is_above_every_value(run):
    assert run("threshold", np.inf).image[SPOT] == 1
    assert run("threshold", -np.inf).image[SPOT] == 0
    assert run("threshold", np.inf).values == run("threshold", np.nan).values
    peaks = run("peaks", np.inf, table=True).table
    assert (peaks["y"][0], peaks["x"][0]) == SPOT
    assert run("roc", np.inf).values["auc"] == run("roc", 1e9).values["auc"]
    assert run("dice", np.inf).values["dice"] == run("dice", 1).values["dice"]


def test_a_pixel_that_is_left_out_counts_for_nothing(run):
    others = np.delete(IMAGE, np.ravel_multi_index(SPOT, IMAGE.shape)).astype(float)
    for value in BAD:
        result = run("statistics", value)
        assert result.values["count"] == others.size
        assert result.values["mean"] == pytest.approx(others.mean(), rel=1e-7)
        assert "not finite" in result.stderr
        assert "label 0" in run("gmm", value).stderr
        for operation, column in (
            ("roi-pool", "mean_0_0"),
            ("radial-profile", "mean"),
        ):
            assert np.isfinite(run(operation, value, table=True).table[column]).all()


@pytest.mark.parametrize("operation", named("replaced"))
def test_the_result_is_finite_and_the_user_is_told(run, operation):
    clean = run(operation, IMAGE[SPOT])
    for value in BAD:
        result = run(operation, value)
        assert np.isfinite(result.image).all()
        assert np.median(abs(result.image - clean.image)) < 0.01 * abs(clean.image).max()
        assert result.stderr != clean.stderr or result.values != clean.values


@pytest.mark.parametrize("operation", named("refused"))
def test_refusals_name_the_cause(run, device, operation):
    for value in BAD:
        image = IMAGE.copy()
        image[SPOT] = value
        device.save("bad.npy", image)
        steps = f"{STEPS[operation]} --backend {device.backend}"
        device.fail(1, f"run bad.npy {steps} -o out.npy", operation, "not finite")


@pytest.mark.parametrize("flags", ["", "--auto-contrast", "--log", "--color-bar"])
def test_a_picture_is_never_blank(device, flags):
    pictures = []
    for values in BAD, [IMAGE[0, 3]] * 3:
        image = IMAGE.copy()
        image[0, :3] = values
        device.save("in.npy", image)
        device.succeed(f"run in.npy {flags} --backend {device.backend} -o out.png")
        pictures.append(device.load_picture("out.png"))
    np.testing.assert_allclose(pictures[0][1:], pictures[1][1:], atol=2)
    assert pictures[0][0, :3].tolist() == [[255, 0, 255], [255] * 3, [0] * 3]
