"""Samples and batches on their way through the ring: a pickle, with its arrays beside it."""

import ctypes
import io
import pickle
import sys
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from ._frameworks import DTYPE_BY_NUMBER, DTYPES, Torch
from ._images import as_numpy, is_marked, is_torch
from ._native import Array, Call, array_at, native

PICKLE = "python.values"  # named like text, so that it stays on the host
MOST_TENSORS = 220
_MOST_AXES = 8
_BFLOAT16 = list(DTYPES).index("BF16")
_TYPE_NUMBERS = {dtype: i for i, dtype in enumerate(DTYPE_BY_NUMBER) if i != _BFLOAT16}


class Reported(Exception):
    """The engine has refused a call, and has its own message."""


def _restore(array: Any, was_torch: bool, marks: Any = None) -> Any:
    if not was_torch:
        return array.numpy() if is_torch(array) and array.device.type == "cpu" else array
    tensor = Torch().wrap(array)
    if marks:
        tensor = tensor.as_subclass(marks[0])
        vars(tensor).update(marks[1])
    return tensor


def _restore_bytes(data: bytes, number: int, shape: tuple[int, ...], *rest: Any) -> Any:
    return _restore(np.frombuffer(data, DTYPE_BY_NUMBER[number]).reshape(shape).copy(), *rest)


@cache
def _inherited_class(address: int, name: str) -> type:
    """One that no module names is at the same address in every process forked since it was made."""
    seen, waiting = set(), [object]
    while waiting:
        kind: Any = waiting.pop()
        if id(kind) == address and kind.__qualname__ == name:
            return kind  # type: ignore[no-any-return]
        if id(kind) not in seen:
            seen.add(id(kind))
            waiting += type.__subclasses__(kind)
    raise pickle.UnpicklingError(f"the class {name} was made in a worker: define it in a module")


def _has_no_name(kind: type) -> bool:
    found: Any = sys.modules.get(kind.__module__)
    for name in kind.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is not kind and kind.__module__ != "builtins"


def _type_number(array: Array) -> int:
    is_bfloat16 = array.dtype.metadata and "bfloat16" in array.dtype.metadata
    return _BFLOAT16 if is_bfloat16 else _TYPE_NUMBERS[array.dtype]


class _Pickler(pickle.Pickler):
    """Leaves up to `most` arrays out."""

    def __init__(self, most: int) -> None:
        self.file = io.BytesIO()
        self.arrays: list[Array] = []
        self._most = most
        self._marker = bytearray()
        super().__init__(self.file, 5, buffer_callback=self._is_inside)

    def _is_inside(self, buffer: pickle.PickleBuffer) -> bool:
        return memoryview(buffer).obj is not self._marker

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type) and _has_no_name(value):
            return _inherited_class, (id(value), value.__qualname__)
        array = as_numpy(value)
        if array is None:
            return NotImplemented
        rest = is_torch(value), (type(value), vars(value)) if is_marked(value) else None
        if len(self.arrays) >= self._most or array.ndim > _MOST_AXES:
            return _restore_bytes, (array.tobytes(), _type_number(array), array.shape, *rest)
        self.arrays.append(array)
        return _restore, (pickle.PickleBuffer(self._marker), *rest)


def dump(value: Any, most: int) -> tuple[bytes, list[Array]]:
    pickler = _Pickler(most)
    try:
        pickler.dump(value)
        return pickler.file.getvalue(), pickler.arrays
    finally:
        pickler.arrays = []  # it is part of a cycle, which must not keep them
        pickler.clear_memo()


class Room:
    """The heap of the slot that a call is for."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._native = native()
        self._image: Array | None = None
        self.tensor_count = 0

    def empty(self, shape: tuple[int, ...], dtype: Any, lane: int = -1) -> Array:
        size = dtype.itemsize
        for side in shape:
            size *= side
        address = self._native.stoker_python_place(self._call, lane, size)
        if not address:
            raise Reported
        return array_at(address, shape, dtype)

    def place_image(self, shape: tuple[int, ...], dtype: Any) -> Array:
        """For one array of a sample, which `put_sample` then needn't copy."""
        self._image = self.empty(shape, dtype, lane=0)
        return self._image

    def holds(self, array: Array) -> bool:
        inside = 0 <= array.ctypes.data - self._call.ring < self._call.ring_size
        return inside and array.flags.c_contiguous

    def put(self, array: Array, lane: int = -1) -> Array:
        placed = self.empty(array.shape, array.dtype, lane)
        placed[...] = array
        return placed

    def stack(self, arrays: Sequence[Array]) -> Array:
        """They have one shape and type. Those that lie in a lane are stacked already."""
        first = arrays[0]
        shape, start = (len(arrays), *first.shape), first.ctypes.data
        places = (start + row * first.nbytes for row in range(len(arrays)))
        if self.holds(first) and [array.ctypes.data for array in arrays] == list(places):
            return array_at(start, shape, first.dtype)
        return np.stack(arrays, out=self.empty(shape, first.dtype))

    def put_sample(self, pickled: bytes, arrays: list[Array]) -> None:
        placed = [
            array if array is self._image else self.put(array, lane)
            for lane, array in enumerate(arrays, 1)
        ]
        places = [(array.ctypes.data, array.shape, _type_number(array)) for array in placed]
        data = pickle.dumps((pickled, places), 5)
        address = self._native.stoker_python_place_piece(self._call, len(data))
        if not address:
            raise Reported
        ctypes.memmove(address, data, len(data))

    def add_tensor(self, name: str, array: Array) -> None:
        array = array if self.holds(array) else self.put(array)
        shape = (ctypes.c_int64 * array.ndim)(*array.shape)
        described = name.encode(), _type_number(array), array.ndim, shape, array.ctypes.data
        if not self._native.stoker_python_add_tensor(self._call, *described):
            raise Reported
        self.tensor_count += 1

    def put_batch(self, pickled: bytes, arrays: list[Array]) -> None:
        for number, array in enumerate(arrays):
            self.add_tensor(f"python.{number}", array)
        self.add_tensor(PICKLE, np.frombuffer(pickled, np.uint8))

    def name_row(self, row: int) -> str:
        return self._native.stoker_python_name_row(self._call, row).decode(errors="replace")  # type: ignore[no-any-return]


def load_sample(address: int, size: int, copies: bool) -> Any:
    """Without `copies` its arrays are the ring's, and only to be read."""
    pickled, places = pickle.loads(ctypes.string_at(address, size))
    arrays = [array_at(at, shape, DTYPE_BY_NUMBER[number]) for at, shape, number in places]
    return pickle.loads(pickled, buffers=[array.copy() for array in arrays] if copies else arrays)


def load_batch(tensors: dict[str, Any]) -> Any:
    """Takes what `put_batch` added out of a batch's tensors."""
    pickled = tensors.pop(PICKLE)
    names = [name for name in tensors if name.startswith("python.")]
    return pickle.loads(pickled.data, buffers=[tensors.pop(name) for name in names])
