"""Measures the user's own Python on the train recipe: a lambda among native operators, a data set
that is wholly opaque, and stoker.compile under PyTorch's DataLoader.

    python bench/own_code.py [--photos FOLDER] [--samples N] [--rounds N]

The `stoker` on PATH is the one measured. Contestants take turns, an epoch each, and the first turn
isn't counted. Faults are those of pages, in all processes. "DataLoader alone" gets a ready tensor
for every sample, so it is the part that stoker.compile can't speed up.

Memory is the most that a loader's processes and shared memory add, as their proportional set sizes:
with a trainer that always waits, and with one that lets the queue fill.
"""

import argparse
import gc
import os
import statistics
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import stoker
import torch
from data import Data
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms
from torchvision.datasets import ImageFolder

PROJECT = Path(__file__).resolve().parents[1]
WORKERS = len(os.sched_getaffinity(0))
BATCH_SIZE = 64
SLOW_SHARE = 4  # contestants that decode with Pillow get this part of the samples
MEMORY_BATCHES = 8  # enough to go through every slot
FAULTS, TICKS = slice(7, 8), slice(11, 13)  # of /proc/PID/stat, after the name

# Each is the contestant, the one that it is held against, and the target.
RATIOS = [
    ("lambda on the PIL image", "native", "0.7"),
    ("lambda on the tensor", "native", "0.7"),
    ("DataLoader with stoker.compile", "DataLoader", "3.5"),
    ("DataLoader alone", "DataLoader", "none"),
    ("opaque data set", "DataLoader", "1"),
    ("opaque data set, collate_fn", "DataLoader, collate_fn", "1"),
]
MEMORY_PAIRS = [
    ("opaque data set", "DataLoader"),
    ("opaque data set, collate_fn", "DataLoader, collate_fn"),
]


class Opaque(Dataset[Any]):
    def __init__(self, inner: ImageFolder, step: int) -> None:
        self.inner, self.step = inner, step

    def __len__(self) -> int:
        return len(self.inner) // self.step

    def __getitem__(self, index: int) -> Any:
        return self.inner[index * self.step]


def collate(samples: list[Any]) -> Any:
    images, labels = zip(*samples, strict=True)
    return torch.stack(images), torch.tensor(labels)


def recipe(lambda_at: int | None = None) -> transforms.Compose:
    members = [
        transforms.RandomResizedCrop(224),
        transforms.RandomHorizontalFlip(),
        transforms.ToTensor(),
        transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
    ]
    if lambda_at is not None:
        members.insert(lambda_at, lambda image: image)
    return transforms.Compose(members)


def contestants(folder: Path) -> dict[str, Callable[[], Any]]:
    common: dict[str, Any] = {"batch_size": BATCH_SIZE, "shuffle": True, "num_workers": WORKERS}
    kept = common | {"persistent_workers": True}
    opaque = Opaque(ImageFolder(folder, recipe()), SLOW_SHARE)
    compiled = ImageFolder(folder, stoker.compile(recipe()), loader=str)
    ready: Any = [opaque[0]] * len(opaque)
    return {
        "native": lambda: stoker.Loader(ImageFolder(folder, recipe()), **kept),
        "lambda on the PIL image": lambda: stoker.Loader(ImageFolder(folder, recipe(1)), **kept),
        "lambda on the tensor": lambda: stoker.Loader(ImageFolder(folder, recipe(3)), **kept),
        "DataLoader": lambda: DataLoader(opaque, **kept),
        "opaque data set": lambda: stoker.Loader(opaque, **kept),
        "DataLoader with stoker.compile": lambda: DataLoader(compiled, **kept),
        "DataLoader alone": lambda: DataLoader(ready, **kept),
        "DataLoader, collate_fn": lambda: DataLoader(opaque, collate_fn=collate, **kept),
        "opaque data set, collate_fn": lambda: stoker.Loader(opaque, collate_fn=collate, **kept),
    }


