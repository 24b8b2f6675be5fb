"""YOLO's operators against the OpenCV calls that its recipes make."""

import cv2
import numpy as np
import pytest
from harness import make_picture, run
from mosaic_data import draws
from PIL import Image


def images_of(source, transform, *words):
    (batch,) = run(source, "--transform", transform, "--layout=nhwc", *words)
    return batch["image"]


def jitter(pixels, gains, position):
    hue, saturation, value = np.multiply(gains, 2 * np.array(draws(position, 3)) - 1)
    levels = np.arange(256)
    tables = [(levels + hue * 180) % 180, levels * (1 + saturation), levels * (1 + value)]
    table = np.dstack(tables).clip(0, 255).astype(np.uint8)
    return cv2.cvtColor(cv2.LUT(cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV), table), cv2.COLOR_HSV2RGB)


@pytest.mark.parametrize("gains", [(0.015, 0.7, 0.4), (1, 1, 1)])
def test_hsv_has_the_bytes_of_opencv(tmp_path, gains):
    """Its own last columns are rounded otherwise, unless the width fills its vectors."""
    pixels = np.random.default_rng(0).integers(0, 256, (256, 512, 3), np.uint8)
    pixels[:64] //= 16
    pixels[64:96, :, 1] = pixels[64:96, :, 0]
    pixels[80:112, :, 2] = pixels[80:112, :, 1]
    pixels[112:116] = np.arange(512)[:, None] // 2
    Image.fromarray(pixels).save(tmp_path / "0.ppm")
    images = images_of(tmp_path, f"RandomHSV{gains}", "--epoch-size=24")
    for position, image in enumerate(images):
        assert np.array_equal(image, jitter(pixels, gains, position))
    narrow = images_of(tmp_path, f"RandomHSV{gains}, CenterCrop((256, 30))")[0]
    assert abs(narrow.astype(int) - jitter(pixels[:, 241:271].copy(), gains, 0)).max() <= 1


@pytest.mark.parametrize("size", [(301, 200), (128, 96), (40, 55), (700, 150), (70, 61)])
def test_tiles_and_letter_boxes_are_within_1_of_opencv(tmp_path, size):
    picture = make_picture(0, *size)
    picture.save(tmp_path / "0.png")
    for transform, rounded in ("Mosaic(64, p=0)", np.ceil), ("LetterBox(64)", np.rint):
        image = images_of(tmp_path, transform)[0].astype(int)
        width, height = rounded(np.multiply(size, 64) / max(size)).astype(int)
        left, top = (len(image) - width) // 2, (len(image) - height) // 2
        image[top : top + height, left : left + width] -= cv2.resize(
            np.asarray(picture), (width, height)
        )
        assert abs(image[top : top + height, left : left + width]).max() <= 1
