"""Reads the frames that `stoker run` writes. It needs no native code."""

import json
import math
import os
import re
import sys
from collections import deque
from collections.abc import Generator, Iterator
from itertools import groupby
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._batch import Batch, is_worth_copying
from ._errors import DataError, UsageError
from ._frameworks import DTYPES, Framework, framework_named
from ._upload import pinned_bytes, upload_ahead

_FORMAT_VERSION = "1"
_MAX_HEADER_SIZE = 1 << 24
_ALIGNMENT = 64
_FAILED = "the run that wrote it failed or was stopped; see its messages"

_Bytes = NDArray[np.uint8]


def read(
    source: str | os.PathLike[str] | IO[Any] | None = None,
    *,
    framework: str = "numpy",
    device: Any = None,
    rank: int | None = None,
) -> Iterator[Batch]:
    """The batches on standard input, in a file or file object, or in an `--output` folder.

    A folder gives one rank after another, or only `rank`. A stream that stops before its end frame
    raises DataError, after the batches that were whole.
    """
    chosen = framework_named(framework)
    target = None if device is None else chosen.find_device(device)
    uploads = chosen.name == "torch" and target is not None and target.type == "cuda"
    batches = _FrameReader(chosen, uploads).read_source(source, rank)
    if uploads:
        return upload_ahead(batches, target)
    return batches if target is None else (batch.to(target) for batch in batches)


class _Entry(NamedTuple):
    dtype: np.dtype[Any]
    shape: list[int]
    start: int


class _Header(NamedTuple):
    entries: dict[str, _Entry]
    data_size: int
    place: tuple[int, int, str] | None  # epoch, batch and state; None in the end frame
    roles: dict[str, str | None]


class _Lease:
    """Owns a block while any array points into it. Fresh pages cost more than reading into them."""

    def __init__(self, block: _Bytes, spares: deque[_Bytes]) -> None:
        self.__array_interface__ = block.__array_interface__
        self._block = block
        self._spares = spares

    def __del__(self) -> None:
        self._spares.append(self._block)


class _FrameReader:
    def __init__(self, framework: Framework, pins: bool) -> None:
        self._framework = framework
        self._pins = pins
        self._spares: deque[_Bytes] = deque(maxlen=2)

    def read_source(self, source: Any, rank: int | None) -> Iterator[Batch]:
        if source is None or source == "-":
            if sys.stdin.isatty():
                raise UsageError("standard input is a terminal: pipe `stoker run` into this script")
            source = sys.stdin
        is_path = isinstance(source, str | os.PathLike)
        if is_path and Path(source).is_dir():
            for paths in _list_ranks(Path(source), rank):
                yield from self._read_files(paths)
        elif rank is not None:
            raise UsageError(
                "rank= chooses among the files of an --output folder, and this is none"
            )
        elif is_path:
            yield from self._read_files([Path(source)])
        else:
            name = "standard input" if source is sys.stdin else getattr(source, "name", "stream")
            if not (yield from self._read_frames(getattr(source, "buffer", source), name)):
                raise DataError(f"{name}: the end frame is missing: {_FAILED}")

    def _read_files(self, paths: list[Path]) -> Iterator[Batch]:
        ended = False
        for path in paths:
            with path.open("rb") as file:
                ended = yield from self._read_frames(file, str(path))
        if not ended:
            raise DataError(f"{paths[-1]}: no end frame follows: {_FAILED}")

    def _read_frames(self, file: IO[bytes], name: str) -> Generator[Batch, None, bool]:
        """Returns whether it met the end frame."""
        while header := _read_header(file, name):
            if header.place is None:
                return True
            yield self._read_batch(file, name, header, header.place)
        return False

    def _read_batch(
        self, file: IO[bytes], name: str, header: _Header, place: tuple[int, int, str]
    ) -> Batch:
        try:
            data = self._take_block(header.data_size)
        except (MemoryError, ValueError):
            raise DataError(f"{name}: a frame of {header.data_size} bytes won't fit") from None
        _fill(file, data.data, name)
        tensors = {}
        for key, entry in header.entries.items():
            tensor = np.ndarray(entry.shape, entry.dtype, data, entry.start)
            is_copied = not self._pins and is_worth_copying(tensor.nbytes, data.size)
            tensors[key] = tensor.copy() if is_copied else tensor
        return Batch(tensors, self._framework, *place, header.roles)

    def _take_block(self, size: int) -> _Bytes:
        block = self._spares.pop() if self._spares else None
        if block is None or block.size < size + _ALIGNMENT:
            room = size + size // 64 + _ALIGNMENT
            block = pinned_bytes(room) if self._pins else np.empty(room, np.uint8)
        start = -block.ctypes.data % _ALIGNMENT
        return np.asarray(_Lease(block, self._spares))[start : start + size]


