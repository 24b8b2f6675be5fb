"""timm's operators as text. tests/peers compares them with timm itself."""

import numpy as np
import pytest
import stoker
from harness import make_picture
from loaders import contents, small_loader
from PIL import ImageFilter

CHANGES = "[AugmentOp('Rotate', 1), AugmentOp('GaussianBlurRand'), AugmentOp('TranslateY', 1, 0.2)]"


@pytest.mark.parametrize("color", ["rgb", "gray"])
@pytest.mark.parametrize("magnitude", [0, 3, 10])
def test_the_blur_is_pillows(tmp_path, color, magnitude):
    sizes = [(1, 1), (2, 9), (37, 1), (40, 21)]
    pictures = [make_picture(1, *size).convert("L" if color == "gray" else "RGB") for size in sizes]
    for number, picture in enumerate(pictures):
        picture.save(tmp_path / f"{number}.png")
    blur = f"AugmentOp('GaussianBlur', 1, {magnitude})"
    options = {"color": color, "batchify": "list", "layout": "nhwc", "workers": 0}
    (batch,) = small_loader(tmp_path, transform=blur, **options)
    for ours, picture in zip(batch["image"], pictures, strict=True):
        expected = picture.filter(ImageFilter.GaussianBlur(0.1 + 0.19 * magnitude))
        assert np.array_equal(ours, np.atleast_3d(expected))


@pytest.mark.parametrize(
    "transform",
    [
        "Resize(20, 'torch_bicubic'), CenterCropOrPad(23, rounding='floor'),"
        f" AugMixAugment({CHANGES})",
        "ResizeKeepRatio(20, 1, random_aspect_prob=1), RandomCropOrPad(19, padding_mode='reflect'),"
        f" AugMixAugment({CHANGES}, blended=True), RandomSubset({CHANGES}, 2, [1, 2, 3])",
        "Resize((9, 11), 'torch_bilinear'), ToTensor(), RandomErasing(1, mode='rand', max_count=8),"
        " Mixup(0.8, 1.0, num_classes=None)",
    ],
    ids=range(3),
)
def test_workers_and_instructions_change_no_byte(folder, transform):
    plain = small_loader(folder, transform=transform, workers=0, simd="none")
    assert contents(plain) == contents(small_loader(folder, transform=transform, workers=2))


@pytest.mark.parametrize(
    ("transform", "cause"),
    [
        ("AugmentOp('Spin')", "none of timm's changes"),
        ("AugMixAugment([Resize(3)])", "list of AugmentOp"),
        (f"RandomSubset({CHANGES}, 3, [1, 0, 1])", "can't take 3 of 2"),
        ("ToTensor(), RandomErasing(min_count=3, max_count=2)", "at least min_count"),
        ("ToTensor(), Mixup(0)", "above 0"),
        ("ToTensor(), RandomApply([Mixup()])", "its own choice"),
    ],
)
def test_mistakes(folder, transform, cause):
    with pytest.raises(stoker.UsageError, match=cause):
        small_loader(folder, transform=transform).info()
