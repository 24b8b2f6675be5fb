"""The files that the release wrote still serve. test_results.py reads its packed sets."""

import json
import struct
from itertools import pairwise

import cases
import programs
import pytest
import stoker
import xxhash
from harness import split_frames
from interface import describe_batches
from observe import HERE, observe_stream, read_recorded, skip_without_seek_index

STATES = json.loads((HERE / "released" / "states.json").read_text())
STREAMS = read_recorded("streams")


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("suffix", [".stream", ""], ids=["stream", "folder"])
@pytest.mark.parametrize("name", cases.FRAMES)
def test_frames_are_read(place, name, suffix):
    batches = stoker.read(place.released / "frames" / f"{name}{suffix}")
    assert describe_batches(batches) == read_recorded("frames")[name]


@pytest.mark.parametrize("name", cases.FRAMES)
def test_frames_are_written_alike(place, name):
    place.stream(f"{cases.FRAMES[name]} --output ../out/frames")
    assert files_in(place.out / "frames") == files_in(place.released / "frames" / name)


@pytest.mark.parametrize("name", cases.RESUMED)
def test_a_state_resumes(place, name):
    whole = place.stream(cases.STREAMS[name])
    rest = place.stream(f"{cases.STREAMS[name]} --resume {STATES[name]}")
    assert whole.endswith(rest)
    assert len(split_frames(rest)) == len(split_frames(whole)) - 1 > 1


def test_a_loaders_state_resumes(place):
    batches = programs.resume_loader(place, stoker, STATES["Loader"])
    assert batches == read_recorded("programs")["loader"]


@pytest.mark.parametrize("name", cases.INDEXED)
def test_an_index_opens_or_is_rebuilt(place, name):
    assert any((place.released / "indexes").glob(f"{name}*"))
    words = f"{cases.STREAMS[name]} --index ../released/indexes/{name}"
    assert observe_stream(place, words) == STREAMS[name]


def brighten_entries(index, images):
    """Changes each point's first DC predictor, and signs the entry again: docs/fast-jpeg.md."""
    index = bytearray(index)
    offsets = struct.unpack_from(f"<{len(images) + 1}Q", index, 32)
    for image, (start, end) in zip(images, pairwise(offsets), strict=True):
        assert end > start
        for at in range(start + 10, end, 8):
            struct.pack_into("<Q", index, at, struct.unpack_from("<Q", index, at)[0] + (9 << 28))
        seed = xxhash.xxh3_64_intdigest(image.read_bytes())
        signature = xxhash.xxh3_64_intdigest(bytes(index[start + 8 : end]), seed)
        struct.pack_into("<Q", index, start, signature)
    return index


def test_the_seek_index_is_used(place, tmp_path):
    """An honest one changes only the speed, so this one is made to change pixels."""
    skip_without_seek_index()
    released = (HERE / "released" / "indexes" / "seek.seek").read_bytes()
    images = sorted((place.data / "large").glob("*/*.jpg"))
    (tmp_path / "index.seek").write_bytes(brighten_entries(released, images))
    found = observe_stream(place, f"{cases.STREAMS['seek']} --index {tmp_path}/index")
    assert found["image"] != STREAMS["seek"]["image"]
