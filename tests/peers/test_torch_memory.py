"""Pinned and device tensors lie in PyTorch's own memory, so that its rules for streams hold.

The double of CUDA stands in for the GPU, and ordinary memory for what PyTorch allocates.
scripts/gpu-check is the check on a real one.
"""

import os
import subprocess
import sys

from harness import PROJECT
from stand_in import clean_report, install

SCRIPT = """
import ctypes, sys, threading
import pretend, stoker, torch

folder, module = sys.argv[1:]
pretend.to_have_cuda(module)

def check(place, **choice):
    options = dict(transform="RandomCrop(32)", batch_size=2, shuffle=True, emit="key", workers=1)
    plain, loader = (stoker.Loader(folder, framework="torch", **options, **c) for c in ({}, choice))
    held = []
    for each in plain, loader:
        batches = [*each, next(iter(each))]
        saved = each.state_dict()
        batches.append(next(iter(each)))
        each.load_state_dict(saved)
        held.append(batches + [batch for batch in each if len(each)])
    assert loader.close() == 0 and len(held[0]) == 25
    for wanted, batch in zip(*held, strict=True):
        assert (batch.state, batch["key"]) == (wanted.state, wanted["key"])
        for name in "image", "label", "valid":
            assert pretend.place_of(batch[name]) == place
            assert torch.equal(batch[name], wanted[name])

memmove, copiers = ctypes.memmove, set()
ctypes.memmove = lambda *block: copiers.add(threading.current_thread()) or memmove(*block)
check("pinned", pin_memory=True)
assert copiers and threading.main_thread() not in copiers
check("cuda", device="cuda")
"""


def test_held_tensors_are_pytorchs_and_hold_no_batch(folder, tmp_path):
    gpu = install(tmp_path)
    result = subprocess.run(
        [sys.executable, "-c", SCRIPT, folder, gpu.module],
        cwd=PROJECT / "tests/gpu/check",
        env=os.environ | {"PATH": f"{gpu.prefix / 'bin'}{os.pathsep}{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    clean_report(result.stderr)
