"""What goes wrong round a running program: threads, forks, signals, and memory and disks that run out."""

import json
import os
import re
import signal
import subprocess

import pytest
from harness import BUILD, LIBRARY, SANITIZER_ENV, TESTS, execute
from marks import unsanitized

FOLDER = TESTS / "stress"
RACE_LIBRARY = BUILD / "races/libocelot.so"
ALL_THREADS = "600 launches, 1200 tallied\n"


@pytest.fixture(scope="module")
def program(nvcc):
    return nvcc(FOLDER / "scenes.cu")


@pytest.fixture(scope="module")
def saboteur(nvcc):
    return nvcc(FOLDER / "saboteur.c", name="saboteur.so")


@pytest.fixture
def scene(ocelot, program):
    def run(name, **options):
        result = ocelot.run(program, name, threads=3, **options)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return run


@pytest.fixture(params=["emulator", "llvm", "auto"])
def any_backend(request):
    if request.param == "llvm":
        request.getfixturevalue("needs_llvm")
    return request.param


@pytest.fixture
def cold(tmp_path):
    return {"XDG_CACHE_HOME": tmp_path}


def test_many_threads_and_streams(scene, any_backend, cold):
    assert scene("threads", backend=any_backend, env=cold) == ALL_THREADS


@unsanitized
def test_many_threads_and_streams_have_no_race(program, any_backend, cold):
    runtime = execute("gcc", "-print-file-name=libtsan.so").stdout.strip()
    env = {"LD_PRELOAD": f"{runtime}:{RACE_LIBRARY}", "OCELOT_BACKEND": any_backend, "OCELOT_THREADS": 3, **cold}
    env["TSAN_OPTIONS"] = f"suppressions={FOLDER / 'races.supp'}"
    # ThreadSanitizer cannot cope with the widest randomisation of addresses. Containers may forbid turning it off.
    fixed = ["setarch", "-R"] if execute("setarch", "-R", "true").returncode == 0 else []
    result = execute(*fixed, "env", *(f"{name}={value}" for name, value in env.items()), program, "threads")
    assert (result.returncode, result.stdout) == (0, ALL_THREADS), result.stderr
    assert "ThreadSanitizer" not in result.stderr


@unsanitized
def test_a_fork_during_a_kernel_fails_only_the_childs_context(scene, backend):
    assert scene("fork_during_a_kernel", backend=backend) == "child: 0\nparent: 0\n"


def test_a_graph_that_was_being_launched_at_a_fork_is_refused_in_the_child(scene):
    assert scene("fork_during_a_graphs_launch") == "child: 0\nparent: 0\n"


@unsanitized
def test_a_fork_while_another_thread_prepares_a_kernel(scene, any_backend, cold):
    assert scene("fork_during_preparation", backend=any_backend, env=cold) == "0 children failed\n"


@unsanitized
@pytest.mark.parametrize("name", ["return_during_a_kernel", "exit_while_others_work"])
def test_exit_does_not_wait_for_kernels(scene, any_backend, cold, name):
    assert scene(name, backend=any_backend, env=cold) == "leaving\n"


