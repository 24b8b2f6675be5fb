"""Reads the data set objects of PyTorch that only stand for a folder."""

from typing import Any, NamedTuple

import numpy as np

from ._engine import Indices
from ._errors import UsageError
from ._keywords import NO_PYTHON, put_option
from ._syntax import class_path


class Folder(NamedTuple):
    root: Any
    sample_count: int  # as the ImageFolder found
    chosen: Indices | None  # by a Subset


def is_subset(thing: Any) -> bool:
    return class_path(thing) == "torch.utils.data.dataset.Subset"


def unwrap_folder(source: Any, options: dict[str, Any]) -> Folder | None:
    """Takes an ImageFolder or a Subset of one, and puts its transform among the options."""
    if is_subset(source):
        folder = unwrap_folder(source.dataset, options)
        if folder is None:
            return None
        return folder._replace(chosen=_choose(folder, np.asarray(source.indices, np.int64)))
    if class_path(source) != "torchvision.datasets.folder.ImageFolder":
        return None
    if source.target_transform is not None:
        raise UsageError(f"target_transform: {NO_PYTHON}; classes= fixes the numbering")
    if source.transform is not None:
        put_option(options, "transform", source.transform, "the ImageFolder's transform")
    options.setdefault("format", "folder")
    return Folder(source.root, len(source), None)


def _choose(folder: Folder, indices: Indices) -> Indices:
    whole = np.arange(folder.sample_count) if folder.chosen is None else folder.chosen
    if indices.size == 0:
        raise UsageError("the Subset is empty")
    try:
        return whole[indices]
    except IndexError as error:
        raise UsageError(f"the Subset's indices: {error}") from None
