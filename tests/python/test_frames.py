"""The stream and output folders, read by the real safetensors library, and the reports."""

import json
import os
import pty
import subprocess
import sys

import numpy as np
import pytest
from harness import PROJECT, STOKER, joined, report, run, split_frames, stoker, write_class_folders
from PIL import Image
from safetensors.numpy import load_file

TRAIN = ("--preset", "imagenet-train", "--batch-size", 10)


def pictures(folder):
    return [np.asarray(Image.open(path)) for path in sorted(folder.glob("*/*.jpg"))]


def test_a_frame_is_laid_out_as_promised(folder):
    stream = stoker("run", folder, *TRAIN, "--dtype", "f16", "--emit", "name=key,crop").stdout
    size = int.from_bytes(stream[:8], "little")
    header = json.loads(stream[8 : 8 + size])
    assert size % 8 == 0
    assert header.pop("__metadata__").keys() == {"stoker", "epoch", "batch", "state"}
    in_place = sorted(header.items(), key=lambda item: item[1]["data_offsets"])
    assert [(name, tensor["dtype"]) for name, tensor in in_place] == [
        ("label", "I64"),
        ("index", "I64"),
        ("name.offsets", "I64"),
        ("crop", "I32"),
        ("image", "F16"),
        ("valid", "BOOL"),
        ("name.values", "U8"),
    ]
    first, *_, end = split_frames(stream)
    keys = sorted(str(path.relative_to(folder)) for path in folder.glob("*/*.jpg"))
    assert first.texts("name") == [keys[index] for index in first["index"]]
    assert (end.tensors, end.metadata) == ({}, {"stoker": "1", "end": "1"})


def test_an_output_folder_holds_the_same_bytes_and_is_never_mixed(folder, tmp_path):
    out = tmp_path / "new" / "out"
    stoker("run", folder, *TRAIN, "--epochs", 2, "--output", out)
    files = sorted(out.iterdir())
    stream = stoker("run", folder, *TRAIN, "--epochs", 2).stdout
    assert b"".join(path.read_bytes() for path in files) == stream
    assert load_file(files[0])["image"].shape == (10, 3, 224, 224)
    assert "--overwrite" in stoker("run", folder, *TRAIN, "--output", out, status=2).stderr
    stoker("run", folder, *TRAIN, "--output", out, "--overwrite")
    assert sorted(out.iterdir()) == [*files[:3], files[-1]]


def test_resuming_into_a_folder_removes_the_old_future(folder, tmp_path):
    words = ("run", folder, "--preset", "cifar", "--output", tmp_path)
    stoker(*words, "--batch-size", 2)
    state = split_frames(min(tmp_path.iterdir()).read_bytes())[0].metadata["state"]
    stoker(*words, "--batch-size", 8, "--resume", state)
    seen = [index for path in sorted(tmp_path.iterdir())[:-1] for index in load_file(path)["index"]]
    assert sorted(seen) == [*range(23)]


def test_a_closed_standard_output_is_an_error(folder):
    result = stoker("run", folder, *TRAIN, status=1, preexec_fn=lambda: os.closerange(0, 2))
    assert "standard output" in result.stderr


def test_stack_needs_equal_sizes(folder, tmp_path):
    message = stoker("run", folder, status=1).stderr
    assert all(part in message for part in ("0000.jpg gives 48x40", "0001.jpg", "--batchify pad"))
    even = write_class_folders(tmp_path, 70, size=(40, 30))
    assert np.array_equal(joined(run(even, "--layout", "nhwc"), "image"), pictures(even))


@pytest.mark.parametrize("layout", ["nchw", "nhwc"])
def test_pad_and_list(folder, layout):
    (padded,) = run(folder, "--batchify", "pad", "--layout", layout)
    (listed,) = run(folder, "--batchify", "list", "--layout", layout)
    height, width = padded["size"].max(axis=0)
    for row, picture in enumerate(pictures(folder)):
        assert tuple(padded["size"][row]) == picture.shape[:2]
        room = np.pad(picture, [(0, height - len(picture)), (0, width - picture.shape[1]), (0, 0)])
        axes = (2, 0, 1) if layout == "nchw" else (0, 1, 2)
        assert np.array_equal(padded["image"][row], room.transpose(axes))
        restored = listed.ragged("image")[row].reshape(listed["image.shapes"][row])
        assert np.array_equal(restored, picture.transpose(axes))


def test_a_terminal_gets_progress_but_never_batches(folder):
    screen, terminal = pty.openpty()
    command = [STOKER, "run", folder, "--preset", "imagenet-val"]
    assert subprocess.run(command, stdout=terminal, stderr=terminal).returncode == 2
    assert b"is a terminal" in os.read(screen, 1000)
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    assert b"left" in os.read(screen, 1000)
    os.close(screen)
    os.close(terminal)


def test_info_describes_source_and_batches(folder):
    info = report("info", folder, *TRAIN)
    assert (info["samples"], info["classes"], info["batches"]) == (23, ["ant", "bee", "cat"], 3)
    assert info["fields"]["image"] == {
        "role": "image",
        "dtype": "F32",
        "ragged": False,
        "shape": [3, 224, 224],
    }
    assert b"[10, 3, 224, 224]" in stoker("info", folder, *TRAIN).stdout


def test_bench_and_trace_account_for_every_sample(folder, tmp_path):
    trace = tmp_path / "trace.json"
    result = report("bench", folder, *TRAIN, "--epochs", 2, "--trace", trace)
    assert (result["samples"], result["batches"]) == (46, 6)
    assert result["limit"] in ("storage", "decode", "transform", "consumer")
    names = [event["name"] for event in json.loads(trace.read_text())["traceEvents"]]
    assert (names.count("read"), names.count("deal")) == (46, 6)


def test_the_demo_learns(tmp_path):
    example = PROJECT / "examples" / "shapes"
    subprocess.run([sys.executable, example / "make_data.py", tmp_path], check=True)
    stream = stoker("run", tmp_path, "--config", example / "train.env", "--epochs", 4).stdout
    log = subprocess.check_output([sys.executable, example / "train.py"], input=stream)
    assert int(log.split()[-1].rstrip(b"%")) > 60
