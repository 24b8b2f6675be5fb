"""Detection recipes against the same under DataLoader, and the opening of a large annotation file.

    python bench/detection.py [--photos FOLDER] [--only yolo|masks|open] [--tiny]

It needs torch, torchvision, OpenCV and pycocotools. The `stoker` on PATH is the one measured. The
photos are COCO's, many times over, each with seven made-up outlines.
"""

import argparse
import json
import math
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import stoker
import torch
from PIL import Image
from torch.utils.data import DataLoader, Dataset
from torchvision import datasets
from torchvision.transforms import v2

PROJECT = Path(__file__).resolve().parents[1]
PHOTOS = PROJECT.parent / "shared" / "data" / "sets" / "coco-tiny" / "train2017"
CPUS = len(os.sched_getaffinity(0))
OBJECTS, CLASSES, CORNERS = 7, 80, 28
SIDE, GRAY, YOLO_BATCH, MASKS_BATCH = 640, 114, 16, 4
COCO_IMAGES, COCO_OUTLINES = 118_287, 860_000
# A child of this process would count this one's memory as its own.
USAGE_OF_CHILD = """import resource, subprocess, sys
subprocess.check_call(sys.argv[1:])
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)"""


def made_up_object(width: int, height: int) -> str:
    """An annotation's members but for its ids. Sides spread about as COCO's do."""
    across, down = (length * random.uniform(0.12, 0.85) ** 2 for length in (width, height))
    left, top = random.uniform(0, width - across), random.uniform(0, height - down)
    turns = np.linspace(0, 2 * math.pi, CORNERS, endpoint=False)
    reach = np.array([[random.uniform(0.4, 0.5)] for _ in turns])
    unit = 0.5 + reach * np.stack([np.cos(turns), np.sin(turns)], 1)
    members = {
        "segmentation": [(unit * (across, down) + (left, top)).round(2).ravel().tolist()],
        "area": 0.64 * across * down,
        "iscrowd": 0,
        "bbox": [round(number, 2) for number in (left, top, across, down)],
        "category_id": random.randrange(CLASSES),
    }
    return json.dumps(members)[1:-1]


def write_annotations(path: Path, sizes: list[tuple[int, int]], objects: Iterable[str]) -> Path:
    """The objects go to the images in turn, so that one's lie apart, as in COCO."""
    images = [
        {"id": i, "file_name": f"{i}.jpg", "width": width, "height": height}
        for i, (width, height) in enumerate(sizes)
    ]
    categories = [{"id": i, "name": f"class{i}"} for i in range(CLASSES)]
    with path.open("w") as file:
        file.write(f'{{"images": {json.dumps(images)}, "annotations": [')
        for i, members in enumerate(objects):
            file.write(f'{"," * (i > 0)}{{{members}, "image_id": {i % len(sizes)}, "id": {i}}}')
        file.write(f'], "categories": {json.dumps(categories)}}}')
    return path


def write_set(folder: Path, photos: Path, count: int) -> Path:
    """Copies and not links, which would let the CPU's caches hold the whole set."""
    originals = sorted(photos.rglob("*.[jJ][pP]*[gG]"))
    if not originals:
        raise SystemExit(f"{photos} has no JPEG files; pass --photos")
    folder.mkdir()
    sizes = []
    for i in range(count):
        with Image.open(shutil.copyfile(originals[i % len(originals)], folder / f"{i}.jpg")) as one:
            sizes.append(one.size)
    objects = (made_up_object(*size) for size in sizes * OBJECTS)
    return write_annotations(folder / "instances.json", sizes, objects)


