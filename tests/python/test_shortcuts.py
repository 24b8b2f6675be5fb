"""What a run keeps between epochs by default: seek points, and baseline copies."""

import contextlib
import os
import random
import shutil
import signal
from pathlib import Path

import pytest
from harness import SHARED_DATA, every_mode, make_picture, report, run, stoker
from loaders import contents
from PIL import Image
from processes import named, started
from stoker import Loader

CROP = "RandomResizedCrop(24)"
CROPS = ("--transform", CROP, "--batch-size", 4, "--epochs", 4)
COUNT, PROGRESSIVE = 12, 6

needs_points = pytest.mark.skipif(
    "avx2" not in Path("/proc/cpuinfo").read_text(), reason="seek points need AVX2"
)


def write_photos(root, seed=0):
    """Every second one is progressive. Some are to be turned, and all have one file size."""
    (root / "a").mkdir(parents=True, exist_ok=True)
    for i in range(COUNT):
        exif = Image.Exif()
        exif[0x112] = 1 + i % 8
        path = root / "a" / f"{i:02}.jpg"
        picture = make_picture(seed + i, 320, 200)
        picture.save(path, quality=90, subsampling=i % 3, progressive=i % 2, exif=exif)
        path.write_bytes(path.read_bytes().ljust(60_000, b"\0"))
    return root


@pytest.fixture
def photos(tmp_path):
    return write_photos(tmp_path / "photos")


def stream(*words):
    return stoker("run", *words).stdout


def cache_of(*words):
    return report("bench", *words)["cache"]


@every_mode
def test_no_size_of_cache_changes_a_byte(photos, mode):
    words = (photos, *CROPS, mode, "--shuffle", "--emit", "bytes")
    wanted = stream(*words, "--decoder", "libjpeg")
    for size in (0, 100, "70K", "auto"):
        assert stream(*words, "--cache-size", size) == wanted
    assert stream(*words, "--cache", "decoded", "--cache-size", "500K") == wanted
    stoker("index", photos)
    assert stream(*words) == wanted


@pytest.mark.parametrize("words", [("--fast-decode",), ("--exif", "apply"), ("--simd", "none")])
def test_other_ways_to_decode_keep_their_pixels(photos, words):
    assert cache_of(photos, *CROPS, *words)["baseline_uses"] > 0
    assert stream(photos, *CROPS, *words) == stream(photos, *CROPS, *words, "--cache-size", 0)


def test_the_stored_bytes_are_the_original_in_every_epoch(photos):
    batches = run(photos, *CROPS, "--emit", "bytes")
    files = [path.read_bytes() for path in sorted(photos.rglob("*.jpg"))]
    assert [row.tobytes() for batch in batches for row in batch.ragged("bytes")] == files * 4


@pytest.mark.skipif(not SHARED_DATA.exists(), reason="there is no shared data")
def test_awkward_real_files_keep_their_pixels(tmp_path):
    (tmp_path / "odd" / "a").mkdir(parents=True)
    for i, path in enumerate(sorted((SHARED_DATA / "images").rglob("*.jp*g"))):
        shutil.copy(path, tmp_path / "odd" / "a" / f"{i}.jpg")
    words = (tmp_path / "odd", *CROPS, "--on-error", "skip")
    assert stream(*words) == stream(*words, "--decoder", "libjpeg")


@needs_points
def test_every_later_epoch_uses_what_the_first_kept(photos):
    cache = cache_of(photos, *CROPS, "--workers", 0)
    assert (cache["seek_point_uses"], cache["baseline_uses"]) == (3 * COUNT, 3 * PROGRESSIVE)


@needs_points
@pytest.mark.parametrize("mode", ["--workers=3", "--thread-pool"])
def test_workers_share_what_they_keep(photos, mode):
    """One batch is in flight at a time, so no two workers meet a file together."""
    words = (photos, *CROPS, mode, "--prefetch", 0)
    assert cache_of(*words) == cache_of(photos, *CROPS, "--workers", 0)


@needs_points
def test_files_in_the_seek_index_take_no_memory(photos):
    stoker("index", photos)
    assert cache_of(photos, *CROPS, "--workers", 0)["seek_point_uses"] == 3 * PROGRESSIVE


def test_a_field_gains_as_the_image_does(photos, tmp_path):
    write_photos(tmp_path / "others", seed=50)
    words = (photos, *CROPS, "--workers", 0, "--fields", "other=image:../others/{key}.jpg")
    assert cache_of(*words)["baseline_uses"] == 2 * 3 * PROGRESSIVE
    assert stream(*words) == stream(*words, "--cache-size", 0)


@pytest.mark.parametrize(
    "words", ["--epochs 1", "--epochs 3 --cache-size 0", "--epochs 3 --decoder libjpeg"]
)
def test_it_is_off(photos, words):
    assert set(cache_of(photos, "--transform", CROP, *words.split()).values()) == {0}


def test_memory_stays_within_the_one_budget(photos):
    words = (photos, *CROPS, "--workers", 0)
    small = cache_of(*words, "--cache-size", 100_000)
    assert 0 < small["bytes"] <= 100_000
    assert 0 < small["baseline_uses"] < 3 * PROGRESSIVE
    picture, table = 320 * 200 * 3, 200
    both = cache_of(*words, "--cache", "decoded", "--cache-size", 2 * picture + 100_000)
    assert 2 * picture < both["bytes"] <= 2 * picture + 100_000 + table
    assert both["baseline_uses"] > 0


def test_later_epochs_take_no_more_memory(photos):
    words = (photos, "--transform", CROP, "--workers", 0, "--epochs")
    assert cache_of(*words, 2)["bytes"] == cache_of(*words, 20)["bytes"]


def test_a_changed_file_is_read_anew(photos):
    def epochs(**options):
        write_photos(photos)
        times = {path: path.stat() for path in photos.rglob("*.jpg")}
        with Loader(photos, 4, transform=CROP, workers=0, prefetch=0, **options) as loader:
            before = [contents(loader) for _ in range(2)]
            write_photos(photos, seed=50)
            for path, stat in times.items():
                os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
            return before + [contents(loader) for _ in range(3)]

    assert epochs() == epochs(cache_size=0)


def test_workers_killed_while_it_fills_change_no_byte(photos):
    rows = [f"a/{i % COUNT:02}.jpg 0" for i in range(150)]
    (photos / "list.txt").write_text("\n".join(rows))
    words = (photos / "list.txt", "--transform", "RandomResizedCrop(64)", "--epochs", 3)
    words += ("--batch-size", 10, "--workers", 3)
    chance, received = random.Random(0), bytearray()
    with started(*words) as process:
        while chunk := process.stdout.read(300_000):
            received += chunk
            with contextlib.suppress(IndexError, ProcessLookupError):
                os.kill(chance.choice(named(process, "stoker-worker")), signal.SIGKILL)
        assert process.wait() == 0
        assert b"another redoes its rows" in process.stderr.read()
    assert received == stream(*words, "--cache-size", 0)
