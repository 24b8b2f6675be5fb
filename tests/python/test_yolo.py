"""YOLO's data sets."""

import os
import shutil
from pathlib import Path

import pytest
from container_files import png
from harness import report, run, stoker
from label_files import rows, write, write_yolo

ROW, BOX = "1 0.5 0.25 0.5 0.25", [2, 1, 6, 3]


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def keys(*words):
    return [row[0] for row in rows(*words)]


def test_boxes_as_people_save_them():
    forms = {
        "plain": f"{ROW}\n0 .5 .5 1 1\n",
        "windows": f"\ufeff{ROW} \r\n\r\n0\t.5\t.5  1\u00a01",
        "repeats": f"{ROW}\n0 .5 .5 1 1\n1.0 5e-1 0.25 0.5 0.25\n",
        "wide": f"{ROW}\n0 .5 .5 1 1\n".encode("utf-16"),
    }
    found = rows(write_yolo(forms | {"zero": "", "zilch": None}))
    assert [row[1:] for row in found] == [([BOX, [0, 0, 8, 8]], [1, 0])] * 4 + [([], [])] * 2
    assert "1 of 6 images have no label file" in stoker("info", "set/data.yaml").stderr
    assert report("info", "set/data.yaml")["classes"] == ["cat", "dog"]


def test_a_malformed_label_is_a_bad_sample_that_names_its_line():
    causes = {
        "1 0.5 0.5 0.1": "has 4 numbers",
        "1 0.5 0.5 0.1 0.1 0.9": "has 6 numbers",
        "cat 0.5 0.5 0.1 0.1": "'cat' is no number",
        "1 0,5 0,5 0,1 0,1": "'0,5' is no number; write decimal points",
        "1 nan 0.5 0.1 0.1": "'nan' is no number",
        "2 0.5 0.5 0.1 0.1": "the class 2 is unknown",
        "0.5 0.5 0.5 0.1 0.1": "the class 0.5 is unknown",
        "1 4 4 2 2": "4 is outside the image",
        "1 0.5 0.5 -0.001 0.1": "a box has a negative size",
    }
    labels = {str(i): f"{ROW}\n\n{row}\n" for i, row in enumerate(causes)}
    yaml = write_yolo(labels | {"good": ROW, "mixed": f"0 0 0 1 0 1 1\n{ROW}"})
    for _ in ("indexing", "from the index"):
        *bad, mixed = report("check", yaml, status=1)["bad"]
        for number, (entry, cause) in enumerate(zip(bad, causes.values(), strict=True)):
            assert f"set/labels/train/{number}.txt: line 3: {cause}" in entry["message"]
        assert "mixed.txt: line 2: has 5 numbers, but other rows are polygons" in mixed["message"]
    assert rows(yaml, "--on-error", "skip") == [("images/train/good.png", [BOX], [1])]


def test_splits_are_folders_lists_or_several_of_them():
    write_yolo({"b": ROW, "a/z": ROW, "a-b": ROW})
    write("set/images/more/c.png", png(0))
    write("set/lists/val.txt", "\ufeff./../images/train/b.png\r\n\r\nimages\\train\\a-b.png\r\n")
    os.symlink("more", "set/images/zlink")
    write(
        "set/settings",
        "train: [images/zlink, ./images/train/]\nvalidation: lists/val.txt\ntest:\n"
        "nc: 2\nnames:\n  1: dog\n  0: cat\ndownload: touch ran\n",
    )
    train = ["train/a-b", "train/a/z", "train/b", "zlink/c"]
    assert keys("set/settings") == [f"images/{name}.png" for name in train]
    assert rows("set/settings", "--split", "val") == [
        ("images/train/a-b.png", [BOX], [1]),
        ("lists/../images/train/b.png", [BOX], [1]),
    ]
    assert "no effect" not in stoker("info", "set/settings", "--split", "valid").stderr
    assert "no split 'test'" in stoker("info", "set/settings", "--split", "test", status=2).stderr
    assert report("info", "set/settings")["classes"] == ["cat", "dog"]
    assert not list(Path().rglob("ran"))


