"""Writes small files in the layouts of instruments, for which no Python package has a writer."""

import base64
import hashlib
import struct
import zlib

import h5py
import hdf5plugin
import numpy as np

RAMP = (np.arange(30).reshape(5, 6) * 137).astype("u2")
COLOR_RAMP = (np.arange(90).reshape(5, 6, 3) * 2).astype("u1")
# These two, as imagecodecs compresses them without loss.
PACKED_RAMPS = {
    name: base64.b64decode(text)
    for name, text in {
        "JPEG-LS": "/9j/6AAgU1BJRkYAAgAAAQAAAAUAAAAGChAGAQAAASwAAAEs/+gACAAAAAH/2P/3AAsQAAUABgEB"
        "EQD/+AANAf//ABIAQwEUAED/2gAIAQEAAAAAqI0RofRGh7NlEqIYdhlEmbMKwjBkEogzUgSAf7+YczR+vx9vphj/"
        "2Q==",
        "JPEG": "/9j/4AAQSkZJRgABAQAAAQABAAD/wwALEAAFAAYBAREA/8QAFgABAQEAAAAAAAAAAAAAAAAACAoQ/9oA"
        "CAEBAAEAAMiUSiUSibNkSiUSiUTZsiUSiUSibNkSiUSiUTZsiUSiUSif/9k=",
        "JPEG XR": "SUm8ASAAAAAkw91vA07+S7GFPXd2jckLAAAAAAAAAAAIAAG8AQAQAAAACAAAAAK8BAABAAAAAAAA"
        "AIC8BAABAAAABgAAAIG8BAABAAAABQAAAIK8CwABAAAAAADAQoO8CwABAAAAAADAQsC8BAABAAAAhgAAAMG8BAAB"
        "AAAAfgAAAAAAAABXTVBIT1RPABEAwAIABQAEAACAIAgAAARv/wABAAABAIWy7T+FTwYTLRhT/MJWowofhCPTwhAA"
        "UAAgECvheuBhUeHBhSaCEgwwmnphMP0ISUDCo8hCEgwwmnphMOQQkoQJAWFR4EISDsJpyMJh0ISUsKjwIQkHYTTp"
        "hMOhCSg=",
        "JPEG XR, RGB": "SUm8ASAAAAAkw91vA07+S7GFPXd2jckNAAAAAAAAAAAIAAG8AQAQAAAACAAAAAK8BAABAAAA"
        "AAAAAIC8BAABAAAABgAAAIG8BAABAAAABQAAAIK8CwABAAAAAADAQoO8CwABAAAAAADAQsC8BAABAAAAhgAAAMG8"
        "BAABAAAAeAAAAAAAAABXTVBIT1RPABEAwHEABQAEYADAAAAMAAAAwAAAAAAEb/8AAQAAAQDT4AIA8ISZIwgh5GAC"
        "5BUABwgDAAAAAAAAAAAAAAAAAAAAAACcRwmVMIQWjCAHgQzUyEeBDCESyeBDNTIR4uwhB6eB2YjJPG7CEHDxuzJk"
        "TxM=",
    }.items()
}


def utf16(text):
    return text.encode("utf-16-le")


def zstd(content):
    with h5py.File("zstd", "w", driver="core", backing_store=False) as file:
        stored = np.frombuffer(content, "u1")
        data = file.create_dataset("a", data=stored, chunks=stored.shape, **hdf5plugin.Zstd())
        return data.id.read_direct_chunk((0,))[1]


def czi_block(pixels, compression=0, packed=None, scale=1, pixel_type=None, **starts):
    """Of grey or RGB pixels. `starts` are its places on the dimensions, by their letters."""
    types = {"uint8": (0, 3), "uint16": (1, 4), "float32": (2, 8)}[pixels.dtype.name]
    stored = (pixels[..., ::-1] if pixels.ndim == 3 else pixels).tobytes()
    if compression == 5:
        stored = zstd(stored)
    elif compression == 6:
        stored = b"\3\1\1" + zstd(stored[::2] + stored[1::2])
    sizes = {"X": pixels.shape[1], "Y": pixels.shape[0]}
    dimensions = [
        (letter.encode(), start, sizes[letter] * scale if letter in sizes else 1, 0, size)
        for letter, start in ({"X": 0, "Y": 0, "C": 0} | starts).items()
        for size in [sizes.get(letter, 1)]
    ]
    return pixel_type or types[pixels.ndim == 3], compression, dimensions, packed or stored


