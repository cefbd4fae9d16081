# Builds Ocelot. Run it through build.py, which installs what it needs and passes these arguments:
#   debug=1  sanitize=1  llvm=COMMAND (an llvm-config, or "no")
# The default target is `product`; `tests`, `fuzzers` and `benchmarks` are the programs of those kinds written in C.
import glob
import os
import re
import subprocess

from SCons.Script import ARGUMENTS, DEFAULT_TARGETS, Alias, Default, DefaultEnvironment, Environment

debug, sanitize = (ARGUMENTS.get(name) == "1" for name in ("debug", "sanitize"))
llvm_config = ARGUMENTS.get("llvm", "llvm-config-19")

DefaultEnvironment(tools=[])
env = Environment(
    ENV=os.environ, tools=["gcc", "gas", "gnulink", "ar", "textfile"], CPPPATH=["#"], CPPDEFINES=["_GNU_SOURCE"]
)
env.Replace(CC=os.environ.get("CC") or "cc", LINK="$CC", SHLINK="$CC")
env.Append(
    CFLAGS="-std=gnu17 -fPIC -fvisibility=hidden -ffp-contract=off -fno-math-errno -fno-trapping-math -pthread".split()
)
# A compiler newer than those that we have tried may have new warnings, which must not stop a user's build.
probe = "#if __clang_major__ <= 19 && __GNUC__ <= 14\n-Werror\n#endif\n"
errors = subprocess.check_output(f"{env['CC']} -E -P -xc -", shell=True, input=probe, text=True).split()
env.Append(CFLAGS=["-Wall", "-Wextra", *errors, *(["-Og", "-g3"] if debug else ["-O2", "-g1"])])
# The code cache keys on the build id.
env.Append(LINKFLAGS=["-Wl,--build-id", "-Wl,--as-needed"], LIBS=["zstd", "lz4", "xxhash", "m", "dl", "pthread"])
if sanitize:
    checks = ["-fsanitize=address,undefined", "-fno-sanitize-recover=undefined", "-fno-omit-frame-pointer"]
    checks += ["-fno-sanitize=null"]  # a kernel's null pointer is the kernel's fault, and Ocelot's own still crashes
    # The instrumentation defeats unrolling pragmas and range analysis, and gcc warns of both.
    env.Append(CFLAGS=[*checks, "-Wno-error", *([] if debug else ["-O1"])], LINKFLAGS=checks)
if llvm_config == "no":
    env.Append(CPPDEFINES=["OC_NO_LLVM"])
if ARGUMENTS.get("verbose") != "1":
    env.Replace(SHCCCOMSTR="compile $SOURCE", CCCOMSTR="compile $SOURCE", ARCOMSTR="archive $TARGET")
    env.Replace(ASPPCOMSTR="assemble $SOURCE")
    env.Replace(LINKCOMSTR="link $TARGET", SHLINKCOMSTR="link $TARGET", RANLIBCOMSTR="index $TARGET")
env.SConsignFile("build/sconsign")
env.Decider("content-timestamp")

# Each variant keeps its own objects, so that going back to one only links again.
variant = "build/obj" + "-debug" * debug + "-sanitize" * sanitize + "-no-llvm" * (llvm_config == "no")


def objects(*patterns, env=env, suffix=""):
    paths = sorted(path for pattern in patterns for path in glob.glob(pattern, recursive=True))
    return [env.SharedObject(f"{variant}/{path[:-2]}{suffix}.o", path) for path in paths]


def ask_llvm(*options):
    return subprocess.check_output([llvm_config, *options], text=True).split()


# The emulator's handlers end in tail calls only where the compiler makes them jumps. They are built for SSE2,
# and again for AVX2.
sse2 = env.Clone()
sse2.Append(CFLAGS=["-fno-strict-aliasing"])  # a row or a kernel's memory is read as any type
if not debug and not sanitize:
    sse2.Append(CPPDEFINES=["OC_TAIL_CALLS"])
avx2 = sse2.Clone()
avx2.Append(CFLAGS=["-mavx2", "-mfma", "-mbmi", "-mbmi2", "-mpopcnt"])

core = objects("ocelot/**/*.c")
engines = objects("emulator/*.c", "translator/llvm/*.c", "translator/sass/**/*.c")
engines += objects("emulator/handlers/*.c", env=sse2)
engines += objects("emulator/handlers/*.c", env=avx2, suffix="-avx2")
runtime = objects(*(f"runtime/{part}/**/*.[cS]" for part in ("device", "cudart", "driver", "native", "tools")))
preload = objects("runtime/preload/*.[cS]")
runtime += preload
runtime += objects("runtime/libraries/**/*.c")
env.Depends(f"{variant}/runtime/libraries/curand/sobol.o", "runtime/libraries/curand/data/joe-kuo-6.zst")
exports = sorted(glob.glob("runtime/libraries/exports/*.def"))
for path in exports:
    thunks = env.SharedObject(
        f"{variant}/{path[:-4]}.o", "runtime/libraries/thunks_x86.S", CPPDEFINES={"EXPORTS": f'\\"{path}\\"'}
    )
    runtime += env.Depends(thunks, path)
