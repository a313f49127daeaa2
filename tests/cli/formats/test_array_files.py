"""HDF5, NPY, MRC, FITS and EDF."""

import gzip

import h5py
import hdf5plugin
import numpy as np
import pytest

from reading import assert_reads, assert_refuses, counts, describe, write

STACK = counts(3, 5, 7)
DTYPES = ["u1", "i1", "<u2", ">i2", ">u4", "<i4", "<u8", ">i8", "<f2", ">f4", "<f8", ">f8"]


@pytest.mark.parametrize("dtype", [*DTYPES, "?"])
def test_types(cli, dtype):
    array = STACK > 30000 if dtype == "?" else counts(3, 5, 7, dtype=dtype)
    assert_reads(cli, cli.save("c.npy", array), array)
    assert_reads(cli, cli.save("fortran.npy", np.asfortranarray(array)), array)
    with h5py.File(cli.place("a.h5"), "w") as file:
        file["volume"] = array
    assert_reads(cli, "a.h5", array)


def test_given_axes(cli):
    assert_reads(cli, cli.save("a.npy", STACK), STACK.transpose(2, 1, 0), "--axes XYZ")
    assert describe(cli, cli.save("b.npy", counts(6, 5, 3)))["axes"] == "CYX"
    assert describe(cli, "b.npy", "--axes ZYX")["shape"] == [6, 5, 3]


def test_a_file_that_a_step_reads_gives_its_warnings(cli):
    for number in 1, 2, 4:
        cli.save(f"other/{number}.npy", np.ones((5, 7), np.float32))
    result = cli.compute(np.ones((3, 5, 7), np.float32), "expression formula=v+w other=other")
    assert result.stderr.count("the numbering skips") == 1


FILTERS = {
    "gzip": {"compression": "gzip"},
    "gzip-checksum": {"compression": "gzip", "fletcher32": True},
    "gzip-shuffle": {"compression": "gzip", "shuffle": True},
    "szip": {"compression": "szip"},
    "lzf": {"compression": "lzf"},
    "lz4": hdf5plugin.LZ4(),
    "blosc": hdf5plugin.Blosc(),
    "blosc-zstd": hdf5plugin.Blosc("zstd", shuffle=hdf5plugin.Blosc.BITSHUFFLE),
    "zstd": hdf5plugin.Zstd(),
    "bzip2": hdf5plugin.BZip2(),
    "bitshuffle": hdf5plugin.Bitshuffle(cname="none"),
    "bitshuffle-lz4": hdf5plugin.Bitshuffle(),
    "bitshuffle-zstd": hdf5plugin.Bitshuffle(nelems=64, cname="zstd"),
}