def czi(blocks, xml="", times=()):
    def segment(name, data):
        data += bytes(-len(data) % 32)
        return struct.pack("<16sqq", name, len(data), len(data)) + data

    def add(name, data):
        content.extend(segment(name, data))
        return len(content) - len(segment(name, data))

    content, entries = bytearray(128), b""
    for pixel_type, compression, dimensions, stored in blocks:
        entry = struct.pack(
            "<2siqii6xi", b"DV", pixel_type, len(content), 0, compression, len(dimensions)
        ) + b"".join(struct.pack("<4siifi", *dimension) for dimension in dimensions)
        header = struct.pack("<iiq", 4, 0, len(stored)) + entry
        add(b"ZISRAWSUBBLOCK", header.ljust(256, b"\0") + b"<a/>" + stored)
        entries += entry
    directory = add(b"ZISRAWDIRECTORY", struct.pack("<i124x", len(blocks)) + entries)
    text = f"<ImageDocument><Metadata>{xml}</Metadata></ImageDocument>".encode()
    metadata = add(b"ZISRAWMETADATA", struct.pack("<i252x", len(text)) + text)
    attachments = 0
    if times:
        stamps = struct.pack(f"<ii{len(times)}d", 8 + 8 * len(times), len(times), *times)
        entry = struct.pack("<2s10xq20x8s80s", b"A1", len(content), b"CZTIMS", b"TimeStamps")
        add(b"ZISRAWATTACH", struct.pack("<i12x240s", len(stamps), entry) + stamps)
        attachments = add(b"ZISRAWATTDIR", struct.pack("<i252x", 1) + entry)
    header = struct.pack("<ii44xqq4xq", 1, 0, directory, metadata, attachments)
    content[:128] = segment(b"ZISRAWFILE", header)
    return bytes(content)


def nd2_binary(name, value):
    def start(kind):
        return bytes([kind, len(name) + 1]) + utf16(name + "\0")

    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else [("", item) for item in value]
        body = b"".join(nd2_binary(*item) for item in items)
        size = len(start(11)) + 12 + len(body)
        return start(11) + struct.pack("<IQ", len(value), size) + body + bytes(8 * len(value))
    if isinstance(value, str):
        return start(8) + utf16(value + "\0")
    if isinstance(value, bytes):
        return start(9) + struct.pack("<Q", len(value)) + value
    kind, code = {bool: (1, "<?"), int: (3, "<I"), float: (6, "<d")}[type(value)]
    return start(kind) + struct.pack(code, value)


def nd2_xml(name, value):
    if isinstance(value, bytes):
        value = [bool(flag) for flag in value]
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else [("no_name", item) for item in value]
        body = "".join(nd2_xml(*item) for item in items)
        return f'<{name} runtype="CLxListVariant">{body}</{name}>'
    kind = {bool: "bool", int: "lx_uint32", float: "double", str: "CLxStringW"}[type(value)]
    return f'<{name} runtype="{kind}" value="{str(value).lower() if kind == "bool" else value}"/>'


