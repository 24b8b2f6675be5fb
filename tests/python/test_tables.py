"""Parquet and Arrow files, and the folders that hold them. pyarrow 16 wrote those in tables/."""

import json
import shutil

import numpy as np
import pytest
from container_files import shard_bytes
from file_server import FileServer
from harness import every_mode, joined, report, run, stoker
from table_rows import LARGE, NAMES, SMALL, STORED, gray_image

FILES = sorted(path.name for path in STORED.glob("*-*"))
FIELDS = "--fields=seg=mask:seg,score=float:score,vector=int:vector,text=text:caption"
EMIT = "--emit=bytes,key,objects,odd,corners=objects.bbox"


def cells(batches, name):
    return [row.tobytes() for batch in batches for row in batch.ragged(name)]


def check_rows(source, rows, *words):
    batches = run(source, FIELDS, EMIT, "--shuffle", "--batch-size=7", "--quiet", *words)
    assert sorted(joined(batches, "index")) == list(range(len(rows)))
    rows = [rows[index] for index in joined(batches, "index")]
    assert cells(batches, "bytes") == [row["image"]["bytes"] for row in rows]
    assert cells(batches, "key") == [row["image"]["path"].encode() for row in rows]
    assert cells(batches, "text") == [row["caption"].encode() for row in rows]
    for name in ("label", "score", "vector"):
        assert joined(batches, name).tolist() == [row[name] for row in rows]
    for mask, row in zip(joined(batches, "seg"), rows, strict=True):
        assert mask.astype(np.uint8).tobytes() == row["seg"]["bytes"][-mask.size :]
    for name in ("objects", "odd"):
        assert [json.loads(cell or "null") for cell in cells(batches, name)] == [
            row[name] for row in rows
        ]
    assert list(map(json.loads, cells(batches, "corners"))) == [r["objects"]["bbox"] for r in rows]


@pytest.mark.parametrize("name", FILES)
def test_every_layout_gives_its_rows_here_and_from_a_server(name):
    rows = LARGE if name.startswith("large") else SMALL
    check_rows(STORED / name, rows, "--workers=0")
    with FileServer(STORED) as server:
        check_rows(f"{server.url}/{name}", rows, "--workers=2")


@every_mode
def test_workers_share_pages_and_the_index_is_found_again(mode):
    check_rows(STORED / "large-zstd.parquet", LARGE, mode)
    with FileServer(STORED) as server:
        check_rows(f"{server.url}/large-snappy.parquet", LARGE, mode)


def list_sizes(server):
    ranges = (request.headers["range"].split("=")[1].split("-") for request in server.requests)
    return [int(last) - int(first) + 1 for first, last in ranges]


def test_with_a_disk_cache_later_epochs_ask_for_nothing(tmp_path):
    def list_requests(epochs):
        server.requests.clear()
        words = ["--shuffle", "--workers=0", "--prefetch=0", "--disk-cache=10M"]
        cache = {"XDG_CACHE_HOME": tmp_path / str(epochs)}
        run(f"{server.url}/large-snappy.parquet", *words, f"--epochs={epochs}", env=cache)
        return list_sizes(server)

    with FileServer(STORED) as server:
        assert list_requests(1) == list_requests(3)


def test_an_index_spares_a_remote_table_its_pages(tmp_path):
    def count_requests(*words):
        server.requests.clear()
        (batch,) = run(source, "--emit=bytes", "--sampler=interval:23", "--epoch-size=2", *words)
        assert cells([batch], "bytes") == [LARGE[i]["image"]["bytes"] for i in (0, 23)]
        return len(server.requests)

    with FileServer(STORED) as server:
        source, index = f"{server.url}/large-snappy.parquet", f"--index={tmp_path / 'index'}"
        without = count_requests()
        stoker("index", source, index)
        assert count_requests(index) < without


def test_only_codecs_without_entry_points_get_a_notice():
    assert "zstd, so a sample in shuffled" in stoker("info", STORED / "large-zstd.parquet").stderr
    assert stoker("info", STORED / "large-snappy.parquet").stderr == ""


