"""cfar, match-template and roi-pool."""

import numpy as np
import pytest
from scipy import ndimage, optimize
from skimage import data, feature

from harness import assert_close, noise


def power(*shape):
    return np.random.default_rng(shape).exponential(size=shape).astype(np.float32)


@pytest.mark.parametrize(
    "words",
    [
        "training=8",
        "training=8 method=os",
        "window=cross training=4 method=os rank=9",
        "window=box guard=1 training=1",
        "window=box guard=1 training=1 method=os",
    ],
)
def test_false_alarms_come_at_the_rate_asked_for(device, words):
    result = device.compute(power(1024, 1024), f"cfar pfa=1e-3 local-max=false {words}")
    assert result.values["count"] == result.image.sum()
    assert result.values["count"] == pytest.approx(1049, abs=4 * 1049**0.5)
    if "os" not in words.replace("cross", ""):
        assert result.values["margin"] == pytest.approx(8.639, abs=5e-4)


def footprint(window, guard, training):
    dy, dx = np.abs(np.mgrid[-9:10, -9:10])
    inside = (dx <= guard[0] + training[0]) & (dy <= guard[1] + training[1])
    inside &= (dx > guard[0]) | (dy > guard[1])
    return inside & {"row": dy == 0, "cross": dx * dy == 0, "box": True}[window]


