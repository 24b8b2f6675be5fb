"""The pixel kernels against Pillow, on the images that are hardest for them."""

import numpy as np
import pytest
from harness import run
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

FILTERS = ["bilinear", "bicubic", "lanczos", "box", "hamming", "nearest"]


def noise(width, height, levels=256):
    values = np.random.default_rng([width, height]).integers(0, levels, (height, width, 3))
    return Image.fromarray((values * (255 // (levels - 1))).astype(np.uint8))


def text(width, height):
    image = Image.new("RGB", (width, height), "white")
    draw = ImageDraw.Draw(image)
    draw.fontmode = "1"
    for top in range(0, height, 10):
        draw.text((-top % 7, top), "Quick zephyrs blow, vexing daft Jim. " * 4, (top % 256, 0, 0))
    return image


class Pictures:
    def __init__(self, folder, images):
        self.folder, self.images = folder, images
        for i, image in enumerate(images):
            image.save(folder / f"{i:02}.png", compress_level=0)

    def check(self, transform, reference, tolerance=0, mode="RGB"):
        color = "rgb" if mode == "RGB" else "gray"
        options = ["--batch-size", 1, "--layout", "nhwc", "--workers", 0, "--color", color]
        batches = run(self.folder, "--transform", transform, *options)
        for image, batch in zip(self.images, batches, strict=True):
            expected = np.atleast_3d(reference(image.convert(mode))).astype(np.int16)
            assert batch["image"][0].shape == expected.shape
            assert np.abs(batch["image"][0] - expected).max() <= tolerance, image.size


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    images = [
        noise(96, 64),
        noise(150, 201, levels=2),
        noise(64, 1).resize((64, 50)),
        noise(1, 1),
        noise(3, 2),
        noise(4000, 3),
        noise(2, 3000),
        text(333, 170),
        noise(5, 4).resize((90, 70)).point(lambda value: 40 + value // 2),
    ]
    return Pictures(tmp_path_factory.mktemp("pictures"), images)


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize(("width", "height"), [(144, 96), (48, 32), (97, 211), (1, 2)])
def test_resize(pictures, name, width, height):
    resample = Image.Resampling[name.upper()]

    def horizontal_first(image):
        """Newer versions of Pillow choose the order of the passes by size."""
        return image.resize((width, image.height), resample).resize((width, height), resample)

    transform = f"Resize(({height}, {width}), interpolation='{name}')"
    pictures.check(transform, horizontal_first, tolerance=0 if name == "nearest" else 1)


@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_bilinear_resize_is_close_whichever_pass_pillow_runs_first(pictures, mode):
    pictures.check(
        "Resize((31, 150))", lambda image: image.resize((150, 31), Image.BILINEAR), 1, mode
    )


def enhanced(kind, factor):
    return lambda image: kind(image).enhance(factor)


COLOR_CHANGES = {
    "ColorJitter(brightness=(0.7, 0.7))": enhanced(ImageEnhance.Brightness, 0.7),
    "ColorJitter(brightness=(1.4, 1.4))": enhanced(ImageEnhance.Brightness, 1.4),
    "ColorJitter(contrast=(0.3, 0.3))": enhanced(ImageEnhance.Contrast, 0.3),
    "ColorJitter(contrast=(1.9, 1.9))": enhanced(ImageEnhance.Contrast, 1.9),
    "ColorJitter(saturation=(0.6, 0.6))": enhanced(ImageEnhance.Color, 0.6),
    "ColorJitter(saturation=(1.8, 1.8))": enhanced(ImageEnhance.Color, 1.8),
    "RandomAdjustSharpness(0, p=1)": enhanced(ImageEnhance.Sharpness, 0),
    "RandomAdjustSharpness(1.9, p=1)": enhanced(ImageEnhance.Sharpness, 1.9),
    "Grayscale(3)": lambda image: image.convert("L").convert("RGB"),
    "RandomInvert(p=1)": ImageOps.invert,
    "RandomPosterize(3, p=1)": lambda image: ImageOps.posterize(image, 3),
    "RandomSolarize(100, p=1)": lambda image: ImageOps.solarize(image, 100),
    "RandomAutocontrast(p=1)": ImageOps.autocontrast,
    "RandomEqualize(p=1)": ImageOps.equalize,
}


@pytest.mark.parametrize("mode", ["RGB", "L"])
@pytest.mark.parametrize("transform", COLOR_CHANGES)
def test_color_is_exact(pictures, transform, mode):
    pictures.check(transform, COLOR_CHANGES[transform], mode=mode)


@pytest.mark.parametrize("turns", [-0.5, -0.07, 0.002, 0.3])
def test_hue_is_exact(tmp_path, turns):
    def turned(image):
        hue, saturation, value = image.convert("HSV").split()
        hue = hue.point(lambda old: (old + int(turns * 255)) % 256)
        return Image.merge("HSV", (hue, saturation, value)).convert("RGB")

    colors = Pictures(tmp_path, [noise(700, 700), noise(200, 200, levels=18)])
    colors.check(f"ColorJitter(hue=({turns}, {turns}))", turned)


@pytest.mark.parametrize("mode", ["RGB", "L"])
@pytest.mark.parametrize("name", ["nearest", "bilinear", "bicubic"])
@pytest.mark.parametrize("degrees", [-3, 45])
def test_rotation(pictures, degrees, name, mode):
    def rotated(image):
        fill = (200,) * len(mode)
        return image.rotate(degrees, Image.Resampling[name.upper()], fillcolor=fill)

    transform = f"RandomRotation(({degrees}, {degrees}), interpolation='{name}', fill=200)"
    pictures.check(transform, rotated, 0 if name == "nearest" else 1, mode)
