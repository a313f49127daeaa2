"""Writes small valid files and word lists for tests/tools/fuzz. Usage: fuzz_seeds.py FOLDER"""

import io
import re
import sys
from pathlib import Path

import h5py
import hdf5plugin
import instrument_files as made
import nibabel
import numpy as np
import test_array_files as arrays
import test_detector_files as detectors
import test_dicom_files as dicom
import test_microscope_files as microscopes
import test_microscope_tiffs as described
import test_mrc_files as mrc
import test_tiff_files as tiff
import test_volume_files as volumes
from container_seeds import write_containers
from PIL import Image
from pydicom import uid

from harness import ROOT, Cli
from reading import counts

STACK = counts(2, 5, 6)
PARSERS = {
    "bitshuffle": "core/io/formats/hdf5/bitshuffle.c",
    "bmp": "core/io/formats/bmp.c",
    "cbf": "core/io/formats/cbf.c core/io/decoder/program/cbf.c",
    "czi": "core/io/formats/czi/*.c",
    "dm": "core/io/formats/dm.c",
    "lif": "core/io/formats/lif.c",
    "metaimage": "core/io/formats/text-header/[am]*.c",
    "nd2": "core/io/formats/nd2/*.c",
    "nifti": "core/io/formats/nifti/nifti.c core/io/common/meaning.c",
    "nrrd": "core/io/formats/text-header/[an]*.c",
    "xradia": "core/io/formats/xradia.c",
    "dicom": "core/io/*/dicom*.c core/io/formats/dicom/*.c",
    "edf": "core/io/formats/edf.c",
    "folder": "core/io/series/[fn]*.c core/io/series/series.c",
    "formula": "core/ops/common/formula.c",
    "hdf5": "core/io/formats/hdf5/hdf5*.c core/io/common/units.c",
    "jpeg": "core/io/formats/jpeg.c",
    "mrc": "core/io/formats/mrc/*.c",
    "npy": "core/io/formats/npy.c core/io/common/meaning.c",
    "png": "core/io/formats/png.c",
    "recipe": "core/*/*recipe*.c core/recipe/sweep.c core/io/open-record.c core/ops/*/*.c",
    "saved": "core/session/workspace.c core/view/view-text.c core/*/embed*.c core/*/checkp*.c",
    "text": "core/io/text/[acgls]*.c core/io/formats/headerless.c ui/cli/*flags.[ch]",
    "tiff": "core/io/formats/tiff/tiff-[cdmos]*.c core/io/common/units.c core/io/common/meaning.c",
    "zarr": "core/io/formats/zarr/*.c",
}


