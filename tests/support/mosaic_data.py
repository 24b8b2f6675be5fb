"""Small COCO sets in which a sample's boxes tell where it went, and the draws of an operator."""

import json

import numpy as np
from harness import make_picture
from PIL import Image

INNER = np.array([5, 4, 17, 13])


def write_marked(root, sizes, suffix="png"):
    """Sample i has a box of class 2i around all of it, and one of class 2i + 1 at INNER, with a
    triangle and two key points in it. `seg/` holds masks. Returns the JSON's path."""
    (root / "seg").mkdir(parents=True)
    images, annotations = [], []
    for i, (width, height) in enumerate(sizes):
        make_picture(i, width, height).save(root / f"{i}.{suffix}")
        classes = np.asarray(make_picture(100 + i, width, height))[..., 0] // 32
        Image.fromarray(classes).save(root / f"seg/{i}.png")
        images.append({"id": i, "file_name": f"{i}.{suffix}", "width": width, "height": height})
        for number, (x1, y1, x2, y2) in enumerate([(0, 0, width, height), INNER.tolist()]):
            annotations.append(
                {
                    "id": 2 * i + number,
                    "image_id": i,
                    "category_id": 2 * i + number,
                    "bbox": [x1, y1, x2 - x1, y2 - y1],
                    "segmentation": [[x1, y1, x2, y1, x1, y2]],
                    "keypoints": [x1 + 2, y1 + 1, 2, x2 - 3, y2 - 2, 1],
                }
            )
    categories = [
        {"id": i, "name": f"class{i}", "keypoints": ["left_end", "right_end"]}
        for i in range(2 * len(sizes))
    ]
    document = {"images": images, "annotations": annotations, "categories": categories}
    (root / "boxes.json").write_text(json.dumps(document))
    return root / "boxes.json"


def _mix(x):
    x %= 2**64
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
    return x ^ x >> 31


def draws(position, count, operator=0):
    """An operator's first draws from 0 to 1, under seed 0 and in epoch 0; see base/random.h."""
    key = 0
    for name in 2, 0, position, operator:
        key = _mix(_mix(key + 0x632BE59BD9B4E019) + name)
    return [(_mix(key + (i + 1) * 0x9E3779B97F4A7C15) >> 11) / 2**53 for i in range(count)]
