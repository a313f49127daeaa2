"""Another library's way of doing a bench case, and the data that the case had."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

Array = Any


@dataclass
class Peer:
    name: str
    work: Callable[[], Any]
    # Where it must give Slicelens's result: the greatest difference, as a share of the greatest
    # value, and the share of the samples that a threshold may turn.
    error: float | None = None
    flipped: float = 0
    # For a call that iterates: the same call with `iterations` fewer, whose time is taken off.
    baseline: Callable[[], Any] | None = None
    iterations: int = 1


@dataclass
class Data:
    """The files of `slicelens-cli bench --save`."""

    folder: Path
    case: str

    def load(self, part: str) -> Array:
        return np.load(self.folder / f"{self.case}-{part}.npy")

    @cached_property
    def input(self) -> Array:
        return self.load("input")

    @cached_property
    def kernel(self) -> Array:
        return self.load("kernel")

    @cached_property
    def boxes(self) -> Array:
        return np.loadtxt(self.folder / f"{self.case}-boxes.csv", int, delimiter=",", skiprows=1)

    @property
    def number(self) -> int:
        """The sigma or size in the case's name."""
        return 2 if self.case == "gaussian-volume" else int(self.case.rpartition("-")[2])
