"""python bench/soak.py: random worker kills, a long run, and many loaders, each with a verdict.

It needs `stoker` on PATH and the package importable, and takes a few minutes.
"""

import contextlib
import hashlib
import random
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import psutil
import stoker
from PIL import Image

KILLS, SAMPLES, LOADERS = 1000, 10_000_000, 1000
ALLOWED_GROWTH_MB = 2
MIXED = "RandomResizedCrop(64), RandomHorizontalFlip(), ToTensor(), MixUp()"


def make_images(root: Path) -> None:
    noise = np.random.default_rng(0)
    for number in range(500):
        (root / str(number % 5)).mkdir(exist_ok=True)
        pixels = noise.integers(0, 256, (32, 32, 3), dtype=np.uint8)
        Image.fromarray(pixels).save(root / str(number % 5) / f"{number}.jpg")


def footprint() -> tuple[float, int, int]:
    """Megabytes, descriptors and processes, of this process and all below it."""
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    memory = sum(process.memory_full_info().pss for process in family) / 1e6
    return round(memory, 1), sum(process.num_fds() for process in family), len(family)


def is_flat(name: str, before: tuple[float, int, int]) -> bool:
    after = footprint()
    print(f"{name}: (MB, descriptors, processes) went from {before} to {after}")
    megabytes, descriptors, processes = (new - old for new, old in zip(after, before, strict=True))
    # Each process may have a sample's file open at either moment.
    return megabytes < ALLOWED_GROWTH_MB and descriptors <= before[2] and processes == 0


def kill_workers(engine: psutil.Process) -> None:
    killed: set[psutil.Process] = set()
    while len(killed) < KILLS and engine.is_running():
        time.sleep(random.uniform(0, 0.01))
        with contextlib.suppress(psutil.NoSuchProcess, IndexError):
            victim = random.choice(engine.children()[0].children())
            victim.kill()
            killed.add(victim)


def survives_kills(source: Path) -> bool:
    words = ["stoker", "run", str(source), "--shuffle", "--epochs=0", "--emit=key", "--workers=3"]
    digests, megabytes = [], 0
    for is_harassed in (True, False):
        digest, count = hashlib.sha256(), 0
        with subprocess.Popen(
            [*words, "--transform", MIXED], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as engine:
            assert engine.stdout
            killer = threading.Thread(target=kill_workers, args=[psutil.Process(engine.pid)])
            if is_harassed:
                killer.start()
            while killer.is_alive() or count < megabytes:
                chunk = engine.stdout.read(1 << 20)
                if not chunk:
                    raise SystemExit("the run ended")
                digest.update(chunk)
                count += 1
            engine.terminate()
        digests.append(digest.digest())
        megabytes = count
    print(f"{KILLS} kills over {megabytes} MiB: the same bytes: {digests[0] == digests[1]}")
    return digests[0] == digests[1]


def take(loader: stoker.Loader, samples: int) -> None:
    while samples > 0:
        samples -= sum(len(labels) for _, labels in loader)


def survives_long_run(source: Path) -> bool:
    with stoker.Loader(source, preset="cifar", emit="key") as loader:
        take(loader, SAMPLES // 50)
        before = footprint()
        take(loader, SAMPLES)
        return is_flat(f"{SAMPLES:,} samples", before)


def survives_many_loaders(source: Path) -> bool:
    def open_and_close(count: int) -> None:
        for _ in range(count):
            with stoker.Loader(source, preset="cifar") as loader:
                next(iter(loader)).release()

    open_and_close(20)
    before = footprint()
    open_and_close(LOADERS)
    return is_flat(f"{LOADERS} loaders", before)


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        make_images(Path(folder))
        trials = (survives_kills, survives_long_run, survives_many_loaders)
        verdicts = [trial(Path(folder)) for trial in trials]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