class OpenCvYolo(Dataset[tuple[torch.Tensor, torch.Tensor]]):
    """Decodes one image a sample, and takes the partners from those that it decoded last."""

    def __init__(self, annotations: Path) -> None:
        document = json.loads(annotations.read_text())
        self.paths = [str(annotations.parent / one["file_name"]) for one in document["images"]]
        rows: list[list[list[float]]] = [[] for _ in self.paths]
        for one in document["annotations"]:
            x, y, width, height = one["bbox"]
            rows[one["image_id"]].append([x, y, x + width, y + height, one["category_id"]])
        self.objects = [np.array(some, np.float32) for some in rows]
        self.recent: deque[tuple[Any, Any]] = deque(maxlen=8 * YOLO_BATCH)
        self.sheet = np.empty((2 * SIDE, 2 * SIDE, 3), np.uint8)

    def __len__(self) -> int:
        return len(self.paths)

    def load(self, index: int) -> tuple[Any, Any]:
        image: Any = cv2.imread(self.paths[index])
        scale = SIDE / max(image.shape[:2])
        if scale != 1:
            size = [min(math.ceil(length * scale), SIDE) for length in image.shape[1::-1]]
            image = cv2.resize(image, size)
        self.recent.append((image, self.objects[index] * [scale, scale, scale, scale, 1]))
        return self.recent[-1]

    def lay_mosaic(self, index: int) -> Any:
        self.sheet.fill(GRAY)
        x, y = (int(random.uniform(SIDE / 2, 3 * SIDE / 2)) for _ in range(2))
        found = []
        tiles = [self.load(index), *random.choices(self.recent, k=3)]
        for place, (image, objects) in enumerate(tiles):
            height, width = image.shape[:2]
            left, top = x if place % 2 else x - width, y if place // 2 else y - height
            shown = self.sheet[max(top, 0) : top + height, max(left, 0) : left + width]
            shown[:] = image[max(-top, 0) :, max(-left, 0) :][: shown.shape[0], : shown.shape[1]]
            found.append(np.add(objects, [left, top, left, top, 0]))
        return np.concatenate(found)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, torch.Tensor]:
        objects = self.lay_mosaic(index)
        scale = random.uniform(0.5, 1.5)
        x, y = (SIDE * (random.uniform(0.4, 0.6) - scale) for _ in range(2))
        matrix = np.array([[scale, 0, x], [0, scale, y]])
        image = cv2.warpAffine(self.sheet, matrix, (SIDE, SIDE), borderValue=[GRAY] * 3)
        moved = objects[:, :4].clip(0, 2 * SIDE) * scale + [x, y, x, y]
        objects[:, :4] = moved.clip(0, SIDE)
        whole, sides = moved[:, 2:] - moved[:, :2], objects[:, 2:4] - objects[:, :2]
        is_kept = (sides.min(1) > 2) & (sides.max(1) < 100 * sides.min(1))
        objects = objects[is_kept & (sides.prod(1) > 0.1 * whole.prod(1))]

        hue, saturation, value = (gain * random.uniform(-1, 1) for gain in (0.015, 0.7, 0.4))
        levels = np.arange(256)
        tables = (levels + 180 * hue) % 180, levels * (1 + saturation), levels * (1 + value)
        cv2.cvtColor(image, cv2.COLOR_BGR2HSV, image)
        cv2.LUT(image, np.dstack(tables).clip(0, 255).astype(np.uint8), image)
        cv2.cvtColor(image, cv2.COLOR_HSV2RGB, image)
        if random.random() < 0.5:
            cv2.flip(image, 1, image)
            objects[:, [0, 2]] = SIDE - objects[:, [2, 0]]
        planes = np.empty((3, SIDE, SIDE), np.uint8)
        cv2.split(image, list(planes))
        return torch.from_numpy(planes), torch.from_numpy(objects).float()


def collate_yolo(samples: list[Any]) -> tuple[torch.Tensor, ...]:
    """Three tensors, since each costs a trip through shared memory."""
    images, objects = zip(*samples, strict=True)
    counts = torch.tensor([len(some) for some in objects])
    return torch.utils.data.default_collate(list(images)), torch.cat(objects), counts


def peer_loader(dataset: Any, batch_size: int, collate: Callable[..., Any]) -> DataLoader[Any]:
    cv2.setNumThreads(0)
    options: dict[str, Any] = {"num_workers": CPUS, "persistent_workers": True}
    return DataLoader(dataset, batch_size, shuffle=True, collate_fn=collate, **options)


Epoch = Callable[[], int]  # goes through one, and returns its number of samples


def compare(name: str, theirs: Epoch, ours: Epoch, rounds: int) -> None:
    """A turn is an epoch. Stoker's loader ends with it, so it works ahead in no other's turn."""

    def rate_of(epoch: Epoch) -> float:
        start = time.perf_counter()
        return epoch() / (time.perf_counter() - start)

    theirs()  # starts the workers
    rates = zip(*((rate_of(theirs), rate_of(ours)) for _ in range(rounds)), strict=True)
    peer, own = map(statistics.median, rates)
    print(f"{name:20} DataLoader {peer:5.0f}/s, Stoker {own:5.0f}/s: {own / peer:.1f}x", flush=True)


