"""A batch of libstoker's as arrays, each of which keeps it from being released.

Training leaves the caches cold, so a batch costs by how much different code it touches. That is why
this reads memory in place, and not through ctypes' structures or NumPy's array interface.
"""

import ctypes
import struct
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ._batch import Batch
from ._dlpack import DeviceTensor
from ._frameworks import DTYPES, Framework
from ._library import HOST, CError, CTensor, library

_DTYPES = list(DTYPES.values())
_TENSOR_SIZE = ctypes.sizeof(CTensor)

# stoker_batch: epoch, number, state, tensors, tensor_count, rows, ends_epoch.
_BATCH = struct.Struct("QQPPII?")
_STATE_SIZE = 96

# A buffer of any size, so that one type serves all. In _MEMORY an address is an offset.
_Unbounded: Any = ctypes.c_ubyte * (1 << 62)
_MEMORY = memoryview(_Unbounded.from_address(0))


class _Layout(NamedTuple):
    start: int  # the address of the first host tensor
    on_host: list[tuple[str, tuple[int, ...], np.dtype[Any], int]]  # name, shape, type, offset
    on_device: list[tuple[str, tuple[int, ...], int]]  # name, shape, offset in the table
    device: int | None
    uses_gpu: bool


@lru_cache(maxsize=256)
def _read_layout(table: bytes) -> _Layout:
    """A slot's table is mostly the same each time."""
    stored = (CTensor * (len(table) // _TENSOR_SIZE)).from_buffer_copy(table)
    start = min((tensor.data for tensor in stored if tensor.device == HOST), default=0)
    on_host, on_device, device = [], [], None
    for i, tensor in enumerate(stored):
        name, shape = tensor.name.decode(), tuple(tensor.shape[: tensor.rank])
        if tensor.device == HOST:
            on_host.append((name, shape, _DTYPES[tensor.dtype], tensor.data - start))
        else:
            on_device.append((name, shape, i * _TENSOR_SIZE))
            device = tensor.device
    return _Layout(
        start, on_host, on_device, device, bool(on_device) or any(t.pinned for t in stored)
    )


class Lease(_Unbounded):  # type: ignore[misc]
    """The buffer of a batch's arrays, which holds the reference to the batch."""

    __slots__ = ("handle", "release")

    def __del__(self) -> None:
        if hasattr(self, "handle"):
            self.release(self.handle)


class _GpuLease(Lease):
    __slots__ = ("device", "framework")

    def use_on(self, stream: int) -> None:
        error = CError()
        if library().stoker_batch_use_on(self.handle, stream, error) < 0:
            raise error.exception()

    def use_on_current_stream(self) -> None:
        if stream := self.framework.current_stream(self.device):
            self.use_on(stream)

    def __del__(self) -> None:
        try:
            if hasattr(self, "handle"):
                self.use_on_current_stream()
        finally:
            super().__del__()


def take_batch(holder: ctypes.c_void_p, release: Any, framework: Framework) -> tuple[Batch, bool]:
    """Moves the reference out of `holder`. Returns the batch, and whether it ends its epoch."""
    handle = holder.value or 0
    epoch, number, state, table, count, _, ends_epoch = _BATCH.unpack_from(_MEMORY, handle)
    stored = _MEMORY[table : table + count * _TENSOR_SIZE].tobytes()
    start, on_host, on_device, device, uses_gpu = _read_layout(stored)
    lease = (_GpuLease if uses_gpu else Lease).from_address(start)
    if uses_gpu:
        lease.framework, lease.device = framework, device
    lease.release = release
    holder.value, lease.handle = None, handle

    tensors: dict[str, Any] = {}
    for name, shape, dtype, offset in on_host:
        tensors[name] = np.ndarray(shape, dtype, lease, offset)
    if uses_gpu:
        lease.use_on_current_stream()
        for name, shape, offset in on_device:
            tensors[name] = DeviceTensor(lease, table + offset, shape)
    text = _MEMORY[state : state + _STATE_SIZE].tobytes().partition(b"\0")[0].decode()
    return Batch(tensors, framework, epoch, number, text), ends_epoch
