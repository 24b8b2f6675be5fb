"""--decoder cuda, on the double of CUDA: its bytes are those of --device cpu."""

import json
import re
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
from harness import make_picture, report, stoker, write_class_folders
from image_files import jpeg_files, oriented_files, saved
from paired_data import TEMPLATES, fields_text, write_paired
from PIL import Image
from stand_in import clean_report, install

ON_GPU = ("--device", "cuda", "--decoder", "cuda")
TRAIN = "RandomResizedCrop(24), RandomHorizontalFlip()"
FILTERS = "nearest", "bilinear", "bicubic", "lanczos", "box", "hamming"

pytestmark = pytest.mark.skipif(
    "avx2" not in Path("/proc/cpuinfo").read_text(), reason="finding seek points needs AVX2"
)


@pytest.fixture(scope="module")
def gpu(tmp_path_factory):
    return install(tmp_path_factory.mktemp("gpu"))


def compare(gpu, *words, **script):
    """The double's report of a run whose stream equals the CPU's."""
    result = gpu.attempt(*words, *ON_GPU, **script)
    assert result.returncode == 0, result.stderr
    are_equal = result.stdout == stoker("run", *words).stdout
    assert are_equal
    return clean_report(result.stderr)


def write_files(folder, files):
    for number, data in enumerate(files):
        (folder / f"{number:03}.jpg").write_bytes(data)
    return folder


@pytest.mark.parametrize(
    ("views", "transform", "words"),
    [
        (1, f"{TRAIN}, RandomVerticalFlip()", ["--emit=key,crop,size", "--workers=0"]),
        (1, "Resize(36), CenterCrop(32)", ["--layout=nhwc", "--thread-pool"]),
        (1, "RGB(), Resize(30, 'torch_bicubic'), CenterCropOrPad(27, rounding='trunc')", []),
        (1, "RandomCrop((9, 31)), Resize((40, 7))", ["--color=gray"]),
        (1, "RandomCrop((40, 9)), Resize((7, 31))", ["--last-batch=discard", "--batch-size=1"]),
        (1, f"{TRAIN}, ToTensor(), RandomErasing(), MixUp()", ["--dtype=bf16"]),
        (1, "RandomHorizontalFlip(), ToTensor(), CutMix()", ["--batchify=pad"]),
        (1, "RandomChoice([Resize(30), RandomResize(9, 90)])", ["--batchify=pad", "--layout=nhwc"]),
        (1, "RandomHorizontalFlip()", ["--buckets=24x32,32x24", "--emit=offset"]),
        (10, "Resize(32), TenCrop(24)", []),
        (2, "RandomHorizontalFlip(), Views([RandomResizedCrop(20), CenterCrop(7)])", []),
        (6, f"Views([{', '.join(f'Resize((50, 21), {name!r})' for name in FILTERS)}])", []),
    ],
)
def test_the_gpu_decodes_every_crop(gpu, folder, views, transform, words):
    found = compare(gpu, folder, "--batch-size=6", "--shuffle", "--transform", transform, *words)
    assert found["decoded"] == 23 * views


@pytest.mark.parametrize("preset", ["imagenet-train", "imagenet-val", "clip"])
def test_presets_for_classes_and_captions(gpu, tmp_path, preset):
    with tarfile.open(tmp_path / "shard.tar", "w") as shard:
        for number, size in enumerate([(300, 260), (90, 400), (64, 48)]):
            make_picture(number, *size).save(tmp_path / f"{number}.jpg", subsampling=number)
            (tmp_path / f"{number}.txt").write_text("a caption")
            for name in f"{number}.jpg", f"{number}.txt":
                shard.add(tmp_path / name, name)
    source = ("pipe:cat " if preset == "clip" else "") + f"{tmp_path}/shard.tar"
    assert compare(gpu, source, "--preset", preset, "--batch-size=3")["decoded"] == 3


@pytest.mark.parametrize("preset", ["kohya", "sdxl"])
def test_presets_for_buckets(gpu, tmp_path, preset):
    for number, size in enumerate([(200, 150), (90, 160), (64, 64)]):
        make_picture(number, *size).save(tmp_path / f"{number}.jpg")
        (tmp_path / f"{number}.txt").write_text("a caption")
    assert compare(gpu, tmp_path, "--preset", preset, "--buckets=48x64,64x48")["decoded"] == 3


