"""Draws tests/compat/data. The files are committed, since encoders change between versions.

PYTHONPATH=tests/support python tests/compat/draw_data.py FOLDER
"""

import gzip
import json
import sys
import zipfile
from pathlib import Path

import container_files as containers
import numpy as np
from harness import make_picture
from PIL import Image

CLASSES = ("ant", "bee", "cat")
COUNT = 9
KEYS = [f"{CLASSES[i // 3]}/{i}.jpg" for i in range(COUNT)]
SIZES = [(32 + i * 7 % 17, 26 + i * 5 % 13) for i in range(COUNT)]
CAPTIONS = [f"N° {i}, a {CLASSES[i // 3]}" + " again" * (i % 3) for i in range(COUNT)]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


def save(image, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, **options)


def lines(rows):
    return "".join(f"{row}\n" for row in rows)


def json_lines(rows):
    return lines(json.dumps(row, ensure_ascii=False) for row in rows)


def objects(i):
    """Class and corners, as fractions of the sides. Sample i has i % 3 of them."""
    return [[(i + k) % 3, 0.125 + k / 2, 0.25, 0.375 + k / 2, 0.875] for k in range(i % 3)]


def detection_label(i):
    return [2, 5, *(number for box in objects(i) or objects(1) for number in box)]


def draw_images(root):
    for i, (key, size) in enumerate(zip(KEYS, SIZES, strict=True)):
        picture = make_picture(i, *size).convert("L" if i == 4 else "RGB")
        save(picture, root / "photos" / key, subsampling=i % 3, progressive=i == 7, optimize=True)
        mask = Image.fromarray((np.asarray(picture.convert("L")) // 64).astype(np.uint8))
        save(mask, (root / "masks" / key).with_suffix(".png"))
    for i in range(3):
        picture = make_picture(20 + i, 160 - 16 * i, 112)
        save(picture, root / "large" / CLASSES[i] / f"{i}.jpg", quality=88, subsampling=i)
    small = make_picture(30, 13, 10)
    for extension in ("bmp", "gif", "png", "ppm", "tiff", "webp"):
        save(small, root / "codecs" / f"plain.{extension}")
    save(small.convert("CMYK"), root / "codecs" / "cmyk.jpg")
    deep = np.asarray(small.convert("L")).astype(np.uint16) * 250
    save(Image.fromarray(deep), root / "codecs" / "deep.png")
    exif = Image.Exif()
    exif[0x0112] = 6
    save(small, root / "codecs" / "turned.jpg", exif=exif)
    whole = (root / "photos" / KEYS[0]).read_bytes()
    write(root / "bad" / "cut.jpg", whole[:-150])
    write(root / "bad" / "text.jpg", "not an image\n")


def write_lists(root):
    rows = list(enumerate(f"photos/{key}" for key in KEYS))
    write(root / "list.lst", lines(f"{i}\t{i // 3}.000000\t{path}" for i, path in rows))
    write(root / "list.txt", lines(f"{path} {i % 4}" for i, path in rows))
    table = lines(
        f'{path},{i},{CLASSES[i // 3]},"{CAPTIONS[i]}",{i / 4 + 0.5},{"wet|big"[: 3 + i % 2 * 4]}'
        for i, path in rows
    )
    write(root / "list.csv", "file_name,id,label,caption,weight,tags\n" + table)
    saved = "path;class\r\n" + "".join(f"{path};{('été', 'hiver')[i % 2]}\r\n" for i, path in rows)
    write(root / "excel.csv", saved.replace("/", "\\").encode("cp1252"))
    write(root / "utf16.tsv", saved.replace(";", "\t").encode("utf-16"))
    records = [{"image": path, "label": [i % 2, i / 2], "text": CAPTIONS[i]} for i, path in rows]
    write(root / "list.jsonl", json_lines(records))
    boxed = ("\t".join(map(str, [i, *detection_label(i), path])) for i, path in rows)
    write(root / "boxes.lst", lines(boxed))
    paths = [path for _, path in rows[:5]]
    paths[1:1], paths[4:4] = ["bad/cut.jpg"], ["bad/text.jpg", "bad/absent.jpg"]
    write(root / "bad.txt", lines(f"{path} {i % 2}" for i, path in enumerate(paths)))
    write(root / "classes.txt", lines(("cat", "dog", "ant", "bee")))
    write(root / "indices.txt", lines((8, 1, 1, 5, 0)))
    write(root / "batches.txt", lines(("8 1 3", "0", "2 7")))
    for i in range(3):
        write(root / "hub" / f"{i}.jpg", (root / "photos" / KEYS[i]).read_bytes())
    hub = [{"file_name": f"{i}.jpg", "label": CLASSES[i], "text": CAPTIONS[i]} for i in (2, 0, 1)]
    write(root / "hub" / "metadata.jsonl", json_lines(hub))


def write_coco(root):
    images, boxes, captions = [], [], []
    for i, (width, height) in enumerate(SIZES):
        name = f"photos/{KEYS[i]}"
        images.append({"id": 50 - i, "file_name": name, "width": width, "height": height})
        captions.append({"id": i, "image_id": 50 - i, "caption": CAPTIONS[i]})
        for label, x1, y1, x2, y2 in objects(i):
            box = [x1 * width, y1 * height, (x2 - x1) * width, (y2 - y1) * height]
            boxes.append(
                {"id": len(boxes), "image_id": 50 - i, "category_id": 1 + 2 * label, "bbox": box}
            )
    categories = [{"id": 1 + 2 * i, "name": name} for i, name in enumerate(CLASSES)]
    coco = {"images": images, "annotations": boxes, "categories": categories}
    write(root / "coco.json", json.dumps(coco) + "\n")
    write(root / "captions.json", json.dumps({"images": images, "annotations": captions}) + "\n")


def write_containers(root):
    files = [(root / "photos" / key).read_bytes() for key in KEYS]
    chosen = (0, 1, 3, 4, 8)
    records = [(10 + i, i // 3, files[i]) for i in chosen]
    containers.write_recordio(root / "plain.rec", records, with_list=True)
    boxed = [(i, detection_label(i), files[i]) for i in chosen]
    containers.write_recordio(root / "boxes.rec", boxed)
    for number, part in enumerate((chosen[:3], chosen[3:])):
        members = [
            (f"{i}.{extension}", content)
            for i in part
            for extension, content in (
                ("jpg", files[i]),
                ("cls", i // 3),
                ("txt", CAPTIONS[i]),
                ("json", json.dumps({"score": i / 8, "by": {"name": CLASSES[i % 3]}})),
            )
        ]
        shard = containers.tar_bytes(members)
        write(root / f"shard-{number}.tar", shard)
        write(root / f"shard-{number}.tar.gz", gzip.compress(shard, mtime=0))
    write(root / "folders.tar", containers.tar_bytes((f"set/{KEYS[i]}", files[i]) for i in chosen))
    with zipfile.ZipFile(root / "folders.zip", "w") as archive:
        for i in chosen:
            method = zipfile.ZIP_DEFLATED if i % 2 else zipfile.ZIP_STORED
            archive.writestr(zipfile.ZipInfo(f"set/{KEYS[i]}"), files[i], method)
    examples = [
        {
            "image/encoded": files[i],
            "image/class/label": 1 + i // 3,
            "image/filename": KEYS[i].encode(),
            "score": i / 8,
        }
        for i in chosen
    ]
    write(root / "plain.tfrecord", containers.tfrecord_bytes(examples))


def write_arrays(root):
    pixels = np.stack([containers.pixels(i, 8) for i in range(5)])
    labels = np.array([3, 1, 4, 1, 5], np.uint8)
    write(root / "t10k-images-idx3-ubyte", containers.idx_bytes(pixels[..., 0]))
    write(root / "t10k-labels-idx1-ubyte", containers.idx_bytes(labels))
    write(root / "data_batch_1.bin", containers.cifar_bytes([[3], [9], [0], [3]]))
    np.save(root / "x_pixels.npy", pixels)
    np.save(root / "y_pixels.npy", labels.astype(np.int64))
    np.save(root / "features.npy", pixels[:, 0, :, 0].astype(np.float32) / 8)


if __name__ == "__main__":
    for step in (draw_images, write_lists, write_coco, write_containers, write_arrays):
        step(Path(sys.argv[1]))