def test_labels():
    source = STORED / "small-plain.parquet"
    assert report("info", source)["classes"] == NAMES
    assert joined(run(source, "--label=score"), "label").tolist() == [r["score"] for r in SMALL]
    tags = joined(run(source, "--label=tags", "--label-type=tags"), "label")
    assert tags.tolist() == [[name in row["tags"] for name in sorted(NAMES)] for row in SMALL]
    hard = run(source, "--label=objects.hard", "--label-type=tags")
    assert joined(hard, "label")[:, 1].tolist() == [i % 3 > 0 for i in range(10)]
    assert "--label-type tags" in stoker("info", source, "--label=tags", status=2).stderr
    assert "did you mean 'caption'" in stoker("info", source, "--emit=captoin", status=2).stderr
    balanced = joined(run(source, "--sampler=balanced", "--epoch-size=30"), "label")
    assert np.bincount(balanced).tolist() == [10, 10, 10]
    assert 0 not in joined(run(source, "--sampler=weighted:score", "--epoch-size=99"), "index")


def test_a_path_stands_in_for_null_bytes_and_a_null_image_is_a_bad_sample(tmp_path):
    source = shutil.copy(STORED / "nulls.parquet", tmp_path)
    (tmp_path / "a.pgm").write_bytes(gray_image(50, 6))
    batches = run(source, "--emit=bytes", "--on-error=skip")
    assert cells(batches, "bytes") == [gray_image(50, 6), gray_image(0, 6)]
    assert "nulls.parquet: row 1: its image is null" in stoker("run", source, status=1).stderr


def test_metadata_describes_its_folder(tmp_path):
    shutil.copy(STORED / "metadata.parquet", tmp_path)
    for number, name in enumerate(["a", "b", "7", "8"]):
        (tmp_path / f"{name}.pgm").write_bytes(gray_image(number, 6))
    batches = run(tmp_path, "--emit=bytes,id")
    assert cells(batches, "bytes") == [gray_image(1, 6), gray_image(0, 6)]
    assert joined(batches, "label").tolist() == [1, 0]
    assert cells(batches, "id") == [b"7", b"8"]
    assert cells(run(tmp_path, "--path={id}.pgm", "--emit=key"), "key") == [b"7.pgm", b"8.pgm"]


def lay_out(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.read_bytes())


def test_a_repository_has_splits(tmp_path):
    small, large = STORED / "small-snappy.parquet", STORED / "large-snappy.parquet"
    files = {f"data/train-0000{i}-of-00002.parquet": small for i in range(2)}
    files |= {"data/validation-00000-of-00001.parquet": large, "teaser.pgm": gray_image(0, 6)}
    lay_out(tmp_path, files | {"README.md": b"---\n"})
    assert report("info", tmp_path)["samples"] == 20
    assert report("info", tmp_path, "--split=val")["samples"] == 24
    assert report("info", tmp_path / "data/*.parquet", "--split=train")["samples"] == 20
    assert "takes train, validation" in stoker("info", tmp_path, "--split=x", status=2).stderr
    (tmp_path / "data/train-00001-of-00002.parquet").unlink()
    assert "1 files of the split are there" in stoker("info", tmp_path).stderr


def test_partitions_name_splits_and_what_is_left_out_gets_a_notice(tmp_path):
    small, large = STORED / "small-snappy.parquet", STORED / "large-snappy.parquet"
    lay_out(tmp_path / "a", {"split=train/0.parquet": small, "split=test/0.parquet": large})
    assert report("info", tmp_path / "a")["samples"] == 10
    assert report("info", tmp_path / "a", "--split=test")["samples"] == 24
    assert stoker("info", tmp_path / "a").stderr == ""
    lay_out(tmp_path / "b", {"label=0/0.parquet": small, "label=1/0.parquet": small})
    assert "label=0/0.parquet say is no column" in stoker("info", tmp_path / "b").stderr
    lay_out(tmp_path / "c", dict.fromkeys(["x.parquet", "y.parquet", "z_test.parquet"], small))
    assert "2 files, such as x.parquet, are named for no" in stoker("info", tmp_path / "c").stderr


@pytest.mark.parametrize("name", ["data/{}-0.tar", "{}.tar", "{}/0.tar"])
def test_shards_that_are_named_for_splits_stand_for_train(tmp_path, name):
    counts = {"train": 5, "val": 2}
    lay_out(tmp_path, {name.format(split): shard_bytes(range(counts[split])) for split in counts})
    assert report("info", tmp_path)["samples"] == 5
    assert report("info", tmp_path, "--split=validation")["samples"] == 2


