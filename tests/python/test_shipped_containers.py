"""Containers as other tools write them: nested, empty, dotted, or compressed in any way."""

import gzip
import io
import json
import lzma
import os
import struct
import subprocess
import tarfile
import zipfile
import zlib
from pathlib import Path

import pytest
from container_files import png, recordio_record, shard_bytes, tar_bytes, tfrecord_bytes
from harness import STOKER, report, stoker
from samples import in_scratch, read_all, refusal, write  # noqa: F401

CLASSES = ["n02099601", "n01440764"]
CLASS_KEYS = [f"{name}/{i}.png" for name in CLASSES for i in range(20)]
CLASS_LABELS = [1] * 20 + [0] * 20


def class_tar(count=20):
    return tar_bytes((f"{i}.png", png(i)) for i in range(count))


def left_out(*words):
    """What `check` says of a source whose samples are sound, but are not all that it holds."""
    said = stoker("check", *words).stderr
    assert "none is bad" not in said
    assert report("check", *words)["left_out"] in said
    return said


@pytest.mark.parametrize("store", [bytes, gzip.compress])
def test_a_tar_of_class_tars(store):
    inner = [(f"train/{name}.tar", class_tar()) for name in CLASSES]
    members = [("README", "text"), inner[0], ("train/empty.tar", tar_bytes([])), inner[1]]
    found = read_all(write("a", store(tar_bytes(members))), emit="key,bytes")
    assert found == {
        "key": CLASS_KEYS,
        "bytes": [png(i) for i in range(20)] * 2,
        "label": CLASS_LABELS,
    }
    write("classes.txt", "\n".join(CLASSES).encode())
    assert read_all("pipe:cat a", "--classes", "classes.txt")["label"] == CLASS_LABELS[::-1]


def test_a_class_tar_is_named_when_it_is_faulty():
    broken = tar_bytes([("0.png", b"no image")])
    write("a", tar_bytes([("cat.tar", class_tar()), ("dog.tar", broken)]))
    assert stoker("check", "a", status=1).stdout.startswith(b"a: dog/0.png: ")
    for size in (2048, 2048 + 600):
        write("b", tar_bytes([("cat.tar", class_tar()[:size]), ("dog.tar", class_tar())]))
        assert "b: cat.tar is cut short" in refusal("b")


def test_shards_in_a_tar_are_no_classes():
    write("a", tar_bytes((f"{i}.tar", shard_bytes([i])) for i in range(2)))
    assert "holds WebDataset shards, such as 0.tar" in refusal("a")


@pytest.mark.parametrize(("extension", "store"), [("tar", bytes), ("tar.gz", gzip.compress)])
def test_a_folder_of_class_tars(extension, store):
    for folder, names in (("wordnet", CLASSES), ("pets", ["dog", "cat"]), ("shards", ["s0", "s1"])):
        Path(folder).mkdir()
        for name in names:
            write(f"{folder}/{name}.{extension}", store(class_tar()))
    assert read_all("wordnet") == {
        "key": CLASS_KEYS[20:] + CLASS_KEYS[:20],
        "label": CLASS_LABELS[::-1],
    }
    assert read_all("pets", "--label", "folder")["label"] == CLASS_LABELS[::-1]
    assert report("info", "pets", "--label", "folder")["classes"] == ["cat", "dog"]
    assert stoker("info", "pets", "--label", "folder").stderr == ""
    assert "label" not in read_all("shards")


SHARDS = {
    "tar": (tar_bytes([]), shard_bytes([3, 4])),
    "tfrecord": (b"", tfrecord_bytes({"image": png(i), "label": i} for i in (3, 4))),
    "rec": (b"", b"".join(recordio_record(i, i, png(i)) for i in (3, 4))),
}


@pytest.mark.parametrize("kind", SHARDS)
@pytest.mark.parametrize("store", [bytes, gzip.compress, zlib.compress])
@pytest.mark.parametrize("prefix", ["", "pipe:cat "])
def test_empty_shards_may_stand_anywhere(kind, store, prefix):
    for i in range(5):
        write(f"s{i}", store(SHARDS[kind][i % 2]))
    assert read_all(prefix + "s{0..4}")["label"] == [3, 4, 3, 4]
    assert refusal(prefix + "s{0,2}").startswith(f"stoker: {prefix}s0: ")


@pytest.mark.parametrize(
    "source", ["{none,s}", "{s,none}", "pipe:cat {none,s}", "pipe:cat {s,none}"]
)
def test_a_tar_without_a_byte_was_cut_short(source):
    write("none", b"")
    write("s", shard_bytes([0]))
    assert "none: " in refusal(source) and "is empty" in refusal(source)