def test_presets_for_boxes_and_masks(gpu, shared_data):
    few = "--epoch-size=2", "--batch-size=2"
    (coco, *_) = sorted((shared_data / "sets/coco-tiny").rglob("instances*.json"))
    assert compare(gpu, coco, "--preset=detection", *few)["decoded"] > 0
    voc = shared_data / "sets/seg-voc"
    words = voc / "JPEGImages", "--mask", f"{voc}/SegmentationClass/{{key}}.png"
    assert compare(gpu, *words, "--preset=segmentation", *few)["decoded"] > 0


def test_other_fields_stay_with_the_workers(gpu, tmp_path):
    write_paired(tmp_path)
    for path in (tmp_path / "images").glob("*.png"):
        Image.open(path).save(path, "JPEG")
    words = tmp_path / "images", "--root", tmp_path, "--fields", fields_text(TEMPLATES)
    views = f"CenterCrop(36), Views([Compose([{TRAIN}]), Resize(9)])"
    assert compare(gpu, *words, "--transform", views)["decoded"] == 2 * 7


def test_turned_files_are_decoded_and_declined_ones_travel_as_pixels(gpu, tmp_path):
    files = [*dict(jpeg_files()).values(), *oriented_files().values()]
    words = write_files(tmp_path, files), "--exif=apply", "--shuffle", "--batch-size=16"
    for transform in ["--transform", TRAIN], ["--batchify=pad"]:
        assert 16 < compare(gpu, *words, *transform)["decoded"] < 16 + 12  # 16 have orientations
    compare(gpu, *words, "--transform", TRAIN, register_status=2)


def test_more_runs_of_pixels_than_copies(gpu, tmp_path):
    make_picture(0, 16, 16).save(tmp_path / "0.jpg")
    make_picture(1, 16, 16).save(tmp_path / "1.png")
    (tmp_path / "list.txt").write_text("0.jpg 0\n1.png 1\n" * 40)
    words = tmp_path / "list.txt", "--batch-size=80", "--transform=TenCrop(9)"
    assert compare(gpu, *words)["decoded"] == 400


def test_crops_that_need_padding_travel_as_pixels(gpu, folder):
    assert 0 < compare(gpu, folder, "--transform=CenterCrop(60)")["decoded"] < 23


@pytest.mark.parametrize("on_error", ["skip", "replace"])
def test_damaged_files_are_judged_on_the_host(gpu, folder, tmp_path, on_error):
    random = np.random.default_rng(0)
    files = [bytearray(path.read_bytes()) for path in sorted(folder.rglob("*.jpg"))] * 4
    for number in range(len(files)):
        data = files[number] = files[number].copy()
        for at in random.integers(20, 160 if number % 2 else len(data), 3):
            data[at] = random.integers(256)
    files[5] = files[5][:700]
    words = write_files(tmp_path, files), "--transform", TRAIN, "--batch-size=8"
    found = compare(gpu, *words, "--on-error", on_error)
    assert 20 < found["decoded"] < len(files)
    failed = gpu.attempt(*words, *ON_GPU)
    assert failed.returncode == 1
    assert stoker("run", *words, status=1).stderr in failed.stderr


def test_coefficients_that_overflow_wrap_as_on_the_cpu(gpu, tmp_path):
    """The finest quantisers are exchanged for coarse ones. Stripes have only a first row."""
    noise = np.random.default_rng(0).integers(0, 256, (32, 64, 3), np.uint8)
    files = []
    for pixels in noise, noise[[0] * 32]:
        data = saved(Image.fromarray(pixels), "JPEG", quality=100, subsampling=0)
        finest = b"\1" * 64 + b"\xff"  # up to the next marker: a table's number may be 1 too
        assert data.count(finest) == 2
        files += [data.replace(finest, bytes([step] * 64 + [0xFF])) for step in (20, 90, 255)]
    assert compare(gpu, write_files(tmp_path, files))["decoded"] == len(files)


