"""Each operator with its parameters pinned, against torchvision on Pillow images."""

import inspect

import numpy as np
import pytest
import torch
from harness import joined, report, run
from PIL import Image
from torchvision import datasets, transforms
from torchvision.transforms import functional, v2
from torchvision_reference import (
    as_array,
    bounding_boxes,
    reference,
    write_coco,
    write_pictures,
)

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
NORMALIZE = f"Normalize({MEAN}, {STD})"
SIZES = [(61, 48), (40, 53)]

# The largest difference allowed at any pixel, of 255. These move boxes and masks too.
GEOMETRY = {
    "Resize(32)": 0,
    "Resize([100])": 0,
    "Resize((30, 70), antialias=True)": 0,
    "Resize(30, max_size=35)": 0,
    "Resize(None, max_size=33)": 0,
    "Resize(29, InterpolationMode.NEAREST)": 0,
    "Resize((70, 31), 'bicubic')": 0,
    "Resize((70, 31), InterpolationMode.LANCZOS)": 0,
    "Resize(17, InterpolationMode.BOX)": 0,
    "Resize(17, InterpolationMode.HAMMING)": 0,
    "CenterCrop(21)": 0,
    "CenterCrop((22, 38))": 0,
    "CenterCrop((58, 45))": 0,
    "Resize(36), CenterCrop(32)": 0,
    "RandomHorizontalFlip(1), Resize(20, 0), RandomVerticalFlip(p=1), CenterCrop(15)": 0,
    "RandomResizedCrop((20, 30), scale=(2, 3), ratio=(2, 3))": 0,
    "RandomResizedCrop(24, scale=(2, 3), ratio=(.2, .3))": 0,
    "RandomResize(30, 31)": 0,
    "RandomShortestSize(70, max_size=90)": 0,
    "ScaleJitter((90, 50), (0.75, 0.75))": 0,
    "Pad(3)": 0,
    "Pad((1, 2, -3, 4), fill=77)": 0,
    "RandomRotation((30, 30))": 0,
    "RandomRotation((90, 90), expand=True)": 0,
    "RandomRotation((180, 180), expand=True)": 0,
    "RandomRotation((-100, -100), 'bilinear', expand=True, fill=200)": 0,
    "RandomRotation((12, 12), 'bicubic', center=(5, 9))": 0,
    "RandomAffine((20, 20), scale=(0.75, 0.75), shear=(10, 10, -5, -5), fill=9)": 0,
    "RandomAffine(0, (0, 0), (1.5, 1.5), (15, 15), 'bilinear', center=(10, 20))": 0,
    "RandomPerspective(0, p=1)": 1,
}

PIXELS = GEOMETRY | {
    "Pad((2, 5), fill=(1, 2, 3))": 0,
    "Pad(5, padding_mode='edge')": 0,
    "Pad((70, 3, -2, 4), padding_mode='reflect')": 0,
    "Pad((3, 60), padding_mode='symmetric')": 0,
    "Grayscale()": 0,
    "Grayscale(3)": 0,
    "Grayscale(), RGB()": 0,
    "RandomGrayscale(1)": 0,
    "ColorJitter()": 0,
    "ColorJitter(0, 0, 0, 0)": 0,
    "ColorJitter(brightness=(1.25, 1.25))": 0,
    "ColorJitter(contrast=(0.5, 0.5))": 0,
    "ColorJitter(saturation=(1.75, 1.75))": 0,
    "ColorJitter(hue=(-0.2, -0.2))": 0,
    "RandomInvert(1)": 0,
    "RandomPosterize(3, 1)": 0,
    "RandomSolarize(100, 1)": 0,
    "RandomAdjustSharpness(2.5, 1)": 0,
    "RandomAutocontrast(1)": 0,
    "RandomEqualize(1)": 0,
    "GaussianBlur(5, 1.5)": 1,
    "GaussianBlur((3, 23), (2, 2))": 1,
    "JPEG(1)": 0,
    "JPEG([75, 75])": 0,
    "Grayscale(), JPEG(30)": 0,
    "ToImage(), GaussianNoise(0.13, 0)": 0,
    "ToImage(), GaussianNoise(-0.2, 0)": 0,
    "RandomApply([RandomInvert(1), Pad(1)], 1), RandomApply(torch.nn.ModuleList([Pad(1)]), 0)": 0,
    "RandomChoice([Pad(1), Pad(2)], [0, 1])": 0,
}

