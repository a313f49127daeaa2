"""What an image means survives saving and opening, and other programs still read the files."""

import re
import shlex
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
import zarr
from scipy import ndimage

from harness import list_operations, noise, parse_json, quote
from reading import assert_refuses, describe

EXTENSIONS = ["tif", "npy", "h5", "zarr"]
KEPT = Path(__file__).with_name("results")
SHIFT = "transform dx=5 dy=-3"
SHIFTED = 15 * 32  # valid pixels of a plane of 18 x 37


def save(cli, source, words: str, name: str) -> str:
    if isinstance(source, np.ndarray):
        source = cli.save("source.npy", source)
    cli.succeed(f"run {quote(source)} {words} --backend {cli.backend} -o {name}")
    return name


def load(cli, name: str) -> np.ndarray:
    if name.endswith(".zarr"):
        return zarr.open_array(cli.place(name) / "0", mode="r")[...]
    if name.endswith(".h5"):
        with h5py.File(cli.place(name)) as file:
            return file["data"][()]
    return cli.load(name) if name.endswith(".npy") else tifffile.imread(cli.place(name))


def count_valid(cli, name, flags: str = "") -> float:
    return cli.compute(name, f"{flags} statistics").values["count"]


def with_holes(*shape: int) -> np.ndarray:
    """NaN in other places in each slice but the first, which has none."""
    image = noise(*shape)
    holes = noise(*shape, seed=1) < 60
    holes.reshape(-1, *shape[-2:])[0] = False
    return np.where(holes, np.float32("nan"), image)


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_the_valid_region_is_kept_and_the_values_stay(device, extension):
    image = noise(4, 18, 37) + 1
    name = save(device, image, SHIFT, f"a.{extension}")
    np.testing.assert_array_equal(load(device, name), device.compute(image, SHIFT).image)
    assert count_valid(device, name) == 4 * SHIFTED
    assert count_valid(device, name, "--axes TYX") == 4 * SHIFTED
    assert count_valid(device, name, "--axes YZX") == 4 * SHIFTED


@pytest.mark.parametrize("extension", EXTENSIONS)
@pytest.mark.parametrize("flags", ["", "--memory 400K", "--slices 2:7", "--dtype uint8"])
def test_a_region_that_differs_in_each_slice(device, extension, flags):
    image = with_holes(2, 9, 40, 70)
    name = save(device, image, f"threshold value=100 {flags}", f"a.{extension}")
    kept = image[:, 2:7] if "slices" in flags else image
    assert describe(device, name)["kind"] == "mask"
    assert count_valid(device, name) == np.isfinite(kept).sum()
    fraction = device.compute(name, "fraction").values["fraction"]
    assert fraction == pytest.approx((kept > 100).sum() / np.isfinite(kept).sum())


@pytest.mark.parametrize("extension", ["tif", "npy", "h5"])
def test_a_region_takes_little_room_and_none_if_all_is_valid(cli, extension):
    def size(image, words):
        return cli.place(save(cli, image, words, f"a.{extension}")).stat().st_size

    image = noise(40, 128, 128)
    assert size(image, SHIFT) - size(image, "transform") < 4000
    name = save(cli, image, "threshold", f"b.{extension}")
    assert b"slicelens-valid\n" not in cli.place(name).read_bytes()


@pytest.mark.parametrize("output", ["out/a.tif --numbered slices", "out/a.tif", "a.h5"])
def test_slices_and_parts_join_with_their_meaning(cli, output):
    image = with_holes(7, 18, 37)
    cli.save("v.npy", image)
    cli.place("out/a.tif")
    shards = [""] if "numbered" in output else [f"--shard {k}/3" for k in range(3)]
    for shard in shards:
        cli.succeed(f"run v.npy --pixel-size 1,2,3um threshold value=100 -o {output} {shard}")
    name = "a.h5" if output == "a.h5" else "out"
    found = describe(cli, name)
    assert (found["kind"], found["pixel_size"]) == ("mask", [1, 2, 3])
    assert count_valid(cli, name) == np.isfinite(image).sum()
    if name == "a.h5":
        table = cli.compute(name, "label measure", table=True).table
        assert table["total"].sum() == pytest.approx(image[image > 100].sum(dtype=float))


def test_numbered_projections_keep_their_angles(cli):
    cli.place("out/a.tif")
    steps = "flat-field minus-log bin factor=4"
    cli.succeed(f"run sample:scan {steps} -o out/a.tif --numbered slices")
    found = describe(cli, "out")
    assert (found["kind"], found["angles"]) == ("projections", found["shape"][0])


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_nan_that_an_integer_type_cannot_hold_is_invalid(cli, extension):
    image = with_holes(3, 18, 37)
    name = save(cli, image, "--dtype uint16 --range 0,255", f"a.{extension}")
    assert count_valid(cli, name) == np.isfinite(image).sum()


