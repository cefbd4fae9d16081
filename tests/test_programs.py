"""Each program in programs/ that has a recording beside it prints what a real GPU printed."""

import re

import pytest
from harness import PROGRAMS

RECORDED = sorted(path for path in PROGRAMS.glob("*.c*") if path.with_suffix(".out").exists())


def cases():
    """Programs whose threads wait for each other must finish with one worker as with several."""
    for source in RECORDED:
        if source.stem.startswith("sync_"):
            yield from (pytest.param(source, count, id=f"{source.stem}-{count}") for count in (1, 4))
        else:
            yield pytest.param(source, None, id=source.stem)


@pytest.mark.parametrize(("source", "threads"), list(cases()))
def test_program_prints_its_recording(ocelot, nvcc, source, threads, backend):
    parts = re.findall(r"^// argument: (.+)", source.read_text(), re.MULTILINE)
    result = ocelot.run(nvcc(source), *(nvcc(PROGRAMS / part) for part in parts), backend=backend, threads=threads)
    assert result.stdout == source.with_suffix(".out").read_text(), result.stderr
    assert result.returncode == 0, result.stderr
