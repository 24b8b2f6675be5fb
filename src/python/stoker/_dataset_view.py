"""What scripts ask of `loader.dataset`."""

import operator
from collections.abc import Iterator
from typing import Any, Protocol

from ._batch import Batch
from ._cursor import Cursor
from ._datasets import Folder
from ._engine import Indices
from ._errors import UsageError

LENGTH_UNKNOWN = "a stream's length isn't known ahead: set epoch_size"

# For a loader that gives the very sample that is asked for, on the host, whatever the rank.
_ONE_SAMPLE = {
    **dict.fromkeys(("batch_sampler", "drop_last", "num_workers", "prefetch_factor", "as_dict")),
    **dict.fromkeys(("resume", "epoch_size", "decoder", "weights")),
    **dict.fromkeys(("collate_fn", "batchify_fn")),
    "batch_size": 1,
    "shuffle": False,
    "last_batch": "keep",
    "repeats": 1,
    "epochs": 0,
    "rank": 0,
    "world_size": 1,
    "workers": 0,
    "prefetch": 0,
    "on_error": "fail",
    "cache": "none",
    "device": "cpu",
    "pin_memory": False,
}


class Viewed(Protocol):
    """What a view needs of its loader."""

    _given: dict[str, Any]
    _cursor: Cursor
    _folder: Folder | None
    _chosen: Indices | None
    _picker: "tuple[Viewed, list[int]] | None"
    _targets: list[int] | None

    @property
    def classes(self) -> list[str] | None: ...
    @property
    def transform(self) -> Any: ...
    def set_transform(self, transform: Any) -> None: ...
    def info(self) -> dict[str, Any]: ...
    def close(self) -> int: ...
    def __iter__(self) -> Iterator[Any]: ...
    def _remake(self, **changes: Any) -> "Viewed": ...


class DatasetView:
    """Of its attributes only `transform` can be set."""

    __slots__ = ("_loader",)

    def __init__(self, loader: Viewed) -> None:
        self._loader = loader

    def __len__(self) -> int:
        """As in PyTorch, a sampler doesn't change it. A Subset or a split does."""
        info, chosen = self._loader.info(), self._loader._chosen
        if chosen is not None:
            return len(chosen)
        count = info["epoch_size"] if self._is_split or info["samples"] is None else info["samples"]
        if count is None:
            raise TypeError(LENGTH_UNKNOWN)
        return int(count)

    @property
    def _is_split(self) -> bool:
        return str(self._loader._cursor.options.get("sampler")).startswith("split:")

    def _require_numbers(self, what: str) -> None:
        if self._is_split or self._loader.info()["samples"] is None:
            raise UsageError(
                f"dataset{what} needs numbered samples, which a stream and sampler='split:...'"
                " don't have: loop over the loader"
            )

    def __getitem__(self, index: int) -> Any:
        """One sample as (image, label), or map_sample's dict. A random transform draws anew each
        time."""
        self._require_numbers("[i]")
        loader, count, index = self._loader, len(self), operator.index(index)
        if not -count <= index < count:
            raise IndexError(f"the data set has {count} samples, and no sample {index}")
        is_mapped = "map_sample" in loader._given
        if (
            loader._folder
            and loader.transform is loader._folder.dataset.transform
            and not is_mapped
        ):
            return loader._folder.given[index]
        if loader._picker is None:
            wanted = [0]
            loader._picker = loader._remake(**_ONE_SAMPLE, sampler=wanted), wanted
        picker, wanted = loader._picker
        wanted[0] = index % count
        picker.set_transform(loader.transform)
        (batch,) = picker
        if is_mapped:
            return {name: rows[0] for name, rows in batch.items() if name not in ("index", "valid")}
        return _only_row(batch)

    @property
    def targets(self) -> list[int]:
        """Each sample's class. No image is decoded."""
        self._require_numbers(".targets")
        loader = self._loader
        if loader._targets is None:
            try:
                classes = loader._cursor.read_classes()
            except UsageError as error:
                raise AttributeError(f"dataset.targets: {error}") from None
            chosen = loader._chosen
            loader._targets = (classes if chosen is None else classes[chosen]).tolist()
        return loader._targets

    @property
    def classes(self) -> list[str] | None:
        return self._loader.classes

    @property
    def transform(self) -> Any:
        return self._loader.transform

    @transform.setter
    def transform(self, transform: Any) -> None:
        self._loader.set_transform(transform)

    @property
    def class_to_idx(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.classes or ())}


def _only_row(batch: Batch) -> tuple[Any, Any]:
    images, labels = batch
    image = [view[0] for view in images] if "image.0" in batch else images[0]
    if labels is None:
        return image, None
    return image, labels[0].item() if labels.ndim == 1 else labels[0]
