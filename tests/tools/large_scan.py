"""Generates a raw scan, reconstructs it from file to file, and times a copy of the same bytes.

python tests/tools/large_scan.py build/slicelens-cli FOLDER 1536x2048x2048 --backend cuda

The shape is angles x rows x columns. Further flags go to the program; a lone + starts the flags of
another run. The files are removed.
"""

import itertools
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np

FLAT, DARK = 50_000, 100
# The density changes from row to row and repeats after so many, which shows a misplaced slice.
PERIOD = 13
BLOCK = 32 << 20
# A child's peak starts at its parent's, so a small process measures it.
MEASURE = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=2); "
    "used = resource.getrusage(resource.RUSAGE_CHILDREN); "
    "print(f'{used.ru_utime + used.ru_stime:.0f} processor s, {used.ru_maxrss / 1024:.0f} MiB')"
)


def density(row: int, width: int) -> float:
    return (2 + row % PERIOD / 4) / width


def generate(path: Path, angles: int, rows: int, width: int) -> None:
    """A rod of radius width / 4, an eighth of the width off the axis."""
    degrees = np.arange(angles) * 180 / angles
    densities = np.array([density(row, width) for row in range(PERIOD)])[:, None]
    of_row = np.arange(rows) % PERIOD
    with h5py.File(path, "w") as file:
        file["exchange/theta"] = degrees
        file["exchange/theta"].attrs["units"] = "degrees"
        file["exchange/data_white"] = np.full((2, rows, width), FLAT, np.uint16)
        file["exchange/data_dark"] = np.full((2, rows, width), DARK, np.uint16)
        data = file.create_dataset("exchange/data", (angles, rows, width), np.uint16)
        for index, angle in enumerate(np.radians(degrees)):
            offset = np.arange(width) - (width - 1) / 2 - width / 8 * np.cos(angle)
            chord = 2 * np.sqrt(np.maximum((width / 4) ** 2 - offset**2, 0))
            counts = DARK + (FLAT - DARK) * np.exp(-densities * chord)
            data[index] = counts.round().astype(np.uint16)[of_row]


def check(path: Path, rows: int, width: int) -> None:
    volume = np.load(path, mmap_mode="r")
    assert volume.shape == (rows, width, width)
    inside = np.s_[width * 7 // 16 : width * 9 // 16, width * 9 // 16 : width * 11 // 16]
    for row in [*range(0, rows, max(rows // 50, 1)), rows - 1]:
        np.testing.assert_allclose(volume[row][inside].mean(), density(row, width), rtol=0.01)


def copy(source: Path, target: Path, size: int) -> None:
    """Reads all of the source and writes `size` bytes, on one thread."""
    block = memoryview(bytearray(BLOCK))
    with source.open("rb", buffering=0) as reader, target.open("wb", buffering=0) as writer:
        while reader.readinto(block) + size > 0:
            size -= writer.write(block[: min(size, BLOCK)])


def main(program: str, folder: str, shape: str, *flags: str) -> None:
    angles, rows, width = map(int, shape.split("x"))
    runs = [list(words) for is_plus, words in itertools.groupby(flags, "+".__eq__) if not is_plus]
    with tempfile.TemporaryDirectory(dir=folder) as work:
        scan, result = Path(work, "scan.h5"), Path(work, "volume.npy")
        generate(scan, angles, rows, width)
        size = 4 * rows * width**2
        print(f"{scan.stat().st_size / 1e9:.1f} GB in, {size / 1e9:.1f} GB out", flush=True)
        command = [*shlex.split(program), "run", str(scan), "flat-field", "minus-log"]
        command += ["reconstruct", "-o", str(result)]
        # Neither is to pay for flushing the scan, or for the first use of the machine's memory.
        os.sync()
        copy(scan, result, size)
        result.unlink()
        for words in runs or [[]]:
            start = time.monotonic()
            used = subprocess.check_output([sys.executable, "-c", MEASURE, *command, *words])
            seconds = time.monotonic() - start
            check(result, rows, width)
            result.unlink()
            print(f"{' '.join(words)}: {seconds:.1f} s, {used.decode().strip()}", flush=True)
        start, used_before = time.monotonic(), time.process_time()
        copy(scan, result, size)
        seconds, busy = time.monotonic() - start, time.process_time() - used_before
        print(f"copy: {seconds:.1f} s, {busy:.0f} processor s")


if __name__ == "__main__":
    main(*sys.argv[1:])
