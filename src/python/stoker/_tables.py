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
from ._memory_file import memory_file

_RANGE_MEMBER, _RANGE_FILES = "stoker_range_1", "stoker_files"
_MOST_COPIED_BYTES = 1 << 30  # a Dataset that needs more is called instead
_WIDE_ROW_BYTES = 1024  # a wider column is copied only if an option names it
_ROWS_A_BATCH = 16384
_MOST_FIELDS = 16
_FIELD_NAME = re.compile(r"(?!(image|index|valid|label)$)[\w-]{1,40}", re.ASCII)
_CHOOSING = ("emit", "fields", "mask")


class Table:
    """A source: the path of the table, in memory that the engine opens by this process's id."""

    def __init__(self, dataset: Any, view: Any, options: dict[str, Any]) -> None:
        self._file: tuple[int, Any] | None = None
        self._dataset, self._view, self._format = dataset, view, dataset.format
        self.options = options  # under which the engine gives the Dataset's rows

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_file": None}

    def __fspath__(self) -> str:
        if self._file is None or self._file[0] != os.getpid():
            file = os.fdopen(memory_file("stoker-table"), "wb")
            with sys.modules["pyarrow"].ipc.new_stream(file, self._view.schema) as writer:
                writer.write_table(self._view, _ROWS_A_BATCH)
            file.flush()
            self._file = os.getpid(), file
        return f"/proc/{os.getpid()}/fd/{self._file[1].fileno()}"

    def __del__(self) -> None:
        if self._file:
            self._file[1].close()

    def check_unchanged(self) -> None:
        if self._dataset.format != self._format:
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
    if column.null_count:
        return None
    if column.type.num_fields == 1 and hasattr(column.type, "value_type"):
        lengths = pa.compute.list_value_length(column).unique().to_pylist()
        items = pa.compute.list_flatten(column)
        is_even = len(lengths) == 1 and lengths != [0] and not items.type.num_fields
        return role if is_even and (role := _role_of(items)) in ("int", "float") else None
    if pa.types.is_floating(column.type):
        largest = np.finfo(np.float32).max
        return None if (np.abs(column.to_numpy(), dtype=float) > largest).any() else "float"
    if pa.types.is_integer(column.type) or pa.types.is_boolean(column.type):
        return "int" if pa.compute.max(column).as_py() < 2**63 else None
    roles = {pa.string(): "text", pa.binary(): "bytes"}
    return (roles | {pa.large_string(): "text", pa.large_binary(): "bytes"}).get(column.type)


def _is_a(feature: Any, kind: str) -> bool:
    return type(feature).__name__ == kind


def is_plain_table(dataset: Any) -> bool:
    """A datasets.Dataset without a transform of its own."""
    module = sys.modules.get("datasets")
    return type(dataset) is getattr(module, "Dataset", None) and dataset.format["type"] != "custom"


def shown_features(dataset: Any) -> dict[str, Any]:
    form = dataset.format
    names = dataset.column_names if form["output_all_columns"] else form["columns"]
    return {name: dataset.features[name] for name in names}


def usual_column(features: Mapping[str, Any], field: str) -> str | None:
    """For "image" or "label": the column of that name, or else the first with such a feature."""
    kind = {"image": "Image", "label": "ClassLabel"}[field]
    names = (name for name, feature in features.items() if _is_a(feature, kind))
    return field if field in features else next(names, None)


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


def _has_foreign_paths(images: Any) -> bool:
    """Whether an image lies where only fsspec reaches it."""
    compute = sys.modules["pyarrow"].compute
    data, paths, ranges = images.flatten()
    paths = paths.filter(compute.and_(data.is_null(), ranges.is_null()))
    return bool(compute.any(compute.match_substring_regex(paths, "::|://")).as_py())


def _make_view(dataset: Any, features: Mapping[str, Any], images: list[str], asked: str) -> Any:
    """None where too much would be copied, or the engine can't open a path."""
    pa, whole, files = sys.modules["pyarrow"], dataset.data.table, _MappedFiles()
    columns = {}
    for name in features:
        if name in images:
            columns[name] = _refer_to_files(whole[name], files)
        elif name in asked or whole[name].nbytes <= _WIDE_ROW_BYTES * len(whole):
            columns[name] = whole[name]
    if any(_has_foreign_paths(columns[name]) for name in images):
        return None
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


