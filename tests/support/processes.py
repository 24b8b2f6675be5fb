"""Looks at running processes through /proc."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

from harness import STOKER


def stat_fields(pid):
    """From the state on: the third field of /proc/PID/stat is the first here."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def group_members(group):
    """The live processes of a process group, as {pid: name}."""
    members = {}
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError, IndexError):
            state, _, its_group = stat_fields(entry.name)[:3]
            if int(its_group) == group and state != "Z":
                members[int(entry.name)] = (entry / "comm").read_text().strip()
    return members


def named(process, name):
    return sorted(pid for pid, its_name in group_members(process.pid).items() if its_name == name)


def thread_count(pid):
    """Without the kernel's own helpers for io_uring."""
    names = (path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/comm"))
    return sum(not name.startswith("iou-") for name in names)


def cpu_ticks(pid):
    return sum(map(int, stat_fields(pid)[11:13]))


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.01)
    return result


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
