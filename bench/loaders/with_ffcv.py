"""FFCV, over its own file, for which it re-encodes the photos."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from ffcv import fields, transforms
from ffcv.fields import decoders
from ffcv.loader import Loader, OrderOption
from ffcv.writer import DatasetWriter
from torchvision.datasets import ImageFolder

from loaders import MEAN_255, STD_255, Job


def batches(job: Job) -> Iterator[Any]:
    packed = Path(job.source).with_suffix(".beton")
    if not packed.exists():
        columns = {
            "image": fields.RGBImageField("jpg", jpeg_quality=90),
            "label": fields.IntField(),
        }
        DatasetWriter(str(packed), columns, num_workers=job.workers).from_indexed_dataset(
            ImageFolder(job.source)
        )
    crop = [
        decoders.RandomResizedCropRGBImageDecoder((224, 224)),
        transforms.RandomHorizontalFlip(),
    ]
    if not job.trains:
        crop = [decoders.CenterCropRGBImageDecoder((224, 224), 224 / 256)]
    normalise = transforms.NormalizeImage(np.array(MEAN_255), np.array(STD_255), np.float32)
    pipelines = {"image": [*crop, normalise, transforms.ToTensor(), transforms.ToTorchImage()]}
    loader = Loader(
        str(packed), job.batch_size, job.workers, order=OrderOption.RANDOM, pipelines=pipelines
    )
    while True:
        yield from loader
