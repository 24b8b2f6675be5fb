"""PyTorch's DataLoader, over Pillow or `decode_image`, in one endless epoch."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from torch.utils.data import DataLoader, Dataset, RandomSampler, default_collate
from torchvision import tv_tensors
from torchvision.io import decode_image
from torchvision.transforms import v2

from loaders import Job
from loaders.torch_recipes import RECIPES


class Classes(Dataset[Any]):
    def __init__(self, job: Job) -> None:
        self.job = job
        self.recipe = RECIPES[job.recipe]()
        self.samples = self.list_samples()

    def list_samples(self) -> list[tuple[str, Any]]:
        return self.job.labelled_files()

    def decode(self, path: str) -> Any:
        if self.job.options.get("decode_image"):
            return decode_image(path, mode="RGB")
        image = Image.open(path)
        return image if image.mode == "RGB" else image.convert("RGB")

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: int) -> Any:
        path, label = self.samples[index]
        return self.recipe.on_sample(self.decode(path)), label

    def collate(self, rows: list[Any]) -> Any:
        batch = default_collate(rows)
        return self.recipe.on_batch(*batch) if self.recipe.on_batch else batch


class Masks(Classes):
    def __getitem__(self, index: int) -> Any:
        path = Path(self.samples[index][0])
        mask = Image.open(
            Path(self.job.options["masks"]) / path.relative_to(self.job.source).with_suffix(".png")
        )
        image, mask = self.recipe.on_sample(self.decode(str(path)), tv_tensors.Mask(mask))
        return image, mask.long()


class Boxes(Classes):
    def list_samples(self) -> list[tuple[str, Any]]:
        coco = json.loads(Path(self.job.options["coco"]).read_text())
        boxes = defaultdict(list)
        for annotation in coco["annotations"]:
            x, y, width, height = annotation["bbox"]
            boxes[annotation["image_id"]].append([x, y, x + width, y + height])
        return [(f"{self.job.source}/{i['file_name']}", boxes[i["id"]]) for i in coco["images"]]

    def __getitem__(self, index: int) -> Any:
        path, corners = self.samples[index]
        image = self.decode(path)
        size = v2.functional.get_size(image)
        boxes = tv_tensors.BoundingBoxes(corners, format="XYXY", canvas_size=size)
        return self.recipe.on_sample(image, {"boxes": boxes, "labels": torch.ones(len(corners))})

    def collate(self, rows: list[Any]) -> Any:
        height, width = (max(image.shape[axis] for image, _ in rows) for axis in (1, 2))
        size = len(rows) * 3 * height * width
        shared = torch.empty(0).set_(torch.UntypedStorage._new_shared(4 * size))
        padded = shared.view(len(rows), 3, height, width)  # zeroed, and never copied again
        for room, (image, _) in zip(padded, rows, strict=True):
            room[:, : image.shape[1], : image.shape[2]] = image
        return padded, [target["boxes"].tolist() for _, target in rows]


def batches(job: Job) -> Iterator[Any]:
    torch.set_num_threads(1)
    data = {"segmentation": Masks, "detection": Boxes}.get(job.recipe, Classes)(job)
    endless = RandomSampler(data, replacement=True, num_samples=1 << 40)
    return iter(
        DataLoader(
            data, job.batch_size, sampler=endless, num_workers=job.workers, collate_fn=data.collate
        )
    )
