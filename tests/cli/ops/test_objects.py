"""From a picture to numbers: thresholds, labels, their shapes and their measures."""

import numpy as np
import pytest
import tifffile
from scipy import ndimage
from skimage import filters, measure, morphology, segmentation

from harness import documented_steps, noise

SHAPES = [(1, 1), (1, 70), (97, 1), (131, 300), (9, 40, 67)]
VOXEL = "--pixel-size 0.5,0.75,2um"
SPACING = (2, 0.75, 0.5)
# The sum of 4/3 pi r^3 over the pores of sample:pores, in voxels.
PORE_VOLUME = 88952


def blobs(*shape: int, sigma: float = 2, share: float = 0.4) -> np.ndarray:
    smooth = ndimage.gaussian_filter(noise(*shape), sigma)
    return (smooth > np.quantile(smooth, 1 - share)).astype(np.uint8)


def balls(shape, centers, radius, spacing=1) -> np.ndarray:
    places = np.moveaxis(np.indices(shape), 0, -1)
    inside = [(((places - c) * spacing) ** 2).sum(axis=-1) <= radius**2 for c in centers]
    return np.any(inside, axis=0)


def two_peaks(*shape: int, seed: int = 0) -> np.ndarray:
    return noise(*shape, seed=seed) + noise(*shape, seed=seed + 1) + np.float32(300) * blobs(*shape)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("shape", [(131, 300), (9, 40, 67)])
def test_otsu_equals_scikit_image(device, shape, seed):
    image = (two_peaks(*shape, seed=seed) - 400) * np.float32(10.0 ** (2 * seed - 4))
    result = device.compute(image, "threshold method=otsu")
    assert result.values["value"] == filters.threshold_otsu(image)
    np.testing.assert_array_equal(result.image, image > filters.threshold_otsu(image))


def test_the_default_threshold_leaves_no_noise_above_it_in_a_gap(device):
    truth = np.zeros((200, 200), bool)
    truth[20:60, 30:90] = truth[120:150, 100:180] = True
    image = (noise(200, 200) / 25 + 100 * truth).astype(np.float32)
    assert (image > filters.threshold_otsu(image))[~truth].any()
    np.testing.assert_array_equal(device.compute(image, "threshold").image, truth)


def test_otsu_keeps_to_the_mask_and_to_finite_values(device):
    image, mask = two_peaks(5, 60, 70), blobs(60, 70, sigma=6)
    image[:, mask == 0] *= 10
    image[2, ::7] = np.nan
    inside = (mask > 0) & np.isfinite(image)
    result = device.compute(image, f"threshold invert=true mask={device.save('mask.npy', mask)}")
    assert result.values["value"] == filters.threshold_otsu(image[inside])
    np.testing.assert_array_equal(result.image, inside & (image <= result.values["value"]))


def test_a_constant_image_has_nothing_above_its_threshold(device):
    result = device.compute(np.full((8, 9), 7.0), "threshold")
    assert result.values["value"] == 7
    assert not result.image.any()


@pytest.mark.parametrize("words", ["value=0.1", "method=manual value=0.1"])
def test_manual_threshold_is_strict(device, words):
    image = np.array([[0.05, 0.1, 0.2, np.nan, np.inf]], np.float32)
    assert device.compute(image, f"threshold {words}").image.ravel().tolist() == [0, 0, 1, 0, 1]


def test_threshold_and_fraction_keep_to_a_reconstructions_disc(device):
    sinogram = np.tile(2 * np.sqrt(np.maximum(32**2 - (np.arange(129) - 64.0) ** 2, 0)), (180, 1))
    disc = balls((129, 129), [(64, 64)], 64)
    image = device.compute(sinogram, "reconstruct center=64").image
    result = device.compute(sinogram, "reconstruct center=64 threshold invert=true fraction")
    assert result.values["value"] == filters.threshold_otsu(image[disc])
    assert result.values["total"] == disc.sum()
    assert result.values["fraction"] == pytest.approx(0.75, abs=0.005)