# The same, of the values' own scale.
TENSORS = {
    "ToTensor()": 0,
    "Resize(36), CenterCrop(32), RandomHorizontalFlip(1), RandomVerticalFlip(1), ToTensor()": 0,
    "RandomHorizontalFlip(1), RandomVerticalFlip(1), Resize((17, 70), 'bicubic'), ToTensor()": 0,
    f"transforms.Compose([transforms.ToTensor(), transforms.{NORMALIZE},])  # v1": 1e-6,
    f"v2.ToImage(), v2.ToDtype(torch.float32, scale=True), v2.{NORMALIZE}, ToPureTensor()": 1e-6,
    "PILToTensor(), ConvertImageDtype(torch.float16)": 1e-3,
    "ToImage(), ToDtype(torch.float32), Normalize([128], [64])": 1e-6,
    "ToImage(), ToDtype({tv_tensors.Image: torch.float32, 'others': None}, scale=True)": 1e-6,
    f"ToTensor(), {NORMALIZE}, RandomHorizontalFlip(1), CenterCrop(30)": 1e-6,
    f"ToTensor(), {NORMALIZE}, Resize(30, antialias=True)": 1.01 / 255 / min(STD),
    f"ToTensor(), {NORMALIZE}, Pad(2), CenterCrop(70)": 0.51 / 255 / min(STD),
    "ToTensor(), GaussianNoise(0.14, 0)": 0.5 / 255,
    "ToTensor(), Pad(2, fill=1), RandomSolarize(0.5, 1)": 1e-6,
    "ToTensor(), ColorJitter(brightness=(0.5, 0.5)), Grayscale()": 1.5 / 255,
}

pytestmark = pytest.mark.filterwarnings("ignore:The transform `ToTensor")


@pytest.fixture(scope="module", params=SIZES, ids=str)
def pictures(request, tmp_path_factory):
    root = tmp_path_factory.mktemp("pictures")
    return root, write_pictures(root, 2, *request.param)


@pytest.mark.parametrize(("text", "tolerance"), (PIXELS | TENSORS).items())
def test_pixels(pictures, text, tolerance):
    root, images = pictures
    ours = joined(run(root, "--transform", text), "image")
    theirs = np.stack([as_array(reference(text)(image)) for image in images])
    assert ours.shape == theirs.shape
    assert np.abs(ours - theirs).max() <= tolerance


def test_gray_images_take_the_same_operators(pictures):
    root, images = pictures
    text = (
        "RandomRotation((9, 9), fill=50), ColorJitter(contrast=(2, 2), hue=(.1, .1)), Pad(2, 7),"
        "RandomEqualize(1), RandomAdjustSharpness(2, 1), ToTensor(), Normalize([.5], [.5])"
    )
    ours = joined(run(root, "--color", "gray", "--transform", text), "image")
    theirs = np.stack([as_array(reference(text)(image.convert("L"))) for image in images])
    np.testing.assert_allclose(ours, theirs, atol=1e-6)


@pytest.mark.parametrize(
    "text",
    ["FiveCrop((21, 30))", "TenCrop(21)", "TenCrop(40, vertical_flip=True)", "TenCrop(21, True)"],
)
def test_fixed_crops_are_views(pictures, text):
    root, images = pictures
    (batch,) = run(root, "--transform", f"{text}, RandomInvert(1)")
    crops = reference(text)(images[0])
    assert sum(name.startswith("image") for name in batch.tensors) == len(crops)
    for view, crop in enumerate(crops):
        np.testing.assert_array_equal(batch[f"image.{view}"][0], 255 - as_array(crop))


