"""stoker.read(), on frames from the real safetensors library and from `stoker run`."""

import io
import json
import pickle
import subprocess
import sys

import harness
import numpy as np
import pytest
import safetensors.numpy
import stoker

END = safetensors.numpy.save({}, {"stoker": "1", "end": "1"})
SMALL = ("--transform", "Resize((8, 8))", "--batch-size", 4)


def frame(number=0, **tensors):
    metadata = {"stoker": "1", "epoch": "0", "batch": str(number), "state": "s", "new": "x"}
    return safetensors.numpy.save(tensors, metadata)


def raw_frame(tensors, data=b"", version="1"):
    metadata = {"stoker": version, "epoch": "0", "batch": "0", "state": "s"}
    header = json.dumps(tensors | {"__metadata__": metadata}).encode()
    return len(header).to_bytes(8, "little") + header + data


def only_batch(**tensors):
    (batch,) = stoker.read(io.BytesIO(frame(**tensors) + END))
    return batch


def ragged(name, rows):
    offsets = np.cumsum([0, *map(len, rows)])
    rows = [np.frombuffer(row, np.uint8) if isinstance(row, bytes) else row for row in rows]
    return {f"{name}.values": np.concatenate(rows), f"{name}.offsets": offsets}


def test_a_batch_unpacks_and_has_fields():
    image, label = np.arange(24, dtype="f4").reshape(2, 3, 2, 2), np.array([5, 6])
    batch = only_batch(number=3, image=image, label=label)
    images, labels = batch
    assert np.array_equal(images, image) and np.array_equal(labels, label)
    assert batch[0] is images is batch["image"] and batch[-1] is labels and len(batch) == 2
    assert (batch.epoch, batch.number, batch.state) == (0, 3, "s")
    assert sorted(dict(batch)) == ["image", "label"] and "crop" not in batch
    images += 1
    assert pickle.loads(pickle.dumps(batch))["image"][0, 0, 0, 0] == 1
    with pytest.raises(KeyError, match="no 'crop'"):
        batch["crop"]
    assert only_batch(image=image)[1] is None


def test_ragged_fields_and_views_are_lists():
    boxes = [np.ones((2, 4), "f4"), np.ones((0, 4), "f4")]
    batch = only_batch(
        **ragged("key", ["é".encode(), b"\xff"]),
        **ragged("txt", [b"", b"a cat"]),
        **ragged("bytes", [b"P1", b"P2"]),
        **ragged("jpg", [b"\xff\xd8", b"a"]),
        **ragged("boxes", boxes),
        **ragged("image", [np.zeros(6, "u1"), np.ones(3, "u1")]),
        **{"image.shapes": np.array([[3, 1, 2], [3, 1, 1]])},
        **{"crop.0": np.zeros((2, 5), "i4"), "crop.1": np.ones((2, 5), "i4")},
    )
    assert batch["key"] == ["é", "\udcff"] and batch["txt"] == ["", "a cat"]
    assert batch["bytes"] == [b"P1", b"P2"] and batch["jpg"] == [b"\xff\xd8", b"a"]
    assert [rows.shape for rows in batch["boxes"]] == [(2, 4), (0, 4)]
    assert [image.shape for image in batch["image"]] == [(3, 1, 2), (3, 1, 1)]
    assert [view[0, 0] for view in batch["crop"]] == [0, 1]
    assert batch["txt.offsets"].tolist() == [0, 0, 5]


def test_bfloat16_has_its_values_and_unknown_types_are_ignored():
    tensors = {
        "image": {"dtype": "BF16", "shape": [2], "data_offsets": [0, 4]},
        "later": {"dtype": "F8_E5M2", "shape": [4], "data_offsets": [4, 8]},
    }
    stream = raw_frame(tensors, np.array([0x3FC0, 0xC000, 0, 0], "<u2").tobytes()) + END
    (batch,) = stoker.read(io.BytesIO(stream))
    assert batch.keys() == ["image"] and batch["image"].astype("f4").tolist() == [1.5, -2]


