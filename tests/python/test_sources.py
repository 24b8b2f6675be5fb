"""Lists, annotations and masks, from the command line to the batch."""

import json
import os

import numpy as np
from harness import joined, report, run, stoker, write_class_folders
from PIL import Image


def test_a_list_gives_the_batches_of_its_folder(folder, tmp_path):
    paths = sorted(path.relative_to(folder) for path in folder.rglob("*.jpg"))
    rows = "".join(f'"{path.parent}\\{path.name}";{path.parent}\r\n' for path in paths)
    listing = tmp_path / "train.csv"
    listing.write_text("Our photos;\r\n\r\nFile Name;Class\r\n" + rows, encoding="utf-16")
    options = ("--transform", "Resize((8, 8))", "--shuffle", "--batch-size", 5)
    expected = run(folder, *options)
    for _ in ("indexing", "from the index"):
        batches = run(listing, "--root", folder, *options)
        for name in ("image", "label", "index"):
            np.testing.assert_array_equal(joined(batches, name), joined(expected, name))


def test_splits_that_are_read_as_classes_get_a_notice(tmp_path):
    for split in ("train", "val"):
        write_class_folders(tmp_path / split, 2, size=(8, 8), classes=("ant", "bee"))
    assert "train looks like a part of a data set" in stoker("info", tmp_path).stderr
    assert stoker("info", tmp_path / "train").stderr == ""
    assert stoker("info", tmp_path / "train", "--label", "folder").stderr == ""
    assert stoker("info", tmp_path, "--label", "none").stderr == ""


def test_a_list_beside_a_folder_of_images_is_pointed_to(tmp_path):
    write_class_folders(tmp_path, 1, size=(8, 8), classes=("pictures",))
    for name in ("sample_submission.csv", "train.csv"):
        (tmp_path / name).write_text("id,label\n0000,ant\n")
    assert "the file of its labels, such as ./train.csv" in stoker("info", ".", cwd=tmp_path).stderr


def test_a_column_with_a_built_in_name_goes_by_its_number(tmp_path):
    write_class_folders(tmp_path, 1, size=(8, 8), classes=("a",))
    (tmp_path / "fields.csv").write_text("image,crop\na/0000.jpg,wheat\n")
    assert run(tmp_path / "fields.csv", "--emit", "plant=2")[0].texts("plant") == ["wheat"]


def test_columns_become_labels_and_fields(tmp_path):
    write_class_folders(tmp_path, 2, size=(8, 8), classes=("a",))
    rows = [{"id": f"{i:04}", "x": i + 0.5, "y": -i, "text": f"nº {i}"} for i in range(2)]
    listing = tmp_path / "rows.jsonl"
    listing.write_text("\n".join(map(json.dumps, rows)))
    (batch,) = run(listing, "--path", "a/{id}.jpg", "--label", "y,x", "--emit", "key,caption=text")
    assert batch["label"].dtype == np.float32
    assert batch["label"].tolist() == [[0, 0.5], [-1, 1.5]]
    assert batch.texts("key") == ["a/0000.jpg", "a/0001.jpg"]
    assert batch.texts("caption") == ["nº 0", "nº 1"]


def test_a_list_may_come_through_a_pipe(folder):
    (batch,) = run("/dev/stdin", "--format", "list", "--root", folder, input=b"ant/0000.jpg 7\n")
    assert batch["label"].tolist() == [7]


def test_a_folder_of_shards_is_its_shards(folder, tmp_path):
    stoker("pack", folder, "--output", tmp_path / "train-%03d.tar", "--maxcount", 10)
    assert report("info", tmp_path)["samples"] == 23


def test_masks_stand_beside_a_container(tmp_path):
    images = write_class_folders(tmp_path / "images", 2, size=(8, 6), classes=("a",))
    (tmp_path / "masks").mkdir()
    for i in range(2):
        Image.new("L", (8, 6), i + 3).save(tmp_path / "masks" / f"{i:04}.png")
    stoker("pack", images, "--output", tmp_path / "train.tar")
    for source in (images, tmp_path / "train.tar"):
        (batch,) = run(source, "--mask", "masks/{key}.png")
        assert [np.unique(mask).tolist() for mask in batch["mask"]] == [[3], [4]]


