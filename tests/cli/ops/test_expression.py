"""expression against NumPy."""

import shlex

import numpy as np
import pytest
from scipy import special

from harness import assert_close, noise, parse_json

V = noise(3, 9, 300) / 64 - 2
Z, Y, X = np.indices(V.shape)


def evaluate(device, formula, words="", image=V):
    return device.compute(
        image, f"expression {shlex.quote('formula=' + formula)} {words} --axes ZYX"
    ).image


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("1 + 2 * 3 - 4 / 8 - -v", 6.5 + V),
        ("x + 1000 * y + 1e5f * z + width * height + t + channel", X + 1000 * Y + 1e5 * Z + 2700),
        ("8 / 4 / 2 - 3 - 2 + x % 7 + 0x10", 12 + X % 7),
        ("v > 0 && x < 100 || !(y != 2)", (V > 0) & (X < 100) | (Y == 2)),
        (
            "v < -1 ? 1 : v <= 0 ? 2 : v >= 1 == 1 ? 3 : 4",
            np.select([V < -1, V <= 0, V >= 1], [1, 2, 3], 4),
        ),
        (
            "(x & 12 | y << 4) + (x >> 2) + ~y + xor(x, y)",
            (X & 12 | Y << 4) + (X >> 2) + ~Y + (X ^ Y),
        ),
        ("at(1, 0) - at(0, -y)", np.pad(V, [(0, 0), (0, 0), (0, 1)], "edge")[..., 1:] - V[:, :1]),
        ("at(nan, 0) + at(1e30, -1e30)", V[..., :1] + V[:, :1, -1:] + 0 * V),
        (
            "clamp(v, \u22121,\u00a0.5) + isnan(sqrt(v)) + isfinite(1 / x)",
            np.clip(V, -1, 0.5) + (V < 0) + (X > 0),
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_operators(device, formula, expected):
    assert_close(evaluate(device, formula), expected.astype(float), 2e-7)


def test_functions(device):
    unary = "floor ceil trunc rint fabs sqrt cbrt exp exp2 expm1 log log2 log10 log1p"
    unary += " sin cos tan sinh cosh tanh"
    calls = {f"{name}(v)": getattr(np, name) for name in unary.split()}
    calls |= {
        f"a{name}(v)": getattr(np, f"arc{name}") for name in ["sin", "cos", "tan", "sinh", "tanh"]
    }
    calls |= {
        "acosh(v + 1)": lambda v: np.arccosh(v + 1),
        "round(4 * v)": lambda v: np.floor(4 * v + 0.5),
        "erf(v) - erfc(v)": lambda v: 2 * special.erf(v) - 1,
        "tgamma(v)": special.gamma,
        "powf(v, 2.5) + atan2(v, -2) + hypot(v, 3)": lambda v: (
            v**2.5 + np.arctan2(v, -2) + np.hypot(v, 3)
        ),
        "min(v, .3) + fmax(v, .6) + copysign(abs(-v), -pi)": lambda v: (
            np.fmin(v, 0.3) + np.fmax(v, 0.6) - v
        ),
    }
    image = np.tile(0.1 + noise(1, 1, 50) / 320, (2, len(calls), 1))
    formula = "+".join(f"(y=={row}?{call}:0)" for row, call in enumerate(calls))
    expected = [function(image[0, 0].astype(float)) for function in calls.values()]
    np.testing.assert_allclose(
        evaluate(device, formula, image=image)[0], expected, rtol=1e-6, atol=2e-7
    )


@pytest.mark.parametrize("other", [noise(9, 300), noise(3, 9, 300)], ids=["plane", "stack"])
def test_sliders_and_another_image(device, other):
    device.save("other.npy", other)
    result = evaluate(
        device, "a * v + b * w + c / d + z", "a=2 b=-0.5 c=3 d=4 other=other.npy --slices 1:"
    )
    assert_close(result, (2 * V - other / 2 + 0.75 + Z)[1:], 2e-7)


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("", "column 1"),
        ("v +", "column 4"),
        ("2 v", "column 3"),
        ("1,5 * v", "column 2"),
        ("v ^ 2", "pow"),
        ("v ** 2", "pow"),
        ("v = 2", "column 3"),
        ("(v + 1", "')'"),
        ("\u22121 + sine(v)", "column 6: 'sine'"),
        ("pow(v)", "','"),
        ("v ? 1", "':'"),
        ("1e99", "too large"),
        ('v; printf("x")', "column 2"),
        ("(" * 33 + "v" + ")" * 33, "32"),
        ("-" * 1500 + "v", "32"),
        ("v+" * 300 + "v", "500"),
        ("v" + " " * 2000 + "+1", "2000"),
    ],
    ids=lambda value: value[:12],
)
def test_a_fault_is_pointed_at(cli, formula, cause):
    cli.fail(
        2, f"run sample:shapes expression {shlex.quote('formula=' + formula)}", "formula", cause
    )


def test_the_limits_can_be_reached(device):
    assert_close(evaluate(device, "(" * 32 + "v+" * 249 + "v" + ")" * 32), 250 * V, 1e-5)


def test_without_the_compiler_the_cpu_serves_and_says_so(gpu):
    hidden = gpu.without_library("libnvrtc.so.13")
    command = "run sample:shapes gaussian expression -o out.npy --report report.json"
    gpu.fail(1, f"{command} --backend cuda", "NVRTC", **hidden)
    assert "NVRTC" in gpu.succeed(command, **hidden).stderr
    assert [step["backend"] for step in parse_json(gpu.read("report.json"))["steps"]] == [
        "cuda",
        "cpu",
    ]
