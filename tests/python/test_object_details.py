"""YOLO's polygons and key points, VOC's `difficult`, and packing all that objects have."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from container_files import png
from harness import report, run, stoker
from label_files import rows, voc_object, write, write_voc, write_yolo
from PIL import ExifTags, Image

FLIP = ("--transform", "RandomHorizontalFlip(1)")
TRIANGLE = "1 0.125 0.125 0.875 0.125 0.125 0.875"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pose():
    labels = {"a": "0 .5 .5 1 1 .25 .5 2 .5 .75 1 0 0 0", "b": None}
    return write_yolo(labels, "nc: 3\nkpt_shape: [3, 3]\nflip_idx: [1, 0, 2]\n")


def polygons():
    return write_yolo({"a": f"{TRIANGLE}\n0 0 0 .5 0 .5 .25 0 .25", "b": ""})


def voc():
    hard = voc_object("b", [1.1, 2, 7, 7.3], "<difficult>1</difficult>")
    return write_voc({"a": hard + voc_object("a", [3, 3, 3, 4])})


def coco():
    write("a.png", png(0))
    points = {"keypoints": [1.5, 2, 2, 6, 3.1, 1], "image_id": 1, "category_id": 4}
    notes = [
        {
            "bbox": [0.1, 1, 5.3, 6],
            "segmentation": [[1, 1, 7, 1, 1, 7]],
            "area": 18.5,
            "iscrowd": 0,
        },
        {
            "bbox": [1, 0, 1, 4],
            "segmentation": {"size": [8, 8], "counts": [8, 4, 52]},
            "iscrowd": 1,
        },
    ]
    whole = {
        "images": [{"id": 1, "file_name": "a.png"}],
        "annotations": [note | points for note in notes],
        "categories": [{"id": 4, "name": "face", "keypoints": ["left_eye", "right_eye"]}],
    }
    return write("a.json", json.dumps(whole))


def test_yolos_key_points_flip_by_flip_idx():
    def points(*words):
        return rows(*words, names=["keypoints"], emit=",keypoints")[0][1]

    assert points(pose()) == [[[2, 4, 2], [4, 6, 1], [0, 0, 0]]]
    assert points(pose(), *FLIP)[0][:2] == [[3, 6, 1], [5, 4, 2]]
    pairs = write_yolo({"a": "0 .5 .5 1 1 .25 .5 -1 -1"}, "kpt_shape: [2, 2]\n")
    assert points(pairs) == [[[2, 4, 2], [0, 0, 0]]]
    stoker("run", pairs, "--emit", "keypoints", *FLIP, status=2)


def test_yolos_polygons_give_boxes_and_cocos_masks():
    (same, _), yaml = run(coco(), "--emit", "masks")[0]["masks.values"], polygons()
    (batch,) = run(yaml, "--emit", "masks")
    assert batch["boxes.values"].tolist() == [[1, 1, 7, 7], [0, 0, 4, 2]]
    np.testing.assert_array_equal(batch["masks.values"][0], same)
    assert batch["masks.values"][1].sum() == batch["masks.values"][1][:2, :4].sum() == 8
    write("set/labels/train/b.txt", "0 .5 .5 1 1")
    assert "has boxes, not polygons" in stoker("run", yaml, "--emit", "masks", status=1).stderr


def test_vocs_difficult():
    assert rows(voc(), names=["difficult"], emit=",difficult")[0][1] == [1, 0]


def tensors(*words):
    (batch,) = run(*words, "--workers", 0)
    return {name: batch[name].tolist() for name in batch.tensors if name != "index"}


@pytest.mark.parametrize(
    ("source", "emit"),
    [(pose, "keypoints"), (polygons, "masks"), (voc, "difficult"), (coco, "masks,keypoints")],
)
def test_a_packed_set_gives_the_same_batches(source, emit):
    source, emit = source(), ("--emit", f"key,iscrowd,area,{emit}")
    wanted, classes = tensors(source, *emit, *FLIP), report("info", source).get("classes")
    for packed in ("a.tar", "a.rec"):
        stoker("pack", source, "--no-shuffle", "--output", packed)
        assert tensors(packed, *emit, *FLIP) == wanted
        assert report("info", packed).get("classes") == classes
    stoker("pack", "a.rec", "--no-shuffle", "--output", "again.tar")
    write("again.tar.gz", gzip.compress(Path("again.tar").read_bytes()))
    assert tensors("again.tar.gz", *emit, *FLIP) == wanted
    stoker("pack", source, "--no-shuffle", *FLIP, "--output", "flipped.tar")
    assert tensors("flipped.tar", *emit) | {"image": None} == wanted | {"image": None}


def test_a_record_without_its_notes_keeps_its_image_and_boxes():
    stoker("pack", polygons(), "--no-shuffle", "--output", "a.rec")
    Path("a.meta").unlink()
    (batch,) = run("a.rec", "--emit", "bytes")
    assert batch.ragged("bytes")[0].tobytes() == png(0)
    assert batch["boxes.values"].tolist() == [[1, 1, 7, 7], [0, 0, 4, 2]]


def test_objects_of_a_newer_version_are_refused():
    stoker("pack", voc(), "--output", "a.tar")
    write("a.tar", Path("a.tar").read_bytes().replace(b'{"version":1', b'{"version":2'))
    assert "packed by a newer Stoker" in stoker("info", "a.tar", status=1).stderr


def test_cocos_key_points_and_polygons_in_yolos_form(shared_data):
    root = shared_data / "sets" / "coco-keypoints"
    whole = json.loads((root / "test_coco.json").read_text())
    images = sorted(whole["images"], key=lambda image: image["file_name"])
    wanted = []
    for image in images:
        sides, name = [image["width"], image["height"]], image["file_name"]
        notes = [note for note in whole["annotations"] if note["image_id"] == image["id"]]
        boxes = np.reshape([note["bbox"] for note in notes], (-1, 2, 2))
        points = np.reshape([note["keypoints"] for note in notes], (-1, 17, 3))
        shapes = [np.reshape(note["segmentation"][0], (-1, 2)) for note in notes]
        wanted.append((boxes.cumsum(1).reshape(-1, 4), points, shapes))
        parts = (boxes[:, 0] + boxes[:, 1] / 2) / sides, boxes[:, 1] / sides, points / [*sides, 1]
        lines = {
            "pose": np.hstack([part.reshape(len(notes), -1) for part in parts]),
            "shapes": [(shape / sides).ravel() for shape in shapes],
        }
        for kind, table in lines.items():
            text = "".join(f"0 {' '.join(map(str, row))}\n" for row in table)
            write(f"{kind}/{name}".replace(".jpg", ".txt"), text)
            Path(kind, name).symlink_to(root / name)
    yaml = write("data.yaml", "train: pose\nnames: [person]\nkpt_shape: [17, 3]\n")
    posed = rows(yaml, names=["boxes", "keypoints"], emit=",keypoints")
    shaped = rows("shapes", "--format", "yolo")
    for own, first, second in zip(wanted, posed, shaped, strict=True):
        np.testing.assert_allclose(first[1], own[0], atol=1e-3)
        np.testing.assert_allclose(first[2], own[1], atol=1e-3)
        extents = [[*shape.min(0), *shape.max(0)] for shape in own[2]]
        np.testing.assert_allclose(second[1], extents, atol=1e-3)


def test_sanitizing_key_points_passes_over_unlabelled_ones_and_needs_them():
    words = pose(), "--transform"
    for size, kept in ("(8, 6)", [0]), ("(8, 2)", []):
        transform = f"CenterCrop({size}), SanitizeKeyPoints()"
        assert rows(*words, transform, names=["labels"], emit=",keypoints")[0][1] == kept
    assert "add keypoints to --emit" in stoker("run", *words, transform, status=2).stderr


def test_the_notice_of_a_rotation_says_that_boxes_stay():
    source, exif = write_yolo({"a": "0 .5 .5 1 1"}), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Path("set/images/train/a.png").unlink()
    Image.new("RGB", (8, 8)).save("set/images/train/a.jpg", exif=exif)
    assert "Boxes are never turned" in stoker("run", source).stderr
