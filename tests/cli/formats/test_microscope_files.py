"""CZI, ND2, LIF and DigitalMicrograph."""

import numpy as np
import pytest
from instrument_files import (
    COLOR_RAMP,
    PACKED_RAMPS,
    RAMP,
    czi,
    czi_block,
    dm,
    dm_image,
    lif,
    lif_image,
    nd2,
)

from reading import assert_reads, assert_refuses, channel_colors, counts, describe, write

SERIES = counts(3, 4, 5, 7, 2)  # t, z, y, x, c
CZI_XML = """
<Scaling><Items><Distance Id="X"><Value>2.5E-07</Value></Distance>
<Distance Id="Y"><Value>5e-007</Value></Distance><Distance Id="Z"><Value>2e-6</Value></Distance>
</Items></Scaling><Information><Image><Dimensions>
<Channels><Channel Name="DAPI"><Color>#FF0000FF</Color></Channel>
<Channel Name="A &amp; B"/></Channels>
<S><Scenes><Scene Index="0" Name="A1"/><Scene Index="1" Name="B2"/></Scenes></S>
<T><Positions><Interval><Increment>9</Increment></Interval></Positions></T>
</Dimensions></Image></Information>
<DisplaySetting><Channels><Channel/>
<Channel><Color>#FF8000</Color></Channel></Channels></DisplaySetting>
"""


def czi_series(compression=0, times=()):
    places = reversed(list(np.ndindex(3, 4, 2)))
    blocks = [
        czi_block(SERIES[t, z, ..., c], compression, X=-40, Y=9, T=t, Z=z + 2, C=c)
        for t, z, c in places
    ]
    return czi(blocks, CZI_XML, times)


def summary(cli, name, flags=""):
    found = describe(cli, name, flags)
    return found["pixel_size"], found["time_step"], found["channels"]


def scenes(cli, name):
    return [image["name"] for image in describe(cli, name)["images"]]


@pytest.mark.parametrize("compression", [0, 5, 6])
def test_czi_series(cli, compression):
    assert_reads(cli, write(cli, "a", czi_series(compression)), SERIES)


def test_czi_meaning(cli):
    assert summary(cli, write(cli, "a", czi_series())) == ([0.25, 0.5, 2], 9, ["DAPI", "A & B"])
    assert channel_colors(cli, "a") == ["0000ff", "ff8000"]
    assert describe(cli, write(cli, "b", czi_series(times=[1, 3.5, 6])))["time_step"] == 2.5


@pytest.mark.parametrize(
    "content",
    [
        lambda: czi_series(times=[1, 2, 61]),
        lambda: nd2_series(times=[1000 * time for time in (1, 2, 61) for _ in range(4)]),
    ],
    ids=["czi", "nd2"],
)
def test_a_pause_leaves_no_time_step(cli, content):
    assert_reads(cli, write(cli, "a", content()), SERIES, warning="29 s off even steps")
    assert describe(cli, "a")["time_step"] is None


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_czi_colors_become_rgb(cli, dtype):
    rgb = counts(5, 6, 3, dtype=dtype)
    assert_reads(cli, write(cli, "a", czi([czi_block(rgb)])), rgb)
    assert describe(cli, "a")["color"]


@pytest.mark.parametrize(("pixels", "name"), [(RAMP, "JPEG XR"), (COLOR_RAMP, "JPEG XR, RGB")])
def test_czi_jpeg_xr(cli, pixels, name):
    assert_reads(cli, write(cli, "a", czi([czi_block(pixels, 4, PACKED_RAMPS[name])])), pixels)
    write(cli, "b", czi([czi_block(pixels[1:], 4, PACKED_RAMPS[name])]))
    assert_refuses(cli, "b", "JPEG XR data is damaged")


def czi_mosaic():
    """The second tile lies on top, and a pyramid's level is no tile."""
    tiles = [czi_block(RAMP + 1, X=4, Y=2, M=1), czi_block(RAMP + 2, M=0)]
    return czi([*tiles, czi_block(RAMP, scale=2)])


def test_czi_mosaic_has_invalid_gaps(cli):
    expected = np.zeros((7, 10))
    expected[:5, :6] = RAMP + 2
    expected[2:, 4:] = RAMP + 1
    assert_reads(cli, write(cli, "a", czi_mosaic()), expected)
    mean = cli.compute("a", "statistics").values["mean"]
    assert mean == pytest.approx(expected[expected > 0].mean())


def test_czi_scenes_views_and_unplaced_tiles(cli):
    blocks = [czi_block(RAMP + s + 2 * v, S=s, V=v, X=900 * s) for s, v in np.ndindex(2, 2)]
    assert scenes(cli, write(cli, "a", czi(blocks, CZI_XML))) == [
        "A1 V0",
        "A1 V1",
        "B2 V0",
        "B2 V1",
    ]
    assert_reads(cli, "a", RAMP, warning="--dataset")
    assert_reads(cli, "a", RAMP + 1, "--dataset 'B2 V0'")
    write(cli, "b", czi([czi_block(RAMP + m, M=m) for m in range(2)]))
    assert_reads(cli, "b", RAMP + 1, "--dataset 1")


