"""A loader in a process of its own, which stays warm and idle between its turns."""

import contextlib
import json
import os
import signal
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any

import psutil
from suites import Entry

BENCH = Path(__file__).resolve().parent
ENVIRONMENTS = BENCH.parent / "build" / "envs"


class Contestant:
    def __init__(self, entry: Entry, workers: int, work: Path) -> None:
        self.entry = entry
        self.rates: list[float] = []
        self.cpu_microseconds: list[float] = []
        self.peak_bytes = 0
        self.log = work / f"{entry.recipe} {entry.name}.log"
        job = {"source": str(entry.source), "recipe": entry.recipe, "workers": workers}
        job |= {"batch_size": entry.batch_size, "options": entry.options}
        python = ENVIRONMENTS / entry.environment / "bin" / "python"
        # An empty cache folder, so that Stoker has a seek index only where it is given one.
        variables = os.environ | {"XDG_CACHE_HOME": str(work / "cache"), "OMP_NUM_THREADS": "1"}
        if entry.module == "with_mxnet" and not entry.options.get("gluon"):
            del variables["OMP_NUM_THREADS"]  # its workers are OpenMP's
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [python, "-m", "loaders", entry.module, json.dumps(job)],
                cwd=BENCH,
                env=variables,
                text=True,
                bufsize=1,
                start_new_session=True,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
            )

    def reply(self) -> Any:
        """None if it has died."""
        assert self.process.stdout
        return json.loads(self.process.stdout.readline() or "null")

    def family(self) -> list[psutil.Process]:
        leader = psutil.Process(self.process.pid)
        return [leader, *leader.children(recursive=True)]

    def cpu_seconds(self) -> float:
        return sum(sum(process.cpu_times()[:4]) for process in self.family())

    def settle(self) -> float:
        """Waits until it has filled its queues, and returns its CPU seconds."""
        used = self.cpu_seconds()
        for _ in range(100):
            time.sleep(0.1)
            before, used = used, self.cpu_seconds()
            if used - before < 0.015:
                break
        return used

    def take_turn(self, seconds: float) -> None:
        before = self.cpu_seconds()
        print(seconds, file=self.process.stdin)
        result = self.reply()
        if result is None:
            raise SystemExit(f"{self.entry.name} died; see {self.log}")
        self.rates.append(result["rate"])
        self.cpu_microseconds.append((self.settle() - before) / result["images"] * 1e6)
        in_use = sum(process.memory_full_info().pss for process in self.family())
        self.peak_bytes = max(self.peak_bytes, in_use)

    def summary(self) -> dict[str, Any]:
        return {
            "name": self.entry.name,
            "is_baseline": self.entry.is_baseline,
            "shortcut": self.entry.shortcut,
            "rate": statistics.median(self.rates),
            "rates": self.rates,
            "cpu_us": statistics.median(self.cpu_microseconds),
            "memory_mb": self.peak_bytes / 1e6,
        }

    def stop(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