def nd2(frames, loops=(), channels=(("", 0, 1),), version=3, packed=False, times=None, **changes):
    """`frames` are (y, x, component), or None if never taken. `loops` go from the outermost in, and
    `channels` are (name, colour, components)."""
    height, width, components = frames[0].shape
    row_bytes = (frames[0][0].nbytes + 3) // 4 * 4
    attributes = {
        "uiWidth": width,
        "uiWidthBytes": row_bytes,
        "uiHeight": height,
        "uiComp": components,
        "uiBpcInMemory": 8 * frames[0].itemsize,
        "uiBpcSignificant": 8 * frames[0].itemsize,
        "uiSequenceCount": len(frames),
        "eCompression": 0 if packed else 2,
    } | changes
    experiment = {}
    for loop in reversed(loops):
        experiment = loop | ({"ppNextLevelEx": [experiment]} if experiment else {})
    planes = {
        f"a{i}": {"sDescription": name, "uiColor": color, "uiCompCount": count}
        for i, (name, color, count) in enumerate(channels)
    }
    picture = {"dCalibration": 0.25, "bCalibrated": True}
    picture["sPicturePlanes"] = {"uiCount": len(planes), "sPlaneNew": planes}

    def chunk(name, data):
        return struct.pack("<IIQ", 0x0ABECEDA, len(name), len(data)) + name.encode() + data

    def encode(name, value):
        if version == 2:
            body = nd2_xml("no_name", value)
            return f'<?xml version="1.0"?><variant version="1.0">{body}</variant>'.encode()
        body = nd2_binary(name, value)
        return b"L" + bytes(11) + zlib.compress(body) if packed else body

    suffix = "LV" if version == 3 else ""
    chunks = {
        f"ImageAttributes{suffix}!": encode("SLxImageAttributes", attributes),
        f"ImageMetadataSeq{suffix}|0!": encode("SLxPictureMetadata", picture),
    }
    if experiment:
        chunks[f"ImageMetadata{suffix}!"] = encode("SLxExperiment", experiment)
    for i, frame in enumerate(frames):
        if frame is not None:
            rows = b"".join(row.tobytes().ljust(row_bytes, b"\xee") for row in frame)
            stamp = struct.pack("<d", times[i] if times else 0)
            chunks[f"ImageDataSeq|{i}!"] = stamp + (zlib.compress(rows) if packed else rows)
    content = chunk("ND2 FILE SIGNATURE CHUNK NAME01!", f"Ver{version}.0".encode().ljust(64, b"\0"))
    listing = b""
    for name, data in chunks.items():
        listing += name.encode() + struct.pack("<QQ", len(content), len(data))
        content += chunk(name, data)
    listing += b"ND2 CHUNK MAP SIGNATURE 0000001!" + struct.pack("<Q", len(content))
    return content + chunk("ND2 FILEMAP SIGNATURE NAME 0001!", listing)


def lif_image(name, array, axes, steps=None, tags=None, extra=""):
    """`axes` has a DimID for each axis, and 0 for the channels. `steps` are by DimID."""
    dimensions = channels = ""
    for dimension, length, stride in zip(axes, array.shape, array.strides, strict=True):
        extent = (steps or {}).get(dimension, 0) * (length - 1)
        if dimension:
            dimensions += (
                f'<DimensionDescription DimID="{dimension}" NumberOfElements="{length}" Origin="0" '
                f'Length="{extent}" Unit="{"s" if dimension == 4 else "m"}" BitInc="0" '
                f'BytesInc="{stride}"/>'
            )
    count, stride = (
        (array.shape[axes.index(0)], array.strides[axes.index(0)]) if 0 in axes else (1, 0)
    )
    for c in range(count):
        channels += (
            f'<ChannelDescription DataType="{int(array.dtype.kind == "f")}" '
            f'ChannelTag="{tags[c] if tags else 0}" Resolution="{8 * array.itemsize}" Min="0" '
            f'Max="1" NameOfMeasuredQuantity="" Unit="" LUTName="{["Green", "Magenta"][c % 2]}" '
            f'IsLUTInverted="0" BytesInc="{c * stride}" BitInc="0"/>'
        )
    xml = (
        f'<Element Name="{name}"><Data><Image><ImageDescription><Channels>{channels}</Channels>'
        f"<Dimensions>{dimensions}</Dimensions></ImageDescription>{extra}</Image></Data>"
        f'<Memory Size="{array.nbytes}" MemoryBlockID="MemBlock_{name}"/></Element>'
    )
    return xml, f"MemBlock_{name}", (array if array.base is None else array.base).tobytes()


