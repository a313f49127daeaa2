"""Fixtures. A test that takes `device` runs once on each back end; `cli` stays on the CPU."""

import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness", "phantoms")

from harness import Cli  # noqa: E402


@pytest.fixture(scope="session")
def why_no_cuda(tmp_path_factory):
    return Cli(tmp_path_factory.mktemp("probe")).json("devices")["reason"]


@pytest.fixture
def cli(tmp_path):
    return Cli(tmp_path)


@pytest.fixture
def gpu(tmp_path, why_no_cuda):
    if why_no_cuda is not None:
        required = os.environ.get("SLICELENS_REQUIRE_CUDA") == "1"
        (pytest.fail if required else pytest.skip)(f"no GPU: {why_no_cuda}")
    return Cli(tmp_path, "cuda")


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    return request.getfixturevalue("gpu" if request.param == "cuda" else "cli")


@pytest.fixture
def public_file():
    def find(name):
        folder = os.environ.get("SLICELENS_TEST_DATA")
        path = Path(folder or "", name)
        if not folder or not path.exists():
            pytest.skip(f"{name} is absent; set SLICELENS_TEST_DATA")
        return path.resolve()

    return find
