"""Runs suites of loaders turn by turn, and prints their ratios. Start it through bench/run."""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from contestant import ENVIRONMENTS, Contestant
from data import Data
from record import Period, Record, equal_parts
from report import PROJECT, RESULTS, table, verdicts
from suites import DEFAULT_SUITES, SUITES, Entry

# Short, so that the machine's drift reaches all loaders alike. Stopping one takes microseconds.
TURN_SECONDS = 0.2
ROUNDS = 8
PEER_PACKAGES = {
    "dali": ["nvidia_dali_cuda120"],
    "torch": ["torch", "torchvision", "pillow", "webdataset"],
    "pillow-simd": ["pillow_simd"],
}


def add_common_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--photos",
        type=Path,
        default=PROJECT.parent / "shared/data/photos",
        help="class folders of JPEG photos",
    )
    parser.add_argument("--small", type=Path, help="class folders of 32x32 images, such as CIFAR")
    parser.add_argument("--samples", type=int, default=2000, help="in an epoch: 1000 a core is apt")
    parser.add_argument("--workers", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--seconds", type=float, help="of each suite, in place of its own")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    names = f"of {', '.join(SUITES)}; or remote or tables, alone. [{' '.join(DEFAULT_SUITES)}]"
    parser.add_argument("suites", nargs="*", help=names)
    add_common_arguments(parser)
    parser.add_argument("--prepare", action="store_true", help="only install, build and copy")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - SUITES.keys():
        parser.error(f"no suite is named {unknown.pop()}")
    return arguments


def data_for(arguments: argparse.Namespace) -> Data:
    small = arguments.small and arguments.small.resolve()
    return Data(arguments.photos.resolve(), arguments.samples, small, RESULTS)


def is_installed(entry: Entry) -> bool:
    found = (ENVIRONMENTS / entry.environment / "requirements.txt").exists()
    if not found:
        print(f"{entry.name} is left out: it is not installed", file=sys.stderr)
    return found


def take_turns(contestants: list[Contestant], seconds: float, turn_seconds: float) -> Period:
    start = time.monotonic()
    for _, end in equal_parts((start, start + seconds), ROUNDS):
        while time.monotonic() < end:
            for contestant in contestants:
                contestant.take_turn(turn_seconds * contestant.entry.share)
        for contestant in contestants:
            contestant.note_memory()
    return start, time.monotonic()


def compared(record: Record, base: Record, rounds: list[Period]) -> dict[str, Any]:
    """Each round's rate against the baseline's in the same period."""
    pairs = [(record.rate(period), base.rate(period)) for period in rounds]
    ratios = [own / other for own, other in pairs if own and other]
    if len(ratios) < 2:
        return {"ratio": None}
    middle = len(ratios) // 2
    return {
        "rate": statistics.median(own for own, _ in pairs if own),
        "ratio": statistics.median(ratios),
        "ratios": ratios,
        "halves": [statistics.median(ratios[:middle]), statistics.median(ratios[middle:])],
    }


def summarise(contestants: list[Contestant], whole: Period) -> list[dict[str, Any]]:
    records = {contestant: contestant.record() for contestant in contestants}
    rows = []
    for contestant, record in records.items():
        entry = contestant.entry
        rivals = [c for c in contestants if c.entry.group == entry.group and c.entry.is_baseline]
        base = max(rivals, key=lambda rival: records[rival].rate(whole) or 0)
        rounds = record.whole_runs if entry.timed_epochs else equal_parts(whole, ROUNDS)
        cpu_seconds = contestant.cpu_seconds() - contestant.cpu_seconds_when_ready
        row = {name: getattr(entry, name) for name in ("group", "name", "shortcut", "target")}
        row |= {"against": base.entry.name, "busy_cores": cpu_seconds / record.seconds}
        row |= {"memory_mb": contestant.peak_bytes / 1e6}
        rows.append(row | compared(record, records[base], rounds))
    return rows


def describe_machine(workers: int) -> str:
    cpu = Path("/proc/cpuinfo").read_text()
    model = re.search(r"model name\s*: (.*)", cpu)
    name = re.sub(r"\((R|TM)\)| Processor", "", model[1]) if model else os.uname().machine
    return f"{workers} cores of an {name} {'with' if 'avx512f' in cpu else 'without'} AVX-512"


def find_versions(entries: list[Entry]) -> dict[str, str]:
    words = ["git", "describe", "--always", "--dirty"]
    commit = subprocess.run(words, cwd=PROJECT, capture_output=True, text=True).stdout.strip()
    versions = {"Stoker": commit}
    for environment in sorted({entry.environment for entry in entries}):
        for package in PEER_PACKAGES.get(environment, []):
            for path in (ENVIRONMENTS / environment).glob(f"lib/*/*/{package}-*.dist-info"):
                versions[package.replace("_", "-")] = path.stem.partition("-")[2]
    return versions


def run_suite(
    entries: list[Entry],
    workers: int,
    seconds: float,
    data: Data,
    turn_seconds: float = TURN_SECONDS,
) -> dict[str, Any]:
    entries = list(filter(is_installed, entries))
    os.sync()  # or new copies would be written out during the turns
    with ExitStack() as running:
        contestants = []
        for entry in entries:
            contestants.append(Contestant(entry, workers, data.work))
            running.callback(contestants[-1].stop)
        for contestant in contestants:
            contestant.wait_until_ready()
        print(f"{len(entries)} loaders take turns for {seconds:.0f} s", file=sys.stderr)
        rows = summarise(contestants, take_turns(contestants, seconds, turn_seconds))
    return {"machine": describe_machine(workers), "versions": find_versions(entries), "rows": rows}


def publish(suite: str, result: dict[str, Any]) -> None:
    (RESULTS / f"{suite}.json").write_text(json.dumps(result, indent=1))
    print(f"\n## {suite}\n\n{table(result)}\n\n{verdicts(result['rows'])}", flush=True)


def main() -> None:
    arguments = parse_arguments()
    data = data_for(arguments)
    for name in arguments.suites or DEFAULT_SUITES:
        suite = SUITES[name]
        entries = suite.entries(data, arguments.workers)
        if not arguments.prepare:
            seconds = arguments.seconds or suite.seconds
            publish(name, run_suite(entries, arguments.workers, seconds, data))


if __name__ == "__main__":
    main()
