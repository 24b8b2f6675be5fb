"""DALI's CPU pipeline, with the crop fused into the decoder."""

from collections.abc import Iterator
from typing import Any

from nvidia.dali import fn, math, pipeline_def, types

from loaders import MEAN_255, STD_255, VAL_CROP, Job


def graph(job: Job) -> tuple[Any, Any]:
    files, labels = fn.readers.file(file_root=job.source, random_shuffle=job.trains)
    if job.trains:
        images = fn.decoders.image_random_crop(files, random_area=[0.08, 1.0])
    else:
        shape = fn.peek_image_shape(files)
        side = math.min(shape[0], shape[1]) * VAL_CROP
        images = fn.decoders.image_crop(files, crop_h=side, crop_w=side)
    images = fn.resize(images, size=[224, 224], interp_type=types.INTERP_LINEAR, antialias=True)
    mirror = fn.random.coin_flip() if job.trains else 0
    finished = fn.crop_mirror_normalize(
        images, mirror=mirror, mean=MEAN_255, std=STD_255, output_layout="CHW"
    )
    return finished, labels


def batches(job: Job) -> Iterator[Any]:
    threads = job.workers * job.options.get("threads_a_core", 1)
    pipeline = pipeline_def(graph)(
        job, batch_size=job.batch_size, num_threads=threads, device_id=None
    )
    pipeline.build()
    while True:
        yield pipeline.run()