def test_a_repositorys_pictures_are_not_its_data(tmp_path):
    files = {"train.parquet": STORED / "small-snappy.parquet", "assets/a.pgm": gray_image(0, 6)}
    lay_out(tmp_path, files | {".gitattributes": b""})
    assert report("info", tmp_path)["samples"] == 10


def test_a_saved_set_is_read_by_its_own_list(tmp_path):
    def state(*names):
        return json.dumps({"_data_files": [{"filename": name} for name in names]}).encode()

    files = {
        f"{split}/{name}.arrow": STORED / "small-stream.arrow"
        for split in ("train", "extra")
        for name in "abc"
    }
    files |= {"train/state.json": state("a.arrow", "b.arrow"), "extra/state.json": state("c.arrow")}
    lay_out(tmp_path, files | {"dataset_dict.json": b'{"splits": ["extra", "train"]}'})
    assert report("info", tmp_path)["samples"] == 20
    assert report("info", tmp_path, "--split=extra")["samples"] == 10
    assert report("info", tmp_path / "extra")["samples"] == 10


def test_a_folder_of_images_stays_whole_unless_a_split_is_asked_for(tmp_path):
    names = ["train/a/0.pgm", "train/b/1.pgm", "val/c/2.pgm"]
    lay_out(tmp_path, dict.fromkeys(names, gray_image(0, 6)))
    shutil.copy(STORED / "metadata.parquet", tmp_path / "train.parquet")
    assert report("info", tmp_path)["classes"] == ["train", "val"]
    assert report("info", tmp_path, "--split=train")["classes"] == ["a", "b"]
    assert "takes train, val" in stoker("info", tmp_path, "--split=test", status=2).stderr
    assert "has no splits" in stoker("info", tmp_path / "train", "--split=test").stderr


def test_a_packed_table_keeps_its_keys_and_columns(tmp_path):
    stoker("pack", STORED / "small-snappy.parquet", "--output", tmp_path / "a.tar")
    batches = run(tmp_path / "a.tar", "--emit=bytes,caption")
    assert cells(batches, "bytes") == [row["image"]["bytes"] for row in SMALL]
    assert cells(batches, "caption") == [row["caption"].encode() for row in SMALL]
    assert joined(batches, "label").tolist() == [row["label"] for row in SMALL]


def flip(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


# A version 2 header has the counts of values, nulls and rows, and then the encoding.
HEADER = b"\x15\x06\x15\x00\x15\x06\x15"


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("small-snappy.parquet", lambda data: data[:-100], "is truncated"),
        ("small-stream.arrow", lambda data: data[:-100], "is truncated"),
        ("small-stream.arrow", lambda data: data[:-8], "is truncated"),
        ("small-file.arrow", lambda data: data[:-100], "is truncated"),
        ("small-snappy.parquet", lambda data: b"PARE" + data[4:-4] + b"PARE", "is encrypted"),
        ("small-brotli.parquet", lambda data: flip(data, 60), "checksum is wrong"),
        (
            "small-plain.parquet",
            lambda data: data.replace(HEADER + b"\0", HEADER + b"\x14", 1),
            "column 'image.bytes': has the encoding ALP",
        ),
        ("small-plain.parquet", lambda _: b"version https://git-lfs.github", "git lfs pull"),
    ],
)
def test_a_bad_file_is_refused_by_name(tmp_path, name, damage, cause):
    (tmp_path / name).write_bytes(damage((STORED / name).read_bytes()))
    message = stoker("run", tmp_path / name, status=1).stderr
    assert name in message
    assert cause in message


def test_metadata_cannot_ask_for_far_more_memory_than_the_file_has_bytes(tmp_path):
    """In Thrift: a root of 8192 structs without members, and as many groups of one row."""
    many, twice = b"\x80\x40", b"\x80\x80\x01"
    schema = b"\x29\xfc\x81\x40" + b"\x55" + twice + b"\0" + b"\0" * 8192
    footer = schema + b"\x29\xfc" + many + b"\x36\x02\0" * 8192 + b"\0"
    path = tmp_path / "wide.parquet"
    path.write_bytes(b"PAR1\x15" + footer + len(footer).to_bytes(4, "little") + b"PAR1")
    assert "far more columns and groups of rows" in stoker("info", path, status=1).stderr
