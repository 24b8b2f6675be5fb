import re
import shutil

import numpy as np
import pytest
from harness import joined, report, run, stoker, write_class_folders
from PIL import Image


def read_images(folder, mode="RGB"):
    return [Image.open(path).convert(mode) for path in sorted(folder.glob("*/*.jpg"))]


def assert_moments(stats, pixels, prefix=""):
    np.testing.assert_allclose(stats[f"{prefix}mean"], pixels.mean(0), atol=1e-6)
    np.testing.assert_allclose(stats[f"{prefix}std"], pixels.std(0), atol=1e-6)


@pytest.mark.parametrize(("color", "mode"), [("rgb", "RGB"), ("gray", "L")])
def test_moments_are_those_of_all_pixels(folder, color, mode):
    images = read_images(folder, mode)
    pixels = np.concatenate([np.asarray(image).reshape(-1, len(mode)) for image in images])
    assert_moments(report("stats", folder, "--color", color), pixels / 255)


def test_sizes_and_classes(folder):
    stats = report("stats", folder)
    for name, sides in zip(
        ("width", "height"), np.transpose([i.size for i in read_images(folder)]), strict=True
    ):
        spread = [stats[name][key] for key in ("min", "median", "max")]
        assert spread == [sides.min(), np.median(sides), sides.max()]
    assert stats["samples"] == 23
    assert stats["classes"] == [
        {"label": label, "name": name, "count": len(list((folder / name).iterdir()))}
        for label, name in enumerate(["ant", "bee", "cat"])
    ]


def test_a_class_without_samples_is_listed(folder, tmp_path):
    classes = tmp_path / "classes.txt"
    classes.write_text("ant\nasp\nbee\ncat\ndog\n")
    counts = [entry["count"] for entry in report("stats", folder, "--classes", classes)["classes"]]
    assert counts == [8, 0, 8, 7, 0]


def test_the_report_depends_on_neither_workers_nor_simd(folder):
    assert report("stats", folder, "--workers", 3) == report(
        "stats", folder, "--workers", 0, "--simd", "none"
    )


def test_the_printed_line_normalises_the_transformed_images(folder):
    crop = "RandomResizedCrop(32), ToTensor()"
    text = stoker("stats", folder, "--transform", crop).stdout.decode()
    line = re.search(r"^Normalize\(.*\)$", text, re.MULTILINE)[0]
    words = folder, "--transform", f"{crop}, {line}"
    pixels = joined(run(*words, "--layout", "nhwc"), "image").reshape(-1, 3).astype(float)
    np.testing.assert_allclose(pixels.mean(0), 0, atol=1e-3)
    np.testing.assert_allclose(pixels.std(0), 1, atol=1e-3)
    again = report("stats", *words)
    assert again["normalize"] == line
    assert_moments(again, pixels, "output_")


def test_rows_that_are_no_images_are_counted(tmp_path):
    np.save(tmp_path / "table.npy", np.zeros((5, 7), np.float32))
    assert report("stats", tmp_path / "table.npy") == {"samples": 5, "skipped": 0, "classes": []}


def test_bad_samples_follow_on_error(tmp_path):
    folder = write_class_folders(tmp_path, 6)
    clean = report("stats", folder)
    bad = folder / "ant" / "cut.jpg"
    bad.write_bytes((folder / "ant" / "0000.jpg").read_bytes()[:100])
    assert "cut.jpg" in stoker("stats", folder, status=1).stderr
    assert report("stats", folder, "--on-error", "skip") == clean | {"skipped": 1}
    shutil.copy(bad, folder / "bee")
    result = stoker("stats", folder, "--on-error", "skip", "--max-errors", 1, status=1)
    assert "--max-errors 1" in result.stderr