def test_crop_resize_takes_gluons_order(pictures):
    root, images = pictures
    ours = joined(run(root, "--transform", "CropResize(3, 5, 30, 20, size=(16, 24))"), "image")
    theirs = as_array(functional.resized_crop(images[0], 5, 3, 20, 30, [24, 16]))
    np.testing.assert_array_equal(ours[0], theirs)


@pytest.mark.parametrize("text", [*GEOMETRY, "CenterCrop(20), SanitizeBoundingBoxes(2, 30)"])
def test_boxes(pictures, tmp_path, text):
    picture = pictures[1][0]
    boxes = [[2, 3, 20.5, 30], [15, 10, 39, 47], [0, 0, 5, 5], [22, 20, 26, 24]]
    (batch,) = run(write_coco(tmp_path, picture, boxes), "--transform", text)
    target = {"boxes": bounding_boxes(picture, boxes), "labels": torch.arange(len(boxes))}
    _, theirs = reference(text)(picture, target)
    np.testing.assert_allclose(batch["boxes.values"], theirs["boxes"], atol=0.5)
    assert batch["labels.values"].tolist() == theirs["labels"].tolist()


@pytest.mark.parametrize("text", GEOMETRY)
def test_masks(pictures, tmp_path, text):
    root, images = pictures
    indices = np.random.default_rng(0).integers(0, 21, images[0].size[::-1], dtype=np.uint8)
    mask = Image.fromarray(indices)
    for key in range(len(images)):
        mask.save(tmp_path / f"{key}.png")
    (batch,) = run(root, "--mask", tmp_path / "{key}.png", "--transform", text)
    steps = reference(text)
    for step in steps.transforms:
        step.interpolation = v2.InterpolationMode.NEAREST
    np.testing.assert_array_equal(batch["mask"][0], np.asarray(steps(mask)))


def test_schemas_have_torchvisions_arguments_and_defaults():
    ours = {operator["name"]: operator["arguments"] for operator in report("env", "--operators")}
    shared = [(name, home) for name in ours for home in (transforms, v2) if hasattr(home, name)]
    assert len(shared) > 70
    for name, home in shared:
        parameters = inspect.signature(getattr(home, name).__init__).parameters.values()
        theirs = [p for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)][1:]
        assert [p.name for p in theirs] == [a["name"] for a in ours[name][: len(theirs)]], name
        for parameter, argument in zip(theirs, ours[name], strict=False):
            if home is v2 and parameter.default is not parameter.empty:
                default = getattr(parameter.default, "value", parameter.default)
                assert eval(argument["default"], {"torch": torch}) == default, name


def normalized(image):
    return functional.normalize(functional.to_tensor(image), MEAN, STD).numpy()


@pytest.mark.parametrize("recipe", ["imagenet-val", "imagenet-train"])
def test_imagenet_recipes_on_photos(shared_data, recipe):
    photos = datasets.ImageFolder(shared_data / "photos")
    batches = run(shared_data / "photos", "--preset", recipe, "--emit", "crop")
    rows = [joined(batches, name) for name in ("index", "label", "crop", "image")]
    assert sorted(rows[0]) == list(range(len(photos)))
    for index, label, (*box, is_flipped), ours in zip(*rows, strict=True):
        image, their_label = photos[index]
        if recipe == "imagenet-val":
            image = functional.center_crop(functional.resize(image, 256), 224)
        else:
            image = functional.resized_crop(image, *map(int, box), [224, 224])
        theirs = normalized(functional.hflip(image) if is_flipped else image)
        assert label == their_label
        assert np.abs(ours - theirs).max() <= 1e-6


def test_padded_crops_replay_from_crop(pictures):
    root, images = pictures
    text = "RandomHorizontalFlip(), RandomCrop(50, padding=4, pad_if_needed=True)"
    for batch in run(root, "--transform", text, "--emit", "crop", "--epochs", 20):
        for image, (*box, is_flipped), ours in zip(
            images, batch["crop"], batch["image"], strict=True
        ):
            theirs = as_array(functional.crop(image, *map(int, box)))
            np.testing.assert_array_equal(ours, theirs[..., ::-1] if is_flipped else theirs)
