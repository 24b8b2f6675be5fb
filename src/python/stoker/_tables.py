"""Reads a `datasets.Dataset` natively, through a small Arrow table that stands for it.

That table has the Dataset's own rows, in its order. Images that lie in its memory-mapped files are
not copied: the table has their places, as src/source/columnar/choice.h reads them.
"""

import bisect
import hashlib
import json
import os
import re
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._errors import UsageError

_RANGE_MEMBER, _RANGE_FILES = "stoker_range_1", "stoker_files"
_MOST_COPIED_BYTES = 1 << 30  # a Dataset that needs more is called instead
_WIDE_ROW_BYTES = 1024  # a wider column is copied only if an option names it
_ROWS_A_BATCH = 16384
_MOST_FIELDS = 16
_FIELD_NAME = re.compile(r"(?!(image|index|valid|label)$)[\w-]{1,40}", re.ASCII)


class Table:
    """A source: the path of the table, in memory that the engine opens by this process's id."""

    def __init__(self, dataset: Any, view: Any) -> None:
        self.dataset, self._view, self._format = dataset, view, dataset.format
        self._file: tuple[int, Any] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_file": None}

    def __fspath__(self) -> str:
        if self._file is None or self._file[0] != os.getpid():
            file = os.fdopen(os.memfd_create("stoker-table"), "wb")
            with sys.modules["pyarrow"].ipc.new_stream(file, self._view.schema) as writer:
                writer.write_table(self._view, _ROWS_A_BATCH)
            file.flush()
            self._file = os.getpid(), file
        return f"/proc/{os.getpid()}/fd/{self._file[1].fileno()}"

    def __del__(self) -> None:
        if self._file:
            self._file[1].close()

    def check_unchanged(self) -> None:
        if self.dataset.format != self._format:
            raise UsageError(
                "the Dataset's format or transform has changed since the loader was made: make a"
                " new loader"
            )


