"""MXNet reads our RecordIO, we read its own, and Gluon makes the same batches and pixels.

MXNet needs an old NumPy, and so an environment of its own, made from requirements-mxnet.txt. The
variable TEST_MXNET_PYTHON names that environment's python.
"""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from container_files import RECORDIO_MAGIC, png_with_magic, tar_bytes
from harness import joined, make_picture, run, stoker
from manual import code_spans, moving_equivalents
from PIL import Image
from samples import in_scratch, read_all, write  # noqa: F401

MXNET_PYTHON = os.environ.get("TEST_MXNET_PYTHON")
pytestmark = pytest.mark.skipif(
    not MXNET_PYTHON, reason="TEST_MXNET_PYTHON names no python with MXNet"
)
IMAGES = [png_with_magic(i) for i in range(11)]

WRITE = """
for name, labels in given["labels"].items():
    out = mx.recordio.MXIndexedRecordIO(name + ".idx", name + ".rec", "w")
    for i, (label, image) in enumerate(zip(labels, given["images"])):
        header = mx.recordio.IRHeader(0, label, i, 0)
        out.write_idx(i, mx.recordio.pack(header, bytes.fromhex(image)))
    out.close()
"""

READ = """
for name in given:
    file = mx.recordio.MXIndexedRecordIO(name + ".idx", name + ".rec", "r")
    records = [mx.recordio.unpack(file.read_idx(key)) for key in file.keys]
    answer[name] = [[np.array(header.label).tolist(), image.hex()] for header, image in records]
"""

LOAD = """
for rule in given:
    data = mx.gluon.data.vision.ImageRecordDataset("a.rec")
    loader = mx.gluon.data.DataLoader(data, batch_size=4, last_batch=rule)
    answer[rule] = [
        [epoch, images.asnumpy().tolist(), labels.asnumpy().tolist()]
        for epoch in range(3)
        for images, labels in loader
    ]
"""

TRANSFORM = """
from mxnet.gluon.data.vision.transforms import *
mx.random.seed(0)
image, transform = mx.nd.array(given["image"], dtype="uint8"), eval(given["text"])
answer = [transform(image).asnumpy().tolist() for _ in range(given["count"])]
"""

APPLY_EACH = """
image = mx.image.imread("smooth.png")
for spelling in given:
    transform = eval(spelling, vars(mx.gluon.data.vision.transforms))
    needs_floats = "Normalize" in spelling or "Rotat" in spelling
    result = transform(mx.nd.image.to_tensor(image) if needs_floats else image).asnumpy()
    if needs_floats or "ToTensor" in spelling:
        result = result.transpose(1, 2, 0) * 255
    answer[spelling] = result.tolist()
"""


