"""Runs transform text in torchvision and timm, as the reference for what stoker makes of it."""

import json

import numpy as np
import torch
from harness import make_picture
from PIL import Image
from timm.data.auto_augment import rand_augment_transform
from torchvision import transforms, tv_tensors
from torchvision.transforms import v2

NAMES = vars(v2) | {
    "torch": torch,
    "transforms": transforms,
    "v2": v2,
    "tv_tensors": tv_tensors,
    "rand_augment_transform": rand_augment_transform,
}


def reference(text):
    return eval(f"Compose([{text}\n])", dict(NAMES))


def as_array(image):
    """A Pillow image or a tensor, channels first."""
    if isinstance(image, Image.Image):
        return np.atleast_3d(np.asarray(image)).transpose(2, 0, 1).astype(np.float32)
    return image.float().numpy()


def write_pictures(root, count, width, height):
    """A flat folder of lossless pictures, none of which spans the whole range of values."""
    root.mkdir(exist_ok=True)
    pictures = [make_picture(i, width, height).point(lambda v: 20 + v * 0.8) for i in range(count)]
    for i, picture in enumerate(pictures):
        picture.save(root / f"{i}.png")
    return pictures


def write_coco(root, picture, boxes):
    """One picture with `boxes` as x1 y1 x2 y2, whose classes count up. Returns the JSON's path."""
    picture.save(root / "0.png")
    annotations = [
        {"id": i, "image_id": 0, "category_id": i, "bbox": [x1, y1, x2 - x1, y2 - y1]}
        for i, (x1, y1, x2, y2) in enumerate(boxes)
    ]
    document = {
        "images": [
            {"id": 0, "file_name": "0.png", "width": picture.width, "height": picture.height}
        ],
        "annotations": annotations,
        "categories": [{"id": i, "name": f"class{i}"} for i in range(len(boxes))],
    }
    (root / "boxes.json").write_text(json.dumps(document))
    return root / "boxes.json"


def bounding_boxes(picture, boxes):
    corners = torch.tensor(boxes, dtype=torch.float32)
    return tv_tensors.BoundingBoxes(corners, format="XYXY", canvas_size=picture.size[::-1])
