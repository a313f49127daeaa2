"""Renders the gallery's thumbnails: what each demonstration reads, beside what it makes.

python3 resources/demos/make_thumbnails.py build/slicelens-cli
"""

import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps

FOLDER = Path(__file__).parent
HALF = (296, 272)

# For the left half and the right: how many of the steps run, then further words for the program.
HALVES = {
    "kernel": ("0", "1"),
    "hough": ("2 --show result --colormap inferno --auto-contrast", "2 --overlays"),
    "mixture": ("0", "1"),
    "paint": ("0", "1 --labels tint"),
    "log-polar": ("1", "2"),
    "scan": ("4 radon", "4 --auto-contrast"),
    "cone": ("2 --slices 0:1", "3 --slices 47:48"),
    "pores": ("1 --view surface --clip 0.35 --zoom 1.2", "4 --view surface --zoom 1.3"),
    "em": ("2", "1 em strength=0 iterations=60 center=255.5"),
    "tv": ("3 --auto-contrast", "5 --auto-contrast"),
    "posterior": ("4", "5"),
    "photons": (
        "0 --slices 22:23",
        "1 count=1000000 --slices 24:25 --range 0.001,1 --log --colormap inferno",
    ),
    "hologram": (
        "1 crop x=80 y=80 width=96 height=96",
        "1 output=far-field gaussian --log --colormap inferno",
    ),
    "blur": ("0", "1"),
    "cells": ("1", "7 --labels tint"),
}


def draw_strokes(picture: Image.Image, step: str) -> None:
    colours = re.findall("#[0-9a-f]{6}", step)
    for stroke in re.findall("(?<=[:;])[0-9,.]+", step):
        number, radius, _, _, *points = map(float, stroke.split(","))
        for colour, edge in ("black", 6), (colours[int(number) - 1], 2):
            ImageDraw.Draw(picture).line(points, colour, round(2 * radius + edge), "curve")


def render(program: str, name: str, words: str) -> Image.Image:
    lines = (FOLDER / f"{name}.slicelens").read_text().splitlines()
    source = lines[1].removeprefix("input path=")
    count, *options = words.split()
    steps = shlex.split(" ".join(lines[4 : 4 + int(count)]))
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "half.png"
        command = [program, "run", source, *steps, *options, "-o", str(path)]
        subprocess.run(command, cwd=FOLDER, check=True, stdout=subprocess.DEVNULL)
        picture = Image.open(path).convert("RGB")
    if count == "0" and "strokes:" in lines[4]:
        draw_strokes(picture, lines[4])
    is_strip = max(picture.size) > 1.6 * min(picture.size)
    return picture.resize(HALF) if is_strip else ImageOps.fit(picture, HALF)


def main() -> None:
    program = str(Path(sys.argv[1]).resolve())
    for name, halves in HALVES.items():
        thumbnail = Image.new("RGB", (2 * HALF[0], HALF[1]))
        for side, words in enumerate(halves):
            thumbnail.paste(render(program, name, words), (side * HALF[0], 0))
        thumbnail.save(FOLDER / f"{name}.jpg", quality=80, optimize=True)


if __name__ == "__main__":
    main()