def test_czi_plane_that_was_not_taken(cli):
    write(cli, "a", czi([czi_block(RAMP, Z=0), czi_block(RAMP, Z=2)]))
    assert_reads(cli, "a", np.stack([RAMP, RAMP * np.nan, RAMP]))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"compression": 2}, "LZW"), ({"pixel_type": 10}, "complex"), ({"packed": b"a"}, "DataSize")],
)
def test_czi_refusals(cli, changes, cause):
    assert_refuses(cli, write(cli, "a", czi([czi_block(RAMP, **changes)])), cause)


TIMES = {"eType": 1, "uLoopPars": {"uiCount": 3, "dPeriod": 500.0, "dStart": 0.0, "dDuration": 0.0}}
SLICES = {"eType": 4, "uLoopPars": {"uiCount": 4, "dZStep": 0.0, "dZLow": 3.0, "dZHigh": 9.0}}
POSITIONS = {
    "eType": 2,
    "uLoopPars": {"uiCount": 3, "Points": [{"dPosName": name} for name in ("A1", "A2", "A3")]},
    "pItemValid": b"\1\0\1",
}
DYES = [("GFP", 0x00FF10, 1), ("mCherry", 0x0000FF, 1)]


def nd2_series(**options):
    return nd2(SERIES.reshape(12, 5, 7, 2), [TIMES, SLICES], DYES, **options)


@pytest.mark.parametrize("options", [{}, {"packed": True}, {"version": 2}])
def test_nd2_series(cli, options):
    assert_reads(cli, write(cli, "a", nd2_series(**options)), SERIES)
    assert summary(cli, "a") == ([0.25, 0.25, 2], 0.5, ["GFP", "mCherry"])
    assert channel_colors(cli, "a") == ["10ff00", "ff0000"]


