"""Prints the plot of scoring.md as SVG. Usage: plot_dice.py SLICELENS-CLI"""

import math
import re
import subprocess
import sys

FACTORS = [0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300]
METHODS = [
    ("em strength=0 iterations=30", "EM, 30 iterations", "#c64600"),
    ("reconstruct filter=hann", "filtered back-projection, Hann", "#1a5fb4"),
]
LEFT, RIGHT, TOP, BOTTOM = 56, 580, 16, 296
LOW_POWER, HIGH_POWER = 5, 10


def measure(program: str, method: str, factor: float) -> tuple[float, float]:
    """The photons in the whole scan, and the score."""
    steps = (
        f"threshold value=0.25 as=truth radon from=input count=180 poisson factor={factor} "
        f"statistics expression formula=v/a a={factor} {method} center=255.5 "
        "threshold value=0.25 dice truth=@truth"
    )
    command = [program, "run", "sample:phantom", *steps.split()]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    values = dict(re.findall(r"(\w+)=(\S+)", printed))
    return float(values["sum"]), float(values["dice"])


def place(photons: float, dice: float) -> tuple[float, float]:
    share = (math.log10(photons) - LOW_POWER) / (HIGH_POWER - LOW_POWER)
    return round(LEFT + share * (RIGHT - LEFT), 1), round(BOTTOM - dice * (BOTTOM - TOP), 1)


def print_axes() -> None:
    for step in range(6):
        x, y = place(10 ** (LOW_POWER + step), step / 5)
        print(f'<path d="M{x} {TOP}V{BOTTOM}M{LEFT} {y}H{RIGHT}" stroke="#ddd"/>')
        print(f'<text x="{LEFT - 8}" y="{y + 4}" text-anchor="end">{step / 5}</text>')
        power = f'<tspan dy="-5" font-size="10">{LOW_POWER + step}</tspan>'
        print(f'<text x="{x}" y="{BOTTOM + 20}" text-anchor="middle">10{power}</text>')
    print(f'<text x="318" y="{BOTTOM + 40}" text-anchor="middle">photons in the scan</text>')
    print('<text transform="translate(16 156) rotate(-90)" text-anchor="middle">Dice</text>')


def main(program: str) -> None:
    print('<svg xmlns="http://www.w3.org/2000/svg" width="600" height="344"')
    print('font-family="sans-serif" font-size="13"><rect width="600" height="344" fill="white"/>')
    print_axes()
    for row, (method, title, colour) in enumerate(METHODS):
        points = [place(*measure(program, method, factor)) for factor in FACTORS]
        line = " ".join(f"{x},{y}" for x, y in points)
        print(f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>')
        for x, y in points:
            print(f'<circle cx="{x}" cy="{y}" r="3" fill="{colour}"/>')
        print(f'<text x="376" y="{260 + 20 * row}" fill="{colour}">{title}</text>')
    print("</svg>")


if __name__ == "__main__":
    main(sys.argv[1])
