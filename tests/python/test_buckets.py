"""--buckets: the list, the steps, the pixels, and the index of sizes."""

import gzip
import io
import os
import shutil
from collections import Counter

import numpy as np
import pytest
from bucket_data import cover, kohya_buckets, nearest, write_kohya_folder
from container_files import tar_bytes
from file_server import FileServer
from harness import joined, make_picture, report, run, stoker
from PIL import Image
from stand_in import install
from stoker import Loader, Samples, UsageError
from table_rows import STORED

BUCKETS = [(16, 16), (12, 24), (24, 12), (16, 20)]
LIST = ["--buckets", ",".join(f"{height}x{width}" for height, width in BUCKETS)]


@pytest.fixture(scope="module")
def pictures(folder):
    return [Image.open(path).convert("RGB") for path in sorted(folder.glob("*/*"))]


def bucket_of(picture):
    return nearest(BUCKETS, picture.height, picture.width)


def shape_of(batch):
    return batch["image"].shape[-2:]


def valid_indices(batches):
    return joined(batches, "index")[joined(batches, "valid")].tolist()


def filled(*words):
    buckets = report("info", *words)["buckets"]
    return {(one["height"], one["width"]): one["samples"] for one in buckets if one["samples"]}


@pytest.mark.parametrize(("resolution", "count"), [(512, 17), (1024, 41), (1000, None)])
def test_a_resolution_gives_the_list_of_kohya(folder, pictures, resolution, count):
    found = report("info", folder, "--buckets", resolution)["buckets"]
    expected = kohya_buckets(resolution)
    assert [(one["height"], one["width"]) for one in found] == expected
    assert count in (None, len(found))
    counts = Counter(nearest(expected, one.height, one.width) for one in pictures)
    assert [one["samples"] for one in found] == [counts[one] for one in expected]


def test_a_tie_goes_to_the_first_and_info_tells_what_is_cropped(tmp_path):
    make_picture(0, 50, 60).save(tmp_path / "a.png")
    assert filled(tmp_path, "--buckets", "30x20,30x30") == {(30, 20): 1}
    assert filled(tmp_path, "--buckets", "30x30,30x20") == {(30, 30): 1}
    assert report("info", tmp_path, "--buckets", "30x20")["buckets"][0]["cropped"] == 0.2
    assert b"20.0%" in stoker("info", tmp_path, "--buckets", "30x20").stdout


