"""Looks at running processes through /proc."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from harness import STOKER

PATIENCE_SECONDS = 120


class Process(NamedTuple):
    pid: int
    name: str
    parent: int
    group: int


def stat_fields(pid):
    """From the state on: the third field of /proc/PID/stat is the first here."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def live_processes():
    """Yields a Process for each that is no zombie."""
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError, ValueError):
            head, _, fields = path.read_text().rpartition(")")
            state, parent, group = fields.split()[:3]
            if state != "Z":
                yield Process(
                    int(path.parent.name), head.partition("(")[2], int(parent), int(group)
                )


def group_members(group):
    """The live processes of a process group, as {pid: name}."""
    return {each.pid: each.name for each in live_processes() if each.group == group}


def descendants(pid):
    """The nearest first."""
    processes, found = list(live_processes()), [pid]
    for ancestor in found:
        found += [each.pid for each in processes if each.parent == ancestor]
    return found[1:]


def named(process, name):
    return sorted(pid for pid, its_name in group_members(process.pid).items() if its_name == name)


def thread_count(pid):
    """Without the kernel's own helpers for io_uring."""
    names = (path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/comm"))
    return sum(not name.startswith("iou-") for name in names)


def cpu_ticks(pid):
    return sum(map(int, stat_fields(pid)[11:13]))


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.01)
    return result


def wait_until_gone(pids):
    assert pids
    wait_until(lambda: not any(each.pid in pids for each in live_processes()))


@contextlib.contextmanager
def started(*words, env=None, stdout=subprocess.PIPE):
    """`stoker run` in a process group of its own, which is killed at the end."""
    process = subprocess.Popen(
        [STOKER, "run", *map(str, words)],
        stdout=stdout,
        stderr=subprocess.PIPE,
        env=os.environ | (env or {}),
        start_new_session=True,
    )
    with process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
