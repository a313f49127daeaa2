"""Plain CuPy and PyTorch code for the cases that no library has a function for."""

from functools import partial

import cupy as cp
import torch
from cupyx.scipy import ndimage, signal
from peer import Array, Data, Peer
from torch.nn import functional


def cfar(power: Array) -> object:
    weights = cp.asarray([1] * 8 + [0] * 5 + [1] * 8, cp.float32) * (1e-4 ** (-1 / 16) - 1)
    thresholds = ndimage.correlate1d(power, weights, mode="mirror")
    found = cp.nonzero(power > thresholds)
    return [column.get() for column in (*found, power[found], thresholds[found])]


def equalize(image: Array) -> object:
    low, high = image.aminmax()
    levels = torch.histc(image, 256).cumsum(0) / image.numel()
    position = ((image - low) * (256 / (high - low)) - 0.5).clamp(0, 255)
    left = position.int()
    return torch.lerp(levels[left], levels[(left + 1).clamp(max=255)], position - left)


def clahe(image: Array) -> object:
    low, high = image.aminmax()
    bins = ((image - low) * (256 / (high - low))).int().clamp(max=255)
    side = len(image)
    tile = side // 8
    owner = torch.arange(side, device="cuda", dtype=torch.int32) // tile
    counts = torch.bincount(((owner[:, None] * 8 + owner) * 256 + bins).ravel(), minlength=64 * 256)
    shares = (counts.view(8, 8, 256) / tile**2).clamp(max=0.01)
    curves = (shares + (1 - shares.sum(2, keepdim=True)) / 256).cumsum(2)
    place = (torch.arange(side, device="cuda") + 0.5) * (2 / side) - 1
    grid = torch.stack(torch.broadcast_tensors((bins + 0.5) / 128 - 1, place, place[:, None]), -1)
    return functional.grid_sample(
        curves[None, None], grid[None, None], padding_mode="border", align_corners=False
    )


def balance(matrix: Array) -> object:
    rows = columns = torch.ones(len(matrix), device="cuda")
    for _ in range(10):
        rows = 1 / (matrix @ columns)
        columns = 1 / (rows @ matrix)
    return matrix * rows[:, None] * columns


def balance_in_turn(matrix: Array) -> object:
    for turn in range(20):
        sums = matrix.sum(1 - turn % 2, keepdim=True)
        matrix = matrix / torch.where(sums > 0, sums, 1)
    return matrix


def dice(result: Array, truth: Array) -> object:
    return torch.bincount((result * 2 + truth).int().ravel(), minlength=4).cpu()


def roc(scores: Array, truth: Array) -> object:
    ordered, order = scores.ravel().sort(descending=True)
    ends = torch.nonzero(ordered.diff(append=ordered[-1:] - 1))[:, 0]
    hits = (truth.ravel()[order] != 0).cumsum(0)[ends].double()
    misses = ends + 1 - hits
    return float(torch.trapezoid(hits, misses) / hits[-1] / misses[-1])


def similarity(vectors: Array, labels: Array) -> object:
    """Bands of the upper triangle through cuBLAS; the square on the diagonal is counted twice."""
    units, counts = functional.normalize(vectors), torch.zeros(4002, device="cuda")
    for top in range(0, len(units), 2048):
        bins = torch.addmm(
            torch.tensor(1000.0, device="cuda"), units[top : top + 2048], units[top:].T, alpha=1000
        )
        bins.add_(labels[top : top + 2048, None] == labels[top:], alpha=2001)
        counts += torch.histc(bins, 4002, 0, 4002)
    return counts.cpu()


def match_template(image: Array) -> object:
    template = image[10:42, 20:52] - image[10:42, 20:52].mean()
    products = signal.fftconvolve(image, template[::-1, ::-1], "valid")
    mean, square = (
        ndimage.uniform_filter(plane, 32)[16:-15, 16:-15] for plane in (image, image**2)
    )
    scores = products / cp.sqrt(cp.maximum(square - mean**2, 1e-6) * 1024 * (template**2).sum())
    return cp.argwhere((scores > 0.9) & (scores == ndimage.maximum_filter(scores, 3))).get()


