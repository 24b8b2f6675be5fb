"""Containers that are read through an index."""

import gzip
import json
import shutil
import subprocess
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from container_files import (
    cifar_bytes,
    idx_bytes,
    pixels,
    png,
    png_with_magic,
    shard_bytes,
    tar_bytes,
    tfrecord_bytes,
    write_recordio,
)
from harness import STOKER, joined, report, run, stoker
from samples import in_scratch, read_all, refusal, write  # noqa: F401


def images_of(*words):
    return joined(run(*words, "--layout", "nhwc", "--workers", 0), "image")


@pytest.mark.parametrize("with_list", [False, True])
def test_recordio_joins_split_records(with_list):
    records = [(7, 2, png(0)), (0xCED7230A, 0, png_with_magic(1)), (3, 1, png_with_magic(2))]
    write_recordio(Path("a.rec"), records, with_list)
    assert read_all("a.rec", emit="key,bytes") == {
        "key": [str(record[0]) for record in records],
        "bytes": [record[2] for record in records],
        "label": [2, 0, 1],
    }


@pytest.mark.parametrize(
    ("labels", "words", "expected", "dtype"),
    [
        ([1, 2], [], [1, 2], np.int64),
        ([[1], [2]], [], [1, 2], np.int64),
        ([1, 2], ["--label-type", "float"], [1, 2], np.float32),
        ([1] * 40 + [2.5], [], [1] * 40 + [2.5], np.float32),
        ([[1, 2], [3, 4]], [], [[1, 2], [3, 4]], np.float32),
    ],
)
def test_recordio_label_kinds(labels, words, expected, dtype):
    write_recordio(Path("a.rec"), [(i, label, png(0)) for i, label in enumerate(labels)])
    found = joined(run("a.rec", *words), "label")
    assert (found.tolist(), found.dtype) == (expected, dtype)


def test_recordio_detection_labels_are_boxes():
    boxes = [4, 5, 8, 8, 1, 0, 0.25, 0.5, 1, -1, -1, -1, -1, -1, 0, 0.5, 0.5, 1, 0.75]
    write_recordio(Path("a.rec"), [(0, boxes, png(0)), (1, [2, 5], png(1))])
    (batch,) = run("a.rec")
    assert [row.tolist() for row in batch.ragged("boxes")] == [[[0, 2, 4, 8], [4, 4, 8, 6]], []]
    assert batch["labels.values"].tolist() == [1, 0]
    assert "label" not in batch.tensors


@pytest.mark.parametrize("with_list", [False, True])
def test_insightface_has_only_its_images(with_list):
    faces = [(1, [0, 1], png(1)), (2, 0, png(2)), (3, [1, 1], png(3))]
    about = [(4, [1, 3], b""), (5, [3, 4], b""), (0, [4, 6], b"")]
    write_recordio(Path("a.rec"), faces + about, with_list)
    assert read_all("a.rec") == {"key": ["1", "2", "3"], "label": [0, 0, 1]}


def test_recordio_list_sets_the_order():
    at = write_recordio(Path("a.rec"), [(i, i, png(i)) for i in range(3)])
    text = f"key;offset\r\n9;{at[2]}\r\n\r\n 4 ; {at[2]}\r\n5;{at[0]}\r\n4;{at[1]}\r\n"
    write("a.idx", text.encode("utf-16"))
    assert read_all("a.rec")["label"] == [2, 1, 0, 1]
    write("a.idx", b"0\t0\n")
    assert "leaves out" in stoker("info", "a.rec").stderr
    write("a.idx", b"0\t0\n1\t12\n")
    assert "line 2 of a.idx" in refusal("a.rec")
    write("a.idx", f"about 0\t0\n1\t{at[1]}\n".encode())
    assert "a.idx: line 1 is not a key and an offset" in refusal("a.rec")
    write("a.idx", b"0\t0\n1\t1,024\n")
    assert "a.idx: line 2 is not a key and an offset" in refusal("a.rec")


