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


@pytest.mark.parametrize("model", ["shift", "similarity"])
@pytest.mark.parametrize(("sigma", "grain"), [(6, 0), (10, 0.1), (16, 0), (16, 0.03), (30, 0)])
def test_very_smooth_images(device, model, sigma, grain):
    scene = ndimage.gaussian_filter(noise(512, 512, seed=sigma), sigma)
    angle, scale = (0, 1) if model == "shift" else (7, 1.04)
    random = np.random.default_rng(0)
    reference, moved = (
        image + grain * image.std() * random.standard_normal(image.shape, np.float32)
        for image in (view(scene, (200, 220)), view(scene, (200, 220), angle, scale, 9.4, -6.7))
    )
    values = register(device, reference, moved, f"model={model}").values
    assert (values["dx"], values["dy"]) == pytest.approx((9.4, -6.7), abs=0.1)
    assert values["angle"] == pytest.approx(angle, abs=0.1)


@pytest.mark.parametrize("model", ["shift", "similarity"])
@pytest.mark.parametrize("sigma", [2, 4, 8, 14])
def test_a_few_soft_spots(device, model, sigma):
    y, x = np.indices((128, 128))

    def spots(dx, dy):
        places = [(40, 45, 1), (85, 60, 0.7), (55, 90, 0.5)]
        return sum(
            height * np.exp(-((x - a - dx) ** 2 + (y - b - dy) ** 2) / (2 * sigma**2))
            for a, b, height in places
        ).astype(np.float32)

    values = register(device, spots(0, 0), spots(5.3, -3.6), f"model={model}").values
    assert (values["dx"], values["dy"], values["angle"]) == pytest.approx((5.3, -3.6, 0), abs=0.1)


def test_a_round_spot_is_not_turned(device):
    y, x = np.indices((128, 128))
    spots = [np.exp(-((x - a) ** 2 + (y - b) ** 2) / 450) for a, b in [(60, 62), (64.3, 59.5)]]
    values = register(device, *spots).values
    assert (values["dx"], values["dy"], values["angle"]) == pytest.approx((4.3, -2.5, 0), abs=0.3)


@pytest.mark.parametrize("name", ["texture", "smooth"])
def test_a_rim_that_stays_in_place_does_not_hold_the_image(device, name):
    rim = np.where(np.hypot(*np.mgrid[-100:100, -100:100]) < 90, 0, np.nan).astype(np.float32)
    reference, moved = (view(scene_of(name), (200, 200), dx=dx) + rim for dx in (0, 2.6))
    values = register(device, reference, moved).values
    assert (values["dx"], values["dy"], values["angle"]) == pytest.approx((2.6, 0, 0), abs=0.03)


@pytest.mark.parametrize("model", ["shift", "similarity"])
def test_volumes_move_as_a_whole(device, model):
    scene = ndimage.gaussian_filter(noise(44, 110, 120), 2)
    shifts = [(0, 0, 0), (0, -4, 2.5), (1.6, 3.3, -5), (-6, 7, 1)]
    series = np.stack([ndimage.shift(scene, shift)[10:34, 15:95, 15:105] for shift in shifts])
    series += 0.2 * series.std() * np.random.default_rng(0).standard_normal(series.shape)
    result = device.compute(series, f"register model={model} --axes TZYX", table=True)
    assert list(result.table["t"]) == [0, 1, 2, 3]
    found = np.column_stack([result.table[name] for name in ("dz", "dy", "dx")])
    np.testing.assert_allclose(found, shifts, atol=0.06)
    middles = result.image[:, 7:20, 10:-10, 10:-10] - scene.mean()
    assert max(relative_error(middle, middles[0]) for middle in middles) < 0.35
    apart = device.compute(series[:2, :3], "register model=shift axes=xy --axes TZYX", table=True)
    assert list(apart.table["z"]) == [0, 1, 2] * 2


def test_the_valid_region_and_the_raw_values_follow_in_depth(device):
    z, y, x = np.indices((20, 64, 64))
    balls = [(6, 20, 20, 4), (10, 40, 25, 5), (12, 30, 45, 3)]
    cells = 100 + 900 * sum(
        (z - c) ** 2 + (y - b) ** 2 + (x - a) ** 2 < r * r for c, b, a, r in balls
    )
    series = np.stack([cells, np.roll(cells, (3, -2, 4), (0, 1, 2))]).astype(np.uint16)
    steps = "register model=shift --axes TZYX"
    count = device.compute(series, f"{steps} statistics").values["count"]
    assert count == 20 * 64 * 64 + 17 * 62 * 60
    table = device.compute(
        series, f"{steps} gaussian sigma=0.3 threshold label measure", table=True
    ).table
    np.testing.assert_allclose(table["mean"], [1000] * 6, atol=1)


def test_slices_cannot_move_in_depth_without_a_volume_to_match(cli):
    cli.fail(
        1, f"run {cli.save('in.npy', noise(5, 20, 20))} register axes=xyz -o out.npy", "volume"
    )
