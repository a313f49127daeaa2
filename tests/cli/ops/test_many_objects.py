"""Many objects and large labels: the right rows, or a message when memory runs out."""

import subprocess

import numpy as np
import pytest
from scipy import ndimage

from harness import capped_command_prefix, noise


@pytest.mark.parametrize("objects", [5, 3000, 40000])
@pytest.mark.parametrize("flags", ["", "--memory 16M"])
def test_sparse_labels_are_measured_like_any_others(device, objects, flags):
    random = np.random.default_rng(objects)
    names = random.choice(2**24 - 1, objects, replace=False) + 1
    labels = random.choice(np.append(names, 0), (20, 160, 34)).astype(np.uint32).repeat(5, 2)
    values = noise(*labels.shape)
    device.save("values.npy", values)
    table = device.compute(labels, f"measure intensity=values.npy {flags}", table=True).table
    present, numbers, counts = np.unique(labels, return_inverse=True, return_counts=True)
    index = np.flatnonzero(present)
    numbers = numbers.reshape(labels.shape)
    np.testing.assert_array_equal(table["label"], present[index])
    np.testing.assert_array_equal(table["pixels"], counts[index])
    np.testing.assert_array_equal(table["max"], ndimage.maximum(values, numbers, index))
    np.testing.assert_allclose(table["mean"], ndimage.mean(values, numbers, index), rtol=1e-6)
    depths = np.indices(labels.shape)[0]
    np.testing.assert_allclose(table["z"], ndimage.mean(depths, numbers, index), rtol=1e-9)


def test_boxes_are_found_by_slice_and_time_in_any_order(device):
    series = noise(3, 4, 10, 10)
    places = np.random.default_rng(0).integers(0, (5, 5, 4, 3), (40, 4))
    lines = "".join(f"{x},{y},2,3,{z},{t}\n" for x, y, z, t in places)
    device.write("boxes.csv", "x,y,width,height,z,t\n" + lines)
    table = device.compute(series, "--axes TZYX roi-pool boxes=boxes.csv grid=1", table=True).table
    order = np.lexsort((places[:, 2], places[:, 3]))
    np.testing.assert_array_equal(table["box"], order)
    means = [series[t, z, y : y + 3, x : x + 2].mean() for x, y, z, t in places[order]]
    np.testing.assert_allclose(table["mean_0_0"], means, rtol=1e-6)


@pytest.mark.parametrize("steps", ["label measure", "peaks min-x-distance=0 min-y-distance=0"])
def test_too_many_rows_for_the_memory_are_an_error(cli, steps):
    dots = np.zeros((200, 512, 512), np.uint8)
    dots[:, ::2, ::2] = 1
    cli.save("dots.npy", dots)
    words = f"run dots.npy --axes TYX {steps} --backend cpu --threads 1 --table out.csv".split()
    done = subprocess.run(
        [*capped_command_prefix(500 << 20), *words], cwd=cli.folder, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "not enough memory" in done.stderr
    assert not cli.place("out.csv").exists()