@pytest.mark.parametrize("form", [tarfile.PAX_FORMAT, tarfile.GNU_FORMAT, tarfile.USTAR_FORMAT])
def test_webdataset_groups_members(form):
    long = "d.e/" + "é" * 40 + "/" + "x" * 60
    members = [
        ("__meta__/x.png", png(9)),
        ("d.e/", ""),
        (f"{long}.PNG", png(0)),
        ("d.e/._x.png", "sidecar"),
        (f"{long}.cls", "3\n"),
        (f"{long}.txt", "一只猫"),
        ("README.md", "text"),
        ("b.cls", 1),
        ("b.seg.png", png(2)),
        ("b.png", png(1)),
    ]
    write("a.tar", tar_bytes(members, form))
    assert read_all("a.tar", emit="key,txt,bytes") == {
        "key": [long, "b"],
        "txt": ["一只猫", ""],
        "bytes": [png(0), png(1)],
        "label": [3, 1],
    }


def test_webdataset_fields_can_be_chosen():
    notes = [{"kind": "dog", "size": {"w": 2}, "x": 0.5}, {"kind": "cat", "size": {"w": 3}, "x": 1}]
    fields = [{"a.png": png(i), "b.png": png(5 + i), "json": json.dumps(notes[i])} for i in (0, 1)]
    write("a.tar", tar_bytes((f"{i}.{k}", v) for i in (0, 1) for k, v in fields[i].items()))
    found = read_all("a.tar", "--path", "b.png", "--label", "kind", emit="bytes,w=json.size.w")
    assert found == {"bytes": [png(5), png(6)], "w": ["2", "3"], "label": [1, 0]}
    assert read_all("a.tar", "--label", "x,size.w")["label"] == [[0.5, 2], [1, 3]]
    assert "label" not in read_all("a.tar")
    assert "did you mean json.kind?" in refusal("a.tar", "--emit", "json.knid", status=2)


def test_a_bad_sample_is_named_and_can_be_skipped():
    members = [("a.png", png(0)), ("a.cls", 0), ("b.cls", 1), ("c.png", png(2)), ("c.cls", "?")]
    write("a.tar", tar_bytes([*members, ("d.png", png(3)), ("d.cls", 3)]))
    assert stoker("check", "a.tar", status=1).stdout.decode().splitlines()[:2] == [
        "a.tar: b: has no image, only the member 'cls'; a sample's members must follow each other, "
        "as with tar --sort=name",
        "a.tar: c: its label '?' is not a number",
    ]
    assert read_all("a.tar", "--on-error", "skip")["label"] == [0, 3]


def test_joined_and_empty_tars():
    write("a.tar", shard_bytes([0, 1]) + shard_bytes([1, 2]))
    write("b.tar", tar_bytes([]))
    assert read_all("a.tar", "b.tar")["label"] == [0, 1, 1, 2]


def test_scattered_members_get_the_way_out():
    write("a.tar", tar_bytes([("1.png", png(0)), ("2.png", png(1)), ("1.cls", 1), ("2.cls", 2)]))
    assert "1: has no label, only the member 'png'" in refusal("a.tar")
    assert "tar --sort=name" in refusal("a.tar", "--label", "none")


def with_side_files(folders, extension, text, lists_folders=True):
    """More images in each folder than it takes to tell a tar's kind."""
    stems = [f"{folder}/{i}" for folder in folders for i in range(20)]
    files = [m for s in stems for m in ((f"{s}.png", png(0)), (f"{s}.{extension}", text))]
    return tar_bytes([(f"{folder}/", b"") for folder in folders if lists_folders] + files)


@pytest.mark.parametrize("extension", ["txt", "json", "xml"])
@pytest.mark.parametrize("store", [bytes, gzip.compress])
def test_class_folders_keep_their_labels_among_side_files(extension, store):
    write("a", store(with_side_files(["dog", "cat"], extension, "{}")))
    assert read_all("a")["label"] == [1] * 20 + [0] * 20
    assert f"passing over files such as dog/0.{extension};" in stoker("info", "a").stderr
    assert stoker("info", "a", "--format", "tar").stderr == ""
    assert "label" not in read_all("a", "--format", "webdataset")
    assert read_all("a", emit=extension) == {extension: ["{}"] * 40}
    assert "here no labels" in stoker("info", "a", "--emit", extension).stderr


def test_shards_of_one_class_each_share_one_notice_of_side_files():
    names = [write(name, with_side_files([name], "txt", "x")) for name in ("dog", "cat")]
    assert "label" not in read_all(*names)
    (line,) = stoker("info", *names).stderr.splitlines()
    assert "if its folders are classes, give --format tar" in line
    assert read_all(*names, "--format", "tar")["label"] == [1] * 20 + [0] * 20


