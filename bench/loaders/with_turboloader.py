"""turboloader's fused path, over a tar file. It has no centre crop, so for val it only resizes."""

from collections.abc import Iterator
from typing import Any

import turboloader

from loaders import Job


def batches(job: Job) -> Iterator[Any]:
    loader = turboloader.DataLoader(
        job.source,
        batch_size=job.batch_size,
        num_workers=job.workers,
        image_size=224,
        output_format="pytorch",
        transform=turboloader.ImageNetNormalize(),
        shuffle=job.trains,
        train_aug=job.trains,
        drop_last=True,
        antialias=True,
    )
    while True:
        yield from loader
