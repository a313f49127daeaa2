"""Estimates, the disk check, the progress bar, and memory that does not grow with the volume."""

import os
import pty
import re
import subprocess

import numpy as np
import pytest

from harness import capped_command_prefix, command_prefix


def sparse(cli, *shape: int) -> str:
    with cli.place("sparse.raw").open("wb") as file:
        file.truncate(int(np.prod(shape)))
    return f"sparse.raw --raw {'x'.join(map(str, shape))},uint8 --backend cpu"


def test_a_dry_run_gives_sizes_and_writes_nothing(cli):
    command = f"run {sparse(cli, 512, 256, 256)} gaussian -o out.npy --dry-run --memory 64M"
    before = cli.files()
    found = re.search(
        r"about (\S+)\sMiB of memory, and 128.0\sMiB", cli.succeed(command).stdout.replace("?", " ")
    )
    assert found
    assert 16 < float(found[1]) <= 64
    assert cli.files() == before


@pytest.mark.parametrize("more", ["", "--dry-run"])
def test_too_little_disk_is_said_at_the_start(cli, more):
    disk = os.statvfs(cli.folder)
    slices = disk.f_bavail * disk.f_frsize // 4096**2 // 2 + 1
    cli.fail(1, f"run {sparse(cli, slices, 4096, 4096)} -o out.npy {more}", "out.npy", "disk")


def test_a_step_that_cannot_fit_says_how_much_it_needs(cli):
    command = f"run {sparse(cli, 1024, 1024, 1024)} distance --memory 1G --dry-run"
    cli.fail(1, command, "distance", "at least 8.0")


def test_the_default_budget_heeds_a_limit_on_the_address_space(cli):
    command = f"run {sparse(cli, 512, 1024, 1024)} distance --dry-run".split()
    limited = [*capped_command_prefix(), *command]
    done = subprocess.run(limited, cwd=cli.folder, capture_output=True, text=True)
    assert re.search(r"at most 1\.[0-5].GiB", done.stderr)


def test_the_bar_shows_only_on_a_terminal(cli):
    command = f"run {sparse(cli, 64, 256, 256)} gaussian --memory 16M -o out.npy"
    assert cli.succeed(command).stderr == ""
    screen, terminal = pty.openpty()
    words = [*command_prefix(), *command.split()]
    subprocess.run(words, cwd=cli.folder, stderr=terminal, env={**os.environ, "LC_ALL": "C"})
    shown = os.read(screen, 1 << 16).decode()
    os.close(screen)
    os.close(terminal)
    assert "to write" in shown
    assert re.search(r"\[#* *\] +\d+%", shown)
    assert shown.endswith("\r\033[K")


@pytest.mark.parametrize(
    ("shape", "steps"),
    [
        ((None, 256, 256), "gaussian sigma=0.5"),
        ((None, 256, 256), "label measure"),
        ((8, None, 256), "reconstruct center=128"),
    ],
    ids=["halo", "labels", "scan"],
)
def test_ten_times_the_slices_take_no_more_memory(cli, shape, steps):
    def peak_kilobytes(slices: int) -> int:
        volume = np.zeros([length or slices for length in shape], np.uint8)
        volume[:, ::8, ::8] = 1
        command = (
            f"run {cli.save('v.npy', volume)} {steps} --backend cpu --memory 16M -o o.npy".split()
        )
        # A child of this process would start with its peak.
        timed = ["time", "-f", "%M", "-o", "peak", *command_prefix(), *command]
        subprocess.run(timed, cwd=cli.folder, check=True)
        return int(cli.read("peak"))

    # The longer volume would take 144 MB more as float32.
    assert peak_kilobytes(640) < peak_kilobytes(64) + 12_000