def roi_pool(image: Array, boxes: Array) -> object:
    sums = functional.pad(image.double().cumsum(0).cumsum(1), (1, 0, 1, 0))
    edges = boxes[:, :2, None] + boxes[:, 2:, None] * torch.arange(8, device="cuda") / 7
    starts, ends = edges[..., :-1].floor().long(), edges[..., 1:].ceil().long()
    left, right, top, bottom = (
        starts[:, 0, None],
        ends[:, 0, None],
        starts[:, 1, :, None],
        ends[:, 1, :, None],
    )
    cells = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
    return (cells / ((right - left) * (bottom - top))).cpu()


def expression(image: Array) -> object:
    x = cp.arange(len(image), dtype=cp.float32)
    return cp.sqrt(cp.abs(image)) + cp.sin(x / 16) * cp.cos(x[:, None] / 16)


def deconvolve(image: Array, psf: Array, estimate: Array) -> object:
    ratio = image / signal.fftconvolve(estimate, psf, "same")
    return estimate * signal.fftconvolve(ratio, psf[::-1, ::-1], "same")


def gmm(pixels: Array, means: Array, variances: Array) -> object:
    """One iteration, with both steps as matrix products."""
    squares = pixels**2
    bias = -0.5 * (variances.log() + means**2 / variances).sum(1)
    shares = (bias + pixels @ (means / variances).T - squares @ (0.5 / variances).T).softmax(1)
    return shares.sum(0), shares.T @ pixels, shares.T @ squares


def peers(case: str, data: Data) -> list[Peer]:
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    array = cp.asarray(data.input)
    tensor = torch.as_tensor(array)
    match case.split("-")[0]:
        case "convolve" if len(data.kernel) <= 15:
            weights = torch.as_tensor(data.kernel, device="cuda")[None, None]
            same = partial(functional.conv2d, tensor[None, None], weights, padding="same")
            return [Peer("PyTorch", same)]
        case "deconvolve":
            psf = cp.asarray(data.kernel / data.kernel.sum())
            return [Peer("CuPy", partial(deconvolve, array, psf, cp.ones_like(array)))]
        case "gmm":
            pixels = tensor.reshape(-1, 3).contiguous()
            return [Peer("PyTorch", partial(gmm, pixels, pixels[:8], 100 + 0 * pixels[:8]))]
        case "cfar":
            return [Peer("CuPy", partial(cfar, array))]
        case "equalize":
            return [Peer("PyTorch", partial(equalize, tensor))]
        case "clahe":
            return [Peer("PyTorch", partial(clahe, tensor))]
        case "poisson":
            return [
                Peer("PyTorch", partial(torch.poisson, tensor.clamp(min=0))),
                Peer("CuPy", partial(cp.random.default_rng(0).poisson, cp.maximum(array, 0))),
            ]
        case "balance":
            return [
                Peer("PyTorch, by products", partial(balance, tensor), error=1e-4),
                Peer("PyTorch, by sums", partial(balance_in_turn, tensor), error=1e-4),
            ]
        case "dice":
            return [Peer("PyTorch", partial(dice, (tensor > 140).float(), (tensor > 128).float()))]
        case "roc":
            scores = torch.as_tensor(ndimage.gaussian_filter(array, 2))
            return [Peer("PyTorch", partial(roc, scores, (tensor > 128).float()))]
        case "similarity":
            labels = torch.arange(len(tensor), device="cuda") % 100
            return [Peer("PyTorch", partial(similarity, tensor, labels))]
        case "match" if case == "match-template":
            return [Peer("CuPy", partial(match_template, array))]
        case "roi":
            boxes = torch.as_tensor(data.boxes, device="cuda")
            return [Peer("PyTorch", partial(roi_pool, tensor, boxes))]
        case "expression":
            return [Peer("CuPy", partial(expression, array), error=1e-5)]
    return []
