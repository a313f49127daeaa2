"""Looks for cliffs: neighbouring slider values, or odd sizes, that cost much more.

    python tests/bench/cliffs.py CLI [FLAG...]

The flags go to `slicelens-cli bench`. Times are in ms, and ! marks one that is more than 1.5 times
its neighbour's.
"""

import json
import subprocess
import sys
from itertools import pairwise

CLIFF = 1.5
ODD_SIZES = [1, 3, 5, 7, 9, 11, 13, 15, 17, 21, 25, 31, 39, 49, 61, 75, 91, 101]
LENGTHS = [1, 1.4, 2, 2.8, 4, 4.3, 5.6, 8, 11, 16, 22, 32, 45, 64]
SLIDERS: dict[str, list[float]] = {
    "gaussian sigma={}": LENGTHS,
    "convolve kernel=disc size={}": [*ODD_SIZES],
    "median size={}": [*range(1, 18), 21, 25, 28, 29, 31, 39],
    "canny sigma={}": LENGTHS[:10],
    "morphology action=top-hat radius={}": LENGTHS,
    "deconvolve psf=airy iterations=2 radius={}": LENGTHS[:10],
    "hough-lines angles={}": [90, 127, 180, 255, 360, 509, 720, 1019, 1440],
    "hough-circles max-radius={}": [14, 20, 28, 40, 56, 80],
    "cfar method=os training={}": [2, 3, 4, 6, 8, 11, 16, 22, 32],
    "clahe size={}": [16, 23, 32, 45, 64, 91, 128, 181, 256],
    "gmm iterations=10 tolerance=0 classes={}": [2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12],
    "threshold value=127.5 watershed min-distance={}": [2, 3, 4, 6, 8, 11, 16, 22, 32],
    "remove-stripes size={}": [*ODD_SIZES[1:]],
    "remove-outliers size={}": [3, 5, 7, 9, 11],
    "log-polar angles={}": [360, 509, 720, 1019, 1440, 2039],
    "em iterations=2 center=100 subsets={}": [1, 2, 3, 4, 6, 8, 11, 16, 22, 32],
}
SIZED = "gaussian convolve median canny deconvolve equalize label log-polar hough-lines gmm"
SIZED += " backproject reconstruct project em"


def bench(cli: str, words: list[str]) -> tuple[int, dict[str, float]]:
    command = [cli, "bench", *words, "--json", "--no-check"]
    report = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return report["size"], {case["name"]: case["ms"] for case in report["cases"]}


def sweep_sliders(cli: str, flags: list[str]) -> None:
    cases = [steps.format(value) for steps, values in SLIDERS.items() for value in values]
    _, times = bench(cli, cases + flags)
    for steps, values in SLIDERS.items():
        row = [times[steps.format(value)] for value in values]
        marks = ["", *("!" if max(pair) > CLIFF * min(pair) else "" for pair in pairwise(row))]
        cells = zip(values, row, marks, strict=True)
        print(steps, *(f"{value}: {ms:.3g}{mark}" for value, ms, mark in cells), sep="  ")


def sweep_sizes(cli: str, flags: list[str]) -> None:
    """Two odd sizes, whose sinograms are odd too, and a tenth of the pixels."""
    usual, times = bench(cli, SIZED.split() + flags)
    if "--size" in flags:
        flags = flags[: flags.index("--size")] + flags[flags.index("--size") + 2 :]
    sizes = [usual - 1, usual + 3, round(usual / 10**0.5)]
    others = [bench(cli, [*SIZED.split(), *flags, "--size", str(size)])[1] for size in sizes]
    print(f"cost per pixel at sizes {sizes}, over that at {usual}")
    for name, ms in times.items():
        costs = (
            other[name] / ms * (usual / size) ** 2
            for size, other in zip(sizes, others, strict=True)
        )
        print(f"{name:24}", *(f"{cost:6.2f}" for cost in costs))


if __name__ == "__main__":
    sweep_sliders(sys.argv[1], sys.argv[2:])
    sweep_sizes(sys.argv[1], sys.argv[2:])
