"""RGB photos to and from Pillow's own memory, for a callable among the native operators."""

import ctypes
from functools import cache
from typing import Any

from ._images import pillow
from ._native import Call, native

_pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


@cache
def _shows_memory() -> bool:
    """From version 11.2 on, Pillow does; but it doesn't tell of the padding of aligned rows."""
    return hasattr(pillow().Image, "__arrow_c_array__") and pillow().core.get_alignment() == 1


def _export(picture: Any) -> Any:
    """None where its memory isn't one block of Pillow's own."""
    if not _shows_memory() or picture.readonly:
        return None
    try:
        return picture.__arrow_c_array__()[1]
    except ValueError:
        return None


def make_picture(call: Call, size: tuple[int, int]) -> Any:
    """Of the call's input. None where it can't be done this way."""
    picture = pillow().new("RGB", size, None)
    if (capsule := _export(picture)) is None:
        return None
    native().stoker_python_fill_picture(call, _pointer_in(capsule, b"arrow_array"))
    return picture


def take_picture(call: Call, value: Any, size: tuple[int, int]) -> bool:
    """Makes it the call's result, if it is an RGB image of that size."""
    if type(value) is not pillow().Image or value.mode != "RGB" or value.size != size:
        return False
    if (capsule := _export(value)) is None:
        return False
    return bool(native().stoker_python_take_picture(call, _pointer_in(capsule, b"arrow_array")))
