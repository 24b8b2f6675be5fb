"""The three worker modes: the same bytes, the caps at fork, and a clean end."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import BUILD, STOKER, every_mode, report, stoker
from processes import cpu_ticks, group_members, named, started, thread_count, wait_until

TRAIN = ("--preset", "imagenet-train", "--batch-size", 5)
ENDLESS = (*TRAIN, "--epochs", 0)
WITHOUT_URING = BUILD / "tests" / "without_io_uring"
counts_threads = pytest.mark.skipif(BUILD.name == "tsan", reason="TSan adds a thread of its own")


@pytest.mark.parametrize(
    "recipe",
    [
        (*TRAIN, "--emit", "key,crop"),
        ("--batchify", "pad", "--batch-size", 7, "--transform", "ToTensor(), RandomErasing()"),
        ("--batchify", "list", "--emit", "bytes,size", "--shuffle"),
        ("--transform", "RandomCrop(32), ToTensor(), CutMix()", "--batch-size", 6),
    ],
)
def test_every_mode_gives_the_same_bytes(folder, recipe):
    expected = stoker("run", folder, *recipe, "--epochs", 3, "--workers", 0).stdout
    for mode in [
        "--workers 1 --prefetch 0",
        "--workers 5 --prefetch 7",
        "--workers 2 --mp-worker-nthreads 3 --mp-opencv-num-threads 2",
        "--workers 3 --thread-pool",
        "--workers 0 --prefetch 2 --io uring",
        "--workers 2 --io uring",
        "--workers 2 --io pread --simd none",
        "--workers 2 --cache decoded",
        "--thread-pool --cache decoded --cache-size 100K",
    ]:
        assert stoker("run", folder, *recipe, "--epochs", 3, *mode.split()).stdout == expected, mode


def test_pread_takes_over_where_io_uring_is_refused(folder):
    def refused(*words):
        return subprocess.check_output([WITHOUT_URING, STOKER, *map(str, words)])

    assert b"pread is used" in refused("env")
    assert refused("run", folder, *TRAIN, "--io", "uring") == stoker("run", folder, *TRAIN).stdout


@counts_threads
@pytest.mark.parametrize(
    ("env", "threads"),
    [
        ({}, 1),
        ({"STOKER_MP_WORKER_NTHREADS": "3"}, 3),
        ({"MXNET_MP_WORKER_NTHREADS": "2"}, 2),
        ({"MXNET_MP_WORKER_NTHREADS": "2", "STOKER_MP_WORKER_NTHREADS": "4"}, 4),
        ({"STOKER_MP_OPENCV_NUM_THREADS": "2"}, 2),
        ({"MXNET_MP_OPENCV_NUM_THREADS": "2"}, 2),
    ],
)
def test_each_child_takes_the_caps(folder, env, threads):
    if len(os.sched_getaffinity(0)) < 2 and "OPENCV" in str(env):
        pytest.skip("OpenCV starts no more threads than there are CPUs")
    uses_opencv_and_openmp = "Resize((512, 512)), GaussianBlur(9), ToTensor(), MixUp()"
    words = (*ENDLESS, "--workers", 1, "--transform", uses_opencv_and_openmp)
    env = env | {"OMP_NUM_THREADS": "8", "OPENCV_FOR_THREADS_NUM": "8"}
    with started(folder, *words, env=env) as process:
        process.stdout.read(20_000_000)
        (worker,) = named(process, "stoker-worker")
        assert thread_count(worker) == threads


@counts_threads
@pytest.mark.parametrize(
    ("mode", "threads"), [("--thread-pool --workers 3", 4), ("--workers 0", 1)]
)
def test_threads_need_no_child_and_no_shared_memory(folder, mode, threads):
    with started(folder, *ENDLESS, *mode.split(), "--io", "pread") as process:
        process.stdout.read(1)
        assert list(group_members(process.pid)) == [process.pid]
        assert thread_count(process.pid) == threads
        assert " rw-s " not in Path(f"/proc/{process.pid}/maps").read_text()


@pytest.mark.parametrize("mode", ["--no-thread-pool", "--thread-pool"])
def test_prefetch_is_bounded_and_idle_workers_burn_nothing(folder, mode):
    def is_quiet():
        before = sum(map(cpu_ticks, group_members(process.pid)))
        time.sleep(0.3)
        return before == sum(map(cpu_ticks, group_members(process.pid)))

    with started(folder, *ENDLESS, mode, "--workers", 2) as process:
        process.stdout.read(1)
        wait_until(is_quiet)
        assert process.poll() is None


@every_mode
@pytest.mark.parametrize("ending", [signal.SIGPIPE, signal.SIGINT, signal.SIGTERM])
def test_a_closed_pipe_or_a_signal_leaves_nothing(folder, mode, ending):
    with started(folder, *ENDLESS, mode) as process:
        process.stdout.read(1)
        if ending == signal.SIGPIPE:
            process.stdout.close()
        else:
            os.killpg(process.pid, ending)
        assert process.wait() == 128 + ending
        wait_until(lambda: not group_members(process.pid))
        assert process.stderr.read() == b""


def test_local_ranks_divide_the_cpus(folder):
    cpus = int(report("env")["cpus"])
    env = {"RANK": "0", "WORLD_SIZE": "2", "LOCAL_RANK": "0", "LOCAL_WORLD_SIZE": "2"}
    with started(folder, *ENDLESS, env=env) as process:
        process.stdout.read(1)
        wait_until(lambda: len(named(process, "stoker-worker")) == max(cpus // 2, 1))
    assert report("info", folder)["workers"] == cpus