def threshold_of(cells, method, all_cells, pfa):
    cells = np.sort(cells[np.isfinite(cells)])
    n = len(cells)
    if n == 0:
        return np.inf
    if method == "ca":
        return n * (pfa ** (-1 / n) - 1) * cells.mean()
    left = n - np.arange(max(int(all_cells * 3 // 4 * n / all_cells + 0.5), 1))
    margin = optimize.brentq(lambda m: np.prod(left / (left + m)) - pfa, 0, 1e6, xtol=1e-12)
    return margin * cells[len(left) - 1]


@pytest.mark.parametrize("method", ["ca", "os"])
@pytest.mark.parametrize("window", ["row", "cross", "box"])
def test_cfar_with_a_mask_and_borders(device, method, window):
    image, mask = power(30, 41), noise(30, 41) > 50
    image[4, 7] = np.nan
    device.save("mask.npy", mask)
    sizes = "guard=2 training=4 guard-y=1 training-y=2"
    steps = f"cfar method={method} window={window} {sizes} pfa=0.1 mask=mask.npy"
    table = device.compute(image, steps, table=True).table

    known, cells = np.where(mask, image, np.nan).astype(float), footprint(window, (2, 1), (4, 2))
    thresholds = ndimage.generic_filter(
        known,
        threshold_of,
        footprint=cells,
        mode="mirror",
        extra_arguments=(method, cells.sum(), 0.1),
    )
    highest = ndimage.maximum_filter(np.nan_to_num(known), (1, 3) if window == "row" else 3)
    rows, columns = np.nonzero((known > thresholds) & (known == highest))
    assert len(rows) > 30
    np.testing.assert_array_equal([table["x"], table["y"]], [columns, rows])
    np.testing.assert_allclose(table["threshold"], thresholds[rows, columns], rtol=2e-6)


@pytest.mark.parametrize(
    ("guard", "training"), [((2, 1), (4, 2)), ((1, 1), (0, 3)), ((0, 2), (9, 0))]
)
def test_a_strong_target_in_the_guard_of_a_box_costs_no_digits(device, guard, training):
    image = power(60, 83)
    image[::12, ::50] = 1e9
    sizes = f"guard={guard[0]} guard-y={guard[1]} training={training[0]} training-y={training[1]}"
    steps = f"cfar window=box {sizes} pfa=0.1 local-max=false"
    table = device.compute(image, steps, table=True).table

    cells = footprint("box", guard, training)
    sums = ndimage.correlate(image.astype(float), cells.astype(float), mode="mirror")
    thresholds = sums * (0.1 ** (-1 / cells.sum()) - 1)
    rows, columns = np.nonzero(image > thresholds)
    assert len(rows) > 100
    np.testing.assert_array_equal([table["x"], table["y"]], [columns, rows])
    np.testing.assert_allclose(table["threshold"], thresholds[rows, columns], rtol=2e-6)


def test_the_ordered_statistic_finds_both_of_two_close_targets(device):
    def found(method):
        table = device.compute(
            "sample:range-doppler", f"cfar pfa=1e-6 training=12 method={method}", True
        ).table
        return {(x, y) for x, y in zip(table["x"], table["y"], strict=True)}

    close = {(200, 170), (207, 170)}
    assert found("os") >= close | {(90, 60), (310, 40), (400, 200), (460, 100)}
    assert not found("ca") >= close


@pytest.mark.parametrize(
    ("shape", "offset"), [((5, 4), 0), ((41, 38), 0), ((20, 21), 60000)], ids=str
)
def test_match_template_equals_scikit_image(device, shape, offset):
    image = data.coins().astype(np.float32)[:200, :251] + offset
    template = image[100 : 100 + shape[0], 80 : 80 + shape[1]]
    device.save("template.npy", template)
    result = device.compute(image, "match-template template=template.npy", table=True)
    expected = feature.match_template(image.astype(float) - offset, template.astype(float) - offset)
    assert_close(result.image, expected, 1e-4)
    best = [result.table[name][0] for name in ("x", "y", "width", "height", "score")]
    assert best == pytest.approx([80, 100, shape[1], shape[0], 1], abs=1e-5)


def test_a_flat_window_scores_nothing(device):
    image = np.full((120, 130), 7.3, np.float32)
    image[50:80, 60:90] = noise(30, 30)
    result = device.compute(image, "match-template template=rect:60,50,30,30")
    assert not result.image[:21].any()
    assert result.values["count"] == 1


@pytest.mark.parametrize("overlap", [0, 0.3, 0.7])
@pytest.mark.parametrize(
    ("shape", "width", "height", "least"), [((90, 100), 12, 7, 0.15), ((90, 400), 90, 5, 0.05)]
)
def test_overlapping_boxes_are_dropped(device, shape, width, height, least, overlap):
    steps = f"match-template template=rect:9,9,{width},{height} threshold={least} overlap={overlap}"
    result = device.compute(noise(*shape), steps, table=True)
    scores, kept = result.image, []
    peaks = np.argwhere((scores > least) & (scores == ndimage.maximum_filter(scores, 3)))
    for y, x in sorted(peaks, key=lambda at: -scores[tuple(at)]):
        shared = [max(width - abs(x - i), 0) * max(height - abs(y - j), 0) for i, j in kept]
        if all(area / (2 * width * height - area) <= overlap for area in shared):
            kept.append((x, y))
    assert 20 < len(kept) < len(peaks)
    assert list(zip(result.table["x"], result.table["y"], strict=True)) == kept


def cell_mean(plane, box, grid, i, j):
    x, y, width, height = box
    rows = np.clip([np.floor(y + height * i / grid), np.ceil(y + height * (i + 1) / grid)], 0, None)
    columns = np.clip(
        [np.floor(x + width * j / grid), np.ceil(x + width * (j + 1) / grid)], 0, None
    )
    cell = plane[slice(*rows.astype(int)), slice(*columns.astype(int))]
    return np.nanmean(cell, dtype=float) if cell.size else np.nan


@pytest.mark.parametrize("sensitive", [False, True])
def test_roi_pool(device, sensitive):
    image = noise(8, 60, 90)
    image[:, 12, 13] = np.nan
    boxes = [(10, 5, 70, 40), (3.5, 7.25, 5, 1), (-4, 50, 20, 12)]
    lines = [f"{h},0.5,{x},{y},{w}" for x, y, w, h in boxes]
    device.write("boxes.csv", "\n".join(["height,score,x,y,width", *lines]))
    steps = f"roi-pool boxes=boxes.csv grid=2 position-sensitive={sensitive} --axes CYX"
    table = device.compute(image, steps, table=True).table
    channels = 2 if sensitive else 8
    assert list(table["channel"]) == list(range(channels)) * 3
    for i, j in np.ndindex(2, 2):
        expected = [
            cell_mean(image[(c * 2 + i) * 2 + j if sensitive else c], box, 2, i, j)
            for box in boxes
            for c in range(channels)
        ]
        np.testing.assert_allclose(table[f"mean_{i}_{j}"], expected, rtol=1e-6)


def test_the_boxes_of_an_earlier_step_are_pooled(device):
    stack = noise(3, 40, 50)
    stack[0, 20:30, 30:38] = stack[1, 5:15, 6:14] + 10
    steps = "match-template template=rect:6,5,8,10 as=found roi-pool from=input boxes=@found grid=1"
    table = device.compute(stack, f"{steps} --axes ZYX", table=True).table
    assert list(table["z"]) == [0, 1]
    np.testing.assert_allclose(
        table["mean_0_0"], stack[1, 5:15, 6:14].mean() + np.array([10, 0]), 1e-6
    )


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ("cfar training=40", "training"),
        ("expression formula=v-100 cfar", "decibels"),
        ("cfar method=os rank=17", "rank"),
        ("match-template template=rect:25,0,10,10", "template"),
        ("expression formula=1 match-template template=rect:0,0,5,5", "constant"),
        ("roi-pool boxes=points.csv", "width"),
        ("gaussian as=soft roi-pool boxes=@soft", "table"),
        ("roi-pool boxes=points.csv position-sensitive=true", "channels"),
    ],
)
def test_impossible_parameters(cli, steps, cause):
    cli.save("in.npy", noise(20, 31))
    cli.write("points.csv", "x,y\n1,2\n")
    cli.fail(1, f"run in.npy {steps} -o out.npy", cause)


def test_decibels_are_converted_as_the_refusal_says(device):
    power = np.random.default_rng(0).exponential(size=(40, 200)).astype(np.float32)
    power[7, 90] = 300
    converted = device.compute(10 * np.log10(power), "expression formula=pow(10,v/10) cfar").image
    np.testing.assert_array_equal(converted, device.compute(power, "cfar").image)
    assert converted[7, 90] == 1
