"""remove-outliers, remove-stripes and paganin, against NumPy and SciPy and on planted faults."""

import h5py
import numpy as np
import pytest
from scipy import ndimage

import phantoms
from harness import assert_close, noise, relative_error

SMALL_SHAPES = [(1, 1), (1, 9), (9, 1), (2, 2), (5, 6), (7, 1, 5), (7, 5, 1)]
OPTICS = "energy=20 distance=50 delta-beta=100 --pixel-size 2um"


def scan(seed=0, size=256):
    """Transmission through the ellipses, with 0.5% noise."""
    clean = np.exp(-phantoms.ellipses_sinogram(size, scale=0.9) / size * 3)
    return (clean + np.random.default_rng(seed).normal(0, 0.005, clean.shape)).astype(np.float32)


def compute(device, data, steps):
    """The result in the shape of the data, since axes of length 1 may be left out."""
    axes = "--axes ZYX" if data.ndim == 3 else ""
    return device.compute(data, f"{steps} {axes}").image.reshape(data.shape)


@pytest.mark.parametrize("polarity", ["both", "bright", "dark"])
@pytest.mark.parametrize(("shape", "size"), [((70, 131), 3), ((5, 33, 65), 5), ((4, 6), 15)])
def test_outliers_equal_scipy(device, shape, size, polarity):
    data = noise(*shape)
    median = ndimage.median_filter(data, size, axes=(-2, -1))
    excess = {"both": abs(data - median), "bright": data - median, "dark": median - data}[polarity]
    result = device.compute(data, f"remove-outliers threshold=60 size={size} polarity={polarity}")
    np.testing.assert_array_equal(result.image, np.where(excess > 60, median, data))
    assert result.values["outliers"] == (excess > 60).sum()


@pytest.mark.parametrize("scale", [1e-3, 1, 60000])
def test_automatic_threshold_takes_the_zingers_alone(device, scale):
    clean = scale * np.stack([scan(seed) for seed in range(5)], axis=0)
    hit = np.zeros(clean.shape, bool)
    hit[:, ::17, ::15] = True
    result = device.compute(np.where(hit, clean + scale, clean), "remove-outliers")
    assert (result.image != clean)[~hit].mean() < 1e-4
    assert abs(result.image - clean).max() < 0.15 * scale
    typed = f"remove-outliers threshold={result.values['threshold']!r}"
    np.testing.assert_array_equal(device.compute("input.npy", typed).image, result.image)


def test_outliers_that_are_not_finite(device):
    data = np.full((20, 30), 7, np.float32)
    data[0, 0], data[5, 5], data[9, 29], data[3, 20] = np.nan, np.inf, -np.inf, 1000
    data[12:15, 10:13] = np.nan
    expected = np.full_like(data, 7)
    expected[13, 11] = np.nan
    np.testing.assert_array_equal(device.compute(data, "remove-outliers").image, expected)


def sort_median_unsort(sinogram, size):
    order = np.argsort(sinogram, axis=0, kind="stable")
    window = (1,) * (sinogram.ndim - 1) + (size,)
    smoothed = ndimage.median_filter(np.take_along_axis(sinogram, order, 0), window)
    result = np.empty_like(sinogram)
    np.put_along_axis(result, order, smoothed, 0)
    return result


def detect(ratios, snr=3):
    ranked, ranks, quarter = np.sort(ratios), np.arange(len(ratios)), len(ratios) // 4
    line = np.polyfit(ranks[quarter:-quarter], ranked[quarter:-quarter], 1)
    low, high = np.polyval(line, ranks[[0, -1]])
    gap = snr * max(high - low, 1e-6)
    above = (ranked[-1] - high >= gap) & (ratios > high + gap / 2)
    below = (low - ranked[0] >= gap) & (ratios <= low - gap / 2)
    return ndimage.binary_dilation(above | below)


def remove_all_stripes(sinogram):
    """The three filters of Vo et al., one after the other. Dead columns are abrupt, or stuck."""
    data, columns = sinogram.astype(float), np.arange(sinogram.shape[1])
    roughness = abs(data - ndimage.uniform_filter1d(data, 10, axis=0)).sum(0)
    ratios = roughness / ndimage.median_filter(roughness, 61)
    dead = detect(ratios) | ndimage.binary_dilation(ratios < 0.1)
    for run in ndimage.find_objects(ndimage.label(dead)[0]):
        own = ratios[run]
        dead[run] = any(own[1:] > 1.5 * own[:-1]) and any(own[:-1] > 1.5 * own[1:])
    dead[:2] = dead[-2:] = False
    data = np.array([np.interp(columns, columns[~dead], row[~dead]) for row in data], np.float32)

    order = np.argsort(data, axis=0, kind="stable")
    ranked = np.take_along_axis(data, order, 0).astype(float)
    smoothed, trim = ndimage.median_filter(ranked, (1, 61)), int(0.05 * len(data))
    ratios = ranked[trim:-trim].mean(0) / smoothed[trim:-trim].mean(0)
    large = detect(ratios)
    levelled = ndimage.median_filter(np.where(large, smoothed, ranked / ratios), (1, 21))
    np.put_along_axis(data, order, levelled, 0)
    return data, dead.sum(), large.sum()