def test_where_paths_start():
    write_yolo({"near": ROW}, root="settings/set")
    write_yolo({"far": ROW}, root="set")
    yaml = write("settings/data.yaml", "path: set\ntrain: images/train\nnc: 2\n")
    assert keys(yaml) == ["images/train/near.png"]
    assert keys(yaml, "--root", "set") == ["images/train/far.png"]
    shutil.rmtree("settings/set")
    assert keys(yaml) == ["images/train/far.png"]
    shutil.rmtree("set")
    assert "at settings/set/images/train" in stoker("info", yaml, status=1).stderr


def test_roboflows_export_and_folders_without_settings(monkeypatch):
    for split in ("train", "valid"):
        write(f"images/set/{split}/images/{split}.x.png", png(0))
        write(f"images/set/{split}/labels/{split}.x.txt", ROW)
    monkeypatch.chdir("images")
    yaml = write("set/data.yaml", "train: ../train/images\nval: ../valid/images\nnames: [a, b]\n")
    valid = [("valid/images/valid.x.png", [BOX], [1])]
    assert rows(yaml, "--split", "val") == valid == rows("set", "--format=yolo", "--split=val")
    as_before = stoker("info", "set")
    assert b"folder" in as_before.stdout
    assert "give its data.yaml" in as_before.stderr
    yaml.unlink()
    write("set/classes.txt", "x\r\ny\r\n")
    assert rows("set", "--format=yolo", "--split=val") == valid
    assert report("info", "set", "--format=yolo")["classes"] == ["x", "y"]
    monkeypatch.chdir("set/train/images")
    assert rows(".", "--format=yolo") == [("train.x.png", [BOX], [1])]


def test_without_any_label_file_the_notice_says_where_they_were_sought():
    assert "at set/labels/train/a.txt" in stoker("info", write_yolo({"a": None})).stderr


def laughs():
    levels = [f"l{i}: &l{i} [{', '.join([f'*l{i - 1}'] * 9)}]\n" for i in range(1, 30)]
    return "l0: &l0 [a]\n" + "".join(levels) + "names: *l29\n"


@pytest.mark.parametrize(
    ("yaml", "cause"),
    [
        ("nc: 3\nnames: [a, b]", "line 2: nc is 3, but names has 2"),
        ("names: {1: a, 2: b}", "each key of names must be a whole number from 0 to 1"),
        ("names: [a, b", "is not valid YAML"),
        ("kpt_shape: [2, 3]\nflip_idx: [0, 0]", "flip_idx lists a point twice"),
        ("path: http://127.0.0.1:1/set", "nothing that a data set names is fetched"),
        (laughs(), "a class's name must be a short text"),
        ("a: " + "[" * 100_000, "nests deeper than 64"),
    ],
    ids=range(7),
)
def test_faulty_settings_are_refused(yaml, cause):
    assert cause in stoker("info", write_yolo({"a": ROW}, yaml), status=1).stderr


def test_the_index_is_kept_until_a_label_changes():
    yaml = write_yolo({"a": ROW, "b": None})
    words = (yaml, "--index", "index", "--batch-size", 1)
    state = run(*words)[0].metadata["state"]
    written = Path("index").stat().st_ino
    assert len(run(*words, "--resume", state)) == 1
    assert Path("index").stat().st_ino == written
    rows(yaml)
    write("set/labels/train/a.txt", "0" + ROW[1:])
    assert [row[2] for row in rows(yaml)] == [[0], []]
    write("set/labels/train/b.txt", ROW)
    assert [row[2] for row in rows(*words)] == [[0], [1]]
    assert "state" in stoker("run", *words, "--resume", state, status=2).stderr


def test_check_lists_label_files_without_images():
    yaml = write_yolo({"a": ROW})
    write("set/labels/train/gone.txt", ROW)
    write("set/labels/train/classes.txt", "cat\n")
    assert report("check", yaml)["labels_without_images"] == ["set/labels/train/gone.txt"]
    assert "without an image: set/labels/train/gone.txt" in stoker("check", yaml).stderr
