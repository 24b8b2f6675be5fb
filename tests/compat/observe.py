"""Runs a case on a build, and reduces what it gives to plain JSON."""

import hashlib
import json
import os
import shlex
import shutil
import subprocess
from collections import defaultdict
from pathlib import Path

import cases
import pytest
from harness import BUILD, split_frames
from PIL import Image

HERE = Path(__file__).resolve().parent

# info reports these, and their defaults follow the machine.
PINNED = {"STOKER_WORKERS": "2", "STOKER_PREFETCH": "3"}
if BUILD.name == "tsan":
    PINNED["STOKER_THREAD_POOL"] = "on"  # so that it watches every format and operator
# A source's index may change its layout, and a message its words.
FREE_TO_CHANGE = ("index_bytes", "message")


class Workplace:
    """A copy of the committed files, and the executable to run among them."""

    def __init__(self, executable, folder):
        self.executable = executable
        self.folder = folder
        self.data, self.released, self.out = (folder / n for n in ("data", "released", "out"))
        shutil.copytree(HERE / "data", self.data)
        shutil.copytree(HERE / "released", self.released)

    def run(self, command, statuses=(0,), pinned=PINNED):
        """Each run has an empty cache, and `out` holds only what it wrote."""
        for name in ("out", "cache"):
            shutil.rmtree(self.folder / name, ignore_errors=True)
        self.out.mkdir()
        result = subprocess.run(
            [self.executable, *shlex.split(command)],
            cwd=self.data,
            env=os.environ | pinned | {"XDG_CACHE_HOME": str(self.folder / "cache")},
            capture_output=True,
            timeout=300,
        )
        assert result.returncode in statuses, (command, result.stderr.decode())
        return result

    def stream(self, words):
        return self.run(f"run {words}").stdout


def skip_without_seek_index():
    if "avx2" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("the seek index needs AVX2")


def digest(data):
    return hashlib.sha256(data).hexdigest()[:12]


def digest_stream(stream):
    """That of all its bytes, and one for each tensor, to show what has changed."""
    parts = defaultdict(list)
    for frame in split_frames(stream):
        parts["(metadata)"].append(json.dumps(frame.metadata, sort_keys=True).encode())
        for name, tensor in frame.tensors.items():
            parts[name] += [f"{tensor.dtype}{tensor.shape}".encode(), tensor.tobytes()]
    digests = {name: digest(b"".join(parts[name]))[:6] for name in sorted(parts)}
    return {"(stream)": digest(stream)} | digests


def observe_stream(place, words):
    return digest_stream(place.stream(words))


def without_free_keys(members):
    return {key: value for key, value in members.items() if key not in FREE_TO_CHANGE}


def observe_report(place, command):
    result = place.run(f"{command} --json", statuses=(0, 1))
    report = json.loads(result.stdout, object_hook=without_free_keys)
    seek_files = {path.name: digest(path.read_bytes()) for path in place.out.glob("*.seek")}
    return {"(status)": result.returncode} | report | seek_files


def observe_pack(place, words):
    report = observe_report(place, f"pack {words}")
    return report | {path.name: digest(path.read_bytes()) for path in sorted(place.out.iterdir())}


def observe_pixel_pack(place, words):
    place.run(f"pack {words} --output ../pixels.tar --overwrite")
    return observe_stream(place, "../pixels.tar --emit key")


def observe_preview(place, words):
    place.run(f"preview {words} --output ../out/sheet.png")
    with Image.open(place.out / "sheet.png") as sheet:
        return {"size": list(sheet.size), "pixels": digest(sheet.convert("RGB").tobytes())}


# For each file of recorded/, how to observe its cases.
KINDS = {
    "streams": (observe_stream, cases.STREAMS),
    "reports": (observe_report, cases.REPORTS),
    "packs": (observe_pack, cases.PACKS),
    "pixel_packs": (observe_pixel_pack, cases.PIXEL_PACKS),
    "previews": (observe_preview, cases.PREVIEWS),
}


def read_recorded(kind):
    return json.loads((HERE / "recorded" / f"{kind}.json").read_text())


def without_additions(new, old):
    """`new`, less the keys at any depth that `old` lacks."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: without_additions(new[key], old[key]) for key in new if key in old}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return [without_additions(*pair) for pair in zip(new, old, strict=True)]
    return new