def rates(loader: Any) -> tuple[float, float, float]:
    """Samples a second and a second of CPU, and faults a sample. A turn ends with the work that the
    loader does ahead, so that the next has the machine."""
    faults_at_start, busy_at_start, start = faults(), cpu_ticks(), time.perf_counter()
    samples = sum(len(labels) for _images, labels in loader)
    end = ahead = time.perf_counter()
    own, before = counted(os.getpid(), TICKS), -1
    while (busy := cpu_ticks(with_trainer=False)) != before:
        before, ahead = busy, time.perf_counter()
        time.sleep(0.03)
    seconds = (ahead if isinstance(loader, stoker.Loader) else end) - start
    cpu_seconds = (own + busy - busy_at_start) / os.sysconf("SC_CLK_TCK")
    return samples / seconds, samples / cpu_seconds, (faults() - faults_at_start) / samples


def family(pid: int) -> list[int]:
    members = [pid]
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            members += [one for child in listing.read_text().split() for one in family(int(child))]
    return members


def cpu_ticks(with_trainer: bool = True) -> int:
    return sum(counted(pid, TICKS) for pid in family(os.getpid())[0 if with_trainer else 1 :])


def faults() -> int:
    return sum(counted(pid, FAULTS) for pid in family(os.getpid()))


def counted(pid: int, columns: slice) -> int:
    with suppress(OSError):
        stat = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return sum(map(int, stat[columns]))
    return 0


def mebibytes(path: str, *keys: str) -> float:
    with suppress(OSError):
        lines = Path(path).read_text().splitlines()
        return sum(int(line.split()[1]) for line in lines if line.startswith(keys)) / 1024
    return 0


def unmapped_shared_memory(pids: list[int]) -> float:
    """DataLoader's queue holds files that nobody maps."""
    sizes, mapped = {}, set()
    for pid in pids:
        with suppress(OSError):
            mapped |= {
                line.split()[4] for line in Path(f"/proc/{pid}/maps").read_text().splitlines()
            }
            for link in Path(f"/proc/{pid}/fd").iterdir():
                with suppress(OSError):
                    if os.readlink(link).startswith("/dev/shm/"):
                        sizes[str(link.stat().st_ino)] = link.stat().st_blocks / 2048
    return sum(size for inode, size in sizes.items() if inode not in mapped)


def memory_in_use() -> float:
    pids = family(os.getpid())
    files = (f"/proc/{pid}/smaps_rollup" for pid in pids)
    return unmapped_shared_memory(pids) + sum(
        mebibytes(f, "Pss_Anon:", "Pss_Shmem:") for f in files
    )


def peak_memory(make: Callable[[], Any], lets_fill: bool) -> float:
    gc.collect()
    before, seen, is_done = memory_in_use(), [], threading.Event()

    def watch() -> None:
        while not is_done.wait(0.1):
            seen.append(memory_in_use())

    watcher = threading.Thread(target=watch)
    watcher.start()
    start = time.perf_counter()
    for number, _batch in zip(range(MEMORY_BATCHES), make(), strict=False):
        if lets_fill and number == 2:
            time.sleep(1.5 * (time.perf_counter() - start))
    is_done.set()
    watcher.join()
    return max(seen) - before


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--photos", type=Path, default=PROJECT.parent / "shared/data/photos")
    parser.add_argument("--samples", type=int, default=2048, help="in an epoch")
    parser.add_argument("--rounds", type=int, default=2)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    data = Data(arguments.photos, arguments.samples, None, PROJECT / "build" / "bench")
    makers = contestants(data.folder)
    for name, other in MEMORY_PAIRS:
        for lets_fill, queue in ((False, "empty"), (True, "full")):
            ours, theirs = (peak_memory(makers[one], lets_fill) for one in (name, other))
            print(f"{name}, {queue} queue: {ours:.0f} MiB, against {theirs:.0f} (target: no more)")
    loaders = {name: make() for name, make in makers.items()}
    turns = [{n: rates(one) for n, one in loaders.items()} for _ in range(arguments.rounds + 1)][1:]
    for name in loaders:
        wall, cpu, pages = map(statistics.median, zip(*(turn[name] for turn in turns), strict=True))
        print(f"{name:32} {wall:7.0f} samples/s {cpu:7.0f} a CPU second {pages:5.0f} faults each")
    for name, other, target in RATIOS:
        wall, cpu = (statistics.median(t[name][by] / t[other][by] for t in turns) for by in (0, 1))
        print(f"{name} over {other}: {wall:.2f}, by CPU {cpu:.2f} (target: {target})")


if __name__ == "__main__":
    main()
