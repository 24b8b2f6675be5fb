"""The Python code of one loop, and what it makes of a sample and of a batch."""

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._batch import PAIR
from ._called_sources import CalledSource
from ._collate import PIXEL_ROLES, Batchifier, collate, map_arrays
from ._compiled import Place
from ._errors import UsageError
from ._frameworks import BFLOAT16_BITS, DTYPE_BY_NUMBER, Framework, Torch
from ._generators import seed_generators
from ._images import as_numpy, give, is_picture, is_torch
from ._members import name_of
from ._native import Array
from ._packing import Room
from ._stages import Stages

Code = Callable[[Any], Any]


class Misuse(UsageError):
    """A worker's own complaint, which needs no traceback."""


@dataclass(frozen=True)
class Job:
    source: CalledSource | None  # None: the engine reads the samples
    sample_count: int  # of that; else 0
    stages: Stages
    map_sample: Code | None
    collate_fn: Code | None
    worker_init_fn: Code | None
    for_torch: bool
    epoch: int | None  # None: its engine only answers questions

    @property
    def yields_batch(self) -> bool:
        return self.collate_fn is None and (self.source is None or self.source.has_fields)

    @property
    def makes_batches(self) -> bool:
        parts = self.source, self.stages.tail, self.map_sample
        return any(part is not None for part in (*parts, self.collate_fn, *self.stages.mixers))

    @property
    def may_fetch_batches(self) -> bool:
        has_more = self.stages.tail or self.map_sample
        return bool(self.source and self.source.fetches_batches and not has_more)

    @property
    def called(self) -> list[str]:
        """By name, in the order of a sample's way."""
        names = [*(self.source.called if self.source else ()), *self.stages.called]
        for keyword in ("map_sample", "collate_fn", "worker_init_fn"):
            if (code := getattr(self, keyword)) is not None:
                names.append(f"{keyword}={name_of(code)}")
        return names


def _cast(array: Array, dtype: Any) -> Array:
    if dtype == np.uint8 and array.dtype != np.uint8:
        raise Misuse(f"dtype='u8': the transform makes {array.dtype}; leave dtype out")
    if array.dtype.metadata:
        array = (array.astype(np.uint32) << 16).view(np.float32)
    if dtype is not BFLOAT16_BITS:
        return array.astype(dtype, copy=False)
    bits = array.astype(np.float32).view(np.uint32)
    rounded: Array = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
    return np.asarray(rounded.astype(np.uint16).view(BFLOAT16_BITS))


def _sides(image: Any) -> list[tuple[int, ...]]:
    """What may be its height and width."""
    if is_picture(image):
        return [image.size[::-1]]
    shape = tuple(getattr(image, "shape", ()))
    return [shape[-2:], shape[:2]]


