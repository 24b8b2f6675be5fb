"""Runs the built executable, and reads its frames with the real safetensors library."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import safetensors
from PIL import Image

PROJECT = Path(__file__).resolve().parents[2]
SHARED_DATA = PROJECT.parent / "shared" / "data"
BUILD = PROJECT / "build" / os.environ.get("TEST_PRESET", "dev")
STOKER = BUILD / "bin" / "stoker"

DTYPES = {"BOOL": "?", "BF16": "<u2"} | {
    f"{kind}{8 * size}": f"<{kind.lower()}{size}" for kind in "UIF" for size in (1, 2, 4, 8)
}

every_mode = pytest.mark.parametrize("mode", ["--workers=2", "--thread-pool", "--workers=0"])


@dataclass
class Frame:
    tensors: dict
    metadata: dict

    def __getitem__(self, name):
        return self.tensors[name]

    def ragged(self, name):
        return np.split(self[f"{name}.values"], self[f"{name}.offsets"][1:])[:-1]

    def texts(self, name):
        return [row.tobytes().decode() for row in self.ragged(name)]


def stoker(*words, env=None, status=0, **options):
    """Runs a command, checks its exit status, and returns it with `stderr` as text."""
    environment = os.environ | {name: str(value) for name, value in (env or {}).items()}
    result = subprocess.run(
        [STOKER, *map(str, words)], capture_output=True, env=environment, timeout=300, **options
    )
    result.stderr = result.stderr.decode(errors="replace")
    assert result.returncode == status, result.stderr
    return result


def report(*words, **options):
    return json.loads(stoker(*words, "--json", **options).stdout)


def split_frames(stream):
    """Every frame of a stream, the end frame too. BF16 comes as its bits."""
    frames, at = [], 0
    while at < len(stream):
        header_size = int.from_bytes(stream[at : at + 8], "little")
        header = json.loads(stream[at + 8 : at + 8 + header_size])
        metadata = header.pop("__metadata__")
        data_size = max((tensor["data_offsets"][1] for tensor in header.values()), default=0)
        end = at + 8 + header_size + data_size
        tensors = {
            name: np.frombuffer(tensor["data"], DTYPES[tensor["dtype"]]).reshape(tensor["shape"])
            for name, tensor in safetensors.deserialize(stream[at:end])
        }
        frames.append(Frame(tensors, metadata))
        at = end
    return frames


def run(*words, **options):
    """The batches of a `stoker run` that succeeds."""
    *batches, end = split_frames(stoker("run", *words, **options).stdout)
    assert end.metadata["end"] == "1"
    return batches


def joined(batches, name):
    return np.concatenate([batch[name] for batch in batches])


def make_picture(seed, width, height):
    """Smooth colour with noise on it, so that resizing and flips show."""
    random = np.random.default_rng(seed)
    coarse = Image.fromarray(random.integers(0, 256, (5, 6, 3), dtype=np.uint8))
    smooth = np.asarray(coarse.resize((width, height), Image.Resampling.BICUBIC))
    noisy = smooth + random.normal(0, 12, smooth.shape)
    return Image.fromarray(noisy.clip(0, 255).astype(np.uint8))


def write_class_folders(root, count, size=None, classes=("ant", "bee", "cat")):
    """Sample i is CLASS/iiii.jpg, with the classes in equal runs."""
    for i in range(count):
        path = root / classes[i * len(classes) // count] / f"{i:04}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        width, height = size or (48 + i * 7 % 50, 40 + i * 11 % 45)
        make_picture(i, width, height).save(path, quality=90, subsampling=i % 3)
    return root
