"""python -m loaders MODULE JOB PROGRESS: runs one loader for ever, and logs what it delivers.

It stops its process group once it is ready. Each line of PROGRESS is the monotonic clock and the
images so far in a timed stretch, so a line with 0 images starts a stretch. END follows a whole run.
"""

import importlib
import json
import math
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, TextIO

from loaders import END, Job

SECONDS_BETWEEN_LINES = 0.005


def wait_for_first_turn() -> None:
    os.killpg(0, signal.SIGSTOP)


def log_stretch(batches: Iterator[Any], job: Job, progress: TextIO) -> None:
    images, logged = 0, time.monotonic()
    print(logged, images, file=progress)
    for _ in batches:
        images += job.batch_size
        if (now := time.monotonic()) - logged > SECONDS_BETWEEN_LINES:
            print(logged := now, images, file=progress)
    print(time.monotonic(), images, file=progress)
    print(END, file=progress)


def skip(batches: Iterator[Any], count: int) -> None:
    for _ in islice(batches, count):
        pass


def run_warm(batches: Iterator[Any], job: Job, progress: TextIO) -> None:
    skip(batches, job.warm_batches)
    wait_for_first_turn()
    log_stretch(batches, job, progress)


def run_afresh(start: Callable[[Job], Any], job: Job, progress: TextIO) -> None:
    """A new loader for each run. It starts at its first batch, so epoch 1 includes the start."""
    assert job.timed_epochs
    first, last = job.timed_epochs
    epoch_batches = len(job.labelled_files()) / job.batch_size
    begin, end = math.ceil((first - 1) * epoch_batches), math.floor(last * epoch_batches)
    wait_for_first_turn()
    while True:
        batches = start(job)
        skip(batches, begin)
        log_stretch(islice(batches, end - begin), job, progress)
        batches.close()


def main() -> None:
    job = Job(**json.loads(sys.argv[2]))
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: job.workers])
    start = importlib.import_module(f"loaders.{sys.argv[1]}").batches
    with open(sys.argv[3], "w", buffering=1) as progress:
        if job.timed_epochs:
            run_afresh(start, job, progress)
        else:
            run_warm(start(job), job, progress)


main()
