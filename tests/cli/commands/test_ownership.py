"""Beyond the named output, a run replaces or removes only what it wrote and nobody changed."""

import csv
import os
import re
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile

from harness import noise

BATCH = "batch --recipe steps.recipe --out-dir out --backend cpu"
VOLUME = noise(8, 6, 7)


@pytest.fixture(autouse=True)
def _inputs(cli):
    cli.save("v.npy", VOLUME)
    use_steps(cli, "threshold", "label", "measure")


def use_steps(cli, *steps: str) -> None:
    cli.write("steps.recipe", "\n".join(["slicelens-recipe 2", *steps]))


def shown(cli, folder: str = "out") -> list[str]:
    return sorted(path.name for path in cli.folder.glob(f"{folder}/[!.]*"))


def outputs(cli) -> list[str]:
    return [row["output"] for row in csv.DictReader(cli.read("out/summary.csv").splitlines())]


def annotate(cli, name: str) -> bytes:
    with cli.place(name).open("ab") as file:
        file.write(b"a remark")
    return cli.place(name).read_bytes()


def as_version_1(cli) -> None:
    """Takes out what version 2 added."""
    for path in cli.folder.rglob("*"):
        if path.suffix == ".receipt" or path.parent.name == "receipts":
            text = re.sub(r"(?m)^(work|inherited[-\w]*)=.*\n", "", path.read_text())
            path.write_text(text.replace("version=2", "version=1"))
    for claim in cli.folder.glob("out/.slicelens/names/*"):
        claim.write_text(str(cli.place("v.npy").resolve()))
    shutil.rmtree(cli.folder / "out/.slicelens/summaries", ignore_errors=True)


def test_a_summary_of_the_user_stops_the_batch_at_once(cli):
    cli.write("out/summary.csv", "lab notes\n")
    cli.fail(1, f"{BATCH} v.npy", "summary.csv", "move it away")


@pytest.mark.parametrize("version", [1, 2])
def test_a_summary_is_replaced_until_it_is_edited(cli, version):
    cli.succeed(f"{BATCH} v.npy")
    if version == 1:
        as_version_1(cli)
    own = cli.place("out/summary.csv").read_bytes()
    annotate(cli, "out/summary.csv")
    cli.fail(1, f"{BATCH} v.npy", "summary.csv")
    cli.place("out/summary.csv").write_bytes(own)
    use_steps(cli, "gaussian")
    cli.succeed(f"{BATCH} v.npy")
    assert shown(cli) == ["summary.csv", "v.json", "v.tif"]


@pytest.mark.parametrize("flag", ["", "--force"])
@pytest.mark.parametrize("extension", ["csv", "tif", "json"])
def test_an_edited_result_keeps_its_files(cli, extension, flag):
    cli.succeed(f"{BATCH} v.npy")
    kept = {}
    for _ in range(2):
        name = f"out/{outputs(cli)[0].removesuffix('tif')}{extension}"
        kept[name] = annotate(cli, name)
        assert "are kept" in cli.succeed(f"{BATCH} v.npy {flag}").stderr
    assert {name: cli.place(name).read_bytes() for name in kept} == kept
    assert len(shown(cli)) == 1 + 3 * 3
    assert "1 skipped" in cli.succeed(f"{BATCH} v.npy").stdout


def test_another_format_stays_until_the_result_changes(cli):
    for kind in ("tif", "npy", "tif", "h5"):
        cli.succeed(f"{BATCH} v.npy --format {kind}")
    assert shown(cli) == ["summary.csv", "v.csv", "v.h5", "v.json", "v.npy", "v.tif"]
    use_steps(cli, "gaussian")
    cli.succeed(f"{BATCH} v.npy --format npy")
    assert shown(cli) == ["summary.csv", "v.json", "v.npy"]


def test_a_failure_does_not_lose_the_name(cli):
    cli.succeed(f"{BATCH} v.npy")
    cli.write("v.npy", "broken")
    assert cli.attempt(f"{BATCH} v.npy").returncode == 1
    cli.save("v.npy", VOLUME)
    use_steps(cli, "gaussian")
    cli.succeed(f"{BATCH} v.npy")
    assert shown(cli) == ["summary.csv", "v.json", "v.tif"]


