"""stoker preview shows what a run would deliver."""

import io
import json
import shutil

import numpy as np
import pytest
from harness import joined, run, stoker
from PIL import Image

CROP = "RandomResizedCrop((100, 120)), RandomHorizontalFlip()"
NORMALISE = "ToTensor(), Normalize([0.5, 0.4, 0.3], [0.2, 0.25, 0.3])"
IN_ORDER = ("--no-shuffle", "--batch-size", 2)
GAP = 8  # around each sample


def preview(*words):
    with Image.open(io.BytesIO(stoker("preview", *words, "--output", "-").stdout)) as sheet:
        return np.asarray(sheet)


def first_tile(sheet, height=100, width=120):
    return sheet[GAP : GAP + height, GAP : GAP + width].astype(int)


def shows(sheet, image):
    corners = np.argwhere((sheet == image[0, 0]).all(axis=2))
    height, width, _ = image.shape
    return any(np.array_equal(sheet[y : y + height, x : x + width], image) for y, x in corners)


def write_gray_image(root):
    (root / "images").mkdir()
    Image.new("RGB", (120, 100), (90, 90, 90)).save(root / "images" / "a.png")
    return root / "images"


def test_every_view_of_every_sample_is_shown(folder):
    views = f"Views([Compose([{CROP}]), RandomResizedCrop(40)])"
    words = (folder, "--transform", views, "--batch-size", 5, "--shuffle")
    sheet = preview(*words)
    batch = run(*words, "--layout", "nhwc")[0]
    assert all(shows(sheet, image) for name in ("image.0", "image.1") for image in batch[name])


@pytest.mark.parametrize(
    "words",
    [
        ("--dtype", "f32"),
        ("--dtype", "f16", "--layout", "nhwc"),
        ("--dtype", "bf16", "--batchify", "list"),
        ("--batchify", "pad"),
    ],
    ids=" ".join,
)
def test_normalising_is_undone(folder, words):
    wanted = joined(run(folder, "--transform", CROP, "--layout", "nhwc"), "image")[0]
    sheet = preview(folder, "--transform", f"{CROP}, {NORMALISE}", *IN_ORDER, *words)
    assert np.abs(first_tile(sheet) - wanted).max() <= ("bf16" in words)


def test_unequal_gray_images_need_no_transform(folder):
    with Image.open(folder / "ant" / "0000.jpg") as image:
        wanted = np.atleast_3d(image.convert("L"))
    tile = first_tile(preview(folder, "--color", "gray", *IN_ORDER), 80, 96)  # magnified twice
    assert (tile[::2, ::2] == wanted).all()


def test_the_label_is_written_under_the_sample(tmp_path):
    sheets = []
    for name in ("ant", "bee"):
        (tmp_path / name / name).mkdir(parents=True)
        write_gray_image(tmp_path / name / name)
        sheets.append(preview(tmp_path / name))
    changed_rows = np.flatnonzero((sheets[0] != sheets[1]).any(axis=(1, 2)))
    assert changed_rows.min() >= GAP + 100


@pytest.mark.parametrize("batchify", ["stack", "list"])
def test_masks_tint_all_but_the_background(tmp_path, batchify):
    mask = np.zeros((100, 120), np.uint8)
    mask[10:30, 5:50], mask[60:, 70:] = 1, 2
    Image.fromarray(mask).save(tmp_path / "a.png")
    words = ("--mask", tmp_path / "{key}.png", "--transform", "RandomHorizontalFlip(1)")
    tile = first_tile(preview(write_gray_image(tmp_path), *words, "--batchify", batchify))
    assert np.array_equal((tile != 90).any(axis=2), mask[:, ::-1] > 0)
    assert len(np.unique(tile.reshape(-1, 3), axis=0)) == 3


def test_boxes_are_outlined_where_they_end_up(tmp_path):
    coco = {
        "images": [{"id": 1, "file_name": "a.png", "width": 120, "height": 100}],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "bbox": [10, 40, 70, 50]}],
        "categories": [{"id": 1, "name": "cat"}],
    }
    (tmp_path / "coco.json").write_text(json.dumps(coco))
    words = ("--root", write_gray_image(tmp_path), "--transform", "RandomHorizontalFlip(1)")
    drawn = (first_tile(preview(tmp_path / "coco.json", *words)) != 90).any(axis=2)
    outline = np.zeros_like(drawn)
    outline[40:90, 40:110], outline[42:88, 42:108] = True, False
    assert np.array_equal(drawn[40:], outline[40:])
    assert drawn[:40].any()  # its name


def test_only_an_earlier_preview_is_replaced_unasked(folder, tmp_path):
    stoker("preview", folder, "--batch-size", 1, cwd=tmp_path)
    first = (tmp_path / "preview.png").read_bytes()
    stoker("preview", folder, "--batch-size", 2, cwd=tmp_path)
    assert (tmp_path / "preview.png").read_bytes() != first

    photo = write_gray_image(tmp_path) / "a.png"
    content = photo.read_bytes()
    words = ("preview", folder, "--batch-size", 1, "--output", photo)
    assert "--overwrite" in stoker(*words, status=1).stderr
    assert photo.read_bytes() == content
    stoker(*words, "--overwrite")
    assert photo.read_bytes() == first


def test_rows_that_are_no_images_are_refused(tmp_path):
    np.save(tmp_path / "rows.npy", np.zeros((5, 7), np.float32))
    assert "not images" in stoker("preview", tmp_path / "rows.npy", status=2, cwd=tmp_path).stderr


def test_it_shuffles_and_skips_unless_told_not_to(folder, tmp_path):
    words = (shutil.copytree(folder, tmp_path / "set"), "--transform", CROP, "--batch-size", 6)
    batch = run(*words, "--shuffle", "--layout", "nhwc")[0]
    assert len(set(batch["label"])) > 1
    next(words[0].glob(f"*/{batch['index'][0]:04}.jpg")).write_text("junk")
    sheet = preview(*words)
    assert [shows(sheet, image) for image in batch["image"]] == [False] + [True] * 5
    stoker("preview", *words, "--on-error", "fail", status=1, cwd=tmp_path)


@pytest.mark.parametrize(("count", "columns"), [(1, 1), (2, 2), (16, 4), (32, 8), (63, 9), (64, 8)])
def test_the_grid_is_full_where_it_can_be(folder, count, columns):
    words = ("--transform", "Resize((96, 96))", "--batch-size", count, "--epoch-size", count)
    assert preview(folder, *words).shape[1] == GAP + columns * (96 + GAP)


def test_a_sheet_is_not_named_as_another_format(folder, tmp_path):
    refusal = stoker("preview", folder, "--output", tmp_path / "sheet.jpg", status=2)
    assert "the sheet is a PNG file" in refusal.stderr
    assert list(tmp_path.iterdir()) == []
