"""Runs slicelens-cli as a user would, and reads what it wrote."""

import csv
import json
import os
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
TIMEOUT_S = 300


def command_prefix() -> list[str]:
    """SLICELENS_CLI as words. Paths are made absolute, since each test runs in its own folder."""
    words = shlex.split(os.environ.get("SLICELENS_CLI", "")) or [str(ROOT / "build/slicelens-cli")]
    return [os.path.abspath(w) if "/" in w and os.path.exists(w) else w for w in words]


def capped_command_prefix(size: int = 2 << 30) -> list[str]:
    """The program with so many bytes of address space."""
    if "SLICELENS_SANITIZER" in os.environ:
        pytest.skip("a sanitizer reserves terabytes of address space")
    return ["prlimit", f"--as={size}", *command_prefix()]


@dataclass
class Result:
    image: np.ndarray
    table: dict[str, np.ndarray] | None
    steps: list[dict]
    stderr: str

    @property
    def values(self) -> dict[str, float]:
        """The named values of all steps."""
        return {name: value for step in self.steps for name, value in step["values"].items()}


class Cli:
    """The program, in a scratch folder. Commands are strings of shell-style words."""

    def __init__(self, folder: Path, backend: str = "cpu"):
        self.folder = folder
        self.backend = backend

    def start(self, command: str, **environment: str) -> subprocess.Popen:
        return subprocess.Popen(
            [*command_prefix(), *shlex.split(command)],
            cwd=self.folder,
            env={**os.environ, "LC_ALL": "C", "OMP_WAIT_POLICY": "passive", **environment},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def attempt(self, command: str, **environment: str) -> subprocess.CompletedProcess:
        with self.start(command, **environment) as process:
            try:
                stdout, stderr = process.communicate(timeout=TIMEOUT_S)
            finally:
                process.kill()
        return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)

    def succeed(self, command: str, **environment: str) -> subprocess.CompletedProcess:
        done = self.attempt(command, **environment)
        assert done.returncode == 0, done.stderr
        assert "CRITICAL" not in done.stderr
        return done

    def fail(self, status: int, command: str, *causes: str, **environment: str) -> None:
        """Asserts the whole contract of a failure: status, one line that says why, no new file."""
        before = self.files()
        done = self.attempt(command, **environment)
        assert done.returncode == status, done.stderr
        assert done.stdout == ""
        assert len(done.stderr.splitlines()) == 1, done.stderr
        for cause in causes:
            assert cause in done.stderr
        assert self.files() == before

    def json(self, command: str, **environment: str):
        return parse_json(self.succeed(f"{command} --json", **environment).stdout)

    def compute(self, source: np.ndarray | Path | str, steps: str, table: bool = False) -> Result:
        """Runs the steps, and asserts that each ran on this back end."""
        if isinstance(source, np.ndarray):
            source = self.save("input.npy", source)
        done = self.succeed(
            f"run {quote(source)} {steps} --backend {self.backend} -o result.npy "
            f"--report report.json {'--table table.csv' if table else ''}"
        )
        report = parse_json(self.read("report.json"))["steps"]
        assert {step["backend"] for step in report} == {self.backend}
        cells = self.load_table("table.csv") if table else None
        return Result(self.load("result.npy"), cells, report, done.stderr)

    def choices(self, operation: str, parameter: str) -> list[str]:
        parameters = self.json(f"ops {operation}")["parameters"]
        return next(p["choices"] for p in parameters if p["name"] == parameter)

    def without_library(self, name: str) -> dict[str, str]:
        """An environment in which the loader meets a broken file of that name first."""
        self.write(f"lib/{name}", "no library")
        return {"LD_LIBRARY_PATH": f"{self.place('lib')}:{os.environ.get('LD_LIBRARY_PATH', '')}"}

    def files(self) -> set[Path]:
        return set(self.folder.rglob("*"))

    def place(self, name: str) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def save(self, name: str, array: np.ndarray) -> str:
        np.save(self.place(name), array)
        return name

    def write(self, name: str, text: str) -> str:
        self.place(name).write_bytes(text.encode())
        return name

    def read(self, name: str) -> str:
        return (self.folder / name).read_text(encoding="utf-8")

    def load(self, name: str) -> np.ndarray:
        return np.load(self.folder / name)

    def load_picture(self, name: str) -> np.ndarray:
        with Image.open(self.folder / name) as picture:
            return np.asarray(picture.convert("RGB")).astype(int)

    def load_table(self, name: str) -> dict[str, np.ndarray]:
        header, *rows = csv.reader(self.read(name).splitlines())
        columns = np.array(rows, dtype=float).reshape(-1, len(header)).T
        return dict(zip(header, columns, strict=True))


def list_operations() -> dict[str, dict]:
    """What `ops --json` says of each, by name."""
    listing = subprocess.check_output([*command_prefix(), "ops", "--json"], timeout=TIMEOUT_S)
    return {operation["name"]: operation for operation in json.loads(listing)}


def documented_steps(page: str, source: str) -> str:
    """The steps of the page's first command on that input."""
    text = (ROOT / "docs/tutorials" / page).read_text(encoding="utf-8").replace("\\\n", " ")
    return text.split(f"slicelens-cli run {source} ")[1].splitlines()[0].split(" --")[0]


def quote(path: Path | str) -> str:
    return shlex.quote(str(path))


def parse_json(text: str):
    def refuse(constant: str):
        raise ValueError(f"{constant} is not JSON")

    return json.loads(text, parse_constant=refuse)


def noise(*shape: int, seed: int = 0) -> np.ndarray:
    """White noise from 0 to 255: the input on which a misplaced sample shows most."""
    return np.random.default_rng([seed, *shape]).uniform(0, 255, shape).astype(np.float32)


def assert_close(actual: np.ndarray, expected: np.ndarray, share: float) -> None:
    """No sample is further off than `share` of the largest magnitude."""
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=0, atol=share * np.abs(expected).max())


def relative_error(actual: np.ndarray, expected: np.ndarray) -> float:
    assert actual.shape == expected.shape
    return float(np.linalg.norm(actual - expected) / np.linalg.norm(expected))
