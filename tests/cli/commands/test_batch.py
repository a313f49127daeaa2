"""`batch`: many inputs, summary.csv, resuming, and shares of the inputs."""

import csv
import os
import signal
import time
from pathlib import Path

import numpy as np
import pytest
import tifffile
from scipy import ndimage

from harness import noise

BATCH = "batch --recipe count.recipe --out-dir out --backend cpu"
COUNT = "slicelens-recipe 2\nthreshold\nlabel\nmeasure\n"


def dots(count: int, level: float = 100) -> np.ndarray:
    image = np.full((8, 64), level, np.float32)
    image[3, 1 : 3 * count : 3] += 50
    return image


def summary(cli) -> list[dict[str, str]]:
    with cli.place("out/summary.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def column(cli, name: str) -> list[str]:
    return [row[name] for row in summary(cli)]


def save_series(cli, count: int) -> str:
    return " ".join(cli.save(f"in/{n}.npy", dots(n, 100 * n)) for n in range(1, count + 1))


@pytest.fixture(autouse=True)
def _recipe(cli):
    cli.write("count.recipe", COUNT)


@pytest.mark.parametrize("devices", ["0", "0,0"])
def test_each_input_gets_its_own_auto_values(device, devices):
    inputs = save_series(device, 5)
    device.succeed(f"{BATCH.replace('cpu', device.backend)} --device {devices} {inputs}")
    assert column(device, "input") == inputs.split()
    for n, row in enumerate(summary(device), 1):
        assert (row["status"], row["error"], row["label.count"]) == ("done", "", str(n))
        assert 100 * n <= float(row["threshold.value"]) < 100 * n + 50
        labels = tifffile.imread(device.place(f"out/{row['output']}"))
        np.testing.assert_array_equal(labels, ndimage.label(dots(n) > 100)[0])
        assert list(device.load_table(f"out/{n}.csv")["x"]) == list(range(1, 3 * n, 3))
        assert f'"{device.backend}"' in device.read(f"out/{n}.json")


def test_a_bad_input_stops_nothing_and_is_tried_again(cli):
    cli.write("bad.npy", "no array")
    command = f"{BATCH} bad.npy absent.npy {cli.save('good.npy', dots(2))}"
    done = cli.attempt(command)
    assert done.returncode == 1
    assert len(done.stderr.splitlines()) == 2
    assert column(cli, "status") == ["failed", "failed", "done"]
    assert "bad.npy" in summary(cli)[0]["error"]
    assert not list(cli.folder.glob("out/bad*"))
    cli.save("bad.npy", dots(3))
    cli.save("absent.npy", dots(4))
    assert "2 done, 1 skipped" in cli.succeed(command).stdout
    assert column(cli, "label.count") == ["3", "4", "2"]


def test_a_second_run_redoes_only_what_has_changed(cli):
    cli.save("mask.npy", np.ones((8, 64)))
    cli.write("count.recipe", COUNT.replace("label", "label mask=mask.npy"))
    command = f"{BATCH} {save_series(cli, 3)}"

    def redone(more: str = "") -> int:
        return int(cli.succeed(f"{command} {more}").stdout.split()[0])

    assert redone() == 3
    before = cli.place("out/1.tif").stat().st_mtime_ns, summary(cli)
    cli.write("count.recipe", cli.read("count.recipe") + "# a remark\n")
    assert redone() == 0
    assert (cli.place("out/1.tif").stat().st_mtime_ns, summary(cli)) == before
    cli.save("in/2.npy", dots(7))
    cli.place("out/3.csv").unlink()
    assert redone() == 2
    assert column(cli, "label.count") == ["1", "7", "3"]
    cli.save("mask.npy", np.tile(np.arange(64) < 5, (8, 1)))
    assert redone() == 3
    assert column(cli, "label.count") == ["1", "2", "2"]
    cli.write("count.recipe", COUNT)
    assert [redone(), redone("--force"), redone("--pixel-size 2um")] == [3, 3, 3]


def test_a_folder_is_redone_when_one_of_its_slices_changes(cli):
    save_series(cli, 2)
    cli.succeed(f"{BATCH} in")
    assert "1 skipped" in cli.succeed(f"{BATCH} in/").stdout
    cli.save("in/2.npy", dots(3))
    assert "1 done" in cli.succeed(f"{BATCH} in").stdout


def assert_outputs_count(cli, counts: list[int]) -> None:
    assert column(cli, "label.count") == [str(n) for n in counts]
    images = [tifffile.imread(cli.place(f"out/{name}")) for name in column(cli, "output")]
    assert [image.max() for image in images] == counts


def test_equal_names_do_not_collide(cli):
    names = ["a/scan.npy", "b/scan.npy", "c/b/SCAN.npy", "a-scan.npy", "summary.npy"]
    inputs = " ".join(cli.save(name, dots(n)) for n, name in enumerate(names, 1))
    tifffile.imwrite(cli.place("b/scan.tif"), dots(6))
    cli.succeed(f"{BATCH} {inputs} b/scan.tif ./a/scan.npy")
    assert_outputs_count(cli, [1, 2, 3, 4, 5, 6])
    assert len({name.lower() for name in column(cli, "output")}) == 6


def test_equal_names_do_not_collide_between_runs(cli):
    cli.succeed(f"{BATCH} {cli.save('a/scan.npy', dots(1))}")
    cli.succeed(f"{BATCH} {cli.save('b/scan.npy', dots(2))}")
    assert_outputs_count(cli, [2, 1])
    assert "2 skipped" in cli.succeed(f"{BATCH} a/scan.npy b/scan.npy").stdout


def test_no_file_of_the_user_is_overwritten(cli):
    tifffile.imwrite(cli.place("out/a.tif"), dots(1))
    cli.write("out/b.csv", "mine")
    cli.succeed(f"{BATCH} out/a.tif {cli.save('b.npy', dots(2))}")
    assert_outputs_count(cli, [1, 2])
    np.testing.assert_array_equal(tifffile.imread(cli.place("out/a.tif")), dots(1))
    assert cli.read("out/b.csv") == "mine"


def test_names_stay_text_in_the_summary(cli):
    cli.save('=1+1,"é";\n.npy', dots(1))
    command = f"""{BATCH} '=1+1,"é";\n.npy'"""
    cli.succeed(command, LC_ALL="C.UTF-8")
    assert "1 skipped" in cli.succeed(command).stdout
    assert column(cli, "input") == ['\'=1+1,"é";\n.npy']


@pytest.mark.parametrize(("kind", "files"), [("npy", ["1.npy"]), ("png", ["1.png"]), ("none", [])])
def test_formats(cli, kind, files):
    cli.succeed(f"{BATCH} --format {kind} {save_series(cli, 1)}")
    found = sorted(path.name for path in cli.folder.glob("out/1.*"))
    assert found == ["1.csv", "1.json", *files]


def test_shards_at_once_fill_one_summary(cli):
    inputs = save_series(cli, 11)
    shards = [cli.start(f"{BATCH} --shard {k}/4 {inputs}") for k in (2, 0, 3, 1)]
    done = [int(shard.communicate()[0].split()[0]) for shard in shards]
    assert done == [3, 3, 2, 3]
    assert_outputs_count(cli, list(range(1, 12)))


@pytest.mark.parametrize(
    ("variables", "taken"),
    [
        ("OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=3 SLURM_PROCID=0 SLURM_NTASKS=3", "2 5"),
        ("PMI_RANK=0 PMI_SIZE=4", "1 5"),
        ("SLURM_PROCID=2 SLURM_NTASKS=3", "3 6"),
        ("*ID=1 *MIN=1 *MAX=3 *COUNT=3 SLURM_PROCID=0 SLURM_NTASKS=2 SLURM_JOB_NODELIST=n", "1 4"),
        ("*ID=20 *MIN=0 *MAX=20 *STEP=10 *COUNT=3", "3 6"),
        ("*ID=2 *MIN=0 *MAX=4 *STEP=1 *COUNT=3", "2 5"),
        ("*ID=1 *COUNT=2 SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2", "4"),
    ],
)
def test_auto_reads_its_share_from_the_launcher(cli, variables, taken):
    words = variables.replace("*", "SLURM_ARRAY_TASK_").split()
    cli.succeed(f"{BATCH} --shard auto {save_series(cli, 6)}", **dict(w.split("=") for w in words))
    assert column(cli, "label.count") == taken.split()


def test_auto_refuses_an_array_with_holes(cli):
    array = {"ID": "5", "MIN": "0", "MAX": "5", "COUNT": "3"}
    variables = {f"SLURM_ARRAY_TASK_{name}": value for name, value in array.items()}
    cli.fail(2, f"{BATCH} --shard auto a.npy", "evenly", **variables)


@pytest.mark.parametrize(
    "words", ["--shard 2/2", "--shard 1", "--shard -1/2", "--shard auto", "--format bmp"]
)
def test_wrong_usage(cli, words):
    cli.fail(2, f"{BATCH} {words} a.npy", words.split()[0])


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=["TERM", "KILL"])
def test_a_stopped_batch_continues(cli, number):
    cli.write("count.recipe", "slicelens-recipe 2\nmedian size=9\n")
    images = [noise(8, 8), noise(40, 128, 128), noise(9, 9)]
    inputs = " ".join(cli.save(f"{n}.npy", image) for n, image in enumerate(images))
    with cli.start(f"{BATCH} {inputs}") as process:
        while process.poll() is None and not list(cli.folder.glob("out/.slicelens/receipts/[!.]*")):
            time.sleep(0.002)
        process.send_signal(number)
    assert "0 skipped" not in cli.succeed(f"{BATCH} {inputs}").stdout
    assert column(cli, "status") == ["done"] * 3
    for n, image in enumerate(images):
        expected = cli.compute(image, "median size=9").image
        np.testing.assert_array_equal(tifffile.imread(cli.place(f"out/{n}.tif")), expected)


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_checkpoint_is_read(cli, version):
    cli.succeed(f"{BATCH} {cli.save('a.npy', dots(1))}")
    (checkpoint,) = cli.folder.glob("out/.slicelens/receipts/*")
    lines = checkpoint.read_text().split()
    digests = [line for line in lines if line.startswith(("settings=", "content="))]
    kept = (Path(__file__).parent / f"checkpoints/version-{version}").read_text()
    checkpoint.write_text(kept + "\n".join(digests))
    for name in ("out/a.tif", "out/a.png"):
        cli.write(name, "")
        os.utime(cli.place(name), ns=(0, 0))
    assert "1 skipped" in cli.succeed(f"{BATCH} a.npy").stdout
    assert column(cli, "label.count") == ["12"]
    assert column(cli, "warnings") == ["one; and | two"]
    for name in ("out/a.csv", "out/a.json"):
        cli.place(name).unlink()
    cli.succeed(f"{BATCH} a.npy --force")
    assert column(cli, "output") == ["a.tif"]
    assert cli.place("out/a.png").exists() == (version == 1)
