"""DICOM slices and series, as pydicom writes them."""

import io

import numpy as np
import pytest
from instrument_files import COLOR_RAMP, PACKED_RAMPS, RAMP
from PIL import Image
from pydicom import Dataset, FileMetaDataset, encaps, uid
from pydicom.pixels import apply_color_lut, pack_bits

from reading import assert_reads, assert_refuses, counts, describe, write

STACK = counts(4, 5, 6, dtype="i2")


def item(**values):
    dataset = Dataset()
    for keyword, value in values.items():
        setattr(dataset, keyword, value)
    return dataset


def image(pixels, syntax=uid.ExplicitVRLittleEndian, **values):
    bits = 8 * pixels.itemsize
    usual = {
        "SOPClassUID": uid.CTImageStorage,
        "SOPInstanceUID": "1.2.3",
        "SeriesInstanceUID": "1.2.4",
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "Rows": 5,
        "Columns": 6,
        "BitsAllocated": bits,
        "BitsStored": bits,
        "HighBit": bits - 1,
        "PixelRepresentation": int(pixels.dtype.kind == "i"),
        "PixelSpacing": [0.5, 0.25],
        "PixelData": pixels.tobytes(),
    }
    dataset = item(**usual | values)
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = syntax
    return dataset


def save(cli, name, dataset):
    dataset.save_as(cli.place(name), enforce_file_format=True)
    return name


@pytest.mark.parametrize("has_length", [True, False])
@pytest.mark.parametrize(
    "syntax", [uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian, uid.ExplicitVRBigEndian]
)
def test_slice_with_an_icon(cli, syntax, has_length):
    stored = STACK[0].astype("<i2" if syntax.is_little_endian else ">i2")
    icon = item(Rows=2, Columns=2, BitsAllocated=8, RescaleSlope=9, PixelData=bytes(4))
    dataset = image(stored, syntax, RescaleSlope=0.5, RescaleIntercept=-1024)
    dataset.IconImageSequence = [icon]
    dataset["IconImageSequence"].is_undefined_length = not has_length
    icon.is_undefined_length_sequence_item = not has_length
    assert_reads(cli, save(cli, "IM1", dataset), STACK[0] * 0.5 - 1024)
    assert describe(cli, "IM1")["pixel_size"] == [250, 500]


def test_file_without_a_preamble(cli):
    dataset = image(STACK[0])
    del dataset.file_meta
    dataset.save_as(cli.place("old"), implicit_vr=True, little_endian=True)
    assert_reads(cli, "old", STACK[0])


@pytest.mark.parametrize("dtype", ["i2", "u2"])
def test_unused_high_bits_are_dropped(cli, dtype):
    stored = counts(5, 6, dtype=dtype)
    save(cli, "a.dcm", image(stored, BitsStored=12, HighBit=11))
    assert_reads(cli, "a.dcm", (stored << 4) >> 4)


@pytest.mark.parametrize("is_planar", [0, 1])
def test_color(cli, is_planar):
    rgb = counts(5, 6, 3, dtype="u1")
    stored = rgb.transpose(2, 0, 1) if is_planar else rgb
    model = {"SamplesPerPixel": 3, "PhotometricInterpretation": "RGB"}
    assert_reads(
        cli, save(cli, "a.dcm", image(stored, PlanarConfiguration=is_planar, **model)), rgb
    )


def luma_and_chroma(model):
    stored = counts(2, 5, 6, 2 if model.endswith("422") else 3, dtype="u1")
    color = {"SamplesPerPixel": 3, "PhotometricInterpretation": model, "PlanarConfiguration": 0}
    return image(stored, NumberOfFrames=2, **color)


@pytest.mark.parametrize("model", ["YBR_FULL", "YBR_FULL_422"])
def test_luma_and_chroma_become_rgb(cli, model):
    dataset = luma_and_chroma(model)
    assert_reads(cli, save(cli, "a.dcm", dataset), dataset.pixel_array)


def with_palette(entry_type):
    dataset = image(counts(5, 6, dtype="u1"), PhotometricInterpretation="PALETTE COLOR")
    tables = counts(3, 200, dtype=entry_type)
    for color, table in zip(["Red", "Green", "Blue"], tables, strict=True):
        name = f"{color}PaletteColorLookupTable"
        dataset.add_new(f"{name}Descriptor", "US", [200, 20, 8 * table.itemsize])
        dataset.add_new(f"{name}Data", "OW", table.tobytes())
    return dataset


