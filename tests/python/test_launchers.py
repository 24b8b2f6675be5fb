"""The GPU and the share of the machine that a rank takes, under each launcher."""

import os
import pty
import subprocess
import sys
import types

import pytest
from harness import STOKER, report, split_frames
from loaders import small_loader

SRUN = "SLURM_STEP_ID=0 SLURM_PROCID=1 SLURM_LOCALID=1 SLURM_STEP_NUM_TASKS=2"
ONE_TASK = "SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_LOCALID=0 SLURM_STEP_NUM_TASKS=1"
SHELL = "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=8 SLURM_PTY_PORT=4000"


def variables(text):
    return dict(pair.split("=") for pair in text.split())


@pytest.fixture
def launch(monkeypatch):
    """Sets a launcher's variables, and what an imported PyTorch would say."""

    def launch(text="", group=None, gpus=0, current_gpu=None):
        for name, value in variables(text).items():
            monkeypatch.setenv(name, value)
        cuda = types.SimpleNamespace(
            is_initialized=lambda: current_gpu is not None,
            current_device=lambda: current_gpu,
            device_count=lambda: gpus,
        )
        distributed = types.SimpleNamespace(
            is_available=lambda: True,
            is_initialized=lambda: group is not None,
            get_rank=lambda: group[0],
            get_world_size=lambda: group[1],
        )
        monkeypatch.setitem(sys.modules, "torch.cuda", cuda)
        monkeypatch.setitem(sys.modules, "torch.distributed", distributed)
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")  # so "auto" is the CPU everywhere

    return launch


@pytest.mark.parametrize(
    ("text", "pytorch", "gpu"),
    [
        ("", {}, 0),
        ("RANK=5 WORLD_SIZE=8 LOCAL_RANK=1", {}, 1),
        ("RANK=5 WORLD_SIZE=8", {}, 5),
        ("PMI_RANK=5 PMI_SIZE=8 PMI_LOCAL_RANK=1", {}, 1),
        ("PMI_RANK=5 PMI_SIZE=8 PALS_LOCAL_RANKID=2", {}, 2),
        ("SLURM_STEP_ID=0 SLURM_PROCID=5 SLURM_NTASKS=8 SLURM_LOCALID=1", {}, 1),
        ("RANK=5 WORLD_SIZE=8 LOCAL_WORLD_SIZE=4 OMPI_COMM_WORLD_LOCAL_RANK=1", {}, 1),
        ("", {"group": (2, 4), "gpus": 4}, 2),
        (ONE_TASK, {"group": (2, 4), "gpus": 4}, 2),
        ("RANK=1 WORLD_SIZE=2 LOCAL_RANK=1", {"current_gpu": 3, "gpus": 4}, 3),
    ],
)
def test_the_default_gpu(folder, launch, text, pytorch, gpu):
    launch(text, **pytorch)
    assert small_loader(folder, device="auto").info()["default_gpu"] == gpu


def test_a_gpu_that_is_chosen_later_holds_from_the_next_loop(folder, launch):
    launch()
    loader, on_cpu = small_loader(folder, device="auto"), small_loader(folder)
    assert len(loader) == len(on_cpu) == 6
    engine = on_cpu._cursor._engine
    launch(current_gpu=2, gpus=4)
    assert len(list(loader)) == len(list(on_cpu)) == 6
    assert loader.info()["default_gpu"] == 2 and on_cpu._cursor._engine is engine


@pytest.mark.parametrize(
    ("text", "pytorch", "local_ranks"),
    [
        ("WORLD_SIZE=2 LOCAL_RANK=1 NODE_RANK=0", {"group": (1, 2)}, 2),
        ("WORLD_SIZE=4 LOCAL_RANK=1 NODE_RANK=1", {"group": (3, 4), "gpus": 8}, 2),
        ("WORLD_SIZE=4 LOCAL_RANK=0 NODE_RANK=0", {"group": (0, 4), "gpus": 1}, 1),
        (f"{SRUN} SLURM_STEP_TASKS_PER_NODE=2 RANK=1 WORLD_SIZE=2 LOCAL_RANK=1", {}, 2),
        (f"{SRUN} SLURM_STEP_TASKS_PER_NODE=1(x2)", {"group": (1, 2), "gpus": 8}, 1),
        (f"{ONE_TASK} SLURM_STEP_TASKS_PER_NODE=1", {"group": (1, 2), "gpus": 2}, 2),
        ("RANK=0 WORLD_SIZE=8 LOCAL_RANK=0", {"group": (0, 8)}, 1),
    ],
)
def test_ranks_divide_the_cpus(folder, launch, text, pytorch, local_ranks):
    cpus = int(report("env")["cpus"])
    if cpus < 2 or cpus != os.cpu_count():
        pytest.skip("it takes two CPUs, and all of the machine's")
    launch(text, **pytorch)
    assert small_loader(folder, workers=None).num_workers == cpus // local_ranks


@pytest.mark.parametrize(
    ("text", "world_size"),
    [
        (f"{SHELL} SLURM_STEP_ID=0 SLURM_JOB_NAME=bash", 1),
        (f"{SHELL} SLURM_STEP_ID=1 SLURM_JOB_NAME=bash", 8),
        (f"{SHELL} SLURM_STEP_ID=0 SLURM_JOB_NAME=interactive", 8),
    ],
    ids=["srun's shell", "a step started from it", "a step started from salloc's"],
)
def test_an_srun_shell_is_one_process(folder, text, world_size):
    script = f"import stoker; print(stoker.Loader({str(folder)!r}).info()['world_size'])"
    options = {"env": os.environ | variables(text), "start_new_session": True}
    assert int(subprocess.check_output([sys.executable, "-c", script], **options)) == world_size


@pytest.mark.parametrize(("flag", "rows"), [("-m", 23), ("+m", 3)], ids=["typed", "a task"])
def test_a_named_srun_shell_is_told_by_its_job_control(folder, tmp_path, flag, rows):
    command = f"{STOKER} run {folder} --batchify list > {tmp_path}/stream; true"
    environment = os.environ | variables(f"{SHELL} SLURM_STEP_ID=2 SLURM_JOB_NAME=debug")
    ours, theirs = pty.openpty()
    terminal = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    subprocess.run(["setsid", "-wc", "bash", flag, "-c", command], env=environment, **terminal)
    os.close(ours)
    os.close(theirs)
    assert len(split_frames((tmp_path / "stream").read_bytes())[0]["index"]) == rows
