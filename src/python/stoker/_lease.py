"""A batch of libstoker's as arrays, each of which keeps it from being released."""

import ctypes
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ._batch import Batch
from ._errors import UsageError
from ._frameworks import DTYPES, Framework
from ._library import HOST, CBatch, CError, CTensor, library

_DTYPES = list(DTYPES.values())
_TENSOR_SIZE = ctypes.sizeof(CTensor)
_DLPACK_CUDA = 2
_NO_STREAM = -1


class _Tensor(NamedTuple):
    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    offset: int  # in the span
    device: int


class _Layout(NamedTuple):
    span: dict[str, Any]  # the array interface of bytes that cover every host tensor
    tensors: list[_Tensor]
    uses_gpu: bool
    device: int | None


@lru_cache(maxsize=256)
def _read_layout(table: bytes) -> _Layout:
    """A slot's table is mostly the same each time, and reading it is most of a batch's cost."""
    stored = (CTensor * (len(table) // _TENSOR_SIZE)).from_buffer_copy(table)
    on_host = [tensor for tensor in stored if tensor.device == HOST]
    start = min((tensor.data for tensor in on_host), default=0)
    size = max((tensor.data + tensor.size for tensor in on_host), default=0) - start
    span = {"version": 3, "typestr": "|u1", "shape": (size,), "data": (start, False)}
    tensors = [
        _Tensor(
            tensor.name.decode(),
            tuple(tensor.shape[: tensor.rank]),
            _DTYPES[tensor.dtype],
            (tensor.data or 0) - start,
            tensor.device,
        )
        for tensor in stored
    ]
    device = next((tensor.device for tensor in stored if tensor.device != HOST), None)
    uses_gpu = device is not None or any(tensor.pinned for tensor in stored)
    return _Layout(span, tensors, uses_gpu, device)


class Lease:
    """One reference to a batch. It exists before stoker_next fills `handle`, so that an interrupt
    can't lose the batch."""

    __slots__ = ("__array_interface__", "_framework", "_layout", "_release", "handle")

    def __init__(self, framework: Framework) -> None:
        self.handle = ctypes.c_void_p()
        self._release = library().stoker_batch_release
        self._framework = framework
        self._layout: _Layout | None = None

    def __del__(self) -> None:
        try:
            self._use_on_current_stream()
        finally:
            self._release(self.handle)

    def unpack(self) -> tuple[Batch, bool]:
        """The batch, and whether it ends its epoch."""
        stored = CBatch.from_address(self.handle.value or 0)
        table = stored.tensors
        layout = _read_layout(ctypes.string_at(table, stored.tensor_count * _TENSOR_SIZE))
        self._layout = layout
        self._use_on_current_stream()
        self.__array_interface__ = layout.span
        span = np.asarray(self) if layout.span["data"][0] else None
        tensors = {
            tensor.name: np.ndarray(tensor.shape, tensor.dtype, span, tensor.offset)
            if tensor.device == HOST
            else DeviceTensor(self, table + i * _TENSOR_SIZE, tensor)
            for i, tensor in enumerate(layout.tensors)
        }
        batch = Batch(tensors, self._framework, stored.epoch, stored.number, stored.state.decode())
        return batch, stored.ends_epoch

    def use_on(self, stream: int) -> None:
        error = CError()
        if library().stoker_batch_use_on(self.handle, stream, error) < 0:
            raise error.exception()

    def _use_on_current_stream(self) -> None:
        layout = self._layout
        if layout and layout.uses_gpu and (stream := self._framework.current_stream(layout.device)):
            self.use_on(stream)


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

    def __init__(self, lease: Lease, address: int, tensor: _Tensor) -> None:
        self.shape = tensor.shape
        self._lease = lease
        self._address = address
        self._device = tensor.device
        self._exports: list[_Export] = []

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_CUDA, self._device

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
