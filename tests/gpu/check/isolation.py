"""Runs each check in a forked process, where it has its own CUDA context and may hang."""

import contextlib
import enum
import importlib
import multiprocessing
import os
import signal
import time
import traceback
from multiprocessing.connection import wait

SECONDS_EACH = 120


class Outcome(enum.Enum):
    PASSED = "passed"
    SKIPPED = "skipped"
    FAILED = "FAILED"


class SkippedError(Exception):
    """Its text says why."""


def require(module):
    try:
        return importlib.import_module(module)
    except ImportError:
        raise SkippedError(f"{module} isn't installed") from None


def _attempt(check, results):
    os.setpgid(0, 0)
    try:
        results.send((Outcome.PASSED, check() or ""))
    except SkippedError as reason:
        results.send((Outcome.SKIPPED, str(reason)))
    except Exception as error:
        traceback.print_exc()
        place = traceback.extract_tb(error.__traceback__)[-1]
        results.send((Outcome.FAILED, f"{error!r:.300} at {place.name}:{place.lineno}"))


class _Attempt:
    def __init__(self, name, check):
        self.name, self.deadline = name, time.monotonic() + SECONDS_EACH
        self.results, theirs = multiprocessing.Pipe(duplex=False)
        self.process = multiprocessing.get_context("fork").Process(
            target=_attempt, args=(check, theirs)
        )
        self.process.start()

    def is_over(self):
        return not self.process.is_alive() or time.monotonic() > self.deadline

    def finish(self):
        status = self.process.exitcode
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.join()
        if status is None:
            return self.name, Outcome.FAILED, f"it took over {SECONDS_EACH} s"
        if status != 0:
            return self.name, Outcome.FAILED, f"its process ended with status {status}"
        return self.name, *self.results.recv()


def run_isolated(checks, at_once):
    """Yields each one's name, outcome and text. CUDA must not have been initialised."""
    waiting, running = list(checks.items()), []
    while waiting or running:
        while waiting and len(running) < at_once:
            running.append(_Attempt(*waiting.pop(0)))
        wait([attempt.process.sentinel for attempt in running], timeout=1)
        for attempt in [attempt for attempt in running if attempt.is_over()]:
            running.remove(attempt)
            yield attempt.finish()
