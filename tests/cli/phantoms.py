"""Objects whose projections are known in closed form.

Positions count from the middle of the slice, with y upwards. A projection at angle phi integrates
along x cos(phi) + y sin(phi) = s, and bin u lies at s = u - center.
"""

import numpy as np

HALF_TURN = np.arange(180.0)

# value, half-axes a and b, x, y, tilt in degrees; lengths in units of half the slice
ELLIPSES = [
    (1.0, 0.69, 0.88, 0.0, 0.0, 0),
    (-0.8, 0.64, 0.82, 0.0, -0.02, 0),
    (-0.2, 0.11, 0.31, 0.22, 0.0, -18),
    (0.3, 0.16, 0.36, -0.25, 0.1, 18),
    (0.5, 0.1, 0.1, 0.2, -0.5, 0),
]

# value, sigma, x, y in pixels
BLOBS = [(1.0, 3.0, 18, 9), (0.6, 4.0, -14, 16), (0.8, 3.5, -5, -21)]


def grid(size):
    rows, columns = np.indices((size, size))
    return columns - (size - 1) / 2, (size - 1) / 2 - rows


def radii(size):
    return np.hypot(*grid(size))


def rays(size, angles, center):
    center = (size - 1) / 2 if center is None else center
    return np.radians(angles)[:, None], np.arange(size) - center


def disc_sinogram(size=129, angles=HALF_TURN):
    """A centred disc of value 1 and radius 32."""
    _, s = rays(size, angles, None)
    return np.tile(2 * np.sqrt(np.maximum(32**2 - s**2, 0)), (len(angles), 1)).astype(np.float32)


def assert_is_disc(image, value=1.0, share=0.01):
    r = radii(len(image))
    np.testing.assert_allclose(image[r < 24], value, rtol=share)
    assert abs(image[(r > 40) & (r < 60)].mean()) < share * value


def blobs(size):
    x, y = grid(size)
    return sum(
        value * np.exp(-((x - x0) ** 2 + (y - y0) ** 2) / (2 * sigma**2))
        for value, sigma, x0, y0 in BLOBS
    ).astype(np.float32)


def blobs_sinogram(size, angles=HALF_TURN, center=None):
    phi, s = rays(size, angles, center)
    total = 0
    for value, sigma, x0, y0 in BLOBS:
        offset = s - x0 * np.cos(phi) - y0 * np.sin(phi)
        total += value * sigma * np.sqrt(2 * np.pi) * np.exp(-(offset**2) / (2 * sigma**2))
    return total.astype(np.float32)


def ellipses(size, oversampling=4):
    """Averaged over each pixel."""
    x, y = np.array(grid(size * oversampling)) / (size * oversampling / 2)
    fine = np.zeros_like(x)
    for value, a, b, x0, y0, tilt in ELLIPSES:
        turned = (x - x0 + 1j * (y - y0)) * np.exp(-1j * np.radians(tilt))
        fine += value * ((turned.real / a) ** 2 + (turned.imag / b) ** 2 <= 1)
    return fine.reshape(size, oversampling, size, oversampling).mean((1, 3)).astype(np.float32)


def ellipses_sinogram(size, angles=HALF_TURN, center=None, scale=1.0):
    """Averaged over each bin. `scale` shrinks the object."""
    phi, s = rays(size, angles, center)
    unit = scale * size / 2
    phi, s = phi[..., None], (s[:, None] + np.array([-3, -1, 1, 3]) / 8) / unit
    total = 0
    for value, a, b, x0, y0, tilt in ELLIPSES:
        turn = phi - np.radians(tilt)
        reach2 = (a * np.cos(turn)) ** 2 + (b * np.sin(turn)) ** 2
        offset = s - x0 * np.cos(phi) - y0 * np.sin(phi)
        total += 2 * value * a * b * np.sqrt(np.maximum(reach2 - offset**2, 0)) / reach2
    return (unit * total.mean(-1)).astype(np.float32)


def discs_sinogram(discs, size, angles=HALF_TURN, center=None):
    """Of discs (x, y, radius, value added), averaged over each bin."""
    phi, s = rays(size, angles, center)
    phi, s = phi[..., None], s[:, None] + np.array([-3, -1, 1, 3]) / 8
    total = 0
    for x, y, radius, value in discs:
        offset = s - x * np.cos(phi) - y * np.sin(phi)
        total += 2 * value * np.sqrt(np.maximum(radius**2 - offset**2, 0))
    return total.mean(-1).astype(np.float32)


def level(image, x0, y0, radius):
    """The mean within a circle."""
    x, y = grid(len(image))
    return image[np.hypot(x - x0, y - y0) < radius].mean()


# x, y, z, radius, value added; in voxels, with z upwards
BALLS = [(0, 0, 0, 22, 0.01), (11, 6, 1, 5, 0.01), (-8, -11, 2, 4, 0.02), (-4, 12, -2, 5, -0.005)]
SOURCE = 100  # voxels from the axis


def cone_views(
    angles,
    rows,
    bins=64,
    *,
    center=None,
    center_row=None,
    roll=0,
    tilt=0,
    shifts=None,
    balls=BALLS,
    source=SOURCE,
):
    """Averaged over two rays in each bin. Without a source the beam is parallel."""
    center = (bins - 1) / 2 if center is None else center
    center_row = (rows - 1) / 2 if center_row is None else center_row
    dx, dy = (np.zeros((len(angles), 2)) if shifts is None else shifts).T[..., None, None]
    right = np.arange(2 * bins) / 2 - 0.25 - center - dx
    down = np.arange(rows)[:, None] - center_row - dy
    pixel = (right - 1j * down) * np.exp(1j * np.radians(roll))
    spread = 1 / source if source else 0
    ray = np.stack([spread * pixel.real, np.ones(pixel.shape), spread * pixel.imag])
    ray /= np.linalg.norm(ray, axis=0)
    total = 0
    for x, y, z, radius, value in balls:
        turned = (x + 1j * y) * np.exp(-1j * np.radians(angles))[:, None, None]
        leaned = (turned.imag + 1j * z) * np.exp(1j * np.radians(tilt))
        way = np.stack(
            np.broadcast_arrays(turned.real - pixel.real, leaned.real, leaned.imag - pixel.imag)
        )
        miss = (way**2).sum(0) - (way * ray).sum(0) ** 2
        total += 2 * value * np.sqrt(np.maximum(radius**2 - miss, 0))
    return total.reshape(len(angles), rows, bins, 2).mean(-1).astype(np.float32)


def ball_error(image, height=0):
    """The root mean square error away from the edges, of a slice whose voxels are 0.01 cm."""
    x, y = grid(len(image))
    truth, is_flat = 0, np.hypot(x, y) < 27
    for a, b, c, radius, value in BALLS:
        distance = np.sqrt((x - a) ** 2 + (y - b) ** 2 + (height - c) ** 2)
        truth += 100 * value * (distance < radius)
        is_flat &= abs(distance - radius) > 2
    return np.sqrt(np.mean((image - truth)[is_flat] ** 2))
