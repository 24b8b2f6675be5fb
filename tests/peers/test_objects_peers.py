"""Masks against pycocotools, and their geometry and the key points' against torchvision v2."""

import json

import numpy as np
import pytest
import stoker
import torch
from coco_objects import FLIP_ORDER, write_annotations
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from torchvision import tv_tensors
from torchvision.transforms.v2 import functional
from torchvision_reference import reference

pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation:DeprecationWarning")

WIDTH, HEIGHT = 61, 47


def batches_of(source, **options):
    with stoker.Loader(source, **{"batchify": "list", "workers": 1} | options) as loader:
        yield from loader


def assert_masks_are_pycocotools(source):
    coco, count = COCO(source), 0
    for batch in batches_of(source, emit="masks,image_id", batch_size=8):
        for target in batch.targets:
            for mask, one in zip(target["masks"], coco.imgToAnns[target["image_id"]], strict=True):
                assert np.array_equal(mask, coco.annToMask(one)), one
                count += 1
    assert count == len(coco.anns)


def random_polygon(random, width, height):
    """Some reach past the image, and some have their corners on pixels' edges and middles."""
    reach = random.choice([0, 0, 0.3, 5])
    corners = random.uniform(-reach, 1 + reach, (random.integers(3, 12), 2)) * (width, height)
    step = random.choice([1, 0.5, 0.1, 0.01, 1e-9])
    return (np.round(corners / step) * step).ravel().tolist()


def random_outline(random, width, height):
    if random.random() < 0.8:
        return [random_polygon(random, width, height) for _ in range(random.integers(1, 4))]
    edges = random.integers(0, width * height + 1, random.integers(0, 30))
    runs = np.diff([0, *np.unique(edges), width * height]).tolist()
    listed = {"size": [height, width], "counts": runs}
    spelt = coco_mask.frPyObjects(listed, height, width)["counts"].decode()
    return listed | {"counts": spelt} if random.random() < 0.5 else listed


def test_masks_of_random_outlines(tmp_path):
    random = np.random.default_rng(20)
    sizes = [(1, 1), (1, 9), (9, 1), *random.integers(2, 90, (27, 2)).tolist()]
    images = [
        (size, [{"segmentation": random_outline(random, *size)} for _ in range(60)])
        for size in sizes
    ]
    assert_masks_are_pycocotools(write_annotations(tmp_path, images))


def test_masks_of_real_outlines(shared_data):
    assert_masks_are_pycocotools(
        shared_data / "sets/coco-tiny/annotations/instances_train2017.json"
    )


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    """A file of one image, and its objects as torchvision has them."""
    random = np.random.default_rng(3)
    points = random.uniform(1, (WIDTH - 1, HEIGHT - 1), (12, 3, 2)).astype(np.float32)
    objects = [
        {
            "segmentation": random_outline(random, WIDTH, HEIGHT),
            "keypoints": np.column_stack([own, [2, 2, 2]]).ravel().tolist(),
            "bbox": [*random.integers(0, 25, 2).tolist(), 20, 15],
        }
        for own in points
    ]
    source = write_annotations(tmp_path_factory.mktemp("scene"), [((WIDTH, HEIGHT), objects)])
    coco = COCO(source)
    masks = np.stack([coco.annToMask(one) for one in json.loads(source.read_text())["annotations"]])
    return source, tv_tensors.Mask(masks), tv_tensors.KeyPoints(points, canvas_size=(HEIGHT, WIDTH))


def assert_moved_alike(target, masks, points, is_mirrored=False, share_of_ties=0.0):
    assert target["masks"].shape == masks.shape
    assert (target["masks"] != masks.numpy()).mean() <= share_of_ties
    wanted = points.numpy()[:, FLIP_ORDER] if is_mirrored else points.numpy()
    is_inside = ((wanted >= 0) & (wanted < masks.shape[:0:-1])).all(axis=2, keepdims=True)
    wanted = np.dstack([wanted, np.full(is_inside.shape, 2)]) * is_inside
    assert is_inside.any()
    np.testing.assert_allclose(target["keypoints"], wanted, atol=1e-3)


