"""Looks for cliffs: neighbouring slider values, or odd sizes, that cost much more.

    python tests/tools/cliffs.py CLI [PATTERN...] [FLAG...]

A pattern picks the sliders whose steps contain it, or is `sizes`. The flags go to
`slicelens-cli bench`. Times are in ms, and ! marks one that is more than 1.5 times its neighbour's.
Neighbours are an eighth apart, or the next whole or odd number.
"""

import json
import subprocess
import sys
from itertools import chain, pairwise, takewhile
from math import ceil, log

CLIFF = 1.5
STEP = 1.125
RETRIES = 4


def reals(first: float, last: float) -> list[float]:
    """Each an eighth above the one before."""
    rising = (first * STEP**i for i in range(ceil(log(last / first, STEP))))
    return [*(float(f"{value:.3g}") for value in rising), last]


def wholes(first: int, last: int) -> list[float]:
    return sorted({round(value) for value in reals(first, last)})


def odds(first: int, last: int) -> list[float]:
    return sorted({round(value) | 1 for value in reals(first, last)})


def shares(first: float, last: float) -> list[float]:
    """In steps of a twentieth."""
    return [step / 20 for step in range(round(20 * first), round(20 * last) + 1)]


# The sliders that change a step's work, from end to end. Iterations only multiply it.
SLIDERS: dict[str, list[float]] = {
    "gaussian sigma={}": reals(0.25, 64),
    "gaussian axes=xyz sigma={}": reals(0.25, 16),
    "convolve kernel=disc size={}": odds(1, 101),
    "convolve kernel=box size={}": odds(1, 101),
    "convolve kernel=gabor angle=30 wavelength={}": reals(2, 64),
    "median size={}": [*range(1, 15), *wholes(15, 43)],
    "median axes=xyz size={}": [*range(1, 16)],
    "canny sigma={}": reals(0.5, 16),
    "morphology action=top-hat radius={}": reals(1, 200),
    "morphology shape=square radius={}": wholes(1, 200),
    "deconvolve iterations=2 sigma={}": reals(0.3, 12),
    "deconvolve psf=airy iterations=2 radius={}": reals(1, 30),
    "hough-lines angles={}": wholes(45, 1440),
    "hough-lines min-distance={}": wholes(1, 100),
    "hough-lines min-angle={}": wholes(1, 90),
    "hough-lines threshold={}": shares(0, 1),
    "hough-circles max-radius={}": wholes(14, 300),
    "hough-circles max-radius=40 threshold={}": shares(0.2, 1),
    "peaks min-x-distance={}": wholes(1, 100),
    "peaks threshold={}": shares(0, 1),
    "cfar pfa={}": reals(1e-6, 0.1),
    "cfar training={}": wholes(1, 24),
    "cfar method=os training={}": wholes(1, 24),
    "cfar window=box training={}": wholes(1, 24),
    "match-template template=rect:20,10,32,32 threshold={}": shares(0.1, 1),
    "equalize bins={}": wholes(4, 4096),
    "clahe size={}": wholes(16, 1024),
    "clahe bins={}": wholes(16, 1024),
    "expression formula=max(v,0) poisson factor={}": reals(0.001, 1000),
    "gmm iterations=10 tolerance=0 classes={}": [*range(2, 13)],
    "gmm iterations=10 tolerance=0 samples={}": wholes(1000, 10**7),
    "threshold value=127.5 label min-size={}": [1, 2, 3, 10, 100, 1000, 10000],
    "threshold value=127.5 watershed min-distance={}": wholes(1, 100),
    "bin factor={}": [*range(1, 17)],
    "transform angle={}": [*range(0, 91, 5)],
    "transform scale={}": reals(0.25, 4),
    "log-polar angles={}": wholes(90, 4096),
    "remove-stripes size={}": odds(1, 81),
    "remove-stripes method=all large-size={}": odds(11, 201),
    "remove-outliers size={}": odds(3, 9),
    "paganin delta-beta={}": reals(1, 3000),
    "radon count={}": wholes(2, 1800),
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


def sweep_sliders(cli: str, patterns: list[str], flags: list[str]) -> None:
    for steps, values in SLIDERS.items():
        if patterns and not any(pattern in steps for pattern in patterns):
            continue
        row = time_slider(cli, [steps.format(value) for value in values], flags)
        marks = ["", *("!" if is_cliff(pair) else "" for pair in pairwise(row))]
        cells = zip(values, row, marks, strict=True)
        figures = (f"{value:g}: {ms:.3g}{mark}" for value, ms, mark in cells)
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


def main(cli: str, *words: str) -> None:
    patterns = list(takewhile(lambda word: not word.startswith("-"), words))
    flags = list(words[len(patterns) :])
    sweep_sliders(cli, patterns, flags)
    if not patterns or "sizes" in patterns:
        sweep_sizes(cli, flags)


if __name__ == "__main__":
    main(*sys.argv[1:])
