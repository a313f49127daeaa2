"""No output replaces a file that a run reads, and a change to one makes a batch run again."""

import os
import struct

import h5py
import numpy as np
import pytest
import tifffile

from harness import noise

SHAPE = (4, 6, 8)


def store(cli, name: str, **members) -> None:
    with h5py.File(cli.place(name), "w") as file:
        for path, value in members.items():
            file[path] = value


def folder_scan(cli) -> tuple[str, list[str]]:
    names = ["in/p0.tif", "in/p1.tif", "in/p2.tif", "in/flats/f0.tif", "in/dark_0.tif"]
    for name in names:
        tifffile.imwrite(cli.place(name), noise(6, 8))
    return "in", [*names, cli.write("in/angles.csv", "0\n60\n120\n")]


def linked_frames(cli) -> tuple[str, list[str]]:
    for n in range(3):
        cli.place(f"in/{n}.npy").symlink_to(cli.place(cli.save(f"store/{n}.npy", noise(6, 8))))
    return "in", ["store/0.npy", "store/2.npy"]


def tilt_series(cli) -> tuple[str, list[str]]:
    header = struct.pack("<4i", *SHAPE[::-1], 2).ljust(64, b"\0") + struct.pack("<3i", 1, 2, 3)
    header = (header.ljust(208, b"\0") + b"MAP DD").ljust(1024, b"\0")
    cli.place("a.mrc").write_bytes(header + noise(*SHAPE).tobytes())
    return "a.mrc", [cli.write("a.tlt", "0\n45\n90\n135\n")]


def chain_of_links(cli) -> tuple[str, list[str]]:
    store(cli, "sub/end.h5", data=noise(*SHAPE))
    store(cli, "sub/middle.h5", data=h5py.ExternalLink("end.h5", "/data"))
    store(cli, "a.h5", data=h5py.ExternalLink("sub/middle.h5", "/data"))
    return "a.h5", ["a.h5", "sub/middle.h5", "sub/end.h5"]


def linked_angles_and_flats(cli) -> tuple[str, list[str]]:
    store(cli, "theta.h5", data=np.arange(4) * 45.0)
    store(cli, "white.h5", data=noise(*SHAPE))
    links = {"theta": "theta.h5", "data_white": "white.h5"}
    members = {f"exchange/{key}": h5py.ExternalLink(name, "/data") for key, name in links.items()}
    store(cli, "a.h5", **members, **{"exchange/data": noise(*SHAPE)})
    return "a.h5", list(links.values())


def virtual(cli) -> tuple[str, list[str]]:
    layout = h5py.VirtualLayout(SHAPE, "f4")
    for z in range(4):
        store(cli, f"part{z}.h5", data=noise(6, 8))
        layout[z] = h5py.VirtualSource(f"part{z}.h5", "data", (6, 8))
    with h5py.File(cli.place("a.h5"), "w") as file:
        file.create_virtual_dataset("data", layout)
    return "a.h5", ["part0.h5", "part3.h5"]


def virtual_by_pattern(cli) -> tuple[str, list[str]]:
    for z in range(3):
        store(cli, f"part{z}.h5", data=noise(1, 6, 8))
    whole = h5py.h5s.create_simple((3, 6, 8), (h5py.h5s.UNLIMITED, 6, 8))
    whole.select_hyperslab((0, 0, 0), (h5py.h5s.UNLIMITED, 1, 1), (1, 1, 1), (1, 6, 8))
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_virtual(whole, b"part%b.h5", b"data", h5py.h5s.create_simple((1, 6, 8)))
    with h5py.File(cli.place("a.h5"), "w") as file:
        h5py.h5d.create(file.id, b"data", h5py.h5t.NATIVE_FLOAT, whole, dcpl=creation)
    return "a.h5", ["part0.h5", "part2.h5"]


def external_storage(cli) -> tuple[str, list[str]]:
    noise(*SHAPE).tofile(cli.place("samples.bin"))
    with h5py.File(cli.place("a.h5"), "w") as file:
        file.create_dataset("data", SHAPE, "f4", external=[("samples.bin", 0, 768)])
    return "a.h5", ["samples.bin"]


