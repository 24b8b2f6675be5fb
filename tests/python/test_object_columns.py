"""Hugging Face's column `objects`, and TensorFlow's detection keys."""

import gzip
import json

import pytest
from container_files import png, tfrecord_bytes
from harness import report, run, stoker
from label_files import rows, write
from table_rows import OBJECT_NAMES, OBJECTS, STORED, list_of_structs

ALL = {"names": ("boxes", "labels", "area", "iscrowd"), "emit": ",area,iscrowd"}


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_metadata(cells, **more):
    write("set/a.png", png(0))
    lines = [json.dumps({"file_name": "a.png", "objects": cell} | more) for cell in cells]
    return write("set/metadata.jsonl", "\n".join(lines)).parent


@pytest.mark.parametrize(
    ("source", "classes", "labels"),
    [
        (lambda: STORED / "objects.parquet", OBJECT_NAMES, [1, 0]),
        (lambda: STORED / "objects.arrow", ["ant", "zebra"], [0, 1]),
        (lambda: write_metadata(OBJECTS), None, [1, 0]),
        (lambda: write_metadata(map(list_of_structs, OBJECTS)), ["ant", "zebra"], [0, 1]),
    ],
    ids=["parquet", "arrow", "lists", "structs"],
)
def test_a_column_of_objects(source, classes, labels):
    source = source()
    found = [row[1:] for row in rows(source, "--on-error", "skip", **ALL)]
    assert found == [([[1, 2, 4, 2.5], [0, 0, 2, 2]], labels, [7, 9], [0, 1]), ([], [], [], [])]
    assert report("info", source).get("classes") == classes
    (bad,) = report("check", source, status=1)["bad"]
    assert "an object's bbox is [1, 2, 3], which is not four numbers" in bad["message"]
    said = stoker("run", source, "--transform", "RandAugment()").stderr
    assert "its boxes are left out" in said
    stoker("run", source, "--transform", "RandAugment()", "--emit", "area", status=2)


def test_the_box_format_is_an_option():
    source = write_metadata([{"bbox": [[0.5, 0.25, 0.75, 0.5]], "categories": [3]}])
    for name, box in {
        "xyxy": [0.5, 0.25, 0.75, 0.5],
        "yxyx": [0.25, 0.5, 0.5, 0.75],
        "rel-cxcywh": [1, 0, 7, 4],
    }.items():
        assert rows(source, "--bbox-format", name) == [("a.png", [box], [3])]


def test_objects_of_another_shape_stay_a_column():
    source = write_metadata([{"bbox": [{"x": 1}]}])
    (batch,) = run(source, "--emit", "objects")
    assert "boxes.values" not in batch.tensors
    assert "there are no boxes: line 1" in report("check", source)["left_out"]


def test_a_fault_names_its_line():
    source = write_metadata([OBJECTS[0], OBJECTS[2], OBJECTS[0] | {"category": [1]}])
    first, second = (entry["message"] for entry in report("check", source, status=1)["bad"])
    assert "line 2 of metadata.jsonl" in first
    assert "line 3 of metadata.jsonl: its objects have 2 of bbox, but 1 of category" in second


def example(number, **objects):
    corners = {"xmin": [0.25, 0.0], "ymin": [0.5, 0.0], "xmax": [0.75, 1.0], "ymax": [1.0, 0.5]}
    keys = {f"bbox/{name}": values for name, values in corners.items()}
    keys |= {name.replace("__", "/"): values for name, values in objects.items()}
    return {"image/encoded": png(number)} | {f"image/object/{name}": keys[name] for name in keys}


BOXES = [[2, 4, 6, 8], [0, 0, 8, 4]]


@pytest.mark.parametrize("store", [bytes, gzip.compress])
def test_tensorflows_detection_keys(store):
    texts, more = [b"dog", b"cat"], {"area": [3.0, 4.0], "is_crowd": [0, 1], "difficult": [1, 0]}
    records = [example(0, class__label=[3, 1], class__text=texts, **more), {"image": png(1)}]
    write("both", store(tfrecord_bytes(records)))
    found = rows("both", names=(*ALL["names"], "difficult"), emit=ALL["emit"] + ",difficult")
    assert found == [("0", BOXES, [3, 1], [3, 4], [0, 1], [1, 0]), ("1", [], [], [], [], [])]
    names = ["", "cat", "", "dog"] if store is bytes else None
    assert report("info", "both").get("classes") == names
    write("named", store(tfrecord_bytes([example(0, class__text=texts)], packed=False)))
    assert rows("named") == [("0", BOXES, [1, 0])]
    rows_of_corners = [0.5, 0.25, 1.0, 0.75]
    tfds = {"image": png(0), "objects/bbox": rows_of_corners, "objects/label": [5]}
    assert rows(write("tfds", store(tfrecord_bytes([tfds])))) == [("0", BOXES[:1], [5])]


def test_imagenets_records_have_a_label_and_boxes():
    records = [example(0, bbox__label=[7, 7]), example(1, bbox__xmax=[0.5])]
    write("a", tfrecord_bytes([record | {"image/class/label": 7} for record in records]))
    (batch,) = run("a", "--transform", "AutoAugment()")
    assert batch["label"].tolist() == [7, 7]
    assert "boxes.values" not in batch.tensors
    assert set(run("a", "--bbox-format", "none")[0].tensors) == set(batch.tensors)
    (bad,) = report("check", "a", status=1)["bad"]
    assert "has 2 of image/object/bbox/xmin, but 1 of image/object/bbox/xmax" in bad["message"]
    for packed in ("b.tar", "b.rec"):
        stoker("pack", "a", "--on-error", "skip", "--output", packed)
        (batch,) = run(packed)
        assert batch["label"].tolist() == [7]
        assert batch["boxes.values"].tolist() == BOXES
        assert "left out" in stoker("run", packed, "--transform", "AutoAugment()").stderr