@pytest.mark.parametrize("dtype", ["u1", "u2", "f8"])
@pytest.mark.parametrize("name", FILTERS)
def test_hdf5_filters(cli, name, dtype):
    """Chunks of single frames take another way than deeper ones. For bitshuffle, these end in a
    short block and in samples that are not shuffled."""
    array = (counts(2, 101, 103) // 8000 + 100).astype(dtype)
    for chunks in (1, 91, 103), (2, 101, 103):
        with h5py.File(cli.place("a.h5"), "w") as file:
            file.create_dataset("data", data=array, chunks=chunks, **FILTERS[name])
        assert_reads(cli, "a.h5", array)


def test_data_set_in_the_newest_layout(cli):
    """HDF5 2.0 stores filtered chunks in a way that older libraries cannot read."""
    with h5py.File(cli.place("a.h5"), "w", libver="latest") as file:
        file.create_dataset("data", data=STACK, compression="gzip")
    if cli.attempt("info a.h5").returncode == 0:
        assert_reads(cli, "a.h5", STACK)
    else:
        assert_refuses(cli, "a.h5", "/data is damaged, or needs a newer HDF5")


def test_missing_hdf5_filter(cli):
    with h5py.File(cli.place("a.h5"), "w") as file:
        data = file.create_dataset(
            "data", (5, 7), "u1", chunks=(5, 7), compression=345, allow_unknown_filter=True
        )
        data.id.write_direct_chunk((0, 0), b"packed")
    assert_refuses(cli, "a.h5", "filter 345")


@pytest.mark.parametrize("name", ["gzip", "lzf", "zstd", "bitshuffle-lz4"])
def test_damaged_hdf5_chunk(cli, name):
    with h5py.File(cli.place("a.h5"), "w") as file:
        data = file.create_dataset("data", data=STACK // 64000, chunks=(1, 5, 7), **FILTERS[name])
        data.id.write_direct_chunk((0, 0, 0), data.id.read_direct_chunk((0, 0, 0))[1][:-3])
    assert_refuses(cli, "a.h5", "cannot be read")


def test_choice_of_data_set(cli):
    with h5py.File(cli.place("a.h5"), "w") as file:
        file["group/first"], file["second"], file["name"] = STACK, STACK[1], "text"
        file["group/loop"] = h5py.SoftLink("/group")
    assert_refuses(cli, "a.h5", "/group/first (3 x 5 x 7), /second (5 x 7)")
    assert_refuses(cli, "a.h5", "no data set /third", "/second", flags="--dataset third")
    assert_refuses(cli, "a.h5", "does not hold real numbers", flags="--dataset name")
    assert_reads(cli, "a.h5", STACK[1], "--dataset second")


def test_terabyte_plane(cli):
    with h5py.File(cli.place("a.h5"), "w") as file:
        file.create_dataset("data", (500_000, 500_000), "f4", chunks=(64, 64))
    assert_refuses(cli, "a.h5", "too large")


def write_mrc(cli, array, mode, name="a.mrc"):
    order = array.dtype.str[0].replace("|", "<")
    header = np.zeros(256, f"{order}i4")
    header[:4] = *array.shape[::-1], mode
    header[7:10] = array.shape[::-1]
    header.view(f"{order}f4")[10:13] = np.multiply(array.shape[::-1], [2.5, 2.5, 10])
    header[16:19] = 1, 2, 3
    header[23] = 40
    header.view("S4")[52] = b"MAP "
    cli.place(name).write_bytes(header.tobytes() + bytes(40) + array.tobytes())
    return name


@pytest.mark.parametrize(
    ("mode", "dtype"), [(0, "i1"), (1, "<i2"), (1, ">i2"), (2, ">f4"), (6, "<u2"), (12, "<f2")]
)
def test_mrc(cli, mode, dtype):
    array = counts(3, 5, 7, dtype=dtype)
    assert_reads(cli, write_mrc(cli, array, mode), array)
    assert describe(cli, "a.mrc")["pixel_size"] == [2.5e-4, 2.5e-4, 1e-3]


def test_complex_mrc(cli):
    assert_refuses(cli, write_mrc(cli, STACK.astype("c8"), 4), "mode 4")


def test_tilt_series(cli):
    write_mrc(cli, STACK, 6, "series.st")
    cli.write("series.rawtlt", "  -60.01\r\n   0.00\r\n  59.50\r\n")
    cli.succeed("run series.st --backend cpu -o copy.h5")
    with h5py.File(cli.place("copy.h5")) as copy:
        assert list(copy["exchange/theta"]) == [-60.01, 0, 59.5]
    cli.write("series.rawtlt", "-60\n60\n")
    assert_reads(cli, "series.st", STACK, warning="2 angles for 3 projections")


def fits_unit(array=None, is_first=True, **keys):
    array = np.zeros((), "u1") if array is None else array
    cards = {"SIMPLE": "T"} if is_first else {"XTENSION": "'IMAGE   '"}
    cards["BITPIX"] = 8 * array.itemsize * (-1 if array.dtype.kind == "f" else 1)
    cards["NAXIS"] = array.ndim
    cards |= {f"NAXIS{i + 1}": length for i, length in enumerate(array.shape[::-1])}
    cards |= {} if is_first else {"PCOUNT": 0, "GCOUNT": 1}
    text = "".join(f"{key:8}= {value:>20}".ljust(80) for key, value in (cards | keys).items())
    data = array.astype(array.dtype.newbyteorder(">")).tobytes() if array.ndim else b""
    return (text + "END").ljust(2880).encode() + data + bytes(-len(data) % 2880)


def test_fits_scaling_and_blanks(cli):
    stored = counts(3, 5, 7, dtype="i2")
    assert_reads(cli, write(cli, "u[1].fits", fits_unit(stored, BZERO=32768)), stored + 32768.0)
    assert describe(cli, "u[1].fits")["dtype"] == "uint16"
    blank = stored[1, 2, 3]
    write(cli, "scaled.fits", fits_unit(stored, BSCALE=0.5, BZERO=-3, BLANK=blank))
    assert_reads(cli, "scaled.fits", np.where(stored == blank, np.nan, stored * 0.5 - 3))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_fits_floats(cli, dtype):
    array = np.array([[np.nan, np.inf, 1.5], [-np.inf, 0, -1e-30]], dtype)
    assert_reads(cli, write(cli, "a.fits", fits_unit(array[None, None])), array)


def test_fits_extensions(cli):
    first, second = counts(2, 5, 7, dtype="i4")
    size = {"CDELT1": 0.5, "CDELT2": -2, "CUNIT1": "'mm'", "CUNIT2": "'mm'"}
    units = fits_unit(first, False, **size) + fits_unit(second, False, EXTNAME="'ERR'")
    write(cli, "a.fits", fits_unit() + units)
    assert_reads(cli, "a.fits", first, warning="only the first")
    assert_reads(cli, "a.fits", second, "--dataset err")
    assert describe(cli, "a.fits")["pixel_size"] == [500, 2000]
    assert_refuses(cli, write(cli, "empty.fits", fits_unit()), "no image")


def edf_block(array, kind, **keys):
    order = "HighByteFirst" if array.dtype.str[0] == ">" else "LowByteFirst"
    height, width = array.shape
    usual = {"ByteOrder": order, "DataType": kind, "Dim_1": width, "Dim_2": height}
    lines = [
        f"{key} = {value} ;\n" for key, value in (usual | {"Size": array.nbytes} | keys).items()
    ]
    text = "{\n" + "".join(lines)
    return (text + " " * ((-len(text) - 2) % 512) + "}\n").encode() + array.tobytes()


@pytest.mark.parametrize(
    ("kind", "dtype"),
    [
        ("UnsignedByte", "u1"),
        ("SignedShort", ">i2"),
        ("UnsignedShort", "<u2"),
        ("SignedInteger", "<i4"),
        ("UnsignedLong", "<u4"),
        ("SignedLong", "<i8"),
        ("FloatValue", ">f4"),
        ("DoubleValue", "<f8"),
    ],
)
def test_edf(cli, kind, dtype):
    """Each header is longer than the one before."""
    array = counts(3, 5, 7, dtype=dtype)
    blocks = [edf_block(frame, kind, Title="x" * 600 * i) for i, frame in enumerate(array)]
    assert_reads(cli, write(cli, "a.edf", b"".join(blocks)), array)


def test_edf_keys(cli):
    block = edf_block(STACK[0], "UnsignedShort", PSize_1=1e-6, PSize_2=2e-6, DataValueOffset=-10)
    assert_reads(cli, write(cli, "a.edf", b"\n" + block), STACK[0] - 10.0)
    assert describe(cli, "a.edf")["pixel_size"] == [1, 2]
    assert_refuses(cli, write(cli, "cut.edf", block + block[:100]), "truncated")
    write(cli, "packed.edf", edf_block(STACK[0], "UnsignedShort", Compression="ByteOffset"))
    assert_refuses(cli, "packed.edf", "byteoffset")


def test_gzip(cli):
    for i, frame in enumerate(STACK):
        packed = gzip.compress(edf_block(frame, "UnsignedShort"))
        write(cli, f"scan/{i}.edf.gz", packed)
    assert_reads(cli, "scan", STACK)
    assert_refuses(cli, write(cli, "cut.edf.gz", packed[:-4]), "truncated")
    assert_refuses(cli, write(cli, "bad.edf.gz", packed[:-8] + bytes(8)), "damaged")
    array = counts(5, 7, dtype="i2")
    assert_reads(cli, write(cli, "a.fits.gz", gzip.compress(fits_unit(array))), array)


@pytest.mark.parametrize("width", [8191, 8192, 9001])
def test_long_rows_of_counts(cli, width):
    counts = np.random.default_rng(width).integers(0, 65536, (5, 7, width), dtype="u2")
    cli.succeed(f"run {cli.save('in.npy', counts)} crop y=1 height=1 -o rows.npy")
    cli.succeed("run in.npy -o all.npy")
    np.testing.assert_array_equal(cli.load("rows.npy").squeeze(), counts[:, 1])
    np.testing.assert_array_equal(cli.load("all.npy"), counts)


@pytest.mark.parametrize(
    "keys",
    [
        {"PC1_1": 0.5, "PC2_2": 1, "CDELT2": 2},
        {"PC1_1": 0, "PC1_2": 1, "PC2_1": -2, "PC2_2": 0, "CDELT1": 2, "CDELT2": 0.25},
        {"CD1_1": 0.3, "CD2_1": 0.4, "CD1_2": -1.6, "CD2_2": 1.2},
    ],
)
def test_fits_matrix(cli, keys):
    write(cli, "a.fits", fits_unit(STACK[0].astype("f4"), CUNIT1="'um'", CUNIT2="'um'", **keys))
    assert describe(cli, "a.fits")["pixel_size"] == [0.5, 2]


def test_the_dummy_value_of_edf(cli):
    frame = np.float32([[1, -10, 3], [4, 5, -10.05]])
    write(cli, "a.edf", edf_block(frame, "FloatValue", Dummy=-10, DDummy=0.1))
    assert_reads(cli, "a.edf", np.where(frame < 0, np.nan, frame))
