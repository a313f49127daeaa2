"""register on photographs that SciPy has moved."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import data

from harness import documented_steps, noise, relative_error


def view(scene, shape, angle=0.0, scale=1.0, dx=0.0, dy=0.0):
    """The middle of the scene, turned counter-clockwise on screen, scaled and moved."""
    cosine, sine = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    back = np.array([[cosine, sine], [-sine, cosine]]) / scale
    middle = (np.array(shape) - 1) / 2 + [dy, dx]
    offset = (np.array(scene.shape) - 1) / 2 - back @ middle
    return ndimage.affine_transform(scene, back, offset, shape, np.float32, mode="reflect")


def scene_of(name):
    if name == "smooth":
        return ndimage.gaussian_filter(noise(512, 512), 4)
    if name == "texture":
        return ndimage.gaussian_filter(noise(512, 512), 1.2)
    return getattr(data, name)().astype(np.float32)


def register(device, reference, moved, words=""):
    device.save("reference.npy", reference)
    return device.compute(moved, f"register reference=reference.npy {words}")


@pytest.mark.parametrize(
    ("name", "shape", "angle", "scale", "dx", "dy"),
    [
        ("texture", (256, 256), 24, 1.2, 7.5, -11),
        ("texture", (256, 256), 204, 1.2, 7.5, -11),
        ("texture", (96, 97), 90, 1, 3, 4),
        ("smooth", (256, 256), -40, 0.8, -12.3, 5),
        ("camera", (300, 401), -3.7, 1.03, 25, 14.4),
        ("camera", (256, 256), 131, 1.6, -9, 0),
        ("coins", (200, 280), 180, 1, 0.5, 0),
        ("camera", (1100, 1301), 12, 0.9, 40, -31.5),
    ],
)
def test_angle_scale_and_shift(device, name, shape, angle, scale, dx, dy):
    scene = scene_of(name)
    if shape[0] > len(scene):
        scene = ndimage.zoom(scene, 3, order=1)
    reference, moved = view(scene, shape), view(scene, shape, angle, scale, dx, dy)
    grain = 0.05 * reference.std() * (noise(*shape) - 128) / 74
    result = register(device, reference, 2 * (moved + grain) + 30)
    assert result.values["angle"] == pytest.approx(angle, abs=0.3)
    assert result.values["scale"] == pytest.approx(scale, rel=0.01)
    assert (result.values["dx"], result.values["dy"]) == pytest.approx((dx, dy), abs=0.3)
    assert result.values["confidence"] > 0.4
    middle = tuple(slice(n * 3 // 8, n * 5 // 8) for n in shape)
    assert relative_error(result.image[middle], 2 * reference[middle] + 30) < 0.1


@pytest.mark.parametrize("name", ["camera", "smooth"])
@pytest.mark.parametrize(("dx", "dy"), [(0, 0), (3, -5), (-41.3, 27.6)])
def test_shift(device, name, dx, dy):
    scene = scene_of(name)
    moved = view(scene, (201, 256), dx=dx, dy=dy)
    values = register(device, view(scene, (201, 256)), moved, "model=shift").values
    assert (values["angle"], values["scale"]) == (0, 1)
    assert (values["dx"], values["dy"]) == pytest.approx((dx, dy), abs=0.05)


def test_a_drifting_stack_is_aligned_to_its_first_slice(device):
    stack = np.stack([view(scene_of("camera"), (128, 128), dx=1.5 * z, dy=-z) for z in range(5)])
    table = device.compute(stack, "register model=shift --slices 2:", table=True).table
    np.testing.assert_allclose([table["dx"] / 1.5, -table["dy"]], [table["z"]] * 2, atol=0.05)
    assert list(table["z"]) == [2, 3, 4]


@pytest.mark.parametrize("model", ["shift", "similarity"])
@pytest.mark.parametrize("other", ["unrelated", "blank"])
def test_a_doubtful_match_comes_with_a_warning(device, model, other):
    reference = view(scene_of("texture"), (200, 200))
    moved = view(scene_of("camera"), (200, 200)) * (other == "unrelated")
    result = register(device, reference, moved, f"model={model}")
    assert result.values["confidence"] < 0.4
    assert "warning" in result.stderr


def test_an_image_that_fits_both_ways_up_comes_with_a_warning(device):
    texture = view(scene_of("texture"), (200, 200))
    symmetric = texture + texture[::-1, ::-1]
    assert "warning" in register(device, symmetric, symmetric).stderr


def test_the_walk_through_finds_its_discs(device):
    steps = documented_steps("rings-and-rotation.md", "sample:shapes")
    table = device.compute("sample:shapes", steps, table=True).table
    np.testing.assert_allclose(sorted(table["radius"]), [20, 24, 28, 32, 40, 60], atol=0.2)


def test_an_image_that_has_not_moved_is_copied(device):
    image = scene_of("coins")
    np.testing.assert_array_equal(register(device, image, image).image, image)
