"""OME-Zarr and plain Zarr, against the zarr package."""

import json
import shutil

import h5py
import numcodecs
import numpy as np
import pytest
import zarr
from zarr import codecs

from harness import noise
from reading import assert_reads, assert_refuses, counts, describe

STACK = counts(5, 9, 11)
SERIES = counts(3, 2, 4, 9, 11)
TYPES = {"t": "time", "c": "channel"}
UNITS = {"t": {"unit": "millisecond"}, "c": {}}


def scaled(scale):
    return {"coordinateTransformations": [{"type": "scale", "scale": scale}]}


def put_ome(group, attributes):
    is_new = group.metadata.zarr_format == 3
    group.attrs.update({"ome": {"version": "0.5", **attributes}} if is_new else attributes)


def add_image(group, array, letters="zyx", levels=1, more=None, **options):
    """Steps are 250 ms in t, and 2000, 300 and 200 nm in z, y and x."""
    axes = [
        {"name": a, "type": TYPES.get(a, "space"), **UNITS.get(a, {"unit": "nanometer"})}
        for a in letters
    ]
    datasets = []
    for level in range(levels):
        n = 2**level
        group.create_array(str(level), data=array[..., ::n, ::n], **options)
        steps = {"t": 250, "c": 1, "z": 2000, "y": 300 * n, "x": 200 * n}
        datasets.append({"path": str(level), **scaled([steps[a] for a in letters])})
    put_ome(group, {"multiscales": [{"axes": axes, "datasets": datasets}], **(more or {})})


def new_store(cli, version=3, name="a.zarr"):
    return zarr.open_group(cli.place(name), mode="w", zarr_format=version)


def sharding(**options):
    return {"serializer": codecs.ShardingCodec(chunk_shape=(1, 2, 5), **options)}


PACKINGS = {
    "2 blosc": (2, {"compressors": numcodecs.Blosc("lz4", shuffle=2)}),
    "2 zlib": (2, {"compressors": numcodecs.Zlib(), "order": "F"}),
    "2 lz4": (2, {"compressors": numcodecs.LZ4()}),
    "2 nested": (2, {"chunk_key_encoding": {"name": "v2", "separator": "/"}}),
    "2 plain": (2, {"compressors": None}),
    "3 zstd": (3, {}),
    "3 gzip": (3, {"compressors": [codecs.GzipCodec(), codecs.Crc32cCodec()]}),
    "3 dots": (3, {"chunk_key_encoding": {"name": "default", "separator": "."}}),
    "3 big": (3, {"serializer": codecs.BytesCodec(endian="big")}),
    "3 transposed": (3, {"filters": [codecs.TransposeCodec(order=(1, 2, 0))]}),
    "3 shards": (3, {"shards": (4, 8, 5), "compressors": codecs.BloscCodec()}),
    "3 index first": (3, sharding(index_location="start") | {"compressors": None}),
    "3 transposed in shards": (
        3,
        {"shards": (4, 8, 10), "filters": [codecs.TransposeCodec(order=(2, 0, 1))]},
    ),
}


@pytest.mark.parametrize("name", PACKINGS)
def test_packings(cli, name):
    version, options = PACKINGS[name]
    array = STACK.copy()
    array[:2, :4] = array[4:] = 7  # chunks and shards of the fill value are not stored
    add_image(new_store(cli, version), array, chunks=(2, 4, 5), fill_value=7, **options)
    assert_reads(cli, "a.zarr", array)


@pytest.mark.parametrize("dtype", ["i1", ">i2", "u4", "i8", "f2", ">f8"])
def test_a_plain_array(cli, dtype):
    array = counts(5, 9, 11, dtype="i1").astype(dtype) if dtype != "u4" else STACK.astype(dtype)
    zarr.create_array(cli.place("a.zarr"), data=array, zarr_format=2 if ">" in dtype else 3)
    assert_reads(cli, "a.zarr", array)


