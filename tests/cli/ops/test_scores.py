"""dice, roc and similarity against scikit-learn and SciPy."""

import numpy as np
import pytest
from scipy import stats
from scipy.spatial import distance
from sklearn import metrics

from harness import assert_close, documented_steps, noise


def score(device, image, truth, steps):
    device.save("truth.npy", truth)
    return device.compute(image, f"{steps} truth=truth.npy", table=True)


@pytest.mark.parametrize("classes", [4, 700])
def test_dice_of_classes(device, classes):
    truth = np.floor((noise(5, 60, 71) / 255) ** 2 * classes)
    result = np.where(noise(5, 60, 71, seed=1) < 200, truth, np.roll(truth, 1) + 1)
    scored = score(device, result, truth, f"dice --memory {1 if classes < 256 else 2}M")
    true, found = truth.ravel(), result.ravel()
    assert scored.values["dice"] == pytest.approx(metrics.f1_score(true > 0, found > 0))
    assert scored.values["jaccard"] == pytest.approx(metrics.jaccard_score(true > 0, found > 0))
    np.testing.assert_allclose(scored.table["dice"], metrics.f1_score(true, found, average=None))
    present, sizes = np.unique(true, return_counts=True)
    shared = sum(
        ((true == k) & (found == k)).sum() / n**2 for k, n in zip(present, sizes, strict=True)
    )
    total = sum(((found == k).sum() + n) / n**2 for k, n in zip(present, sizes, strict=True))
    assert scored.values["generalized_dice"] == pytest.approx(2 * shared / total)
    np.testing.assert_array_equal(scored.image, result)


@pytest.mark.parametrize(
    ("result", "truth", "dice"),
    [
        ([0, 0, 0, 0], [0, 0, 0, 0], 1),
        ([0, 1, 0, 0], [0, 0, 0, 0], 0),
        ([1, 1, 0, np.nan], [0, 255, 0, 255], 2 / 3),
    ],
    ids=["both-empty", "one-empty", "other-value"],
)
def test_dice_of_masks(device, result, truth, dice):
    scored = score(device, np.float32([result] * 2), np.float32([truth] * 2), "dice")
    assert scored.values["dice"] == pytest.approx(dice)
    assert scored.table["dice"][-1] == pytest.approx(dice)


def two_normals(shape, levels=None):
    random = np.random.default_rng(0)
    truth = random.random(shape) < 0.3
    scores = random.normal(truth, 1)
    return (np.round(scores * levels) if levels else scores).astype(np.float32), truth


@pytest.mark.parametrize(
    ("shape", "levels"), [((40, 50), None), ((5, 200, 300), 3), ((600, 700), None)], ids=str
)
def test_roc(device, shape, levels):
    scores, truth = two_normals(shape, levels)
    result = score(device, scores, truth, "roc")
    assert result.values["auc"] == pytest.approx(
        metrics.roc_auc_score(truth.ravel(), scores.ravel()), abs=1e-12
    )
    fpr, tpr, thresholds = metrics.roc_curve(truth.ravel(), scores.ravel(), drop_intermediate=False)
    for power in range(1, 7):
        assert result.values[f"tpr_1e-{power}"] == pytest.approx(tpr[fpr <= 10.0**-power].max())
    listed = np.searchsorted(-thresholds, -result.table["threshold"][1:].astype(np.float32))
    np.testing.assert_allclose(
        [result.table["fpr"], result.table["tpr"]], [fpr[[0, *listed]], tpr[[0, *listed]]]
    )
    assert len(listed) == len(thresholds) - 1 or 2000 < len(listed) < 10000 < len(thresholds)
    assert (result.table["fpr"][-1], result.table["tpr"][-1]) == (1, 1)


def test_roc_of_known_distributions(device):
    scores, truth = two_normals((1000, 1000))
    assert score(device, scores, truth, "roc").values["auc"] == pytest.approx(0.760, abs=0.002)
    zeros = np.copysign(0 * scores, truth - 0.5)
    assert score(device, zeros, truth, "roc").values["auc"] == 0.5


