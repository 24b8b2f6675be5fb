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
from ._errors import UsageError
from ._frameworks import DTYPES, Framework
from ._library import HOST, CError, CTensor, library

_DTYPES = list(DTYPES.values())
_TENSOR_SIZE = ctypes.sizeof(CTensor)
_DLPACK_CUDA = 2
_NO_STREAM = -1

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


class _ManagedTensor(ctypes.Structure):
    _fields_ = (
        ("tensor", ctypes.c_uint64 * 6),
        ("context", ctypes.c_void_p),
        ("deleter", ctypes.CFUNCTYPE(None, ctypes.c_void_p)),
    )


_CAPSULE_NAME = b"dltensor"
_new_capsule = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
)(("PyCapsule_New", ctypes.pythonapi))
_capsule_is_named = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_IsValid", ctypes.pythonapi)
)
_rename_capsule = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_SetName", ctypes.pythonapi)
)


class _Export:
    """A DLPack capsule. One that nobody took is deleted here, since a destructor that called back
    into Python could run while an exception is pending."""

    def __init__(self, address: int) -> None:
        self._address = address
        self.capsule = _new_capsule(address, _CAPSULE_NAME, None)

    def __del__(self) -> None:
        if _capsule_is_named(self.capsule, _CAPSULE_NAME):
            _rename_capsule(self.capsule, None)
            _ManagedTensor.from_address(self._address).deleter(self._address)


class DeviceTensor:
    """A tensor in GPU memory, for the `from_dlpack` of any framework."""

    def __init__(self, lease: _GpuLease, address: int, shape: tuple[int, ...]) -> None:
        self.shape = shape
        self._lease = lease
        self._address = address
        self._exports: list[_Export] = []

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_CUDA, self._lease.device

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("a batch is only lent where it lies: copy it after from_dlpack")
        if stream is not None and stream != _NO_STREAM:
            self._lease.use_on(stream)
        address = library().stoker_batch_dlpack(self._lease.handle, self._address)
        if not address:
            raise MemoryError
        self._exports.append(_Export(address))
        return self._exports[-1].capsule

    def __reduce__(self) -> tuple[Any, ...]:
        raise UsageError("a batch on the GPU can't be pickled: take batch.to('cpu') first")
