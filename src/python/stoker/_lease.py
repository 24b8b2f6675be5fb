"""A batch of libstoker's as arrays, each of which keeps it from being released.

Training leaves the caches cold, so a batch costs by how much different code it touches. That is why
this reads memory in place, and not through ctypes' structures or NumPy's array interface.
"""

import ctypes
import struct
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from ._batch import Batch, is_worth_copying
from ._dlpack import DeviceTensor
from ._frameworks import DTYPE_BY_NUMBER, Framework
from ._library import HOST, CError, CTensor, library

TENSOR_SIZE = ctypes.sizeof(CTensor)

# stoker_batch: epoch, number, state, tensors, tensor_count, rows, ends_epoch.
_BATCH = struct.Struct("QQPPII?")
_STATE_SIZE = 96

# A buffer of any size, so that one type serves all. In _MEMORY an address is an offset.
Unbounded: Any = ctypes.c_ubyte * (1 << 62)
_MEMORY = memoryview(Unbounded.from_address(0))


class _HostTensor(NamedTuple):
    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    offset: int
    is_copied: bool


class _Layout(NamedTuple):
    start: int  # the address of the first host tensor
    on_host: list[_HostTensor]
    on_device: list[tuple[str, tuple[int, ...], int]]  # name, shape, offset in the table
    device: int | None
    is_pinned: bool


@lru_cache(maxsize=256)
def read_layout(table: bytes) -> _Layout:
    """A slot's table is mostly the same each time."""
    stored = (CTensor * (len(table) // TENSOR_SIZE)).from_buffer_copy(table)
    start = min((tensor.data for tensor in stored if tensor.device == HOST), default=0)
    size = sum(tensor.size for tensor in stored)
    on_host, on_device, device = [], [], None
    for i, tensor in enumerate(stored):
        name, shape = tensor.name.decode(), tuple(tensor.shape[: tensor.rank])
        if tensor.device == HOST:
            dtype, is_copied = DTYPE_BY_NUMBER[tensor.dtype], is_worth_copying(tensor.size, size)
            on_host.append(_HostTensor(name, shape, dtype, tensor.data - start, is_copied))
        else:
            on_device.append((name, shape, i * TENSOR_SIZE))
            device = tensor.device
    return _Layout(start, on_host, on_device, device, any(tensor.pinned for tensor in stored))


class Lease(Unbounded):  # type: ignore[misc]
    """The buffer of a batch's arrays, which holds the reference to the batch.

    Each has its own finaliser, which runs no Python code: a KeyboardInterrupt that came during a
    method would be swallowed, and the batch never released.
    """

    __slots__ = ("__del__", "device", "handle")

    def use_on(self, stream: int) -> None:
        error = CError()
        if library().stoker_batch_use_on(self.handle, stream, error) < 0:
            raise error.exception()


def take_batch(
    holder: ctypes.c_void_p, release: Any, framework: Framework, roles: dict[str, str | None]
) -> tuple[Batch, bool, bool]:
    """Moves the reference out of `holder`. Returns the batch, whether it ends its epoch, and
    whether it is pinned."""
    handle = holder.value or 0
    epoch, number, state, table, count, _, ends_epoch = _BATCH.unpack_from(_MEMORY, handle)
    stored = _MEMORY[table : table + count * TENSOR_SIZE].tobytes()
    start, on_host, on_device, device, is_pinned = read_layout(stored)
    lease = Lease.from_address(start)
    lease.handle, lease.device = handle, device
    holder.value, lease.__del__ = None, partial(release, handle)

    tensors: dict[str, Any] = {}
    for name, shape, dtype, offset, is_copied in on_host:
        tensor = np.ndarray(shape, dtype, lease, offset)
        tensors[name] = tensor.copy() if is_copied else tensor
    for name, shape, offset in on_device:
        tensors[name] = framework.receive(DeviceTensor(lease, table + offset, shape))
    text = _MEMORY[state : state + _STATE_SIZE].tobytes().partition(b"\0")[0].decode()
    return Batch(tensors, framework, epoch, number, text, roles), ends_epoch, is_pinned
