"""Decoding equals Pillow's: every format, colour, orientation and mask, whole and in regions."""

from pathlib import Path

import numpy as np
import pytest
from harness import STOKER, joined, report, run, stoker
from image_files import (
    HEIGHT,
    ORIENTATION,
    PICTURE,
    WIDTH,
    image_files,
    in_mode,
    jpeg_files,
    oriented_files,
    saved,
    tiff_file,
    unread_jpeg_files,
)
from PIL import Image, ImageOps, features

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:PIL")

BITS_PER_SAMPLE = 258
LISTED = ("--batchify", "list", "--layout", "nhwc", "--emit", "key,crop")


def pillow_pixels(path, color="rgb", exif="ignore"):
    with Image.open(path) as opened:
        opened.load()
        image = ImageOps.exif_transpose(opened) if exif == "apply" else opened
        if image.mode.startswith("I;16") or (image.mode, opened.format) == ("I", "PPM"):
            (bits,) = opened.tag_v2[BITS_PER_SAMPLE] if opened.format == "TIFF" else (16,)
            image = Image.fromarray((np.asarray(image) >> bits - 8).astype(np.uint8))
        return np.atleast_3d(image.convert({"rgb": "RGB", "gray": "L"}[color]))


def write_files(root, files):
    root.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        (root / name).write_bytes(data)
    return root


def assert_equal_to_pillow(source, root, count, *words, color="rgb", exif="ignore"):
    seen = set()
    for batch in run(source, *LISTED, "--color", color, "--exif", exif, *words):
        rows = zip(batch.texts("key"), batch.ragged("image"), batch["image.shapes"], strict=True)
        for (key, values, shape), crop in zip(rows, batch["crop"], strict=True):
            top, left, height, width, _ = crop
            wanted = pillow_pixels(root / key, color, exif)
            if "--transform" in words:
                wanted = wanted[top : top + height, left : left + width]
            assert np.array_equal(values.reshape(shape), wanted), (key, crop)
            seen.add(key)
    assert len(seen) == count


@pytest.fixture(scope="module")
def variants(tmp_path_factory):
    """Named .png whatever they hold, since the codec is told by content."""
    files = {f"{name}.png": data for name, data in (image_files() | oriented_files()).items()}
    return write_files(tmp_path_factory.mktemp("variants"), files), len(files)


@pytest.mark.parametrize(("color", "exif"), [("rgb", "ignore"), ("gray", "apply")])
def test_every_kind_of_file_equals_pillow(variants, color, exif):
    root, count = variants
    assert_equal_to_pillow(root, root, count, color=color, exif=exif)


@pytest.mark.parametrize("decoder", ["auto", "libjpeg"])
def test_regions_of_every_kind_equal_pillow(variants, decoder):
    root, count = variants
    words = ("--transform", "RandomCrop((9, 14))", "--epochs", 2, "--decoder", decoder)
    assert_equal_to_pillow(root, root, count, *words, exif="apply")


@pytest.mark.parametrize("smallest", [0, 20])
def test_real_files_equal_pillow(shared_data, tmp_path, smallest):
    root, names = shared_data / "images", []
    for path in sorted(set(root.rglob("*.*")) - set(root.rglob("*.avif*"))):  # see test_heif.py
        try:
            if min(pillow_pixels(path).shape[:2]) >= smallest:
                names.append(f"{path.relative_to(root)} 0\n")
        except OSError:
            continue
    assert len(names) > 250
    (tmp_path / "list.txt").write_text("".join(names))
    words = ("--root", root, *(("--transform", f"RandomCrop({smallest})") if smallest else ()))
    assert_equal_to_pillow(tmp_path / "list.txt", root, len(names), *words, exif="apply")


