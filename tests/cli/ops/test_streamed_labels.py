"""Labels and measures of a volume that does not fit the budget equal those of one piece."""

import numpy as np
import pytest
from scipy import ndimage

from harness import noise

SHAPE = (150, 37, 45)
# Less than one copy of the volume, at 4 bytes a voxel.
TIGHT = "--memory 900K"


def blobs(share: float, seed: int = 0) -> np.ndarray:
    smooth = ndimage.gaussian_filter(noise(*SHAPE, seed=seed), 0.7)
    return (smooth < np.quantile(smooth, share)).astype(np.uint8)


@pytest.mark.parametrize(("connectivity", "share"), [(1, 0.2), (2, 0.08), (3, 0.06)])
def test_equal_to_scipy(device, connectivity, share):
    volume = blobs(share)
    expected, count = ndimage.label(volume, ndimage.generate_binary_structure(3, connectivity))
    result = device.compute(volume, f"label connectivity={connectivity} {TIGHT}")
    np.testing.assert_array_equal(result.image, expected)
    assert result.values["count"] == count > 100


@pytest.mark.parametrize(
    "steps",
    [
        "label min-size=7 connectivity=2",
        "label drop-border=true",
        "label drop-border=true min-size=3 mask=mask.npy",
        "label drop-border=true mask=ellipse:22,18,20,15",
        "label axes=xy connectivity=2 min-size=2 drop-border=true mask=mask.npy",
        "label class=0 --slices 70:75",
        "gaussian sigma=0.6 gmm classes=3 samples=5000 label connectivity=3 min-size=2",
    ],
)
def test_equal_to_one_piece(device, steps):
    device.save("mask.npy", 1 - blobs(0.01, seed=1))
    device.save("volume.npy", blobs(0.15))
    whole = device.compute("volume.npy", steps)
    streamed = device.compute("volume.npy", f"{steps} --memory 5M")
    np.testing.assert_array_equal(streamed.image, whole.image)
    assert streamed.values == whole.values
    assert whole.values["count"] > 1


def test_each_time_point_starts_at_one(device):
    series = np.stack([blobs(0.1), np.zeros(SHAPE, np.uint8), blobs(0.2)])
    result = device.compute(series, f"label --axes TZYX {TIGHT}")
    np.testing.assert_array_equal(result.image, [ndimage.label(volume)[0] for volume in series])


def test_measures_equal_those_of_one_piece(device):
    device.save("volume.npy", blobs(0.15) * (1 + noise(*SHAPE)))
    steps = "threshold value=0 label min-size=5 measure"
    whole = device.compute("volume.npy", steps, table=True).table
    streamed = device.compute("volume.npy", f"{steps} {TIGHT}", table=True).table
    for name, column in whole.items():
        np.testing.assert_allclose(streamed[name], column, rtol=1e-14)
