"""Times the window from its launch until a 4096 x 4096 picture is on the screen.

    tests/tools/with-display python tests/tools/start_up.py PROGRAM [FLAG...]

The picture is an uncompressed TIFF of one colour, which the script then looks for on the display.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageGrab

COLOUR = (201, 37, 149)
LAUNCHES = 5
PATIENCE_S = 20


def is_on_screen() -> bool:
    screen = np.asarray(ImageGrab.grab(xdisplay=os.environ["DISPLAY"]))[::32, ::32, :3]
    return bool((screen == COLOUR).all(axis=2).any())


def time_launch(command: list[str], home: Path) -> float:
    folders = {f"XDG_{kind}_HOME": str(home) for kind in ("STATE", "DATA", "CONFIG")}
    while is_on_screen():
        time.sleep(0.05)
    start = time.perf_counter()
    with subprocess.Popen(command, env=os.environ | folders) as window:
        try:
            while not is_on_screen():
                if window.poll() is not None or time.perf_counter() - start > PATIENCE_S:
                    sys.exit("the picture did not appear")
            return time.perf_counter() - start
        finally:
            window.kill()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        picture = Path(scratch, "picture.tif")
        Image.new("RGB", (4096, 4096), COLOUR).save(picture)
        for launch in range(LAUNCHES):
            seconds = time_launch([*sys.argv[1:], str(picture)], Path(scratch, str(launch)))
            print(f"{seconds:.2f} s", flush=True)
