"""AVIF and HEIC, whose modules are loaded at the first such file."""

import base64

import numpy as np
import pytest
from harness import report, run, stoker
from image_files import PICTURE, in_mode, saved
from PIL import Image, ImageOps
from stand_in import install

QUADRANTS = np.array([[[200, 30, 30], [30, 200, 30]], [[30, 30, 200], [220, 220, 220]]])

# QUADRANTS at 64x64, encoded by libheif, since Pillow doesn't write HEIC.
HEIC = base64.b64decode(
    "AAAAHGZ0eXBoZWljAAAAAG1pZjFoZWljbWlhZgAAAVZtZXRhAAAAAAAAACFoZGxyAAAAAAAAAABwaWN0AAAAAAAAAAAA"
    "AAAAAAAAACJpbG9jAAAAAERAAAEAAQAAAAABegABAAAAAAAAAEEAAAAjaWluZgAAAAAAAQAAABVpbmZlAgAAAAABAABo"
    "dmMxAAAAAA5waXRtAAAAAAABAAAA1mlwcnAAAAC3aXBjbwAAAHhodmNDAQNwAAAAkAAAAAAAHvAA/P34+AAADwNgAAEA"
    "GEABDAH//wNwAAADAJAAAAMAAAMAHroCQGEAAQArQgEBA3AAAAMAkAAAAwAAAwAeoCCBBZbqSSmubgIaDAgAAAMAyAAA"
    "AwAIQGIAAQAHRAHBcrAiQAAAABNjb2xybmNseAABAA0ABoAAAAAUaXNwZQAAAAAAAABAAAAAQAAAABBwaXhpAAAAAAMI"
    "CAgAAAAXaXBtYQAAAAAAAAABAAEEgQIDBAAAAEltZGF0AAAAPSgBrwT4QTJp2//Fh///+qRvZf2qoYX7n7XQ9//KG7//"
    "y2izT7/TD+jftw6P/8Fat/L/8t49//MqdY/MtZg="
)
AVIF = saved(PICTURE, "AVIF", speed=10)


def decoded(tmp_path, paths, *words):
    (tmp_path / "list.txt").write_text("".join(f"{path} 0\n" for path in paths))
    words = ("--batch-size=1", "--layout=nhwc", "--workers=0", *words)
    return [batch["image"][0] for batch in run(tmp_path / "list.txt", *words)]


def assert_near_pillow(tmp_path, paths, exif):
    for path, found in zip(paths, decoded(tmp_path, paths, "--exif", exif), strict=True):
        image = Image.open(path)
        wanted = (ImageOps.exif_transpose(image) if exif == "apply" else image).convert("RGB")
        assert found.shape[1::-1] == wanted.size, path
        assert abs(found.astype(int) - wanted).max() <= 2, path


def test_avif_is_near_pillow_whatever_its_name(tmp_path):
    files = {"a.jpg": AVIF, "b.avif": saved(in_mode("RGBA"), "AVIF", speed=10)}
    files["c.avif"] = saved(in_mode("L"), "AVIF", speed=10)
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    assert report("info", tmp_path)["samples"] == 3
    assert_near_pillow(tmp_path, [tmp_path / name for name in files], "ignore")


@pytest.mark.parametrize("exif", ["ignore", "apply"])
def test_real_avif_files_are_near_pillow(shared_data, tmp_path, exif):
    paths = sorted((shared_data / "images" / "avif").glob("*.avif*"))
    assert len(paths) > 10
    assert_near_pillow(tmp_path, paths, exif)


def test_heic_gives_its_colours(tmp_path):
    (tmp_path / "a.heic").write_bytes(HEIC)
    (found,) = decoded(tmp_path, [tmp_path / "a.heic"])
    assert found.shape == (64, 64, 3)
    assert abs(found[16::32, 16::32] - QUADRANTS).max() <= 4


@pytest.mark.parametrize("data", [AVIF, HEIC], ids=["avif", "heic"])
def test_a_file_that_ends_early_is_bad(tmp_path, data):
    for size in (60, len(data) - 30, len(data) - 1):
        (tmp_path / f"{size}.jpg").write_bytes(data[:size])
    lines = stoker("check", tmp_path, status=1).stdout.decode().splitlines()
    assert [": truncated " in line for line in lines] == [True] * 3


@pytest.mark.parametrize(("name", "package"), [("avif", "libavif-dev"), ("heic", "libheif-dev")])
def test_a_missing_module_names_its_package(tmp_path, name, package):
    copy, folder = install(tmp_path / "prefix"), tmp_path / "data"
    folder.mkdir()
    (folder / "a.jpg").write_bytes(saved(PICTURE, "JPEG"))
    (folder / "b.jpg").write_bytes({"avif": AVIF, "heic": HEIC}[name])
    module = copy.prefix / "lib" / "stoker" / f"{name}.so"
    for spoil in (lambda: module.write_bytes(b""), module.unlink):
        spoil()
        result = copy.attempt(folder)
        assert result.returncode == 1
        assert f"apt-get install {package}" in result.stderr.partition("b.jpg")[2]
    assert copy.attempt(folder, "--on-error", "skip").returncode == 0
