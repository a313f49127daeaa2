"""Streamed, sharded and one-piece results are equal: on several workers, and after a kill."""

import os
import shutil
import signal
import subprocess
import time
from itertools import cycle

import h5py
import numpy as np
import pytest
import tifffile

from harness import ROOT, assert_close, command_prefix, noise

# The steps, and the shape of their input.
RECIPES = {
    "halo": ("gaussian sigma=1.5", (23, 40, 50)),
    "fit": ("gmm classes=2 iterations=3", (23, 40, 50)),
    "labels": ("gaussian sigma=1 threshold value=135 method=manual label measure", (23, 40, 50)),
    "table-then-halo": ("peaks max-peaks=2 gaussian sigma=1", (23, 40, 50)),
    "scan": ("remove-outliers em iterations=2", (30, 13, 48)),
}


def has_table(name: str) -> bool:
    return name != "halo"


def read_h5(cli, name: str = "out/v.h5") -> np.ndarray:
    with h5py.File(cli.place(name)) as file:
        return file["data"][()]


def read_tiffs(cli) -> np.ndarray:
    return np.stack([tifffile.imread(path) for path in sorted(cli.folder.glob("out/*.tif"))])


def one_piece(cli, name: str) -> tuple[np.ndarray, str]:
    """The result, and the start of a command that makes it again."""
    steps, shape = RECIPES[name]
    whole = cli.compute(noise(*shape), steps, table=has_table(name)).image
    table = "--table again.csv" if has_table(name) else ""
    return whole, f"run input.npy {steps} --backend {cli.backend} {table}"


def assert_same_table(cli, name: str) -> None:
    if has_table(name):
        assert cli.read("again.csv") == cli.read("table.csv")


@pytest.mark.parametrize(("name", "kind"), list(zip(RECIPES, cycle(["h5", "tif"]))))
def test_shards_in_any_order_equal_one_piece(device, name, kind):
    whole, command = one_piece(device, name)
    for k in (2, 0, 1):
        assert not list(device.folder.glob(f"out/*.{kind}"))
        done = device.succeed(f"{command} -o out/v.{kind} --shard {k}/3")
    assert "complete" in done.stderr
    assert_same_table(device, name)
    np.testing.assert_array_equal(read_h5(device) if kind == "h5" else read_tiffs(device), whole)
    device.place("out").rename(device.place("moved"))
    opened = device.compute("moved/v.h5" if kind == "h5" else "moved", "crop")
    np.testing.assert_array_equal(opened.image, whole)


@pytest.mark.parametrize("name", RECIPES)
def test_several_workers_equal_one(device, name):
    words = "--device 0,0" if name == "fit" else "--device 0,0,0 --memory 12M"
    whole, command = one_piece(device, name)
    alone = device.succeed(f"{command} -o again.npy").stdout
    assert device.succeed(f"{command} -o again.npy {words}").stdout == alone
    np.testing.assert_array_equal(device.load("again.npy"), whole)
    assert_same_table(device, name)


def test_a_halo_that_is_filtered_by_fft_agrees_to_rounding(device):
    steps = "paganin energy=20 distance=50 reconstruct center=24 --pixel-size 5um"
    whole = device.compute(noise(30, 150, 48), steps).image
    assert_close(device.compute("input.npy", f"{steps} --device 0,0,0").image, whole, 1e-5)


@pytest.mark.parametrize("times", [2, 5])
def test_a_time_series_on_workers_and_in_shards(device, times):
    steps = "gaussian sigma=1 peaks max-peaks=1 --axes TZYX"
    whole = device.compute(noise(times, 7, 20, 30), steps, table=True).image
    command = f"run input.npy {steps} --backend {device.backend} --table again.csv --device 0,0,0"
    for k in range(2):
        device.succeed(f"{command} -o out/v.h5 --shard {k}/2")
    np.testing.assert_array_equal(read_h5(device), whole)
    assert device.read("again.csv") == device.read("table.csv")


def test_one_workers_failure_ends_them_all(device):
    volume = np.zeros((64, 64, 64), np.float32)
    volume[37, 1, 1] = 300
    words = f"--dtype uint8 --device 0,0,0 --memory 3M --backend {device.backend}"
    device.fail(1, f"run {device.save('v.npy', volume)} -o out.npy {words}", "300")