def test_each_result_of_a_sweep_has_its_own_region(cli):
    name = save(cli, noise(18, 37), "transform --sweep transform.dx=0:4:3", "a.tif")
    assert count_valid(cli, name) == 18 * (37 + 35 + 33)


def write_channels(cli) -> str:
    ramp, dark = np.arange(256, dtype="u1"), np.zeros(256, "u1")
    tifffile.imwrite(
        cli.place("in.tif"),
        noise(3, 2, 18, 37),
        imagej=True,
        metadata={
            "axes": "TCYX",
            "finterval": 2.5,
            "Labels": ["DAPI; 405", "β-tubulin"] * 3,
            "LUTs": [np.stack([dark, dark, ramp]), np.stack([ramp, dark, ramp])],
        },
    )
    return "in.tif"


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_channels_and_the_time_step_are_kept(cli, extension):
    name = save(cli, write_channels(cli), "gaussian", f"a.{extension}")
    found = describe(cli, name)
    assert (found["channels"], found["time_step"]) == (["DAPI; 405", "β-tubulin"], 2.5)
    with tifffile.TiffFile(cli.place(save(cli, name, "", "again.tif"))) as file:
        metadata = file.imagej_metadata
    assert metadata["Labels"] == ["DAPI; 405", "β-tubulin"] * 3
    assert metadata["finterval"] == 2.5
    assert [list(table[:, -1]) for table in metadata["LUTs"]] == [[0, 0, 255], [255, 0, 255]]


@pytest.mark.parametrize("extension", EXTENSIONS)
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("polar center=15,9 radius=8", "polar inverse=true"),
        ("radon count=40 angles=20:270", "reconstruct center=18"),
        ("threshold label axes=xy", "median"),
        ("gmm classes=3", "fraction"),
    ],
)
def test_the_next_step_understands_a_saved_result(cli, extension, first, second):
    source = cli.save("in.npy", noise(2, 18, 37))
    direct = cli.compute(source, f"--pixel-size 2um {first} {second}")
    name = save(cli, source, f"--pixel-size 2um {first}", f"a.{extension}")
    again = cli.compute(name, second)
    np.testing.assert_array_equal(again.image, direct.image, strict=True)
    assert again.steps[-1]["values"] == direct.steps[-1]["values"]


def test_hdf5_keeps_the_intensities_behind_objects(device):
    image = np.zeros((2, 20, 30), np.float32)
    image[0], image[1, 4:9, 10:20] = 7, 900
    steps = "--axes CYX crop x=2 channel index=1 gaussian threshold label"
    name = save(device, image, steps, "a.h5")
    table = device.compute(name, "measure", table=True).table
    expected = device.compute(image, f"{steps} measure", table=True).table
    assert table["mean_0"] == 7
    assert {k: list(v) for k, v in table.items()} == {k: list(v) for k, v in expected.items()}


def test_labels_are_not_rounded_on_writing(cli):
    cli.save("a.npy", np.full((4, 5), 2**24 + 1, np.uint32))
    cli.fail(1, "run a.npy --kind labels --dtype float32 -o b.tif", "16777217", "float32")


def test_a_part_of_a_scan_keeps_the_drift_of_its_flats(cli):
    with h5py.File(cli.place("scan.h5"), "w") as file:
        file["exchange/data"] = np.linspace(1000, 800, 20)[:, None, None] * np.ones((4, 9))
        file["exchange/data_white"] = np.array([1000, 800])[:, None, None] * np.ones((4, 9))
        file["exchange/theta"], file["exchange/theta_white"] = np.arange(20) * 9, [0, 180]
    name = save(cli, "scan.h5", "--slices 12:18", "part.h5")
    np.testing.assert_allclose(cli.compute(name, "flat-field").image, 1, atol=1e-5)


def test_lost_flats_are_mentioned(cli):
    assert "flats and darks" in cli.succeed("run sample:scan --slices 0:2 -o a.tif").stderr
    assert "flats and darks" not in cli.succeed("run sample:scan --slices 0:2 -o a.h5").stderr


def test_the_meaning_of_another_array_is_passed_over(cli):
    save(cli, noise(18, 37), f"{SHIFT} threshold label", "a.h5")
    with h5py.File(cli.place("a.h5"), "r+") as file:
        meaning = file["data"].attrs["slicelens"]
        del file["data"]
        file.create_dataset("data", data=noise(5, 6)).attrs["slicelens"] = meaning
    assert count_valid(cli, "a.h5") == 30


