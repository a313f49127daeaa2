"""Times the bench case `photons` on the GPU, then MCX (the package pmcx) on the same cube.

    python tests/tools/photon_peer.py CLI

MCX's time is its own figure for the kernel alone. It stops photons after the usual 5 ns, when they
have 0.4% of their weight; Slicelens starts its roulette there.
"""

import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import numpy as np

ABSORPTION = 0.005
RUNS = 3


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.argv[1], "bench", "photons", "--backend", "cuda", "--no-check"]
        subprocess.run([*command, "--save", folder], check=True)
        ours = np.load(Path(folder) / "photons-result.npy")
    settings = {
        "nphoton": 10**7,
        "vol": np.ones((60, 60, 60), np.uint8),
        "prop": [[0, 0, 1, 1], [ABSORPTION, 1, 0.01, 1.37]],
        "srcpos": [29.5, 29.5, -1],
        "srcdir": [0, 0, 1],
        "issrcfrom0": 1,
        "isreflect": 1,
        "isspecular": 1,
        "issavedet": 0,
        "tstart": 0,
        "tend": 5e-9,
        "tstep": 5e-9,
        "outputtype": "fluence",
    }
    results = [import_module("pmcx").run(settings) for _ in range(RUNS)]
    theirs = np.squeeze(results[0]["flux"]).T
    print(f"MCX {min(result['stat']['runtime'] for result in results):.1f} ms")
    for name, fluence in ("Slicelens", ours), ("MCX", theirs):
        layers = " ".join(f"{fluence[z].sum():.4g}" for z in (0, 5, 20, 50))
        print(f"{name}: absorbed {ABSORPTION * fluence.sum():.4f}; at 0, 5, 20, 50 mm: {layers}")


if __name__ == "__main__":
    main()