class _MappedFiles:
    """Tells the file, and the offset in it, that an address of this process shows."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        self._regions = []
        with open("/proc/self/maps", errors="surrogateescape") as lines:
            for line in lines:
                span, _, offset, _, _, *path = line.rstrip("\n").split(maxsplit=5)
                start, end = (int(address, 16) for address in span.split("-"))
                self._regions.append((start, end, int(offset, 16), "".join(path)))

    def find(self, buffer: Any) -> tuple[int, int] | None:
        if not buffer:
            return None
        place = bisect.bisect(self._regions, buffer.address, key=lambda region: region[0])
        start, end, offset, path = self._regions[place - 1]
        if buffer.is_mutable or buffer.address + buffer.size > end:
            return None
        if path not in self.numbers and not (path.startswith("/") and os.path.isfile(path)):
            return None
        return self.numbers.setdefault(path, len(self.numbers)), offset + buffer.address - start


def _refer_to_files(column: Any, files: _MappedFiles) -> Any:
    """The column of images, with ranges in place of the bytes that lie in files."""
    pa = sys.modules["pyarrow"]
    range_type, chunks = pa.binary(24), []
    for chunk in column.chunks:
        members = dict(zip((field.name for field in chunk.type), chunk.flatten(), strict=True))
        data, ranges = members["bytes"], pa.nulls(len(chunk), range_type)
        if data.type in (pa.binary(), pa.large_binary()) and (
            found := files.find(data.buffers()[2])
        ):
            ends = np.frombuffer(data.buffers()[1], "<i4" if data.type == pa.binary() else "<i8")
            ends = ends[data.offset :][: len(data) + 1].astype("<i8")
            numbers = np.stack(
                [np.full(len(data), found[0]), found[1] + ends[:-1], np.diff(ends)], 1
            )
            buffers = [pa.array(np.asarray(data.is_valid())).buffers()[1], pa.py_buffer(numbers)]
            data, ranges = (
                pa.nulls(len(data)),
                pa.Array.from_buffers(range_type, len(data), buffers),
            )
        parts = data.cast(pa.large_binary()), members["path"].cast(pa.large_string()), ranges
        chunks.append(pa.StructArray.from_arrays(parts, ["bytes", "path", _RANGE_MEMBER]))
    return pa.chunked_array(chunks)


def _role_of(column: Any) -> str | None:
    """Under which the engine delivers every row of it."""
    pa = sys.modules["pyarrow"]
    if not column.null_count and column.type.num_fields == 1 and hasattr(column.type, "value_type"):
        lengths = pa.compute.list_value_length(column).unique().to_pylist()
        items = pa.compute.list_flatten(column)
        is_even = len(lengths) == 1 and lengths != [0] and not items.type.num_fields
        return role if is_even and (role := _role_of(items)) != "text" else None
    kinds = {
        "int": ("integer", "boolean"),
        "float": ("floating",),
        "text": ("string", "large_string"),
    }
    for name, types in kinds.items():
        if any(getattr(pa.types, f"is_{kind}")(column.type) for kind in types):
            return None if column.null_count else name
    return None


def _first(features: Mapping[str, Any], name: str, kind: str) -> str | None:
    names = (column for column, feature in features.items() if type(feature).__name__ == kind)
    return name if name in features else next(names, None)


def _fingerprint(view: Any, images: list[str]) -> str:
    """Of the rows, with no image read."""
    pa, digest = sys.modules["pyarrow"], hashlib.sha256()
    for name in view.column_names:
        parts = view[name].flatten() if name in images else [view[name]]
        if name in images:
            parts[0] = pa.compute.binary_length(parts[0])
        for part in parts:
            digest.update(pa.record_batch([part.combine_chunks()], ["part"]).serialize())
    return digest.hexdigest()


def _make_view(dataset: Any, features: Mapping[str, Any], images: list[str], asked: str) -> Any:
    """None where too much would be copied, or only fsspec can open a path."""
    pa, whole, files = sys.modules["pyarrow"], dataset.data.table, _MappedFiles()
    columns = {}
    for name in features:
        if name in images:
            columns[name] = _refer_to_files(whole[name], files)
            if pa.compute.any(pa.compute.match_substring(columns[name].flatten()[1], "::")).as_py():
                return None
        elif name in asked or whole[name].nbytes <= _WIDE_ROW_BYTES * len(whole):
            columns[name] = whole[name]
    view = pa.table(columns)
    if view.nbytes > _MOST_COPIED_BYTES:
        return None
    view = view.combine_chunks()
    if dataset._indices is not None:
        view = view.take(dataset._indices.column(0))
    stated: dict[str, Any] = {
        "info": {"features": dataset.features.to_dict()},
        _RANGE_FILES: list(files.numbers),
    }
    stated["stoker_fingerprint"] = _fingerprint(view, images)
    return view.replace_schema_metadata({"huggingface": json.dumps(stated)})


def read_table(dataset: Any, options: dict[str, Any]) -> Table | None:
    """None unless the engine gives what calling it would. It adds the options that this takes."""
    is_plain = type(dataset) is getattr(sys.modules.get("datasets"), "Dataset", None)
    if not is_plain or dataset.format["type"] not in (None, "numpy", "torch") or not len(dataset):
        return None
    shown = (
        dataset.column_names if dataset.format["output_all_columns"] else dataset.format["columns"]
    )
    features = {name: dataset.features[name] for name in shown}
    images = [name for name, feature in features.items() if type(feature).__name__ == "Image"]
    image = options.get("path", _first(features, "image", "Image"))
    if "path" not in options and image not in images:
        return None
    if any(
        getattr(features[name], "mode", None) not in (None, "RGB")
        for name in images
        if name == image
    ):
        return None
    has_choice = not options.keys().isdisjoint(("emit", "fields", "mask"))
    asked = str([options.get(name) for name in ("emit", "fields", "mask", "label", "path")])
    view = _make_view(dataset, features, images, asked if has_choice else str(list(features)))
    if view is None:
        return None
    label = options.get("label", _first(features, "label", "ClassLabel"))
    others = [] if has_choice else [name for name in features if name not in (image, label)]
    others = [name for name in others if name != "label" and name in view.column_names]
    roles = {name: _FIELD_NAME.fullmatch(name) and _role_of(view[name]) for name in others}
    if len(roles) > _MOST_FIELDS or not all(roles.values()):
        return None
    needed = {"path": image, "label": label, "root": os.getcwd(), "format": "arrow"}
    needed["exif"] = "apply" if getattr(features.get(image), "decode", False) else None
    needed["fields"] = {name: f"{role}:{name}" for name, role in roles.items()} or None
    options |= {name: value for name, value in needed.items() if value and name not in options}
    return Table(dataset, view)