@pytest.mark.parametrize("version", [2, 3])
def test_axes_scale_channels_and_levels(cli, version):
    channels = {"omero": {"channels": [{"label": "DAPI", "color": "0000FF"}, {"label": "GFP"}]}}
    add_image(new_store(cli, version), SERIES, "tczyx", 2, channels, chunks=(1, 1, 2, 4, 4))
    assert_reads(cli, "a.zarr/", np.moveaxis(SERIES, 1, -1))
    found = describe(cli, "a.zarr")
    assert (found["axes"], found["channels"]) == ("TZCYX", ["DAPI", "GFP"])
    assert (found["pixel_size"], found["time_step"]) == ([0.2, 0.3, 2], 0.25)
    assert [image["shape"][-2:] for image in found["images"]] == [[9, 11], [5, 6]]
    for name, flags in ("a.zarr", "--dataset 1"), ("a.zarr/1", ""):
        assert_reads(cli, name, np.moveaxis(SERIES, 1, -1)[:, :, ::2, ::2], flags)
        assert describe(cli, name, flags)["pixel_size"] == [0.4, 0.6, 2]


def test_a_plate_with_labels(cli):
    store = new_store(cli)
    for well, array in ("A/2/0", STACK), ("A/10/0", STACK[::-1]):
        add_image(store.create_group(well), array)
    add_image(store.create_group("A/2/0/labels/cells"), STACK % 3)
    assert_reads(cli, "a.zarr", STACK, warning="A/10/0")
    assert_reads(cli, "a.zarr", STACK[::-1], "--dataset A/10/0")
    assert describe(cli, "a.zarr", "--dataset A/2/0/labels/cells")["kind"] == "labels"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"compressors": numcodecs.BZ2()}, "bz2"),
        ({"filters": [numcodecs.Delta("u2")]}, "delta"),
        ({"data": STACK.astype("c8")}, "c8"),
    ],
)
def test_what_is_not_read_is_named(cli, options, cause):
    zarr.create_array(cli.place("a.zarr"), zarr_format=2, **{"data": STACK} | options)
    assert_refuses(cli, "a.zarr", cause)


@pytest.mark.parametrize("options", [{}, {"shards": (5, 9, 11)}])
def test_a_cut_chunk_is_an_error(cli, options):
    add_image(new_store(cli), STACK, chunks=(1, 9, 11), **options)
    chunk = cli.place("a.zarr/0/c/0/0/0")
    chunk.write_bytes(chunk.read_bytes()[:-3])
    assert_refuses(cli, "a.zarr", "0/c/0/0/0", "damaged")


@pytest.mark.parametrize("name", ["a.zarr", "a.h5"])
@pytest.mark.parametrize("steps", ["channel index=1", "crop x=1 width=3", "threshold channel=1"])
def test_a_channel_or_a_box_needs_only_its_own_chunks(cli, name, steps):
    array, chunk = SERIES[0].swapaxes(0, 1), (1, 1, 9, 4)
    np.save(cli.place("a.npy"), array)
    place = (1, 0, 0, 8)
    if name == "a.zarr":
        zarr.create_array(cli.place(name), data=array, chunks=chunk, dimension_names=list("zcyx"))
        cli.write("a.zarr/c/1/0/0/2", "damaged")
    else:
        with h5py.File(cli.place(name), "w") as file:
            data = file.create_dataset("data", data=array, chunks=chunk, compression="gzip")
            data.id.write_direct_chunk(place, b"damaged")
    flags = "--axes ZCYX --kind intensity"
    expected = cli.compute("a.npy", f"{flags} {steps}").image
    np.testing.assert_array_equal(cli.compute(name, f"{flags} {steps}").image, expected)
    assert_refuses(cli, name, flags=flags)


def test_a_store_beside_a_folder_of_slices_is_passed_over(cli):
    for z, plane in enumerate(STACK):
        cli.save(f"scan/slices/{z}.npy", plane)
    add_image(new_store(cli, name="scan/result.zarr"), STACK, levels=2)
    assert_reads(cli, "scan", STACK, warning="scan/slices")


