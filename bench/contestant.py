"""A loader in a process group of its own, which is stopped between its turns."""

import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import psutil
from record import Record
from suites import Entry

BENCH = Path(__file__).resolve().parent
ENVIRONMENTS = BENCH.parent / "build" / "envs"


class Contestant:
    def __init__(self, entry: Entry, workers: int, work: Path) -> None:
        self.entry = entry
        self.turns: list[tuple[float, float]] = []
        self.peak_bytes = 0
        self.cpu_seconds_when_ready = 0.0
        stem = f"{entry.group} {entry.recipe} {entry.name}".strip()
        self.log, self.progress = work / f"{stem}.log", work / f"{stem}.progress"
        job = {"source": str(entry.source), "workers": entry.workers or workers}
        passed = ("recipe", "batch_size", "warm_batches", "timed_epochs", "options")
        job |= {name: getattr(entry, name) for name in passed}
        python = ENVIRONMENTS / entry.environment / "bin" / "python"
        # A cache folder of its own, so that Stoker has a seek index only where it is given one.
        variables = os.environ | {"XDG_CACHE_HOME": str(work / "cache"), "OMP_NUM_THREADS": "1"}
        if entry.module == "with_mxnet" and not entry.options.get("gluon"):
            del variables["OMP_NUM_THREADS"]  # its workers are OpenMP's
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [python, "-m", "loaders", entry.module, json.dumps(job), self.progress],
                cwd=BENCH,
                env=variables,
                process_group=0,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def check_alive(self) -> None:
        if self.process.poll() is not None:
            raise SystemExit(f"{self.entry.name} failed; see {self.log}")

    def wait_until_ready(self) -> None:
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        self.check_alive()
        self.cpu_seconds_when_ready = self.cpu_seconds()

    def take_turn(self, seconds: float) -> None:
        start = time.monotonic()
        os.killpg(self.process.pid, signal.SIGCONT)
        time.sleep(seconds)
        os.killpg(self.process.pid, signal.SIGSTOP)
        self.turns.append((start, time.monotonic()))
        # No waiting for the stop: a process that is in vfork stops only once its child runs again.
        self.check_alive()

    def family(self) -> list[psutil.Process]:
        leader = psutil.Process(self.process.pid)
        return [leader, *leader.children(recursive=True)]

    def cpu_seconds(self) -> float:
        return sum(sum(process.cpu_times()[:4]) for process in self.family())

    def note_memory(self) -> None:
        with contextlib.suppress(psutil.NoSuchProcess):  # between two runs
            in_use = sum(process.memory_full_info().pss for process in self.family())
            self.peak_bytes = max(self.peak_bytes, in_use)

    def record(self) -> Record:
        return Record(self.turns, self.progress.read_text())

    def stop(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