def test_a_result_that_another_input_links_to_is_kept(cli):
    use_steps(cli, "gaussian")
    cli.succeed(f"{BATCH} --format h5 v.npy")
    before = cli.place("out/v.h5").read_bytes()
    with h5py.File(cli.place("master.h5"), "w") as file:
        file["data"] = h5py.ExternalLink("out/v.h5", "/data")
    use_steps(cli, "median")
    cli.succeed(f"{BATCH} --format h5 v.npy master.h5")
    assert cli.place("out/v.h5").read_bytes() == before


def write_slices(cli, how: str, words: str) -> None:
    for flag in ["--numbered slices"] if how == "numbered" else ["--shard 0/2", "--shard 1/2"]:
        cli.succeed(f"run {words} -o {cli.place('out/s.tif').relative_to(cli.folder)} {flag}")


def read_slices(cli) -> np.ndarray:
    return np.stack([tifffile.imread(cli.place(f"out/{name}")) for name in shown(cli)])


WAYS = ["numbered", "shards"]


@pytest.mark.parametrize("first", WAYS)
@pytest.mark.parametrize("second", WAYS)
def test_a_shorter_stack_replaces_a_longer_one(cli, first, second):
    write_slices(cli, first, "v.npy")
    write_slices(cli, second, "v.npy crop depth=5 expression formula=v*2")
    np.testing.assert_array_equal(read_slices(cli), VOLUME[:5] * 2)
    assert len(list(cli.folder.glob("out/.s.tif.parts/*"))) == 1


@pytest.mark.parametrize("how", WAYS)
def test_one_stack_is_written_in_several_runs(cli, how):
    for span in ("0:4", "4:8", "2:6", "0:4"):
        write_slices(cli, how, f"v.npy --slices {span}")
    np.testing.assert_array_equal(read_slices(cli), VOLUME)


def test_a_shorter_sweep_replaces_a_longer_one(cli):
    for count in (4, 2):
        sweep = f"--sweep gaussian.sigma=1:2:{count} --numbered sweep"
        cli.succeed(f"run v.npy gaussian {sweep} -o {cli.place('out/s.pdf')}")
    assert shown(cli) == ["s-000.pdf", "s-001.pdf"]


@pytest.mark.parametrize("flag", ["--numbered slices", "--shard 0/2"])
@pytest.mark.parametrize("name", ["s-002.tif", "s-020.tif", "S-3.TIF"])
def test_a_file_of_the_user_among_the_slices(cli, flag, name):
    cli.succeed(f"run v.npy -o {cli.place(f'out/{name}')}")
    cli.fail(1, f"run v.npy -o out/s.tif {flag}", name, "move it away")


@pytest.mark.parametrize("how", WAYS)
@pytest.mark.parametrize("flag", ["--numbered slices", "--shard 1/2"])
def test_an_edited_or_read_slice_is_kept(cli, how, flag):
    write_slices(cli, how, "v.npy")
    cli.fail(2, f"run v.npy flat-field flat=out/s-007.tif crop depth=3 -o out/s.tif {flag}", "flat")
    annotate(cli, "out/s-007.tif")
    cli.fail(1, f"run v.npy -o out/s.tif {flag}", "s-007.tif")


def test_slices_of_shards_with_checkpoints_of_version_1_are_replaced(cli):
    write_slices(cli, "shards", "v.npy")
    as_version_1(cli)
    assert "earlier" in cli.succeed("run v.npy -o out/s.tif --shard 0/2").stderr
    write_slices(cli, "shards", "v.npy expression formula=v*2")
    np.testing.assert_array_equal(read_slices(cli), VOLUME * 2)


def write_volume(cli, words: str) -> None:
    for k in range(2):
        cli.succeed(f"run {words} -o v.h5 --shard {k}/2")


def read_volume(cli, name: str = "v.h5") -> np.ndarray:
    with h5py.File(cli.place(name)) as file:
        return file["data"][()]


@pytest.mark.parametrize(
    ("keep", "source"),
    [(os.rename, "kept.h5"), (os.rename, "v.npy"), (shutil.copy, "v.npy"), (os.link, "v.npy")],
)
def test_a_result_under_another_name_keeps_its_parts(cli, keep, source):
    write_volume(cli, "v.npy")
    keep(cli.place("v.h5"), cli.place("kept.h5"))
    for factor in (2, 4):
        write_volume(cli, f"{source} expression formula=v*{factor}")
    np.testing.assert_array_equal(read_volume(cli, "kept.h5"), VOLUME)
    np.testing.assert_array_equal(read_volume(cli), VOLUME * 4)
    assert len(shown(cli, "v.h5.parts")) == 2


