"""DALI's CPU pipeline, with the crop fused into the decoder for training."""

from collections.abc import Iterator
from typing import Any

from nvidia.dali import fn, pipeline_def, types

from loaders import MEAN_255, STD_255, Job


def graph(job: Job) -> tuple[Any, Any]:
    files, labels = fn.readers.file(file_root=job.source, random_shuffle=job.trains)
    smooth = {"interp_type": types.INTERP_LINEAR, "antialias": True}
    if job.trains:
        images = fn.decoders.image_random_crop(files, random_area=[0.08, 1.0])
        images = fn.resize(images, size=[224, 224], **smooth)
    else:
        images = fn.resize(fn.decoders.image(files), resize_shorter=256, **smooth)
    mirror = fn.random.coin_flip() if job.trains else 0
    finished = fn.crop_mirror_normalize(
        images, crop=[224, 224], mirror=mirror, mean=MEAN_255, std=STD_255, output_layout="CHW"
    )
    return finished, labels


def batches(job: Job) -> Iterator[Any]:
    pipeline = pipeline_def(graph)(
        job, batch_size=job.batch_size, num_threads=job.workers, device_id=None
    )
    pipeline.build()
    while True:
        yield pipeline.run()
