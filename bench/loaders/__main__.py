"""python -m loaders MODULE JOB: keeps one loader warm, and times it for each line of seconds."""

import importlib
import json
import os
import sys
import time
from collections.abc import Iterator
from itertools import islice
from typing import Any

import loaders

# More than any loader here makes ahead, so that work done while it waited is not counted.
DRAINED_BATCHES = 12


def measure(batches: Iterator[Any], seconds: float, job: loaders.Job) -> dict[str, float]:
    drained = time.perf_counter() + seconds / 10
    taken = 0
    while taken < DRAINED_BATCHES or time.perf_counter() < drained:
        next(batches)
        taken += 1
    start, count = time.perf_counter(), 0
    while time.perf_counter() - start < seconds:
        # Workers that make whole batches deliver them in bursts, so count whole bursts.
        count += sum(1 for _ in islice(batches, 2 * job.workers))
    rate = count * job.batch_size / (time.perf_counter() - start)
    return {"rate": rate, "images": (taken + count) * job.batch_size}


def main() -> None:
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # libraries print
    job = loaders.Job(**json.loads(sys.argv[2]))
    batches = importlib.import_module(f"loaders.{sys.argv[1]}").batches(job)
    for _ in range(job.options.get("warm_batches", DRAINED_BATCHES)):
        next(batches)
    print("{}", file=replies)
    for line in sys.stdin:
        print(json.dumps(measure(batches, float(line), job)), file=replies)


main()
