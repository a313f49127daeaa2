"""The folders of CT scanners: numbered projections, and a text file with their geometry."""

import numpy as np
import pytest
import tifffile

from phantoms import ball_error, cone_views

NIKON = """[XTekCT]
Name=part 2
InputSeparator=_
VoxelsX=64
VoxelsZ=9
SrcToObject=10
SrcToDetector=100
DetectorPixelsX=64
DetectorPixelsY=9
DetectorPixelSizeX=1
DetectorPixelSizeY=1
WhiteLevel=50000.0
Projections=120
InitialAngle=0
AngularStep=3
Units=mm
"""
SKYSCAN = """[System]
Camera Pixel Size (um)=  500,0
; a remark
[Acquisition]
Filename Prefix=bone~01
Number of Files=  121
Number Of Rows= 9
Number of Columns= 64
Camera binning=2x2
Optical Axis (line)=  2
Object to Source (mm)=10.000
Camera to Source (mm)=100.000
Reference Intensity=50000
Rotation Step (deg)=3.000
Rotation Direction=CC
"""
WAYGATE = """[CalibValue]
NumberImages=18
[Geometry]
FDD=100.0
FOD=10.0
VoxelSizeX=0.1
VoxelSizeY=0.1
cy=6.0
[CT]
NumberImages=120
RotationSector=360.0
[Trajectory]
Active=0
[Image]
DimX=64
DimY=9
FreeRay=50000
"""


def write_scan(cli, name, text, frames, numbers=range(1, 121), central=4):
    cli.write(f"scan/{name}", text.replace("\n", "\r\n"))
    angles = -3.0 * (np.array(numbers) - numbers[0])
    for number, view in zip(numbers, cone_views(angles, 9, center_row=central), strict=True):
        tifffile.imwrite(
            cli.place(f"scan/{frames.format(number)}"), np.rint(50000 * np.exp(-view)).astype("u2")
        )


@pytest.mark.parametrize(
    ("name", "text", "frames", "numbers", "central"),
    [
        ("a.xtekct", NIKON, "part 2_{:04}.tif", range(1, 121), 4),
        ("a.XTEKCT", NIKON, "renamed{}.tif", range(1, 121), 4),
        ("a.xtekct", NIKON, "part 2_{:04}.tif", [*range(1, 30), *range(32, 121)], 4),
        ("bone~01.log", SKYSCAN, "bone~01{:08}.tif", range(120), 2),
        ("gear.pca", WAYGATE, "gear{:05}.tif", range(1, 122), 6),
    ],
    ids=["nikon", "renamed", "two-missing", "skyscan", "waygate"],
)
def test_a_folder_needs_no_numbers(cli, name, text, frames, numbers, central):
    write_scan(cli, name, text, frames, numbers, central)
    cli.write("scan/other.log", "started\n")
    volume = cli.compute("scan", "--recipe auto").image
    assert ball_error(volume[central]) < 0.03
    assert central == 4 or ball_error(volume[8 - central]) > 2 * ball_error(volume[central])
    np.testing.assert_array_equal(cli.compute(f"scan/{name}", "--recipe auto").image, volume)
    cli.fail(2, f"run scan --table scan/{name} statistics", "part of the input")


def test_the_scanner_s_own_slices_are_no_scan(cli):
    write_scan(cli, "a.xtekct", NIKON, "part 2_{:04}.tif", range(1, 10))
    assert cli.json("info scan")["kind"] == "intensity"


def test_two_scans_in_a_folder(cli):
    write_scan(cli, "a.xtekct", NIKON, "part 2_{:04}.tif")
    write_scan(cli, "gear.pca", WAYGATE, "gear{:05}.tif")
    cli.fail(1, "info scan", "a.xtekct", "gear.pca")
    assert cli.json("info scan/gear.pca")["kind"] == "projections"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (WAYGATE.replace("Active=0", "Active=1"), "angles"),
        (WAYGATE.replace("cy=", "Tilt=30\ncy="), "tilt"),
    ],
)
def test_what_the_file_leaves_open_is_refused(cli, text, cause):
    write_scan(cli, "gear.pca", text, "gear{:05}.tif")
    done = cli.attempt("run scan --recipe auto -o a.npy")
    assert done.returncode == 1
    assert f"reconstruct: {cause}" in done.stderr