@pytest.mark.parametrize("shape", [(131, 300), (20, 30, 3), (9, 40, 67)])
def test_statistics_equal_numpys_about_a_large_mean(device, shape):
    image = noise(*shape) / 64 + np.float32(1e6)
    result, exact = device.compute(image, "statistics"), image.astype(float)
    expected = {name: getattr(exact, name)() for name in ("sum", "mean", "std", "min", "max")}
    assert result.values == pytest.approx({"count": image.size, **expected}, rel=1e-9)
    np.testing.assert_array_equal(result.image, image)


def test_statistics_of_a_drawn_mask_leave_out_nan_and_say_so(device):
    image = noise(40, 50)
    image[10, 10] = image[0, 0] = np.nan
    result = device.compute(image, "statistics mask=rect:5,8,20,10")
    assert result.values["count"] == 199
    assert result.values["mean"] == pytest.approx(np.nanmean(image[8:18, 5:25], dtype=float))
    assert "left out: 1" in result.stderr


@pytest.mark.parametrize("mask", ["mask.npy", "ellipse:31.5,31.5,28,28"])
def test_outside_air_is_not_counted_as_pore(device, mask):
    rod = np.broadcast_to(balls((64, 64), [(31.5, 31.5)], 28), (64, 64, 64))
    pores = balls(rod.shape, [(z, y, x) for z in (16, 48) for y in (21, 42) for x in (21, 42)], 6)
    device.save("mask.npy", rod)
    steps = f"threshold invert=true fraction class=1 mask={mask}"
    result = device.compute((rod & ~pores) * 100.0, steps, table=True)
    assert (result.values["counted"], result.values["total"]) == (7400, 158208)
    assert result.values["fraction"] == 7400 / 158208
    np.testing.assert_array_equal(result.table["z"], np.arange(64))
    np.testing.assert_array_equal(result.table["fraction"], pores.sum((1, 2)) / rod.sum((1, 2)))


def test_fraction_and_label_of_one_class_of_a_mixture(device):
    classes = blobs(60, 70) + blobs(60, 70, share=0.1)
    steps = "gmm classes=3 fraction class=0 label class=1"
    result = device.compute(classes * 1000.0 + noise(60, 70), steps)
    assert result.values["fraction"] == (classes == 0).mean()
    np.testing.assert_array_equal(result.image, ndimage.label(classes == 1)[0])


@pytest.mark.parametrize(("connectivity", "count"), [(1, 3), (2, 2)])
def test_connectivity_is_not_ignored(device, connectivity, count):
    rows = np.array([[0, 1, 0], [1, 0, 0], [1, 0, 1]], np.uint8)
    assert device.compute(rows, f"label connectivity={connectivity}").values["count"] == count


@pytest.mark.parametrize("shape", [*SHAPES, (1500, 2100), (70, 130, 140)])
def test_labels_equal_scipys(device, shape):
    for connectivity in range(1, len(shape) + 1):
        image = 2.5 * (noise(*shape, seed=1) < 300 / len(shape) / connectivity)
        structure = ndimage.generate_binary_structure(len(shape), connectivity)
        expected, count = ndimage.label(image, structure)
        result = device.compute(image, f"label connectivity={connectivity}")
        assert result.image.dtype == np.uint32
        assert result.values["count"] == count
        np.testing.assert_array_equal(result.image.reshape(shape), expected)


@pytest.mark.parametrize("shape", [(131, 300), (20, 40, 67)])
def test_small_and_border_objects_are_dropped(device, shape):
    image = blobs(*shape, sigma=1, share=0.15)
    labels = segmentation.clear_border(ndimage.label(image)[0])
    expected, count = ndimage.label((labels > 0) & (np.bincount(labels.ravel())[labels] >= 9))
    result = device.compute(image, "label min-size=9 drop-border=true")
    assert result.values["count"] == count > 10
    np.testing.assert_array_equal(result.image, expected)


def test_slices_can_be_labelled_apart(device):
    image = blobs(5, 40, 50)
    structure = np.pad(ndimage.generate_binary_structure(2, 1)[None], ((1, 1), (0, 0), (0, 0)))
    expected = ndimage.label(image, structure)[0]
    np.testing.assert_array_equal(device.compute(image, "label axes=xy").image, expected)


