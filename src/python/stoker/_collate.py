"""Samples into a batch: as DataLoader makes one, or as the fields of a Batch."""

import importlib
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np

from ._errors import DataError
from ._frameworks import Torch
from ._images import as_numpy, is_torch
from ._native import Array
from ._packing import Room

STACK, PAD, LIST = range(3)
PIXEL_ROLES = ("image", "map", "mask")
_NUMBERS = (bool, int, float, np.number, np.bool_)


class Mismatch(DataError):
    """Rows that make no batch."""


def _is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) or is_torch(value)


def _shape(value: Any) -> Any:
    """What must be equal in rows that are collated."""
    if _is_array(value):
        return f"shape {tuple(value.shape)}"
    if isinstance(value, Mapping):
        return f"the keys {sorted(map(str, value))}"
    if isinstance(value, list | tuple):
        return f"length {len(value)}"
    return "a number" if isinstance(value, _NUMBERS) else f"type {type(value).__name__}"


def check_alike(values: Sequence[Any], field: str, room: Room, way_out: str) -> None:
    first = _shape(values[0])
    for row, value in enumerate(values):
        if _shape(value) != first:
            raise Mismatch(
                f"can't stack {field}: {room.name_row(0)} gives {first} and {room.name_row(row)}"
                f" gives {_shape(value)}; {way_out}"
            )


def _parts(values: Sequence[Any]) -> dict[Any, list[Any]]:
    first = values[0]
    is_sequence = isinstance(first, list | tuple)
    keys = first if isinstance(first, Mapping) else range(len(first)) if is_sequence else ()
    return {key: [value[key] for value in values] for key in keys}


def _check_deeply(values: Sequence[Any], field: str, room: Room) -> None:
    check_alike(values, field, room, "make them alike, or pass a collate_fn")
    for key, parts in _parts(values).items():
        _check_deeply(parts, f"{field}[{key!r}]", room)


def _stack(values: Sequence[Any], room: Room) -> Array | None:
    """None unless they are plain arrays of one type and shape."""
    arrays = [array for value in values if (array := as_numpy(value)) is not None]
    kinds = {(array.shape, array.dtype) for array in arrays}
    return room.stack(arrays) if len(arrays) == len(values) and len(kinds) == 1 else None


def _stack_any(values: Sequence[Any], room: Room) -> Array:
    if isinstance(values[0], _NUMBERS):
        return np.array(values)
    stacked = _stack(values, room)
    if stacked is None:
        return np.stack([value.detach().cpu() if is_torch(value) else value for value in values])
    return stacked


def _collate_for_numpy(values: Sequence[Any], room: Room) -> Any:
    first = values[0]
    if _is_array(first) or isinstance(first, _NUMBERS):
        return _stack_any(values, room)
    if not isinstance(first, Mapping | list | tuple):
        return list(values)
    parts = {key: _collate_for_numpy(part, room) for key, part in _parts(values).items()}
    if isinstance(first, Mapping):
        return parts
    return type(first)(*parts.values()) if hasattr(first, "_fields") else list(parts.values())


def _collate_for_torch(values: Sequence[Any], room: Room) -> Any:
    module = importlib.import_module("torch.utils.data._utils.collate")
    torch = module.torch

    def stack(tensors: Sequence[Any], *, collate_fn_map: Any = None) -> Any:
        stacked = _stack(tensors, room)
        return torch.stack(tuple(tensors)) if stacked is None else Torch().wrap(stacked)

    functions = dict(module.default_collate_fn_map)
    if functions[torch.Tensor] is module.collate_tensor_fn:
        functions[torch.Tensor] = stack
    return module.collate(values, collate_fn_map=functions)


def collate(values: Sequence[Any], room: Room, for_torch: bool, field: str = "sample") -> Any:
    """PyTorch's default, which leaves its input as it is."""
    if not for_torch:
        _check_deeply(values, field, room)
        return _collate_for_numpy(values, room)
    try:
        return _collate_for_torch(values, room)
    except Exception:
        _check_deeply(values, field, room)
        raise


def map_arrays(value: Any, change: Callable[[Any], Any], rows: slice = slice(None)) -> Any:
    """Through dicts, lists and tuples. Of a list of other things it keeps `rows`."""
    if _is_array(value):
        return change(value)
    if type(value) is dict:
        return {key: map_arrays(part, change, rows) for key, part in value.items()}
    if not isinstance(value, list | tuple):
        return value
    if not any(_is_array(part) or isinstance(part, dict | list | tuple) for part in value):
        return value if hasattr(value, "_fields") else value[rows]
    parts = [map_arrays(part, change, rows) for part in value]
    return type(value)(*parts) if hasattr(value, "_fields") else type(value)(parts)


