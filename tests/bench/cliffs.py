"""Looks for cliffs: neighbouring slider values, or odd sizes, that cost much more.

    python tests/bench/cliffs.py CLI [FLAG...]

The flags go to `slicelens-cli bench`. Times are in ms, and ! marks one that is more than 1.5 times
its neighbour's. Neighbours are an eighth apart, or the next whole or odd number.
"""

import json
import subprocess
import sys
from itertools import chain, pairwise
from math import log

CLIFF = 1.5
STEP = 1.125
RETRIES = 6


def reals(first: float, last: float) -> list[float]:
    """Each an eighth above the one before."""
    return [round(first * STEP**i, 2) for i in range(round(log(last / first, STEP)) + 1)]


def wholes(first: int, last: int) -> list[float]:
    return sorted({round(value) for value in reals(first, last)})


def odds(first: int, last: int) -> list[float]:
    return sorted({round(value) | 1 for value in reals(first, last)})


SLIDERS: dict[str, list[float]] = {
    "gaussian sigma={}": reals(1, 64),
    "convolve kernel=disc size={}": odds(1, 101),
    "median size={}": [*range(1, 15), *wholes(15, 43)],
    "canny sigma={}": reals(1, 16),
    "morphology action=top-hat radius={}": reals(1, 64),
    "deconvolve psf=airy iterations=2 radius={}": reals(1, 16),
    "hough-lines angles={}": wholes(90, 1440),
    "hough-circles max-radius={}": wholes(14, 100),
    "cfar method=os training={}": wholes(2, 32),
    "clahe size={}": wholes(16, 256),
    "gmm iterations=10 tolerance=0 classes={}": [*range(2, 13)],
    "threshold value=127.5 watershed min-distance={}": wholes(2, 32),
    "remove-stripes size={}": odds(3, 101),
    "remove-outliers size={}": odds(3, 11),
    "log-polar angles={}": wholes(360, 2048),
    "em iterations=2 center=100 subsets={}": wholes(1, 32),
}
SIZED = "gaussian convolve median canny deconvolve equalize label log-polar hough-lines gmm"
SIZED += " backproject reconstruct project em"


def bench(cli: str, words: list[str]) -> tuple[int, dict[str, float]]:
    command = [cli, "bench", *words, "--json", "--no-check"]
    report = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return report["size"], {case["name"]: case["ms"] for case in report["cases"]}


def is_cliff(pair: tuple[float, float]) -> bool:
    return max(pair) > CLIFF * min(pair)


def time_slider(cli: str, cases: list[str], flags: list[str]) -> list[float]:
    """Both sides of a cliff are timed again and keep their least time, which rules out noise."""
    _, times = bench(cli, cases + flags)
    for _ in range(RETRIES):
        steep = [(a, b) for a, b in pairwise(cases) if is_cliff((times[a], times[b]))]
        if not steep:
            break
        _, again = bench(cli, [*dict.fromkeys(chain(*steep)), *flags])
        times |= {case: min(ms, times[case]) for case, ms in again.items()}
    return [times[case] for case in cases]


def sweep_sliders(cli: str, flags: list[str]) -> None:
    for steps, values in SLIDERS.items():
        row = time_slider(cli, [steps.format(value) for value in values], flags)
        marks = ["", *("!" if is_cliff(pair) else "" for pair in pairwise(row))]
        cells = zip(values, row, marks, strict=True)
        figures = (f"{value}: {ms:.3g}{mark}" for value, ms, mark in cells)
        print(steps, *figures, sep="  ", flush=True)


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