def test_seek_points_from_the_run_and_from_an_index(gpu, tmp_path):
    photos = write_class_folders(tmp_path / "photos", 6, size=(320, 200))
    picture = make_picture(9, 300, 210)
    picture.save(photos / "ant/restarts.jpg", quality=95, restart_marker_blocks=7)
    picture.save(photos / "ant/progressive.jpg", quality=95, progressive=True)
    words = photos, "--transform", TRAIN, "--epochs=4", "--workers=0"
    assert compare(gpu, *words)["decoded"] == 4 * 8
    assert report("index", photos)["seekable"] >= 7
    found = compare(gpu, *words, "--cache-size=0")
    assert found["decoded"] >= 4 * 7
    assert found["uploaded"] < 4 * 0.7 * sum(path.stat().st_size for path in photos.rglob("*.jpg"))
    assert compare(gpu, *words, "--cache=decoded")["decoded"] <= 8


def test_gpu_memory_is_bounded_and_workers_take_what_does_not_fit(gpu, tmp_path):
    Image.linear_gradient("L").resize((1800, 1000)).save(tmp_path / "0.jpg")
    for number in range(1, 4):
        shutil.copy(tmp_path / "0.jpg", tmp_path / f"{number}.jpg")
    words = tmp_path, "--transform=Resize((8, 8))", "--batch-size=4"
    found = compare(gpu, *words, "--epochs=2")
    assert found["decoded"] == 2 * 3
    bound = report("info", *words, *ON_GPU)["decoder_gpu_memory"]
    assert bound < found["allocated"] < bound + 10000  # the rest is the batches
    words = tmp_path, "--preset=imagenet-train", "--batch-size=256", *ON_GPU
    assert report("info", *words)["decoder_gpu_memory"] < 600e6
    assert re.search(rb"decoder +cuda, in at most \d+ MiB", stoker("info", *words).stdout)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--transform", f"{TRAIN}, RandomApply([ColorJitter(0.4)])"], "ColorJitter"),
        (["--transform", f"Resize(32), {TRAIN}"], "RandomResizedCrop"),
        (["--preset=cifar"], "RandomCrop"),
        (["--color=raw", "--transform=Pad(1)", "--batchify=pad"], "Pad"),
        (["--batchify=list"], "--batchify list"),
        (["--transform", TRAIN, "--fast-decode"], "--fast-decode"),
        (["--transform", "Mosaic(16), RandomCrop(20)"], "Mosaic"),
        (["--transform", "LetterBox(16)"], "LetterBox"),
        (["--transform", TRAIN, "--simd=none"], "AVX2"),
    ],
)
def test_another_plan_is_left_to_the_workers_with_one_notice(gpu, folder, words, cause):
    found = compare(gpu, folder, *words)
    (notice,) = [line for line in found["stderr"].splitlines() if "--decoder cuda" in line]
    assert cause in notice
    assert found["decoded"] == 0
    assert report("info", folder, *words, *ON_GPU)["decoder"] == "cpu"


def test_it_needs_a_device_and_is_never_taken_unasked(gpu, folder):
    words = folder, "--transform", TRAIN
    assert "--device cuda" in stoker("run", *words, "--decoder=cuda", status=2).stderr
    assert gpu.run(*words, "--device=cuda")[1]["decoded"] == 0
    assert report("info", *words, "--device=cuda")["decoder"] == "cpu"
    words = *words, "--decoder=cuda", "--device=auto"
    for count, decoder in enumerate(["cpu", "cuda"]):
        result = gpu.attempt(*words, "--json", command="info", count=count)
        assert (json.loads(result.stdout)["decoder"], result.stderr) == (decoder, "")
    result = gpu.attempt(*words, count=0)
    assert (result.stdout, result.stderr) == (stoker("run", *words[:3]).stdout, "")


def test_every_shared_jpeg_file(gpu, shared_data, tmp_path):
    def is_jpeg(path):
        with path.open("rb") as file:
            return file.read(2) == b"\xff\xd8"

    paths = [path for path in sorted(shared_data.rglob("*")) if path.is_file() and is_jpeg(path)]
    (tmp_path / "all.txt").write_text("".join(f"{path}\t0\n" for path in paths))
    crops = "--transform=RandomResizedCrop(48, scale=(0.02, 0.2))"
    found = compare(gpu, tmp_path / "all.txt", crops, "--on-error=skip", "--max-errors=-1")
    assert found["decoded"] > 0.8 * len(paths)
