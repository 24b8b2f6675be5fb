"""MXNet over a RecordIO file: Gluon's DataLoader, or ImageRecordIter."""

from collections.abc import Iterator
from typing import Any

import mxnet
from mxnet.gluon.data import DataLoader, vision

from loaders import MEAN, MEAN_255, STD, STD_255, Job


def gluon(job: Job) -> Iterator[Any]:
    steps = vision.transforms
    crop = [steps.RandomResizedCrop(224), steps.RandomFlipLeftRight()]
    if not job.trains:
        crop = [steps.Resize(256, keep_ratio=True), steps.CenterCrop(224)]
    recipe = steps.Compose([*crop, steps.ToTensor(), steps.Normalize(MEAN, STD)])
    data = vision.ImageRecordDataset(job.source).transform_first(recipe)
    loader = DataLoader(
        data, job.batch_size, job.trains, last_batch="discard", num_workers=job.workers
    )
    while True:
        yield from loader


def record_iterator(job: Job) -> Iterator[Any]:
    crop: dict[str, Any] = {"resize": 256}
    if job.trains:
        crop = {"random_resized_crop": True, "rand_mirror": True, "min_random_area": 0.08}
        crop |= {"min_aspect_ratio": 3 / 4, "max_aspect_ratio": 4 / 3}
    for channel, mean, deviation in zip("rgb", MEAN_255, STD_255, strict=True):
        crop |= {f"mean_{channel}": mean, f"std_{channel}": deviation}
    records = mxnet.io.ImageRecordIter(
        path_imgrec=job.source,
        data_shape=(3, 224, 224),
        batch_size=job.batch_size,
        preprocess_threads=job.workers,
        prefetch_buffer=4,
        **crop,
    )
    while True:
        for batch in records:
            batch.data[0].wait_to_read()
            yield batch
        records.reset()


def batches(job: Job) -> Iterator[Any]:
    return gluon(job) if job.options.get("gluon") else record_iterator(job)
