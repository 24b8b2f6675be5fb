"""Data set objects that the engine can't read, so that workers call them for each sample."""

import importlib
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ._compiled import Compiled, compile
from ._datasets import has_plain_loader, inside_subsets, is_subset, unwrap
from ._engine import Indices
from ._errors import DataError, UsageError
from ._images import is_picture
from ._members import name_of
from ._samples import Samples
from ._syntax import ancestor_paths, class_path
from ._tables import is_plain_table, shown_features, usual_column


class CalledSource:
    """Any object with `__getitem__` and `__len__`."""

    has_fields = False  # its samples are dicts that make a Batch
    pairs = False  # but collate_fn gets them as (image, label)
    gives_files = False  # an image that is a path or bytes is to be decoded for the transform

    def __init__(self, given: Any) -> None:
        self.given = self.dataset = given
        self.chosen: Indices | None = None  # of `dataset`, by the Subsets around it

    def look_again(self) -> None:
        """Before each loop, as DataLoader's new workers would."""

    def count(self) -> int:
        count = len(self.dataset)
        if count == 0:
            raise UsageError(f"the {self.name} has no samples")
        return count

    @property
    def name(self) -> str:
        return type(self.dataset).__name__

    @property
    def classes(self) -> Any:
        return getattr(self.dataset, "classes", None)

    @property
    def called(self) -> list[str]:
        return [f"{self.name}.__getitem__"]

    @property
    def advice(self) -> str:
        """It ends the notice of what is called."""
        inner = inside_subsets(self.dataset)
        is_detection = any(path in _DETECTION_SETS for path in ancestor_paths(inner))
        if not is_detection or self.called != [f"{self.name}.__getitem__"]:
            return ""
        return (
            "; to move boxes and masks natively, pass its annotation file or VOC folder as the"
            " source, with transform=, and take batch.targets"
        )

    @property
    def fetches_batches(self) -> bool:
        """By a `__getitems__` that may give something else than its samples one by one would."""
        inner = inside_subsets(self.dataset)
        is_table = "datasets.arrow_dataset.Dataset" in ancestor_paths(inner)
        return callable(getattr(inner, "__getitems__", None)) and not (self.has_fields or is_table)

    def name_sample(self, index: int) -> str | None:
        """Beyond its number."""
        inner = self.dataset
        while is_subset(inner):
            inner, index = inner.dataset, inner.indices[index]
        return None if inner is self.dataset else f"{type(inner).__name__}[{index}]"

    def fetch(self, index: int, takes_files: bool) -> Any:
        """Where the transform `takes_files`, the image may be a path."""
        return self.dataset[index]

    def fetch_batch(self, indices: list[int]) -> Any:
        """After a failure each sample is tried alone, so that the bad one is named."""
        try:
            return self.dataset.__getitems__(indices)
        except Exception:
            for index in indices:
                try:
                    self.dataset.__getitems__([index])
                except Exception as error:
                    told = f"{self.name}[{index}]: {type(error).__name__}: {error}"
                    raise DataError(told) from error
            raise

    def change_image(self, sample: Any, change: Callable[[Any], Any]) -> Any:
        """A dict's "image", the first of a sequence, or else all."""
        if isinstance(sample, Mapping):
            if "image" not in sample:
                raise UsageError(f"transform needs an 'image' among {list(sample)}: see map_sample")
            return {**sample, "image": change(sample["image"])}
        if not isinstance(sample, list | tuple):
            return change(sample)
        parts = change(sample[0]), *sample[1:]
        return type(sample)(*parts) if hasattr(sample, "_fields") else type(sample)(parts)


class CalledFolder(CalledSource):
    """An ImageFolder with code of its own around its transform. It serves a loader as a Folder."""

    has_fields = pairs = True

    def __init__(self, given: Any) -> None:
        self.given = given
        self.dataset, self.chosen = unwrap(given)
        self.gives_files = has_plain_loader(self.dataset)

    @property
    def called(self) -> list[str]:
        folder = self.dataset
        loader = None if self.gives_files else folder.loader
        parts = {"loader": loader, "target_transform": folder.target_transform}
        names = [f"{part}={name_of(code)}" for part, code in parts.items() if code is not None]
        return names or [f"{self.name}.samples"]

    def name_sample(self, index: int) -> str | None:
        return str(self.dataset.samples[index][0])

    def fetch(self, index: int, takes_files: bool) -> Any:
        folder = self.dataset
        path, label = folder.samples[index]
        is_native = takes_files and self.gives_files and isinstance(path, str | os.PathLike)
        image = path if is_native else folder.loader(path)
        change = folder.target_transform
        return {"image": image, "label": label if change is None else change(label)}


def _coco_sample(dataset: Any, index: int) -> tuple[str, Any]:
    image_id = dataset.ids[index]
    name = dataset.coco.loadImgs(image_id)[0]["file_name"]
    return os.path.join(dataset.root, name), dataset._load_target(image_id)


