"""Stoker, into a Python process: through the shared ring, or through a pipe."""

import subprocess
from collections.abc import Iterator
from typing import Any

import stoker

from loaders import Job


def batches(job: Job) -> Iterator[Any]:
    options = {
        "preset": job.recipe,
        "batch_size": job.batch_size,
        "workers": job.workers,
        "last_batch": "rollover",
    } | job.options.get("settings", {})
    if job.options.get("pipe"):
        flags = [f"--{name}={value}" for name, value in options.items()]
        words = ["stoker", "run", job.source, "--epochs=0", "--quiet", *flags]
        yield from stoker.read(subprocess.Popen(words, stdout=subprocess.PIPE).stdout)
    else:
        with stoker.Loader(job.source, **options) as loader:
            while True:
                yield from loader
