"""Hugging Face's `datasets` under a DataLoader, from its own memory-mapped Arrow files."""

from collections.abc import Iterator
from typing import Any

import datasets
import torch
from torch.utils.data import DataLoader, RandomSampler

from loaders import Job
from loaders.torch_recipes import RECIPES


def batches(job: Job) -> Iterator[Any]:
    torch.set_num_threads(1)
    recipe = RECIPES[job.recipe]()

    def transform(rows: dict[str, Any]) -> dict[str, Any]:
        images = (one if one.mode == "RGB" else one.convert("RGB") for one in rows["image"])
        return {"image": [recipe.on_sample(image) for image in images], "label": rows["label"]}

    data = datasets.load_from_disk(job.source).with_transform(transform)
    endless = RandomSampler(data, replacement=True, num_samples=1 << 40)
    return iter(DataLoader(data, job.batch_size, sampler=endless, num_workers=job.workers))
