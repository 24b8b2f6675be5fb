"""Reads the data set objects of PyTorch that only stand for a folder, and refuses all others."""

import os
from typing import Any

import numpy as np

from ._engine import Indices
from ._errors import UsageError
from ._keywords import NO_PYTHON
from ._syntax import class_path

_PLAIN_LOADERS = ("default_loader", "pil_loader")
_FOLDER_MODULE = "torchvision.datasets.folder"


def is_subset(thing: Any) -> bool:
    return class_path(thing) == "torch.utils.data.dataset.Subset"


class Folder:
    """An ImageFolder, or a Subset of one, that yields just what its folder holds."""

    def __init__(self, source: Any) -> None:
        self._source = source
        self.dataset, self.chosen = _unwrap(source)
        _refuse_python_code(self.dataset)
        _refuse_edited_samples(self.dataset)
        self._samples = list(self.dataset.samples)

    def check_count(self, sample_count: int) -> None:
        if len(self._samples) != sample_count:
            raise UsageError(
                f"{self.dataset.root} holds {sample_count} images, but the ImageFolder has"
                f" {len(self._samples)}: pass a Subset of the whole, the path itself, or a list"
            )

    def check_unchanged(self) -> None:
        """DataLoader would follow such a change from its next loop on."""
        dataset, chosen = _unwrap(self._source)
        _refuse_python_code(dataset)
        same_choice = chosen is self.chosen or np.array_equal(chosen, self.chosen)  # type: ignore[arg-type]
        if dataset is not self.dataset or not same_choice or list(dataset.samples) != self._samples:
            raise UsageError(
                "the data set's samples or indices have changed since the loader was made: make a"
                " new loader, or choose each epoch's samples with sampler="
            )


def find_folder(source: Any) -> Folder | None:
    """A subclass is none, since its own methods would be passed over."""
    inner = source
    while is_subset(inner):
        inner = inner.dataset
    return Folder(source) if class_path(inner) == f"{_FOLDER_MODULE}.ImageFolder" else None


def _unwrap(source: Any) -> tuple[Any, Indices | None]:
    """The ImageFolder, and the samples that Subsets choose from it."""
    if not is_subset(source):
        return source, None
    dataset, chosen = _unwrap(source.dataset)
    indices = np.asarray(source.indices, np.int64)
    if indices.size == 0:
        raise UsageError("the Subset is empty")
    try:
        return dataset, (np.arange(len(dataset)) if chosen is None else chosen)[indices]
    except IndexError as error:
        raise UsageError(f"the Subset's indices: {error}") from None


def _refuse_python_code(dataset: Any) -> None:
    if dataset.target_transform is not None:
        raise UsageError(f"target_transform: {NO_PYTHON}; classes= fixes the numbering")
    loader = dataset.loader
    is_torchvisions = getattr(loader, "__module__", None) == _FOLDER_MODULE
    if not is_torchvisions or loader.__name__ not in _PLAIN_LOADERS:
        raise UsageError(
            f"the ImageFolder's loader: {NO_PYTHON}; leave it out, and see color= and exif="
        )


def _refuse_edited_samples(dataset: Any) -> None:
    """Checks that they are in the folder's order, with its labels, without listing it again."""
    root = os.path.join(os.path.expanduser(dataset.root), "")
    classes = (name for name in dataset.find_classes(root)[0] if not name.startswith("."))
    labels = {name: label for label, name in enumerate(classes)}
    previous = (-1, "", "")
    for number, (path, label) in enumerate(dataset.samples):
        path = os.fspath(path)
        inside = path[len(root) :] if path.startswith(root) else ""
        folder, _, name = inside.rpartition("/")
        expected = labels.get(folder.partition("/")[0], -1)
        place = (expected, folder, name)
        if expected < 0 or label != expected or place <= previous or "/." in inside:
            raise UsageError(
                f"the ImageFolder's samples[{number}], {(path, label)}, isn't what {root} has"
                " there: choose or reorder samples with a Subset, renumber them with classes=, or"
                " pass a CSV file of paths and labels. Hidden files and folders aren't read"
            )
        previous = place
