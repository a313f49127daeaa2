"""The command line's contract: words, flags, messages and exit status."""

import re

import numpy as np
import pytest
from scipy import ndimage

from harness import ROOT, assert_close, noise, parse_json


@pytest.fixture(autouse=True)
def _inputs(cli):
    cli.save("plane.npy", noise(12, 17))
    cli.save("stack.npy", noise(6, 12, 17))
    cli.write("broken.png", "not a picture")


def test_version_and_help(cli):
    assert re.fullmatch(r"slicelens-cli \d+\.\d+\.\d+\n", cli.succeed("--version").stdout)
    overview = cli.succeed("--help").stdout
    for command in ("run", "info", "ops", "devices", "bench"):
        assert f"\n  {command} " in overview
        assert cli.succeed(f"{command} --help").stdout.startswith(f"Usage: slicelens-cli {command}")


def test_gtk_is_not_loaded(cli):
    loader_log = cli.succeed("--version", LD_DEBUG="files").stderr
    assert "libglib" in loader_log
    assert "libgtk" not in loader_log


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("", "--help"),
        ("rnu", "rnu"),
        ("run", "INPUT"),
        ("info", "INPUT"),
        ("info plane.npy stack.npy", "stack.npy"),
        ("ops gausian", "gaussian"),
        ("batch --recipe r plane.npy", "--out-dir"),
        ("run plane.npy -o out.bmp", "out.bmp"),
        ("run plane.npy -o", "-o"),
        ("run plane.npy gaussian -o ./plane.npy", "input"),
        ("run plane.npy --table -o out.npy", "--table"),
    ],
)
def test_wrong_usage(cli, command, cause):
    cli.fail(2, command, cause)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--shard 0/2", ".h5"),
        ("--device 0,,1", "--device"),
        ("--frobnicate", "--frobnicate"),
        ("-o other.npy", "twice"),
        ("--output other.npy", "twice"),
        ("--table=", "--table"),
        ("--report ./out.npy", "out.npy"),
        ("--overlays=no", "--overlays"),
        ("--backend opencl", "--backend"),
        ("--threads -2", "--threads"),
        ("--memory lots", "--memory"),
        ("--memory 1,5G", "--memory"),
        ("--slices 3", "--slices"),
        ("--slices 3:3", "--slices"),
        ("--slices -1:", "--slices"),
        ("--range 5,1", "--range"),
        ("--range 0,5,1,5", "--range"),
        ("--colormap rainbows", "rainbows"),
        ("--dtype int7", "--dtype"),
        ("--show both", "--show"),
        ("--pixel-size 3parsec", "3parsec"),
        ("sigma=2", "sigma"),
        ("gausian", "gaussian"),
        ("gaussian sgima=2", "sgima"),
        ("gaussian sigma=-1", "sigma"),
        ("gaussian sigma=nan", "sigma"),
        ("gaussian sigma=1,5", "sigma"),
        ("gaussian sigma=", "sigma"),
        ("'gaussian\nsigma'", "gaussian"),
        ("gaussian border=round", "reflect"),
        ("gaussian from=nowhere", "nowhere"),
        ("gaussian as=a gaussian as=a", "a"),
        ("gmm classes=2.5", "classes"),
        ("convolve kernel=@later gaussian as=later", "later"),
        ("convolve 'kernel=1,2;3'", "kernel"),
        ("reconstruct angles=0:180:shut", "angles"),
    ],
)
def test_wrong_usage_of_run(cli, words, cause):
    cli.fail(2, f"run stack.npy -o out.npy {words}", cause)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("absent.npy -o out.npy", "absent.npy"),
        ("broken.png -o out.npy", "broken.png"),
        ("plane.npy gaussian -o absent/out.npy", "absent/out.npy"),
        ("plane.npy gaussian -o out.npy --report absent/report.json", "absent/report.json"),
        ("plane.npy --recipe absent.recipe -o out.npy", "absent.recipe"),
        ("plane.npy convolve kernel=absent.tif -o out.npy", "absent.tif"),
        ("plane.npy convolve kernel=1,-1 normalize=true -o out.npy", "normalize"),
        ("plane.npy flat-field -o out.npy --save-recipe out.recipe", "flat"),
        ("plane.npy reconstruct center=500 -o out.npy", "center"),
    ],
)
def test_failed_run(cli, words, cause):
    cli.fail(1, f"run {words}", cause)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("gaussian -o out.npy --table out.csv", "table"),
        ("-o out.npy --slices 6:", "slices"),
        ("-o out.png --channel 1", "channel"),
        ("-o out.png --time 1", "time"),
        ("reconstruct angles=five.txt -o out.npy", "angles"),
    ],
)
def test_asking_for_what_is_not_there(cli, words, cause):
    cli.write("five.txt", "0\n36\n72\n108\n144\n")
    before = cli.files()
    done = cli.attempt(f"run stack.npy {words}")
    assert done.returncode in (1, 2)
    assert cause in done.stderr
    assert cli.files() == before


