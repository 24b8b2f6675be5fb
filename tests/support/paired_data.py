"""A small data set whose samples have a field of each kind, as a folder and as a list."""

import csv

import numpy as np
from harness import make_picture
from PIL import Image

COUNT = 7
TEMPLATES = {
    "right": "image:right/{key}.png",
    "big": "image:big/{key}.jpg",
    "depth": "map:depth/{key}.png",
    "seg": "mask:seg/{key}.png",
    "caption": "text:images/{key}.txt",
}
COLUMNS = {
    "right": "image:right_file",
    "big": "image:big/{id}.jpg",
    "depth": "map:{image/images/depth}",
    "seg": "mask:seg_file",
    "caption": "text:images/{id}.txt",
}


def fields_text(fields):
    return ",".join(f"{name}={where}" for name, where in fields.items())


def caption_of(i):
    return f"Bild {i}: ein Käfer,\nzwei Zeilen"


def write_paired(root):
    """`big` is 4 times the size; `depth` and `seg` have 16 bits."""
    for folder in ("images", "right", "big", "depth", "seg"):
        (root / folder).mkdir(parents=True)
    rows = [("image", "id", "right_file", "seg_file", "count", "pose")]
    for i in range(COUNT):
        width, height = 41 + 5 * i, 56 - 3 * i
        make_picture(i, width, height).save(root / f"images/{i}.png")
        make_picture(i + 100, width, height).save(root / f"right/{i}.png")
        make_picture(i + 200, 4 * width, 4 * height).save(root / f"big/{i}.jpg")
        deep = np.asarray(make_picture(i + 300, width, height), np.uint16)
        Image.fromarray(deep[..., 0] * 256 + deep[..., 1]).save(root / f"depth/{i}.png")
        Image.fromarray(deep[..., 2] // 64 * 300).save(root / f"seg/{i}.png")
        (root / f"images/{i}.txt").write_text(caption_of(i) + "\n", encoding="utf-8")
        files = (f"images/{i}.png", i, f"right/{i}.png", f"seg/{i}.png")
        rows.append((*files, 2**40 + i, f"[{i / 4}, -1e-3]"))
    with (root / "all.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return root


def pictures_of(root, i):
    """Each field of pixels as Pillow reads it."""
    files = {"image": f"images/{i}.png", "big": f"big/{i}.jpg"}
    files |= {name: f"{name}/{i}.png" for name in ("right", "depth", "seg")}
    return {name: Image.open(root / file).copy() for name, file in files.items()}
