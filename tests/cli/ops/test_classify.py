"""Painted classes and smoothed mixtures, on phantoms whose classes are known."""

import numpy as np
import pytest
from scipy import ndimage


def regions(shape, classes, seed=0, size=14):
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), size)
    return 1 + np.digitize(field, np.quantile(field, np.arange(1, classes) / classes))


def noisy(truth, deviation, seed=1):
    return (truth + np.random.default_rng(seed).normal(0, deviation, truth.shape)).astype("f4")


def paint(truth, every=24):
    """Some rows, away from the boundaries."""
    examples = np.zeros(truth.shape, "u1")
    examples[..., 5::every, :] = truth[..., 5::every, :]
    window = (1,) * (truth.ndim - 2) + (5, 5)
    is_inside = ndimage.maximum_filter(truth, window) == ndimage.minimum_filter(truth, window)
    return examples * is_inside


def classify(cli, image, examples, settings=""):
    return cli.compute(image, f"classify examples={cli.save('paint.npy', examples)} {settings}")


def test_noisy_phases_keep_the_numbers_of_their_examples(device):
    truth = regions((192, 192), 3)
    numbered = np.array([0, 9, 2, 200])[truth]
    found = classify(device, noisy(truth, 0.8), paint(numbered)).image
    assert np.mean(found == numbered) > 0.95


def test_textures_of_equal_mean_and_variance(device):
    truth = regions((192, 192), 2, size=24)
    fine, coarse = np.random.default_rng(2).normal(size=(2, *truth.shape))
    coarse = ndimage.gaussian_filter(coarse, 1.2)
    image = np.where(truth == 1, fine, coarse / coarse.std()).astype("f4")
    assert np.mean(classify(device, image, paint(truth)).image == truth) > 0.93


@pytest.mark.parametrize("deviation", [0, 0.1])
def test_small_clear_objects_survive_though_only_a_large_one_is_painted(device, deviation):
    y, x = np.indices((128, 128))
    small = (np.hypot(x % 16 - 8, y % 16 - 8) < 3) & (x > 64)
    truth = 1 + (small | (np.hypot(x - 30, y - 64) < 22))
    image = noisy(truth, deviation)
    for found in (
        classify(device, image, paint(truth) * (x < 60)).image,
        1 + device.compute(image, "gmm classes=2 smooth=1").image,
    ):
        assert np.mean(found[small] == 2) > 0.8
        assert np.mean(found == truth) > 0.985


def test_a_volume_is_learned_from_two_slices(device):
    truth = regions((24, 64, 64), 2, size=7)
    examples = paint(truth, 8) * np.isin(np.arange(24), [6, 17])[:, None, None]
    errors = {
        axes: np.mean(classify(device, noisy(truth, 1), examples, f"axes={axes}").image != truth)
        for axes in ("auto", "xy")
    }
    assert errors["auto"] < min(0.05, 0.8 * errors["xy"])


def test_strokes_equal_the_image_of_them(cli):
    image = noisy(regions((64, 80), 2), 0.5)
    y, x = np.indices(image.shape)
    examples = np.zeros(image.shape, "u1")
    examples[np.hypot(x - np.clip(x, 10, 60), y - 12) <= 3.5] = 1
    examples[np.hypot(x - 30, y - np.clip(y, 5, 55)) <= 2.5] = 2
    examples[np.hypot(x - 30, y - 40) <= 4.5] = 0
    strokes = "'strokes:1,3.5,0,0,10,12,60,12;2,2.5,0,0,30,5,30,20,30,55;0,4.5,0,0,30,40'"
    np.testing.assert_array_equal(
        cli.compute(image, f"classify examples={strokes} output=probability").image,
        classify(cli, image, examples, "output=probability").image,
    )


def test_outputs_agree_and_gaps_stay_small(device):
    truth = regions((96, 96), 3, size=10)
    image = noisy(truth, 0.3)
    image[40:50, 40:60] = np.nan
    labels, probability, uncertainty = (
        classify(device, image, paint(truth, 12), f"output={output}").image
        for output in ("labels", "probability", "uncertainty")
    )
    has_data = np.isfinite(image)
    np.testing.assert_array_equal(labels > 0, has_data)
    assert np.mean(labels[has_data] == truth[has_data]) > 0.95
    probability = probability[has_data].T
    np.testing.assert_allclose(probability.sum(0), 1, atol=1e-5)
    np.testing.assert_array_equal(1 + probability.argmax(0), labels[has_data])
    ranked = np.sort(probability, 0)
    np.testing.assert_allclose(uncertainty[has_data], 1 - ranked[2] + ranked[1], atol=1e-5)


