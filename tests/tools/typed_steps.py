"""Peers for a single step in quotes, to see how they fare where a slider of ours is steep."""

from functools import partial
from importlib import import_module

import numpy as np
from peer import Array, Data, Peer


def split(case: str) -> tuple[str, dict[str, str]]:
    operation, *words = case.split()
    return operation, {key: value for key, _, value in (word.partition("=") for word in words)}


def filters(name: str, ndimage: Array, case: str, image: Array, place: Array) -> list[Peer]:
    match split(case):
        case "median" | "remove-outliers", {"size": size}:
            return [Peer(name, partial(ndimage.median_filter, image, int(size)))]
        case "convolve", {"kernel": "disc", "size": size}:
            disc = import_module("skimage.morphology").disk(int(size) // 2, np.float32)
            return [Peer(name, partial(ndimage.convolve, image, place(disc / disc.sum())))]
    return []


def fetch(image: Array, places: Array) -> list[Array]:
    """Brings the places and their values to the host, where our table is."""
    return [places.get(), image[places[:, 0], places[:, 1]].get()]


def searches(name: str, feature: Array, case: str, image: Array) -> list[Peer]:
    """Local maxima alone, which is less than our steps do."""
    match split(case):
        case "peaks", words:
            reaches = (int(words.get(f"min-{axis}-distance", 9)) for axis in "yx")
            box = np.ones_like(image, bool, shape=[2 * reach + 1 for reach in reaches])
            share = float(words.get("threshold", 0.5))
            find = partial(feature.peak_local_max, footprint=box, threshold_rel=share)
            peers = [Peer(name, partial(find, image))]
            if not isinstance(image, np.ndarray):
                peers.append(Peer(f"{name}, with the table", lambda: fetch(image, find(image))))
            return peers
        case "match-template", {"template": outline, "threshold": least}:
            x, y, width, height = map(int, outline.removeprefix("rect:").split(","))
            score = partial(feature.match_template, image, image[y : y + height, x : x + width])
            return [Peer(name, lambda: feature.peak_local_max(score(), threshold_abs=float(least)))]
    return []


def hough(case: str, edges: Array) -> list[Peer]:
    transform = import_module("skimage.transform")
    match split(case):
        case "hough-lines", {"threshold": share, "angles": "180"}:

            def find_lines() -> object:
                votes, *axes = transform.hough_line(edges)
                least = float(share) * votes.max()
                return transform.hough_line_peaks(votes, *axes, threshold=least)

            return [Peer("scikit-image", find_lines)]
        case "hough-circles", {"max-radius": radius}:
            radii = np.arange(10, int(radius) + 1)
            return [Peer("scikit-image, votes", partial(transform.hough_circle, edges, radii))]
    return []


def on_gpu(case: str, data: Data) -> list[Peer]:
    place, ndimage = import_module("cupy").asarray, import_module("cupyx.scipy.ndimage")
    return filters("CuPy", ndimage, case, place(data.input), place)


def with_cucim(case: str, data: Data) -> list[Peer]:
    image = import_module("cupy").asarray(data.input)
    match split(case):
        case "median", {"size": size}:
            median = import_module("cucim.skimage.filters").median
            return [Peer("cuCIM", partial(median, image, (int(size),) * image.ndim))]
    return searches("cuCIM", import_module("cucim.skimage.feature"), case, image)


def on_cpu(case: str, data: Data) -> list[Peer]:
    return [
        *filters("SciPy", import_module("scipy.ndimage"), case, data.input, np.asarray),
        *searches("scikit-image", import_module("skimage.feature"), case, data.input),
        *hough(case, data.input),
    ]
