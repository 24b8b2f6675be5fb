"""Paths and labels that the script holds, packed as src/source/list/samples.c reads them."""

import os
import struct
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ._errors import UsageError

_MAGIC, _VERSION = b"\0stoker samples\0", 1
_NO_LABEL, _CLASS, _REAL, _VECTOR = range(4)


class Samples:
    """A source of image files, from (path, label) pairs or from paths alone.

    Labels are whole numbers, real numbers, equally long lists of numbers, or names, which are
    numbered in sorted order. `classes` names the whole numbers. Paths are taken as they are: no
    pattern in them expands. The pairs are read at once, so later changes to them have no effect.
    """

    def __init__(self, pairs: Iterable[Any], classes: Sequence[str] | None = None) -> None:
        paths, given = _split_pairs(pairs)
        kind, labels, names = _read_labels(given)
        if classes is not None:
            if kind != _CLASS or names or labels.max() >= len(classes):
                raise UsageError("Samples: with classes, each label must be a place in that list")
            names = [str(name) for name in classes]
        class_count = max(int(labels.max()) + 1, 0) if kind == _CLASS else 0
        counts = len(paths), kind, labels.size // len(paths), class_count, len(names)
        texts = b"\0".join([*map(os.fsencode, names), *paths, b""])
        if texts.count(0) != len(names) + len(paths):
            raise UsageError("Samples: a path or a class name holds a NUL character")
        self._count = len(paths)
        self._packed = _MAGIC + struct.pack("=6Q", _VERSION, *counts) + labels.tobytes() + texts

    def __len__(self) -> int:
        return self._count

    def __bytes__(self) -> bytes:
        return self._packed

    def __repr__(self) -> str:
        return f"<stoker.Samples: {self._count} files>"


def _split_pairs(pairs: Iterable[Any]) -> tuple[list[bytes], list[Any]]:
    if isinstance(pairs, str | bytes | os.PathLike) or not isinstance(pairs, Iterable):
        raise UsageError(f"Samples takes a list of (path, label) pairs, not {pairs!r}")
    if hasattr(pairs, "keys"):
        raise UsageError(
            f"Samples takes pairs, and a {type(pairs).__name__} would give only its keys: pass"
            " zip(paths, labels), or a dict's items()"
        )
    paths, labels = [], []
    for number, pair in enumerate(pairs):
        try:
            path, label = (pair, None) if isinstance(pair, str | bytes | os.PathLike) else pair
            paths.append(os.fsencode(path))
        except (TypeError, ValueError):
            raise UsageError(
                f"Samples: item {number}, {pair!r:.200}, is no (path, label)"
            ) from None
        labels.append(label)
    if not paths:
        raise UsageError("Samples: the list is empty")
    return paths, labels


def _read_labels(labels: list[Any]) -> tuple[int, np.ndarray[Any, Any], list[str]]:
    """Their kind, their values, and the names of the classes."""
    first = labels[0]
    for number, label in enumerate(labels):
        if (label is None, isinstance(label, str)) != (first is None, isinstance(first, str)):
            raise UsageError(
                f"Samples: item {number} has the label {label!r:.80}, but item 0 has"
                f" {first!r:.80}: give them the same kind"
            )
    if first is None:
        return _NO_LABEL, np.empty(0), []
    if isinstance(first, str):
        numbers = {name: number for number, name in enumerate(sorted(set(labels)))}
        if "" in numbers:
            raise UsageError(f"Samples: item {labels.index('')} has an empty label")
        return _CLASS, np.array([numbers[label] for label in labels], np.int64), list(numbers)
    try:
        values = np.array(labels)
    except (TypeError, ValueError):
        values = np.empty(0)
    if values.size == 0 or values.dtype.kind not in "biuf" or values.ndim > 2:
        raise UsageError("Samples: labels must be numbers, names, or equally long lists of numbers")
    if values.ndim == 1 and values.dtype.kind != "f":
        return _CLASS, values.astype(np.int64), []
    if not (is_finite := np.isfinite(values).reshape(len(labels), -1).all(axis=1)).all():
        number = int(is_finite.argmin())
        raise UsageError(f"Samples: item {number} has the label {labels[number]!r:.80}")
    return _REAL if values.ndim == 1 else _VECTOR, values.astype(np.float32), []
