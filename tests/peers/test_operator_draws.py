"""What random operators make of one picture, many times over, against the reference's results."""

import random

import numpy as np
import pytest
import torch
from distributions import distance, farthest, image_distance
from harness import joined, run
from timm.data.random_erasing import RandomErasing
from torchvision.transforms import functional
from torchvision_reference import (
    as_array,
    bounding_boxes,
    reference,
    write_coco,
    write_pictures,
)

DRAWS = 2000
FARTHEST = farthest(DRAWS)
WIDTH, HEIGHT = 28, 20

DISTRIBUTIONS = [
    "RandomHorizontalFlip(0.3), RandomVerticalFlip()",
    "RandomCrop(12)",
    "RandomCrop((26, 12), padding=(1, 2), pad_if_needed=True, fill=99)",
    "RandomCrop(20, padding=4, padding_mode='reflect')",
    "RandomResizedCrop(8)",
    "RandomResize(10, 30), CenterCrop(32)",
    "RandomShortestSize([10, 14, 30], 36), CenterCrop(32)",
    "ScaleJitter((30, 30), (0.3, 1.2)), CenterCrop(32)",
    "RandomZoomOut(50, (1, 2), 0.7), CenterCrop(40)",
    "RandomRotation(40)",
    "RandomAffine(0, translate=(0.3, 0.1))",
    "RandomAffine((0, 30), scale=(0.5, 1.2), shear=20)",
    "RandomAffine(0, shear=(0, 10, -30, 0))",
    "RandomPerspective()",
    "ColorJitter(brightness=1.5)",
    "ColorJitter(contrast=0.4)",
    "ColorJitter(saturation=(0, 2))",
    "ColorJitter(hue=0.3)",
    "ColorJitter((2, 2), (0.5, 0.5), (3, 3), (0.2, 0.2))",
    "RandomPhotometricDistort()",
    "RandomChannelPermutation()",
    "RandomGrayscale()",
    "RandomInvert(0.2), RandomSolarize(128), RandomPosterize(2)",
    "RandomEqualize(0.3), RandomAutocontrast(), RandomAdjustSharpness(9)",
    "GaussianBlur(7)",
    "ToImage(), GaussianNoise(0.05, 0.3)",
    "RandomApply([RandomInvert(1), RandomVerticalFlip()], 0.3)",
    "RandomChoice([RandomInvert(1), Grayscale(3), Identity()], [1, 2, 5])",
    "RandomOrder([RandomInvert(1), RandomPosterize(1, 1), RandomRotation((45, 45))])",
    "RandAugment()",
    "RandAugment(3, 20, interpolation='bilinear', fill=128)",
    "TrivialAugmentWide()",
    "AugMix()",
    "AugMix(10, 2, 1, 0.3, False, 'nearest', 128)",
    "AutoAugment()",
    "AutoAugment(AutoAugmentPolicy.CIFAR10)",
    "AutoAugment(AutoAugmentPolicy.SVHN)",
    "rand_augment_transform('rand-m9-mstd0.5-inc1')",
    "rand_augment_transform('rand-m7-n3-mstd101-p0.8', {'img_mean': (0, 99, 0)})",
    "ToImage(), RandomErasing(value=7)",
    "ToImage(), ToDtype(torch.float32), RandomErasing(0.8, (0.1, 0.9), (1, 5), 'random')",
]

# These have so few results that the reference shows nearly all of them.
FEW_OUTCOMES = [
    "RandomPerspective(0.1, 1, fill=80)",
    "RandomAffine(0, translate=(0.1, 0.1))",
    "JPEG((5, 9))",
    "RandAugment(1)",
    "RandAugment(1, 30, interpolation='bilinear', fill=(1, 2, 3))",
    "TrivialAugmentWide(9)",
    "AutoAugment()",
    "AutoAugment(AutoAugmentPolicy.CIFAR10)",
    "AutoAugment(AutoAugmentPolicy.SVHN)",
    "rand_augment_transform('rand-m9-n1-p1-inc1')",
    "rand_augment_transform('rand-m3-n1-p1', {'translate_pct': 0.2, 'interpolation': 3})",
]


@pytest.fixture(scope="module")
def picture(tmp_path_factory):
    root = tmp_path_factory.mktemp("picture")
    return root, write_pictures(root, 1, WIDTH, HEIGHT)[0]


@pytest.fixture(autouse=True)
def seeded():
    torch.set_num_threads(1)  # on such small images, more only wait for each other
    torch.manual_seed(0)
    np.random.seed(0)
    random.seed(0)


def our_draws(source, text, *words):
    return run(source, "--transform", text, "--epoch-size", DRAWS, "--batch-size", 500, *words)


