"""Small loaders, and the processes behind them."""

import time
from pathlib import Path

import stoker


def small_loader(source, **options):
    defaults = {"batch_size": 4, "transform": "RandomResizedCrop(8)", "workers": 1}
    return stoker.Loader(source, **defaults | options)


def indices(batches):
    return [batch["index"].tolist() for batch in batches]


def contents(batches):
    return [(b.epoch, b.number, b["index"].tolist(), b["image"].tobytes()) for b in batches]


def running_parents():
    """Each running process's parent."""
    parents = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, parent = path.read_text().rpartition(")")[2].split()[:2]
        except (OSError, ValueError):
            continue
        if state != "Z":
            parents[int(path.parent.name)] = int(parent)
    return parents


def descendants(pid):
    """The nearest first."""
    parents, found = running_parents(), [pid]
    for ancestor in found:
        found += [child for child, parent in parents.items() if parent == ancestor]
    return found[1:]


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def wait_until_gone(pids):
    assert pids
    wait_until(lambda: not running_parents().keys() & pids)
