"""Tomographic scans as beamlines store them."""

import h5py
import hdf5plugin
import numpy as np
import pytest

from reading import assert_reads, assert_refuses, counts, describe

FRAMES = counts(9, 4, 6)
KEYS = np.array([2, 1, 1, 0, 0, 3, 0, 0, 1])
ANGLES = np.array([0, 0, 0, 10, 200.5, 7, 45, 725, 0])


def put(group, path, value, units=None):
    group[path] = value
    if units:
        group[path].attrs["units"] = units


def write_exchange(cli, theta=ANGLES[KEYS == 0], units="degrees"):
    with h5py.File(cli.place("scan.h5"), "w") as file:
        file["exchange/data"] = FRAMES[KEYS == 0]
        file["exchange/data_white"] = FRAMES[KEYS == 1]
        file["exchange/data_dark"] = FRAMES[KEYS == 2]
        put(file, "exchange/theta", theta, units)
    return h5py.File(cli.place("scan.h5"), "a")


def write_nxtomo(cli, data=FRAMES):
    """Without `data`, the caller adds entry/instrument/detector/data."""
    with h5py.File(cli.place("scan.h5"), "w") as file:
        if data is not None:
            file["entry/instrument/detector/data"] = data
        file["entry/instrument/detector/image_key"] = KEYS
        put(file, "entry/sample/rotation_angle", ANGLES, "degree")
        file["entry/data/data"] = h5py.SoftLink("/entry/instrument/detector/data")
    return h5py.File(cli.place("scan.h5"), "a")


def understood(cli, name="scan.h5", flags=""):
    """The scan as the program writes it again, in Data Exchange."""
    cli.succeed(f"run {name} {flags} --backend cpu -o copy.h5")
    return h5py.File(cli.place("copy.h5"))


def assert_whole_scan(cli, flags=""):
    assert_reads(cli, "scan.h5", FRAMES[KEYS == 0], flags)
    with understood(cli, flags=flags) as copy:
        np.testing.assert_array_equal(copy["exchange/data_white"], FRAMES[KEYS == 1])
        np.testing.assert_array_equal(copy["exchange/data_dark"], FRAMES[KEYS == 2])
        np.testing.assert_allclose(copy["exchange/theta"], ANGLES[KEYS == 0], rtol=1e-14)


def test_data_exchange(cli):
    write_exchange(cli).close()
    assert_whole_scan(cli)


def test_data_exchange_in_sinogram_order(cli):
    with write_exchange(cli) as file:
        for name, axis in ("data", "theta"), ("data_white", "theta_white"):
            frames = file["exchange"].pop(name)[()]
            file["exchange"][name] = frames.swapaxes(0, 1)
            file["exchange"][name].attrs["axes"] = f"y:{axis}:x"
    assert_whole_scan(cli)


@pytest.mark.parametrize("units", ["rad", "Radians", np.bytes_("radian")])
def test_radians(cli, units):
    write_exchange(cli, np.radians(ANGLES[KEYS == 0]), units).close()
    assert_whole_scan(cli)


def test_radians_without_a_unit_are_taken_with_a_warning(cli):
    write_exchange(cli, [0, 1, 2, np.pi], None).close()
    assert_reads(cli, "scan.h5", FRAMES[KEYS == 0], warning="taken as radians")
    with understood(cli) as copy:
        assert copy["exchange/theta"][3] == pytest.approx(180)


def test_unknown_angle_unit(cli):
    write_exchange(cli, units="mrad").close()
    assert_refuses(cli, "scan.h5", "theta", "mrad")


@pytest.mark.parametrize("theta", [[0, 90], [0, np.nan, 2, 3], [0, 0, 0, 0], np.empty(0)])
def test_angles_that_do_not_fit_are_left_out(cli, theta):
    write_exchange(cli, theta).close()
    assert_reads(cli, "scan.h5", FRAMES[KEYS == 0], warning="theta is left out")
    assert describe(cli, "scan.h5")["angles"] == 0


def test_nxtomo(cli):
    write_nxtomo(cli).close()
    assert_whole_scan(cli)
    assert_whole_scan(cli, "--dataset entry/data/data")


def test_alignment_frames_are_left_out(cli):
    with write_nxtomo(cli) as file:
        detector = file["entry/instrument/detector"]
        detector["image_key"][5] = 0
        detector["image_key_control"] = np.where(KEYS == 3, -1, KEYS)
    assert_whole_scan(cli)


def test_nxtomo_without_keys_keeps_its_angles(cli):
    with write_nxtomo(cli) as file:
        del file["entry/instrument/detector/image_key"]
    with understood(cli) as copy:
        np.testing.assert_array_equal(copy["exchange/theta"], ANGLES)


def test_too_few_keys(cli):
    write_nxtomo(cli, counts(10, 4, 6)).close()
    assert_refuses(cli, "scan.h5", "9 keys for 10 frames")


@pytest.mark.parametrize(
    ("write", "values"),
    [
        (
            write_nxtomo,
            {
                "entry/instrument/beam/incident_energy": (25500, "eV"),
                "entry/instrument/detector/distance": (0.06, "m"),
                "entry/instrument/detector/x_pixel_size": (6.5e-6, "m"),
                "entry/sample/x_pixel_size": (np.float32(6.5e-7), "m"),
            },
        ),
        (
            write_exchange,
            {
                "measurement/instrument/monochromator/energy": ([25.5], "keV"),
                "measurement/instrument/sample/detector_distance": (6, "cm"),
                "measurement/instrument/detection_system/objective/resolution": (0.65, "microns"),
            },
        ),
    ],
)
def test_energy_distance_and_pixel_size(cli, write, values):
    with write(cli) as file:
        for path, (value, units) in values.items():
            put(file, path, value, units)
    assert describe(cli, "scan.h5")["pixel_size"] == [0.65, 0.65]
    with understood(cli) as copy:
        assert copy["measurement/instrument/monochromator/energy"][0] == 25.5
        assert copy["measurement/instrument/sample/detector_distance"][0] == 60