def our_images(root, text):
    return joined(our_draws(root, text), "image").astype(np.float32)


def their_images(image, transform):
    return np.stack([as_array(transform(image)) for _ in range(DRAWS)])


@pytest.mark.parametrize("text", DISTRIBUTIONS)
def test_distribution(picture, text):
    root, image = picture
    assert image_distance(our_images(root, text), their_images(image, reference(text))) < FARTHEST


@pytest.mark.parametrize(
    ("text", "other"),
    [
        ("RandomRotation(40)", "RandomRotation(30)"),
        ("ColorJitter(contrast=0.4)", "ColorJitter(contrast=0.3)"),
        ("RandAugment()", "RandAugment(magnitude=13)"),
    ],
)
def test_the_measure_tells_near_distributions_apart(picture, text, other):
    assert image_distance(our_images(picture[0], text), our_images(picture[0], other)) > FARTHEST


@pytest.mark.parametrize("text", FEW_OUTCOMES)
def test_each_result_is_one_of_the_references(picture, text):
    root, image = picture
    ours, counts = np.unique(our_images(root, text), axis=0, return_counts=True)
    theirs = np.unique(their_images(image, reference(text)), axis=0)
    bound = 1 if "Perspective" in text else 0
    is_found = [np.abs(theirs - result).max(axis=(1, 2, 3)).min() <= bound for result in ours]
    assert counts[is_found].sum() >= (DRAWS if len(ours) < 50 else 0.985 * DRAWS)
    assert len(ours) == pytest.approx(len(theirs), rel=0.1)


@pytest.mark.parametrize("arguments", ["", "scale=(0.9, 1), ratio=(0.5, 1.3)"])
def test_resized_crop_boxes(picture, arguments):
    root, image = picture
    text = f"RandomResizedCrop(4, {arguments})"
    ours = joined(our_draws(root, text, "--emit", "crop"), "crop")
    step = reference(text).transforms[0]
    theirs = np.array([step.get_params(image, step.scale, step.ratio) for _ in range(DRAWS)])
    assert max(distance(ours[:, i], theirs[:, i]) for i in range(4)) < FARTHEST


def test_timms_erasing(picture):
    root, image = picture
    erase = RandomErasing(0.6, max_area=0.5, mode="pixel", device="cpu")
    text = "ToDtype(torch.float32), RandomErasing(0.6, max_area=0.5, mode='pixel', device='cpu')"
    theirs = their_images(image, lambda image: erase(functional.pil_to_tensor(image).float()))
    assert image_distance(our_images(root, text), theirs) < FARTHEST


@pytest.mark.parametrize("cast", ["ToImage()", "ToImage(), ToDtype(torch.float32, scale=True)"])
@pytest.mark.parametrize("arguments", ["", "-0.002, 0.005"])
def test_noise_moves_each_value_as_the_references(picture, cast, arguments):
    root, image = picture
    text = f"{cast}, GaussianNoise({arguments})"
    levels = 255 if "float" in cast else 1
    ours, theirs = (
        np.rint(images[:200] * levels) - as_array(image)
        for images in (our_images(root, text), their_images(image, reference(text)))
    )
    assert distance(ours.ravel(), theirs.ravel()) < FARTHEST * np.sqrt(DRAWS / ours.size)
    for axis in range(ours.ndim):
        assert abs(np.corrcoef(ours.ravel(), np.roll(ours, 1, axis).ravel())[0, 1]) < 0.02


def test_lighting_is_noise_along_imagenets_components(picture):
    root, image = picture
    shifts = (our_images(root, "RandomLighting(0.1)") - as_array(image)).mean(axis=(2, 3))
    strongest = shifts @ [0.5675, 0.5808, 0.5836]
    assert strongest.std() == pytest.approx(5.546, rel=0.06)
    assert shifts.mean() == pytest.approx(-0.5, abs=0.25)  # Gluon truncates
    assert np.ptp(shifts, axis=1).max() <= 3


@pytest.mark.parametrize("text", ["RandomIoUCrop(trials=4)", "RandomPerspective(p=1)"])
def test_box_distribution(picture, tmp_path, text):
    image, boxes = picture[1], [[2, 3, 12, 15], [14, 4, 27, 19]]
    batches = our_draws(write_coco(tmp_path, image, boxes), text, "--batchify", "pad")
    ours = joined(batches, "boxes.values").reshape(DRAWS, -1)
    transform = reference(text)
    results = [transform(image, bounding_boxes(image, boxes))[1] for _ in range(DRAWS)]
    theirs = np.stack(results).reshape(DRAWS, -1)
    assert max(distance(a, b, 0.01) for a, b in zip(ours.T, theirs.T, strict=True)) < FARTHEST
