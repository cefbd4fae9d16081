"""Programs give their recorded results through `--backend native`, and `ocelot trace` shows what they did."""

import json
import re
import sys

import pytest
from conformance.ptxconf.families import NAMES
from harness import PROGRAMS, TESTS

# docs/native.md gives the reasons.
NEED_THE_EMULATED_DEVICE = ("lib_cublas", "lib_cufft", "lib_curand_host", "lib_curand_orders", "api_nested_launch")
RECORDED = [
    path
    for path in sorted(PROGRAMS.glob("*.c*"))
    if path.with_suffix(".out").exists() and not path.stem.startswith(NEED_THE_EMULATED_DEVICE)
]
KERNEL_BOUND = [path for path in RECORDED if path.stem.startswith(("lib_", "sync_"))]


@pytest.fixture(scope="module")
def traced(nvcc):
    return nvcc(TESTS / "tools/traced.cu")


@pytest.fixture
def timeline(driver, traced, tmp_path):
    """Returns the program's output, and its events by category."""

    def trace(*arguments):
        result = driver("trace", "-o", tmp_path / "t.json", traced, *arguments)
        assert result.returncode == 0, result.stderr
        events = {}
        for event in json.loads((tmp_path / "t.json").read_text())["traceEvents"]:
            events.setdefault(event.get("cat"), []).append(event)
        return result.stdout, events

    return trace


def test_the_self_test_passes(driver):
    result = driver("selftest")
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(r"^1[34] passed, 0 failed", result.stdout, re.MULTILINE)


def check_program(driver, nvcc, source):
    parts = re.findall(r"^// argument: (.+)", source.read_text(), re.MULTILINE)
    result = driver("run", nvcc(source), *(nvcc(PROGRAMS / part) for part in parts))
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout == source.with_suffix(".out").read_text(), result.stderr


@pytest.mark.parametrize("source", [path for path in RECORDED if path not in KERNEL_BOUND], ids=lambda path: path.stem)
def test_api_calls_give_the_recorded_results(driver, nvcc, source):
    check_program(driver, nvcc, source)


@pytest.mark.parametrize("source", KERNEL_BOUND, ids=lambda path: path.stem)
def test_printed_kernels_give_the_recorded_results(card, nvcc, source):
    check_program(card, nvcc, source)


def test_translated_calls_do_as_the_reference_says(ocelot, stand_in, nvcc):
    program = nvcc(PROGRAMS / "parts/translated_calls.cu")
    for result in ocelot.run(program, flags=["--devices", "2"]), stand_in("run", program, env={"STAND_IN_DEVICES": 2}):
        assert re.fullmatch(r"(.+: 1\n){7}", result.stdout), result.stdout + result.stderr


def check_family(driver, family):
    check = [sys.executable, TESTS / "conformance/ptxcheck", "check", "--family", family, "--max-target", driver.sm]
    result = driver("run", *check, "--jobs", 8 if driver.is_card else 1, timeout=900)
    assert re.search(r"^[1-9]\d* passed, 0 failed$", result.stdout, re.MULTILINE), result.stdout + result.stderr


def test_odd_syntax_survives_printing(stand_in):
    check_family(stand_in, "misc")


@pytest.mark.parametrize("family", NAMES)
def test_printed_ptx_gives_the_recorded_results(card, family):
    if card.sm < 75 or (family == "unspecified" and card.sm != 90):
        pytest.skip(f"the recording does not bind sm_{card.sm}")
    check_family(card, family)


def test_the_timeline_has_launches_and_copies_in_order(timeline):
    output, events = timeline()
    assert output == "78\n"
    first, second = events["kernel"]
    assert (first["name"], first["args"]["engine"]) == ("scale(float*, float, int)", "native")
    assert (first["args"]["grid"], first["args"]["block"]) == ([2, 1, 1], [32, 1, 1])
    assert (first["args"]["arguments"][1:], second["args"]["arguments"][1:]) == ([2, 40], [0.5, -1])
    assert first["tid"] != second["tid"]
    there, back = events["memcpy"]
    assert [(copy["name"], copy["args"]["bytes"]) for copy in (there, back)] == [
        ("memcpy HtoD", 160),
        ("memcpy DtoH", 160),
    ]
    assert there["ts"] <= first["ts"] <= back["ts"]
    assert [call["args"]["result"] for call in events["api"] if call["name"] == "cudaFree"] == [
        "cudaErrorInvalidValue",
        "cudaSuccess",
    ]


@pytest.mark.parametrize(("mode", "launches"), [("many", 600), ("order", 8)])
def test_the_timeline_misses_no_launch(timeline, mode, launches):
    """In the second, nobody waits for the last."""
    assert len(timeline(mode)[1]["kernel"]) == launches


def test_the_timeline_shows_a_fault(timeline):
    assert [launch["args"]["result"] for launch in timeline("fault")[1]["kernel"]] == [700]


def test_tracing_spoils_no_capture(timeline):
    results = {call["name"]: call["args"].get("result") for call in timeline("graph")[1]["api"]}
    assert (results["cudaStreamEndCapture"], results["cudaGraphLaunch"]) == ("cudaSuccess", "cudaSuccess")


def test_lines_show_calls_and_launches(driver, traced):
    result = driver("trace", traced)
    assert re.search(r"^cudaMalloc\(\*address=0x\w+, size_bytes=160\) = cudaSuccess", result.stderr, re.MULTILINE)
    assert "scale(float*, float, int) (launch=2, grid=(1,1,1), block=(8,2,1), shared_bytes=16" in result.stderr