@pytest.mark.parametrize("store", [bytes, gzip.compress])
@pytest.mark.parametrize(("extension", "text"), [("txt", "a caption"), ("json", '{"url": "x"}')])
@pytest.mark.parametrize(
    ("shards", "lists_folders"),
    [
        ([["00000"], ["00001"]], False),
        ([["00000", "00001"]], True),
        ([["train"], ["train"]], False),
        ([["coco", "flickr"], ["flickr"]], False),
        ([["n01440764", "n01443537"]], False),
    ],
)
def test_folders_in_a_webdatasets_keys_make_no_labels(
    shards, lists_folders, extension, text, store
):
    names = [
        write(f"s{i}", store(with_side_files(folders, extension, text, lists_folders)))
        for i, folders in enumerate(shards)
    ]
    keys = [f"{folder}/{i}" for folders in shards for folder in folders for i in range(20)]
    assert read_all(*names) == {"key": keys}


@pytest.mark.parametrize("folders", [["00000", "00001"], ["train", "train"]])
def test_shards_of_images_alone_get_no_labels_from_such_folders(folders):
    shards = [tar_bytes((f"{folder}/{i}.png", png(0)) for i in range(3)) for folder in folders]
    samples = read_all(*(write(f"s{i}", shard) for i, shard in enumerate(shards)))
    assert "label" not in samples and len(samples["key"]) == 6


@pytest.mark.parametrize("store", [bytes, gzip.compress])
@pytest.mark.parametrize("archives", [1, 2])
@pytest.mark.parametrize("folder", ["{:05}", "class_{:04}"])
def test_several_numbered_folders_of_images_are_classes(folder, archives, store):
    members = [(f"{folder.format(i // 20)}/{i:02}.png", png(0)) for i in range(40)]
    names = [write(f"s{i}", store(tar_bytes(members))) for i in range(archives)]
    assert read_all(*names)["label"] == ([0] * 20 + [1] * 20) * archives


def test_numbered_class_folders_keep_their_labels():
    for names in (["0/a.png", "1/a.png"], ["00000/", "00000/a.png", "00001/", "00001/a.png"]):
        assert read_all(write("a", tar_bytes((n, png(0) * ("." in n)) for n in names)))[
            "label"
        ] == [0, 1]
    write("a", with_side_files(["n01440764", "n01443537"], "xml", ""))
    assert read_all("a")["label"] == [0] * 20 + [1] * 20


@pytest.mark.parametrize("folder", ["", "train/"])
def test_names_with_dots_and_side_files_lose_no_image(folder):
    names = [f"{folder}cat.{i}.{extension}" for i in range(3) for extension in ("png", "txt")]
    write("a", tar_bytes((name, png(0)) for name in names))
    assert read_all("a") == {"key": ["cat.0.png", "cat.1.png", "cat.2.png"]}


@pytest.mark.parametrize(
    ("folders", "extension", "text", "labels"),
    [
        (["all"], "txt", "a caption", None),
        (["p", "q"], "cls", 7, [7] * 40),
        (["p", "q"], "json", '{"label": 7}', [7] * 40),
    ],
)
def test_a_webdataset_may_have_folders(folders, extension, text, labels):
    write("a", with_side_files(folders, extension, text))
    assert report("info", "a")["format"] == "webdataset"
    assert read_all("a").get("label") == labels
    assert stoker("info", "a").stderr == ""


def test_images_of_one_name_are_fields_only_as_a_rule():
    names = ["dog/1.jpg", "dog/1.png", "dog/2.png", "cat/3.png"]
    assert read_all(write("a", tar_bytes((n, png(0)) for n in names)))["label"] == [1, 1, 1, 0]
    write("b", with_side_files(["p", "q"], "seg.png", png(1)))
    assert read_all("b", emit="bytes") == {"bytes": [png(0)] * 40}
    assert "here no labels" in stoker("info", "b").stderr


def test_annotations_may_come_before_the_class_folders():
    notes = [(f"notes/{i}.xml", "") for i in range(4200)]
    data = tar_bytes([*notes, ("dog/a.png", png(0)), ("cat/b.png", png(1))])
    assert read_all(write("a", data))["label"] == [1, 0]
    assert read_all(write("b", gzip.compress(data)), "--format", "tar")["label"] == [1, 0]


