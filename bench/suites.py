"""Who runs against whom. In each suite, ratios are to the fastest entry that is a baseline."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from data import Data

TRAIN, VAL = "imagenet-train", "imagenet-val"
NORMALISE = "ToTensor(), Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])"


@dataclass
class Entry:
    name: str
    module: str  # in loaders/
    environment: str  # in build/envs/
    source: Path | str
    recipe: str
    options: dict[str, Any] = field(default_factory=dict)
    is_baseline: bool = True
    shortcut: str = ""  # what a peer leaves out, which keeps it from being a baseline
    batch_size: int = 64


def ours(
    name: str, source: Path | str, recipe: str, is_baseline: bool = False, **settings: Any
) -> Entry:
    options = {"settings": settings}
    return Entry(f"Stoker{name}", "with_stoker", "torch", source, recipe, options, is_baseline)


def data_loaders(source: Path, recipe: str, **options: Any) -> list[Entry]:
    entry = partial(Entry, module="with_torch", environment="torch", source=source, recipe=recipe)
    entries = [entry("DataLoader, Pillow", options=options)]
    if recipe != "deit":  # timm's operators take only Pillow images
        entries.append(entry("DataLoader, decode_image", options=options | {"decode_image": True}))
    return entries


def peers(data: Data, recipe: str) -> list[Entry]:
    def lesser(name: str, library: str, source: Path, shortcut: str, **options: Any) -> Entry:
        return Entry(name, f"with_{library}", library, source, recipe, options, False, shortcut)

    folder, records = data.folder, data.packed(".rec")
    return [
        *data_loaders(folder, recipe),
        Entry("DataLoader, Pillow-SIMD", "with_torch", "pillow-simd", folder, recipe),
        Entry("DALI, CPU", "with_dali", "dali", folder, recipe),
        Entry("tf.data", "with_tensorflow", "tensorflow", folder, recipe),
        Entry("SPDL", "with_spdl", "spdl", folder, recipe),
        lesser("Gluon DataLoader", "mxnet", records, "no antialiasing", gluon=True),
        lesser("MXNet ImageRecordIter", "mxnet", records, "no antialiasing"),
        lesser("FFCV", "ffcv", folder, "re-encoded data"),
        lesser("turboloader", "turboloader", data.packed(".tar"), "shrinks while decoding"),
    ]


def imagenet(recipe: str, data: Data) -> list[Entry]:
    cached = ours(", decoded cache", data.folder, recipe, cache="decoded")
    cached.options["warm_batches"] = 2 * len(data.files) // cached.batch_size
    return [
        ours("", data.folder, recipe),
        ours(", threads", data.folder, recipe, thread_pool=True),
        ours(", AVX2 only", data.folder, recipe, simd="avx2"),
        ours(", indexed", data.folder, recipe, index=str(data.index)),
        cached,
        *peers(data, recipe),
    ]


def cifar(data: Data) -> list[Entry]:
    return [
        ours("", data.small, "cifar"),
        ours(", decoded cache", data.small, "cifar", cache="decoded"),
        *data_loaders(data.small, "cifar"),
    ]


def preset(recipe: str, data: Data) -> list[Entry]:
    """Repeats are a matter of order, and the photos have no captions."""
    stoker = ours("", data.folder, recipe, emit="key")
    options = {}
    if recipe == "segmentation":
        stoker = ours("", data.folder, recipe, mask=f"{data.masks}/{{key}}.png")
        options = {"masks": str(data.masks)}
    elif recipe == "detection":
        stoker = ours("", data.coco, recipe, root=str(data.folder))
        options = {"coco": str(data.coco)}
    entries = [stoker, *data_loaders(data.folder, recipe, **options)]
    for entry in entries:
        entry.batch_size = 8 if options else 16 if recipe == "dino" else 64
    return entries


def scaling(thread_pool: bool, data: Data) -> list[Entry]:
    return [
        ours(
            f", {workers} worker(s)",
            data.folder,
            TRAIN,
            workers == 1,
            workers=workers,
            thread_pool=thread_pool,
        )
        for workers in (1, 2)
    ]


def costs(data: Data) -> list[Entry]:
    """What containers, mixing, the fallback decoder and the pipe cost."""
    mixed = f"RandomResizedCrop(224), RandomHorizontalFlip(), {NORMALISE}, MixUp()"
    piped = [
        ours(f", {dtype} through a pipe", data.folder, TRAIN, dtype=dtype)
        for dtype in ("f32", "f16")
    ]
    for entry in piped:
        entry.options["pipe"] = True
    return [
        ours(", folder", data.folder, TRAIN, is_baseline=True),
        ours(", RecordIO", data.packed(".rec"), TRAIN),
        ours(", WebDataset", data.packed(".tar"), TRAIN),
        ours(", with MixUp", data.folder, TRAIN, transform=mixed),
        ours(", --decoder libjpeg", data.folder, TRAIN, decoder="libjpeg"),
        *piped,
    ]


PRESETS = ("torchvision-v2", "deit", "dino", "clip", "detection", "segmentation")
SUITES: dict[str, Callable[[Data], list[Entry]]] = {
    "train": partial(imagenet, TRAIN),
    "val": partial(imagenet, VAL),
    "cifar": cifar,
    **{name: partial(preset, name) for name in PRESETS},
    "scaling-forks": partial(scaling, False),
    "scaling-threads": partial(scaling, True),
    "costs": costs,
}
