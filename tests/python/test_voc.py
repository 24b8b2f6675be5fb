"""Pascal VOC's data sets, and what `check` and `stats` say of objects."""

import io
import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from container_files import png
from harness import report, run, stoker
from label_files import rows, voc_object, write, write_voc
from PIL import Image

BOX = [1, 2, 5, 6.5]


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_splits_number_their_classes_alike():
    part = voc_object("head", [0, 0, 1, 1]).replace("object>", "part>")
    write_voc({"a": voc_object("zebra", BOX, part), "b c": voc_object("\n Ant ", BOX), "d": ""})
    write("voc/ImageSets/Main/val.txt", "\ufeffd\r\n\r\na  1\r\n")
    write("voc/ImageSets/Segmentation/val.txt", "b c\n")
    a, b, d = (
        ("JPEGImages/a.png", [BOX], [1]),
        ("JPEGImages/b c.png", [BOX], [0]),
        "JPEGImages/d.png",
    )
    assert rows("voc") == [a, b, (d, [], [])] == rows("voc", "--format", "voc")
    assert rows("voc", "--split", "val") == [(d, [], []), a]
    assert rows("voc", "--split", "Segmentation/val") == [b]
    assert report("info", "voc", "--split", "val")["classes"] == ["Ant", "zebra"]
    write("names", "background\nzebra\nAnt\n")
    assert [row[2] for row in rows("voc", "--classes", "names")] == [[1], [2], []]
    assert "--split takes val" in stoker("info", "voc", "--split", "test", status=2).stderr
    assert report("info", "voc", "--format", "folder")["classes"][0] == "Annotations"


def test_a_malformed_file_is_a_bad_sample_that_names_its_line():
    causes = {
        voc_object("a", [1, 2, "3,5", 4]): "line 2: <xmax> holds '3,5'",
        "<object><name>a</name></object>": "line 2: an object has no <bndbox>",
        voc_object("a", BOX, "<bndbox/>"): "line 2: an object has a second <bndbox>",
        "<object>": "line 2: is not well-formed XML",
    }
    write_voc({str(i): text for i, text in enumerate(causes)} | {"x": None, "y": None})
    write("voc/Annotations/x.xml", '<!DOCTYPE a [<!ENTITY e "ee">]>\n<annotation>&e;</annotation>')
    write("voc/ImageSets/Main/all.txt", "0\n1\n2\n3\nx\ny\n")
    bad = report("check", "voc", "--split", "all", status=1)["bad"]
    wanted = [*causes.values(), "line 1: declares the entity", "is missing"]
    for key, entry, cause in zip("0123xy", bad, wanted, strict=True):
        assert f"voc/Annotations/{key}.xml: {cause}" in entry["message"]


def test_files_beside_their_images_in_a_declared_encoding():
    write("set/valid/a.png", png(0))
    write("set/train/b.png", png(0))
    text = f"<?xml version='1.0' encoding='GBK'?><annotation>{voc_object('猫', BOX)}</annotation>"
    write("set/valid/a.xml", text.encode("gbk"))
    words = ("set", "--format", "voc", "--split", "val")
    assert rows(*words) == [("valid/a.png", [BOX], [0])]
    assert report("info", *words)["classes"] == ["猫"]


def test_a_mask_beside_the_boxes():
    write_voc({"a": voc_object("cat", BOX)})
    mask = io.BytesIO()
    Image.new("L", (8, 8), 3).save(mask, "PNG")
    write("voc/SegmentationClass/a.png", mask.getvalue())
    (batch,) = run("voc", "--mask", "SegmentationClass/{key}.png")
    assert (batch["mask"] == 3).all()
    assert batch["boxes.values"].tolist() == [BOX]