@pytest.mark.parametrize("carrier", ["--save-recipe a.recipe", "-o a.tif"])
@pytest.mark.parametrize("examples", ["paint.npy", "'strokes:1,3,0,0,9,9,9,80;2,3,0,0,80,9,80,80'"])
def test_what_was_learned_applies_to_other_files(cli, carrier, examples):
    truth = 1 + (np.indices((96, 96))[1] >= 48)
    cli.save("first.npy", noisy(truth, 0.5))
    cli.save("other.npy", noisy(3 - truth, 0.5, seed=2))
    cli.save("paint.npy", paint(truth))
    steps = f"classify examples={examples}"
    cli.write("typed.recipe", f"slicelens-recipe 2\n{steps}\n")
    cli.fail(2, "batch first.npy other.npy --recipe typed.recipe --out-dir out", "--save-recipe")
    cli.succeed(f"run first.npy {steps} {carrier}")
    learned = cli.compute("first.npy", steps).image
    (cli.folder / "paint.npy").unlink()
    cli.succeed(
        f"batch first.npy other.npy --recipe {carrier.split()[1]} --out-dir out --format npy"
    )
    np.testing.assert_array_equal(cli.load("out/first.npy"), learned)
    assert np.mean(cli.load("out/other.npy") == 3 - truth) > 0.98


def test_classes_are_shown_in_their_colours(cli):
    cli.save("in.npy", noisy(1 + (np.indices((32, 32))[1] >= 16), 0.1))
    cli.succeed(
        "run in.npy classify 'examples=strokes:1,2,0,0,4,4,4,28;2,2,0,0,28,4,28,28' "
        "'classes=air#102030,a%2Cb#ff8000' -o a.png"
    )
    picture = cli.load_picture("a.png")
    assert picture[16, [2, 29]].tolist() == [[16, 32, 48], [255, 128, 0]]


@pytest.mark.parametrize(
    ("status", "settings", "cause"),
    [
        (1, "", "at least two classes"),
        (1, "'examples=strokes:1,2,0,0,4,4;2,2,0,0,400,4'", "fewer than two classes"),
        (2, "examples=strokes:1,2,0,0,4", "stroke 1"),
        (1, "examples=in.npy", "classes from 1 to 255"),
        (2, "classes=a#12", "#RRGGBB"),
        (2, "model=learned-1:AAAA", "model"),
    ],
)
def test_refusals(cli, status, settings, cause):
    cli.save("in.npy", noisy(np.ones((16, 16)), 1))
    cli.fail(status, f"run in.npy classify {settings} -o out.npy", cause)


@pytest.mark.parametrize("shape", [(160, 160), (12, 64, 64)])
def test_a_smoothed_mixture(device, shape):
    truth = regions(shape, 2, size=10)
    image = noisy(truth, 0.4)
    labels = device.compute(image, "gmm classes=2 smooth=1").image
    assert np.mean(1 + labels == truth) > 0.975
    result = device.compute(image, "gmm classes=2 smooth=1 output=mean-color", table=True)
    np.testing.assert_allclose(result.image, result.table["mean_0"][labels], rtol=1e-6)


def test_a_seed_holds_its_class(device):
    truth = np.repeat([0, 10, 11.5], [2000, 2000, 96]).reshape(64, 64)
    image = noisy(truth, 0.1)
    result = device.compute(image, "gmm classes=2 seeds=11.5", table=True)
    assert result.table["mean_0"][1] == 11.5
    result = device.compute(image, "gmm classes=3 'seeds=11.5;0'", table=True)
    np.testing.assert_allclose(result.table["mean_0"], [0, 10, 11.5], atol=0.02)
    assert np.mean(np.array([0, 10, 11.5])[result.image] == truth) > 0.999
    device.fail(1, "run input.npy gmm seeds=1,2,3", "3 values")
