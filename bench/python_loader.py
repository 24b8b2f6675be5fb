"""Measures stoker.Loader: its rate against `stoker run > /dev/null`, the trainer's CPU time for a
batch, and the memory of trainer and engine over many epochs.

    python bench/python_loader.py FOLDER [--framework torch] [--json]

The `stoker` on PATH is the one measured. Both rates count the engine's start and end.
"""

import argparse
import json
import os
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any

import stoker

WARM_EPOCHS = 10


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("source")
    parser.add_argument("--preset", default="imagenet-train")
    parser.add_argument("--batch-size", type=int, default=64)
    parser.add_argument("--framework", default="numpy")
    parser.add_argument("--samples", type=int, default=10_000, help="at least, in each timed run")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--memory-epochs", type=int, default=100)
    parser.add_argument("--json", action="store_true")
    return parser.parse_args()


def make_loader(arguments: argparse.Namespace) -> stoker.Loader:
    return stoker.Loader(
        arguments.source,
        arguments.batch_size,
        preset=arguments.preset,
        framework=arguments.framework,
    )


def consume_epoch(loader: stoker.Loader) -> int:
    """Takes each batch as a training loop does, and returns how many there were."""
    return sum(1 for _images, _labels in loader)


def time_command(arguments: argparse.Namespace, epochs: int) -> float:
    words = ["stoker", "run", arguments.source, f"--preset={arguments.preset}", "--quiet"]
    words += [f"--batch-size={arguments.batch_size}", f"--epochs={epochs}"]
    start = time.perf_counter()
    subprocess.run(words, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def time_loader(arguments: argparse.Namespace, epochs: int) -> tuple[float, float]:
    """The seconds in all, and this thread's CPU seconds for each batch after the first epoch."""
    loader = make_loader(arguments)
    start = time.perf_counter()
    with loader:
        consume_epoch(loader)
        cpu_start = time.thread_time()
        batches = sum(consume_epoch(loader) for _ in range(epochs - 1))
        cpu = time.thread_time() - cpu_start
    return time.perf_counter() - start, cpu / batches


def family_megabytes(pid: int) -> float:
    """Of a process and its descendants, with shared pages counted once."""
    process = Path("/proc", str(pid))
    lines = (process / "smaps_rollup").read_text().splitlines()
    own = next(int(line.split()[1]) for line in lines if line.startswith("Pss:")) * 1024 / 1e6
    lists = (path.read_text() for path in process.glob("task/*/children"))
    return own + sum(family_megabytes(int(child)) for text in lists for child in text.split())


def measure_memory(arguments: argparse.Namespace) -> list[float]:
    """Megabytes once warm, and after `--memory-epochs` more."""
    readings = []
    with make_loader(arguments) as loader:
        for epochs in (WARM_EPOCHS, arguments.memory_epochs):
            for _ in range(epochs):
                consume_epoch(loader)
            readings.append(family_megabytes(os.getpid()))
    return readings


def measure(arguments: argparse.Namespace) -> dict[str, Any]:
    with make_loader(arguments) as loader:
        epoch_samples = sum(len(batch["index"]) for batch in loader)
    epochs = max(2, -(-arguments.samples // epoch_samples))
    rounds = [
        (time_command(arguments, epochs), *time_loader(arguments, epochs))
        for _ in range(arguments.rounds)
    ]
    command_seconds, loader_seconds, cpu_seconds = map(statistics.median, zip(*rounds, strict=True))
    warm, later = measure_memory(arguments)
    return {
        "command_images_per_second": epochs * epoch_samples / command_seconds,
        "loader_images_per_second": epochs * epoch_samples / loader_seconds,
        "loader_over_command": statistics.median(command / loader for command, loader, _ in rounds),
        "trainer_cpu_microseconds_per_batch": cpu_seconds * 1e6,
        "megabytes_when_warm": warm,
        f"megabytes_{arguments.memory_epochs}_epochs_later": later,
    }


def main() -> None:
    arguments = parse_arguments()
    figures = measure(arguments)
    if arguments.json:
        print(json.dumps(figures))
        return
    for name, value in figures.items():
        print(f"{name.replace('_', ' '):40}{value:10.2f}")


if __name__ == "__main__":
    main()