def _list_ranks(folder: Path, rank: int | None) -> list[list[Path]]:
    """Each rank's files, in the order in which they were written."""

    def place(path: Path) -> list[float]:
        return [int(part) if part.isdecimal() else math.inf for part in path.stem.split("-")]

    frames = [path for path in folder.iterdir() if re.fullmatch(r"\d+-.*\.safetensors", path.name)]
    by_rank = groupby(sorted(frames, key=place), lambda path: place(path)[0])
    ranks = [list(paths) for number, paths in by_rank if rank in (None, number)]
    if not ranks:
        whose = "" if rank is None else f" of rank {rank}"
        raise DataError(f"{folder}: holds no frames{whose}; `stoker run --output` writes them")
    return ranks


def _read_some(file: Any, into: memoryview) -> int:
    if hasattr(file, "readinto"):
        return int(file.readinto(into))
    data = file.read(len(into))
    into[: len(data)] = data
    return len(data)


def _fill(file: IO[bytes], into: memoryview, name: str) -> None:
    while into:
        size = _read_some(file, into)
        if size == 0:
            raise DataError(f"{name}: cut short inside a frame: {_FAILED}")
        into = into[size:]


def _read_header(file: IO[bytes], name: str) -> _Header | None:
    """None at the end of the file."""
    prefix = memoryview(bytearray(8))
    begun = _read_some(file, prefix)
    if begun == 0:
        return None
    _fill(file, prefix[begun:], name)
    foreign = f"{name}: this isn't what `stoker run` writes"
    size = int.from_bytes(prefix, "little")
    if size > _MAX_HEADER_SIZE:
        raise DataError(f"{foreign}: a frame begins with {bytes(prefix)!r}")
    text = bytearray(size)
    _fill(file, memoryview(text), name)
    try:
        return _parse_header(json.loads(text), name)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise DataError(f"{foreign}: a frame has a bad header ({error!r})") from None


def _parse_header(header: dict[str, Any], name: str) -> _Header:
    metadata = header.pop("__metadata__")
    if metadata["stoker"] != _FORMAT_VERSION:
        raise DataError(f"{name}: its format is version {metadata['stoker']}: upgrade this package")
    if metadata.get("end") == "1":
        return _Header({}, 0, None, {})
    entries, data_size = {}, 0
    for key, tensor in header.items():
        start, end = tensor["data_offsets"]
        shape = tensor["shape"]
        if not all(
            type(number) is int and 0 <= number < 1 << 62 for number in (start, end, *shape)
        ):
            raise ValueError(f"{key} has a shape or offset out of range")
        data_size = max(data_size, end)
        dtype = DTYPES.get(tensor["dtype"])
        if dtype is None:
            continue
        if math.prod(shape) * dtype.itemsize != end - start:
            raise ValueError(f"the shape of {key} doesn't match its size")
        entries[key] = _Entry(dtype, shape, start)
    place = int(metadata["epoch"]), int(metadata["batch"]), metadata["state"]
    roles = dict(item.rsplit("=", 1) for item in metadata.get("roles", "").split(",") if item)
    return _Header(entries, data_size, place, roles)