@pytest.mark.parametrize(("steps", "has_raw"), [("crop x=1 width=3", False), ("gaussian", True)])
def test_raw_intensities_are_saved_only_where_they_differ(cli, steps, has_raw):
    add_image(new_store(cli), STACK, chunks=(1, 9, 4))
    cli.succeed(f"run a.zarr {steps} -o a.h5")
    with h5py.File(cli.place("a.h5")) as file:
        assert ("slicelens/raw" in file) == has_raw


def load(cli, name="out.ome.zarr"):
    group = zarr.open_group(cli.place(name), mode="r")
    (multiscale,) = group.attrs["multiscales"]
    return multiscale, [group[dataset["path"]][...] for dataset in multiscale["datasets"]]


@pytest.mark.parametrize("dtype", ["float32", "uint8", "uint16"])
def test_written_with_levels(cli, dtype):
    array = np.rint(noise(2, 12, 1100))
    flags = f"--pixel-size 0.5,0.25,2um --dtype {dtype}"
    cli.succeed(f"run {cli.save('a.npy', array)} {flags} -o out.ome.zarr")
    multiscale, levels = load(cli)
    np.testing.assert_array_equal(levels[0], array.astype(dtype), strict=True)
    means = array.reshape(2, 6, 2, 550, 2).mean((2, 4))
    np.testing.assert_allclose(levels[1], means, atol=0 if dtype == "float32" else 0.5)
    assert [level.shape[-1] for level in levels] == [1100, 550, 275, 138, 69, 35]
    assert [(axis["name"], axis["unit"]) for axis in multiscale["axes"]] == [
        (letter, "micrometer") for letter in "zyx"
    ]
    scale, shift = multiscale["datasets"][1]["coordinateTransformations"]
    assert (scale["scale"], shift["translation"]) == ([2, 0.5, 1], [0, 0.125, 0.25])
    assert_reads(cli, "out.ome.zarr", array)


def test_a_written_store_keeps_the_meaning_and_the_steps(cli):
    channels = {"omero": {"channels": [{"label": 'a "b"\\', "color": "00FF00"}, {"label": "µ"}]}}
    add_image(new_store(cli), SERIES, "tczyx", more=channels)
    cli.succeed("run a.zarr transform dx=2 -o out.ome.zarr/")
    assert load(cli)[1][0].shape == SERIES.shape
    before, after = describe(cli, "a.zarr"), describe(cli, "out.ome.zarr")
    for key in "axes", "shape", "channels", "pixel_size", "time_step":
        assert before[key] == after[key]
    direct = cli.compute("a.zarr", "transform dx=2 statistics")
    assert cli.compute("out.ome.zarr", "statistics").values == direct.steps[-1]["values"]
    np.testing.assert_array_equal(
        cli.compute("a.zarr", "--recipe out.ome.zarr").image, direct.image
    )


def test_the_levels_of_labels_hold_only_labels(cli):
    cli.succeed(f"run {cli.save('a.npy', noise(70, 90))} threshold value=200 label -o out.ome.zarr")
    full, half = load(cli)[1]
    np.testing.assert_array_equal(half, full[::2, ::2])
    assert describe(cli, "out.ome.zarr")["kind"] == "labels"


def test_a_store_is_replaced_as_a_whole(cli):
    cli.succeed(f"run {cli.save('a.npy', STACK)} -o out.ome.zarr")
    cli.succeed("run a.npy crop depth=2 -o out.ome.zarr")
    assert not (cli.folder / "out.ome.zarr/0/2").exists()
    assert sorted(path.name for path in cli.folder.iterdir()) == ["a.npy", "out.ome.zarr"]
    assert_reads(cli, "out.ome.zarr", STACK[:2])