@pytest.mark.parametrize(
    ("transform", "method"),
    [
        ("Identity()", Image.BILINEAR),
        ("ResizeToBucket('random', interpolation='lanczos')", Image.LANCZOS),
    ],
)
def test_pixels_are_pillows_and_the_sizes_say_where_from(folder, pictures, transform, method):
    words = ["--transform", transform, "--emit", "original_size,offset", "--layout", "nhwc"]
    middles = []
    for batch in run(folder, *LIST, *words, "--batch-size", 4):
        for row, index in enumerate(batch["index"]):
            picture, (top, left) = pictures[index], batch["offset"][row]
            height, width = bucket = bucket_of(picture)
            down, across = cover(bucket, picture.height, picture.width)
            scaled = np.asarray(picture.resize((across, down), method))
            assert np.array_equal(
                batch["image"][row], scaled[top : top + height, left : left + width]
            )
            assert tuple(batch["original_size"][row]) == (picture.height, picture.width)
            middles.append((top, left) == ((down - height) // 2, (across - width) // 2))
    assert len(middles) == len(pictures)
    assert all(middles) == ("random" not in transform)


@pytest.mark.parametrize("last", ["keep", "pad", "discard", "rollover"])
def test_all_ranks_have_one_shape_in_a_step(folder, pictures, last):
    words = [folder, *LIST, "--shuffle", "--batch-size=2", "--epochs=3", f"--last-batch={last}"]
    ranks = [run(*words, "--world-size=2", f"--rank={rank}", "--workers=0") for rank in range(2)]
    for one, other in zip(*ranks, strict=True):
        assert (one["image"].shape, one.metadata) == (other["image"].shape, other.metadata)
        assert len(one["index"]) == 2 or last == "keep"
        assert {bucket_of(pictures[i]) for i in joined([one, other], "index")} == {shape_of(one)}
    sizes = Counter(map(bucket_of, pictures)).values()
    seen = Counter(valid_indices(ranks[0] + ranks[1]))
    whole = {"discard": 3 * sum(n // 4 for n in sizes), "rollover": sum(3 * n // 4 for n in sizes)}
    assert seen.total() == (4 * whole[last] if last in whole else 3 * len(pictures))
    assert max(seen.values()) == 3
    assert len({tuple(map(shape_of, ranks[0][at : at + 4])) for at in (0, 4, 8)}) > 1

    resume = ["--resume", ranks[0][8].metadata["state"], "--workers=0"]
    rest = run(*words, *resume, "--batch-size=4")
    assert [sorted(valid_indices([batch])) for batch in rest] == [
        sorted(valid_indices(pair)) for pair in list(zip(*ranks, strict=True))[9:]
    ]
    named = run(*words, "--world-size=2", "--rank=0", "--resume=1:1")
    assert named[0].metadata["batch"] == "1"
    assert [one.metadata for one in named] == [one.metadata for one in ranks[0][-len(named) :]]
    assert "times --world-size at 4, not 2" in stoker("run", *words, *resume, status=2).stderr
    other = stoker("run", *words, *resume, "--batch-size=4", "--buckets=8x8", status=2)
    assert "another --buckets" in other.stderr


def test_bytes_are_the_same_with_the_cache_and_the_device(folder, tmp_path):
    words = [folder, *LIST, "--fields", "twin=image:{key}.jpg", "--shuffle", "--epochs=2"]
    words += ["--transform", "ResizeToBucket('random'), ToTensor(), RandomErasing(), CutMix()"]
    plain = stoker("run", *words, "--workers=0").stdout
    assert stoker("run", *words, "--cache=decoded", "--thread-pool").stdout == plain
    gpu = install(tmp_path)
    assert gpu.attempt(*words, "--device=cuda").stdout == plain
    words = [folder, *LIST, "--emit=offset,original_size", "--transform=RandomHorizontalFlip()"]
    decoded = gpu.attempt(*words, "--device=cuda", "--decoder=cuda")
    assert decoded.stdout == stoker("run", *words).stdout, decoded.stderr


def test_fields_and_views_follow_the_bucket(tmp_path):
    for name in ("images", "masks"):
        (tmp_path / name).mkdir()
    for n, (width, height) in enumerate([(30, 30), (50, 24), (52, 24)]):
        make_picture(n, width, height).save(tmp_path / f"images/{n}.png")
        Image.new("L", (2 * width, 2 * height), n).save(tmp_path / f"masks/{n}.png")
    views = "Views([RandomHorizontalFlip(), Pad(1), CenterCrop(4)])"
    _, wide = run(tmp_path / "images", *LIST, "--mask", "masks/{key}.png", "--transform", views)
    assert [wide[f"mask.{n}"].shape[1:] for n in range(3)] == [(24, 48), (28, 52), (8, 8)]
    assert [np.unique(mask).tolist() for mask in wide["mask.0"]] == [[1], [2]]


def test_bad_samples_leave_the_shapes_alone(folder, pictures, tmp_path):
    root = shutil.copytree(folder, tmp_path / "data")
    paths = sorted(root.glob("*/*"))
    paths[0].write_text("<html>")
    paths[1].write_bytes(paths[1].read_bytes()[:-200])
    assert paths[0].name in stoker("run", root, *LIST, status=1).stderr
    assert sorted(valid_indices(run(root, *LIST, "--on-error=skip"))) == list(range(2, 23))
    batches = run(root, *LIST, "--on-error=replace", "--batch-size=3")
    assert len(valid_indices(batches)) == 23
    for batch in batches:
        assert {bucket_of(pictures[index]) for index in batch["index"]} == {shape_of(batch)}


def turned(form):
    """60 wide and 30 high as stored, with its orientation past the first read where it can be."""
    exif, file = Image.Exif(), io.BytesIO()
    exif[274], exif[270] = 6, "long" * 2000
    make_picture(0, 60, 30).save(file, form, exif=exif, lossless=True, compress_level=0)
    data = file.getvalue()
    if form != "PNG":
        return data
    start, end = data.index(b"eXIf") - 4, data.index(b"IDAT") - 4
    return data[:start] + data[end:-12] + data[start:end] + data[-12:]


def test_sizes_are_upright_where_exif_is_applied(tmp_path):
    files = [(f"{form}.{form.lower()}", turned(form)) for form in ("JPEG", "PNG", "WEBP")]
    (tmp_path / "all.tar").write_bytes(tar_bytes(files))
    (tmp_path / "loose").mkdir()
    (tmp_path / "all.txt").write_text("".join(f"loose/{name}\n" for name, _ in files))
    for name, data in files:
        (tmp_path / "loose" / name).write_bytes(data)
    with FileServer(tmp_path) as server:
        for source in (tmp_path / "loose", tmp_path / "all.tar", f"{server.url}/all.txt"):
            for exif, shape in (("ignore", (12, 24)), ("apply", (24, 12))):
                (batch,) = run(source, *LIST, "--exif", exif, "--workers=0")
                assert batch["image"].shape == (3, 3, *shape)


def test_tables_and_samples_have_sizes(folder, pictures):
    for name in ("large-snappy.parquet", "large-zstd.parquet", "small-file.arrow"):
        buckets = report("info", STORED / name, "--buckets=10x200,200x200")["buckets"]
        assert buckets[1]["enlarged"] == (24 if "large" in name else 10)
    with Loader(Samples([(path, 0) for path in folder.glob("*/*")]), buckets=BUCKETS) as loader:
        found = {shape_of(batch): len(batch["index"]) for batch in loader}
    assert found == Counter(map(bucket_of, pictures))


def test_sizes_are_kept_until_their_file_changes(tmp_path):
    path, kept = tmp_path / "data" / "a.ppm", tmp_path / "index.sizes"
    path.parent.mkdir()
    words = [path.parent, *LIST, "--index", tmp_path / "index"]
    make_picture(0, 60, 30).save(path)
    stoker("index", *words)
    assert kept.read_bytes().startswith(b"STKRSIZE\1")
    written = path.stat().st_mtime_ns
    make_picture(0, 30, 60).save(path)
    os.utime(path, ns=(written, written))
    assert filled(*words) == {(12, 24): 1}
    assert f"was 60x30 when it got its bucket; start again, having removed {kept}" in (
        stoker("run", *words, status=1).stderr
    )
    os.utime(path, ns=(written, written + 10**9))
    assert filled(*words) == {(24, 12): 1}
    kept.write_bytes(kept.read_bytes()[:-8] + bytes([60, 0, 0, 0, 30, 0, 0, 0]))
    assert filled(*words) == {(24, 12): 1}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--buckets=128"], "a resolution is from 256 to 8192; for others, list"),
        (["--buckets=512,768"], "'512' is not HEIGHTxWIDTH; give one resolution"),
        (["--buckets=8x8x3"], "'8x8x3' is not HEIGHTxWIDTH"),
        (["--buckets=0x8"], "'0x8' is out of range"),
        (["--buckets=8x99999999999999999999"], "is out of range"),
        (["--transform=ResizeToBucket()"], "needs --buckets"),
        ([*LIST, "--batch-sampler=@x"], "excludes --buckets"),
        ([*LIST, "--last-batch=discard", "--batch-size=20"], "no bucket has the 20 samples"),
        ([*LIST, "--epoch-size=1e12"], "lower --epoch-size"),
    ],
)
def test_what_cannot_be_used_is_refused(folder, words, message):
    assert message in stoker("run", folder, *words, status=2).stderr


def test_a_stream_is_refused(tmp_path):
    (tmp_path / "a.tar.gz").write_bytes(gzip.compress(tar_bytes([("a.png", turned("PNG"))])))
    assert "a stream, since" in stoker("run", tmp_path / "a.tar.gz", *LIST, status=2).stderr


def test_preview_draws_every_bucket(tmp_path):
    for color, size in (("red", (40, 40)), ("lime", (60, 30)), ("blue", (30, 60))):
        Image.new("RGB", size, color).save(tmp_path / f"{color}.png")
    sheet = Image.open(io.BytesIO(stoker("preview", tmp_path, *LIST, "--output=-").stdout))
    areas = {color: count for count, color in sheet.getcolors(1 << 16)}
    assert [areas[255, 0, 0], areas[0, 255, 0], areas[0, 0, 255]] == [96 * 96, 96 * 48, 96 * 48]


def test_a_loader_knows_its_length_whatever_gives_the_order(folder):
    with Loader(folder, 3, sampler="balanced", buckets=BUCKETS, workers=0) as loader:
        assert all(len(loader) == sum(1 for _ in loader) for _ in range(3))
    chosen = [0, 1, 2, 3, 5, 8, 13, 21, 21]
    options = {"buckets": BUCKETS, "workers": 0, "last_batch": "rollover"}
    with Loader(folder, 2, sampler=chosen, **options) as loader:
        seen = []
        for _ in range(2):
            length, batches = len(loader), [(len(loader), batch["index"]) for batch in loader]
            assert length == len(batches) == batches[0][0]
            seen += np.concatenate([index for _, index in batches]).tolist()
    assert sorted(seen) == sorted(2 * chosen)
    with pytest.raises(UsageError, match="excludes buckets"):
        Loader(folder, batch_sampler=[[0]], buckets=512)


def test_a_kohya_folder_is_read_as_it_lies(tmp_path):
    root = write_kohya_folder(tmp_path)
    (root / "3_sks dog/0.txt").write_bytes("café\r\n".encode("utf-16"))
    (root / "3_sks dog/1.txt").rename(root / "3_sks dog/1.caption")
    (root / "3_sks dog/2.txt").rename(root / "3_sks dog/2.TXT")
    result = stoker("info", root, "--preset=kohya")
    assert result.stderr == ""
    assert b"6 in the source, 14 an epoch" in result.stdout
    batches = run(root, "--preset=sdxl", "--format=kohya", *LIST)
    captions = Counter(text for batch in batches for text in batch.texts("txt"))
    thrice = dict.fromkeys(["café", "picture 1", "picture 2", "picture 3"], 3)
    assert captions == thrice | {"picture 4": 1, "dog": 1}
    plain = stoker("run", root, "--preset=sdxl", *LIST, status=1).stderr
    assert "add --format kohya" in plain
    assert "5.png: it has no caption" in plain
    (root / "1_dog/5.Txt").write_text("unread")
    assert "5.Txt" in stoker("info", root, "--preset=kohya").stderr


def test_a_mixture_keeps_its_shares_and_each_source_its_options(folder, tmp_path):
    sources = [{"source": write_kohya_folder(tmp_path), "format": "kohya"}, folder]
    options = {"weights": [1, 3], "epoch_size": 56, "emit": "source,original_size"}
    with Loader(sources, 3, True, buckets=BUCKETS, label="none", **options) as loader:
        batches = list(loader)
    assert np.bincount(joined(batches, "source")).tolist() == [14, 42]
    assert np.bincount(joined(batches, "index"))[:6].tolist() == [1, 1, 3, 3, 3, 3]
    for batch in batches:
        sizes = batch["original_size"].tolist()
        assert {nearest(BUCKETS, *size) for size in sizes} == {shape_of(batch)}


def test_python_code_works_on_either_side_of_the_resize(folder, pictures):
    def halve(image):
        return image.resize((image.width // 2, image.height // 2))

    def note_shape(sample):
        return sample | {"sides": np.array(sample["image"].shape[1:])}

    for transform, divisor in (([halve], 2), ([halve, "ResizeToBucket()"], 1)):
        options = {"transform": transform, "map_sample": note_shape, "workers": 1}
        with Loader(folder, 4, buckets=BUCKETS, **options) as loader:
            batches = list(loader)
        assert sorted(valid_indices(batches)) == list(range(len(pictures)))
        for batch in batches:
            for index, sides in zip(batch["index"], batch["sides"], strict=True):
                assert tuple(divisor * sides) == bucket_of(pictures[index])


def test_raw_bands_keep_their_values(tmp_path):
    for n, shape in enumerate([(12, 26, 5), (16, 16, 5)]):
        np.save(tmp_path / f"{n}.npy", np.arange(np.prod(shape), dtype="u2").reshape(shape))
    wide, square = run(tmp_path, *LIST, "--color=raw", "--layout=nhwc")
    assert np.array_equal(wide["image"][0], np.load(tmp_path / "0.npy")[:, 1:25])
    assert np.array_equal(square["image"][0], np.load(tmp_path / "1.npy"))


def test_offset_is_that_of_the_last_crop(folder, pictures):
    words = ["--transform", "CenterCrop(20), RandomCrop(16, padding=3)", "--layout", "nhwc"]
    (batch,) = run(folder, *words, "--emit", "crop,at=offset")
    for row, (top, left) in enumerate(batch["at"]):
        y, x = batch["crop"][row, :2]
        padded = np.pad(np.asarray(pictures[row])[y : y + 20, x : x + 20], [(3, 3), (3, 3), (0, 0)])
        assert np.array_equal(batch["image"][row], padded[top : top + 16, left : left + 16])


def test_a_column_keeps_the_name_of_a_newer_field(folder, tmp_path):
    (tmp_path / "all.csv").write_text(f"image,offset\n{folder}/ant/0000.jpg,far\n")
    (batch,) = run(tmp_path / "all.csv", "--label=none", "--emit", "offset,original_size")
    assert (batch.texts("offset"), batch["original_size"].tolist()) == (["far"], [[40, 48]])
    (tmp_path / "one.env").write_text(f"STOKER_SOURCE={tmp_path}/all.csv\nSTOKER_LABEL=none\n")
    (batch,) = run(*[f"@{tmp_path}/one.env"] * 2, "--emit", "offset")
    assert batch.texts("offset") == ["far", "far"]
