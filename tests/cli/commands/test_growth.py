"""Data that is too large fails with a message, and a run keeps to its threads."""

import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile

from harness import capped_command_prefix, noise

TEXT_BYTES = 48 << 20
TEXTS = {
    "lines": b"1\n",
    "cells": b"1,",
    "words": b"a ",
    "empty-lines": b"\n",
    "stray-bytes": b"\xff",
    "one-word": b"a",
}


def run_capped(cli, words: str, megabytes: int = 500) -> subprocess.CompletedProcess:
    prefix = [word.replace(str(2 << 30), str(megabytes << 20)) for word in capped_command_prefix()]
    command = [*prefix, *words.split(), "--threads", "1", "--backend", "cpu"]
    return subprocess.run(command, cwd=cli.folder, capture_output=True, errors="replace")


def assert_refused(done: subprocess.CompletedProcess, name: str) -> None:
    assert done.returncode in (1, 2), done.stderr[-300:]
    assert name in done.stderr


@pytest.mark.parametrize("unit", TEXTS.values(), ids=TEXTS)
@pytest.mark.parametrize("use", ["radon angles=big.txt", "--recipe big.txt"])
def test_a_text_within_its_limit_under_a_memory_cap(cli, unit, use):
    start = b"slicelens-recipe 2\n" * (unit != b"\n" and "recipe" in use)
    cli.place("big.txt").write_bytes(start + unit * (TEXT_BYTES // len(unit)))
    done = run_capped(cli, f"run sample:phantom {use}")
    cli.place("big.txt").unlink()
    assert_refused(done, "big.txt")


@pytest.mark.parametrize(
    ("text", "use"),
    [
        ("1," * 400_000, "sample:shapes similarity labels=a.txt"),
        ("1\n" * 200_000, "sample:shapes similarity labels=a.txt"),
        ("slicelens-recipe 2\ngaussian " + "a " * 500_000, "sample:shapes --recipe a.txt"),
    ],
    ids=["row", "column", "recipe"],
)
def test_no_cap_lies_between_the_estimate_and_the_need(cli, text, use):
    cli.write("a.txt", text)
    for megabytes in range(140, 300, 20):
        if run_capped(cli, "run sample:shapes", megabytes).returncode == 0:
            assert run_capped(cli, f"run {use}", megabytes).returncode in (1, 2), megabytes


def test_a_long_description_under_a_memory_cap(cli):
    description = "ImageJ=1.53\n" + "\n" * TEXT_BYTES + "end"
    tifffile.imwrite(cli.place("a.tif"), noise(4, 4), description=description, metadata=None)
    assert_refused(run_capped(cli, "run a.tif"), "a.tif: not enough memory")


def test_millions_of_image_keys_under_a_memory_cap(cli):
    with h5py.File(cli.place("a.h5"), "w") as file:
        file.create_dataset("data", (1 << 24, 2, 2), "u1")
        file.create_dataset("image_key", (1 << 24,), "u1")
    assert_refused(run_capped(cli, "run a.h5"), "a.h5: not enough memory")


def count_threads(cli, words: str) -> int:
    """While the program waits to write its result into a pipe."""
    pipe = cli.place(f"{len(cli.files())}.npy")
    os.mkfifo(pipe)
    with cli.start(f"run {words} --backend cpu -o {pipe}") as process, pipe.open("rb") as reader:
        reader.read(100_000)
        threads = len(list(Path(f"/proc/{process.pid}/task").iterdir()))
        reader.read()
    return threads


def test_threads_holds_for_decoding(cli):
    for z in range(8):
        cli.save(f"in/{z}.npy", noise(200, 200))
    assert count_threads(cli, "in --threads 1") + 5 <= count_threads(cli, "in --threads 6")
    cli.save("one.npy", np.zeros((8, 200, 200)))
    assert count_threads(cli, "in --threads 1") == count_threads(cli, "one.npy --threads 1")