@pytest.mark.parametrize("entry_type", ["u1", "u2"])
def test_palette_gives_its_colors(cli, entry_type):
    dataset = with_palette(entry_type)
    assert_reads(cli, save(cli, "a.dcm", dataset), apply_color_lut(dataset.pixel_array, dataset))
    del dataset.GreenPaletteColorLookupTableData
    assert_refuses(cli, save(cli, "b.dcm", dataset), "palette is missing")


def segmentation(mask):
    bits = {"BitsAllocated": 1, "BitsStored": 1, "HighBit": 0, "PixelData": pack_bits(mask)}
    return image(mask, NumberOfFrames=len(mask), **bits)


def test_frames_of_single_bits_share_bytes(cli):
    mask = (STACK > 0).astype("u1")
    assert_reads(cli, save(cli, "a.dcm", segmentation(mask)), mask)


@pytest.mark.parametrize("kind", ["OB", "OW"])
@pytest.mark.parametrize("dtype", ["u1", "i1"])
def test_bytes_of_a_big_endian_file(cli, dtype, kind):
    pixels = counts(2, 5, 7, dtype=dtype)
    stored = pixels.ravel().view("u2").byteswap().view(dtype) if kind == "OW" else pixels
    dataset = image(stored, uid.ExplicitVRBigEndian, NumberOfFrames=2, Columns=7)
    dataset["PixelData"].VR = kind
    assert_reads(cli, save(cli, "a.dcm", dataset), pixels)


def packed(pixels, syntax, frames, pieces=1, has_table=True, **values):
    stored = encaps.encapsulate(frames, pieces, has_table)
    return image(pixels, syntax, PixelData=stored, NumberOfFrames=len(frames), **values)


def picture_bytes(pixels, kind, **options):
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, kind, **options)
    return buffer.getvalue()


def test_stream_of_bytes_in_an_image_of_words(cli):
    pixels = counts(5, 6, dtype="u1")
    frames = [picture_bytes(pixels, "JPEG2000", no_jp2=True)]
    dataset = packed(pixels.astype("u2"), uid.JPEG2000Lossless, frames, BitsStored=8, HighBit=7)
    assert_reads(cli, save(cli, "a.dcm", dataset), pixels)


@pytest.mark.parametrize("syntax", [uid.JPEG2000Lossless, uid.JPEGLSLossless])
def test_stream_of_another_shape(cli, syntax):
    frame = PACKED_RAMPS["JPEG-LS"]
    if syntax == uid.JPEG2000Lossless:
        frame = picture_bytes(RAMP, "JPEG2000", no_jp2=True)
    save(cli, "a.dcm", packed(RAMP, syntax, [frame], Rows=6, Columns=5))
    assert_refuses(cli, "a.dcm", "damaged")


def colors(model):
    return {"SamplesPerPixel": 3, "PhotometricInterpretation": model, "PlanarConfiguration": 0}


@pytest.mark.parametrize(
    ("syntax", "name"), [(uid.JPEGLSLossless, "JPEG-LS"), (uid.JPEGLosslessSV1, "JPEG")]
)
def test_lossless_jpeg(cli, syntax, name):
    dataset = packed(RAMP, syntax, [PACKED_RAMPS[name]], RescaleIntercept=-1000)
    assert_reads(cli, save(cli, "a.dcm", dataset), RAMP - 1000.0)
    assert_refuses(cli, save(cli, "b.dcm", packed(RAMP, syntax, [b"packed"])), name, "damaged")


@pytest.mark.parametrize(("pieces", "has_table"), [(1, False), (3, True), (3, False)])
def test_jpeg_2000_frames_in_fragments(cli, pieces, has_table):
    stack = counts(4, 5, 6)
    frames = [picture_bytes(frame, "JPEG2000", no_jp2=True) for frame in stack]
    dataset = packed(stack, uid.JPEG2000Lossless, frames, pieces, has_table)
    assert_reads(cli, save(cli, "a.dcm", dataset), stack)


def test_jpeg_2000_colors(cli):
    frame = picture_bytes(COLOR_RAMP, "JPEG2000", no_jp2=True, mct=1)
    dataset = packed(COLOR_RAMP, uid.JPEG2000Lossless, [frame], **colors("YBR_RCT"))
    assert_reads(cli, save(cli, "a.dcm", dataset), COLOR_RAMP)


