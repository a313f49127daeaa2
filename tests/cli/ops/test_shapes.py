"""The shapes of objects, and local thickness, against scikit-image and analytic solids."""

import numpy as np
import pytest
from scipy import ndimage, spatial
from skimage import measure

from harness import noise


def blobs(*shape):
    smooth = ndimage.gaussian_filter(noise(*shape), 2)
    labels = ndimage.label(smooth > np.percentile(smooth, 78))[0]
    labels[labels == 3] = 1  # an object in two parts
    return labels.astype("u4")


def hull_of(coordinates, spacing):
    """The voxels in the hull of the middles of the faces, and its greatest width."""
    steps = np.eye(coordinates.shape[1]) / 2
    hull = spatial.ConvexHull((coordinates[:, None] + [*steps, *-steps]).reshape(-1, len(steps)))
    box = np.indices(np.ptp(coordinates, axis=0) + 1).reshape(len(steps), -1).T + coordinates.min(0)
    inside = (box @ hull.equations[:, :-1].T + hull.equations[:, -1] < 1e-9).all(1).sum()
    return inside, spatial.distance.pdist(hull.points[hull.vertices] * spacing).max()


@pytest.mark.parametrize(
    ("shape", "spacing"), [((90, 110), (0.8, 0.5)), ((24, 36, 40), (2, 0.8, 0.5))]
)
def test_axes_bounds_and_hulls(device, shape, spacing):
    labels, values = blobs(*shape), noise(*shape) + 1e4
    device.save("values.npy", values)
    size = ",".join(map(str, spacing[::-1]))
    steps = f"--kind labels --pixel-size {size}um measure intensity=values.npy"
    table = device.compute(labels, steps, table=True).table
    regions = measure.regionprops(labels.astype(int), spacing=spacing)
    assert len(regions) == len(table["label"]) > 8
    for i, region in enumerate(regions):
        points = region.coords * spacing
        variances, vectors = np.linalg.eigh(np.cov(points.T, bias=True).reshape(len(shape), -1))
        axes = np.sqrt((12 + 4 * (len(shape) - 1)) * variances.clip(0))
        assert (table["minor"][i], table["major"][i]) == pytest.approx(axes[[0, -1]], abs=1e-6)
        assert table["major"][i] == pytest.approx(region.axis_major_length)
        if axes[-1] > 1.05 * axes[-2]:
            turn, rise = np.radians(
                [table["orientation"][i], table.get("elevation", 0 * table["x"])[i]]
            )
            major = [np.sin(rise), -np.sin(turn) * np.cos(rise), np.cos(turn) * np.cos(rise)]
            assert abs(vectors[:, -1] @ major[-len(shape) :]) == pytest.approx(1)
        names = "zyx"[-len(shape) :]
        box = [table[f"{n}_min"][i] for n in names] + [table[f"{n}_max"][i] + 1 for n in names]
        assert box == list(region.bbox)
        assert table["std"][i] == pytest.approx(values[labels == region.label].astype(float).std())
        inside, feret = hull_of(region.coords, spacing)
        assert table["solidity"][i] == pytest.approx(len(points) / inside)
        assert table["feret"][i] == pytest.approx(feret)


def test_perimeter_and_solidity_equal_scikit_image(device):
    labels = blobs(90, 110)
    table = device.compute(labels, "--kind labels measure", table=True).table
    expected = measure.regionprops_table(
        labels.astype(int), properties=["perimeter_crofton", "solidity"]
    )
    np.testing.assert_allclose(table["perimeter"], expected["perimeter_crofton"], rtol=1e-9)
    np.testing.assert_allclose(table["solidity"], expected["solidity"], rtol=1e-9)