def test_labels_above_two_to_the_24_stay_exact(device):
    board = np.tile(np.eye(2, dtype=np.uint8), (2900, 2901))
    count = board.size // 2
    result = device.compute(board, f"label statistics fraction class={2**24 + 1}")
    assert result.values["max"] == count > 2**24
    assert result.values["sum"] == count * (count + 1) // 2
    assert result.values["counted"] == 1
    np.testing.assert_array_equal(result.image[board > 0], np.arange(1, count + 1))


@pytest.mark.parametrize("step", ["peaks", "radial-profile", "roi-pool boxes=boxes.csv"])
def test_labels_pass_through_steps_that_read_them_as_values(device, step):
    device.write("boxes.csv", "x,y,width,height\n3,4,20,10\n")
    labels = device.compute(noise(3, 30, 41), "threshold value=220 label").image
    as_values = device.compute(labels.astype(np.float32), step, table=True)
    result = device.compute(noise(3, 30, 41), f"threshold value=220 label {step}", table=True)
    assert result.image.dtype == np.uint32
    np.testing.assert_array_equal(result.image, labels)
    np.testing.assert_equal(result.table, as_values.table)


@pytest.mark.parametrize("shape", [(131, 300), (20, 40, 67)])
def test_measures_equal_regionprops(device, shape):
    image, intensity = blobs(*shape, sigma=1.5, share=0.15), noise(*shape, seed=3) - 100
    device.save("intensity.npy", intensity)
    result = device.compute(image, f"label measure intensity=intensity.npy {VOXEL}", table=True)
    labels, spacing = ndimage.label(image)[0], SPACING[-len(shape) :]
    regions = measure.regionprops(labels, intensity.astype(float), spacing=spacing)
    expected = {
        "label": [r.label for r in regions],
        "size": [r.area for r in regions],
        "diameter": [r.equivalent_diameter_area for r in regions],
        "mean": [r.intensity_mean for r in regions],
        "total": [r.image_intensity.sum() for r in regions],
        "min": [r.intensity_min for r in regions],
        "max": [r.intensity_max for r in regions],
        "pixels": [r.num_pixels for r in regions],
    }
    for axis, name in enumerate("zyx"[-len(shape) :]):
        expected[name] = [r.centroid[axis] / spacing[axis] for r in regions]
    assert set(list(result.table)[: len(expected)]) == expected.keys()
    for name, column in expected.items():
        np.testing.assert_allclose(result.table[name], column, rtol=1e-10, err_msg=name)
    np.testing.assert_array_equal(result.image, labels)


def test_measure_takes_another_channel_and_a_mask(device):
    image = noise(50, 60, 3)
    image[..., 0] = blobs(50, 60)
    steps = "channel index=0 label measure channel=2 mask=rect:0,0,30,50"
    table = device.compute(image, steps, table=True).table
    labels = ndimage.label(image[..., 0])[0][:, :30]
    np.testing.assert_array_equal(table["label"], np.unique(labels)[1:])
    expected = ndimage.mean(image[:, :30, 2], labels, table["label"].astype(int))
    np.testing.assert_allclose(table["mean"], expected)


def test_time_points_are_measured_apart(device):
    frames = blobs(3, 40, 50, sigma=1)
    result = device.compute(frames, "label measure --axes TYX", table=True)
    sizes = [np.bincount(ndimage.label(frame)[0].ravel())[1:] for frame in frames]
    np.testing.assert_array_equal(result.table["size"], np.concatenate(sizes))
    np.testing.assert_array_equal(result.table["t"], np.repeat(range(3), [len(s) for s in sizes]))
    assert [step["values"]["count"] for step in result.steps] == [len(result.table["t"])] * 2


def test_each_object_is_marked_on_the_slices_that_it_spans(device):
    device.save("balls.npy", balls((30, 64, 64), [(8, 20, 15), (20, 45, 45)], 4))
    command = f"run balls.npy label measure --backend {device.backend} --slices 18:19"
    device.succeed(f"{command} -o plain.png")
    device.succeed(f"{command} -o marked.png --overlays")
    changed = (device.load_picture("plain.png") != device.load_picture("marked.png")).any(axis=-1)
    assert ndimage.center_of_mass(changed) == pytest.approx((45, 45), abs=0.5)