@pytest.mark.parametrize("shape", [(700, 24), (300, 5000)], ids=["short", "long"])
def test_similarity_tiles_on_several_workers(device, shape):
    device.write("labels.txt", "\n".join(str(i % 7) for i in range(shape[0])))
    steps = "similarity labels=labels.txt output=histograms"
    alone = device.compute(noise(*shape) - 128, steps)
    shared = device.compute("input.npy", f"{steps} --device 0,0,0")
    np.testing.assert_array_equal(shared.image, alone.image)
    assert shared.image.sum() == shape[0] * (shape[0] - 1) / 2


def test_a_gpu_that_is_absent_is_not_replaced_by_the_cpu(gpu):
    gpu.fail(1, "run sample:pores gaussian --device 0,999 -o out.npy", "GPU 999")


@pytest.mark.parametrize("output", ["out/100%.h5", "out"])
def test_more_shards_than_slices_all_at_once(cli, output):
    volume = noise(5, 6, 7)
    command = f"run {cli.save('v.npy', volume)} --pixel-size 1,1,3um --backend cpu -o {output}"
    shards = [cli.start(f"{command} --shard {k}/7") for k in range(7)]
    assert [(shard.communicate(), shard.returncode)[1] for shard in shards] == [0] * 7
    np.testing.assert_array_equal(cli.compute(output, "bin factor=1").image, volume)
    assert cli.json(f"info {output}")["pixel_size"] == [1, 1, 3]


def test_results_and_logs_may_appear_inside_the_input_folder(cli):
    volume = noise(4, 6, 7)
    for z, plane in enumerate(volume):
        tifffile.imwrite(cli.place(f"in/{z}.tif"), plane)
    for k in range(2):
        cli.write(f"in/slurm-{k}.out", "a log")
        cli.succeed(f"run in -o in/out/v.h5 --shard {k}/2")
    np.testing.assert_array_equal(read_h5(cli, "in/out/v.h5"), volume)


def test_shards_of_two_recipes_never_mix(cli):
    volume = noise(6, 8, 9)
    cli.save("v.npy", volume)
    command = "run v.npy expression formula=v*{} -o out/v.h5 --backend cpu --shard {}/2"
    for factor, k in [(2, 0), (2, 1), (4, 0)]:
        cli.succeed(command.format(factor, k))
    np.testing.assert_array_equal(read_h5(cli), volume * 2)
    cli.succeed(command.format(4, 1))
    np.testing.assert_array_equal(read_h5(cli), volume * 4)
    assert len(list(cli.folder.glob("out/v.h5.parts/*"))) == 1


@pytest.mark.parametrize("output", ["v.npy", "v.h5 --shard 1/2", "v.tif --shard 1/2"])
def test_a_killed_run_is_started_again(cli, output):
    whole = cli.compute(noise(24, 96, 96), "median size=9").image
    cli.place("out").mkdir()
    command = f"run input.npy median size=9 --backend cpu --memory 2M -o out/{output}"
    first = command.replace("1/2", "0/2")
    if "shard" in output:
        cli.succeed(first)
    before = cli.files()
    with cli.start(command) as process:
        while process.poll() is None and cli.files() == before:
            time.sleep(0.001)
        time.sleep(0.02)
        process.send_signal(signal.SIGKILL)
    if process.returncode != 0:
        assert not [path for path in cli.folder.glob("out/v*") if path.is_file()]
    cli.succeed(command)
    read = {"v.npy": lambda c: c.load("out/v.npy"), "v.h5": read_h5, "v.tif": read_tiffs}
    np.testing.assert_array_equal(read[output.split()[0]](cli), whole)
    assert "shard" not in output or "finished earlier" in cli.succeed(first).stderr


@pytest.mark.parametrize(
    ("status", "words", "cause"),
    [
        (1, "threshold watershed -o out.h5", "watershed: cannot be sharded"),
        (1, "project -o out.h5", "cannot be sharded"),
        (1, "-o old/v.tif", "v-007.tif"),
        (2, "-o out.png", ".h5"),
        (2, "gaussian --sweep gaussian.sigma=1:2:2 -o out.h5", "sweep"),
    ],
)
def test_what_cannot_be_sharded_says_so(cli, status, words, cause):
    cli.write("old/v-007.tif", "of a deeper stack")
    cli.fail(status, f"run {cli.save('v.npy', noise(4, 8, 8))} {words} --shard 0/2", cause)


