"""Makes a PyTorch without CUDA seem to have it, so that the checks' logic can run on the double.

A tensor "on the GPU" is ordinary memory that is remembered as such. Streams do nothing.
"""

import contextlib
import ctypes
from types import SimpleNamespace

import torch

# By DLPack's code and bits.
DTYPES = {
    (0, 32): torch.int32,
    (0, 64): torch.int64,
    (1, 8): torch.uint8,
    (2, 16): torch.float16,
    (2, 32): torch.float32,
    (4, 16): torch.bfloat16,
    (6, 8): torch.bool,
}
TYPE_OFFSET = 20  # in a DLTensor
places = {}  # "cuda" or "pinned", by the address of a storage

get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def put(place, tensor):
    """The storage is kept, so that no other gets its address."""
    storage = tensor.untyped_storage()
    places[storage.data_ptr()] = place, storage
    return tensor


def place_of(tensor):
    return places.get(tensor.untyped_storage().data_ptr(), [None])[0]


class Stream:
    """Also stands for an event."""

    def __init__(self, device="cuda"):
        self.device = device

    def record_event(self):
        return self

    def synchronize(self):
        pass

    def wait_stream(self, other):
        pass


def profile(activities):
    """Kernels under the names that a profiler gives them, each of one microsecond."""
    names = [f"decode_kernel<(DecodeStage){i}>" for i in range(8)] + ["finish_kernel<(DType)1>"]
    events = [SimpleNamespace(key=f"void (anonymous namespace)::{n}", device_time=1) for n in names]
    return contextlib.nullcontext(SimpleNamespace(key_averages=lambda: events))


def to_have_cuda(module):
    read = ctypes.CDLL(module).stand_in_read
    read.argtypes = ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t
    real_empty, real_to = torch.empty, torch.Tensor.to

    class Borrowed:
        """Only a copy of it can be read."""

        def __init__(self, lent):
            self.lent = lent

        def clone(self):
            address = get_pointer(self.lent.__dlpack__(stream=1), b"dltensor")
            dtype = DTYPES[tuple(ctypes.string_at(address + TYPE_OFFSET, 2))]
            copy = real_empty(self.lent.shape, dtype=dtype)
            if copy.nbytes:
                read(copy.data_ptr(), ctypes.c_void_p.from_address(address), copy.nbytes)
            return put("cuda", copy)

    def empty(*shape, pin_memory=False, **options):
        tensor = real_empty(*shape, **options)
        return put("pinned", tensor) if pin_memory else tensor

    def to(tensor, *words, **options):
        if words and str(words[0]).startswith("cuda"):
            return put("cuda", tensor.clone())
        return real_to(tensor, *words, **options)

    torch.empty, torch.from_dlpack = empty, Borrowed
    torch.profiler.profile = profile
    torch.Tensor.to = to
    torch.Tensor.cuda = lambda tensor, **options: to(tensor, "cuda")
    torch.Tensor.is_cuda = property(lambda tensor: place_of(tensor) == "cuda")
    torch.Tensor.is_pinned = lambda tensor: place_of(tensor) == "pinned"
    torch.Tensor.record_stream = lambda tensor, stream: None
    torch.cuda.Stream = torch.cuda.current_stream = torch.cuda.default_stream = Stream
    torch.cuda.stream = contextlib.nullcontext
    torch.cuda.is_available = lambda: True
    torch.cuda.mem_get_info = lambda: (0, 0)
    torch.cuda.synchronize = torch.cuda._sleep = lambda *words: None