def with_stripes(sinogram):
    faulty = sinogram.copy()
    faulty[:, [40, 97, 170]] *= 1.08
    faulty[:, 130:146] *= 0.8
    faulty[:, 75] = 0.9
    faulty[:, 190] += np.random.default_rng(1).normal(0, 0.2, len(faulty))
    return faulty


@pytest.mark.parametrize(
    ("shape", "size"), [((181, 130), 21), ((50, 40), 6), ((30, 9), 21), ((33, 5, 70), 11)]
)
@pytest.mark.parametrize("has_ties", [False, True])
def test_sorting_equals_numpy(device, shape, size, has_ties):
    data = noise(*shape) - 100
    data = data // 16 if has_ties else data
    result = device.compute(data, f"remove-stripes method=sorting size={size}")
    np.testing.assert_array_equal(result.image, sort_median_unsort(data, size))


def test_all_equals_the_three_filters_in_turn(device):
    data = with_stripes(scan())
    expected, dead, large = remove_all_stripes(data)
    assert min(dead, large) > 0
    result = device.compute(data, "remove-stripes method=all size=21")
    assert_close(result.image, expected, 1e-6)
    assert (result.values["dead_columns"], result.values["large_columns"]) == (dead, large)


def test_planted_stripes_go(device):
    clean = scan()
    faulty = with_stripes(clean)
    narrow, others = [40, 97, 170], [75, 190, *range(130, 146)]
    sorting = device.compute(faulty, "remove-stripes method=sorting").image
    combined = device.compute(faulty, "remove-stripes method=all size=21").image
    assert relative_error(sorting[:, narrow], clean[:, narrow]) < 0.08 / 4
    assert relative_error(sorting[:, others], clean[:, others]) > 0.15
    assert relative_error(combined[:, others], clean[:, others]) < 0.05
    np.testing.assert_allclose(combined[:, 130:146].mean(0), clean[:, 130:146].mean(0), rtol=0.02)


def test_stuck_and_flickering_columns_are_filled(device):
    result = device.compute(with_stripes(scan()), "remove-stripes method=all")
    assert result.values["dead_columns"] == 2 * 3
    assert relative_error(result.image[:, [75, 190]], scan()[:, [75, 190]]) < 0.02


def test_all_spares_the_edges_of_the_sample(device):
    """The published filter takes 44 of these columns for dead, and is off by 10%."""
    result = device.compute(scan(), "remove-stripes method=all size=21")
    assert result.values["dead_columns"] == 0
    assert relative_error(result.image, scan()) < 0.03


@pytest.mark.parametrize(("bins", "size"), [(160, 7), (640, 11), (2048, 21)])
def test_automatic_size_follows_the_detector(cli, bins, size):
    result = cli.compute(noise(9, bins), "remove-stripes method=sorting")
    assert result.values["size"] == size
    np.testing.assert_array_equal(result.image, sort_median_unsort(noise(9, bins), size))


def test_all_does_not_magnify_the_noise_in_air(device):
    data = np.random.default_rng(0).normal(0, 0.01, (180, 400)).astype(np.float32)
    assert abs(device.compute(data, "remove-stripes method=all").image).max() < 0.05


@pytest.mark.parametrize("method", ["sorting", "all"])
def test_rows_of_a_scan_are_cleaned_alone(device, method):
    """Enough rows for several batches."""
    rows = [np.roll(with_stripes(scan(seed)), seed, axis=1) for seed in range(3)]
    step = f"remove-stripes method={method}"
    together = device.compute(np.stack(rows * 33, axis=1), step).image
    for row in (0, 49, 98):
        np.testing.assert_array_equal(together[:, row], device.compute(rows[row % 3], step).image)


@pytest.mark.parametrize("method", ["sorting", "all"])
def test_stripes_that_are_not_finite(device, method):
    data, columns = scan(), np.arange(256)
    data[:, 100], data[7, 0], data[9, 50:53] = np.nan, np.inf, -np.inf
    filled = [np.interp(columns, columns[np.isfinite(row)], row[np.isfinite(row)]) for row in data]
    step = f"remove-stripes method={method}"
    result = device.compute(data, step)
    assert result.values["filled_samples"] == 180 + 1 + 3
    assert_close(result.image, device.compute(np.float32(filled), step).image, 1e-6)

    missing = device.compute(np.insert(data, 20, np.nan, axis=0), step).image
    assert np.isnan(missing[20]).all()
    assert relative_error(np.delete(missing, 20, axis=0), result.image) < 0.01


def frequencies_squared(shape, pixel_x, pixel_y):
    return (
        np.fft.fftfreq(shape[-2], pixel_y)[:, None] ** 2 + np.fft.fftfreq(shape[-1], pixel_x) ** 2
    )