class Maker:
    """Carries a job out. `notes` are the engine's, from HOST_START."""

    def __init__(self, job: Job, notes: dict[str, Any], seeds: bool) -> None:
        self._job, self._seeds = job, seeds
        # Only a sample that is fetched alone can be passed over.
        self._fetches_batches = job.may_fetch_batches and notes["fails_on_error"]
        self._channels_last = notes["channels_last"]
        self._dtype = DTYPE_BY_NUMBER[notes["dtype"]] if notes["dtype"] >= 0 else None
        self._framework = Torch() if job.for_torch else Framework()
        fields = {} if job.source is not None else notes["run"]["fields"]
        self.roles = {name: field["role"] for name, field in fields.items()}
        stems = {name.partition(".")[0]: role for name, role in self.roles.items()}
        self._photos = [name for name, role in stems.items() if role == "image"]
        self._follower = notes["run"]["follows_geometry"]
        nested = {"image", *self._photos, *["label"] * bool(job.source and job.source.pairs)}
        has_views = (name for name in stems if fields.get(f"{name}.0", {}).get("ragged"))
        nested |= {name for name in has_views if stems[name] not in PIXEL_ROLES}
        # Whether the tail's result is the batch's row, which no code sees or changes on its way.
        is_plain = not self._channels_last and self._dtype is None and not job.map_sample
        self._places_image = is_plain and job.yields_batch and len(self._photos) == 1
        self._batchify = Batchifier(notes, fields, nested, job.for_torch)

    def seed(self, seed: int) -> None:
        if self._seeds:
            seed_generators(seed)

    def check_followers(self, is_resized: bool) -> None:
        mover = self._job.stages.mover
        if self._follower and (mover or is_resized):
            raise Misuse(
                f"transform: {mover or 'Python code'} changes the geometry of the image alone, and"
                f" would leave {self._follower!r} behind: use map_sample, which gets every field"
            )

    def sample(self, index: int, fields: dict[str, Any] | None, seed: int, room: Room) -> Any:
        """`fields` are the engine's, and borrowed."""
        job = self._job
        if self._fetches_batches:
            return index
        self.seed(seed)
        place = room.place_image if self._places_image else None
        sample = self._own(fields, seed, place) if fields is not None else self._fetch(index, seed)
        if job.map_sample is not None:
            return self._map(sample, index)
        if job.collate_fn is not None and (fields is not None or (job.source and job.source.pairs)):
            return (sample["image"], sample["label"]) if set(sample) == set(PAIR) else sample
        return sample

    def _own(self, fields: dict[str, Any], seed: int, place: Place | None) -> dict[str, Any]:
        stages, job = self._job.stages, self._job
        in_form = stages.tail or (job.collate_fn is not None and job.map_sample is None)
        sample = {}
        for name, value in fields.items():
            if in_form and name in self._photos:
                if len(self._photos) > 1:
                    self.seed(seed)
                sample[name] = self._finish_photo(value, seed, place)
            else:
                sample[name] = map_arrays(value, lambda array: self._framework.wrap(array.copy()))
        return sample

    def _finish_photo(self, views: Array | list[Array], seed: int, place: Place | None) -> Any:
        stages = self._job.stages
        arrays = views if isinstance(views, list) else [views]
        arrays = [view if self._channels_last else view.transpose(1, 2, 0) for view in arrays]
        images = [give(view, stages.form) for view in arrays]
        if stages.makes_tuple:
            return self._run_tail(tuple(images), seed)
        place = place if len(images) == 1 else None
        results = [self._run_tail(image, seed + i, place) for i, image in enumerate(images)]
        if self._follower:
            self.check_followers(arrays[0].shape[:2] not in _sides(results[0]))
        return results if isinstance(views, list) else results[0]

    def _run_tail(self, image: Any, seed: int, place: Place | None = None) -> Any:
        tail = self._job.stages.tail
        is_planar = (tail or self._job.stages).form.is_tensor and "torch" not in sys.modules
        opens_files = self._job.source is None or self._job.source.gives_files
        image = tail.run(image, seed, opens_files, place) if tail else image
        return self._deliver(image, is_planar)

    def _deliver(self, image: Any, is_planar: bool) -> Any:
        """Applies `layout` and `dtype`. In a Batch, a PIL image becomes an array. `is_planar` says
        whether an array stands for a tensor."""
        job = self._job
        if type(image) in (list, tuple):
            return type(image)(self._deliver(view, is_planar) for view in image)
        if is_picture(image) and (job.yields_batch or job.map_sample):
            planes = np.atleast_3d(np.array(image)).transpose(2, 0, 1)
            image, is_planar = self._framework.wrap(planes), True
        array = as_numpy(image) if self._channels_last or self._dtype is not None else None
        if array is None:
            return image
        if self._channels_last and array.ndim >= 3 and (is_planar or is_torch(image)):
            array = np.moveaxis(array, -3, -1)
        array = array if self._dtype is None else _cast(array, self._dtype)
        return Torch().wrap(array) if is_torch(image) else array

    def _fetch(self, index: int, seed: int) -> Any:
        source = self._job.source
        assert source is not None
        sample = source.fetch(index, takes_files=self._job.stages.tail is not None)
        if not source.has_fields and self._job.stages.tail is None:
            return sample
        return source.change_image(sample, lambda image: self._run_tail(image, seed))

    def _map(self, sample: Any, index: int) -> dict[str, Any]:
        assert self._job.map_sample is not None
        if isinstance(sample, list | tuple) and len(sample) == len(PAIR):
            sample = dict(zip(PAIR, sample, strict=True))
        if not isinstance(sample, Mapping):
            raise Misuse(f"map_sample takes a dict, but the sample is a {type(sample).__name__}")
        has_index = self._job.yields_batch and "index" not in sample
        result = self._job.map_sample({**sample, "index": index} if has_index else dict(sample))
        if not isinstance(result, Mapping):
            raise Misuse(f"map_sample must return a dict, not a {type(result).__name__}")
        if has_index and result.get("index") is index:
            return {name: value for name, value in result.items() if name != "index"}
        return dict(result)

    def batch(self, samples: list[Any], room: Room, seed: int, is_empty: bool) -> Any:
        """An empty one has the fields of the one sample that stands in."""
        job = self._job
        if job.collate_fn is not None or job.stages.mixers or self._fetches_batches:
            self.seed(seed)
        if self._fetches_batches and job.source:
            samples = job.source.fetch_batch(samples)
        if job.collate_fn is not None:
            batch = job.collate_fn(samples)
        elif job.yields_batch:
            batch = self._batchify(samples, room)
        else:
            batch = collate(samples, room, job.for_torch)
        for mixer in job.stages.mixers:
            batch = self._mix(mixer, batch)
        return _emptied(batch) if is_empty else batch

    def _mix(self, mixer: Any, batch: Any) -> Any:
        is_named = isinstance(batch, dict)
        pair = (batch["image"], batch["label"]) if is_named else batch
        mixed = mixer(*(Torch().wrap(part).clone() for part in pair))
        return batch | {"image": mixed[0], "label": mixed[1]} if is_named else list(mixed)


def _emptied(batch: Any) -> Any:
    emptied = map_arrays(batch, lambda array: array[:0] if array.ndim else array, slice(0))
    if isinstance(batch, dict):
        emptied |= {name: batch[name][:1] for name in batch if str(name).endswith(".offsets")}
    return emptied