def test_what_the_user_changed_among_the_parts_is_kept(cli):
    write_volume(cli, "v.npy")
    (job,) = shown(cli, "v.h5.parts")
    cli.write(f"v.h5.parts/{job}/notes.txt", "mine")
    annotate(cli, f"v.h5.parts/{job}/1.h5")
    cli.fail(1, "run v.npy -o v.h5 --shard 1/2", "1.h5")
    write_volume(cli, "v.npy gaussian")
    assert shown(cli, f"v.h5.parts/{job}") == ["1.h5", "notes.txt"]


def run_tasks(cli, array: list[int], tasks: list[int] | None = None, output: str = "v.h5") -> str:
    """As Slurm starts them for --array=LIST. Returns the last one's messages."""
    layout = {"MIN": array[0], "MAX": array[-1], "COUNT": len(array), "STEP": 1}
    for task in tasks or array:
        variables = {f"SLURM_ARRAY_TASK_{k}": str(v) for k, v in {**layout, "ID": task}.items()}
        done = cli.succeed(f"run v.npy -o {output} --shard auto", **variables)
    return done.stderr


@pytest.mark.parametrize(
    ("array", "failed"),
    [
        ([0, 1, 2, 3], [2]),
        ([0, 1, 2, 3], [0, 1]),
        ([0, 2, 4], [4]),
        ([1, 2, 3, 4, 5, 6], [2, 3, 6]),
    ],
)
@pytest.mark.parametrize("output", ["v.h5", "out"])
def test_failed_tasks_of_an_array_are_repeated_alone(cli, array, failed, output):
    run_tasks(cli, array, [task for task in array if task not in failed], output)
    parts = {path: path.stat().st_mtime_ns for path in cli.folder.rglob("*.receipt")}
    said = run_tasks(cli, failed, output=output)
    assert f"shard {array.index(failed[-1])}/{len(array)}" in said
    assert "complete" in said
    assert {path: path.stat().st_mtime_ns for path in parts} == parts
    result = read_volume(cli) if output == "v.h5" else read_slices(cli)
    np.testing.assert_array_equal(result, VOLUME)


def test_a_smaller_array_that_would_leave_work_undone_is_a_new_one(cli):
    run_tasks(cli, [0, 1, 2, 3], [0])
    assert "shard 1/2" in run_tasks(cli, [0, 1])
    np.testing.assert_array_equal(read_volume(cli), VOLUME)


def test_an_uneven_array_that_repeats_nothing_is_refused(cli):
    layout = {"ID": "1", "MIN": "0", "MAX": "4", "COUNT": "3"}
    variables = {f"SLURM_ARRAY_TASK_{name}": value for name, value in layout.items()}
    cli.fail(2, "run v.npy -o v.h5 --shard auto", "evenly", **variables)


def test_a_stored_array_of_version_1_is_read(cli):
    cli.succeed("run v.npy -o v.h5 --shard 0/4")
    (job,) = cli.folder.glob("v.h5.parts/*")
    shutil.copy(Path(__file__).parent / "checkpoints/slurm-array-version-1", job / "slurm-array")
    assert "shard 2/4" in run_tasks(cli, [20])


def test_no_result_says_where_the_files_lay(cli):
    cli.save("private/mask.npy", np.ones((6, 7)))
    cli.save("private/wrong.npy", noise(5, 5))
    with h5py.File(cli.place("lost.h5"), "w") as file:
        file.create_dataset("data", (6, 7), "f4", external=[("gone.bin", 0, 168)])
    use_steps(cli, "threshold mask=private/mask.npy", "label", "measure")
    cli.attempt(f"{BATCH} v.npy private/wrong.npy lost.h5")
    cli.place("private/mask.npy").rename(cli.place("private/away.npy"))
    cli.attempt(f"{BATCH.replace('out ', 'out/failed ')} v.npy")
    cli.place("private/away.npy").rename(cli.place("private/mask.npy"))
    start = f"run {cli.place('v.npy')} --recipe {cli.place('steps.recipe')} --report out/r.json"
    for words in ["h5 --shard 0/1", "tif --shard 0/1", "png --numbered slices", "pdf", "svg"]:
        cli.succeed(f"{start} --save-recipe out/again.recipe -o {cli.place('out/all')}.{words}")
    assert "mask.npy" in cli.read("out/failed/summary.csv")
    for path in cli.folder.glob("out/**/*"):
        assert path.is_dir() or cli.folder.name.encode() not in path.read_bytes(), path
