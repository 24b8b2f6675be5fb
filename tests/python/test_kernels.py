"""The pixel kernels against Pillow, on the images that are hardest for them."""

from pathlib import Path

import numpy as np
import pytest
from harness import run
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

FILTERS = ["bilinear", "bicubic", "lanczos", "box", "hamming", "nearest"]
CPU_FACTS = Path("/proc/cpuinfo").read_text()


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

    def check(self, transform, reference, mode="RGB"):
        color = "rgb" if mode == "RGB" else "gray"
        options = ["--batch-size", 1, "--layout", "nhwc", "--workers", 0, "--color", color]
        batches = run(self.folder, "--transform", transform, *options)
        for image, batch in zip(self.images, batches, strict=True):
            expected = np.atleast_3d(reference(image.convert(mode)))
            assert np.array_equal(batch["image"][0], expected), image.size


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
    transform = f"Resize(({height}, {width}), interpolation='{name}')"
    pictures.check(transform, lambda image: image.resize((width, height), resample))


@pytest.fixture(scope="module")
def random_pictures(tmp_path_factory):
    """Sides are spread evenly over their logarithms. Two levels make the most ties and clamps."""
    sides = np.exp(np.random.default_rng(0).uniform(0, 6.5, (40, 2))).astype(int).tolist()
    images = [noise(width, height, (2, 256)[i % 2]) for i, (width, height) in enumerate(sides)]
    images += [noise(224, 224, 2), noise(448, 336), noise(20000, 2), noise(3, 20000)]
    return Pictures(tmp_path_factory.mktemp("random"), images)


def resized_crops(pictures, transform, simd, mode, seed):
    """Each sample's source image, its pixels and its `crop`."""
    options = ["--layout", "nhwc", "--emit", "crop", "--workers", 0, "--seed", seed]
    options += ["--simd", simd, "--color", "rgb" if mode == "RGB" else "gray"]
    (batch,) = run(pictures.folder, "--transform", transform, *options)
    images = [image.convert(mode) for image in pictures.images]
    return zip(images, batch["image"], batch["crop"].tolist(), strict=True)


@pytest.mark.parametrize("simd", ["none", "avx2", "avx512"])
@pytest.mark.parametrize("name", FILTERS)
def test_random_crops_resize_exactly(random_pictures, name, simd):
    if simd != "none" and {"avx512": "avx512_vbmi2"}.get(simd, simd) not in CPU_FACTS:
        pytest.skip(f"this CPU has no {simd}")
    resample = Image.Resampling[name.upper()]
    random = np.random.default_rng(list(f"{name} {simd}".encode()))
    for seed in range(4):
        height, width = np.exp(random.uniform(0, 5.7, 2)).astype(int) if seed else (224, 224)
        transform = f"""RandomResizedCrop(({height}, {width}), (0.3, 1), (1e-5, 1e5), '{name}'),
            RandomHorizontalFlip()"""
        mode = "L" if seed == 3 else "RGB"
        for image, found, crop in resized_crops(random_pictures, transform, simd, mode, seed):
            top, left, rows, columns, is_flipped = crop
            part = image.crop((left, top, left + columns, top + rows))
            wanted = np.atleast_3d(part.resize((width, height), resample))
            assert np.array_equal(found, wanted[:, ::-1] if is_flipped else wanted), (
                transform,
                crop,
            )


@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_a_window_takes_the_order_of_passes_from_the_whole(pictures, mode):
    def window(image):
        return image.resize((150, 31), Image.Resampling.BICUBIC).crop((70, 10, 80, 21))

    pictures.check("Resize((31, 150), 'bicubic'), CenterCrop((11, 10))", window, mode)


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
    pictures.check(transform, rotated, mode)
