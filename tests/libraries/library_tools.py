"""What the tests of NVIDIA's libraries share."""

import re
import shutil
from pathlib import Path

import pytest


def assert_passes(result, complaints=0):
    """For a program that ends with verdict.h's line, after so many complaints of cuBLAS's."""
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.fullmatch(r" \*\* On entry to .*\n" * complaints + r"[1-9]\d* checks, 0 failed\n", result.stdout)


def toolkit_library(name):
    """The path of NVIDIA's own library, without which the test is skipped."""
    toolkit = Path(shutil.which("nvcc")).resolve().parents[1]
    return next(toolkit.glob(f"lib*/**/{name}"), None) or pytest.skip(f"the toolkit has no {name}")
