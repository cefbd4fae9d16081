"""cuBLAS and cuBLASLt: their results, their place among streams and tools, and the ways of reaching them."""

import json
import re
import sys
from pathlib import Path

import pytest
from harness import LIBRARY, PROGRAMS, SANITIZER_ENV, execute
from library_tools import assert_passes, toolkit_library

HERE = Path(__file__).resolve().parent
RECORDED = PROGRAMS / "lib_cublas.cu"
RECORDING = RECORDED.with_suffix(".out").read_text()


@pytest.fixture(scope="module")
def scenes(nvcc):
    return nvcc(HERE / "cublas_behaviour.cu")


@pytest.fixture(scope="module")
def nvidias_library():
    return toolkit_library("libcublas.so.13")


@pytest.mark.parametrize("name", ["cublas_routines.cu", "cublas_lt.cu"])
def test_results_equal_those_of_plain_loops(ocelot, nvcc, name):
    assert_passes(ocelot.run(nvcc(HERE / name), threads=2))


def test_openblas_for_the_oldest_processors_gives_the_recording_too(ocelot, nvcc):
    source = PROGRAMS / "lib_cublas_arguments.cu"
    result = ocelot.run(nvcc(source), env={"OPENBLAS_CORETYPE": "Prescott"})
    assert result.stdout == source.with_suffix(".out").read_text()


def test_the_legacy_functions_do_what_their_twins_do(ocelot, nvcc):
    assert_passes(ocelot.run(nvcc(HERE / "cublas_legacy.cu")))


def test_descriptors_behave_as_nvidias(ocelot, nvcc, nvidias_library):
    program = nvcc(HERE / "cublas_descriptors.c")
    theirs = execute(program, env={"LD_LIBRARY_PATH": nvidias_library.parent}).stdout
    assert theirs.count("\n") > 60
    assert ocelot.run(program).stdout == theirs


@pytest.mark.parametrize("scene", ["streams", "graphs"])
def test_calls_are_work_in_a_stream(ocelot, scenes, scene):
    assert_passes(ocelot.run(scenes, scene))


def test_a_program_may_exit_during_a_product(ocelot, scenes):
    result = ocelot.run(scenes, "exits", threads=2)
    assert (result.returncode, result.stderr) == (0, "")


def test_a_program_may_fork_during_a_product(ocelot, scenes):
    assert_passes(ocelot.run(scenes, "forks", threads=2))


def test_bad_arguments_are_refused_and_named(ocelot, scenes):
    result = ocelot.run(scenes, "arguments")
    assert_passes(result, complaints=8)
    assert "cublasSgemm_v2: parameter number 10 (ldb) had an illegal value, 7" in result.stderr
    assert "cublasGemmEx of cuBLAS is not supported with types 2, 0 and 0" in result.stderr
    assert "cublasLoggerConfigure of cuBLAS is not supported\n" in result.stderr


@pytest.mark.parametrize(
    ("kind", "message", "finding"),
    [
        ("host", r"cublasSgemm_v2 reads A at \w+, which is not device memory", "out-of-bounds"),
        ("null", r"cublasScopy_v2 writes y at \(nil\)", "out-of-bounds"),
        ("short", "writes C, which spans 256 bytes from offset 4 of an allocation of 256", "out-of-bounds"),
        ("freed", "reads A at", "use-after-free"),
        ("batch", "cublasSgemmBatched reads B at", "out-of-bounds"),
    ],
)
def test_bad_memory_is_a_sticky_error(ocelot, scenes, kind, message, finding):
    result = ocelot.run(scenes, "bad", kind)
    assert result.stdout == "cudaErrorIllegalAddress\nCUBLAS_STATUS_EXECUTION_FAILED\n"
    assert re.search(message, result.stderr)
    assert f"[{finding}]" in ocelot("check", scenes, "bad", kind).stderr


def test_the_checker_sees_what_is_written(ocelot, scenes):
    result = ocelot("check", scenes, "initialised")
    assert_passes(result)
    assert "no findings" in result.stderr