@pytest.mark.parametrize(
    "shape", [(1, 5), (131, 37), (300, 520), (7, 100, 111), (130, 70, 71)], ids=str
)
@pytest.mark.parametrize("metric", ["cosine", "dice"])
def test_similarity_matrix(device, shape, metric):
    vectors = np.where(noise(*shape, seed=1) < 160, noise(*shape) - 100, 0)
    rows = vectors.reshape(len(vectors), -1).astype(float)
    rows = rows != 0 if metric == "dice" else rows
    result = device.compute(vectors, f"similarity metric={metric}").image
    assert_close(result, 1 - distance.cdist(rows, rows, metric), 3e-6)
    np.testing.assert_array_equal(result, result.T)


@pytest.mark.parametrize(
    ("length", "labels", "output"),
    [
        (24, "labels.txt", "matrix"),
        (24, "labels.npy", "histograms"),
        (5000, "labels.txt", "histograms"),
    ],
)
def test_pairs_of_equal_and_of_different_labels(device, length, labels, output):
    random = np.random.default_rng(0)
    names = random.integers(0, 9, 300)
    vectors = random.normal(size=(9, length))[names] * 2.5 / length**0.5 + random.normal(
        size=(300, length)
    )
    vectors[:, : length // 8] *= 30 if length > 100 else 1
    device.write("labels.txt", "\n".join(map(str, names)))
    device.save("labels.npy", names)
    result = device.compute(
        vectors.astype(np.float32), f"similarity labels={labels} output={output}", True
    )
    is_same, cosines = distance.pdist(names[:, None]) == 0, 1 - distance.pdist(vectors, "cosine")
    assert result.values["auc"] == pytest.approx(metrics.roc_auc_score(is_same, cosines), abs=2e-4)
    for column, chosen in (("same", is_same), ("different", ~is_same)):
        expected = np.bincount((1000 * (cosines[chosen] + 1)).astype(int), minlength=2002)[::-1]
        assert result.table[column].sum() == chosen.sum()
        assert np.abs(np.cumsum(result.table[column] - expected)).max() <= 2  # rounding at an edge
    if output == "histograms":
        np.testing.assert_array_equal(result.image[1], result.table["same"][:0:-1])


def test_many_labelled_vectors_need_no_matrix(device):
    device.save("labels.npy", np.arange(9000) % 50)
    result = device.compute(noise(9000, 16), "similarity labels=labels.npy --memory 8M --threads 2")
    assert result.image.astype(float).sum() == 9000 * 8999 / 2


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ("dice", "truth"),
        ("dice truth=three.npy", "truth"),
        ("roc truth=@input", "truth"),
        ("similarity labels=three.npy", "labels"),
        ("similarity output=histograms", "labels"),
        ("expression formula=v-100 balance", "negative"),
    ],
)
def test_impossible_parameters(cli, steps, cause):
    cli.save("in.npy", noise(20, 31) + 1)
    cli.save("three.npy", noise(1, 3))
    cli.fail(1, f"run in.npy {steps} -o out.npy", cause)


def test_the_walk_through_scores_higher_with_more_photons(device):
    steps = documented_steps("scoring.md", "sample:phantom")
    few, many = (
        device.compute("sample:phantom", steps.replace("=10 ", f"={factor} ")).values["dice"]
        for factor in (1, 100)
    )
    assert few < 0.6 < 0.9 < many


def test_a_hundred_thousand_vectors(gpu):
    random = np.random.default_rng(0)
    names = np.arange(100_000) % 1000
    vectors = random.standard_normal((100_000, 512), np.float32)
    vectors += random.standard_normal((1000, 512), np.float32)[names] / 4
    gpu.save("labels.npy", names)
    result = gpu.compute(vectors, "similarity labels=labels.npy --memory 1G", table=True)
    assert result.table["same"].sum() == 1000 * 100 * 99 / 2
    assert result.table["different"].sum() == 100_000 * 99_900 / 2
    # Cosines are nearly normal with the variance 1 / 512, and 1 / 17 higher for equal labels.
    assert result.values["auc"] == pytest.approx(stats.norm.cdf(16 / 17), abs=0.005)


def test_similarity_of_long_vectors(device):
    rows = noise(203, 4500) - 100
    expected = 1 - distance.cdist(rows.astype(float), rows.astype(float), "cosine")
    assert_close(device.compute(rows, "similarity").image, expected, 3e-6)


def test_similarity_says_that_openblas_is_missing(cli):
    line = f"run {cli.save('in.npy', noise(5, 9))} similarity --backend cpu -o out.npy"
    cli.fail(1, line, "OpenBLAS", **cli.without_library("libopenblas.so.0"))
