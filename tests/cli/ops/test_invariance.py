"""Walks the registry: no result depends on the unit of the values, or on the other channels."""

import numpy as np
import pytest
from scipy import ndimage

from harness import assert_close, list_operations, noise

OPERATIONS = list_operations()
STEPS = {name: operation["example"] for name, operation in OPERATIONS.items()} | {
    "dice": "threshold as=truth gaussian from=input threshold dice truth=@truth",
    "spectrum": "spectrum output=magnitude",
}
# A scan's values are counts or transmissions, and all its channels share one axis.
IMAGE_STEPS = {name for name, step in OPERATIONS.items() if step["family"] != "Tomography"}
IMAGE_STEPS |= {"remove-outliers"}
IMAGE_STEPS -= {"unmix"}  # it takes colours, as shares of white


def scene(seed=0):
    """Discs and a bar on a gentle background, with noise and hot pixels."""
    random, (y, x) = np.random.default_rng(seed), np.indices((72, 90))
    shapes = 60.0 * (abs(y - 0.3 * x - 40) < 3)
    for a, b in random.uniform(10, [80, 35], (4, 2)):
        shapes += 100 * (np.hypot(x - a, y - b) < 6)
    image = 30 + ndimage.gaussian_filter(shapes, 0.8) + noise(72, 90, seed=seed) / 40
    image[66, 7::30] += 90
    return image.astype(np.float32)


def outcome(device, image, steps):
    """The image, each column of the table and each value, by name."""
    source = device.save("input.npy", image)
    # Rounding decides which scores tie, and so the number of rows of a ROC curve.
    has_table = (
        "roc" not in steps
        and device.attempt(f"run {source} {steps} --table probe.csv").returncode == 0
    )
    result = device.compute(source, steps, table=has_table)
    return {"image": result.image, **(result.table or {}), **result.values}


def has_some_power(scaled, plain, factor):
    """Each number is as it was, or in the new unit, or in its square."""
    scaled, plain = np.asarray(scaled, float), np.asarray(plain, float)
    limit = 2e-3 * np.abs(plain[np.isfinite(plain)]).max(initial=0)
    return scaled.shape == plain.shape and any(
        np.sum(~np.isclose(scaled / factor**power, plain, 0, limit, equal_nan=True))
        <= 1e-3 * plain.size
        for power in (0, 1, 2)
    )


@pytest.mark.parametrize("operation", sorted(IMAGE_STEPS - {"poisson"}))
def test_the_unit_of_the_values_changes_nothing(device, operation):
    plain = outcome(device, scene(), STEPS[operation])
    for factor in 1e-30, 1e-20, 1e20, 1e30:
        scaled = outcome(device, scene() * np.float32(factor), STEPS[operation])
        if operation == "gmm":  # a density is per unit
            scaled["log_likelihood"] += np.log(factor)
        assert scaled.keys() == plain.keys()
        changed = [name for name in plain if not has_some_power(scaled[name], plain[name], factor)]
        assert not changed, f"at {factor}"


# These combine their channels, take only one, or draw counts by their place in the array.
COMBINE = {"gmm", "classify", "similarity", "gray", "roc", "poisson", "photons"}


@pytest.mark.parametrize("operation", sorted(IMAGE_STEPS - COMBINE))
def test_a_channel_gives_the_same_as_alone(device, operation):
    image = np.float32([[scene(z), 1e4 * scene(z + 9) + 3e5] for z in range(3)])
    axis = "T" if operation == "track" else "Z"
    expected = device.compute(image[:, 0], f"--axes {axis}YX {STEPS[operation]}").image
    result = device.compute(image, f"--axes {axis}CYX {STEPS[operation]}").image
    assert_close(result if result.size == expected.size else result[..., 0], expected, 1e-5)
