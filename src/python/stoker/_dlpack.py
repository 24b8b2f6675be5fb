"""Lends a batch's tensors in GPU memory to any framework, by the DLPack protocol."""

import ctypes
from typing import Any, Protocol

from ._errors import UsageError
from ._library import library

_DLPACK_CUDA = 2
_NO_STREAM = -1


class GpuBatch(Protocol):
    """Holds a reference to the batch for as long as it lives."""

    handle: int
    device: int

    def use_on(self, stream: int) -> None: ...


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

    def __init__(self, lease: GpuBatch, address: int, shape: tuple[int, ...]) -> None:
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
