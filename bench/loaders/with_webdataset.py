"""The webdataset library under PyTorch's DataLoader, streaming shards of images and captions."""

from collections.abc import Iterator
from typing import Any

import torch
import webdataset
from torch.utils.data import DataLoader

from loaders import Job
from loaders.torch_recipes import RECIPES


def batches(job: Job) -> Iterator[Any]:
    torch.set_num_threads(1)
    data = (
        webdataset.WebDataset(job.source, resampled=True, shardshuffle=False)
        .shuffle(1000)
        .decode("pilrgb")
        .to_tuple("jpg", "txt")
        .map_tuple(RECIPES[job.recipe]().on_sample, None)
    )
    return iter(DataLoader(data, job.batch_size, num_workers=job.workers))
