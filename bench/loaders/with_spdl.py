"""SPDL's threads over FFmpeg, whose bilinear scaler is antialiased."""

import math
import random
from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy as np
import spdl.io
from spdl.pipeline import PipelineBuilder

from loaders import MEAN_255, STD_255, Job

SCALE = (1 / np.array(STD_255, np.float32)).reshape(3, 1, 1)
BIAS = -np.array(MEAN_255, np.float32).reshape(3, 1, 1) * SCALE


def filters(trains: bool) -> str:
    crop = "crop=w='min(iw,ih)*224/256':h='min(iw,ih)*224/256'"
    if trains:
        area, ratio = random.uniform(0.08, 1), math.exp(random.uniform(-1, 1) * math.log(4 / 3))
        crop = (
            f"crop=w='min(iw,sqrt(iw*ih*{area * ratio}))':h='min(ih,sqrt(iw*ih*{area / ratio}))'"
            f":x='(iw-ow)*{random.random()}':y='(ih-oh)*{random.random()}'"
        )
    flip = ",hflip" if trains and random.random() < 0.5 else ""
    return f"{crop},scale=224:224:flags=bilinear,format=pix_fmts=rgb24{flip}"


def batches(job: Job) -> Iterator[Any]:
    def load(samples: list[tuple[str, int]]) -> Any:
        images = np.empty((len(samples), 3, 224, 224), np.float32)
        for row, (path, _) in zip(images, samples, strict=True):
            pixels = spdl.io.to_numpy(spdl.io.load_image(path, filter_desc=filters(job.trains)))
            np.multiply(np.ascontiguousarray(pixels.transpose(2, 0, 1)), SCALE, out=row)
            row += BIAS
        return images, [label for _, label in samples]

    builder = PipelineBuilder().add_source(cycle(job.labelled_files())).aggregate(job.batch_size)
    pipeline = (
        builder.pipe(load, concurrency=job.workers).add_sink(2).build(num_threads=job.workers)
    )
    with pipeline.auto_stop():
        yield from pipeline
