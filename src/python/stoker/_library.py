"""Finds libstoker, and declares for ctypes what stoker.h declares."""

import ctypes
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from ctypes import (
    POINTER,
    c_bool,
    c_char,
    c_char_p,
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

from ._errors import DataError, EngineError, Error, UsageError
from ._version import __version__

OK, END, AGAIN = 0, 1, 2
OPEN_NO_WAIT, OPEN_GIVEN_ORDER, OPEN_IDLE = 1, 2, 4
HOST = -1


class CError(ctypes.Structure):
    _fields_ = (("status", c_int), ("message", c_char * 1020))

    def exception(self) -> Error:
        message = self.message.decode(errors="backslashreplace")
        kind = {-1: UsageError, -2: DataError}.get(self.status, EngineError)
        return kind(re.sub(r"(?<![^\s(])--([a-z][a-z-]+)", _as_keyword, message))


def _as_keyword(flag: re.Match[str]) -> str:
    return flag[0] if flag[1] == "help" else flag[1].replace("-", "_")


class CTensor(ctypes.Structure):
    _fields_ = (
        ("name", c_char * 64),
        ("data", c_void_p),
        ("size", c_uint64),
        ("dtype", c_int),
        ("device", c_int32),
        ("pinned", c_bool),
        ("rank", c_int32),
        ("shape", c_int64 * 8),
    )


class COrder(ctypes.Structure):
    _fields_ = (
        ("indices", POINTER(c_int64)),
        ("count", c_size_t),
        ("carried", c_size_t),
        ("batch_ends", POINTER(c_int64)),
        ("batch_count", c_size_t),
    )


_ERROR = POINTER(CError)
_ORDER = POINTER(COrder)

# The result's type, then the arguments'.
_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "stoker_version": (c_char_p,),
    "stoker_open": (c_void_p, POINTER(c_char_p), c_uint, _ERROR),
    "stoker_wait_open": (c_int, c_void_p, c_int, _ERROR),
    "stoker_close": (c_size_t, c_void_p),
    "stoker_describe": (c_char_p, c_void_p),
    "stoker_epoch_batches": (c_int, c_void_p, c_int, c_uint64, POINTER(c_int64), _ERROR),
    "stoker_next": (c_int, c_void_p, c_int, POINTER(c_void_p), _ERROR),
    "stoker_seek": (c_int, c_void_p, c_int, c_char_p, _ERROR),
    "stoker_seek_epoch": (c_int, c_void_p, c_int, c_uint64, _ERROR),
    "stoker_follow_order": (c_int, c_void_p, c_int, c_uint64, _ORDER, c_char_p, _ORDER, _ERROR),
    "stoker_order_batches": (c_int, c_void_p, c_int, _ORDER, POINTER(c_int64), _ERROR),
    "stoker_classes": (
        c_int,
        c_void_p,
        c_int,
        POINTER(POINTER(c_int64)),
        POINTER(c_size_t),
        _ERROR,
    ),
    "stoker_state": (c_char_p, c_void_p),
    "stoker_batch_release": (None, c_void_p),
    "stoker_batch_use_on": (c_int, c_void_p, c_void_p, _ERROR),
    "stoker_batch_dlpack": (c_void_p, c_void_p, c_void_p),
}


def _folders() -> Iterator[Path]:
    # An editable install has two folders: the sources, and what was built.
    yield from (Path(folder, "lib") for folder in sys.modules[__name__.rpartition(".")[0]].__path__)
    if executable := shutil.which("stoker"):
        yield Path(executable).resolve().parent.parent / "lib"
    package = Path(__file__).resolve().parent
    if package.parent.name == "python":
        builds = package.parent.parent.parent / "build"
        yield from (builds / "release" / "lib", builds / "lib", *sorted(builds.glob("*/lib")))


@cache
def library() -> ctypes.CDLL:
    """In the package, else beside the `stoker` on PATH, else in the checkout's build folder."""
    paths = (folder / name for folder in _folders() for name in ("libstoker.so.0", "libstoker.so"))
    path = next((path for path in paths if path.exists()), None)
    if path is None:
        raise EngineError(
            "libstoker isn't installed: run `pip install .` in Stoker's folder, or put an installed"
            " `stoker` on PATH"
        )
    return load_library(path, _FUNCTIONS)


def load_library(path: Path, functions: dict[str, tuple[Any, ...]]) -> ctypes.CDLL:
    """The first of `functions` gives its version."""
    loaded = ctypes.CDLL(str(path))
    for name, (result, *arguments) in functions.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, arguments
    version = getattr(loaded, next(iter(functions)))().decode()
    if version != __version__:
        raise EngineError(
            f"{path} is version {version}, but the package is {__version__}: install both from one"
            " build"
        )
    return loaded


@cache
def option_names() -> frozenset[str]:
    """From the engine that libstoker would start, as in "batch-size"."""
    beside = Path(library()._name).resolve().parent.parent / "bin" / "stoker"
    executable = beside if beside.exists() else shutil.which("stoker") or beside
    variables = {name: value for name, value in os.environ.items() if "STOKER_" not in name}
    report = subprocess.check_output([executable, "env", "--json"], env=variables)
    return frozenset(json.loads(report)["settings"])