@pytest.mark.parametrize("options", ["--memory 4M", "--slices 30:33", "--threads 1"])
def test_whole_stack_results_do_not_depend_on_the_slabs(device, options):
    image = two_peaks(48, 128, 160)
    device.save("labels.npy", ndimage.label(blobs(48, 128, 160, share=0.1))[0])
    device.save("image.npy", image)
    for source, steps in [
        ("image.npy", "statistics threshold fraction"),
        ("labels.npy", "measure intensity=image.npy"),
    ]:
        whole = device.compute(source, steps, table=True)
        part = device.compute(source, f"{steps} {options}", table=True)
        assert part.values == pytest.approx(whole.values, rel=1e-13)
        for name, column in whole.table.items():
            np.testing.assert_allclose(part.table[name], column, rtol=1e-12)
        shown = slice(30, 33) if "slices" in options else slice(None)
        np.testing.assert_array_equal(part.image, whole.image[shown])


def test_some_slices_have_the_labels_of_the_whole_volume(device):
    image = blobs(20, 40, 50, share=0.2)
    expected, count = ndimage.label(image)
    result = device.compute(image, "label measure --slices 7:9", table=True)
    np.testing.assert_array_equal(result.image, expected[7:9])
    assert [step["values"]["count"] for step in result.steps] == [count, count]


@pytest.mark.parametrize("step", ["distance", "watershed", "morphology action=fill-holes"])
def test_a_volume_beyond_the_budget_is_refused(device, step):
    device.save("volume.npy", np.ones((48, 128, 160), np.uint8))
    command = f"run volume.npy {step} --backend {device.backend} --memory 6M -o out.npy"
    device.fail(1, command, step.split()[0], "memory")


FILTERS = {
    "erode": ndimage.grey_erosion,
    "dilate": ndimage.grey_dilation,
    "open": ndimage.grey_opening,
    "close": ndimage.grey_closing,
    "top-hat": ndimage.white_tophat,
}


@pytest.mark.parametrize("action", FILTERS)
@pytest.mark.parametrize(
    ("shape", "words", "footprint"),
    [
        ((140, 90), "radius=1", morphology.disk(1)),
        ((140, 90), "radius=17", morphology.disk(17)),
        ((40, 12), "radius=9", morphology.disk(9)),
        ((14, 30, 33), "radius=3", morphology.ball(3)),
        ((14, 30, 33), "radius=3 axes=xy", morphology.disk(3)[None]),
        ((14, 30, 33), "radius=2 shape=square", np.ones((5, 5, 5))),
        ((14, 30, 33), f"radius=4 {VOXEL}", balls((3, 5, 9), [(1, 2, 4)], 2, SPACING)),
    ],
    ids=["cross", "disc", "narrow", "ball", "discs", "cube", "unequal"],
)
def test_morphology_equals_scipys(device, action, shape, words, footprint):
    image = noise(*shape)
    result = device.compute(image, f"morphology action={action} {words}")
    np.testing.assert_array_equal(result.image, FILTERS[action](image, footprint=footprint))


@pytest.mark.parametrize("shape", ["disc", "square"])
def test_morphology_sees_and_changes_only_the_mask(device, shape):
    image, mask = noise(14, 30, 33), blobs(14, 30, 33, sigma=1, share=0.6) > 0
    footprint = morphology.ball(2) if shape == "disc" else np.ones((5, 5, 5))
    eroded = ndimage.grey_erosion(np.where(mask, image, np.inf), footprint=footprint)
    opened = ndimage.grey_dilation(np.where(mask, eroded, -np.inf), footprint=footprint)
    device.save("mask.npy", mask)
    steps = f"morphology action=open radius=2 shape={shape} mask=mask.npy --slices 6:8"
    expected = np.where(mask, opened, image)[6:8]
    np.testing.assert_array_equal(device.compute(image, steps).image, expected)


