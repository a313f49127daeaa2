"""gmm against scikit-learn, and on mixtures whose answer is known."""

import numpy as np
import pytest
from sklearn.mixture import GaussianMixture

from harness import assert_close

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

# Float32 exponents of about 10 err by 1e-6, and EM carries that through its iterations.
PARAMETER_ERROR = 1e-4


def mixture(channels, shape=(90, 110)):
    """Three overlapping classes with correlated channels, rising in every channel."""
    random = np.random.default_rng(channels)
    classes = random.choice(3, shape, p=[0.5, 0.3, 0.2])
    mixing = 9 * np.eye(channels) + random.uniform(-4, 4, (3, channels, channels))
    scatter = np.einsum("yxij,yxj->yxi", mixing[classes], random.normal(size=(*shape, channels)))
    return (60 + 30 * classes[..., None] + scatter).astype(np.float32)


def columns(table, prefix, channels):
    return np.column_stack([table[f"{prefix}_{channel}"] for channel in range(channels)])


def fit_both(device, channels, covariance, iterations, tolerance, output="labels"):
    """Starts the product and scikit-learn from the same poor guess."""
    image = mixture(channels)
    weights, variance = [0.2, 0.3, 0.5], 150.0
    means = np.repeat([[50.0], [80.0], [135.0]], channels, axis=1)
    names = [f"{name}_{channel}" for name in ("mean", "variance") for channel in range(channels)]
    rows = [["class", "weight", *names]]
    rows += [[k, weights[k], *means[k], *[variance] * channels] for k in range(3)]
    device.write("start.csv", "".join(",".join(map(str, row)) + "\n" for row in rows))
    result = device.compute(
        image.transpose(2, 0, 1),
        f"gmm classes=3 covariance={covariance} init=start.csv iterations={iterations} "
        f"tolerance={tolerance} output={output} --axes CYX",
        table=True,
    )
    unit = np.eye(channels) if covariance == "full" else np.ones(channels)
    pixels = image.reshape(-1, channels).astype(float)
    model = GaussianMixture(
        3,
        covariance_type=covariance,
        max_iter=iterations,
        tol=tolerance,
        weights_init=weights,
        means_init=means,
        precisions_init=np.stack([unit / variance] * 3),
    )
    return result, model.fit(pixels), pixels


@pytest.mark.parametrize(
    ("channels", "covariance", "iterations", "tolerance"),
    [
        (1, "diag", 100, 1e-3),
        (3, "diag", 1, 0),
        (3, "diag", 100, 1e-3),
        (3, "full", 4, 0),
        (3, "full", 100, 1e-3),
        (6, "full", 100, 1e-3),
    ],
)
def test_fit(device, channels, covariance, iterations, tolerance):
    result, model, pixels = fit_both(device, channels, covariance, iterations, tolerance)
    variances = model.covariances_
    if covariance == "full":
        variances = np.diagonal(variances, axis1=1, axis2=2)
    assert result.values["iterations"] == model.n_iter_
    assert list(result.table["class"]) == [0, 1, 2]
    assert_close(result.table["weight"], model.weights_, PARAMETER_ERROR)
    assert_close(columns(result.table, "mean", channels), model.means_, PARAMETER_ERROR)
    assert_close(columns(result.table, "variance", channels), variances, PARAMETER_ERROR)
    assert result.values["log_likelihood"] == pytest.approx(model.score(pixels), abs=1e-4)

    assert result.image.dtype == np.uint32
    best, second = np.sort(model.predict_proba(pixels))[:, :-3:-1].T
    is_clear = best - second > 10 * PARAMETER_ERROR
    np.testing.assert_array_equal(result.image.ravel()[is_clear], model.predict(pixels)[is_clear])


def test_score(device):
    result, model, pixels = fit_both(device, 3, "full", 5, 0, "score")
    assert_close(result.image.ravel(), -model.score_samples(pixels), PARAMETER_ERROR)


def test_posterior(device):
    result, model, pixels = fit_both(device, 1, "diag", 5, 0, "posterior")
    assert_close(result.image.reshape(-1, 3), model.predict_proba(pixels), PARAMETER_ERROR)


def test_mean_colour(device):
    result = device.compute(mixture(3), "gmm classes=3 output=mean-color", table=True)
    colours = np.unique(result.image.reshape(-1, 3), axis=0)
    assert_close(colours, columns(result.table, "mean", 3), 1e-6)


def test_a_saved_table_continues_the_fit(device):
    steps = "gmm classes=3 covariance=full tolerance=0"
    device.compute(mixture(3), f"{steps} iterations=2", table=True)
    device.write("start.csv", device.read("table.csv"))
    resumed = device.compute(mixture(3), f"{steps} iterations=1 init=start.csv", table=True).table
    direct = device.compute(mixture(3), f"{steps} iterations=3", table=True).table
    for name, column in direct.items():
        assert_close(resumed[name], column, PARAMETER_ERROR)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-5, 0), (1, 60000)])
def test_unequal_classes_in_any_unit(device, scale, offset):
    random = np.random.default_rng(0)
    values = random.normal(np.where(random.random((400, 500)) < 0.9, 10, 20), 2)
    image = (values * scale + offset).astype(np.float32)
    result = device.compute(image, "gmm classes=2", table=True)
    np.testing.assert_allclose(result.table["weight"], [0.9, 0.1], atol=0.005)
    assert values[result.image == 0].max() == pytest.approx(15.9, abs=0.1)
    assert values[result.image == 1].min() == pytest.approx(15.9, abs=0.1)


@pytest.mark.parametrize(("levels", "covariance"), [(1, "diag"), (2, "full")])
def test_more_classes_than_values(device, levels, covariance):
    level = np.indices((20, 30, 3))[1] % levels
    steps = f"gmm classes=5 covariance={covariance} output=mean-color"
    result = device.compute((7 + level).astype(np.float32), steps, table=True)
    assert all(np.isfinite(column).all() for column in result.table.values())
    assert result.table["weight"].sum() == pytest.approx(1)
    assert np.isfinite(result.values["log_likelihood"])
    assert_close(result.image, 7 + level, 1e-6)


def test_masked_and_missing_pixels_stay_out_of_the_fit(device):
    image = mixture(1)[..., 0]
    mask = np.ones(image.shape, np.uint8)
    mask[:, :30] = 0
    image[:, :30], image[5, 50] = 5000, np.nan
    device.save("mask.npy", mask)
    table = device.compute(image, "gmm classes=1 mask=mask.npy", table=True).table
    inside = image[:, 30:].astype(float)
    assert table["mean_0"][0] == pytest.approx(np.nanmean(inside), rel=PARAMETER_ERROR)
    assert table["variance_0"][0] == pytest.approx(np.nanvar(inside), rel=PARAMETER_ERROR)


def test_a_fit_on_samples_is_repeatable_and_close(device):
    image = mixture(3, (300, 300))
    steps = "gmm classes=3 samples=5000 seed=7"
    first = device.compute(image, f"{steps} --threads 1", table=True)
    second = device.compute(image, f"{steps} --threads 3", table=True)
    np.testing.assert_equal(first.table, second.table)
    np.testing.assert_allclose(first.table["mean_1"], [60, 90, 120], atol=2)


def test_a_slice_is_labelled_as_in_the_whole_stack(device):
    stack = mixture(1, (8 * 40, 50)).reshape(8, 40, 50) + 6 * np.arange(8)[:, None, None]
    whole = device.compute(stack, "gmm classes=3").image
    part = device.compute(stack, "gmm classes=3 --slices 6:").image
    np.testing.assert_array_equal(part, whole[6:])