@pytest.mark.parametrize(
    ("scene", "message"),
    [("uninitialised", "cublasSgemm_v2 reads C, which holds an uninitialised value"), ("race", "[race]")],
)
def test_the_checker_finds_mistakes(ocelot, scenes, scene, message):
    result = ocelot("check", scenes, scene)
    assert result.returncode != 0
    assert message in result.stderr


def test_the_trace_has_the_call_and_its_work(ocelot, scenes, tmp_path):
    assert_passes(ocelot("trace", "-o", tmp_path / "trace.json", scenes, "graphs"))
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    call, *runs = (event for event in events if event["name"] == "cublasSgemm_v2")
    assert (call["cat"], call["args"]["ldc"], call["args"]["result"]) == ("api", 8, "CUBLAS_STATUS_SUCCESS")
    assert [event["cat"] for event in runs] == ["library"] * 3


# Reaching them


def test_nvidias_library_may_be_loaded_too(nvcc, nvidias_library):
    preload = ":".join(filter(None, [SANITIZER_ENV.get("LD_PRELOAD"), str(LIBRARY)]))
    env = {**SANITIZER_ENV, "LD_PRELOAD": preload, "LD_LIBRARY_PATH": nvidias_library.parent}
    assert execute(nvcc(RECORDED), env=env).stdout == RECORDING


@pytest.mark.parametrize("major", [11, 12, 13])
def test_a_program_whose_library_is_gone(ocelot, tmp_path, major):
    soname = f"libcublas.so.{major}"
    (tmp_path / "library.c").write_text("int cublasGetProperty(int type, int *value) { return 1; }")
    (tmp_path / "library.map").write_text(f"{soname} {{ global: *; }};")
    (tmp_path / "main.c").write_text(
        "int cublasGetProperty(int, int *);\n"
        "int main(void) { int major = 0; cublasGetProperty(0, &major); return major; }"
    )
    flags = f"-Wl,-soname,{soname},--version-script=library.map"
    assert execute("cc", "-shared", "-fPIC", flags, "library.c", "-o", "gone.so", cwd=tmp_path).returncode == 0
    assert execute("cc", "main.c", "gone.so", "-Wl,-z,now", "-o", "main", cwd=tmp_path).returncode == 0
    assert ocelot.run(tmp_path / "main").returncode == major


@pytest.mark.parametrize("name", ["libcublas.so", "libcublas.so.12", "/no/such/folder/libcublas.so.13.1.0.3"])
def test_dlopen_gets_ours_and_openblas_waits_for_work(ocelot, name):
    code = f"""from ctypes import *
print(CDLL({name!r}).cublasCreate_v2(byref(c_void_p())), "openblas" in open("/proc/self/maps").read())"""
    assert ocelot.run(sys.executable, "-c", code).stdout == "0 False\n"


@pytest.mark.parametrize("name", ["libcublas.so.13", "libcublasLt.so.13"])
def test_every_function_exists(nvidias_library, name):
    def functions(library):
        return set(re.findall(r" T (cublas\w+)", execute("nm", "-D", library).stdout))

    assert len(functions(nvidias_library.with_name(name))) > 100
    assert functions(nvidias_library.with_name(name)) <= functions(LIBRARY)


@pytest.mark.parametrize(("others", "status"), [(0, 1), (20, 13)], ids=["a-wrapper", "a-library"])
def test_a_static_library_is_overwritten(ocelot, nvcc, others, status):
    names = [f"cublas{letter}{routine}_v2" for letter in "SDCZ" for routine in ("axpy", "copy", "gemv", "scal", "swap")]
    source = "".join(
        f'extern "C" __attribute__((noipa, aligned(16))) int {name}(int, int *) {{ return 1; }}\n'
        for name in ["cublasGetProperty", *names[:others]]
    )
    source += "int main() { int major; cudaFree(0); return cublasGetProperty(0, &major) ? 1 : major; }"
    assert ocelot.run(nvcc(source)).returncode == status
