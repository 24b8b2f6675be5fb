"""The transforms of timm, open_clip and Hugging Face as objects, against calling them."""

import copy
import random

import numpy as np
import open_clip
import pytest
import stoker
import torch
import transformers
from distributions import distance, farthest, image_distance
from harness import make_picture
from PIL import Image
from stoker._compose import transform_text
from timm.data import Mixup, auto_augment, create_transform
from timm.data.random_erasing import RandomErasing
from torchvision.transforms import Compose, ToTensor

SIZES = [(61, 40), (40, 97), (33, 33), (200, 21), (19, 150), (12, 9)]
DRAWS = 600

# It says so of settings that it does use.
pytestmark = pytest.mark.filterwarnings("ignore:Unused augmentation cfg")


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    root = tmp_path_factory.mktemp("stock")
    for number, size in enumerate(SIZES):
        make_picture(number, *size).save(root / f"{number}.png")
    return sorted(root.iterdir())


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    np.random.seed(0)
    random.seed(0)


def native_batches(samples, transform, batch_size=DRAWS, **options):
    """By way of text, so that nothing can be called."""
    text = transform_text(transform)
    source = stoker.Samples(samples)
    return list(stoker.Loader(source, batch_size, transform=text, workers=0, **options))


def native_images(paths, transform):
    return native_batches(paths, transform, batchify="list")[0]["image"]


def assert_same_images(paths, transform, call=None):
    for path, ours in zip(paths, native_images(paths, transform), strict=True):
        theirs = np.asarray((call or transform)(Image.open(path)))
        assert ours.dtype == theirs.dtype
        np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize(
    "options",
    [
        {"crop_mode": "squash", "interpolation": "bicubic"},
        {"crop_mode": "border", "crop_pct": 1.0},
        {"crop_mode": "border", "input_size": (3, 21, 30), "normalize": False},
        {"input_size": (3, 30, 21), "crop_border_pixels": 3, "interpolation": "lanczos"},
        {"is_training": True, "no_aug": True, "interpolation": "random", "use_prefetcher": True},
    ],
    ids=str,
)
def test_timms_fixed_recipes(paths, options):
    assert_same_images(paths, create_transform(**{"input_size": 24} | options))


@pytest.mark.parametrize("size", [24, (21, 30)])
@pytest.mark.parametrize("mode", ["shortest", "longest", "squash"])
def test_open_clips_evaluation(paths, size, mode):
    assert_same_images(
        paths, open_clip.image_transform(size, False, resize_mode=mode, fill_color=9)
    )


PROCESSORS = [
    ("ViT", {"size": {"height": 30, "width": 24}}),
    ("ViT", {"size": 24, "resample": 1, "do_normalize": False, "rescale_factor": 1 / 127.5}),
    ("ViT", {"do_resize": False, "do_rescale": False, "do_normalize": False}),
    ("Bit", {"size": {"shortest_edge": 32}, "crop_size": 27}),  # DINOv2's
    ("CLIP", {"size": {"shortest_edge": 24}, "crop_size": 24}),
    ("CLIP", {"size": {"shortest_edge": 20}, "crop_size": 25, "do_rescale": False}),
    ("ConvNext", {"size": {"shortest_edge": 25}, "crop_pct": 0.9}),
    ("ConvNext", {}),
    ("Siglip", {"size": 17}),
]


@pytest.mark.parametrize("backend", ["", "Pil"])
@pytest.mark.parametrize(("name", "options"), PROCESSORS, ids=str)
def test_image_processors(paths, name, options, backend):
    processor = getattr(transformers, f"{name}ImageProcessor{backend}")(**options)
    assert_same_images(paths, processor, lambda image: processor(image)["pixel_values"][0])


@pytest.mark.parametrize("name", auto_augment.NAME_TO_OP)
def test_each_of_timms_changes(paths, name):
    """At one magnitude a change has two results at most, unless it draws a radius."""
    hparams = {"translate_const": 9, "img_mean": (1, 99, 3), "interpolation": 2}
    op = auto_augment.AugmentOp(name, 1, 0.5 if name == "GaussianBlurRand" else 7, hparams)
    theirs = [np.asarray(op(Image.open(paths[0])), int).transpose(2, 0, 1) for _ in range(12)]
    ours = native_images(paths[:1] * 12, op)
    for some, others in (ours, theirs), (theirs, ours):
        assert all(any(np.array_equal(one, other) for other in others) for one in some)


def training(**options):
    return create_transform(16, is_training=True, **{"scale": (0.9, 1), "hflip": 0} | options)


def policy(text):
    return training(auto_augment=text, interpolation="bicubic").transforms[1]


def clip_training(**options):
    return open_clip.image_transform(16, True, interpolation="random", aug_cfg=options)


