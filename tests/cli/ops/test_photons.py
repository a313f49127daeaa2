"""Light transport against closed forms and published values."""

import numpy as np
import pytest

HEADER = "label,absorption,scattering,anisotropy,index"
SHARES = "reflected", "transmitted", "escaped", "absorbed"
SMALL = "--kind labels --pixel-size 0.1mm photons count=3000"
LAYERS = np.repeat(np.array([1, 2], "u1"), 4)[:, None, None] * np.ones((1, 9, 11), "u1")
TYPED = "media=1,0.5,9,0.8,1.4;2,0.1,4,0,1.3"


def slab(device, layers, thickness, media, count=100000):
    """The voxels are so wide that no light reaches a side."""
    volume = np.array(layers, "u1")[:, None, None] * np.ones((1, 5, 5), "u1")
    flags = f"--kind labels --pixel-size 100,100,{thickness}mm"
    return device.compute(volume, f"{flags} photons media={media} count={count}")


def assert_within_error(values, name, expected):
    assert 0 < values[f"{name}_error"] < 0.002
    assert abs(values[name] - expected) < 4 * values[f"{name}_error"]


def test_van_de_hulst_s_slab(device):
    values = slab(device, [1, 1], 0.1, "1,1,9,0.75,1").values
    assert_within_error(values, "reflected", 0.09739)
    assert_within_error(values, "transmitted", 0.66096)
    assert sum(values[name] for name in SHARES) == pytest.approx(1)


def test_giovanelli_s_half_space(device):
    values = slab(device, [1, 1], 5, "1,1,9,0,1.5", 50000).values
    assert_within_error(values, "reflected", 0.2600)
    assert values["specular"] == pytest.approx(0.04)


def test_beer_s_law_holds_without_noise(device):
    result = slab(device, [1, 1, 0, 2, 2], 0.5, "1,0.4,0,0,1;2,1.6,0,0,1", 10)
    depths = np.array([0.2, 0.2, 1e-12, 0.8, 0.8])
    entering = np.exp(depths - np.cumsum(depths))
    expected = entering * -np.expm1(-depths) / depths / 100**2
    np.testing.assert_allclose(result.image[:, 2, 2], expected, rtol=1e-4)
    assert np.count_nonzero(result.image) == 5
    assert result.values["transmitted"] == pytest.approx(np.exp(-2), rel=1e-5)


def test_a_pile_of_plates_reflects_as_stokes_found(device):
    values = slab(device, [1, 0, 1], 1, "1,0,0,0,2").values
    assert_within_error(values, "transmitted", (1 - 1 / 9) / (1 + 3 / 9))
    assert values["absorbed"] < 1e-7


def test_the_mean_squared_distance_is_that_of_an_infinite_medium(device):
    """Light is absorbed at <r^2> = 2 / (absorption (absorption + (1 - g) scattering)) from where
    it set out. Clear voxels lead the beam to the middle."""
    volume = np.ones((61, 61, 61), "u1")
    volume[:30, 30, 30] = 0
    steps = "photons media=1,1,4,0.5,1 count=20000 output=absorption"
    result = device.compute(volume, f"--kind labels --pixel-size 0.15,0.15,0.15mm {steps}")
    energy = result.image * 0.15**3
    z, y, x = (np.indices(volume.shape) - 30) * 0.15
    assert energy.sum() == pytest.approx(result.values["absorbed"], abs=1e-3)
    squares = (z + 0.075) ** 2 + y * y + x * x - 0.15**2 / 4
    assert np.average(squares, weights=energy) == pytest.approx(2 / 3, rel=0.05)


def test_the_standard_errors_match_the_spread_over_seeds(cli):
    cli.save("in.npy", LAYERS)
    runs = [cli.compute("in.npy", f"{SMALL} {TYPED} seed={seed}").values for seed in range(16)]
    for name in SHARES:
        spread = np.std([values[name] for values in runs], ddof=1)
        assert 0.5 < spread / runs[0][f"{name}_error"] < 1.6


def test_the_beam_enters_at_the_source(device):
    image = device.compute(LAYERS, f"{SMALL} {TYPED} source=8,2").image
    assert np.unravel_index(image[0].argmax(), image[0].shape) == (2, 8)


def test_threads_and_back_ends_give_the_same_bits(device):
    result = device.compute(LAYERS, f"{SMALL} {TYPED}")
    device.succeed(f"run input.npy {SMALL} {TYPED} --backend cpu --threads 1 -o one.npy")
    np.testing.assert_array_equal(result.image, device.load("one.npy"))


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}\n2,0.1,4,0,1.3\n\n1,0.5,9,0.8,1.4\n",
        "1 0.5 9 0.8 1.4\n2 0.1 4 0 1.3\n",
        "Tissue;Label;n;g;mua (1/cm);mus (1/cm)\nskin;1;1,4;0,8;5;90\nfat;2;1,3;0;1;40\n",
    ],
)
def test_a_file_gives_what_typed_rows_do(cli, text):
    cli.write("media.csv", text)
    np.testing.assert_array_equal(
        cli.compute(LAYERS, f"{SMALL} media=media.csv").image,
        cli.compute(LAYERS, f"{SMALL} {TYPED}").image,
    )


@pytest.mark.parametrize(
    ("status", "words", "cause"),
    [
        (1, "media=1,1,1,0,1", "no row for label 2"),
        (2, "media=1,1,1,0", "label,absorption,scattering"),
        (2, "media=1,-1,1,0,1", "absorption"),
        (2, "media=1,1,1,0,1;1,2,2,0,1", "listed twice"),
        (1, "media=reduced.csv", "no column scattering"),
        (1, "source=11,2", "misses the volume"),
    ],
)
def test_refusals_name_the_cause(cli, status, words, cause):
    cli.save("in.npy", LAYERS)
    cli.write("reduced.csv", "label,mua,mus',g,n\n1,1,1,0,1\n2,1,1,0,1\n")
    cli.fail(status, f"run in.npy {SMALL} {words} -o out.npy", cause)


def test_no_size_or_medium_is_assumed_in_silence(cli):
    cli.save("in.npy", LAYERS)
    cli.fail(1, "run in.npy photons -o out.npy", "--pixel-size")
    result = cli.compute("in.npy", SMALL, table=True)
    assert "soft tissue" in result.stderr
    assert result.table["label"].tolist() == [1, 2]
