"""Pinned and device tensors lie in PyTorch's own memory, so that its rules for streams hold.

The double of CUDA stands in for the GPU, and ordinary memory for what PyTorch allocates.
tests/gpu/check_side_streams.py is the check on a real one.
"""

import os
import subprocess
import sys

import pytest
from stand_in import clean_report, install

START = """
import ctypes, sys, threading
import stoker, torch

folder, module = sys.argv[1:]
allocated = set()

def remember(tensor):
    allocated.add(tensor.data_ptr())
    return tensor

def check(**choice):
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
            assert batch[name].data_ptr() in allocated and torch.equal(batch[name], wanted[name])
"""

PINNED = """
empty, memmove, copiers = torch.empty, ctypes.memmove, set()
torch.cuda.is_available = lambda: True
torch.empty = lambda *shape, pin_memory, **rest: pin_memory and remember(empty(*shape, **rest))
ctypes.memmove = lambda *block: copiers.add(threading.current_thread()) or memmove(*block)
check(pin_memory=True)
assert copiers and threading.main_thread() not in copiers
"""

ON_DEVICE = """
read = ctypes.CDLL(module).stand_in_read
read.argtypes = ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t
get_pointer = ctypes.pythonapi.PyCapsule_GetPointer
get_pointer.argtypes, get_pointer.restype = (ctypes.py_object, ctypes.c_char_p), ctypes.c_void_p

class Borrowed:
    def __init__(self, lent):
        self.lent = lent

    def clone(self):
        address = get_pointer(self.lent.__dlpack__(stream=1), b"dltensor")
        code = ctypes.c_uint8.from_address(address + 20).value
        dtype = {0: torch.int64, 1: torch.uint8, 6: torch.bool}[code]
        copy = torch.empty(self.lent.shape, dtype=dtype)
        read(copy.data_ptr(), ctypes.c_void_p.from_address(address), copy.nbytes)
        return remember(copy)

torch.from_dlpack = Borrowed
check(device="cuda")
"""


@pytest.mark.parametrize("script", [PINNED, ON_DEVICE], ids=["pinned", "device"])
def test_held_tensors_are_pytorchs_and_hold_no_batch(folder, tmp_path, script):
    gpu = install(tmp_path)
    result = subprocess.run(
        [sys.executable, "-c", START + script, folder, gpu.module],
        env=os.environ | {"PATH": f"{gpu.prefix / 'bin'}{os.pathsep}{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    clean_report(result.stderr)
