"""What works from the table of objects: selection, colours, histograms, tracks and plots."""

import numpy as np
import pytest
import tifffile
from scipy import ndimage

from harness import noise

SMOOTH = ndimage.gaussian_filter(noise(120, 150), 2)
LABELS = ndimage.label(np.percentile(SMOOTH, 75) < SMOOTH)[0].astype("u4")


def discs(centers, radii, side=128):
    y, x = np.indices((side, side))
    each = [np.hypot(x - a, y - b) <= r for (a, b), r in zip(centers, radii, strict=True)]
    return np.any(each, axis=0)


def save_series(device, series, axes="TYX"):
    metadata = {"axes": axes, "finterval": 2.5}
    tifffile.imwrite(device.place("series.tif"), series, imagej=True, metadata=metadata)
    return "series.tif"


@pytest.mark.parametrize("before", ["measure", "", "measure fraction"])
def test_select_keeps_objects_rows_and_numbers(device, before):
    table = device.compute(LABELS, "--kind labels measure", table=True).table
    keeps = (table["solidity"] > 0.9) & (np.maximum(table["major"], 9) > 9.5) | (table["max"] == 2)
    where = "'where=Solidity > 0.9 and max(major, 9) > 9.5 || max == 2'"
    result = device.compute(LABELS, f"--kind labels {before} select {where}", table=True)
    assert 3 < result.values["count"] == keeps.sum() < len(keeps)
    np.testing.assert_array_equal(result.image, LABELS * np.isin(LABELS, table["label"][keeps]))
    np.testing.assert_equal(result.table, {name: cells[keeps] for name, cells in table.items()})
    # The costly columns are there for the formula, also if no table is written.
    assert device.compute(LABELS, f"--kind labels {before} select {where}").values == result.values


def test_bad_conditions_are_explained(cli):
    cli.save("in.npy", LABELS)
    start = "run in.npy --kind labels measure"
    cli.fail(1, f"{start} select where=area>3 -o out.npy", "'area'", "size", "circularity")
    cli.fail(2, f"{start} select 'where=3 < size < 9' -o out.npy", "&&")
    cli.fail(2, f"{start} select where=label=3 -o out.npy", "==")
    cli.fail(1, "run in.npy --kind intensity histogram column=size -o out.npy", "measure first")
    cli.fail(2, f"{start} --plot plot.tif", ".png")
    cli.fail(1, f"{start} --plot plot.png --plot-columns size,area", "'area'")


def test_objects_are_filled_with_a_column(device):
    result = device.compute(LABELS, "--kind labels color-objects column=feret", table=True)
    np.testing.assert_array_equal(
        result.image, np.r_[0, result.table["feret"]].astype("f4")[LABELS]
    )


def test_histograms_equal_numpy(device):
    image = noise(3, 40, 50)
    image[0, 0, 0] = np.nan
    inside = image[:, 3:23, :30]
    steps = "--axes ZYX histogram bins=7 min=20 max=200 mask=rect:0,3,30,20"
    table = device.compute(image, steps, table=True).table
    counts, edges = np.histogram(inside, 7, (20, 200))
    np.testing.assert_array_equal(table["count"], counts)
    np.testing.assert_allclose([*table["from"], table["to"][-1]], edges)
    objects = device.compute(LABELS, "--kind labels measure", table=True).table
    result = device.compute(
        LABELS, "--kind labels histogram column=major weight=size bins=9", table=True
    )
    weights = np.histogram(objects["major"], 9, weights=objects["size"])[0]
    np.testing.assert_allclose(result.table["weight"], weights)
    np.testing.assert_allclose(result.table["cumulative"], weights.cumsum() / weights.sum())
    assert result.values["mean"] == pytest.approx(
        np.average(objects["major"], weights=objects["size"])
    )


def test_automatic_bins_of_whole_numbers_hold_equally_many_levels(device):
    table = device.compute(
        np.arange(600, dtype="u2").reshape(20, 30) % 300, "histogram", table=True
    ).table
    assert set(table["count"]) == {2 * (table["to"][0] - table["from"][0])}


