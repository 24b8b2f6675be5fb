"""A copy of the build under test whose CUDA module is the double in tests/gpu, or missing."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness import BUILD, split_frames

MODULE = "libstoker_cuda.so"


@dataclass
class Installation:
    prefix: Path

    @property
    def module(self):
        return self.prefix / "lib" / MODULE

    def attempt(self, *words, command="run", **script):
        """Further keywords are the double's GPU_DOUBLE_* variables."""
        settings = [f"GPU_DOUBLE_{name.upper()}={value}" for name, value in script.items()]
        line = ["env", *settings, self.prefix / "bin" / "stoker", command, *map(str, words)]
        result = subprocess.run(line, capture_output=True, timeout=300)
        result.stderr = result.stderr.decode()
        return result

    def run(self, *words, **script):
        """The batches of a run that succeeds, and the double's report of it."""
        result = self.attempt(*words, **script)
        assert result.returncode == 0, result.stderr
        return split_frames(result.stdout)[:-1], clean_report(result.stderr)


def clean_report(stderr):
    """The double's counts, having checked that CUDA's rules were kept and nothing leaked."""
    found = re.search(r"double: .* live=0 fault=none .*", stderr)
    assert found, stderr
    counts = {name: int(count) for name, count in re.findall(r"(\w+)=(\d+)", found[0])}
    return counts | {"stderr": stderr}


def install(prefix, module=BUILD / "tests" / "libstand_in.so"):
    """Copies, since the halves look for the module beside their real selves."""
    (prefix / "bin").mkdir(parents=True)
    shutil.copy(BUILD / "bin" / "stoker", prefix / "bin")
    shutil.copytree(BUILD / "lib", prefix / "lib", ignore=shutil.ignore_patterns(MODULE))
    (prefix / "share").symlink_to(BUILD / "share")
    if module:
        shutil.copy(module, prefix / "lib" / MODULE)
    return Installation(prefix)
