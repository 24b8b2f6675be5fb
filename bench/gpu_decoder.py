"""What a photo of the train recipe costs the host in CPU time, with --decoder cuda and without.

The GPU is the tests' double, told to do nothing, so this needs none, and says nothing of one. Run
scripts/test first, then this with build/envs/light/bin/python. Some of the photos are progressive:
where nothing is kept, the worker decodes those in both contestants.
"""

import argparse
import ctypes
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from data import Data

PROJECT = Path(__file__).resolve().parents[1]
sys.path += [str(PROJECT / "tests" / "support"), str(PROJECT / "src" / "python")]

import stoker  # noqa: E402
from stand_in import install  # noqa: E402

BATCH_SIZE = 256
WARMING_EPOCHS = 4  # by then a run has most of its points, and has touched its ring


def children() -> set[int]:
    lists = Path("/proc/self/task").glob("*/children")
    return {int(pid) for each in lists for pid in each.read_text().split()}


class Contestant:
    """A loader with one worker thread, so that its engine is one process."""

    def __init__(self, folder: Path, **options: Any) -> None:
        others = children()
        self.loader = stoker.Loader(
            folder,
            preset="imagenet-train",
            batch_size=BATCH_SIZE,
            workers=1,
            thread_pool=True,
            prefetch=0,  # so that no work spills into another's turn
            **options,
        )
        for _ in range(WARMING_EPOCHS):
            self.run_epoch()
        (engine,) = children() - others
        self.engine_clock = ctypes.c_int()
        ctypes.CDLL(None).clock_getcpuclockid(engine, ctypes.byref(self.engine_clock))

    def run_epoch(self) -> int:
        return BATCH_SIZE * sum(1 for _ in self.loader)

    def cpu_seconds(self) -> float:
        """Of the engine and the consumer, the kernel's share included."""
        return time.clock_gettime(self.engine_clock.value) + time.process_time()

    def microseconds_a_photo(self) -> float:
        start = self.cpu_seconds()
        photos = self.run_epoch()
        return 1e6 * (self.cpu_seconds() - start) / photos


def compare(name: str, folder: Path, rounds: int, **options: Any) -> None:
    pair = (
        Contestant(folder, **options),
        Contestant(folder, device="cuda", decoder="cuda", **options),
    )
    times = [[each.microseconds_a_photo() for each in pair] for _ in range(rounds)]
    cpu, cuda = map(statistics.median, zip(*times, strict=True))
    print(f"{name:28}{cpu:14.0f}{cuda:10.0f}{cuda / cpu:8.1%}", flush=True)
    for each in pair:
        each.loader.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=Path, default=PROJECT.parent / "shared/data/photos")
    parser.add_argument("--batches", type=int, default=8, help="in an epoch")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--progressive", type=int, default=2, help="percent of the files")
    arguments = parser.parse_args()
    samples, rounds = BATCH_SIZE * arguments.batches, arguments.rounds
    folder = Data(arguments.photos, samples, None, PROJECT / "build/bench").copies(
        samples, arguments.progressive
    )

    with tempfile.TemporaryDirectory() as work:
        programs = install(Path(work)).prefix / "bin"
        os.environ.update(PATH=f"{programs}:{os.environ['PATH']}", GPU_DOUBLE_IDLE="1")
        bare, indexed = f"{work}/bare", f"{work}/indexed"
        subprocess.run(
            ["stoker", "index", folder, "--index", indexed], check=True, capture_output=True
        )
        print(f"{'seek points':28}{'CPU path, us':>14}{'cuda, us':>10}{'share':>8}")
        compare("none", folder, rounds, index=bare, cache_size=0)
        compare("kept by the run", folder, rounds, index=bare)
        compare("from an index, none kept", folder, rounds, index=indexed, cache_size=0)


if __name__ == "__main__":
    main()
