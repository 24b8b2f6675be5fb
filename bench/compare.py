"""Runs suites of loaders turn by turn, and prints their ratios. Start it through bench/run."""

import argparse
import json
import os
import statistics
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from chart import draw_chart
from contestant import ENVIRONMENTS, Contestant
from data import Data
from suites import SUITES, Entry

PROJECT = Path(__file__).resolve().parents[1]


def add_common_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--photos",
        type=Path,
        default=PROJECT.parent / "shared/data/photos",
        help="class folders of JPEG photos",
    )
    parser.add_argument("--workers", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=1.5, help="of each turn")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"of {', '.join(SUITES)}; all unless given")
    add_common_arguments(parser)
    parser.add_argument("--small", type=Path, help="class folders of 32x32 images, such as CIFAR")
    parser.add_argument("--chart", type=Path, default=PROJECT / "build/bench/train.png")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - SUITES.keys():
        parser.error(f"no suite is named {unknown.pop()}")
    return arguments


def start(entry: Entry, workers: int, work: Path, running: ExitStack) -> Contestant | None:
    if not (ENVIRONMENTS / entry.environment / "requirements.txt").exists():
        print(f"{entry.name} is left out: it is not installed", file=sys.stderr)
        return None
    contestant = Contestant(entry, workers, work)
    running.callback(contestant.stop)
    if contestant.reply() is None:
        print(f"{entry.name} is left out: it failed; see {contestant.log}", file=sys.stderr)
        return None
    contestant.settle()
    return contestant


def run_suite(
    entries: list[Entry], arguments: argparse.Namespace, work: Path
) -> list[dict[str, Any]]:
    with ExitStack() as running:
        started = [start(entry, arguments.workers, work, running) for entry in entries]
        contestants = [contestant for contestant in started if contestant]
        for _ in range(arguments.rounds):
            for contestant in contestants:
                contestant.take_turn(arguments.seconds)
    rows = [contestant.summary() for contestant in contestants]
    baseline = max((row for row in rows if row["is_baseline"]), key=lambda row: row["rate"])
    for row in rows:
        ratios = [own / base for own, base in zip(row["rates"], baseline["rates"], strict=True)]
        row |= {"ratio": statistics.median(ratios), "ratio_range": [min(ratios), max(ratios)]}
    return rows


def print_table(suite: str, rows: list[dict[str, Any]]) -> None:
    print(f"\n| {suite} | Images a second | Ratio (range) | CPU us an image | Memory MB |")
    print("|---|--:|--:|--:|--:|")
    for row in rows:
        name = row["name"] + (f" ({row['shortcut']})" if row["shortcut"] else "")
        ratio = "{:.2f} ({:.2f}-{:.2f})".format(row["ratio"], *row["ratio_range"])
        costs = f"{row['cpu_us']:,.0f} | {row['memory_mb']:,.0f}"
        print(f"| {name} | {row['rate']:,.0f} | {ratio} | {costs} |", flush=True)


def main() -> None:
    arguments = parse_arguments()
    small = arguments.small and arguments.small.resolve()
    data = Data(arguments.photos.resolve(), small, PROJECT / "build" / "bench")
    for suite in arguments.suites or SUITES:
        rows = run_suite(SUITES[suite](data), arguments, data.work)
        print_table(suite, rows)
        (data.work / f"{suite}.json").write_text(json.dumps(rows, indent=1))
        if suite == "train":
            title = f"ImageNet training recipe on {arguments.workers} cores: images a second"
            draw_chart(rows, title, arguments.chart)


if __name__ == "__main__":
    main()
