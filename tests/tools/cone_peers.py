"""Times the cone-beam cases of `slicelens-cli bench`, then ASTRA and LEAP on the same geometry.

    python tests/tools/cone_peers.py CLI cuda|cpu

The peers get a centred ball, and each result is checked against its value. On a GPU their data are
resident there, but for `fdk-stream`. ASTRA has no cone beam on the CPU.
"""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

import numpy as np

SOURCE = 2.5  # from the axis, in widths of the detector
RADIUS = 0.4

# The case, the work, and what must then be 1.
Timed = tuple[str, Callable[[], object], Callable[[], float]]


def ball_view(side: int) -> Any:
    v, u = np.indices((side, side)) - (side - 1) / 2
    source, squares = SOURCE * side, u * u + v * v
    miss = source**2 * squares / (source**2 + squares)
    return 2 * np.sqrt(np.maximum((RADIUS * side) ** 2 - miss, 0)).astype(np.float32)


def count_views(side: int) -> int:
    return side * 45 // 32


def middle(volume: Any) -> float:
    return float(volume[len(volume) // 2, len(volume) // 2, len(volume) // 2])


def astra_cases(side: int, _: bool) -> Iterator[Timed]:
    astra, cupy = import_module("astra"), import_module("cupy")

    def algorithm(name: str, views: Any, volume: Any) -> Callable[[], object]:
        size = len(volume)
        angles = np.linspace(0, 2 * np.pi, count_views(size), endpoint=False)
        geometry = astra.create_proj_geom("cone", 1, 1, size, size, angles, SOURCE * size, 0)
        settings = astra.astra_dict(name)
        settings["ProjectionDataId"] = astra.data3d.link("-sino", geometry, views)
        settings["VolumeDataId" if name == "FP3D_CUDA" else "ReconstructionDataId"] = (
            astra.data3d.link("-vol", astra.create_vol_geom(size, size, size), volume)
        )
        identity = astra.algorithm.create(settings)
        return lambda: astra.algorithm.run(identity)

    views = np.repeat(ball_view(side)[:, None], count_views(side), 1)
    volume = np.zeros((side,) * 3, np.float32)
    yield "fdk-stream", algorithm("FDK_CUDA", views, volume), lambda: middle(volume)

    half = side // 2
    ones, result = cupy.ones((half,) * 3, "f4"), cupy.zeros((half,) * 3, "f4")
    shadows = cupy.zeros((half, count_views(half), half), "f4")
    pair = [algorithm("FP3D_CUDA", shadows, ones), algorithm("BP3D_CUDA", shadows, result)]
    yield (
        "cone-pair",
        lambda: [half_of_pair() for half_of_pair in pair],
        lambda: float(shadows[half // 2, 0, half // 2]) / half,
    )


def leap_cases(side: int, is_gpu: bool) -> Iterator[Timed]:
    def model(size: int, projector: str) -> Any:
        leap = import_module("leapctype").tomographicModels()
        views, center, source = count_views(size), (size - 1) / 2, SOURCE * size
        angles = leap.setAngleArray(views, 360)
        leap.set_conebeam(views, size, size, 2, 2, center, center, angles, source, 2 * source)
        leap.set_volume(size, size, size, 1, 1)
        leap.set_projector(projector)
        leap.set_gpu(0 if is_gpu else -1)
        return leap

    leap = model(side, "VD" if is_gpu else "SF")
    views = np.repeat(ball_view(side)[None], count_views(side), 0)
    volume = np.zeros((side,) * 3, np.float32)
    yield "fdk-stream", lambda: leap.FBP(views, volume), lambda: middle(volume)
    if not is_gpu:
        return
    torch = import_module("torch")
    resident, result = torch.from_numpy(views).cuda(), torch.zeros((side,) * 3, device="cuda")
    yield "fdk", lambda: leap.FBP(resident, result), lambda: middle(result)

    half = side // 2
    matched, ones = model(half, "SF"), torch.ones((half,) * 3, device="cuda")
    shadows = torch.zeros((count_views(half), half, half), device="cuda")
    summed = torch.zeros_like(ones)
    yield (
        "cone-pair",
        lambda: (matched.project(shadows, ones), matched.backproject(shadows, summed)),
        lambda: float(shadows[0, half // 2, half // 2]) / half,
    )


def main() -> None:
    program, backend = sys.argv[1:]
    is_gpu = backend == "cuda"
    cases = ["fdk", "cone-pair", "live-cone"] if is_gpu else ["fdk"]
    subprocess.run([program, "bench", *cases, "--backend", backend], check=True)
    wait = import_module("cupy").cuda.runtime.deviceSynchronize if is_gpu else lambda: None
    for name, peer in [("LEAP", leap_cases), ("ASTRA", astra_cases)][: 1 + is_gpu]:
        for case, work, value in peer(1024 if is_gpu else 256, is_gpu):
            times = []
            for _ in range(2):
                start = time.perf_counter()
                work()
                wait()
                times.append(1000 * (time.perf_counter() - start))
            verdict = "" if abs(value() - 1) < 0.02 else f"  WRONG: {value():.3g} for 1"
            print(f"{case:12}{name:7}{min(times):9.0f} ms{verdict}", flush=True)


if __name__ == "__main__":
    main()