@pytest.mark.parametrize(
    "text",
    [
        "RandomHorizontalFlip(1)",
        "RandomVerticalFlip(1), CenterCrop((30, 81))",
        "Pad((3, 0, 5, 9))",
        "Resize((94, 122))",
        "Resize(13)",
        "Resize((333, 29)), Resize((47, 200))",
        "RandomHorizontalFlip(1), RandomShortestSize(800, 1333), CenterCrop((300, 900))",
        "ScaleJitter((100, 100), (0.7, 0.7))",
        "RandomRotation((31, 31))",
        "RandomRotation((-70, -70), expand=True)",
        "RandomAffine((0, 0), scale=(1.37, 1.37)), Resize(40)",
        "RandomAffine((170, 170), scale=(0.8, 0.8), shear=(13, 13, 7, 7), center=(25, 20))",
    ],
)
def test_geometry_is_torchvisions(scene, text):
    source, *objects = scene
    (batch,) = batches_of(source, emit="masks,keypoints", transform=text)
    ties = 1e-4 if "Rotation" in text or "Affine" in text else 0
    assert_moved_alike(batch.targets[0], *reference(text)(*objects), "Flip" in text, ties)


def test_key_points_follow_the_pixels_through_a_center_crops_odd_padding(scene):
    """v2 pads its image by 1 on the left and at the top, but moves its points by 2."""
    source, masks, points = scene
    text = f"CenterCrop(({HEIGHT + 3}, {WIDTH + 3}))"
    cropped, padded = reference(text)(masks, points), reference("Pad((1, 1, 2, 2))")(masks, points)
    assert torch.equal(cropped[0], padded[0])
    assert torch.allclose(cropped[1], padded[1] + 1)
    (batch,) = batches_of(source, emit="masks,keypoints", transform=text)
    assert_moved_alike(batch.targets[0], *padded)


def test_key_points_are_resized_by_the_size_that_an_expanded_image_has(scene):
    """v2 works out another size for its points' canvas than for its image."""
    source, *objects = scene
    turn, resize = "RandomRotation((-70, -70), expand=True)", "Resize((90, 90))"
    masks, points = reference(turn)(*objects)
    assert points.canvas_size != masks.shape[1:]
    points.canvas_size = tuple(masks.shape[1:])
    (batch,) = batches_of(source, emit="masks,keypoints", transform=f"{turn}, {resize}")
    assert_moved_alike(batch.targets[0], *reference(resize)(masks, points), share_of_ties=1e-4)


@pytest.mark.parametrize("name", ["ClampKeyPoints", "SanitizeKeyPoints"])
def test_key_points_that_left_the_image_are_treated_as_by_torchvision(scene, name):
    source, masks, points = scene
    transform = reference(f"CenterCrop((37, 45)), Resize((74, 90)), {name}()")
    wanted = transform(masks, points)[1]
    assert not np.array_equal(wanted, transform.transforms[1](transform.transforms[0](points)))
    (target,) = next(batches_of(source, emit="keypoints", transform=transform)).targets
    assert len(target["boxes"]) == len(wanted) > 0
    assert (target["keypoints"][..., 2] == 2).all()
    np.testing.assert_allclose(target["keypoints"][..., :2], wanted, atol=1e-3)


@pytest.mark.parametrize(
    "text", ["RandomResizedCrop((50, 23))", "RandomIoUCrop()", "RandomCrop(35)"]
)
def test_a_random_crop_is_torchvisions_with_the_same_draws(scene, text):
    source, *objects = scene
    options = {"emit": "masks,keypoints,crop", "transform": text, "repeats": 8, "epoch_size": 8}
    (batch,) = batches_of(source, **options)
    assert len(np.unique(batch["crop"], axis=0)) > 4
    for image, crop, target in zip(batch["image"], batch["crop"], batch.targets, strict=True):
        arguments = *crop[:4].tolist(), list(image.shape[1:])
        assert_moved_alike(target, *(functional.resized_crop(one, *arguments) for one in objects))


def test_a_perspective_is_torchvisions_with_the_same_draws(tmp_path):
    """Key points at the image's corners show what was drawn."""
    corners = [[0, 0], [WIDTH - 1, 0], [WIDTH - 1, HEIGHT - 1], [0, HEIGHT - 1]]
    random = np.random.default_rng(5)
    points = {"keypoints": [number for corner in corners for number in (*corner, 2)]}
    objects = [{"segmentation": random_outline(random, WIDTH, HEIGHT)} | points for _ in range(9)]
    source = write_annotations(tmp_path, [((WIDTH, HEIGHT), objects)])
    masks = torch.from_numpy(next(batches_of(source, emit="masks"))["masks"][0])
    options = {"transform": "RandomPerspective(p=1)", "repeats": 4, "epoch_size": 4}
    (batch,) = batches_of(source, emit="masks,keypoints", **options)
    whole = [target for target in batch.targets if target["keypoints"][..., 2].all()]
    assert whole
    for target in whole:
        drawn = target["keypoints"][0, :, :2].round().tolist()
        wanted = functional.perspective_mask(masks, corners, drawn)
        assert (target["masks"] != wanted.numpy()).mean() <= 1e-3