def test_memory_is_reused_only_when_nothing_refers_to_it():
    stream = b"".join(frame(i, image=np.full(1000, i, "u1")) for i in range(20)) + END
    kept, addresses = [], set()
    for batch in stoker.read(io.BytesIO(stream)):
        addresses.add(batch["image"].ctypes.data)
        if batch.number % 5 == 0:
            kept.append(batch["image"][10:12])
    assert [view[0] for view in kept] == [0, 5, 10, 15] and len(addresses) <= 7


def test_every_cut_of_a_stream_is_an_error():
    stream = frame(image=np.zeros(8, "u1")) + END
    for size in range(len(stream)):
        with pytest.raises(stoker.DataError, match="failed or was stopped"):
            list(stoker.read(io.BytesIO(stream[:size])))


@pytest.mark.parametrize(
    ("stream", "cause"),
    [
        (b"Usage: stoker run", "begins with"),
        ((2).to_bytes(8, "little") + b"[]", "bad header"),
        (safetensors.numpy.save({"weight": np.zeros(2)}), "bad header"),
        (raw_frame({}, version="2"), "version 2"),
        (raw_frame({"a": {"dtype": "U8", "shape": [9], "data_offsets": [0, 2]}}), "doesn't match"),
        (raw_frame({"a": {"dtype": "U8", "shape": [2], "data_offsets": [-2, 0]}}), "out of range"),
        (raw_frame({"a": {"dtype": "U8", "shape": [2**61], "data_offsets": [0, 2**61]}}), "fit"),
    ],
    ids=range(7),
)
def test_a_foreign_file_is_named(tmp_path, stream, cause):
    (tmp_path / "foreign").write_bytes(stream)
    with pytest.raises(stoker.DataError, match=f"foreign: .*{cause}"):
        list(stoker.read(tmp_path / "foreign"))


def test_bad_arguments_fail_at_once():
    with pytest.raises(stoker.UsageError, match="numpy, torch, jax"):
        stoker.read(framework="tf")
    with pytest.raises(stoker.UsageError, match="framework='torch'"):
        stoker.read(device="cuda")


def test_standard_input(folder):
    script = "import stoker; print([int(i) for batch in stoker.read() for i in batch['index']])"
    stream = harness.stoker("run", folder, *SMALL).stdout
    result = subprocess.run([sys.executable, "-c", script], input=stream, capture_output=True)
    assert json.loads(result.stdout) == list(range(23))


def test_an_output_folder_of_two_ranks(folder, tmp_path):
    words = [(folder, *SMALL, "--epochs", 2, "--world-size", 2, "--rank", rank) for rank in (0, 1)]
    for one in words:
        harness.stoker("run", *one, "--output", tmp_path)
    expected = [batch for one in words for batch in harness.run(*one)]
    for batch, written in zip(stoker.read(tmp_path), expected, strict=True):
        assert np.array_equal(batch["image"], written["image"])
        assert batch.state == written.metadata["state"]
    assert next(stoker.read(tmp_path, rank=1))["index"].tolist() == [1, 3, 5, 7]

    max(tmp_path.iterdir()).unlink()
    assert len(list(stoker.read(tmp_path, rank=0))) == 6
    with pytest.raises(stoker.DataError, match="no end frame"):
        list(stoker.read(tmp_path))
    with pytest.raises(stoker.DataError, match="holds no frames"):
        list(stoker.read(folder))


def test_a_role_fixes_a_fields_type():
    tensors = ragged("blob", [b"abc"]) | ragged("bytes", [b"abc"]) | ragged("txt", [b"abc"])
    metadata = {"stoker": "1", "epoch": "0", "batch": "0", "state": "s"}
    stream = safetensors.numpy.save(tensors, metadata | {"roles": "blob=bytes,bytes=text"})
    (batch,) = stoker.read(io.BytesIO(stream + END))
    for each in batch, batch.to("cpu"), pickle.loads(pickle.dumps(batch)):
        assert (each["blob"], each["bytes"], each["txt"]) == ([b"abc"], ["abc"], ["abc"])
