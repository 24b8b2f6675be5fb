"""Fields against torchvision v2, given the crop and flip that Stoker drew."""

import numpy as np
import pytest
import torch
from harness import run, stoker
from paired_data import (
    COLUMNS,
    COUNT,
    TEMPLATES,
    caption_of,
    fields_text,
    pictures_of,
    write_paired,
)
from torchvision import tv_tensors
from torchvision.transforms import InterpolationMode
from torchvision.transforms.v2 import functional

SIZE = 24


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = write_paired(tmp_path_factory.mktemp("paired"))
    stoker("pack", root / "images", "--fields", fields_text(TEMPLATES), "--output", root / "a.tar")
    return root


def moved(picture, crop, k, interpolation):
    *region, flipped = (int(number) for number in crop)
    result = functional.resized_crop(
        picture, *(k * n for n in region), [k * SIZE] * 2, interpolation
    )
    return functional.horizontal_flip(result) if flipped else result


@pytest.mark.parametrize("interpolation", ["bilinear", "bicubic"])
@pytest.mark.parametrize(
    ("source", "fields"), [("images", TEMPLATES), ("all.csv", COLUMNS), ("a.tar", {})]
)
def test_fields_follow_one_random_crop_and_flip(root, source, fields, interpolation):
    crop = f"RandomResizedCrop({SIZE}, interpolation='{interpolation}')"
    transform = f"{crop}, RandomHorizontalFlip(), ToTensor()"
    (batch,) = run(
        root / source, "--fields", fields_text(fields), "--transform", transform, "--emit", "crop"
    )
    mode = InterpolationMode(interpolation)
    assert batch.texts("caption") == [caption_of(i) for i in range(COUNT)]
    for i, crop in enumerate(batch["crop"]):
        pictures = pictures_of(root, i)
        for name, k in (("image", 1), ("right", 1), ("big", 4)):
            expected = functional.pil_to_tensor(moved(pictures[name], crop, k, mode)) / 255
            assert np.abs(batch[name][i] - expected.numpy()).max() == 0, name
        depth = tv_tensors.Image(torch.from_numpy(np.asarray(pictures["depth"], np.float32)))
        assert np.abs(batch["depth"][i] - moved(depth, crop, 1, mode).numpy()).max() < 0.5
        # In mode I;16 Pillow breaks ties otherwise than in the modes that masks usually have.
        seg = moved(pictures["seg"].convert("I"), crop, 1, InterpolationMode.NEAREST)
        assert np.array_equal(batch["seg"][i], np.asarray(seg))


@pytest.mark.parametrize("interpolation", ["nearest", "bilinear", "bicubic"])
def test_a_map_is_warped_as_pillow_warps_floats(root, interpolation):
    transform = f"RandomRotation((33, 33), '{interpolation}', expand=True)"
    fields = f"depth={TEMPLATES['depth']}"
    batch = run(root / "images", "--fields", fields, "--transform", transform, "--batch-size", 1)[0]
    picture = pictures_of(root, 0)["depth"].convert("F")
    expected = functional.rotate(picture, 33, InterpolationMode(interpolation), expand=True, fill=0)
    assert np.abs(batch["depth"][0, 0] - np.asarray(expected)).max() < 0.05
