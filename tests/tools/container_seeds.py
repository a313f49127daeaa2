"""The seeds of tests/io/fuzz-containers.c, in its two notations."""

import shutil

import test_zarr_files as stores

from reading import counts

DETECTOR = "entry/instrument/detector"
APS = "process/acquisition"
VELOX = '{"BinaryResult": {"PixelSize": {"width": "2e-9", "height": "3e-9"}, "PixelUnitX": "m", '
VELOX += '"PixelUnitY": "m"}, "Scan": {"FrameTime": "0.5"}}'
HDF5 = [
    f"""exchange/data||H|3x2x4|
    exchange/data|axes|s||theta:y:x
    exchange/data_white||H|2x2x4|
    exchange/data_dark||H|1x2x4|0 0 0 0 0 0 0 0
    exchange/theta_white||d|2|0 180
    {APS}/dark_fields/dark_field_value||d|1|100
    {APS}/rotation/rotation_start||d|1|10
    {APS}/rotation/rotation_step||d|1|2.5
    {APS}/rotation/num_angles||i|1|3
    measurement/instrument/monochromator/energy||d|1|25
    measurement/instrument/monochromator/energy|units|s||keV""",
    """exchange/data||f|3x2x4|
    exchange/data|axes|s||z:y:x
    exchange/data|command|s||tomocupy recon --binning 1
    exchange/theta||d|3|0 1 2
    exchange/data|element_size_um|d|3|1 2 3""",
    f"""{DETECTOR}/data||H|5x2x3|
    {DETECTOR}/image_key||i|5|2 1 0 0 1
    {DETECTOR}/x_flipped||B||1
    {DETECTOR}/transformations/ry||d||180
    {DETECTOR}/transformations/ry|transformation_type|s||rotation
    {DETECTOR}/transformations/ry|vector|d|3|0 1 0
    entry/sample/rotation_angle||d|5|0 0 0 90 90
    entry/sample/rotation_angle|units|s||degree""",
    f"""entry/data/data_000001||H|2x2x3|1 65535
    entry/data/data_000002||H|1x2x3|
    {DETECTOR}/detectorSpecific/pixel_mask||I|2x3|0 1 0 0 0 0
    {DETECTOR}/x_pixel_size||d||75e-6
    {DETECTOR}/x_pixel_size|units|s||m""",
    """e/iron||f|2x3|
    e/errors||f|2x3|
    e|signal|s||iron
    e|axes|s||v:u
    e/v||d|2|
    e/v|units|s||mm
    e/u||f|4|
    e/u|units|s||um""",
    f"Data/Image/1/Data||H|2x3x2|\nData/Image/1/Metadata||t|200x1|{VELOX}",
    """s/data||f|2x3x4|
    s|emd_group_type|i||1
    s/dim1||d|2|
    s/dim1|name|s||R_x
    s/dim1|units|s||[n_m]
    s/dim2||d|2|
    s/dim2|units|s||[n_m]""",
    """minc-2.0/image/0/image||h|2x2x2x3|
    minc-2.0/image/0/image|dimorder|s||time,zspace,yspace,xspace
    minc-2.0/image/0/image|valid_range|d|2|0 4095
    minc-2.0/image/0/image-min||d|2x2|
    minc-2.0/image/0/image-max||d|2x2|9 9 9 9
    minc-2.0/dimensions/xspace||i||
    minc-2.0/dimensions/xspace|step|d||0.5""",
]


def write_containers(cli):
    for i, text in enumerate(HDF5):
        cli.write(f"hdf5/{i}", "\n".join(line.strip() for line in text.splitlines()))

    def pack(name):
        store = cli.place("a.zarr")
        files = [path for path in sorted(store.rglob("*")) if path.is_file()]
        parts = [f"{path.relative_to(store)}\n".encode() + squeeze(path) for path in files]
        cli.place(f"zarr/{name}").write_bytes(b"\n@@".join(parts))
        shutil.rmtree(store)

    for name, (version, options) in stores.PACKINGS.items():
        store = stores.new_store(cli, version)
        stores.add_image(store, counts(3, 2, 3), chunks=(2, 4, 5), **options)
        pack(name)
    channels = {"omero": {"channels": [{"label": "a", "color": "0000FF"}, {}]}}
    store = stores.new_store(cli)
    stores.add_image(store.create_group("A"), counts(2, 2, 2), "cyx", 2, channels)
    stores.add_image(store.create_group("A/labels/b"), counts(2, 2), "yx")
    pack("plate")
    stores.add_image(stores.new_store(cli, 2), counts(2, 3), "yx")
    meaning = "[Slicelens]\nversion=1\nshape=1;1;1;2;3;\nkind=mask\n"
    stores.zarr.open_group(cli.place("a.zarr")).attrs["slicelens"] = {"meaning": meaning}
    cli.write("a.zarr/0/.valid/0-1", "")
    pack("ours")


def squeeze(path):
    content = path.read_bytes()
    return b" ".join(content.split()) if path.name[0] in ".z" else content
