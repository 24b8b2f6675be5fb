"""Who runs against whom. Ratios are to the fastest baseline of an entry's group."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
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
    workers: int | None = None  # all the cores unless set
    group: str = ""
    # The first and last epoch that count, of runs that each have a new loader. Unless set, one
    # loader runs on, and counts after its warm batches.
    timed_epochs: tuple[int, int] | None = None
    warm_batches: int = 6
    share: int = 1  # of the time: long runs need more
    target: float | None = None  # the least ratio


@dataclass
class Suite:
    entries: Callable[[Data, int], list[Entry]]  # from the data and the number of cores
    seconds: float


def ours(
    name: str, source: Path | str, recipe: str, is_baseline: bool = False, **settings: Any
) -> Entry:
    options = {"settings": settings}
    return Entry(f"Stoker{name}", "with_stoker", "torch", source, recipe, options, is_baseline)


def uncached(name: str, source: Path | str, recipe: str, **settings: Any) -> Entry:
    """Keeps nothing between epochs, so that its rate is the same however long it runs."""
    return ours(name, source, recipe, cache_size=0, **settings)


def data_loaders(source: Path, recipe: str, **options: Any) -> list[Entry]:
    entry = partial(Entry, module="with_torch", environment="torch", source=source, recipe=recipe)
    entries = [entry("DataLoader, Pillow", options=options)]
    if recipe != "deit":  # timm's operators take only Pillow images
        entries.append(entry("DataLoader, decode_image", options=options | {"decode_image": True}))
    return entries


def usual_peers(folder: Path, recipe: str) -> list[Entry]:
    dali = Entry("DALI on the CPU", "with_dali", "dali", folder, recipe, share=2)
    return [
        dali,
        replace(dali, name=f"{dali.name}, 2 threads a core", options={"threads_a_core": 2}),
        *data_loaders(folder, recipe),
        Entry("DataLoader, Pillow-SIMD", "with_torch", "pillow-simd", folder, recipe),
    ]


def first_epoch(name: str, data: Data, recipe: str, **settings: Any) -> Entry:
    return replace(ours(name, data.long_folder, recipe, **settings), timed_epochs=(1, 1), share=2)


def defaults(data: Data, recipe: str, first_target: float) -> list[Entry]:
    twelve = ours(", 12 epochs", data.folder, recipe)
    return [
        replace(first_epoch(", first epoch", data, recipe), target=first_target),
        replace(twelve, timed_epochs=(1, 12), share=3, target=6),
    ]


def decoded_cache(source: Path, recipe: str) -> Entry:
    entry = ours(", decoded cache once filled", source, recipe, cache="decoded")
    return replace(entry, warm_batches=len(list(source.glob("*/*"))) // entry.batch_size + 1)


def progressive(data: Data) -> list[Entry]:
    """Of half the size, since the first epoch of progressive files is slow and doesn't count."""
    baseline = ours(", baseline files", data.copies(data.samples // 2, 0), TRAIN, is_baseline=True)
    other = ours(", progressive files", data.copies(data.samples // 2, 100), TRAIN)
    return [
        replace(baseline, timed_epochs=(2, 12)),
        replace(other, timed_epochs=(2, 12), share=2, target=1 / 1.3),
    ]


def targets(data: Data, cores: int) -> list[Entry]:
    groups = {
        "Train": [
            *defaults(data, TRAIN, first_target=4.5),
            first_epoch(", first epoch, indexed", data, TRAIN, index=str(data.index)),
            replace(decoded_cache(data.folder, TRAIN), target=24),
            *usual_peers(data.folder, TRAIN),
        ],
        "Validation": [*defaults(data, VAL, first_target=6), *usual_peers(data.folder, VAL)],
        "Train, epochs 2 to 12": progressive(data),
    }
    return [replace(entry, group=name) for name, entries in groups.items() for entry in entries]


def more_peers(recipe: str, data: Data, cores: int) -> list[Entry]:
    def lesser(name: str, library: str, source: Path, shortcut: str, **options: Any) -> Entry:
        return Entry(name, f"with_{library}", library, source, recipe, options, False, shortcut)

    folder, records = data.folder, data.packed(".rec")
    return [
        first_epoch(", first epoch", data, recipe),
        *usual_peers(folder, recipe),
        Entry("tf.data", "with_tensorflow", "tensorflow", folder, recipe),
        Entry("SPDL", "with_spdl", "spdl", folder, recipe),
        lesser("Gluon DataLoader", "mxnet", records, "no antialiasing", gluon=True),
        lesser("MXNet ImageRecordIter", "mxnet", records, "no antialiasing"),
        lesser("FFCV", "ffcv", folder, "re-encoded data"),
        lesser("turboloader", "turboloader", data.packed(".tar"), "shrinks while decoding"),
    ]


def cifar(data: Data, cores: int) -> list[Entry]:
    return [
        uncached("", data.small, "cifar"),
        decoded_cache(data.small, "cifar"),
        *data_loaders(data.small, "cifar"),
    ]


def preset(recipe: str, data: Data, cores: int) -> list[Entry]:
    """Repeats are a matter of order, and the photos have no captions."""
    stoker = uncached("", data.folder, recipe, emit="key")
    options = {}
    if recipe == "segmentation":
        stoker = uncached("", data.folder, recipe, mask=f"{data.masks}/{{key}}.png")
        options = {"masks": str(data.masks)}
    elif recipe == "detection":
        stoker = uncached("", data.coco, recipe, root=str(data.folder))
        options = {"coco": str(data.coco)}
    entries = [stoker, *data_loaders(data.folder, recipe, **options)]
    for entry in entries:
        entry.batch_size = 8 if options else 16 if recipe == "dino" else 64
    return entries


def scaling(data: Data, cores: int) -> list[Entry]:
    """Powers of two, and all the cores."""
    counts = sorted({1 << power for power in range(cores.bit_length())} | {cores})
    return [
        replace(
            uncached(f", {count} of {cores} cores", data.folder, TRAIN, thread_pool=uses_threads),
            workers=count,
            is_baseline=count == 1,
            group=group,
        )
        for group, uses_threads in (("Forked workers", False), ("Threads", True))
        for count in counts
    ]


def costs(data: Data, cores: int) -> list[Entry]:
    """What containers, mixing, AVX2, the fallback decoder and the pipe cost."""
    mixed = f"RandomResizedCrop(224), RandomHorizontalFlip(), {NORMALISE}, MixUp()"
    piped = [
        uncached(f", {dtype} through a pipe", data.folder, TRAIN, dtype=dtype)
        for dtype in ("f32", "f16")
    ]
    for entry in piped:
        entry.options["pipe"] = True
    return [
        uncached(", folder", data.folder, TRAIN, is_baseline=True),
        uncached(", RecordIO", data.packed(".rec"), TRAIN),
        uncached(", WebDataset", data.packed(".tar"), TRAIN),
        uncached(", with MixUp", data.folder, TRAIN, transform=mixed),
        uncached(", --simd avx2", data.folder, TRAIN, simd="avx2"),
        uncached(", --decoder libjpeg", data.folder, TRAIN, decoder="libjpeg"),
        *piped,
    ]


PRESETS = ("torchvision-v2", "deit", "dino", "clip", "detection", "segmentation")
SUITES = {
    "targets": Suite(targets, 330),
    "scaling": Suite(scaling, 24),
    "peers-train": Suite(partial(more_peers, TRAIN), 150),
    "peers-val": Suite(partial(more_peers, VAL), 150),
    "cifar": Suite(cifar, 20),
    **{name: Suite(partial(preset, name), 40) for name in PRESETS},
    "costs": Suite(costs, 40),
}
DEFAULT_SUITES = ("targets", "scaling")