def test_an_empty_rec_must_have_an_empty_list():
    write("0.rec", b"")
    write("1.rec", SHARDS["rec"][1])
    write("0.idx", b"")
    assert "1 of 2 shards are empty files, such as 0.rec" in stoker("info", "?.rec").stderr
    write("0.idx", b"0\t0\n")
    assert "0.rec: cut short" in refusal("?.rec")


def faces(label, count, padding=0):
    images = [recordio_record(i, label(i), png(0) + bytes(padding)) for i in range(1, count + 1)]
    about = [(count + 1, [1, count + 1]), (0, [count + 1, count + 2])]
    return b"".join(images + [recordio_record(*record, b"") for record in about])


@pytest.mark.parametrize("label", [lambda i: i // 9, lambda i: [i // 9, 1]], ids=["one", "two"])
def test_insightface_as_a_stream(label):
    expected = read_all(write("a", faces(label, 40)))
    assert expected["label"] == [i // 9 for i in range(1, 41)]
    assert read_all("pipe:cat a") == expected
    assert read_all(write("b", gzip.compress(faces(label, 40)))) == expected


def test_a_long_insightface_stream_needs_its_format():
    record = recordio_record(1, [7, 1], png(0) + bytes(1 << 16))
    write("a", record * 300 + recordio_record(0, [301, 301], b""))
    assert "--format insightface" in stoker("info", "pipe:cat a").stderr
    assert read_all("pipe:cat a", "--format", "insightface")["label"] == [7] * 300


@pytest.mark.parametrize("store", [bytes, gzip.compress])
def test_gzipped_members(store):
    def members(i):
        fields = {"png": png(i), "txt": b"text %d" % i, "json": b'{"label": %d, "n": 5}' % i}
        return [(f"d/{i}.{name}.gz", gzip.compress(data, mtime=0)) for name, data in fields.items()]

    write("a", store(tar_bytes(members(0) + members(1))))
    assert read_all("a", emit="bytes,txt,n") == {
        "bytes": [png(0), png(1)],
        "txt": ["text 0", "text 1"],
        "n": ["5", "5"],
        "label": [0, 1],
    }
    assert read_all("a", "--label", "txt.gz", "--path", "png.gz")["label"] == [0, 1]
    assert read_all("a", emit="bytes=txt.gz")["bytes"][0] == members(0)[1][1]


def test_a_damaged_gzipped_member_is_a_bad_sample():
    label = gzip.compress(b"7")
    write(
        "a",
        tar_bytes(
            [("0.png", png(0)), ("0.cls.gz", label), ("1.png", png(1)), ("1.cls.gz", label[:-3])]
        ),
    )
    assert "a: 1: its member 'cls.gz' is not whole gzip data" in refusal("a")
    assert read_all("a", "--on-error", "skip")["label"] == [7]


def captioned(names, order=("png", "txt")):
    return tar_bytes(
        (f"{name}.{end}", png(0) if end == "png" else name) for name in names for end in order
    )


@pytest.mark.parametrize("order", [("png", "txt"), ("txt", "png")])
@pytest.mark.parametrize("store", [bytes, gzip.compress])
def test_names_with_dots_among_plain_ones(order, store):
    names = ["St. Ives", *(f"p{i}" for i in range(20)), "v2.0", "v2.1", "v2.10", "a.B.c", "z"]
    write("a", store(captioned(names, order)))
    assert read_all("a", emit="key,txt") == {"key": names, "txt": names}
    assert "none is bad" in stoker("check", "a").stderr


def test_names_that_all_have_dots_need_the_images_extension():
    names = [f"cat.{i}" for i in range(3)]
    assert "--path jpg" in left_out(write("a", captioned(names)))
    assert read_all("a", "--path", "png", emit="key,txt") == {"key": names, "txt": names}


@pytest.mark.parametrize("store", [bytes, gzip.compress])
@pytest.mark.parametrize("names", [["take", "take.2"], ["take.2", "take"]])
def test_a_name_that_may_be_a_field_is_reported(names, store):
    write("a", store(captioned([*(f"p{i}" for i in range(20)), *names])))
    assert "take.2.png is read as a field" in left_out("a")


@pytest.mark.parametrize("store", [bytes, gzip.compress])
@pytest.mark.parametrize("ends", [["1.png", "2.png", "png"], ["cls", "png", "seg.png", "x.png"]])
def test_several_images_of_a_sample_stay_together(ends, store):
    members = [(f"{i}.{end}", i if end == "cls" else png(i)) for i in range(20) for end in ends]
    write("a", store(tar_bytes(members)))
    assert read_all("a", "--path", "png")["key"] == [str(i) for i in range(20)]
    assert "none is bad" in stoker("check", "a", "--path", "png").stderr


def test_boxes_in_a_tfrecord_are_reported():
    write("a", tfrecord_bytes([{"image": png(0)}, {"image": png(1), "faces/bbox": [0.5]}]))
    assert "has boxes" in left_out("a")
    assert stoker("info", *["a"] * 9).stderr.count("\n") == 4


def zip_bytes(names, method=zipfile.ZIP_STORED, comment=b""):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        archive.comment = comment
        for i, name in enumerate(names):
            archive.writestr(name, png(i))
    return out.getvalue()


@pytest.mark.parametrize("member", ["dog/b.jxl", "more.zip", "more.tar.gz"])
def test_images_and_archives_that_are_not_read_are_reported(member):
    assert member in left_out(write("a", zip_bytes(["cat/a.png", "dog/a.png", member])))
    assert member in left_out(
        write("b", tar_bytes((n, png(0)) for n in ["cat/a.png", "dog/a.png", member]))
    )


@pytest.mark.parametrize(
    ("images", "link"), [(["a.png"], "b.png"), (["cat/a.png", "dog/a.png"], "emu")]
)
def test_links_in_a_tar_are_reported(images, link):
    with tarfile.open(write("a", tar_bytes((name, png(0)) for name in images)), "a") as archive:
        member = tarfile.TarInfo(link)
        member.type, member.linkname = tarfile.SYMTYPE, "elsewhere"
        archive.addfile(member)
    assert f"such as {link}" in left_out("a")


@pytest.mark.parametrize("method", ["STORED", "DEFLATED", "BZIP2", "LZMA"])
@pytest.mark.parametrize(
    ("name", "prefix", "zip64"),
    [("a", b"", False), ("a", b"#!/bin/sh\n", True), ("a.zip", b"MZ" * 40000, False)],
    ids=["plain", "script", "program"],
)
def test_zips_that_python_opens(method, name, prefix, zip64, monkeypatch):
    if zip64:
        monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    names = ["dög/0.png", "猫/1.png"]
    data = prefix + zip_bytes(names, getattr(zipfile, f"ZIP_{method}"), b"a comment")
    assert zipfile.ZipFile(write(name, data)).namelist() == names
    found = read_all(name, emit="key,bytes")
    assert found == {"key": names, "bytes": [png(0), png(1)], "label": [0, 1]}
    damaged = bytearray(data)
    damaged[len(prefix) + 200 : len(prefix) + 210] = b"x" * 10
    assert "dög/0.png: damaged" in refusal(write(name, damaged))


def test_zip_names_are_utf8_or_else_cp437():
    data = zip_bytes(["X/0.png", "YY/1.png"])
    data = data.replace(b"X/0", "ü/0".encode("cp437")).replace(b"YY/1", "é/1".encode())
    assert read_all(write("a", data)) == {"key": ["ü/0.png", "é/1.png"], "label": [1, 0]}


@pytest.mark.parametrize("window", [9, 12, 15])
@pytest.mark.parametrize(
    ("level", "strategy"),
    [(0, 0), (1, 0), (4, 0), (9, 0), (6, zlib.Z_HUFFMAN_ONLY), (6, zlib.Z_RLE), (6, zlib.Z_FIXED)],
)
def test_every_zlib_setting(window, level, strategy):
    packer = zlib.compressobj(level, zlib.DEFLATED, window, strategy=strategy)
    write("a", packer.compress(SHARDS["tfrecord"][1]) + packer.flush())
    assert read_all("a")["label"] == [3, 4]


@pytest.mark.parametrize("name", ["HK.png", "x^.png", "hCat.png"])
def test_a_list_may_spell_a_zlib_header(name):
    write(name, png(0))
    assert read_all(write("list", f"{name} 3\n".encode())) == {"key": [name], "label": [3]}


def zstd_frame(data, window_log):
    """One raw block, as RFC 8878 has it."""
    header = struct.pack("<IBB", 0xFD2FB528, 0, window_log - 10 << 3)
    return header + (len(data) << 3 | 1).to_bytes(3, "little") + data


@pytest.mark.parametrize("window_log", [17, 28, 31])
def test_zstd_windows_and_skippable_frames(window_log):
    data, skipped = shard_bytes([3, 4]), struct.pack("<II", 0x184D2A5E, 3) + b"abc"
    frames = [zstd_frame(half, window_log) for half in (data[:999], data[999:])]
    assert read_all(write("a", skipped + skipped.join(frames) + skipped))["label"] == [3, 4]


def test_an_xz_dictionary_of_any_size():
    filters = [{"id": lzma.FILTER_LZMA2, "dict_size": 4096}]
    data = bytearray(lzma.compress(shard_bytes([3, 4]), filters=filters))
    data[16] = 37  # 1.5 GiB, which would take long to compress with
    data[20:24] = struct.pack("<I", zlib.crc32(data[12:20]))
    assert read_all(write("a", data))["label"] == [3, 4]


def test_padding_between_gzip_members_loses_no_row():
    write("a.png", png(0))
    write("list", gzip.compress(b"a.png 3\n") + bytes(100) + gzip.compress(b"a.png 4\n"))
    assert read_all("list")["label"] == [3, 4]


def coco(*annotations):
    for name in "abc":
        write(f"{name}.png", png(0))
    content = {
        "images": [{"id": name, "file_name": f"{name}.png"} for name in "abc"],
        "categories": [{"id": 1, "name": "fox"}, {"id": 2, "name": "owl"}],
        "annotations": [
            {"image_id": a[0], "category_id": a[1], **dict(a[2:])} for a in annotations
        ],
    }
    return write("a.json", json.dumps(content).encode())


def test_coco_categories_without_boxes_are_labels():
    coco(("b", 1, ("bbox", [])), ("a", 2), ("c", 1, ("bbox", None)), ("a", 2))
    assert read_all("a.json")["label"] == [2, 1, 1]
    assert report("info", "a.json")["classes"] == ["", "fox", "owl"]
    assert "none is bad" in stoker("check", "a.json").stderr


def test_coco_images_with_several_categories_or_none():
    coco(("a", 2), ("a", 1), ("c", 1))
    assert read_all("a.json")["label"] == [2, -1, 1]
    said = left_out("a.json")
    assert "--label-type tags" in said and "1 images have no category" in said
    assert read_all("a.json", "--label-type", "tags")["label"] == [[0, 1, 1], [0, 0, 0], [0, 1, 0]]


def test_coco_annotations_without_a_box_among_boxes_are_reported():
    coco(("a", 2, ("bbox", [0, 0, 4, 4])), ("a", 1), ("b", 1, ("bbox", [])))
    assert 'passed over 2 annotations without a "bbox"' in left_out("a.json")
    assert "label" not in read_all("a.json")


@pytest.fixture
def class_folders():
    for name in ("ant", "cat"):
        Path("d", name).mkdir(parents=True)
        write(f"d/{name}/0.png", png(0))


@pytest.mark.usefixtures("class_folders")
@pytest.mark.parametrize("source", ["d", "d/*/*.png", "d/**/*.png"])
@pytest.mark.parametrize("name", ["bee", "001.Black_bee"])
def test_a_broken_link_may_be_a_class(source, name):
    Path("d", name).symlink_to("unmounted")
    assert f"d/{name}: can't follow this link" in refusal(source)


@pytest.mark.usefixtures("class_folders")
def test_a_glob_stops_at_a_broken_link_that_it_names():
    Path("d/ant/more").symlink_to(".")
    assert read_all(f"{Path.cwd()}/d/*/more/*.png")["key"] == ["0.png"]
    Path("d/cat/more").symlink_to("unmounted")
    assert "d/cat/more: can't follow this link" in refusal("d/*/more/*.png")


@pytest.mark.usefixtures("class_folders")
def test_broken_links_to_files():
    Path("d/notes.txt").symlink_to("gone")
    assert "notes.txt" in left_out("d")
    Path("d/cat/1.png").symlink_to("gone")
    for source in ("d", "d/*/*.png"):
        assert b"d/cat/1.png: " in stoker("check", source, status=1).stdout


@pytest.mark.usefixtures("class_folders")
def test_a_link_that_a_glob_does_not_follow_is_reported():
    Path("d/bee").symlink_to("ant")
    assert "such as d/bee" in left_out("d/**/*.png")
    assert read_all("d/*/*.png")["key"] == ["ant/0.png", "bee/0.png", "cat/0.png"]


@pytest.mark.usefixtures("class_folders")
@pytest.mark.parametrize("source", ["d", "d/*/*.png", "d/**/*.png", "d/*/0.png"])
def test_a_folder_that_cannot_be_listed(source):
    """Without its capabilities, root too must heed the mode."""
    command = [STOKER, "check", source]
    if os.geteuid() == 0:
        command = ["setpriv", "--bounding-set=-dac_override,-dac_read_search", *command]
    Path("d/cat").chmod(0)
    result = subprocess.run(command, capture_output=True, text=True)
    Path("d/cat").chmod(0o755)
    if result.stderr.startswith("setpriv"):
        pytest.skip(f"root can't give up its right to read everything: {result.stderr}")
    assert result.returncode == 1
    assert "d/cat/" in result.stderr and "Permission denied" in result.stderr