def lif(images, version=2):
    """The images lie in a folder named `set`."""
    elements = "".join(xml for xml, _, _ in images)
    xml = (
        f'<LMSDataContainerHeader Version="{version}"><Element Name="file"><Children>'
        f'<Element Name="set"><Children>{elements}</Children></Element>'
        "</Children></Element></LMSDataContainerHeader>"
    )
    content = struct.pack("<IIBI", 0x70, 2 * len(xml) + 5, 0x2A, len(xml)) + utf16(xml)
    for _, name, data in reversed(images):
        layout = "<IIBQBI" if version == 2 else "<IIBIBI"
        content += struct.pack(layout, 0x70, 0, 0x2A, len(data), 0x2A, len(name))
        content += utf16(name) + data
    return content


def dm_image(array, scales=(), name="image", data_type=None, **meta):
    """`scales` are (step, unit), from the fastest axis on."""
    types = {"i2": 1, "f4": 2, "u1": 6, "i4": 7, "u2": 10, "u4": 11, "f8": 12}
    data = {
        "Calibrations": {
            "Dimension": [{"Origin": 0.0, "Scale": float(s), "Units": unit} for s, unit in scales]
        },
        "Data": array,
        "DataType": data_type or types[array.dtype.str[1:]],
        "Dimensions": list(array.shape[::-1]),
    }
    return {"ImageData": data, "ImageTags": {"Meta Data": meta, "Rect": (1, 2)}, "Name": name}


def dm(images, version=4, order="<"):
    """A thumbnail goes before the images."""
    word = ">Q" if version == 4 else ">I"
    codes = {"i2": 2, "i4": 3, "u2": 4, "u4": 5, "f4": 6, "f8": 7, "u1": 10}

    def words(*numbers):
        return b"".join(struct.pack(word, number) for number in numbers)

    def group(value):
        items = value.items() if isinstance(value, dict) else [("", item) for item in value]
        return b"\0\0" + words(len(value)) + b"".join(tag(*item) for item in items)

    def data(value):
        if isinstance(value, str):
            value = np.frombuffer(utf16(value), "<u2")
        if isinstance(value, np.ndarray):
            stored = value.astype(value.dtype.newbyteorder(order)).tobytes()
            return words(3, 20, codes[value.dtype.str[1:]], value.size) + stored
        if isinstance(value, tuple):
            return words(7, 15, 0, 2, 0, 3, 0, 2) + struct.pack(order + "ih", *value)
        code, letter = (6, "f") if isinstance(value, float) else (5, "I")
        return words(1, code) + struct.pack(order + letter, value)

    def tag(name, value):
        is_group = isinstance(value, dict | list)
        body = group(value) if is_group else b"%%%%" + data(value)
        start = struct.pack(">BH", 20 if is_group else 21, len(name)) + name.encode()
        return start + (words(len(body)) if version == 4 else b"") + body

    thumbnail = dm_image(np.zeros((2, 2), "i4"), data_type=23)
    root = group({"ImageList": [thumbnail, *images], "Thumbnails": [{"ImageIndex": 0}]})
    return (
        struct.pack(">I", version)
        + words(len(root))
        + struct.pack(">I", order == "<")
        + root
        + bytes(8)
    )


