"""Reads the data set objects that only stand for image files and their labels."""

import os
from typing import Any

import numpy as np

from ._engine import Indices
from ._errors import UsageError
from ._samples import Samples
from ._syntax import class_path
from ._tables import Table

_PLAIN_LOADERS = ("default_loader", "pil_loader")
_FOLDER_MODULE = "torchvision.datasets.folder"
_IMAGE_FOLDER = f"{_FOLDER_MODULE}.ImageFolder"
_TIMM_DATASET = "timm.data.dataset.ImageDataset"
_TIMM_READER = "timm.data.readers.reader_image_folder.ReaderImageFolder"


def is_subset(thing: Any) -> bool:
    return class_path(thing) == "torch.utils.data.dataset.Subset"


def inside_subsets(source: Any) -> Any:
    while is_subset(source):
        source = source.dataset
    return source


class Folder:
    """An ImageFolder or timm's ImageDataset, or a Subset of one. The engine reads `source`: the
    folder where that holds just these samples, and otherwise the list of them."""

    def __init__(self, given: Any) -> None:
        self.given = given
        self.dataset, self.chosen = unwrap(given)
        self._samples = list(_listing(self.dataset).samples)
        is_whole = class_path(self.dataset) == _IMAGE_FOLDER and _is_in_order(self.dataset)
        self.source = os.path.expanduser(self.dataset.root) if is_whole else self._list_samples()

    @property
    def format(self) -> str:
        return "samples" if isinstance(self.source, Samples) else "folder"

    def _list_samples(self) -> Samples:
        numbered = _listing(self.dataset).class_to_idx
        names = sorted(numbered, key=numbered.get)
        has_no_gap = [numbered[name] for name in names] == list(range(len(names)))
        fits = has_no_gap and all(label < len(names) for _, label in self._samples)
        return Samples(self._samples, names if fits else None)

    def accept_count(self, sample_count: int) -> bool:
        """False if the folder holds other samples. `source` is then the list."""
        if len(self._samples) != sample_count:
            self.source = self._list_samples()
        return len(self._samples) == sample_count

    def check_unchanged(self) -> None:
        """DataLoader would follow such a change from its next loop on."""
        dataset, chosen = unwrap(self.given)
        same_choice = chosen is self.chosen or np.array_equal(chosen, self.chosen)  # type: ignore[arg-type]
        is_same = dataset is self.dataset and same_choice and _runs_no_code(dataset)
        if not is_same or list(_listing(dataset).samples) != self._samples:
            raise UsageError(
                "the data set's samples, indices or functions have changed since the loader was"
                " made: make a new loader, or choose each epoch's samples with sampler="
            )


def find_folder(source: Any) -> Folder | None:
    """A subclass is none, since its own methods would be passed over."""
    inner = inside_subsets(source)
    if not _runs_no_code(inner) or not all(map(_is_file_and_class, _listing(inner).samples)):
        return None
    return Folder(source)


def choose_from_samples(source: Any, inner: Any) -> tuple[Any, Indices | None]:
    """`inner` stands for what any Subsets of `source` hold. If it is Samples or a Table, this is it
    and their choice. Other Subsets stay as they are."""
    if not is_subset(source):
        return inner, None
    return (inner, unwrap(source)[1]) if isinstance(inner, Samples | Table) else (source, None)


def unwrap(source: Any) -> tuple[Any, Indices | None]:
    """The data set, and the samples that Subsets choose from it."""
    if not is_subset(source):
        return source, None
    dataset, chosen = unwrap(source.dataset)
    indices = np.asarray(source.indices, np.int64)
    if indices.size == 0:
        raise UsageError("the Subset is empty")
    try:
        return dataset, (np.arange(len(dataset)) if chosen is None else chosen)[indices]
    except IndexError as error:
        raise UsageError(f"the Subset's indices: {error}") from None


def _listing(dataset: Any) -> Any:
    """What has its `samples` and `class_to_idx`."""
    return dataset.reader if class_path(dataset) == _TIMM_DATASET else dataset


def has_plain_loader(folder: Any) -> bool:
    is_torchvisions = getattr(folder.loader, "__module__", None) == _FOLDER_MODULE
    return is_torchvisions and folder.loader.__name__ in _PLAIN_LOADERS


def _runs_no_code(dataset: Any) -> bool:
    """Beside its transform, it only decodes files to RGB."""
    if class_path(dataset) == _IMAGE_FOLDER:
        is_plain = has_plain_loader(dataset)
    elif class_path(dataset) == _TIMM_DATASET:
        gives_more = dataset.load_bytes or getattr(dataset, "additional_features", None)
        is_rgb = getattr(dataset, "input_img_mode", None) == "RGB"
        is_plain = class_path(dataset.reader) == _TIMM_READER and is_rgb and not gives_more
    else:
        return False
    return is_plain and dataset.target_transform is None


def _is_file_and_class(sample: Any) -> bool:
    path, label = sample
    is_class = type(label) is int or isinstance(label, np.integer)
    return is_class and isinstance(path, str | os.PathLike)


def _is_in_order(dataset: Any) -> bool:
    """Whether the samples are in the folder's order, with its labels. It isn't listed again."""
    root = os.path.join(os.path.expanduser(dataset.root), "")
    classes = (name for name in dataset.find_classes(root)[0] if not name.startswith("."))
    labels = {name: label for label, name in enumerate(classes)}
    previous = (-1, "", "")
    for path, label in dataset.samples:
        path = os.fspath(path)
        inside = path[len(root) :] if path.startswith(root) else ""
        folder, _, name = inside.rpartition("/")
        expected = labels.get(folder.partition("/")[0], -1)
        place = (expected, folder, name)
        if expected < 0 or label != expected or place <= previous or "/." in inside:
            return False
        previous = place
    return True
