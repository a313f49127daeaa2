"""Runs `slicelens-cli bench`, then the installed peers on the very inputs that it had.

    python tests/tools/peers.py CLI [CASE...] [FLAG...]

The words after CLI go to `bench`. On a GPU the peers' data are resident there. On the CPU they may
use as many threads as Slicelens did. A peer that must give the same result is compared with it.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import libraries
import numpy as np
import typed_steps
from peer import Array, Data, Peer

PATIENCE_S = 1.0
MOST_CALLS = 15
Finder = Callable[[str, Data], list[Peer]]


def array_code(case: str, data: Data) -> list[Peer]:
    found: list[Peer] = import_module("array_code").peers(case, data)
    return found


FINDERS: dict[str, list[Finder]] = {
    "cuda": [
        libraries.cupy,
        libraries.cucim,
        array_code,
        typed_steps.on_gpu,
        typed_steps.with_cucim,
    ],
    "cpu": [
        libraries.scipy,
        libraries.skimage,
        libraries.sklearn,
        libraries.opencv,
        typed_steps.on_cpu,
    ],
}


def time_calls(work: Callable[[], Array], is_gpu: bool) -> tuple[float, Array]:
    """The median in ms, without the first call unless that is the only one, and the result."""
    wait = import_module("cupy").cuda.runtime.deviceSynchronize if is_gpu else lambda: None
    times: list[float] = []
    while len(times) < MOST_CALLS and sum(times[is_gpu:]) < PATIENCE_S:
        wait()
        start = time.perf_counter()
        result = work()
        wait()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[1:] or times), result


def agrees(peer: Peer, result: Array, ours: Array, is_gpu: bool) -> bool:
    theirs = (import_module("cupy").asarray(result).get() if is_gpu else result).astype(float)
    differs = ~(abs(theirs - ours) <= (peer.error or 0) * abs(theirs).max())
    return bool(differs.mean() <= peer.flipped)


def report(peer: Peer, data: Data, our_ms: float, is_gpu: bool) -> bool:
    ms, result = time_calls(peer.work, is_gpu)
    if peer.baseline:
        ms = (ms - time_calls(peer.baseline, is_gpu)[0]) / peer.iterations
    is_right = peer.error is None or agrees(peer, result, data.load("result"), is_gpu)
    verdict = "" if peer.error is None else "same result" if is_right else "DIFFERENT RESULT"
    print(f"    {peer.name:22}{ms:10.4g} ms {ms / our_ms:8.3g} x  {verdict}", flush=True)
    return is_right


def limit_threads(threads: int) -> None:
    with suppress(ImportError):
        import_module("cv2").setNumThreads(threads)
    with suppress(ImportError):
        import_module("sklearn.mixture")  # so that its libraries are loaded, and limited too
        import_module("threadpoolctl").threadpool_limits(threads)


def main(cli: str, words: list[str], folder: Path) -> int:
    command = [cli, "bench", *words, "--json", "--save", str(folder)]
    ours = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    print(f"{ours['device']}, size {ours['size']}, {ours['threads']} threads")
    limit_threads(ours["threads"])
    finders, is_right = FINDERS[ours["backend"]], True
    for case in ours["cases"]:
        figures = (f"{key} {case[key] or np.nan:.3g}" for key in ("spread", "floor", "ratio"))
        print(f"{case['name']:26}{case['ms']:10.4g} ms ({', '.join(figures)})", flush=True)
        data = Data(folder, case["name"])
        for find in finders if (folder / f"{data.case}-input.npy").exists() else []:
            try:
                for peer in find(data.case, data):
                    is_right &= report(peer, data, case["ms"], ours["backend"] == "cuda")
            except ImportError as error:
                print(f"    left out from here on: {error}")
                finders = [other for other in finders if other is not find]
    return 0 if is_right else 1


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(sys.argv[1], sys.argv[2:], Path(scratch)))