def folder_of_masters(cli) -> tuple[str, list[str]]:
    for z in range(3):
        store(cli, f"store/{z}.h5", data=noise(6, 8))
        store(cli, f"in/{z}.h5", data=h5py.ExternalLink(f"../store/{z}.h5", "/data"))
    return "in", ["store/0.h5", "store/2.h5"]


LAYOUTS = [
    folder_scan,
    linked_frames,
    tilt_series,
    chain_of_links,
    linked_angles_and_flats,
    virtual,
    virtual_by_pattern,
    external_storage,
    folder_of_masters,
]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_no_output_replaces_what_the_input_or_a_step_reads(cli, layout):
    source, files = layout(cli)
    other = cli.save("other.npy", noise(6, 8))
    for name in files:
        before = cli.place(name).read_bytes()
        cli.fail(2, f"run {source} --report {name}", name, "input")
        cli.fail(2, f"run {other} flat-field flat={source} --report {name}", "flat-field reads")
        assert cli.place(name).read_bytes() == before


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("role", ["input", "parameter"])
def test_a_batch_runs_again_when_any_of_it_changes(cli, layout, role):
    source, files = layout(cli)
    step = "gaussian" if role == "input" else f"flat-field flat={source}"
    cli.write("steps.recipe", f"slicelens-recipe 2\n{step}\n")
    image = source if role == "input" else cli.save("other.npy", noise(6, 8))
    command = f"batch --recipe steps.recipe --out-dir out --backend cpu {image}"
    assert "1 done" in cli.succeed(command).stdout
    assert "1 skipped" in cli.succeed(command).stdout
    for name in files:
        os.utime(cli.place(name), ns=(1, 1))
        assert "1 done" in cli.succeed(command).stdout, name


def test_a_batch_runs_again_when_angles_appear(cli):
    source, (angles,) = tilt_series(cli)
    cli.place(angles).rename(cli.place("later"))
    cli.write("steps.recipe", "slicelens-recipe 2\ngaussian\n")
    command = f"batch --recipe steps.recipe --out-dir out {source}"
    cli.succeed(command)
    cli.place("later").rename(cli.place(angles))
    assert "1 done" in cli.succeed(command).stdout


def test_shards_of_two_versions_of_linked_data_never_mix(cli):
    source, _ = chain_of_links(cli)
    cli.succeed(f"run {source} -o v.h5 --shard 0/2")
    store(cli, "sub/end.h5", data=np.ones(SHAPE))
    assert "waits for" in cli.succeed(f"run {source} -o v.h5 --shard 1/2").stderr


def test_only_steps_replace_the_file_that_the_steps_came_from(cli):
    cli.succeed("run sample:shapes gaussian -o made.tif --save-recipe steps.recipe")
    cli.fail(2, "run sample:shapes --recipe made.tif -o made.tif", "recipe")
    cli.fail(2, "run sample:shapes --recipe made.tif --save-recipe made.tif", "recipe")
    cli.fail(2, "run sample:shapes --recipe steps.recipe --report steps.recipe", "recipe")
    cli.succeed("run sample:shapes --recipe steps.recipe median --save-recipe steps.recipe")
    assert "median" in cli.read("steps.recipe")


@pytest.mark.parametrize("link", ["symbolic", "broken", "hard", "folder"])
@pytest.mark.parametrize("shard", ["", "--shard 0/2"])
def test_two_outputs_that_reach_one_file(cli, link, shard):
    first, second = cli.place("a/t.csv"), cli.folder / "b/t.csv"
    if link in ("symbolic", "hard"):
        first.write_text("before")
    if link == "folder":
        second.parent.symlink_to("a")
    else:
        second.parent.mkdir()
        (os.link if link == "hard" else os.symlink)(first, second)
    steps = "threshold label measure --table a/t.csv --report b/t.csv"
    cli.fail(2, f"run {cli.save('v.npy', noise(*SHAPE))} {steps} {shard}", "two outputs")


def test_a_link_to_a_new_file_stays_a_link(cli):
    cli.place("link.npy").symlink_to("real.npy")
    cli.succeed(f"run {cli.save('v.npy', noise(*SHAPE))} -o link.npy")
    np.testing.assert_array_equal(cli.load("real.npy"), noise(*SHAPE))