@pytest.mark.parametrize(("period", "step"), [(501, 0.5), (800, 0.8)])
def test_nd2_time_step_is_what_the_microscope_kept(cli, period, step):
    write(cli, "a", nd2_series(times=[period * (i // 4) + i % 4 for i in range(12)]))
    assert describe(cli, "a")["time_step"] == step


@pytest.mark.parametrize("version", [2, 3])
def test_nd2_positions_inside_time(cli, version):
    frames = counts(3, 2, 5, 7, 1)
    write(cli, "a", nd2(frames.reshape(6, 5, 7, 1), [TIMES, POSITIONS], version=version))
    assert scenes(cli, "a") == ["A1", "A3"]
    assert_reads(cli, "a", frames[:, 1, ..., 0], "--dataset A3")


def test_nd2_phases_and_a_spectral_loop(cli):
    periods = [
        {"uiCount": count, "dPeriod": period} for count, period in [(2, 1.0), (9, 1.0), (1, 7.0)]
    ]
    phases = {"eType": 8, "uLoopPars": {"pPeriod": periods, "pPeriodValid": b"\1\0\1"}}
    spectrum = {"eType": 6, "uLoopPars": {"uiCount": 2}}
    write(cli, "a", nd2(SERIES.reshape(12, 5, 7, 2), [phases, spectrum, SLICES], DYES))
    assert_reads(cli, "a", SERIES)
    assert describe(cli, "a")["time_step"] is None


def test_nd2_run_that_was_stopped(cli):
    expected = SERIES[:2].astype("f4")
    expected[1, 2:] = np.nan
    assert_reads(
        cli, write(cli, "a", nd2(SERIES.reshape(12, 5, 7, 2)[:6], [TIMES, SLICES])), expected
    )


@pytest.mark.parametrize("loops", [[TIMES, SLICES], [SLICES]], ids=["timed", "untimed"])
def test_nd2_run_that_went_on(cli, loops):
    expected = counts(8, 4, 5, 7, dtype="f4")
    write(cli, "a", nd2(expected.reshape(32, 5, 7, 1)[:-1], loops))
    expected[-1, -1] = np.nan
    assert_reads(cli, "a", expected)


def test_nd2_frames_outside_any_loop_are_times(cli):
    frames = counts(4, 5, 7, 1, dtype="f4")
    assert_reads(cli, write(cli, "a", nd2(frames)), frames[..., 0])
    assert describe(cli, "a")["axes"] == "TYX"


def test_nd2_color_camera(cli):
    assert_reads(
        cli, write(cli, "a", nd2([COLOR_RAMP[..., ::-1]], channels=[("", 0, 3)])), COLOR_RAMP
    )
    assert describe(cli, "a")["color"]


def test_nd2_refusals(cli):
    assert_refuses(cli, write(cli, "a", nd2_series(eCompression=1)), "lossy")
    assert_refuses(cli, write(cli, "b", nd2_series(uiWidthBytes=4)), "uiWidthBytes")
    assert_refuses(cli, write(cli, "c.nd2", b"\0\0\0\x0cjP  \r\n\x87\n"), "JPEG 2000")


DETECTORS = """<Attachment Name="HardwareSetting"><ATLConfocalSettingDefinition>
<Spectro><MultiBand Channel="1" DyeName="Leica/FITC"/><MultiBand Channel="3" DyeName=""/></Spectro>
<DetectorList><Detector Name="PMT 1" Channel="1" IsActive="1"/><Detector Channel="2" IsActive="0"/>
<Detector Name="HyD 3" Channel="3" IsActive="1"/></DetectorList>
</ATLConfocalSettingDefinition></Attachment>"""


def lif_series(version=2, order=(0, 1, 4, 2, 3)):
    axes = [(4, 3, 2, 1, 0)[axis] for axis in order]
    steps = {1: 2.5e-7, 2: 5e-7, 3: -2e-6, 4: 1.5}
    stack = lif_image("stack", SERIES.transpose(order).copy(), axes, steps, extra=DETECTORS)
    return lif([stack, lif_image("tiles", SERIES[0, :2, ..., 0].copy(), [10, 2, 1])], version)


@pytest.mark.parametrize(("version", "order"), [(2, (0, 1, 4, 2, 3)), (1, (4, 1, 0, 2, 3))])
def test_lif_series_and_tiles(cli, version, order):
    assert_reads(cli, write(cli, "a", lif_series(version, order)), SERIES, warning="--dataset")
    assert summary(cli, "a") == ([0.25, 0.5, 2], 1.5, ["FITC", "HyD 3"])
    assert channel_colors(cli, "a", "--dataset 0") == ["00ff00", "ff00ff"]
    assert scenes(cli, "a") == ["set/stack", "set/tiles/0", "set/tiles/1"]
    assert_reads(cli, "a", SERIES[0, 1, ..., 0], "--dataset set/tiles/1")


def test_lif_color_camera_with_padded_rows(cli):
    padded = counts(5, 8, 3, dtype="u1")
    write(cli, "a", lif([lif_image("rgb", padded[:, :7], [2, 1, 0], tags=[3, 2, 1])]))
    assert_reads(cli, "a", padded[:, :7, ::-1])
    assert describe(cli, "a")["color"]


def test_lif_shows_the_plane_that_was_scanned(cli):
    scan = counts(4, 5, 7, dtype="f4")
    write(cli, "a", lif([lif_image("xzy", scan, [2, 3, 1], {1: 1e-6, 2: 2e-6, 3: 3e-6})]))
    assert_reads(cli, "a", scan)
    assert describe(cli, "a")["pixel_size"] == [1, 3, 2]


def test_lif_wavelengths_are_channels(cli):
    scan = counts(4, 5, 7)
    assert_reads(
        cli, write(cli, "a", lif([lif_image("xyl", scan, [5, 2, 1])])), scan.transpose(1, 2, 0)
    )


@pytest.mark.parametrize(
    ("version", "order", "dtype"), [(3, "<", "u2"), (3, ">", "i2"), (4, "<", "f4"), (4, "<", "u1")]
)
def test_dm_image(cli, version, order, dtype):
    pixels = counts(5, 7, dtype=dtype)
    write(cli, "a", dm([dm_image(pixels, [(0.25, "nm"), (0.5, "µm")])], version, order))
    assert_reads(cli, "a", pixels)
    assert describe(cli, "a")["pixel_size"] == [0.00025, 0.5]


@pytest.mark.parametrize(
    ("unit", "meta", "axes"),
    [("µm", {}, "ZYX"), ("s", {}, "TYX"), ("", {"IsSequence": 1}, "TYX"), ("keV", {}, "CYX")],
)
def test_dm_third_axis(cli, unit, meta, axes):
    write(cli, "a", dm([dm_image(counts(2, 5, 7), [(1, "µm"), (1, "µm"), (3, unit)], **meta)]))
    found = describe(cli, "a")
    assert found["axes"] == axes
    assert found["pixel_size"] == [1, 1, 3][: 2 + (axes == "ZYX")]
    assert found["time_step"] == (3 if unit == "s" else None)


def test_dm_diffraction_has_no_pixel_size(cli):
    write(cli, "a", dm([dm_image(RAMP, [(0.1, "1/nm")] * 2)]))
    assert describe(cli, "a")["pixel_size"] is None


def test_dm_wavelengths_are_no_pixel_size(cli):
    write(cli, "a", dm([dm_image(RAMP, [(0.5, "nm"), (2, "µm")], Format="Spectrum image")]))
    assert describe(cli, "a")["pixel_size"] is None


def test_dm_several_images_and_colors(cli):
    packed = COLOR_RAMP.astype("i4") @ np.array([1 << 16, 1 << 8, 1], "i4")
    write(cli, "a", dm([dm_image(RAMP), dm_image(packed, name="colours", data_type=23)]))
    assert_reads(cli, "a", COLOR_RAMP, "--dataset colours")
    assert_refuses(cli, write(cli, "b", dm([dm_image(RAMP, data_type=3)])), "complex")


@pytest.mark.parametrize(
    "content", [czi_series(), nd2_series(), lif_series(), dm([dm_image(RAMP)])], ids=range(4)
)
def test_truncated(cli, content):
    assert_refuses(cli, write(cli, "a", content[: len(content) * 9 // 10]), "truncated")
