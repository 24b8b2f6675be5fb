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
EMPTY_CGROUP = "mount -t tmpfs none /sys/fs/cgroup; cd /sys/fs/cgroup"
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


@sanitized
def test_reading_ahead_needs_no_more_open_files_than_pread(folder, tmp_path):
    stoker("pack", folder, "--output", tmp_path / "%02d.tar", "--maxcount", 1)
    words = [STOKER, "run", tmp_path, *RECIPE, "--workers=1", "--epochs=3", "--shuffle"]
    outcomes = set()
    for most in range(5, 25):
        plain, ahead = (
            subprocess.run(
                [*words, io], capture_output=True, **limited(resource.RLIMIT_NOFILE, most)
            )
            for io in ("--io=pread", "--io=uring")
        )
        outcomes.add(plain.returncode)
        if plain.returncode:
            assert b"ulimit -n" in plain.stderr, most
        else:
            assert ahead.stdout == plain.stdout, (most, ahead.stderr)
    assert outcomes == {0, 1}


@sanitized
def test_a_lack_of_address_space_is_named(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P5 1000 1000 255\n" + bytes(10**6))
    (listed := tmp_path / "a.txt").write_text("a.pgm\n" * 64)
    few = limited(resource.RLIMIT_AS, 2 << 30)
    assert "ulimit -v" in stoker("run", listed, "--batchify=pad", status=1, **few).stderr


@sanitized
def test_a_trace_that_does_not_fit_is_removed(folder, tmp_path):
    words = ("run", folder, *RECIPE, "--workers=1", "--trace", trace := tmp_path / "trace.json")
    script = f"trap '' XFSZ; ulimit -f 1; exec {command(*words)}"
    result = subprocess.run(["sh", "-c", script], capture_output=True, check=True)
    assert b"--trace: can't write" in result.stderr and not trace.exists()


def test_dev_shm_is_not_used(folder):
    result = in_own_mounts(
        f"mount -t tmpfs -o size=4k none /dev/shm; {command('run', folder, *RECIPE)}"
    )
    assert result.stdout == stoker("run", folder, *RECIPE).stdout


@sanitized
def test_cgroup_limits_are_obeyed(folder):
    if "0::" not in Path("/proc/self/cgroup").read_text():
        pytest.skip("there is no version 2 cgroup here")
    limits = f"{EMPTY_CGROUP}; echo 50000 100000 > cpu.max; echo 104857600 > memory.max; "
    assert b'"workers": 1,' in in_own_mounts(limits + command("info", folder, "--json")).stdout
    result = in_own_mounts(limits + command("run", folder, *RECIPE))
    assert result.returncode == 1
    assert b"memory limit of 100 MiB; lower --batch-size" in result.stderr


MPI = "OMPI_COMM_WORLD_LOCAL_RANK=0 OMPI_COMM_WORLD_LOCAL_SIZE=2"
SRUN = "SLURM_STEP_ID=0 SLURM_LOCALID=0 SLURM_STEP_TASKS_PER_NODE"


@sanitized
@pytest.mark.parametrize(
    ("setup", "launcher", "workers"),
    [
        ("echo 0-63 > cpuset.cpus.effective", MPI, 2),
        ("echo 0-1,8,9 > cpuset.cpus.effective", MPI, 2),
        ("echo 0,1 > cpuset.cpus.effective", MPI, 1),
        ("echo 200000 100000 > cpu.max", MPI, 1),
        (":", f"{SRUN}=2 SLURM_CPUS_ON_NODE=4", 2),
        (":", f"{SRUN}=2 SLURM_CPUS_ON_NODE=2", 1),
        (":", f"{SRUN}='2(x2),1' SLURM_CPUS_ON_NODE=2 SLURM_NODEID=1", 1),
        (":", f"{SRUN}='2(x2),1' SLURM_CPUS_ON_NODE=2 SLURM_NODEID=2", 2),
        (":", "LOCAL_RANK=0 LOCAL_WORLD_SIZE=2", 1),
    ],
)
def test_ranks_divide_only_the_cpus_that_they_share(folder, tmp_path, setup, launcher, workers):
    """Each rank may run on 2 CPUs, of a machine that seems to have 64."""
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2 or "0::" not in Path("/proc/self/cgroup").read_text():
        pytest.skip("it takes two CPUs and a version 2 cgroup")
    (tmp_path / "online").write_text("0-63\n")
    trace = tmp_path / "trace.json"
    result = in_own_mounts(
        f"mount --bind {tmp_path}/online /sys/devices/system/cpu/online; {EMPTY_CGROUP}; {setup}; "
        f"{launcher} taskset -c {cpus[0]},{cpus[1]} "
        + command("run", folder, "--batchify", "list", "--trace", trace)
    )
    assert result.returncode == 0, result.stderr
    assert trace.read_text().count('"worker"') == workers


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