def test_check_and_stats_count_objects():
    boxes = [[0, 0, 31, 32], [0, 0, 32, 32], [10, 10, 106, 106], [5, 5, 5, 9]]
    text = "".join(map(voc_object, "abbb", boxes))
    write_voc({"a": text}, side=100)
    write("voc/Annotations/gone.xml", "<annotation/>")
    checked = report("check", "voc")
    flaws = [(entry["flaw"], entry["count"]) for entry in checked["objects"].pop("doubtful")]
    assert flaws == [("outside", 1), ("empty", 1)]
    counts = {"count": 4, "outside": 1, "empty": 1, "unknown_class": 0, "other_size": 0}
    assert checked["objects"] == counts
    assert checked["labels_without_images"] == ["voc/Annotations/gone.xml"]
    assert "1 box is empty, such as 5 5 5 9" in stoker("check", "voc").stderr
    stats = report("stats", "voc")
    assert stats["objects"] == {"count": 4, "small": 2, "medium": 1, "large": 1}
    sizes = [(row["small"], row["medium"], row["large"]) for row in stats["classes"]]
    assert sizes == [(1, 0, 0), (1, 1, 1)]
    assert b'"b" (1 small, 1 medium, 1 large)' in stoker("stats", "voc").stdout


def test_check_finds_a_category_that_coco_does_not_describe():
    write("a.png", png(0))
    notes = [{"image_id": 1, "bbox": [0, 0, 2, 2], "category_id": id} for id in (1, 7)]
    images, names = [{"id": 1, "file_name": "a.png"}], [{"id": 1, "name": "cat"}]
    write("a.json", json.dumps({"images": images, "annotations": notes, "categories": names}))
    assert report("check", "a.json")["objects"]["unknown_class"] == 1


def test_check_finds_boxes_that_were_drawn_on_another_size():
    sizes = {"a": (8, 8), "b": (16, 8), "c": ("8.0", 16), "d": (0, 0), "e": ("", "unknown")}
    stated = "<size><width>{}</width><height>{}</height><depth>3</depth></size>"
    write_voc({key: stated.format(*size) + voc_object("cat", BOX) for key, size in sizes.items()})
    images = [
        {"id": i, "file_name": f"voc/JPEGImages/{key}.png", "width": width, "height": height}
        for i, (key, (width, height)) in enumerate(sizes.items())
    ]
    notes = [{"image_id": one["id"], "bbox": [0, 0, 2, 2], "category_id": 1} for one in images]
    for source in "voc", write("a.json", json.dumps({"images": images, "annotations": notes})):
        doubtful = report("check", source)["objects"]["doubtful"]
        assert [(one["index"], one["flaw"]) for one in doubtful] == [
            (1, "other_size"),
            (2, "other_size"),
        ]


def test_bccd_gives_its_files_values_and_so_does_its_yolo_form(shared_data):
    root, names = shared_data / "sets" / "voc-bccd", ["Platelets", "RBC", "WBC"]
    keys = (root / "ImageSets/Main/test.txt").read_text().split()
    wanted = []
    for key in keys:
        objects = ElementTree.parse(root / "Annotations" / f"{key}.xml").findall("object")
        tags = [f"bndbox/{tag}" for tag in ("xmin", "ymin", "xmax", "ymax")]
        boxes = [[float(item.findtext(tag)) for tag in tags] for item in objects]
        labels = [names.index(item.findtext("name")) for item in objects]
        wanted.append((f"JPEGImages/{key}.jpg", boxes, labels))
        corners = np.reshape(boxes, (-1, 2, 2)) / [640, 480]
        table = np.column_stack([labels, corners.mean(1), corners[:, 1] - corners[:, 0]])
        write(f"labels/{key}.txt", "\n".join(" ".join(map(str, row)) for row in table))
    assert rows(root, "--split", "test") == wanted
    assert report("info", root)["samples"] == 364
    Path("images").mkdir()
    for key in keys[:8]:
        Path(f"images/{key}.jpg").symlink_to(root / f"JPEGImages/{key}.jpg")
    for found, own in zip(rows(".", "--format", "yolo"), sorted(wanted[:8]), strict=True):
        np.testing.assert_allclose(found[1], own[1], atol=1e-3)
        assert found[2] == own[2]