def paganin(data, kev, mm, delta_beta, pixel_x, pixel_y):
    """In metres, under a wide border of repeated edges."""
    padded = np.pad(data.astype(float), [(0, 0)] * (data.ndim - 2) + [(200, 200)] * 2, "edge")
    strength = np.pi * 1.23984e-9 / kev * mm * 1e-3 * delta_beta
    response = 1 / (1 + strength * frequencies_squared(padded.shape, pixel_x, pixel_y))
    return np.fft.ifft2(np.fft.fft2(padded) * response).real[..., 200:-200, 200:-200]


@pytest.mark.parametrize("delta_beta", [0, 3, 100, 2000])
@pytest.mark.parametrize("shape", [(90, 131), (5, 2, 70), (1, 50)])
def test_paganin_equals_numpy(device, shape, delta_beta):
    """The limit is the cut at the filter's reach, which white noise shows most."""
    data = noise(*shape)
    step = f"paganin energy=20 distance=50 delta-beta={delta_beta} --pixel-size 2um"
    assert_close(compute(device, data, step), paganin(data, 20, 50, delta_beta, 2e-6, 2e-6), 3e-4)


def test_paganin_undoes_fresnel_propagation(device):
    wavelength, distance, delta_beta = 1.23984e-9 / 20, 0.05, 100
    attenuation = 0.3 * np.exp(-((phantoms.radii(128) / 30) ** 4))
    wave = np.exp(-attenuation / 2 * (1 + 1j * delta_beta))
    chirp = np.pi * wavelength * distance * frequencies_squared(wave.shape, 2e-6, 2e-6)
    measured = abs(np.fft.ifft2(np.fft.fft2(wave) * np.exp(-1j * chirp))) ** 2
    result = device.compute(measured.astype(np.float32), f"paganin {OPTICS} minus-log")
    assert relative_error(-np.log(measured), attenuation) > 0.03
    assert relative_error(result.image, attenuation) < 1e-3


def test_paganin_takes_the_optics_from_the_file(device):
    data = noise(5, 40, 50)
    with h5py.File(device.place("scan.h5"), "w") as file:
        file["exchange/data"] = data
        for name, value, units in [
            ("monochromator/energy", 25.0, "keV"),
            ("sample/detector_distance", 80.0, "mm"),
            ("detector/actual_pixel_size_x", 2.0, "um"),
            ("detector/actual_pixel_size_y", 3.0, "um"),
        ]:
            file[f"measurement/instrument/{name}"] = value
            file[f"measurement/instrument/{name}"].attrs["units"] = units
    result = device.compute("scan.h5", "paganin delta-beta=300")
    assert (result.values["energy"], result.values["distance"]) == (25, 80)
    assert_close(result.image, paganin(data, 25, 80, 300, 2e-6, 3e-6), 3e-4)


def test_paganin_fills_samples_that_are_not_finite(device):
    data = np.full((2, 30, 40), 0.5, np.float32)
    data[1, 3, 0], data[1, 20, 10:14] = np.inf, np.nan
    result = device.compute(data, f"paganin {OPTICS}")
    np.testing.assert_allclose(result.image, 0.5, atol=1e-6)
    assert "not finite" in result.stderr
    data[1, 7] = np.nan
    command = f"run {device.save('gap.npy', data)} paganin {OPTICS} --backend {device.backend}"
    device.fail(1, f"{command} -o out.npy", "paganin", "slice 1", "not finite")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("energy=20 distance=50", "pixel size"),
        ("distance=50 --pixel-size 1um", "energy"),
        ("energy=20 --pixel-size 1um", "distance"),
        ("energy=20 distance=50 --pixel-size 0.001um", "delta-beta"),
    ],
)
def test_paganin_says_what_is_missing(cli, words, cause):
    cli.fail(1, f"run {cli.save('in.npy', noise(9, 9))} paganin {words} -o out.npy", cause)


@pytest.mark.parametrize("shape", SMALL_SHAPES)
@pytest.mark.parametrize(
    "step", ["remove-outliers", "remove-stripes", "remove-stripes method=all", f"paganin {OPTICS}"]
)
def test_constants_of_any_size_stay(device, shape, step):
    np.testing.assert_allclose(compute(device, np.full(shape, 3, np.float32), step), 3, rtol=1e-6)


def test_one_slice_equals_that_of_the_volume(device):
    data = 0.5 + noise(24, 150, 33) / 600
    steps = (
        f"remove-outliers threshold=0.15 remove-stripes method=all size=5 paganin {OPTICS} "
        "minus-log reconstruct center=16"
    )
    volume = device.compute(data, steps).image
    for row in (0, 70, 149):
        alone = device.compute(data, f"{steps} --slices {row}:{row + 1}").image
        assert_close(alone.reshape(33, 33), volume[row], 2e-5)
