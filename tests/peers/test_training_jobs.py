"""examples/cifar as real jobs, under the launchers that people run."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tarfile
from collections import Counter

import harness
import pytest
from processes import descendants, wait_until, wait_until_gone

EXAMPLE = harness.PROJECT / "examples" / "cifar"
TRAIN_SAMPLES = 203


@pytest.fixture(autouse=True)
def on_loopback(monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    monkeypatch.setenv("MASTER_ADDR", "127.0.0.1")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="module")
def tiny_data(tmp_path_factory):
    root = tmp_path_factory.mktemp("tiny")
    harness.write_class_folders(root / "train", TRAIN_SAMPLES, (32, 32))
    harness.write_class_folders(root / "test", 7, (32, 32))
    return root


def torchrun(ranks):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address = ["--master-addr=127.0.0.1", f"--master-port={port}"]
    return [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={ranks}", *address]


def output_of(*words, **options):
    result = subprocess.run(
        list(map(str, words)), capture_output=True, text=True, timeout=900, **options
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_the_job_learns_cifar(shared_data, tmp_path):
    with tarfile.open(shared_data / "sets" / "cifar10-jpg" / "folders.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    text = output_of(sys.executable, EXAMPLE / "train.py", tmp_path, "--epochs=3")
    assert float(re.findall(r"accuracy (\S+)", text)[-1]) > 0.35


def test_the_same_loop_runs_on_data_loader(tiny_data):
    job = EXAMPLE / "train.py", tiny_data, "--epochs=1", "--loader=torch"
    assert "accuracy" in output_of(sys.executable, *job)


def test_sigterm_checkpoints_and_one_rank_finishes_what_two_left(tiny_data, tmp_path):
    def logged(name):
        return [
            line for path in tmp_path.glob(f"{name}.*") for line in path.read_text().splitlines()
        ]

    job = [EXAMPLE / "train.py", tiny_data, "--checkpoint", tmp_path / "job.pt", "--batch-size=2"]
    first = [*torchrun(2), *job, "--epochs=1000", "--record", tmp_path / "before"]
    with subprocess.Popen(first, stdout=subprocess.PIPE, text=True, start_new_session=True) as run:
        try:
            wait_until(lambda: run.poll() or len(logged("before")) > TRAIN_SAMPLES + 20)
        finally:
            processes = descendants(run.pid)
            os.killpg(run.pid, signal.SIGTERM)
        saved = re.search(r"saved after batch \d+ of epoch (\d+)", run.stdout.read())
    wait_until_gone(processes)

    epochs = int(saved[1]) + 2
    output_of(sys.executable, *job, f"--epochs={epochs}", "--record", tmp_path / "after")
    everything = [f"{epoch} {i}" for epoch in range(epochs) for i in range(TRAIN_SAMPLES)]
    assert Counter(logged("before") + logged("after")) == Counter(everything)
    assert len(list(tmp_path.glob("before.*"))) == 2


def test_lightning_on_two_ranks(tiny_data):
    script = EXAMPLE / "train_lightning.py"
    text = output_of(sys.executable, script, tiny_data, "--epochs=3", "--devices=2")
    assert "6 steps: accuracy" in text


def test_a_live_group_beats_the_launchers_variables(folder, tmp_path):
    script = """
import sys, stoker, torch.distributed as dist
loader = stoker.Loader(sys.argv[1], 4)
before = len(loader)
dist.init_process_group("gloo", f"file://{sys.argv[2]}", rank=0, world_size=1)
print(before, len(loader), len(stoker.Loader(sys.argv[1], 4, rank=0, world_size=2)))
"""
    launcher = os.environ | {"RANK": "2", "WORLD_SIZE": "3"}
    text = output_of(sys.executable, "-c", script, folder, tmp_path / "group", env=launcher)
    assert text.splitlines()[-1] == "2 6 3"


@pytest.mark.skipif(not shutil.which("mpirun"), reason="Open MPI isn't installed")
def test_mpirun_splits_an_epoch_exactly(folder, tmp_path):
    script = """
import json, sys, stoker
loader = stoker.Loader(sys.argv[1], 2, shuffle=True, transform="Resize((8, 8))")
with open(f"{sys.argv[2]}/rank{loader.info()['rank']}", "w") as file:
    json.dump([batch["index"][batch["valid"]].tolist() for batch in loader], file)
"""
    mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", 3]
    output_of(*mpirun, sys.executable, "-c", script, folder, tmp_path)
    ranks = [json.loads(path.read_text()) for path in tmp_path.glob("rank*")]
    assert [len(batches) for batches in ranks] == [4, 4, 4]
    assert sorted(i for batches in ranks for batch in batches for i in batch) == list(range(23))


def test_hugging_faces_trainer_and_accelerate_on_two_ranks(folder, tmp_path):
    jobs = harness.PROJECT / "tests" / "support" / "huggingface_jobs.py"
    output_of(sys.executable, jobs, folder, tmp_path, 2)