def test_statistics_have_a_row_for_each_plane(device):
    series = noise(4, 3, 2, 9, 11)
    table = device.compute(save_series(device, series, "TZCYX"), "statistics", table=True).table
    assert list(table) == ["t", "time", "z", "channel", "count", "sum", "mean", "std", "min", "max"]
    t, z, channel = np.indices((4, 3, 2)).reshape(3, -1)
    np.testing.assert_array_equal(
        [table["time"], table["z"], table["channel"]], [2.5 * t, z, channel]
    )
    for name in "sum", "mean", "std", "min", "max":
        np.testing.assert_allclose(
            table[name], getattr(np, name)(series.astype(float), axis=(3, 4)).ravel()
        )


@pytest.mark.parametrize("drift", [0, 7])
def test_tracks_hold_through_motion_and_a_gap(device, drift):
    random = np.random.default_rng(drift)
    start = (
        np.indices((4, 2)).reshape(2, -1).T * [22, 40] + [12, 14] + random.uniform(-4, 4, (8, 2))
    )
    paths = start + np.cumsum(random.normal([0.5, drift], 1.2, (8, 8, 2)), axis=0)
    radii = np.full((8, 8), 2.5)
    radii[3, 2] = radii[:4, 5] = -1
    series = np.array([discs(*frame) for frame in zip(paths, radii, strict=True)], "u1")
    result = device.compute(save_series(device, series), "label track measure", table=True)
    table = result.table
    found = np.c_[table["x"], table["y"]][:, None]
    truth = np.linalg.norm(paths[table["t"].astype(int)] - found, axis=2).argmin(1)
    assert len(set(zip(truth, table["label"], strict=True))) == len(set(table["label"])) == 8
    np.testing.assert_array_equal(table["time"], 2.5 * table["t"])


def test_objects_that_pass_each_other_keep_their_numbers(device):
    series = np.array(
        [discs([(10 + 9 * t, 60), (105 - 9 * t, 67)], [2, 2]) for t in range(11)], "u1"
    )
    table = device.compute(save_series(device, series), "track", table=True).table
    np.testing.assert_allclose([table["displacement"], table["speed"]], [[90, 90], [3.6, 3.6]])
    assert device.compute("series.tif", "track max-distance=8 max-gap=0").values["count"] > 10


def test_objects_found_once_are_measured_through_the_series(device):
    cells = [discs([center], [9]) for center in [(30, 30), (90, 70)]]
    series = np.array(
        [100 * (1 + t) * cells[0] + (500 - 50 * t) * cells[1] for t in range(5)], "f4"
    )
    steps = "project crop x=8 y=4 threshold value=1 label measure intensity=@input"
    result = device.compute(save_series(device, series), steps, table=True)
    assert result.values["count"] == 2
    np.testing.assert_array_equal(result.table["mean"], series[:, [30, 70], [30, 90]].ravel())
    kept = device.compute("series.tif", f"{steps} select 'where=t == 0 && mean > 400'")
    assert set(np.unique(kept.image)) == {0, 2}


def test_a_plot_shows_the_bars(cli):
    cli.save("in.npy", np.repeat([0, 1, 2], [100, 400, 200]).reshape(20, 35).astype("f4"))
    cli.succeed("run in.npy --kind intensity histogram --plot plot.png")
    picture = cli.load_picture("plot.png")
    heights = (picture[..., 2] - picture[..., 0] > 100).sum(0)
    bars = [heights[part].max() for part in ndimage.find_objects(ndimage.label(heights)[0])]
    np.testing.assert_allclose(np.divide(bars, bars[0]), [1, 4, 2], rtol=0.02)
    cli.save("in.npy", LABELS)
    cli.succeed("run in.npy --kind labels measure --plot plot.svg --plot-columns size,solidity")
    assert "<svg" in cli.read("plot.svg")
