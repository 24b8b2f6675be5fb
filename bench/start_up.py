"""python bench/start_up.py FOLDER: the time to the first batch, and the memory beyond the ring."""

import statistics
import subprocess
import sys
import time

import psutil

RUNS = 15
WARMING_BYTES = 4 << 30


def start(folder: str, *more: str) -> subprocess.Popen[bytes]:
    words = ["stoker", "run", folder, "--preset=imagenet-train", "--epochs=0", "--quiet"]
    return subprocess.Popen([*words, *more], stdout=subprocess.PIPE)


def first_batch_milliseconds(folder: str, mode: str) -> float:
    began = time.perf_counter()
    with start(folder, mode) as process:
        assert process.stdout and process.stdout.read(1)
        return 1e3 * (time.perf_counter() - began)


def megabytes_beyond_ring(folder: str, mode: str) -> float:
    """Without a cache, so that the ring is the largest mapping."""
    with start(folder, mode, "--cache-size=0") as process:
        assert process.stdout
        for _ in range(WARMING_BYTES >> 20):
            process.stdout.read(1 << 20)
        engine = psutil.Process(process.pid)
        total = 0
        for member in (engine, *engine.children(recursive=True)):
            maps = member.memory_maps(grouped=False)
            ring = max(maps, key=lambda mapping: mapping.size)
            total += sum(mapping.pss for mapping in maps if mapping is not ring)
        return total / 1e6


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for mode in ("--no-thread-pool", "--thread-pool"):
        times = [first_batch_milliseconds(sys.argv[1], mode) for _ in range(RUNS)]
        print(
            f"{mode}: first batch after {statistics.median(times):.0f} ms"
            f" ({min(times):.0f}-{max(times):.0f});"
            f" {megabytes_beyond_ring(sys.argv[1], mode):.0f} MB beyond the ring"
        )


if __name__ == "__main__":
    main()