def test_a_column_that_chooses_nothing_gets_a_notice(folder, tmp_path):
    listing = tmp_path / "list.csv"
    listing.write_text(f"file,kind\n{folder}/ant/0000.jpg,ant\n")
    for format_ in ("rec", "tar"):
        stoker("pack", folder, "--output", tmp_path / f"packed.{format_}")
    for source in (folder, tmp_path / "packed.rec"):
        assert "--label kind has no effect" in stoker("info", source, "--label", "kind").stderr
        assert "--path file has no effect" in stoker("info", source, "--path", "file").stderr
        assert stoker("info", source, "--label", "none").stderr == ""
    assert stoker("info", folder, listing, "--label", "kind", "--path", "file").stderr == ""
    assert stoker("info", tmp_path / "packed.tar", "--label", "cls", "--path", "jpg").stderr == ""


def test_a_nul_in_a_class_file_is_named(tmp_path):
    root = write_class_folders(tmp_path / "set", 1, size=(8, 8), classes=("ant", "bee"))
    (tmp_path / "names").write_bytes(b"ant\nbee\0\n")
    said = stoker("info", root, "--classes", tmp_path / "names", status=1).stderr
    assert "names: line 2: holds a NUL" in said


def test_a_pattern_may_start_like_an_option(tmp_path):
    write_class_folders(tmp_path / "label=a", 2, size=(8, 8), classes=("ant", "bee"))
    assert "samples   2" in stoker("info", "label=*", cwd=tmp_path).stdout.decode()


def test_a_split_that_lacks_a_class_takes_the_training_numbers(tmp_path):
    train = write_class_folders(tmp_path / "train", 3, size=(8, 8), classes=("ant", "bee", "cat"))
    val = write_class_folders(tmp_path / "val", 2, size=(8, 8), classes=("ant", "cat"))
    info = json.dumps(report("info", train))
    (tmp_path / "info.json").write_text(info)
    stoker("pack", train, "--output", tmp_path / "train.rec")
    stoker("pack", train, "--output", tmp_path / "train-%d.tar", "--maxcount", 1)
    with open(os.memfd_create("classes"), "w") as memory:
        memory.write(info)
        memory.flush()
        in_memory = f"/proc/{os.getpid()}/fd/{memory.fileno()}"
        for name in ("train", "info.json", "train.rec", "train-*.tar", in_memory):
            assert run(val, "--classes", tmp_path / name)[0]["label"].tolist() == [0, 2], name
    assert run(val, "--classes", "/dev/stdin", input=info.encode())[0]["label"].tolist() == [0, 2]


def test_a_report_of_bare_numbers_gives_their_count(tmp_path):
    (tmp_path / "train.txt").write_text("a.jpg 6\n")
    (tmp_path / "val.txt").write_text("a.jpg 2\n")
    (tmp_path / "info.json").write_text(json.dumps(report("info", tmp_path / "train.txt")))
    found = report("info", tmp_path / "val.txt", "--classes", tmp_path / "info.json")
    assert (found["class_count"], found["classes"]) == (7, None)


def test_tags_are_multi_hot_in_every_command(tmp_path):
    write_class_folders(tmp_path, 3, size=(8, 8), classes=("a",))
    listing = tmp_path / "tags.csv"
    listing.write_text("image,tags\na/0000.jpg,sea lion|wet\na/0001.jpg,\na/0002.jpg,dry|wet\n")
    tags = (listing, "--label-type", "tags")
    hot = [[0, 1, 1], [0, 0, 0], [1, 0, 1]]
    assert run(*tags)[0]["label"].tolist() == hot
    counts = {entry["name"]: entry["count"] for entry in report("stats", *tags)["classes"]}
    assert counts == {"dry": 1, "sea lion": 1, "wet": 2}
    for packed in (tmp_path / "packed.rec", tmp_path / "packed.tar"):
        stoker("pack", *tags, "--output", packed)
        assert run(packed)[0]["label"].tolist() == hot
        assert report("info", packed)["classes"] == ["dry", "sea lion", "wet"]
    mixed = run(*tags, "--transform", "ToTensor(), MixUp()")[0]["label"]
    share = mixed[0, 1]
    assert 0 < share < 1
    expected = share * np.array(hot) + (1 - share) * np.roll(hot, 1, axis=0)
    np.testing.assert_allclose(mixed, expected, atol=1e-6)


def test_real_lists_open_whole(shared_data):
    sets = shared_data / "sets"
    assert report("info", sets / "rec-classify" / "train.lst")["samples"] == 10000
    assert report("info", sets / "rec-detect" / "train.lst")["samples"] == 12
    lines = (sets / "hf-imagefolder" / "metadata.jsonl").read_text().splitlines()
    rows = [json.loads(line) for line in lines]
    (batch,) = run(sets / "hf-imagefolder", "--emit", "key,text", "--transform", "Resize((8, 8))")
    assert batch.texts("key") == [row["file_name"] for row in rows]
    assert batch.texts("text") == [row["text"] for row in rows]