def compound_file(streams):
    """An OLE file of version 3. `streams` maps "folder/name" to bytes."""
    free, end = 0xFFFFFFFF, 0xFFFFFFFE

    def store(data, area, table, size):
        first, count = len(table), -(-len(data) // size)
        area.extend(data.ljust(count * size, b"\0"))
        table.extend([*range(first + 1, first + count), end][:count])
        return first if count else end

    def add(tree):
        """Links the entries of a folder in order, each to the right of the one before."""
        following = free
        for name in sorted(tree, key=lambda name: (len(name), name.upper()), reverse=True):
            value = tree[name]
            if isinstance(value, dict):
                entries.append((name, 1, following, add(value), 0, 0))
            else:
                place = (small, small_table, 64) if len(value) < 4096 else (body, table, 512)
                entries.append((name, 2, following, free, store(value, *place), len(value)))
            following = len(entries)
        return following

    tree = {}
    for path, content in streams.items():
        folder, name = path.split("/")
        tree.setdefault(folder, {})[name] = content
    body, table, small, small_table, entries = bytearray(), [], bytearray(), [], []
    root = ("Root Entry", 5, free, add(tree), store(bytes(small), body, table, 512), len(small))
    listing = b"".join(
        struct.pack("<64sHBBIII36xIQ", utf16(name), 2 * len(name) + 2, kind, 1, free, *rest)
        for name, kind, *rest in [root, *entries]
    )
    directory = store(listing, body, table, 512)
    small_table += [free] * (-len(small_table) % 128)
    small_start = store(np.array(small_table, "<u4").tobytes(), body, table, 512)
    places = list(range(len(table), len(table) + len(table) // 127 + 1))
    table += [0xFFFFFFFD] * len(places)
    table += [free] * (128 * len(places) - len(table))
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack("<16x5H10x", 0x3E, 3, 0xFFFE, 9, 6)
    numbers = [
        len(places),
        directory,
        0,
        4096,
        small_start,
        len(small_table) // 128,
        end,
        0,
        *places,
    ]
    header = (header + np.array(numbers, "<u4").tobytes()).ljust(512, b"\xff")
    return header + body + np.array(table, "<u4").tobytes()


def xradia(images, others=None, **settings):
    """Settings of ImageInfo are integers, or floats and lists of them."""
    usual = {
        "ImageWidth": images.shape[2],
        "ImageHeight": images.shape[1],
        "NoOfImages": len(images),
        "DataType": {"uint8": 3, "uint16": 5, "float32": 10}[images.dtype.name],
        "pixelsize": 1.5,
    }
    values = {f"ImageInfo/{name}": value for name, value in (usual | settings).items()}
    values |= {f"ImageData{i // 100 + 1}/Image{i + 1}": image for i, image in enumerate(images)}

    def encode(value):
        is_image = isinstance(value, np.ndarray)
        return (
            value if is_image else np.array(value, "<u4" if isinstance(value, int) else "<f4")
        ).tobytes()

    return compound_file({name: encode(value) for name, value in (values | (others or {})).items()})


def cbf(frame, header="", packed=True):
    """With byte offsets, each value is its difference from the one before, in 1, 2 or 4 bytes."""
    data = frame.tobytes()
    if packed:
        data = b""
        for step in np.diff(frame.ravel().astype("i4"), prepend=np.int32(0)).tolist():
            if abs(step) < 128:
                data += struct.pack("<b", step)
            elif abs(step) < 32768:
                data += struct.pack("<bh", -128, step)
            else:
                data += struct.pack("<bhi", -128, -32768, step)
    sign = {"i": "signed", "u": "unsigned", "f": "signed"}[frame.dtype.kind]
    kind = "real IEEE" if frame.dtype.kind == "f" else "integer"
    text = f"""###CBF: VERSION 1.5

data_frame

_array_data.header_contents
;
{header}
;

_array_data.data
;
--CIF-BINARY-FORMAT-SECTION--
Content-Type: application/octet-stream;
     conversions="x-CBF_{"BYTE_OFFSET" if packed else "NONE"}"
Content-Transfer-Encoding: BINARY
X-Binary-Size: {len(data)}
X-Binary-ID: 1
X-Binary-Element-Type: "{sign} {8 * frame.itemsize}-bit {kind}"
X-Binary-Element-Byte-Order: LITTLE_ENDIAN
Content-MD5: {base64.b64encode(hashlib.md5(data).digest()).decode()}
X-Binary-Number-of-Elements: {frame.size}
X-Binary-Size-Fastest-Dimension: {frame.shape[1]}
X-Binary-Size-Second-Dimension: {frame.shape[0]}

"""
    ending = b"\r\n--CIF-BINARY-FORMAT-SECTION----\r\n;\r\n"
    return text.replace("\n", "\r\n").encode() + b"\x0c\x1a\x04\xd5" + data + ending