def test_scattered_labels_in_a_folder_are_not_passed_over():
    write("a", tar_bytes([("d/1.png", png(0)), ("d/2.png", png(1)), ("d/1.cls", 1)]))
    assert "tar --sort=name" in refusal("a")


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"a": oops, "b": 1}', "not valid JSON, at 'oops"), ('{"a": ' + "[" * 99, "than 64 deep")],
)
def test_faulty_json_makes_a_bad_sample_and_no_empty_field(text, cause):
    members = [("0.png", png(0)), ("0.json", '\ufeff{"b": 2}'), ("1.png", png(1)), ("1.json", text)]
    write("a", tar_bytes(members))
    assert cause in refusal("a", "--emit", "b")
    assert read_all("a", "--on-error", "skip", emit="b") == {"b": ["2"]}


CLASS_FILES = [
    ("top/README.txt", b"text"),
    ("top/dog/deep/dog.1.png", png(0)),
    ("top/dog/deep/dog.2.png", png(1)),
    ("__MACOSX/top/cat/._a.png", b"sidecar"),
    ("top/.cache/a.png", png(9)),
    ("top/cat/a.PNG", png(2)),
]


def write_zip(name, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(name, "w", method) as archive:
        for path, data in members:
            archive.writestr(path, data)
    return name


@pytest.mark.parametrize("kind", ["tar", "stored", "deflated", "zip64"])
def test_archives_of_class_folders(kind, monkeypatch):
    if kind == "zip64":
        monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    if kind == "tar":
        write("a", tar_bytes((f"./{name}", data) for name, data in CLASS_FILES))
    else:
        write_zip(
            "a", CLASS_FILES, zipfile.ZIP_STORED if kind == "stored" else zipfile.ZIP_DEFLATED
        )
    assert read_all("a", emit="key,bytes") == {
        "key": ["dog/deep/dog.1.png", "dog/deep/dog.2.png", "cat/a.PNG"],
        "bytes": [png(0), png(1), png(2)],
        "label": [1, 1, 0],
    }
    assert read_all("a", "--root", "top/cat") == {"key": ["a.PNG"]}
    assert "no image in the folder val" in refusal("a", "--root", "val", status=2)


def test_shards_of_one_class_each_keep_their_classes():
    names = [write_zip(f"{name}.zip", [(f"{name}/0.png", png(0))]) for name in ("dog", "cat")]
    assert read_all(*names)["label"] == [1, 0]


@pytest.mark.parametrize("packed", [True, False])
def test_tfrecord_features(packed):
    examples = [
        {"image/class/label": 300, "image/encoded": png(0), "name": b"z", "v": [0.5, 1.0]},
        {"v": [2.0, 1e-9], "name": b"y", "image/encoded": png(1), "image/class/label": -1},
    ]
    write("a", tfrecord_bytes(examples, packed))
    assert read_all("a", emit="key,bytes,name") == {
        "key": ["0", "1"],
        "bytes": [png(0), png(1)],
        "name": ["z", "y"],
        "label": [300, -1],
    }
    assert read_all("a", "--label", "name")["label"] == [1, 0]
    assert read_all("a", "--label", "v")["label"] == [[0.5, 1], [2, np.float32(1e-9)]]
    assert "label" not in read_all("a", "--label", "none")


def test_tfrecord_of_bare_pixels_under_another_name():
    write("a", tfrecord_bytes([{"data": pixels(0).tobytes(), "height": 8, "width": 8}]))
    assert "--path names its field, among: data, height, width" in refusal("a")
    assert np.array_equal(images_of("a", "--path", "data"), [pixels(0)])


def test_mnist_finds_its_labels():
    digits = np.stack([pixels(i)[..., 0] for i in range(3)])
    write("t-images-idx3-ubyte", idx_bytes(digits))
    write("t-images-idx3-ubyte.gz", gzip.compress(idx_bytes(digits)))
    assert "no file of labels" in stoker("info", "t-images-idx3-ubyte").stderr
    write("t-labels-idx1-ubyte.gz", gzip.compress(idx_bytes(np.uint8([7, 0, 9]))))
    for name in ("t-images-idx3-ubyte", "t-images-idx3-ubyte.gz"):
        (batch,) = run(name, "--color", "gray")
        assert np.array_equal(batch["image"][:, 0], digits)
        assert batch["label"].tolist() == [7, 0, 9]
    Path("t-images-idx3-ubyte").rename(".hidden")
    assert run(".")[0]["label"].tolist() == [7, 0, 9]
    Path(".hidden").rename("t-images-idx3-ubyte")
    write("t-labels-idx1-ubyte", idx_bytes(np.uint8([7, 0])))
    assert "each of the 3 samples" in refusal("t-images-idx3-ubyte")


def test_cifar_10_and_100():
    write("ten.bin", cifar_bytes([[3], [9]]))
    write("hundred.bin", cifar_bytes([[19, 99], [0, 5]]))
    for name in ("ten.bin", "hundred.bin"):
        assert np.array_equal(images_of(name), [pixels(0, 32), pixels(1, 32)])
    assert read_all("ten.bin")["label"] == [3, 9]
    assert read_all("hundred.bin")["label"] == [99, 5]
    assert read_all("hundred.bin", "--label", "coarse")["label"] == [19, 0]
    write("batches.meta.txt", "\n".join("abcdefghij").encode() + b"\n\n")
    assert report("info", "ten.bin")["classes"] == list("abcdefghij")
    assert "label" not in read_all("ten.bin", "--label", "none")
    write("batches.meta.txt", b"a\nb\n")
    assert "batches.meta.txt: is not 10 names" in stoker("info", "ten.bin").stderr


@pytest.mark.parametrize("axes", [(0, 1, 2, 3), (0, 3, 1, 2)])
def test_npy_images_with_labels_beside_them(axes):
    images = np.stack([pixels(i)[:, :5] for i in range(3)])
    np.save("x_train.npy", images.transpose(axes))
    np.save("y_train.npy", np.int16([[-1], [300], [2]]))
    np.save("other.npy", np.float16([[0.5, -2]] * 3))
    assert np.array_equal(images_of("x_train.npy"), images)
    assert read_all("x_train.npy", emit="key")["label"] == [-1, 300, 2]
    assert read_all("x_train.npy", "--label", "other.npy")["label"] == [[0.5, -2]] * 3


@pytest.mark.parametrize(
    "array",
    [
        np.arange(5, dtype="<i8"),
        np.arange(24, dtype=">f4").reshape(4, 6),
        np.asfortranarray(np.arange(24, dtype="<f8").reshape(4, 3, 2)),
        np.arange(12, dtype="u1").reshape(3, 4),
    ],
)
def test_npy_rows_need_not_be_images(array):
    np.save("a.npy", array)
    found = joined(run("a.npy", "--batch-size", 2), "image")
    assert found.dtype == array.dtype.newbyteorder("<")
    assert np.array_equal(found, array)


def test_npy_of_objects_is_refused():
    np.save("a.npy", np.array([{}, {}]))
    assert "plain numbers" in refusal("a.npy")


def whole_file(kind):
    if kind == "rec":
        write_recordio(Path("whole"), [(i, i, png(i)) for i in range(3)])
    elif kind == "zip":
        write_zip("whole", CLASS_FILES, zipfile.ZIP_STORED)
    elif kind == "npy":
        with open("whole", "wb") as file:
            np.save(file, np.zeros((3, 8, 8), np.uint8))
    else:
        return {
            "tar": shard_bytes(range(3))[: 3 * 2048 + 1024],
            "tfrecord": tfrecord_bytes({"image": png(i)} for i in range(3)),
            "bin": cifar_bytes([[0], [1], [2]]),
            "ubyte": idx_bytes(np.zeros((3, 8, 8), np.uint8)),
        }[kind]
    return Path("whole").read_bytes()


@pytest.mark.parametrize("kind", ["rec", "tar", "zip", "tfrecord", "npy", "bin", "ubyte"])
def test_a_cut_file_is_an_error(kind):
    data = whole_file(kind)
    for size in (len(data) * 5 // 9, len(data) - (1024 if kind == "tar" else 1)):
        line = refusal(write(f"cut.{kind}", data[:size]))
        assert line.startswith(f"stoker: cut.{kind}: cut short"), size


@pytest.mark.parametrize(
    ("kind", "landmark", "cause"),
    [
        ("tar", b"1.cls", "the tar header at byte 3072 is damaged"),
        ("rec", b"\x0a\x23\xd7\xce", "no record starts at byte"),
        ("tfrecord", png(1)[50:70], "record 1: damaged: its checksum"),
        ("zip", png(1)[50:70], "dog.2.png: damaged: its checksum"),
    ],
    ids=["tar", "rec", "tfrecord", "zip"],
)
def test_damage_is_an_error(kind, landmark, cause):
    data = bytearray(whole_file(kind))
    data[data.rindex(landmark)] ^= 1
    assert cause in refusal(write("damaged", data))


def test_a_file_that_is_whole_but_unfit_is_not_called_damaged():
    assert "is not a recordio file" in refusal(write("a", shard_bytes([0])), "--format", "recordio")
    assert "unpack it" in refusal(write("a", gzip.compress(whole_file("zip"))))


def test_the_index_follows_the_file(tmp_path):
    cache = {"XDG_CACHE_HOME": tmp_path / "cache"}
    assert read_all(write("a.tar", shard_bytes([1, 2])), env=cache)["label"] == [1, 2]
    assert read_all(write("a.tar", shard_bytes([3, 4, 5])), env=cache)["label"] == [3, 4, 5]
    (index,) = (tmp_path / "cache" / "stoker").iterdir()
    before = index.stat().st_ino
    read_all("a.tar", env=cache)
    assert index.stat().st_ino == before
    assert read_all("a.tar", env={"XDG_CACHE_HOME": "/dev/null/x"})["label"] == [3, 4, 5]


def test_eight_ranks_start_together():
    write("a.tar", shard_bytes(range(16)))
    words = [STOKER, "run", "a.tar", "--index", "index/a", "--workers", "0", "--world-size", "8"]
    ranks = [subprocess.Popen([*words, "--rank", str(r), "--output", "out"]) for r in range(8)]
    assert [rank.wait() for rank in ranks] == [0] * 8
    assert [path.name for path in Path("index").iterdir()] == ["a"]
    assert read_all("a.tar", "--index", "index/a")["label"] == list(range(16))


def test_a_named_index_never_replaces_another_file():
    write("a.tar", shard_bytes([0]))
    shutil.copy("a.tar", "b.tar")
    assert "not a Stoker index" in refusal("a.tar", "--index", "b.tar", status=2)
    assert Path("b.tar").read_bytes() == shard_bytes([0])


def mnist_labels(sets):
    return list(gzip.decompress((sets / "mnist/t10k-labels-idx1-ubyte.gz").read_bytes())[8:])


def recordio_labels(path):
    words, labels, at = np.frombuffer(path.read_bytes(), "<u4"), [], 0
    while at < len(words):
        labels.append(int(words[at + 3].view("<f4")))
        at += 2 + (int(words[at + 1]) + 3) // 4
    return labels


def tfrecord_labels(path):
    """Each record's label is the one byte behind the feature's name and three short headers."""
    return [rest[5] for rest in path.read_bytes().split(b"label\x12")[1:]]


def tar_members(path, suffix):
    with tarfile.open(path) as archive:
        return [archive.extractfile(m).read() for m in archive if m.name.endswith(suffix)]


def test_real_sets_open_whole(shared_data):
    sets = shared_data / "sets"
    expected = {"mnist/t10k-images-idx3-ubyte.gz": mnist_labels(sets)}
    for name in ("rec-classify/train.rec", "rec-classify/val.rec"):
        expected[name] = recordio_labels(sets / name)
    for path in [*sets.glob("tfrecord-inception/*-of-*"), *sets.glob("tfrecord-tfx-cifar/*/*")]:
        expected[path] = tfrecord_labels(path)
    sample = sets / "wds-webdataset/sample.tgz"
    expected[sample] = [int(text) for text in tar_members(sample, ".cls")]
    assert len(expected) == 8
    for name, labels in expected.items():
        assert read_all(sets / name)["label"] == labels, name

    captioned = sets / "wds-dalle2/0.tar"
    assert read_all(captioned, emit="txt")["txt"] == [
        text.decode() for text in tar_members(captioned, ".txt")
    ]
    shards = sorted(sets.glob("wds-clip-retrieval/*.tar"))
    assert read_all(*shards, emit="bytes") == {
        "bytes": [image for shard in shards for image in tar_members(shard, ".jpg")]
    }
    folders = read_all(sets / "cifar10-jpg/folders.tar.gz", "--root", "test")
    assert sorted(folders["label"]) == sorted(list(range(10)) * 100)


def test_real_detection_records_agree_with_their_list(shared_data):
    folder = shared_data / "sets" / "rec-detect"
    (batch,) = run(folder / "train.rec", "--batchify", "pad", "--emit", "size")
    rows = [line.split("\t") for line in (folder / "train.lst").read_text().splitlines()]
    fractions = np.float32([row[6:10] for row in rows])
    sides = np.tile(batch["size"][:, ::-1], 2)
    assert np.allclose(
        batch["boxes.values"].clip(0, sides), fractions.clip(0, 1) * sides, atol=0.01
    )
