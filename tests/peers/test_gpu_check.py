"""scripts/gpu-check runs whole on the double of CUDA, and notices a GPU that fails."""

import os
import re
import subprocess
import sys

import pytest
from harness import PROJECT
from stand_in import install


@pytest.fixture(scope="module")
def gpu_check(tmp_path_factory):
    gpu = install(tmp_path_factory.mktemp("gpu"))

    def run(*words, **variables):
        path = f"{gpu.prefix / 'bin'}{os.pathsep}{os.environ['PATH']}"
        return subprocess.run(
            [PROJECT / "scripts/gpu-check", "--double", gpu.module, *words],
            env=os.environ | {"PATH": path, "PYTHON": sys.executable} | variables,
            capture_output=True,
            text=True,
        )

    return run


def test_all_passes_that_takes_no_real_gpu(gpu_check):
    result = gpu_check()
    assert result.returncode == 0, result.stdout + result.stderr
    assert set(re.findall(r"(?m)^skipped .*: (.*)", result.stdout)) == {"it takes a real GPU"}
    assert set(re.findall(r"(?m)^passed +(\w+)/", result.stdout)) == {"drills", "cases", "rates"}
    assert ": 8 us to decode (clear 1, tables 1," in result.stdout
    assert set(re.findall(r"fault=(.*) decoded=", result.stderr)) == {"none"}


def test_a_failure_is_reported(gpu_check):
    result = gpu_check("--only", "autograd", GPU_DOUBLE_FAILING_CALL="40")
    assert result.returncode == 1
    assert re.search(r"FAILED +cases/in_place_and_autograd: .*cuda:0: can't", result.stdout)