archive = env.StaticLibrary(f"{variant}/ocelot", core + engines)


def library(name, soname, runtime_version, sources, **options):
    """Programs ask for the runtime's symbols by a version, which is its soname."""
    script = env.Textfile(f"{variant}/{name}.map", [f"{runtime_version} {{ global: cuda*; __cuda*; }};"])
    flags = [f"-Wl,-soname,{soname}", f"-Wl,--version-script={script[0]}", "-Wl,-z,nodelete"]
    built = env.SharedLibrary(
        f"build/lib/{name}", sources, LINKFLAGS=env["LINKFLAGS"] + flags, SHLIBSUFFIX="", **options
    )
    return env.Depends(built, script)


def symlink(name, original):
    return env.Command(f"build/lib/{name}", original, f"@ln -sf {original[0].name} $TARGET")


# With the driver's soname, the preloaded library satisfies a program that was linked against the driver.
ocelot = library("libocelot.so", "libcuda.so.1", "libcudart.so.13", runtime + engines + core)
Default(archive, ocelot, symlink("libcuda.so.1", ocelot), symlink("libcuda.so", ocelot))
for version in ("11.0", "12", "13"):
    name = f"libcudart.so.{version}"
    thunks = env.SharedObject(
        f"{variant}/{name}.o", "runtime/driver/thunks_x86.S", CPPDEFINES={"SHIM_VERSION": version[:2]}
    )
    stand_in = library(name, name, name, thunks, LIBS=ocelot, RPATH=env.Literal("\\$$ORIGIN"))
    Default(stand_in)
Default(symlink("libcudart.so", stand_in))

# With no object file to say otherwise, it would ask for an executable stack, which glibc 2.41 refuses to dlopen.
EMPTY_LIBRARY = "$SHLINK -o $TARGET -shared -nostdlib -Wl,-z,noexecstack $LINKFLAGS $_RPATH -Wl,--no-as-needed $SOURCES"
# A replaced library's stand-in is empty. It has the soname and the version, and leads the loader to libocelot.so.
for path in exports:
    with open(path) as file:
        sonames = re.search(r"^SONAMES\((.*?)\)", file.read(), re.MULTILINE | re.DOTALL)[1].replace(",", " ").split()
    for name in sonames:
        stand_in = library(name, name, name, ocelot, LIBS=[], RPATH=env.Literal("\\$$ORIGIN"), SHLINKCOM=EMPTY_LIBRARY)
        Default(stand_in)
    Default(symlink(name.rpartition(".")[0], stand_in))

command = objects("runtime/cli/*.c", "runtime/device/options.c", "runtime/device/configuration.c")
Default(env.Program("build/bin/ocelot", command + archive, LIBS=env["LIBS"] + ["jansson"]))

# Each built-in tool is a plugin. It finds the trace API in the library that loads it, and takes from the archive
# only code that knows nothing of kernels.
for folder in sorted(glob.glob("emulator/tools/*/")):
    tool = f"build/lib/libocelot-{os.path.basename(folder.rstrip('/'))}.so"
    sources = objects(f"{folder}**/*.c", "emulator/tools/*.c")
    Default(env.SharedLibrary(tool, sources, LIBS=archive + env["LIBS"] + ["jansson", "edit"]))

# KISS FFT's double precision is in C++, which only a process that makes a cuFFT plan is to load.
cxx = env.Clone(tools=["g++"])
cxx.Replace(CXX=os.environ.get("CXX") or "c++", SHLINK="$CXX", LIBS=[], SHCXXCOMSTR=env.get("CCCOMSTR", ""))
cxx.Replace(CXXFLAGS=["-std=c++17", *(flag for flag in env["CFLAGS"] if flag != "-std=gnu17")])
kiss = cxx.SharedObject(f"{variant}/kiss.o", "runtime/libraries/cufft/kiss.cc")
Default(cxx.SharedLibrary("build/lib/libocelot-fft.so", kiss))

# The part of the translator that sees LLVM is a library of its own, loaded only when a kernel must be compiled.
if llvm_config != "no":
    llvm = env.Clone()
    llvm.Append(CFLAGS=["-isystem", *ask_llvm("--includedir")], LINKFLAGS=["-Wl,-z,defs", "-Wl,-z,initfirst"])
    llvm.Append(LIBPATH=ask_llvm("--libdir"), RPATH=ask_llvm("--libdir"))
    llvm.Append(LIBS=[flag.removeprefix("-l") for flag in ask_llvm("--link-shared", "--libs")])
    codegen = objects("translator/llvm/codegen/*.c", env=llvm)
    Default(llvm.SharedLibrary("build/lib/libocelot-llvm.so", codegen, LIBS=archive + llvm["LIBS"]))