@unsanitized
@pytest.mark.parametrize("has_namespace", [True, False])
def test_llvm_outlives_the_exit_handlers(scene, needs_llvm, cold, tmp_path, has_namespace):
    """The loader refuses a new namespace when, for one, the process has used up its static thread-local storage."""
    source = "" if has_namespace else "void *dlmopen(void) { return 0; }"
    assert execute("cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "loader.so", input=source).returncode == 0
    env = {"LD_PRELOAD": tmp_path / "loader.so", **cold}
    assert scene("exit_during_compilations", backend="llvm", env=env) == "leaving\n"


def test_kernels_outlive_the_programs_exit_handlers(scene, backend):
    assert scene("launch_after_unregistering", backend=backend) == "0\n0\n"


@pytest.mark.parametrize("command", [["run"], ["run", "--backend", "llvm"], ["trace", "-o", "t.json"]], ids=" ".join)
@pytest.mark.parametrize(
    ("name", "status", "output"),
    [
        ("await_interruption", -signal.SIGINT, ""),
        ("handle_interruption", 0, "resumed: 0\n"),
        ("exit_on_interruption", 3, ""),
    ],
)
def test_ctrl_c_during_a_kernel_is_the_programs(request, ocelot, program, tmp_path, command, name, status, output):
    if "llvm" in command:
        request.getfixturevalue("needs_llvm")
    words = ["env", "--default-signal=INT", ocelot.path, *command, program, name]
    with subprocess.Popen(
        words, cwd=tmp_path, env=os.environ | SANITIZER_ENV, stdout=subprocess.PIPE, text=True
    ) as run:
        try:
            assert run.stdout.readline() == "ready\n"
            run.send_signal(signal.SIGINT)
            assert (run.wait(60), run.stdout.read()) == (status, output)
        finally:
            run.kill()
    if "trace" in command:
        assert any("spin" in event["name"] for event in json.loads((tmp_path / "t.json").read_text())["traceEvents"])


@unsanitized
def test_a_full_device_is_an_error_that_passes(scene, backend):
    assert scene("fill_the_device", backend=backend) == "cudaErrorMemoryAllocation, then 0\n"


@unsanitized
def test_any_limit_on_memory_gives_the_answer_or_an_error(scene, any_backend):
    output = scene("ration_memory", backend=any_backend, env={"OCELOT_CACHE_MB": 0})
    assert output == "some failed: 1, some succeeded: 1\n"


@unsanitized
def test_any_allocation_may_fail(scene, saboteur, backend):
    assert scene("one_errand", backend=backend) == "0\n"
    output = scene("fail_each_allocation", backend=backend, env={"LD_PRELOAD": saboteur})
    assert output == "some failed: 1, some succeeded: 1\n"


@unsanitized
@pytest.mark.parametrize(("name", "count"), [("launches", 1_000_000), ("modules", 10_000)])
def test_memory_stays_flat(scene, backend, name, count):
    done, resident_growth_bytes, heap_growth_bytes = map(int, scene(name, backend=backend).split())
    assert done == count
    assert resident_growth_bytes < 4 << 20  # a full queue of launches takes half of that
    assert heap_growth_bytes < 100_000  # a third of the least that leaking a block for each module would take


@pytest.mark.parametrize("name", ["handler_first", "handler_later"])
def test_the_programs_handler_gets_only_the_hosts_faults(scene, backend, name):
    assert scene(name, backend=backend) == "".join(f"cudaErrorIllegalAddress, {n} on the host\n" for n in (1, 2, 3))


@unsanitized
def test_a_program_may_use_the_same_llvm(scene, needs_llvm, cold):
    llvm = re.search(r"libLLVM\S* => (\S+)", execute("ldd", LIBRARY.with_name("libocelot-llvm.so")).stdout)[1]
    assert scene("own_llvm", backend="llvm", env={"OWN_LLVM": llvm, **cold}) == "0\n"


@unsanitized
def test_a_programs_other_llvm_is_never_called(scene, needs_llvm, cold, tmp_path):
    source = "void abort(void); void LLVMContextCreate(void) { abort(); } void _Znwm(void) { abort(); }"
    assert execute("cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "other.so", input=source).returncode == 0
    assert scene("one_errand", backend="llvm", env={"LD_PRELOAD": tmp_path / "other.so", **cold}) == "0\n"


@unsanitized
def test_a_kill_while_the_cache_is_written_leaves_no_entry(ocelot, program, saboteur, needs_llvm, cold, tmp_path):
    def run(**env):
        return ocelot.run(program, "one_errand", backend="llvm", env={**cold, "OCELOT_DEBUG": "llvm", **env})

    assert run(LD_PRELOAD=saboteur, KILL_IN_CACHE=1).returncode == -signal.SIGKILL
    (draft,) = (tmp_path / "ocelot").iterdir()
    assert "." in draft.name
    os.utime(draft, (0, 0))
    again, warm = run(), run()
    assert (again.stdout, again.stderr.count("compiled"), warm.stdout, warm.stderr) == ("0\n", 3, "0\n", "")
    assert {(len(path.name), path.stat().st_mode & 0o777) for path in draft.parent.iterdir()} == {(32, 0o600)}


@pytest.mark.parametrize(
    "spoil", ["chmod 666 ocelot/*", "chown 12345 ocelot/*", "chown 12345 ocelot", "chmod 770 ocelot"]
)
def test_code_that_another_user_could_have_written_is_not_run(ocelot, program, needs_llvm, cold, tmp_path, spoil):
    def compilations():
        result = ocelot.run(program, "one_errand", backend="llvm", env={**cold, "OCELOT_DEBUG": "llvm"})
        assert result.stdout == "0\n"
        return result.stderr.count("compiled")

    assert compilations() == 3
    if execute("sh", "-c", spoil, cwd=tmp_path).returncode != 0:
        pytest.skip("only root can give a file away")
    assert compilations() == 3


def test_a_disk_that_fills_under_a_trace(ocelot, nvcc, tmp_path):
    """The disk is a small tmpfs in a namespace of the test's own."""
    (tmp_path / "disk").mkdir()
    in_namespace = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = "mount -t tmpfs -o size=48k none disk"
    if execute(*in_namespace, mount, cwd=tmp_path).returncode != 0:
        pytest.skip("this user may not make a mount namespace")
    trace = [ocelot.path, "trace", "-o", "disk/t.json", "--kernel", "scale", nvcc(TESTS / "tools/traced.cu"), "many"]
    preload = [f"{name}={value}" for name, value in SANITIZER_ENV.items()]
    script = f'{mount}; env "$@"; status=$?; cp disk/* .; exit $status'
    result = execute(*in_namespace, script, "sh", *preload, *trace, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (1, "78\n" * 300)
    assert "No space left on device; it ends here" in result.stderr
    assert any(event.get("cat") == "kernel" for event in json.loads((tmp_path / "t.json").read_text())["traceEvents"])
    assert "launch 1: scale" in ocelot("dump", tmp_path / "t.warps").stdout