RANDOM = {
    "defaults": lambda: create_transform(16, is_training=True, interpolation="random"),
    "rkrc": lambda: training(train_crop_mode="rkrc", scale=(1, 3), color_jitter=None),
    "rkrr": lambda: training(train_crop_mode="rkrr", scale=(1, 3), color_jitter=None),
    "deit": lambda: training(auto_augment="rand-m9-mstd0.5-inc1", interpolation="random"),
    "weighted": lambda: policy("rand-m8-n3-p0.9-t3aw"),
    "rand-3a": lambda: policy("rand-m6-mstd101-t3a"),
    "original": lambda: policy("original-mstd0.5"),
    "v0r": lambda: policy("v0r"),
    "3a": lambda: copy.deepcopy(policy("3a")),
    "augmix": lambda: policy("augmix-m9-w2"),
    "blended": lambda: policy("augmix-m9-w3-d1-a0.5-b1"),
    "rand-erasing": lambda: Compose([ToTensor(), RandomErasing(0.8, mode="rand", device="cpu")]),
    "counts": lambda: Compose([ToTensor(), RandomErasing(1, max_count=4, device="cpu")]),
    "open_clip": lambda: clip_training(),
    "clipa": lambda: clip_training(
        color_jitter=(0.3, 0.3, 0.3, 0.1), color_jitter_prob=0.8, gray_scale_prob=0.3
    ),
    "open_clip-timm": lambda: clip_training(use_timm=True, re_prob=0.7, re_count=2),
}


def as_levels(image):
    """In units that are about those of bytes, with even sides."""
    array = np.asarray(image)
    array = array.transpose(2, 0, 1) if isinstance(image, Image.Image) else array
    return array[:, :32, :32] * (1.0 if array.dtype == np.uint8 else 60.0)


@pytest.mark.parametrize("name", RANDOM)
def test_random_recipes_have_the_same_distribution(paths, name):
    transform, image = RANDOM[name](), Image.open(paths[2])
    ours = np.stack([as_levels(one) for one in native_images([paths[2]] * DRAWS, transform)])
    theirs = np.stack([as_levels(transform(image)) for _ in range(DRAWS)])
    assert image_distance(ours, theirs) < farthest(DRAWS)


@pytest.mark.parametrize(
    "options",
    [
        {"mixup_alpha": 0.8, "cutmix_alpha": 1.0, "prob": 0.8, "switch_prob": 0.3},
        {"mixup_alpha": 0, "cutmix_alpha": 0.5, "correct_lam": False, "label_smoothing": 0.2},
        {"mixup_alpha": 0, "cutmix_minmax": (0.2, 0.9), "label_smoothing": 0},
    ],
    ids=str,
)
def test_mixup(tmp_path, options):
    """Row 0 is white and the last row black, so the pixels tell what was mixed in, and where."""
    samples = [(tmp_path / f"{row}.png", row) for row in range(4)]
    for (path, _), level in zip(samples, (255, 99, 50, 0), strict=True):
        Image.new("RGB", (7, 5), (level,) * 3).save(path)
    mixup = Mixup(num_classes=5, **options)
    plain = torch.stack([ToTensor()(Image.open(path)) for path, _ in samples])
    ours = [tuple(batch) for batch in native_batches(samples * DRAWS, [ToTensor(), mixup], 4)]
    theirs = [[one.numpy() for one in mixup(plain.clone(), torch.arange(4))] for _ in ours]

    def measures(batches):
        rows = [
            (x[0].mean(), x[0].min(), x[0, 0, 0, 0], x[3, 0, -1, -1], *y[0]) for x, y in batches
        ]
        return np.array(rows).T

    for mine, other in zip(measures(ours), measures(theirs), strict=True):
        assert distance(mine, other, slack=1e-6) < farthest(DRAWS)
    mixup.mixup_enabled = False
    (unmixed,) = native_batches(samples, [ToTensor(), mixup])
    assert np.array_equal(unmixed["image"], plain)
    np.testing.assert_allclose(unmixed["label"], mixup(plain, torch.arange(4))[1], atol=1e-7)


def changed(thing, **attributes):
    vars(thing).update(attributes)
    return thing


@pytest.mark.parametrize(
    "make",
    [
        lambda: changed(auto_augment.AugmentOp("Invert"), aug_fn=abs),
        lambda: auto_augment.AugmentOp("Rotate", hparams={"interpolation": (0, 2)}),
        lambda: RandomErasing(max_count=9),
        lambda: Mixup(mode="elem"),
        lambda: transformers.ViTImageProcessor(do_pad=True),
        lambda: transformers.CLIPImageProcessor(size={"shortest_edge": 9, "longest_edge": 12}),
        lambda: changed(transformers.ViTImageProcessor(), resize=print),
        lambda: transformers.EfficientNetImageProcessor(),
        lambda: type("Own", (transformers.ViTImageProcessor,), {})(),
    ],
    ids=range(9),
)
def test_what_would_differ_is_not_translated(make):
    with pytest.raises(stoker.UsageError):
        transform_text(make())
