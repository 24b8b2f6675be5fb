"""The engine as a library, loaded only where Python code is to run beside it.

This declares for ctypes what host/exports.h and base/host.h declare.
"""

import ctypes
from ctypes import (
    POINTER,
    c_bool,
    c_char,
    c_char_p,
    c_float,
    c_int,
    c_int32,
    c_int64,
    c_size_t,
    c_uint,
    c_uint64,
    c_void_p,
)
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import EngineError, Error
from ._lease import Unbounded
from ._library import CError, library, load_library

FORK, START, STOP, PAINT, SAMPLE, COLLATE = range(6)
USAGE_ERROR, DATA_ERROR, SYSTEM_ERROR = 1, 2, 3

Array = NDArray[Any]
Callback = ctypes.CFUNCTYPE(None, c_void_p)


class NativeError(ctypes.Structure):
    _fields_ = (("kind", c_int), ("code", c_int), ("message", c_char * 1020))

    def exception(self) -> Error:
        return CError(-self.kind, self.message).exception()


class Pixels(ctypes.Structure):
    _fields_ = (("pixels", c_void_p), ("shape", c_int64 * 3), ("strides", c_int64 * 3))


class Call(ctypes.Structure):
    _fields_ = (
        ("verb", c_int),
        ("is_done", c_bool),
        ("number", c_int64),
        ("seed", c_uint64),
        ("input", c_void_p),
        ("count", c_uint64),
        ("ring", c_void_p),
        ("ring_size", c_uint64),
        ("output", c_void_p),
        ("error", c_void_p),
    )


class Piece(ctypes.Structure):
    _fields_ = (("offset", c_uint64), ("size", c_uint64), ("sides", c_int32 * 2))


class Host(ctypes.Structure):
    _fields_ = (
        ("call", Callback),
        ("sample_count", c_uint64),
        ("makes_batches", c_bool),
        ("collates_slowly", c_bool),
        ("casts", c_bool),
        ("waits_for_epochs", c_bool),
        ("keepsake", c_void_p),
        ("keepsake_size", c_uint64),
    )


class CompiledView(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("dtype", c_int32),
        ("channels", c_int32),
        ("height", c_int32),
        ("width", c_int32),
    )


class CompiledResult(ctypes.Structure):
    _fields_ = (
        ("view_count", c_int32),
        ("has_views", c_bool),
        ("only_rescales", c_bool),
        ("scale_and_bias", c_float * 6),
        ("views", CompiledView * 32),
    )


_WORDS, _ERROR, _CALL = POINTER(c_char_p), POINTER(NativeError), POINTER(Call)
_PIXELS = POINTER(Pixels)

# The result's type, then the arguments'.
_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "stoker_python_version": (c_char_p,),
    "stoker_python_open_here": (c_void_p, _WORDS, c_uint, POINTER(Host), POINTER(Host), _ERROR),
    "stoker_python_connect": (c_void_p, c_int, _WORDS, c_uint, _ERROR),
    "stoker_python_serve": (c_int, c_int, c_int, POINTER(Host)),
    "stoker_python_fail": (None, _CALL, c_int, c_char_p),
    "stoker_python_take_pixels": (c_bool, _CALL, _PIXELS),
    "stoker_python_fill_picture": (None, _CALL, c_void_p),
    "stoker_python_take_picture": (c_bool, _CALL, c_void_p),
    "stoker_python_place": (c_void_p, _CALL, c_int64, c_uint64),
    "stoker_python_place_piece": (c_void_p, _CALL, c_uint64),
    "stoker_python_add_tensor": (c_bool, _CALL, c_char_p, c_int, c_int, c_void_p, c_void_p),
    "stoker_python_name_row": (c_char_p, _CALL, c_uint),
    "stoker_python_compile": (c_void_p, c_char_p, c_int, c_bool, c_bool, _ERROR),
    "stoker_python_discard": (None, c_void_p),
    "stoker_python_result": (POINTER(CompiledResult), c_void_p),
    "stoker_python_run": (c_bool, c_void_p, c_char_p, c_size_t, _PIXELS, c_uint64, _ERROR),
    "stoker_python_rescale": (None, c_void_p, c_void_p, c_void_p, c_size_t, c_bool),
}


@cache
def native() -> ctypes.CDLL:
    path = Path(library()._name).resolve().with_name("libstoker_python.so")
    try:
        return load_library(path, _FUNCTIONS)
    except OSError as error:
        raise EngineError(f"Python code can't run here ({error}): install Stoker again") from None


def array_at(address: int, shape: tuple[int, ...], dtype: Any) -> Array:
    """It borrows the memory."""
    return np.ndarray(shape, dtype, Unbounded.from_address(address))


def pixels_of(array: Array) -> Pixels:
    """Borrows bytes by row, column and channel."""
    return Pixels(array.ctypes.data, array.shape, array.strides)
