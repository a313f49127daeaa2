"""Checks of what slicelens-cli reads from files that other programs wrote."""

import numpy as np

from harness import Cli, quote

NO_FLATS_IN_NPY = "only a .h5 file holds the flats and darks"


def counts(*shape: int, dtype="uint16") -> np.ndarray:
    """Noise over the type's whole range, or over as much of it as float32 holds exactly."""
    limits = np.iinfo(dtype if np.dtype(dtype).kind in "iu" else "int16")
    low, high = max(limits.min, -(2**23)), min(limits.max, 2**23)
    return np.random.default_rng(shape).integers(low, high, shape, endpoint=True).astype(dtype)


def assert_reads(cli: Cli, name, expected: np.ndarray, flags: str = "", warning: str = "") -> None:
    """The values are exactly these, with channels last, and there is no other warning."""
    done = cli.succeed(f"run {quote(name)} {flags} --backend cpu -o read.npy")
    np.testing.assert_array_equal(cli.load("read.npy"), expected.astype(np.float32), strict=True)
    said = "".join(line for line in done.stderr.splitlines() if NO_FLATS_IN_NPY not in line)
    assert warning in said if warning else said == ""


def assert_refuses(cli: Cli, name, *causes: str, flags: str = "") -> None:
    cli.fail(1, f"run {quote(name)} {flags} --backend cpu -o refused.npy", str(name), *causes)


def describe(cli: Cli, name, flags: str = "") -> dict:
    return cli.json(f"info {quote(name)} {flags}")


def write(cli: Cli, name: str, content: bytes) -> str:
    cli.place(name).write_bytes(content)
    return name


def channel_colors(cli: Cli, name, flags: str = "") -> list[str]:
    """As RRGGBB, from the meaning of a result."""
    cli.succeed(f"run {quote(name)} {flags} --backend cpu -o colors.npy")
    meaning = cli.place("colors.npy").read_bytes().split(b"channel-colors=")[1]
    return meaning.split(b";\n")[0].decode().split(";")
