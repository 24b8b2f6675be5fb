"""Dead workers, stuck samples and files that change: the right bytes, or a prompt reason."""

import contextlib
import os
import random
import shutil
import signal
import subprocess
import time

import pytest
from harness import BUILD, every_mode, joined, run, stoker
from processes import group_members, named, started, stat_fields, wait_until

TRAIN = ("--preset", "imagenet-train", "--batch-size", 5)


def mischief(arguments):
    """Sample 3 of the `folder` fixture is the one that is 69 pixels wide."""
    transform = f"Mischief(69, {arguments}), RandomResizedCrop(8)"
    return ("--plugin", BUILD / "lib" / "libmischief.so", "--transform", transform)


@pytest.mark.parametrize(
    "recipe",
    [
        ("--transform", "RandomResizedCrop(64), ToTensor(), MixUp()", "--emit", "key"),
        ("--batchify", "pad", "--mp-worker-nthreads", 2, "--cache", "decoded", "--io", "uring"),
    ],
)
def test_killed_workers_change_no_byte(folder, recipe):
    words = (folder, "--shuffle", "--batch-size", 9, "--epochs", 40, "--workers", 3, *recipe)
    chance, received = random.Random(0), bytearray()
    with started(*words) as process:
        while chunk := process.stdout.read(500_000):
            received += chunk
            with contextlib.suppress(IndexError, ProcessLookupError):
                os.kill(chance.choice(named(process, "stoker-worker")), signal.SIGKILL)
        assert process.wait() == 0
        assert process.stderr.read().count(b"another redoes its rows") > 10
    assert received == stoker("run", *words).stdout


@pytest.mark.parametrize("threads", [1, 3])
def test_a_sample_that_crashes_twice_is_a_bad_sample(folder, threads):
    words = (folder, *mischief(""), "--workers", 1, "--mp-worker-nthreads", threads)
    last_line = stoker("run", *words, status=1).stderr.splitlines()[-1]
    assert "0003.jpg: it crashed its worker twice" in last_line
    survivors = joined(run(*words, "--on-error", "skip"), "index").tolist()
    assert survivors == [index for index in range(23) if index != 3]


@every_mode
def test_a_stuck_sample_ends_the_run(folder, mode):
    words = (*mischief("sleep=1000"), "--timeout", 0.5, "--rank", 1, "--world-size", 2)
    message = stoker("run", folder, *words, mode, "--on-error", "skip", status=1).stderr
    assert all(part in message for part in ("0003.jpg", "transform stage", "rank 1", "--timeout"))


@every_mode
@pytest.mark.parametrize("io", ["--io=pread", "--io=uring"])
def test_a_stuck_read_ends_the_run(tmp_path, mode, io):
    if BUILD.name == "tsan" and mode == "--workers=0":
        pytest.skip("TSan holds the timer's signal back while open() blocks")
    os.mkfifo(tmp_path / "never.jpg")
    (tmp_path / "list.txt").write_text("never.jpg 0\n")
    message = stoker("run", tmp_path / "list.txt", "--timeout", 0.3, mode, io, status=1).stderr
    assert "never.jpg" in message
    assert "read stage" in message


def test_a_reader_that_leaves_is_noticed_during_a_stuck_sample(folder):
    with started(folder, *mischief("sleep=1000")) as process:
        process.stdout.close()
        assert process.wait(60) == 128 + signal.SIGPIPE


@every_mode
def test_a_suspended_job_or_a_slow_consumer_is_no_timeout(folder, mode):
    words = (*mischief("sleep=0.3"), "--batch-size", 2, "--emit", "bytes", "--timeout", 1.5)
    with started(folder, *words, mode) as process:
        process.stdout.read(1)
        os.killpg(process.pid, signal.SIGSTOP)
        time.sleep(1.7)
        os.killpg(process.pid, signal.SIGCONT)
        process.stdout.read()
        assert process.wait() == 0


@pytest.mark.parametrize("victim", ["stoker", "stoker-forks"])
@pytest.mark.parametrize(
    "stdout", [subprocess.DEVNULL, subprocess.PIPE], ids=["flowing", "blocked"]
)
def test_when_one_process_dies_the_others_end(folder, victim, stdout):
    if BUILD.name == "tsan" and stdout == subprocess.PIPE:
        pytest.skip("TSan holds signals back while write() blocks")
    with started(folder, *TRAIN, "--epochs", 0, stdout=stdout) as process:
        (worker, *_) = wait_until(lambda: named(process, "stoker-worker"))
        server = int(stat_fields(worker)[1])
        os.kill(process.pid if victim == "stoker" else server, signal.SIGKILL)
        wait_until(lambda: not group_members(process.pid))
        assert (b"fork server" in process.stderr.read()) == (victim == "stoker-forks")
        assert process.wait() != 0


@pytest.mark.parametrize("io", ["uring", "pread"])
@pytest.mark.parametrize("change", ["vanishes", "shrinks"])
def test_a_file_that_changes_mid_run_is_an_error(folder, tmp_path, change, io):
    source = shutil.copytree(folder, tmp_path / "set")
    if change == "shrinks":
        source = tmp_path / "set.rec"
        stoker("pack", folder, "--output", source)
    with started(source, *TRAIN, "--epochs", 0, "--io", io) as process:
        process.stdout.read(1)
        if change == "shrinks":
            os.truncate(source, 10_000)
        else:
            (source / "ant" / "0002.jpg").unlink()
        message = process.communicate()[1].decode()
        assert process.returncode == 1
        assert ("set.rec" if change == "shrinks" else "0002.jpg: No such file") in message