def _gives_pixels_as_stored(dataset: Any, feature: Any) -> bool:
    form = dataset.format
    is_usual = form["type"] in (None, "numpy", "torch") and not form["format_kwargs"]
    return is_usual and getattr(feature, "mode", None) in (None, "RGB")


def _holds_labels(column: Any, feature: Any) -> bool:
    is_classes = _is_a(getattr(feature, "feature", None), "ClassLabel") and not column.null_count
    return is_classes or _role_of(column) not in (None, "bytes")


def _has_boxes(dataset: Any, features: Mapping[str, Any]) -> bool:
    """In `objects`, a struct or a list of them, which the engine reads by itself."""
    kind = dataset.data.table["objects"].type if "objects" in features else None
    kind = getattr(kind, "value_type", kind)
    is_struct = isinstance(kind, sys.modules["pyarrow"].StructType)
    return is_struct and any(member.name in ("bbox", "bboxes") for member in kind or ())


def _read_table(dataset: Any, options: Mapping[str, Any], has_choice: bool) -> Table | None:
    """None unless the engine gives what calling it would. With `has_choice`, the only columns
    beside the image and the label are those that the options name."""
    if not is_plain_table(dataset) or not len(dataset):
        return None
    features = shown_features(dataset)
    images = [name for name, feature in features.items() if _is_a(feature, "Image")]
    image = options.get("path", usual_column(features, "image"))
    label = options.get("label", usual_column(features, "label"))
    if "path" not in options and image not in images:
        return None
    if not _gives_pixels_as_stored(dataset, features.get(image)):
        return None
    taken = [image, label, "objects" if _has_boxes(dataset, features) else None]
    asked = [*taken, *(map(options.get, _CHOOSING) if has_choice else features)]
    view = _make_view(dataset, features, images, str(asked))
    if view is None:
        return None
    if label and "label" not in options and not _holds_labels(view[label], features[label]):
        return None
    others = [] if has_choice else [name for name in features if name not in taken]
    roles = {name: _FIELD_NAME.fullmatch(name) and _role_of(view[name]) for name in others}
    roles = {name: role for name, role in roles.items() if name != "label"}
    if len(roles) > _MOST_FIELDS or not all(roles.values()):
        return None
    needed = {"path": image, "label": label, "root": os.getcwd(), "format": "arrow"}
    needed["exif"] = "apply" if getattr(features.get(image), "decode", False) else None
    is_real = label in view.column_names and _role_of(view[label]) == "float"
    needed["label_type"] = "float" if is_real and "label" not in options else None
    needed["fields"] = {name: f"{role}:{name}" for name, role in roles.items()}
    return Table(dataset, view, {name: value for name, value in needed.items() if value})


def _read_member(source: Any, options: Mapping[str, Any]) -> Table | None:
    """For one of several sources, which can't be called. None where it is no Dataset."""
    own = source if type(source) is dict else {"source": source}
    if not is_plain_table(own.get("source")):
        return None
    both = {**options, **own, "fields": [options.get("fields"), own.get("fields")]}
    if table := _read_table(own["source"], both, has_choice=True):
        return table
    raise UsageError(
        "a Dataset in a list or a dict must be one that is read natively: give it a column of"
        " images and no format, and save it with save_to_disk if it is large"
    )


def take_tables(source: Any, options: dict[str, Any]) -> tuple[Any, list[Table]]:
    """The source with a Table in place of each Dataset that is read natively, and those Tables.
    It adds the options that they take."""
    if table := _read_table(source, options, not options.keys().isdisjoint(_CHOOSING)):
        options |= table.options | options
        return table, [table]
    members = list(source) if type(source) in (list, tuple) else [source] * (type(source) is dict)
    tables = []
    for number, member in enumerate(members if "datasets" in sys.modules else ()):
        if table := _read_member(member, options):
            own = {name: options.get(name, value) for name, value in table.options.items()}
            own |= member if type(member) is dict else {}
            members[number] = own | {"source": table, "exif": None}
            tables.append(table)
    if tables and sum("exif" in table.options for table in tables) == len(members):
        options.setdefault("exif", "apply")
    return members if tables else source, tables