def _cut_into_rows(name: str, arrays: list[Array], flat: bool) -> dict[str, Array]:
    """As the engine delivers a ragged field, or with `flat` listed images."""
    parts = [array.reshape(-1) for array in arrays] if flat else arrays
    filled = [part for part in parts if len(part)] or parts[:1]
    tensors = {
        f"{name}.offsets": np.cumsum([0, *map(len, parts)], dtype=np.int64),
        f"{name}.values": np.concatenate(filled),
    }
    if flat:
        tensors[f"{name}.shapes"] = np.array([array.shape for array in arrays], np.int64)
    return tensors


def _pad(arrays: list[Array], fill: int, room: Room) -> Array:
    shape = np.max([array.shape for array in arrays], axis=0).tolist()
    padded = room.empty((len(arrays), *shape), arrays[0].dtype)
    padded.fill(fill)
    for row, array in zip(padded, arrays, strict=True):
        row[tuple(map(slice, array.shape))] = array
    return padded


class Batchifier:
    """Stacks arrays and numbers, and lists other values. The source's ragged fields stay ragged."""

    def __init__(
        self,
        notes: Mapping[str, Any],
        fields: Mapping[str, Any],
        collated: Collection[str],
        for_torch: bool,
    ) -> None:
        """`fields` are the engine's. Those that are `collated` come from a transform, and may be
        nested."""
        self._rule, self._collated, self._for_torch = notes["batchify"], collated, for_torch
        self._sides = slice(0, 2) if notes["channels_last"] else slice(-2, None)
        self._has_size = "size" in fields or self._rule == PAD
        self._masks = {name for name, field in fields.items() if field["role"] == "mask"}
        self._instances = {name for name, field in fields.items() if field["role"] == "masks"}
        self._ragged = {
            name
            for name, field in fields.items()
            if field["ragged"] and field["role"] not in PIXEL_ROLES
        }

    def __call__(self, samples: list[dict[str, Any]], room: Room) -> dict[str, Any]:
        check_alike(samples, "the samples", room, "return the same fields for each")
        batch: dict[str, Any] = {}
        for name, values in _parts(samples).items():
            batch |= self._field(name, values, room)
        shapes = [getattr(sample.get("image"), "shape", ()) for sample in samples]
        is_engines = "size" not in batch or getattr(batch["size"], "dtype", None) == np.int32
        if self._has_size and is_engines and all(len(shape) >= 2 for shape in shapes):
            batch["size"] = np.array([shape[self._sides] for shape in shapes], np.int32)
        return batch

    def _field(self, name: str, values: list[Any], room: Room) -> dict[str, Any]:
        first = values[0]
        if name in self._collated and isinstance(first, list | tuple | Mapping):
            if name == "label" or isinstance(first, Mapping) or not all(map(_is_array, first)):
                return {name: collate(values, room, self._for_torch, name)}
            check_alike(values, repr(name), room, "make as many views of each")
            views = (self._field(f"{name}.{i}", part, room) for i, part in _parts(values).items())
            return {key: tensor for view in views for key, tensor in view.items()}
        if not all(_is_array(value) or isinstance(value, _NUMBERS) for value in values):
            return {name: values}
        arrays = [array for value in values if (array := as_numpy(value)) is not None]
        ranks = {array.ndim for array in arrays} if len(arrays) == len(values) else {0}
        is_uniform = len(ranks) == 1 and ranks != {0} and len({a.dtype for a in arrays}) == 1
        if is_uniform and self._rule == LIST and arrays[0].ndim > 1 and name not in self._ragged:
            return _cut_into_rows(name, arrays, flat=True)
        if is_uniform and name in self._instances and self._rule == LIST:
            return _cut_into_rows(name, arrays, flat=True)
        if is_uniform and name in self._instances and self._rule == PAD:
            sides = np.max([array.shape[1:] for array in arrays], axis=0)
            arrays = [np.pad(a, [(0, 0), *((0, n) for n in sides - a.shape[1:])]) for a in arrays]
        if name in self._ragged and 0 not in ranks:
            items = {array.shape[1:] for array in arrays if len(array)}
            is_like_text = arrays[0].dtype == np.uint8 and arrays[0].ndim == 1
            if len(items) > 1 or is_like_text:
                return {name: values}
            return _cut_into_rows(name, arrays, flat=False)
        if is_uniform and self._rule == PAD and len({array.shape for array in arrays}) > 1:
            return {name: _pad(arrays, 255 * (name.partition(".")[0] in self._masks), room)}
        way_out = "make them alike, return a list, or use batchify='pad' or 'list'"
        check_alike(values, repr(name), room, way_out)
        return {name: _stack_any(values, room)}