def test_a_tilted_spheroid_in_unequal_voxels(device):
    z, y, x = (
        np.indices((40, 90, 110)) - np.reshape([19.3, 44.8, 54.1], (3, 1, 1, 1))
    ) * np.reshape([1.5, 0.6, 0.5], (3, 1, 1, 1))
    turn, rise, long, short = np.radians(120), np.radians(25), 24, 12
    along = (x * np.cos(turn) - y * np.sin(turn)) * np.cos(rise) + z * np.sin(rise)
    inside = (along / long) ** 2 + (x * x + y * y + z * z - along**2) / short**2 < 1
    table = device.compute(inside, "--pixel-size 0.5,0.6,1.5um measure", table=True).table
    eccentricity = np.sqrt(1 - (short / long) ** 2)
    surface = 2 * np.pi * short * (short + long * np.arcsin(eccentricity) / eccentricity)
    expected = {
        "major": 48,
        "middle": 24,
        "minor": 24,
        "orientation": 120,
        "elevation": 25,
        "feret": 48,
        "surface": surface,
        "sphericity": 4 * np.pi * (long * short**2) ** (2 / 3) / surface,
    }
    assert {name: table[name][0] for name in expected} == pytest.approx(expected, rel=0.025)


def test_slabs_do_not_change_a_shape(device):
    labels = blobs(48, 64, 64)
    whole = device.compute(labels, "--kind labels measure", table=True).table
    parts = device.compute(labels, "--kind labels measure --memory 600K", table=True).table
    assert list(whole)[:11] == [
        "label",
        "x",
        "y",
        "size",
        "diameter",
        "mean",
        "total",
        "min",
        "max",
        "pixels",
        "z",
    ]
    for name, column in whole.items():
        np.testing.assert_allclose(parts[name], column, rtol=1e-12, atol=1e-9, err_msg=name)


@pytest.mark.parametrize("axis", range(3))
def test_plates_have_their_thickness(device, axis):
    widths = np.repeat([0, 1, 0, 2, 0, 5, 0, 8, 0], [2, 1, 1, 2, 3, 5, 1, 8, 2])
    plates = np.moveaxis(np.broadcast_to(widths, (9, 10, len(widths))), 2, axis)
    result = device.compute(plates > 0, "--axes ZYX --pixel-size 0.5,0.7,1.2um thickness").image
    np.testing.assert_allclose(result, plates * (1.2, 0.7, 0.5)[axis], rtol=1e-6)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_round_pores_between_voxels_have_their_diameter(device, dimensions):
    random = np.random.default_rng(1)
    places = np.moveaxis(np.indices((16,) * dimensions), 0, -1)
    centers = 7.5 + random.uniform(-0.5, 0.5, (12, dimensions))
    pores = np.concatenate([np.linalg.norm(places - at, axis=-1) < 5 for at in centers])
    assert device.compute(pores, "thickness").image[pores].mean() == pytest.approx(10, abs=0.3)


def test_the_pore_size_distribution_is_by_volume(device):
    z, y, x = np.indices((40, 44, 100)) * np.reshape([1.0, 1, 1], (3, 1, 1, 1))
    large = np.sqrt((z - 19.6) ** 2 + (y - 21.2) ** 2 + (x - 22.3) ** 2) < 16
    small = np.sqrt((z - 20.2) ** 2 + (y - 20.7) ** 2 + (x - 75.4) ** 2) < 8
    throat = (np.hypot(z - 20, y - 21) < 2.5) & (x > 22) & (x < 75)
    steps = "--pixel-size 2,2,2um thickness histogram min=0 max=80 bins=4"
    result = device.compute(large | small | throat, steps, table=True)
    assert result.image[large] == pytest.approx(64, abs=3)
    assert result.image[small] == pytest.approx(32, abs=3)
    assert result.image[20, 21, 52] == pytest.approx(10, abs=1.5)
    expected = [(throat & ~large & ~small).sum(), small.sum(), 0, large.sum()]
    mouths = 2 * throat[:, :, 50].sum()  # larger balls bulge into one layer at each end
    np.testing.assert_allclose(result.table["count"], expected, atol=mouths)
