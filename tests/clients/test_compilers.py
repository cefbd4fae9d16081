"""The programs in tests/programs print their recordings when nvcc 12 or clang builds them instead of nvcc 13."""

import os
import re

import pytest
from client_tools import CUDA12, installed, slow
from harness import BACKENDS, PROGRAMS, execute, first_line_flags

TARGET = CUDA12 / "targets" / "x86_64-linux"
SOURCES = sorted(path for path in PROGRAMS.glob("*.cu") if path.with_suffix(".out").exists())

# Programs that a compiler cannot build, or whose recordings do not hold for what it builds.
NEEDS_13 = {
    "core_cudart_shared": "it prints the runtime's version",
    "core_runtime_errors": "runtime 12 has another code for a bad launch shape",
    "lib_cub_block": "it uses CUDA 13's cuda::maximum",
    "lib_debug_cub": "it uses CUDA 13's cuda::maximum",
    **dict.fromkeys(
        [
            "api_graph_capture",
            "api_graph_nodes",
            "api_implicit_order",
            "api_ipc",
            "api_nested_launch",
            "api_pools",
            "wide_graph_explicit",
        ],
        "it uses CUDA 13's signatures of the graph calls",
    ),
}
LEFT_OUT = {
    "nvcc12": {**NEEDS_13, "lib_cublas_numbers": "nvcc 12.4 refuses its lists of vectors"},
    "clang": {
        **NEEDS_13,
        "api_memory": "clang has no __managed__",
        "core_debug_calls": "ptxas refuses clang's table of virtual functions",
        "core_heap": "clang removes the malloc that should fail",
        "core_rdc": "clang's driver does not link device code",
        "core_static_lifetime": "clang registers kernels after the static constructors",
        "lib_cg_groups": "clang 19 swaps the operands of redux.sync",
        "lib_math": "clang 19 turns __ll2float_rz into cvt.rn",
        "texture_api": "clang has no surface functions",
        "texture_surfaces": "clang has no surface functions",
        "sync_libcudacxx": "clang refuses its __shared__ declarations",
        "sync_pipeline": "clang refuses its __shared__ declarations",
    },
}

CLANG_SPELLINGS = {
    "-G": ["-O0", "-g", "--cuda-noopt-device-debug"],
    "-lcuda": [f"-L{TARGET / 'lib/stubs'}", "-lcuda"],
    **{flag: [] for flag in ("-arch=compute_75", "-arch=sm_80", "-cudart", "shared", "none", "-Xcompiler")},
}


def nvcc12_command(flags):
    arch = [] if any(flag.startswith(("-arch", "-gencode")) for flag in flags) else ["-arch=compute_75"]
    return [installed(CUDA12 / "bin" / "nvcc"), "-std=c++17", *arch, *flags]


def clang_command(flags):
    words = [word for flag in flags for word in CLANG_SPELLINGS.get(flag, [flag])]
    toolkit = [f"--cuda-path={TARGET}", f"--ptxas-path={CUDA12 / 'bin/ptxas'}", f"-L{TARGET / 'lib'}"]
    toolkit.append(f"-isystem{TARGET / 'include'}")  # ahead of another toolkit's, in /usr/local/include
    arch = f"--cuda-gpu-arch={'sm_80' if '-arch=sm_80' in flags else 'sm_75'}"
    runtime = "-lcudart" if "shared" in flags else "-lcudart_static"
    return [installed("clang++-19"), "-O2", arch, "--cuda-include-ptx=all", *toolkit, *words, runtime]


def build(compiler, source, folder):
    program, *options = {"nvcc12": nvcc12_command, "clang": clang_command}[compiler](
        first_line_flags(source.read_text())
    )
    path = {"PATH": f"{CUDA12 / 'bin'}:{os.environ['PATH']}"}
    result = execute(
        program, source.name, *options, "-o", folder / source.stem, env=path, cwd=source.parent, timeout=900
    )
    assert result.returncode == 0, result.stderr
    return folder / source.stem


@slow
@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
@pytest.mark.parametrize("compiler", LEFT_OUT)
def test_program_prints_its_recording(ocelot, compiler, source, needs_llvm, tmp_path):
    if reason := LEFT_OUT[compiler].get(source.stem):
        pytest.skip(reason)
    parts = [PROGRAMS / part for part in re.findall(r"^// argument: (.+)", source.read_text(), re.MULTILINE)]
    command = [build(compiler, path, tmp_path) for path in (source, *parts)]
    for backend in BACKENDS:
        result = ocelot.run(*command, backend=backend, timeout=600)
        assert result.stdout == source.with_suffix(".out").read_text(), f"on {backend}: {result.stderr}"
        assert result.returncode == 0, result.stderr