@pytest.mark.parametrize(
    ("shape", "radius", "words"),
    [((40, 70, 80), 11, ""), ((30, 70, 80), 14, "--pixel-size 1,1,1.5um"), ((800, 700), 160, "")],
)
def test_a_mask_is_opened_by_a_large_ball(device, shape, radius, words):
    spacing = (1.5 if words else 1, 1, 1)[-len(shape) :]
    mask = np.ones(shape, bool)
    mask[
        tuple(np.random.default_rng(1).integers(0, shape, (12 * len(shape) - 20, len(shape))).T)
    ] = 0
    eroded = ndimage.distance_transform_edt(mask, spacing) > radius
    opened = ndimage.distance_transform_edt(~eroded, spacing) <= radius
    assert 0 < eroded.sum() < opened.sum() < mask.sum()
    result = device.compute(mask * np.uint8(255), f"morphology radius={radius} {words}")
    np.testing.assert_array_equal(result.image, opened * 255)


@pytest.mark.parametrize("shape", [(131, 300), (20, 40, 67)])
def test_filled_holes_equal_scipys(device, shape):
    image = blobs(*shape, sigma=1, share=0.75)
    gaps = np.where(noise(*shape, seed=1) < 50, np.nan, 0)
    result = device.compute(np.where(image, 1, gaps), "morphology action=fill-holes")
    np.testing.assert_array_equal(result.image, ndimage.binary_fill_holes(image))
    assert result.image.sum() > image.sum()


@pytest.mark.parametrize("shape", [*SHAPES, (700, 4500)])
@pytest.mark.parametrize("share", [0.3, 1e-6])
def test_distances_equal_scipys(device, shape, share):
    image = noise(*shape) > 255 * share
    image.flat[0] = False
    expected = ndimage.distance_transform_edt(image).astype(np.float32)
    np.testing.assert_array_equal(device.compute(image, "distance").image.reshape(shape), expected)


@pytest.mark.parametrize("shape", [(131, 300), (20, 40, 67)])
def test_distances_mind_unequal_voxels(device, shape):
    image = blobs(*shape, sigma=4, share=0.8)
    result = device.compute(image, "distance --pixel-size 0.65,0.31,1.7um")
    expected = ndimage.distance_transform_edt(image, (1.7, 0.31, 0.65)[-len(shape) :])
    np.testing.assert_allclose(result.image, expected, rtol=1.2e-7)


@pytest.mark.parametrize(
    ("shape", "centers"),
    [
        ((70, 90), [(20, 20), (24, 40), (41, 50), (55, 15)]),
        ((50, 50, 60), [(14, 14, 14), (16, 20, 33), (34, 27, 38)]),
    ],
)
def test_watershed_splits_touching_balls_as_scikit_image_does(device, shape, centers):
    image = balls(shape, centers, 12)
    markers = np.zeros(shape, int)
    markers[tuple(np.transpose(centers))] = np.arange(1, len(centers) + 1)
    expected = segmentation.watershed(-ndimage.distance_transform_edt(image), markers, mask=image)
    result = device.compute(image, "watershed min-distance=8")
    assert result.values["count"] == len(centers) > ndimage.label(image)[1]
    np.testing.assert_array_equal(result.image > 0, image)
    assert (result.image == expected)[image].mean() > 0.98
    kept = device.compute(image, "watershed min-distance=8 label min-size=5").image
    np.testing.assert_array_equal(kept, result.image)


def test_watershed_keeps_a_speck_and_does_not_cut_a_bar(device):
    image = np.zeros((40, 200), np.uint8)
    image[5:25, 10:190] = image[27, 100] = 1
    result = device.compute(image, "watershed min-distance=20")
    np.testing.assert_array_equal(result.image, ndimage.label(image)[0])


@pytest.mark.parametrize("shape", [(600, 700), (40, 90, 100)])
def test_watershed_is_the_same_on_every_device(device, cli, shape):
    image = blobs(*shape, sigma=3, share=0.5)
    steps = f"watershed min-distance=5 {VOXEL}"
    expected = cli.compute(image, f"{steps} --threads 1").image
    np.testing.assert_array_equal(device.compute(image, f"{steps} --threads 5").image, expected)
    assert expected.max() > 2 * ndimage.label(image)[1]


