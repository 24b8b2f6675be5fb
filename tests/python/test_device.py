"""--device and --pin-memory end to end, with the double of CUDA in place of a GPU."""

import json
import os
import subprocess
import sys

import pytest
from coco_objects import write_blocks
from harness import BUILD, stoker
from stand_in import MODULE, clean_report, install

FLOATS = "ToTensor(), Normalize([0.5, 0.4, 0.3], [0.2, 0.25, 0.3])"
TRAIN = f"RandomResizedCrop(24), RandomHorizontalFlip(), {FLOATS}"
ERASE = "RandomErasing(value='random')"


@pytest.fixture(scope="module")
def gpu(tmp_path_factory):
    return install(tmp_path_factory.mktemp("gpu"))


def refusal(installation, folder, device="cuda", **script):
    result = installation.attempt(folder, "--transform", TRAIN, "--device", device, **script)
    assert (result.returncode, result.stdout) == (1, b""), result.stderr
    (line,) = result.stderr.splitlines()
    assert line.startswith(f"stoker: --device {device}: ")
    return line


@pytest.mark.parametrize(
    "words",
    [
        ["--transform", TRAIN, "--emit", "key,crop"],
        ["--transform", "CenterCrop(9), ToTensor()", "--workers", 0, "--prefetch", 0],
        ["--transform", "CenterCrop(9), CutMix()", "--thread-pool"],
        ["--transform", f"{TRAIN}, {ERASE}, MixUp()", "--layout", "nhwc", "--dtype", "bf16"],
        ["--transform", f"{TRAIN}, {ERASE}, CutMix()", "--dtype", "f16", "--last-batch", "pad"],
        ["--transform", f"Views([Compose([{TRAIN}]), Compose([CenterCrop(7), {FLOATS}])])"],
        ["--transform", FLOATS, "--batchify", "pad"],
        ["--transform", FLOATS, "--batchify", "list"],
    ],
)
def test_the_device_gives_the_bytes_of_the_cpu(gpu, folder, words):
    words = [folder, "--batch-size", 2, "--epochs", 2, "--shuffle", *words]
    result = gpu.attempt(*words, "--device", "cuda")
    assert result.returncode == 0, result.stderr
    clean_report(result.stderr)
    assert result.stdout == stoker("run", *words).stdout


@pytest.mark.parametrize("batchify", ["pad", "list"])
def test_objects_reach_the_device(gpu, tmp_path, batchify):
    words = [write_blocks(tmp_path), "--emit=masks,keypoints,area", f"--batchify={batchify}"]
    words += ["--transform", f"Resize(20), RandomHorizontalFlip(), {FLOATS}"]
    result = gpu.attempt(*words, "--device=cuda", "--decoder=cuda")
    assert result.returncode == 0, result.stderr
    assert clean_report(result.stderr)["decoded"] == (3 if batchify == "pad" else 0)
    assert result.stdout == stoker("run", *words).stdout


def test_uint8_crosses_the_bus(gpu, folder):
    batches, report = gpu.run(folder, "--transform", TRAIN, "--batch-size", 8, "--device", "auto")
    assert report["launches"] == len(batches) == 3
    assert 1 < report["uploaded"] / (23 * 3 * 24 * 24) < 1.2


def test_bench_counts_the_batches_in_flight(gpu, folder):
    words = folder, "--transform", TRAIN, "--batch-size", 2, "--epochs", 3, "--json"
    measured = json.loads(gpu.attempt(*words, "--device", "cuda", command="bench").stdout)
    assert 1 <= sum(measured["device_batches"].values()) <= 3.02
    assert "device_batches" not in json.loads(stoker("bench", *words).stdout)


def test_a_ring_that_cannot_be_locked_is_staged_with_a_notice(gpu, folder):
    words = folder, "--transform", TRAIN, "--batch-size", 2
    result = gpu.attempt(*words, "--device", "cuda", register_status=2)
    assert result.stderr.count("through pinned buffers") == 1
    assert result.stdout == stoker("run", *words).stdout


@pytest.mark.parametrize("call", [2, 9, 40, 100])
def test_a_failing_gpu_ends_the_run(gpu, folder, call):
    words = folder, "--transform", TRAIN, "--batch-size", 2, "--device", "cuda"
    result = gpu.attempt(*words, failing_call=call)
    assert result.returncode == 1
    assert "cuda:0: can't " in result.stderr