def write_tiffs(cli):
    ome = f'<OME UUID="urn:uuid:a">{tiff.ome_image({(0, 0): "a", (0, 1): "input"})}</OME>'
    table = counts(3, 256, dtype="u1")
    variants = [
        {"imagej": True, "metadata": {"axes": "CYX", "unit": "nm", "cf": 0}, "truncate": True},
        {"imagej": True, "metadata": {"axes": "CYX", "Labels": ["a", "b"], "LUTs": [table, table]}},
        {"ome": True, "metadata": {"axes": "CYX", "Channel": {"Name": ["a", "b"]}}},
        {"ome": True, "tile": (16, 16), "compression": "zlib"},
        {"description": ome, "metadata": None},
        {"metadata": {"axes": "TYX"}, "bigtiff": True, "byteorder": ">"},
        {"extratags": [(34682, "s", 0, tiff.FEI)], "photometric": "miniswhite"},
        {"extratags": [(34118, "s", 0, tiff.ZEISS), (34412, "B", 64, bytes(64))]},
        {"description": "ImageJ=1.54f\ncf=7\nc0=1\nc1=2\nc2=9\nc3=5\nvunit=HU\n", "metadata": None},
        {"description": described.jeol("MAG"), "metadata": None, "resolution": (9, 9)},
        {"extratags": described.gatan("nm", "nm", "s")},
        {"extratags": [(50431, "s", 0, "[MAIN]\r\nImageStripSize=1\r\nPixelSizeX=1e-8\r\n")]},
        {"description": "# Pixel_size 172e-6 m x 172e-6 m\r\n", "metadata": None},
    ]
    for i, options in enumerate(variants):
        tiff.write(cli, STACK, f"tiff/{i}", **options)
    described.write_stk(cli, 3, "tiff/stk")
    for name, (tags, _) in described.SCANIMAGE.items():
        described.write(cli, counts(8, 2, 2), f"tiff/{name}", **tags)
    for is_ome in True, False:
        with described.tifffile.TiffWriter(cli.place(f"tiff/scenes-{is_ome}"), ome=is_ome) as file:
            file.write(STACK)
            file.write(counts(2, 2, dtype="u1"))
    Image.fromarray(counts(5, 6, dtype="u1") // 64).convert("P").save(cli.place("tiff/p"), "TIFF")


def write_dicoms(cli):
    frame = dicom.item(PlanePositionSequence=[dicom.item(ImagePositionPatient=[0, 0, 1])])
    for syntax in uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian, uid.ExplicitVRBigEndian:
        dataset = dicom.image(STACK, syntax, NumberOfFrames=2, BitsStored=12, RescaleSlope=2)
        dataset.PerFrameFunctionalGroupsSequence = [frame, frame]
        dataset["PerFrameFunctionalGroupsSequence"].is_undefined_length = syntax.is_little_endian
        dicom.save(cli, f"dicom/{syntax}", dataset)
    dicom.save(cli, "dicom/chroma", dicom.luma_and_chroma("YBR_FULL_422"))
    dicom.save(cli, "dicom/palette", dicom.with_palette("u1"))
    dicom.save(cli, "dicom/bits", dicom.segmentation((STACK % 2).astype("u1")))
    dicom.save(cli, "dicom/runs", dicom.run_length_coded(counts(2, 5, 6, 3), **dicom.colors("RGB")))
    dicom.save(cli, "dicom/deflated", dicom.image(STACK[0], uid.DeflatedExplicitVRLittleEndian))
    for name, syntax in ("JPEG", uid.JPEGLosslessSV1), ("JPEG-LS", uid.JPEGLSLossless):
        frames = [made.PACKED_RAMPS[name]] * 2
        dicom.save(cli, f"dicom/{name}", dicom.packed(made.RAMP, syntax, frames, 2, name == "JPEG"))
    frames = [dicom.picture_bytes(STACK[0], "JPEG2000", no_jp2=True)]
    dicom.save(cli, "dicom/wavelets", dicom.packed(STACK, uid.JPEG2000Lossless, frames))
    pose = {"ImageOrientationPatient": [1, 0, 0, 0, 1, 0]}
    slices = [
        dicom.image(STACK[z], InstanceNumber=z, ImagePositionPatient=[0, z / 3, z], **pose)
        for z in (1, 0)
    ]
    pair = b"".join(cli.place(dicom.save(cli, "dicom/one", s)).read_bytes() for s in slices)
    arrays.write(cli, "dicom/pair", pair)


def write_instruments(cli):
    block, ramp, m = made.czi_block, made.RAMP, microscopes
    frames = counts(4, 2, 3, 2)
    phases = {"eType": 8, "uLoopPars": {"pPeriod": [{"uiCount": 2}], "pPeriodValid": b"\1"}}
    scales = [(1, "nm"), (1, "nm"), (2, "s")]
    flats = {"MultiReferenceData/TotalRefImages": 1, "MultiReferenceData/DataType": 5}
    seeds = {
        "bmp": [detectors.RUNS, *(detectors.bmp(Image.new(mode, (3, 2))) for mode in ("1", "RGB"))],
        "cbf": [made.cbf(ramp.astype("i4") - 1, detectors.PILATUS), made.cbf(ramp, packed=False)],
        "czi": [
            m.czi_mosaic(),
            made.czi(
                [block(ramp, 6, T=1, C=1), block(ramp, 5), block(ramp, S=1)], m.CZI_XML, [1, 2]
            ),
            made.czi([block(made.COLOR_RAMP, C=c) for c in range(2)], m.CZI_XML),
            made.czi([block(ramp, 4, made.PACKED_RAMPS["JPEG XR"])]),
        ],
        "dm": [
            made.dm([made.dm_image(STACK, scales, IsSequence=1)]),
            made.dm([made.dm_image(STACK.astype("i4"), data_type=23)], 3, ">"),
        ],
        "lif": [
            made.lif([made.lif_image("a", frames, [4, 0, 2, 1], {1: 1, 2: 1}, extra=m.DETECTORS)]),
            made.lif(
                [made.lif_image("a", counts(2, 2, 2, 2, 3), [10, 5, 3, 1, 0], tags=[3, 2, 1])], 1
            ),
        ],
        "nd2": [
            made.nd2(frames, [m.TIMES, m.POSITIONS], m.DYES, times=[1, 2, 3, 4]),
            made.nd2(frames, [phases, m.POSITIONS], version=2),
            made.nd2([made.COLOR_RAMP] * 2, [m.SLICES], [("", 0, 3)], packed=True),
        ],
        "metaimage": [
            volumes.metaimage(STACK.tobytes(), DimSize="3 5 2", ElementNumberOfChannels=2),
            volumes.metaimage(b"1 2", DimSize="2 1 1", BinaryData=False, ElementSpacing="1 2 3"),
            volumes.metaimage(place="d%d 1 2 1", DimSize="2 2 2", HeaderSize=-1),
            volumes.metaimage(place="LIST\nd1\nd2", DimSize="2 2 2", CompressedData=False),
        ],
        "nrrd": [
            *(volumes.nrrd(data, encoding=name) for name, data in volumes.NRRD_CODINGS.items()),
            volumes.nrrd(
                sizes="2 2", spacings="1 2", units='"um" "s"', line_skip=1, data_file="d1"
            ),
            volumes.nrrd(sizes="3 1 2", kinds="RGB-color space time", data_file="d%01d 2 1 -1"),
            volumes.nrrd(bytes(8), sizes="2 2", space_directions="(1,0,0,2) none", byte_skip=-1),
        ],
        "xradia": [
            made.xradia(STACK, flats | {"MultiReferenceData/Image1": ramp}, Angles=[0.0, 9.0])
        ],
    }
    for target, contents in seeds.items():
        for i, content in enumerate(contents):
            arrays.write(cli, f"{target}/{i}", content)
    for kind, order in (nibabel.Nifti1Image, "<"), (nibabel.Nifti2Image, ">"):
        image = kind(frames, None, kind.header_class(endianness=order), dtype="u2")
        meaning = b"[Slicelens]\nversion=1\nshape=2;3;1;2;4;\nkind=volume\n\0"
        image.header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", meaning))
        image.header.set_slope_inter(2, 1)
        arrays.write(cli, f"nifti/{kind.__name__}", image.to_bytes())


def write_bitshuffle_chunks(cli):
    for codec, name in (0, "none"), (2, "lz4"), (3, "zstd"):
        with h5py.File(io.BytesIO(), "w") as file:
            options = hdf5plugin.Bitshuffle(nelems=16, cname=name)
            data = file.create_dataset("data", data=STACK, chunks=STACK.shape, **options)
            chunk = data.id.read_direct_chunk((0, 0, 0))[1]
        arrays.write(cli, f"bitshuffle/{name}", bytes([2, 16, codec]) + chunk)


def write_recipes(cli):
    kept = Path(__file__).resolve().parents[1]
    for path in [*kept.glob("cli/commands/rec*s/*"), *kept.glob("ui/workspaces/*")]:
        arrays.write(cli, f"saved/{path.name}", path.read_bytes())
    recipes = [
        "input raw=2x2x2,uint16 axes=TYX pixel-size=1um kind=labels found-axes=ZYX\nlabel",
        "input dataset=/a found-bytes=16 found-pixel-size=1um,2um found-kind=mask\ncrop",
        "gaussian sigma=1 as=a # c\nmeasure from=input intensity=@a\f\fa.sigma=1:4:3:log",
        "convolve kernel='1,2,1;2,4/3,2'\nconvolve kernel=\"[[1, 2], [3, 4]]\" extent=full",
        "convolve kernel=table.csv\nconvolve kernel=gabor size=5\f1;2,5\n3;4",
        "statistics mask=polygon:0,0,5,1,2,3\nfraction mask=ellipse:2,2,1,3 bypass=true",
        "match-template template=rect:1,1,2,2\npolar center=2,3\f\fpolar.center.x=1:2:4",
        "radon angles=0:180:closed count=5\nbin factor=2\f\f2.factor=1:9:20",
        "reconstruct angles=table.csv center=4\fangle (deg)\n0\n45\n90\n135",
        "roi-pool boxes=table.csv grid=2\fx,y,width,height\n1,1,2,2",
        "gmm seeds=1;7\nclassify examples=strokes:1,2,0,0,1,1,4,2;2,1,0,0,8,3 classes=a%2C#102030",
        "mark shape=angle:0,0,4,1,2,3 text='a b' z=0\nmark shape=ellipse:2,2,1,3 width=9 height=4",
        "acquisition time-step=2 found-time-step=0 channels=DAPI#0000ff\nmark shape=ruler:0,0,8,3",
        "photons voxel-size=1 'media=1,0.1,9,0.9,1.4;0,0,0,0,1'\nhologram 'traps=1,2;3,1,-2,1,4'",
        "photons voxel-size=1 media=table.csv\flabel,mua (1/cm),mus,g,n\n1,2,9,0.9,1.4",
        "hologram traps=table.csv\fx,y,z,charge\n1,2,0.5,3",
        "gmm init=table.csv\fclass,weight,mean_0,variance_0\n0,0.5,1,1\n1,0.5,9,2",
    ]
    for i, recipe in enumerate(recipes):
        cli.write(f"recipe/{i}", f"slicelens-recipe {1 if i % 3 == 2 else 2}\n{recipe}")
    formulas = ["v > a ? pow(w, 2.5e-1) : -at(x % 2, -1)", "clamp(~z << 2 | 1, sin(pi), !y) / t"]
    formulas.append("size >= 2 and (solidity < 0.9 || max(x, y) > 3) && size < 9")
    for i, formula in enumerate(formulas):
        cli.write(f"formula/{i}", formula)
    cli.write("folder/a", "é 1.tif\nÉ02.TIFF\né3.tif\nflat_1.tif\ndark-1_2.npy\nangles.txt")
    cli.write("folder/b", "a_t0_z1_ch0\na_t0_z2_ch0\na_t1_z1_ch0\na_t1_z2_ch0")


def write_meanings(cli):
    for extension, target in ("npy", "npy"), ("tif", "tiff"):
        for path in (ROOT / "tests/cli/formats/results").glob(f"*.{extension}"):
            arrays.write(cli, f"{target}/{path.name}", path.read_bytes())
    meaning = (
        "\nslicelens YXC plain 0 0 0\n[Slicelens]\nversion=1\nshape=1;1;2;2;3;\nkind=sinogram\n"
        "angles=0;90;\nunit=1/cm\nchannel-names=a;b;\nchannel-colors=ff;0;\npolar-radius=2\n\0"
    )
    path = cli.place(cli.save("npy/meaning.npy", counts(2, 3, 2)))
    path.write_bytes(path.read_bytes() + meaning.encode())
    grey = Image.fromarray(counts(5, 6, dtype="u1") // 64)
    for mode in "L", "P":
        grey.convert(mode).save(cli.place(f"png/{mode}"), "PNG", transparency=1, dpi=(9999, 9999))
    Image.fromarray(counts(5, 6, 4, dtype="u1")).save(cli.place("png/alpha"), "PNG")


def write_dictionaries(cli):
    """The words in a parser's strings, which the fuzzer cannot learn from a regular expression."""
    for target, patterns in PARSERS.items():
        code = "".join(path.read_text() for p in patterns.split() for path in ROOT.glob(p))
        strings = re.findall(r'(?<!_\()(?<!include )"(\S+?)"', code)
        words = sorted({"0", *re.findall(r"[\w.-]{2,40}", " ".join(strings), re.ASCII)})
        cli.write(f"{target}.words", "".join(f'"{word}"\n' for word in words))


def main(folder):
    cli = Cli(Path(folder))
    write_dictionaries(cli)
    write_recipes(cli)
    write_tiffs(cli)
    write_meanings(cli)
    write_dicoms(cli)
    write_instruments(cli)
    write_bitshuffle_chunks(cli)
    write_containers(cli)
    arrays.write_mrc(cli, STACK, 6, "mrc/a")
    for name, words in ("imod", mrc.IMOD | {39: 1}), ("old", {19: 0.0, 20: 0.0, 27: 0}):
        cli.place(f"mrc/{name}").unlink(missing_ok=True)
        mrc.write(cli, counts(2, 2, 3, 4, dtype="i1"), f"mrc/{name}", words)
    block = arrays.edf_block(STACK[0], "UnsignedShort", PSize_1=1e-6, Dim_3=1)
    arrays.write(cli, "edf/a", block + block)
    cli.save("npy/a.npy", np.asfortranarray(STACK))
    plain = cli.place(cli.save("npy/b.npy", STACK))
    plain.write_bytes(plain.read_bytes() + b"\nslicelens CYX plain 1 1 0\n")
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(counts(5, 6, 3, dtype="u1")).save(cli.place("jpeg/a"), "JPEG", exif=exif)
    texts = [
        'Title\nangle (rad);note\n-1,5;"a;b"\n1.200;#N/A\n',
        '"","V1","V2"\n"1",\u20131,2\n"2",3,4\n',
        "# converted from rad to degrees\n0,25\n0,5\n",
        "x,y\n1,2 # c\n3e1,4\n",
        "[XTekCT]\nName=a\nSrcToObject=10\nSrcToDetector=99\nProjections=9\nAngularStep=3\n",
        "[System]\nCamera Pixel Size (um)=5,0\n[Acquisition]\nObject to Source (mm)=10\n",
        "[Geometry]\nFDD=100\nFOD=10\nVoxelSizeX=0.1\n[CT]\nNumberImages=9\nRotationSector=360\n",
        "z,count\r\n0,1\r\n1,2\r\n",
        "--raw\n2x2x2,uint8,big,offset=1\n--axes=CYX\n--pixel-size=0.5,0.5,2um\nbin\nfactor=2",
        "--memory=1.5GiB\n--threads=2\n--device=0\n--backend=cpu\n--shard=1/3",
        "--range=1,2\n--colormap=gray\n--size=20x10\n--region=1,2,3,4\n--scale-bar=10um\n--log",
        "--view=volume\n--opacity=0,0.5\n--hide=3,4\n--cut=1,2\n--focus=1,2,3\n--turntable=9",
        "--gamma=2\n--plane=xz\n--at=1\n--scale=2\n--numbered=times\n--labels=tint\n--channel=1",
    ]
    for i, text in enumerate(texts):
        cli.write(f"text/{i}", text)


if __name__ == "__main__":
    main(*sys.argv[1:])
