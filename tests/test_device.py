"""What the emulated device does that no recording from one card can show."""

import re

import pytest
from harness import PROGRAMS, ROOT, execute

PROGRAM = PROGRAMS / "parts/device_scenes.cu"


@pytest.fixture
def scene(ocelot, nvcc):
    def run(name, **options):
        result = ocelot.run(nvcc(PROGRAM), name, **options)
        assert result.returncode == 0, result.stdout + result.stderr
        return result

    return run


def test_properties_agree_with_attributes(scene):
    assert scene("properties").stdout == "capability 8.0, 0 disagree\n"
    assert scene("properties", flags=["--arch", "sm_86"]).stdout == "capability 8.6, 0 disagree\n"


def test_devices_have_their_own_variables_and_reach_each_other(scene, backend):
    assert scene("peers", backend=backend, flags=["--devices", "3"]).stdout == (
        "3 devices\n"
        "own variables 11 12 13\n"
        "enable cudaSuccess, again cudaErrorPeerAccessAlreadyEnabled\n"
        "read from a peer 12, copied 12, which lives on 1\n"
        "another's stream cudaErrorInvalidResourceHandle\n"
        "a fault on 0 is cudaErrorIllegalAddress there and cudaSuccess on 1\n"
    )


COUNT_DEVICES = """#include <cstdio>
int main()
{
    int count = 99, result = cudaGetDeviceCount(&count);
    printf("%d %d %d\\n", count, result, cudaFree(0));
}"""


@pytest.mark.parametrize(
    ("devices", "visible", "count"),
    [(4, "2", 1), (4, "3,0,1", 3), (4, "0,2,-1,1", 2), (4, "1,4,0", 1), (1, "GPU-0ce1", 1), (4, "GPU-0ce1", 0)]
    + [(1, "", 0), (1, "-1", 0), (1, "1", 0), (1, "NoDevFiles", 0)],
)
def test_cuda_visible_devices(ocelot, nvcc, devices, visible, count):
    """By the Programming Guide, the list ends at its first invalid entry, and the start of a UUID must be unique."""
    result = ocelot.run(nvcc(COUNT_DEVICES), flags=["--devices", devices], env={"CUDA_VISIBLE_DEVICES": visible})
    assert result.stdout == (f"{count} 0 0\n" if count else "0 100 100\n")
    assert result.stderr.count("CUDA_VISIBLE_DEVICES") == (count == 0)


def test_a_copy_between_devices_joins_both(ocelot, nvcc):
    result = ocelot.run(nvcc(PROGRAM.with_name("copies_between_devices.cu")), flags=["--devices", "2"])
    assert result.stdout == "between devices: 123\n", result.stderr


@pytest.mark.parametrize("name", ["api_implicit_order.cu", "parts/copies_between_devices.cu"])
def test_the_checker_knows_the_implicit_orders(ocelot, nvcc, name):
    result = ocelot("check", "--devices", "2", nvcc(PROGRAMS / name))
    assert result.returncode == 0, result.stderr


def test_a_forked_child_carries_on(scene, backend):
    assert scene("fork", backend=backend).stdout == "child 3\nparent 2\n"


def test_output_appears_without_synchronising(scene):
    assert scene("unattended").stdout == "device\nhost\n"


def test_auto_translates_a_hot_kernel_and_finds_it_again(scene, needs_llvm, tmp_path):
    env = {"OCELOT_DEBUG": "auto", "XDG_CACHE_HOME": tmp_path}
    first, second = scene("hot", env=env), scene("hot", env=env)
    assert first.stdout == second.stdout == "0 wrong\n"
    assert re.search(r"churn.*: translated, since it proved hot", first.stderr)
    assert re.search(r"churn.*: took translated code from the cache", second.stderr)


def test_the_embedding_example(tmp_path, ocelot, backend):
    folder, example = ocelot.library.parent, ROOT / "examples/embed.c"
    flags = [f"-I{ROOT}/ocelot/include", f"-L{folder}", "-locelot", f"-Wl,-rpath,{folder}"]
    assert execute("cc", example, *flags, "-o", tmp_path / "embed").returncode == 0
    lines = ocelot.run(tmp_path / "embed", backend=backend).stdout.splitlines()
    assert lines[0] == "launched: 101 103 105 107"
    assert re.fullmatch("a wild pointer: 700, .*scale.*", lines[1])
    assert lines[-1] == "ptx_run: 304 310 316 322"


@pytest.mark.parametrize(
    "lines",
    [
        pytest.param([0, 1, 2, 3, 4, 6, 7], id="division-and-roots"),
        pytest.param([5], id="logf", marks=pytest.mark.xfail(strict=True, reason="fma keeps the processor's NaN")),
    ],
)
def test_nan_prints_as_on_a_card(ocelot, nvcc, backend, lines):
    source = PROGRAM.with_name("nan_sources.cu")
    printed = ocelot.run(nvcc(source), backend=backend).stdout.splitlines()
    recorded = source.with_suffix(".out").read_text().splitlines()
    assert [printed[i] for i in lines] == [recorded[i] for i in lines]


@pytest.mark.parametrize("offset", ["0", "40"])
def test_blocks_read_an_overwritten_input_as_it_was(ocelot, nvcc, backend, offset):
    program = nvcc(PROGRAM.with_name("overwritten_input.cu"))
    assert ocelot.run(program, offset, backend=backend).stdout == "0 wrong, 5 counted\n"


def test_warps_load_before_a_slow_store_overwrites(ocelot, nvcc, backend):
    assert ocelot.run(nvcc(PROGRAM.with_name("missing_barrier.cu")), backend=backend).stdout == "0 wrong\n"


@pytest.mark.parametrize("name", ["overwritten_input.cu", "missing_barrier.cu"])
def test_the_checker_reports_the_races_that_a_card_hides(ocelot, nvcc, name):
    assert "[race]" in ocelot("check", nvcc(PROGRAM.with_name(name)), "0").stderr