def test_every_kind_of_truncated_file_is_bad(tmp_path):
    whole = {name: data for name, data in image_files().items() if "animated" not in name}
    del whole["mpo.jpg"], whole["pages.tif"]  # like animations, their first image is still there
    write_files(tmp_path, {f"{name}.png": data[: len(data) // 2] for name, data in whole.items()})
    bad = report("check", tmp_path, status=1)["bad"]
    assert len(bad) == len(whole)
    assert [entry for entry in bad if ": truncated " not in entry["message"]] == []


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "can't decode this HEIC"),
        (b"\0\0\0\x1cftypavif\0\0\0\0avifmif1miaf", "can't decode this AVIF"),
        (b"\xff\x0a\xfa\x7f", "a JPEG XL image"),
        (b"\n<!DOCTYPE HTML><title>404</title>", "an HTML page"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (bytes(4096), "unfinished copy"),
        (saved(PICTURE, "PNG").replace(b"\r\n", b"\n"), "line ends"),
        (b"\1\2\3", "not a JPEG, PNG"),
        (b"P5 20000 20000 255 ", "20000x20000 pixels are over the limit"),
        (saved(Image.new("LAB", (2, 2)), "TIFF"), "convert it to RGB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_read_is_named(tmp_path, data, cause):
    (tmp_path / "a.jpg").write_bytes(data)
    (line,) = stoker("run", tmp_path, status=1).stderr.splitlines()
    assert cause in line.split("a.jpg")[1]


@pytest.mark.parametrize("library", ["the system's", "version 3"])
def test_lossless_and_deep_jpeg_is_bad_with_any_libjpeg(tmp_path, library):
    env = {}
    if library == "version 3":
        assert features.version("libjpeg_turbo").startswith("3.")
        (bundled,) = (Path(Image.__file__).parents[1] / "pillow.libs").glob("libjpeg-*.so.62*")
        (tmp_path / "libjpeg.so.62").symlink_to(bundled)
        if b"libjpeg.so.62\0" not in STOKER.read_bytes():
            pytest.skip("Pillow's libjpeg has another ABI than this build's")
        env["LD_LIBRARY_PATH"] = tmp_path
    unread = unread_jpeg_files()
    good = {f"{name}.jpg": data for name, data in jpeg_files()}
    root = write_files(tmp_path / "set", unread | good | {"z.jpg": good["ycck.jpg"]})
    bad = report("check", root, "--workers", 0, env=env, status=1)["bad"]
    assert sorted(Path(entry["name"]).name for entry in bad) == sorted(unread)
    for entry in bad:
        cause = "a lossless" if "lossless-" in entry["name"] else "of 12 bits"
        assert cause in entry["message"]


def write_masked(root, masks):
    write_files(root / "images", {f"{name}.jpg": saved(PICTURE, "JPEG") for name in masks})
    write_files(root / "masks", {f"{name}.png": data for name, data in masks.items()})
    return root / "images", "--mask", root / "masks" / "{key}.png"


def test_masks_keep_their_indices(tmp_path):
    classes = np.asarray(in_mode("P"))
    masks = {kind: saved(in_mode("P"), kind) for kind in ("BMP", "PNG", "TIFF")}
    masks["gif"] = saved(in_mode("P"), "GIF", optimize=False)
    masks["gray"] = saved(Image.fromarray(classes), "PNG")
    masks["gray16"] = saved(Image.fromarray(classes.astype(np.uint16)), "PNG")
    masks["rgb"] = saved(Image.fromarray(classes).convert("RGB"), "PNG")
    masks["tiff12"] = tiff_file(1, 12, samples=np.atleast_3d(classes).astype(int))
    masks["two"] = saved(Image.fromarray(classes > 99), "PNG")
    found = joined(run(*write_masked(tmp_path, masks)), "mask")
    assert found.shape == (len(masks), HEIGHT, WIDTH)
    assert (found[:-1] == classes).all()
    assert (found[-1] == (classes > 99)).all()


@pytest.mark.parametrize(("mode", "cause"), [("RGB", "holds colours"), ("F", "holds the value")])
def test_a_mask_that_holds_no_classes_is_bad(tmp_path, mode, cause):
    words = write_masked(tmp_path, {"a": saved(in_mode(mode), "TIFF")})
    assert cause in stoker("run", *words, status=1).stderr
    assert cause in stoker("check", *words, status=1).stdout.decode()


def fast_and_exact(*words):
    return [joined(run(*words, *more), "image").astype(int) for more in (["--fast-decode"], [])]


@pytest.fixture(scope="module")
def large_photos(tmp_path_factory):
    """Detail a few output pixels wide, so that a slight shift shows, in every orientation."""
    random = np.random.default_rng(0)
    light, tint = random.integers(0, 216, (20, 28, 1)), random.integers(0, 40, (20, 28, 3))
    coarse = Image.fromarray((light + tint).astype(np.uint8))
    photo, exif, files = coarse.resize((899, 645), Image.Resampling.BICUBIC), Image.Exif(), {}
    for orientation in range(1, 9):
        exif[ORIENTATION] = orientation
        options = {"subsampling": orientation % 3, "progressive": orientation == 1}
        files[f"{orientation}.jpg"] = saved(photo, "JPEG", quality=92, exif=exif, **options)
    return write_files(tmp_path_factory.mktemp("large"), files)


@pytest.mark.parametrize(
    "transform",
    ["RandomResizedCrop(64), RandomHorizontalFlip()", "Resize(73), CenterCrop(64)"],
)
def test_fast_decode_is_near_the_exact_pixels_on_either_path(large_photos, transform):
    words = (large_photos, "--transform", transform, "--exif", "apply", "--epochs", 3)
    fast, exact = fast_and_exact(*words)
    error = np.abs(fast - exact).mean(axis=(1, 2, 3))
    assert error.min() > 0
    assert error.max() < 2
    by_libjpeg = run(*words, "--fast-decode", "--decoder", "libjpeg")
    assert np.array_equal(joined(by_libjpeg, "image"), fast)


@pytest.mark.parametrize("transform", ["Resize((323, 200))", "Resize((64, 64), 'nearest')"])
def test_fast_decode_leaves_slight_and_nearest_shrinking_exact(large_photos, transform):
    assert np.array_equal(*fast_and_exact(large_photos, "--transform", transform))