def test_a_length_without_a_unit_is_not_guessed(cli):
    with write_nxtomo(cli) as file:
        file["entry/instrument/detector/x_pixel_size"] = 6.5
    assert describe(cli, "scan.h5")["pixel_size"] is None


def write_frames(cli, name, frames):
    with h5py.File(cli.place(name), "w") as file:
        file.create_dataset("frames", data=frames, chunks=(1, 4, 6), compression="gzip")


def test_external_link(cli):
    write_frames(cli, "raw/frames.h5", FRAMES)
    write_nxtomo(cli, h5py.ExternalLink("raw/frames.h5", "/frames")).close()
    assert_whole_scan(cli)
    cli.place("raw/frames.h5").unlink()
    assert_refuses(cli, "scan.h5", "raw/frames.h5", "missing")


@pytest.mark.parametrize(
    "name", ["entry/sample/rotation_angle", "entry/instrument/detector/image_key"]
)
def test_lost_angles_or_keys(cli, name):
    with write_nxtomo(cli) as file:
        del file[name]
        file[name] = h5py.ExternalLink("motor.h5", "/values")
    assert_refuses(cli, "scan.h5", "motor.h5")


@pytest.fixture
def virtual_scan(cli):
    layout = h5py.VirtualLayout(FRAMES.shape, FRAMES.dtype)
    write_frames(cli, "raw/a.h5", FRAMES[:4])
    write_frames(cli, "raw/b.h5", FRAMES[3:])
    layout[:4] = h5py.VirtualSource("raw/a.h5", "frames", (4, 4, 6))
    layout[4:] = h5py.VirtualSource("raw/b.h5", "frames", (6, 4, 6))[1:]
    with write_nxtomo(cli, None) as file:
        file["entry/instrument/detector"].create_virtual_dataset("data", layout)


@pytest.mark.usefixtures("virtual_scan")
class TestVirtualDataSet:
    def test_values(self, cli):
        assert_whole_scan(cli)

    def test_from_another_folder(self, cli):
        for name in "scan.h5", "raw":
            cli.place(name).rename(cli.place(f"moved/{name}"))
        assert_reads(cli, "moved/scan.h5", FRAMES[KEYS == 0])

    def test_missing_file(self, cli):
        cli.place("raw/b.h5").unlink()
        assert_refuses(cli, "scan.h5", "raw/b.h5", "missing")

    def test_missing_data_set(self, cli):
        h5py.File(cli.place("raw/b.h5"), "w").close()
        assert_refuses(cli, "scan.h5", "raw/b.h5:frames", "missing")

    @pytest.mark.parametrize(("name", "frames"), [("raw/a.h5", 3), ("raw/b.h5", 5)])
    def test_short_source(self, cli, name, frames):
        write_frames(cli, name, FRAMES[:frames])
        assert_refuses(cli, "scan.h5", name, "too short")


def test_samples_in_external_files(cli):
    cli.place("elsewhere/frames.bin").write_bytes(b"head" + FRAMES.tobytes())
    with h5py.File(cli.place("elsewhere/scan.h5"), "w") as file:
        part = ("frames.bin", 4, FRAMES.nbytes)
        file.create_dataset("data", FRAMES.shape, FRAMES.dtype, external=[part])
    assert_reads(cli, "elsewhere/scan.h5", FRAMES)
    cli.place("elsewhere/frames.bin").write_bytes(FRAMES.tobytes())
    assert_refuses(cli, "elsewhere/scan.h5", "frames.bin", "truncated")


def test_scan_that_was_broken_off(cli):
    with write_nxtomo(cli, None) as file:
        path = "entry/instrument/detector/data"
        file.create_dataset(path, FRAMES.shape, FRAMES.dtype, chunks=(1, 4, 6))[:8] = FRAMES[:8]
    assert_reads(cli, "scan.h5", FRAMES[KEYS == 0], warning="never written")


def test_two_scans_in_one_file(cli):
    with write_nxtomo(cli) as file:
        file.copy("entry", "second")
        file["second/sample/rotation_angle"][...] = -ANGLES
    assert_refuses(cli, "scan.h5", "choose", "/entry/", "/second/")
    with understood(cli, flags="--dataset second/instrument/detector/data") as copy:
        np.testing.assert_array_equal(copy["exchange/theta"], -ANGLES[KEYS == 0])


@pytest.mark.parametrize(
    "packing",
    [
        {"compression": "gzip", "shuffle": True},
        {"compression": "lzf"},
        hdf5plugin.Bitshuffle(nelems=16, cname="lz4"),
    ],
)
def test_rows_across_compressed_chunks(cli, packing):
    """Rows 3 to 9 start and end inside chunks of 4, and the keys skip frames."""
    frames = counts(9, 11, 32) // 8000
    steps = "reconstruct center=15 signal=linear --slices 3:10"
    write_nxtomo(cli, frames).close()
    plain = cli.compute("scan.h5", steps).image
    with write_nxtomo(cli, None) as file:
        path = "entry/instrument/detector/data"
        file.create_dataset(path, data=frames, chunks=(1, 4, 32), **packing)
    np.testing.assert_array_equal(cli.compute("scan.h5", steps).image, plain)