def ask_mxnet(code, given):
    program = (
        "import json, sys, mxnet as mx, numpy as np\n"
        f"given, answer = json.load(sys.stdin), {{}}\n{code}\njson.dump(answer, sys.stdout)"
    )
    done = subprocess.run(
        [MXNET_PYTHON, "-c", program], input=json.dumps(given), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_recordio_goes_both_ways():
    labels = {
        "classes": list(range(11)),
        "reals": [i / 4 for i in range(11)],
        "vectors": [[i, 0.5, -1] for i in range(11)],
    }
    ask_mxnet(WRITE, {"labels": labels, "images": [image.hex() for image in IMAGES]})
    assert Path("classes.rec").read_bytes().count(RECORDIO_MAGIC) == 4 * len(IMAGES)
    for name in labels:
        assert read_all(f"{name}.rec", emit="bytes") == {"bytes": IMAGES, "label": labels[name]}
        stoker("pack", f"{name}.rec", "--output", f"ours/{name}.rec")
    assert Path("ours/classes.rec").read_bytes() == Path("classes.rec").read_bytes()

    answer = ask_mxnet(READ, [f"ours/{name}" for name in labels])
    for name, wanted in labels.items():
        assert answer[f"ours/{name}"] == [
            [label, image.hex()] for label, image in zip(wanted, IMAGES, strict=True)
        ]


def test_gluon_makes_the_same_batches():
    members = (m for i, image in enumerate(IMAGES) for m in ((f"{i}.png", image), (f"{i}.cls", i)))
    stoker("pack", write("a.tar", tar_bytes(members)), "--output", "a.rec")
    answer = ask_mxnet(LOAD, ["keep", "discard", "rollover"])
    assert [len(batches) for batches in answer.values()] == [9, 6, 8]
    for rule, theirs in answer.items():
        words = ["--batch-size", 4, "--epochs", 3, "--last-batch", rule, "--layout", "nhwc"]
        for batch, (epoch, images, labels) in zip(run("a.rec", *words), theirs, strict=True):
            assert (int(batch.metadata["epoch"]), batch["label"].tolist()) == (epoch, labels), rule
            assert np.array_equal(batch["image"], images)


def ours_and_gluons(picture, text, count=1):
    Path("pictures").mkdir()
    picture.save("pictures/0.png")
    ours = run("pictures", "--transform", text, "--layout", "nhwc", "--epoch-size", count)
    given = {"image": np.asarray(picture).tolist(), "text": text, "count": count}
    return joined(ours, "image").astype(int), np.array(ask_mxnet(TRANSFORM, given))


@pytest.mark.parametrize(
    ("arguments", "tolerance"),
    [
        ("3, 5, 30, 20", 0),
        ("3, 5, 30, 20, size=(45, 64), interpolation=1", 1),
        ("x=3, y=5, width=30, height=20, size=50, interpolation=1", 1),
        ("3, 5, 30, 20, (60, 80), 0", 0),
        ("3, 5, 30, 20, (10, 5), 3", 1),
    ],
)
def test_crop_resize_gives_gluons_pixels_where_antialiasing_changes_nothing(arguments, tolerance):
    ours, theirs = ours_and_gluons(make_picture(0, 48, 36), f"CropResize({arguments})")
    assert ours.shape == theirs.shape
    assert np.abs(ours - theirs).max() <= tolerance


def test_lighting_shifts_colours_as_gluons_does():
    picture = Image.new("RGB", (3, 1))
    picture.putdata([(128, 128, 128), (0, 0, 0), (255, 255, 255)])
    count = 4000
    ours, theirs = (
        images.reshape(count, -1)
        for images in ours_and_gluons(picture, "RandomLighting(0.6)", count)
    )
    assert np.abs(ours.mean(axis=0) - theirs.mean(axis=0)).max() < 3
    np.testing.assert_allclose(ours.std(axis=0), theirs.std(axis=0), rtol=0.1)
    # Along each of Gluon's own components, the weakest of which is a fiftieth of the strongest.
    _, components = np.linalg.eigh(np.cov(theirs[:, :3].T))
    spreads = [(draws[:, :3] @ components).std(axis=0) for draws in (ours, theirs)]
    np.testing.assert_allclose(*spreads, rtol=0.07)


def test_the_manuals_equivalents_of_gluons_transforms():
    """Each gives Gluon's shape and, unless it is random, nearly its pixels."""
    rows, columns = np.mgrid[:48, :64]
    ramps = np.dstack([rows * 5, columns * 4, rows + columns])
    Image.fromarray(ramps.astype(np.uint8)).save("smooth.png")
    pairs = {
        code_spans(theirs)[0]: ours[0]
        for theirs, ours in moving_equivalents()
        if re.match(r"`[A-Z]\w+\([^`]*`(?! †)", theirs) and ours and re.match(r"[A-Z]", ours[0])
    }
    assert len(pairs) > 15
    for theirs, expected in ask_mxnet(APPLY_EACH, list(pairs)).items():
        (batch,) = run("smooth.png", "--transform", pairs[theirs], "--layout", "nhwc")
        image = batch["image"][0] * (255.0 if "ToTensor" in pairs[theirs] else 1.0)
        assert image.shape == np.shape(expected), theirs
        assert "Random" in theirs or abs(image - expected).mean() < 2, theirs
