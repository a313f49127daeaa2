"""The peers that are library functions. CuPy and cuCIM mirror SciPy and scikit-image."""

from functools import partial
from importlib import import_module

import numpy as np
from peer import Array, Data, Peer

HOUGH_ANGLES = 1440


def like_scipy(name: str, package: str, case: str, data: Data, place: Array) -> list[Peer]:
    ndimage, signal = import_module(f"{package}.ndimage"), import_module(f"{package}.signal")
    image = place(data.input)
    match case.split("-")[0]:
        case "gaussian":
            return [Peer(name, partial(ndimage.gaussian_filter, image, data.number), 1e-5)]
        case "convolve":
            kernel = place(data.kernel)
            by_fft = Peer(f"{name} FFT", partial(signal.fftconvolve, image, kernel, "same"))
            direct = Peer(name, partial(ndimage.convolve, image, kernel), 1e-5)
            return [direct, by_fft] if data.number <= 15 or name == "CuPy" else [by_fft]
        case "median":
            return [Peer(name, partial(ndimage.median_filter, image, data.number), 0)]
        case "distance" if name == "SciPy":
            return [Peer(name, partial(ndimage.distance_transform_edt, image > 0), 1e-6)]
        case "label":
            mask = image > 127.5
            return [Peer(name, lambda: ndimage.label(mask)[0], 0)]
    return []


def like_skimage(name: str, package: str, case: str, data: Data, place: Array) -> list[Peer]:
    def module(part: str) -> Array:
        return import_module(f"{package}.{part}")

    image = place(data.input)
    match case:
        case "canny":
            return [Peer(name, partial(module("feature").canny, image, 2, 25.5, 51), 0, 2e-4)]
        case "equalize":
            return [Peer(name, partial(module("exposure").equalize_hist, image), 1e-4)]
        case "log-polar":
            warp = partial(module("transform").warp_polar, scaling="log", output_shape=image.shape)
            return [Peer(name, partial(warp, image))]
        case "deconvolve":
            solve = partial(module("restoration").richardson_lucy, image, place(data.kernel))
            return [Peer(name, partial(solve, 3), baseline=partial(solve, 1), iterations=2)]
        case "label":
            mask = image > 127.5
            return [Peer(name, partial(module("measure").label, mask, connectivity=1), 0)]
        case "open-ball":
            return [Peer(name, partial(module("morphology").isotropic_opening, image > 0, 20), 0)]
        case "peaks-plateaus":
            return [
                Peer(name, partial(module("feature").peak_local_max, image, 9, threshold_rel=0.5))
            ]
    return []


def cupy(case: str, data: Data) -> list[Peer]:
    return like_scipy("CuPy", "cupyx.scipy", case, data, import_module("cupy").asarray)


def cucim(case: str, data: Data) -> list[Peer]:
    place, filters = import_module("cupy").asarray, import_module("cucim.skimage.filters")
    if case.startswith("gaussian-"):
        blur = partial(filters.gaussian, place(data.input), sigma=data.number, mode="reflect")
        return [Peer("cuCIM", blur, 1e-5)]
    if case == "distance-volume":
        transform = import_module("cucim.core.operations.morphology").distance_transform_edt
        return [Peer("cuCIM", partial(transform, place(data.input) > 0), 1e-6)]
    if case.startswith("median-"):
        box = (data.number, data.number)
        return [Peer("cuCIM", partial(filters.median, place(data.input), box, mode="reflect"), 0)]
    return like_skimage("cuCIM", "cucim.skimage", case, data, place)


def scipy(case: str, data: Data) -> list[Peer]:
    return like_scipy("SciPy", "scipy", case, data, np.asarray)


def skimage(case: str, data: Data) -> list[Peer]:
    transform = import_module("skimage.transform")

    def find_lines() -> Array:
        angles = np.linspace(-np.pi / 2, np.pi / 2, HOUGH_ANGLES, endpoint=False)
        votes, *axes = transform.hough_line(data.input, angles)
        transform.hough_line_peaks(votes, *axes)
        return votes

    if case == "hough-lines":
        return [Peer("scikit-image", find_lines, 0)]
    if case == "reconstruct":
        return [Peer("scikit-image", partial(transform.iradon, data.input.T))]
    return like_skimage("scikit-image", "skimage", case, data, np.asarray)


def sklearn(case: str, data: Data) -> list[Peer]:
    def fit(iterations: int) -> object:
        options = {"covariance_type": "diag", "init_params": "random_from_data", "tol": 0}
        return mixture(8, reg_covar=10, max_iter=iterations, **options).fit(
            data.input.reshape(-1, 3)
        )

    mixture = import_module("sklearn.mixture").GaussianMixture
    peer = Peer("scikit-learn", partial(fit, 3), baseline=partial(fit, 1), iterations=2)
    return [peer] if case == "gmm" else []


def opencv(case: str, data: Data) -> list[Peer]:
    """Where it does the same job in float32. Its Canny, Hough and labels take only 8 bits."""
    cv2, image = import_module("cv2"), data.input
    reflect = {"borderType": cv2.BORDER_REFLECT}
    match case.split("-")[0]:
        case "gaussian":
            size = (8 * data.number + 1,) * 2
            work = partial(cv2.GaussianBlur, image, size, data.number, **reflect)
            return [Peer("OpenCV", work, 1e-5)]
        case "convolve":
            flipped = data.kernel[::-1, ::-1].copy()
            return [Peer("OpenCV", partial(cv2.filter2D, image, -1, flipped, **reflect), 1e-5)]
        case "median":
            return [Peer("OpenCV", partial(cv2.medianBlur, image, data.number))]
        case "log":
            side = len(image)
            flags = cv2.WARP_POLAR_LOG | cv2.INTER_LINEAR | cv2.WARP_FILL_OUTLIERS
            middle, radius = ((side - 1) / 2,) * 2, side / np.sqrt(2)
            work = partial(cv2.warpPolar, image, image.shape, middle, radius, flags)
            return [Peer("OpenCV", work)]
    return []
