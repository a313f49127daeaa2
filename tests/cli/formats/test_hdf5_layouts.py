"""The conventions by which instruments and other programs fill an HDF5 file."""

import json

import h5py
import hdf5plugin
import numpy as np
import pytest

from reading import assert_reads, assert_refuses, counts, describe

STACK = counts(6, 8, 10)


def write(cli, contents, name="a.h5"):
    """A value is an array, or an array and its attributes; None makes a group."""
    with h5py.File(cli.place(name), "w") as file:
        for path, value in contents.items():
            array, attributes = value if isinstance(value, tuple) else (value, {})
            if array is None:
                file.require_group(path)
            else:
                file[path] = array
            if attributes:
                file[path].attrs.update(attributes)
    return name


def saved_scan(cli, name="a.h5"):
    cli.succeed(f"run {name} --backend cpu -o scan.h5")
    with h5py.File(cli.place("scan.h5")) as file:
        assert file["implements"][()].startswith(b"exchange")
        return {key: value[()] for key, value in file["exchange"].items()}


@pytest.mark.parametrize(
    "filters", [{"compression": "gzip", "shuffle": True}, hdf5plugin.Zstd(), hdf5plugin.Blosc()]
)
def test_chunks_of_any_shape(cli, filters):
    array = counts(3, 7, 2, 9, 11)
    with h5py.File(cli.place("a.h5"), "w") as file:
        file.create_dataset("data", data=array, chunks=(2, 3, 1, 4, 5), **filters)
    assert_reads(cli, "a.h5", np.moveaxis(array, 2, -1))


def test_a_reconstruction_of_tomocupy(cli):
    attributes = {"axes": "z:y:x", "command": "tomocupy recon --binning 1"}
    resolution = "measurement/instrument/detection_system/objective/resolution"
    write(cli, {"exchange/data": (STACK, attributes), resolution: ([0.7], {"units": "um"})})
    found = describe(cli, "a.h5")
    assert (found["kind"], found["pixel_size"]) == ("volume", [1.4, 1.4, 1.4])


@pytest.mark.parametrize("dark", [0, 30])
def test_levels_and_angles_of_the_aps(cli, dark):
    settings = {"rotation/rotation_start": 10, "rotation/rotation_step": -2.5}
    settings |= {"rotation/num_angles": 6, "dark_fields/dark_field_value": 100}
    contents = {f"process/acquisition/{key}": [value] for key, value in settings.items()}
    contents |= {"exchange/data": STACK, "exchange/data_dark": np.full((1, 8, 10), dark)}
    scan = saved_scan(cli, write(cli, contents))
    np.testing.assert_array_equal(scan["theta"], 10 - 2.5 * np.arange(6))
    np.testing.assert_array_equal(scan["data_dark"], np.full((1, 8, 10), dark or 100))


def turn(vector, angle=180, units="deg"):
    return angle, {"transformation_type": "rotation", "units": units, "vector": vector}


@pytest.mark.parametrize(
    ("fields", "axes"),
    [
        ({"transformations/ry": turn([0, 1, 0])}, (2,)),
        ({"transformations/a": turn([1, 0, 0], np.pi, "rad")}, (1,)),
        ({"transformations/rx": turn([1, 0, 0]), "transformations/ry": turn([0, 1, 0], 0)}, (1,)),
        ({"transformations/rz": turn([0, 0, 1]), "transformations/gravity": 9.8}, (2,)),
        ({"x_flipped": True, "y_flipped": True}, (1, 2)),
    ],
)
def test_flips_of_nxtomo(cli, fields, axes):
    fields = fields | {"data": STACK, "image_key": [2, 1, 0, 0, 0, 0]}
    contents = {f"entry/instrument/detector/{key}": value for key, value in fields.items()}
    scan = saved_scan(
        cli, write(cli, contents | {"entry/sample/rotation_angle": np.arange(6) * 30})
    )
    stored = np.concatenate([scan["data_dark"], scan["data_white"], scan["data"]])
    np.testing.assert_array_equal(stored, np.flip(STACK, axes))
    rows = cli.compute("a.h5", "crop y=1 height=2").image
    np.testing.assert_array_equal(rows, np.flip(STACK, axes)[2:, 1:3])