unit = objects("tests/unit/**/*.c")
Alias("tests", env.Program("build/tests/unit", unit + archive, LIBS=env["LIBS"] + ["cunit", "jansson"]))
Alias(["tests", "fuzzers"], env.Program("build/tests/fuzz-kernels", objects("tests/fuzz/kernels/*.c") + archive))
Alias("tests", env.Program("build/tests/sass-words", objects("tests/sass/words.c") + archive))
# The library again, with hooks by which tests see which forms run, and hand the executor ptxas's cubins.
hooks = [f"-Wl,--wrap=oc_sass_{name}" for name in ("compile_program", "executor_load")]
witness = objects("tests/sass/witness.c") + runtime + engines + core
Alias(
    "tests",
    library("../tests/libocelot-witness.so", "libcuda.so.1", "libcudart.so.13", witness, SHLINK=["$CC", *hooks]),
)
Alias("tests", env.Program("build/tests/sass-hazards", objects("tests/sass/hazards.c") + archive))
# A second Ocelot, which gets into no program and exports only the driver API, stands in for NVIDIA's driver.
wrapped = ("getenv", "oc_image_load", "oc_sass_compile_program", "oc_binding_cuDriverGetVersion")
wraps = [f"-Wl,--wrap={name}" for name in wrapped]
parts = objects("tests/native/stand_in.c") + [part for part in runtime if part not in preload] + engines + core
script = env.Textfile(f"{variant}/stand-in.map", ["{ global: cu[A-Z]*; local: *; };"])
flags = [*env["LINKFLAGS"], *wraps, "-Wl,-soname,libcuda.so.1", f"-Wl,--version-script={script[0]}"]
Alias("tests", env.Depends(env.SharedLibrary("build/tests/libstand-in.so", parts, LINKFLAGS=flags), script))
Alias("benchmarks", env.Program("build/tests/parser-bench", objects("tests/bench/parser.c") + archive))


def fuzzer(target, level, *further):
    """It has its own instrumented copy of all that reads input, and takes the rest from the product."""
    # Empty arrays are null, and adding 0 to that is all that pointer-overflow would find.
    checks = ["-fsanitize=fuzzer,address,undefined", "-fno-sanitize=pointer-overflow"]
    checks += ["-fno-sanitize-recover=undefined"]
    clang = env.Clone(CC=f"{launcher}clang", LIBS=env["LIBS"] + ["jansson"])
    clang.Append(CFLAGS=[*checks, level, "-gline-tables-only"], LINKFLAGS=checks, CPPDEFINES={"main": "ocelot_main"})
    readers = {
        "ocelot": "support/* fatbin/* ptx/* ir/* trace/*",
        "emulator/tools": "memory check/base check/suppressions",
        "translator": "llvm/cache llvm/loader sass/encoding/codec sass/executor/reader sass/executor/load",
        "runtime/cli": "main files inspect inventory dump merge capture configuration",
        "runtime/device": "options",
        "tests/fuzz/parsers": "*",
    }
    patterns = [f"{folder}/{name}.c" for folder, names in readers.items() for name in names.split()]
    instrumented = objects(
        *{path for p in (*patterns, *further) for path in glob.glob(p, recursive=True)},
        env=clang,
        suffix=f"-fuzz{level}",
    )
    return clang.Program(target, instrumented + env.StaticLibrary(f"{variant}/command{level}", command) + archive)


def race_library():
    """ThreadSanitizer's copy, in which the code that threads share is instrumented."""
    gcc = env.Clone(CC=f"{launcher}gcc")
    gcc.Append(CFLAGS=["-fsanitize=thread", "-Og", "-w"], LINKFLAGS=["-fsanitize=thread", "-Wl,-soname,libcuda.so.1"])
    threaded = ["ocelot/execution/*.c", "ocelot/support/mutex.c"]
    threaded += [f"translator/llvm/{name}.c" for name in ("translator", "compiler", "cache")]
    threaded += [f"runtime/{part}/*.c" for part in ("device", "cudart", "driver")]
    replaced = objects(*threaded)
    sources = objects(*threaded, env=gcc, suffix="-races") + [o for o in runtime + engines + core if o not in replaced]
    llvm_link = env.Command("build/races/libocelot-llvm.so", [], "@ln -sf ../lib/libocelot-llvm.so $TARGET")
    return gcc.SharedLibrary("build/races/libocelot.so", sources) + llvm_link


# Both bring sanitizers of their own. The tests' fuzzer is quick to build; the other is quick to run, and also
# watches what is done with a kernel before it runs.
if not sanitize:
    launcher = "ccache " if "ccache" in env["CC"] else ""
    preparers = ["ocelot/analysis/*.c", "ocelot/passes/*.c", "emulator/*.c", "translator/llvm/*.c"]
    preparers += ["translator/sass/*.c", "translator/sass/encoding/*.c", "translator/sass/compiler/**/*.c"]
    Alias("tests", fuzzer("build/tests/fuzz-parsers", "-O0") + race_library())
    Alias("fuzzers", fuzzer("build/fuzz/parsers", "-O1", *preparers))
Alias("product", list(DEFAULT_TARGETS))