@pytest.mark.parametrize("extension", ["tif", "npy"])
@pytest.mark.parametrize("harm", ["cut", "kind", "version"])
def test_a_damaged_record_is_an_error(cli, extension, harm):
    path = cli.place(save(cli, noise(18, 37), SHIFT, f"a.{extension}"))
    whole = path.read_bytes()
    path.write_bytes(
        {
            "cut": whole[:-3],
            "kind": whole.replace(b"kind=intensity", b"kind=imtensity"),
            "version": whole.replace(b"version=1", b"version=9"),
        }[harm]
    )
    assert_refuses(cli, path.name, "newer" if harm == "version" else "damaged")


@pytest.mark.parametrize("path", sorted(KEPT.iterdir()), ids=lambda path: path.name)
def test_stored_results_of_every_version_open(cli, path):
    """Each is `--pixel-size 2um transform dx=2 threshold value=9.5` of the numbers below."""
    expected = np.arange(24).reshape(2, 2, 6) > 9.5
    expected = np.pad(expected[..., :-2], ((0, 0), (0, 0), (2, 0)))
    result = cli.compute(path, "statistics")
    np.testing.assert_array_equal(result.image, expected)
    assert describe(cli, path)["pixel_size"] == [2, 2, 2]
    has_region = path.name.startswith("version-1") and path.suffix != ".mrc"
    assert result.values["count"] == (16 if has_region else 24)


ENERGY = "measurement/instrument/monochromator/energy"
DISTANCE = "measurement/instrument/sample/detector_distance"
OPERATIONS = list_operations()
# Results with a valid region, with each kind, with several channels, and of a scan.
FIRST_STEPS = [
    SHIFT,
    f"{SHIFT} gaussian threshold",
    "gaussian threshold mask=ellipse:20,16,15,12 label",
    "gaussian gmm classes=3",
    "radon count=24 angles=10:200",
]
SECOND_STEPS = [
    "statistics",
    "crop x=1 fraction",
    "measure",
    "transform dx=0.5",
    "threshold measure",
]


def outcome(cli, source: str, steps: str, has_table: bool):
    """All that the last step gives; None if it refuses."""
    words = f"run {source} {steps} --backend cpu -o r.npy --report r.json"
    if cli.attempt(words + " --table r.csv" * has_table).returncode != 0:
        return None
    last = parse_json(cli.read("r.json"))["steps"][-1]
    return cli.place("r.npy").read_bytes(), last["values"], has_table and cli.read("r.csv")


def compare_with_saving(cli, source: str, first: str, seconds: list[str]) -> int:
    """Returns how many of the second steps ran. The others must refuse in both ways."""
    if cli.attempt(f"run {source} {first} --backend cpu -o between.h5").returncode != 0:
        return 0
    compared = 0
    for second in seconds:
        measures = "measure" in second.split()
        direct = outcome(cli, source, f"{first} {second}", measures)
        assert outcome(cli, "between.h5", second, measures) == direct, (first, second)
        compared += direct is not None
    return compared


@pytest.fixture
def sources(cli, name):
    """A smooth stack, or the series or colours that the step needs; and a raw scan."""
    cli.save("stack.npy", ndimage.gaussian_filter(noise(2, 32, 40), (0, 2, 2)))
    stack = "stack.npy --axes TYX" if name == "track" else "stack.npy"
    if name == "unmix":
        stack = cli.save("color.npy", noise(32, 40, 3).astype(np.uint8))
    with h5py.File(cli.place("scan.h5"), "w") as file:
        file["exchange/data"] = 500 + noise(24, 8, 40)
        file["exchange/data_white"] = 1000 + noise(2, 8, 40)
        file["exchange/theta"] = np.arange(24) * 7.5
        for path, value, unit in (ENERGY, 25, "keV"), (DISTANCE, 30, "mm"):
            file.create_dataset(path, data=[value]).attrs["units"] = unit
    return [f"{source} --pixel-size 2um" for source in (stack, "scan.h5")]


@pytest.mark.parametrize("name", OPERATIONS)
def test_saving_as_hdf5_after_a_step_changes_nothing(cli, sources, name):
    example = OPERATIONS[name]["example"]
    sources.append(f"{sources[-1]} flat-field minus-log")
    assert any(compare_with_saving(cli, source, example, SECOND_STEPS) for source in sources)


@pytest.mark.parametrize("name", OPERATIONS)
def test_saving_as_hdf5_before_a_step_changes_nothing(cli, sources, name):
    words = shlex.split(OPERATIONS[name]["example"])
    step = shlex.join(words[len(words) - 1 - words[::-1].index(name) :])
    step = re.sub(r"boxes=@\w+", "boxes=" + cli.write("b.csv", "x,y,width,height\n2,3,9,8\n"), step)
    step = re.sub(r"@\w+", "between.h5", re.sub(r" from=\w+", "", step))
    stack, scan = sources
    trials = [(stack, first) for first in FIRST_STEPS] + [(scan, "crop x=1")]
    assert sum(compare_with_saving(cli, *trial, [step]) for trial in trials) > 0