def test_a_failed_run_keeps_the_old_output(cli):
    cli.write("out.npy", "yesterday")
    cli.fail(1, "run plane.npy flat-field -o out.npy")
    assert cli.read("out.npy") == "yesterday"


def test_flags_stand_anywhere_in_either_form(cli):
    done = cli.succeed("run --backend=cpu plane.npy gaussian -o a=b.npy sigma=3 --threads 1")
    assert (done.stdout, done.stderr) == ("", "")
    assert_close(cli.load("a=b.npy"), ndimage.gaussian_filter(noise(12, 17), 3), 1e-6)


@pytest.mark.parametrize("output", ["-o a.png", "-o=a.png", "--output a.png", "--output=a.png"])
def test_every_spelling_of_a_flag(cli, output):
    cli.succeed(f"run plane.npy {output} --colorbar --range -1,300")
    assert cli.load_picture("a.png").shape[1] > 17
    assert cli.succeed("run plane.npy -h").stdout.startswith("Usage")


def test_names_with_spaces_accents_and_a_leading_dash(cli):
    cli.save("-größe 1.npy", noise(4, 5))
    cli.succeed("run -o 'résultat 1.NPY' -- '-größe 1.npy'")
    np.testing.assert_array_equal(cli.load("résultat 1.NPY"), noise(4, 5))


def test_steps_read_named_results_and_can_be_bypassed(cli):
    steps = "convolve kernel=2,0,0 as=twice gaussian convolve from=twice kernel=0,0,3"
    cli.succeed(f"run plane.npy {steps} gaussian bypass=true -o out.npy")
    assert_close(cli.load("out.npy")[:, 1:], 6 * noise(12, 17)[:, 1:], 1e-6)


def test_values_are_printed_as_in_the_report(cli):
    done = cli.succeed("run plane.npy gaussian gmm classes=2 --report report.json --backend cpu")
    steps = parse_json(cli.read("report.json"))["steps"]
    assert [step["op"] for step in steps] == ["gaussian", "gmm"]
    assert all(step["ms"] > 0 for step in steps)
    name, *words = done.stdout.split()
    assert name == "gmm:"
    assert {k: float(v) for k, v in (word.split("=") for word in words)} == steps[1]["values"]


def test_a_note_is_one_warning_and_never_joins_a_failure(cli):
    cli.save("negative.npy", -noise(12, 17))
    done = cli.succeed("run negative.npy minus-log --backend cpu -o out.npy")
    assert len(done.stderr.splitlines()) == 1
    assert "warning" in done.stderr
    cli.fail(1, "run negative.npy minus-log flat-field -o other.npy", "flat")


def test_a_flag_without_effect_is_pointed_out(cli):
    assert "only affect a PNG" in cli.succeed("run plane.npy --channel 0 -o out.npy").stderr


@pytest.mark.parametrize(
    ("shape", "flags", "axes", "lengths", "pixel_size"),
    [
        ((12, 17), "", "YX", [12, 17], None),
        ((12, 17, 3), "--pixel-size 650nm", "CYX", [3, 12, 17], [0.65, 0.65]),
        ((12, 17, 3), "--axes ZYX --pixel-size 0.5,0.25,2um", "ZYX", [12, 17, 3], [0.5, 0.25, 2]),
        ((1, 12, 17), "", "YX", [12, 17], None),
    ],
)
def test_info(cli, shape, flags, axes, lengths, pixel_size):
    cli.save("image.npy", np.zeros(shape, np.uint16))
    info = cli.json(f"info image.npy {flags}")
    assert (info["format"], info["dtype"]) == ("npy", "uint16")
    assert (info["axes"], info["shape"]) == (axes, lengths)
    assert info["pixel_size"] == (pixel_size and pytest.approx(pixel_size))
    assert info["unit"] == (pixel_size and "um")
    assert " x ".join(map(str, lengths)) in cli.succeed(f"info image.npy {flags}").stdout