def _voc_sample(dataset: Any, index: int) -> tuple[str, Any]:
    tree = importlib.import_module(type(dataset).__module__).ET_parse(dataset.annotations[index])
    return dataset.images[index], dataset.parse_voc_xml(tree.getroot())


_DETECTION_SETS = {
    "torchvision.datasets.coco.CocoDetection": _coco_sample,
    "torchvision.datasets.voc.VOCDetection": _voc_sample,
}


class CalledDetection(CalledSource):
    """torchvision's CocoDetection or VOCDetection. Where its transform takes the image alone, that
    is decoded and transformed natively. The targets are its own raw annotations."""

    _transform: Compiled | None = None

    def look_again(self) -> None:
        inner = inside_subsets(self.dataset)
        joint = getattr(inner, "transforms", None)
        is_apart = class_path(joint) == "torchvision.datasets.vision.StandardTransform"
        is_plain = class_path(inner) in _DETECTION_SETS and "_load_image" not in vars(inner)
        alone = getattr(joint, "transform", None) if is_apart and is_plain else None
        self._transform = compile(alone) if callable(alone) else None

    @property
    def called(self) -> list[str]:
        if self._transform is None:
            return super().called
        return [f"{type(inside_subsets(self.dataset)).__name__}'s targets", *self._transform.called]

    def fetch(self, index: int, takes_files: bool) -> Any:
        dataset = self.dataset
        if self._transform is None:
            return dataset[index]
        while is_subset(dataset):
            dataset, index = dataset.dataset, dataset.indices[index]
        path, target = _DETECTION_SETS[class_path(dataset)](dataset, index)
        image, change = self._transform(path), dataset.transforms.target_transform
        return image, target if change is None else change(target)


class CalledTable(CalledSource):
    """A datasets.Dataset without a transform of its own. Its first image is "image"."""

    has_fields = gives_files = True

    def __init__(self, given: Any) -> None:
        self.given = given
        self.dataset, self.chosen = unwrap(given)
        features = shown_features(self.dataset)
        self._names = {usual_column(features, field): field for field in ("image", "label")}

    @property
    def classes(self) -> Any:
        features = shown_features(self.dataset)
        return getattr(features.get(usual_column(features, "label") or ""), "names", None)

    def fetch(self, index: int, takes_files: bool) -> Any:
        row = {self._names.get(name, name): value for name, value in self.dataset[index].items()}
        image: Any = row.get("image")
        if isinstance(image, Mapping) and image.keys() == {"bytes", "path"} and takes_files:
            row["image"] = image["bytes"] or image["path"]
        elif is_picture(image) and image.mode != "RGB":
            row["image"] = image.convert("RGB")
        return row

    def change_image(self, sample: Any, change: Callable[[Any], Any]) -> Any:
        return super().change_image(sample, change) if "image" in sample else sample


def _names_sources(source: Any) -> bool:
    """A dict holds a source's options, but a list of dicts that name no source is samples."""
    if isinstance(source, list | tuple):
        has_one = any(type(one) is not dict or "source" in one for one in source)
        return all(map(_names_sources, source)) and (has_one or not source)
    is_settings = type(source) is dict and all(isinstance(key, str) for key in source)
    return is_settings or isinstance(source, str | bytes | os.PathLike | Samples | None)


def _is_plain_folder(dataset: Any) -> bool:
    module = sys.modules.get("torchvision.datasets.folder")
    if module is None or not isinstance(dataset, module.ImageFolder):
        return False
    own, base = type(dataset), module.DatasetFolder
    return own.__getitem__ is base.__getitem__ and own.__len__ is base.__len__


def find_called_source(source: Any, has_collate_fn: bool) -> CalledSource | None:
    """For a source that isn't read natively. None where it names files."""
    if _names_sources(source):
        return None
    kind = type(source)
    is_iterable = any(name.endswith(".IterableDataset") for name in ancestor_paths(source))
    if is_iterable or not (hasattr(kind, "__getitem__") and hasattr(kind, "__len__")):
        what = "can only be iterated" if isinstance(source, Iterable) else "isn't a data set"
        raise UsageError(
            f"the source, of type {kind.__name__}, {what}, and samples are asked for by number:"
            " give it __getitem__ and __len__, or pass the paths or URLs of its files or shards,"
            " with map_sample= for your code"
        )
    if "datasets.dataset_dict.DatasetDict" in ancestor_paths(source):
        raise UsageError(f"the source is a DatasetDict: pass one of {', '.join(map(repr, source))}")
    inner = inside_subsets(source)
    if _is_plain_folder(inner):
        return CalledFolder(source)
    if is_plain_table(inner) and not has_collate_fn:
        return CalledTable(source)
    return (CalledDetection if class_path(inner) in _DETECTION_SETS else CalledSource)(source)
