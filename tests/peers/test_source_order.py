"""Numbering, labels and boxes against torchvision's data sets."""

import random
from pathlib import Path

import numpy as np
import pytest
from harness import joined, make_picture, run
from torchvision import datasets


def expect_image_folder(root):
    batches = run(root, "--emit", "key", "--transform", "Resize((2, 2))")
    keys = [key for batch in batches for key in batch.texts("key")]
    expected = [
        (str(Path(path).relative_to(root)), label)
        for path, label in datasets.ImageFolder(root).samples
    ]
    assert list(zip(keys, joined(batches, "label").tolist(), strict=True)) == expected


def test_a_tangled_tree_is_numbered_as_by_image_folder(tmp_path):
    names = ["a", "a b", "a-b", "a.b", "ab", "B", "10", "2", "é", "猫", "x.jpg.d"]
    choice = random.Random(0)
    for _ in range(400):
        folder = tmp_path.joinpath("data", *choice.choices(names, k=choice.randint(1, 3)))
        folder.mkdir(parents=True, exist_ok=True)
        suffix = choice.choice([".jpg", ".JPEG", ".png", ".Tiff", ".gif", ".txt", ".jpg.bak"])
        make_picture(0, 4, 4).save(folder / (choice.choice(names) + suffix), "PNG")
    (tmp_path / "data" / "linked").symlink_to("a")
    (tmp_path / "data" / "B" / "linked").symlink_to("../ab")
    expect_image_folder(tmp_path / "data")


def test_real_photos_are_numbered_as_by_image_folder(shared_data):
    expect_image_folder(shared_data / "photos")


def test_coco_has_the_boxes_of_coco_detection(shared_data):
    pytest.importorskip("pycocotools")
    root = shared_data / "sets" / "coco-tiny"
    annotations = root / "annotations" / "instances_train2017.json"
    reference = datasets.wrap_dataset_for_transforms_v2(
        datasets.CocoDetection(root / "train2017", annotations), target_keys=("boxes", "labels")
    )
    batches = run(annotations, "--batch-size", 1)
    assert len(batches) == len(reference)
    for index, batch in enumerate(batches):
        image, target = reference[index]
        np.testing.assert_array_equal(batch["image"][0].transpose(1, 2, 0), image)
        assert batch["labels.values"].tolist() == [int(x) for x in target.get("labels", [])]
        expected = np.asarray(target.get("boxes", np.zeros((0, 4))))
        np.testing.assert_allclose(batch["boxes.values"], expected, atol=1e-3)