def test_ops_lists_the_defaults_that_scripts_rely_on(cli):
    operations = cli.json("ops")
    defaults = {
        operation["name"]: {p["name"]: p["default"] for p in operation["parameters"]}
        for operation in operations
    }
    for name, promised in {
        "gaussian": {"border": "reflect"},
        "convolve": {"border": "reflect", "extent": "same", "normalize": False},
        "hough-lines": {"angles": "auto", "threshold": "auto", "min-distance": 9, "min-angle": 10},
        "peaks": {"threshold": 0.5},
        "reconstruct": {"method": "auto", "filter": "ramp", "center": "auto"},
        "em": {"subsets": "auto", "strength": 1, "projector": "auto", "center": "auto"},
    }.items():
        assert promised.items() <= defaults[name].items()
    listing = cli.succeed("ops").stdout
    assert all(f"  {name} " in listing for name in defaults)
    assert cli.json(f"ops {operations[0]['name']}") == operations[0]
    assert "border=reflect" in cli.succeed("ops gaussian").stdout


def test_devices(cli):
    listing = cli.json("devices")
    processor, *gpus = listing["devices"]
    assert processor["backend"] == "cpu"
    assert all(device["name"] and device["memory"] > 0 for device in listing["devices"])
    assert listing["cuda"] == bool(gpus) == (not listing["reason"])
    assert (listing["reason"] or gpus[0]["name"]) in cli.succeed("devices").stdout


def test_bench_times_every_case(device):
    report = device.json(f"bench --size 128 --runs 1 --backend {device.backend}")
    times = {case["name"]: case["ms"] for case in report["cases"]}
    assert report["device"]
    assert report["backend"] == device.backend
    assert {"gaussian-2", "convolve-63", "gmm", "backproject-direct", "live-em"} <= set(times)
    assert "volume" in times
    assert min(times.values()) > 0
    first = report["cases"][0]
    assert first["spread"] >= 0
    assert first["ratio"] == pytest.approx(first["ms"] / first["floor"])


def test_bench_takes_steps_and_saves_what_they_computed(cli):
    cli.place("saved").mkdir()
    cli.succeed("bench 'median size=4' --size 64 --save saved")
    image, result = (cli.load(f"saved/median size=4-{part}.npy") for part in ("input", "result"))
    np.testing.assert_array_equal(result, ndimage.median_filter(image, 4))


def test_bench_times_previews(cli):
    assert cli.json("bench 'median size=4' --size 64 --preview")["cases"][0]["ms"] > 0
    assert cli.json("bench render-max --size 128 --preview")["cases"][0]["ms"] > 0
    cli.fail(2, "bench gray --size 64 --preview --json", "no slider")


def test_bench_takes_names_and_their_stems(cli):
    cases = cli.json("bench median em --size 64")["cases"]
    assert [case["name"] for case in cases] == ["median-3", "median-5", "em"]
    cli.fail(2, "bench gausian", "gausian", "gaussian-2")


def test_the_reference_page_is_current(cli):
    page = (ROOT / "docs/reference/operations.md").read_text(encoding="utf-8")
    assert cli.succeed("ops --markdown").stdout == page, "run ./dev docs"


def test_a_file_with_no_header(cli):
    values = noise(2, 5, 7).astype(">u2")
    cli.place("frames.bin").write_bytes(b"skip" + values.tobytes())
    cli.succeed("run frames.bin --raw 2x5x7,uint16,big,offset=4 -o out.npy")
    np.testing.assert_array_equal(cli.load("out.npy"), values)


@pytest.mark.parametrize("value", [1e30, 1e17, 1e-30])
def test_round_numbers_with_an_exponent_are_valid_json(cli, value):
    assert cli.compute("plane.npy", f"threshold value={value}").values["value"] == value


def test_ops_searches_for_other_words(cli):
    assert cli.succeed("ops TopHat").stdout.split()[:2] == ["morphology", "action=top-hat"]
    assert cli.succeed("ops fbp").stdout.split()[0] == "reconstruct"
