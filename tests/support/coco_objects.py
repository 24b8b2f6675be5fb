"""Small COCO files with outlines and key points."""

import json

import numpy as np
from harness import make_picture

POINT_NAMES = ["nose", "left_eye", "right_eye"]
FLIP_ORDER = [0, 2, 1]


def write_annotations(root, images, **category):
    """`images` has a (width, height) and a list of annotations for each. Returns the path."""
    root.mkdir(exist_ok=True)
    entries, annotations = [], []
    for number, ((width, height), objects) in enumerate(images):
        make_picture(number, width, height).save(root / f"{number}.jpg")
        entries.append(
            {"id": 10 + number, "file_name": f"{number}.jpg", "width": width, "height": height}
        )
        for given in objects:
            usual = {"id": len(annotations), "image_id": 10 + number, "category_id": 1}
            annotations.append(usual | {"bbox": [0, 0, width, height]} | given)
    categories = [{"id": 1, "name": "face", "keypoints": POINT_NAMES} | category]
    path = root / "coco.json"
    path.write_text(
        json.dumps({"images": entries, "annotations": annotations, "categories": categories})
    )
    return path


def block(left, top, width, height):
    """An object whose mask is just its box, with the eyes at its top and the nose unlabelled."""
    right, bottom = left + width, top + height
    return {
        "bbox": [left, top, width, height],
        "segmentation": [[left, top, right, top, right, bottom, left, bottom]],
        "keypoints": [0, 0, 0, left, top, 2, right - 1, top, 1],
    }


def write_blocks(root, **category):
    """Three images of different sizes, with two objects, none and one."""
    first = [block(2, 3, 10, 8) | {"area": 7.5}, block(20, 12, 9, 11) | {"iscrowd": 1}]
    images = [((32, 24), first), ((20, 28), []), ((40, 16), [block(5, 1, 30, 14)])]
    return write_annotations(root, images, **category)


def masks_of_boxes(boxes, height, width):
    masks = np.zeros((len(boxes), height, width), np.uint8)
    for mask, (x1, y1, x2, y2) in zip(masks, np.asarray(boxes).astype(int), strict=True):
        mask[y1:y2, x1:x2] = 1
    return masks
