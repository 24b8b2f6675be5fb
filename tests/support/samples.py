"""A whole source as plain lists, and its refusal as one line."""

from pathlib import Path

import pytest
from harness import joined, run, stoker


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    """Each test of a module that imports this runs in its own folder, so that names are short."""
    monkeypatch.chdir(tmp_path)


def write(name, data):
    Path(name).write_bytes(data)
    return name


def read_all(*words, emit="key", **options):
    """`label`, and each field of `emit`: text, but for `bytes`. Images may differ in size."""
    batches = run(*words, "--emit", emit, "--batchify", "list", "--workers", 0, **options)
    samples = {}
    for name in (item.split("=")[0] for item in emit.split(",")):
        rows = [row.tobytes() for batch in batches for row in batch.ragged(name)]
        samples[name] = rows if name == "bytes" else [row.decode() for row in rows]
    if "label" in batches[0].tensors:
        samples["label"] = joined(batches, "label").tolist()
    return samples


def refusal(*words, status=1, command="run", **options):
    lines = stoker(command, *words, status=status, **options).stderr.splitlines()
    assert len(lines) == 1, lines
    return lines[0]