@pytest.mark.parametrize("model", ["YBR_FULL_422", "RGB"])
def test_baseline_jpeg_becomes_rgb(cli, model):
    """Some writers name the colours as they were before the compression."""
    frame = picture_bytes(COLOR_RAMP // np.uint8([1, 2, 4]), "JPEG", quality=98, subsampling=0)
    save(cli, "a.dcm", packed(COLOR_RAMP, uid.JPEGBaseline8Bit, [frame], **colors(model)))
    cli.succeed("run a.dcm -o b.npy")
    np.testing.assert_allclose(cli.load("b.npy"), Image.open(io.BytesIO(frame)), atol=1)


def run_length_coded(pixels, **values):
    dataset = image(pixels, NumberOfFrames=len(pixels), **values)
    dataset.compress(uid.RLELossless)
    return dataset


def test_run_lengths(cli):
    assert_reads(cli, save(cli, "a.dcm", run_length_coded(STACK)), STACK)
    for dtype in "u1", "u2":
        rgb = counts(2, 5, 6, 3, dtype=dtype)
        assert_reads(cli, save(cli, "b.dcm", run_length_coded(rgb, **colors("RGB"))), rgb)


def test_deflated(cli):
    dataset = image(STACK, uid.DeflatedExplicitVRLittleEndian, NumberOfFrames=4)
    assert_reads(cli, save(cli, "a.dcm", dataset), STACK)


def test_real_numbers(cli):
    values = STACK[0].astype("f4") / 8
    dataset = image(values, FloatPixelData=values.tobytes())
    del dataset.PixelData, dataset.BitsStored, dataset.HighBit
    assert_reads(cli, save(cli, "a.dcm", dataset), values)


@pytest.mark.parametrize(("syntax", "name"), [(uid.HTJ2K, "HTJ2K"), (uid.MPEG2MPML, "MPEG")])
def test_other_compressions_are_refused_by_name(cli, syntax, name):
    assert_refuses(cli, save(cli, "a.dcm", packed(STACK[0], syntax, [b"packed"])), name, syntax)


def test_a_file_on_which_the_library_aborts(cli):
    content = cli.place(save(cli, "a.dcm", image(STACK[0]))).read_bytes()
    assert_refuses(
        cli, write(cli, "b.dcm", content[: content.index(b"MONOCHROME") - 3]), "truncated"
    )


def test_cine_loop_has_a_time_step(cli):
    assert_reads(cli, save(cli, "a.dcm", image(STACK, NumberOfFrames=4, FrameTime=40)), STACK)
    found = describe(cli, "a.dcm")
    assert (found["axes"], found["time_step"]) == ("TYX", 0.04)


@pytest.mark.parametrize("is_one_file", [False, True])
def test_a_tilted_gantry_shears_nothing(cli, is_one_file):
    """The sample's values grow along its true height, so each row of the result has one value."""
    sine, cosine = 0.6, 0.8
    stack = np.array([100 + 10 * np.arange(5) - 12 * z for z in range(4)], "u2")[..., None].repeat(
        6, 2
    )
    pose = {"ImageOrientationPatient": [1, 0, 0, 0, cosine, -sine]}
    places = [{"ImagePositionPatient": [0, 0, z]} for z in range(4)]
    if is_one_file:
        frames = [item(PlanePositionSequence=[item(**place)]) for place in places]
        save(
            cli,
            "ct",
            image(stack, NumberOfFrames=4, PerFrameFunctionalGroupsSequence=frames, **pose),
        )
    for z in range(0 if is_one_file else 4):
        save(cli, f"ct/{z}", image(stack[z], **pose, **places[z]))
    assert describe(cli, "ct")["pixel_size"] == [250, 500, 800]
    rows = np.arange(9) - 1.2 * (3 - np.arange(4))[:, None]
    is_valid = (rows >= 0) & (rows <= 4)
    truth = np.tile(64.0 + 10 * np.arange(9), (4, 1))
    result = cli.compute("ct", "statistics")
    np.testing.assert_allclose(result.image[..., 0][is_valid], truth[is_valid], rtol=1e-6)
    assert result.values["mean"] == pytest.approx(truth[is_valid].mean())


def test_frames_with_their_own_scales_and_positions(cli):
    heights = [3, 1, 2, 0]
    frames = [
        item(
            PlanePositionSequence=[item(ImagePositionPatient=[0, 0, height])],
            PixelValueTransformationSequence=[item(RescaleSlope=height + 1, RescaleIntercept=0)],
        )
        for height in heights
    ]
    dataset = image(STACK[heights], NumberOfFrames=4, PerFrameFunctionalGroupsSequence=frames)
    dataset.SharedFunctionalGroupsSequence = [
        item(PixelMeasuresSequence=[item(PixelSpacing=[2, 2])])
    ]
    assert_reads(cli, save(cli, "a.dcm", dataset), STACK * np.arange(1, 5)[:, None, None])
    assert describe(cli, "a.dcm")["pixel_size"] == [2000, 2000, 1000]


@pytest.fixture
def series(cli):
    """Coronal slices, whose names and numbers disagree with their positions."""
    for z, name in enumerate(["x9", "beta", "7.dcm", "alpha"]):
        place = {
            "ImageOrientationPatient": [1, 0, 0, 0, 0, -1],
            "ImagePositionPatient": [0, 2.5 * z - 4, 7],
        }
        dataset = image(STACK[z], InstanceNumber=9 - z, RescaleIntercept=z, **place)
        save(cli, f"ct/{name}", dataset)
    cli.write("ct/README.txt", "notes")
    return STACK + np.arange(4)[:, None, None]


def test_series_is_ordered_by_position(cli, series):
    assert_reads(cli, "ct", series)
    assert describe(cli, "ct")["pixel_size"] == [250, 500, 2500]


def test_series_with_a_gap_has_no_depth(cli, series):
    cli.place("ct/beta").unlink()
    assert_reads(cli, "ct", series[[0, 2, 3]], warning="2.5 to 5 mm apart")
    assert describe(cli, "ct")["pixel_size"] == [250, 500]


def test_other_series_are_left_out(cli, series):
    save(cli, "ct/scout", image(STACK[0], SeriesInstanceUID="1.2.5", SeriesDescription="Scout"))
    assert_reads(cli, "ct", series, warning="Scout (5 x 6)")
    assert_reads(cli, "ct", STACK[0], "--dataset scout")
    assert [found["name"] for found in describe(cli, "ct")["images"]] == ["0", "Scout"]
    cli.succeed("run ct --dataset Scout --save-recipe a.recipe -o a.npy")
    assert_reads(cli, "ct", STACK[0], "--recipe a.recipe")


def test_a_slice_of_another_pixel_size_is_left_out(cli, series):
    place = {"ImageOrientationPatient": [1, 0, 0, 0, 0, -1], "ImagePositionPatient": [0, 6, 7]}
    save(cli, "ct/zoomed", image(STACK[0], PixelSpacing=[0.1, 0.1], **place))
    assert_reads(cli, "ct", series, warning="--dataset")


@pytest.mark.parametrize("is_gated", [False, True])
def test_series_that_repeats_its_positions_has_times(cli, is_gated):
    """A heart is imaged slice by slice, and a brain volume by volume."""
    volumes = counts(3, 4, 5, 6)
    for t, z in np.ndindex(3, 4):
        values = {"InstanceNumber": 4 * t + z, "AcquisitionTime": ("095958", "100000", "100002")[t]}
        if is_gated:
            values = {"InstanceNumber": 3 * z + t, "TriggerTime": 40 * t}
        position = [0, 0, 7 - 2 * z]
        save(cli, f"mr/{z}-{9 - t}", image(volumes[t, z], ImagePositionPatient=position, **values))
    assert_reads(cli, "mr", volumes[:, ::-1])
    found = describe(cli, "mr")
    assert (found["pixel_size"][2], found["time_step"]) == (2000, 0.04 if is_gated else 2)
    cli.place("mr/1-8").unlink()
    assert describe(cli, "mr")["shape"] == [11, 5, 6]


def test_frames_that_repeat_their_positions_have_times(cli):
    places = [[item(ImagePositionPatient=[0, 0, z])] for z in (3, 3, 1, 1)]
    groups = [item(PlanePositionSequence=place) for place in places]
    save(cli, "a.dcm", image(STACK, NumberOfFrames=4, PerFrameFunctionalGroupsSequence=groups))
    assert_reads(cli, "a.dcm", STACK[[2, 0, 3, 1]].reshape(2, 2, 5, 6))


@pytest.mark.usefixtures("series")
def test_truncated_slice(cli):
    cli.place("ct/alpha").write_bytes(cli.place("ct/alpha").read_bytes()[:-2])
    assert_refuses(cli, "ct", "alpha", "truncated")


def test_series_without_positions_follows_its_numbers(cli):
    for z, name in enumerate("dcab"):
        save(cli, f"ct/{name}", image(STACK[z], InstanceNumber=8 + z))
    assert_reads(cli, "ct", STACK, warning="order of their numbers")
