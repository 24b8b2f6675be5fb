"""stoker index, and runs that use what it built."""

import tarfile
from pathlib import Path

import numpy as np
import pytest
from harness import joined, make_picture, report, run, stoker, write_class_folders

CROPS = ("--transform", "RandomResizedCrop(32)", "--epochs", 3)


@pytest.fixture
def photos(tmp_path):
    if "avx2" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("the seek index needs AVX2")
    return write_class_folders(tmp_path / "photos", 9, size=(320, 200))


def pixels(source, *words):
    return joined(run(source, *CROPS, *words), "image")


def assert_same_as_libjpeg(source, *words):
    assert np.array_equal(pixels(source, *words), pixels(source, *words, "--decoder", "libjpeg"))


def test_it_is_small_and_leaves_data_and_pixels_alone(photos):
    before = {path: path.read_bytes() for path in photos.rglob("*.jpg")}
    found = report("index", photos)
    assert (found["samples"], found["seekable"], found["unreadable"]) == (9, 9, 0)
    assert found["data_bytes"] == sum(map(len, before.values()))
    assert found["seek_index_bytes"] == Path(found["seek_index"]).stat().st_size
    assert 0 < found["seek_index_bytes"] <= 0.04 * found["data_bytes"]
    assert {path: path.read_bytes() for path in photos.rglob("*") if path.is_file()} == before
    assert found["seek_index"].encode() in stoker("index", photos).stdout
    assert_same_as_libjpeg(photos)


def test_an_archive_is_indexed_at_the_named_place(photos, tmp_path):
    with tarfile.open(tmp_path / "photos.tar", "w") as archive:
        for folder in sorted(photos.iterdir()):
            archive.add(folder, folder.name)
    place = ("--index", tmp_path / "photos.index")
    found = report("index", tmp_path / "photos.tar", *place)
    assert (found["seekable"], found["seek_index"]) == (9, f"{place[1]}.seek")
    assert_same_as_libjpeg(tmp_path / "photos.tar", *place)


def test_entries_follow_their_samples_in_a_long_source(photos, tmp_path):
    make_picture(0, 8, 8).save(photos / "tiny.png")
    rows = ["tiny.png 0"] * 9000
    numbers = [0, 4095, 4096, 8999]
    for number in numbers:
        rows[number] = "ant/0000.jpg 0"
    (photos / "list.txt").write_text("\n".join(rows))
    index = Path(report("index", photos / "list.txt")["seek_index"]).read_bytes()
    offsets = np.frombuffer(index, "<u8", len(rows) + 1, 32).astype(np.int64)
    assert list(np.flatnonzero(np.diff(offsets))) == numbers
    assert offsets[-1] == len(index)
    assert len({index[offsets[number] : offsets[number + 1]] for number in numbers}) == 1


def test_a_stale_index_changes_nothing(photos):
    stoker("index", photos)
    make_picture(99, 320, 200).save(photos / "ant" / "0000.jpg", quality=90, subsampling=0)
    assert_same_as_libjpeg(photos)
    (photos / "ant" / "0001.jpg").unlink()
    assert_same_as_libjpeg(photos)


def test_a_damaged_index_changes_nothing(photos):
    path = Path(report("index", photos)["seek_index"])
    whole, wanted = path.read_bytes(), pixels(photos, "--decoder", "libjpeg")
    noise = np.random.default_rng(0).bytes(len(whole))
    for keep in (0, 20, 32, 60, 150, len(whole) // 2):
        for damaged in (whole[:keep], whole[:keep] + noise[keep:]):
            path.write_bytes(damaged)
            assert np.array_equal(pixels(photos), wanted)


def test_other_files_get_no_entry(photos):
    make_picture(0, 320, 200).save(photos / "ant" / "0000.jpg", progressive=True)
    (photos / "ant" / "0001.jpg").write_bytes((photos / "ant" / "0001.jpg").read_bytes()[:-500])
    assert report("index", photos)["seekable"] == 7


def test_no_file_is_left_where_nothing_gains(photos):
    path = Path(report("index", photos)["seek_index"])
    write_class_folders(photos, 9, size=(32, 32))
    found = report("index", photos)
    assert (found["seekable"], found["seek_index"], found["seek_index_bytes"]) == (0, None, 0)
    assert not path.exists()


def test_a_stream_is_refused(photos, tmp_path):
    with tarfile.open(tmp_path / "photos.tar.gz", "w:gz") as archive:
        archive.add(photos / "ant", "ant")
    result = stoker("index", tmp_path / "photos.tar.gz", status=2)
    assert "a stream can't be indexed" in result.stderr