@pytest.mark.skipif(not shutil.which("mpirun"), reason="mpirun is absent")
def test_the_slurm_example_under_mpirun(cli):
    whole = cli.compute(noise(30, 9, 48), "reconstruct").image
    cli.write("steps.recipe", "slicelens-recipe 2\nreconstruct\n")
    cli.write(
        "bin/slicelens-cli", f'#!/bin/sh\nexec {" ".join(command_prefix())} "$@" --backend cpu'
    )
    cli.place("bin/slicelens-cli").chmod(0o755)
    mpirun = ["mpirun", "-n", "2", "--oversubscribe", "--allow-run-as-root"]
    done = subprocess.run(
        [*mpirun, ROOT / "docs/reference/slurm-array.sh", "input.npy", "steps.recipe", "out/v.h5"],
        cwd=cli.folder,
        env={**os.environ, "PATH": f"{cli.place('bin')}:{os.environ['PATH']}", "LC_ALL": "C"},
        capture_output=True,
        text=True,
    )
    assert "shard 0/2: slices 0:5" in done.stderr
    assert "shard 1/2: slices 5:9" in done.stderr
    np.testing.assert_array_equal(read_h5(cli), whole)


def test_a_sharded_scan_keeps_its_angles_and_flats(cli):
    for k in range(3):
        cli.succeed(f"run sample:scan --slices 10:200 -o v.h5 --shard {k}/3")
    cli.succeed("run sample:scan --slices 10:200 -o whole.h5")
    with h5py.File(cli.place("v.h5")) as joined, h5py.File(cli.place("whole.h5")) as whole:
        assert set(joined["exchange"]) == {"data", "data_dark", "data_white", "theta"}
        for name, expected in whole["exchange"].items():
            np.testing.assert_array_equal(joined["exchange"][name], expected)


def test_a_lost_part_is_an_error_until_its_shard_is_run_again(cli):
    volume = noise(3, 5, 6, 3)
    command = f"run {cli.save('v.npy', volume)} -o out/v.h5 --shard"
    for k in range(2):
        cli.succeed(f"{command} {k}/2")
    next(cli.folder.glob("out/*/*/1.h5")).unlink()
    cli.fail(1, "run out/v.h5 -o again.npy", "1.h5")
    cli.succeed(f"{command} 1/2")
    np.testing.assert_array_equal(read_h5(cli), volume)


# In place of an operation's example, since each worker opens these files for itself.
WITH_FILES = {
    "convolve": "convolve kernel=kernel.npy",
    "deconvolve": "deconvolve psf=kernel.npy iterations=2",
    "dice": "dice truth=truth.npy",
    "flat-field": "flat-field flat=plane.npy",
    "match-template": "match-template template=patch.npy",
    "register": "register reference=plane.npy",
    "roi-pool": "roi-pool boxes=boxes.csv",
}
OTHER_INPUTS = {"track": "v.npy --axes TYX", "unmix": "color.npy"}


def test_every_operation_gives_the_same_on_three_workers(cli):
    volume = noise(9, 32, 36).round() * (noise(9, 32, 36, seed=1) > 100)
    cli.save("v.npy", volume)
    cli.save("color.npy", noise(9, 32, 36, 3).astype(np.uint8))
    cli.save("truth.npy", volume > 90)
    cli.save("kernel.npy", noise(3, 5, 5))
    cli.save("patch.npy", noise(5, 5))
    cli.save("plane.npy", noise(32, 36))
    cli.write("boxes.csv", "x,y,width,height\n2,3,14,15\n")
    for operation in cli.json("ops"):
        name = operation["name"]
        words = WITH_FILES.get(name, operation["example"])
        steps = f"{words} --pixel-size 5um --backend {cli.backend}"
        source = OTHER_INPUTS.get(name, "v.npy")
        for count in (1, 3):
            command = f"run {source} {steps} --device {','.join('0' * count)} -o {count}.npy"
            if cli.attempt(f"{command} --table {count}.csv").returncode != 0:
                cli.write(f"{count}.csv", cli.succeed(command).stdout)
        assert cli.read("3.csv") == cli.read("1.csv"), name
        if name == "convolve":  # a 3-D kernel goes through an FFT of the slab
            assert_close(cli.load("3.npy"), cli.load("1.npy"), 2e-6)
            continue
        np.testing.assert_array_equal(cli.load("3.npy"), cli.load("1.npy"), name)