def own_epoch(source: Path, count: int, **options: Any) -> Epoch:
    """Of `count` samples, with the start and the end of its engine."""

    def epoch() -> int:
        with stoker.Loader(source, epochs=1, epoch_size=count, framework="torch", **options) as own:
            return sum(len(batch.targets) for batch in own)

    return epoch


def compare_yolo(source: Path, rounds: int) -> None:
    """As bytes, which is how both send batches to a GPU, and as the preset's floats."""
    dataset = OpenCvYolo(source)
    peer = peer_loader(dataset, YOLO_BATCH, collate_yolo)
    recipe = (PROJECT / "etc" / "presets" / "yolo-train").read_text().split('"')[1]
    options = {"count": 4 * len(dataset), "preset": "yolo-train", "batch_size": YOLO_BATCH}
    compare(
        "yolo-train, bytes",
        lambda: sum(len(images) for images, _, _ in peer),
        own_epoch(source, transform=recipe.replace("ToTensor()", ""), **options),
        rounds,
    )
    floats = torch.empty(YOLO_BATCH, 3, SIDE, SIDE)
    compare(
        "yolo-train, floats",
        lambda: sum(len(floats[: len(images)].copy_(images).div_(255)) for images, _, _ in peer),
        own_epoch(source, **options),
        rounds,
    )


def compare_masks(source: Path, rounds: int) -> None:
    recipe = v2.Compose(
        [
            v2.ToImage(),
            v2.RandomHorizontalFlip(),
            v2.RandomShortestSize([640, 672, 704, 736, 768, 800], max_size=1333),
            v2.SanitizeBoundingBoxes(),
            v2.ToDtype(torch.float32, scale=True),
        ]
    )
    dataset = datasets.wrap_dataset_for_transforms_v2(
        datasets.CocoDetection(source.parent, source, transforms=recipe),
        target_keys=("boxes", "labels", "masks"),
    )
    peer = peer_loader(dataset, MASKS_BATCH, list)
    options = {"batch_size": MASKS_BATCH, "shuffle": True, "batchify": "list", "emit": "masks"}
    ours = own_epoch(source, 6 * len(dataset), transform=recipe, **options)
    compare("Mask R-CNN", lambda: sum(map(len, peer)), ours, rounds)


def time_opening(work: Path, images: int, outlines: int) -> None:
    some = [made_up_object(640, 480) for _ in range(997)]
    objects = (some[i % len(some)] for i in range(outlines))
    path = write_annotations(work / "large.json", [(640, 480)] * images, objects)
    shutil.copyfile(work / "masks" / "0.jpg", work / "0.jpg")
    os.utime(path, (0, time.time() - 60))
    for turn in "first", "again":
        start = time.perf_counter()
        words = [sys.executable, "-Sc", USAGE_OF_CHILD, "stoker", "info", str(path), "--emit=masks"]
        cpu, peak = map(float, subprocess.check_output(words).split()[-2:])
        seconds = time.perf_counter() - start
        size = f"{outlines:,} outlines, {path.stat().st_size / 1e6:.0f} MB"
        print(f"opening {size}, {turn}: {seconds:.2f} s ({cpu:.2f} of CPU), {peak:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--photos", type=Path, default=PHOTOS)
    parser.add_argument("--only", choices=["yolo", "masks", "open"])
    parser.add_argument("--tiny", action="store_true", help="only show that it runs")
    arguments = parser.parse_args()
    share, rounds = (32, 1) if arguments.tiny else (1, 3)
    random.seed(0)
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        os.environ["XDG_CACHE_HOME"] = folder
        with_masks = write_set(work / "masks", arguments.photos, 128 // share)
        if arguments.only in (None, "yolo"):
            compare_yolo(write_set(work / "yolo", arguments.photos, 512 // share), rounds)
        if arguments.only in (None, "masks"):
            compare_masks(with_masks, rounds)
        if arguments.only in (None, "open"):
            time_opening(work, COCO_IMAGES // share**2, COCO_OUTLINES // share**2)


if __name__ == "__main__":
    main()
