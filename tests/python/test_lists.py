"""How a list is described, and what is said of its labels and paths."""

import os

import pytest
from harness import joined, report, run, stoker, write_class_folders

KEYS = ("encoding", "delimiter", "header", "path", "label")


@pytest.mark.parametrize(
    ("text", "encoding", "options", "described"),
    [
        ("Class;File\né;a.jpg\n", "cp1252", (), ["Windows-1252", ";", True, "File", "Class"]),
        ("a.jpg\t1\t2\n", "utf-16", (), ["UTF-16", "\t", False, "1", "2,3"]),
        ("a.jpg 1\n", "utf-32", ("--encoding", "UTF-32"), ["UTF-32", " ", False, "1", "2"]),
        ("x\n", "utf-8", ("--path", "{1}.jpg"), ["UTF-8", None, False, "{1}.jpg", None]),
        ('{"img": "a.jpg", "y": 1}', "utf-8", (), ["UTF-8", None, False, "img", "y"]),
    ],
)
def test_info_tells_how_a_list_is_read(tmp_path, text, encoding, options, described):
    (tmp_path / "list").write_text(text, encoding=encoding)
    for _ in ("indexing", "from the index"):
        found = report("info", tmp_path / "list", *options)
        assert [found[key] for key in KEYS] == described


def test_variables_overrule_it(tmp_path):
    (tmp_path / "list").write_text("id\tlabel\nx\tcat\n")
    env = {"STOKER_HEADER": "0", "STOKER_DELIMITER": "\t", "STOKER_PATH": "{1}.jpg"}
    lines = stoker("info", tmp_path / "list", env=env).stdout.decode().splitlines()
    assert {"samples   2", "delimiter tab", "header    no", 'label     "2"'} <= set(lines)


@pytest.mark.parametrize(
    ("labels", "options", "advice"),
    [
        (["Café", "cafe\u0301."], (), "are read as two classes"),
        (["ЁЖ", "ёж"], (), "are read as two classes"),
        (["mère", "märe"], (), None),
        (["x y", "x", "y z"], (), "'x y' is read as one class"),
        (["x|y"], (), "'x|y' is read as one class"),
        (["bald eagle", "golden eagle", "wren"], (), None),
        (["x|y", "x y"], ("--label-type", "tags"), "'x y' is read as one tag"),
        (range(100, 112), (), "as many classes as rows"),
    ],
)
def test_check_questions_labels(tmp_path, labels, options, advice):
    write_class_folders(tmp_path, 1, size=(8, 8), classes=("a",))
    listing = tmp_path / "list.csv"
    listing.write_text("".join(f"a/0000.jpg,{label}\n" for label in labels))
    assert stoker("info", listing, *options).stderr == ""
    said = stoker("check", listing, *options).stderr
    assert advice in said if advice else len(said.splitlines()) == 1


@pytest.mark.parametrize(
    ("text", "options", "advice"),
    [
        ("5.png\n8.png\n", (), "are found with --root 'd/b/c'\n"),
        ("image\n5\n8\n", (), "are found with --root 'd/b/c' --path '{image}.png'\n"),
        ("id\n5\n8\n", ("--path", "b/c/{id}.jpg"), "are found with --path 'b/c/{id}.png'\n"),
        ("5.jpg\n8.jpg\n", ("--root", "d/b/c"), "end in .png, so correct the list\n"),
    ],
)
def test_check_finds_images_that_lie_nearby(tmp_path, text, options, advice):
    (tmp_path / "d/b/c").mkdir(parents=True)
    for name in ("5.png", "8.png"):
        (tmp_path / "d/b/c" / name).touch()
    (tmp_path / "d/list").write_text(text)
    assert advice in stoker("check", "d/list", *options, cwd=tmp_path, status=1).stderr


@pytest.mark.parametrize("suffix", ["", "_set.csv"])
@pytest.mark.parametrize(
    ("train", "val", "to_train", "to_val"),
    [
        ("abc", "abc", "", ""),
        ("abc", "ab", "", ""),
        ("abc", "ac", "", "give --classes 'Train"),
        ("ac", "abc", "give --classes 'Val", "give both --classes 'Val"),
        ("abd", "bcd", "give both one --classes file", "give both one --classes file"),
    ],
)
def test_splits_that_number_classes_differently(tmp_path, suffix, train, val, to_train, to_val):
    for split, classes in (("Train", train), ("Val", val)):
        write_class_folders(tmp_path / split, len(classes), size=(8, 8), classes=classes)
        (tmp_path / f"{split}_set.csv").write_text("".join(f"{c}.jpg,{c}\n" for c in classes))
    (tmp_path / "names").write_text("a\nb\nc\nd\n")
    for split, expected in (("Train", to_train), ("Val", to_val)):
        said = stoker("info", split + suffix, cwd=tmp_path).stderr
        assert expected in said if expected else said == ""
        assert stoker("info", split + suffix, "--classes", "names", cwd=tmp_path).stderr == ""


@pytest.mark.parametrize(("option", "status"), [("--config", 2), ("--classes", 1)])
def test_a_huge_file_of_settings_is_refused(folder, tmp_path, option, status):
    (tmp_path / "huge").write_text("cat\n" * 20000)
    os.truncate(tmp_path / "huge", 1 << 31)
    said = stoker("info", folder, option, tmp_path / "huge", status=status).stderr
    assert "huge: larger than the limit" in said


def test_shards_share_their_class_names(tmp_path):
    write_class_folders(tmp_path, 1, size=(8, 8), classes=("a",))
    names = [f"class {i:05}" for i in range(2000)]
    (tmp_path / "names").write_text("\n".join(names))
    (tmp_path / "reversed").write_text("\n".join(reversed(names)))
    (tmp_path / "l.csv").write_text("".join(f"a/0000.jpg,{name}\n" for name in names[:20]))
    output = ("--output", "s/%02d.tar", "--maxcount", 1)
    stoker("pack", "l.csv", "--classes", "names", *output, cwd=tmp_path)
    index = tmp_path / "index"
    shards = (tmp_path / "s", "--index", index)
    assert report("info", *shards)["classes"] == names
    assert index.read_bytes().count(b"class 01999") == 1
    assert joined(run(*shards), "label").tolist() == list(range(20))
    index.write_bytes(index.read_bytes().replace(b"class 01999", b"damaged 999"))
    assert report("info", *shards)["classes"] == names
    renumbered = run(*shards, "--classes", tmp_path / "reversed")
    assert joined(renumbered, "label").tolist() == list(range(1999, 1979, -1))