@pytest.mark.parametrize(
    ("steps", "causes"),
    [
        ("threshold method=manual", ["threshold", "value"]),
        ("threshold mask=small.npy", ["threshold", "mask", "5 x 6"]),
        ("statistics mask=rect:900,900,5,5", ["statistics", "mask"]),
        ("threshold fraction mask=rect:900,900,5,5", ["fraction", "mask"]),
        ("label", ["label", "3 channels"]),
        ("threshold label connectivity=3", ["label", "connectivity"]),
        ("gray measure", ["measure", "no objects", "threshold"]),
        ("threshold label measure channel=3", ["measure", "channel"]),
        ("threshold label measure intensity=small.npy", ["measure", "intensity", "5 x 6"]),
    ],
)
def test_what_is_impossible_for_the_data_is_refused(cli, steps, causes):
    cli.save("color.npy", noise(20, 30, 3))
    cli.save("small.npy", noise(5, 6))
    cli.fail(1, f"run color.npy {steps} -o out.npy", *causes)


def test_the_walk_through_counts_the_generated_cells(device):
    steps = documented_steps("counting-cells.md", "sample:cells")
    result = device.compute("sample:cells", steps, table=True)
    assert [step["values"]["count"] for step in result.steps[-2:]] == [64, 16]
    assert result.table["mean_1"] == pytest.approx(1080, abs=30)

    table = device.compute("sample:cells", steps.split("select")[0], table=True).table
    assert 9.5 < table["diameter"].min() < table["diameter"].max() < 14.5


def test_the_walk_through_finds_the_generated_pores(device):
    steps = documented_steps("porosity.md", "sample:pores")
    result = device.compute("sample:pores", steps, table=True)
    assert result.table["count"].sum() == result.values["counted"]
    assert result.values["counted"] == pytest.approx(PORE_VOLUME, rel=0.03)

    each_pore = steps.replace("thickness histogram", "label min-size=10 measure")
    pores = device.compute("sample:pores", each_pore, table=True).table
    assert len(pores["label"]) == 126
    assert pores["size"].sum() == 8 * result.values["counted"]
    by_volume = np.average(pores["diameter"], weights=pores["size"])
    assert result.values["mean"] == pytest.approx(by_volume, rel=0.05)


def test_nuclei_match_their_published_mask(device, public_file):
    truth = tifffile.imread(public_file("images/microscopy/dsb2018_nuclei_mask.tif"))
    steps = documented_steps("counting-cells.md", "nuclei.tif")
    result = device.compute(public_file("images/microscopy/dsb2018_nuclei.tif"), steps)
    found, wanted = result.image > 0, truth > 0
    assert 2 * (found & wanted).sum() / (found.sum() + wanted.sum()) >= 0.85
    assert result.values["count"] == pytest.approx(len(np.unique(truth)) - 1, rel=0.15)


def test_there_are_24_coins(device, public_file):
    steps = documented_steps("counting-cells.md", "coins.png")
    table = device.compute(public_file("images/lines_circles/coins.png"), steps, table=True).table
    assert len(table["label"]) == 24
    assert 30 < table["diameter"].min() < table["diameter"].max() < 70


def test_pore_volumes_of_the_tooth(device, public_file):
    path = public_file("tomo/tooth.h5")
    slices = device.compute(path, "flat-field minus-log reconstruct").image
    smooth = ndimage.gaussian_filter(slices, (0, 1, 1))
    disc = balls((640, 640), [(319.5, 319.5)], 320)
    solid = smooth > filters.threshold_otsu(smooth[:, disc])
    closed = ndimage.binary_closing(solid, morphology.disk(8)[None])
    tooth = np.array([ndimage.binary_fill_holes(plane) for plane in closed])
    sizes = np.bincount(ndimage.label(tooth & ~solid)[0].ravel())[1:]

    result = device.compute(path, documented_steps("porosity.md", "tooth.h5"), table=True)
    np.testing.assert_allclose(result.table["size"], sizes[sizes >= 10], atol=2)
    assert result.values["fraction"] == pytest.approx(sizes.sum() / tooth.sum(), rel=1e-3)
    assert result.table["size"].max() > 8000
