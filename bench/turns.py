"""Times loaders against each other in turns, so that a machine's drift meets them alike."""

import os
import time
from collections.abc import Callable

import numpy

CPUS = len(os.sched_getaffinity(0))
LONGER_EPOCH = 3  # Stoker's, so that starting and ending weigh about as much as for a slower peer

Epoch = Callable[[], int]  # runs one, and returns its number of images


def seconds_an_image(epoch: Epoch) -> tuple[float, float]:
    """By the clock and of CPU time, from the start of the workers to their end."""
    start, cpu_start = time.perf_counter(), sum(os.times()[:4])
    images = epoch()
    return (time.perf_counter() - start) / images, (sum(os.times()[:4]) - cpu_start) / images


def take_turns(title: str, epochs: dict[str, Epoch], rounds: int) -> str:
    """A line for each, with its medians over the first one's."""
    turns = [[seconds_an_image(epoch) for epoch in epochs.values()] for _ in range(rounds)]
    medians = numpy.median(turns, axis=0)
    return "\n".join(
        f"{title} {name:29} {1 / wall:7.1f} images/s"
        f" {medians[0][0] / wall:5.1f}x; by CPU time {medians[0][1] / cpu:.1f}x"
        for name, (wall, cpu) in zip(epochs, medians, strict=True)
    )