def test_an_eiger_series(cli):
    frames, mask = STACK // 2, np.zeros((8, 10), "u4")
    frames[:, 4], mask[1, 2], mask[2, 2] = 65535, 8, 1 << 31
    detector = "entry/instrument/detector"
    contents = {f"{detector}/detectorSpecific/pixel_mask": mask}
    contents[f"{detector}/x_pixel_size"] = 75e-6, {"units": "m"}
    for k in range(4):
        contents[f"entry/data/data_{k + 1:06}"] = h5py.ExternalLink(f"{k}.h5", "entry/data/data")
    for k, part in enumerate(np.split(frames, [3, 5])):
        write(cli, {"entry/data/data": part}, f"{k}.h5")
    expected = frames.astype("f4")
    expected[:, 4] = expected[:, 1, 2] = np.nan
    assert_reads(cli, write(cli, contents), expected, warning="3 of its 4 data files")
    assert_reads(cli, "a.h5", expected[4:], "--slices 4:6", warning="3 of")
    assert describe(cli, "a.h5")["pixel_size"] == [75, 75]
    cli.fail(2, "run a.h5 -o 2.h5", "part of the input")
    cli.place("1.h5").unlink()
    assert_refuses(cli, "a.h5", "1.h5")


@pytest.mark.parametrize("place", ["entry/instrument/detector/data", "entry/data/data"])
def test_the_pixel_size_of_a_nexus_detector(cli, place):
    size = {"entry/instrument/detector/x_pixel_size": (0.055, {"units": "mm"})}
    assert describe(cli, write(cli, {place: STACK[0]} | size))["pixel_size"] == [55, 55]


def test_the_signal_and_axes_of_nxdata(cli):
    contents = {"e/map": (None, {"signal": "iron", "axes": ["v", "u"]})}
    contents |= {"e/map/iron": STACK[0], "e/map/errors": STACK[1]}
    contents["e/map/v"] = np.arange(8) * -0.002, {"units": "mm"}
    contents["e/map/u"] = np.arange(11) * 3.0, {"units": "um"}
    assert_reads(cli, write(cli, contents), STACK[0])
    assert describe(cli, "a.h5")["pixel_size"] == [3, 2]
    assert_reads(cli, "a.h5", STACK[1], "--dataset 0")


@pytest.mark.parametrize(("unit", "size"), [("m", [0.002, 0.003]), ("1/m", None)])
def test_velox(cli, unit, size):
    result = {"PixelSize": {"width": "2e-9", "height": "3e-9"}}
    result |= {"PixelUnitX": unit, "PixelUnitY": unit}
    text = json.dumps({"BinaryResult": result, "Scan": {"FrameTime": "0.5"}}).ljust(300, "\0")
    metadata = np.frombuffer(text.encode(), "u1")[:, None].repeat(6, 1)
    image = {"Data/Image/1f/Data": np.moveaxis(STACK, 0, -1), "Data/Image/1f/Metadata": metadata}
    assert_reads(cli, write(cli, image), STACK)
    found = describe(cli, "a.h5")
    assert (found["axes"], found["pixel_size"], found["time_step"]) == ("TYX", size, 0.5)


@pytest.mark.parametrize(
    ("names", "order"), [(("R_x", "R_y", "angle"), (2, 1, 0)), (("", "", ""), (1, 2, 0))]
)
def test_berkeley_emd(cli, names, order):
    contents = {"s/a": (None, {"emd_group_type": 1}), "s/a/data": STACK.transpose(order)}
    for k, (name, axis) in enumerate(zip(names, order, strict=True)):
        unit = "[n_m]" if axis else "[m_rad]"
        contents[f"s/a/dim{k + 1}"] = [5.0, 5 + axis], {"name": name, "units": unit}
    assert_reads(cli, write(cli, contents), STACK)
    assert describe(cli, "a.h5")["pixel_size"] == [0.002, 0.001]


def test_minc(cli):
    low, high = np.arange(6.0).reshape(2, 3), np.arange(6.0).reshape(2, 3) ** 2 + 10
    stored = STACK.reshape(2, 3, 8, 10) % 4096
    attributes = {"dimorder": "time,zspace,yspace,xspace", "valid_range": [0, 4095]}
    contents = {"image/0/image": (stored, attributes)}
    contents |= {"image/0/image-min": low, "image/0/image-max": high}
    for name, step in ("time", 3), ("zspace", -2), ("yspace", 1), ("xspace", 0.5):
        contents[f"dimensions/{name}"] = 0, {"step": step}
    write(cli, {f"minc-2.0/{key}": value for key, value in contents.items()})
    expected = stored / 4095 * (high - low)[..., None, None] + low[..., None, None]
    np.testing.assert_allclose(cli.compute("a.h5", "crop").image, expected, rtol=1e-6)
    found = describe(cli, "a.h5")
    assert (found["pixel_size"], found["time_step"]) == ([500, 1000, 2000], 3)


def test_a_written_pixel_size_has_three_lengths(cli):
    cli.succeed(f"run {cli.save('a.npy', STACK)} --pixel-size 2um,3um -o a.h5")
    with h5py.File(cli.place("a.h5")) as file:
        assert list(file["data"].attrs["element_size_um"]) == [2, 3, 2]
    assert describe(cli, "a.h5")["pixel_size"] == [2, 3]
