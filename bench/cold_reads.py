"""python bench/cold_reads.py SOURCE...: each way of reading, with the data not in the page cache.

Run as root, it drops the kernel's caches of folders and inodes too.
"""

import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

ROUNDS = 5


def evict(source: Path) -> None:
    os.sync()
    if os.access("/proc/sys/vm/drop_caches", os.W_OK):
        Path("/proc/sys/vm/drop_caches").write_text("2")
    for path in source.rglob("*.*") if source.is_dir() else [source]:
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def rate(source: Path, method: str) -> float:
    evict(source)
    words = ["stoker", "bench", str(source), "--preset=imagenet-train", "--epochs=1", "--json"]
    report = json.loads(subprocess.check_output([*words, f"--io={method}"]))
    return float(report["samples_per_second"])


def main() -> None:
    for source in map(Path, sys.argv[1:]):
        methods = ("pread", "uring", "auto")
        rounds = [[rate(source, method) for method in methods] for _ in range(ROUNDS)]
        for method, rates in zip(methods, zip(*rounds, strict=True), strict=True):
            print(f"{source.name}: --io {method}: {statistics.median(rates):,.0f} images a second")


if __name__ == "__main__":
    main()