@pytest.mark.parametrize(
    ("device", "script", "reason"),
    [
        ("cuda", {"count_status": 35, "driver": 0}, "no NVIDIA driver"),
        ("cuda", {"count_status": 35, "driver": 12040}, "driver is for CUDA 12.4, but"),
        ("cuda", {"count_status": 100}, "no GPU"),
        ("cuda", {"support_status": 209}, "can't use GPU 0"),
        ("cuda:2", {"count": 2}, "the last visible GPU is cuda:1"),
    ],
)
def test_cuda_fails_with_the_reason(gpu, folder, device, script, reason):
    assert reason in refusal(gpu, folder, device, **script)


def test_without_the_module(tmp_path, folder):
    bare = install(tmp_path, module=None)
    assert "no CUDA module" in refusal(bare, folder)
    words = folder, "--transform", TRAIN
    expected = stoker("run", *words).stdout
    result = bare.attempt(*words, "--device", "auto")
    assert (result.stdout, result.stderr) == (expected, "")
    result = bare.attempt(*words, "--pin-memory")
    assert result.stdout == expected
    assert result.stderr.count("--pin-memory has no effect") == 1
    bare.module.write_text("damaged")
    assert "can't be loaded" in refusal(bare, folder)


def test_the_real_module_says_why_it_has_no_gpu(folder):
    if not (BUILD / "lib" / MODULE).exists():
        pytest.skip("built without nvcc")
    words = "run", folder, "--transform", TRAIN, "--device", "cuda"
    line = stoker(*words, env={"CUDA_VISIBLE_DEVICES": ""}, status=1).stderr
    assert "NVIDIA driver" in line or "CUDA_VISIBLE_DEVICES" in line


@pytest.mark.parametrize(("local_rank", "ordinal"), [(1, 1), (3, 0)])
def test_cuda_is_the_local_ranks(gpu, folder, monkeypatch, local_rank, ordinal):
    for name, value in {"RANK": local_rank, "LOCAL_RANK": local_rank, "WORLD_SIZE": 4}.items():
        monkeypatch.setenv(name, str(value))
    words = folder, "--transform", TRAIN, "--device", "cuda"
    assert f"can't use GPU {ordinal}" in gpu.attempt(*words, count=3, support_status=209).stderr


CONSUMER = """
import ctypes, sys
import numpy as np
import stoker

folder, transform, module = sys.argv[1:]
read = ctypes.CDLL(module).stand_in_read
read.argtypes = ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t
get_pointer = ctypes.pythonapi.PyCapsule_GetPointer
get_pointer.argtypes, get_pointer.restype = (ctypes.py_object, ctypes.c_char_p), ctypes.c_void_p

def check(batches, expected):
    count = 0
    for batch, wanted in zip(batches, expected, strict=True):
        assert batch["key"] == wanted["key"]
        for name in "image", "label":
            assert batch[name].__dlpack_device__() == (2, 0)
            capsule = batch[name].__dlpack__(stream=1)
            data = ctypes.c_void_p.from_address(get_pointer(capsule, b"dltensor"))
            seen = np.empty_like(wanted[name])
            read(seen.ctypes.data, data, seen.nbytes)
            assert seen.tobytes() == wanted[name].tobytes()
        count += 1
    assert count == 12

options = dict(transform=transform, batch_size=2, shuffle=True, emit="key")
on_cpu = stoker.Loader(folder, **options)
on_gpu = stoker.Loader(folder, device="cuda", **options)
pinned = stoker.Loader(folder, pin_memory=True, **options)
for batch, wanted in zip(pinned, on_cpu, strict=True):
    assert (batch["image"] == wanted["image"]).all()
on_cpu.set_epoch(0)
check(on_gpu, on_cpu)
for loader in on_cpu, on_gpu:
    next(iter(loader))
held, expected = list(on_gpu), list(on_cpu)
for loader in on_cpu, on_gpu, pinned:
    loader.close()
check(held, expected)
seen = np.empty_like(batch["image"])
read(seen.ctypes.data, batch["image"].ctypes.data, seen.nbytes)  # the double wants it still pinned
del held, batch
"""


def test_a_python_consumer_streams_breaks_holds_and_closes(gpu, folder):
    path = f"{gpu.prefix / 'bin'}{os.pathsep}{os.environ['PATH']}"
    result = subprocess.run(
        [sys.executable, "-c", CONSUMER, folder, f"{TRAIN}, MixUp()", gpu.module],
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == 0, result.stderr
    assert clean_report(result.stderr)["launches"] >= 24
