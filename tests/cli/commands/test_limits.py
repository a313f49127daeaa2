"""Little memory, no GPU, and Ctrl-C."""

import signal
import subprocess
import time

import numpy as np
import pytest

import phantoms
from harness import assert_close, capped_command_prefix, noise, parse_json

NO_GPU = {"CUDA_VISIBLE_DEVICES": "-1"}


@pytest.mark.parametrize(
    ("shape", "steps"),
    [
        ((80, 512, 512), "gaussian sigma=1"),
        ((80, 512, 512), "gmm classes=2 iterations=2 output=mean-color"),
        ((6, 80, 512), "reconstruct center=250"),
    ],
    ids=["gaussian", "gmm", "reconstruct"],
)
def test_a_volume_larger_than_the_budget_goes_slab_by_slab(device, shape, steps):
    device.save("volume.npy", noise(*shape).astype(np.uint8))
    capped = device.compute("volume.npy", f"{steps} --memory 64M").image
    np.testing.assert_array_equal(capped, device.compute("volume.npy", steps).image)


@pytest.mark.parametrize("steps", ["convolve kernel=kernel.npy", "canny low=200 high=400", "polar"])
def test_a_plane_near_the_budget_is_right_or_refused(device, steps):
    device.save("plane.npy", noise(2500, 2500).astype(np.uint8))
    device.save("kernel.npy", noise(45, 45))
    command = f"run plane.npy {steps} --backend {device.backend} --memory 64M -o capped.npy"
    if device.attempt(command).returncode == 0:
        assert_close(device.load("capped.npy"), device.compute("plane.npy", steps).image, 1e-5)
    else:
        assert not device.place("capped.npy").exists()
        device.fail(1, command, "memory")


def test_a_plane_beyond_the_budget_is_refused(device):
    device.save("plane.npy", noise(1024, 1024))
    command = f"run plane.npy polar --backend {device.backend} --memory 1M -o capped.npy"
    device.fail(1, command, "memory")


def test_without_a_gpu_auto_says_why_and_uses_the_cpu(cli):
    reason = cli.json("devices", **NO_GPU)["reason"]
    cli.save("disc.npy", phantoms.disc_sinogram())
    done = cli.succeed("run disc.npy reconstruct -o slice.npy --report report.json", **NO_GPU)
    assert reason
    assert f"cpu: {reason}" in done.stderr
    assert parse_json(cli.read("report.json"))["steps"][0]["backend"] == "cpu"
    phantoms.assert_is_disc(cli.load("slice.npy"))


def test_without_a_gpu_demanding_one_fails(cli):
    cli.fail(1, "run sample:shapes gaussian --backend cuda -o out.npy", "CUDA", **NO_GPU)


def test_auto_uses_the_gpu_and_says_so(gpu):
    done = gpu.succeed("run sample:shapes gaussian --report report.json")
    assert "back end cuda" in done.stderr
    assert parse_json(gpu.read("report.json"))["steps"][0]["backend"] == "cuda"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["INT", "TERM"])
def test_an_interrupted_run_leaves_no_file(device, number):
    device.save("scan.npy", noise(400, 1024))
    before = device.files()
    steps = f"em iterations=10000 center=500 --backend {device.backend}"
    # A background job inherits "ignore SIGINT"; a handler here gives the child the default.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = device.start(f"run scan.npy {steps} -o out.tif --table out.csv")
    signal.signal(signal.SIGINT, previous)
    with process:
        try:
            deadline = time.monotonic() + 30
            while device.files() == before and time.monotonic() < deadline:
                time.sleep(0.02)
            assert device.files() != before, "the run never opened its outputs"
            time.sleep(0.3)
            process.send_signal(number)
            _, stderr = process.communicate(timeout=10)
        finally:
            process.kill()
    assert process.returncode in (-number, 128 + number)
    assert len(stderr.splitlines()) == 1
    assert device.files() == before


def test_without_cufft_auto_says_why_and_uses_the_cpu(gpu):
    hidden = gpu.without_library("libcufft.so.12")
    gpu.save("disc.npy", phantoms.disc_sinogram())
    done = gpu.succeed("run disc.npy reconstruct method=gridding -o slice.npy", **hidden)
    assert "back end cpu" in done.stderr
    assert "cuFFT" in done.stderr
    phantoms.assert_is_disc(gpu.load("slice.npy"))


@pytest.mark.parametrize("first", [0, 1000, 2047])
def test_any_slice_of_a_huge_volume_takes_little_memory(cli, first):
    volume = np.lib.format.open_memmap(cli.place("huge.npy"), "w+", np.uint16, (2048,) * 3)
    volume[first, 5, 7] = 1000
    volume.flush()
    steps = f"gaussian sigma=0.5 --slices {first}:{first + 1} --backend cpu --threads 2"
    limited = capped_command_prefix()
    subprocess.run(
        [*limited, "run", "huge.npy", *steps.split(), "-o", "slice.npy"], cwd=cli.folder, check=True
    )
    cli.place("huge.npy").unlink()
    assert np.argmax(cli.load("slice.npy")) == 5 * 2048 + 7
