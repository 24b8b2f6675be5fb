"""Tight containers: small limits, a small /dev/shm, a full disk, an ordinary user."""

import os
import resource
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import BUILD, STOKER, stoker

RECIPE = ("--transform", "RandomResizedCrop(224), ToTensor()", "--emit", "key")
sanitized = pytest.mark.skipif(BUILD.name != "dev", reason="sanitizers need room of their own")


def limited(kind, most):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (most, most))}


def in_own_mounts(script):
    """Runs a shell script where its mounts are seen by no one else."""
    words = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    if subprocess.run([*words, "mount -t tmpfs none /dev/shm"], capture_output=True).returncode:
        pytest.skip("mount namespaces are not allowed here")
    return subprocess.run([*words, script], capture_output=True)


def command(*words):
    return shlex.join(map(str, [STOKER, *words]))


@pytest.mark.parametrize("mode", ["--workers=3", "--thread-pool"])
@pytest.mark.parametrize(
    ("kind", "most"),
    [
        (resource.RLIMIT_NOFILE, 20),
        (resource.RLIMIT_MEMLOCK, 0),
        pytest.param(resource.RLIMIT_AS, 2 << 30, marks=sanitized),
    ],
)
def test_small_limits_change_nothing(folder, mode, kind, most):
    words = ("run", folder, *RECIPE, "--io", "uring", mode)
    assert stoker(*words, **limited(kind, most)).stdout == stoker(*words).stdout


def test_dev_shm_is_not_used(folder):
    result = in_own_mounts(
        f"mount -t tmpfs -o size=4k none /dev/shm; {command('run', folder, *RECIPE)}"
    )
    assert result.stdout == stoker("run", folder, *RECIPE).stdout


@sanitized
def test_cgroup_limits_are_obeyed(folder):
    if "0::" not in Path("/proc/self/cgroup").read_text():
        pytest.skip("there is no version 2 cgroup here")
    limits = (
        "cd /sys/fs/cgroup; mount -t tmpfs none .; cd /sys/fs/cgroup; "
        "echo 50000 100000 > cpu.max; echo 104857600 > memory.max; "
    )
    assert b'"workers": 1,' in in_own_mounts(limits + command("info", folder, "--json")).stdout
    result = in_own_mounts(limits + command("run", folder, *RECIPE))
    assert result.returncode == 1
    assert b"memory limit of 100 MiB; lower --batch-size" in result.stderr


@pytest.mark.parametrize(
    "words", [("run", *RECIPE, "--output", "."), ("pack", "--output", "a.rec")]
)
def test_a_full_disk_leaves_no_partial_file(folder, tmp_path, words):
    script = f"mount -t tmpfs -o size=16k none {tmp_path}; cd {tmp_path}; "
    result = in_own_mounts(f"{script} {command(*words, folder)} || {{ echo $?; ls -A; }}")
    assert result.stdout == b"1\n"
    assert b"No space left" in result.stderr


@sanitized
def test_an_ordinary_user_without_a_writable_home(folder):
    if os.geteuid() != 0:
        pytest.skip("changing the user needs root")
    with tempfile.TemporaryDirectory() as name:
        place = Path(name)
        place.chmod(0o755)
        shutil.copy(STOKER, place)
        stoker("pack", folder, "--output", place / "set.rec")
        words = ["run", place / "set.rec", *RECIPE]
        stream = subprocess.check_output([place / "stoker", *words], user=65534, env={"HOME": name})
        assert stream == stoker(*words).stdout