@pytest.mark.parametrize("flags", ["", "--shard 0/2"])
def test_what_is_not_ours_or_is_read_is_not_replaced(cli, flags):
    add_image(new_store(cli), STACK)
    cli.succeed("run a.zarr -o out.zarr")
    cli.fail(2, f"run out.zarr gaussian {flags} -o out.zarr", "input")
    cli.fail(2, f"run out.zarr/0 gaussian {flags} -o out.zarr/", "input")
    cli.fail(2, f"run out.zarr {flags} -o a.zarr", "no run is known")
    cli.write("out.zarr/labels/mine", "drawn by hand")
    cli.fail(2, f"run a.zarr {flags} -o out.zarr", "labels/mine")


def run_shards(cli, steps, indices, count=3):
    for index in indices:
        cli.succeed(f"run a.npy {steps} --backend cpu --shard {index}/{count} -o out.ome.zarr")


@pytest.mark.parametrize("shape", [(7, 70, 20), (2, 5, 2, 9, 11)])
def test_shards_write_what_one_run_does(cli, shape):
    cli.save("a.npy", noise(*shape))
    steps = f"--axes {'ZYX' if len(shape) == 3 else 'TZCYX'} gaussian transform dx=2 --slices 1:"
    cli.succeed(f"run a.npy {steps} --backend cpu -o whole.zarr")
    command = f"run a.npy {steps} --backend cpu -o out.ome.zarr --shard"
    for process in [cli.start(f"{command} {index}/3") for index in range(3)]:
        assert process.communicate()[1] is not None
        assert process.returncode == 0
    (described, levels), (wanted, whole) = load(cli), load(cli, "whole.zarr")
    assert described == wanted
    for level, expected in zip(levels, whole, strict=True):
        np.testing.assert_array_equal(level, expected)
    found = [cli.compute(name, "statistics").values for name in ("out.ome.zarr", "whole.zarr")]
    assert found[0] == found[1]


def test_an_older_store_stays_until_the_last_shard(cli):
    cli.save("a.npy", STACK)
    run_shards(cli, "", range(3))
    run_shards(cli, "gaussian", [0])
    run_shards(cli, "crop depth=3", [2, 0])
    assert_reads(cli, "out.ome.zarr", STACK)
    run_shards(cli, "crop depth=3", [1])
    assert_reads(cli, "out.ome.zarr", STACK[:3])
    assert not (cli.folder / "out.ome.zarr/0/3").exists()
    left = list(cli.folder.glob(".out.ome.zarr.parts/*/*"))
    assert [path.suffix for path in left] == [left[0].suffix] * 3


def test_only_the_shard_that_lost_a_chunk_is_done_again(cli):
    cli.save("a.npy", STACK)
    run_shards(cli, "", range(3))
    kept = cli.place("out.ome.zarr/0/0/0/0").stat().st_mtime_ns
    shutil.rmtree(cli.place("out.ome.zarr/0/4"))
    run_shards(cli, "", range(3))
    assert cli.place("out.ome.zarr/0/0/0/0").stat().st_mtime_ns == kept
    assert_reads(cli, "out.ome.zarr", STACK)


def test_a_batch_owns_its_stores(cli):
    add_image(new_store(cli, name="a.ome.zarr"), STACK)
    batch = "batch a.ome.zarr --recipe steps --out-dir out --format ome.zarr"
    cli.succeed("run a.ome.zarr crop depth=3 --save-recipe steps")
    cli.succeed(batch)
    done = cli.succeed(batch)
    assert "1 skipped" in done.stdout + done.stderr
    cli.succeed("run a.ome.zarr crop depth=2 --save-recipe steps")
    cli.succeed(batch)
    assert_reads(cli, "out/a.ome.zarr", STACK[:2])
    cli.write("out/a.ome.zarr/0/0/0/0", "edited")
    cli.succeed(batch)
    assert cli.read("out/a.ome.zarr/0/0/0/0") == "edited"
    (new,) = cli.folder.glob("out/a-*.ome.zarr")
    assert json.loads((new / "0/.zarray").read_text())["shape"] == [2, 9, 11]
